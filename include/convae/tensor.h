/* A tensor is a batch of float32 samples in N, C, H, W order. base.h has the rules of all calls. */
#ifndef CONVAE_TENSOR_H
#define CONVAE_TENSOR_H

#include <convae/context.h>

CONVAE_BEGIN_DECLS

typedef struct convae_tensor convae_tensor;

/* Makes a tensor of zeros that owns its memory. */
CONVAE_API convae_status convae_tensor_new(convae_context *context, size_t samples,
                                           const convae_shape *shape, convae_tensor **tensor);

/*
 * Makes a tensor on the caller's `values`, without a copy. They must outlive it, and are written
 * only where the tensor is passed as a result.
 */
CONVAE_API convae_status convae_tensor_wrap(convae_context *context, size_t samples,
                                            const convae_shape *shape, float *values,
                                            convae_tensor **tensor);

CONVAE_API void convae_tensor_free(convae_tensor *tensor);

/* The values and the shape stay valid while the tensor lives. NULL gives NULL, or 0 samples. */
CONVAE_API float *convae_tensor_values(const convae_tensor *tensor);
CONVAE_API const convae_shape *convae_tensor_shape(const convae_tensor *tensor);
CONVAE_API size_t convae_tensor_samples(const convae_tensor *tensor);

CONVAE_END_DECLS

#endif
