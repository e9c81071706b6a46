/* Converting and warping planes of images. */
#include "kernels/image.h"

#include "kernels/vector.h"

#define BYTE_SCALE (1.0F / UINT8_MAX)
#define WORD_SCALE (1.0F / UINT16_MAX)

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

/* The 32 bits that start `index` items into `table`, for items of 2 or 4 bytes. */
INLINE ivec gather(const void *table, ivec index, size_t item)
{
#if defined(__AVX512F__)
    return (ivec)(item == 2 ? _mm512_i32gather_epi32((__m512i)index, table, 2)
                            : _mm512_i32gather_epi32((__m512i)index, table, 4));
#elif defined(__AVX2__)
    return (ivec)(item == 2 ? _mm256_i32gather_epi32(table, (__m256i)index, 2)
                            : _mm256_i32gather_epi32(table, (__m256i)index, 4));
#else
    ivec gathered = {0};
    UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        int32_t bits;
        memcpy(&bits, (const char *)table + (size_t)index[lane] * item, sizeof bits);
        gathered[lane] = bits;
    }
    return gathered;
#endif
}

/* Where coordinates fall in the frame: after which pixel, and how far on towards the next. */
struct taps {
    ivec pixel;
    vec fraction;
};

INLINE struct taps locate(vec coordinate, vec highest)
{
    const vec inside = minimum(maximum(coordinate, splat(0)), highest);
    const ivec pixel = __builtin_convertvector(inside, ivec);
    return (struct taps){pixel, inside - to_floats(pixel)};
}

/* The frame's far side, rounded down where a float cannot hold it. */
INLINE vec frame_end(size_t length)
{
    size_t end = length + 1;
    while ((size_t)(float)end > length + 1)
        end--;
    return splat((float)end);
}

INLINE vec mix(vec a, vec b, vec fraction)
{
    return a + (b - a) * fraction;
}

/* With each byte next to the one below it, 32 bits hold all four neighbours. */
INLINE vec sample_pairs(const void *table, ivec index, vec down, vec across)
{
    const uvec four = (uvec)gather(table, index, sizeof(uint16_t));
    const vec left = mix(to_floats((ivec)(four & 255)), to_floats((ivec)(four >> 8 & 255)), down);
    const vec right = mix(to_floats((ivec)(four >> 16 & 255)), to_floats((ivec)(four >> 24)), down);
    return mix(left, right, across) * BYTE_SCALE;
}

INLINE vec sample_floats(const float *table, size_t stride, ivec index, vec down, vec across)
{
    const size_t item = sizeof *table;
    const vec left =
        mix((vec)gather(table, index, item), (vec)gather(table + stride, index, item), down);
    const vec right = mix((vec)gather(table + 1, index, item),
                          (vec)gather(table + stride + 1, index, item), down);
    return mix(left, right, across);
}

/* On the frame's far sides, the row and the pixel beyond are read with a weight of zero. */
INLINE void sample_all(const void *table, bool of_pairs, struct warp warp, float *to)
{
    const size_t stride = warp.from_columns + 2;
    const vec last_row = frame_end(warp.from_rows);
    const vec last_column = frame_end(warp.from_columns);
    const float *end = to + warp.to_rows * warp.to_columns;
    for (size_t row = 0; row < warp.to_rows; row++, to += warp.to_columns) {
        const float y = warp.row.origin + 1 + warp.row.per_row * (float)(int32_t)row;
        const float x = warp.column.origin + 1 + warp.column.per_row * (float)(int32_t)row;
        vec columns = to_floats(lane_numbers());
        for (size_t column = 0; column < warp.to_columns; column += LANES, columns += LANES) {
            const struct taps down = locate(y + columns * warp.row.per_column, last_row);
            const struct taps across = locate(x + columns * warp.column.per_column, last_column);
            const ivec index = down.pixel * (int32_t)stride + across.pixel;
            const vec value =
                of_pairs ? sample_pairs(table, index, down.fraction, across.fraction)
                         : sample_floats(table, stride, index, down.fraction, across.fraction);
            /* What spills past this row is overwritten by the next. */
            store_first(to + column, value, (size_t)(end - to) - column);
        }
    }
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
    sample_all(pairs, true, *warp, to);
}

static void warp_floats(const float *from, const struct warp *warp, float *scratch, float *to)
{
    const size_t stride = warp->from_columns + 2;
    frame((const char *)from, warp, (const char *)&warp->background, sizeof(float),
          (char *)scratch);
    /* Even a weight of zero would let a stray NaN through. */
    memset(scratch + (warp->from_rows + 2) * stride, 0, (stride + 1) * sizeof(float));
    sample_all(scratch, false, *warp, to);
}

KERNEL_TABLE(image) = {
    .from_bytes = from_bytes,
    .from_words = from_words,
    .add_scaled = add_scaled,
    .warp_bytes = warp_bytes,
    .warp_floats = warp_floats,
};
