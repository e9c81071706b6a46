/* Pooling and its transposes, on channels-last samples. */
#ifndef CONVAE_OPS_POOLING_H
#define CONVAE_OPS_POOLING_H

#include "kernels/activation.h"
#include "kernels/window.h"
#include "ops/team.h"

/* What values count as in a pooling that runs before `activation` but stands for one after it. */
float maxpool_floor(struct activation activation);

/* maps = the maximum of f(image), for a rising f. `winners` may be NULL. */
void maxpool_forward(const struct team *team, const struct window *window, size_t samples,
                     const float *image, struct activation activation, float *maps,
                     int32_t *winners);

/* Unpooling, and max-pooling's backward pass. */
void spread_to_winners(const struct team *team, const struct window *window, size_t samples,
                       const float *maps, const int32_t *winners, float *image);

/* Unpooling's backward pass. */
void collect_from_winners(const struct team *team, const struct window *window, size_t samples,
                          const float *image, const int32_t *winners, float *maps);

/* maps = f(window's sum * scales[c] + bias[c]). No scales means the mean, and no bias zero. */
void sumpool_forward(const struct team *team, const struct window *window, size_t samples,
                     const float *image, const float *scales, const float *bias,
                     struct activation activation, float *maps);

/* Overwrites d_image and adds to the other two. Any may be NULL; only d_scales reads `image`. */
void sumpool_backward(const struct team *team, const struct window *window, size_t samples,
                      const float *image, const float *scales, const float *d_maps, float *d_image,
                      float *d_scales, float *d_bias);

#endif
