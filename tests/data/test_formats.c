/* IDX, .npy and CIFAR-10 files, sound and damaged. */
#include "data/dataset.h"
#include "support/data_files.h"
#include "tensor/shape.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void assert_reads_as(const char *path, convae_shape shape, const float *wanted, size_t count)
{
    convae_dataset *dataset = nullptr;
    ASSERT_OK(convae_dataset_open(sandbox, path, nullptr, &dataset));
    ck_assert(shape_equal(data_info_of(dataset).shape, shape));
    ck_assert_uint_eq(data_info_of(dataset).samples * shape_values(shape), count);
    float *got = samples_of(dataset, shape);
    assert_close(got, wanted, count, 1e-7, path);
    free(got);
    convae_dataset_free(dataset);
}

/* Two numbers of each type, as little-endian bytes. */
static const struct {
    const char *type;
    uint8_t idx_code;
    const char *bytes;
    float wanted[2];
} numbers[] = {
    {"u1", 0x08, "\x33\xFF", {0.2F, 1}},
    {"b1", 0, "\0\1", {0, 1}},
    {"i1", 0x09, "\x33\x66", {0.2F, 0.4F}},
    {"u2", 0, "\x01\x80\xFF\xFF", {32769.0F / 65535, 1}},
    {"i2", 0x0B, "\x33\0\xFF\0", {0.2F, 1}},
    {"i4", 0x0C, "\x33\0\0\0\xFF\0\0\0", {0.2F, 1}},
    {"u8", 0, "\x33\0\0\0\0\0\0\0\xFF\0\0\0\0\0\0\0", {0.2F, 1}},
    {"f2", 0, "\x00\xC1\x55\x35", {-2.5F, 0.333251953125F}},
    {"f2", 0, "\x01\x00\xFF\x83", {0x1p-24F, -1023 * 0x1p-24F}},
    {"f4", 0x0D, "\0\0\x20\xC0\0\0\x7A\x44", {-2.5F, 1000}},
    {"f8", 0x0E, "\0\0\0\0\0\0\x04\xC0\0\0\0\0\0\x40\x8F\x40", {-2.5F, 1000}},
};

START_TEST(every_type_reads_in_both_byte_orders)
{
    const size_t size = (size_t)(numbers[_i].type[1] - '0');
    uint8_t idx[12 + 16] = {0, 0, numbers[_i].idx_code, 2, 0, 0, 0, 1, 0, 0, 0, 2};
    uint8_t *swapped = idx + 12;
    for (size_t at = 0; at < 2 * size; at++)
        swapped[at] = (uint8_t)numbers[_i].bytes[at ^ (size - 1)];
    char type[4];
    snprintf(type, sizeof type, "<%s", numbers[_i].type);
    write_npy("little.npy", type, "1, 2", numbers[_i].bytes, 2 * size);
    type[0] = '>';
    write_npy("big.npy.gz", type, "1, 2", swapped, 2 * size);
    write_file("idx", idx, 12 + 2 * size);

    const char *const paths[] = {"little.npy", "big.npy.gz", "idx"};
    for (size_t i = 0; i < (numbers[_i].idx_code ? 3U : 2U); i++)
        assert_reads_as(paths[i], (convae_shape){2, 1, 1}, numbers[_i].wanted, 2);
}
END_TEST

START_TEST(fortran_order_is_put_right)
{
    enum {
        COUNT = 5 * 3 * 7 * 11
    };
    float stored[COUNT];
    float wanted[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        wanted[i] = (float)i;
        stored[i / 231 + 5 * (i / 77 % 3 + 3 * (i / 11 % 7 + 7 * (i % 11)))] = (float)i;
    }
    write_npy_as("x.npy", (uint8_t)_i,
                 "{\"shape\":(5L,3L, 7, 11,), \"fortran_order\" : True, \"descr\": \"=f4\"}",
                 stored, sizeof stored);
    assert_reads_as("x.npy", (convae_shape){3, 7, 11}, wanted, COUNT);
}
END_TEST

START_TEST(bad_arrays_name_the_file_and_the_cause)
{
    static const struct {
        const char *type, *shape, *words;
    } cases[] = {
        {"<f4", "4, 1", "x.npy: sample 2 (from 0) holds NaN"},
        {"<i4", "4, 1", "x.npy: sample 2 (from 0) holds 2139095040"},
        {"<f4", "5, 1", "x.npy is cut short"},
        {"<f4", "2, 1", "x.npy goes on past"},
        {"<f4", "4000000000, 4000000000, 4000000000", "x.npy is cut short"},
        {"<f4", "1000, 1000, 1000", "x.npy is cut short"},
        {"<f4", "0, 4", "x.npy holds an empty array"},
        {"<f4", "", "x.npy has 0 dimensions"},
        {"<f4", "4, 1, 1, 1, 1, 1", "x.npy has 6 dimensions"},
        {"<f4", "-4, 1", "header is malformed"},
        {"|O", "4,", "x.npy holds objects"},
        {"<c8", "2,", "complex"},
        {"<f16", "1,", "up to 64 bits"},
    };
    const float values[4] = {0, 0, INFINITY, 0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_npy("x.npy", cases[i].type, cases[i].shape, values, sizeof values);
        ASSERT_FAILS(try_open("x.npy", DEFAULTS), CONVAE_ERROR_FORMAT, cases[i].words);
    }
    ck_assert_uint_lt(largest_allocation(), 1 << 20);
}
END_TEST

START_TEST(other_files_are_named_for_what_they_are)
{
    ASSERT_FAILS(try_open("missing", DEFAULTS), CONVAE_ERROR_FILE, "cannot open missing");
    write_text("file", "");
    ASSERT_FAILS(try_open("file", DEFAULTS), CONVAE_ERROR_FORMAT, "file is empty");
    write_text("file", "PK\3\4 and more");
    ASSERT_FAILS(try_open("file", DEFAULTS), CONVAE_ERROR_FORMAT, "unpack it");
    write_text("file", "1,2,3\n");
    ASSERT_FAILS(try_open("file", DEFAULTS), CONVAE_ERROR_FORMAT, "not in a known data format");
    write_idx_labels("file", 3, 0);
    ASSERT_FAILS(try_open("file", DEFAULTS), CONVAE_ERROR_FORMAT, "labels, not images");
}
END_TEST

START_TEST(gzip_is_held_to_its_checksum_and_to_a_ratio)
{
    write_idx_images("sound.gz", 40, 0);
    size_t length;
    char *bytes = read_file("sound.gz", &length);
    for (size_t cut = 0; cut < length; cut++) {
        write_file("cut", bytes, cut);
        ASSERT_FAILS(try_open("cut", DEFAULTS), CONVAE_ERROR_FORMAT, "cut is");
    }
    bytes[length - 6] ^= 1;
    write_file("flipped", bytes, length);
    ASSERT_FAILS(try_open("flipped", DEFAULTS), CONVAE_ERROR_FORMAT, "flipped is damaged");
    free(bytes);

    write_npy("large.gz", "|u1", "1000, 1000, 500", "", 0);
    ASSERT_FAILS(try_open("large.gz", DEFAULTS), CONVAE_ERROR_FORMAT, "before decompression");
    ck_assert_int_eq(truncate("large.gz", 1 << 20), 0);
    ASSERT_FAILS(try_open("large.gz", DEFAULTS), CONVAE_ERROR_LIMIT, "decompress it first");
    ck_assert_uint_lt(largest_allocation(), 1 << 20);
}
END_TEST

START_TEST(labels_are_whole_numbers_of_any_type)
{
    write_idx_images("images", 3, 0);
    const convae_dataset_options options = {sizeof options, .labels = "y.npy"};
    write_npy("y.npy", "<i8", "3,", (int64_t[]){300, -1, 0}, 24);
    write_npy("floats.npy", "<f8", "3, 1", (double[]){300, -1, 0}, 24);
    for (int i = 0; i < 2; i++) {
        convae_dataset *dataset = nullptr;
        ASSERT_OK(convae_dataset_open(sandbox, "images", &options, &dataset));
        ck_assert(data_info_of(dataset).classes == 301 && data_info_of(dataset).labelled == 2);
        ck_assert(dataset_label(dataset, 0) == 300 && dataset_label(dataset, 1) == -1);
        convae_dataset_free(dataset);
        rename("floats.npy", "y.npy");
    }
    write_npy("y.npy", "<f4", "3,", (float[]){0, 1.5F, 2}, 12);
    ASSERT_FAILS(try_open("images", options), CONVAE_ERROR_FORMAT, "y.npy: the label of sample 1");
    write_npy("y.npy", "<i2", "3,", (int16_t[]){0, 1, -2}, 6);
    ASSERT_FAILS(try_open("images", options), CONVAE_ERROR_FORMAT, "is -2");
    write_npy("y.npy", "<u8", "3,", (uint64_t[]){0, 1, UINT64_MAX}, 24);
    ASSERT_FAILS(try_open("images", options), CONVAE_ERROR_LIMIT, "sample 2");
    write_npy("y.npy", "|u1", "3, 2", "\1\0\1\0\0\1", 6);
    ASSERT_FAILS(try_open("images", options), CONVAE_ERROR_FORMAT, "one-hot");
    write_idx_labels("y.npy", 4, 0);
    ASSERT_FAILS(try_open("images", options), CONVAE_ERROR_FORMAT, "4 labels, but the data has 3");
}
END_TEST

START_TEST(targets_must_match_and_have_a_scale)
{
    write_idx_images("images", 3, 0);
    const convae_dataset_options options = {.targets = "t.npy"};
    write_npy("t.npy", "<f4", "3,", (float[3]){}, 12);
    ASSERT_OK(try_open("images", options));
    write_npy("t.npy", "<f4", "2,", (float[2]){}, 8);
    ASSERT_FAILS(try_open("images", options), CONVAE_ERROR_ARGUMENT, "t.npy has 2 targets");
    write_npy("t.npy", "<i4", "3,", (int32_t[3]){}, 12);
    ASSERT_FAILS(try_open("images", options), CONVAE_ERROR_FORMAT, "give classes as labels");
}
END_TEST

START_TEST(a_cifar_batch_is_labels_and_planes)
{
    static uint8_t records[2 * 3074];
    static float wanted[2 * 3072];
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        records[i + 1 + i / 3072] = (uint8_t)(i % 251);
        wanted[i] = (float)(i % 251) / 255;
    }
    write_file("some.BIN", records, 2 * 3073);
    assert_reads_as("some.BIN", (convae_shape){3, 32, 32}, wanted, COUNT_OF(wanted));
    records[3073] = 10;
    write_file("some.bin", records, 2 * 3073);
    ASSERT_FAILS(try_open("some.bin", DEFAULTS), CONVAE_ERROR_FORMAT, "sample 1 (from 0) is 10");
    write_file("some.bin", records, 5000);
    ASSERT_FAILS(try_open("some.bin", DEFAULTS), CONVAE_ERROR_FORMAT, "some.bin is cut short");
    write_file("some.bin", records, sizeof records);
    ASSERT_FAILS(try_open("some.bin", DEFAULTS), CONVAE_ERROR_FORMAT, "CIFAR-100");
}
END_TEST

START_TEST(tensors_are_saved_as_numpy_saves_them)
{
    const convae_shape shape = {2, 3, 4};
    float *values = random_floats(&(struct random){1}, 120);
    convae_tensor *tensor = nullptr;
    ASSERT_OK(convae_tensor_wrap(sandbox, 5, &shape, values, &tensor));
    ASSERT_OK(convae_tensor_save(tensor, 3, "maps.npy"));
    ASSERT_OK(convae_tensor_save(tensor, 1, "flat.npy"));
    assert_reads_as("maps.npy", shape, values, 120);
    assert_reads_as("flat.npy", (convae_shape){24, 1, 1}, values, 120);

    static const char start[] =
        "\x93NUMPY\1\0v\0{'descr': '<f4', 'fortran_order': False, 'shape': (5, 24), }  ";
    size_t length;
    char *bytes = read_file("flat.npy", &length);
    ck_assert(length == 128 + 480 && bytes[127] == '\n');
    ck_assert_mem_eq(bytes, start, sizeof start - 1);
    free(bytes);
    free(values);
    convae_tensor_free(tensor);
}
END_TEST

START_TEST(a_changed_header_is_read_or_refused_by_name)
{
    write_npy("0", "<f8", "2, 3, 2", (double[12]){}, 96);
    write_idx_images("1", 12, 0);
    struct random random = {3};
    for (int trial = 0; trial < 1000; trial++) {
        size_t length;
        char *bytes = read_file(trial % 2 ? "1" : "0", &length);
        bytes[random_below(&random, trial % 2 ? 16 : 80)] = (char)random_bits(&random);
        write_file("changed", bytes, length);
        if (try_open("changed", DEFAULTS) != CONVAE_OK)
            ck_assert_ptr_nonnull(strstr(convae_last_error(), "changed"));
        free(bytes);
    }
    ck_assert_uint_lt(largest_allocation(), 1 << 20);
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_loop_test(tests, every_type_reads_in_both_byte_orders, 0, COUNT_OF(numbers));
    tcase_add_loop_test(tests, fortran_order_is_put_right, 1, 4);
    tcase_add_test(tests, bad_arrays_name_the_file_and_the_cause);
    tcase_add_test(tests, other_files_are_named_for_what_they_are);
    tcase_add_test(tests, gzip_is_held_to_its_checksum_and_to_a_ratio);
    tcase_add_test(tests, labels_are_whole_numbers_of_any_type);
    tcase_add_test(tests, targets_must_match_and_have_a_scale);
    tcase_add_test(tests, a_cifar_batch_is_labels_and_planes);
    tcase_add_test(tests, tensors_are_saved_as_numpy_saves_them);
    tcase_add_test(tests, a_changed_header_is_read_or_refused_by_name);
}
