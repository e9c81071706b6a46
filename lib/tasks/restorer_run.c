/* Running a restorer on an image of any size, tile by tile. */
#include "core/memory.h"
#include "net/assembly.h"
#include "net/boundary.h"
#include "net/predict.h"
#include "tasks/patch.h"
#include "tasks/restorer.h"

#include <string.h>

enum {
    TILE_SIDE = 512
};

static struct reach reach_of(const convae_network *network)
{
    struct reach reach = {1, 0};
    for (size_t i = 0; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        if (layer->kind->role != ROLE_LINEAR)
            continue;
        const struct window *window = &layer->convolution.window;
        reach.halo += axis_span(window->down) / 2 * (network->input.rows / window->image.rows);
        reach.unit = size_max(reach.unit, network->input.rows / window->maps.rows);
    }
    reach.halo = round_up(reach.halo, reach.unit);
    return reach;
}

/* Along one axis. All tiles are of one size, so that one plan serves them. */
struct cuts {
    size_t length, padded, size, step, count;
};

static struct cuts cut_axis(size_t length, struct reach reach)
{
    const size_t padded = round_up(length, reach.unit);
    if (padded <= size_max(TILE_SIDE, 4 * reach.halo))
        return (struct cuts){length, padded, padded, padded, 1};
    const size_t most_step = size_max(TILE_SIDE, 4 * reach.halo) - 2 * reach.halo;
    const size_t inner = padded - 2 * reach.halo, count = divide_up(inner, most_step);
    const size_t step = round_up(divide_up(inner, count), reach.unit);
    return (struct cuts){length, padded, step + 2 * reach.halo, step, divide_up(inner, step)};
}

/* The last tile ends with the image, where the network's own padding is right. */
static size_t tile_start(struct cuts cuts, size_t index)
{
    return size_min(index * cuts.step, cuts.padded - cuts.size);
}

static struct range tile_share(struct cuts cuts, size_t index)
{
    const size_t halo = (cuts.size - cuts.step) / 2;
    return (struct range){index == 0 ? 0 : index * cuts.step + halo,
                          index + 1 == cuts.count ? cuts.length : (index + 1) * cuts.step + halo};
}

struct tiling {
    const convae_network *network; /* Of a tile's size. */
    struct sample image;
    pixel_sink *sink;
    void *state;

    /* The tile in hand. */
    struct patch patch;
    struct range rows, columns; /* Of the image, which it gives. */
};

static void load(void *state, const struct slice *slice, float *inputs)
{
    const struct tiling *tiling = state;
    patch_read(tiling->image, &tiling->patch, inputs);
    preprocess(slice->kernels, tiling->network, 1, inputs);
}

static void store(void *state, const struct slice *slice, const float *outputs,
                  [[maybe_unused]] const float *targets, [[maybe_unused]] float *gradients)
{
    const struct tiling *tiling = state;
    const convae_network *network = tiling->network;
    const struct patch *patch = &tiling->patch;
    const size_t channels = patch->shape.channels, count = range_length(tiling->columns);
    for (size_t row = tiling->rows.first; row < tiling->rows.end; row++) {
        const size_t pixel =
            (row - patch->top) * patch->shape.columns + tiling->columns.first - patch->left;
        for (size_t channel = 0; channel < channels; channel++) {
            for (size_t i = channel; i < count * channels; i += channels)
                slice->scratch[i] = (outputs[pixel * channels + i] - network->offsets[channel]) /
                                    network->scales[channel];
        }
        tiling->sink(tiling->state, row * tiling->image.shape.columns + tiling->columns.first,
                     count, slice->scratch);
    }
}

static convae_status run_tiles(struct tiling *tiling, struct cuts down, struct cuts across)
{
    const convae_network *network = tiling->network;
    const struct plan_request request = {PLAN_PREDICT, 1, (int)network->layer_count - 1, LAYER_NONE,
                                         across.size * network->input.channels};
    for (size_t i = 0; i < down.count * across.count; i++) {
        const size_t row = i / across.count, column = i % across.count;
        tiling->patch = (struct patch){network->input, .top = tile_start(down, row),
                                       .left = tile_start(across, column)};
        tiling->rows = tile_share(down, row);
        tiling->columns = tile_share(across, column);
        TRY(network_run(network, &request, &(struct plan_hooks){load, tiling, store, tiling}));
    }
    return CONVAE_OK;
}

/* A description's first line is its input, and nothing else in a restorer's depends on the size. */
static convae_status resize(const convae_network *network, convae_shape shape,
                            convae_network **resized)
{
    struct text text = {.context = network->context};
    text_append(&text, "input " SHAPE_FORMAT "%s", SHAPE_FIELDS(shape),
                strchr(network->description, '\n'));
    char *description = text_finish(&text);
    const convae_status status =
        description ? network_outline_generated(network->context, description, resized)
                    : CONVAE_ERROR_MEMORY;
    memory_free(network->context, description);
    TRY(status);
    if ((*resized)->value_count != network->value_count ||
        !shape_equal(shape, (*resized)->layers[network->layer_count - 1].output))
        return FAIL(CONVAE_ERROR_FORMAT, "the %s's network does not take images of every size",
                    network->job);
    TRY(network_allocate(*resized));
    memcpy((*resized)->values, network->values, network->value_count * sizeof(float));
    return network_copy_input_rules(network, *resized);
}

convae_status restorer_resize(const convae_network *network, convae_shape image,
                              struct resized *resized)
{
    const struct reach reach = reach_of(network);
    const convae_shape tile = {network->input.channels, (uint32_t)cut_axis(image.rows, reach).size,
                               (uint32_t)cut_axis(image.columns, reach).size};
    *resized = (struct resized){.reach = reach};
    return resize(network, tile, &resized->network);
}

convae_status restorer_run(const struct resized *resized, struct sample image, pixel_sink *sink,
                           void *state)
{
    return run_tiles(&(struct tiling){resized->network, image, sink, .state = state},
                     cut_axis(image.shape.rows, resized->reach),
                     cut_axis(image.shape.columns, resized->reach));
}
