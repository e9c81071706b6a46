/* Data sets in folders, as people unpack and arrange them. */
#include "data/handle.h"
#include "support/data_files.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static convae_dataset *open_split(const char *path, convae_split split)
{
    const convae_dataset_options options = {sizeof options, .split = split};
    convae_dataset *dataset = nullptr;
    ASSERT_OK(convae_dataset_open(sandbox, path, &options, &dataset));
    return dataset;
}

static void assert_opens(const char *path, convae_split split, size_t samples, int32_t first_label)
{
    convae_dataset *dataset = open_split(path, split);
    ck_assert_uint_eq(data_info_of(dataset).samples, samples);
    ck_assert_int_eq(dataset_label(dataset, 0), first_label);
    convae_dataset_free(dataset);
}

/* Training images and labels, then test images and labels. */
static const char *const layouts[][4] = {
    {"d/train-images-idx3-ubyte", "d/train-labels-idx1-ubyte", "d/t10k-images-idx3-ubyte",
     "d/t10k-labels-idx1-ubyte"},
    {"d/train-images.idx3-ubyte.gz", "d/train-labels-idx1-ubyte", "d/test-images-idx3-ubyte",
     "d/t10k-labels.idx1-ubyte.gz"},
    {"d/TRAIN-IMAGES-IDX3-UBYTE.GZ", "d/Train_Labels.idx1_ubyte", "d/T10K-IMAGES.IDX3-UBYTE",
     "d/t10k-labels.idx1"},
    {"d/emnist-letters-train-images-idx3-ubyte.gz", "d/EMNIST-letters-train-labels-idx1-ubyte.gz",
     "d/emnist-letters-test-images-idx3-ubyte.gz", "d/emnist-letters-test-labels-idx1-ubyte.gz"},
    {"d/train-images-idx3-ubyte/train-images-idx3-ubyte",
     "d/train-labels-idx1-ubyte/train-labels.idx1-ubyte", "d/t10k-images.idx3-ubyte",
     "d/t10k-labels-idx1-ubyte/t10k-labels-idx1-ubyte"},
    {"d/MNIST/raw/train-images-idx3-ubyte", "d/MNIST/raw/train-labels-idx1-ubyte",
     "d/MNIST/raw/t10k-images-idx3-ubyte", "d/MNIST/raw/t10k-labels-idx1-ubyte"},
    {"d/train/images.idx", "d/train/labels.idx", "d/test/images.idx", "d/test/labels.idx"},
};

START_TEST(idx_layouts_give_each_split_its_labels)
{
    const char *const *paths = layouts[_i];
    write_idx_images(paths[0], 5, 0);
    write_idx_labels(paths[1], 5, 1);
    write_idx_images(paths[2], 3, 0);
    write_idx_labels(paths[3], 3, 7);
    write_text("d/README", "clutter");
    write_text("d/._train-images-idx3-ubyte", "clutter");
    write_text("d/weights.bin", "clutter");
    assert_opens("d", CONVAE_SPLIT_TRAIN, 5, 1);
    assert_opens("d/", CONVAE_SPLIT_TEST, 3, 7);
    assert_opens(paths[0], CONVAE_SPLIT_TEST, 5, 1);
    ck_assert_int_eq(chdir("d"), 0);
    assert_opens(paths[0] + 2, CONVAE_SPLIT_TRAIN, 5, 1);
    assert_opens(paths[2] + 2, CONVAE_SPLIT_TRAIN, 3, 7);
}
END_TEST

START_TEST(copies_are_one_data_set_but_rivals_are_named)
{
    write_idx_images("d/a/train-images-idx3-ubyte", 5, 0);
    write_idx_images("d/a/train-images.idx3-ubyte", 5, 0);
    write_text("d/a/train-images-idx3-ubyte.gz", "slower to read");
    write_idx_labels("d/a/other-train-labels-idx1-ubyte", 5, 0);
    assert_opens("d", CONVAE_SPLIT_TRAIN, 5, -1);

    write_idx_images("d/b/train-images-idx3-ubyte", 4, 0);
    ASSERT_FAILS(try_open("d", DEFAULTS), CONVAE_ERROR_FORMAT, "and d/b/train-images-idx3-ubyte;");
    write_idx_images("d/b/digits-train-images-idx3-ubyte", 4, 0);
    ASSERT_FAILS(try_open("d/b", DEFAULTS), CONVAE_ERROR_FORMAT, "d/b holds more than one");
    write_idx_images("d/train-images-idx3-ubyte", 2, 0);
    assert_opens("d", CONVAE_SPLIT_TRAIN, 2, -1);
}
END_TEST

START_TEST(a_missing_split_is_never_replaced_by_the_other)
{
    write_text("d/data_batch_1", "\x80\2 a pickle");
    ASSERT_FAILS(try_open("d", DEFAULTS), CONVAE_ERROR_FORMAT, "d holds no data");
    write_idx_labels("d/train-labels-idx1-ubyte", 5, 0);
    ASSERT_FAILS(try_open("d", DEFAULTS), CONVAE_ERROR_FORMAT, "labels, but no samples");
    write_idx_images("d/train-images-idx3-ubyte", 5, 0);
    const convae_dataset_options test = {.split = CONVAE_SPLIT_TEST};
    ASSERT_FAILS(try_open("d", test), CONVAE_ERROR_FORMAT, "d has no test split");
    write_idx_images("e/t10k-images-idx3-ubyte", 5, 0);
    ASSERT_FAILS(try_open("e", DEFAULTS), CONVAE_ERROR_FORMAT, "e has no train split");
}
END_TEST

START_TEST(npy_files_pair_up_only_in_a_folder)
{
    write_npy("d/X.npy", "|u1", "2, 1, 2", "abcd", 4);
    write_npy("d/y.npy", "|u1", "2,", "\4\5", 2);
    assert_opens("d", CONVAE_SPLIT_TEST, 2, 4);
    assert_opens("d/X.npy", CONVAE_SPLIT_TEST, 2, -1);
    write_npy("d/images.npy", "|u1", "2, 1, 2", "abcd", 4);
    ASSERT_FAILS(try_open("d", DEFAULTS), CONVAE_ERROR_FORMAT, "more than one data set");
    write_npy("d/x_train.npy", "|u1", "1, 1, 2", "ab", 2);
    write_npy("d/train_labels.npy", "|u1", "1,", "\6", 1);
    assert_opens("d", CONVAE_SPLIT_TRAIN, 1, 6);
}
END_TEST

static void write_cifar(void)
{
    static uint8_t record[3073];
    for (uint8_t batch = 1; batch <= 11; batch++) {
        char path[64];
        snprintf(path, sizeof path, "d/cifar-10-batches-bin/data_batch_%d.bin", batch);
        record[0] = batch % 3;
        write_file(path, record, sizeof record);
    }
    write_file("d/cifar-10-batches-bin/test_batch.bin", record, sizeof record);
    write_text("d/cifar-10-batches-bin/batches.meta.txt",
               "\xEF\xBB\xBFplane\r\n\r\n fire engine\t\rbird\n\n");
}

START_TEST(cifar_batches_join_in_their_order)
{
    write_cifar();
    assert_opens("d/cifar-10-batches-bin", CONVAE_SPLIT_TEST, 1, 2);
    assert_opens("d/cifar-10-batches-bin/data_batch_3.bin", CONVAE_SPLIT_TRAIN, 1, 0);
    convae_dataset *dataset = open_split("d", CONVAE_SPLIT_TRAIN);
    ck_assert_uint_eq(data_info_of(dataset).samples, 11);
    for (int sample = 0; sample < 11; sample++)
        ck_assert_int_eq(dataset_label(dataset, (size_t)sample), (sample + 1) % 3);
    const char *const *names = dataset->class_names;
    ck_assert_uint_eq(dataset->class_name_count, 3);
    ck_assert_str_eq(names[0], "plane");
    ck_assert_str_eq(names[1], "fire engine");
    convae_dataset_free(dataset);
}
END_TEST

static convae_status open_many_ways(void)
{
    const convae_status status = try_open("d", (convae_dataset_options){.targets = "t.npy"});
    return status == CONVAE_OK ? try_open(layouts[4][0] + 2, DEFAULTS) : status;
}

START_TEST(opening_survives_each_failed_allocation)
{
    write_cifar();
    write_npy("t.npy", "<f8", "11,", (double[11]){}, 88);
    write_idx_images(layouts[4][0] + 2, 5, 0);
    write_idx_labels(layouts[4][1] + 2, 5, 0);
    fail_each_allocation(open_many_ways);
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_loop_test(tests, idx_layouts_give_each_split_its_labels, 0, COUNT_OF(layouts));
    tcase_add_test(tests, copies_are_one_data_set_but_rivals_are_named);
    tcase_add_test(tests, a_missing_split_is_never_replaced_by_the_other);
    tcase_add_test(tests, npy_files_pair_up_only_in_a_folder);
    tcase_add_test(tests, cifar_batches_join_in_their_order);
    tcase_add_test(tests, opening_survives_each_failed_allocation);
}
