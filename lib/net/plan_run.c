/* Running a plan's steps. */
#include "core/clock.h"
#include "layers/linear.h"
#include "net/schedule.h"
#include "ops/elementwise.h"

#include <string.h>

struct run {
    struct plan *plan;
    struct pool *pool;
    const struct plan_hooks *hooks;
    float *gradients;
    size_t first_sample, samples; /* The first is how the hooks number it. */
    struct range steps;           /* Of the phase in hand. */
};

/* Who is running a step, and on which samples. */
struct turn {
    struct team team;
    float *local;
    size_t worker, share;
    struct range samples;
    bool first_of_share;
};

static struct turn turn_of(const struct run *run, size_t worker, bool whole)
{
    const struct workspace *workspace = &run->plan->workspace;
    float *own = workspace->values + workspace->workers + worker * workspace->worker_stride;
    return (struct turn){
        .team =
            {
                .kernels = kernels_for(run->plan->context),
                .pool = whole ? run->pool : nullptr,
                .shared =
                    whole ? workspace->values + workspace->shared : own + workspace->worker_shared,
                .scratch = own + workspace->worker_scratch,
                .scratch_stride = workspace->worker_stride,
            },
        .local = own,
        .worker = worker,
        .samples = {0, run->samples},
        .first_of_share = true,
    };
}

static float *operand(const struct plan *plan, const struct turn *turn, const struct step *step,
                      enum operand_slot slot)
{
    if (step->buffers[slot] == NO_BUFFER)
        return nullptr;
    const struct buffer *buffer = &plan->buffers[step->buffers[slot]];
    if (buffer->local)
        return turn->local + buffer->offset;
    return plan->workspace.values + plan->workspace.batch + buffer->offset +
           turn->samples.first * buffer->floats;
}

static void run_hook(const struct run *run, const struct turn *turn, const struct step *step)
{
    const struct plan *plan = run->plan;
    const struct slice slice = {run->first_sample + turn->samples.first,
                                range_length(turn->samples), turn->team.kernels,
                                turn->team.scratch};
    if (step->kind == STEP_LOAD)
        run->hooks->load(run->hooks->load_state, &slice, operand(plan, turn, step, OPERAND_Y));
    else
        run->hooks->judge(run->hooks->judge_state, &slice, operand(plan, turn, step, OPERAND_X),
                          operand(plan, turn, step, OPERAND_SOURCE),
                          operand(plan, turn, step, OPERAND_DX));
}

static void run_square(const struct plan *plan, const struct turn *turn, const struct step *step)
{
    const size_t count =
        range_length(turn->samples) * plan->buffers[step->buffers[OPERAND_X]].floats;
    elementwise_square(&turn->team, operand(plan, turn, step, OPERAND_X), count,
                       operand(plan, turn, step, OPERAND_Y));
}

/* Convolutions overwrite a fresh partial. Other layers only add, so theirs is zeroed first. */
static float *open_partial(const struct run *run, const struct turn *turn, const struct step *step,
                           size_t slot)
{
    const struct partial *partial = step->partials[slot];
    if (!partial)
        return nullptr;
    float *values = partial->in_place ? run->gradients + partial->array->offset
                                      : run->plan->workspace.values + partial->offset +
                                            turn->share * partial->floats;
    if (turn->first_of_share && !step->conv)
        memset(values, 0, partial->floats * sizeof *values);
    return values;
}

/* A survey gets its share's sums, and its conclusion their total. */
static double *open_sums(const struct plan *plan, const struct turn *turn, const struct step *step)
{
    const size_t count = survey_doubles(step->node);
    double *sums = (void *)(plan->workspace.values + node_plan_of(plan, step->node)->sums);
    if (step->kind == STEP_SURVEY) {
        sums += turn->share * count;
        if (turn->first_of_share)
            memset(sums, 0, count * sizeof *sums);
        return sums;
    }
    for (size_t share = 1; share < plan->split.shares; share++) {
        for (size_t i = 0; i < count; i++)
            sums[i] += sums[share * count + i];
    }
    return sums;
}

static struct linear_call linear_call_of(const struct plan *plan, const struct turn *turn,
                                         const struct step *step, const struct layer_call *call)
{
    const struct prepared *folded = node_plan_of(plan, step->node)->folded;
    const float *workspace = plan->workspace.values;
    struct linear_call linear = {
        .plan = step->conv,
        .bias = folded ? workspace + folded->offset + call->layer->arrays[ARRAY_WEIGHT]->floats
                       : call->arrays[ARRAY_BIAS],
        .adds_to_gradient = step->adds_to_partial || !turn->first_of_share,
    };
    if (step->conv->problem.passes != CONV_CORRELATE)
        linear.weights =
            step->prepared ? workspace + step->prepared->offset : call->arrays[ARRAY_WEIGHT];
    return linear;
}

static void run_layer(const struct run *run, const struct turn *turn, const struct step *step)
{
    const struct plan *plan = run->plan;
    const struct layer *layer = step->node->layer;
    struct layer_call call = {
        .layer = layer,
        .team = &turn->team,
        .samples = step->kind == STEP_CONCLUDE ? 0 : range_length(turn->samples),
        .first_sample = turn->samples.first,
        .batch = run->samples,
        .training = plan->request.mode != PLAN_PREDICT,
        .seed = random_derive(plan->seed, (uint64_t)(layer - plan->network->layers)),
        .places = plan->places,
        .x = operand(plan, turn, step, OPERAND_X),
        .source = operand(plan, turn, step, OPERAND_SOURCE),
        .y = operand(plan, turn, step, OPERAND_Y),
        .winners = (void *)operand(plan, turn, step, OPERAND_WINNERS),
        .activation = step->activation,
        .dy = operand(plan, turn, step, OPERAND_DY),
        .dx = operand(plan, turn, step, OPERAND_DX),
        .d_source = operand(plan, turn, step, OPERAND_D_SOURCE),
        .gradients = {open_partial(run, turn, step, ARRAY_WEIGHT),
                      open_partial(run, turn, step, ARRAY_BIAS)},
        .sums = step->kind == STEP_LAYER ? nullptr : open_sums(plan, turn, step),
        .state = plan->workspace.values + node_plan_of(plan, step->node)->state,
    };
    for (size_t slot = 0; slot < ARRAY_SLOTS; slot++)
        call.arrays[slot] =
            layer->arrays[slot] ? plan->network->values + layer->arrays[slot]->offset : nullptr;
    struct linear_call linear;
    if (step->conv) {
        linear = linear_call_of(plan, turn, step, &call);
        call.linear = &linear;
    }
    step->run(&call);
}

static double start_timing(const struct plan *plan)
{
    return plan->seconds ? clock_seconds() : 0;
}

static void end_timing(const struct plan *plan, size_t row, size_t entry, double start)
{
    if (plan->seconds)
        plan->seconds[row * profile_stride(plan) + entry] += clock_seconds() - start;
}

static void run_phase(const struct run *run, const struct turn *turn)
{
    for (size_t index = run->steps.first; index < run->steps.end; index++) {
        const struct step *step = &run->plan->steps[index];
        const double start = start_timing(run->plan);
        if (step->kind == STEP_LOAD || step->kind == STEP_JUDGE)
            run_hook(run, turn, step);
        else if (step->kind == STEP_SQUARE)
            run_square(run->plan, turn, step);
        else
            run_layer(run, turn, step);
        end_timing(run->plan, 1 + turn->worker, index, start);
    }
}

static void run_share(void *state, size_t share, size_t worker)
{
    const struct run *run = state;
    const struct split split = run->plan->split;
    const struct range samples = range_part(run->samples, split.shares, share);
    const size_t slices = divide_up(range_length(samples), split.slice);
    struct turn turn = turn_of(run, worker, false);
    turn.share = share;
    for (size_t slice = 0; slice < slices; slice++) {
        const struct range part = range_part(range_length(samples), slices, slice);
        turn.samples = (struct range){samples.first + part.first, samples.first + part.end};
        turn.first_of_share = slice == 0;
        run_phase(run, &turn);
    }
}

static void run_steps(struct run run, size_t first, size_t end)
{
    struct plan *plan = run.plan;
    const struct turn whole = turn_of(&run, 0, true);
    if (first == 0) {
        const double start = start_timing(plan);
        plan_prepare_weights(plan, &whole.team);
        end_timing(plan, 0, plan->step_count + PROFILE_PREPARE, start);
    }
    for (; first < end; first = run.steps.end) {
        run.steps = plan->steps[first].phase;
        const double start = start_timing(plan);
        if (plan->steps[first].whole)
            run_phase(&run, &whole);
        else
            pool_run(run.pool, plan->split.shares, run_share, &run);
        if (plan->seconds)
            profile_apportion(plan, run.steps, clock_seconds() - start);
    }
    if (end == plan->step_count && plan->partial_count > 0) {
        const double start = start_timing(plan);
        plan_sum_gradients(plan, &whole.team, run.gradients);
        end_timing(plan, 0, plan->step_count + PROFILE_SUM, start);
    }
}

void plan_predict(struct plan *plan, const struct computation *computation,
                  const struct plan_hooks *hooks, size_t first, size_t count)
{
    run_steps((struct run){plan, computation->pool, hooks, .first_sample = first, .samples = count},
              0, plan->step_count);
}

void plan_set_places(struct plan *plan, const uint32_t *places)
{
    plan->places = places;
}

void plan_run(struct plan *plan, const struct computation *computation,
              const struct plan_hooks *hooks, uint64_t seed, float *gradients)
{
    plan->seed = seed;
    run_steps(
        (struct run){plan, computation->pool, hooks, gradients, .samples = plan->split.samples}, 0,
        plan->backward_step);
}

void plan_run_backward(struct plan *plan, const struct computation *computation,
                       const struct plan_hooks *hooks, float *gradients)
{
    run_steps(
        (struct run){plan, computation->pool, hooks, gradients, .samples = plan->split.samples},
        plan->backward_step, plan->step_count);
}
