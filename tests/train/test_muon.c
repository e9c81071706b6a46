/* Muon's steps, against its rounds as they are published: on the whole matrix, in double precision.
 */
#include "support/workshop.h"

#include <math.h>
#include <string.h>

enum {
    MOST_WEIGHTS = 1200,
    MOST_UNITS = 40,
};

constexpr double RATE = 0.25;

static void find_gram(size_t rows, size_t columns, const double *x, double gram[][MOST_UNITS])
{
    for (size_t i = 0; i < rows * rows; i++) {
        double sum = 0;
        for (size_t k = 0; k < columns; k++)
            sum += x[i / rows * columns + k] * x[i % rows * columns + k];
        gram[i / rows][i % rows] = sum;
    }
}

static void apply_gram(size_t rows, size_t columns, double gram[][MOST_UNITS], double *x)
{
    double product[MOST_WEIGHTS] = {};
    for (size_t i = 0; i < rows * columns; i++) {
        for (size_t k = 0; k < rows; k++)
            product[i] += gram[i / columns][k] * x[k * columns + i % columns];
    }
    memcpy(x, product, sizeof product);
}

static void plain_orthogonalise(size_t rows, size_t columns, double *x)
{
    static double gram[MOST_UNITS][MOST_UNITS];
    find_gram(rows, columns, x, gram);
    double squares = 0;
    for (size_t i = 0; i < rows * rows; i++)
        squares += pow(gram[i / rows][i % rows], 2);
    for (size_t i = 0; i < rows * columns; i++)
        x[i] /= pow(squares, 0.25);
    for (int round = 0; round < 4; round++) {
        double cubic[MOST_WEIGHTS];
        double quintic[MOST_WEIGHTS];
        find_gram(rows, columns, x, gram);
        memcpy(cubic, x, sizeof cubic);
        apply_gram(rows, columns, gram, cubic);
        memcpy(quintic, cubic, sizeof quintic);
        apply_gram(rows, columns, gram, quintic);
        for (size_t i = 0; i < rows * columns; i++)
            x[i] = 3.4445 * x[i] - 4.7750 * cubic[i] + 2.0315 * quintic[i];
    }
}

static const struct {
    const char *description;
    size_t units, inputs;
} layers[] = {
    {"input 50; dense 17", 17, 50},
    {"input 9; dense 40", 40, 9},
    {"input 3x6x6; conv 5 3", 5, 27},
    {"input 1; dense 1", 1, 1},
};

START_TEST(a_step_is_the_orthogonalised_momentum)
{
    const size_t units = layers[_i].units;
    const size_t inputs = layers[_i].inputs;
    const size_t count = units * inputs;
    convae_network *network = make_network(layers[_i].description);
    convae_trainer *trainer =
        make_trainer(network, OPTIONS(.optimizer = CONVAE_OPTIMIZER_MUON, .learning_rate = RATE,
                                      .momentum = 0.5, .weight_decay = 0.2));
    const float *gradients =
        convae_tensor_values(make_tensor(2, (convae_shape){(uint32_t)count, 1, 1}));
    const float *before = nullptr;
    for (size_t step = 0; step < 2; step++) {
        before = kept_array(network, "0.weight", count);
        ASSERT_OK(
            convae_trainer_set_gradient(trainer, "0.weight", gradients + step * count, count));
        ASSERT_OK(convae_trainer_update(trainer));
    }
    double step[MOST_WEIGHTS] = {};
    for (size_t i = 0; i < count; i++)
        step[i] = 0.25 * gradients[i] + 1.5 * gradients[count + i];
    plain_orthogonalise(units, inputs, step);
    float wanted[MOST_WEIGHTS];
    const double widening = sqrt(fmax((double)units / (double)inputs, 1));
    for (size_t i = 0; i < count; i++)
        wanted[i] = (float)(before[i] - RATE * (widening * step[i] + 0.2 * before[i]));
    assert_close(kept_array(network, "0.weight", count), wanted, count, 1e-3, "weights");
    /* A gradient of zero has no direction, and moves nothing. */
    ck_assert_float_eq(*kept_array(network, "0.bias", units), 0);
}
END_TEST

START_TEST(tables_hold_and_threads_change_nothing)
{
    const convae_tensor *bars = make_bars(30, (convae_shape){1, 12, 12});
    convae_network *networks[2];
    for (uint32_t i = 0; i < 2; i++) {
        workshop_set_threads(1 + 2 * i);
        networks[i] =
            make_network("input 1x12x12; conv 2 3; batchnorm; relu; conv 8 2 name=c "
                         "table=10,01,11,11,11,11,11,11; relu; dense 520; relu; dense 3; softmax");
        const convae_train_options *options =
            OPTIONS(.optimizer = CONVAE_OPTIMIZER_MUON, .steps = 2);
        ASSERT_OK(convae_trainer_fit(make_trainer(networks[i], options),
                                     make_dataset(bars, make_labels(30, BAR_CLASSES))));
    }
    ck_assert(same_weights(networks[0], networks[1]));
    const float *weights = kept_array(networks[0], "c.weight", 64);
    for (size_t i = 0; i < 16; i++)
        ck_assert((weights[i] == 0) == (i >= 4 && i < 12));
}
END_TEST

void add_tests(TCase *tests)
{
    workshop_attach(tests);
    tcase_add_loop_test(tests, a_step_is_the_orthogonalised_momentum, 0, COUNT_OF(layers));
    tcase_add_test(tests, tables_hold_and_threads_change_nothing);
}
