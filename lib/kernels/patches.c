/* Kernels on patches. */
#include "kernels/patches.h"

#include "kernels/vector.h"

enum {
    MOST_VECTORS = 8,
    PIXEL_GROUP = 32,
    CHANNELS_AHEAD = 8,
};

/* Calls an inline `kernel` with a constant count of vectors, so that they live in registers. */
#define FOR_VECTORS(vectors, kernel, ...)                                                          \
    do {                                                                                           \
        switch (vectors) {                                                                         \
            VECTORS_CASE(1, kernel, __VA_ARGS__)                                                   \
            VECTORS_CASE(2, kernel, __VA_ARGS__)                                                   \
            VECTORS_CASE(3, kernel, __VA_ARGS__)                                                   \
            VECTORS_CASE(4, kernel, __VA_ARGS__)                                                   \
            VECTORS_CASE(5, kernel, __VA_ARGS__)                                                   \
            VECTORS_CASE(6, kernel, __VA_ARGS__)                                                   \
            VECTORS_CASE(7, kernel, __VA_ARGS__)                                                   \
        default:                                                                                   \
            kernel(MOST_VECTORS, __VA_ARGS__);                                                     \
        }                                                                                          \
    } while (0)

#define VECTORS_CASE(vectors, kernel, ...)                                                         \
    case vectors:                                                                                  \
        kernel(vectors, __VA_ARGS__);                                                              \
        break;

/* Taps that lie side by side in the image, for a group of pixels. */
struct run {
    const struct place *places;
    size_t pixels, length;
    float *rows;
    size_t stride;
};

/* The last vector spills zeros over the next run, which is written later, but not off the row. */
INLINE void copy_run(const struct run *run, const float *image, size_t room)
{
    const size_t whole = run->length / LANES * LANES;
    const size_t left = run->length - whole;
    for (size_t pixel = 0; pixel < run->pixels; pixel++) {
        const float *from = image + run->places[pixel].in_image;
        float *to = run->rows + pixel * run->stride;
        for (size_t at = 0; at < whole; at += LANES)
            store(to + at, keep_in_register(load(from + at)));
        if (whole < room)
            store_first(to + whole, load_first(from + whole, left), room - whole);
    }
}

static void copy_group(const struct patches *patches, struct walker tap, const float *image,
                       struct run run)
{
    const size_t taps = range_length(patches->taps);
    for (size_t done = 0; done < taps; done += run.length) {
        const size_t room = round_up(taps, LANES) - done;
        run.length = size_min(patches->window.inner.count - tap.inner, taps - done);
        copy_run(&run, image + tap.in_image,
                 done + run.length < taps ? size_min(round_up(run.length, LANES), room) : room);
        run.rows += run.length;
        walker_advance(&tap, &patches->window, run.length);
    }
}

static void copy_out(const struct patches *patches, const float *image)
{
    const size_t pixels = range_length(patches->pixel_range);
    const struct walker first_tap = walker_at(&patches->window, patches->taps.first);
    struct walker pixel = walker_at(&patches->pixels, patches->pixel_range.first);
    for (size_t first = 0; first < pixels; first += PIXEL_GROUP) {
        struct place places[PIXEL_GROUP];
        const struct run run = {places, size_min(PIXEL_GROUP, pixels - first),
                                .rows = patches->rows + first * patches->stride,
                                .stride = patches->stride};
        walker_list(&pixel, &patches->pixels, run.pixels, places);
        copy_group(patches, first_tap, image, run);
    }
}

/*
 * Runs of taps that lie side by side in the image, for pixels that are `step` apart in it. The runs
 * follow each other in a patch, and are `run_step` apart in the image.
 */
struct line {
    const float *rows;
    size_t stride, pixels, step, length, run_step;
};

static void add_apart(struct line line, float *image)
{
    const size_t whole = line.length / LANES * LANES;
    const size_t left = line.length - whole;
    for (size_t pixel = 0; pixel < line.pixels; pixel++) {
        const float *from = line.rows + pixel * line.stride;
        float *to = image + pixel * line.step;
        for (size_t at = 0; at < whole; at += LANES)
            store(to + at, load(to + at) + load(from + at));
        if (left > 0)
            store_first(to + whole, load_first(to + whole, left) + load(from + whole), left);
    }
}

/*
 * A load waits some twenty cycles for a store that it partly overlaps. So each vector of the image
 * collects from all the pixels that touch it, and is stored once. The runs share their masks.
 */
INLINE void add_overlapping(size_t runs, struct line line, float *image)
{
    const size_t span = (line.pixels - 1) * line.step + line.length;
    const size_t end = line.pixels * line.step;
    size_t first_start = 0;
    for (size_t at = 0; at < span; at += LANES) {
        for (; first_start + line.length <= at; first_start += line.step)
            line.rows += line.stride;
        const size_t starts_end = size_min(at + LANES, end);
        const float *from = line.rows + (ptrdiff_t)(at - first_start);
        uvec in_run = (uvec)lane_numbers() + (uint32_t)(at - first_start);
        vec sums[MOST_VECTORS] = {};
        for (size_t start = first_start; start < starts_end; start += line.step) {
            const ivec inside = in_run < (uint32_t)line.length;
            UNROLL
            for (size_t run = 0; run < runs; run++)
                sums[run] += choose(inside, load(from + run * line.length), (vec){});
            in_run -= (uint32_t)line.step;
            from += (ptrdiff_t)(line.stride - line.step);
        }
        UNROLL
        for (size_t run = 0; run < runs; run++) {
            float *to = image + at + run * line.run_step;
            store_first(to, load_first(to, span - at) + sums[run], span - at);
        }
    }
}

/* Adds the next run of the `left` taps from `tap` on, or several, and moves past them. */
static size_t add_runs(const struct walk *window, struct walker *tap, size_t left, struct line line,
                       float *image)
{
    size_t runs = 1;
    line.length = size_min(window->inner.count - tap->inner, left);
    if (line.pixels > 1 && line.step < line.length + LANES && (line.step | line.length) % LANES) {
        if (line.length == window->inner.count)
            runs = size_min(size_min(left / line.length, window->middle.count - tap->middle),
                            MOST_VECTORS);
        FOR_VECTORS(runs, add_overlapping, line, image + tap->in_image);
    } else {
        add_apart(line, image + tap->in_image);
    }
    for (size_t run = 0; run < runs; run++)
        walker_advance(tap, window, line.length);
    return runs * line.length;
}

static void add_back(const struct patches *patches, float *image)
{
    const size_t taps = range_length(patches->taps);
    const size_t pixels = range_length(patches->pixel_range);
    const struct walker first_tap = walker_at(&patches->window, patches->taps.first);
    struct walker pixel = walker_at(&patches->pixels, patches->pixel_range.first);
    struct line line = {.stride = patches->stride,
                        .step = patches->pixels.inner.image_step,
                        .run_step = patches->window.middle.image_step};
    for (size_t first = 0; first < pixels; first += line.pixels) {
        line.pixels = size_min(patches->pixels.inner.count - pixel.inner, pixels - first);
        struct walker tap = first_tap;
        for (size_t done = 0; done < taps;) {
            line.rows = patches->rows + first * patches->stride + done;
            done += add_runs(&patches->window, &tap, taps - done, line, image + pixel.in_image);
        }
        walker_advance(&pixel, &patches->pixels, line.pixels);
    }
}

/* Lane i of the result is the sum of the lanes of sums[i]. */
INLINE vec sum_each(vec sums[LANES])
{
    UNROLL
    for (size_t count = LANES / 2; count > 0; count /= 2) {
        UNROLL
        for (size_t i = 0; i < count; i++)
            sums[i] = zip_low(sums[i], sums[i + count]) + zip_high(sums[i], sums[i + count]);
    }
    return sums[0];
}

INLINE vec multiply_lanewise(const float *a, const float *b, size_t length)
{
    vec sums[2] = {{0}};
    size_t at = 0;
    for (; at + (size_t)2 * LANES <= length; at += (size_t)2 * LANES) {
        sums[0] += load(a + at) * load(b + at);
        sums[1] += load(a + at + LANES) * load(b + at + LANES);
    }
    for (; at < length; at += LANES)
        sums[0] += load_first(a + at, length - at) * load_first(b + at, length - at);
    return sums[0] + sums[1];
}

/* One patch against a full set of rows of the matrix, so that each part of it is loaded once. */
INLINE vec gather_shared(const float *patch, const float *matrix, size_t stride, size_t taps)
{
    vec sums[LANES] = {{0}};
    size_t at = 0;
    for (; at + LANES <= taps; at += LANES) {
        const vec values = load(patch + at);
        UNROLL
        for (size_t i = 0; i < LANES; i++)
            sums[i] += values * load(matrix + i * stride + at);
    }
    if (at < taps) {
        const vec values = load_first(patch + at, taps - at);
        UNROLL
        for (size_t i = 0; i < LANES; i++)
            sums[i] += values * load_first(matrix + i * stride + at, taps - at);
    }
    return sum_each(sums);
}

INLINE size_t patch_at(const struct patch_product *product, size_t window, size_t channel)
{
    const int32_t winner = product->winners[window * product->maps_stride + channel];
    return (size_t)(winner - product->first_pixel) * product->patch_stride;
}

/* The channels from `first` of one window, each with a patch of its own. */
INLINE void gather_apart(const struct patch_product *product, size_t window, size_t first,
                         const float *patches, const float *matrix, float *out)
{
    const size_t count = size_min(LANES, product->channels - first);
    const bool together = count > LANES / 4;
    vec sums[LANES];
    for (size_t i = 0; i < count; i++) {
        const size_t patch = product->winners ? patch_at(product, window, first + i)
                                              : window * product->patch_stride;
        sums[i] =
            multiply_lanewise(patches + patch, matrix + i * product->matrix_stride, product->taps);
        if (!together)
            out[i] = sum_lanes(sums[i]) + (product->accumulate ? out[i] : 0);
    }
    if (!together)
        return;
    for (size_t i = count; i < LANES; i++)
        sums[i] = sums[0];
    store_first(out, sum_each(sums) + (product->accumulate ? load_first(out, count) : (vec){}),
                count);
}

static void gather(const struct patch_product *product, const float *patches, const float *matrix,
                   float *maps)
{
    for (size_t first = 0; first < product->channels; first += LANES) {
        const float *rows = matrix + first * product->matrix_stride;
        for (size_t window = 0; window < product->windows; window++) {
            float *out = maps + window * product->maps_stride + first;
            if (product->winners || first + LANES > product->channels) {
                gather_apart(product, window, first, patches, rows, out);
                continue;
            }
            const vec sums = gather_shared(patches + window * product->patch_stride, rows,
                                           product->matrix_stride, product->taps);
            store(out, product->accumulate ? load(out) + sums : sums);
        }
    }
}

INLINE void scatter_taps(size_t vectors, const struct patch_product *given, const float *maps,
                         const float *matrix, float *patches)
{
    const struct patch_product product = *given; /* The stores cannot alias a copy. */
    for (size_t channel = 0; channel < product.channels; channel++) {
        vec weights[MOST_VECTORS];
        /* Rows are too far apart for the hardware to fetch ahead, and often another core's. */
        const size_t ahead = size_min(channel + CHANNELS_AHEAD, product.channels - 1);
        UNROLL
        for (size_t at = 0; at < vectors * LANES; at += LINE_FLOATS)
            __builtin_prefetch(matrix + ahead * product.matrix_stride + at);
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            weights[v] = load(matrix + channel * product.matrix_stride + v * LANES);
        for (size_t window = 0; window < product.windows; window++) {
            const vec value = splat(maps[window * product.maps_stride + channel]);
            float *patch = (float *)keep_as_base(patches + patch_at(&product, window, channel));
            UNROLL
            for (size_t v = 0; v < vectors; v++)
                store(patch + v * LANES, load(patch + v * LANES) + value * weights[v]);
        }
    }
}

static void scatter(const struct patch_product *product, const float *maps, const float *matrix,
                    float *patches)
{
    for (size_t at = 0; at < product->taps; at += (size_t)MOST_VECTORS * LANES)
        FOR_VECTORS(divide_up(product->taps - at, LANES), scatter_taps, product, maps, matrix + at,
                    patches + at);
}

/* Few vectors alone would wait on their own sums, so several channels go abreast. */
INLINE void correlate_channels(size_t vectors, size_t abreast, const struct patch_product *product,
                               size_t first, const float *maps, const float *patches, float *matrix)
{
    vec sums[MOST_VECTORS][MOST_VECTORS];
    float *rows = matrix + first * product->matrix_stride;
    UNROLL
    for (size_t c = 0; c < abreast; c++) {
        const float *row = rows + c * product->matrix_stride;
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            sums[c][v] = product->accumulate ? load(row + v * LANES) : (vec){};
    }
    for (size_t window = 0; window < product->windows; window++) {
        UNROLL
        for (size_t c = 0; c < abreast; c++) {
            const vec value = splat(maps[window * product->maps_stride + first + c]);
            const float *patch = patches + patch_at(product, window, first + c);
            UNROLL
            for (size_t v = 0; v < vectors; v++)
                sums[c][v] += value * load(patch + v * LANES);
        }
    }
    UNROLL
    for (size_t c = 0; c < abreast; c++) {
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            store(rows + c * product->matrix_stride + v * LANES, sums[c][v]);
    }
}

INLINE void correlate_taps(size_t vectors, const struct patch_product *given, const float *maps,
                           const float *patches, float *matrix)
{
    const struct patch_product product = *given;
    const size_t abreast = vectors <= 2 ? 3 : vectors <= 6 ? 2 : 1;
    size_t channel = 0;
    for (; channel + abreast <= product.channels; channel += abreast)
        correlate_channels(vectors, abreast, &product, channel, maps, patches, matrix);
    for (; channel < product.channels; channel++)
        correlate_channels(vectors, 1, &product, channel, maps, patches, matrix);
}

static void correlate(const struct patch_product *product, const float *maps, const float *patches,
                      float *matrix)
{
    for (size_t at = 0; at < product->taps; at += (size_t)MOST_VECTORS * LANES)
        FOR_VECTORS(divide_up(product->taps - at, LANES), correlate_taps, product, maps,
                    patches + at, matrix + at);
}

KERNEL_TABLE(patches) = {
    .copy_out = copy_out,
    .add_back = add_back,
    .gather = gather,
    .scatter = scatter,
    .correlate = correlate,
};
