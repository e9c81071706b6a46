/* A network's first weights. */
#include "support/fixture.h"

#include <convae/model.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *description;
    size_t count;
    double mean_square;
} spreads[] = {
    {"input 8x9x9; conv 64 5; tanh; relu", 12800, 1.0 / 200},
    {"input 8x9x9; conv 64 5; batchnorm; maxpool 2; relu", 12800, 2.0 / 200},
    {"input 8x9x9; conv 64 5 groups=2; leaky 0.5", 6400, 1.6 / 100},
    {"input 200; dense 50; dense 3; relu", 10000, 1.0 / 200},
    {"input 16x9x9; deconv 32 4 stride=2; relu", 8192, 2.0 / 64},
    {"input 16; deconv 32 4", 8192, 1.0 / 16},
    /* Whatever a map reads, the squares of its weights add up to one. */
    {"input 6x9x9; conv 16 9 table=lenet5", 7776, 16.0 / 7776},
};

START_TEST(weights_suit_their_fan_in_and_activation)
{
    convae_network *network = described(spreads[_i].description, 1);
    const size_t count = spreads[_i].count;
    float *weights = array_of(network, "0.weight", count);
    double mean = 0;
    double mean_square = 0;
    for (size_t i = 0; i < count; i++) {
        mean += weights[i] / (double)count;
        mean_square += weights[i] * weights[i] / (double)count;
    }
    ck_assert_double_eq_tol(mean_square / spreads[_i].mean_square, 1, 0.05);
    ck_assert_double_lt(mean * mean, 16 * mean_square / (double)count);
    free(weights);
    convae_network_free(network);
}
END_TEST

START_TEST(lenet5_starts_within_its_papers_bounds)
{
    static const struct {
        const char *name;
        size_t count;
        float fan_in;
    } arrays[] = {{"c1.weight", 150, 25},
                  {"c3.weight", 2400, 75},
                  {"c5.weight", 48000, 400},
                  {"f6.weight", 10080, 120}};
    convae_network *network;
    ASSERT_OK(convae_network_open(test_context, "lenet5", 1, &network));
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        float *weights = array_of(network, arrays[i].name, arrays[i].count);
        float lowest = 0;
        float highest = 0;
        for (size_t at = 0; at < arrays[i].count; at++) {
            lowest = fminf(lowest, weights[at] * arrays[i].fan_in);
            highest = fmaxf(highest, weights[at] * arrays[i].fan_in);
        }
        ck_assert(lowest >= -2.401F && lowest < -1.6F && highest > 1.6F && highest <= 2.401F);
        free(weights);
    }
    convae_network_free(network);
}
END_TEST

START_TEST(the_seed_decides_the_weights)
{
    float weights[3][2][9];
    for (size_t i = 0; i < 3; i++) {
        convae_network *network = described("input 3; dense 3; dense 3", i / 2);
        ASSERT_OK(convae_network_get_array(network, "0.weight", weights[i][0], 9));
        ASSERT_OK(convae_network_get_array(network, "1.weight", weights[i][1], 9));
        convae_network_free(network);
    }
    ck_assert_mem_eq(weights[0], weights[1], sizeof weights[0]);
    ck_assert_mem_ne(weights[0], weights[2], sizeof weights[0]);
    ck_assert_mem_ne(weights[0][0], weights[0][1], sizeof weights[0][0]);
}
END_TEST

START_TEST(ten_codes_of_84_values_are_drawn_digits)
{
    static const char seven[] = "#######"
                                ".....##"
                                ".....##"
                                "....##."
                                "...##.."
                                "...##.."
                                "..##..."
                                "..##..."
                                "..##..."
                                "..##..."
                                "......."
                                ".......";
    convae_network *network = described(_i ? "input 84; rbf 10" : "input 4x3x7; rbf 10", 0);
    float *codes = array_of(network, "0.weight", 840);
    for (size_t i = 0; i < 84; i++)
        ck_assert_float_eq(codes[7 * 84 + i], seven[i] == '#' ? 1 : -1);
    free(codes);
    convae_network_free(network);
}
END_TEST

START_TEST(other_codes_are_signs_and_all_differ)
{
    convae_network *network = described("input 5; rbf 16", 0);
    float *codes = array_of(network, "0.weight", 80);
    bool seen[32] = {false};
    for (size_t code = 0; code < 16; code++) {
        size_t number = 0;
        for (size_t i = 5 * code; i < 5 * code + 5; i++) {
            ck_assert(codes[i] == 1 || codes[i] == -1);
            number = 2 * number + (codes[i] > 0);
        }
        ck_assert(!seen[number]);
        seen[number] = true;
    }
    free(codes);
    convae_network_free(network);
}
END_TEST

START_TEST(subsample_starts_as_a_mean)
{
    convae_network *network = described("input 1x4x4; subsample 2x4", 0);
    float weight = 0;
    ASSERT_OK(convae_network_get_array(network, "0.weight", &weight, 1));
    ck_assert_float_eq(weight, 0.125F);
    convae_network_free(network);
}
END_TEST

void add_tests(TCase *tests)
{
    use_context(tests);
    tcase_add_loop_test(tests, weights_suit_their_fan_in_and_activation, 0, COUNT_OF(spreads));
    tcase_add_test(tests, lenet5_starts_within_its_papers_bounds);
    tcase_add_test(tests, the_seed_decides_the_weights);
    tcase_add_loop_test(tests, ten_codes_of_84_values_are_drawn_digits, 0, 2);
    tcase_add_test(tests, other_codes_are_signs_and_all_differ);
    tcase_add_test(tests, subsample_starts_as_a_mean);
}
