/* Filter sheets, read back through libpng. */
#include "support/workshop.h"

#include <png.h>
#include <stdlib.h>
#include <unistd.h>

static png_image sheet;
static uint8_t pixels[1300 * 1300 * 3];

static void draw(const convae_network *network, const char *layer)
{
    char path[] = "/tmp/convae-filters-XXXXXX";
    ck_assert_int_eq(close(mkstemp(path)), 0);
    ASSERT_OK(convae_network_draw_filters(network, layer, path));
    sheet = (png_image){.version = PNG_IMAGE_VERSION};
    ck_assert(png_image_begin_read_from_file(&sheet, path));
    ck_assert_uint_le(PNG_IMAGE_SIZE(sheet), sizeof pixels);
    ck_assert(png_image_finish_read(&sheet, NULL, pixels, 0, NULL));
    ck_assert_int_eq(unlink(path), 0);
}

/* The pixel in the middle of a cell, if the whole sheet were a grid of `rows` by `columns`. */
static const uint8_t *cell(size_t index, size_t rows, size_t columns)
{
    const size_t y = (2 * (index / columns) + 1) * sheet.height / (2 * rows);
    const size_t x = (2 * (index % columns) + 1) * sheet.width / (2 * columns);
    return &pixels[(y * sheet.width + x) * PNG_IMAGE_PIXEL_CHANNELS(sheet.format)];
}

START_TEST(each_filter_has_its_own_contrast_about_grey)
{
    static const char *const descriptions[] = {"input 1x5x5; relu; conv 2 2 name=f",
                                               "input 1x2x2; dense 2 name=f; dense tied=f name=t"};
    convae_network *network = make_network(descriptions[_i]);
    ASSERT_OK(
        convae_network_set_array(network, "f.weight", (float[]){1, -1, 0, 0.5F, 0, 0, -8, 4}, 8));
    draw(network, _i ? "t" : NULL);
    ck_assert_uint_eq(sheet.format, PNG_FORMAT_GRAY);
    ck_assert_uint_ge(sheet.height, 64);
    static const uint8_t wanted[] = {255, 0, 128, 128, 128, 191, 0, 191};
    for (size_t i = 0; i < 8; i++)
        ck_assert_uint_eq(*cell(i, 2, 4), wanted[i]);
}
END_TEST

START_TEST(three_channels_are_colours)
{
    convae_network *network = make_network("input 3x4x4; conv 1 1x2 name=f");
    ASSERT_OK(convae_network_set_array(network, "f.weight", (float[]){1, -1, -1, -1, -1, 1}, 6));
    draw(network, "f");
    ck_assert_uint_eq(sheet.format, PNG_FORMAT_RGB);
    ck_assert_mem_eq(cell(0, 1, 2), ((uint8_t[]){255, 0, 0}), 3);
    ck_assert_mem_eq(cell(1, 1, 2), ((uint8_t[]){0, 0, 255}), 3);
}
END_TEST

START_TEST(any_linear_layer_can_be_drawn_and_no_other)
{
    const convae_network *network =
        make_network("input 2x9x9; conv 7 3; relu; conv 7 3 groups=7; deconv 5 2; conv 40 1; "
                     "globalavg; dense 300; dense 2");
    static const char *const layers[] = {"0", "2", "3", "4", "6", "7"};
    for (size_t i = 0; i < COUNT_OF(layers); i++)
        draw(network, layers[i]);
    ASSERT_FAILS(convae_network_draw_filters(network, "1", "unwritten.png"), CONVAE_ERROR_ARGUMENT,
                 "no filters");
    ASSERT_FAILS(convae_network_draw_filters(make_network("input 1x2x2; relu"), NULL, "unwritten"),
                 CONVAE_ERROR_ARGUMENT, "no conv");
    ASSERT_FAILS(convae_network_draw_filters(network, NULL, "no-such-folder/filters.png"),
                 CONVAE_ERROR_FILE, "no-such-folder");
}
END_TEST

void add_tests(TCase *tests)
{
    workshop_attach(tests);
    tcase_add_loop_test(tests, each_filter_has_its_own_contrast_about_grey, 0, 2);
    tcase_add_test(tests, three_channels_are_colours);
    tcase_add_test(tests, any_linear_layer_can_be_drawn_and_no_other);
}
