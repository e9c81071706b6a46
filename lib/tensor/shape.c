/* Shapes of samples. */
#include "tensor/shape.h"

#include "core/error.h"

convae_status shape_check(convae_shape shape)
{
    if (shape_values(shape) == 0)
        return FAIL(CONVAE_ERROR_ARGUMENT, "the shape " SHAPE_FORMAT " is empty",
                    SHAPE_FIELDS(shape));
    if (shape_values(shape) > SAMPLE_VALUES_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT,
                    "the shape " SHAPE_FORMAT " is past the limit of %zu values in a sample",
                    SHAPE_FIELDS(shape), SAMPLE_VALUES_LIMIT);
    return CONVAE_OK;
}
