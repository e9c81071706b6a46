/* What the decoder of one image format provides. image_file.c has the table of them. */
#ifndef CONVAE_DATA_DECODER_H
#define CONVAE_DATA_DECODER_H

#include "core/error.h"
#include "data/raster.h"

enum {
    /* Every format is known by so many bytes. */
    IMAGE_START_BYTES = 18
};

/* `start` has zeros past the end of a shorter file. */
typedef bool image_recogniser(const uint8_t *start);

/* A zero byte follows the file's. */
typedef convae_status image_decoder(const convae_context *context, const uint8_t *bytes,
                                    size_t length, struct raster *raster);

image_recogniser is_bmp, is_jpeg, is_png, is_pnm, is_tiff;
image_decoder decode_bmp, decode_jpeg, decode_png, decode_pnm, decode_tiff;

static inline convae_status decoder_out_of_memory(void)
{
    return FAIL(CONVAE_ERROR_MEMORY, "out of memory while decoding it");
}

#endif
