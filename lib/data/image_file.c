/* Choosing an image's decoder by its signature, and making a sample of what it gives. */
#include "data/image_file.h"

#include "core/file.h"
#include "core/memory.h"
#include "data/decoder.h"
#include "data/exif.h"

#include <string.h>
#include <unistd.h>

constexpr size_t IMAGE_BYTES_LIMIT = (size_t)1 << 30;

static const struct {
    image_recogniser *recognises;
    image_decoder *decode;
} formats[] = {
    {is_png, decode_png}, {is_jpeg, decode_jpeg}, {is_tiff, decode_tiff},
    {is_bmp, decode_bmp}, {is_pnm, decode_pnm},
};

static image_decoder *decoder_for(const uint8_t start[IMAGE_START_BYTES])
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i].recognises(start))
            return formats[i].decode;
    }
    return nullptr;
}

bool image_has_signature(const char *path)
{
    uint8_t start[IMAGE_START_BYTES] = {};
    char message[MESSAGE_BYTES];
    error_save(message);
    const convae_status status = file_read_start(path, sizeof start, start);
    error_restore(message);
    return status == CONVAE_OK && decoder_for(start);
}

static convae_status decode_file(const convae_context *context, int descriptor, const char *path,
                                 size_t length, struct raster *raster)
{
    uint8_t start[IMAGE_START_BYTES] = {};
    TRY(file_check_length(path, length, IMAGE_BYTES_LIMIT));
    TRY(file_read_at(descriptor, path, 0, size_min(length, sizeof start), start));
    image_decoder *decoder = decoder_for(start);
    if (!decoder)
        return FAIL(CONVAE_ERROR_FORMAT, "%s: %s", path,
                    length > 0
                        ? "it is damaged, or is not in a format that can be read: PNG, JPEG, "
                          "TIFF, BMP or PNM"
                        : "the file is empty");
    uint8_t *bytes = memory_new_raw(context, length + 1, 1);
    if (!bytes)
        return CONVAE_ERROR_MEMORY;
    bytes[length] = 0;
    convae_status status = file_read_at(descriptor, path, 0, length, bytes);
    if (status == CONVAE_OK)
        status = file_locate(path, decoder(context, bytes, length, raster));
    memory_free(context, bytes);
    return status;
}

/* Where the upright image's pixels lie among the stored ones. */
struct turn {
    convae_shape shape;
    struct overhang overhang;
    ptrdiff_t origin, per_row, per_column;
};

static struct turn turn_upright(const struct raster *raster, unsigned orientation)
{
    const convae_shape stored = raster->shape;
    const bool from_right = strchr("2378", (int)('0' + orientation));
    const bool from_bottom = strchr("3467", (int)('0' + orientation));
    const ptrdiff_t across = from_right ? -1 : 1;
    const ptrdiff_t down = (from_bottom ? -1 : 1) * (ptrdiff_t)stored.columns;
    const ptrdiff_t origin = (from_right ? stored.columns - 1 : 0) +
                             (from_bottom ? (ptrdiff_t)(shape_pixels(stored) - stored.columns) : 0);
    struct overhang over = raster->overhang;
    if (from_right)
        over = (struct overhang){over.top, over.bottom, over.right, over.left};
    if (from_bottom)
        over = (struct overhang){over.bottom, over.top, over.left, over.right};
    const uint32_t colours = stored.channels < 3 ? 1 : 3;
    if (orientation > 4)
        return (struct turn){{colours, stored.columns, stored.rows},
                             {over.left, over.right, over.top, over.bottom},
                             origin,
                             across,
                             down};
    return (struct turn){{colours, stored.rows, stored.columns}, over, origin, down, across};
}

static inline uint32_t over_white(const struct raster *raster, size_t pixel, size_t channel)
{
    const size_t channels = raster->shape.channels;
    const uint32_t value = raster_get(raster, pixel * channels + channel);
    if (channels % 2)
        return value;
    const uint32_t white = raster_white(raster);
    const uint32_t alpha = raster_get(raster, (pixel + 1) * channels - 1);
    return white - ((white - value) * alpha + white / 2) / white;
}

static void write_planes(struct raster raster, struct turn turn, void *planes)
{
    const struct raster upright = {.type = raster.type, .pixels = planes};
    size_t at = 0;
    for (size_t channel = 0; channel < turn.shape.channels; channel++) {
        for (ptrdiff_t row = 0; row < turn.shape.rows; row++) {
            ptrdiff_t pixel = turn.origin + row * turn.per_row;
            for (size_t column = 0; column < turn.shape.columns; column++, at++) {
                raster_put(&upright, at, over_white(&raster, (size_t)pixel, channel));
                pixel += turn.per_column;
            }
        }
    }
}

static convae_status make_sample(const convae_context *context, const struct raster *raster,
                                 struct sample *sample, struct overhang *overhang)
{
    unsigned orientation = raster->orientation;
    if (raster->exif)
        TRY(read_exif_orientation(raster->exif, raster->exif_bytes, &orientation));
    const struct turn turn = turn_upright(raster, orientation);
    void *planes = memory_new_raw(context, shape_values(turn.shape), type_bytes(raster->type));
    if (!planes)
        return CONVAE_ERROR_MEMORY;
    write_planes(*raster, turn, planes);
    *sample = (struct sample){planes, turn.shape, raster->type, true};
    *overhang = turn.overhang;
    return CONVAE_OK;
}

convae_status image_read(const convae_context *context, const char *path,
                         struct shrinking shrinking, struct sample *sample)
{
    int descriptor;
    size_t length;
    TRY(file_open(path, &descriptor, &length));
    struct raster raster = {.least_side = shrinking.least_side};
    convae_status status = decode_file(context, descriptor, path, length, &raster);
    close(descriptor);
    struct overhang overhang;
    if (status == CONVAE_OK)
        status = file_locate(path, make_sample(context, &raster, sample, &overhang));
    memory_free(context, raster.pixels);
    memory_free(context, raster.exif);
    if (status == CONVAE_OK)
        status = file_locate(path, image_shrink(context, shrinking, overhang, sample));
    return status;
}
