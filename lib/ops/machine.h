/* The cost model's picture of a core. Costs are cycles, worked out from shapes and never timed. */
#ifndef CONVAE_OPS_MACHINE_H
#define CONVAE_OPS_MACHINE_H

#include <convae/context.h>

struct machine {
    size_t lanes, blas_lanes;
    bool blas_has_small_kernels;
    bool only_im2col;
    size_t cache_floats; /* In a core's own second-level cache. */
    size_t threads;      /* May shape scratch memory, but never a choice that moves a bit. */
};

enum {
    FIRST_CACHE_FLOATS = 8192
};

/* Cycles per float, from a core's own cache and from the one that all cores share. */
constexpr double NEAR_CYCLES = 0.09;
constexpr double FAR_CYCLES = 0.22;

struct machine machine_of(const convae_context *context);

/* Cycles per float to go through data of which `floats` are in use at once. */
double machine_stream_cycles(const struct machine *machine, size_t floats);

/* The same for data that passes from one core to another. */
double machine_shared_cycles(const struct machine *machine, size_t floats);

/* Arithmetic and the streaming that feeds it mostly overlap. */
double overlapped(double arithmetic, double streaming);

#endif
