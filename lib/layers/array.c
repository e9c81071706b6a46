/* Counting an array's values, and moving them between a file's order and ours. */
#include "layers/array.h"

struct array array_vector(convae_shape shape)
{
    return (struct array){
        .rank = 1,
        .dimensions = {(uint32_t)shape_values(shape)},
        .trainable = true,
        .order = {.units = 1,
                  .block = shape,
                  .unit_stride = shape_values(shape),
                  .value_stride = 1},
    };
}

struct array array_per_channel(size_t channels)
{
    return array_vector((convae_shape){(uint32_t)channels, 1, 1});
}

struct array array_as_matrix(struct array array)
{
    array.rank = 2;
    array.dimensions[0] = (uint32_t)array.order.units;
    array.dimensions[1] = (uint32_t)shape_values(array.order.block);
    array.dimensions[2] = array.dimensions[3] = 0;
    return array;
}

size_t array_values(const struct array *array)
{
    return size_mul(array->order.units, shape_values(array->order.block));
}

size_t array_connected(const struct array *array)
{
    return array ? array_values(array) - array->left_out : 0;
}

size_t array_span(const struct array *array)
{
    const struct array_order *order = &array->order;
    const size_t floats = size_max(size_mul(order->units, order->unit_stride),
                                   size_mul(shape_values(order->block), order->value_stride));
    return round_up(floats, LINE_FLOATS);
}

void array_fill(const struct array *array, float value, float *flat)
{
    for (size_t i = 0; i < array->dimensions[0]; i++)
        flat[array->offset + i] = value;
}

/* How far apart neighbouring units, channels and pixels lie. */
struct strides {
    size_t unit, channel, pixel;
};

static struct strides file_strides(const struct array_order *order)
{
    return (struct strides){shape_values(order->block), shape_pixels(order->block), 1};
}

static struct strides flat_strides(const struct array_order *order)
{
    return (struct strides){order->unit_stride, order->value_stride,
                            order->value_stride * order->block.channels};
}

/* Takes a cache line's worth of units at a time, because weights are transposed on the way. */
static void permute(const struct array_order *order, const float *from, struct strides reading,
                    float *to, struct strides writing)
{
    const size_t pixels = shape_pixels(order->block);
    for (size_t first = 0; first < order->units; first += LINE_FLOATS) {
        const size_t end = size_min(first + LINE_FLOATS, order->units);
        for (size_t channel = 0; channel < order->block.channels; channel++) {
            for (size_t pixel = 0; pixel < pixels; pixel++) {
                const float *read = from + channel * reading.channel + pixel * reading.pixel;
                float *written = to + channel * writing.channel + pixel * writing.pixel;
                for (size_t unit = first; unit < end; unit++)
                    written[unit * writing.unit] = read[unit * reading.unit];
            }
        }
    }
}

void array_export(const struct array *array, const float *flat, float *values)
{
    const struct array_order *order = &array->order;
    permute(order, flat + array->offset, flat_strides(order), values, file_strides(order));
}

void array_import(const struct array *array, const float *values, float *flat)
{
    const struct array_order *order = &array->order;
    permute(order, values, file_strides(order), flat + array->offset, flat_strides(order));
}
