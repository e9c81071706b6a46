/* Depthwise convolution. */
#include "kernels/depthwise.h"

#include "core/sizes.h"
#include "kernels/vector.h"

enum {
    PIXELS = 8, /* Enough sums to hide their latency. */
    TAPS = 9,   /* A whole 3x3 window. */
};

/* Notes the next `count` places of a walk. If it has fewer `left`, the last one is repeated. */
INLINE void take_places(size_t count, size_t left, const struct walk *walk, struct walker *walker,
                        size_t *in_image, size_t *in_other)
{
    UNROLL
    for (size_t i = 0; i < count; i++) {
        in_image[i] = walker->in_image;
        in_other[i] = walker->in_other;
        if (i + 1 < left)
            walker_advance(walker, walk, 1);
    }
}

static void gather(const struct depthwise *given, const float *image, const float *weights,
                   const float *bias, float *maps)
{
    const struct depthwise shape = *given; /* The stores cannot alias a copy. */
    const size_t pixels = walk_length(&shape.pixels);
    const struct level down = shape.window.middle;
    const struct level across = shape.window.inner;
    struct walker pixel = {0};
    for (size_t first = 0; first < pixels; first += PIXELS) {
        size_t in_image[PIXELS];
        size_t in_maps[PIXELS];
        take_places(PIXELS, pixels - first, &shape.pixels, &pixel, in_image, in_maps);
        for (size_t channel = 0; channel < shape.channels; channel += LANES) {
            vec sums[PIXELS];
            UNROLL
            for (size_t i = 0; i < PIXELS; i++)
                sums[i] = bias ? load(bias + channel) : (vec){0};
            for (size_t row = 0; row < down.count; row++) {
                const float *from = image + row * down.image_step + channel;
                const float *tap = weights + row * down.other_step + channel;
                for (size_t left = across.count; left > 0; left--) {
                    const vec weight = load(tap);
                    UNROLL
                    for (size_t i = 0; i < PIXELS; i++)
                        sums[i] += load(from + in_image[i]) * weight;
                    from += across.image_step;
                    tap += across.other_step;
                }
            }
            UNROLL
            for (size_t i = 0; i < PIXELS; i++)
                store_first(maps + in_maps[i] + channel, sums[i], shape.channels - channel);
        }
    }
}

/* Tap by tap, so that no store is read back until a whole line of others has followed it. */
static void scatter(const struct depthwise *given, const float *maps, const float *weights,
                    float *image)
{
    const struct depthwise shape = *given;
    const struct level line = shape.pixels.inner;
    const size_t taps = walk_length(&shape.window);
    struct walker pixel = {0};
    for (size_t left = walk_length(&shape.pixels); left > 0; left -= line.count) {
        struct walker tap = {0};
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
                           const size_t in_image[TAPS], const float *maps, vec sums[TAPS])
{
    const struct level line = pixels->inner;
    struct walker pixel = {0};
    for (size_t left = walk_length(pixels); left > 0; left -= line.count) {
        for (size_t along = 0; along < line.count; along++) {
            const float *from = image + pixel.in_image + along * line.image_step;
            const vec value = load(maps + pixel.in_other + along * line.other_step);
            UNROLL
            for (size_t i = 0; i < TAPS; i++)
                sums[i] += load(from + in_image[i]) * value;
        }
        walker_advance(&pixel, pixels, line.count);
    }
}

static void correlate(const struct depthwise *shape, const float *image, const float *maps,
                      float *gradient)
{
    const size_t taps = walk_length(&shape->window);
    struct walker tap = {0};
    for (size_t first = 0; first < taps; first += TAPS) {
        size_t in_image[TAPS];
        size_t in_gradient[TAPS];
        take_places(TAPS, taps - first, &shape->window, &tap, in_image, in_gradient);
        for (size_t channel = 0; channel < shape->channels; channel += LANES) {
            const size_t lanes = shape->channels - channel;
            vec sums[TAPS] = {{0}};
            correlate_taps(&shape->pixels, image + channel, in_image, maps + channel, sums);
            UNROLL
            for (size_t i = 0; i < TAPS; i++) {
                float *to = gradient + in_gradient[i] + channel;
                if (first + i < taps)
                    store_first(to, load_first(to, lanes) + sums[i], lanes);
            }
        }
    }
}

KERNEL_TABLE(depthwise) = {.gather = gather, .scatter = scatter, .correlate = correlate};
