/* Pad and Slice, which add to the ends of axes or take from them. */
#include "model/onnx/aspect.h"
#include "model/onnx/operators.h"
#include "model/onnx/sweep.h"

#include <math.h>

/* What each axis gains at either end. What it loses is negative, and goes first. */
struct margins {
    double before[RANK_LIMIT], after[RANK_LIMIT];
};

static convae_status change_margins(struct node *node, const struct margins *margins,
                                    struct draft pad)
{
    unsigned changing = 0;
    for (size_t axis = 0; axis < RANK_LIMIT; axis++)
        changing |= (unsigned)(margins->before[axis] != 0 || margins->after[axis] != 0) << axis;
    if (!changing)
        return CONVAE_OK;
    struct aspect aspect;
    struct draft crop = {.kind = &crop_kind};
    TRY(aspect_enter(node, changing, &aspect));
    for (size_t i = 0; i < 2; i++) {
        const double before = margins->before[aspect.sides[i]];
        const double after = margins->after[aspect.sides[i]];
        (before < 0 ? &crop : &pad)->options.before[i] = (uint32_t)fabs(before);
        (after < 0 ? &crop : &pad)->options.after[i] = (uint32_t)fabs(after);
    }
    TRY(flow_change_margins(node->chain, &node->result, &crop));
    TRY(flow_change_margins(node->chain, &node->result, &pad));
    return aspect_leave(node, &aspect);
}

convae_status read_pad(struct node *node)
{
    static const char *const borders[] = {"constant", "reflect", "edge", "wrap", nullptr};
    const double *value = &(double){node_real(node, "value", 0)};
    size_t border;
    struct list pads;
    struct axes axes;
    TRY(node_choice(node, "mode", borders, &border));
    TRY(node_integers(node, "pads", 1, &pads));
    if (node_input(node, 2))
        TRY(node_numbers(node, 2, 1, &value));
    TRY(node_axes_or_all(node, 3, &axes));
    if (pads.count != 2 * axes.count)
        return REFUSE("it has %zu pads for %zu axes", pads.count, axes.count);
    struct margins margins = {};
    for (size_t i = 0; i < axes.count; i++) {
        margins.before[axes.items[i]] = pads.items[i];
        margins.after[axes.items[i]] = pads.items[axes.count + i];
    }
    const float fill = border == CONVAE_BORDER_CONSTANT ? (float)*value : 0;
    return change_margins(
        node, &margins,
        (struct draft){&pad_kind, .options = {.border = (uint32_t)border, .value = fill}});
}

convae_status read_slice(struct node *node)
{
    struct dims whole = node->result.dims;
    whole.sizes[0] = node->batch > 0 ? (size_t)node->batch : INT32_MAX;
    struct slicing slicing;
    struct margins margins = {};
    TRY(slicing_read(node, &whole, &slicing));
    for (size_t axis = 0; axis < whole.rank; axis++) {
        if (slicing.steps[axis] != 1)
            return REFUSE("only steps of 1 are supported");
        const double start = (double)slicing.starts[axis];
        margins.before[axis] = -start;
        margins.after[axis] = start + (double)slicing.dims.sizes[axis] - (double)whole.sizes[axis];
    }
    return change_margins(node, &margins, (struct draft){.kind = &pad_kind});
}
