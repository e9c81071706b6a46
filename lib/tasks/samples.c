/* Choosing how samples are shown. */
#include "tasks/samples.h"

#include "data/dataset.h"
#include "data/handle.h"
#include "net/boundary.h"
#include "tensor/tensor.h"

#include <math.h>

enum {
    SAMPLE_SIDE = 64 /* What a sample is enlarged towards. */
};

/* A vector is a square if it can be. Channels that are no colours lie one above the other. */
static convae_shape shape_to_show(convae_shape shape)
{
    if (shape_pixels(shape) == 1) {
        const uint32_t side = (uint32_t)lround(sqrt(shape.channels));
        return side * side == shape.channels ? (convae_shape){1, side, side}
                                             : (convae_shape){1, 1, shape.channels};
    }
    return shape.channels == 3 ? shape
                               : (convae_shape){1, shape.channels * shape.rows, shape.columns};
}

/* Images span 0 to 1. Other values have the range that these samples show. */
static void choose_range(const convae_tensor *inputs, struct tile *look)
{
    look->black = INFINITY;
    look->white = -INFINITY;
    for (size_t i = 0; i < inputs->samples * shape_values(inputs->shape); i++) {
        look->black = fminf(look->black, inputs->values[i]);
        look->white = fmaxf(look->white, inputs->values[i]);
    }
    if (look->black >= 0 && look->white <= 1) {
        look->black = 0;
        look->white = 1;
    }
}

convae_status tensor_to_planes(convae_tensor **tensor, convae_shape shape)
{
    convae_tensor *pixels = *tensor;
    TRY(convae_tensor_new(pixels->context, pixels->samples, &shape, tensor));
    to_channels_first(kernels_for(pixels->context), shape, pixels->samples, pixels->values,
                      (*tensor)->values);
    convae_tensor_free(pixels);
    return CONVAE_OK;
}

convae_status samples_read_planes(const convae_dataset *data, struct image_form form,
                                  convae_tensor **planes)
{
    const bool is_image = list_sample(&data->inputs, 0).is_image;
    const convae_shape shape = image_form_shape(form, is_image);
    TRY(convae_tensor_new(data->context, data->count, &shape, planes));
    TRY(convae_dataset_read(data, 0, *planes, nullptr));
    return form.is_channels_last && !is_image ? tensor_to_planes(planes, form.shape) : CONVAE_OK;
}

convae_status shown_samples_init(struct shown_samples *shown, const convae_network *network,
                                 const convae_dataset *data, const uint32_t *list, size_t count)
{
    const convae_shape shape = shape_to_show(network_input_form(network).shape);
    *shown = (struct shown_samples){
        .count = count,
        .look.shape = shape,
        .zoom = size_max(SAMPLE_SIDE / size_max(shape.rows, shape.columns), 1),
    };
    if (size_mul(count, shown_rows(shown) * shown_columns(shown)) > PICTURE_PIXEL_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "%zu samples of " SHAPE_FORMAT " are too many to draw",
                    count, SHAPE_FIELDS(network->input));
    TRY(dataset_select(data, list, count, &shown->data));
    TRY(samples_read_planes(shown->data, network_input_form(network), &shown->inputs));
    choose_range(shown->inputs, &shown->look);
    return CONVAE_OK;
}

void shown_samples_release(struct shown_samples *shown)
{
    convae_tensor_free(shown->inputs);
    convae_dataset_free(shown->data);
}

size_t shown_rows(const struct shown_samples *shown)
{
    return shown->look.shape.rows * shown->zoom + SAMPLE_GAP;
}

size_t shown_columns(const struct shown_samples *shown)
{
    return shown->look.shape.columns * shown->zoom + SAMPLE_GAP;
}

void shown_samples_put(const struct shown_samples *shown, const convae_tensor *tensor,
                       size_t sample, const struct picture *picture, struct place corner)
{
    struct tile tile = shown->look;
    tile.values = tensor->values + sample * shape_values(tile.shape);
    picture_put_tile(picture, corner, shown->zoom, &tile);
}
