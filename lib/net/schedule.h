/* The inside of a plan: its steps in order, and the buffers that they pass on. */
#ifndef CONVAE_NET_SCHEDULE_H
#define CONVAE_NET_SCHEDULE_H

#include "net/strategy.h"

/* Buffers are numbered from 1, so that a step's unused operands are simply zero. */
enum {
    NO_BUFFER = 0
};

enum operand_slot {
    OPERAND_X,
    OPERAND_SOURCE,
    OPERAND_Y,
    OPERAND_WINNERS,
    OPERAND_DY,
    OPERAND_DX,
    OPERAND_D_SOURCE,
    OPERAND_COUNT,
};

struct buffer {
    size_t floats;               /* Of one sample. */
    size_t first_step, end_step; /* When it is in use. */
    bool local;                  /* Each worker has its own, for one slice at a time. */
    size_t offset;
};

/* Weights in the form that an algorithm wants. Plain ones are squared or hold a batchnorm. */
struct prepared {
    const struct node *node;
    struct form form;
    bool squared;
    const struct prepared *plain; /* What they are made from. NULL for the network's own. */
    size_t offset;
};

/* Where some steps leave their part of one array's gradient. */
struct partial {
    const struct array *array;
    const struct convolution *convolution;
    struct form form;
    size_t floats, copies; /* The copies are those of the shares, or of a convolution's tasks. */
    bool sliced;
    bool in_place; /* One plain copy needs no memory besides the gradient itself. */
    bool adds;     /* Another partial reaches the gradient before it. */
    size_t offset;
};

enum step_kind {
    STEP_LOAD,
    STEP_JUDGE,
    STEP_SQUARE,
    STEP_LAYER,
    STEP_SURVEY,
    STEP_CONCLUDE,
};

struct step {
    enum step_kind kind;
    const char *label;
    const struct node *node;
    void (*run)(const struct layer_call *call);
    int buffers[OPERAND_COUNT];
    struct activation activation;
    bool whole; /* It takes the whole batch at once, and all the threads. */
    /* The steps that go slice by slice together with it. A whole step is one alone. */
    struct range phase;

    const struct conv_plan *conv;
    const struct prepared *prepared; /* NULL for the network's own weights. */
    struct partial *partials[2];
    bool adds_to_partial; /* An earlier step has written the weight's. */
};

/* What a plan keeps for each node. Offsets are into the workspace. */
struct node_plan {
    struct linear_strategy *linear;
    const struct prepared *folded;
    size_t state, sums;
};

/* Sizes and offsets are in floats. */
struct workspace {
    float *values;
    size_t kept;   /* This much comes first, starts as zero, and lasts from run to run. */
    size_t batch;  /* Where the buffers of the whole batch begin. */
    size_t shared; /* Where the shared scratch of whole steps begins. */
    size_t spare;  /* A plain gradient on its way to being added to another. */
    size_t workers, worker_stride;
    size_t worker_shared, worker_scratch; /* After a worker's local buffers. */
};

struct plan {
    const convae_network *network;
    const convae_context *context;
    struct plan_request request;
    struct machine machine;
    struct graph graph;
    struct split split;
    struct node_plan *nodes;
    struct linear_strategy *strategies;

    struct step *steps;
    size_t step_count;
    size_t backward_step; /* Where plan_run_backward begins. Otherwise the number of steps. */
    struct buffer *buffers;
    size_t buffer_count;
    struct prepared *prepared;
    size_t prepared_count;
    struct partial *partials;
    size_t partial_count;

    struct workspace workspace;
    bool is_prepared;
    uint64_t prepared_revision;
    uint64_t seed;
    const uint32_t *places;
    struct plan *next; /* In a cache of idle plans. */

    /* While profiling: a row of seconds by the wall clock, then each worker's in the latest phase.
     */
    double *seconds;
};

/* A row has each step, and then these. */
enum {
    PROFILE_PREPARE,
    PROFILE_SUM,
    PROFILE_EXTRAS,
};

static inline size_t profile_stride(const struct plan *plan)
{
    return round_up(plan->step_count + PROFILE_EXTRAS, LINE_BYTES / sizeof(double));
}

/* Divides a phase's time among its steps as the workers' time was divided. */
void profile_apportion(struct plan *plan, struct range steps, double seconds);

/* The most that one node adds to each list. */
enum {
    NODE_STEPS = 12,
    NODE_BUFFERS = 5,
    NODE_PREPARED = 3,
    NODE_PARTIALS = 2,
};

/* Fills the lists, for which there is room, from the graph and the strategies. */
void schedule_steps(struct plan *plan);

static inline struct node_plan *node_plan_of(const struct plan *plan, const struct node *node)
{
    return &plan->nodes[node - plan->graph.nodes];
}

/* Lays out and allocates the workspace. */
convae_status workspace_create(struct plan *plan);

/* The doubles that one share has for a survey's sums, in whole cache lines. */
static inline size_t survey_doubles(const struct node *node)
{
    return round_up(2 * (size_t)node->output.channels, LINE_BYTES / sizeof(double));
}

/* Brings the prepared weights up to date with the network's. */
void plan_prepare_weights(struct plan *plan, const struct team *team);

/* Sums the partials into the flat `gradients`. */
void plan_sum_gradients(const struct plan *plan, const struct team *team, float *gradients);

/* As plan_run, on `count` samples or fewer than planned, whose slices count from `first`. */
void plan_predict(struct plan *plan, const struct computation *computation,
                  const struct plan_hooks *hooks, size_t first, size_t count);

#endif
