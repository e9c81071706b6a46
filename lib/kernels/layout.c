/* Kernels that move floats about. */
#include "kernels/layout.h"

#include "core/sizes.h"
#include "kernels/vector.h"

/* Zipping row i with row i + LANES / 2, log2(LANES) times over, transposes a square. */
INLINE void transpose_square(vec square[LANES])
{
    UNROLL
    for (int round = 1; round < LANES; round *= 2) {
        vec zipped[LANES];
        UNROLL
        for (size_t i = 0; i < LANES / 2; i++) {
            zipped[2 * i] = zip_low(square[i], square[i + LANES / 2]);
            zipped[2 * i + 1] = zip_high(square[i], square[i + LANES / 2]);
        }
        UNROLL
        for (size_t i = 0; i < LANES; i++)
            square[i] = zipped[i];
    }
}

INLINE void transpose_block(const float *from, size_t from_stride, size_t rows, size_t columns,
                            float *to, size_t to_stride)
{
    vec square[LANES];
    UNROLL
    for (size_t row = 0; row < LANES; row++)
        square[row] = row < rows ? load_first(from + row * from_stride, columns) : (vec){};
    transpose_square(square);
    UNROLL
    for (size_t column = 0; column < LANES; column++) {
        if (column < columns)
            store_first(to + column * to_stride, square[column], rows);
    }
}

/* For so few lines, the compiler's own shuffles beat those of a square that is mostly empty. */
INLINE void interleave(size_t lines, const float *restrict from, size_t stride, size_t count,
                       float *restrict to)
{
    for (size_t i = 0; i < count; i++) {
        UNROLL
        for (size_t line = 0; line < lines; line++)
            to[i * lines + line] = from[line * stride + i];
    }
}

INLINE void separate(size_t lines, const float *restrict from, size_t count, float *restrict to,
                     size_t stride)
{
    for (size_t i = 0; i < count; i++) {
        UNROLL
        for (size_t line = 0; line < lines; line++)
            to[line * stride + i] = from[i * lines + line];
    }
}

INLINE bool transposes_thin(size_t lines, const float *from, size_t from_stride, size_t rows,
                            size_t columns, float *to, size_t to_stride)
{
    if (rows == lines && to_stride == lines)
        interleave(lines, from, from_stride, columns, to);
    else if (columns == lines && from_stride == lines)
        separate(lines, from, rows, to, to_stride);
    else
        return false;
    return true;
}

static void transpose(const float *from, size_t from_stride, size_t rows, size_t columns, float *to,
                      size_t to_stride)
{
    if (transposes_thin(2, from, from_stride, rows, columns, to, to_stride) ||
        transposes_thin(3, from, from_stride, rows, columns, to, to_stride) ||
        transposes_thin(4, from, from_stride, rows, columns, to, to_stride))
        return;
    for (size_t row = 0; row < rows; row += LANES) {
        for (size_t column = 0; column < columns; column += LANES) {
            const float *source = from + row * from_stride + column;
            float *target = to + column * to_stride + row;
            if (row + LANES <= rows && column + LANES <= columns)
                transpose_block(source, from_stride, LANES, LANES, target, to_stride);
            else if (column + LANES <= columns)
                transpose_block(source, from_stride, (rows - row) % LANES, LANES, target,
                                to_stride);
            else if (row + LANES <= rows)
                transpose_block(source, from_stride, LANES, (columns - column) % LANES, target,
                                to_stride);
            else
                transpose_block(source, from_stride, rows - row, columns - column, target,
                                to_stride);
        }
    }
}

static void copy_rows(const float *from, size_t from_stride, size_t rows, size_t length, float *to,
                      size_t to_stride)
{
    const size_t left = length % LANES;
    const size_t whole = length - left;
    for (size_t row = 0; row < rows; row++, from += from_stride, to += to_stride) {
        for (size_t at = 0; at < whole; at += LANES)
            store(to + at, keep_in_register(load(from + at)));
        if (left > 0)
            store_first(to + whole, load_first(from + whole, left), left);
    }
}

INLINE void clear(float *from, const float *end)
{
    for (; from < end; from += LANES)
        store(from, keep_in_register((vec){}));
}

/* Whole vectors may spill, because what follows them is written later. */
static void frame(const struct frame *given, const float *from, float *to)
{
    const struct frame frame = *given; /* The stores cannot alias a copy. */
    const size_t whole = frame.length / LANES * LANES;
    float *cleared = to;
    for (size_t row = 0; row < frame.rows; row++, from += frame.from_stride) {
        float *start = to + frame.before + row * frame.to_stride;
        clear(cleared, start);
        for (size_t at = 0; at < whole; at += LANES)
            store(start + at, keep_in_register(load(from + at)));
        store(start + whole, load_first(from + whole, frame.length - whole));
        cleared = start + whole + LANES;
    }
    clear(cleared, to + frame.total);
}

static void add(const float *from, size_t count, float *to)
{
    size_t at = 0;
    for (; at + LANES <= count; at += LANES)
        store(to + at, load(to + at) + load(from + at));
    const size_t left = count - at;
    if (left > 0)
        store_first(to + at, load_first(to + at, left) + load_first(from + at, left), left);
}

static void scale(const float *from, size_t count, float factor, float offset, float *to)
{
    size_t at = 0;
    for (; at + LANES <= count; at += LANES)
        store(to + at, load(from + at) * factor + offset);
    if (at < count)
        store_first(to + at, load_first(from + at, count - at) * factor + offset, count - at);
}

/* Few channels repeat across a vector, which then moves on by as many whole pixels as it holds. */
static void scale_channels(float *values, size_t count, size_t channels, const float *scales,
                           const float *offsets)
{
    const size_t period = channels < LANES ? LANES / channels * channels : channels;
    for (size_t first = 0; first < period; first += LANES) {
        vec factor = {};
        vec offset = {};
        for (size_t lane = 0; lane < LANES; lane++) {
            factor[lane] = scales[(first + lane) % channels];
            offset[lane] = offsets[(first + lane) % channels];
        }
        const size_t width = size_min(LANES, period - first);
        vec next = load_first(values + first, width < count ? width : count);
        for (size_t at = first; at < count; at += period) {
            /* Loading first keeps the load from waiting on a store that it overlaps. */
            const vec value = next;
            if (at + period < count)
                next = load_first(values + at + period, size_min(width, count - at - period));
            store_first(values + at, value * factor + offset, size_min(width, count - at));
        }
    }
}

/* Four sums at once hide the latency of addition. */
INLINE vec sum_column(const float *from, size_t stride, size_t rows, size_t lanes)
{
    vec sums[4] = {{0}};
    size_t row = 0;
    for (; row + 4 <= rows; row += 4) {
        UNROLL
        for (size_t i = 0; i < 4; i++)
            sums[i] += load_first(from + (row + i) * stride, lanes);
    }
    for (; row < rows; row++)
        sums[0] += load_first(from + row * stride, lanes);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* Rows narrower than half a vector are summed several abreast. */
static void sum_narrow_rows(const float *from, size_t rows, size_t columns, float *sums)
{
    const size_t abreast = LANES / columns;
    const size_t width = abreast * columns;
    const vec sum = sum_column(from, width, rows / abreast, width) +
                    load_first(from + rows / abreast * width, rows % abreast * columns);
    for (size_t first = 0; first < width; first += columns) {
        for (size_t column = 0; column < columns; column++)
            sums[column] += sum[first + column];
    }
}

static void sum_rows(const float *from, size_t rows, size_t columns, float *sums)
{
    if (columns <= LANES / 2) {
        sum_narrow_rows(from, rows, columns, sums);
        return;
    }
    /* A block of rows stays in the cache while each of its columns is summed. */
    const size_t block = 64;
    for (size_t row = 0; row < rows; row += block) {
        for (size_t at = 0; at < columns; at += LANES) {
            const size_t lanes = columns - at;
            const vec sum =
                sum_column(from + row * columns + at, columns, size_min(block, rows - row), lanes);
            store_first(sums + at, load_first(sums + at, lanes) + sum, lanes);
        }
    }
}

KERNEL_TABLE(layout) = {
    .frame = frame,
    .transpose = transpose,
    .copy_rows = copy_rows,
    .add = add,
    .scale = scale,
    .scale_channels = scale_channels,
    .sum_rows = sum_rows,
};
