/* The kernels of one instruction set: loops over raw floats, with no allocation or threads. */
#ifndef CONVAE_KERNELS_KERNELS_H
#define CONVAE_KERNELS_KERNELS_H

#include <convae/context.h>

/* Group NAME is declared in kernels/NAME.h as struct NAME_kernels, and defined in NAME.c. */
#define KERNEL_GROUPS(GROUP, build)                                                                \
    GROUP(activation, build)                                                                       \
    GROUP(layout, build)                                                                           \
    GROUP(pooling, build)

#define KERNEL_GROUP_FIELD(group, build) const struct group##_kernels *group;

struct kernels {
    const char *name;
    size_t lanes;
    KERNEL_GROUPS(KERNEL_GROUP_FIELD, )
};

/* Defines kernels_BUILD from the tables that one build of the kernel sources exports. */
#define KERNEL_GROUP_DECLARE(group, build)                                                         \
    extern const struct group##_kernels group##_kernels_##build;
#define KERNEL_GROUP_ENTRY(group, build) .group = &group##_kernels_##build,

const struct kernels *kernels_for(const convae_context *context);

#endif
