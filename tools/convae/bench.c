/* convae bench: times whole calls of the public API. */
#include "steps.h"
#include "verbs.h"
#include "workload.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_BATCH = 64,
    DEFAULT_SECONDS = 1,
    WARM_UP_SAMPLES = 64,
    LEAST_CALLS = 3,
    MOST_CALLS = 1 << 20,
};

/* The share of the time in which plans are made, threads start and caches fill. */
static const double WARM_UP_SHARE = 0.2;

struct timings {
    float *ms; /* Room for MOST_CALLS. */
    size_t calls;
};

static outcome time_calls(const struct workload *workload, double seconds, size_t least_calls,
                          struct timings *timings)
{
    double before = clock_seconds();
    const double end = before + seconds;
    timings->calls = 0;
    while (timings->calls < least_calls || (before < end && timings->calls < MOST_CALLS)) {
        TRY(checked(workload_run(workload)));
        const double after = clock_seconds();
        timings->ms[timings->calls++] = (float)(1e3 * (after - before));
        before = after;
    }
    return SUCCESS;
}

static int compare_floats(const void *first, const void *second)
{
    const float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

static outcome report(const struct call *call, const struct timings *timings)
{
    convae_context_info info = {.size = sizeof info};
    TRY(checked(convae_context_get_info(call->context, &info)));
    qsort(timings->ms, timings->calls, sizeof *timings->ms, compare_floats);
    const double ms = (timings->ms[(timings->calls - 1) / 2] + timings->ms[timings->calls / 2]) / 2;
    const uint32_t batch = call->train_options.batch;
    const double rate = 1e3 * batch / ms;

    if (call->json) {
        json_t *result = json_pack("{sf sf so ss sI sI sI ss ss}", "ms", ms, "fastest_ms",
                                   (double)timings->ms[0], "samples_per_second", number_json(rate),
                                   "mode", call->operands[1], "batch", (json_int_t)batch, "calls",
                                   (json_int_t)timings->calls, "threads", (json_int_t)info.threads,
                                   "isa", info.isa, "blas_core", info.blas_core);
        if (result && call->layers && steps_report(call, result) != SUCCESS) {
            json_decref(result);
            return FAILURE;
        }
        return print_json(result);
    }
    print_line("%.4g ms per batch of %" PRIu32 ", %.0f samples/s", ms, batch, rate);
    print_line("median of %zu calls; threads: %" PRIu32 ", instruction set: %s, BLAS core: %s",
               timings->calls, info.threads, info.isa, info.blas_core);
    return call->layers ? steps_report(call, nullptr) : SUCCESS;
}

static outcome measure(const struct workload *workload, struct timings *timings)
{
    const double seconds = workload->call->seconds > 0 ? workload->call->seconds : DEFAULT_SECONDS;
    /* The first call may refuse a huge batch, so that is filled whole only afterwards. */
    workload_fill(workload, WARM_UP_SAMPLES);
    TRY(time_calls(workload, WARM_UP_SHARE * seconds, 1, timings));
    workload_fill(workload, SIZE_MAX);
    steps_forget(&workload->call->steps);
    TRY(time_calls(workload, (1 - WARM_UP_SHARE) * seconds, LEAST_CALLS, timings));
    return report(workload->call, timings);
}

static outcome bench(struct call *call)
{
    const char *mode = call->operands[1];
    const bool training = strcmp(mode, "train") == 0;
    if (!training && strcmp(mode, "predict") != 0)
        return wrong_call(call, "bench times train or predict, not '%s'", mode);
    if (!call->train_options.batch)
        call->train_options.batch = DEFAULT_BATCH;
    TRY(call_open_net(call));

    struct timings timings = {.ms = calloc(MOST_CALLS, sizeof *timings.ms)};
    if (!timings.ms)
        return failure("out of memory for the timings");
    struct workload workload;
    outcome result = workload_prepare(&workload, call, training);
    if (result == SUCCESS)
        result = measure(&workload, &timings);
    workload_free(&workload);
    free(timings.ms);
    return result;
}

const struct verb bench_verb = {
    .name = "bench",
    .bit = BENCH,
    .least_operands = 2,
    .most_operands = 2,
    .usage = "NET train|predict",
    .summary = "Time a training step or a prediction on random data, by default at batch 64",
    .examples = "  convae bench lenet5 train --batch 64 --layers\n"
                "  convae bench model.safetensors predict --batch 1 --threads 1 --json\n",
    .run = bench,
};
