/* Sheets and charts, read back through libpng. */
#include "support/workshop.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static png_image sheet;
static uint8_t pixels[1300 * 1300 * 3];

static char path[32];

static const char *new_path(void)
{
    strcpy(path, "/tmp/convae-picture-XXXXXX");
    ck_assert_int_eq(close(mkstemp(path)), 0);
    return path;
}

/* Takes the status of a call that has drawn to new_path(). */
static void read_back(convae_status status)
{
    ASSERT_OK(status);
    sheet = (png_image){.version = PNG_IMAGE_VERSION};
    ck_assert(png_image_begin_read_from_file(&sheet, path));
    ck_assert_uint_le(PNG_IMAGE_SIZE(sheet), sizeof pixels);
    ck_assert(png_image_finish_read(&sheet, nullptr, pixels, 0, nullptr));
    ck_assert_int_eq(unlink(path), 0);
}

static void draw(const convae_network *network, const char *layer)
{
    read_back(convae_network_draw_filters(network, layer, new_path()));
}

static size_t count_shade(uint8_t shade)
{
    size_t count = 0;
    for (size_t i = 0; i < PNG_IMAGE_SIZE(sheet); i++)
        count += pixels[i] == shade;
    return count;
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
    draw(network, _i ? "t" : nullptr);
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
    ASSERT_FAILS(
        convae_network_draw_filters(make_network("input 1x2x2; relu"), nullptr, "unwritten"),
        CONVAE_ERROR_ARGUMENT, "no conv");
    ASSERT_FAILS(convae_network_draw_filters(network, nullptr, "no-such-folder/filters.png"),
                 CONVAE_ERROR_FILE, "no-such-folder");
}
END_TEST

static convae_dataset *dataset_of(size_t samples, convae_shape shape, const float *values,
                                  const int32_t *labels)
{
    convae_tensor *tensor = make_tensor(samples, shape);
    memcpy(convae_tensor_values(tensor), values, tensor_length(tensor) * sizeof(float));
    return make_dataset(tensor, labels);
}

START_TEST(rbf_codes_are_drawn_as_bitmaps)
{
    draw(make_network("input 84; rbf 10"), nullptr);
    ck_assert_uint_eq(sheet.width, 6 + 5 * (7 * 12 + 6));
    ck_assert_uint_eq(sheet.height, 6 + 2 * (12 * 12 + 6));
}
END_TEST

START_TEST(reconstructions_lie_under_their_samples_with_preprocessing_undone)
{
    convae_network *network = make_network("input 1x1x2; conv 1 1 bias=no name=c");
    ASSERT_OK(convae_network_set_array(network, "c.weight", (float[]){0.5F}, 1));
    ASSERT_OK(convae_network_set_preprocessing(network, (float[]){5}, (float[]){-3}, 1));
    const convae_shape shape = {1, 1, 2};
    const convae_dataset *data = dataset_of(1, shape, (float[]){0.2F, 1}, nullptr);
    convae_dataset *paired;
    ASSERT_OK(convae_dataset_with_targets(data, dataset_of(1, shape, (float[]){0, 0.6F}, nullptr),
                                          &paired));
    read_back(convae_network_draw_reconstructions(network, _i ? paired : data, 0, new_path()));
    convae_dataset_free(paired);
    /* Halving moves each pixel half the way to 0.6, which the preprocessing makes zero. */
    static const uint8_t wanted[] = {51, 255, 102, 204, 0, 153};
    const size_t rows = _i ? 3 : 2;
    for (size_t i = 0; i < 2 * rows; i++)
        ck_assert_uint_eq(*cell(i, rows, 2), wanted[i]);
    ASSERT_FAILS(convae_network_draw_reconstructions(make_network("input 1x1x2; dense 3"), data, 0,
                                                     "unwritten"),
                 CONVAE_ERROR_ARGUMENT, "no auto-encoder");
}
END_TEST

START_TEST(maps_lie_beside_their_sample_and_share_a_contrast)
{
    convae_network *network = make_network("input 1x2x2; conv 2 1 bias=no name=c; relu");
    ASSERT_OK(convae_network_set_array(network, "c.weight", (float[]){-2, 1}, 2));
    const convae_dataset *data =
        dataset_of(1, (convae_shape){1, 2, 2}, (float[]){0.2F, 0.2F, 0.2F, 0.2F}, nullptr);
    read_back(convae_network_draw_maps(network, data, 9, nullptr, new_path()));
    static const uint8_t wanted[] = {51, 0, 191};
    for (size_t i = 0; i < 3; i++)
        ck_assert_uint_eq(*cell(i, 1, 3), wanted[i]);
    ASSERT_FAILS(convae_network_draw_maps(network, data, 0, "q", "unwritten"),
                 CONVAE_ERROR_ARGUMENT, "q");
}
END_TEST

START_TEST(only_mistakes_are_on_their_sheet)
{
    convae_network *network = make_network("input 1; dense 2 bias=no name=d; softmax");
    ASSERT_OK(convae_network_set_array(network, "d.weight", (float[]){1, -1}, 2));
    const float shades[] = {0.2F, 0.4F, 0.6F};
    const int32_t labels[] = {_i, 0, _i};
    convae_report *report;
    ASSERT_OK(convae_report_new(network, dataset_of(3, (convae_shape){1, 1, 1}, shades, labels), 0,
                                &report));
    read_back(convae_report_draw_mistakes(report, new_path()));
    ck_assert_uint_eq(count_shade(102), 0);
    ck_assert_uint_eq(count_shade(51), _i ? 64 * 64 : 0);
    ck_assert(!_i || *cell(0, 1, 2) == 153);
    ck_assert_uint_gt(count_shade(0), 100);
    read_back(convae_report_draw_rejection(report, new_path()));
    convae_report_free(report);
}
END_TEST

START_TEST(mistakes_on_long_vectors_fit_their_sheet)
{
    convae_network *network = make_network("input 20001; dense 2 bias=no; softmax");
    convae_tensor *zeros = make_tensor(200, (convae_shape){20001, 1, 1});
    memset(convae_tensor_values(zeros), 0, tensor_length(zeros) * sizeof(float));
    int32_t *labels = make_labels(200, 2);
    for (size_t i = 0; i < 200; i++)
        labels[i] = 1;
    convae_report *report;
    ASSERT_OK(convae_report_new(network, make_dataset(zeros, labels), 0, &report));
    ASSERT_OK(convae_report_draw_mistakes(report, new_path()));
    ck_assert_int_eq(unlink(path), 0);
    ck_assert_ptr_nonnull(strstr(workshop.log, "of 200 mistakes"));
    convae_report_free(report);
}
END_TEST

/* The lowest row in which a column has the training line's blue, or 0. */
static size_t line_row(size_t column)
{
    for (size_t row = sheet.height; row-- > 0;) {
        const uint8_t *pixel = &pixels[3 * (row * sheet.width + column)];
        if (pixel[0] == 0 && pixel[2] > 0)
            return row;
    }
    return 0;
}

START_TEST(a_curve_shows_the_recent_loss_of_a_run_of_any_length)
{
    convae_curve *curve;
    ASSERT_OK(convae_curve_new(workshop.context, &curve));
    ASSERT_FAILS(convae_curve_draw(curve, "unwritten"), CONVAE_ERROR_STATE, "nothing");
    /* The loss is 3, then 2, then 1, in one epoch whose reports give its mean so far. */
    const uint64_t steps = _i ? 30000 : 30;
    convae_progress now = {.size = sizeof now,
                           .epoch = 1,
                           .steps = steps,
                           .validation_loss = NAN,
                           .validation_error_percent = NAN};
    for (uint64_t sum = 0; now.step < steps;) {
        sum += 3 - 3 * now.step / steps;
        now.samples = 7 * ++now.step;
        now.loss = (double)sum / (double)now.step;
        ASSERT_OK(convae_curve_add(curve, &now));
    }
    ASSERT_FAILS(convae_curve_add(curve, &now), CONVAE_ERROR_STATE, "one run");
    read_back(convae_curve_draw(curve, new_path()));
    convae_curve_free(curve);
    const size_t rows[] = {line_row(130), line_row(240), line_row(370)};
    ck_assert_uint_gt(rows[1], rows[0] + 50);
    ck_assert_double_eq_tol((double)(rows[2] - rows[1]), (double)(rows[1] - rows[0]), 2.5);
}
END_TEST

/* It resumes late in the tenth epoch of 100 steps, while that epoch's mean falls from 2 to 1. */
START_TEST(a_resumed_curve_begins_where_it_resumed)
{
    convae_curve *curve;
    ASSERT_OK(convae_curve_new(workshop.context, &curve));
    convae_progress now = {.size = sizeof now, .epoch = 10, .steps = 1000};
    for (now.step = 910; now.step <= 1000; now.step += 10) {
        now.samples = now.step;
        now.loss = 2 - (double)(now.step - 910) / 90;
        ASSERT_OK(convae_curve_add(curve, &now));
    }
    read_back(convae_curve_draw(curve, new_path()));
    convae_curve_free(curve);
    /* The axes run from 0 to 1000 over columns 84 to 404, and from 2 to 0 over rows 36 to 252. */
    ck_assert_uint_eq(line_row(270), 0);
    ck_assert_double_eq_tol((double)line_row(403), 144, 2.5);
}
END_TEST

void add_tests(TCase *tests)
{
    workshop_attach(tests);
    tcase_add_test(tests, rbf_codes_are_drawn_as_bitmaps);
    tcase_add_loop_test(tests, reconstructions_lie_under_their_samples_with_preprocessing_undone, 0,
                        2);
    tcase_add_test(tests, maps_lie_beside_their_sample_and_share_a_contrast);
    tcase_add_loop_test(tests, only_mistakes_are_on_their_sheet, 0, 2);
    tcase_add_loop_test(tests, a_curve_shows_the_recent_loss_of_a_run_of_any_length, 0, 2);
    tcase_add_loop_test(tests, each_filter_has_its_own_contrast_about_grey, 0, 2);
    tcase_add_test(tests, a_resumed_curve_begins_where_it_resumed);
    tcase_add_test(tests, mistakes_on_long_vectors_fit_their_sheet);
    tcase_add_test(tests, three_channels_are_colours);
    tcase_add_test(tests, any_linear_layer_can_be_drawn_and_no_other);
}
