/* Sheets of what a network makes of samples: feature maps and reconstructions. */
#include "data/dataset.h"
#include "tasks/drawings.h"
#include "tasks/samples.h"
#include "tensor/tensor.h"
#include "train/objective.h"

#include <convae/picture.h>

enum {
    USUAL_SAMPLES_WITH_MAPS = 4,
    USUAL_RECONSTRUCTIONS = 12,
};

struct sheet {
    const convae_network *network;
    struct shown_samples samples;
    convae_tensor *outputs, *targets;
};

static void sheet_release(struct sheet *sheet)
{
    convae_tensor_free(sheet->targets);
    convae_tensor_free(sheet->outputs);
    shown_samples_release(&sheet->samples);
}

/* Runs the first samples up to `layer`. Release the sheet even if this fails. */
static convae_status sheet_init(struct sheet *sheet, const convae_network *network,
                                const convae_dataset *data, size_t samples, int layer)
{
    *sheet = (struct sheet){.network = network};
    samples = size_min(samples, dataset_info(data).samples);
    const convae_shape shape = network_shape(network, layer);
    if (size_mul(samples, shape_values(shape)) / 3 > PICTURE_PIXEL_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "%zu outputs of " SHAPE_FORMAT " are too many to draw",
                    samples, SHAPE_FIELDS(shape));
    TRY(shown_samples_init(&sheet->samples, network, data, nullptr, samples));
    TRY(convae_tensor_new(network->context, samples, &shape, &sheet->outputs));
    const char *name = layer == LAYER_INPUT ? "input" : network->layers[layer].options.name;
    return convae_network_predict_dataset(network, sheet->samples.data, name, sheet->outputs);
}

/* Each sample takes a band: itself, and then its maps, which share one contrast. */
static convae_status draw_maps(const struct sheet *sheet, struct destination to)
{
    const struct shown_samples *samples = &sheet->samples;
    const convae_shape shape = sheet->outputs->shape;
    const convae_shape map = {1, shape.rows, shape.columns};
    const size_t side =
        shape_pixels(map) == 1 ? 12 : size_max(shown_rows(samples), shown_columns(samples));
    const size_t zoom = size_max((side - SAMPLE_GAP) / size_max(map.rows, map.columns), 1);
    const size_t height = map.rows * zoom + SAMPLE_GAP;
    const size_t width = map.columns * zoom + SAMPLE_GAP;
    const size_t down = divide_up(shape.channels, size_max(SAMPLES_SHEET_COLUMNS / width, 1));
    const size_t across = divide_up(shape.channels, down);
    const size_t band = size_max(down * height, shown_rows(samples)) + SAMPLE_GAP;
    const size_t left = shown_columns(samples) + (size_t)3 * SAMPLE_GAP;

    struct picture picture;
    TRY(picture_init(&picture, sheet->network->context, samples->look.shape.channels,
                     samples->count * band, left + across * width));
    for (size_t sample = 0; sample < samples->count; sample++) {
        const size_t top = SAMPLE_GAP + sample * band;
        shown_samples_put(samples, samples->inputs, sample, &picture,
                          (struct place){top, SAMPLE_GAP});
        const float *values = sheet->outputs->values + sample * shape_values(shape);
        struct tile tile = tile_about_zero(values, map, values, shape_values(shape));
        for (size_t i = 0; i < shape.channels; i++, tile.values += shape_pixels(map)) {
            const struct place corner = {top + i / across * height, left + i % across * width};
            picture_put_tile(&picture, corner, zoom, &tile);
        }
    }
    return picture_finish(sheet->network->context, &picture, to);
}

convae_status convae_network_draw_maps(const convae_network *network, const convae_dataset *data,
                                       size_t samples, const char *layer, const char *path)
{
    REQUIRE(network);
    REQUIRE(data);
    REQUIRE(path);
    int index = 0;
    if (layer)
        TRY(network_find_layer(network, layer, &index));
    struct sheet sheet;
    convae_status status =
        sheet_init(&sheet, network, data, samples > 0 ? samples : USUAL_SAMPLES_WITH_MAPS, index);
    if (status == CONVAE_OK)
        status = draw_maps(&sheet, (struct destination){.path = path});
    sheet_release(&sheet);
    return status;
}

static void undo_preprocessing(const convae_network *network, convae_tensor *outputs)
{
    const convae_shape shape = network->input;
    float *value = outputs->values;
    for (size_t plane = 0; plane < outputs->samples * shape.channels; plane++) {
        const size_t channel = plane % shape.channels;
        for (size_t i = 0; i < shape_pixels(shape); i++, value++)
            *value = (*value - network->offsets[channel]) / network->scales[channel];
    }
}

static convae_status read_targets(struct sheet *sheet)
{
    convae_dataset *targets;
    TRY(dataset_of_targets(sheet->samples.data, &targets));
    const convae_status status =
        samples_read_planes(targets, network_output_form(sheet->network), &sheet->targets);
    convae_dataset_free(targets);
    return status;
}

static convae_status draw_reconstructions(struct sheet *sheet, struct destination to)
{
    const convae_network *network = sheet->network;
    const struct shown_samples *samples = &sheet->samples;
    if (dataset_info(samples->data).has_targets)
        TRY(read_targets(sheet));
    struct objective objective;
    TRY(objective_init(&objective, network, CONVAE_LOSS_DEFAULT));
    if (!sheet->targets || objective_preprocesses_targets(&objective))
        undo_preprocessing(network, sheet->outputs);
    const struct image_form form = network_output_form(network);
    if (form.is_channels_last)
        TRY(tensor_to_planes(&sheet->outputs, form.shape));

    const convae_tensor *const rows[] = {samples->inputs, sheet->outputs, sheet->targets};
    const size_t row_count = sheet->targets ? 3 : 2;
    const size_t band = row_count * shown_rows(samples) + (size_t)2 * SAMPLE_GAP;
    const size_t across =
        size_clamp(SAMPLES_SHEET_COLUMNS / shown_columns(samples), 1, samples->count);
    struct picture picture;
    TRY(picture_init(&picture, network->context, samples->look.shape.channels,
                     divide_up(samples->count, across) * band - SAMPLE_GAP,
                     SAMPLE_GAP + across * shown_columns(samples)));
    for (size_t sample = 0; sample < samples->count; sample++) {
        struct place corner = {SAMPLE_GAP + sample / across * band,
                               SAMPLE_GAP + sample % across * shown_columns(samples)};
        for (size_t row = 0; row < row_count; row++, corner.row += shown_rows(samples))
            shown_samples_put(samples, rows[row], sample, &picture, corner);
    }
    return picture_finish(network->context, &picture, to);
}

convae_status reconstructions_draw(const convae_network *network, const convae_dataset *data,
                                   size_t samples, struct destination to)
{
    const int last = (int)network->layer_count - 1;
    if (!network_reconstructs(network))
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "the network is no auto-encoder: it takes " SHAPE_FORMAT
                    " and gives " SHAPE_FORMAT,
                    SHAPE_FIELDS(network->input), SHAPE_FIELDS(network->layers[last].output));
    struct sheet sheet;
    convae_status status =
        sheet_init(&sheet, network, data, samples > 0 ? samples : USUAL_RECONSTRUCTIONS, last);
    if (status == CONVAE_OK)
        status = draw_reconstructions(&sheet, to);
    sheet_release(&sheet);
    return status;
}

convae_status convae_network_draw_reconstructions(const convae_network *network,
                                                  const convae_dataset *data, size_t samples,
                                                  const char *path)
{
    REQUIRE(network);
    REQUIRE(data);
    REQUIRE(path);
    return reconstructions_draw(network, data, samples, (struct destination){.path = path});
}
