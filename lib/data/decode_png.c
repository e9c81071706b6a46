/* Decoding PNG through libpng. Values are taken as stored, whatever gamma the file declares. */
#include "core/error.h"
#include "core/memory.h"
#include "data/decoder.h"

#include <png.h>
#include <string.h>

/* Deflate's best ratio, by which a file's length vouches for the size that it declares. */
enum {
    MOST_EXPANSION = 1032
};

struct source {
    const convae_context *context;
    const uint8_t *bytes;
    size_t left;
    bool memory_ran_out;
};

bool is_png(const uint8_t *start)
{
    return memcmp(start, "\x89PNG", 4) == 0;
}

static void give_bytes(png_structp png, png_bytep to, size_t count)
{
    struct source *source = png_get_io_ptr(png);
    if (count > source->left)
        png_error(png, "it ends too early");
    memcpy(to, source->bytes, count);
    source->bytes += count;
    source->left -= count;
}

static png_voidp allocate(png_structp png, png_alloc_size_t bytes)
{
    struct source *source = png_get_mem_ptr(png);
    void *memory = memory_new_raw(source->context, bytes, 1);
    source->memory_ran_out |= !memory;
    return memory;
}

static void release(png_structp png, png_voidp memory)
{
    const struct source *source = png_get_mem_ptr(png);
    memory_free(source->context, memory);
}

static void give_up(png_structp png, png_const_charp message)
{
    error_set("the PNG file is damaged: %s", message);
    png_longjmp(png, 1);
}

static void ignore([[maybe_unused]] png_structp png, [[maybe_unused]] png_const_charp message)
{
}

static convae_status keep_exif(const convae_context *context, png_structp png, png_infop info,
                               struct raster *raster)
{
    static const char signature[] = "Exif\0";
    png_uint_32 length = 0;
    png_bytep exif = nullptr;
    if (!png_get_eXIf_1(png, info, &length, &exif))
        return CONVAE_OK;
    raster->exif_bytes = sizeof signature + length;
    raster->exif = memory_new_raw(context, raster->exif_bytes, 1);
    if (!raster->exif)
        return CONVAE_ERROR_MEMORY;
    memcpy(raster->exif, signature, sizeof signature);
    memcpy(raster->exif + sizeof signature, exif, length);
    return CONVAE_OK;
}

static convae_status read_raster(png_structp png, png_infop info, struct source *source,
                                 struct raster *raster)
{
    png_set_read_fn(png, source, give_bytes);
    /* libpng would inflate and keep up to 8 GB of text. -1 is all that the pixels do not need. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf", 1);
    png_read_info(png, info);
    const uint32_t rows = png_get_image_height(png, info);
    if (size_mul(rows, png_get_rowbytes(png, info)) > size_mul(source->left, MOST_EXPANSION))
        png_error(png, "it is too short for the size that it declares");
    png_set_expand(png);
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);

    const convae_shape shape = {png_get_channels(png, info), rows, png_get_image_width(png, info)};
    TRY(raster_allocate(source->context, shape, (1U << png_get_bit_depth(png, info)) - 1, raster));
    const size_t stride = png_get_rowbytes(png, info);
    for (size_t row = 0; row < (size_t)passes * rows; row++)
        png_read_row(png, (png_bytep)raster->pixels + row % rows * stride, nullptr);
    png_read_end(png, info);
    return keep_exif(source->context, png, info, raster);
}

static convae_status read_guarded(png_structp png, png_infop info, struct source *source,
                                  struct raster *raster)
{
    if (setjmp(png_jmpbuf(png)))
        return CONVAE_ERROR_FORMAT;
    return read_raster(png, info, source, raster);
}

convae_status decode_png(const convae_context *context, const uint8_t *bytes, size_t length,
                         struct raster *raster)
{
    struct source source = {context, bytes, length, false};
    png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, nullptr, give_up, ignore,
                                               &source, allocate, release);
    png_infop info = png_create_info_struct(png);
    const convae_status status =
        info ? read_guarded(png, info, &source, raster) : CONVAE_ERROR_MEMORY;
    png_destroy_read_struct(&png, &info, nullptr);
    return source.memory_ran_out ? decoder_out_of_memory() : status;
}
