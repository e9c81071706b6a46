/* A context owns the worker threads and the allocator. base.h has the rules of all calls. */
#ifndef CONVAE_CONTEXT_H
#define CONVAE_CONTEXT_H

#include <convae/base.h>

CONVAE_BEGIN_DECLS

typedef struct convae_context convae_context;

/* The widest instruction set that the library's own kernels may use. */
typedef enum convae_isa {
    CONVAE_ISA_DEFAULT = 0,  /* As the variable CONVAE_ISA says, or else the CPU's widest. */
    CONVAE_ISA_BASELINE = 1, /* SSE2 on x86-64, NEON on AArch64. */
    CONVAE_ISA_AVX2 = 2,
    CONVAE_ISA_AVX512 = 3,
} convae_isa;

typedef enum convae_convolution {
    CONVAE_CONVOLUTION_DEFAULT = 0, /* As the variable CONVAE_CONV says, or else the fastest. */
    CONVAE_CONVOLUTION_FASTEST = 1, /* A cost model picks an algorithm for each layer. */
    CONVAE_CONVOLUTION_IM2COL = 2,  /* Plain im2col and GEMM everywhere. */
} convae_convolution;

/* Where some of one batch's time went. The strings last until the callback returns. */
typedef struct convae_step_profile {
    uint32_t size;
    uint32_t step;         /* From 0, in the order of running. */
    uint32_t tasks;        /* How many threads the step could keep busy; 0 if that varies. */
    const char *layer;     /* Its name, or "" for work on all layers. */
    const char *pass;      /* Such as "forward", "weights" or "update". */
    const char *algorithm; /* A convolution's, such as "winograd 4x4", or the layer's kind. */
    double seconds;        /* By the wall clock. */
    double operations;     /* Those of a plain convolution, counting two for each product. */
} convae_step_profile;

typedef struct convae_context_options {
    uint32_t size;
    uint32_t threads;     /* The caller's included. Default: the CPUs that the process may use. */
    uint32_t isa;         /* A convae_isa. */
    uint32_t convolution; /* A convae_convolution. */

    /*
     * Both or neither, with the meaning of malloc and free. Any calling thread may run them.
     * OpenBLAS and the libraries that read files keep their own memory.
     */
    void *(*allocate)(void *user, size_t bytes);
    void (*release)(void *user, void *memory);
    /* Receives one-line remarks, such as a default that was chosen, on the calling thread. */
    void (*log)(void *user, const char *message);
    /* Receives each step of each batch after it has run, on the calling thread. Timing slows it. */
    void (*profile)(void *user, const convae_step_profile *step);
    void *user;

    /*
     * A cap in bytes. Samples past a quarter of it stream from a temporary file, and a batch that
     * needs over half is split in prediction, and otherwise refused. By default only samples past
     * half of the machine's memory, or of a cgroup's limit, stream.
     */
    uint64_t memory;
} convae_context_options;

/* What a context runs on. The strings live as long as the library is loaded. */
typedef struct convae_context_info {
    uint32_t size;
    uint32_t threads;
    const char *isa;         /* "baseline", "avx2", "avx512" or "neon". */
    const char *convolution; /* "fastest" or "im2col". */
    const char *blas;        /* OpenBLAS's version and build options. */
    const char *blas_core;   /* The CPU that OpenBLAS took its kernels for. */
    uint32_t blas_is_narrow; /* Nonzero if those kernels use less than this CPU has. */
} convae_context_info;

/* Makes a context. Its threads start when there first is work for them. */
CONVAE_API convae_status convae_context_new(const convae_context_options *options,
                                            convae_context **context);

/*
 * Gives up the caller's reference. Handles made from a context hold references too, so they may
 * be freed in any order. Threads may share a context freely: while its workers serve one call,
 * others run on their own thread alone, with the same results.
 */
CONVAE_API void convae_context_free(convae_context *context);

/* Fills `info`, whose size the caller has set. */
CONVAE_API convae_status convae_context_get_info(const convae_context *context,
                                                 convae_context_info *info);

/* Times multiply-adds in registers on all the threads, for some 50 ms: operations per second. */
CONVAE_API convae_status convae_context_measure_peak(const convae_context *context, double *peak);

CONVAE_END_DECLS

#endif
