/*
 * Gathering the strips or tiles that libtiff decompresses. Its own way to whole images keeps only
 * 8 bits, and loses some kinds of alpha, so that serves only for rare colour spaces.
 */
#include "data/tiff_pixels.h"

#include "core/error.h"
#include "core/memory.h"

constexpr size_t BLOCK_BYTES_LIMIT = 2 * SAMPLE_VALUES_LIMIT;

/* A block is a strip or a tile. */
struct layout {
    TIFF *tiff;
    uint32_t rows, columns, block_rows, block_columns;
    uint16_t bits, photometric;
    uint16_t stored_channels, planes;
    uint16_t colours; /* The channels before any alpha; 0 in a rare colour space. */
    uint16_t alpha;   /* An EXTRASAMPLE_ value. */
};

static uint16_t short_tag(TIFF *tiff, uint32_t tag)
{
    uint16_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static uint32_t long_tag(TIFF *tiff, uint32_t tag)
{
    uint32_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static uint16_t colours_of(TIFF *tiff, uint16_t photometric)
{
    switch (photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_PALETTE:
        return 1;
    case PHOTOMETRIC_RGB:
        return 3;
    case PHOTOMETRIC_SEPARATED:
        return short_tag(tiff, TIFFTAG_INKSET) == INKSET_CMYK ? 4 : 0;
    default:
        return 0;
    }
}

static uint16_t alpha_of(const struct layout *layout)
{
    uint16_t count = 0, *kinds = nullptr;
    TIFFGetFieldDefaulted(layout->tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    if (count == 0 || layout->stored_channels <= layout->colours)
        return EXTRASAMPLE_UNSPECIFIED;
    return kinds[0];
}

static struct layout layout_of(TIFF *tiff)
{
    const bool tiled = TIFFIsTiled(tiff);
    struct layout layout = {
        .tiff = tiff,
        .rows = long_tag(tiff, TIFFTAG_IMAGELENGTH),
        .columns = long_tag(tiff, TIFFTAG_IMAGEWIDTH),
        .block_rows = long_tag(tiff, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP),
        .block_columns = long_tag(tiff, tiled ? TIFFTAG_TILEWIDTH : TIFFTAG_IMAGEWIDTH),
        .bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE),
        .photometric = short_tag(tiff, TIFFTAG_PHOTOMETRIC),
        .stored_channels = short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL),
    };
    const bool planar = short_tag(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    layout.planes = planar ? layout.stored_channels : 1;
    layout.colours = colours_of(tiff, layout.photometric);
    layout.alpha = alpha_of(&layout);
    return layout;
}

static uint32_t top_of(const struct layout *layout)
{
    return (1U << layout->bits) - 1;
}

static size_t block_bytes(TIFF *tiff)
{
    return TIFFIsTiled(tiff) ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff);
}

static convae_status check_layout(const struct layout *layout)
{
    const uint16_t format = short_tag(layout->tiff, TIFFTAG_SAMPLEFORMAT);
    if (layout->bits > 16 || (format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID))
        return FAIL(CONVAE_ERROR_FORMAT,
                    "its values are floats, signed, or wider than 16 bits, so nothing says which "
                    "is white: save it with 8 or 16 unsigned bits, or as .npy");
    if (layout->stored_channels < layout->colours)
        return FAIL(CONVAE_ERROR_FORMAT, "the TIFF file is damaged: it has %u of its %u channels",
                    layout->stored_channels, layout->colours);
    if (block_bytes(layout->tiff) > BLOCK_BYTES_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "its strips or tiles are past the limit of %zu bytes",
                    BLOCK_BYTES_LIMIT);
    return block_bytes(layout->tiff) > 0 ? CONVAE_OK : CONVAE_ERROR_FILE;
}

/* libtiff puts words in the host's order. Other depths are packed, from the highest bit on. */
static inline uint32_t value_in_row(const uint8_t *row, size_t index, size_t bits)
{
    if (bits == 8)
        return row[index];
    if (bits == 16)
        return ((const uint16_t *)row)[index];
    const uint8_t *first = row + index * bits / 8;
    const uint32_t window = (uint32_t)first[0] << 16 | (uint32_t)first[1] << 8 | first[2];
    return window >> (24 - index * bits % 8 - bits) & ((1U << bits) - 1);
}

struct place {
    size_t row, column, plane;
};

static void copy_block(struct layout layout, const uint8_t *block, struct place place,
                       struct raster raster)
{
    const size_t interleaved = layout.stored_channels / layout.planes;
    const size_t row_bytes = divide_up(layout.block_columns * interleaved * layout.bits, 8);
    const size_t rows = size_min(layout.block_rows, layout.rows - place.row);
    const size_t columns = size_min(layout.block_columns, layout.columns - place.column);
    const size_t channels = raster.shape.channels, kept = size_min(interleaved, channels);
    for (size_t row = 0; row < rows; row++, block += row_bytes) {
        size_t to = ((place.row + row) * layout.columns + place.column) * channels + place.plane;
        for (size_t column = 0; column < columns; column++, to += channels) {
            for (size_t channel = 0; channel < kept; channel++)
                raster_put(&raster, to + channel,
                           value_in_row(block, column * interleaved + channel, layout.bits));
        }
    }
}

static bool read_block(TIFF *tiff, struct place place, uint8_t *block)
{
    const uint32_t row = (uint32_t)place.row, column = (uint32_t)place.column;
    const uint16_t plane = (uint16_t)place.plane;
    if (TIFFIsTiled(tiff))
        return TIFFReadTile(tiff, block, column, row, 0, plane) > 0;
    return TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, row, plane), block, -1) > 0;
}

static bool gather_blocks(const struct layout *layout, uint8_t *block, const struct raster *raster)
{
    struct place at;
    for (at.plane = 0; at.plane < size_min(layout->planes, raster->shape.channels); at.plane++) {
        for (at.row = 0; at.row < layout->rows; at.row += layout->block_rows) {
            for (at.column = 0; at.column < layout->columns; at.column += layout->block_columns) {
                if (!read_block(layout->tiff, at, block))
                    return false;
                copy_block(*layout, block, at, *raster);
            }
        }
    }
    return true;
}

/* Leaves the values as they are stored, less any channels that are neither colour nor alpha. */
static convae_status read_stored(const convae_context *context, const struct layout *layout,
                                 struct raster *raster)
{
    const convae_shape shape = {layout->colours + (layout->alpha != EXTRASAMPLE_UNSPECIFIED),
                                layout->rows, layout->columns};
    TRY(raster_allocate(context, shape, top_of(layout), raster));
    uint8_t *block = memory_new_raw(context, block_bytes(layout->tiff), 1);
    if (!block)
        return CONVAE_ERROR_MEMORY;
    const bool whole = gather_blocks(layout, block, raster);
    memory_free(context, block);
    return whole ? CONVAE_OK : CONVAE_ERROR_FILE;
}

/* Stretches the values to the raster's range, with 0 for the darkest and alpha not multiplied in.
 */
static void make_plain(struct layout layout, struct raster raster)
{
    const uint32_t top = top_of(&layout);
    const bool counts_ink =
        layout.photometric == PHOTOMETRIC_MINISWHITE || layout.photometric == PHOTOMETRIC_SEPARATED;
    const bool multiplied = layout.alpha == EXTRASAMPLE_ASSOCALPHA;
    if (!counts_ink && !multiplied && top == raster_white(&raster))
        return;
    for (size_t at = 0; at < shape_values(raster.shape); at += raster.shape.channels) {
        const uint32_t alpha = layout.alpha ? raster_get(&raster, at + layout.colours) : top;
        const uint32_t full = multiplied && alpha > 0 ? alpha : top;
        for (size_t i = at; i < at + layout.colours; i++) {
            const uint32_t value = (uint32_t)size_min(raster_get(&raster, i), full);
            raster_put(&raster, i, raster_scale(&raster, counts_ink ? full - value : value, full));
        }
        if (layout.alpha)
            raster_put(&raster, at + layout.colours, raster_scale(&raster, alpha, top));
    }
}

static convae_status look_up_colours(const convae_context *context, const struct layout *layout,
                                     const struct raster *indices, struct raster *raster)
{
    uint16_t *palette[3];
    if (!TIFFGetField(layout->tiff, TIFFTAG_COLORMAP, &palette[0], &palette[1], &palette[2]))
        return CONVAE_ERROR_FILE;
    const convae_shape shape = {indices->shape.channels + 2, layout->rows, layout->columns};
    TRY(raster_allocate(context, shape, UINT8_MAX, raster));
    uint8_t *to = raster->pixels;
    for (size_t at = 0; at < shape_values(indices->shape); at += indices->shape.channels) {
        /* Writers widen a colour's byte by 256 or by 257, and either way it is the high one. */
        for (size_t channel = 0; channel < 3; channel++)
            *to++ = (uint8_t)(palette[channel][raster_get(indices, at)] >> 8);
        if (layout->alpha)
            *to++ = (uint8_t)raster_scale(raster, raster_get(indices, at + 1), top_of(layout));
    }
    raster_drop_unused_colour(raster);
    return CONVAE_OK;
}

static convae_status read_with_palette(const convae_context *context, const struct layout *layout,
                                       struct raster *raster)
{
    struct raster indices = {};
    convae_status status = read_stored(context, layout, &indices);
    if (status == CONVAE_OK)
        status = look_up_colours(context, layout, &indices, raster);
    memory_free(context, indices.pixels);
    return status;
}

/* On a little-endian host its words are RGBA. Asked for the file's orientation, it turns nothing.
 */
static convae_status read_through_rgba(const convae_context *context, const struct layout *layout,
                                       struct raster *raster)
{
    TRY(raster_allocate(context, (convae_shape){4, layout->rows, layout->columns}, UINT8_MAX,
                        raster));
    const bool whole =
        TIFFReadRGBAImageOriented(layout->tiff, layout->columns, layout->rows, raster->pixels,
                                  short_tag(layout->tiff, TIFFTAG_ORIENTATION), true);
    return whole ? CONVAE_OK : CONVAE_ERROR_FILE;
}

convae_status tiff_read_pixels(const convae_context *context, TIFF *tiff, struct raster *raster)
{
    const struct layout layout = layout_of(tiff);
    TRY(check_layout(&layout));
    if (layout.colours == 0)
        return read_through_rgba(context, &layout, raster);
    if (layout.photometric == PHOTOMETRIC_PALETTE)
        return read_with_palette(context, &layout, raster);
    TRY(read_stored(context, &layout, raster));
    make_plain(layout, *raster);
    if (layout.photometric == PHOTOMETRIC_SEPARATED)
        raster_mix_inks(raster);
    return CONVAE_OK;
}
