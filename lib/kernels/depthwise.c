/* Depthwise convolution. */
#include "kernels/depthwise.h"

#include "core/sizes.h"
#include "kernels/vector.h"

enum {
    PIXELS = 8, /* Enough sums to hide their latency. */
    TAPS = 9,   /* A whole 3x3 window. */
    WIDEST_SLIDE = 5,
};

/* Notes the next `count` places of a walk. If it has fewer `left`, the last one is repeated. */
[[gnu::noinline]]
static void take_places(size_t count, size_t left, const struct walk *walk, struct walker *walker,
                        struct place *places)
{
    walker_list(walker, walk, size_min(count, left), places);
    for (size_t i = left; i < count; i++)
        places[i] = places[left - 1];
}

INLINE void start_sums(const float *bias, size_t channel, vec sums[PIXELS])
{
    UNROLL
    for (size_t i = 0; i < PIXELS; i++)
        sums[i] = bias ? load(bias + channel) : (vec){};
}

INLINE void gather_vector(const struct walk *window, const float *const image[PIXELS],
                          const float *weights, size_t channel, vec sums[PIXELS])
{
    for (size_t row = 0; row < window->middle.count; row++) {
        size_t at = row * window->middle.image_step + channel;
        const float *tap = weights + row * window->middle.other_step + channel;
        for (size_t left = window->inner.count; left > 0; left--) {
            const vec weight = keep_in_register(load(tap));
            at = keep_as_index(at);
            UNROLL
            for (size_t i = 0; i < PIXELS; i++)
                sums[i] += load(image[i] + at) * weight;
            at += window->inner.image_step;
            tap += window->inner.other_step;
        }
    }
}

static void gather_anywhere(const struct depthwise *shape, const float *image, const float *weights,
                            const float *bias, float *maps)
{
    const size_t channels = shape->channels;
    struct walker pixel = {};
    for (size_t left = walk_length(&shape->pixels); left > 0; left -= size_min(left, PIXELS)) {
        struct place places[PIXELS];
        const float *from[PIXELS];
        take_places(PIXELS, left, &shape->pixels, &pixel, places);
        UNROLL
        for (size_t i = 0; i < PIXELS; i++)
            from[i] = keep_as_base(image + places[i].in_image);
        for (size_t channel = 0; channel < channels; channel += LANES) {
            vec sums[PIXELS];
            start_sums(bias, channel, sums);
            gather_vector(&shape->window, from, weights, channel, sums);
            UNROLL
            for (size_t i = 0; i < PIXELS; i++)
                store_first(maps + places[i].in_other + channel, sums[i], channels - channel);
        }
    }
}

/* Neighbours in a row share most of their inputs, so each is loaded once for all that it feeds. */
INLINE void slide_vector(size_t size, size_t stride, const struct walk *window, const float *image,
                         const float *weights, vec sums[PIXELS])
{
    for (size_t row = 0; row < window->middle.count; row++) {
        const float *from = image + row * window->middle.image_step;
        vec taps[WIDEST_SLIDE];
        UNROLL
        for (size_t tap = 0; tap < size; tap++)
            taps[tap] =
                load(weights + row * window->middle.other_step + tap * window->inner.other_step);
        UNROLL
        for (size_t column = 0; column < (PIXELS - 1) * stride + size; column++) {
            const vec value = keep_in_register(load(from));
            from = keep_as_base(from + window->inner.image_step);
            UNROLL
            for (size_t tap = column % stride; tap < size; tap += stride) {
                if (tap <= column && (column - tap) / stride < PIXELS)
                    sums[(column - tap) / stride] += value * taps[tap];
            }
        }
    }
}

/* Does nothing, and says so, unless the window has this size and stride along long enough rows. */
INLINE bool gather_sliding(size_t size, size_t stride, const struct depthwise *given,
                           const float *image, const float *weights, const float *bias, float *maps)
{
    const struct depthwise shape = *given; /* The stores cannot alias a copy. */
    const struct level line = shape.pixels.inner;
    if (shape.window.inner.count != size ||
        line.image_step != stride * shape.window.inner.image_step || line.count < PIXELS)
        return false;
    struct walker start = {};
    for (size_t left = walk_length(&shape.pixels); left > 0; left -= line.count) {
        for (size_t next = 0; next < line.count; next += PIXELS) {
            const size_t first = size_min(next, line.count - PIXELS);
            for (size_t channel = 0; channel < shape.channels; channel += LANES) {
                float *to = maps + start.in_other + first * line.other_step + channel;
                vec sums[PIXELS];
                start_sums(bias, channel, sums);
                slide_vector(size, stride, &shape.window,
                             image + start.in_image + first * line.image_step + channel,
                             weights + channel, sums);
                UNROLL
                for (size_t i = 0; i < PIXELS; i++)
                    store_first(to + i * line.other_step, sums[i], shape.channels - channel);
            }
        }
        walker_advance(&start, &shape.pixels, line.count);
    }
    return true;
}

static void gather(const struct depthwise *shape, const float *image, const float *weights,
                   const float *bias, float *maps)
{
    if (!gather_sliding(3, 1, shape, image, weights, bias, maps) &&
        !gather_sliding(3, 2, shape, image, weights, bias, maps) &&
        !gather_sliding(WIDEST_SLIDE, 1, shape, image, weights, bias, maps) &&
        !gather_sliding(WIDEST_SLIDE, 2, shape, image, weights, bias, maps))
        gather_anywhere(shape, image, weights, bias, maps);
}

/* Tap by tap and vector by vector, so that no load closely follows a store that it overlaps. */
static void scatter(const struct depthwise *given, const float *maps, const float *weights,
                    float *image)
{
    const struct depthwise shape = *given; /* The stores cannot alias a copy. */
    const struct level line = shape.pixels.inner;
    const size_t taps = walk_length(&shape.window);
    struct walker pixel = {};
    for (size_t left = walk_length(&shape.pixels); left > 0; left -= line.count) {
        struct walker tap = {};
        for (size_t index = 0; index < taps; index++) {
            for (size_t channel = 0; channel < shape.channels; channel += LANES) {
                const size_t lanes = shape.channels - channel;
                const vec weight = load(weights + tap.in_other + channel);
                const float *from = maps + pixel.in_other + channel;
                float *to = image + pixel.in_image + tap.in_image + channel;
                for (size_t i = 0; i < line.count;
                     i++, from += line.other_step, to += line.image_step)
                    store_first(to, load_first(to, lanes) + load(from) * weight, lanes);
            }
            walker_advance(&tap, &shape.window, 1);
        }
        walker_advance(&pixel, &shape.pixels, line.count);
    }
}

INLINE void correlate_taps(const struct walk *pixels, const float *image,
                           const struct place taps[TAPS], const float *maps, vec sums[TAPS])
{
    const struct level line = pixels->inner;
    struct walker pixel = {};
    for (size_t left = walk_length(pixels); left > 0; left -= line.count) {
        for (size_t along = 0; along < line.count; along++) {
            const float *from = image + pixel.in_image + along * line.image_step;
            const vec value = load(maps + pixel.in_other + along * line.other_step);
            UNROLL
            for (size_t i = 0; i < TAPS; i++)
                sums[i] += load(from + taps[i].in_image) * value;
        }
        walker_advance(&pixel, pixels, line.count);
    }
}

static void correlate(const struct depthwise *shape, const float *image, const float *maps,
                      float *gradient)
{
    const size_t taps = walk_length(&shape->window);
    struct walker tap = {};
    for (size_t first = 0; first < taps; first += TAPS) {
        struct place places[TAPS] = {{0}};
        take_places(TAPS, taps - first, &shape->window, &tap, places);
        for (size_t channel = 0; channel < shape->channels; channel += LANES) {
            const size_t lanes = shape->channels - channel;
            vec sums[TAPS] = {{0}};
            correlate_taps(&shape->pixels, image + channel, places, maps + channel, sums);
            UNROLL
            for (size_t i = 0; i < TAPS; i++) {
                float *to = gradient + places[i].in_other + channel;
                if (first + i < taps)
                    store_first(to, load_first(to, lanes) + sums[i], lanes);
            }
        }
    }
}

KERNEL_TABLE(depthwise) = {.gather = gather, .scatter = scatter, .correlate = correlate};
