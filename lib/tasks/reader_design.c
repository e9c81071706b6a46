/* Choosing a reader's alphabet, line format and network. docs/reading.md gives the reasons. */
#include "core/memory.h"
#include "core/text.h"
#include "core/utf8.h"
#include "data/background.h"
#include "data/handle.h"
#include "tasks/reader.h"

#include <math.h>

enum {
    SURVEYED_LINES = 400,
    SHORT_ROWS = 24,
    TALL_ROWS = 32,
    FEW_CHARACTERS = 40,
    UNICODE_CODES = 0x110000,
    NOMINAL_COLUMNS = 128, /* A reader slides to whatever width it meets. */
};

/* Columns per character: a position for it and one for a blank, and some to spare. */
constexpr double LEAST_PITCH = 2.75 * READER_STEP;
constexpr double MOST_STRETCH = 2.5;

/* The characters of all texts, in Unicode's order. */
static char *gather_alphabet(const convae_dataset *data)
{
    const char **found = memory_new(data->context, UNICODE_CODES, sizeof *found);
    if (!found)
        return nullptr;
    for (size_t sample = 0; sample < data->count; sample++) {
        for (const char *at = convae_dataset_text(data, sample); *at;) {
            const char *character = at;
            found[utf8_next(&at)] = character;
        }
    }
    struct text text = {.context = data->context};
    for (size_t code = 0; code < UNICODE_CODES; code++) {
        if (found[code])
            text_append(&text, "%.*s", (int)utf8_printable_bytes(found[code]), found[code]);
    }
    memory_free(data->context, found);
    return text_finish(&text);
}

/* The usual height of the ink in pixels, and a character's width against that height. */
static convae_status measure_ink(const convae_dataset *data, float *height, float *pitch)
{
    float heights[SURVEYED_LINES], pitches[SURVEYED_LINES];
    const size_t count = size_min(data->count, SURVEYED_LINES);
    for (size_t i = 0; i < count; i++) {
        const size_t sample = range_part(data->count, count, i).first;
        struct line line;
        TRY(line_make(data, sample, (struct line_format){SHORT_ROWS, 1}, &line));
        memory_free(data->context, line.pixels);
        const size_t length = size_max(utf8_length(convae_dataset_text(data, sample)), 1);
        heights[i] = (float)line.ink_rows;
        pitches[i] = (float)line.ink_columns / (float)(length * line.ink_rows);
    }
    *height = select_rank(heights, count, count / 2);
    *pitch = select_rank(pitches, count, count / 2);
    return CONVAE_OK;
}

convae_status reader_survey(const convae_dataset *data, struct reader_settings *settings)
{
    float height, pitch;
    TRY(measure_ink(data, &height, &pitch));
    settings->alphabet = gather_alphabet(data);
    if (!settings->alphabet)
        return CONVAE_ERROR_MEMORY;
    /* Many characters differ in fine detail, and narrow ones are small against the line. */
    const bool wants_detail = utf8_length(settings->alphabet) > FEW_CHARACTERS || pitch < 0.45F;
    const size_t rows = wants_detail && height > SHORT_ROWS ? TALL_ROWS : SHORT_ROWS;
    const double stretch = LEAST_PITCH / (pitch * (double)(rows - 2 * LINE_MARGIN));
    /* In eighths, which the model's JSON holds exactly. */
    settings->format =
        (struct line_format){rows, round(8 * fmin(fmax(stretch, 1), MOST_STRETCH)) / 8};
    return CONVAE_OK;
}

static char *describe(const convae_context *context, size_t rows, uint32_t maps, size_t symbols)
{
    struct text text = {.context = context};
    text_append(&text,
                "input 1x%zux%d\n"
                "conv %u 5 pad=2 bias=no; maxpool 2; batchnorm; relu\n"
                "conv %u 3 pad=1 bias=no; maxpool 2; batchnorm; relu\n"
                "conv %u 3 pad=1 bias=no; batchnorm; relu\n"
                "conv %u 3 pad=1 bias=no; maxpool 2x1; batchnorm; relu\n"
                "conv %u %zux3 pad=0x1 bias=no; batchnorm; relu; dropout 0.1\n"
                "conv %u 1x3 pad=0x1 bias=no; batchnorm; relu; dropout 0.1\n"
                "conv %zu 1 name=scores\n",
                rows, NOMINAL_COLUMNS, maps, 2 * maps, 4 * maps, 4 * maps, 8 * maps, rows / 8,
                8 * maps, symbols);
    return text_finish(&text);
}

convae_status reader_build(convae_context *context, const struct reader_settings *settings,
                           uint32_t maps, uint64_t seed, convae_network **reader)
{
    char *description =
        describe(context, settings->format.rows, maps, utf8_length(settings->alphabet) + 1);
    convae_network *made = nullptr;
    convae_status status =
        description ? convae_network_parse(context, description, seed, &made) : CONVAE_ERROR_MEMORY;
    memory_free(context, description);
    if (status == CONVAE_OK)
        status = reader_set_settings(made, settings);
    if (status != CONVAE_OK) {
        convae_network_free(made);
        return status;
    }
    made->preprocessing_is_set = true;
    *reader = made;
    return CONVAE_OK;
}
