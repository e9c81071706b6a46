/* The activation kernels against libm in double precision. */
#include "kernels/activation.h"
#include "support/builds.h"
#include "support/harness.h"

#include <math.h>
#include <stdlib.h>

constexpr float SLOPE = 0.25F;

static double exact(enum activation_function function, double x)
{
    switch (function) {
    case ACTIVATION_RELU:
        return fmax(x, 0);
    case ACTIVATION_LEAKY:
        return x > 0 ? x : SLOPE * x;
    case ACTIVATION_TANH:
        return tanh(x);
    case ACTIVATION_STANH:
        return 1.7159 * tanh(2 * x / 3);
    case ACTIVATION_SIGMOID:
        return 1 / (1 + exp(-x));
    default:
        return x;
    }
}

START_TEST(values_and_slopes_are_exact_to_rounding)
{
    enum {
        COUNT = 4003
    };
    const struct activation_kernels *kernels = build_kernels(_i)->activation;
    struct random random = {1};
    float *x = random_floats(&random, COUNT);
    float *y = random_floats(&random, COUNT);
    float *dy = random_floats(&random, COUNT);
    float *dx = random_floats(&random, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        x[i] = copysignf(expf(random_between(&random, -8, 4)), x[i]);

    for (int function = ACTIVATION_NONE; function <= ACTIVATION_SIGMOID; function++) {
        const struct activation activation = {function, SLOPE};
        kernels->forward(activation, x, COUNT, y);
        kernels->backward(activation, y, dy, COUNT, dx);
        for (size_t i = 0; i < COUNT; i++) {
            const double value = exact(function, x[i]);
            const double slope =
                (exact(function, x[i] + 1e-6) - exact(function, x[i] - 1e-6)) / 2e-6;
            if (!(fabs(y[i] - value) <= 1e-6 * fabs(value) && fabs(dx[i] - dy[i] * slope) <= 2e-6))
                ck_abort_msg("function %d at %g: %.9g and %.9g", function, x[i], y[i], dx[i]);
        }
        kernels->add(activation, x, dy, COUNT, y);
        for (size_t i = 0; i < COUNT; i++)
            dx[i] = (float)exact(function, x[i] + dy[i]);
        assert_close(y, dx, COUNT, 1e-6, "activated sums");
        ck_assert(y[COUNT] == 0 && dx[COUNT] == 0);
    }
    free(x);
    free(y);
    free(dy);
    free(dx);
}
END_TEST

START_TEST(nan_is_never_hidden)
{
    for (int function = ACTIVATION_NONE; function <= ACTIVATION_SIGMOID; function++) {
        float value = NAN;
        build_kernels(_i)->activation->forward((struct activation){function, SLOPE}, &value, 1,
                                               &value);
        ck_assert_float_nan(value);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, values_and_slopes_are_exact_to_rounding, 0, build_count());
    tcase_add_loop_test(tests, nan_is_never_hidden, 0, build_count());
}
