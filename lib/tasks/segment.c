/* Cutting lines wherever their ink is thin, and scoring each piece that could be a character. */
#include "tasks/segment.h"

#include "core/memory.h"
#include "core/text.h"
#include "core/utf8.h"
#include "net/boundary.h"

#include <math.h>

/* The share of a classifier's input that a line's ink fills from top to bottom. */
constexpr float INK_SHARE = 0.7F;
constexpr float INK_LEVEL = 0.25F;

/* Sizes, against the height of the ink. */
constexpr float VALLEY_REACH = 0.05F;
constexpr float FULL_HEIGHT = 0.8F;
constexpr float FULL_WIDTH = 0.9F;
constexpr float WIDEST_PIECE = 1.15F;

/* What a piece's score loses, for each such height or square of it. Tuned on handwritten digits. */
constexpr int CUT_COST = 3;     /* Of ink that its first cut goes through. */
constexpr int GAP_COST = 120;   /* Of empty columns inside it. */
constexpr int SHORT_COST = 60;  /* Short of the full height. */
constexpr int WIDE_COST = 20;   /* Past the full width. */
constexpr int WASTE_COST = 400; /* Of ink that is dropped as noise. */

/* Against those costs. A softmax is nearly sure even of a scrap, so its small doubts weigh much. */
constexpr float DISTANCE_WEIGHT = 0.4F;
constexpr int SOFTMAX_WEIGHT = 20;
constexpr float LEAST_PROBABILITY = 1e-30F;

enum {
    GROUP_LINES = 64 /* Whose pieces are scored together. */
};

convae_status segment_get_settings(const convae_network *classifier,
                                   struct reader_settings *settings)
{
    const size_t classes = network_classes(classifier);
    const convae_shape input = network_input_form(classifier).shape;
    const size_t ink_rows = (size_t)roundf(INK_SHARE * (float)input.rows);
    if (classes == 0 || ink_rows < 4 || (!classifier->class_names && classes > 10))
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "to read, a network must be a reader, or classify images as digits or as "
                    "characters that name its classes");
    for (size_t i = 0; classifier->class_names && i < classes; i++) {
        if (utf8_length(classifier->class_names[i]) != 1)
            return FAIL(CONVAE_ERROR_ARGUMENT, "the class \"%s\" is not one character",
                        utf8_quote_all(classifier->class_names[i]).text);
    }
    struct text text = {.context = classifier->context};
    for (size_t i = 0; i < classes; i++) {
        const char digit[] = {(char)('0' + i), '\0'};
        text_append(&text, "%s", classifier->class_names ? classifier->class_names[i] : digit);
    }
    *settings = (struct reader_settings){{ink_rows + 2 * LINE_MARGIN, 1}, text_finish(&text)};
    return settings->alphabet ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

struct piece {
    const struct line *line;
    struct range columns;
    float cost;         /* Of taking it for a character. */
    float waste;        /* Of taking it for none. */
    float down, across; /* Its centre of mass. */
};

/* Some of a page's lines, as they are cut. */
struct cutting {
    const struct page *page;
    float height; /* Of the ink. */

    /* The line in hand. */
    const struct line *line;
    float profile[LINE_COLUMNS_LIMIT];     /* Each column's ink, as a share of the height. */
    uint32_t cuts[LINE_COLUMNS_LIMIT + 1]; /* Columns, each the first after a cut. */
    size_t cut_count;

    /* The pieces of all the lines, or until there is room for them, only their count. */
    struct piece *pieces;
    uint32_t *ends;
    size_t piece_count;
    size_t starts[GROUP_LINES + 1]; /* Where each line's begin. */
};

static float ink_at(const struct line *line, size_t row, size_t column)
{
    const float ink = line_ink(line, row, column);
    return ink > INK_LEVEL ? ink : 0;
}

static bool is_valley(const struct cutting *work, size_t column)
{
    const size_t reach = (size_t)fmaxf(roundf(VALLEY_REACH * work->height), 1);
    const size_t end = size_min(column + reach + 1, work->line->columns);
    for (size_t other = column - size_min(column, reach); other < end; other++) {
        if (work->profile[other] < work->profile[column] ||
            (other < column && work->profile[other] == work->profile[column]))
            return false;
    }
    return true;
}

/* Cuts at both ends, once in each gap, and in each valley of the profile. */
static void find_cuts(struct cutting *work)
{
    const struct line *line = work->line;
    size_t first = line->columns, last = 0;
    for (size_t column = 0; column < line->columns; column++) {
        work->profile[column] = 0;
        for (size_t row = 0; row < line->rows; row++)
            work->profile[column] += ink_at(line, row, column) / work->height;
        first = work->profile[column] > 0 ? size_min(first, column) : first;
        last = work->profile[column] > 0 ? column : last;
    }
    work->cut_count = 0;
    work->cuts[work->cut_count++] = 0;
    for (size_t column = first + 1; column < last; column++) {
        const bool opens_gap = work->profile[column] == 0 && work->profile[column - 1] > 0;
        /* A valley's own column goes to the side that has more ink beside it. */
        const bool goes_left = !opens_gap && work->profile[column - 1] > work->profile[column + 1];
        if (opens_gap || (work->profile[column] > 0 && is_valley(work, column)))
            work->cuts[work->cut_count++] = (uint32_t)(column + goes_left);
    }
    work->cuts[work->cut_count++] = (uint32_t)line->columns;
}

static struct range without_blank_ends(const struct cutting *work, struct range columns)
{
    while (columns.first < columns.end && work->profile[columns.first] == 0)
        columns.first++;
    while (columns.first < columns.end && work->profile[columns.end - 1] == 0)
        columns.end--;
    return columns;
}

/* The classifier has never seen half a character, or two, so a piece's shape must speak too. */
static struct piece measure_piece(const struct cutting *work, struct range columns)
{
    struct piece piece = {.line = work->line, .columns = without_blank_ends(work, columns)};
    size_t top = work->line->rows, bottom = 0, gaps = 0;
    float mass = 1e-6F;
    for (size_t column = piece.columns.first; column < piece.columns.end; column++) {
        gaps += work->profile[column] == 0;
        for (size_t row = 0; row < work->line->rows; row++) {
            const float ink = ink_at(work->line, row, column);
            mass += ink;
            piece.down += ink * (float)row;
            piece.across += ink * (float)column;
            top = ink > 0 ? size_min(top, row) : top;
            bottom = ink > 0 ? size_max(bottom, row + 1) : bottom;
        }
    }
    piece.down /= mass;
    piece.across /= mass;
    const float height = (float)(bottom - size_min(top, bottom)) / work->height;
    const size_t first = columns.first;
    const float severed = first > 0 ? fminf(work->profile[first - 1], work->profile[first]) : 0;
    const float width = (float)range_length(piece.columns) / work->height;
    piece.cost = CUT_COST * severed + GAP_COST * (float)gaps / work->height +
                 SHORT_COST * fmaxf(FULL_HEIGHT - height, 0) +
                 WIDE_COST * fmaxf(width - FULL_WIDTH, 0);
    piece.waste = CUT_COST * severed + WASTE_COST * mass / (work->height * work->height);
    return piece;
}

static void add_pieces(struct cutting *work)
{
    for (size_t from = 0; from + 1 < work->cut_count; from++) {
        for (size_t to = from + 1; to < work->cut_count; to++) {
            const struct range columns = {work->cuts[from], work->cuts[to]};
            const size_t width = range_length(without_blank_ends(work, columns));
            if (to > from + 1 && (float)width > WIDEST_PIECE * work->height)
                break;
            if (work->pieces) {
                work->pieces[work->piece_count] = measure_piece(work, columns);
                work->ends[2 * work->piece_count] = (uint32_t)from;
                work->ends[2 * work->piece_count + 1] = (uint32_t)to;
            }
            work->piece_count++;
        }
    }
}

static void cut_lines(struct cutting *work, struct range lines)
{
    work->piece_count = 0;
    for (size_t i = 0; i < range_length(lines); i++) {
        work->line = &work->page->lines[lines.first + i];
        find_cuts(work);
        add_pieces(work);
        work->starts[i + 1] = work->piece_count;
    }
}

/* Preprocessing takes the training images' paper to about 0. */
static bool expects_dark_ink(const convae_network *classifier)
{
    return -classifier->offsets[0] / classifier->scales[0] > 0.5F;
}

/* A piece alone, with its centre of mass in the middle. */
static void paint_piece(const struct piece *piece, struct image_form form, bool dark, float *input)
{
    const convae_shape shape = form.shape;
    /* A channels-last network takes an image's rows for its channels, which lie innermost. */
    const size_t per_row = form.is_channels_last ? 1 : (size_t)shape.columns * shape.channels;
    const size_t per_channel = form.is_channels_last ? shape.rows : 1;
    /* Before the line, rows and columns wrap around to beyond it. */
    const size_t top = (size_t)lroundf(piece->down) - shape.rows / 2;
    const size_t left = (size_t)lroundf(piece->across) - shape.columns / 2;
    for (size_t y = 0; y < shape.rows; y++) {
        float *to = input + y * per_row;
        for (size_t column = left; column != left + shape.columns; column++) {
            const bool inside = top + y < piece->line->rows && column >= piece->columns.first &&
                                column < piece->columns.end;
            const float ink = inside ? line_ink(piece->line, top + y, column) : 0;
            const float clipped = ink > 0 ? (ink < 1 ? ink : 1) : 0;
            for (size_t channel = 0; channel < shape.channels; channel++, to += per_channel)
                *to = dark ? 1 - clipped : clipped;
        }
    }
}

static void load_pieces(void *state, const struct slice *slice, float *inputs)
{
    const struct cutting *work = state;
    const convae_network *classifier = work->page->network;
    const struct image_form form = network_input_form(classifier);
    for (size_t i = 0; i < slice->count; i++)
        paint_piece(&work->pieces[slice->first + i], form, expects_dark_ink(classifier),
                    inputs + i * shape_values(form.shape));
    preprocess(slice->kernels, classifier, slice->count, inputs);
}

/* An rbf's distances also tell how little a piece is like any character. A softmax cannot. */
static void score_classes(const convae_network *classifier, const float *outputs, float cost,
                          float *scores)
{
    const size_t classes = network_classes(classifier);
    const struct layer_kind *last = classifier->layers[classifier->layer_count - 1].kind;
    const size_t best = (size_t)network_best_class(classifier, outputs);
    const float highest = network_probability(classifier, outputs, best);
    for (size_t i = 0; i < classes; i++) {
        if (last->role == ROLE_RBF) {
            scores[i] = -DISTANCE_WEIGHT * outputs[i] - cost;
            continue;
        }
        const float probability =
            last->traits & GIVES_LOGITS ? highest * expf(outputs[i] - outputs[best]) : outputs[i];
        scores[i] = SOFTMAX_WEIGHT * logf(probability + LEAST_PROBABILITY) - cost;
    }
}

static void make_scores(const struct cutting *work, const float *outputs, float *scores)
{
    const convae_network *classifier = work->page->network;
    const size_t classes = network_classes(classifier);
    for (size_t i = 0; i < work->piece_count; i++, outputs += classes, scores += 1 + classes) {
        scores[BLANK] = -work->pieces[i].waste;
        score_classes(classifier, outputs, work->pieces[i].cost, scores + 1);
    }
}

static convae_status score_and_read(struct cutting *work, struct range lines, float *scores)
{
    const struct page *page = work->page;
    float *outputs = nullptr;
    convae_status status = page_score(
        page->network, &(struct sample_source){work->piece_count, load_pieces, work, 0}, &outputs);
    if (status == CONVAE_OK)
        make_scores(work, outputs, scores);
    memory_free(page->network->context, outputs);
    const size_t symbols = page->decipherer->alphabet.symbols;
    for (size_t i = 0; status == CONVAE_OK && i < range_length(lines); i++) {
        const size_t first = work->starts[i], end = work->starts[i + 1];
        const struct lattice lattice = {end - first, work->ends[2 * end - 1] + 1, symbols,
                                        scores + first * symbols, work->ends + 2 * first};
        status = page_decipher(page, lines.first + i, &lattice);
    }
    return status;
}

static convae_status read_group(struct cutting *work, struct range lines)
{
    const convae_context *context = work->page->network->context;
    work->pieces = nullptr;
    cut_lines(work, lines);
    work->pieces = memory_new_raw(context, work->piece_count, sizeof *work->pieces);
    work->ends = memory_new_raw(context, work->piece_count, 2 * sizeof *work->ends);
    float *scores = memory_new_raw(context, work->piece_count,
                                   work->page->decipherer->alphabet.symbols * sizeof *scores);
    convae_status status = CONVAE_ERROR_MEMORY;
    if (work->pieces && work->ends && scores) {
        cut_lines(work, lines);
        status = score_and_read(work, lines, scores);
    }
    memory_free(context, work->pieces);
    memory_free(context, work->ends);
    memory_free(context, scores);
    return status;
}

convae_status segment_page(const struct page *page)
{
    struct cutting *work = memory_new(page->network->context, 1, sizeof *work);
    if (!work)
        return CONVAE_ERROR_MEMORY;
    work->page = page;
    work->height = (float)(page->lines[0].rows - 2 * LINE_MARGIN);
    convae_status status = CONVAE_OK;
    for (size_t first = 0; status == CONVAE_OK && first < page->count; first += GROUP_LINES)
        status =
            read_group(work, (struct range){first, size_min(first + GROUP_LINES, page->count)});
    memory_free(page->network->context, work);
    return status;
}
