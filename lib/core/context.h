/* The inside of a context, and the bracket that every computation runs in. */
#ifndef CONVAE_CORE_CONTEXT_H
#define CONVAE_CORE_CONTEXT_H

#include "core/blas.h"
#include "core/error.h"
#include "core/pool.h"

#include <convae/context.h>
#include <locale.h>
#include <stdarg.h>
#include <stdatomic.h>

struct convae_context {
    atomic_size_t references;
    convae_context_options options; /* With every default filled in. */
    struct blas_traits blas;
    locale_t c_locale;
    struct pool *pool;
    size_t usable_bytes;        /* The cap on memory, or else what the machine and cgroups allow. */
    atomic_size_t sample_bytes; /* That data sets hold in memory. */
};

/* Takes a reference for a new handle, which gives it up with convae_context_free. */
convae_context *context_retain(convae_context *context);

/* vsnprintf, in the C locale. */
[[gnu::format(printf, 4, 0)]]
int context_format(const convae_context *context, char *text, size_t capacity, const char *format,
                   va_list arguments);

[[gnu::format(printf, 2, 3)]]
void context_log(const convae_context *context, const char *format, ...);

/*
 * Between begin and end, denormals flush to zero, OpenBLAS keeps to the thread that calls it, and
 * the workers are ours unless another call has them. Never run the host's callbacks in between.
 */
struct computation {
    struct pool *pool; /* NULL when this thread works alone. */
    uint64_t host_float_mode;
    struct blas_visit blas;
};

struct computation computation_begin(const convae_context *context);
void computation_end(const struct computation *computation);

#endif
