/* What a decoder of one image format provides. image_file.c has the table of them. */
#ifndef CONVAE_DATA_DECODER_H
#define CONVAE_DATA_DECODER_H

#include "data/store.h"

/* An image as its format stores it. The caller frees both pointers, even after a failure. */
struct raster {
    convae_shape shape; /* Grey, grey and alpha, RGB or RGBA. */
    convae_type type;   /* Either kind of integer. */
    void *pixels;       /* Row by row, with each pixel's channels together. */
    uint8_t *exif;      /* NULL, or from its "Exif" signature on. */
    size_t exif_bytes;
};

typedef convae_status image_decoder(const convae_context *context, const uint8_t *bytes,
                                    size_t length, struct raster *raster);

image_decoder decode_png;

#endif
