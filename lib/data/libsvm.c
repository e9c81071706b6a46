/* Writing features as LIBSVM's text: a label, then INDEX:VALUE for each value that is not zero. */
#include "core/context.h"
#include "core/file.h"
#include "core/floats.h"
#include "core/memory.h"
#include "data/handle.h"
#include "tensor/tensor.h"

/* The longest that a label and its line end, or " 268435456:-1.23456789e-38", can be. */
enum {
    ITEM_BYTES = 28,
    BLOCK_ITEMS = 4096,
};

[[gnu::format(printf, 3, 4)]]
static char *put_item(const convae_context *context, char *at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    at += context_format(context, at, ITEM_BYTES, format, arguments);
    va_end(arguments);
    return at;
}

static convae_status check_values(const convae_tensor *tensor)
{
    const size_t length = shape_values(tensor->shape);
    for (size_t sample = 0; sample < tensor->samples; sample++) {
        if (!floats_are_finite(tensor->values + sample * length, length))
            return FAIL(CONVAE_ERROR_ARGUMENT,
                        "sample %zu has a value that is not finite, which LIBSVM cannot read",
                        sample);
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

struct writer {
    const convae_tensor *tensor;
    const convae_dataset *labelled;
    size_t sample;
    char *block; /* With room for BLOCK_ITEMS, and then for one more line. */
};

static bool next_block(void *state, struct file_part *part)
{
    struct writer *writer = state;
    char *end = writer->block;
    for (; writer->sample < writer->tensor->samples &&
           end < writer->block + (size_t)BLOCK_ITEMS * ITEM_BYTES;
         writer->sample++) {
        const int32_t label =
            writer->labelled ? dataset_label(writer->labelled, writer->sample) : -1;
        end = put_line(writer->tensor, writer->sample, label, end);
    }
    *part = (struct file_part){writer->block, (size_t)(end - writer->block)};
    return part->length > 0;
}

convae_status convae_tensor_save_libsvm(const convae_tensor *tensor, const convae_dataset *labelled,
                                        const char *path)
{
    REQUIRE(tensor);
    REQUIRE(path);
    if (labelled && labelled->count != tensor->samples)
        return FAIL(CONVAE_ERROR_ARGUMENT, "the tensor has %zu samples, but the data set has %zu",
                    tensor->samples, labelled->count);
    TRY(check_values(tensor));
    const size_t items = BLOCK_ITEMS + shape_values(tensor->shape) + 1;
    struct writer writer = {tensor, labelled, 0,
                            memory_new_raw(tensor->context, items, ITEM_BYTES)};
    if (!writer.block)
        return CONVAE_ERROR_MEMORY;
    const convae_status status =
        file_replace_from(tensor->context, path, &(struct file_source){next_block, &writer});
    memory_free(tensor->context, writer.block);
    return status;
}
