/* Converting, centring, resizing and moving a sample, one plane at a time. */
#include "data/fit.h"

#include "core/error.h"
#include "data/background.h"
#include "data/resize.h"
#include "kernels/layout.h"

#include <string.h>

/* The most pixels by which an image may fall short and still be centred. */
enum {
    CENTRING_LIMIT = 4
};

static bool can_be_centred(convae_shape from, convae_shape to)
{
    return from.rows <= to.rows && to.rows - from.rows <= CENTRING_LIMIT &&
           from.columns <= to.columns && to.columns - from.columns <= CENTRING_LIMIT;
}

static convae_shape without_ones(convae_shape shape)
{
    if (shape.columns == 1)
        shape = (convae_shape){1, shape.channels, shape.rows};
    if (shape.rows == 1)
        shape = (convae_shape){1, shape.channels, shape.columns};
    return shape.columns == 1 ? (convae_shape){1, 1, shape.rows} : shape;
}

/* True if the values need only be read under another shape: the same but for sizes of 1, or flat.
 */
static bool fits_as_it_lies(struct sample sample, convae_shape to)
{
    if (shape_equal(sample.shape, to))
        return true;
    if (sample.is_image)
        return shape_pixels(to) == 1 && shape_values(sample.shape) == to.channels;
    return shape_equal(without_ones(sample.shape), without_ones(to));
}

static bool fits(struct sample sample, struct image_form form)
{
    const convae_shape from = sample.shape, to = image_form_shape(form, sample.is_image);
    if (fits_as_it_lies(sample, to))
        return true;
    /* Grey becomes colour, and colour grey. */
    if (sample.is_image)
        return from.channels == to.channels || (uint64_t)from.channels * to.channels == 3;
    /* Centring a channels-last array would take its colours for columns. */
    return sample.type != CONVAE_TYPE_FLOAT32 && !form.is_channels_last &&
           from.channels == to.channels && shape_pixels(from) > 1 && can_be_centred(from, to);
}

static const char *advice(convae_shape from, convae_shape to)
{
    const bool looks_channels_last =
        from.columns == to.channels && from.rows > 1 && from.channels > to.channels;
    if (looks_channels_last)
        return "; if its channels come last, transpose it to N, C, H, W";
    if (shape_pixels(from) == 1 && from.channels <= to.columns && to.rows > 1)
        return "; if it is one image, give it a first axis of length 1";
    return shape_values(from) == shape_values(to) ? "; reshape it to N, C, H, W" : "";
}

convae_status fit_check(const struct sample_list *samples, struct image_form form, const char *role)
{
    const bool takes_any_image = form.shape.channels == 1 || form.shape.channels == 3;
    for (size_t i = 0; i < samples->store_count; i++) {
        const struct store *store = samples->stores[i];
        const struct sample first = store_sample(store, 0);
        const convae_shape shape = image_form_shape(form, first.is_image);
        if (!fits(first, form) || (store->mixed && !takes_any_image))
            return FAIL(CONVAE_ERROR_ARGUMENT,
                        "%s has samples of " SHAPE_FORMAT ", but %s is " SHAPE_FORMAT "%s",
                        store->name, SHAPE_FIELDS(store->shape), role, SHAPE_FIELDS(shape),
                        advice(store->shape, shape));
    }
    return CONVAE_OK;
}

/* Scratch is two buffers of this size: one for a plane of floats, one for the step at hand. */
static size_t buffer_floats(struct sample sample, convae_shape to)
{
    const size_t source = fits_as_it_lies(sample, to) ? 0 : shape_pixels(sample.shape);
    return round_up(size_max(source, warp_scratch(to.rows, to.columns)), LINE_FLOATS);
}

size_t fit_sample_scratch(struct sample sample, convae_shape shape)
{
    return 2 * buffer_floats(sample, shape);
}

size_t fit_scratch(const struct sample_list *samples, convae_shape shape)
{
    size_t largest = 0;
    for (size_t i = 0; i < samples->store_count; i++) {
        const struct store *store = samples->stores[i];
        largest = size_max(largest, buffer_floats(store_sample(store, 0), shape));
        largest = size_max(largest, round_up(store->most_pixels, LINE_FLOATS));
    }
    return 2 * largest;
}

void sample_to_floats(const struct kernels *kernels, struct sample sample, float *to)
{
    const size_t count = shape_values(sample.shape);
    if (sample.type == CONVAE_TYPE_UINT8)
        kernels->image->from_bytes(sample.values, count, to);
    else if (sample.type == CONVAE_TYPE_UINT16)
        kernels->image->from_words(sample.values, count, to);
    else if (sample.values != to)
        memcpy(to, sample.values, count * sizeof(float));
}

struct sample sample_plane(struct sample sample, size_t channel)
{
    sample.shape.channels = 1;
    sample.values = (const char *)sample.values +
                    channel * shape_pixels(sample.shape) * type_bytes(sample.type);
    return sample;
}

static struct sample float_plane(const float *values, convae_shape shape)
{
    return (struct sample){values, {1, shape.rows, shape.columns}, CONVAE_TYPE_FLOAT32, true};
}

/* One sample's fitting, with its scratch divided. */
struct work {
    const struct kernels *kernels;
    convae_shape shape;
    const struct movement *movement;
    float *floats, *spare;
};

static struct sample as_floats(const struct work *work, struct sample plane)
{
    sample_to_floats(work->kernels, plane, work->floats);
    return float_plane(work->floats, plane.shape);
}

static struct sample as_grey(const struct work *work, struct sample colour)
{
    const size_t pixels = shape_pixels(colour.shape);
    memset(work->floats, 0, pixels * sizeof(float));
    for (size_t channel = 0; channel < COUNT_OF(LUMA); channel++) {
        sample_to_floats(work->kernels, sample_plane(colour, channel), work->spare);
        work->kernels->image->add_scaled(work->spare, pixels, LUMA[channel], work->floats);
    }
    return float_plane(work->floats, colour.shape);
}

static size_t margin(uint32_t inner, uint32_t outer)
{
    return (outer - inner) / 2;
}

static void centre(const struct work *work, struct sample plane, float *to)
{
    const convae_shape from = plane.shape;
    const size_t stride = work->shape.columns;
    const float background = background_of(as_floats(work, plane), work->spare);
    for (size_t i = 0; i < shape_pixels(work->shape); i++)
        to[i] = background;
    to += margin(from.rows, work->shape.rows) * stride + margin(from.columns, work->shape.columns);
    work->kernels->layout->copy_rows(work->floats, from.columns, from.rows, from.columns, to,
                                     stride);
}

/* Centres in the same pass, if the plane is smaller than the result. */
static void move(const struct work *work, struct sample plane, float *to)
{
    if (plane.type == CONVAE_TYPE_UINT16)
        plane = as_floats(work, plane);
    struct warp warp = {
        .from_rows = plane.shape.rows,
        .from_columns = plane.shape.columns,
        .to_rows = work->shape.rows,
        .to_columns = work->shape.columns,
        .row = work->movement->row,
        .column = work->movement->column,
    };
    warp.row.origin -= (float)margin(plane.shape.rows, work->shape.rows);
    warp.column.origin -= (float)margin(plane.shape.columns, work->shape.columns);
    if (shape_pixels(plane.shape) < shape_pixels(work->shape))
        warp.background = background_of(plane, work->spare);
    else
        warp.repeats_edge = !background_is_plain(plane, work->spare, &warp.background);

    if (plane.type == CONVAE_TYPE_UINT8)
        work->kernels->image->warp_bytes(plane.values, &warp, work->spare, to);
    else
        work->kernels->image->warp_floats(plane.values, &warp, work->spare, to);
}

static void fit_plane(const struct work *work, struct sample plane, float *to)
{
    if (!can_be_centred(plane.shape, work->shape)) {
        resize_plane(work->kernels, as_floats(work, plane).shape, work->shape, work->floats,
                     work->spare);
        plane = float_plane(work->floats, work->shape);
    }
    if (work->movement)
        move(work, plane, to);
    else if (shape_pixels(plane.shape) < shape_pixels(work->shape))
        centre(work, plane, to);
    else
        sample_to_floats(work->kernels, plane, to);
}

void fit_sample(const struct fitting *fitting, struct sample sample, float *planes)
{
    const convae_shape shape = fitting->shape;
    const size_t pixels = shape_pixels(shape);
    if (fits_as_it_lies(sample, shape)) {
        sample.shape = shape;
        if (!fitting->movement || pixels == 1) {
            sample_to_floats(fitting->kernels, sample, planes);
            return;
        }
    }
    const struct work work = {fitting->kernels, shape, fitting->movement, fitting->scratch,
                              fitting->scratch + buffer_floats(sample, shape)};
    if (sample.shape.channels > shape.channels)
        sample = as_grey(&work, sample);
    for (size_t channel = 0; channel < shape.channels; channel++) {
        if (channel < sample.shape.channels)
            fit_plane(&work, sample_plane(sample, channel), planes + channel * pixels);
        else
            memcpy(planes + channel * pixels, planes, pixels * sizeof(float));
    }
}
