/* Fitting samples to other shapes, against plain loops in double precision. */
#include "data/fit.h"
#include "support/builds.h"
#include "support/harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static convae_status try_fit(struct store store, convae_shape to)
{
    store.name = "data";
    store.values = "";
    store.share = WHOLE_SHARE;
    const struct sample_list list = {&(struct store *){&store}, 1, nullptr};
    return fit_check(&list, (struct image_form){.shape = to}, "the input");
}

START_TEST(arrays_must_have_the_shape_but_images_need_not)
{
    const convae_shape digits = {1, 28, 28};
    const struct store floats = {.shape = digits};
    const struct store bytes = {.shape = digits, .type = CONVAE_TYPE_UINT8};
    const struct store images = {.shape = digits, .type = CONVAE_TYPE_UINT8, .holds_images = true};
    const struct {
        convae_shape to;
        bool floats, bytes, images;
    } cases[] = {
        {{1, 28, 28}, true, true, true},    {{28, 1, 28}, true, true, false},
        {{1, 32, 29}, false, true, true},   {{1, 33, 28}, false, false, true},
        {{1, 27, 28}, false, false, true},  {{3, 28, 28}, false, false, true},
        {{2, 28, 28}, false, false, false}, {{784, 1, 1}, false, false, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ck_assert_int_eq(try_fit(floats, cases[i].to) == CONVAE_OK, cases[i].floats);
        ck_assert_int_eq(try_fit(bytes, cases[i].to) == CONVAE_OK, cases[i].bytes);
        ck_assert_int_eq(try_fit(images, cases[i].to) == CONVAE_OK, cases[i].images);
    }
    ASSERT_OK(try_fit((struct store){.shape = {90, 1, 1}}, (convae_shape){1, 1, 90}));
    ASSERT_FAILS(try_fit((struct store){.shape = {784, 1, 1}}, digits), CONVAE_ERROR_ARGUMENT,
                 "data has samples of 784x1x1, but the input is 1x28x28; reshape");
    ASSERT_FAILS(try_fit((struct store){.shape = {28, 28, 1}}, (convae_shape){1, 32, 32}),
                 CONVAE_ERROR_ARGUMENT, "transpose");
}
END_TEST

/* The value of a channel of the result's colours, at a pixel of the source. */
static double colour(struct sample image, convae_shape to, size_t channel, size_t at)
{
    const uint8_t *bytes = image.values;
    const size_t pixels = shape_pixels(image.shape);
    if (image.shape.channels > to.channels)
        return (0.299 * bytes[at] + 0.587 * bytes[pixels + at] + 0.114 * bytes[2 * pixels + at]) /
               255;
    return bytes[channel % image.shape.channels * pixels + at] / 255.0;
}

static double weight(double old, double old_count, double new, double new_count)
{
    const double ratio = old_count / new_count;
    if (ratio > 1)
        return fmax(fmin(old + 1, (new + 1) * ratio) - fmax(old, new * ratio), 0) / ratio;
    return fmax(1 - fabs(fmin(fmax((new + 0.5) * ratio - 0.5, 0), old_count - 1) - old), 0);
}

static double resized(struct sample image, convae_shape to, uint32_t channel, int row, int column)
{
    const convae_shape from = image.shape;
    double sum = 0;
    for (uint32_t y = 0; y < from.rows; y++) {
        const double down = weight(y, from.rows, row, to.rows);
        for (uint32_t x = 0; down > 0 && x < from.columns; x++)
            sum += down * weight(x, from.columns, column, to.columns) *
                   colour(image, to, channel, y * from.columns + x);
    }
    return sum;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double centred(struct sample image, convae_shape to, uint32_t channel, int row, int column)
{
    const convae_shape from = image.shape;
    const uint32_t y = (uint32_t)row - (to.rows - from.rows) / 2;
    const uint32_t x = (uint32_t)column - (to.columns - from.columns) / 2;
    if (y < from.rows && x < from.columns)
        return colour(image, to, channel, y * from.columns + x);
    double border[200];
    size_t count = 0;
    for (uint32_t down = 0; down < from.rows; down++) {
        for (uint32_t across = 0; across < from.columns; across++) {
            if (down == 0 || down + 1 == from.rows || across == 0 || across + 1 == from.columns)
                border[count++] = colour(image, to, channel, down * from.columns + across);
        }
    }
    qsort(border, count, sizeof *border, by_value);
    return border[count / 2];
}

static void compare(const struct kernels *kernels, struct store *store, convae_shape to)
{
    const struct sample image = store_sample(store, 0);
    const uint32_t count = to.channels * to.rows * to.columns;
    const bool is_near = to.rows - image.shape.rows <= 4 && to.columns - image.shape.columns <= 4;
    float *wanted = malloc(count * sizeof *wanted);
    for (uint32_t i = 0; i < count; i++)
        wanted[i] = (float)(is_near ? centred : resized)(image, to, i / to.columns / to.rows,
                                                         i / to.columns % to.rows, i % to.columns);

    const size_t floats = fit_scratch(&(struct sample_list){&store, 1, nullptr}, to);
    float *scratch = memset(malloc(floats * sizeof *scratch), 0xFF, floats * sizeof *scratch);
    float *got = malloc(count * sizeof *got);
    fit_sample(&(struct fitting){kernels, to, nullptr, scratch}, image, got);
    assert_close(got, wanted, count, 2e-6, "still");
    const struct movement none = {{0, 1, 0}, {0, 0, 1}};
    fit_sample(&(struct fitting){kernels, to, &none, scratch}, image, got);
    assert_close(got, wanted, count, 2e-6, "moved by nothing");
    free(got);
    free(scratch);
    free(wanted);
}

START_TEST(images_are_centred_or_resized_and_recoloured)
{
    struct random random = {4};
    for (int trial = 0; trial < 120; trial++) {
        uint32_t sizes[4];
        for (size_t i = 0; i < 4; i++)
            sizes[i] = (uint32_t)random_size(&random, 1 + (i == 3), 30);
        const convae_shape from = {trial & 1 ? 3 : 1, sizes[0], sizes[1]};
        convae_shape to = {trial & 2 ? 3 : 1, sizes[2], sizes[3]};
        if (trial & 4)
            to = (convae_shape){to.channels, from.rows + sizes[2] % 6, from.columns + sizes[3] % 6};
        /* A photograph, or a drawing on grey paper. */
        uint8_t *bytes = malloc(from.channels * shape_pixels(from));
        for (size_t i = 0; i < shape_values(from); i++)
            bytes[i] = trial & 8 && random_below(&random, 4) ? 200 : (uint8_t)random_bits(&random);
        struct store store = {.shape = from,
                              .share = WHOLE_SHARE,
                              .type = CONVAE_TYPE_UINT8,
                              .holds_images = true,
                              .values = (char *)bytes};
        compare(build_kernels(_i), &store, to);
        free(bytes);
    }
}
END_TEST

/* Shifts a 3x3 image of the given type one pixel to the right. */
static void assert_shifts_to(convae_type type, const uint8_t *image, const uint8_t *shifted)
{
    uint16_t words[9];
    float floats[9];
    float wanted[9];
    for (size_t i = 0; i < 9; i++) {
        words[i] = (uint16_t)(image[i] * 257);
        floats[i] = image[i] / 255.0F;
        wanted[i] = shifted[i] / 255.0F;
    }
    const void *values[] = {floats, image, words};
    const convae_shape shape = {1, 3, 3};
    const struct movement right = {{0, 1, 0}, {-1, 0, 1}};
    float scratch[512];
    float got[9];
    fit_sample(&(struct fitting){build_kernels(1), shape, &right, scratch},
               (struct sample){values[type], shape, type, false}, got);
    assert_close(got, wanted, 9, 2e-7, "shifted");
}

START_TEST(drawings_show_their_paper_and_photographs_their_edge)
{
    assert_shifts_to((convae_type)_i, (uint8_t[]){1, 99, 99, 2, 3, 99, 99, 99, 99},
                     (uint8_t[]){99, 1, 99, 99, 2, 3, 99, 99, 99});
    assert_shifts_to((convae_type)_i, (uint8_t[]){1, 2, 3, 4, 5, 6, 7, 8, 9},
                     (uint8_t[]){1, 1, 2, 4, 4, 5, 7, 7, 8});
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, arrays_must_have_the_shape_but_images_need_not);
    tcase_add_loop_test(tests, images_are_centred_or_resized_and_recoloured, 0, build_count());
    tcase_add_loop_test(tests, drawings_show_their_paper_and_photographs_their_edge, 0, 3);
}
