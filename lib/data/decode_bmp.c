/* Decoding BMP through stb_image. */
#include "core/error.h"
#include "core/memory.h"
#include "data/decoder.h"

#include <stb_image.h>
#include <stdlib.h>
#include <string.h>

/* What every version for Windows begins with. Any masks of bit fields come next. */
struct [[gnu::packed]] header {
    char signature[2];
    uint32_t file_bytes, reserved, pixels_at, info_bytes;
    int32_t columns, rows; /* Rows count down if the top one comes first. */
    uint16_t planes, bits;
    uint32_t compression, unused[5];
};

enum {
    INFO_AT = offsetof(struct header, info_bytes),
    WINDOWS_INFO_BYTES = 40,
    ALPHA_INFO_BYTES = 56, /* From this length on, there is a fourth mask. */
    VERSION_4_INFO_BYTES = 108,
    PALETTE_BYTES = 256 * 4,
    UNCOMPRESSED = 0,
    BIT_FIELDS = 3,
};

bool is_bmp(const uint8_t *start)
{
    /* Text can begin with these letters too, but has no small number for `info_bytes`. */
    return memcmp(start, "BM", 2) == 0 && memcmp(start + INFO_AT + 1, "\0\0", 3) == 0;
}

static convae_status damaged(const char *cause)
{
    return FAIL(CONVAE_ERROR_FORMAT, "the BMP file is damaged or of a rare kind: %s", cause);
}

static size_t mask_bytes(const struct header *header)
{
    const size_t masks = header->info_bytes < ALPHA_INFO_BYTES ? 3 : 4;
    return header->compression == BIT_FIELDS ? masks * sizeof(uint32_t) : 0;
}

static size_t palette_at(const struct header *header)
{
    return size_max(INFO_AT + (size_t)header->info_bytes, sizeof *header + mask_bytes(header));
}

static bool has_palette(const struct header *header)
{
    return header->bits <= 8;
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
    if (header->pixels_at < palette_at(header) + (has_palette(header) ? sizeof(uint32_t) : 0))
        return damaged("its pixels overlap its header");
    return CONVAE_OK;
}

/*
 * A copy with a header of version 4, a full palette and no gap before the pixels. stb_image
 * misreads other layouts, and takes the colours that a palette lacks from its stack.
 */
static uint8_t *tidy_copy(const convae_context *context, const struct header *header,
                          const uint8_t *bytes, size_t *length)
{
    struct header tidy = *header;
    tidy.info_bytes = VERSION_4_INFO_BYTES;
    const size_t palette_bytes = has_palette(header) ? PALETTE_BYTES : 0;
    const size_t pixel_bytes = *length - header->pixels_at;
    tidy.pixels_at = (uint32_t)(palette_at(&tidy) + palette_bytes);
    *length = tidy.pixels_at + pixel_bytes;
    uint8_t *copy = memory_new(context, *length, 1);
    if (!copy)
        return nullptr;
    memcpy(copy, &tidy, sizeof tidy);
    memcpy(copy + sizeof tidy, bytes + sizeof tidy, mask_bytes(header));
    memcpy(copy + palette_at(&tidy), bytes + palette_at(header),
           size_min(palette_bytes, header->pixels_at - palette_at(header)));
    memcpy(copy + tidy.pixels_at, bytes + header->pixels_at, pixel_bytes);
    return copy;
}

static convae_status fill_raster(const uint8_t *bytes, size_t length, const struct raster *raster)
{
    int columns, rows;
    stbi_uc *pixels = stbi_load_from_memory(bytes, (int)length, &columns, &rows, nullptr,
                                            (int)raster->shape.channels);
    if (!pixels)
        return strcmp(stbi_failure_reason(), "outofmem") == 0 ? decoder_out_of_memory()
                                                              : damaged(stbi_failure_reason());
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
    uint8_t *tidy = tidy_copy(context, &header, bytes, &length);
    const convae_status status = tidy ? fill_raster(tidy, length, raster) : CONVAE_ERROR_MEMORY;
    memory_free(context, tidy);
    if (status == CONVAE_OK && has_palette(&header))
        raster_drop_unused_colour(raster);
    return status;
}
