/* The table of operators. */
#include "model/onnx/operators.h"

#include <string.h>

enum operator_trait {
    TAKES_ANY_TYPE = 1,  /* It does no arithmetic, so a flow need not be float32 yet. */
    TAKES_ANY_ORDER = 2, /* The flow need not be its first input. */
};

struct operator_entry {
    const char *name;
    node_reader *read; /* If an input is a flow. */
    node_reader *fold; /* If none is. */
    const char *attributes;
    unsigned traits;
};

#define WINDOW "auto_pad dilations kernel_shape pads strides "
#define REDUCTION "axes keepdims noop_with_empty_axes"
#define VIEW(reader, attributes) reader, reader, attributes, TAKES_ANY_TYPE
#define ARITHMETIC read_arithmetic, fold_arithmetic, "", TAKES_ANY_ORDER

/* clang-format off */
static const struct operator_entry operators[] = {
    {"Add", ARITHMETIC},
    {"AveragePool", read_average_pool, .attributes = WINDOW "ceil_mode count_include_pad"},
    {"BatchNormalization", read_batch_normalization,
     .attributes = "epsilon momentum spatial training_mode"},
    {"Cast", VIEW(read_cast, "to saturate round_mode")},
    {"Concat", read_concat, fold_concat, .attributes = "axis"},
    {"Constant", .fold = fold_constant,
     .attributes = "value value_float value_floats value_int value_ints"},
    {"ConstantOfShape", .fold = fold_constant_of_shape, .attributes = "value"},
    {"Conv", read_conv, .attributes = WINDOW "group"},
    {"ConvTranspose", read_conv_transpose,
     .attributes = WINDOW "group output_padding output_shape"},
    {"Div", ARITHMETIC},
    {"Dropout", read_dropout, .attributes = "ratio seed"},
    {"Flatten", VIEW(read_flatten, "axis")},
    {"Floor", .fold = fold_function},
    {"Gather", .fold = fold_gather, .attributes = "axis"},
    {"Gemm", read_gemm, .attributes = "alpha beta transA transB"},
    {"GlobalAveragePool", .read = read_global_pool},
    {"GlobalMaxPool", .read = read_global_pool},
    {"Identity", VIEW(read_identity, "")},
    {"LeakyRelu", read_leaky_relu, .attributes = "alpha"},
    {"Log", .read = read_log},
    {"LogSoftmax", read_softmax, .attributes = "axis"},
    {"MatMul", .read = read_matmul},
    {"MaxPool", read_max_pool, .attributes = WINDOW "ceil_mode storage_order"},
    {"MaxUnpool", read_max_unpool, .attributes = "kernel_shape pads strides"},
    {"Mod", .fold = fold_arithmetic, .attributes = "fmod"},
    {"Mul", ARITHMETIC},
    {"Neg", read_arithmetic, .fold = fold_function},
    {"Pad", read_pad, .attributes = "mode pads value"},
    {"Reciprocal", .fold = fold_function},
    {"ReduceMax", read_reduction, .attributes = REDUCTION},
    {"ReduceMean", read_reduction, .attributes = REDUCTION},
    {"ReduceProd", .fold = fold_product, .attributes = REDUCTION},
    {"Relu", .read = read_relu},
    {"Reshape", VIEW(read_reshape, "allowzero")},
    {"Resize", read_resize,
     .attributes = "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside "
                   "extrapolation_value keep_aspect_ratio_policy mode nearest_mode"},
    {"Shape", VIEW(read_shape, "start end")},
    {"Sigmoid", .read = read_sigmoid},
    {"Slice", read_slice, fold_slice, .attributes = "axes ends starts"},
    {"Softmax", read_softmax, .attributes = "axis"},
    {"Sqrt", .fold = fold_function},
    {"Squeeze", VIEW(read_squeeze, "axes")},
    {"Sub", ARITHMETIC},
    {"Tanh", .read = read_tanh},
    {"Tile", .read = read_tile},
    {"Transpose", VIEW(read_transpose, "perm")},
    {"Unsqueeze", VIEW(read_unsqueeze, "axes")},
    {"Upsample", read_resize, .attributes = "mode scales"},
};
/* clang-format on */

static const struct operator_entry *find_operator(const Onnx__Node *proto)
{
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (strcmp(operators[i].name, or_empty(proto->op_type)) == 0)
            return &operators[i];
    }
    return nullptr;
}

static bool is_listed(const char *words, const char *word)
{
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (strncmp(words, word, length) == 0 && word[length] == '\0')
            return true;
    }
    return false;
}

convae_status operator_check(const Onnx__Node *proto)
{
    const struct operator_entry *entry = find_operator(proto);
    if (!domain_is_standard(proto->domain))
        return REFUSE("operators of the domain %s are not supported",
                      utf8_quote_all(proto->domain).text);
    if (!entry)
        return REFUSE("the operator is not supported");
    for (size_t i = 0; i < proto->n_attributes; i++) {
        const char *name = or_empty(proto->attributes[i]->name);
        if (!is_listed(or_empty(entry->attributes), name))
            return REFUSE("its attribute %s is not supported", utf8_quote_all(name).text);
    }
    return CONVAE_OK;
}

bool node_is(const struct node *node, const char *op_type)
{
    return strcmp(node->proto->op_type, op_type) == 0;
}

static convae_status check_flow(const struct operator_entry *entry, const struct value *flow,
                                size_t index)
{
    if (flow->is_winners && !(entry->read == read_max_unpool && index == 1))
        return REFUSE("it reads a MaxPool's indices, which only MaxUnpool may");
    if (flow->type != ELEMENT_FLOAT && !flow->is_winners && !(entry->traits & TAKES_ANY_TYPE))
        return REFUSE("its input has ONNX's element type %d, and only float32 is supported",
                      flow->type);
    return CONVAE_OK;
}

convae_status operator_apply(struct node *node)
{
    const struct operator_entry *entry = find_operator(node->proto);
    const struct value *first = node_input(node, 0);
    if (!first)
        return entry->fold == fold_constant ? fold_constant(node) : REFUSE("it has no input");
    bool has_flow = false;
    for (size_t i = 0; i < node->input_count; i++) {
        if (node->inputs[i] && !node->inputs[i]->numbers) {
            TRY(check_flow(entry, node->inputs[i], i));
            has_flow = true;
        }
    }
    node->result = *first;
    if (!has_flow)
        return entry->fold ? entry->fold(node) : REFUSE("it is not supported on constants");
    if (!entry->read)
        return REFUSE("it is supported only on constants and shapes");
    if (first->numbers && !(entry->traits & TAKES_ANY_ORDER))
        return REFUSE("its first input is a constant, which is not supported");
    return entry->read(node);
}
