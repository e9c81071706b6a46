/* The losses that compare whole images, value by value. */
#include "kernels/loss.h"

#include "kernels/vector.h"

/* Sums pass from floats to a double this often, so that large images lose no digits. */
enum {
    BLOCK_VALUES = 2048
};

struct term {
    vec loss, slope;
};

typedef struct term term_function(vec output, vec target);

INLINE vec magnitude(vec value)
{
    return (vec)((ivec)value & INT32_MAX);
}

INLINE struct term squared_term(vec output, vec target)
{
    const vec difference = output - target;
    return (struct term){0.5F * difference * difference, difference};
}

INLINE struct term absolute_term(vec output, vec target)
{
    const vec sign = choose(output < target, splat(-1), splat(1));
    return (struct term){magnitude(output - target), choose(output == target, splat(0), sign)};
}

/* log(1 + x) for x from 0 to 1, as 2 atanh(x / (2 + x)), whose series converges quickly there. */
INLINE vec log_one_plus(vec x)
{
    const vec ratio = x / (2.0F + x);
    vec series = splat(1.0F / 13);
    UNROLL
    for (int power = 11; power > 0; power -= 2)
        series = series * (ratio * ratio) + 1.0F / (float)power;
    return 2.0F * ratio * series;
}

INLINE struct term logistic_term(vec logit, vec target)
{
    const vec odds = exponential(-magnitude(logit));
    const vec probability = choose(logit < 0.0F, odds, splat(1)) / (1.0F + odds);
    return (struct term){maximum(splat(0), logit) - logit * target + log_one_plus(odds),
                         probability - target};
}

INLINE double sum_terms(term_function *term_of, const float *outputs, const float *targets,
                        size_t count, float scale, float *gradients)
{
    double total = 0;
    for (size_t at = 0; at < count;) {
        const size_t end = count - at < BLOCK_VALUES ? count : at + BLOCK_VALUES;
        vec sum = {};
        for (; at < end; at += LANES) {
            const size_t left = end - at;
            const struct term term =
                term_of(load_first(outputs + at, left), load_first(targets + at, left));
            sum += choose(lane_numbers() < (int32_t)left, term.loss, splat(0));
            if (gradients)
                store_first(gradients + at, term.slope * scale, left);
        }
        total += sum_lanes(sum);
    }
    return total;
}

#define DEFINE_LOSS(name)                                                                          \
    static double name(const float *outputs, const float *targets, size_t count, float scale,      \
                       float *gradients)                                                           \
    {                                                                                              \
        return sum_terms(name##_term, outputs, targets, count, scale, gradients);                  \
    }

DEFINE_LOSS(squared)
DEFINE_LOSS(absolute)
DEFINE_LOSS(logistic)

KERNEL_TABLE(loss) = {.squared = squared, .absolute = absolute, .logistic = logistic};
