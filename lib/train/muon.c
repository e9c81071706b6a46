/* Muon (Jordan et al. 2024): each layer's momentum, with its singular values brought near one. */
#include "train/muon.h"

#include "core/memory.h"
#include "ops/team.h"

#include <math.h>
#include <string.h>

enum {
    ROUNDS = 4,
    SQUARES = 4, /* The square matrices that a layer needs room for. */
    /* A matrix whose shorter side is longer than this is cut into blocks of columns. */
    WIDEST_BLOCK = 512,
};

/* A round turns each singular value s into s (A + B s^2 + C s^4): small ones rise, and all stay
 * near one. */
constexpr float ROUND_A = 3.4445F;
constexpr float ROUND_B = -4.7750F;
constexpr float ROUND_C = 2.0315F;

/* The root mean square of the step of an array that is no matrix. */
constexpr float VECTOR_STEP = 0.1F;

struct matrix {
    float *values;
    size_t rows, columns, stride;
};

/* NULL values if the array is not a linear layer's weights. */
static struct matrix matrix_of(const convae_network *network, const struct array *array,
                               float *flat)
{
    const struct layer *layer = &network->layers[array->layer];
    if (layer->kind->role != ROLE_LINEAR || array != layer->arrays[ARRAY_WEIGHT])
        return (struct matrix){};
    return (struct matrix){flat + array->offset, convolution_taps(&layer->convolution),
                           array->order.units, array->order.value_stride};
}

static size_t block_columns(struct matrix matrix)
{
    if (matrix.rows <= WIDEST_BLOCK)
        return matrix.columns;
    return divide_up(matrix.columns, divide_up(matrix.columns, WIDEST_BLOCK));
}

convae_status muon_init(struct muon *muon, const convae_network *network, double momentum)
{
    const convae_context *context = network->context;
    *muon = (struct muon){
        .network = network,
        .momentum = (float)momentum,
        .means = memory_new(context, network->value_count, 2 * sizeof(float)),
        .scratch_offsets = memory_new(context, network->array_count, sizeof(size_t)),
    };
    if (!muon->means || !muon->scratch_offsets)
        return CONVAE_ERROR_MEMORY;
    muon->steps = muon->means + network->value_count;
    size_t floats = 0;
    for (size_t i = 0; i < network->array_count; i++) {
        const struct matrix matrix = matrix_of(network, &network->arrays[i], muon->steps);
        const size_t side = size_min(matrix.rows, block_columns(matrix));
        muon->scratch_offsets[i] = floats;
        floats += round_up(network->arrays[i].floats + SQUARES * side * side, LINE_FLOATS);
    }
    muon->scratch = memory_new(context, floats, sizeof(float));
    return muon->scratch ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

void muon_release(struct muon *muon)
{
    if (!muon->network)
        return;
    memory_free(muon->network->context, muon->means);
    memory_free(muon->network->context, muon->scratch);
    memory_free(muon->network->context, muon->scratch_offsets);
}

/* In double precision, where the square of no float overflows or vanishes. */
static double length_of(const float *values, size_t count)
{
    double sums[LINE_FLOATS] = {};
    size_t i = 0;
    for (; i + LINE_FLOATS <= count; i += LINE_FLOATS) {
        for (size_t lane = 0; lane < LINE_FLOATS; lane++)
            sums[lane] += (double)values[i + lane] * values[i + lane];
    }
    double sum = 0;
    for (; i < count; i++)
        sum += (double)values[i] * values[i];
    for (size_t lane = 0; lane < LINE_FLOATS; lane++)
        sum += sums[lane];
    return sqrt(sum);
}

static void scale(float *values, size_t count, double factor)
{
    const float narrow = isfinite((float)factor) ? (float)factor : 0;
    for (size_t i = 0; i < count; i++)
        values[i] *= narrow;
}

static void multiply_squares(size_t side, const float *a, const float *b, float *c)
{
    blas_multiply(
        &(struct product){side, side, side, {a, side, false}, {b, side, false}, c, side, false});
}

/*
 * Given the Gram matrix of some X, at the start of `squares`, finds the matrix that takes X through
 * all rounds. So the rounds work on the short side alone. Returns where in `squares` that lies.
 */
static float *find_whitening(size_t side, float *squares)
{
    const size_t area = side * side;
    float *gram = squares;
    float *factor = squares + area;
    float *whitening = squares + 2 * area;
    float *spare = squares + 3 * area;
    /* The Gram matrix's length bounds its eigenvalues, which must start at one or less. */
    const double bound = length_of(gram, area);
    scale(gram, area, 1 / bound);
    for (size_t round = 0; round < ROUNDS; round++) {
        multiply_squares(side, gram, gram, factor);
        for (size_t i = 0; i < area; i++)
            factor[i] = ROUND_B * gram[i] + ROUND_C * factor[i];
        for (size_t i = 0; i < area; i += side + 1)
            factor[i] += ROUND_A;
        if (round > 0)
            multiply_squares(side, factor, whitening, spare);
        memcpy(whitening, round > 0 ? spare : factor, area * sizeof(float));
        if (round + 1 < ROUNDS) {
            multiply_squares(side, factor, gram, spare);
            multiply_squares(side, spare, factor, gram);
        }
    }
    scale(whitening, area, 1 / sqrt(bound));
    return whitening;
}

/* Writes `from`, orthogonalised, to the same places at `to`. */
static void orthogonalise(struct matrix from, float *to, float *squares)
{
    const struct operand plain = {from.values, from.stride, false};
    const struct operand turned = {from.values, from.stride, true};
    const bool tall = from.rows >= from.columns;
    const size_t side = tall ? from.columns : from.rows;
    blas_multiply(&(struct product){side, side, tall ? from.rows : from.columns,
                                    tall ? turned : plain, tall ? plain : turned, squares, side,
                                    false});
    float *whitening = find_whitening(side, squares);
    /* Few inputs shared among many maps must still move each map as far. */
    if (!tall)
        scale(whitening, side * side, sqrt((double)from.columns / (double)from.rows));
    const struct operand square = {whitening, side, false};
    blas_multiply(&(struct product){from.rows, from.columns, side, tall ? plain : square,
                                    tall ? square : plain, to, from.stride, false});
}

struct work {
    const struct muon *muon;
    const float *gradients;
};

/* Nesterov's momentum, at a length of one. */
static void find_direction(const struct work *work, const struct array *array,
                           float *restrict direction)
{
    const float momentum = work->muon->momentum;
    const float *restrict gradient = work->gradients + array->offset;
    float *restrict mean = work->muon->means + array->offset;
    for (size_t i = 0; i < array->floats; i++) {
        mean[i] = momentum * mean[i] + gradient[i];
        direction[i] = momentum * mean[i] + gradient[i];
    }
    scale(direction, array->floats, 1 / length_of(direction, array->floats));
}

static void find_step(const struct work *work, size_t index)
{
    const struct muon *muon = work->muon;
    const struct array *array = &muon->network->arrays[index];
    const struct matrix step = matrix_of(muon->network, array, muon->steps);
    if (!step.values) {
        // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): the steps are never NULL.
        float *vector = muon->steps + array->offset;
        find_direction(work, array, vector);
        scale(vector, array->floats, VECTOR_STEP * sqrt((double)array_values(array)));
        return;
    }
    float *direction = muon->scratch + muon->scratch_offsets[index];
    find_direction(work, array, direction);
    const size_t columns = block_columns(step);
    for (size_t first = 0; first < step.columns; first += columns) {
        const struct matrix block = {direction + first, step.rows,
                                     size_min(columns, step.columns - first), step.stride};
        orthogonalise(block, step.values + first, direction + array->floats);
    }
    const float *mask = muon->network->layers[array->layer].mask;
    for (size_t i = 0; mask && i < array->floats; i++)
        step.values[i] *= mask[i];
}

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is team_task's.
static void find_steps(const void *state, struct range arrays, [[maybe_unused]] float *scratch)
{
    const struct work *work = state;
    const convae_network *network = work->muon->network;
    for (size_t i = arrays.first; i < arrays.end; i++) {
        if (network_trains(network, &network->arrays[i]))
            find_step(work, i);
    }
}

const float *muon_find_steps(const struct muon *muon, const struct computation *computation,
                             const float *gradients)
{
    const convae_network *network = muon->network;
    const struct team team = {.pool = computation->pool};
    const double cycles_per_value = 30;
    team_run(&team, network->array_count, (double)network->value_count * cycles_per_value,
             find_steps, &(struct work){muon, gradients});
    return muon->steps;
}
