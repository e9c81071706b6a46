/* Shapes of samples. */
#ifndef CONVAE_TENSOR_SHAPE_H
#define CONVAE_TENSOR_SHAPE_H

#include "core/sizes.h"

#include <convae/base.h>

/* The most values in one sample, at the input or after any layer. */
constexpr size_t SAMPLE_VALUES_LIMIT = (size_t)1 << 28;

/* For messages: printf("an input of " SHAPE_FORMAT, SHAPE_FIELDS(shape)). */
#define SHAPE_FORMAT "%ux%ux%u"
#define SHAPE_FIELDS(shape) (shape).channels, (shape).rows, (shape).columns

static inline size_t shape_pixels(convae_shape shape)
{
    return (size_t)shape.rows * shape.columns;
}

static inline size_t shape_values(convae_shape shape)
{
    return size_mul(shape.channels, shape_pixels(shape));
}

/* In rows and columns. */
static inline bool shape_same_size(convae_shape a, convae_shape b)
{
    return a.rows == b.rows && a.columns == b.columns;
}

static inline bool shape_equal(convae_shape a, convae_shape b)
{
    return a.channels == b.channels && a.rows == b.rows && a.columns == b.columns;
}

/* With 0 for each axis that a vector (rank 1) or a plane (rank 2) lacks, as descriptions have it.
 */
static inline convae_shape shape_as_written(convae_shape shape, size_t rank)
{
    if (rank == 1)
        return (convae_shape){shape.channels, 0, 0};
    return rank == 2 ? (convae_shape){0, shape.rows, shape.columns} : shape;
}

/* Refuses a shape that is empty or past the limit. */
convae_status shape_check(convae_shape shape);

#endif
