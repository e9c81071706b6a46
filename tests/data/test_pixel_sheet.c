/* CSV files with one sample to a row. */
#include "data/dataset.h"
#include "support/data_files.h"
#include "support/harness.h"
#include "support/sandbox.h"
#include "tensor/shape.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROWS = 5,
    SIDE = 6,
    PIXELS = SIDE * SIDE,
};

/* How a person or a program might save the same five images. */
static const struct style {
    const char *top, *separator, *line_end;
    const char *label_heading, *pixel_heading; /* No header if NULL. */
    bool label_is_last, has_index;
} styles[] = {
    {"", ",", "\n", .label_heading = "label", "pixel"},
    {"", ",", "\n", .label_heading = nullptr},
    {"", " ", "\n", .label_is_last = true},
    {"\xEF\xBB\xBF", ";", "\r\n", .label_heading = "CLASS", "p"},
    {"Digits, May 2026\r\r", "\t", "\r", "Label", "", .label_is_last = true},
    {"Scans;;;\n", ";", "\n;;;\n\n", .label_heading = "target", "x"},
    {"", ",", "\n", "y", "", .label_is_last = true, .has_index = true},
    {"", ", ", "\n", .label_heading = "Ziffer", "p"},
};

static int pixel_at(int row, int index)
{
    return (row * 59 + index * index * 7) % 256;
}

static void write_row(FILE *file, const struct style *style, int row)
{
    char label[16];
    snprintf(label, sizeof label, "%d", row % 3);
    const char *cell = row < 0 ? style->label_heading : label;
    if (style->has_index)
        fprintf(file, "%.*d%s", row >= 0, row < 0 ? 0 : row, style->separator);
    if (!style->label_is_last)
        fprintf(file, "%s%s", cell, style->separator);
    for (int i = 0; i < PIXELS; i++)
        fprintf(file, "%s%s%d", i ? style->separator : "", row < 0 ? style->pixel_heading : "",
                row < 0 ? i : pixel_at(row, i));
    if (style->label_is_last)
        fprintf(file, "%s%s", style->separator, cell);
    fputs(style->line_end, file);
}

static void write_sheet(const char *path, const struct style *style)
{
    write_text(path, style->top);
    FILE *file = fopen(path, "a");
    ck_assert_ptr_nonnull(file);
    for (int row = style->label_heading ? -1 : 0; row < ROWS; row++)
        write_row(file, style, row);
    fclose(file);
}

START_TEST(every_style_gives_the_same_images_and_labels)
{
    write_sheet("data/digits_train.csv", &styles[_i]);
    write_text("data/digits_test.csv", "");
    convae_dataset *data;
    convae_tensor *images;
    int32_t labels[ROWS];
    ASSERT_OK(convae_dataset_open(sandbox, "data", nullptr, &data));
    ck_assert_uint_eq(data_info_of(data).samples, ROWS);
    ck_assert(shape_equal(data_info_of(data).shape, (convae_shape){1, SIDE, SIDE}));
    ASSERT_OK(convae_tensor_new(sandbox, ROWS, &(convae_shape){1, SIDE, SIDE}, &images));
    ASSERT_OK(convae_dataset_read(data, 0, images, labels));
    for (int i = 0; i < ROWS * PIXELS; i++) {
        ck_assert_int_eq(labels[i / PIXELS], i / PIXELS % 3);
        ck_assert_float_eq_tol(255 * convae_tensor_values(images)[i],
                               (float)pixel_at(i / PIXELS, i % PIXELS), 1e-3F);
    }
    convae_tensor_free(images);
    convae_dataset_free(data);
}
END_TEST

static int ramp(int channel, int pixel)
{
    return 70 * channel + 3 * (pixel / SIDE) + 15 * (pixel % SIDE);
}

START_TEST(colours_may_lie_in_planes_or_together)
{
    FILE *file = fopen("rgb.csv", "w");
    ck_assert_ptr_nonnull(file);
    for (int i = 0; i < 3 * PIXELS; i++)
        fprintf(file, "%d,", _i ? ramp(i % 3, i / 3) : ramp(i / PIXELS, i % PIXELS));
    fputs("cat\n", file);
    fclose(file);
    convae_dataset *data;
    ASSERT_OK(convae_dataset_open(sandbox, "rgb.csv", nullptr, &data));
    ck_assert_str_eq(convae_dataset_text(data, 0), "cat");
    float *values = samples_of(data, (convae_shape){3, SIDE, SIDE});
    for (int i = 0; i < 3 * PIXELS; i++)
        ck_assert_float_eq_tol(255 * values[i], (float)ramp(i / PIXELS, i % PIXELS), 1e-3F);
    free(values);
    convae_dataset_free(data);
}
END_TEST

START_TEST(other_numbers_are_features_as_they_are)
{
    write_text("a.csv", "id;length;width;class\n1;5,5;-2;iris\n2;300;1e-1;\n");
    convae_dataset *data;
    ASSERT_OK(convae_dataset_open(sandbox, "a.csv", nullptr, &data));
    ck_assert_uint_eq(data_info_of(data).labelled, 1);
    float *values = samples_of(data, (convae_shape){2, 1, 1});
    assert_close(values, (float[]){5.5F, -2, 300, 0.1F}, 4, 0, "features");
    free(values);
    convae_dataset_free(data);
}
END_TEST

START_TEST(a_fraction_a_file_name_and_a_float_label_change_nothing)
{
    write_text("a.csv", "label,file,a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p\n"
                        "5.000000000000000000e+00,1.png,255,25.5,0,0,0,0,0,0,0,0,0,0,0,0,0,0\n");
    convae_dataset *data;
    ASSERT_OK(convae_dataset_open(sandbox, "a.csv", nullptr, &data));
    ck_assert_uint_eq(data_info_of(data).classes, 6);
    float *values = samples_of(data, (convae_shape){1, 4, 4});
    assert_close(values, (float[]){1, 0.1F, 0}, 3, 1e-6, "pixels");
    free(values);
    convae_dataset_free(data);
}
END_TEST

START_TEST(labels_from_an_array_replace_the_names_in_a_column)
{
    write_text("a.csv", "a,b,label\n1,2,cat\n3,4,dog\n");
    write_npy("y.npy", "|u1", "2,", (uint8_t[]){1, 0}, 2);
    const convae_dataset_options options = {.size = sizeof options, .labels = "y.npy"};
    convae_dataset *data;
    convae_network *network;
    ASSERT_OK(convae_dataset_open(sandbox, "a.csv", &options, &data));
    ASSERT_OK(convae_network_parse(sandbox, "input 2x1x1; dense 2; softmax", 0, &network));
    ASSERT_OK(convae_network_set_class_names(network, (const char *[]){"cat", "dog"}, 2));
    ASSERT_OK(dataset_take_classes(data, network));
    ck_assert_int_eq(dataset_label(data, 0), 1);
    ck_assert_ptr_null(convae_dataset_text(data, 0));
    convae_network_free(network);
    convae_dataset_free(data);
}
END_TEST

static const struct {
    const char *text, *words;
} bad[] = {
    {"a,b,label\n1,2,0\n1,x,0\n", "row 3 has \"x\" in column 2"},
    {"a,b,c,label\n1,2,3,0\n\n1,2\n", "row 4 has \"\" in column 3"},
    {"a,b,label\n1,nan,0\n", "not a number"},
    {"1,2,3\n4,5,6\n", "not clear which"},
    {"label,a,class\n1,2,3\n", "both headed"},
    {"a,b,label\n", "no row of numbers"},
    {"", "no row of numbers"},
};

START_TEST(trouble_is_named)
{
    write_text("a.csv", bad[_i].text);
    ASSERT_FAILS(try_open("a.csv", DEFAULTS), CONVAE_ERROR_FORMAT, bad[_i].words);
}
END_TEST

static convae_status open_sheet(void)
{
    return try_open("a.csv", DEFAULTS);
}

START_TEST(refused_memory_leaks_nothing)
{
    write_sheet("a.csv", &styles[1]);
    fail_each_allocation(open_sheet);
}
END_TEST

START_TEST(marks_for_missing_values_are_classes_only_among_words)
{
    write_text("a.csv", "a,label\n1,NA\n1,n/a\n1,#N/A\n1,nan\n1,NULL\n1,None\n1,?\n1,4\n1,\n1,0\n");
    write_text("b.csv", "a,label\n1,None\n1,4\n1,many\n");
    convae_dataset *data;
    ASSERT_OK(convae_dataset_open(sandbox, _i ? "b.csv" : "a.csv", nullptr, &data));
    ck_assert_uint_eq(data_info_of(data).labelled, _i ? 3 : 2);
    ck_assert_uint_eq(data_info_of(data).classes, _i ? 3 : 5);
    ck_assert_pstr_eq(convae_dataset_text(data, 0), _i ? "None" : nullptr);
    convae_dataset_free(data);
}
END_TEST

START_TEST(a_separate_accent_is_pointed_out)
{
    const char *const spellings[] = {"caf\u00E9", "cafe\u0301"};
    write_text("a.csv", _i ? "a,label\n1,caf\u00E9\n" : "a,label\n1,cafe\u0301\n");
    convae_dataset *data;
    convae_network *network;
    ASSERT_OK(convae_dataset_open(sandbox, "a.csv", nullptr, &data));
    ASSERT_OK(convae_network_parse(sandbox, "input 1x1x1; dense 2; softmax", 0, &network));
    ASSERT_OK(convae_network_set_class_names(network, (const char *[]){"bar", spellings[_i]}, 2));
    ASSERT_FAILS(dataset_take_classes(data, network), CONVAE_ERROR_ARGUMENT, "a separate accent");
    convae_network_free(network);
    convae_dataset_free(data);
}
END_TEST

START_TEST(an_endless_line_is_refused)
{
    static char commas[17 << 20];
    write_file("a.csv", memset(commas, ',', sizeof commas), sizeof commas);
    ASSERT_FAILS(try_open("a.csv", DEFAULTS), CONVAE_ERROR_LIMIT, "a line that is longer");
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_loop_test(tests, every_style_gives_the_same_images_and_labels, 0, COUNT_OF(styles));
    tcase_add_loop_test(tests, colours_may_lie_in_planes_or_together, 0, 2);
    tcase_add_test(tests, other_numbers_are_features_as_they_are);
    tcase_add_test(tests, a_fraction_a_file_name_and_a_float_label_change_nothing);
    tcase_add_test(tests, labels_from_an_array_replace_the_names_in_a_column);
    tcase_add_loop_test(tests, trouble_is_named, 0, COUNT_OF(bad));
    tcase_add_test(tests, refused_memory_leaks_nothing);
    tcase_add_loop_test(tests, marks_for_missing_values_are_classes_only_among_words, 0, 2);
    tcase_add_loop_test(tests, a_separate_accent_is_pointed_out, 0, 2);
    tcase_add_test(tests, an_endless_line_is_refused);
}
