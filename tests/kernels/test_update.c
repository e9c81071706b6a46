/* The update kernels against plain loops. */
#include "kernels/update.h"
#include "support/builds.h"
#include "support/harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The weights, gradients, means and squares lie end to end. Only the middle of each is updated. */
enum {
    LENGTH = 176,
    FIRST = 16,
    END = 80,
};

static const struct update_rule rule = {0.1F, 0.2F, 0.8F, 0.9F, 1.5F, 3};

static void plain_sgd(float *weight, float gradient, float *mean, [[maybe_unused]] float *square)
{
    *mean = 0.8F * *mean + gradient + 0.2F * *weight;
    *weight -= 0.1F * *mean;
}

static void plain_adamw(float *weight, float gradient, float *mean, float *square)
{
    *mean = 0.8F * *mean + 0.2F * gradient;
    *square = 0.9F * *square + 0.1F * gradient * gradient;
    *weight -= 0.1F * (0.2F * *weight + 1.5F * *mean / (sqrtf(3 * *square) + 1e-8F));
}

/* The array of squares stands in for the scales. */
static void plain_scaled_sgd(float *weight, float gradient, float *mean, float *scale)
{
    const float before = *weight;
    plain_sgd(weight, gradient, mean, nullptr);
    *weight = before + *scale * (*weight - before);
}

static void compare(update_kernel *kernel, void (*plain)(float *, float, float *, float *))
{
    struct random random = {6};
    float *got = random_floats(&random, 4 * LENGTH);
    float wanted[4 * LENGTH];
    for (size_t i = 3 * LENGTH; i < 4 * LENGTH; i++)
        got[i] = fabsf(got[i]);
    memcpy(wanted, got, sizeof wanted);
    kernel((struct update_arrays){got, got + LENGTH, got + 2 * LENGTH, got + 3 * LENGTH,
                                  plain == plain_scaled_sgd ? got + 3 * LENGTH : nullptr},
           rule, FIRST, END);
    for (float *at = wanted + FIRST; at < wanted + END; at++)
        plain(at, at[LENGTH], at + 2 * LENGTH, at + 3 * LENGTH);
    assert_close(got, wanted, 4 * LENGTH, 1e-6, "update");
    free(got);
}

START_TEST(updates_match)
{
    compare(build_kernels(_i)->update->sgd, plain_sgd);
    compare(build_kernels(_i)->update->sgd, plain_scaled_sgd);
    compare(build_kernels(_i)->update->adamw, plain_adamw);
}
END_TEST

START_TEST(the_slope_matches)
{
    float *values = random_floats(&(struct random){7}, 2 * LENGTH);
    float wanted = 0;
    for (size_t i = 0; i < LENGTH; i++)
        wanted += values[i] * values[i] * values[LENGTH + i];
    const float got = build_kernels(_i)->update->slope(values, values + LENGTH, LENGTH);
    assert_close(&got, &wanted, 1, 1e-5, "slope");

    wanted = 0;
    for (size_t i = 0; i < LENGTH; i++)
        wanted += values[i] * values[i];
    assert_close(&(float){build_kernels(_i)->update->squares(values, LENGTH)}, &wanted, 1, 1e-5,
                 "squares");
    free(values);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_slope_matches, 0, build_count());
    tcase_add_loop_test(tests, updates_match, 0, build_count());
}
