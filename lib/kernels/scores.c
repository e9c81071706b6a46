/* Softmax and squared distances. */
#include "kernels/scores.h"

#include "core/sizes.h"
#include "kernels/vector.h"

/* Rows up to this long would waste most of a vector, so each gets one lane instead. */
enum {
    SHORT_ROW = 6
};

static void softmax_short_rows(const float *x, size_t rows, size_t length, float *y)
{
    float columns[SHORT_ROW][LANES] = {{0}};
    for (size_t first = 0; first < rows; first += LANES) {
        const size_t lanes = size_min(LANES, rows - first);
        for (size_t i = 0; i < length; i++) {
            for (size_t lane = 0; lane < lanes; lane++)
                columns[i][lane] = x[(first + lane) * length + i];
        }
        vec largest = load(columns[0]);
        for (size_t i = 1; i < length; i++)
            largest = maximum(largest, load(columns[i]));
        vec total = {};
        for (size_t i = 0; i < length; i++) {
            store(columns[i], exponential(load(columns[i]) - largest));
            total += load(columns[i]);
        }
        for (size_t i = 0; i < length; i++) {
            store(columns[i], load(columns[i]) / total);
            for (size_t lane = 0; lane < lanes; lane++)
                y[(first + lane) * length + i] = columns[i][lane];
        }
    }
}

INLINE ivec first_lanes(size_t count)
{
    return lane_numbers() < (int32_t)size_min(count, LANES);
}

INLINE float row_maximum(const float *x, size_t length)
{
    vec lanes = splat(x[0]);
    for (size_t i = 0; i < length; i += LANES)
        lanes =
            maximum(lanes, choose(first_lanes(length - i), load_first(x + i, length - i), lanes));
    float largest = lanes[0];
    for (size_t lane = 1; lane < LANES; lane++)
        largest = lanes[lane] > largest ? lanes[lane] : largest;
    return largest;
}

static void softmax(const float *x, size_t rows, size_t length, float *y)
{
    if (length <= SHORT_ROW) {
        softmax_short_rows(x, rows, length, y);
        return;
    }
    const size_t whole = (length - 1) / LANES * LANES;
    const size_t rest = length - whole;
    for (size_t row = 0; row < rows; row++, x += length, y += length) {
        const float largest = row_maximum(x, length);
        const vec last = exponential(load_first(x + whole, rest) - largest);
        vec total = choose(first_lanes(rest), last, splat(0));
        for (size_t i = 0; i < whole; i += LANES) {
            store(y + i, exponential(load(x + i) - largest));
            total += load(y + i);
        }
        const float share = 1 / sum_lanes(total);
        for (size_t i = 0; i < whole; i += LANES)
            store(y + i, load(y + i) * share);
        store_first(y + whole, last * share, rest);
    }
}

static void softmax_backward_short_rows(const float *y, const float *dy, size_t count,
                                        size_t length, float *dx)
{
    for (size_t first = 0; first < count; first += length) {
        float expected = 0;
        for (size_t i = first; i < first + length; i++)
            expected += y[i] * dy[i];
        for (size_t i = first; i < first + length; i++)
            dx[i] = y[i] * (dy[i] - expected);
    }
}

static void softmax_backward(const float *y, const float *dy, size_t rows, size_t length, float *dx)
{
    if (length <= SHORT_ROW) {
        softmax_backward_short_rows(y, dy, rows * length, length, dx);
        return;
    }
    for (size_t end = length; end <= rows * length; end += length) {
        vec products = {};
        for (size_t i = end - length; i < end; i += LANES)
            products += load_first(y + i, end - i) * load_first(dy + i, end - i);
        const float expected = sum_lanes(products);
        for (size_t i = end - length; i < end; i += LANES) {
            const vec excess = load_first(dy + i, end - i) - expected;
            store_first(dx + i, load_first(y + i, end - i) * excess, end - i);
        }
    }
}

INLINE vec offset_from_code(const struct codes *codes, size_t number, const float *x, size_t at)
{
    const size_t left = codes->length - at;
    return load_first(x + at, left) - load_first(codes->values + number * codes->length + at, left);
}

static void distances(const struct codes *codes, const float *x, float *y)
{
    for (size_t number = 0; number < codes->classes; number++) {
        vec squares = {};
        for (size_t at = 0; at < codes->length; at += LANES) {
            const vec offset = offset_from_code(codes, number, x, at);
            squares += offset * offset;
        }
        y[number] = sum_lanes(squares);
    }
}

static void distances_backward(const struct codes *codes, const float *x, const float *dy,
                               float *dx)
{
    for (size_t at = 0; at < codes->length; at += LANES) {
        vec sum = {};
        for (size_t number = 0; number < codes->classes; number++)
            sum += dy[number] * offset_from_code(codes, number, x, at);
        store_first(dx + at, sum + sum, codes->length - at);
    }
}

KERNEL_TABLE(scores) = {
    .softmax = softmax,
    .softmax_backward = softmax_backward,
    .distances = distances,
    .distances_backward = distances_backward,
};
