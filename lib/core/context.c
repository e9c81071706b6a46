/* Contexts, and the bracket that every computation runs in. */
#include "core/context.h"

#include "core/cgroup.h"
#include "core/cpu.h"
#include "core/sized.h"
#include "core/sizes.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    THREAD_LIMIT = 1024,
    /* OpenBLAS has buffers for about twice the threads it was built for, which is often 64. */
    DEFAULT_THREAD_LIMIT = 64,
    HUGE_PAGE_BYTES = 1 << 21,
};

/* Indexed by the enums, and ended by NULL. */
static const char *const isa_names[] = {"", "baseline", "avx2", "avx512", nullptr};
static const char *const convolution_names[] = {"", "fastest", "im2col", nullptr};

const char *convae_version(void)
{
    return CONVAE_VERSION;
}

static void *allocate_with_malloc([[maybe_unused]] void *user, size_t bytes)
{
    char *memory = malloc(bytes);
    /* Strided passes over a workspace touch more small pages than a core keeps track of. */
    const size_t before = -(uintptr_t)memory % HUGE_PAGE_BYTES;
    if (memory && bytes >= before + HUGE_PAGE_BYTES)
        (void)madvise(memory + before, (bytes - before) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES,
                      MADV_HUGEPAGE);
    return memory;
}

static void release_with_free([[maybe_unused]] void *user, void *memory)
{
    free(memory);
}

/* Fills a choice left at its default from the environment. */
static convae_status read_variable(const char *variable, const char *const *names,
                                   const char *expected, uint32_t *choice)
{
    const char *value = getenv(variable); /* NOLINT(concurrency-mt-unsafe): we never setenv. */
    if (*choice != 0 || !value)
        return CONVAE_OK;
    for (uint32_t index = 0; names[index]; index++) {
        if (strcasecmp(value, names[index]) == 0) {
            *choice = index;
            return CONVAE_OK;
        }
    }
    return FAIL(CONVAE_ERROR_ARGUMENT, "%s is \"%s\", but must be %s", variable, value, expected);
}

static convae_status check_options(const convae_context_options *options)
{
    if (options->threads > THREAD_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "%u threads were asked for, but the limit is %d",
                    options->threads, THREAD_LIMIT);
    if (options->isa > CONVAE_ISA_AVX512)
        return FAIL(CONVAE_ERROR_ARGUMENT, "%u is not a convae_isa", options->isa);
    if (options->convolution > CONVAE_CONVOLUTION_IM2COL)
        return FAIL(CONVAE_ERROR_ARGUMENT, "%u is not a convae_convolution", options->convolution);
    if (!options->allocate != !options->release)
        return FAIL(CONVAE_ERROR_ARGUMENT, "give both allocate and release, or neither");
    return CONVAE_OK;
}

static convae_status fill_defaults(convae_context_options *options)
{
    TRY(read_variable("CONVAE_ISA", isa_names, "baseline, avx2 or avx512", &options->isa));
    TRY(read_variable("CONVAE_CONV", convolution_names, "fastest or im2col",
                      &options->convolution));
    const convae_isa widest = cpu_widest_isa();
    if (options->isa == CONVAE_ISA_DEFAULT || options->isa > widest)
        options->isa = widest;
    if (options->convolution == CONVAE_CONVOLUTION_DEFAULT)
        options->convolution = CONVAE_CONVOLUTION_FASTEST;
    if (options->threads == 0)
        options->threads = (uint32_t)size_min(cpu_count(), DEFAULT_THREAD_LIMIT);
    if (!options->allocate) {
        options->allocate = allocate_with_malloc;
        options->release = release_with_free;
    }
    return CONVAE_OK;
}

static size_t machine_bytes(void)
{
    const size_t fitted = size_mul((size_t)sysconf(_SC_PHYS_PAGES), (size_t)sysconf(_SC_PAGESIZE));
    return size_min(fitted, cgroup_memory_bytes(""));
}

convae_status convae_context_new(const convae_context_options *options, convae_context **context)
{
    REQUIRE(context);
    convae_context_options settled;
    TRY(sized_read(&settled, sizeof settled, options));
    TRY(check_options(&settled));
    TRY(fill_defaults(&settled));
    TRY(blas_check_room());

    convae_context *made = settled.allocate(settled.user, sizeof *made);
    if (made) {
        *made = (convae_context){.references = 1, .options = settled, .blas = blas_traits()};
        made->usable_bytes = settled.memory > 0 ? settled.memory : machine_bytes();
        made->c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
        made->pool = pool_new(made, settled.threads);
    }
    if (!made || !made->c_locale || !made->pool) {
        convae_context_free(made);
        return FAIL(CONVAE_ERROR_MEMORY, "out of memory for a context");
    }
    *context = made;
    return CONVAE_OK;
}

convae_context *context_retain(convae_context *context)
{
    atomic_fetch_add(&context->references, 1);
    return context;
}

void convae_context_free(convae_context *context)
{
    if (!context || atomic_fetch_sub(&context->references, 1) > 1)
        return;
    pool_free(context->pool);
    if (context->c_locale)
        freelocale(context->c_locale);
    context->options.release(context->options.user, context);
}

convae_status convae_context_get_info(const convae_context *context, convae_context_info *info)
{
    REQUIRE(context);
    REQUIRE(info);
    const size_t cpu_lanes = (size_t)4 << (cpu_widest_isa() - CONVAE_ISA_BASELINE);
    const convae_context_info ours = {
        .threads = context->options.threads,
#if defined(__aarch64__)
        .isa = "neon",
#else
        .isa = isa_names[context->options.isa],
#endif
        .convolution = convolution_names[context->options.convolution],
        .blas = context->blas.description,
        .blas_core = context->blas.core,
        .blas_is_narrow = context->blas.lanes < cpu_lanes,
    };
    return sized_write(info, &ours, sizeof ours);
}

int context_format(const convae_context *context, char *text, size_t capacity, const char *format,
                   va_list arguments)
{
    const locale_t host_locale = uselocale(context->c_locale);
    const int length = vsnprintf(text, capacity, format, arguments);
    uselocale(host_locale);
    return length;
}

void context_log(const convae_context *context, const char *format, ...)
{
    if (!context->options.log)
        return;
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    context_format(context, message, sizeof message, format, arguments);
    va_end(arguments);
    context->options.log(context->options.user, message);
}

struct computation computation_begin(const convae_context *context)
{
    struct pool *pool = pool_acquire(context->pool) ? context->pool : nullptr;
    const struct blas_visit blas = blas_enter(pool ? context->options.threads : 1);
    if (pool)
        pool_narrow(pool, blas.threads);
    return (struct computation){pool, cpu_enter_float_mode(), blas};
}

void computation_end(const struct computation *computation)
{
    cpu_restore_float_mode(computation->host_float_mode);
    if (computation->pool)
        pool_release(computation->pool);
    blas_leave(&computation->blas);
}
