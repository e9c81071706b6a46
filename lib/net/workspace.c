/* Laying out a plan's one workspace. Buffers that are never in use together share memory. */
#include "core/memory.h"
#include "net/schedule.h"

#include <string.h>

/* Takes whole cache lines from the end of a region, and one more for vectors that read past. */
static size_t take(size_t *end, size_t floats)
{
    const size_t offset = *end;
    *end = size_add(offset, size_add(round_up(floats, LINE_FLOATS), LINE_FLOATS));
    return offset;
}

/* The slices of a phase overtake each other, so a buffer of the batch is in use for all of it. */
static void find_lifetimes(struct plan *plan)
{
    for (size_t index = 0; index < plan->step_count; index++) {
        for (size_t slot = 0; slot < OPERAND_COUNT; slot++) {
            struct buffer *buffer = &plan->buffers[plan->steps[index].buffers[slot]];
            if (buffer->end_step == 0)
                buffer->first_step = index;
            buffer->end_step = index + 1;
        }
    }
    for (size_t index = 1; index <= plan->buffer_count; index++) {
        struct buffer *buffer = &plan->buffers[index];
        const struct step *first = &plan->steps[buffer->first_step];
        buffer->local = !first->whole && buffer->end_step <= first->phase.end;
        if (!buffer->local) {
            buffer->first_step = first->phase.first;
            buffer->end_step = plan->steps[buffer->end_step - 1].phase.end;
        }
    }
}

static size_t buffer_end(const struct plan *plan, const struct buffer *buffer, size_t offset)
{
    take(&offset,
         size_mul(buffer->floats, buffer->local ? plan->split.slice : plan->split.samples));
    return offset;
}

/*
 * Gives each buffer the first gap that fits, and returns the region's size. Buffers were made in
 * the order of their first use, and `live` holds the numbers of those in use, by offset.
 */
static size_t place_buffers(struct plan *plan, bool local, size_t *live)
{
    size_t size = 0;
    size_t live_count = 0;
    for (size_t index = 1; index <= plan->buffer_count; index++) {
        struct buffer *buffer = &plan->buffers[index];
        if (buffer->local != local)
            continue;
        size_t kept = 0;
        for (size_t i = 0; i < live_count; i++) {
            if (plan->buffers[live[i]].end_step > buffer->first_step)
                live[kept++] = live[i];
        }
        size_t place = 0;
        for (; place < kept; place++) {
            const struct buffer *next = &plan->buffers[live[place]];
            if (buffer_end(plan, buffer, buffer->offset) <= next->offset)
                break;
            buffer->offset = buffer_end(plan, next, next->offset);
        }
        memmove(live + place + 1, live + place, (kept - place) * sizeof *live);
        live[place] = index;
        live_count = kept + 1;
        size = size_max(size, buffer_end(plan, buffer, buffer->offset));
    }
    return size;
}

static void place_kept(struct plan *plan, size_t *end)
{
    for (size_t i = 0; i < plan->prepared_count; i++) {
        struct prepared *prepared = &plan->prepared[i];
        const struct layer *layer = prepared->node->layer;
        const size_t folded_bias = prepared->form.kind == FORM_PLAIN ? layer->output.channels : 0;
        prepared->offset =
            take(end, form_floats(&layer->convolution, prepared->form) + folded_bias);
    }
    for (size_t i = 0; i < plan->partial_count; i++) {
        struct partial *partial = &plan->partials[i];
        if (!partial->in_place)
            partial->offset = take(end, size_mul(partial->floats, partial->copies));
    }
    for (size_t i = 1; i < plan->graph.count; i++) {
        const struct node *node = &plan->graph.nodes[i];
        if (node->layer->kind->forward_survey.add) {
            plan->nodes[i].state = take(end, LAYER_STATE_FLOATS * (size_t)node->output.channels);
            plan->nodes[i].sums = take(end, plan->split.shares * survey_doubles(node) *
                                                sizeof(double) / sizeof(float));
        }
    }
}

struct needs {
    size_t scratch, sliced_shared, whole_shared, spare;
};

static struct needs find_needs(const struct plan *plan)
{
    struct needs needs = {.scratch = plan->request.hook_scratch};
    for (const struct step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        const struct layer *layer = step->node->layer;
        if (layer && layer->kind->scratch_floats)
            needs.scratch = size_max(needs.scratch, layer->kind->scratch_floats(layer));
        if (!step->conv)
            continue;
        const struct conv_plan *conv = step->conv;
        size_t *shared = step->whole ? &needs.whole_shared : &needs.sliced_shared;
        *shared = size_max(*shared, conv->shared);
        needs.scratch = size_max(size_max(needs.scratch, conv->scratch),
                                 form_scratch(&conv->problem.convolution, conv->weights));
        if (step->partials[ARRAY_WEIGHT] && step->partials[ARRAY_WEIGHT]->adds)
            needs.spare = size_max(needs.spare, step->partials[ARRAY_WEIGHT]->array->floats);
    }
    return needs;
}

convae_status workspace_create(struct plan *plan)
{
    const convae_context *context = plan->network->context;
    struct workspace *workspace = &plan->workspace;
    size_t *live = memory_new(context, plan->buffer_count, sizeof *live);
    if (!live)
        return CONVAE_ERROR_MEMORY;
    find_lifetimes(plan);
    const struct needs needs = find_needs(plan);
    take(&workspace->worker_stride, place_buffers(plan, true, live));
    workspace->worker_shared = take(&workspace->worker_stride, needs.sliced_shared);
    workspace->worker_scratch = take(&workspace->worker_stride, needs.scratch);

    size_t end = 0;
    place_kept(plan, &end);
    workspace->kept = end;
    workspace->batch = take(&end, place_buffers(plan, false, live));
    workspace->shared = take(&end, needs.whole_shared);
    workspace->spare = take(&end, needs.spare);
    workspace->workers = take(&end, size_mul(workspace->worker_stride, plan->machine.threads));
    memory_free(context, live);

    const size_t bytes = size_mul(end, sizeof(float));
    if (context->options.memory > 0 && bytes > context->options.memory / 2)
        return FAIL(CONVAE_ERROR_LIMIT,
                    "a batch of %zu needs %zu MiB, which is over half of the memory allowed: use a "
                    "smaller batch or fewer threads, or allow more",
                    plan->split.samples, divide_up(bytes, (size_t)1 << 20));
    workspace->values = memory_new_raw(context, end, sizeof(float));
    if (!workspace->values) {
        error_locate("the workspace for a batch of %zu", plan->split.samples);
        return CONVAE_ERROR_MEMORY;
    }
    memset(workspace->values, 0, workspace->kept * sizeof(float));
    return CONVAE_OK;
}
