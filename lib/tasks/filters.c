/* A sheet of a layer's filters. Mid-grey is zero, and each filter has its own contrast. */
#include "core/context.h"
#include "core/memory.h"
#include "net/network.h"
#include "tasks/drawings.h"
#include "tasks/picture.h"

#include <convae/picture.h>
#include <math.h>

enum {
    TILE_SIDE = 84,    /* What a filter is enlarged towards. */
    SHEET_SIDE = 1200, /* What a sheet of many is kept towards. */
    TILE_LIMIT = 1 << 14,
    PIXEL_LIMIT = 1 << 24, /* In all tiles, before enlarging. */
    CODE_ROWS = 12,        /* LeNet-5's codes are bitmaps. */
    CODE_COLUMNS = 7,
};

/* Weights in a file's order. A tile is a whole filter in colour, or one of its channels in grey. */
struct filters {
    const float *weights;
    size_t count, tiles_each;
    convae_shape tile;
};

struct grid {
    size_t across, down; /* In tiles. */
    size_t zoom, gap;
};

static struct filters cut_into_tiles(const struct layer *layer, bool in_colour)
{
    const uint32_t *dimensions = layer->arrays[ARRAY_WEIGHT]->dimensions;
    convae_shape filter = {dimensions[1], dimensions[2], dimensions[3]};
    if (layer->arrays[ARRAY_WEIGHT]->rank == 2)
        filter = layer->input;
    if (layer->kind->role == ROLE_RBF && shape_values(filter) == (size_t)CODE_ROWS * CODE_COLUMNS)
        filter = (convae_shape){1, CODE_ROWS, CODE_COLUMNS};
    /* The weights of a vector make one strip, not a tile each. */
    if (shape_pixels(filter) == 1 && !(in_colour && filter.channels == 3))
        filter = (convae_shape){1, 1, filter.channels};
    const uint32_t colours = in_colour && filter.channels == 3 ? 3 : 1;
    return (struct filters){.count = dimensions[0],
                            .tiles_each = filter.channels / colours,
                            .tile = {colours, filter.rows, filter.columns}};
}

/* Keeps the first filters, as many as one can look at. */
static convae_status limit_filters(const convae_context *context, struct filters *filters)
{
    const size_t tiles = size_min(TILE_LIMIT, PIXEL_LIMIT / shape_pixels(filters->tile));
    const size_t most = tiles / filters->tiles_each;
    if (most == 0)
        return FAIL(CONVAE_ERROR_LIMIT, "a filter of %zu weights is too large to draw",
                    filters->tiles_each * shape_values(filters->tile));
    if (filters->count > most)
        context_log(context, "drawing the first %zu of %zu filters", most, filters->count);
    filters->count = size_min(filters->count, most);
    return CONVAE_OK;
}

/* A little wider than high, and with no ragged last row if a width near that allows it. */
static size_t tiles_across(size_t count, convae_shape tile)
{
    const double square = sqrt((double)count * tile.rows / tile.columns);
    const size_t least = size_clamp((size_t)ceil(square), 1, count);
    for (size_t across = least; across <= 2 * least; across++) {
        if (count % across == 0)
            return across;
    }
    return least;
}

/* Filters of several tiles each take a row. */
static struct grid lay_out(const struct filters *filters)
{
    const convae_shape tile = filters->tile;
    struct grid grid = {.across = filters->tiles_each > 1 ? filters->tiles_each
                                                          : tiles_across(filters->count, tile)};
    grid.down = divide_up(filters->count * filters->tiles_each, size_max(grid.across, 1));
    const size_t side = size_max(grid.across * (tile.columns + 1), grid.down * (tile.rows + 1));
    grid.zoom =
        size_max(1, size_min(TILE_SIDE / size_min(tile.rows, tile.columns), SHEET_SIDE / side));
    grid.gap = size_clamp(grid.zoom * size_min(tile.rows, tile.columns) / 12, 1, 6);
    return grid;
}

static convae_status draw_sheet(const convae_context *context, const struct filters *filters,
                                struct destination to)
{
    const struct grid grid = lay_out(filters);
    const size_t height = filters->tile.rows * grid.zoom + grid.gap;
    const size_t width = filters->tile.columns * grid.zoom + grid.gap;
    struct picture sheet;
    TRY(picture_init(&sheet, context, filters->tile.channels, grid.gap + grid.down * height,
                     grid.gap + grid.across * width));
    const size_t values = filters->tiles_each * shape_values(filters->tile);
    for (size_t filter = 0, index = 0; filter < filters->count; filter++) {
        const float *weights = filters->weights + filter * values;
        struct tile tile = tile_about_zero(weights, filters->tile, weights, values);
        for (size_t i = 0; i < filters->tiles_each; i++, index++) {
            const struct place corner = {grid.gap + index / grid.across * height,
                                         grid.gap + index % grid.across * width};
            picture_put_tile(&sheet, corner, grid.zoom, &tile);
            tile.values += shape_values(tile.shape);
        }
    }
    return picture_finish(context, &sheet, to);
}

static bool has_filters(const struct layer *layer)
{
    return layer->kind->role == ROLE_LINEAR || layer->kind->role == ROLE_RBF;
}

static convae_status find_filters(const convae_network *network, const char *name, int *layer)
{
    if (name) {
        TRY(network_find_layer(network, name, layer));
        if (*layer == LAYER_INPUT || !has_filters(&network->layers[*layer]))
            return FAIL(CONVAE_ERROR_ARGUMENT,
                        "layer %s has no filters: only conv, deconv, dense and rbf layers do",
                        name);
        return CONVAE_OK;
    }
    for (*layer = 0; *layer < (int)network->layer_count; ++*layer) {
        if (has_filters(&network->layers[*layer]))
            return CONVAE_OK;
    }
    return FAIL(CONVAE_ERROR_ARGUMENT,
                "the network has no conv, deconv, dense or rbf layer to draw");
}

convae_status filters_draw(const convae_network *network, const char *layer, struct destination to)
{
    int index;
    TRY(find_filters(network, layer, &index));
    /* A tied layer's filters are those of its source. */
    const struct array *array = network->layers[index].arrays[ARRAY_WEIGHT];
    struct filters filters =
        cut_into_tiles(&network->layers[array->layer], network->input.channels == 3);
    TRY(limit_filters(network->context, &filters));

    float *weights = memory_new_raw(network->context, array->floats, sizeof *weights);
    if (!weights)
        return CONVAE_ERROR_MEMORY;
    array_export(array, network->values, weights);
    filters.weights = weights;
    const convae_status status = draw_sheet(network->context, &filters, to);
    memory_free(network->context, weights);
    return status;
}

convae_status convae_network_draw_filters(const convae_network *network, const char *layer,
                                          const char *path)
{
    REQUIRE(network);
    REQUIRE(path);
    return filters_draw(network, layer, (struct destination){.path = path});
}
