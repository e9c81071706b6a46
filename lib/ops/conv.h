/* Running a convolution: pick an algorithm for a problem once, then give it jobs. */
#ifndef CONVAE_OPS_CONV_H
#define CONVAE_OPS_CONV_H

#include "kernels/activation.h"
#include "ops/machine.h"
#include "ops/weight_forms.h"

/* Every pass of conv, deconv and dense layers is one of these. */
enum conv_pass {
    CONV_GATHER = 1,    /* Maps from an image. */
    CONV_SCATTER = 2,   /* Its transpose: an image from maps. */
    CONV_CORRELATE = 4, /* The weights' gradient, from an image and maps. */
};

enum maps_kind {
    MAPS_WHOLE,
    MAPS_POOLED,  /* Gathering goes on to find the maxima, and writes only them. */
    MAPS_WINNERS, /* Only the winners of an earlier max-pooling are read or written. */
};

struct conv_problem {
    struct convolution convolution;
    unsigned passes; /* One, or CONV_CORRELATE with one other. */
    enum maps_kind maps;
    size_t pool_rows, pool_columns; /* Windows that lie edge to edge; 1 by 1 for whole maps. */
    size_t samples;                 /* The most in a job. */
    size_t jobs;                    /* In each step. */
    bool spreads;                   /* The team may have many threads. */
    bool weights_change;            /* So each step must prepare them anew. */
    bool decides;                   /* Rounding in the result can turn a winner or a ReLU. */
};

/* How a batch of images or of maps is cut into pieces. */
struct cut {
    convae_shape shape;
    size_t samples; /* In a piece. If several, they are whole. */
    size_t row_parts, column_parts, channel_parts;
    size_t row_unit, column_unit; /* Parts begin at multiples of these. */
};

struct conv_plan {
    const struct conv_algorithm *algorithm;
    struct conv_problem problem;
    struct machine machine;

    struct form weights;  /* For gathering or scattering. */
    struct form gradient; /* It comes as `copies` arrays of this form, which are to be summed. */
    size_t copies;
    size_t scratch, shared; /* The floats that the team needs. */
    size_t tasks;           /* How many threads a job can keep busy. */
    double cycles;          /* For one job. */

    union {
        struct {
            struct cut cut;
            size_t tap_parts;
            size_t block_pixels, block_taps;  /* The patches that are copied out at a time. */
            size_t image_floats, maps_floats; /* What a piece takes of the scratch. */
            bool pools_itself;
        } pieces;
        struct {
            size_t streams, stream_unit, block_bands, segment_tiles;
        } tiles;
    };
};

/* What a pass does not use is NULL. Buffers are channels-last. */
struct conv_job {
    const struct conv_plan *plan;
    const struct team *team;
    size_t samples;

    const float *image, *maps;
    const int32_t *winners;
    const float *weights;
    const float *bias;            /* Added to the output, unless it is NULL. */
    struct activation activation; /* Then applied to it. */

    float *image_out, *maps_out;
    int32_t *winners_out; /* Optional, for MAPS_POOLED. */
    float *gradient;
    bool adds_to_gradient;
};

struct conv_algorithm {
    const char *name;

    /* Offers `best` each way in which it could do the problem that `blank` holds. */
    void (*propose)(const struct conv_plan *blank, struct conv_plan *best);
    void (*run)(const struct conv_job *job);
};

extern const struct conv_algorithm conv_im2col, conv_direct, conv_depthwise, conv_dilated,
    conv_long, conv_picks, conv_planar, conv_split, conv_winners, conv_winograd;

/*
 * The cheapest way that `algorithm`, or any if it is NULL, has. The result's algorithm is NULL if
 * there is none, but im2col can do any single pass, except on MAPS_WINNERS.
 */
struct conv_plan conv_choose(const struct machine *machine, const struct conv_problem *problem,
                             const struct conv_algorithm *algorithm);

/* For all of a step's jobs, with preparing weights and summing gradients. Infinite for no plan. */
double conv_step_cycles(const struct conv_plan *plan);

/* Replaces `best` if `offer` is cheaper. */
void conv_offer(const struct conv_plan *offer, struct conv_plan *best);

/* The shape of the maps that are stored, and of those that are computed to get them. */
convae_shape conv_stored_maps(const struct conv_problem *problem);
convae_shape conv_used_maps(const struct conv_problem *problem);

#endif
