/* Classes from the folders that images lie in. */
#include "core/sizes.h"
#include "support/data_files.h"
#include "support/harness.h"
#include "support/sandbox.h"

#include <stdio.h>
#include <string.h>

/* The files in the order of their bytes, and the class of each that the train split has. */
static const struct {
    const char *files, *classes;
} layouts[] = {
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
};

static void write_images(const char *files)
{
    for (size_t length; *files; files += length + (files[length] == ' ')) {
        char path[64];
        length = strcspn(files, " ");
        snprintf(path, sizeof path, "data/%.*s.pgm", (int)length, files);
        write_text(path, "P5\n1 1\n255\nx");
    }
}

START_TEST(the_outermost_folder_that_differs_is_the_class)
{
    write_images(layouts[_i].files);
    convae_dataset *data;
    ASSERT_OK(convae_dataset_open(sandbox, "data", nullptr, &data));
    char found[64] = "";
    for (size_t i = 0; i < data_info_of(data).samples; i++) {
        const char *text = convae_dataset_text(data, i);
        const size_t length = strlen(found);
        snprintf(found + length, sizeof found - length, "%s%s", i ? " " : "", text ? text : "-");
    }
    ck_assert_str_eq(found, layouts[_i].classes);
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

START_TEST(targets_that_sort_differently_are_refused)
{
    write_images("a/8 a/10 b/08 b/10");
    ASSERT_FAILS(try_open("data/a", (convae_dataset_options){.targets = "data/b"}),
                 CONVAE_ERROR_FORMAT, "10.pgm would get the target 08.pgm");
}
END_TEST

static convae_status open_data(void)
{
    return try_open("data", DEFAULTS);
}

START_TEST(failures_leak_nothing)
{
    write_images("a/1 b/1");
    fail_each_allocation(open_data);
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_loop_test(tests, the_outermost_folder_that_differs_is_the_class, 0,
                        COUNT_OF(layouts));
    tcase_add_test(tests, only_some_labels_are_kept);
    tcase_add_loop_test(tests, part_numbers_are_names, 0, 2);
    tcase_add_test(tests, targets_that_sort_differently_are_refused);
    tcase_add_test(tests, failures_leak_nothing);
}
