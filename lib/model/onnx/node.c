/* Reading a node's attributes and constant inputs. */
#include "model/onnx/node.h"

#include <math.h>
#include <string.h>

const Onnx__Attribute *node_attribute(const struct node *node, const char *name)
{
    for (size_t i = 0; i < node->proto->n_attributes; i++) {
        if (strcmp(or_empty(node->proto->attributes[i]->name), name) == 0)
            return node->proto->attributes[i];
    }
    return nullptr;
}

const struct value *node_input(const struct node *node, size_t index)
{
    return index < node->input_count ? node->inputs[index] : nullptr;
}

int64_t node_integer(const struct node *node, const char *name, int64_t usual)
{
    const Onnx__Attribute *attribute = node_attribute(node, name);
    return attribute ? attribute->integer : usual;
}

float node_real(const struct node *node, const char *name, float usual)
{
    const Onnx__Attribute *attribute = node_attribute(node, name);
    return attribute ? attribute->real : usual;
}

convae_status node_choice(const struct node *node, const char *name, const char *const *words,
                          size_t *choice)
{
    const Onnx__Attribute *attribute = node_attribute(node, name);
    const char *word = attribute && *or_empty(attribute->text) ? attribute->text : words[0];
    for (*choice = 0; words[*choice]; ++*choice) {
        if (strcmp(words[*choice], word) == 0)
            return CONVAE_OK;
    }
    return REFUSE("%s=%s is not supported", name, utf8_quote_all(word).text);
}

convae_status node_constant(const struct node *node, size_t index, const struct value **constant)
{
    *constant = node_input(node, index);
    if (!*constant)
        return REFUSE("its input %zu is missing", index);
    if (!(*constant)->numbers)
        return REFUSE("its input %zu must be a constant", index);
    return CONVAE_OK;
}

convae_status node_numbers(const struct node *node, size_t index, size_t count,
                           const double **numbers)
{
    const struct value *constant;
    TRY(node_constant(node, index, &constant));
    if (dims_count(&constant->dims) != count)
        return REFUSE("its input %zu has %zu values, not %zu", index, dims_count(&constant->dims),
                      count);
    *numbers = constant->numbers;
    return CONVAE_OK;
}

convae_status node_list(const struct node *node, const char *name, size_t index, struct list *list)
{
    const Onnx__Attribute *attribute = node_attribute(node, name);
    const struct value *constant = nullptr;
    *list = (struct list){};
    if (attribute) {
        list->count = attribute->n_reals ? attribute->n_reals : attribute->n_integers;
    } else if (index != NO_INPUT && node_input(node, index)) {
        TRY(node_constant(node, index, &constant));
        list->count = dims_count(&constant->dims);
    }
    if (list->count > LIST_LIMIT)
        return REFUSE("its %s has %zu numbers, which are too many", name, list->count);
    for (size_t i = 0; attribute && i < list->count; i++)
        list->items[i] = attribute->n_reals ? attribute->reals[i] : (double)attribute->integers[i];
    if (constant)
        memcpy(list->items, constant->numbers, list->count * sizeof *list->items);
    return CONVAE_OK;
}

convae_status node_integers(const struct node *node, const char *name, size_t index,
                            struct list *list)
{
    /* Beyond any real size, and yet far from overflowing. */
    const double bound = INT32_MAX;
    TRY(node_list(node, name, index, list));
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i] != trunc(list->items[i]))
            return REFUSE("its %s must be whole numbers that do not depend on the batch", name);
        list->items[i] = fmin(fmax(list->items[i], -bound), bound);
    }
    return CONVAE_OK;
}

/* Turns an axis that may count from the end into an index below `rank`. */
static convae_status axis_resolve(double axis, size_t rank, size_t *index)
{
    if (axis < -(double)rank || axis >= (double)rank)
        return REFUSE("there is no axis %.0f among %zu", axis, rank);
    *index = (size_t)(axis < 0 ? axis + (double)rank : axis);
    return CONVAE_OK;
}

convae_status node_axis(const struct node *node, int64_t usual, size_t *axis)
{
    TRY(axis_resolve((double)node_integer(node, "axis", usual), node->result.dims.rank, axis));
    return *axis == 0 && !node->result.numbers ? refuse_batch_axis() : CONVAE_OK;
}

convae_status node_axes(const struct node *node, const char *name, size_t index, size_t rank,
                        struct axes *axes)
{
    struct list list;
    TRY(node_integers(node, name, index, &list));
    for (*axes = (struct axes){}; axes->count < list.count;) {
        size_t axis;
        TRY(axis_resolve(list.items[axes->count], rank, &axis));
        if (axes->set >> axis & 1U)
            return REFUSE("its %s has the axis %zu twice", name, axis);
        axes->set |= 1U << axis;
        axes->items[axes->count++] = axis;
    }
    return CONVAE_OK;
}

struct axes axes_leading(size_t count)
{
    struct axes axes = {.count = count, .set = (1U << count) - 1};
    for (size_t axis = 0; axis < count; axis++)
        axes.items[axis] = axis;
    return axes;
}

bool node_keeps_batch(const struct node *node, double size)
{
    return number_is_batch(size) || size == fmax((double)node->batch, 1);
}

convae_status refuse_batch_axis(void)
{
    return REFUSE("it works along the first axis, which must stay the batch");
}

convae_status node_axes_or_all(const struct node *node, size_t index, struct axes *axes)
{
    TRY(node_axes(node, "axes", index, node->result.dims.rank, axes));
    if (axes->count == 0)
        *axes = axes_leading(node->result.dims.rank);
    return CONVAE_OK;
}
