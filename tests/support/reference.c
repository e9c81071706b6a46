/* What each layer and loss computes, written for clarity alone. */
#include "support/reference.h"

#include "support/harness.h"

#include <math.h>
#include <string.h>

/* One sample on its way through a layer. `y` starts as zeros. */
struct visit {
    const struct reference_layer *layer;
    const double *x, *weight, *bias;
    double *y;
    int sample;
};

static bool connected(const struct reference_layer *conv, int map, int input)
{
    if (!conv->table)
        return true;
    if (strcmp(conv->table, "lenet5") != 0)
        return conv->table[map * (conv->in.channels + 1) + input] == '1';
    /* Six maps read three neighbours, six read four, three leave out an opposite pair. */
    const int distance = (input + 12 - map) % 6;
    if (map < 12)
        return distance < (map < 6 ? 3 : 4);
    return map == 15 || (input + 15 - map) % 3 != 2;
}

/* The pixel of `image` under one tap of the window at one pixel of `maps`; -1 in the padding. */
static int pixel_under(const struct reference_layer *window, struct extent image,
                       struct extent maps, int pixel, int tap)
{
    const int place[2] = {pixel / maps.side[1], pixel % maps.side[1]};
    const int offset[2] = {tap / window->size[1], tap % window->size[1]};
    int at[2];
    for (int i = 0; i < 2; i++) {
        at[i] = place[i] * window->stride[i] + offset[i] * window->dilation[i] - window->pad[i];
        if (at[i] < 0 || at[i] >= image.side[i])
            return -1;
    }
    return at[0] * image.side[1] + at[1];
}

static int area(const struct reference_layer *window)
{
    return window->size[0] * window->size[1];
}

/* A transposed convolution uses the same connections, in the other direction. */
static void convolve(struct visit visit)
{
    const struct reference_layer *layer = visit.layer;
    const struct reference_layer *conv = layer->source ? layer->source : layer;
    const bool transposed = reference_is(layer, "deconv");
    const struct extent image = transposed ? layer->out : layer->in;
    const struct extent maps = transposed ? layer->in : layer->out;
    const int inputs = image.channels / conv->groups;
    for (int i = 0; i < extent_values(maps); i++) {
        const int map = i / extent_pixels(maps);
        const int first = map / (maps.channels / conv->groups) * inputs;
        for (int tap = 0; tap < area(conv); tap++) {
            const int pixel = pixel_under(conv, image, maps, i % extent_pixels(maps), tap);
            for (int input = 0; input < inputs && pixel >= 0; input++) {
                const int j = (first + input) * extent_pixels(image) + pixel;
                if (connected(conv, map, input))
                    visit.y[transposed ? j : i] +=
                        visit.weight[(map * inputs + input) * area(conv) + tap] *
                        visit.x[transposed ? i : j];
            }
        }
    }
    for (int i = 0; i < extent_values(layer->out) && !layer->no_bias; i++)
        visit.y[i] += visit.bias[i / extent_pixels(layer->out)];
}

static void connect_fully(struct visit visit)
{
    const struct reference_layer *layer = visit.layer;
    const int inputs = extent_values(layer->in);
    const int outputs = extent_values(layer->out);
    const bool measures = reference_is(layer, "rbf");
    for (int i = 0; i < outputs; i++) {
        for (int j = 0; j < inputs; j++) {
            const double weight = visit.weight[layer->source ? j * outputs + i : i * inputs + j];
            visit.y[i] += measures ? pow(visit.x[j] - weight, 2) : visit.x[j] * weight;
        }
        if (layer->arrays[1].count)
            visit.y[i] += visit.bias[i];
    }
}

/* The index of the input under one tap of a pooling layer's output `i`, or -1. */
static int pooled_input(const struct reference_layer *pool, int i, int tap)
{
    const int pixels = extent_pixels(pool->out);
    const int pixel = pixel_under(pool, pool->in, pool->out, i % pixels, tap);
    return pixel < 0 ? -1 : i / pixels * extent_pixels(pool->in) + pixel;
}

static void pool(struct visit visit)
{
    const struct reference_layer *layer = visit.layer;
    for (int i = 0; i < extent_values(layer->out); i++) {
        double sum = 0;
        int winner = -1;
        for (int tap = 0; tap < area(layer); tap++) {
            const int j = pooled_input(layer, i, tap);
            if (j < 0)
                continue;
            sum += visit.x[j];
            if (winner < 0 || visit.x[j] > visit.x[winner])
                winner = j;
        }
        const int map = i / extent_pixels(layer->out);
        layer->winners[visit.sample * extent_values(layer->out) + i] = winner;
        if (reference_is(layer, "subsample"))
            visit.y[i] = sum * visit.weight[map] + visit.bias[map];
        else
            visit.y[i] = reference_is(layer, "maxpool") ? visit.x[winner] : sum / area(layer);
    }
}

static void unpool(struct visit visit)
{
    const struct reference_layer *source = visit.layer->source;
    const int count = extent_values(source->out);
    const bool has_winners = reference_is(source, "maxpool");
    for (int i = 0; i < count; i++) {
        for (int tap = 0; tap < area(source); tap++) {
            const int j = pooled_input(source, i, tap);
            if (j >= 0 && (!has_winners || j == source->winners[visit.sample * count + i]))
                visit.y[j] += visit.x[i];
        }
    }
}

static void upsample(struct visit visit)
{
    const struct reference_layer *layer = visit.layer;
    for (int i = 0; i < extent_values(layer->out); i++) {
        const int row = i / layer->out.side[1] / layer->size[0];
        visit.y[i] = visit.x[row * layer->in.side[1] + i % layer->out.side[1] / layer->size[1]];
    }
}

static void join(struct visit visit)
{
    const struct reference_layer *layer = visit.layer;
    const int count = extent_values(layer->source->out);
    memcpy(visit.y, visit.x, (size_t)extent_values(layer->in) * sizeof(double));
    double *place = reference_is(layer, "add") ? visit.y : visit.y + extent_values(layer->in);
    for (int i = 0; i < count; i++)
        place[i] += layer->source->y[visit.sample * count + i];
}

static void softmax(struct visit visit)
{
    const int pixels = extent_pixels(visit.layer->in);
    for (int i = 0; i < extent_values(visit.layer->in); i++) {
        double total = 0;
        for (int channel = 0; channel < visit.layer->in.channels; channel++)
            total += exp(visit.x[channel * pixels + i % pixels] - visit.x[i]);
        visit.y[i] = 1 / total;
    }
}

static double activate(const struct reference_layer *layer, double x)
{
    if (reference_is(layer, "relu"))
        return fmax(x, 0);
    if (reference_is(layer, "leaky"))
        return x > 0 ? x : layer->amount * x;
    if (reference_is(layer, "tanh"))
        return tanh(x);
    if (reference_is(layer, "stanh"))
        return 1.7159 * tanh(2 * x / 3);
    return reference_is(layer, "sigmoid") ? 1 / (1 + exp(-x)) : x;
}

static void map_values(struct visit visit)
{
    for (int i = 0; i < extent_values(visit.layer->in); i++)
        visit.y[i] = activate(visit.layer, visit.x[i]);
}

static void run_sample(struct visit visit)
{
    static const struct {
        const char *kind;
        void (*run)(struct visit);
    } kinds[] = {
        {"conv", convolve},     {"deconv", convolve}, {"dense", connect_fully},
        {"rbf", connect_fully}, {"maxpool", pool},    {"avgpool", pool},
        {"subsample", pool},    {"globalavg", pool},  {"unpool", unpool},
        {"upsample", upsample}, {"add", join},        {"concat", join},
        {"softmax", softmax},
    };
    void (*run)(struct visit) = map_values;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (reference_is(visit.layer, kinds[i].kind))
            run = kinds[i].run;
    }
    run(visit);
}

/* The index in a batch of a channel's value number `i`. */
static int in_channel(struct extent extent, int channel, int i)
{
    const int pixels = extent_pixels(extent);
    return (i / pixels * extent.channels + channel) * pixels + i % pixels;
}

struct moments {
    double mean, variance;
};

static struct moments measure(const struct reference_layer *layer, int channel, int count)
{
    struct moments moments = {0, 0};
    for (int i = 0; i < count; i++)
        moments.mean += layer[-1].y[in_channel(layer->in, channel, i)] / count;
    for (int i = 0; i < count; i++)
        moments.variance +=
            pow(layer[-1].y[in_channel(layer->in, channel, i)] - moments.mean, 2) / count;
    return moments;
}

static void normalise(const struct reference_layer *layer, int samples, bool training)
{
    const struct reference_array *arrays = layer->arrays;
    const int count = samples * extent_pixels(layer->in);
    for (int c = 0; c < layer->in.channels; c++) {
        struct moments moments = {arrays[2].values[c], arrays[3].values[c]};
        if (training && !layer->frozen && count > 1)
            moments = measure(layer, c, count);
        for (int i = 0; i < count; i++) {
            const int at = in_channel(layer->in, c, i);
            const double unit = (layer[-1].y[at] - moments.mean) / sqrt(moments.variance + 1e-5);
            layer->y[at] = unit * arrays[0].values[c] + arrays[1].values[c];
        }
    }
}

void reference_forward(struct reference *reference, int first, bool training)
{
    for (int i = first; i < reference->count; i++) {
        const struct reference_layer *layer = &reference->layers[i];
        const int outputs = extent_values(layer->out);
        memset(layer->y, 0, (size_t)(reference->samples * outputs) * sizeof(double));
        if (reference_is(layer, "batchnorm")) {
            normalise(layer, reference->samples, training);
            continue;
        }
        for (int sample = 0; sample < reference->samples; sample++)
            run_sample((struct visit){
                .layer = layer,
                .x = layer[-1].y + sample * extent_values(layer->in),
                .weight = (layer->source ? layer->source : layer)->arrays[0].values,
                .bias = layer->arrays[1].values,
                .y = layer->y + sample * outputs,
                .sample = sample,
            });
    }
}

void reference_update_statistics(struct reference *reference)
{
    for (int i = 1; i < reference->count; i++) {
        const struct reference_layer *layer = &reference->layers[i];
        const int count = reference->samples * extent_pixels(layer->in);
        if (!reference_is(layer, "batchnorm") || layer->frozen || count == 1)
            continue;
        for (int c = 0; c < layer->in.channels; c++) {
            const struct moments moments = measure(layer, c, count);
            double *mean = &layer->arrays[2].values[c];
            double *variance = &layer->arrays[3].values[c];
            *mean = 0.9 * *mean + 0.1 * moments.mean;
            *variance = 0.9 * *variance + 0.1 * moments.variance * count / (count - 1);
        }
    }
}

static double class_loss(convae_loss loss, const double *y, int classes, int label)
{
    if (loss == CONVAE_LOSS_CROSS_ENTROPY)
        return -log(y[label]);
    double rivals = exp(-0.1);
    for (int i = 0; i < classes; i++)
        rivals += exp(-y[i]);
    return loss == CONVAE_LOSS_MAP ? y[label] + log(rivals) : y[label];
}

static double value_loss(convae_loss loss, double y, double target)
{
    if (loss == CONVAE_LOSS_BCE)
        return -target * log(y) - (1 - target) * log(1 - y);
    return loss == CONVAE_LOSS_L1 ? fabs(y - target) : (y - target) * (y - target) / 2;
}

double reference_loss(const struct reference *reference, convae_loss loss, const int32_t *labels,
                      const float *targets)
{
    const struct reference_layer *last = &reference->layers[reference->count - 1];
    const int outputs = extent_values(last->out);
    double total = 0;
    for (int sample = 0; labels && sample < reference->samples; sample++)
        total += class_loss(loss, last->y + sample * outputs, outputs, labels[sample]);
    for (int i = 0; !labels && i < reference->samples * outputs; i++)
        total += value_loss(loss, last->y[i], targets[i]) / outputs;
    return total / reference->samples;
}
