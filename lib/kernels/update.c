/* SGD and AdamW, with the arithmetic of PyTorch's optimisers of those names. */
#include "kernels/update.h"

#include "core/sizes.h"
#include "kernels/vector.h"

constexpr float ADAM_EPSILON = 1e-8F;

static void sgd(struct update_arrays arrays, struct update_rule rule, size_t first, size_t end)
{
    for (size_t at = first; at < end; at += LANES) {
        const vec weight = load(arrays.weights + at);
        vec direction = load(arrays.gradients + at) + rule.decay * weight;
        if (arrays.means) {
            direction += rule.momentum * load(arrays.means + at);
            store(arrays.means + at, direction);
        }
        if (arrays.scales)
            direction *= load(arrays.scales + at);
        store(arrays.weights + at, weight - rule.rate * direction);
    }
}

static void adamw(struct update_arrays arrays, struct update_rule rule, size_t first, size_t end)
{
    const float kept = 1 - rule.rate * rule.decay;
    const float step = rule.rate * rule.unbias_mean;
    for (size_t at = first; at < end; at += LANES) {
        const vec gradient = load(arrays.gradients + at);
        const vec mean = rule.momentum * load(arrays.means + at) + (1 - rule.momentum) * gradient;
        const vec square =
            rule.memory * load(arrays.squares + at) + (1 - rule.memory) * gradient * gradient;
        const vec spread = square_root(square * rule.unbias_square) + ADAM_EPSILON;
        store(arrays.means + at, mean);
        store(arrays.squares + at, square);
        store(arrays.weights + at, kept * load(arrays.weights + at) - step * mean / spread);
    }
}

static float slope(const float *gradients, const float *scales, size_t count)
{
    vec sum = {};
    for (size_t at = 0; at < count; at += LANES)
        sum += load(gradients + at) * load(gradients + at) * load(scales + at);
    return sum_lanes(sum);
}

/* Eight sums at once hide the latency of addition, and share the cost of the loop. */
static float squares(const float *gradients, size_t count)
{
    vec sums[8] = {};
    size_t at = 0;
    while (at + COUNT_OF(sums) * LANES <= count) {
        UNROLL
        for (size_t i = 0; i < COUNT_OF(sums); i++, at += LANES)
            sums[i] += load(gradients + at) * load(gradients + at);
    }
    for (; at < count; at += LANES)
        sums[0] += load(gradients + at) * load(gradients + at);
    UNROLL
    for (size_t i = 1; i < COUNT_OF(sums); i++)
        sums[0] += sums[i];
    return sum_lanes(sums[0]);
}

KERNEL_TABLE(update) = {.sgd = sgd, .adamw = adamw, .slope = slope, .squares = squares};
