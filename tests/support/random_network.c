/* Growing a description by random statements, keeping those that the reference finds to fit. */
#include "support/random_network.h"

#include "support/harness.h"
#include "support/reference.h"

#include <stdio.h>
#include <string.h>

enum {
    STATEMENT_BYTES = 128,
    VALUES_LIMIT = 3000,
    PRODUCTS_LIMIT = 100000,
};

struct growth {
    struct random *random;
    const struct reference *so_far;
    char statement[STATEMENT_BYTES];
};

#define WRITE(growth, ...) snprintf((growth)->statement, STATEMENT_BYTES, __VA_ARGS__)

/* Numbers are drawn before they are printed, because C leaves the order of arguments open. */
static void draw_numbers(struct random *random, const int *most, int count, int *numbers)
{
    for (int i = 0; i < count; i++)
        numbers[i] = (int)random_size(random, 1, (size_t)most[i]);
}

static int draw_width(struct random *random)
{
    static const int widths[] = {1, 2, 3, 4, 5, 6, 8, 12, 16, 17, 24, 33};
    return widths[random_below(random, COUNT_OF(widths))];
}

static struct extent top_extent(const struct growth *growth)
{
    return growth->so_far->layers[growth->so_far->count - 1].out;
}

static void write_convolution(struct growth *growth)
{
    static const char *const options[] = {
        "",
        "",
        "pad=1",
        "pad=1",
        "pad=2x0",
        "stride=2 pad=1",
        "stride=1x3",
        "dilation=2 pad=1x2",
        "bias=no",
        "groups=2 pad=1",
        "groups=3 stride=2",
    };
    int n[5];
    draw_numbers(growth->random, (int[]){5, 5, 2, 4, COUNT_OF(options)}, 5, n);
    const int maps = draw_width(growth->random);
    const char *option = options[n[4] - 1];
    if (n[2] == 1)
        n[0] = n[1] = 3;
    if (n[3] > 1)
        WRITE(growth, "conv %d %dx%d %s", maps, n[0], n[1], option);
    else
        WRITE(growth, "deconv %d %dx%d %s%s", maps, n[0], n[1], option,
              strstr(option, "stride=2") ? " extra=1x0" : "");
}

static void write_depthwise(struct growth *growth)
{
    const int channels = top_extent(growth).channels;
    int n[2];
    draw_numbers(growth->random, (int[]){2, 2}, 2, n);
    WRITE(growth, "conv %d 3 pad=1 stride=%d groups=%d", channels * n[0], n[1], channels);
}

static void write_pooling(struct growth *growth)
{
    static const char *const kinds[] = {"maxpool", "maxpool", "avgpool", "subsample"};
    static const char *const windows[] = {
        "2", "2", "3", "2x3", "3 stride=2", "3 stride=2 pad=1", "2 stride=1x3"};
    const char *kind = kinds[random_below(growth->random, COUNT_OF(kinds))];
    WRITE(growth, "%s %s", kind, windows[random_below(growth->random, COUNT_OF(windows))]);
}

static void write_plain(struct growth *growth)
{
    static const char *const statements[] = {
        "relu",       "relu",         "stanh",     "tanh",      "sigmoid",
        "leaky",      "leaky 0.25",   "batchnorm", "batchnorm", "softmax",
        "upsample 2", "upsample 1x3", "globalavg",
    };
    WRITE(growth, "%s", statements[random_below(growth->random, COUNT_OF(statements))]);
}

static void write_dense(struct growth *growth)
{
    WRITE(growth, "dense %d", 1 + draw_width(growth->random));
}

static void write_reshape(struct growth *growth)
{
    const struct extent top = top_extent(growth);
    WRITE(growth, "reshape %dx%dx%d", top.side[1], top.channels, top.side[0]);
}

static void write_join(struct growth *growth)
{
    const size_t source = random_below(growth->random, (size_t)growth->so_far->count);
    WRITE(growth, "%s with=%s", random_below(growth->random, 3) ? "add" : "concat",
          growth->so_far->layers[source].name);
}

/* Undoes the lowest layer whose output has the shape of the top one's. */
static void write_mirror(struct growth *growth)
{
    const struct extent top = top_extent(growth);
    WRITE(growth, "stanh");
    for (int i = growth->so_far->count - 1; i > 0; i--) {
        const struct reference_layer *layer = &growth->so_far->layers[i];
        if (layer->source || memcmp(&layer->out, &top, sizeof top) != 0)
            continue;
        if (reference_is(layer, "conv") || reference_is(layer, "dense"))
            WRITE(growth, "%s tied=%s", layer->size[0] ? "deconv" : "dense", layer->name);
        else if (strstr("maxpool avgpool subsample globalavg", layer->kind))
            WRITE(growth, "unpool of=%s", layer->name);
    }
}

static bool is_cheap(const struct reference_layer *layer)
{
    const int places = layer->size[0] ? extent_pixels(layer->out) : 1;
    return extent_values(layer->out) <= VALUES_LIMIT &&
           layer->arrays[0].count * (size_t)places <= PRODUCTS_LIMIT;
}

/* Appends a statement and gives the longer network, or else changes nothing. */
static struct reference *extend(struct description *description, struct reference *so_far,
                                const char *statement)
{
    const size_t length = strlen(description->text);
    snprintf(description->text + length, sizeof description->text - length, "; %s", statement);
    struct reference *longer = reference_new(description->text, 1);
    if (longer && is_cheap(&longer->layers[longer->count - 1])) {
        reference_free(so_far);
        return longer;
    }
    reference_free(longer);
    description->text[length] = '\0';
    return so_far;
}

struct description random_description(struct random *random)
{
    static void (*const writers[])(struct growth *) = {
        write_convolution, write_convolution, write_convolution, write_depthwise, write_pooling,
        write_pooling,     write_pooling,     write_plain,       write_plain,     write_plain,
        write_plain,       write_dense,       write_reshape,     write_join,      write_join,
        write_mirror,      write_mirror,
    };
    struct description description;
    int n[5];
    draw_numbers(random, (int[]){5, 14, 14, 8, 4}, 5, n);
    snprintf(description.text, sizeof description.text, "input %dx%dx%d", n[0], n[1], n[2] + 3);
    struct reference *so_far = reference_new(description.text, 1);
    while (so_far->count < 3 + n[3]) {
        struct growth growth = {.random = random, .so_far = so_far};
        /* Weights come first, so that every later layer's backward pass shows in a gradient. */
        writers[so_far->count == 1 ? 0 : random_below(random, COUNT_OF(writers))](&growth);
        so_far = extend(&description, so_far, growth.statement);
    }
    if (n[4] <= 2)
        so_far =
            extend(&description, so_far, n[4] == 1 ? "dense 7; softmax" : "dense 9; tanh; rbf 4");
    reference_free(so_far);
    return description;
}
