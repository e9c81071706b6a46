/* Feeding a network from a data set. */
#include "data/feed.h"

#include "data/fit.h"
#include "net/boundary.h"

#include <math.h>

/* Past this much of a sample, the processor has noticed and fetches ahead by itself. */
enum {
    PREFETCH_BYTES = 4096
};

/* Without targets of its own, a sample is its own target. */
static const struct sample_list *targets_of(const convae_dataset *dataset)
{
    return dataset->targets.store_count > 0 ? &dataset->targets : &dataset->inputs;
}

convae_status feed_init(struct feed *feed, const convae_dataset *dataset,
                        const convae_network *network)
{
    *feed = (struct feed){.dataset = dataset, .network = network};
    return fit_check(&dataset->inputs, network_input_form(network), "the network's input");
}

convae_status feed_check_targets(const struct feed *feed)
{
    return fit_check(targets_of(feed->dataset), network_output_form(feed->network),
                     "the network's output");
}

/* Scratch holds the planes of a sample before they are interleaved, and then the fitting's own. */
static size_t planes_floats(convae_shape shape)
{
    const bool both_orders_agree = shape.channels == 1 || shape_pixels(shape) == 1;
    return both_orders_agree ? 0 : round_up(shape_values(shape), LINE_FLOATS);
}

static size_t scratch_for(const struct sample_list *samples, struct image_form form)
{
    const size_t planes = form.is_channels_last
                              ? 2 * round_up(shape_values(form.shape), LINE_FLOATS)
                              : planes_floats(form.shape);
    return planes + fit_scratch(samples, form.shape);
}

size_t feed_scratch(const struct feed *feed)
{
    return size_max(scratch_for(&feed->dataset->inputs, network_input_form(feed->network)),
                    scratch_for(targets_of(feed->dataset), network_output_form(feed->network)));
}

static float draw(struct random *random, float bound)
{
    return random_between(random, -bound, bound);
}

static float draw_whole(struct random *random, float bound)
{
    const size_t reach = (size_t)(bound + 0.5F);
    return (float)random_below(random, 2 * reach + 1) - (float)reach;
}

static struct movement draw_shift(struct random *random, float share, convae_shape shape)
{
    const float down = draw_whole(random, share * (float)shape.rows);
    const float across = draw_whole(random, share * (float)shape.columns);
    return (struct movement){{down, 1, 0}, {across, 0, 1}};
}

/* The image is scaled, squeezed, sheared along its rows and turned about its centre, then shifted.
 */
static struct movement draw_affine(struct random *random, const struct distortion *bounds,
                                   convae_shape shape)
{
    const float scale = 1 + draw(random, bounds->scale);
    const float squeeze = draw(random, bounds->squeeze);
    const float shear = draw(random, bounds->shear);
    const float angle = draw(random, bounds->rotation);
    const float down = draw(random, bounds->shift * (float)shape.rows);
    const float across = draw(random, bounds->shift * (float)shape.columns);

    /* A movement leads back from the result, so it undoes these in reverse. */
    const float sine = sinf(angle);
    const float cosine = cosf(angle);
    const float height = scale * (1 - squeeze);
    const float width = scale * (1 + squeeze);
    struct linear_map row = {0, cosine / height, -sine / height};
    struct linear_map column = {0, (sine - shear * cosine) / width,
                                (cosine + shear * sine) / width};
    const float y = (float)(shape.rows - 1) / 2;
    const float x = (float)(shape.columns - 1) / 2;
    row.origin = y - row.per_row * (y + down) - row.per_column * (x + across);
    column.origin = x - column.per_row * (y + down) - column.per_column * (x + across);
    return (struct movement){row, column};
}

/* NULL if the feed does not distort; otherwise `movement`, filled in. */
static const struct movement *draw_movement(const struct feed *feed, size_t place,
                                            struct movement *movement)
{
    const struct distortion *bounds = &feed->distortion;
    const bool is_affine = distortion_bends(bounds) || bounds->splits_pixels;
    if (!is_affine && bounds->shift <= 0 && !bounds->mirrors)
        return nullptr;
    struct random random = {random_derive(feed->seed, place)};
    const convae_shape shape = network_input_form(feed->network).shape;
    *movement =
        is_affine ? draw_affine(&random, bounds, shape) : draw_shift(&random, bounds->shift, shape);
    if (bounds->mirrors && random_below(&random, 2)) {
        const struct linear_map column = movement->column;
        const float last = (float)(shape.columns - 1);
        movement->column =
            (struct linear_map){last - column.origin, -column.per_row, -column.per_column};
    }
    return movement;
}

static size_t sample_at(const struct feed *feed, size_t place)
{
    return feed->order ? feed->order[place] : place;
}

/* Such a network's layers take an image's rows for channels, and so hold them innermost. */
static void load_channels_last(const struct slice *slice, struct sample sample,
                               struct image_form form, const struct movement *movement, float *to)
{
    const convae_shape shape = form.shape;
    const size_t floats = round_up(shape_values(shape), LINE_FLOATS);
    float *planes = slice->scratch, *unmoved = planes + floats, *scratch = unmoved + floats;
    if (!sample.is_image) {
        sample_to_floats(slice->kernels, sample, planes);
        to_channels_first(slice->kernels, shape, 1, planes, unmoved);
        sample = (struct sample){unmoved, shape, CONVAE_TYPE_FLOAT32, false};
    }
    fit_sample(&(struct fitting){slice->kernels, shape, movement, scratch}, sample, planes);
    to_channels_last(slice->kernels, (convae_shape){shape.channels * shape.rows, 1, shape.columns},
                     1, planes, to);
}

static void load(const struct slice *slice, struct sample sample, struct image_form form,
                 const struct movement *movement, float *to)
{
    /* An array already has the network's own shape, and needs its planes only to be moved. */
    if (form.is_channels_last && (sample.is_image || movement)) {
        load_channels_last(slice, sample, form, movement, to);
        return;
    }
    const convae_shape shape = image_form_shape(form, sample.is_image);
    const size_t planes = planes_floats(shape);
    const struct fitting fitting = {slice->kernels, shape, movement, slice->scratch + planes};
    fit_sample(&fitting, sample, planes > 0 ? slice->scratch : to);
    if (planes > 0)
        to_channels_last(slice->kernels, shape, 1, slice->scratch, to);
}

static void prefetch(const struct feed *feed, size_t place)
{
    const struct sample sample = list_sample(&feed->dataset->inputs, sample_at(feed, place));
    const size_t bytes = size_min(sample_bytes(sample), PREFETCH_BYTES);
    for (size_t at = 0; at < bytes; at += LINE_BYTES)
        __builtin_prefetch((const char *)sample.values + at);
    __builtin_prefetch((const char *)sample.values + bytes - 1);
    /* GCC otherwise finds that this function has no effect, and drops its calls. */
    __asm__ volatile("");
}

void feed_load(void *state, const struct slice *slice, float *inputs)
{
    const struct feed *feed = state;
    const struct image_form form = network_input_form(feed->network);
    const size_t end = slice->first + slice->count;
    prefetch(feed, slice->first);
    for (size_t place = slice->first; place < end; place++) {
        if (place + 1 < end)
            prefetch(feed, place + 1);
        struct movement movement;
        load(slice, list_sample(&feed->dataset->inputs, sample_at(feed, place)), form,
             draw_movement(feed, place, &movement), inputs);
        preprocess(slice->kernels, feed->network, 1, inputs);
        inputs += shape_values(feed->network->input);
    }
}

void feed_load_target(const struct feed *feed, const struct slice *slice, size_t place,
                      float *target)
{
    const struct sample_list *targets = targets_of(feed->dataset);
    const struct image_form form = network_output_form(feed->network);
    const bool moves = shape_same_size(form.shape, network_input_form(feed->network).shape);
    struct movement movement;
    load(slice, list_sample(targets, sample_at(feed, place)), form,
         moves ? draw_movement(feed, place, &movement) : nullptr, target);
}

int32_t feed_label(const struct feed *feed, size_t place)
{
    return dataset_label(feed->dataset, sample_at(feed, place));
}
