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
    size_t ahead; /* Its share of the next block, to fetch in order: strides defeat the hardware. */
};

/* Measuring from the strip's first row keeps the squares small, whatever the mean. */
INLINE void strip_moments(const struct column_sums *sums, const float *x, struct strip strip)
{
    const vec pivot = load_first(x + strip.start, strip.lanes);
    vec sum = {};
    vec squares = {};
    for (size_t row = 0; row < strip.rows; row++) {
        __builtin_prefetch(x + strip.ahead + row * strip.lanes);
        const vec step = load_first(x + strip.start + row * sums->width, strip.lanes) - pivot;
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
    vec sum = {};
    vec products = {};
    for (size_t row = 0; row < strip.rows; row++) {
        const size_t at = strip.start + row * sums->width;
        __builtin_prefetch(x + strip.ahead + row * strip.lanes);
        __builtin_prefetch(dy + strip.ahead + row * strip.lanes);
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
        const size_t next = size_min(at + rows * length, count - rows * length);
        struct strip strip = {.start = at, .rows = rows, .lanes = LANES, .ahead = next};
        for (; strip.column + LANES <= length; strip.column += LANES) {
            sum_strip(sums, centres, x, dy, strip);
            strip.start += LANES;
            strip.ahead += rows * LANES;
        }
        strip.lanes = length - strip.column;
        if (strip.lanes > 0)
            sum_strip(sums, centres, x, dy, strip);
        at += rows * length;
    }
}

static void sum_moments(const struct column_sums *sums, const float *x, size_t count)
{
    sum_blocks(sums, nullptr, x, nullptr, count);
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

/* One pass over the rows, which adds up some of the terms below. */
struct sweep {
    struct column_lines lines;
    const float *x, *scales, *dy;
    float *result;
};

enum {
    LINE = 1,
    SCALED_DY = 2,
};

INLINE void sweep_lanes(struct activation activation, unsigned terms, struct sweep sweep,
                        size_t row_start, size_t column, size_t lanes)
{
    const size_t at = row_start + column;
    vec value = {};
    if (terms & LINE)
        value = line(sweep.lines, column, load_first(sweep.x + at, lanes));
    if (terms & SCALED_DY)
        value += load_first(sweep.dy + at, lanes) * load(sweep.scales + column);
    store_first(sweep.result + at, activate(activation, value), lanes);
}

INLINE void sweep_rows(struct activation activation, unsigned terms, struct sweep sweep,
                       size_t count)
{
    for (size_t at = 0; at < count; at += sweep.lines.width) {
        const size_t length = size_min(sweep.lines.width, count - at);
        size_t column = 0;
        for (; column + LANES <= length; column += LANES)
            sweep_lanes(activation, terms, sweep, at, column, LANES);
        if (column < length)
            sweep_lanes(activation, terms, sweep, at, column, length - column);
    }
}

static void apply(const struct column_lines *lines, const float *x, size_t count,
                  struct activation activation, float *y)
{
    const struct sweep sweep = {.lines = *lines, .x = x, .result = y};
    FOR_ACTIVATION(activation, sweep_rows, LINE, sweep, count);
}

static void scale_and_add(const struct column_lines *lines, const float *x, const float *scales,
                          const float *dy, size_t count, float *dx)
{
    const struct sweep sweep = {*lines, x, scales, dy, dx};
    const struct activation none = {ACTIVATION_NONE, 0};
    if (lines->slopes)
        sweep_rows(none, LINE | SCALED_DY, sweep, count);
    else
        sweep_rows(none, SCALED_DY, sweep, count);
}

KERNEL_TABLE(columns) = {
    .sum_moments = sum_moments,
    .sum_products = sum_products,
    .find_scales = find_scales,
    .apply = apply,
    .scale_and_add = scale_and_add,
};
