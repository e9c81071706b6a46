/* Reading a data set's images, by sliding a reader along them or by cutting them into pieces. */
#include "core/memory.h"
#include "core/sized.h"
#include "core/utf8.h"
#include "data/handle.h"
#include "net/predict.h"
#include "tasks/segment.h"

#include <math.h>
#include <string.h>

enum {
    PAGE_LINES = 1024,
    NARROWEST_CANVAS = 8 * READER_STEP,
    MOST_SCORES = 1 << 22, /* At a time. */
};

/* Lines share a few widths, so they run in batches. A line's own width alone decides which. */
static size_t canvas_columns(const struct line *line)
{
    size_t unit = NARROWEST_CANVAS;
    while (8 * unit < line->columns)
        unit *= 2;
    return round_up(line->columns, unit);
}

/* Lines of one canvas, on their way through the reader. */
struct ream {
    const struct page *page;
    size_t columns;
    size_t count;
    uint32_t lines[PAGE_LINES];
};

static void load_lines(void *state, const struct slice *slice, float *inputs)
{
    const struct ream *ream = state;
    for (size_t i = slice->first; i < slice->first + slice->count; i++) {
        const struct line *line = &ream->page->lines[ream->lines[i]];
        for (size_t row = 0; row < line->rows; row++, inputs += ream->columns) {
            for (size_t column = 0; column < line->columns; column++)
                inputs[column] = line_ink(line, row, column);
            memset(inputs + line->columns, 0, (ream->columns - line->columns) * sizeof *inputs);
        }
    }
}

static convae_status read_ream(struct ream *ream)
{
    const struct page *page = ream->page;
    convae_network *slid;
    TRY(reader_slide(page->network, ream->columns, &slid));
    float *scores = nullptr;
    convae_status status =
        page_score(slid, &(struct sample_source){ream->count, load_lines, ream, 0}, &scores);
    convae_network_free(slid);
    const size_t symbols = page->decipherer->alphabet.symbols;
    for (size_t i = 0; status == CONVAE_OK && i < ream->count; i++) {
        const struct lattice lattice =
            lattice_of_positions(divide_up(page->lines[ream->lines[i]].columns, READER_STEP),
                                 symbols, scores + i * (ream->columns / READER_STEP) * symbols);
        status = page_decipher(page, ream->lines[i], &lattice);
    }
    memory_free(page->network->context, scores);
    return status;
}

static convae_status slide_page(const struct page *page)
{
    bool taken[PAGE_LINES] = {};
    for (size_t first = 0; first < page->count; first++) {
        if (taken[first])
            continue;
        struct ream ream = {.page = page, .columns = canvas_columns(&page->lines[first])};
        const size_t each = ream.columns / READER_STEP * page->decipherer->alphabet.symbols;
        for (size_t i = first; i < page->count && ream.count * each < MOST_SCORES; i++) {
            if (canvas_columns(&page->lines[i]) == ream.columns) {
                ream.lines[ream.count++] = (uint32_t)i;
                taken[i] = true;
            }
        }
        TRY(read_ream(&ream));
    }
    return CONVAE_OK;
}

/* A classifier is shown pieces instead, whether or not the classifier job made it. */
static bool reads_by_sliding(const convae_network *network)
{
    return network->job && network_classes(network) == 0;
}

static convae_status read_page(struct page page, struct line_format format)
{
    const convae_context *context = page.data->context;
    struct line *lines = memory_new(context, page.count, sizeof *lines);
    convae_status status = lines ? CONVAE_OK : CONVAE_ERROR_MEMORY;
    for (size_t i = 0; status == CONVAE_OK && i < page.count; i++)
        status = line_make(page.data, page.first + i, format, &lines[i]);
    page.lines = lines;
    if (status == CONVAE_OK)
        status = reads_by_sliding(page.network) ? slide_page(&page) : segment_page(&page);
    lines_free(context, lines, page.count);
    return status;
}

convae_status convae_reader_read(const convae_network *reader, const convae_dataset *data,
                                 const convae_grammar *grammar, convae_readings **readings)
{
    REQUIRE(reader);
    REQUIRE(data);
    REQUIRE(readings);
    const bool slides = reads_by_sliding(reader);
    struct reader_settings settings;
    TRY(slides ? reader_get_settings(reader, &settings) : segment_get_settings(reader, &settings));
    struct decipherer decipherer;
    convae_status status = decipherer_open(&decipherer, reader->context, settings.alphabet, slides,
                                           grammar, data->count);
    memory_free(reader->context, settings.alphabet);
    for (size_t first = 0; status == CONVAE_OK && first < data->count; first += PAGE_LINES) {
        const size_t count = size_min(PAGE_LINES, data->count - first);
        status = read_page((struct page){reader, data, &decipherer, nullptr, first, count},
                           settings.format);
    }
    return decipherer_close(&decipherer, status, readings);
}

/* Levenshtein's distance in characters. `row` has room for one more than `text` has. */
static size_t count_edits(const char *text, const char *truth, size_t *row)
{
    const size_t length = utf8_length(text);
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    while (*truth) {
        const uint32_t wanted = utf8_next(&truth);
        const char *at = text;
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            const size_t replacing = diagonal + (utf8_next(&at) != wanted);
            diagonal = row[i];
            row[i] = size_min(replacing, size_min(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

static void log_foreign_texts(const convae_dataset *data, const convae_readings *readings)
{
    size_t count = 0, last = 0;
    for (size_t i = 0; i < data->count; i++) {
        count += isnan(readings->items[i].loss) != 0;
        last = isnan(readings->items[i].loss) ? i : last;
    }
    if (count > 0)
        context_log(data->context,
                    "a text has a character or a separate accent that the model never learned: %s "
                    "(%zu in all)",
                    utf8_quote_all(convae_dataset_text(data, last)).text, count);
}

static convae_status compare(const convae_dataset *data, const convae_readings *readings,
                             convae_reader_evaluation *evaluation)
{
    /* A reading has at most a character for each column. */
    size_t *row = memory_new_raw(data->context, LINE_COLUMNS_LIMIT + 1, sizeof *row);
    if (!row)
        return CONVAE_ERROR_MEMORY;
    size_t wrong = 0, edits = 0, characters = 0, spelled = 0;
    double loss = 0;
    for (size_t i = 0; i < data->count; i++) {
        const struct reading *reading = &readings->items[i];
        const char *truth = convae_dataset_text(data, i);
        wrong += strcmp(reading->text, truth) != 0;
        edits += count_edits(reading->text, truth, row);
        characters += utf8_length(truth);
        spelled += isfinite(reading->loss) != 0;
        loss += isfinite(reading->loss) ? reading->loss : 0;
    }
    memory_free(data->context, row);
    log_foreign_texts(data, readings);
    const convae_reader_evaluation ours = {
        .samples = data->count,
        .loss = spelled > 0 ? loss / (double)spelled : NAN,
        .error_percent = 100.0 * (double)wrong / (double)data->count,
        .character_error_percent = 100.0 * (double)edits / (double)size_max(characters, 1),
    };
    return sized_write(evaluation, &ours, sizeof ours);
}

convae_status convae_reader_evaluate(const convae_network *reader, const convae_dataset *data,
                                     const convae_grammar *grammar,
                                     convae_reader_evaluation *evaluation)
{
    REQUIRE(reader);
    REQUIRE(data);
    REQUIRE(evaluation);
    convae_dataset *texts;
    convae_readings *readings = nullptr;
    TRY(select_texts(data, &texts));
    convae_status status = convae_reader_read(reader, texts, grammar, &readings);
    if (status == CONVAE_OK)
        status = compare(texts, readings, evaluation);
    convae_readings_free(readings);
    convae_dataset_free(texts);
    return status;
}
