/* Making and freeing plans. */
#include "core/memory.h"
#include "net/schedule.h"

/* Past this, even the offsets into a batch could overflow. */
constexpr size_t BATCH_VALUES_LIMIT = (size_t)1 << 36;

static convae_status check_size(const struct plan *plan)
{
    for (size_t i = 0; i < plan->graph.count; i++) {
        const convae_shape shape = plan->graph.nodes[i].output;
        if (size_mul(plan->request.samples, shape_values(shape)) > BATCH_VALUES_LIMIT ||
            size_mul(plan->request.samples, shape_pixels(shape)) > INT32_MAX)
            return FAIL(CONVAE_ERROR_LIMIT,
                        "a batch of %zu samples of " SHAPE_FORMAT " is too large",
                        plan->request.samples, SHAPE_FIELDS(shape));
    }
    return CONVAE_OK;
}

static convae_status allocate_lists(struct plan *plan)
{
    const convae_context *context = plan->network->context;
    const size_t nodes = plan->graph.count;
    size_t linear = 0;
    for (size_t i = 0; i < nodes; i++)
        linear += node_role(&plan->graph.nodes[i]) == ROLE_LINEAR;
    plan->nodes = memory_new(context, nodes, sizeof *plan->nodes);
    plan->strategies = memory_new(context, linear, sizeof *plan->strategies);
    plan->steps = memory_new(context, nodes * NODE_STEPS, sizeof *plan->steps);
    plan->buffers = memory_new(context, nodes * NODE_BUFFERS, sizeof *plan->buffers);
    plan->prepared = memory_new(context, linear * NODE_PREPARED, sizeof *plan->prepared);
    plan->partials = memory_new(context, nodes * NODE_PARTIALS, sizeof *plan->partials);
    const bool complete = plan->nodes && plan->strategies && plan->steps && plan->buffers &&
                          plan->prepared && plan->partials;
    return complete ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

static convae_status build(struct plan *plan)
{
    TRY(graph_build(plan->network, &plan->request, &plan->graph));
    TRY(check_size(plan));
    TRY(allocate_lists(plan));
    plan->split = choose_split(&plan->machine, &plan->graph, &plan->request);
    choose_strategies(&plan->machine, plan->split, &plan->graph, plan->request.mode != PLAN_PREDICT,
                      plan->strategies);
    struct linear_strategy *strategy = plan->strategies;
    for (size_t i = 0; i < plan->graph.count; i++) {
        if (node_role(&plan->graph.nodes[i]) == ROLE_LINEAR)
            plan->nodes[i].linear = strategy++;
    }

    schedule_steps(plan);
    if (plan->context->options.profile) {
        plan->seconds = memory_new(
            plan->context, (1 + plan->machine.threads) * profile_stride(plan), sizeof(double));
        if (!plan->seconds)
            return CONVAE_ERROR_MEMORY;
    }
    return workspace_create(plan);
}

convae_status plan_new(const convae_network *network, const struct plan_request *request,
                       struct plan **plan)
{
    struct plan *made = memory_new(network->context, 1, sizeof *made);
    if (!made)
        return CONVAE_ERROR_MEMORY;
    made->network = network;
    made->context = network->context;
    made->request = *request;
    made->machine = machine_of(network->context);
    const convae_status status = build(made);
    if (status == CONVAE_OK)
        *plan = made;
    else
        plan_free(made);
    return status;
}

void plan_free(struct plan *plan)
{
    if (!plan)
        return;
    void *const owned[] = {
        plan->graph.nodes, plan->nodes,    plan->strategies,       plan->steps,   plan->buffers,
        plan->prepared,    plan->partials, plan->workspace.values, plan->seconds, plan,
    };
    const convae_context *context = plan->context;
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        memory_free(context, owned[i]);
}
