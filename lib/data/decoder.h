/* What the decoder of one image format provides. image_file.c has the table of them. */
#ifndef CONVAE_DATA_DECODER_H
#define CONVAE_DATA_DECODER_H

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

/* Explains why stb_image gave no pixels for a file of this format. */
convae_status stb_failure(const char *format);

#endif
