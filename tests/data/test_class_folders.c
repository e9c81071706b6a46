/* Splits and classes from the folders that images lie in, and targets from their names. */
#include "core/sizes.h"
#include "data/dataset.h"
#include "support/data_files.h"
#include "support/harness.h"
#include "support/sandbox.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The files in the order of their bytes, and the class of each that the train or test split has. */
struct layout {
    const char *files, *classes;
};

static const struct layout layouts[] = {
    {"cat/1 cat/2 dog/1", "cat cat dog"},
    {"Train/cat/1 Train/dog/1 test/bird/1", "cat dog"},
    {"cat/test/1 cat/train/1 dog/train/1", "cat dog"},
    {"pets/cat/day1/1 pets/dog/day1/1 pets/dog/day2/1", "cat dog dog"},
    {"cat/images/1 dog/images/1", "cat dog"},
    {"Unlabeled/1 cat/1 dog/1 loose", "- cat dog -"},
    {"ground_truth/crack/1 test/crack/1 train/good/1 train/good/2", "good good"},
    {"labelled/cat/1 labelled/dog/1 unlabelled/1", "cat dog -"},
    {"loose pets/cat/1 pets/dog/1", "- cat dog"},
    {"drawings/1 photos/1", "drawings photos"},
    {"bus/1 car/1 train/1", "bus car train"},
    {"failed_test/1 passed_test/1 unclear/1", "failed_test passed_test unclear"},
    {"extra/1 train/1 val/1", "-"},
    {"caf\xe9/1 tea/1", "caf%E9 tea"},
    {"images/1 images/2", "- -"},
    {"1 2", "- -"},
    {"Cat/1 cat/1", "Cat cat"},
    {"test/bus/1 test/train/1 train/bus/1 train/train/1", "bus train"},
    {"test/beaker/1 train/beaker/1 train/test_tube/1", "beaker test_tube"},
    {"train/bus/a/1 train/train/a/1 val/bus/1 val/train/1", "bus train"},
    {"train/beaker/1 train/test/1", "beaker test"},
    {"bus/test/1 bus/train/1 train/test/1 train/train/1", "bus train"},
    {"beaker/1 flask/1 test_tube/1", "beaker flask test_tube"},
    {"beaker/a/1 test_tube/a/1", "beaker test_tube"},
    {"bullet_train/1 bus/1 test_tube/1", "bullet_train bus test_tube"},
    {"images/bus/1 images/car/1 images/train/1", "bus car train"},
    {"bus/1 car/1 loose train/1 unlabelled/1", "bus car - train -"},
    {"cat/1 dog/1 test/1", "cat dog"},
    {"seg_pred/1 seg_test/cat/1 seg_train/cat/1 seg_train/dog/1", "cat dog"},
    {"test_v1/cat/1 train_v2/cat/1 train_v2/dog/1", "cat dog"},
    {"test_run/test/cat/1 test_run/train/cat/1 test_run/train/dog/1", "cat dog"},
    {"ground_truth/crack/1 train/good/1", "good"},
    {"test1/1 train/1", "-"},
    {"test/cat/1 train/cat/1 train/dog/1 unlabelled/1", "cat dog -"},
    {"UNLABELED/a/1 train/cat/1 train/dog/1", "- cat dog"},
    {"train/cat/1 train/dog/1 unlabeled_images/1 val/cat/1", "cat dog -"},
    {"labelled/test/cat/1 labelled/train/cat/1 labelled/train/dog/1 unlabelled/1", "cat dog -"},
    {"cat/train/1 cat/unlabelled/1 dog/train/1", "cat - dog"},
    {"labelled_jar/1 unlabelled_jar/1", "labelled_jar unlabelled_jar"},
    {"cars_train/a/1 cars_train/b/1 samples/1", "a b"},
    {"cars_train/a/1 cars_train/b/1 samples/1 test_x/a/1", "a b"},
    {"mnist_train/a/1 mnist_train/b/1 samples/1 test/1", "a b"},
    {"PrivateTest/c/1 PublicTest/c/1 Training/a/1 Training/b/1", "a b"},
    {"UnLabelled/1 train/a/1 train/b/1", "- a b"},
    {"train/a/1 train/b/1 val_a/c/1 val_b/c/1", "a b"},
};

static const struct layout test_layouts[] = {
    {"PrivateTest/c/1 PublicTest/d/1 Training/a/1", "c d"},
    {"train/a/1 train/b/1 unlabelled/1", "-"},
    {"test/bus/1 test/train/1 train/bus/1 train/train/1", "bus train"},
    {"test/beaker/1 train/beaker/1 train/test_tube/1", "beaker"},
    {"bus/test/1 bus/train/1 train/test/1 train/train/1 train/train/2", "bus train"},
    {"beaker/1 flask/1 test_tube/1", "beaker flask test_tube"},
    {"ground_truth/crack/1 test/crack/1 test/good/1 train/good/1", "crack good"},
    {"test/cat/1 train/cat/1 unlabelled/1", "cat"},
    {"train/bus/1 unlabelled/1 val/bus/1 val/train/1", "bus train"},
    {"cat/1 dog/1 unlabelled/1", "cat dog -"},
};

/* Each image's one pixel is its place in `files`. */
static void write_images_in(const char *folder, const char *files)
{
    char image[] = "P5\n1 1\n255\n\0";
    for (size_t length; *files; files += length + (files[length] == ' ')) {
        char path[64];
        length = strcspn(files, " ");
        snprintf(path, sizeof path, "%s/%.*s.pgm", folder, (int)length, files);
        write_file(path, image, sizeof image - 1);
        image[sizeof image - 2]++;
    }
}

static void write_images(const char *files)
{
    write_images_in("data", files);
}

static void assert_classes(convae_split split, const char *classes)
{
    const convae_dataset_options options = {.size = sizeof options, .split = split};
    convae_dataset *data;
    ASSERT_OK(convae_dataset_open(sandbox, "data", &options, &data));
    char found[64] = "";
    for (size_t i = 0; i < data_info_of(data).samples; i++) {
        const char *text = convae_dataset_text(data, i);
        const size_t length = strlen(found);
        snprintf(found + length, sizeof found - length, "%s%s", i ? " " : "", text ? text : "-");
    }
    ck_assert_str_eq(found, classes);
    convae_dataset_free(data);
}

START_TEST(the_outermost_folder_that_differs_is_the_class)
{
    write_images(layouts[_i].files);
    assert_classes(CONVAE_SPLIT_TRAIN, layouts[_i].classes);
}
END_TEST

START_TEST(the_test_split_has_its_own_images_and_all_of_them)
{
    write_images(test_layouts[_i].files);
    assert_classes(CONVAE_SPLIT_TEST, test_layouts[_i].classes);
}
END_TEST

static const char *const unclear_layouts[] = {"car/1 train/1", "bus/a/1 car/a/1 train/a/1",
                                              "bullet_train/1 test_tube/1",
                                              "bullet_train/a/1 bus/1 car/1"};

START_TEST(a_folder_that_could_be_a_split_or_a_class_is_named)
{
    write_images(unclear_layouts[_i]);
    ASSERT_FAILS(try_open("data", DEFAULTS), CONVAE_ERROR_FORMAT,
                 "train/ could be a split, or a class");
}
END_TEST

START_TEST(a_split_that_is_named_as_the_data_holds_classes)
{
    write_images(_i ? "train/car/1 train/train/1" : "train/car/1 train/test/1");
    convae_dataset *data;
    ASSERT_OK(convae_dataset_open(sandbox, "data/train", nullptr, &data));
    ck_assert(data_info_of(data).labelled == 2 && data_info_of(data).classes == 2);
    convae_dataset_free(data);
}
END_TEST

START_TEST(only_some_labels_are_kept)
{
    write_images("a/1 a/2 a/3 b/1 b/2 b/3");
    convae_dataset *data, *kept, *none;
    ASSERT_OK(convae_dataset_open(sandbox, "data", nullptr, &data));
    ASSERT_OK(convae_dataset_keep_labels(data, 2, 1, &kept));
    ASSERT_OK(convae_dataset_keep_labels(data, 0, 1, &none));
    const convae_dataset_info info = data_info_of(kept);
    ck_assert(info.samples == 6 && info.labelled == 2 && info.classes == 2);
    ck_assert(data_info_of(none).samples == 6 && data_info_of(none).labelled == 0);
    convae_dataset_free(none);
    convae_dataset_free(kept);
    convae_dataset_free(data);
}
END_TEST

START_TEST(part_numbers_are_names)
{
    write_images(_i ? "007/1 012/1" : "100234/1 100987/1");
    convae_dataset *data;
    ASSERT_OK(convae_dataset_open(sandbox, "data", nullptr, &data));
    ck_assert_uint_eq(data_info_of(data).classes, 2);
    convae_dataset_free(data);
}
END_TEST

/* The inputs in the order of their bytes, and the target of each. */
static const char *const pairs[][2] = {
    {"cam1_10_noisy cam1_11_noisy cam1_1_noisy cam1_2_noisy", "cam1_10 cam1_11 cam1_1 cam1_2"},
    {"img10_noisy img1_noisy img2_noisy", "img10 img1 img2"},
    {"img10_sigma25 img1_sigma25 img2_sigma25", "img10 img1 img2"},
    {"img10_sigma15 img1_sigma50 img2_sigma25", "img10 img1 img2"},
    {"10_iso800 1_iso3200", "10_iso100 1_iso200"},
    {"sigma25_10 sigma25_2", "10 2"},
    {"10 8", "10 08"},
    {"a_b_noisy a_noisy b_noisy", "a_b a b"},
    {"abnoisy anoisy", "ab a"},
    {"a a_b", "a_clean a_b_clean"},
    {"01 1 A a-1 a a_1", "01 1 A a-1 a a_1"},
    {"s10/1_noisy s2/10_noisy s2/1_noisy", "s10/1 s2/10 s2/1"},
    {"left right", "one two"},
    {"day1/1 day1/2 day2/3", "1 2 3"},
    {"day1/b day2/a", "b a"},
    {"s1/noisy s2/noisy", "s1 s2"},
};

static void assert_paired(uint32_t share, uint32_t shares)
{
    const convae_dataset_options options = {
        .size = sizeof options, .targets = "clean", .share = share, .shares = shares};
    convae_dataset *data, *targets;
    ASSERT_OK(convae_dataset_open(sandbox, "data", &options, &data));
    ASSERT_OK(dataset_of_targets(data, &targets));
    float *ours = samples_of(data, (convae_shape){1, 1, 1});
    float *theirs = samples_of(targets, (convae_shape){1, 1, 1});
    for (size_t i = 0; i < data_info_of(data).samples; i++) {
        ck_assert_float_eq_tol(ours[i] * 255, (float)(share + i * shares), 1e-3F);
        ck_assert_float_eq(theirs[i], ours[i]);
    }
    free(ours);
    free(theirs);
    convae_dataset_free(targets);
    convae_dataset_free(data);
}

START_TEST(one_image_gets_the_one_target_under_any_name)
{
    write_images("25_noisy");
    write_images_in("clean", "01_clean");
    assert_paired(0, 1);
}
END_TEST

START_TEST(each_image_keeps_its_place_and_gets_its_target)
{
    write_images(pairs[_i][0]);
    write_images_in("clean", pairs[_i][1]);
    assert_paired(0, 1);
    assert_paired(1, 2);
}
END_TEST

static const char *const mismatches[][3] = {
    {"0 1 2", "1 2 3", "0.pgm would get the target 1.pgm"},
    {"c1_1_noisy c1_2_noisy c2_1_noisy", "c1_1 c1_3 c2_1", "c1_2_noisy.pgm would get the target"},
    {"a b c d", "c d e f", "c.pgm would get the target e.pgm"},
    {"a_b_sigma15 a_sigma25 c_sigma25", "a a_b c", "a_b_sigma15.pgm would get the target a.pgm"},
};

START_TEST(targets_that_do_not_pair_up_are_refused)
{
    write_images(mismatches[_i][0]);
    write_images_in("clean", mismatches[_i][1]);
    ASSERT_FAILS(try_open("data", (convae_dataset_options){.targets = "clean"}),
                 CONVAE_ERROR_FORMAT, mismatches[_i][2]);
}
END_TEST

static convae_status open_data(void)
{
    return try_open("data", DEFAULTS);
}

static convae_status open_pairs(void)
{
    return try_open("data", (convae_dataset_options){.targets = "data"});
}

START_TEST(failures_leak_nothing)
{
    write_images("a/1 b/1");
    fail_each_allocation(open_data);
    fail_each_allocation(open_pairs);
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_loop_test(tests, the_outermost_folder_that_differs_is_the_class, 0,
                        COUNT_OF(layouts));
    tcase_add_loop_test(tests, the_test_split_has_its_own_images_and_all_of_them, 0,
                        COUNT_OF(test_layouts));
    tcase_add_loop_test(tests, a_folder_that_could_be_a_split_or_a_class_is_named, 0,
                        COUNT_OF(unclear_layouts));
    tcase_add_loop_test(tests, a_split_that_is_named_as_the_data_holds_classes, 0, 2);
    tcase_add_test(tests, only_some_labels_are_kept);
    tcase_add_loop_test(tests, part_numbers_are_names, 0, 2);
    tcase_add_test(tests, one_image_gets_the_one_target_under_any_name);
    tcase_add_loop_test(tests, each_image_keeps_its_place_and_gets_its_target, 0, COUNT_OF(pairs));
    tcase_add_loop_test(tests, targets_that_do_not_pair_up_are_refused, 0, COUNT_OF(mismatches));
    tcase_add_test(tests, failures_leak_nothing);
}
