/* Decoding BMP through stb_image. */
#include "core/error.h"
#include "data/decoder.h"

#include <stb_image.h>
#include <stdlib.h>
#include <string.h>

/* What stb_image does not tell us, or does not check. */
struct [[gnu::packed]] header {
    char signature[2];
    uint32_t file_bytes, reserved, pixels_at, info_bytes;
    int32_t columns, rows; /* Rows count down if the top one comes first. */
    uint16_t planes, bits;
    uint32_t compression;
};

enum {
    WINDOWS_INFO_BYTES = 40,
    UNCOMPRESSED = 0,
    BIT_FIELDS = 3,
};

bool is_bmp(const uint8_t *start)
{
    /* Text can begin with these letters too, but has no small number for `info_bytes`. */
    return memcmp(start, "BM", 2) == 0 &&
           memcmp(start + offsetof(struct header, info_bytes) + 1, "\0\0", 3) == 0;
}

static convae_status damaged(const char *cause)
{
    return FAIL(CONVAE_ERROR_FORMAT, "the BMP file is damaged or of a rare kind: %s", cause);
}

/* stb_image would make up the pixels of a short file, and the last colours of an OS/2 palette. */
static convae_status check_header(const struct header *header, convae_shape shape, size_t length)
{
    if (header->info_bytes < WINDOWS_INFO_BYTES ||
        (header->compression != UNCOMPRESSED && header->compression != BIT_FIELDS))
        return FAIL(CONVAE_ERROR_FORMAT,
                    "compressed and OS/2 BMP files cannot be read: save it as PNG");
    const size_t row_bytes = round_up(size_mul(shape.columns, header->bits), 32) / 8;
    if (header->bits == 0 || size_add(header->pixels_at, size_mul(shape.rows, row_bytes)) > length)
        return damaged("it ends too early");
    return CONVAE_OK;
}

static convae_status fill_raster(const uint8_t *bytes, size_t length, const struct raster *raster)
{
    int columns, rows;
    stbi_uc *pixels = stbi_load_from_memory(bytes, (int)length, &columns, &rows, nullptr,
                                            (int)raster->shape.channels);
    if (!pixels)
        return stb_failure("BMP");
    memcpy(raster->pixels, pixels, shape_values(raster->shape));
    stbi_image_free(pixels);
    return CONVAE_OK;
}

convae_status decode_bmp(const convae_context *context, const uint8_t *bytes, size_t length,
                         struct raster *raster)
{
    struct header header;
    if (length < sizeof header)
        return damaged("it ends too early");
    memcpy(&header, bytes, sizeof header);
    /* Without bit fields a pixel's fourth byte is unused, though stb_image takes it for alpha. */
    const convae_shape shape = {header.compression == BIT_FIELDS ? 4 : 3,
                                (uint32_t)llabs(header.rows), (uint32_t)header.columns};
    TRY(check_header(&header, shape, length));
    TRY(raster_allocate(context, shape, UINT8_MAX, raster));
    TRY(fill_raster(bytes, length, raster));
    if (header.bits <= 8)
        raster_drop_unused_colour(raster);
    return CONVAE_OK;
}
