/* The frame of a review. */
#include "tasks/review.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/sized.h"
#include "tasks/denoiser.h"
#include "tasks/inspector.h"
#include "tasks/reader.h"
#include "train/report.h"

#include <string.h>

/* The policy lets nothing load or run, whatever a name may hold. */
static const char head[] =
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width\">\n"
    "<style>\n"
    "body { font: 16px/1.4 sans-serif; color: #222; background: #fff; max-width: 64em;"
    " margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }\n"
    "img { max-width: 100%; image-rendering: pixelated }\n"
    "div, pre { overflow-x: auto }\n"
    "table { border-collapse: collapse; margin: 1em 0 }\n"
    "th, td { border: 1px solid #ddd; padding: .2em .6em; overflow-wrap: break-word }\n"
    ".counts td { text-align: right } .right { background: #dcf0dc } .wrong { background: #fadcd6 "
    "}\n"
    "figure { display: inline-block; vertical-align: top; margin: 0 1em 1em 0; width: min-content;"
    " min-width: 12em }\n"
    "figure img { max-width: calc(100vw - 3em) } figcaption { font-size: 13px }\n"
    "</style>\n";

void review_name_sample(const struct review *review, const convae_dataset *data, size_t sample)
{
    const char *file = convae_dataset_file(data, sample);
    if (file)
        html_text(review->page, file);
    else
        text_append(review->page, "sample %u", data->inputs.addresses[sample].index);
}

static convae_status review_reader(const struct review *review)
{
    convae_reader_evaluation result = {.size = sizeof result};
    TRY(convae_reader_evaluate(review->network, review->data, nullptr, &result));
    text_append(
        review->page, "<p>Of %llu strings, %.2f%% are wrong, and %.2f%% of the characters.\n",
        (unsigned long long)result.samples, result.error_percent, result.character_error_percent);
    return CONVAE_OK;
}

static convae_status review_report(const struct review *review, const convae_report *report)
{
    text_append(review->page, "<p>The loss over %llu samples is %.4g.\n",
                (unsigned long long)report->evaluation.samples, report->evaluation.loss);
    if (report->answers)
        return review_classes(review, report);
    if (!network_reconstructs(review->network))
        return CONVAE_OK;
    text_append(review->page, "<h3>Reconstructions</h3>\n<p>Each input lies above its output.<p>");
    return reconstructions_draw(review->network, review->data, 0,
                                review_picture(review, "Inputs and outputs"));
}

static convae_status review_results(const struct review *review)
{
    const char *job = review->network->job ? review->network->job : "";
    if (strcmp(job, DENOISER_JOB) == 0)
        return review_denoiser(review);
    if (strcmp(job, INSPECTOR_JOB) == 0)
        return review_inspector(review);
    if (strcmp(job, READER_JOB) == 0)
        return review_reader(review);
    convae_report *report;
    TRY(convae_report_new(review->network, review->data, review->options.loss, &report));
    const convae_status status = review_report(review, report);
    convae_report_free(report);
    return status;
}

static bool has_filters(const convae_network *network)
{
    for (size_t i = 0; i < network->layer_count; i++) {
        if (network->layers[i].kind->role == ROLE_LINEAR)
            return true;
    }
    return false;
}

static convae_status compose(const struct review *review, const convae_curve *curve)
{
    struct text *page = review->page;
    const char *title = review->options.title ? review->options.title : "A network";
    text_append(page, "%s<title>", head);
    html_text(page, title);
    text_append(page, "</title>\n<h1>");
    html_text(page, title);
    text_append(page, "</h1>\n");
    if (curve) {
        text_append(page, "<h2>Training</h2>\n");
        TRY(curve_draw(curve, review_picture(review, "Learning curves")));
    }
    text_append(page, "<h2>Results on ");
    html_text(page, review->options.subject ? review->options.subject : "the data");
    text_append(page, "</h2>\n");
    TRY(review_results(review));
    if (has_filters(review->network)) {
        text_append(page, "<h2>The first layer's filters</h2>\n");
        TRY(filters_draw(review->network, nullptr, review_picture(review, "Filters")));
    }
    text_append(page, "<h2>The network</h2>\n<pre>");
    for (size_t i = 0; i < review->network->layer_count; i++) {
        html_text(page, review->network->layers[i].text);
        text_append(page, "\n");
    }
    text_append(page, "</pre>\n</html>\n");
    return CONVAE_OK;
}

convae_status convae_network_write_html(const convae_network *network, const convae_dataset *data,
                                        const convae_curve *curve,
                                        const convae_html_options *options, const char *path)
{
    REQUIRE(network);
    REQUIRE(data);
    REQUIRE(path);
    struct text page = {.context = network->context};
    struct review review = {network, data, .page = &page};
    TRY(sized_read(&review.options, sizeof review.options, options));
    convae_status status = compose(&review, curve);
    char *text = text_finish(&page);
    if (status == CONVAE_OK)
        status =
            text ? file_replace(network->context, path, &(struct file_part){text, strlen(text)}, 1)
                 : CONVAE_ERROR_MEMORY;
    memory_free(network->context, text);
    return status;
}
