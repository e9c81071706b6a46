/* permute: channels, rows and columns trade places. */
#include "kernels/layout.h"
#include "layers/kinds.h"

static convae_status check(const convae_layer_options *options)
{
    const convae_shape order = options->shape;
    if (shape_values(order) != 6 || order.channels + order.rows + order.columns != 6)
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "permute takes the axes 1, 2 and 3 in their new order, such as 3x1x2");
    return CONVAE_OK;
}

static convae_status connect(struct layer *layer, [[maybe_unused]] const struct layer *source)
{
    const uint32_t sizes[] = {SHAPE_FIELDS(layer->input)};
    const convae_shape order = layer->options.shape;
    return layer_set_output(layer, sizes[order.channels - 1], sizes[order.rows - 1],
                            sizes[order.columns - 1]);
}

/* One axis, and how far apart its values lie on either side. */
struct course {
    size_t length, from, to;
};

struct permutation {
    const struct layout_kernels *layout;
    struct course channels, rows, columns; /* Of what is written. */
    size_t values;
    const float *from;
    float *to;
};

/* What is read runs along one axis: with the written channels, that makes a plane to transpose. */
static void permute_sample(const struct permutation *job, const float *from, float *to)
{
    const struct course channels = job->channels;
    const bool reads_rows = job->rows.from == 1 && job->rows.length > 1;
    const struct course along = reads_rows ? job->rows : job->columns;
    const struct course outer = reads_rows ? job->columns : job->rows;
    for (size_t i = 0; i < outer.length; i++, from += outer.from, to += outer.to) {
        if (channels.from == 1 || channels.length == 1)
            job->layout->copy_rows(from, along.from, along.length, channels.length, to, along.to);
        else
            job->layout->transpose(from, channels.from, channels.length, along.length, to,
                                   along.to);
    }
}

static void permute_samples(const void *state, struct range samples,
                            [[maybe_unused]] float *scratch)
{
    const struct permutation *job = state;
    for (size_t i = samples.first; i < samples.end; i++)
        permute_sample(job, job->from + i * job->values, job->to + i * job->values);
}

/* Axis `i` of what is written is axis `order[i]` of `shape`, from 0. */
static void permute(const struct layer_call *call, convae_shape shape, const size_t order[3],
                    const float *from, float *to)
{
    const size_t lengths[] = {SHAPE_FIELDS(shape)};
    const size_t strides[] = {1, (size_t)shape.channels * shape.columns, shape.channels};
    const size_t channels = lengths[order[0]], columns = lengths[order[2]];
    const struct permutation job = {
        .layout = call->team->kernels->layout,
        .channels = {channels, strides[order[0]], 1},
        .rows = {lengths[order[1]], strides[order[1]], channels * columns},
        .columns = {columns, strides[order[2]], channels},
        .values = shape_values(shape),
        .from = from,
        .to = to,
    };
    team_run(call->team, call->samples, (double)call_inputs(call), permute_samples, &job);
}

static void forward(const struct layer_call *call)
{
    const convae_shape order = call->layer->options.shape;
    permute(call, call->layer->input,
            (size_t[]){order.channels - 1, order.rows - 1, order.columns - 1}, call->x, call->y);
}

static void backward(const struct layer_call *call)
{
    const uint32_t order[] = {SHAPE_FIELDS(call->layer->options.shape)};
    size_t inverse[3] = {};
    for (size_t axis = 0; axis < COUNT_OF(inverse); axis++)
        inverse[order[axis] - 1] = axis;
    if (call->dx)
        permute(call, call->layer->output, inverse, call->dy, call->dx);
}

const struct layer_kind permute_kind = {
    .word = "permute",
    .required = FIELD(SHAPE),
    .check = check,
    .connect = connect,
    .forward = forward,
    .backward = backward,
};
