/* A slow, plain network in doubles and N, C, H, W order, which shares no code with the library. */
#ifndef CONVAE_TESTS_REFERENCE_H
#define CONVAE_TESTS_REFERENCE_H

#include <convae/trainer.h>

enum {
    REFERENCE_LAYERS = 48,
    REFERENCE_WORD = 32,
    REFERENCE_ARRAYS = 4, /* Weight, bias, running mean and running variance. */
};

struct extent {
    int channels, side[2];
};

struct reference_array {
    char name[2 * REFERENCE_WORD];
    size_t count; /* 0 if the layer has no such array. */
    bool trainable;
    double *values;
};

struct reference_layer {
    char kind[REFERENCE_WORD], name[REFERENCE_WORD];
    int units, groups, size[2], stride[2], pad[2], dilation[2], extra[2];
    double amount;
    bool no_bias, trained, frozen;
    const char *table;                    /* "lenet5", or rows of digits. */
    const struct reference_layer *source; /* Of tied=, of= or with=. */
    struct extent in, out;
    struct reference_array arrays[REFERENCE_ARRAYS];

    double *y;    /* The outputs of the last pass. */
    int *winners; /* Of maxpool: each one's index in its sample. */
};

struct reference {
    char *words;
    struct reference_layer layers[REFERENCE_LAYERS]; /* The first is the input. */
    int count, samples;
};

static inline int extent_pixels(struct extent extent)
{
    return extent.side[0] * extent.side[1];
}

static inline int extent_values(struct extent extent)
{
    return extent.channels * extent_pixels(extent);
}

/* Reads a tidy description, with arrays of zeros. NULL if a layer does not fit its input. */
struct reference *reference_new(const char *description, int samples);
void reference_free(struct reference *reference);

bool reference_is(const struct reference_layer *layer, const char *kind);

/* Runs on layers[0].y, from the layer `first` up. Noise and dropout pass their input on. */
void reference_forward(struct reference *reference, int first, bool training);

/* Moves the running statistics as a training step does, after a pass in training. */
void reference_update_statistics(struct reference *reference);

/* The loss of the last pass, against `labels` or `targets` as its kind needs. */
double reference_loss(const struct reference *reference, convae_loss loss, const int32_t *labels,
                      const float *targets);

#endif
