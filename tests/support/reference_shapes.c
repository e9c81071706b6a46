/* The reference's own reading of descriptions, and its own rules for shapes. */
#include "support/reference.h"

#include "support/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool reference_is(const struct reference_layer *layer, const char *kind)
{
    return strcmp(layer->kind, kind) == 0;
}

/* Reads up to `count` numbers joined by x. The last stands for any that are missing. */
static void read_sizes(const char *word, int count, int *sizes)
{
    for (int i = 0; i < count; i++) {
        char *end;
        sizes[i] = (int)strtol(word, &end, 10);
        if (*end == 'x')
            word = end + 1;
    }
}

static struct extent read_extent(const char *word)
{
    int sizes[3] = {1, 1, 1};
    read_sizes(word, strchr(word, 'x') ? 3 : 1, sizes);
    return (struct extent){sizes[0], {sizes[1], sizes[2]}};
}

static void read_option(const struct reference *reference, struct reference_layer *layer,
                        const char *key, const char *value)
{
    const struct {
        const char *key;
        int count, *sizes;
    } sized[] = {
        {"stride", 2, layer->stride},     {"pad", 2, layer->pad},
        {"dilation", 2, layer->dilation}, {"extra", 2, layer->extra},
        {"groups", 1, &layer->groups},
    };
    for (size_t i = 0; i < COUNT_OF(sized); i++) {
        if (strcmp(key, sized[i].key) == 0)
            read_sizes(value, sized[i].count, sized[i].sizes);
    }
    if (strcmp(key, "name") == 0)
        snprintf(layer->name, sizeof layer->name, "%s", value);
    if (strcmp(key, "table") == 0)
        layer->table = value;
    layer->no_bias |= strcmp(key, "bias") == 0 && strcmp(value, "no") == 0;
    layer->trained |= strcmp(key, "trained") == 0 && strcmp(value, "yes") == 0;
    for (const struct reference_layer *other = reference->layers; other < layer; other++) {
        if (strstr("tied of with", key) && strcmp(other->name, value) == 0)
            layer->source = other;
    }
}

static void read_argument(struct reference_layer *layer, const char *word)
{
    if (strstr("input reshape", layer->kind))
        layer->out = read_extent(word);
    else if (strstr("leaky dropout noise", layer->kind))
        layer->amount = strtod(word, nullptr);
    else if (strstr("deconv dense rbf", layer->kind) && layer->units == 0)
        read_sizes(word, 1, &layer->units);
    else
        read_sizes(word, 2, layer->size);
    if (strstr("maxpool avgpool subsample", layer->kind))
        memcpy(layer->stride, layer->size, sizeof layer->stride);
}

static void read_statement(struct reference *reference, struct reference_layer *layer, char *text)
{
    *layer =
        (struct reference_layer){.groups = 1, .stride = {1, 1}, .dilation = {1, 1}, .amount = 0.01};
    if (layer == reference->layers) {
        snprintf(layer->name, sizeof layer->name, "input");
    } else {
        snprintf(layer->name, sizeof layer->name, "%d", (int)(layer - reference->layers) - 1);
        layer->in = layer->out = layer[-1].out;
    }
    char *rest;
    snprintf(layer->kind, sizeof layer->kind, "%s", strtok_r(text, " ", &rest));
    for (char *word; (word = strtok_r(nullptr, " ", &rest));) {
        char *equals = strchr(word, '=');
        if (equals) {
            *equals = '\0';
            read_option(reference, layer, word, equals + 1);
        } else {
            read_argument(layer, word);
        }
    }
}

static bool same_extent(struct extent a, struct extent b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

static bool fit_window(struct reference_layer *layer)
{
    bool fits = layer->in.channels % layer->groups == 0 && layer->units % layer->groups == 0;
    for (int i = 0; i < 2; i++) {
        const int in = layer->in.side[i];
        const int reach = layer->dilation[i] * (layer->size[i] - 1) - 2 * layer->pad[i];
        if (reference_is(layer, "deconv"))
            layer->out.side[i] = (in - 1) * layer->stride[i] + reach + layer->extra[i] + 1;
        else
            layer->out.side[i] = in > reach ? (in - reach - 1) / layer->stride[i] + 1 : 0;
        fits = fits && layer->out.side[i] > 0;
    }
    if (layer->units)
        layer->out.channels = layer->units;
    return fits;
}

static bool fit_to_source(struct reference_layer *layer)
{
    struct extent other = layer->source->out;
    if (reference_is(layer, "concat")) {
        layer->out.channels += other.channels;
        other.channels = layer->in.channels;
    } else if (!reference_is(layer, "add")) {
        layer->out = layer->source->in;
    }
    return same_extent(layer->in, other);
}

static bool fit(struct reference_layer *layer)
{
    const struct extent in = layer->in;
    if (layer->source)
        return fit_to_source(layer);
    if (reference_is(layer, "upsample"))
        layer->out = (struct extent){in.channels,
                                     {in.side[0] * layer->size[0], in.side[1] * layer->size[1]}};
    else if (strstr("dense rbf", layer->kind))
        layer->out = (struct extent){layer->units, {1, 1}};
    else if (reference_is(layer, "reshape"))
        return extent_values(in) == extent_values(layer->out);
    if (reference_is(layer, "globalavg"))
        memcpy(layer->size, in.side, sizeof layer->size);
    return layer->size[0] == 0 || reference_is(layer, "upsample") || fit_window(layer);
}

static void count_arrays(const struct reference_layer *layer, int counts[REFERENCE_ARRAYS])
{
    const bool dense = strstr("dense rbf", layer->kind);
    const int channels = layer->in.channels;
    if (strstr("deconv dense rbf", layer->kind)) {
        const int taps = channels / layer->groups * layer->size[0] * layer->size[1];
        counts[0] = layer->units * (dense ? extent_values(layer->in) : taps);
        if (!layer->no_bias && !reference_is(layer, "rbf"))
            counts[1] = dense ? extent_values(layer->out) : layer->out.channels;
    }
    if (strstr("subsample batchnorm", layer->kind))
        counts[0] = counts[1] = channels;
    if (reference_is(layer, "batchnorm"))
        counts[2] = counts[3] = channels;
}

static void *zeros(int count, size_t item_bytes)
{
    void *memory = calloc((size_t)count + 1, item_bytes);
    if (!memory)
        ck_abort_msg("out of memory");
    return memory;
}

static void allocate(struct reference_layer *layer, int samples)
{
    static const char *const suffixes[] = {"weight", "bias", "running_mean", "running_var"};
    int counts[REFERENCE_ARRAYS] = {};
    count_arrays(layer, counts);
    for (int i = 0; i < REFERENCE_ARRAYS; i++) {
        struct reference_array array = {
            .count = (size_t)counts[i],
            .trainable = counts[i] > 0 && i < 2 && (layer->trained || !reference_is(layer, "rbf")),
            .values = zeros(counts[i], sizeof(double)),
        };
        snprintf(array.name, sizeof array.name, "%s.%s", layer->name, suffixes[i]);
        layer->arrays[i] = array;
    }
    layer->y = zeros(samples * extent_values(layer->out), sizeof *layer->y);
    layer->winners = zeros(samples * extent_values(layer->out), sizeof *layer->winners);
}

struct reference *reference_new(const char *description, int samples)
{
    struct reference *reference = zeros(1, sizeof *reference);
    reference->samples = samples;
    reference->words = strdup(description);
    char *rest;
    for (char *statement = strtok_r(reference->words, ";\n", &rest); statement;
         statement = strtok_r(nullptr, ";\n", &rest)) {
        ck_assert_int_lt(reference->count, REFERENCE_LAYERS);
        struct reference_layer *layer = &reference->layers[reference->count++];
        read_statement(reference, layer, statement);
        if (!fit(layer)) {
            reference_free(reference);
            return nullptr;
        }
        allocate(layer, samples);
    }
    return reference;
}

void reference_free(struct reference *reference)
{
    if (!reference)
        return;
    for (int i = 0; i < reference->count; i++) {
        for (int slot = 0; slot < REFERENCE_ARRAYS; slot++)
            free(reference->layers[i].arrays[slot].values);
        free(reference->layers[i].y);
        free(reference->layers[i].winners);
    }
    free(reference->words);
    free(reference);
}
