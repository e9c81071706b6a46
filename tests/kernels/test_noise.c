/* The noise kernels against the distributions that they promise. */
#include "kernels/noise.h"
#include "support/builds.h"
#include "support/harness.h"

#include <math.h>

enum {
    COUNT = 200003
};

static float first[COUNT], second[COUNT];

/* Corrupts ones, in pieces of `piece` values. */
static void corrupt(noise_kernel *kernel, struct noise noise, size_t piece, float *values)
{
    for (size_t i = 0; i < COUNT; i++)
        values[i] = 1;
    for (size_t at = 0; at < COUNT; at += piece) {
        noise.first = (uint32_t)at;
        kernel(&noise, values + at, size_min(piece, COUNT - at), values + at);
    }
}

/* Within five standard errors of the probability. */
static void assert_share(size_t hits, size_t trials, double probability)
{
    ck_assert_double_eq_tol((double)hits / (double)trials, probability,
                            5 * sqrt(probability * (1 - probability) / (double)trials));
}

static void assert_independent(const float *a, const float *b, size_t count, double share_below_1)
{
    size_t both = 0;
    for (size_t i = 0; i < count; i++)
        both += a[i] < 1 && b[i] < 1;
    assert_share(both, count, share_below_1 * share_below_1);
}

static void assert_fresh_and_repeatable(noise_kernel *kernel, struct noise noise,
                                        double share_below_1)
{
    corrupt(kernel, noise, COUNT, first);
    for (size_t lag = 1; lag <= 1024; lag *= 2)
        assert_independent(first, first + lag, COUNT - lag, share_below_1);
    corrupt(kernel, noise, 37, second);
    assert_close(second, first, COUNT, 0, "noise in pieces");
    noise.key = random_derive(noise.key, 1);
    corrupt(kernel, noise, COUNT, second);
    assert_independent(first, second, COUNT, share_below_1);
}

START_TEST(erasing_zeroes_its_share_and_scales_the_rest)
{
    noise_kernel *erase = build_kernels(_i)->noise->erase;
    assert_fresh_and_repeatable(erase, (struct noise){.key = 7, .amount = 0.3F, .scale = 2}, 0.3);
    size_t zeros = 0;
    size_t twos = 0;
    for (size_t i = 0; i < COUNT; i++) {
        zeros += first[i] == 0;
        twos += first[i] == 2;
    }
    assert_share(zeros, COUNT, 0.3);
    ck_assert_uint_eq(zeros + twos, COUNT);
}
END_TEST

START_TEST(gaussian_noise_is_normal_into_its_tails)
{
    noise_kernel *add = build_kernels(_i)->noise->add_gaussian;
    assert_fresh_and_repeatable(add, (struct noise){.key = 8, .amount = 0.5F}, 0.5);
    for (int quarters = -14; quarters <= 14; quarters++) {
        size_t below = 0;
        for (size_t i = 0; i < COUNT; i++)
            below += first[i] < 1 + 0.5 * quarters / 4;
        assert_share(below, COUNT, erfc(-quarters / 4.0 / sqrt(2)) / 2);
    }
}
END_TEST

START_TEST(every_build_draws_the_same_numbers)
{
    const struct noise noise = {.key = 9, .amount = 0.5F, .scale = 1};
    corrupt(build_kernels(0)->noise->erase, noise, COUNT, first);
    corrupt(build_kernels(_i)->noise->erase, noise, COUNT, second);
    assert_close(second, first, COUNT, 0, "erased values");
    corrupt(build_kernels(0)->noise->add_gaussian, noise, COUNT, first);
    corrupt(build_kernels(_i)->noise->add_gaussian, noise, COUNT, second);
    assert_close(second, first, COUNT, 1e-6, "gaussian noise");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, erasing_zeroes_its_share_and_scales_the_rest, 0, build_count());
    tcase_add_loop_test(tests, gaussian_noise_is_normal_into_its_tails, 0, build_count());
    tcase_add_loop_test(tests, every_build_draws_the_same_numbers, 1, build_count());
}
