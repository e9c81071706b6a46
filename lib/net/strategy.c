/* The choices of a plan. */
#include "net/strategy.h"

#include <math.h>

enum {
    SHARE_SAMPLES = 4, /* So that weights are fetched for several samples at once. */
    SHARE_CYCLES = 100000,
    FEW_SHARES = 8,
    /* A sample this heavy keeps all threads busy by itself, better than a few shares would. */
    HEAVY_SAMPLE_CYCLES = 1500000,
    BARRIER_CYCLES = 6000,
};

struct split choose_split(const struct machine *machine, const struct graph *graph,
                          const struct plan_request *request)
{
    double cycles = 0;
    size_t widest = shape_values(graph->nodes[0].output);
    for (const struct node *node = graph->nodes + 1; node < graph->nodes + graph->count; node++) {
        const size_t values = shape_values(node[-1].output) + shape_values(node->output);
        cycles += ((double)node->layer->connections / (double)(2 * machine->lanes) +
                   NEAR_CYCLES * (double)values) *
                  (node->needs_gradient ? 3 : 1);
        widest = size_max(widest, values);
    }
    const size_t samples = request->samples;
    const size_t cached = size_max(machine->cache_floats / 2 / widest, 1);
    /* Without a gradient to sum, a share gains nothing by being longer than a slice. */
    const size_t least =
        request->mode == PLAN_PREDICT ? size_min(SHARE_SAMPLES, cached) : SHARE_SAMPLES;
    size_t shares = team_task_count(SIZE_MAX, cycles * (double)samples);
    while (shares > FEW_SHARES &&
           (shares * least > samples || (double)shares * SHARE_CYCLES > cycles * (double)samples))
        shares /= 2;
    shares = samples < FEW_SHARES && cycles > HEAVY_SAMPLE_CYCLES ? 1 : size_min(shares, samples);
    const size_t share_samples = divide_up(samples, shares);

    return (struct split){samples, shares,
                          shares == 1 ? samples
                                      : divide_up(share_samples, divide_up(share_samples, cached))};
}

struct chooser {
    const struct machine *machine;
    struct split split;
    bool stays_sliced; /* Only a gradient of weights, which can wait, may take the whole batch. */
    struct conv_problem problem; /* Of the whole batch, with no passes yet. */
};

/* A pass on the whole batch makes threads wait, and takes its values from a farther cache. */
static double cycles_of(const struct chooser *chooser, const struct conv_plan *plan)
{
    const struct conv_problem *problem = &plan->problem;
    const double cycles = conv_step_cycles(plan);
    if (!plan->algorithm || !problem->spreads || chooser->split.shares == 1)
        return cycles;
    const size_t values =
        size_mul(problem->samples, shape_values(problem->convolution.window.image) +
                                       shape_values(conv_stored_maps(problem)));
    return cycles + BARRIER_CYCLES +
           (double)values * machine_shared_cycles(chooser->machine, values);
}

/* Stores the cheaper of running in slices and running on the whole batch, and returns its cost. */
static double choose_passes(const struct chooser *chooser, unsigned passes, struct conv_plan *plan)
{
    const struct split split = chooser->split;
    struct conv_problem problem = chooser->problem;
    problem.passes = passes;
    *plan = conv_choose(chooser->machine, &problem, nullptr);
    if (split.shares > 1) {
        problem.spreads = false;
        problem.samples = split.slice;
        problem.jobs = divide_up(split.samples, split.slice);
        const struct conv_plan sliced = conv_choose(chooser->machine, &problem, nullptr);
        if ((chooser->stays_sliced && passes != CONV_CORRELATE) ||
            cycles_of(chooser, &sliced) <= cycles_of(chooser, plan))
            *plan = sliced;
    }
    return cycles_of(chooser, plan);
}

static double choose_backward(struct chooser chooser, const struct node *node,
                              struct linear_strategy *strategy)
{
    const unsigned input_pass = node->layer->transposed ? CONV_GATHER : CONV_SCATTER;
    double apart = 0;
    chooser.problem.decides = false;
    if (node[-1].needs_gradient)
        apart += choose_passes(&chooser, input_pass, &strategy->backward);
    if (node->trains[ARRAY_WEIGHT])
        apart += choose_passes(&chooser, CONV_CORRELATE, &strategy->weights);
    if (!node[-1].needs_gradient || !node->trains[ARRAY_WEIGHT])
        return apart;
    struct conv_plan both;
    const double together = choose_passes(&chooser, input_pass | CONV_CORRELATE, &both);
    if (together >= apart)
        return apart;
    strategy->backward = both;
    strategy->weights.algorithm = nullptr;
    return together;
}

static struct chooser with_pooling(struct chooser chooser, enum maps_kind maps,
                                   const struct node *pooling)
{
    chooser.problem.maps = maps;
    chooser.problem.pool_rows = pooling->layer->pooling.down.size;
    chooser.problem.pool_columns = pooling->layer->pooling.across.size;
    return chooser;
}

/* True if the maps of `node` are just what the pooling or unpooling `neighbour` covers. */
static bool tiles_maps(const struct node *node, const struct node *neighbour, enum layer_role role)
{
    return node_role(neighbour) == role && window_is_tiling(&neighbour->layer->pooling) &&
           shape_equal(neighbour->layer->pooling.image, node->layer->convolution.window.maps);
}

static double spreading_cycles(const struct chooser *chooser)
{
    const convae_shape maps = chooser->problem.convolution.window.maps;
    return 3.0 * (double)(chooser->split.samples * shape_pixels(maps)) *
           (double)divide_up(maps.channels, chooser->machine->lanes);
}

static double choose_for_conv(struct chooser chooser, const struct node *node, bool has_next,
                              struct linear_strategy *strategy)
{
    strategy->pools = has_next && !node->shared && node->activation.function == ACTIVATION_NONE &&
                      tiles_maps(node, node + 1, ROLE_MAXPOOL);
    const struct chooser pooling =
        strategy->pools ? with_pooling(chooser, MAPS_POOLED, node + 1) : chooser;
    const double forward = choose_passes(&pooling, CONV_GATHER, &strategy->forward);
    const double dense = choose_backward(chooser, node, strategy) + spreading_cycles(&chooser);
    struct linear_strategy winners = {strategy->forward, .pools = true, .only_winners = true};
    const double sparse =
        strategy->pools
            ? choose_backward(with_pooling(chooser, MAPS_WINNERS, node + 1), node, &winners)
            : INFINITY;
    if (sparse < dense)
        *strategy = winners;
    return forward + fmin(sparse, dense);
}

static double choose_for_deconv(struct chooser chooser, const struct node *node,
                                struct linear_strategy *strategy)
{
    const double dense = choose_passes(&chooser, CONV_SCATTER, &strategy->forward) +
                         choose_backward(chooser, node, strategy) +
                         spreading_cycles(&chooser) * (node[-1].needs_gradient ? 2 : 1);
    if (node[-1].shared || !tiles_maps(node, node - 1, ROLE_UNPOOL))
        return dense;
    struct linear_strategy winners = {.only_winners = true};
    chooser = with_pooling(chooser, MAPS_WINNERS, node - 1);
    const double sparse = choose_passes(&chooser, CONV_SCATTER, &winners.forward) +
                          choose_backward(chooser, node, &winners);
    if (sparse < dense)
        *strategy = winners;
    return fmin(sparse, dense);
}

static double choose_all(struct chooser chooser, const struct graph *graph,
                         struct linear_strategy *strategy)
{
    const struct node *end = graph->nodes + graph->count;
    double cycles = 0;
    for (const struct node *node = graph->nodes; node < end; node++) {
        if (node_role(node) != ROLE_LINEAR)
            continue;
        chooser.problem.convolution = node->layer->convolution;
        chooser.problem.decides = node->decides;
        *strategy = (struct linear_strategy){};
        cycles += node->layer->transposed
                      ? choose_for_deconv(chooser, node, strategy++)
                      : choose_for_conv(chooser, node, node + 1 < end, strategy++);
    }
    return cycles;
}

/*
 * If any step of training takes the whole batch, what the backward pass needs has left the cache by
 * the time that it comes. Returns what that costs, unless a batchnorm makes it so anyway.
 */
static double spilling_cycles(const struct machine *machine, struct split split,
                              const struct graph *graph)
{
    size_t values = 0;
    for (const struct node *node = graph->nodes + 1; node < graph->nodes + graph->count; node++) {
        if (node->layer->kind->forward_survey.add && !node->layer->frozen)
            return 0;
        if (node->needs_gradient && node_role(node) != ROLE_MAXPOOL)
            values = size_add(values, split.samples * shape_values(node[-1].output));
    }
    return 2 * (double)values * machine_shared_cycles(machine, values);
}

void choose_strategies(const struct machine *machine, struct split split, const struct graph *graph,
                       bool training, struct linear_strategy *strategies)
{
    struct chooser chooser = {
        machine,
        split,
        .problem = {.pool_rows = 1,
                    .pool_columns = 1,
                    .samples = split.samples,
                    .jobs = 1,
                    .spreads = true,
                    .weights_change = training},
    };
    const double spilling = split.shares > 1 ? spilling_cycles(machine, split, graph) : 0;
    const double unbound = choose_all(chooser, graph, strategies);
    if (spilling == 0)
        return;
    chooser.stays_sliced = true;
    if (choose_all(chooser, graph, strategies) > unbound + spilling) {
        chooser.stays_sliced = false;
        choose_all(chooser, graph, strategies);
    }
}
