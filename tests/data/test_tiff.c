/* TIFF files, held to what the specification says that their stored values mean. */
#include "support/image_checks.h"

#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

/* More than one tile each way, and a last strip that is short. */
enum {
    ROWS = 19,
    COLUMNS = 21,
    PIXELS = ROWS * COLUMNS,
    BLOCK_SIDE = 16,
};

enum extra {
    NO_EXTRA,
    UNUSED,
    MULTIPLIED,
    ALPHA,
};

struct format {
    uint16_t photometric, bits;
    enum extra extra;
    uint16_t compression, orientation;
    bool is_tiled, is_planar;
    const char *mode;
};

static size_t colours_of(struct format format)
{
    if (format.photometric == PHOTOMETRIC_SEPARATED)
        return 4;
    return format.photometric == PHOTOMETRIC_RGB || format.photometric == PHOTOMETRIC_YCBCR ? 3 : 1;
}

static size_t channels_of(struct format format)
{
    return colours_of(format) + (format.extra != NO_EXTRA);
}

static uint32_t stored(struct format format, size_t pixel, size_t channel)
{
    const uint32_t top = (1U << format.bits) - 1;
    const bool is_bounded = format.extra == MULTIPLIED && channel < colours_of(format);
    return noise_at(pixel, channel, is_bounded ? noise_at(pixel, colours_of(format), top) : top);
}

static uint8_t entry(size_t index, size_t channel)
{
    return (uint8_t)(index * (37 + 20 * channel) + 11);
}

static void describe(TIFF *tiff, struct format format)
{
    const uint32_t tags[][2] = {
        {TIFFTAG_IMAGEWIDTH, COLUMNS},
        {TIFFTAG_IMAGELENGTH, ROWS},
        {TIFFTAG_BITSPERSAMPLE, format.bits},
        {TIFFTAG_SAMPLESPERPIXEL, channels_of(format)},
        {TIFFTAG_PHOTOMETRIC, format.photometric},
        {TIFFTAG_PLANARCONFIG, format.is_planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG},
        {TIFFTAG_COMPRESSION, format.compression},
        {TIFFTAG_ORIENTATION, format.orientation},
        {TIFFTAG_TILEWIDTH, format.is_tiled ? BLOCK_SIDE : 0},
        {format.is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, BLOCK_SIDE},
    };
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        if (tags[i][1] || tags[i][0] == TIFFTAG_PHOTOMETRIC)
            ck_assert(TIFFSetField(tiff, tags[i][0], tags[i][1]));
    }
    if (format.extra)
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, (uint16_t[]){format.extra - UNUSED});
    if (format.photometric == PHOTOMETRIC_YCBCR)
        TIFFSetField(tiff, TIFFTAG_YCBCRSUBSAMPLING, 1, 1);
    uint16_t palette[3][256];
    for (size_t i = 0; i < 3 * 256; i++)
        palette[i % 3][i / 3] = 257 * entry(i / 3, i % 3);
    if (format.photometric == PHOTOMETRIC_PALETTE)
        TIFFSetField(tiff, TIFFTAG_COLORMAP, palette[0], palette[1], palette[2]);
}

static void pack(uint8_t *row, size_t index, size_t bits, uint16_t value)
{
    if (bits == 16)
        memcpy(row + 2 * index, &value, 2);
    for (size_t bit = 0, at = index * bits; bits < 16 && bit < bits; bit++, at++)
        row[at / 8] |= (uint8_t)((value >> (bits - 1 - bit) & 1) << (7 - at % 8));
}

static void write_block(TIFF *tiff, struct format format, size_t top, size_t left, size_t plane)
{
    uint8_t block[BLOCK_SIDE * COLUMNS * 5 * 2] = {};
    const size_t abreast = format.is_planar ? 1 : channels_of(format);
    const size_t values = abreast * (format.is_tiled ? BLOCK_SIDE : COLUMNS);
    const size_t rows = format.is_tiled ? BLOCK_SIDE : size_min(BLOCK_SIDE, ROWS - top);
    const size_t row_bytes = divide_up(values * format.bits, 8);
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < values; i++)
            pack(block + row * row_bytes, i, format.bits,
                 stored(format, (top + row) * COLUMNS + left + i / abreast, plane + i % abreast));
    }
    const tmsize_t written = format.is_tiled
                                 ? TIFFWriteTile(tiff, block, left, top, 0, plane)
                                 : TIFFWriteEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane),
                                                         block, rows * row_bytes);
    ck_assert_int_gt(written, 0);
}

static void write_tiff(struct format format)
{
    TIFF *tiff = TIFFOpen("a.tif", format.mode ? format.mode : "w");
    describe(tiff, format);
    for (size_t plane = 0; plane < (format.is_planar ? channels_of(format) : 1); plane++) {
        for (size_t top = 0; top < ROWS; top += BLOCK_SIDE) {
            for (size_t left = 0; left < (format.is_tiled ? COLUMNS : 1); left += BLOCK_SIDE)
                write_block(tiff, format, top, left, plane);
        }
    }
    TIFFClose(tiff);
}

static double share(struct format format, size_t pixel, size_t channel)
{
    return stored(format, pixel, channel) / (double)((1U << format.bits) - 1);
}

static double wanted_value(struct format format, size_t pixel, size_t channel)
{
    const double alpha = format.extra > UNUSED ? share(format, pixel, colours_of(format)) : 1;
    double value = share(format, pixel, channel);
    if (format.photometric == PHOTOMETRIC_MINISWHITE)
        value = 1 - value;
    else if (format.photometric == PHOTOMETRIC_SEPARATED)
        value = (1 - value) * (1 - share(format, pixel, 3));
    else if (format.photometric == PHOTOMETRIC_PALETTE)
        value = entry(stored(format, pixel, 0), channel) / 255.0;
    return (format.extra == MULTIPLIED ? value : value * alpha) + 1 - alpha;
}

static void assert_decodes(struct format format)
{
    write_tiff(format);
    const uint32_t colours = format.photometric <= PHOTOMETRIC_MINISBLACK ? 1 : 3;
    float *values = image_of("a.tif", (convae_shape){colours, ROWS, COLUMNS});
    for (size_t i = 0; i < colours * PIXELS; i++)
        ck_assert_double_eq_tol(values[i], wanted_value(format, i % PIXELS, i / PIXELS),
                                format.bits > 8 ? 1.6e-5 : 4e-3);
    free(values);
}

static const struct format formats[] = {
    {PHOTOMETRIC_MINISWHITE, .bits = 1, .compression = COMPRESSION_CCITTFAX4},
    {PHOTOMETRIC_MINISBLACK, .bits = 4, .compression = COMPRESSION_PACKBITS},
    {PHOTOMETRIC_MINISBLACK, .bits = 12},
    {PHOTOMETRIC_MINISWHITE, .bits = 16, .mode = "wb"},
    {PHOTOMETRIC_MINISBLACK, .bits = 8, .extra = ALPHA, .mode = "w8"},
    {PHOTOMETRIC_RGB, .bits = 8, .compression = COMPRESSION_LZW},
    {PHOTOMETRIC_RGB, .bits = 8, .extra = UNUSED},
    {PHOTOMETRIC_RGB, .bits = 8, .extra = MULTIPLIED},
    {PHOTOMETRIC_RGB, .bits = 16, .extra = ALPHA, .compression = COMPRESSION_ADOBE_DEFLATE},
    {PHOTOMETRIC_PALETTE, .bits = 2},
    {PHOTOMETRIC_PALETTE, .bits = 8, .extra = ALPHA},
    {PHOTOMETRIC_SEPARATED, .bits = 8},
    {PHOTOMETRIC_SEPARATED, .bits = 16, .extra = ALPHA, .mode = "wb8"},
};

START_TEST(every_kind_is_read_from_strips_tiles_and_planes)
{
    struct format format = formats[_i];
    for (int arrangement = 0; arrangement < 4; arrangement++) {
        format.is_tiled = arrangement & 1;
        format.is_planar = arrangement & 2;
        assert_decodes(format);
    }
}
END_TEST

/* libtiff converts YCbCr itself, and could turn it a second time. */
START_TEST(the_orientation_tag_turns_an_image_once)
{
    struct format format = {_i ? PHOTOMETRIC_YCBCR : PHOTOMETRIC_RGB, .bits = 8};
    write_tiff(format);
    float *plain = image_of("a.tif", (convae_shape){3, ROWS, COLUMNS});
    format.orientation = ORIENTATION_RIGHTTOP;
    write_tiff(format);
    float *turned = image_of("a.tif", (convae_shape){3, COLUMNS, ROWS});
    for (size_t i = 0; i < PIXELS; i++) {
        ck_assert_float_eq(turned[i], plain[(ROWS - 1 - i % ROWS) * COLUMNS + i / ROWS]);
        const double red = share(format, i, 0) + _i * 1.402 * (share(format, i, 2) - 128 / 255.0);
        if (red > 0 && red < 1)
            ck_assert_double_eq_tol(plain[i], red, 0.01);
    }
    free(plain);
    free(turned);
}
END_TEST

START_TEST(a_file_that_is_cut_short_is_named)
{
    write_tiff((struct format){PHOTOMETRIC_PALETTE, .bits = 4});
    assert_cuts_are_refused("a.tif");
}
END_TEST

START_TEST(corrupt_data_is_named_even_where_libtiff_only_warns)
{
    static const uint16_t codecs[] = {COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_JPEG};
    write_tiff((struct format){PHOTOMETRIC_MINISBLACK, .bits = 8, .compression = codecs[_i]});
    ASSERT_OK(try_open("a.tif", DEFAULTS));
    patch_file("a.tif", 60, "\xFF\xD9\xFF\xFF", 4);
    begin_silence();
    ASSERT_FAILS(try_open("a.tif", DEFAULTS), CONVAE_ERROR_FORMAT, "a.tif: the TIFF file is");
    end_silence();
}
END_TEST

START_TEST(a_jpeg_picture_that_does_not_fill_its_strip_is_damage)
{
    write_tiff((struct format){PHOTOMETRIC_MINISBLACK, .bits = 8, .compression = COMPRESSION_JPEG});
    size_t length;
    char *bytes = read_file("a.tif", &length);
    /* The low byte of the first frame's rows. */
    char *rows = (char *)memmem(bytes, length, "\xFF\xC0", 2) + 6;
    ck_assert_int_eq(*rows, BLOCK_SIDE);
    *rows -= 2;
    write_file("a.tif", bytes, length);
    ASSERT_FAILS(try_open("a.tif", DEFAULTS), CONVAE_ERROR_FORMAT, "Improper JPEG strip");
    free(bytes);
}
END_TEST

static void write_declaring(uint32_t side, uint16_t sample_format)
{
    TIFF *tiff = TIFFOpen("a.tif", "w");
    describe(tiff, (struct format){.bits = 16, .compression = COMPRESSION_LZW});
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, side);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, side);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, sample_format);
    TIFFWriteRawStrip(tiff, 0, (char[]){"data"}, 4);
    TIFFClose(tiff);
}

START_TEST(huge_sizes_and_values_without_a_scale_are_refused)
{
    write_declaring(20000, SAMPLEFORMAT_UINT);
    ASSERT_FAILS(try_open("a.tif", DEFAULTS), CONVAE_ERROR_LIMIT, "1x20000x20000");
    write_declaring(1, SAMPLEFORMAT_IEEEFP);
    ASSERT_FAILS(try_open("a.tif", DEFAULTS), CONVAE_ERROR_FORMAT, "floats");
}
END_TEST

static convae_status open_image(void)
{
    return try_open("a.tif", DEFAULTS);
}

START_TEST(running_out_of_memory_leaks_nothing)
{
    write_tiff((struct format){PHOTOMETRIC_PALETTE, .bits = 4});
    fail_each_allocation(open_image);
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_loop_test(tests, every_kind_is_read_from_strips_tiles_and_planes, 0,
                        COUNT_OF(formats));
    tcase_add_loop_test(tests, the_orientation_tag_turns_an_image_once, 0, 2);
    tcase_add_test(tests, a_file_that_is_cut_short_is_named);
    tcase_add_loop_test(tests, corrupt_data_is_named_even_where_libtiff_only_warns, 0, 3);
    tcase_add_test(tests, a_jpeg_picture_that_does_not_fill_its_strip_is_damage);
    tcase_add_test(tests, huge_sizes_and_values_without_a_scale_are_refused);
    tcase_add_test(tests, running_out_of_memory_leaks_nothing);
}
