/* add, concat and branch: skip connections, which read the output of an earlier layer. */
#include "kernels/layout.h"
#include "layers/kinds.h"
#include "ops/elementwise.h"

#include <string.h>

static convae_status refuse_shapes(const struct layer *layer, const struct layer *source,
                                   const char *what)
{
    return FAIL(CONVAE_ERROR_ARGUMENT,
                "its input is " SHAPE_FORMAT " and layer %s gives " SHAPE_FORMAT
                ", but their %s must match",
                SHAPE_FIELDS(layer->input), source->options.name, SHAPE_FIELDS(source->output),
                what);
}

static convae_status connect_add(struct layer *layer, const struct layer *source)
{
    if (!shape_equal(layer->input, source->output))
        return refuse_shapes(layer, source, "shapes");
    return CONVAE_OK;
}

static void forward_add(const struct layer_call *call)
{
    elementwise_add(call->team, call->x, call->source, call_inputs(call), call->activation,
                    call->y);
}

static void backward_add(const struct layer_call *call)
{
    if (call->d_source)
        elementwise_copy(call->team, call->dy, call_inputs(call), call->d_source);
    if (call->dx)
        elementwise_copy(call->team, call->dy, call_inputs(call), call->dx);
}

static convae_status connect_concat(struct layer *layer, const struct layer *source)
{
    const convae_shape input = layer->input;
    if (input.rows != source->output.rows || input.columns != source->output.columns)
        return refuse_shapes(layer, source, "rows and columns");
    TRY(layer_set_output(layer, (size_t)input.channels + source->output.channels, input.rows,
                         input.columns));
    layer->flat = layer->flat_input && source->flat;
    return CONVAE_OK;
}

/* Joins or splits the channels of some pixels, few enough to stay in cache between the halves. */
static void move_pixels(const struct layer_call *call, struct range pixels, bool joining)
{
    const struct layout_kernels *layout = call->team->kernels->layout;
    const size_t all = call->layer->output.channels;
    const size_t own = call->layer->input.channels;
    const size_t other = all - own;
    const size_t step = divide_up(CACHED_FLOATS, all);
    for (size_t at = pixels.first; at < pixels.end; at += step) {
        const size_t count = size_min(step, pixels.end - at);
        if (joining) {
            float *y = call->y + at * all;
            layout->copy_rows(call->x + at * own, own, count, own, y, all);
            layout->copy_rows(call->source + at * other, other, count, other, y + own, all);
            continue;
        }
        const float *dy = call->dy + at * all;
        if (call->dx)
            layout->copy_rows(dy, all, count, own, call->dx + at * own, own);
        if (call->d_source)
            layout->copy_rows(dy + own, all, count, other, call->d_source + at * other, other);
    }
}

static void join_pixels(const void *call, struct range pixels, [[maybe_unused]] float *scratch)
{
    move_pixels(call, pixels, true);
}

static void split_pixels(const void *call, struct range pixels, [[maybe_unused]] float *scratch)
{
    move_pixels(call, pixels, false);
}

static void run_on_pixels(const struct layer_call *call, team_task *task)
{
    const double cycles_each = 4 + call->layer->output.channels * STREAM_CYCLES;
    team_run(call->team, call_pixels(call), (double)call_pixels(call) * cycles_each, task, call);
}

static void forward_concat(const struct layer_call *call)
{
    run_on_pixels(call, join_pixels);
}

static void backward_concat(const struct layer_call *call)
{
    run_on_pixels(call, split_pixels);
}

static convae_status connect_branch(struct layer *layer, const struct layer *source)
{
    layer->output = source->output;
    layer->flat = source->flat;
    return CONVAE_OK;
}

static void forward_branch(const struct layer_call *call)
{
    elementwise_copy(call->team, call->source, call_outputs(call), call->y);
}

/* The layer before it learns only from a later join. */
static void backward_branch(const struct layer_call *call)
{
    if (call->d_source)
        elementwise_copy(call->team, call->dy, call_outputs(call), call->d_source);
    if (call->dx)
        memset(call->dx, 0, call_inputs(call) * sizeof(float));
}

#define JOIN .role = ROLE_JOIN, .required = FIELD(SOURCE), .source_key = "with"

const struct layer_kind add_kind = {
    .word = "add",
    JOIN,
    .traits = WORKS_IN_PLACE | APPLIES_ACTIVATION,
    .connect = connect_add,
    .forward = forward_add,
    .backward = backward_add,
};

const struct layer_kind concat_kind = {
    .word = "concat",
    JOIN,
    .connect = connect_concat,
    .forward = forward_concat,
    .backward = backward_concat,
};

const struct layer_kind branch_kind = {
    .word = "branch",
    .role = ROLE_JOIN,
    .required = FIELD(SOURCE),
    .source_key = "from",
    .connect = connect_branch,
    .forward = forward_branch,
    .backward = backward_branch,
};
