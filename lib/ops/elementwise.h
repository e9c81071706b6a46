/* Operations on each of `count` values alone. A result may take the place of its first input. */
#ifndef CONVAE_OPS_ELEMENTWISE_H
#define CONVAE_OPS_ELEMENTWISE_H

#include "kernels/activation.h"
#include "ops/team.h"

/* Roughly what it costs to read a float and write another. */
constexpr double STREAM_CYCLES = 0.3;

/* So many floats are still in the first-level cache when a second pass comes for them. */
enum {
    CACHED_FLOATS = 2048
};

/* Tasks take whole cache lines, so that no two threads write the same one. */
static inline struct range values_of_lines(struct range lines, size_t count)
{
    return (struct range){lines.first * LINE_FLOATS, size_min(lines.end * LINE_FLOATS, count)};
}

void elementwise_copy(const struct team *team, const float *from, size_t count, float *to);

void elementwise_square(const struct team *team, const float *x, size_t count, float *y);

/* y = f(x + other). */
void elementwise_add(const struct team *team, const float *x, const float *other, size_t count,
                     struct activation activation, float *y);

void elementwise_activate(const struct team *team, struct activation activation, const float *x,
                          size_t count, float *y);

/* dx may be dy. */
void elementwise_activate_backward(const struct team *team, struct activation activation,
                                   const float *y, const float *dy, size_t count, float *dx);

#endif
