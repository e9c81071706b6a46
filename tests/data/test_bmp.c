/* BMP files, written here byte by byte. */
#include "support/image_checks.h"

#include <stdlib.h>
#include <string.h>

enum {
    COLUMNS = 2,
    PIXELS = 2 * COLUMNS,
    BIT_FIELDS = 3,
};

struct example {
    uint32_t bits, compression;
    int32_t rows;
    uint32_t table[4]; /* A palette, or the masks of red, green, blue and alpha. */
    uint8_t stored[16];
    uint32_t colours;
    uint8_t wanted[3 * PIXELS];
    uint32_t info_bytes, gap; /* If not the usual. */
};

/* clang-format off */
static const struct example examples[] = {
    {24, 0, 2, {0}, {1, 2, 3, 4, 5, 6, 0, 0, 7, 8, 9, 10, 11, 12},
     3, .wanted = {9, 12, 3, 6, 8, 11, 2, 5, 7, 10, 1, 4}},
    {32, 0, -2, {0}, {1, 2, 3, 9, 4, 5, 6, 0, 7, 8, 9, 0, 10, 11, 12, 99},
     3, .wanted = {3, 6, 9, 12, 2, 5, 8, 11, 1, 4, 7, 10}},
    {32, BIT_FIELDS, -2, {0xFF0000, 0xFF00, 0xFF, 0xFF000000},
     {1, 2, 3, 255, 4, 5, 6, 0, 0, 0, 0, 55, 10, 11, 12, 255},
     3, .wanted = {3, 255, 200, 12, 2, 255, 200, 11, 1, 255, 200, 10}},
    {16, BIT_FIELDS, -2, {0xF800, 0x7E0, 0x1F}, {0, 0xF8, 0xE0, 7, 0x1F, 0, 0, 0},
     3, .wanted = {255, 0, 0, 0, 0, 255, 0, 0, 0, 0, 255, 0}},
    {4, 0, 2, {0x010203, 0x040506, 0x070809}, {0x01, 0, 0, 0, 0x20},
     3, .wanted = {7, 1, 1, 4, 8, 2, 2, 5, 9, 3, 3, 6}},
    {8, 0, 2, {0x101010, 0x808080}, {1, 1, 0, 0, 0, 1}, 1, .wanted = {16, 128, 128, 128}},
    {1, 0, 2, {0xFFFFFF, 0}, {0x80, 0, 0, 0, 0x40}, 1, .wanted = {255, 0, 0, 255}},
    {32, BIT_FIELDS, -2, {0xFF0000, 0xFF00, 0xFF, 0xFF000000},
     {1, 2, 3, 255, 4, 5, 6, 0, 0, 0, 0, 55, 10, 11, 12, 255},
     3, .wanted = {3, 255, 200, 12, 2, 255, 200, 11, 1, 255, 200, 10}, .info_bytes = 56},
    {16, BIT_FIELDS, -2, {0xF800, 0x7E0, 0x1F}, {0, 0xF8, 0xE0, 7, 0x1F, 0, 0, 0},
     3, .wanted = {255, 0, 0, 0, 0, 255, 0, 0, 0, 0, 255, 0}, .info_bytes = 40, .gap = 12},
    {24, 0, 2, {0}, {1, 2, 3, 4, 5, 6, 0, 0, 7, 8, 9, 10, 11, 12},
     3, .wanted = {9, 12, 3, 6, 8, 11, 2, 5, 7, 10, 1, 4}, .gap = 2},
    /* The colours that a palette lacks are black. */
    {8, 0, 2, {0x101010, 0x808080}, {1, 4, 0, 0, 255, 200}, 1, .wanted = {0, 0, 128, 0}},
};
/* clang-format on */

static void write_bmp(struct example example)
{
    const uint32_t usual_info_bytes = example.compression == BIT_FIELDS ? 108 : 40;
    const uint32_t info_bytes = example.info_bytes ? example.info_bytes : usual_info_bytes;
    const uint32_t pixels_at =
        14 + info_bytes + example.gap + (example.bits <= 8 ? sizeof example.table : 0);
    const uint32_t length = pixels_at + 2 * round_up(COLUMNS * example.bits, 32) / 8;
    const uint32_t fields[] = {length,
                               0,
                               pixels_at,
                               info_bytes,
                               COLUMNS,
                               (uint32_t)example.rows,
                               example.bits << 16 | 1,
                               example.compression};
    uint8_t bytes[160] = "BM";
    memcpy(bytes + 2, fields, sizeof fields);
    memcpy(bytes + 54, example.table, sizeof example.table);
    memcpy(bytes + pixels_at, example.stored, sizeof example.stored);
    write_file("a.bmp", bytes, length);
}

START_TEST(every_depth_gives_its_pixels_and_none_may_be_missing)
{
    const struct example example = examples[_i];
    write_bmp(example);
    float *values = image_of("a.bmp", (convae_shape){example.colours, 2, COLUMNS});
    for (size_t i = 0; i < example.colours * PIXELS; i++)
        ck_assert_double_eq_tol(255 * values[i], example.wanted[i], 1e-3);
    free(values);
    assert_cuts_are_refused("a.bmp");
}
END_TEST

START_TEST(compression_and_sizes_that_the_file_cannot_hold_are_refused)
{
    write_bmp((struct example){.bits = 8, .compression = 1, .rows = 2});
    ASSERT_FAILS(try_open("a.bmp", DEFAULTS), CONVAE_ERROR_FORMAT, "save it as PNG");
    write_bmp((struct example){.bits = 24, .rows = INT32_MIN});
    ASSERT_FAILS(try_open("a.bmp", DEFAULTS), CONVAE_ERROR_FORMAT, "ends too early");
    write_bmp((struct example){.bits = 24});
    ASSERT_FAILS(try_open("a.bmp", DEFAULTS), CONVAE_ERROR_FORMAT, "no pixels");
    write_bmp((struct example){.bits = 8, .rows = 2});
    patch_file("a.bmp", 10, &(uint32_t){20}, sizeof(uint32_t));
    ASSERT_FAILS(try_open("a.bmp", DEFAULTS), CONVAE_ERROR_FORMAT, "overlap");
    write_bmp((struct example){.bits = 2, .rows = 2});
    ASSERT_FAILS(try_open("a.bmp", DEFAULTS), CONVAE_ERROR_FORMAT, "rare kind");
}
END_TEST

static convae_status open_image(void)
{
    return try_open("a.bmp", DEFAULTS);
}

START_TEST(running_out_of_memory_leaks_nothing)
{
    write_bmp(examples[0]);
    fail_each_allocation(open_image);
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_loop_test(tests, every_depth_gives_its_pixels_and_none_may_be_missing, 0,
                        COUNT_OF(examples));
    tcase_add_test(tests, compression_and_sizes_that_the_file_cannot_hold_are_refused);
    tcase_add_test(tests, running_out_of_memory_leaks_nothing);
}
