/* The softmax and distance kernels against plain loops. */
#include "kernels/scores.h"
#include "support/builds.h"
#include "support/harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROWS = 19,
    LONGEST = 50,
    ROOM = ROWS * LONGEST + LINE_FLOATS,
};

static void plain_softmax(const float *x, const float *dy, size_t length, float *y, float *dx)
{
    double expected = 0;
    for (size_t i = 0; i < length; i++) {
        double total = 0;
        for (size_t j = 0; j < length; j++)
            total += exp((double)x[j] - x[i]);
        y[i] = (float)(1 / total);
        expected += dy[i] / total;
    }
    for (size_t i = 0; i < length; i++)
        dx[i] = (float)(y[i] * (dy[i] - expected));
}

/* In place, on inputs whose exponentials would overflow or vanish. */
START_TEST(softmax_matches)
{
    const struct scores_kernels *kernels = build_kernels(_i)->scores;
    struct random random = {1};
    for (size_t length = 1; length <= LONGEST; length++) {
        float *x = random_floats(&random, ROOM);
        float *dy = random_floats(&random, ROOM);
        float y[ROOM];
        float dx[ROOM];
        for (size_t i = 0; i < ROWS * length; i++)
            x[i] = 8 * x[i] + (i / length % 2 ? 500 : -500);
        memcpy(y, x, sizeof y);
        memcpy(dx, dy, sizeof dx);
        for (size_t at = 0; at < ROWS * length; at += length)
            plain_softmax(x + at, dy + at, length, y + at, dx + at);
        kernels->softmax(x, ROWS, length, x);
        kernels->softmax_backward(x, dy, ROWS, length, dy);
        assert_close(x, y, ROOM, 2e-6, "softmax");
        assert_close(dy, dx, ROOM, 2e-6, "its gradient");
        free(x);
        free(dy);
    }
}
END_TEST

START_TEST(distances_match)
{
    const struct scores_kernels *kernels = build_kernels(_i)->scores;
    struct random random = {2};
    float *values = random_floats(&random, ROOM);
    float *x = random_floats(&random, LONGEST);
    float *dy = random_floats(&random, ROWS);
    for (size_t length = 1; length <= LONGEST; length++) {
        const struct codes codes = {values, 1 + length % ROWS, length};
        float got[2][LONGEST + LINE_FLOATS] = {{0}};
        float wanted[2][LONGEST + LINE_FLOATS] = {{0}};
        for (size_t i = 0; i < codes.classes * length; i++) {
            const float offset = x[i % length] - values[i];
            wanted[0][i / length] += offset * offset;
            wanted[1][i % length] += 2 * offset * dy[i / length];
        }
        kernels->distances(&codes, x, got[0]);
        kernels->distances_backward(&codes, x, dy, got[1]);
        assert_close(got[0], wanted[0], COUNT_OF(got[0]), 2e-6, "distances");
        assert_close(got[1], wanted[1], COUNT_OF(got[1]), 2e-6, "their gradient");
    }
    free(values);
    free(x);
    free(dy);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, softmax_matches, 0, build_count());
    tcase_add_loop_test(tests, distances_match, 0, build_count());
}
