/* Working out the nodes that read only constants, as exporters write to compute shapes. */
#include "model/onnx/operators.h"

#include <math.h>
#include <string.h>

convae_status fold_constant(struct node *node)
{
    if (node->proto->n_attributes != 1)
        return REFUSE("it must have exactly one value");
    Onnx__Attribute *attribute = node->proto->attributes[0];
    if (attribute->tensor)
        return constant_read(node->arena, node->path, attribute->tensor, &node->result);

    const bool is_real = attribute->type == ATTRIBUTE_REAL || attribute->type == ATTRIBUTE_REALS;
    const bool is_list =
        attribute->type == ATTRIBUTE_REALS || attribute->type == ATTRIBUTE_INTEGERS;
    const Onnx__Tensor tensor = {
        .type = is_real ? ELEMENT_FLOAT : ELEMENT_INT64,
        .n_dims = is_list,
        .dims = &(int64_t){(int64_t)(is_real ? attribute->n_reals : attribute->n_integers)},
        .n_floats = is_list ? attribute->n_reals : 1,
        .floats = is_list ? attribute->reals : &attribute->real,
        .n_longs = is_list ? attribute->n_integers : 1,
        .longs = is_list ? attribute->integers : &attribute->integer,
    };
    return constant_read(node->arena, node->path, &tensor, &node->result);
}

convae_status fold_constant_of_shape(struct node *node)
{
    const Onnx__Attribute *attribute = node_attribute(node, "value");
    struct value fill = {.type = ELEMENT_FLOAT, .numbers = &(double){0}};
    if (attribute && attribute->tensor)
        TRY(constant_read(node->arena, node->path, attribute->tensor, &fill));
    struct dims dims = {.rank = dims_count(&node->result.dims)};
    TRY(rank_check(dims.rank));
    if (dims_count(&fill.dims) != 1)
        return REFUSE("it must have exactly one value");
    for (size_t axis = 0; axis < dims.rank; axis++) {
        const double size = node->result.numbers[axis];
        if (!(size >= 0 && size <= INT32_MAX))
            return REFUSE("its sizes must be counts that do not depend on the batch");
        dims.sizes[axis] = (size_t)size;
    }
    double *numbers;
    TRY(constant_new(node->arena, &dims, fill.type, &node->result, &numbers));
    for (size_t i = 0, count = dims_count(&dims); i < count; i++)
        numbers[i] = fill.numbers[0];
    return CONVAE_OK;
}

static double derived(double number)
{
    return isnan(number) ? MADE_OF_BATCH : number;
}

/* The batch's size stays itself only beside a number that changes nothing. */
static double sum(double a, double b)
{
    return b == 0 ? a : a == 0 ? b : derived(a + b);
}

static double difference(double a, double b)
{
    return b == 0 ? a : derived(a - b);
}

static double product(double a, double b)
{
    return b == 1 ? a : a == 1 ? b : derived(a * b);
}

static double quotient(double a, double b)
{
    return b == 1 ? a : derived(a / b);
}

static double truncated_remainder(double a, double b)
{
    return derived(fmod(a, b));
}

static double floored_remainder(double a, double b)
{
    return derived(a - floor(a / b) * b);
}

convae_status fold_arithmetic(struct node *node)
{
    double (*calculate)(double, double) = node_is(node, "Add")            ? sum
                                          : node_is(node, "Sub")          ? difference
                                          : node_is(node, "Mul")          ? product
                                          : node_is(node, "Div")          ? quotient
                                          : node_integer(node, "fmod", 0) ? truncated_remainder
                                                                          : floored_remainder;
    const struct value *a = node->inputs[0], *b;
    struct dims dims;
    double *numbers;
    TRY(node_constant(node, 1, &b));
    if (!dims_broadcast(&a->dims, &b->dims, &dims))
        return REFUSE("%s and %s do not broadcast", dims_text(&a->dims, false).text,
                      dims_text(&b->dims, false).text);
    TRY(constant_new(node->arena, &dims, a->type, &node->result, &numbers));
    for (size_t i = 0, count = dims_count(&dims); i < count; i++)
        numbers[i] = number_as(
            a->type, calculate(constant_broadcast(a, &dims, i), constant_broadcast(b, &dims, i)));
    return CONVAE_OK;
}

static double negative(double number)
{
    return derived(-number);
}

static double reciprocal(double number)
{
    return derived(1 / number);
}

static double square_root(double number)
{
    return derived(sqrt(number));
}

static double rounded_down(double number)
{
    return isnan(number) ? number : floor(number);
}

convae_status fold_function(struct node *node)
{
    double (*function)(double) = node_is(node, "Floor")  ? rounded_down
                                 : node_is(node, "Sqrt") ? square_root
                                 : node_is(node, "Neg")  ? negative
                                                         : reciprocal;
    const struct value *old = node->inputs[0];
    double *numbers;
    TRY(constant_new(node->arena, &old->dims, old->type, &node->result, &numbers));
    for (size_t i = 0, count = dims_count(&old->dims); i < count; i++)
        numbers[i] = number_as(old->type, function(old->numbers[i]));
    return CONVAE_OK;
}

convae_status fold_product(struct node *node)
{
    const struct value *list = node->inputs[0];
    if (list->dims.rank != 1 || list->dims.sizes[0] > LIST_LIMIT ||
        node_integer(node, "noop_with_empty_axes", 0))
        return REFUSE("it is supported only over a shape");
    const struct dims dims = {node_integer(node, "keepdims", 1) != 0, {1}};
    double *total;
    TRY(constant_new(node->arena, &dims, list->type, &node->result, &total));
    *total = 1;
    for (size_t i = 0; i < list->dims.sizes[0]; i++)
        *total = product(*total, list->numbers[i]);
    return CONVAE_OK;
}

/* The picks' axes take the place of the one that they pick along. */
static convae_status gathered_dims(const struct dims *whole, size_t axis, const struct dims *picks,
                                   struct dims *dims)
{
    *dims = (struct dims){.rank = whole->rank - 1 + picks->rank};
    TRY(rank_check(dims->rank));
    for (size_t i = 0; i < dims->rank; i++)
        dims->sizes[i] = i < axis                 ? whole->sizes[i]
                         : i < axis + picks->rank ? picks->sizes[i - axis]
                                                  : whole->sizes[i + 1 - picks->rank];
    return CONVAE_OK;
}

convae_status fold_gather(struct node *node)
{
    const struct value *whole = node->inputs[0], *picks;
    size_t axis;
    struct dims dims;
    double *numbers;
    TRY(node_constant(node, 1, &picks));
    TRY(node_axis(node, 0, &axis));
    TRY(gathered_dims(&whole->dims, axis, &picks->dims, &dims));
    TRY(constant_new(node->arena, &dims, whole->type, &node->result, &numbers));
    const size_t length = whole->dims.sizes[axis], picked = dims_count(&picks->dims);
    const size_t inner = dims_span(&whole->dims, axis + 1, whole->dims.rank);
    for (size_t i = 0, count = dims_count(&dims); i < count; i++) {
        const double pick = picks->numbers[i / inner % picked];
        if (!(pick >= -(double)length && pick < (double)length))
            return REFUSE("there is no index %g among %zu", pick, length);
        const size_t index = (size_t)(pick < 0 ? floor(pick) + (double)length : pick);
        numbers[i] = whole->numbers[(i / inner / picked * length + index) * inner + i % inner];
    }
    return CONVAE_OK;
}

convae_status concat_dims(const struct node *node, size_t axis, struct dims *joined)
{
    const struct value *first = node->inputs[0];
    size_t length = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        const struct value *part = node->inputs[i];
        if (!part || !part->numbers != !first->numbers)
            return REFUSE("joining a constant to what depends on the input is not supported");
        *joined = part->dims;
        joined->sizes[axis] = first->dims.sizes[axis];
        if (!dims_equal(joined, &first->dims))
            return REFUSE("%s and %s cannot be joined along axis %zu",
                          dims_text(&first->dims, !first->numbers).text,
                          dims_text(&part->dims, !part->numbers).text, axis);
        length = size_add(length, part->dims.sizes[axis]);
    }
    joined->sizes[axis] = length;
    return CONVAE_OK;
}

convae_status fold_concat(struct node *node)
{
    size_t axis;
    struct dims dims = {};
    double *numbers;
    TRY(node_axis(node, 0, &axis));
    TRY(concat_dims(node, axis, &dims));
    TRY(constant_new(node->arena, &dims, node->inputs[0]->type, &node->result, &numbers));
    for (size_t outer = 0; outer < dims_span(&dims, 0, axis); outer++) {
        for (size_t i = 0; i < node->input_count; i++) {
            const struct value *part = node->inputs[i];
            const size_t count = dims_span(&part->dims, axis, dims.rank);
            numbers = mempcpy(numbers, part->numbers + outer * count, count * sizeof *numbers);
        }
    }
    return CONVAE_OK;
}

static void slice_axis(struct slicing *slicing, size_t axis, double start, double end, double step)
{
    const double size = (double)slicing->dims.sizes[axis];
    const double backwards = step < 0;
    start = fmin(fmax(start < 0 ? start + size : start, 0), size - backwards);
    end = fmin(fmax(end < 0 ? end + size : end, -backwards), size - backwards);
    slicing->starts[axis] = (int64_t)start;
    slicing->steps[axis] = (int64_t)step;
    slicing->dims.sizes[axis] = (size_t)fmax(ceil((end - start) / step), 0);
}

convae_status slicing_read(const struct node *node, const struct dims *whole,
                           struct slicing *slicing)
{
    struct list starts, ends, steps;
    struct axes axes;
    TRY(node_integers(node, "starts", 1, &starts));
    TRY(node_integers(node, "ends", 2, &ends));
    TRY(node_axes(node, "axes", 3, whole->rank, &axes));
    TRY(node_integers(node, "steps", 4, &steps));
    if (axes.count == 0)
        axes = axes_leading(size_min(starts.count, whole->rank));
    if (starts.count != axes.count || ends.count != axes.count ||
        (steps.count > 0 && steps.count != axes.count))
        return REFUSE("its starts, ends, axes and steps differ in length");
    *slicing = (struct slicing){.dims = *whole};
    for (size_t axis = 0; axis < RANK_LIMIT; axis++)
        slicing->steps[axis] = 1;
    for (size_t i = 0; i < axes.count; i++) {
        const double step = steps.count > 0 ? steps.items[i] : 1;
        if (step == 0)
            return REFUSE("a step cannot be 0");
        slice_axis(slicing, axes.items[i], starts.items[i], ends.items[i], step);
    }
    return CONVAE_OK;
}

convae_status fold_slice(struct node *node)
{
    const struct value *whole = node->inputs[0];
    struct slicing slicing;
    double *numbers;
    TRY(slicing_read(node, &whole->dims, &slicing));
    TRY(constant_new(node->arena, &slicing.dims, whole->type, &node->result, &numbers));
    for (size_t i = 0, count = dims_count(&slicing.dims); i < count; i++) {
        size_t place = 0, stride = 1, rest = i;
        for (size_t axis = whole->dims.rank; axis-- > 0; rest /= slicing.dims.sizes[axis]) {
            const int64_t position = (int64_t)(rest % slicing.dims.sizes[axis]);
            place += (size_t)(slicing.starts[axis] + position * slicing.steps[axis]) * stride;
            stride *= whole->dims.sizes[axis];
        }
        numbers[i] = whole->numbers[place];
    }
    return CONVAE_OK;
}
