/* Saving pictures through libpng. Its simplified calls would mark 16-bit values as linear light. */
#include "core/file.h"
#include "core/memory.h"
#include "tasks/html.h"
#include "tasks/picture.h"
#include "tensor/shape.h"

#include <png.h>
#include <string.h>

enum {
    LARGE_PIXELS = 1 << 22,
    QUICK_COMPRESSION = 2,
};

struct encoding {
    uint8_t *bytes;
    size_t length, capacity;
};

static void take_bytes(png_structp png, png_bytep bytes, size_t count)
{
    struct encoding *encoding = png_get_io_ptr(png);
    if (count > encoding->capacity - encoding->length)
        png_error(png, "the file outgrew its bound");
    memcpy(encoding->bytes + encoding->length, bytes, count);
    encoding->length += count;
}

static void flush_nothing([[maybe_unused]] png_structp png)
{
}

static void note_error(png_structp png, png_const_charp message)
{
    error_set("libpng failed: %s", message);
    png_longjmp(png, 1);
}

static void ignore([[maybe_unused]] png_structp png, [[maybe_unused]] png_const_charp message)
{
}

static size_t row_bytes(const struct picture *picture)
{
    return (size_t)picture->shape.columns * picture->shape.channels * (1 + picture->is_deep);
}

static bool encode(png_structp png, png_infop info, const struct picture *picture)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    const convae_shape shape = picture->shape;
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, info, shape.columns, shape.rows, picture->is_deep ? 16 : 8,
                 shape.channels == 3 ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (shape_pixels(shape) > LARGE_PIXELS)
        png_set_compression_level(png, QUICK_COMPRESSION);
    png_write_info(png, info);
    png_set_swap(png);
    for (size_t row = 0; row < shape.rows; row++)
        png_write_row(png, picture->pixels + row * row_bytes(picture));
    png_write_end(png, nullptr);
    return true;
}

static convae_status deliver(const convae_context *context, const struct encoding *encoding,
                             struct destination to)
{
    if (to.path)
        return file_replace(context, to.path,
                            &(struct file_part){encoding->bytes, encoding->length}, 1);
    html_picture(to.page, to.title, encoding->bytes, encoding->length);
    return CONVAE_OK;
}

convae_status picture_save(const convae_context *context, const struct picture *picture,
                           struct destination to)
{
    /* Noise grows by zlib's bound, a byte for each row, and the chunks' own bytes. */
    const size_t raw = (row_bytes(picture) + 1) * picture->shape.rows;
    struct encoding encoding = {.capacity = raw + raw / 6 + 1024};
    encoding.bytes = memory_new_raw(context, encoding.capacity, 1);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, note_error, ignore);
    png_infop info = png_create_info_struct(png);
    convae_status status;
    if (encoding.bytes && info) {
        png_set_write_fn(png, &encoding, take_bytes, flush_nothing);
        status = encode(png, info, picture) ? deliver(context, &encoding, to) : CONVAE_ERROR_FILE;
    } else {
        status = FAIL(CONVAE_ERROR_MEMORY, "out of memory while saving a picture");
    }
    png_destroy_write_struct(&png, &info);
    memory_free(context, encoding.bytes);
    return status;
}
