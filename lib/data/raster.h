/* A raster is a decoded image, still arranged as its format stores it. */
#ifndef CONVAE_DATA_RASTER_H
#define CONVAE_DATA_RASTER_H

#include "data/resize.h"
#include "data/store.h"

/* Whoever calls a decoder frees both pointers, even after a failure. */
struct raster {
    convae_shape shape; /* A decoder leaves grey, grey and alpha, RGB or RGBA. */
    convae_type type;   /* Either kind of integer. */
    void *pixels;       /* Row by row, with each pixel's channels together. */
    uint8_t *exif;      /* NULL, or from its "Exif" signature on. */
    size_t exif_bytes;
    uint16_t orientation; /* EXIF's number, in a format that has it apart from `exif`; or 0. */

    /* Unless it is 0, a decoder may shrink by area while both sides stay this long. */
    size_t least_side;
    struct overhang overhang; /* Of what it has shrunk. */
};

static inline uint32_t raster_white(const struct raster *raster)
{
    return raster->type == CONVAE_TYPE_UINT8 ? UINT8_MAX : UINT16_MAX;
}

static inline uint32_t raster_get(const struct raster *raster, size_t index)
{
    return raster->type == CONVAE_TYPE_UINT8 ? ((const uint8_t *)raster->pixels)[index]
                                             : ((const uint16_t *)raster->pixels)[index];
}

static inline void raster_put(const struct raster *raster, size_t index, uint32_t value)
{
    if (raster->type == CONVAE_TYPE_UINT8)
        ((uint8_t *)raster->pixels)[index] = (uint8_t)value;
    else
        ((uint16_t *)raster->pixels)[index] = (uint16_t)value;
}

/* Rounds a share of white, which is cut to 0-1. */
static inline void raster_put_share(const struct raster *raster, size_t index, float share)
{
    const float inside = share > 0 ? (share < 1 ? share : 1) : 0;
    raster_put(raster, index, (uint32_t)(inside * (float)raster_white(raster) + 0.5F));
}

/* A value from 0 to `top`, on the raster's own scale. */
static inline uint32_t raster_scale(const struct raster *raster, uint32_t value, uint32_t top)
{
    return top == raster_white(raster) ? value : (value * raster_white(raster) + top / 2) / top;
}

/* Makes room for values that go up to `top`. Refuses a shape that is empty or past the limit. */
convae_status raster_allocate(const convae_context *context, convae_shape shape, uint32_t top,
                              struct raster *raster);

/* Makes RGB of CMYK whose values are the light that each ink leaves. An alpha channel stays. */
void raster_mix_inks(struct raster *raster);

/* Makes grey of RGB whose channels are equal throughout, as a palette of greys gives. */
void raster_drop_unused_colour(struct raster *raster);

#endif
