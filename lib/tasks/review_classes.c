/* A classifier's section of a review. */
#include "core/memory.h"
#include "tasks/review.h"
#include "train/report.h"

enum {
    MOST_TABLED_CLASSES = 50,
    LISTED_MISTAKES = 20,
};

static void name_class(const struct review *review, const char *before, size_t index)
{
    const char *name = convae_network_class_name(review->network, index);
    text_append(review->page, "%s", before);
    if (name)
        html_text(review->page, name);
    else
        text_append(review->page, "%zu", index);
}

static void tabulate(const struct review *review, const uint64_t *counts, size_t classes)
{
    text_append(review->page, "<h3>Confusions</h3>\n<p>Rows are labels, and columns answers.\n"
                              "<div><table class=\"counts\">\n<tr><td>");
    for (size_t answer = 0; answer < classes; answer++)
        name_class(review, "<th>", answer);
    for (size_t label = 0; label < classes; label++) {
        name_class(review, "\n<tr><th>", label);
        for (size_t answer = 0; answer < classes; answer++, counts++) {
            if (*counts == 0)
                text_append(review->page, "<td>");
            else
                text_append(review->page, "<td class=\"%s\">%llu",
                            label == answer ? "right" : "wrong", (unsigned long long)*counts);
        }
    }
    text_append(review->page, "\n</table></div>\n");
}

static convae_status show_confusion(const struct review *review, const convae_report *report)
{
    const size_t classes = network_classes(review->network);
    if (classes > MOST_TABLED_CLASSES) {
        text_append(review->page, "<p>%zu classes are too many for a table of confusions.\n",
                    classes);
        return CONVAE_OK;
    }
    uint64_t *counts = memory_new(review->network->context, classes * classes, sizeof *counts);
    const convae_status status =
        counts ? convae_report_get_confusion(report, counts, classes) : CONVAE_ERROR_MEMORY;
    if (status == CONVAE_OK)
        tabulate(review, counts, classes);
    memory_free(review->network->context, counts);
    return status;
}

static void list_mistakes(const struct review *review, const convae_report *report)
{
    text_append(review->page, "\n<table>\n<tr><th>Sample<th>Label<th>Answer<th>Lead");
    size_t listed = 0;
    for (size_t i = report->evaluation.samples; i-- > 0 && listed < LISTED_MISTAKES;) {
        const struct answered *answered = &report->answers[i];
        if (!is_mistake(answered))
            continue;
        text_append(review->page, "\n<tr><td>");
        review_name_sample(review, report->data, answered->sample);
        name_class(review, "<td>", (size_t)answered->label);
        name_class(review, "<td>", (size_t)answered->answer);
        text_append(review->page, "<td>%.3f", answered->gap);
        listed++;
    }
    text_append(review->page, "\n</table>\n");
}

convae_status review_classes(const struct review *review, const convae_report *report)
{
    text_append(review->page, "The error is %.2f%%.\n", report->evaluation.error_percent);
    TRY(show_confusion(review, report));
    if (report->mistakes == 0)
        return CONVAE_OK;
    text_append(review->page, "<h3>The worst mistakes</h3>\n<p>The surest come first, each over "
                              "its label and the answer. Some may be wrong labels.<p>");
    TRY(mistakes_draw(report, review_picture(review, "Mistaken samples")));
    list_mistakes(review, report);
    return CONVAE_OK;
}
