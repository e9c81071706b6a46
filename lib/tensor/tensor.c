/* Tensors. */
#include "tensor/tensor.h"

#include "core/context.h"
#include "core/memory.h"

static convae_status check_size(size_t samples, convae_shape shape)
{
    TRY(shape_check(shape));
    if (samples == 0)
        return FAIL(CONVAE_ERROR_ARGUMENT, "a tensor needs at least one sample");
    if (size_mul(samples, shape_values(shape)) > PTRDIFF_MAX / sizeof(float))
        return FAIL(CONVAE_ERROR_LIMIT, "%zu samples of " SHAPE_FORMAT " cannot be addressed",
                    samples, SHAPE_FIELDS(shape));
    return CONVAE_OK;
}

convae_status convae_tensor_wrap(convae_context *context, size_t samples, const convae_shape *shape,
                                 float *values, convae_tensor **tensor)
{
    REQUIRE(context);
    REQUIRE(shape);
    REQUIRE(values);
    REQUIRE(tensor);
    TRY(check_size(samples, *shape));
    convae_tensor *made = memory_new(context, 1, sizeof *made);
    if (!made)
        return CONVAE_ERROR_MEMORY;
    *made = (convae_tensor){context_retain(context), samples, *shape, values, false};
    *tensor = made;
    return CONVAE_OK;
}

convae_status convae_tensor_new(convae_context *context, size_t samples, const convae_shape *shape,
                                convae_tensor **tensor)
{
    REQUIRE(context);
    REQUIRE(shape);
    REQUIRE(tensor);
    TRY(check_size(samples, *shape));
    float *values = memory_new(context, samples * shape_values(*shape), sizeof *values);
    if (!values)
        return CONVAE_ERROR_MEMORY;
    const convae_status status = convae_tensor_wrap(context, samples, shape, values, tensor);
    if (status == CONVAE_OK)
        (*tensor)->owns_values = true;
    else
        memory_free(context, values);
    return status;
}

void convae_tensor_free(convae_tensor *tensor)
{
    if (!tensor)
        return;
    convae_context *context = tensor->context;
    if (tensor->owns_values)
        memory_free(context, tensor->values);
    memory_free(context, tensor);
    convae_context_free(context);
}

float *convae_tensor_values(const convae_tensor *tensor)
{
    return tensor ? tensor->values : nullptr;
}

const convae_shape *convae_tensor_shape(const convae_tensor *tensor)
{
    return tensor ? &tensor->shape : nullptr;
}

size_t convae_tensor_samples(const convae_tensor *tensor)
{
    return tensor ? tensor->samples : 0;
}

convae_status tensor_check(const convae_tensor *tensor, const char *role, size_t samples,
                           convae_shape shape)
{
    if (tensor->samples == samples && shape_equal(tensor->shape, shape))
        return CONVAE_OK;
    return FAIL(CONVAE_ERROR_ARGUMENT,
                "the %s are %zu samples of " SHAPE_FORMAT ", but must be %zu of " SHAPE_FORMAT,
                role, tensor->samples, SHAPE_FIELDS(tensor->shape), samples, SHAPE_FIELDS(shape));
}
