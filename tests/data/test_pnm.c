/* Binary PGM and PPM files, written by hand. */
#include "support/data_files.h"
#include "support/harness.h"
#include "support/image_checks.h"
#include "support/sandbox.h"
#include "tensor/shape.h"

#include <stdlib.h>
#include <unistd.h>

#define BYTES(text) text, sizeof(text) - 1

static const struct {
    const char *bytes;
    size_t length;
    convae_shape shape;
    float values[6];
} good[] = {
    {BYTES("P5\n3 1\n255\n\x00\x33\xff"), {1, 1, 3}, {0, 0.2F, 1}},
    {BYTES("P5 # by hand\r\n1 # rows:\n2\t15 \x03\x0f"), {1, 2, 1}, {0.2F, 1}},
    {BYTES("P5\n2 1\n65535\n\x01\x02\xff\x00"), {1, 1, 2}, {258 / 65535.0F, 65280 / 65535.0F}},
    {BYTES("P5\n2 1\n1000\n\x00\xc8\x03\xe8"), {1, 1, 2}, {0.2F, 1}},
    {BYTES("P6\n2 1\n255\n\xff\x00\x33\x00\x66\xff"), {3, 1, 2}, {1, 0, 0, 0.4F, 0.2F, 1}},
    {BYTES("P5\n2 1\n255\n\n "), {1, 1, 2}, {10 / 255.0F, 32 / 255.0F}},
};

START_TEST(values_are_scaled_by_the_files_white)
{
    write_file("scan.pnm", good[_i].bytes, good[_i].length);
    float *values = image_of("scan.pnm", good[_i].shape);
    assert_close(values, good[_i].values, shape_values(good[_i].shape), 1e-6, "pixels");
    free(values);
    assert_cuts_are_refused("scan.pnm");
}
END_TEST

START_TEST(other_kinds_and_false_sizes_are_refused)
{
    write_text("a.pgm", "P2\n1 1\n255\n7\n");
    ASSERT_FAILS(try_open("a.pgm", DEFAULTS), CONVAE_ERROR_FORMAT, "plain-text");
    write_text("a.pgm", "P5\n16000 16000\n255\nabc");
    ASSERT_FAILS(try_open("a.pgm", DEFAULTS), CONVAE_ERROR_FORMAT, "ends too early");
    ck_assert_uint_lt(largest_allocation(), 1 << 20);
    write_text("a.pgm", "P5\n1 1\n70000\nabcd");
    ASSERT_FAILS(try_open("a.pgm", DEFAULTS), CONVAE_ERROR_FORMAT, "header");
    write_text("a.pgm", "P5 99999999999 9 255\n");
    ASSERT_FAILS(try_open("a.pgm", DEFAULTS), CONVAE_ERROR_FORMAT, "a side of over 4 billion");
}
END_TEST

START_TEST(a_large_file_of_another_kind_is_not_read)
{
    write_text("a.pgm", "....ftyp");
    ck_assert_int_eq(truncate("a.pgm", 1 << 29), 0);
    ASSERT_FAILS(try_open("a.pgm", DEFAULTS), CONVAE_ERROR_FORMAT, "a.pgm: it is damaged");
    ck_assert_uint_lt(largest_allocation(), 1 << 20);
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_loop_test(tests, values_are_scaled_by_the_files_white, 0, COUNT_OF(good));
    tcase_add_test(tests, other_kinds_and_false_sizes_are_refused);
    tcase_add_test(tests, a_large_file_of_another_kind_is_not_read);
}
