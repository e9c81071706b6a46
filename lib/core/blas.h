/* Our only door to OpenBLAS, which keeps each product on the thread that asks for it. */
#ifndef CONVAE_CORE_BLAS_H
#define CONVAE_CORE_BLAS_H

#include <convae/base.h>

/* What the kernels that OpenBLAS chose for this CPU are like. */
struct blas_traits {
    const char *description, *core;
    size_t lanes;
    bool has_small_kernels; /* Small products skip the packing that would dominate them. */
};

struct blas_traits blas_traits(void);

/* Refuses a process that has no room for even one thread inside OpenBLAS. */
convae_status blas_check_room(void);

struct blas_visit {
    size_t threads; /* That may multiply at once: at least one. */
    size_t buffers; /* Of OpenBLAS's, which they have taken. */
    int host_openmp_limit;
};

/*
 * Holds OpenBLAS to one thread until blas_leave. Visits may overlap. Where address space is short,
 * one gets fewer threads than it wants, or waits for another to end.
 */
struct blas_visit blas_enter(size_t threads);
void blas_leave(const struct blas_visit *visit);

/* Every worker calls this once, as it starts. */
void blas_adopt_thread(void);

/* A row-major matrix, or the transpose of one. */
struct operand {
    const float *values;
    size_t stride;
    bool transposed;
};

/* c = a b, or c += a b, where a is `rows` by `depth` and b is `depth` by `columns`. */
struct product {
    size_t rows, columns, depth;
    struct operand a, b;
    float *c;
    size_t c_stride;
    bool accumulate;
};

void blas_multiply(const struct product *product);

#endif
