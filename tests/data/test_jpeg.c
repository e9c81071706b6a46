/* JPEG files, held to the smooth picture that they were made from. */
#include "data/images.h"
#include "support/image_checks.h"
#include "tensor/shape.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* It needs stdio.h first. */
#include <jpeglib.h>

enum {
    ROWS = 19,
    COLUMNS = 27,
    PIXELS = ROWS * COLUMNS,
};

struct format {
    J_COLOR_SPACE stored_as;
    int channels;
    bool is_progressive;
    uint8_t orientation;
};

static const struct format formats[] = {
    {JCS_GRAYSCALE, 1, false, 0}, {JCS_GRAYSCALE, 1, true, 0}, {JCS_YCbCr, 3, false, 0},
    {JCS_YCbCr, 3, true, 0},      {JCS_RGB, 3, false, 0},      {JCS_CMYK, 4, false, 0},
    {JCS_YCCK, 4, true, 0},
};

static uint8_t shade(size_t row, size_t column, size_t channel)
{
    return (uint8_t)(20 + 45 * channel + 3 * row + (channel % 2 ? COLUMNS - column : column));
}

static void write_markers(j_compress_ptr jpeg, uint8_t orientation)
{
    static const uint8_t xmp[] = "http://ns.adobe.com/xap/1.0/";
    uint8_t exif[32] = "Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01";
    exif[24] = orientation;
    jpeg_write_marker(jpeg, JPEG_APP0 + 1, xmp, sizeof xmp);
    jpeg_write_marker(jpeg, JPEG_APP0 + 1, exif, sizeof exif);
}

struct picture {
    size_t rows, columns;
    uint8_t (*shade)(size_t row, size_t column, size_t channel);
};

static void write_picture(const char *path, struct format format, struct picture picture)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    uint8_t *bytes = nullptr, *values = malloc(4 * picture.columns);
    unsigned long length = 0;
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &bytes, &length);
    jpeg.image_width = picture.columns;
    jpeg.image_height = picture.rows;
    jpeg.input_components = format.channels;
    jpeg.in_color_space =
        (J_COLOR_SPACE[]){JCS_GRAYSCALE, 0, JCS_RGB, JCS_CMYK}[format.channels - 1];
    jpeg_set_defaults(&jpeg);
    jpeg_set_colorspace(&jpeg, format.stored_as);
    jpeg_set_quality(&jpeg, 100, TRUE);
    if (format.is_progressive)
        jpeg_simple_progression(&jpeg);
    jpeg_start_compress(&jpeg, TRUE);
    if (format.orientation)
        write_markers(&jpeg, format.orientation);
    for (size_t row = 0; row < picture.rows; row++) {
        for (size_t i = 0; i < format.channels * picture.columns; i++)
            values[i] = picture.shade(row, i / format.channels, i % format.channels);
        jpeg_write_scanlines(&jpeg, (JSAMPROW[]){values}, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    write_file(path, bytes, length);
    free(bytes);
    free(values);
}

static void write_jpeg(const char *path, struct format format)
{
    write_picture(path, format, (struct picture){ROWS, COLUMNS, shade});
}

static void assert_shows_picture(const char *path, struct format format)
{
    const uint32_t colours = format.channels == 1 ? 1 : 3;
    float *values = image_of(path, (convae_shape){colours, ROWS, COLUMNS});
    for (size_t i = 0; i < colours * PIXELS; i++) {
        const size_t row = i % PIXELS / COLUMNS, column = i % COLUMNS;
        const double left_by_black = format.channels == 4 ? shade(row, column, 3) / 255.0 : 1;
        ck_assert_double_eq_tol(255 * values[i], shade(row, column, i / PIXELS) * left_by_black, 4);
    }
    free(values);
}

START_TEST(every_colour_space_gives_the_picture)
{
    write_jpeg("a.jpg", formats[_i]);
    assert_shows_picture("a.jpg", formats[_i]);
}
END_TEST

START_TEST(exif_turns_a_photograph_upright)
{
    write_jpeg("a.jpg", (struct format){JCS_GRAYSCALE, 1, false, 6});
    float *values = image_of("a.jpg", (convae_shape){1, COLUMNS, ROWS});
    for (size_t i = 0; i < PIXELS; i++)
        ck_assert_double_eq_tol(255 * values[i], shade(ROWS - 1 - i % ROWS, i / ROWS, 0), 2);
    free(values);
}
END_TEST

START_TEST(a_file_that_is_cut_short_is_named)
{
    write_jpeg("a.jpg", formats[2 + _i]);
    assert_cuts_are_refused("a.jpg");
}
END_TEST

static size_t place_of_marker(const char *path, const char *marker)
{
    size_t length;
    char *bytes = read_file(path, &length);
    const size_t place = (size_t)((char *)memmem(bytes, length, marker, 2) - bytes);
    free(bytes);
    return place;
}

START_TEST(padding_is_harmless_but_lost_or_spare_data_is_damage)
{
    write_jpeg("a.jpg", formats[2]);
    const size_t end = place_of_marker("a.jpg", "\xFF\xD9");
    uint8_t tail[40] = {[30] = 0xFF, 0xD9, 'm', 'o', 'r', 'e'};
    begin_silence();
    patch_file("a.jpg", end, tail, sizeof tail);
    assert_shows_picture("a.jpg", formats[2]);
    patch_file("a.jpg", end + 20, "spare", 5);
    ASSERT_FAILS(try_open("a.jpg", DEFAULTS), CONVAE_ERROR_FORMAT, "extraneous bytes");
    patch_file("a.jpg", end - 50, "\xFF\xD9", 2);
    ASSERT_FAILS(try_open("a.jpg", DEFAULTS), CONVAE_ERROR_FORMAT, "a.jpg: the JPEG file is");
    end_silence();
}
END_TEST

START_TEST(a_size_past_the_limit_takes_no_memory)
{
    write_jpeg("a.jpg", formats[0]);
    patch_file("a.jpg", place_of_marker("a.jpg", "\xFF\xC0") + 5, "\xF0\0\xF0\0", 4);
    largest_allocation();
    ASSERT_FAILS(try_open("a.jpg", DEFAULTS), CONVAE_ERROR_LIMIT, "1x61440x61440");
    ck_assert_uint_lt(largest_allocation(), 1 << 16);
}
END_TEST

START_TEST(images_count_under_any_name_and_clutter_does_not)
{
    static const char *const images[] = {"d/A.JPEG", "d/b", "d/c.png", "d/scan.001"};
    static const char *const clutter[] = {"d/._b", "d/__MACOSX/b.jpg", "d/@eaDir/b/small.jpg"};
    for (size_t i = 0; i < COUNT_OF(images); i++)
        write_jpeg(images[i], formats[0]);
    for (size_t i = 0; i < COUNT_OF(clutter); i++)
        write_jpeg(clutter[i], formats[0]);
    write_text("d/Thumbs.db", "\xD0\xCF\x11\xE0");
    write_text("d/cars.txt", "BMW, and other makes of car");
    write_text("d/notes", "P1 is the first photograph");
    write_text("d/empty", "");
    convae_dataset *data;
    ASSERT_OK(convae_dataset_open(sandbox, "d", nullptr, &data));
    ck_assert_uint_eq(data_info_of(data).samples, COUNT_OF(images));
    for (size_t i = 0; i < COUNT_OF(images); i++)
        ck_assert_str_eq(convae_dataset_file(data, i), images[i] + 2);
    convae_dataset_free(data);
    assert_shows_picture("d/b", formats[0]);
    write_text("d/phone.HEIC", "a format without a decoder");
    ASSERT_FAILS(try_open("d", DEFAULTS), CONVAE_ERROR_FORMAT, "d/phone.HEIC");
}
END_TEST

/* Steep enough that a picture which slips by a few pixels is far off. */
static uint8_t waves(size_t row, size_t column, size_t channel)
{
    return (uint8_t)(100 + 10 * (double)channel + 45 * sin((double)row / 30) +
                     45 * sin((double)column / 35));
}

constexpr convae_shape WANTED = {3, 8, 10};
static const char wanting[] = "input 3x8x10; dense 2; softmax";

/* The one image of a.jpg, fitted to WANTED, and the shape that it was held at. */
static float *fitted_under(convae_dataset_options options, convae_shape *held)
{
    convae_dataset *data;
    options.size = sizeof options;
    ASSERT_OK(convae_dataset_open(sandbox, "a.jpg", &options, &data));
    float *values = samples_of(data, WANTED);
    *held = data_info_of(data).shape;
    convae_dataset_free(data);
    return values;
}

/* At every scale of libjpeg's, in every orientation, and with part of a pixel left over. */
START_TEST(a_reduced_scale_gives_the_means_of_the_whole_picture)
{
    convae_network *network;
    ASSERT_OK(convae_network_parse(sandbox, wanting, 0, &network));
    struct format format = formats[(size_t)_i % COUNT_OF(formats)];
    format.orientation = (uint8_t)_i;
    for (size_t side = 32; side <= 256; side *= 2) {
        write_picture("a.jpg", format, (struct picture){side + 1, side + 9, waves});
        convae_shape held;
        float *whole = fitted_under(DEFAULTS, &held);
        float *shrunk = fitted_under((convae_dataset_options){.network = network}, &held);
        ck_assert(shape_same_size(held, WANTED));
        for (size_t i = 0; i < shape_values(WANTED); i++)
            ck_assert_double_eq_tol(255 * shrunk[i], 255 * whole[i], 1);
        free(whole);
        free(shrunk);
    }
    convae_network_free(network);
}
END_TEST

START_TEST(a_reduced_scale_never_holds_the_whole_picture)
{
    write_picture("a.jpg", formats[2], (struct picture){480, 640, waves});
    largest_allocation();
    ASSERT_OK(try_open("a.jpg", (convae_dataset_options){.least_side = 60}));
    ck_assert_uint_lt(largest_allocation(), 480 * 640);
}
END_TEST

/* The classifier job designs its network only once the data is open. */
START_TEST(a_network_designed_later_sees_the_pixels_that_it_will_predict_on)
{
    const size_t sides[] = {10, 29, 61, 100, 250};
    write_picture("a.jpg", formats[2], (struct picture){sides[_i], sides[_i] + 3, waves});
    convae_network *network;
    convae_dataset *data, *fitted;
    const convae_dataset_options early = {sizeof early, .least_side = 27};
    ASSERT_OK(convae_dataset_open(sandbox, "a.jpg", &early, &data));
    ASSERT_OK(convae_network_parse(sandbox, wanting, 0, &network));
    ASSERT_OK(images_fit(data, network, &fitted));
    convae_shape held;
    float *trained_on = samples_of(fitted, WANTED);
    float *predicted_on = fitted_under((convae_dataset_options){.network = network}, &held);
    assert_close(trained_on, predicted_on, shape_values(WANTED), 2e-5, "pixels");
    free(trained_on);
    free(predicted_on);
    convae_dataset_free(fitted);
    convae_dataset_free(data);
    convae_network_free(network);
}
END_TEST

static convae_status open_image(void)
{
    return try_open("a.jpg", DEFAULTS);
}

START_TEST(running_out_of_memory_leaks_nothing)
{
    write_jpeg("a.jpg", (struct format){JCS_YCbCr, 3, true, 3});
    fail_each_allocation(open_image);
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_loop_test(tests, every_colour_space_gives_the_picture, 0, COUNT_OF(formats));
    tcase_add_test(tests, exif_turns_a_photograph_upright);
    tcase_add_loop_test(tests, a_file_that_is_cut_short_is_named, 0, 2);
    tcase_add_test(tests, padding_is_harmless_but_lost_or_spare_data_is_damage);
    tcase_add_test(tests, a_size_past_the_limit_takes_no_memory);
    tcase_add_test(tests, images_count_under_any_name_and_clutter_does_not);
    tcase_add_loop_test(tests, a_reduced_scale_gives_the_means_of_the_whole_picture, 1, 9);
    tcase_add_test(tests, a_reduced_scale_never_holds_the_whole_picture);
    tcase_add_loop_test(tests, a_network_designed_later_sees_the_pixels_that_it_will_predict_on, 0,
                        5);
    tcase_add_test(tests, running_out_of_memory_leaks_nothing);
}
