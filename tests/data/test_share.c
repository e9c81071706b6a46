/* One process's share of the data, against the whole of it. */
#include "data/handle.h"
#include "support/image_checks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLES = 11,
    PIXELS = 16,
    RECORD_BYTES = 1 + 3 * 32 * 32,
};

/* Only the last sample has the highest class, so all other shares lack it. */
static uint8_t label_of(size_t sample)
{
    return sample + 1 == SAMPLES ? 7 : sample % 2;
}

static void write_batch(const char *path, size_t first, size_t end)
{
    static uint8_t records[SAMPLES][RECORD_BYTES];
    for (size_t sample = first; sample < end; sample++) {
        for (size_t i = 0; i < RECORD_BYTES; i++)
            records[sample][i] = i ? (uint8_t)noise_at(i, sample, UINT8_MAX) : label_of(sample);
    }
    write_file(path, records[first], (end - first) * RECORD_BYTES);
}

static void write_image_and_row(size_t sample, const uint8_t *pixels, FILE *rows)
{
    char path[32], file[16 + PIXELS] = "P5 4 4 255 ";
    const size_t header = strlen(file);
    memcpy(file + header, pixels, PIXELS);
    snprintf(path, sizeof path, "images/class%d/%02zu.pgm", label_of(sample), sample);
    write_file(path, file, header + PIXELS);
    for (size_t i = 0; i < PIXELS; i++)
        fprintf(rows, "%d,", pixels[i]);
    fprintf(rows, "class%d\n", label_of(sample));
}

static void write_sources(void)
{
    uint8_t bytes[SAMPLES][PIXELS], labels[SAMPLES];
    double turned[PIXELS][SAMPLES];
    FILE *rows = fopen("rows.csv", "w");
    ck_assert_ptr_nonnull(rows);
    for (size_t sample = 0; sample < SAMPLES; sample++) {
        for (size_t i = 0; i < PIXELS; i++)
            turned[i][sample] = bytes[sample][i] = (uint8_t)noise_at(i, sample, UINT8_MAX);
        labels[sample] = label_of(sample);
        write_image_and_row(sample, bytes[sample], rows);
    }
    fclose(rows);
    write_npy("bytes.npy.gz", "|u1", "11, 4, 4", bytes, sizeof bytes);
    write_npy("labels.npy", "|u1", "11,", labels, sizeof labels);
    write_npy_as("turned.npy", 1, "{'descr': '<f8', 'fortran_order': True, 'shape': (11, 16)}",
                 turned, sizeof turned);
    write_idx_images("idx/train-images-idx3-ubyte", SAMPLES, 1);
    write_idx_labels("idx/train-labels-idx1-ubyte", SAMPLES, 0);
    write_batch("cifar/data_batch_1.bin", 0, 1);
    write_batch("cifar/data_batch_2.bin", 1, SAMPLES);
}

static const struct {
    const char *path, *labels, *targets;
} sources[] = {
    {.path = "images"},
    {.path = "rows.csv"},
    {.path = "idx"},
    {.path = "cifar"},
    {"bytes.npy.gz", .labels = "labels.npy"},
    {"turned.npy", .labels = "labels.npy"},
    {"bytes.npy.gz", .targets = "images"},
};

static void assert_same_values(const struct sample_list *part, size_t place,
                               const struct sample_list *whole, size_t sample)
{
    const struct sample got = list_sample(part, place), wanted = list_sample(whole, sample);
    ck_assert(shape_equal(got.shape, wanted.shape) && got.type == wanted.type);
    ck_assert_mem_eq(got.values, wanted.values, sample_bytes(wanted));
}

static void assert_is_share(const convae_dataset *part, const convae_dataset *whole, size_t share,
                            size_t shares)
{
    size_t place = 0;
    for (size_t sample = share; sample < SAMPLES; sample += shares, place++) {
        assert_same_values(&part->inputs, place, &whole->inputs, sample);
        if (data_info_of(whole).has_targets)
            assert_same_values(&part->targets, place, &whole->targets, sample);
        ck_assert_int_eq(part->labels[place], whole->labels[sample]);
        ck_assert_pstr_eq(convae_dataset_file(part, place), convae_dataset_file(whole, sample));
        ck_assert_pstr_eq(convae_dataset_text(part, place), convae_dataset_text(whole, sample));
    }
    ck_assert_uint_eq(data_info_of(part).samples, place);
    ck_assert_uint_eq(data_info_of(part).classes, data_info_of(whole).classes);
    ck_assert_uint_eq(part->class_name_count, whole->class_name_count);
    for (size_t i = 0; i < whole->class_name_count; i++)
        ck_assert_str_eq(part->class_names[i], whole->class_names[i]);
}

static size_t bytes_held(const convae_dataset *dataset)
{
    size_t bytes = 0;
    for (size_t i = 0; i < dataset->inputs.store_count; i++)
        bytes += dataset->inputs.stores[i]->own.claimed;
    return bytes;
}

START_TEST(a_share_has_its_samples_and_all_the_classes)
{
    write_sources();
    convae_dataset_options options = {sizeof options, .labels = sources[_i].labels,
                                      .targets = sources[_i].targets};
    convae_dataset *whole, *part;
    ASSERT_OK(convae_dataset_open(sandbox, sources[_i].path, &options, &whole));
    for (options.shares = 1; options.shares <= SAMPLES; options.shares++) {
        for (options.share = 0; options.share < options.shares; options.share++) {
            ASSERT_OK(convae_dataset_open(sandbox, sources[_i].path, &options, &part));
            assert_is_share(part, whole, options.share, options.shares);
            ck_assert_uint_eq(bytes_held(part), bytes_held(whole) / SAMPLES * part->count);
            convae_dataset_free(part);
        }
    }
    convae_dataset_free(whole);
}
END_TEST

START_TEST(the_images_of_other_shares_are_not_decoded)
{
    write_sources();
    write_text("images/class0/02.pgm", "damaged");
    convae_dataset_options options = {.shares = 2};
    ASSERT_OK(try_open("images", options));
    options.share = 1;
    ASSERT_FAILS(try_open("images", options), CONVAE_ERROR_FORMAT, "02.pgm");
}
END_TEST

START_TEST(impossible_shares_are_refused)
{
    write_sources();
    const char *path = sources[_i].path;
    ASSERT_FAILS(try_open(path, (convae_dataset_options){.share = 1}), CONVAE_ERROR_ARGUMENT,
                 "no share 1 (from 0) among 1");
    const uint32_t shares[][2] = {{0, SAMPLES + 1}, {SAMPLES, SAMPLES + 1}, {1 << 30, UINT32_MAX}};
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        const convae_dataset_options options = {.share = shares[i][0], .shares = shares[i][1]};
        ASSERT_FAILS(try_open(path, options), CONVAE_ERROR_ARGUMENT,
                     "11 samples, which are too few");
    }
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_loop_test(tests, a_share_has_its_samples_and_all_the_classes, 0, COUNT_OF(sources));
    tcase_add_test(tests, the_images_of_other_shares_are_not_decoded);
    tcase_add_loop_test(tests, impossible_shares_are_refused, 0, COUNT_OF(sources));
}
