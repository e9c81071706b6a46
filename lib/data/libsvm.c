/* Writing features as LIBSVM's text: a label, then INDEX:VALUE for each value that is not zero. */
#include "core/context.h"
#include "core/file.h"
#include "core/memory.h"
#include "data/handle.h"
#include "tensor/tensor.h"

#include <math.h>

/* The longest that a label and its line end, or " 268435456:-1.23456789e-38", can be. */
enum {
    ITEM_BYTES = 28
};

PRINTF_LIKE(3, 4)
static char *put_item(const convae_context *context, char *at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    at += context_format(context, at, ITEM_BYTES, format, arguments);
    va_end(arguments);
    return at;
}

static convae_status count_items(const convae_tensor *tensor, size_t *items)
{
    const size_t length = shape_values(tensor->shape);
    *items = tensor->samples;
    for (size_t i = 0; i < tensor->samples * length; i++) {
        if (!isfinite(tensor->values[i]))
            return FAIL(CONVAE_ERROR_ARGUMENT,
                        "sample %zu has a value that is not finite, which LIBSVM cannot read",
                        i / length);
        *items += tensor->values[i] != 0;
    }
    return CONVAE_OK;
}

static char *put_line(const convae_tensor *tensor, size_t sample, int32_t label, char *at)
{
    const size_t length = shape_values(tensor->shape);
    const float *values = tensor->values + sample * length;
    at = put_item(tensor->context, at, "%d", label);
    for (size_t i = 0; i < length; i++) {
        /* Nine digits read back as the same float. */
        if (values[i] != 0)
            at = put_item(tensor->context, at, " %zu:%.9g", i + 1, (double)values[i]);
    }
    *at = '\n';
    return at + 1;
}

convae_status convae_tensor_save_libsvm(const convae_tensor *tensor, const convae_dataset *labelled,
                                        const char *path)
{
    REQUIRE(tensor);
    REQUIRE(path);
    if (labelled && labelled->count != tensor->samples)
        return FAIL(CONVAE_ERROR_ARGUMENT, "the tensor has %zu samples, but the data set has %zu",
                    tensor->samples, labelled->count);
    size_t items;
    TRY(count_items(tensor, &items));
    char *text = memory_new_raw(tensor->context, items, ITEM_BYTES);
    if (!text)
        return CONVAE_ERROR_MEMORY;
    char *end = text;
    for (size_t sample = 0; sample < tensor->samples; sample++)
        end = put_line(tensor, sample, labelled ? dataset_label(labelled, sample) : -1, end);
    const convae_status status =
        file_replace(tensor->context, path, &(struct file_part){text, (size_t)(end - text)}, 1);
    memory_free(tensor->context, text);
    return status;
}
