/* Pictures of a report: the sheet of mistakes, and the curve of error against rejection. */
#include "core/context.h"
#include "tasks/drawings.h"
#include "tasks/font.h"
#include "tasks/plot.h"
#include "tasks/samples.h"
#include "train/report.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_MISTAKES = 200,
    MOST_SHOWN_PIXELS = 1 << 23,
    LONGEST_NAME = 16,
    CURVE_POINTS = PLOT_COLUMNS,
};

struct caption {
    char text[2 * LONGEST_NAME + 2];
};

/* A class goes by its name if the font can write that, and otherwise by its number. */
static void append_class(struct caption *caption, const convae_network *network, int32_t class,
                         const char *before)
{
    const size_t length = strlen(caption->text);
    const char *name = convae_network_class_name(network, (size_t)class);
    char *end = caption->text + length;
    if (name && strlen(name) <= LONGEST_NAME && font_can_write(name))
        (void)snprintf(end, sizeof caption->text - length, "%s%s", before, name);
    else
        (void)snprintf(end, sizeof caption->text - length, "%s%d", before, class);
}

struct mistakes {
    size_t count, longest_caption;
    uint32_t samples[MOST_MISTAKES];
    struct caption captions[MOST_MISTAKES];
};

static void list_surest(const convae_report *report, struct mistakes *mistakes)
{
    const convae_network *network = report->network;
    const size_t most =
        size_clamp(MOST_SHOWN_PIXELS / shape_values(network->input), 1, MOST_MISTAKES);
    for (size_t i = report->evaluation.samples; i-- > 0 && mistakes->count < most;) {
        const struct answered *answered = &report->answers[i];
        if (!is_mistake(answered))
            continue;
        struct caption *caption = &mistakes->captions[mistakes->count];
        append_class(caption, network, answered->label, "");
        append_class(caption, network, answered->answer, ">");
        mistakes->longest_caption = size_max(mistakes->longest_caption, strlen(caption->text));
        mistakes->samples[mistakes->count++] = answered->sample;
    }
}

static convae_status draw_sheet(const convae_report *report, const struct mistakes *mistakes,
                                const struct shown_samples *shown, struct destination to)
{
    const convae_context *context = report->network->context;
    const size_t caption_columns = mistakes->longest_caption * LETTER_COLUMNS;
    const size_t zoom = 2 * caption_columns <= shown_columns(shown) ? 2 : 1;
    const size_t width = size_max(shown_columns(shown), caption_columns + (size_t)2 * SAMPLE_GAP);
    const size_t height = shown_rows(shown) + zoom * LETTER_ROWS + (size_t)2 * SAMPLE_GAP;
    const size_t across = size_clamp(SAMPLES_SHEET_COLUMNS / width, 1, shown->count);
    const size_t columns = SAMPLE_GAP + across * width;
    /* A long vector's caption takes far more pixels than the vector does. */
    const size_t count =
        size_min(shown->count, across * size_max(PICTURE_PIXEL_LIMIT / (height * columns), 1));
    if (count < report->mistakes)
        context_log(context, "drawing the surest %zu of %zu mistakes", count, report->mistakes);
    struct picture sheet;
    TRY(picture_init(&sheet, context, shown->look.shape.channels, divide_up(count, across) * height,
                     columns));
    for (size_t i = 0; i < count; i++) {
        struct place corner = {SAMPLE_GAP + i / across * height, SAMPLE_GAP + i % across * width};
        shown_samples_put(shown, shown->inputs, i, &sheet, corner);
        corner.row += shown_rows(shown);
        font_write(&sheet, corner, zoom, BLACK, mistakes->captions[i].text);
    }
    return picture_finish(context, &sheet, to);
}

static convae_status draw_no_mistakes(const convae_context *context, struct destination to)
{
    static const char words[] = " no mistakes ";
    struct picture sheet;
    TRY(picture_init(&sheet, context, 1, (size_t)4 * LETTER_ROWS,
                     2 * strlen(words) * LETTER_COLUMNS));
    font_write(&sheet, (struct place){LETTER_ROWS, 0}, 2, BLACK, words);
    return picture_finish(context, &sheet, to);
}

convae_status mistakes_draw(const convae_report *report, struct destination to)
{
    TRY(report_check_answers(report));
    const convae_network *network = report->network;
    if (report->mistakes == 0)
        return draw_no_mistakes(network->context, to);
    struct mistakes mistakes = {};
    list_surest(report, &mistakes);
    struct shown_samples shown;
    convae_status status =
        shown_samples_init(&shown, network, report->data, mistakes.samples, mistakes.count);
    if (status == CONVAE_OK)
        status = draw_sheet(report, &mistakes, &shown, to);
    shown_samples_release(&shown);
    return status;
}

convae_status convae_report_draw_mistakes(const convae_report *report, const char *path)
{
    REQUIRE(report);
    REQUIRE(path);
    return mistakes_draw(report, (struct destination){.path = path});
}

/* The curve ends where a twentieth of the mistakes is left: the rest is a long flat tail. */
static size_t rejections_worth_showing(const convae_report *report)
{
    size_t rejected = 0;
    for (size_t left = report->mistakes; left > report->mistakes / 20; rejected++)
        left -= is_mistake(&report->answers[rejected]);
    return rejected;
}

convae_status convae_report_draw_rejection(const convae_report *report, const char *path)
{
    REQUIRE(report);
    REQUIRE(path);
    TRY(report_check_answers(report));
    const size_t samples = report->evaluation.samples;
    const size_t most = rejections_worth_showing(report);
    struct point points[CURVE_POINTS];
    size_t rejected = 0;
    size_t mistakes = report->mistakes;
    for (size_t i = 0; i < CURVE_POINTS; i++) {
        while (rejected < i * most / (CURVE_POINTS - 1))
            mistakes -= is_mistake(&report->answers[rejected++]);
        points[i] = (struct point){100 * (double)rejected / (double)samples,
                                   error_among(mistakes, samples - rejected)};
    }
    const struct plot plot = {"error among the rest, %",
                              "rejected, %",
                              false,
                              {{.points = points, .count = CURVE_POINTS}}};
    const convae_context *context = report->network->context;
    struct picture picture;
    TRY(picture_init(&picture, context, 3, PLOT_ROWS, PLOT_COLUMNS));
    plot_draw(context, &plot, &picture, (struct place){0, 0});
    return picture_finish(context, &picture, (struct destination){.path = path});
}
