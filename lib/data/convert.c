/* Changed copies of images. */
#include "data/convert.h"

#include "core/context.h"
#include "core/memory.h"
#include "data/background.h"
#include "data/fit.h"
#include "data/raster.h"
#include "data/resize.h"

#include <string.h>

enum {
    SURVEYED_IMAGES = 501
};

static convae_status round_values(const convae_context *context, struct sample *image,
                                  convae_type type)
{
    const float *values = image->values;
    const size_t count = shape_values(image->shape);
    const struct raster rounded = {.type = type,
                                   .pixels = memory_new_raw(context, count, type_bytes(type))};
    for (size_t i = 0; rounded.pixels && i < count; i++)
        raster_put_share(&rounded, i, values[i]);
    memory_free(context, (void *)values);
    image->values = rounded.pixels;
    image->type = type;
    return rounded.pixels ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

convae_status image_fit(const convae_context *context, struct sample image, convae_shape shape,
                        convae_type type, struct sample *fitted)
{
    float *scratch = memory_new_raw(context, fit_sample_scratch(image, shape), sizeof(float));
    float *planes = scratch ? memory_new_raw(context, shape_values(shape), sizeof(float)) : nullptr;
    if (planes)
        fit_sample(&(struct fitting){kernels_for(context), shape, nullptr, scratch}, image, planes);
    memory_free(context, scratch);
    if (!planes)
        return CONVAE_ERROR_MEMORY;
    *fitted = (struct sample){planes, shape, CONVAE_TYPE_FLOAT32, true};
    return type == CONVAE_TYPE_FLOAT32 ? CONVAE_OK : round_values(context, fitted, type);
}

convae_status plane_resize(const convae_context *context, struct sample plane, convae_shape shape,
                           struct sample *resized)
{
    const size_t floats = size_max(shape_pixels(plane.shape), shape_pixels(shape));
    float *spare = memory_new_raw(context, floats, sizeof *spare);
    float *values = spare ? memory_new_raw(context, floats, sizeof *values) : nullptr;
    if (values) {
        memcpy(values, plane.values, sample_bytes(plane));
        resize_plane(kernels_for(context), plane.shape, shape, values, spare);
        *resized = (struct sample){values, shape, CONVAE_TYPE_FLOAT32, true};
    }
    memory_free(context, spare);
    return values ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

static convae_status fill_store(const convae_dataset *data, image_converter *convert,
                                const void *state, struct store *store)
{
    for (size_t i = 0; i < data->count; i++) {
        struct sample image, converted;
        TRY(dataset_image(data, i, &image));
        TRY(dataset_locate(data, i, convert(data->context, state, image, &converted)));
        TRY(store_keep_image(store, i, converted));
    }
    return CONVAE_OK;
}

convae_status dataset_convert(const convae_dataset *data, image_converter *convert,
                              const void *state, convae_dataset **converted)
{
    struct store *store;
    TRY(store_new_images(data->context, data->inputs.stores[0]->name, data->count, &store));
    convae_status status = fill_store(data, convert, state, store);
    if (status == CONVAE_OK)
        status = dataset_with_labels_of(store, data, converted);
    store_release(store);
    return status;
}

convae_status dataset_usual_shape(const convae_dataset *data, convae_shape *shape)
{
    float rows[SURVEYED_IMAGES], columns[SURVEYED_IMAGES];
    const size_t count = size_min(data->count, SURVEYED_IMAGES);
    uint32_t channels = 1;
    for (size_t i = 0; i < count; i++) {
        struct sample image;
        TRY(dataset_image(data, range_part(data->count, count, i).first, &image));
        channels = image.shape.channels > 1 ? 3 : channels;
        rows[i] = (float)image.shape.rows;
        columns[i] = (float)image.shape.columns;
    }
    *shape = (convae_shape){channels, (uint32_t)select_rank(rows, count, count / 2),
                            (uint32_t)select_rank(columns, count, count / 2)};
    return CONVAE_OK;
}
