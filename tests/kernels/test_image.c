/* The image kernels of every build, against plain loops. */
#include "kernels/image.h"
#include "support/builds.h"
#include "support/harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Buffers have their exact sizes, so that a sanitizer sees any access past them. */
static void *random_bytes(struct random *random, size_t count)
{
    uint8_t *bytes = malloc(count);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)random_bits(random);
    return bytes;
}

START_TEST(conversions_scale_to_one)
{
    const struct image_kernels *image = build_kernels(_i)->image;
    struct random random = {1};
    for (size_t count = 1; count < 150; count++) {
        uint8_t *bytes = random_bytes(&random, count);
        uint16_t *words = random_bytes(&random, 2 * count);
        float *got = malloc(count * sizeof *got);
        float *other = random_floats(&random, count);
        float wanted[150];
        bytes[0] = UINT8_MAX;
        words[0] = UINT16_MAX;

        image->from_bytes(bytes, count, got);
        for (size_t i = 0; i < count; i++)
            wanted[i] = bytes[i] / 255.0F;
        assert_close(got, wanted, count, 2e-7, "bytes");
        ck_assert(got[0] == 1);

        image->from_words(words, count, got);
        ck_assert(got[0] == 1);
        image->add_scaled(other, count, 0.3F, got);
        for (size_t i = 0; i < count; i++)
            wanted[i] = words[i] / 65535.0F + 0.3F * other[i];
        assert_close(got, wanted, count, 4e-7, "words, and a scaled sum");
        free(bytes);
        free(words);
        free(got);
        free(other);
    }
}
END_TEST

static double pixel(const float *plane, const struct warp *warp, double row, double column)
{
    const double inside_row = fmin(fmax(row, 0), (double)warp->from_rows - 1);
    const double inside_column = fmin(fmax(column, 0), (double)warp->from_columns - 1);
    if (!warp->repeats_edge && (row != inside_row || column != inside_column))
        return warp->background;
    return plane[(size_t)inside_row * warp->from_columns + (size_t)inside_column];
}

static double map(struct linear_map line, size_t row, size_t column)
{
    return line.origin + (double)line.per_row * (double)row + line.per_column * (double)column;
}

static void plain_warp(const float *plane, const struct warp *warp, float *to)
{
    for (size_t at = 0; at < warp->to_rows * warp->to_columns; at++) {
        const double y = map(warp->row, at / warp->to_columns, at % warp->to_columns);
        const double x = map(warp->column, at / warp->to_columns, at % warp->to_columns);
        double sum = 0;
        for (int corner = 0; corner < 4; corner++) {
            const double row = floor(y) + (corner >> 1);
            const double column = floor(x) + (corner & 1);
            sum += (1 - fabs(y - row)) * (1 - fabs(x - column)) * pixel(plane, warp, row, column);
        }
        to[at] = (float)sum;
    }
}

static struct warp random_warp(struct random *random)
{
    struct warp warp = {.repeats_edge = random_below(random, 2)};
    warp.from_rows = random_size(random, 1, 40);
    warp.from_columns = random_size(random, 1, 70);
    warp.to_rows = random_size(random, 1, 20);
    warp.to_columns = random_size(random, 1, 70);
    warp.background = (float)random_size(random, 100, 255);
    float *numbers = random_floats(random, 6);
    warp.row = (struct linear_map){9 * numbers[0], 1 + numbers[1], numbers[2]};
    warp.column = (struct linear_map){9 * numbers[3], numbers[4], 1 + numbers[5]};
    free(numbers);
    return warp;
}

START_TEST(warps_sample_bilinearly)
{
    const struct image_kernels *image = build_kernels(_i)->image;
    struct random random = {2};
    for (int trial = 0; trial < 300; trial++) {
        const struct warp warp = random_warp(&random);
        const size_t pixels = warp.from_rows * warp.from_columns;
        const size_t count = warp.to_rows * warp.to_columns;
        const size_t scratch_bytes = warp_scratch(warp.from_rows, warp.from_columns) * 4;
        uint8_t *bytes = random_bytes(&random, pixels);
        float *floats = malloc(pixels * sizeof *floats);
        for (size_t i = 0; i < pixels; i++)
            floats[i] = bytes[i] |= 64;
        float *scratch = memset(malloc(scratch_bytes), 0xFF, scratch_bytes);
        float *got = malloc(count * sizeof *got);
        float wanted[20 * 70];
        plain_warp(floats, &warp, wanted);

        image->warp_floats(floats, &warp, scratch, got);
        assert_close(got, wanted, count, 3e-5, "floats");
        for (size_t i = 0; i < count; i++)
            wanted[i] /= 255;
        image->warp_bytes(bytes, &warp, scratch, got);
        assert_close(got, wanted, count, 3e-5, "bytes");
        free(bytes);
        free(floats);
        free(scratch);
        free(got);
    }
}
END_TEST

START_TEST(wild_coordinates_stay_inside_the_frame)
{
    const uint8_t bytes[6] = {1, 2, 3, 4, 5, 6};
    const float wild[] = {NAN, INFINITY, -INFINITY, 3e38F, -5e9F};
    float *scratch = malloc(warp_scratch(2, 3) * sizeof *scratch);
    for (size_t i = 0; i < COUNT_OF(wild); i++) {
        const struct warp warp = {2, 3, 1, 2, {wild[i], 0, 0}, {wild[i], 0, 0}, false, 255};
        float got[2];
        build_kernels(_i)->image->warp_bytes(bytes, &warp, scratch, got);
        ck_assert(got[0] == 1 && got[1] == 1);
    }
    free(scratch);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, conversions_scale_to_one, 0, build_count());
    tcase_add_loop_test(tests, warps_sample_bilinearly, 0, build_count());
    tcase_add_loop_test(tests, wild_coordinates_stay_inside_the_frame, 0, build_count());
}
