/* Finding the box that holds an image's characters, among specks and inside a frame. */
#include "tasks/ink.h"

#include <string.h>

enum {
    LEAST_INK_ROWS = 6,
    SPECK_PIXELS = 3,
    SPECK_REACH = 2, /* The empty pixels around one. */
    /* Fewer lone pixels than both of these may be full stops and the dots of letters. */
    SPECKLE_COUNT = 8,
    SPECKLE_AREA = 2000, /* Pixels of the image for each. */
};

constexpr float SOLID = 0.5F;
/* The share of the ink that may lie above the line, and below it. */
constexpr double STRAY_SHARE = 0.004;
/* The share of a frame's side that is ink. */
constexpr double RULED_SHARE = 0.9;

static struct range around(size_t middle, size_t length)
{
    return (struct range){middle - size_min(middle, SPECK_REACH),
                          size_min(middle + SPECK_REACH + 1, length)};
}

/* The pixels of the speck that this one belongs to; 0 if it is paper, or part of something larger.
 */
static size_t speck_pixels(struct plane image, size_t down, size_t across)
{
    if (image.values[down * image.columns + across] <= SOLID)
        return 0;
    const struct range rows = around(down, image.rows);
    const struct range columns = around(across, image.columns);
    size_t count = 0;
    for (size_t row = rows.first; row < rows.end && count <= SPECK_PIXELS; row++) {
        for (size_t column = columns.first; column < columns.end; column++)
            count += image.values[row * image.columns + column] > SOLID / 2;
    }
    return count <= SPECK_PIXELS ? count : 0;
}

static void erase_speckle(struct plane image, float *cleaned)
{
    const size_t pixels = image.rows * image.columns;
    size_t lone = 0;
    for (size_t row = 0, at = 0; row < image.rows; row++) {
        for (size_t column = 0; column < image.columns; column++, at++) {
            const size_t speck = speck_pixels(image, row, column);
            lone += speck == 1;
            cleaned[at] = speck ? 0 : image.values[at];
        }
    }
    if (lone >= SPECKLE_COUNT && lone * SPECKLE_AREA >= pixels)
        memcpy(image.values, cleaned, pixels * sizeof *cleaned);
}

/* Counts the ink of each row into `counts`, and finds the columns that have any. */
static size_t survey_ink(struct plane image, float threshold, float *counts, struct range *columns)
{
    size_t total = 0;
    *columns = (struct range){image.columns, 0};
    for (size_t row = 0; row < image.rows; row++) {
        size_t count = 0;
        for (size_t column = 0; column < image.columns; column++) {
            if (smoothed(image, row, column) > threshold) {
                count++;
                columns->first = size_min(columns->first, column);
                columns->end = size_max(columns->end, column + 1);
            }
        }
        counts[row] = (float)count;
        total += count;
    }
    return total;
}

static struct box bound_ink(struct plane image, float threshold, float *counts)
{
    struct box box = {.rows = {0, image.rows}};
    const size_t total = survey_ink(image, threshold, counts, &box.columns);
    if (total == 0)
        return (struct box){box.rows, {0, 1}};
    const double stray = STRAY_SHARE * (double)total;
    for (double above = 0; (above += counts[box.rows.first]) <= stray;)
        box.rows.first++;
    for (double below = 0; (below += counts[box.rows.end - 1]) <= stray;)
        box.rows.end--;
    /* A dash must not be blown up to the height of a letter. */
    while (range_length(box.rows) < size_min(LEAST_INK_ROWS, image.rows)) {
        box.rows.first -= box.rows.first > 0;
        box.rows.end += box.rows.end < image.rows;
    }
    return box;
}

static size_t count_ink(struct plane image, float threshold, struct range rows,
                        struct range columns)
{
    size_t count = 0;
    for (size_t row = rows.first; row < rows.end; row++) {
        for (size_t column = columns.first; column < columns.end; column++)
            count += smoothed(image, row, column) > threshold;
    }
    return count;
}

static bool is_ruled(struct plane image, float threshold, struct range rows, struct range columns)
{
    return (double)count_ink(image, threshold, rows, columns) >=
           RULED_SHARE * (double)(range_length(rows) * range_length(columns));
}

static struct range only(size_t index)
{
    return (struct range){index, index + 1};
}

/* Moves each side of the box inwards for as long as it is a rule, by up to a quarter. */
static struct box peel(struct plane image, float threshold, struct box box)
{
    struct box inner = box;
    for (size_t i = 0; i < size_min(range_length(box.rows), range_length(box.columns)) / 4; i++) {
        inner.rows.first += is_ruled(image, threshold, only(inner.rows.first), box.columns);
        inner.rows.end -= is_ruled(image, threshold, only(inner.rows.end - 1), box.columns);
        inner.columns.first += is_ruled(image, threshold, box.rows, only(inner.columns.first));
        inner.columns.end -= is_ruled(image, threshold, box.rows, only(inner.columns.end - 1));
    }
    return inner;
}

static bool lies_within(struct range inner, struct range outer)
{
    return inner.first > outer.first && inner.end < outer.end;
}

static struct range inset(struct range range, size_t by)
{
    return (struct range){range.first + by, range.end - by};
}

/* True if the rules are thin, and a clear gap parts them from tall ink within. A 0 may hold a dot.
 */
static bool frames_ink(struct plane image, float threshold, struct box box, struct box inner)
{
    const size_t rows = range_length(inner.rows);
    if (4 * rows < 3 * range_length(box.rows) ||
        size_min(rows, range_length(inner.columns)) < LEAST_INK_ROWS)
        return false;
    const struct range columns = inset(inner.columns, 1);
    size_t inked_rows = 0;
    for (size_t row = inner.rows.first + 1; row + 1 < inner.rows.end; row++)
        inked_rows += count_ink(image, threshold, only(row), columns) > 0;
    return 5 * inked_rows > rows && inked_rows + 2 < rows;
}

struct box ink_find(struct plane image, float threshold, float *scratch)
{
    erase_speckle(image, scratch);
    const struct box box = bound_ink(image, threshold, scratch);
    const struct box inner = peel(image, threshold, box);
    if (!lies_within(inner.rows, box.rows) || !lies_within(inner.columns, box.columns))
        return box;
    /* A square 0 has four ruled sides too, but is not wide. */
    if (2 * range_length(box.columns) < 3 * range_length(box.rows) &&
        !frames_ink(image, threshold, box, inner))
        return box;
    /* With a pixel more, for the frame's soft edge. */
    for (size_t row = 0; row < image.rows; row++) {
        for (size_t column = 0; column < image.columns; column++) {
            if (!lies_within(only(row), inner.rows) || !lies_within(only(column), inner.columns))
                image.values[row * image.columns + column] = 0;
        }
    }
    return bound_ink(image, threshold, scratch);
}
