/* What several decoders do to a raster. */
#include "data/raster.h"

#include "core/error.h"
#include "core/memory.h"

convae_status raster_allocate(const convae_context *context, convae_shape shape, uint32_t top,
                              struct raster *raster)
{
    if (shape_values(shape) == 0)
        return FAIL(CONVAE_ERROR_FORMAT, "the image has no pixels");
    TRY(shape_check(shape));
    raster->shape = shape;
    raster->type = top > UINT8_MAX ? CONVAE_TYPE_UINT16 : CONVAE_TYPE_UINT8;
    raster->pixels = memory_new_raw(context, shape_values(shape), type_bytes(raster->type));
    return raster->pixels ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

void raster_mix_inks(struct raster *raster)
{
    const size_t channels = raster->shape.channels, values = shape_values(raster->shape);
    const uint32_t white = raster_white(raster);
    for (size_t from = 0, to = 0; from < values; from += channels) {
        const uint32_t left_by_black = raster_get(raster, from + 3);
        for (size_t ink = 0; ink < 3; ink++)
            raster_put(raster, to++,
                       (raster_get(raster, from + ink) * left_by_black + white / 2) / white);
        if (channels > 4)
            raster_put(raster, to++, raster_get(raster, from + 4));
    }
    raster->shape.channels--;
}

void raster_drop_unused_colour(struct raster *raster)
{
    const size_t pixels = shape_pixels(raster->shape);
    if (raster->shape.channels != 3)
        return;
    for (size_t at = 0; at < 3 * pixels; at += 3) {
        const uint32_t red = raster_get(raster, at);
        if (raster_get(raster, at + 1) != red || raster_get(raster, at + 2) != red)
            return;
    }
    for (size_t pixel = 0; pixel < pixels; pixel++)
        raster_put(raster, pixel, raster_get(raster, 3 * pixel));
    raster->shape.channels = 1;
}
