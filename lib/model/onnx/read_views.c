/* Operators that compute nothing, but give the same values another shape, order or type. */
#include "model/onnx/operators.h"

#include <math.h>

convae_status read_identity([[maybe_unused]] struct node *node)
{
    return CONVAE_OK;
}

static convae_status take_dims(struct node *node, const struct dims *dims)
{
    struct value *value = &node->result;
    const bool is_flow = !value->numbers;
    if (is_flow && (dims->rank == 0 || dims->sizes[0] != 1))
        return refuse_batch_axis();
    if (dims_count(dims) != dims_count(&value->dims) || (dims->rank > 1 && dims_count(dims) == 0))
        return REFUSE("%s cannot become %s", dims_text(&value->dims, is_flow).text,
                      dims_text(dims, is_flow).text);
    value->dims = *dims;
    return CONVAE_OK;
}

/* What a Reshape asks for along one axis, or -1 for what is left over. */
static convae_status wanted_size(const struct node *node, size_t axis, double *size)
{
    const struct dims *old = &node->result.dims;
    const bool is_batch = axis == 0 && !node->result.numbers;
    if (is_batch && node_keeps_batch(node, *size))
        *size = 1;
    else if (is_batch && *size > 0)
        return refuse_batch_axis();
    else if (*size == 0 && axis < old->rank && !node_integer(node, "allowzero", 0))
        *size = (double)old->sizes[axis];
    if (isnan(*size))
        return refuse_batch_axis();
    if (*size < -1 || *size > INT32_MAX || *size != trunc(*size))
        return REFUSE("%g is no size for an axis", *size);
    return CONVAE_OK;
}

convae_status read_reshape(struct node *node)
{
    struct list shape;
    TRY(node_list(node, "shape", 1, &shape));
    TRY(rank_check(shape.count));
    struct dims dims = {.rank = shape.count};
    size_t *open = nullptr;
    for (size_t axis = 0; axis < dims.rank; axis++) {
        TRY(wanted_size(node, axis, &shape.items[axis]));
        if (shape.items[axis] < 0 && open)
            return REFUSE("its shape has -1 twice");
        if (shape.items[axis] < 0)
            open = &dims.sizes[axis];
        dims.sizes[axis] = (size_t)fabs(shape.items[axis]);
    }
    if (open)
        *open = dims_count(&node->result.dims) / size_max(dims_count(&dims), 1);
    return take_dims(node, &dims);
}

convae_status read_flatten(struct node *node)
{
    const struct dims *old = &node->result.dims;
    size_t axis = old->rank;
    if (node_integer(node, "axis", 1) != (int64_t)old->rank)
        TRY(node_axis(node, 1, &axis));
    return take_dims(node,
                     &(struct dims){2, {dims_span(old, 0, axis), dims_span(old, axis, old->rank)}});
}

convae_status read_squeeze(struct node *node)
{
    const struct dims *old = &node->result.dims;
    struct axes axes;
    TRY(node_axes(node, "axes", 1, old->rank, &axes));
    struct dims dims = {};
    for (size_t axis = 0; axis < old->rank; axis++) {
        const bool is_batch = axis == 0 && !node->result.numbers;
        const bool is_one = is_batch ? node->batch == 1 : old->sizes[axis] == 1;
        const bool goes = axes.count > 0 ? axes.set >> axis & 1U : is_one;
        if (goes && is_batch && axes.count == 0)
            return REFUSE("without axes it also removes the batch's, of size 1; name the axes, or "
                          "flatten from axis 1");
        if (goes && is_batch && node->batch != 1)
            return refuse_batch_axis();
        if (!goes)
            dims.sizes[dims.rank++] = old->sizes[axis];
    }
    return take_dims(node, &dims);
}

convae_status read_unsqueeze(struct node *node)
{
    const struct dims *old = &node->result.dims;
    struct list list;
    TRY(node_list(node, "axes", 1, &list));
    struct dims dims = {.rank = old->rank + list.count};
    TRY(rank_check(dims.rank));
    struct axes axes;
    TRY(node_axes(node, "axes", 1, dims.rank, &axes));
    if (axes.set & 1U && !node->result.numbers && node->batch != 1)
        return refuse_batch_axis();
    for (size_t axis = 0, next = 0; axis < dims.rank; axis++)
        dims.sizes[axis] = axes.set >> axis & 1U ? 1 : old->sizes[next++];
    return take_dims(node, &dims);
}

static convae_status transpose_constant(struct node *node, const size_t *order)
{
    const struct value *old = node->inputs[0];
    const struct dims dims = dims_transposed(&old->dims, order);
    const size_t count = dims_count(&dims);
    struct walk walk = walk_straight(count);
    if (count > INT32_MAX || !walk_transpose(&walk, &old->dims, order))
        return REFUSE("a constant of %zu values is too large to transpose", count);
    double *numbers;
    TRY(constant_new(node->arena, &dims, old->type, &node->result, &numbers));
    for (size_t i = 0; i < count; i++)
        numbers[i] = old->numbers[walk_place(&walk, i)];
    return CONVAE_OK;
}

convae_status read_transpose(struct node *node)
{
    const size_t rank = node->result.dims.rank;
    struct axes order;
    TRY(node_axes(node, "perm", NO_INPUT, rank, &order));
    if (order.count > 0 && order.count != rank)
        return REFUSE("its perm has %zu axes, and its input %zu", order.count, rank);
    for (size_t axis = 0; order.count == 0 && axis < rank; axis++)
        order.items[axis] = rank - 1 - axis;
    if (node->result.numbers)
        return transpose_constant(node, order.items);
    return order.items[0] == 0 ? flow_transpose(node->chain, &node->result, order.items)
                               : refuse_batch_axis();
}

convae_status read_cast(struct node *node)
{
    const struct value *old = node->inputs[0];
    const int64_t type = node_integer(node, "to", 0);
    const bool is_whole = type == ELEMENT_INT32 || type == ELEMENT_INT64;
    if (type != ELEMENT_FLOAT && !(old->numbers && (is_whole || type == ELEMENT_DOUBLE)))
        return REFUSE("a cast to ONNX's element type %lld is not supported", (long long)type);
    node->result.type = (int32_t)type;
    if (!old->numbers)
        return CONVAE_OK;
    double *numbers;
    TRY(constant_new(node->arena, &old->dims, (int32_t)type, &node->result, &numbers));
    for (size_t i = 0; i < dims_count(&old->dims); i++)
        numbers[i] = number_as(node->result.type, old->numbers[i]);
    return CONVAE_OK;
}

static size_t shape_bound(const struct node *node, const char *name, int64_t usual)
{
    const int64_t rank = (int64_t)node->inputs[0]->dims.rank;
    const int64_t bound = node_integer(node, name, usual);
    return (size_t)fmin(fmax((double)(bound < 0 ? bound + rank : bound), 0), (double)rank);
}

convae_status read_shape(struct node *node)
{
    const struct value *of = node->inputs[0];
    const size_t start = shape_bound(node, "start", 0);
    const size_t end = size_max(shape_bound(node, "end", RANK_LIMIT), start);
    double *numbers;
    TRY(constant_new(node->arena, &(struct dims){1, {end - start}}, ELEMENT_INT64, &node->result,
                     &numbers));
    for (size_t axis = start; axis < end; axis++)
        *numbers++ = axis == 0 && !of->numbers ? BATCH_SIZE : (double)of->dims.sizes[axis];
    return CONVAE_OK;
}
