/* Turning a graph into steps: forward through the nodes, the judge, then backward. */
#include "net/schedule.h"

#include "layers/linear.h"
#include "ops/elementwise.h"

static int new_buffer(struct plan *plan, const struct node *node)
{
    plan->buffers[++plan->buffer_count].floats = shape_values(node->output);
    return (int)plan->buffer_count;
}

static struct step *add_step(struct plan *plan, struct step step)
{
    step.whole |= plan->split.shares == 1;
    plan->steps[plan->step_count] = step;
    return &plan->steps[plan->step_count++];
}

static const struct linear_strategy *strategy_of(const struct plan *plan, const struct node *node)
{
    static const struct linear_strategy none;
    const bool exists = node < plan->graph.nodes + plan->graph.count;
    return exists && node_role(node) == ROLE_LINEAR ? node_plan_of(plan, node)->linear : &none;
}

/* True for an unpooling that the deconv after it has no need of. */
static bool is_bypassed(const struct plan *plan, const struct node *node)
{
    return strategy_of(plan, node + 1)->only_winners && node[1].layer->transposed;
}

static struct node *input_of(const struct plan *plan, struct node *node)
{
    return is_bypassed(plan, node - 1) ? node - 2 : node - 1;
}

static int winners_of(const struct plan *plan, const struct node *node)
{
    if (node_role(node) == ROLE_UNPOOL)
        return node->source->winners;
    return is_bypassed(plan, node - 1) ? node[-1].source->winners : node->winners;
}

/* Tied layers that want the same form share it. */
static const struct prepared *find_prepared(struct plan *plan, struct prepared wanted)
{
    const struct node *node = wanted.node;
    for (size_t i = 0; i < plan->prepared_count; i++) {
        const struct prepared *prepared = &plan->prepared[i];
        if (prepared->node->layer->arrays[ARRAY_WEIGHT] == node->layer->arrays[ARRAY_WEIGHT] &&
            prepared->node->batchnorm == node->batchnorm && prepared->squared == wanted.squared &&
            form_equal(prepared->form, wanted.form))
            return prepared;
    }
    plan->prepared[plan->prepared_count] = wanted;
    return &plan->prepared[plan->prepared_count++];
}

static void set_convolution(struct plan *plan, struct step *step, const struct conv_plan *conv,
                            bool squared)
{
    const struct node *node = step->node;
    step->conv = conv;
    step->whole = conv->problem.spreads;
    if (conv->problem.passes == CONV_CORRELATE)
        return;
    if (node->batchnorm || squared)
        step->prepared = find_prepared(plan, (struct prepared){node, .squared = squared});
    if (node->batchnorm)
        node_plan_of(plan, node)->folded = step->prepared;
    if (conv->weights.kind != FORM_PLAIN)
        step->prepared =
            find_prepared(plan, (struct prepared){node, conv->weights, squared, step->prepared, 0});
}

/* Tied layers whose partials would be alike add to the same one. */
static void add_partial(struct plan *plan, struct step *step, const struct node *owner, size_t slot)
{
    const struct conv_plan *conv = step->conv;
    struct partial wanted = {
        .array = owner->layer->arrays[slot],
        .convolution = &owner->layer->convolution,
        .floats = owner->layer->arrays[slot]->floats,
        .copies = !step->whole ? plan->split.shares
                  : conv       ? conv->copies
                               : 1,
        .sliced = !step->whole,
    };
    if (conv) {
        wanted.form = conv->gradient;
        wanted.floats = form_floats(wanted.convolution, conv->gradient);
    }
    wanted.in_place = wanted.copies == 1 && wanted.form.kind == FORM_PLAIN;
    for (size_t i = 0; i < plan->partial_count; i++) {
        struct partial *partial = &plan->partials[i];
        if (partial->array == wanted.array && form_equal(partial->form, wanted.form) &&
            partial->copies == wanted.copies && partial->sliced == wanted.sliced) {
            step->partials[slot] = partial;
            step->adds_to_partial = true;
            return;
        }
    }
    for (size_t i = 0; i < plan->partial_count; i++) {
        if (plan->partials[i].array == wanted.array)
            (wanted.in_place ? &plan->partials[i] : &wanted)->adds = true;
    }
    step->partials[slot] = &plan->partials[plan->partial_count++];
    *step->partials[slot] = wanted;
}

static void add_partials(struct plan *plan, struct step *step)
{
    for (size_t slot = ARRAY_WEIGHT; slot <= ARRAY_BIAS; slot++) {
        if (step->node->trains[slot])
            add_partial(plan, step, step->node, slot);
    }
}

/* Adds the two steps of a survey that reads what `pass` does, and returns the second. */
static struct step *add_survey(struct plan *plan, const struct step *pass,
                               const struct layer_survey *survey)
{
    if (!survey->add || plan->request.mode == PLAN_PREDICT || pass->node->layer->frozen)
        return nullptr;
    add_step(plan, (struct step){STEP_SURVEY, "survey", pass->node, survey->add,
                                 .buffers = {[OPERAND_X] = pass->buffers[OPERAND_X],
                                             [OPERAND_DY] = pass->buffers[OPERAND_DY]}});
    return add_step(plan, (struct step){STEP_CONCLUDE, "conclude", pass->node, survey->conclude,
                                        .whole = true});
}

static void schedule_forward(struct plan *plan, struct node *node)
{
    const struct linear_strategy *strategy = strategy_of(plan, node);
    struct node *top = strategy->pools ? node + 1 : node;
    top->y = new_buffer(plan, top);
    if (node_role(top) == ROLE_MAXPOOL && (top->unpooled || top->needs_gradient))
        top->winners = new_buffer(plan, top);
    struct step step = {
        STEP_LAYER,
        "forward",
        node,
        node->layer->kind->forward,
        .buffers =
            {
                [OPERAND_X] = input_of(plan, node)->y,
                [OPERAND_SOURCE] = node_role(node) == ROLE_JOIN ? node->source->y : NO_BUFFER,
                [OPERAND_Y] = top->y,
                [OPERAND_WINNERS] = winners_of(plan, top),
            },
        .activation = top->activation,
    };
    if (strategy->forward.algorithm)
        set_convolution(plan, &step, &strategy->forward, false);
    add_survey(plan, &step, &node->layer->kind->forward_survey);
    add_step(plan, step);
}

static void undo_activation(const struct layer_call *call)
{
    elementwise_activate_backward(call->team, call->activation, call->y, call->dy,
                                  call_outputs(call), call->dx);
}

static void undo_activation_twice(const struct layer_call *call)
{
    undo_activation(call);
    undo_activation(call);
}

static bool curves(const struct plan *plan)
{
    return plan->request.mode == PLAN_CURVE;
}

/* Makes node->x, which its weights' derivatives are sums over. Second ones take the squares. */
static void keep_input(struct plan *plan, struct node *node, struct node *input)
{
    node->x = input->y;
    if (!curves(plan) || !node->trains[ARRAY_WEIGHT] ||
        (node_role(node) != ROLE_LINEAR && node_role(node) != ROLE_AVERAGE))
        return;
    node->x = new_buffer(plan, input);
    add_step(plan, (struct step){STEP_SQUARE, "square", node,
                                 .buffers = {[OPERAND_X] = input->y, [OPERAND_Y] = node->x}});
}

static void sum_gradients(const struct layer_call *call)
{
    elementwise_add(call->team, call->dx, call->dy, call_outputs(call), call->activation, call->dx);
}

/* Each reader of a node's output gives it a gradient. The first is kept, and the others added. */
static void give_gradient(struct plan *plan, struct node *node, int buffer)
{
    if (buffer == NO_BUFFER)
        return;
    if (node->dy == NO_BUFFER)
        node->dy = buffer;
    else
        add_step(plan, (struct step){STEP_LAYER, "sum", node, sum_gradients,
                                     .buffers = {[OPERAND_DY] = buffer, [OPERAND_DX] = node->dy}});
}

static void schedule_plain_backward(struct plan *plan, struct node *node)
{
    const struct layer_kind *kind = node->layer->kind;
    const bool source_needs = kind->role == ROLE_JOIN && node->source->needs_gradient;
    keep_input(plan, node, node - 1);
    struct step step = {
        STEP_LAYER,
        "backward",
        node,
        curves(plan) && kind->curve ? kind->curve : kind->backward,
        .buffers =
            {
                [OPERAND_X] = kind->traits & BACKWARD_READS_X ? node->x : NO_BUFFER,
                [OPERAND_Y] = kind->traits & BACKWARD_READS_Y ? node->y : NO_BUFFER,
                [OPERAND_WINNERS] = winners_of(plan, node),
                [OPERAND_DY] = node->dy,
                [OPERAND_D_SOURCE] = source_needs ? new_buffer(plan, node->source) : NO_BUFFER,
            },
    };
    if (node[-1].needs_gradient)
        step.buffers[OPERAND_DX] =
            kind->traits & WORKS_IN_PLACE ? node->dy : new_buffer(plan, node - 1);
    struct step *conclusion =
        curves(plan) ? nullptr : add_survey(plan, &step, &kind->backward_survey);
    struct step *pass = add_step(plan, step);
    add_partials(plan, conclusion ? conclusion : pass);
    give_gradient(plan, node - 1, step.buffers[OPERAND_DX]);
    give_gradient(plan, node->source, step.buffers[OPERAND_D_SOURCE]);
}

static void add_linear_pass(struct plan *plan, struct node *node, const struct conv_plan *conv,
                            int dx)
{
    const struct linear_strategy *strategy = strategy_of(plan, node);
    const struct node *top = strategy->pools && strategy->only_winners ? node + 1 : node;
    const bool correlates = conv->problem.passes & CONV_CORRELATE;
    struct step step = {
        STEP_LAYER,
        !correlates       ? "backward"
        : dx == NO_BUFFER ? "weights"
                          : "backward, weights",
        node,
        linear_backward,
        .buffers =
            {
                [OPERAND_X] = correlates ? node->x : NO_BUFFER,
                [OPERAND_WINNERS] = winners_of(plan, top),
                [OPERAND_DY] = top->dy,
                [OPERAND_DX] = dx,
            },
    };
    set_convolution(plan, &step, conv, curves(plan));
    if (correlates)
        add_partial(plan, &step, node, ARRAY_WEIGHT);
    add_step(plan, step);
}

/* A whole step amid sliced ones would break their run, so one that nothing waits for goes last. */
static bool weights_wait(const struct linear_strategy *strategy)
{
    return strategy->weights.algorithm && strategy->weights.problem.spreads &&
           strategy->backward.algorithm && !strategy->backward.problem.spreads;
}

static void schedule_linear_backward(struct plan *plan, struct node *node)
{
    const struct linear_strategy *strategy = strategy_of(plan, node);
    struct node *input = input_of(plan, node);
    keep_input(plan, node, input);
    if (node->trains[ARRAY_BIAS]) {
        const struct node *top = strategy->pools ? node + 1 : node;
        add_partial(plan,
                    add_step(plan, (struct step){STEP_LAYER, "bias", top, linear_backward_bias,
                                                 .buffers = {[OPERAND_DY] = top->dy}}),
                    node, ARRAY_BIAS);
    }
    if (strategy->weights.algorithm && !weights_wait(strategy))
        add_linear_pass(plan, node, &strategy->weights, NO_BUFFER);
    if (strategy->backward.algorithm) {
        const int dx = new_buffer(plan, input);
        add_linear_pass(plan, node, &strategy->backward, dx);
        give_gradient(plan, input, dx);
    }
}

static void schedule_backward(struct plan *plan, struct node *node)
{
    const struct linear_strategy *below = strategy_of(plan, node - 1);
    if (node->activation.function != ACTIVATION_NONE)
        add_step(plan, (struct step){STEP_LAYER, "activation", node,
                                     curves(plan) ? undo_activation_twice : undo_activation,
                                     .buffers = {[OPERAND_Y] = node->y,
                                                 [OPERAND_DY] = node->dy,
                                                 [OPERAND_DX] = node->dy},
                                     .activation = node->activation});
    if (node_role(node) == ROLE_LINEAR)
        schedule_linear_backward(plan, node);
    else if (!(below->pools && below->only_winners))
        schedule_plain_backward(plan, node);
}

static void add_judge(struct plan *plan, struct node *last, bool with_gradient)
{
    if (with_gradient)
        last->dy = new_buffer(plan, last);
    add_step(plan, (struct step){STEP_JUDGE, "judge", last,
                                 .buffers = {
                                     [OPERAND_X] = last->y,
                                     [OPERAND_SOURCE] =
                                         plan->graph.target ? plan->graph.target->y : NO_BUFFER,
                                     [OPERAND_DX] = last->dy,
                                 }});
}

static void find_phases(const struct plan *plan)
{
    for (size_t first = 0, end; first < plan->step_count; first = end) {
        end = first + 1;
        while (!plan->steps[first].whole && end < plan->step_count && end != plan->backward_step &&
               !plan->steps[end].whole)
            end++;
        for (size_t index = first; index < end; index++)
            plan->steps[index].phase = (struct range){first, end};
    }
}

void schedule_steps(struct plan *plan)
{
    struct node *first = plan->graph.nodes;
    struct node *last = first + plan->graph.count - 1;
    first->y = new_buffer(plan, first);
    add_step(plan, (struct step){STEP_LOAD, "load", first, .buffers = {[OPERAND_Y] = first->y}});
    for (struct node *node = first + 1; node <= last; node++) {
        if (!strategy_of(plan, node - 1)->pools && !is_bypassed(plan, node))
            schedule_forward(plan, node);
    }
    add_judge(plan, last, plan->request.mode == PLAN_TRAIN || curves(plan));
    const size_t forward_steps = plan->step_count;
    if (plan->request.mode == PLAN_TRAIN_APART)
        add_judge(plan, last, true);

    for (struct node *node = last; node > first; node--) {
        if (node->needs_gradient && !is_bypassed(plan, node))
            schedule_backward(plan, node);
    }
    for (struct node *node = last; node > first; node--) {
        if (weights_wait(strategy_of(plan, node)))
            add_linear_pass(plan, node, &strategy_of(plan, node)->weights, NO_BUFFER);
    }
    plan->backward_step = plan->request.mode == PLAN_TRAIN_APART ? forward_steps : plan->step_count;
    find_phases(plan);
}
