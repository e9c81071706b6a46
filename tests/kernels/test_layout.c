/* The layout kernels against plain loops. */
#include "kernels/layout.h"
#include "support/builds.h"
#include "support/harness.h"

#include <stdlib.h>
#include <string.h>

enum {
    SIDE = 80,
    AREA = SIDE * SIDE,
};

/* A kernel writes `got` and a plain loop `wanted`. They start alike, so stray writes show. */
static float *from, *got, *wanted;
static size_t rows, columns;

static void for_random_sizes(const struct layout_kernels *kernels, double tolerance,
                             void (*run_both)(const struct layout_kernels *))
{
    struct random random = {2};
    for (int round = 0; round < 150; round++) {
        rows = random_size(&random, 1, 70);
        columns = random_size(&random, 1, round % 2 ? 8 : 70);
        from = random_floats(&random, AREA);
        got = random_floats(&random, AREA);
        wanted = memcpy(random_floats(&random, AREA), got, AREA * sizeof *got);
        run_both(kernels);
        assert_close(got, wanted, AREA, tolerance, "layout");
        free(from);
        free(got);
        free(wanted);
    }
}

static void transpose(const struct layout_kernels *kernels)
{
    kernels->transpose(from, SIDE, rows, columns, got, SIDE - 1);
    for (size_t i = 0; i < rows * columns; i++)
        wanted[i % columns * (SIDE - 1) + i / columns] = from[i / columns * SIDE + i % columns];
}

/* With no gaps between rows, as between a caller's planes and our pixels. */
static void transpose_tightly(const struct layout_kernels *kernels)
{
    kernels->transpose(from, columns, rows, columns, got, rows);
    for (size_t i = 0; i < rows * columns; i++)
        wanted[i % columns * rows + i / columns] = from[i];
    assert_close(got, wanted, AREA, 0, "transposed");
    kernels->transpose(from, rows, columns, rows, got, columns);
    for (size_t i = 0; i < rows * columns; i++)
        wanted[i % rows * columns + i / rows] = from[i];
}

static void scale_channels(const struct layout_kernels *kernels)
{
    kernels->scale_channels(got, rows * columns, columns, from, from + SIDE);
    for (size_t i = 0; i < rows * columns; i++)
        wanted[i] = wanted[i] * from[i % columns] + from[SIDE + i % columns];
}

static void copy_rows(const struct layout_kernels *kernels)
{
    kernels->copy_rows(from, SIDE, rows, columns, got, SIDE - 1);
    for (size_t row = 0; row < rows; row++)
        memcpy(wanted + row * (SIDE - 1), from + row * SIDE, columns * sizeof *from);
}

static void scale_and_add(const struct layout_kernels *kernels)
{
    kernels->scale(got, rows * columns, 3, -1, got);
    kernels->add(from, rows * columns, got);
    for (size_t i = 0; i < rows * columns; i++)
        wanted[i] = wanted[i] * 3 - 1 + from[i];
}

static void sum_rows(const struct layout_kernels *kernels)
{
    kernels->sum_rows(from, rows, columns, got);
    for (size_t i = 0; i < rows * columns; i++)
        wanted[i % columns] += from[i];
}

START_TEST(moves_are_exact)
{
    for_random_sizes(build_kernels(_i)->layout, 0, transpose);
    for_random_sizes(build_kernels(_i)->layout, 0, copy_rows);
    for_random_sizes(build_kernels(_i)->layout, 0, transpose_tightly);
}
END_TEST

START_TEST(sums_match)
{
    for_random_sizes(build_kernels(_i)->layout, 1e-6, scale_and_add);
    for_random_sizes(build_kernels(_i)->layout, 1e-5, sum_rows);
    for_random_sizes(build_kernels(_i)->layout, 1e-6, scale_channels);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, moves_are_exact, 0, build_count());
    tcase_add_loop_test(tests, sums_match, 0, build_count());
}
