/* Converting and warping planes of images. */
#include "kernels/image.h"

#include "kernels/vector.h"

constexpr float BYTE_SCALE = 1.0F / UINT8_MAX;
constexpr float WORD_SCALE = 1.0F / UINT16_MAX;

INLINE vec to_floats(ivec numbers)
{
    return __builtin_convertvector(numbers, vec);
}

/* The compiler vectorises these three, at the width of each build. */
static void from_bytes(const uint8_t *restrict from, size_t count, float *restrict to)
{
    for (size_t i = 0; i < count; i++)
        to[i] = (float)from[i] * BYTE_SCALE;
}

static void from_words(const uint16_t *restrict from, size_t count, float *restrict to)
{
    for (size_t i = 0; i < count; i++)
        to[i] = (float)from[i] * WORD_SCALE;
}

static void add_scaled(const float *restrict from, size_t count, float weight, float *restrict to)
{
    for (size_t i = 0; i < count; i++)
        to[i] += from[i] * weight;
}

/* A call of memcpy would cost more than a short row does. */
INLINE void copy_row(const char *from, size_t bytes, char *to)
{
    enum {
        PIECE = 16
    };
    if (bytes < PIECE || bytes > (size_t)2 * PIECE) {
        memcpy(to, from, bytes);
        return;
    }
    memcpy(to, from, PIECE);
    memcpy(to + bytes - PIECE, from + bytes - PIECE, PIECE);
}

/* Copies the source into a frame one pixel wide, so that clamped coordinates need no tests. */
INLINE void frame(const char *from, const struct warp *warp, const char *background, size_t item,
                  char *framed)
{
    const size_t rows = warp->from_rows;
    const size_t length = warp->from_columns * item;
    const size_t stride = length + 2 * item;
    const bool repeats = warp->repeats_edge;
    char *to = framed + stride;
    for (size_t row = 0; row < rows; row++, from += length, to += stride) {
        memcpy(to, repeats ? from : background, item);
        copy_row(from, length, to + item);
        memcpy(to + item + length, repeats ? from + length - item : background, item);
    }
    if (repeats) {
        memcpy(framed, framed + stride, stride);
        memcpy(to, to - stride, stride);
        return;
    }
    for (size_t at = 0; at < stride; at += item)
        memcpy(framed + at, background, item);
    memcpy(to, framed, stride);
}

enum {
    RUN_PIXELS = 512
};

/* Where consecutive pixels of the result fall in the frame: after which pixel, and how far on. */
struct run {
    alignas(sizeof(vec)) uint32_t index[RUN_PIXELS];
    float down[RUN_PIXELS], across[RUN_PIXELS];
    size_t count;
};

/*
 * The 32 bits that start at each of the run's indices, in a table of `item` bytes each. On AMD,
 * plain loads beat the gather instructions. `volatile` stops the compiler from making vectors of
 * them.
 */
INLINE void gather(const char *table, size_t item, const struct run *run,
                   volatile uint32_t *gathered)
{
    for (size_t first = 0, count = run->count; first < count; first += LANES) {
        UNROLL
        for (size_t lane = 0; lane < LANES; lane++) {
            uint32_t bits;
            memcpy(&bits, table + run->index[first + lane] * item, sizeof bits);
            gathered[first + lane] = bits;
        }
    }
}

INLINE vec mix(vec a, vec b, vec fraction)
{
    return a + (b - a) * fraction;
}

INLINE vec byte_of(vec four, int byte)
{
    return to_floats((ivec)((uvec)four >> 8 * byte & UINT8_MAX));
}

/* With each byte next to the one below it, 32 bits hold all four neighbours. */
static void blend_pairs(const void *table, [[maybe_unused]] size_t stride, const struct run *run,
                        float *to)
{
    alignas(sizeof(vec)) uint32_t neighbours[RUN_PIXELS];
    gather(table, sizeof(uint16_t), run, neighbours);
    for (size_t at = 0, count = run->count; at < count; at += LANES) {
        const vec four = load(neighbours + at);
        const vec down = load(run->down + at);
        const vec left = mix(byte_of(four, 0), byte_of(four, 1), down);
        const vec right = mix(byte_of(four, 2), byte_of(four, 3), down);
        store_first(to + at, mix(left, right, load(run->across + at)) * BYTE_SCALE, count - at);
    }
}

static void blend_floats(const void *table, size_t stride, const struct run *run, float *to)
{
    alignas(sizeof(vec)) uint32_t corners[4][RUN_PIXELS];
    for (size_t corner = 0; corner < 4; corner++)
        gather((const char *)table + (corner % 2 * stride + corner / 2) * sizeof(float),
               sizeof(float), run, corners[corner]);
    for (size_t at = 0, count = run->count; at < count; at += LANES) {
        const vec down = load(run->down + at);
        const vec left = mix(load(corners[0] + at), load(corners[1] + at), down);
        const vec right = mix(load(corners[2] + at), load(corners[3] + at), down);
        store_first(to + at, mix(left, right, load(run->across + at)), count - at);
    }
}

typedef void blend_run(const void *table, size_t stride, const struct run *run, float *to);

/* Pads the run to whole vectors, and writes its pixels. */
INLINE void finish_run(blend_run *blend, const void *table, size_t stride, struct run *run,
                       size_t count, float *to)
{
    store(run->index + count, splat(0));
    store(run->down + count, splat(0));
    store(run->across + count, splat(0));
    run->count = count;
    blend(table, stride, run, to);
}

/* The frame's far side, rounded down where a float cannot hold it. */
INLINE vec frame_end(size_t length)
{
    size_t end = length + 1;
    while ((size_t)(float)end > length + 1)
        end--;
    return splat((float)end);
}

/* Clamps coordinates to the frame, NaN included, and splits off their fractions. */
INLINE ivec locate(vec coordinate, vec end, float *fraction)
{
    const vec inside = minimum(maximum(coordinate, splat(0)), end);
    const ivec pixel = __builtin_convertvector(inside, ivec);
    store(fraction, inside - to_floats(pixel));
    return pixel;
}

/* On the frame's far sides, the row and the pixel beyond are read with a weight of zero. */
static void sample_frame(blend_run *blend, const void *table, struct warp warp, float *to)
{
    const size_t stride = warp.from_columns + 2;
    const vec last_row = frame_end(warp.from_rows);
    const vec last_column = frame_end(warp.from_columns);
    struct run run;
    size_t count = 0;
    for (int32_t row = 0; row < (int32_t)warp.to_rows; row++) {
        const float y = warp.row.origin + 1 + warp.row.per_row * (float)row;
        const float x = warp.column.origin + 1 + warp.column.per_row * (float)row;
        vec columns = to_floats(lane_numbers());
        for (size_t done = 0; done < warp.to_columns; done += LANES, columns += LANES) {
            if (count > RUN_PIXELS - 2 * LANES) {
                finish_run(blend, table, stride, &run, count, to);
                to += count;
                count = 0;
            }
            const ivec down = locate(y + columns * warp.row.per_column, last_row, run.down + count);
            const ivec across =
                locate(x + columns * warp.column.per_column, last_column, run.across + count);
            store(run.index + count, (vec)(down * (int32_t)stride + across));
            count += warp.to_columns - done < LANES ? warp.to_columns - done : LANES;
        }
    }
    finish_run(blend, table, stride, &run, count, to);
}

static void pair_rows(const uint8_t *restrict framed, size_t count, size_t stride,
                      uint8_t *restrict pairs)
{
    for (size_t i = 0; i < count; i++) {
        pairs[2 * i] = framed[i];
        pairs[2 * i + 1] = framed[i + stride];
    }
}

static void warp_bytes(const uint8_t *from, const struct warp *warp, float *scratch, float *to)
{
    const size_t stride = warp->from_columns + 2;
    /* Whole vectors of bytes. What lies past the frame is never given any weight. */
    const size_t count = ((warp->from_rows + 2) * stride + sizeof(vec)) / sizeof(vec) * sizeof(vec);
    uint8_t *pairs = (uint8_t *)scratch;
    uint8_t *framed = pairs + 2 * count;
    const uint8_t background = (uint8_t)warp->background;
    frame((const char *)from, warp, (const char *)&background, 1, (char *)framed);
    pair_rows(framed, count, stride, pairs);
    sample_frame(blend_pairs, pairs, *warp, to);
}

static void warp_floats(const float *from, const struct warp *warp, float *scratch, float *to)
{
    const size_t stride = warp->from_columns + 2;
    frame((const char *)from, warp, (const char *)&warp->background, sizeof(float),
          (char *)scratch);
    /* Even a weight of zero would let a stray NaN through. */
    memset(scratch + (warp->from_rows + 2) * stride, 0, (stride + 1) * sizeof(float));
    sample_frame(blend_floats, scratch, *warp, to);
}

KERNEL_TABLE(image) = {
    .from_bytes = from_bytes,
    .from_words = from_words,
    .add_scaled = add_scaled,
    .warp_bytes = warp_bytes,
    .warp_floats = warp_floats,
};
