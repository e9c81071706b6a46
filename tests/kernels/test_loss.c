/* The loss kernels against the C library, in double precision. */
#include "kernels/loss.h"
#include "support/builds.h"
#include "support/harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef double plain_loss(double output, double target, double *slope);

static double squared(double output, double target, double *slope)
{
    *slope = output - target;
    return *slope * *slope / 2;
}

static double absolute(double output, double target, double *slope)
{
    *slope = (output > target) - (output < target);
    return fabs(output - target);
}

static double logistic(double logit, double target, double *slope)
{
    *slope = 1 / (1 + exp(-logit)) - target;
    return target * log1p(exp(-logit)) + (1 - target) * log1p(exp(logit));
}

static void compare(loss_kernel *kernel, plain_loss *plain)
{
    struct random random = {5};
    for (int round = 0; round < 60; round++) {
        const size_t count = random_size(&random, 2, round % 3 ? 40 : 7000);
        float *outputs = random_floats(&random, count);
        float *targets = random_floats(&random, count);
        float *got = random_floats(&random, count + 1);
        float *wanted = memcpy(random_floats(&random, count + 1), got, (count + 1) * sizeof *got);
        double sum = 0;
        for (size_t i = 0; i < count; i++) {
            targets[i] = fabsf(targets[i]);
            outputs[i] = i == 1 ? targets[i] : outputs[i] * (round % 2 ? 3 : 120);
            double slope;
            sum += plain(outputs[i], targets[i], &slope);
            wanted[i] = (float)(slope / 4);
        }
        const double loss = kernel(outputs, targets, count, 0.25F, got);
        ck_assert(fabs(loss - sum) <= 1e-5 * sum);
        ck_assert(kernel(outputs, targets, count, 0.25F, nullptr) == loss);
        assert_close(got, wanted, count + 1, 1e-6, "slopes");

        outputs[count - 1] = NAN;
        ck_assert(isnan(kernel(outputs, targets, count, 1, nullptr)));
        free(outputs);
        free(targets);
        free(got);
        free(wanted);
    }
}

START_TEST(losses_match)
{
    compare(build_kernels(_i)->loss->squared, squared);
    compare(build_kernels(_i)->loss->absolute, absolute);
    compare(build_kernels(_i)->loss->logistic, logistic);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, losses_match, 0, build_count());
}
