/*
 * Measures on two ranks what summing gradients costs, and works out where more ranks stop paying.
 * tests/bench/ranks.sh builds and runs it.
 */
#include <convae/convae.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SMALL_BATCH = 16,
    BATCH = 64,        /* Of each rank, in the measured runs. */
    WHOLE_BATCH = 512, /* That the estimates divide among the ranks. */
    SAMPLES = 4096,
    ROLL_CALL_FLOATS = 4,
    REPEATS = 200,
};

constexpr double RUN_MINUTES = 0.04;
/* Twice the ranks pay if they train this many times as fast. */
constexpr double WORTHWHILE = 1.3;

static int rank;

static void check(convae_status status)
{
    if (status != CONVAE_OK) {
        fprintf(stderr, "%s\n", convae_last_error());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void *zeros(size_t count, size_t bytes)
{
    void *memory = calloc(count, bytes);
    if (!memory)
        abort();
    return memory;
}

static int sum([[maybe_unused]] void *user, float *values, size_t count)
{
    return MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
}

static double time_sum(size_t count)
{
    float *values = zeros(count, sizeof *values);
    sum(nullptr, values, count);
    const double start = MPI_Wtime();
    for (int i = 0; i < REPEATS; i++)
        sum(nullptr, values, count);
    free(values);
    return (MPI_Wtime() - start) / REPEATS;
}

/* A run's first and latest reports of its steps. */
struct span {
    convae_progress first, last;
};

static int note(void *user, const convae_progress *progress)
{
    struct span *span = user;
    if (span->first.step == 0)
        span->first = *progress;
    span->last = *progress;
    return 0;
}

/* With one rank, both processes train apart at once, so that the cores are as busy as with two. */
static double time_step(convae_network *network, const convae_dataset *data, uint32_t batch,
                        uint32_t ranks)
{
    struct span span = {};
    const convae_train_options options = {
        .size = sizeof options,
        .batch = batch,
        .minutes = RUN_MINUTES,
        .validation = CONVAE_NONE,
        .progress = note,
        .user = &span,
        .rank = ranks > 1 ? (uint32_t)rank : 0,
        .ranks = ranks,
        .sum = sum,
    };
    convae_trainer *trainer;
    check(convae_trainer_new(network, &options, &trainer));
    MPI_Barrier(MPI_COMM_WORLD);
    check(convae_trainer_fit(trainer, data));
    convae_trainer_free(trainer);
    return (span.last.seconds - span.first.seconds) / (double)(span.last.step - span.first.step);
}

struct work {
    double per_step, per_sample, bytes;
};

struct link {
    double latency, bytes_per_second;
};

/*
 * The slowest rank's portion is its mean, plus the usual largest of so many normal deviations, plus
 * half a unit of filling. A roll call and a halving and doubling all-reduce take 3 log2 R messages.
 */
static double estimate_step(struct work work, struct link link, double ranks)
{
    const double mean = WHOLE_BATCH / ranks, others = 1 - 1 / ranks;
    const double portion = mean + sqrt(mean * others * 2 * log(ranks)) + others * sqrt(mean) / 2;
    return work.per_step + work.per_sample * portion + 3 * log2(ranks) * link.latency +
           2 * others * work.bytes / link.bytes_per_second;
}

static void print_best(struct work work, struct link link)
{
    int ranks = 1;
    while (ranks < WHOLE_BATCH &&
           estimate_step(work, link, ranks) > WORTHWHILE * estimate_step(work, link, 2 * ranks))
        ranks *= 2;
    printf(" %d (%.1fx) |", ranks, estimate_step(work, link, 1) / estimate_step(work, link, ranks));
}

static void measure(convae_context *context, const char *name)
{
    convae_network *network;
    convae_network_info info = {.size = sizeof info};
    check(convae_network_open(context, name, 0, &network));
    check(convae_network_get_info(network, &info));
    const size_t count =
        (size_t)SAMPLES * info.input.channels * info.input.rows * info.input.columns;
    uint8_t *pixels = zeros(count, 1);
    int32_t *labels = zeros(SAMPLES, sizeof *labels);
    for (size_t i = 0; i < count; i++)
        pixels[i] = (uint8_t)(i * i % 251);
    for (int32_t i = 0; i < SAMPLES; i++)
        labels[i] = i % 10;
    convae_dataset *data;
    check(convae_dataset_wrap(context, SAMPLES, &info.input, CONVAE_TYPE_UINT8, pixels, labels,
                              &data));

    const double small = time_step(network, data, SMALL_BATCH, 1);
    const double alone = time_step(network, data, BATCH, 1);
    const double together = time_step(network, data, BATCH, 2);
    const double latency = time_sum(ROLL_CALL_FLOATS), summing = time_sum(info.parameters);
    const double per_sample = (alone - small) / (BATCH - SMALL_BATCH);
    const struct work work = {fmax(alone - BATCH * per_sample, 0), per_sample,
                              (double)(info.parameters * sizeof(float))};
    if (rank == 0) {
        printf("| `%s` | %.0f | %.3f | %.2f | %.2f | %.2f |", name, work.bytes / 1e3,
               1e3 * (latency + summing), 1e3 * alone, 1e3 * together, 2 * alone / together);
        print_best(work, (struct link){latency, work.bytes / summing});
        print_best(work, (struct link){20e-6, 1.25e9});
        print_best(work, (struct link){50e-6, 1.25e8});
        printf("\n");
    }
    convae_dataset_free(data);
    convae_network_free(network);
    free(labels);
    free(pixels);
}

int main(int count, char **words)
{
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    convae_context *context;
    check(convae_context_new(
        &(convae_context_options){sizeof(convae_context_options), .threads = 1}, &context));
    if (rank == 0)
        printf("| Network | Gradients, kB | Sums, ms | Step alone, ms | Step of two, ms | Gain "
               "| Ranks that pay: this link | 10 Gbit/s | 1 Gbit/s |\n"
               "|---|---|---|---|---|---|---|---|---|\n");
    for (int i = 1; i < count; i++)
        measure(context, words[i]);
    convae_context_free(context);
    MPI_Finalize();
    return 0;
}
