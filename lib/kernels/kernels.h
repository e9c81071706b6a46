/* The kernels of one instruction set: loops over raw floats, with no allocation or threads. */
#ifndef CONVAE_KERNELS_KERNELS_H
#define CONVAE_KERNELS_KERNELS_H

#include <convae/context.h>

/* Group NAME is declared in kernels/NAME.h as struct NAME_kernels, and defined in NAME.c. */
#define KERNEL_GROUPS(GROUP, build)                                                                \
    GROUP(activation, build)                                                                       \
    GROUP(columns, build)                                                                          \
    GROUP(depthwise, build)                                                                        \
    GROUP(direct, build)                                                                           \
    GROUP(image, build)                                                                            \
    GROUP(layout, build)                                                                           \
    GROUP(loss, build)                                                                             \
    GROUP(noise, build)                                                                            \
    GROUP(patches, build)                                                                          \
    GROUP(pooling, build)                                                                          \
    GROUP(scores, build)                                                                           \
    GROUP(update, build)                                                                           \
    GROUP(winograd, build)                                                                         \
    /* Keep the list in alphabetical order. */

#define KERNEL_GROUP_FIELD(group, build) const struct group##_kernels *group;
#define KERNEL_GROUP_EXTERN(group, build)                                                          \
    extern const struct group##_kernels group##_kernels_##build;
#define KERNEL_GROUP_ENTRY(group, build) .group = &group##_kernels_##build,

struct kernels {
    size_t lanes;
    KERNEL_GROUPS(KERNEL_GROUP_FIELD, )
};

/* Gathers the tables that one build of the kernel sources defines into kernels_BUILD. */
#define KERNELS_DEFINE(build, lane_count)                                                          \
    KERNEL_GROUPS(KERNEL_GROUP_EXTERN, build)                                                      \
    const struct kernels kernels_##build = {.lanes = (lane_count),                                 \
                                            KERNEL_GROUPS(KERNEL_GROUP_ENTRY, build)}

/* `isa` must be one that the CPU has. */
const struct kernels *kernels_for_isa(convae_isa isa);

const struct kernels *kernels_for(const convae_context *context);

#endif
