/* Each kind of layer as ONNX's operators. */
#include "layers/kinds.h"
#include "model/onnx/writer.h"

/* A layer's output in the graph. Its rank is a sample's, as layer_rank gives it. */
struct tensor {
    const char *name;
    convae_shape shape;
    uint32_t rank;
    const char *winners; /* The indices of a max-pooling that is undone later. */
};

enum {
    AS_VECTOR = 1,
    AS_MAPS = 3,
};

/* One layer's writing. */
struct step {
    struct writer *writer;
    const struct layer *layer;
    const struct tensor *source;
    const char *x;
    const char **winners; /* NULL unless they are wanted. */
};

static const struct integers own_dims;

static const char *reshaped(struct writer *writer, const char *x, struct integers dims)
{
    return APPLY(writer, "Reshape", {x, writer_integers(writer, dims)});
}

/* A size of 0 keeps the batch's. */
static const char *with_rank(struct writer *writer, const struct tensor *tensor, uint32_t rank)
{
    const convae_shape shape = tensor->shape;
    if (rank == tensor->rank)
        return tensor->name;
    if (rank == AS_VECTOR)
        return APPLY(writer, "Flatten", {tensor->name});
    return reshaped(writer, tensor->name,
                    rank == AS_MAPS ? INTEGERS(0, SHAPE_FIELDS(shape))
                                    : INTEGERS(0, shape.rows, shape.columns));
}

static const char *scalar(struct writer *writer, float value)
{
    return writer_filled(writer, own_dims, value);
}

/* NULL if the layer lacks it. A tied layer's weight has been written with its owner. */
static const char *array_of(const struct step *step, size_t slot, struct integers dims)
{
    const struct array *array = step->layer->arrays[slot];
    if (array && &step->writer->network->layers[array->layer] != step->layer)
        return array->name;
    return array ? writer_array(step->writer, array, dims) : nullptr;
}

#define BOTH_SIDES(window, field) (int64_t)(window)->down.field, (int64_t)(window)->across.field
#define WINDOW_SETTINGS(window)                                                                    \
    {"kernel_shape", .list = INTEGERS(BOTH_SIDES(window, size))},                                  \
        {"strides", .list = INTEGERS(BOTH_SIDES(window, stride))},                                 \
    {                                                                                              \
        "pads", .list = INTEGERS(BOTH_SIDES(window, pad), BOTH_SIDES(window, pad))                 \
    }

static const char *convolve(const struct step *step, const struct convolution *convolution,
                            bool is_transposed, const char *weight)
{
    const struct window *window = &convolution->window;
    const struct layer *layer = step->layer;
    struct operation operation = {
        is_transposed ? "ConvTranspose" : "Conv",
        {step->x, weight, array_of(step, ARRAY_BIAS, own_dims)},
        .settings = {WINDOW_SETTINGS(window),
                     {"dilations", .list = INTEGERS(BOTH_SIDES(window, dilation))},
                     {"group", .integer = (int64_t)convolution->groups}},
    };
    if (is_transposed)
        operation.settings[5] = (struct setting){
            "output_padding",
            .list = INTEGERS((int64_t)axis_unreached(window->down, layer->output.rows),
                             (int64_t)axis_unreached(window->across, layer->output.columns))};
    return writer_apply(step->writer, &operation);
}

static const char *write_conv(const struct step *step)
{
    const struct layer *layer = step->layer;
    return convolve(step, &layer->convolution, layer->transposed,
                    array_of(step, ARRAY_WEIGHT, own_dims));
}

static const char *write_dense(const struct step *step)
{
    const char *weight = array_of(step, ARRAY_WEIGHT, own_dims);
    return APPLY(step->writer, "Gemm", {step->x, weight, array_of(step, ARRAY_BIAS, own_dims)},
                 {{"transB", .integer = !step->layer->transposed}});
}

static const char *write_maxpool(const struct step *step)
{
    return APPLY(step->writer, "MaxPool", {step->x}, {WINDOW_SETTINGS(&step->layer->pooling)},
                 step->winners);
}

static const char *write_avgpool(const struct step *step)
{
    return APPLY(step->writer, "AveragePool", {step->x},
                 {WINDOW_SETTINGS(&step->layer->pooling), {"count_include_pad", .integer = 1}});
}

static const char *scale_channels(const struct step *step, const char *x)
{
    const struct integers dims = INTEGERS(step->layer->input.channels, 1, 1);
    x = APPLY(step->writer, "Mul", {x, array_of(step, ARRAY_WEIGHT, dims)});
    return APPLY(step->writer, "Add", {x, array_of(step, ARRAY_BIAS, dims)});
}

static const char *write_scale(const struct step *step)
{
    return scale_channels(step, step->x);
}

static const char *write_subsample(const struct step *step)
{
    const uint32_t *window = step->layer->options.window;
    const char *mean = write_avgpool(step);
    const char *area = scalar(step->writer, (float)window[0] * (float)window[1]);
    return scale_channels(step, APPLY(step->writer, "Mul", {mean, area}));
}

/* Values that meet add up, where MaxUnpool would keep only one. Indices count over the batch. */
static const char *scatter_to_winners(const struct step *step)
{
    struct writer *writer = step->writer;
    const char *batch = APPLY(writer, "Shape", {step->x}, {{"end", .integer = 1}});
    const char *sample = writer_integers(writer, INTEGERS(SHAPE_FIELDS(step->layer->output)));
    const char *shape = APPLY(writer, "Concat", {batch, sample}, {{"axis", .integer = 0}});
    const char *zeros = reshaped(writer, APPLY(writer, "ConstantOfShape", {shape}), INTEGERS(-1));
    const char *places = reshaped(writer, step->source->winners, INTEGERS(-1));
    const char *values = reshaped(writer, step->x, INTEGERS(-1));
    const char *sums =
        APPLY(writer, "ScatterElements", {zeros, places, values}, {{"reduction", .text = "add"}});
    return APPLY(writer, "Reshape", {sums, shape});
}

static const char *write_unpool(const struct step *step)
{
    const struct layer *layer = step->layer;
    const struct window *window = &layer->pooling;
    if (layer->kind->role != ROLE_UNPOOL) {
        const struct integers dims = INTEGERS(layer->input.channels, 1, BOTH_SIDES(window, size));
        return convolve(step, &(struct convolution){*window, layer->input.channels}, true,
                        writer_filled(step->writer, dims, 1));
    }
    if (!window_is_tiling(window) || axis_unreached(window->down, layer->output.rows) ||
        axis_unreached(window->across, layer->output.columns))
        return scatter_to_winners(step);
    return APPLY(step->writer, "MaxUnpool", {step->x, step->source->winners},
                 {WINDOW_SETTINGS(window)});
}

static const char *write_resize(const struct step *step)
{
    static const char *const roundings[] = {"floor", "floor", "ceil", "round_prefer_floor",
                                            "round_prefer_ceil"};
    static const char *const transformations[] = {"half_pixel", "align_corners", "asymmetric"};
    const struct layer *layer = step->layer;
    const bool repeats = layer->kind == &upsample_kind;
    const uint32_t sampling = repeats ? CONVAE_SAMPLING_FLOOR : layer->options.sampling;
    const uint32_t align = repeats ? CONVAE_ALIGN_ORIGIN : layer->options.align;
    struct writer *writer = step->writer;
    /* Sizes are exact where scales would be rounded, but they must cover every axis. */
    const char *kept = APPLY(writer, "Shape", {step->x}, {{"end", .integer = 2}});
    const char *sides =
        writer_integers(writer, INTEGERS(layer->output.rows, layer->output.columns));
    const char *sizes = APPLY(writer, "Concat", {kept, sides}, {{"axis", .integer = 0}});
    return APPLY(writer, "Resize", {step->x, "", "", sizes},
                 {{"mode", .text = sampling == CONVAE_SAMPLING_LINEAR ? "linear" : "nearest"},
                  {"nearest_mode", .text = roundings[sampling]},
                  {"coordinate_transformation_mode", .text = transformations[align]}});
}

static const char *write_pad(const struct step *step)
{
    static const char *const modes[] = {"constant", "reflect", "edge", "wrap"};
    const convae_layer_options *options = &step->layer->options;
    struct writer *writer = step->writer;
    const char *pads =
        writer_integers(writer, INTEGERS(0, 0, options->before[0], options->before[1], 0, 0,
                                         options->after[0], options->after[1]));
    writer->wraps |= options->border == CONVAE_BORDER_WRAP;
    return APPLY(writer, "Pad", {step->x, pads, scalar(writer, options->value)},
                 {{"mode", .text = modes[options->border]}});
}

static const char *write_crop(const struct step *step)
{
    const uint32_t *before = step->layer->options.before;
    const convae_shape kept = step->layer->output;
    struct writer *writer = step->writer;
    const char *starts = writer_integers(writer, INTEGERS(before[0], before[1]));
    const char *ends =
        writer_integers(writer, INTEGERS(before[0] + kept.rows, before[1] + kept.columns));
    return APPLY(writer, "Slice", {step->x, starts, ends, writer_integers(writer, INTEGERS(2, 3))});
}

static const char *write_permute(const struct step *step)
{
    return APPLY(step->writer, "Transpose", {step->x},
                 {{"perm", .list = INTEGERS(0, SHAPE_FIELDS(step->layer->options.shape))}});
}

static const char *write_stanh(const struct step *step)
{
    struct writer *writer = step->writer;
    const char *x = APPLY(writer, "Mul", {step->x, scalar(writer, STANH_SLOPE)});
    x = APPLY(writer, "Tanh", {x});
    return APPLY(writer, "Mul", {x, scalar(writer, STANH_HEIGHT)});
}

static const char *write_leaky(const struct step *step)
{
    const float slope = step->layer->options.amount;
    return slope == 0 ? APPLY(step->writer, "Relu", {step->x})
                      : APPLY(step->writer, "LeakyRelu", {step->x}, {{"alpha", .real = slope}});
}

static const char *write_softmax(const struct step *step)
{
    return APPLY(step->writer, step->layer->kind == &softmax_kind ? "Softmax" : "LogSoftmax",
                 {step->x}, {{"axis", .integer = 1}});
}

/* Differences are taken first, as expanding the square would lose a short distance in rounding. */
static const char *write_rbf(const struct step *step)
{
    struct writer *writer = step->writer;
    const convae_shape output = step->layer->output;
    const int64_t length = step->layer->arrays[ARRAY_WEIGHT]->dimensions[1];
    const char *x = reshaped(writer, step->x, INTEGERS(0, 1, length, output.rows, output.columns));
    const char *codes = array_of(step, ARRAY_WEIGHT, INTEGERS(output.channels, length, 1, 1));
    x = APPLY(writer, "Sub", {x, codes});
    x = APPLY(writer, "Mul", {x, x});
    return APPLY(writer, "ReduceSum", {x, writer_integers(writer, INTEGERS(2))},
                 {{"keepdims", .integer = 0}});
}

static const char *write_batchnorm(const struct step *step)
{
    struct operation operation = {"BatchNormalization",
                                  {step->x},
                                  .settings = {{"epsilon", .real = step->layer->options.epsilon}}};
    for (size_t slot = 0; slot < ARRAY_SLOTS; slot++)
        operation.inputs[1 + slot] = array_of(step, slot, own_dims);
    return writer_apply(step->writer, &operation);
}

static const char *write_join(const struct step *step)
{
    const struct layer *layer = step->layer;
    const char *other = with_rank(step->writer, step->source, layer_rank(layer));
    if (layer->kind == &branch_kind)
        return other;
    return layer->kind == &add_kind
               ? APPLY(step->writer, "Add", {step->x, other})
               : APPLY(step->writer, "Concat", {step->x, other}, {{"axis", .integer = 1}});
}

struct rule {
    const struct layer_kind *kind;
    const char *(*write)(const struct step *step);
    uint32_t rank;       /* Of what it reads and writes, or 0 for the layer's own. */
    const char *op_type; /* In place of `write`, for one operator without attributes. */
};

static const struct rule rules[] = {
    {&conv_kind, write_conv, .rank = AS_MAPS},
    {&deconv_kind, write_conv, .rank = AS_MAPS},
    {&dense_kind, write_dense, .rank = AS_VECTOR},
    {&maxpool_kind, write_maxpool, .rank = AS_MAPS},
    {&avgpool_kind, write_avgpool, .rank = AS_MAPS},
    {&subsample_kind, write_subsample, .rank = AS_MAPS},
    {&globalavg_kind, .rank = AS_MAPS, .op_type = "GlobalAveragePool"},
    {&unpool_kind, write_unpool, .rank = AS_MAPS},
    {&upsample_kind, write_resize, .rank = AS_MAPS},
    {&resize_kind, write_resize, .rank = AS_MAPS},
    {&pad_kind, write_pad, .rank = AS_MAPS},
    {&crop_kind, write_crop, .rank = AS_MAPS},
    {&permute_kind, write_permute, .rank = AS_MAPS},
    {&reshape_kind, .rank = AS_VECTOR},
    {&stanh_kind, .write = write_stanh},
    {&tanh_kind, .op_type = "Tanh"},
    {&sigmoid_kind, .op_type = "Sigmoid"},
    {&relu_kind, .op_type = "Relu"},
    {&leaky_kind, .write = write_leaky},
    {&softmax_kind, .write = write_softmax},
    {&logsoftmax_kind, .write = write_softmax},
    {.kind = &logits_kind},
    {&log_kind, .op_type = "Log"},
    {&scale_kind, write_scale, .rank = AS_MAPS},
    {&rbf_kind, write_rbf, .rank = AS_MAPS},
    {&pixelrbf_kind, write_rbf, .rank = AS_MAPS},
    {&batchnorm_kind, .write = write_batchnorm},
    {.kind = &dropout_kind},
    {.kind = &binomial_noise_kind},
    {.kind = &gaussian_noise_kind},
    {&add_kind, .write = write_join},
    {&concat_kind, .write = write_join},
    {&branch_kind, .write = write_join},
};

#define ONE_EACH(name) 0,
static_assert(COUNT_OF(rules) == sizeof((char[]){LAYER_KINDS(ONE_EACH)}), "a kind has no rule");

static void write_layer(struct writer *writer, struct tensor *tensors, int index)
{
    const struct layer *layer = &writer->network->layers[index];
    const struct rule *rule = rules;
    while (!layer_is_written_as(layer, rule->kind))
        rule++;
    writer->scope = layer->options.name;
    const uint32_t rank = rule->rank ? rule->rank : layer_rank(layer);
    struct tensor *output = &tensors[index];
    const struct step step = {
        writer,
        layer,
        layer->source == LAYER_NONE ? nullptr : &tensors[layer->source],
        layer->kind == &branch_kind ? nullptr : with_rank(writer, output - 1, rank),
        output->winners ? &output->winners : nullptr,
    };
    output->name = rule->write     ? rule->write(&step)
                   : rule->op_type ? APPLY(writer, rule->op_type, {step.x})
                                   : step.x;
    output->shape = layer->output;
    output->rank = rank;
}

static const char *write_preprocessing(struct writer *writer, const char *x)
{
    const convae_network *network = writer->network;
    const uint32_t channels = network->input.channels;
    const struct integers dims = {network->input_rank, {channels, 1, 1}};
    bool acts = false;
    for (size_t c = 0; c < channels; c++)
        acts |= network->scales[c] != 1 || network->offsets[c] != 0;
    if (!acts)
        return x;
    writer->scope = "preprocessing";
    x = APPLY(writer, "Mul", {x, writer_floats(writer, dims, network->scales)});
    return APPLY(writer, "Add", {x, writer_floats(writer, dims, network->offsets)});
}

convae_status write_layers(struct writer *writer, const char *input, const char *output)
{
    const convae_network *network = writer->network;
    const int count = (int)network->layer_count;
    struct tensor *tensors;
    TAKE(tensors, writer->arena, network->layer_count + 1);
    *tensors++ = (struct tensor){write_preprocessing(writer, input), network->input,
                                 .rank = network->input_rank};
    for (int index = 0; index < count; index++) {
        if (network->layers[index].kind->role == ROLE_UNPOOL)
            tensors[network->layers[index].source].winners = "";
    }
    for (int index = 0; index < count; index++)
        write_layer(writer, tensors, index);

    const char *last =
        with_rank(writer, &tensors[count - 1], layer_rank(&network->layers[count - 1]));
    const Onnx__Graph *graph = &writer->graph;
    if (graph->n_nodes == 0 || graph->nodes[graph->n_nodes - 1]->name != last)
        APPLY(writer, "Identity", {last});
    TRY(writer->arena->status);
    graph->nodes[graph->n_nodes - 1]->outputs[0] = (char *)output;
    return CONVAE_OK;
}
