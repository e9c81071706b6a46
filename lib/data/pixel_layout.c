/* Finding the separator, the header and the label column of a CSV file of samples. */
#include "data/pixel_layout.h"

#include "core/error.h"
#include "core/memory.h"
#include "core/text.h"
#include "data/naming.h"

#include <math.h>
#include <string.h>

#define LABEL_HEADINGS "label labels class classes category target y digit"
#define INDEX_HEADINGS "id index idx imageid file filename path name"
#define ASK_FOR_HEADER "add a header row that names the label's column \"label\""

enum {
    TOP_LINES = 40, /* The data begins among these. */
    SURVEYED_ROWS = 1000,
    SMALLEST_SIDE = 4,
    /* Without a header, an end column that stays below this may hold classes. */
    LIKELY_CLASSES = 100,
};

static size_t line_bytes(const char *at)
{
    return strcspn(at, "\r\n");
}

static void pass_line(struct text_place *place)
{
    place->at += line_bytes(place->at);
    place->at += strncmp(place->at, "\r\n", 2) == 0 ? 2 : *place->at != '\0';
    place->row++;
}

/* Moves past one line, and visits it unless it is empty. */
static convae_status visit_line(const struct pixel_layout *layout, struct text_place *place,
                                row_visitor *visit, void *state)
{
    const size_t bytes = line_bytes(place->at);
    holding_touch(layout->text, bytes);
    char *line = memory_copy(layout->context, place->at, bytes);
    if (!line)
        return CONVAE_ERROR_MEMORY;
    pass_line(place);
    struct sheet sheet = {};
    convae_status status = sheet_parse(layout->context, line, layout->separator, &sheet);
    if (status == CONVAE_OK && sheet.row_count > 0) {
        sheet.rows->number = place->row;
        status = visit(state, sheet.rows);
    }
    sheet_free(layout->context, &sheet);
    memory_free(layout->context, line);
    return status;
}

convae_status pixel_layout_visit(const struct pixel_layout *layout, size_t most, row_visitor *visit,
                                 void *state)
{
    const size_t header_bytes = layout->header ? line_bytes(layout->header) : 0;
    for (struct text_place place = layout->data; *place.at && most > 0; most--) {
        /* Files that were joined repeat their header. */
        if (layout->header && line_bytes(place.at) == header_bytes &&
            strncmp(place.at, layout->header, header_bytes) == 0)
            pass_line(&place);
        else
            TRY(visit_line(layout, &place, visit, state));
    }
    return CONVAE_OK;
}

bool pixel_layout_number(const struct pixel_layout *layout, const char *cell, float *value)
{
    /* Nearly all cells are short whole numbers, for which strtof is slow. */
    uint32_t whole = 0;
    size_t digits = 0;
    for (; digits < 7 && cell[digits] >= '0' && cell[digits] <= '9'; digits++)
        whole = 10 * whole + (uint32_t)(cell[digits] - '0');
    *value = (float)whole;
    if (digits > 0 && !cell[digits])
        return true;

    char number[64];
    const size_t length = strlen(cell);
    if (length >= sizeof number || strspn(cell, "0123456789.,eE+-") < length)
        return false;
    memcpy(number, cell, length + 1);
    char *comma = strchr(number, ',');
    if (comma && layout->separator != ',')
        *comma = '.';
    return text_to_float(layout->context, number, value);
}

size_t pixel_layout_values(const struct pixel_layout *layout)
{
    return layout->width - (layout->label_column != NO_COLUMN) -
           (layout->index_column != NO_COLUMN);
}

convae_shape shape_of_values(size_t values)
{
    for (uint32_t channels = 1; channels <= 3; channels += 2) {
        const uint32_t side = (uint32_t)lround(sqrt((double)values / channels));
        if (side >= SMALLEST_SIDE && (size_t)channels * side * side == values)
            return (convae_shape){channels, side, side};
    }
    return (convae_shape){(uint32_t)values, 1, 1};
}

static bool fills_image(size_t values)
{
    return shape_of_values(values).rows > 1;
}

static size_t count_in_top(const char *text, char character)
{
    size_t count = 0;
    for (struct text_place place = {text, 0}; *place.at && place.row < TOP_LINES;
         pass_line(&place)) {
        for (size_t i = line_bytes(place.at); i-- > 0;)
            count += place.at[i] == character;
    }
    return count;
}

/* Decimal commas and padding spaces can be as many as the true separators, but not far more. */
static char find_separator(const char *text)
{
    const char *const separators = ";\t|, ";
    size_t most = 0;
    for (const char *separator = separators; *separator; separator++)
        most = size_max(most, count_in_top(text, *separator));
    for (const char *separator = separators; separator[1]; separator++) {
        if (8 * count_in_top(text, *separator) >= size_max(most, 1))
            return *separator;
    }
    return ' ';
}

static convae_status note_width(void *state, const struct sheet_row *row)
{
    struct pixel_layout *layout = state;
    layout->width = size_max(layout->width, row->width);
    return CONVAE_OK;
}

/* Data frames head their columns 0, 1, 2, and so on. */
static bool is_header(const struct pixel_layout *layout, const struct sheet_row *row)
{
    size_t words = 0, rises = 0;
    float last = NAN;
    for (size_t column = 0; column < row->width; column++) {
        float value;
        if (pixel_layout_number(layout, row->cells[column], &value)) {
            rises += value == last + 1;
            last = value;
        } else {
            words++;
        }
    }
    return words > 1 ||
           (row->width > (size_t)SMALLEST_SIDE * SMALLEST_SIDE && rises + 3 >= row->width);
}

static convae_status read_header(struct pixel_layout *layout, const struct sheet_row *row)
{
    const char *first = row->cells[0];
    if (!*first || strcmp(first, "Unnamed: 0") == 0)
        layout->index_column = 0;
    for (size_t column = 0; column < row->width; column++) {
        if (layout->index_column == NO_COLUMN && *row->cells[column] &&
            naming_is_among(row->cells[column], INDEX_HEADINGS))
            layout->index_column = column;
        if (!*row->cells[column] || !naming_is_among(row->cells[column], LABEL_HEADINGS))
            continue;
        if (layout->label_column != NO_COLUMN)
            return FAIL(CONVAE_ERROR_FORMAT,
                        "columns %zu and %zu are both headed as labels: rename or remove one",
                        layout->label_column + 1, column + 1);
        layout->label_column = column;
    }
    return CONVAE_OK;
}

struct top {
    struct pixel_layout *layout;
    bool has_data;
};

/* layout->data is still at the row's line. */
static convae_status take_top_row(void *state, const struct sheet_row *row)
{
    struct top *top = state;
    struct pixel_layout *layout = top->layout;
    float value;
    const bool has_numbers =
        row->width > 1 && (pixel_layout_number(layout, row->cells[0], &value) ||
                           pixel_layout_number(layout, row->cells[1], &value));
    if (2 * row->width <= layout->width && !(layout->header && has_numbers))
        return CONVAE_OK;
    top->has_data = layout->header || !is_header(layout, row);
    if (top->has_data)
        return CONVAE_OK;
    layout->header = layout->data.at;
    return read_header(layout, row);
}

static convae_status pass_top(struct pixel_layout *layout)
{
    struct top top = {layout, false};
    for (struct text_place next = layout->data; *next.at && next.row < TOP_LINES;) {
        layout->data = next;
        TRY(visit_line(layout, &next, take_top_row, &top));
        if (top.has_data)
            return CONVAE_OK;
    }
    return FAIL(CONVAE_ERROR_FORMAT, "its first %d lines hold no row of numbers", TOP_LINES);
}

/* What the first or the last column holds. */
struct end_column {
    const struct pixel_layout *layout;
    size_t column, rows, words, classes;
    float lowest, highest;
};

static convae_status survey_end(void *state, const struct sheet_row *row)
{
    struct end_column *end = state;
    float value;
    end->rows++;
    if (!pixel_layout_number(end->layout, sheet_cell(row, end->column), &value)) {
        end->words++;
        return CONVAE_OK;
    }
    end->classes += value == floorf(value) && value >= -1 && value < LIKELY_CLASSES;
    end->lowest = fminf(end->lowest, value);
    end->highest = fmaxf(end->highest, value);
    return CONVAE_OK;
}

static bool holds_names(const struct end_column *end)
{
    return 2 * end->words > end->rows;
}

static bool may_hold_classes(const struct end_column *end)
{
    return end->classes + end->words == end->rows && end->lowest < end->highest;
}

static convae_status guess_label_column(struct pixel_layout *layout)
{
    const size_t values = pixel_layout_values(layout);
    const size_t last = layout->width - 1;
    struct end_column ends[2];
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        ends[i] = (struct end_column){
            layout, i ? last - (layout->index_column == last) : layout->index_column == 0,
            .lowest = INFINITY, .highest = -INFINITY};
        TRY(pixel_layout_visit(layout, SURVEYED_ROWS, survey_end, &ends[i]));
    }
    if (holds_names(&ends[0]) != holds_names(&ends[1])) {
        layout->label_column = ends[holds_names(&ends[1])].column;
        return CONVAE_OK;
    }
    if (fills_image(values) || (layout->header && !fills_image(values - 1)))
        return CONVAE_OK;
    if (!fills_image(values - 1) || may_hold_classes(&ends[0]) == may_hold_classes(&ends[1]))
        return FAIL(CONVAE_ERROR_FORMAT,
                    "it is not clear which of its %zu columns holds labels: " ASK_FOR_HEADER,
                    layout->width);
    layout->label_column = ends[may_hold_classes(&ends[1])].column;
    return CONVAE_OK;
}

convae_status pixel_layout_find(const convae_context *context, const struct holding *text,
                                struct pixel_layout *layout)
{
    *layout = (struct pixel_layout){context,
                                    text,
                                    find_separator(text->bytes),
                                    .data.at = text->bytes,
                                    .label_column = NO_COLUMN,
                                    .index_column = NO_COLUMN};
    TRY(pixel_layout_visit(layout, TOP_LINES, note_width, layout));
    TRY(pass_top(layout));
    if (layout->label_column == NO_COLUMN)
        TRY(guess_label_column(layout));
    if (pixel_layout_values(layout) == 0)
        return FAIL(CONVAE_ERROR_FORMAT, "it has no column of values");
    return CONVAE_OK;
}
