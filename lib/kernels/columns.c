/* Sums and straight lines down the columns of a matrix: the arithmetic of batch normalisation. */
#include "kernels/columns.h"

#include "core/sizes.h"
#include "kernels/activate.h"

/* Floats are summed over this many rows, and only then join the doubles. */
enum {
    BLOCK_ROWS = 32
};

typedef double wide __attribute__((vector_size(LANES * sizeof(double)), aligned(4), may_alias));
#define WIDEN(value) __builtin_convertvector(value, wide)

/* Some rows of up to LANES neighbouring columns. */
struct strip {
    size_t start, column, rows, lanes;
};

/* Measuring from the strip's first row keeps the squares small, whatever the mean. */
INLINE void strip_moments(const struct column_sums *sums, const float *x, struct strip strip)
{
    x += strip.start;
    const vec pivot = load_first(x, strip.lanes);
    vec sum = {0};
    vec squares = {0};
    for (size_t row = 1; row < strip.rows; row++) {
        const vec step = load_first(x + row * sums->width, strip.lanes) - pivot;
        sum += step;
        squares += step * step;
    }
    const wide total = WIDEN(pivot) * (double)strip.rows + WIDEN(sum);
    *(wide *)(sums->firsts + strip.column) += total;
    *(wide *)(sums->seconds + strip.column) += WIDEN(squares) + WIDEN(pivot) * (total + WIDEN(sum));
}

INLINE void strip_products(const struct column_sums *sums, const float *centres, const float *x,
                           const float *dy, struct strip strip)
{
    const vec centre = load_first(centres + strip.column, strip.lanes);
    vec sum = {0};
    vec products = {0};
    for (size_t row = 0; row < strip.rows; row++) {
        const size_t at = strip.start + row * sums->width;
        const vec gradient = load_first(dy + at, strip.lanes);
        sum += gradient;
        products += gradient * (load_first(x + at, strip.lanes) - centre);
    }
    *(wide *)(sums->firsts + strip.column) += WIDEN(sum);
    *(wide *)(sums->seconds + strip.column) += WIDEN(products);
}

INLINE void sum_strip(const struct column_sums *sums, const float *centres, const float *x,
                      const float *dy, struct strip strip)
{
    if (centres)
        strip_products(sums, centres, x, dy, strip);
    else
        strip_moments(sums, x, strip);
}

INLINE void sum_blocks(const struct column_sums *sums, const float *centres, const float *x,
                       const float *dy, size_t count)
{
    for (size_t at = 0; at < count;) {
        const size_t length = size_min(sums->width, count - at);
        const size_t rows = size_min((count - at) / length, BLOCK_ROWS);
        size_t column = 0;
        for (; column + LANES <= length; column += LANES)
            sum_strip(sums, centres, x, dy, (struct strip){at + column, column, rows, LANES});
        if (column < length)
            sum_strip(sums, centres, x, dy,
                      (struct strip){at + column, column, rows, length - column});
        at += rows * length;
    }
}

static void sum_moments(const struct column_sums *sums, const float *x, size_t count)
{
    sum_blocks(sums, NULL, x, NULL, count);
}

static void sum_products(const struct column_sums *sums, const float *centres, const float *x,
                         const float *dy, size_t count)
{
    sum_blocks(sums, centres, x, dy, count);
}

static void find_scales(const float *weights, const float *variances, float epsilon, size_t count,
                        float *scales)
{
    for (size_t i = 0; i < count; i += LANES) {
        const vec deviation = square_root(load_first(variances + i, count - i) + epsilon);
        store(scales + i, load_first(weights + i, count - i) / deviation);
    }
}

INLINE vec line(struct column_lines lines, size_t column, vec x)
{
    return (x - load(lines.centres + column)) * load(lines.slopes + column) +
           load(lines.intercepts + column);
}

INLINE void apply_with(struct activation activation, struct column_lines lines, const float *x,
                       size_t count, float *y)
{
    for (size_t at = 0; at < count; at += lines.width) {
        const size_t length = size_min(lines.width, count - at);
        for (size_t column = 0; column < length; column += LANES) {
            const vec value = line(lines, column, load_first(x + at + column, length - column));
            store_first(y + at + column, activate(activation, value), length - column);
        }
    }
}

static void apply(const struct column_lines *lines, const float *x, size_t count,
                  struct activation activation, float *y)
{
    FOR_ACTIVATION(activation, apply_with, *lines, x, count, y);
}

static void scale_and_add(const struct column_lines *given, const float *x, const float *scales,
                          const float *dy, size_t count, float *dx)
{
    const struct column_lines lines = *given;
    for (size_t at = 0; at < count; at += lines.width) {
        const size_t length = size_min(lines.width, count - at);
        for (size_t column = 0; column < length; column += LANES) {
            const size_t left = length - column;
            vec value = load_first(dy + at + column, left) * load(scales + column);
            if (lines.slopes)
                value += line(lines, column, load_first(x + at + column, left));
            store_first(dx + at + column, value, left);
        }
    }
}

KERNEL_TABLE(columns) = {
    .sum_moments = sum_moments,
    .sum_products = sum_products,
    .find_scales = find_scales,
    .apply = apply,
    .scale_and_add = scale_and_add,
};
