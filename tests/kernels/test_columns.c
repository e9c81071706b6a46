/* The kernels of batch normalisation against plain loops. */
#include "kernels/columns.h"
#include "support/builds.h"
#include "support/harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    WIDEST = 112,
    ROOM = 80 * WIDEST,
};

static float *x, *dy, *tables[4];
static size_t width, count;

static void for_random_sizes(int build, void (*compare)(const struct columns_kernels *))
{
    struct random random = {3};
    for (int round = 0; round < 60; round++) {
        width = random_size(&random, 1, WIDEST);
        count = random_size(&random, 1, 79 * width);
        x = random_floats(&random, ROOM);
        dy = random_floats(&random, ROOM);
        for (size_t i = 0; i < COUNT_OF(tables); i++)
            tables[i] = random_floats(&random, WIDEST);
        compare(build_kernels(build)->columns);
        for (size_t i = 0; i < COUNT_OF(tables); i++)
            free(tables[i]);
        free(x);
        free(dy);
    }
}

static void compare_sums(const struct columns_kernels *kernels)
{
    double sums[4][WIDEST] = {{0}};
    float wanted[4][WIDEST] = {{0}};
    kernels->sum_moments(&(struct column_sums){width, sums[0], sums[1]}, x, count);
    kernels->sum_products(&(struct column_sums){width, sums[2], sums[3]}, tables[0], x, dy, count);
    for (size_t i = 0; i < count; i++) {
        wanted[0][i % width] += x[i];
        wanted[1][i % width] += x[i] * x[i];
        wanted[2][i % width] += dy[i];
        wanted[3][i % width] += dy[i] * (x[i] - tables[0][i % width]);
    }
    for (size_t kind = 0; kind < 4; kind++) {
        float got[WIDEST];
        for (size_t column = 0; column < WIDEST; column++)
            got[column] = (float)sums[kind][column];
        assert_close(got, wanted[kind], WIDEST, 1e-5, "sums");
    }
}

static void compare_lines(const struct columns_kernels *kernels)
{
    static float y[ROOM];
    static float dx[ROOM];
    memcpy(y, x, sizeof y);
    memcpy(dx, dy, sizeof dx);
    for (size_t i = 0; i < count; i++) {
        const size_t c = i % width;
        const float line = (x[i] - tables[0][c]) * tables[1][c] + tables[2][c];
        y[i] = line > 0 ? line : line / 4;
        dx[i] = (dy[i] * tables[3][c] + line) * tables[3][c];
    }
    const struct column_lines lines = {width, tables[0], tables[1], tables[2]};
    kernels->scale_and_add(&lines, x, tables[3], dy, count, dy);
    kernels->scale_and_add(&(struct column_lines){.width = width}, x, tables[3], dy, count, dy);
    kernels->apply(&lines, x, count, (struct activation){ACTIVATION_LEAKY, 0.25F}, x);
    assert_close(dy, dx, ROOM, 1e-6, "scale_and_add");
    assert_close(x, y, ROOM, 1e-6, "apply");

    for (size_t c = 0; c < width; c++)
        y[c] = tables[0][c] / sqrtf(tables[1][c] + 2);
    kernels->find_scales(tables[0], tables[1], 2, width, x);
    assert_close(x, y, width, 1e-6, "find_scales");
}

START_TEST(sums_match)
{
    for_random_sizes(_i, compare_sums);
}
END_TEST

START_TEST(lines_match)
{
    for_random_sizes(_i, compare_lines);
}
END_TEST

/* Sums of squares in floats would lose all of this variance, which is 10^-10 of the mean's square.
 */
START_TEST(a_large_mean_leaves_the_variance_whole)
{
    static float values[1000];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = i % 2 ? 100001 : 99999;
    double sums[2][LINE_FLOATS] = {{0}};
    build_kernels(_i)->columns->sum_moments(&(struct column_sums){1, sums[0], sums[1]}, values,
                                            COUNT_OF(values));
    const double mean = sums[0][0] / 1000;
    ck_assert_double_eq_tol(sums[1][0] / 1000 - mean * mean, 1, 1e-4);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, sums_match, 0, build_count());
    tcase_add_loop_test(tests, lines_match, 0, build_count());
    tcase_add_loop_test(tests, a_large_mean_leaves_the_variance_whole, 0, build_count());
}
