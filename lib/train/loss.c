/* The losses. Each compares one sample's outputs with a target, which a label makes one-hot. */
#include "train/loss.h"

#include "kernels/loss.h"
#include "net/boundary.h"
#include "net/predict.h"

#include <math.h>
#include <string.h>

/* The constant j of LeCun et al.'s MAP criterion: the distance of an unseen rubbish class. */
constexpr float RUBBISH_PENALTY = 0.1F;

/* One sample's values, or one pixel's. `gradients` is NULL, or gets `scale` times each slope. */
struct comparison {
    const float *outputs, *targets;
    size_t count;
    float scale;
    float *gradients;
};

/*
 * The logarithm of e^extra plus the sum of e^(sign * output). Its derivative by each output, times
 * `weight`, goes to the gradients.
 */
static double log_sum_exp(const struct comparison *values, float sign, float extra, float weight)
{
    float highest = extra;
    for (size_t i = 0; i < values->count; i++) {
        if (sign * values->outputs[i] > highest)
            highest = sign * values->outputs[i];
    }
    double sum = expf(extra - highest);
    for (size_t i = 0; i < values->count; i++) {
        const float term = expf(sign * values->outputs[i] - highest);
        sum += term;
        if (values->gradients)
            values->gradients[i] = term;
    }
    const float factor = sign * weight * values->scale / (float)sum;
    for (size_t i = 0; values->gradients && i < values->count; i++)
        values->gradients[i] *= factor;
    return highest + log(sum);
}

/* `sign` times the outputs that the target picks. Adds its derivative to the gradients. */
static double picked_output(const struct comparison *values, float sign)
{
    double sum = 0;
    for (size_t i = 0; i < values->count; i++) {
        sum += (double)values->targets[i] * values->outputs[i];
        if (values->gradients)
            values->gradients[i] += sign * values->scale * values->targets[i];
    }
    return sign * sum;
}

/* The mean over pixels, each with a softmax of its own over the channels. */
static double cross_entropy(struct comparison values, convae_shape shape)
{
    const size_t pixels = shape_pixels(shape);
    values.count = shape.channels;
    values.scale /= (float)pixels;
    double sum = 0;
    for (size_t pixel = 0; pixel < pixels; pixel++) {
        float mass = 0;
        for (size_t i = 0; i < values.count; i++)
            mass += values.targets[i];
        sum += mass * log_sum_exp(&values, 1, -INFINITY, mass);
        sum += picked_output(&values, -1);
        values.outputs += values.count;
        values.targets += values.count;
        if (values.gradients)
            values.gradients += values.count;
    }
    return sum / (double)pixels;
}

static double mean_over_values(loss_kernel *kernel, const struct comparison *values)
{
    return kernel(values->outputs, values->targets, values->count,
                  values->scale / (float)values->count, values->gradients) /
           (double)values->count;
}

static double compare(const struct objective *objective, const struct kernels *kernels,
                      const struct comparison *values)
{
    switch (objective->loss) {
    case CONVAE_LOSS_CROSS_ENTROPY:
        return cross_entropy(*values, objective->shape);
    case CONVAE_LOSS_MAP: {
        const double competition = log_sum_exp(values, -1, -RUBBISH_PENALTY, 1);
        return competition + picked_output(values, 1);
    }
    case CONVAE_LOSS_MLE:
        if (values->gradients)
            memset(values->gradients, 0, values->count * sizeof(float));
        return picked_output(values, 1);
    case CONVAE_LOSS_L1:
        return mean_over_values(kernels->loss->absolute, values);
    case CONVAE_LOSS_BCE:
        return mean_over_values(kernels->loss->logistic, values);
    default:
        return mean_over_values(kernels->loss->squared, values);
    }
}

/* Room for a target and, to reshape it, a second. A feed's own scratch follows. */
static size_t target_scratch(const struct objective *objective)
{
    const size_t floats = round_up(shape_values(objective->shape), LINE_FLOATS);
    if (objective->truth != TRUTH_INPUTS)
        return floats;
    const convae_shape input = network_shape(objective->network, objective->input_layer);
    return shape_equal(input, objective->shape) ? 0 : 2 * floats;
}

struct plan_request loss_request(const struct judge *judge, enum plan_mode mode)
{
    const struct objective *objective = judge->objective;
    return (struct plan_request){
        .mode = mode,
        .samples = judge->samples,
        .last_layer = objective->last_layer,
        .target_layer = objective->truth == TRUTH_INPUTS ? objective->input_layer : LAYER_NONE,
        .hook_scratch = target_scratch(objective) + (judge->feed ? feed_scratch(judge->feed) : 0),
    };
}

static int32_t label_at(const struct judge *judge, size_t place)
{
    return judge->feed ? feed_label(judge->feed, place) : judge->labels[place];
}

static const float *label_target(const struct objective *objective, int32_t label, float smoothing,
                                 float *target)
{
    const size_t count = objective->shape.channels;
    for (size_t i = 0; i < count; i++)
        target[i] = smoothing / (float)count;
    if (count < objective_labels(objective))
        target[0] = (float)label;
    else
        target[label] += 1 - smoothing;
    return target;
}

/* An output of another shape than the input, such as a flat one, matches it in C, H, W order. */
static const float *input_target(const struct objective *objective, const struct slice *slice,
                                 const float *input)
{
    const convae_shape shape = network_shape(objective->network, objective->input_layer);
    if (shape_equal(shape, objective->shape))
        return input;
    float *planes = slice->scratch + target_scratch(objective) / 2;
    to_channels_first(slice->kernels, shape, 1, input, planes);
    to_channels_last(slice->kernels, objective->shape, 1, planes, slice->scratch);
    return slice->scratch;
}

static const float *given_target(const struct judge *judge, const struct slice *slice, size_t place)
{
    const convae_network *network = judge->objective->network;
    const convae_shape shape = judge->objective->shape;
    float *target = slice->scratch;
    if (judge->feed) {
        struct slice beyond_target = *slice;
        beyond_target.scratch += target_scratch(judge->objective);
        feed_load_target(judge->feed, &beyond_target, place, target);
    } else {
        to_channels_last(slice->kernels, shape, 1, judge->targets + place * shape_values(shape),
                         target);
    }
    if (objective_preprocesses_targets(judge->objective))
        preprocess(slice->kernels, network, 1, target);
    return target;
}

void loss_judge(void *state, const struct slice *slice, const float *outputs, const float *targets,
                float *gradients)
{
    const struct judge *judge = state;
    const struct objective *objective = judge->objective;
    const size_t count = shape_values(objective->shape);
    for (size_t i = 0; i < slice->count; i++) {
        const size_t place = slice->first + i;
        struct comparison values = {
            .outputs = outputs + i * count,
            .count = count,
            .scale = 1 / (float)(judge->samples + judge->samples_elsewhere),
            .gradients = gradients ? gradients + i * count : nullptr,
        };
        struct verdict verdict = {};
        if (objective->truth == TRUTH_LABELS) {
            const int32_t label = label_at(judge, place);
            const float smoothing = gradients ? objective->smoothing : 0;
            values.targets = label_target(objective, label, smoothing, slice->scratch);
            if (!gradients && objective->classes > 0) {
                verdict.answer = network_best_class(objective->network, values.outputs);
                verdict.gap = network_gap(objective->network, objective->last_layer, values.outputs,
                                          verdict.answer);
            }
        } else if (objective->truth == TRUTH_INPUTS) {
            values.targets = input_target(objective, slice, targets + i * count);
        } else {
            values.targets = given_target(judge, slice, place);
        }
        verdict.loss = compare(objective, slice->kernels, &values);
        judge->verdicts[place] = verdict;
    }
}

double loss_total(const void *state)
{
    const struct judge *judge = state;
    double sum = 0;
    for (size_t place = 0; place < judge->samples; place++)
        sum += judge->verdicts[place].loss;
    return sum;
}

double loss_mean(const struct judge *judge)
{
    return loss_total(judge) / (double)judge->samples;
}
