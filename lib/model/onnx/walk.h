/* The order in which a reshaped and transposed view visits an array's values. */
#ifndef CONVAE_MODEL_ONNX_WALK_H
#define CONVAE_MODEL_ONNX_WALK_H

#include "core/sizes.h"

#include <convae/base.h>

enum {
    RANK_LIMIT = 8,
    RUN_LIMIT = 32, /* Each run at least doubles the count of values, which has 32 bits. */
};

struct dims {
    size_t rank, sizes[RANK_LIMIT];
};

/* Refuses more axes than dims can hold. */
convae_status rank_check(size_t rank);

/* The product of the sizes from axis `first` up to `end`, and of all. */
size_t dims_span(const struct dims *dims, size_t first, size_t end);
size_t dims_count(const struct dims *dims);

bool dims_equal(const struct dims *a, const struct dims *b);

/* Axis `i` of the result is axis `order[i]`. */
struct dims dims_transposed(const struct dims *dims, const size_t *order);

struct dims_text {
    char text[RANK_LIMIT * sizeof "18446744073709551615x"];
};

/* For messages. A flow's first axis is written N. */
struct dims_text dims_text(const struct dims *dims, bool is_flow);

/* Nested loops, outermost first. Those that could be one are, so equal orders have equal walks. */
struct walk {
    uint32_t count;
    struct run {
        uint32_t length, stride;
    } runs[RUN_LIMIT];
};

/* Visits `count` values as they lie. */
struct walk walk_straight(size_t count);

static inline bool walk_is_straight(const struct walk *walk)
{
    return walk->count <= 1;
}

bool walk_equal(const struct walk *a, const struct walk *b);

/* Where the value that it visits at `step` lies. */
size_t walk_place(const struct walk *walk, size_t step);

/* Transposes a view of `dims`. False, with no change, if its axes cut across the walk's loops. */
bool walk_transpose(struct walk *walk, const struct dims *dims, const size_t *order);

#endif
