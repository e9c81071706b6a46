/*
 * Each exchange begins with a roll call, whose size never varies. So a rank that fails anywhere
 * can answer the others' next one, whatever they were about to exchange, and none is left waiting.
 */
#include "train/ranks.h"

#include "core/memory.h"
#include "core/sizes.h"

#include <string.h>

enum roll_entry {
    ROLL_PRESENT,
    ROLL_FAILED,
    ROLL_FAILED_RANK, /* A sum of numbers, which names the rank if only one has failed. */
    ROLL_STOPPING,
    ROLL_ENTRIES,
};

struct ranks ranks_of(const convae_context *context, const convae_train_options *options)
{
    return (struct ranks){.context = context,
                          .own = options->rank,
                          .count = options->ranks,
                          .sum = options->sum,
                          .user = options->user};
}

static convae_status call_sum(struct ranks *ranks, float *values, size_t count)
{
    const int code = ranks->sum(ranks->user, values, count);
    if (code == 0)
        return CONVAE_OK;
    ranks->have_parted = true;
    return FAIL(CONVAE_ERROR_STATE, "the sum across the ranks failed on rank %zu, with code %d",
                ranks->own, code);
}

static convae_status call_roll(struct ranks *ranks, size_t *present)
{
    float roll[ROLL_ENTRIES] = {[ROLL_PRESENT] = 1, [ROLL_STOPPING] = ranks->wishes_to_stop};
    TRY(call_sum(ranks, roll, ROLL_ENTRIES));
    *present = (size_t)roll[ROLL_PRESENT];
    ranks->must_stop = roll[ROLL_STOPPING] > 0;
    ranks->have_parted = roll[ROLL_FAILED] > 0;
    if (roll[ROLL_FAILED] == 1)
        return FAIL(CONVAE_ERROR_STATE, "rank %.0f has failed, and its own message says why",
                    roll[ROLL_FAILED_RANK]);
    if (ranks->have_parted)
        return FAIL(CONVAE_ERROR_STATE, "%.0f ranks have failed, and their own messages say why",
                    roll[ROLL_FAILED]);
    return CONVAE_OK;
}

convae_status ranks_meet(struct ranks *ranks)
{
    size_t present;
    return ranks->count > 1 ? call_roll(ranks, &present) : CONVAE_OK;
}

convae_status ranks_part(struct ranks *ranks, convae_status status)
{
    if (ranks->count > 1 && !ranks->have_parted && status != CONVAE_OK &&
        status != CONVAE_CANCELLED) {
        float roll[ROLL_ENTRIES] = {
            [ROLL_PRESENT] = 1, [ROLL_FAILED] = 1, [ROLL_FAILED_RANK] = (float)ranks->own};
        /* The first failure is the one to report. */
        (void)ranks->sum(ranks->user, roll, ROLL_ENTRIES);
    }
    ranks->wishes_to_stop = ranks->must_stop = ranks->have_parted = false;
    return status;
}

convae_status ranks_sum_floats(struct ranks *ranks, float *values, size_t count)
{
    TRY(ranks_meet(ranks));
    return ranks->count > 1 ? call_sum(ranks, values, count) : CONVAE_OK;
}

/* A float holds 16 bits exactly, and adding the other ranks' zeros leaves them so. */
static convae_status gather_pieces(struct ranks *ranks, const uint16_t *own, size_t count,
                                   uint16_t *all)
{
    float *floats = memory_new(ranks->context, ranks->count, count * sizeof *floats);
    if (!floats)
        return CONVAE_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++)
        floats[ranks->own * count + i] = own[i];
    const convae_status status = ranks_sum_floats(ranks, floats, ranks->count * count);
    for (size_t i = 0; status == CONVAE_OK && i < ranks->count * count; i++)
        all[i] = (uint16_t)floats[i];
    memory_free(ranks->context, floats);
    return status;
}

convae_status ranks_gather(struct ranks *ranks, const double *values, size_t count, double **all)
{
    /* Every rank's values, and after them a copy of this one's. */
    const size_t bytes = count * sizeof *values, each = bytes / sizeof(uint16_t);
    uint16_t *pieces = memory_new_raw(ranks->context, ranks->count + 1, bytes);
    if (!pieces)
        return CONVAE_ERROR_MEMORY;
    const uint16_t *own = memcpy(pieces + ranks->count * each, values, bytes);
    convae_status status = gather_pieces(ranks, own, each, pieces);
    if (status == CONVAE_OK) {
        *all = memory_copy(ranks->context, pieces, ranks->count * bytes);
        status = *all ? CONVAE_OK : CONVAE_ERROR_MEMORY;
    }
    memory_free(ranks->context, pieces);
    return status;
}

convae_status ranks_sum(struct ranks *ranks, double *values, size_t count)
{
    if (ranks->count == 1)
        return CONVAE_OK;
    double *all;
    TRY(ranks_gather(ranks, values, count, &all));
    memset(values, 0, count * sizeof *values);
    for (size_t i = 0; i < ranks->count * count; i++)
        values[i % count] += all[i];
    memory_free(ranks->context, all);
    return CONVAE_OK;
}

convae_status ranks_follow_first(struct ranks *ranks, float *values, size_t count)
{
    if (ranks->count == 1)
        return CONVAE_OK;
    float *sums = memory_new(ranks->context, count, sizeof *sums);
    if (!sums)
        return CONVAE_ERROR_MEMORY;
    if (ranks->own == 0)
        memcpy(sums, values, count * sizeof *sums);
    const convae_status status = ranks_sum_floats(ranks, sums, count);
    if (status == CONVAE_OK)
        memcpy(values, sums, count * sizeof *sums);
    memory_free(ranks->context, sums);
    return status;
}

convae_status ranks_check_same(struct ranks *ranks, uint32_t digest, const char *what)
{
    if (ranks->count == 1)
        return CONVAE_OK;
    double *all;
    TRY(ranks_gather(ranks, &(double){digest}, 1, &all));
    size_t other = 1;
    while (other < ranks->count && all[other] == all[0])
        other++;
    memory_free(ranks->context, all);
    if (other < ranks->count)
        return FAIL(CONVAE_ERROR_ARGUMENT, "ranks 0 and %zu differ in %s", other, what);
    return CONVAE_OK;
}

convae_status ranks_check_numbers(struct ranks *ranks)
{
    if (ranks->count == 1)
        return CONVAE_OK;
    size_t present;
    TRY(call_roll(ranks, &present));
    if (present != ranks->count)
        return FAIL(CONVAE_ERROR_ARGUMENT, "the options give %zu ranks, but the sum reaches %zu",
                    ranks->count, present);
    float *takers = memory_new(ranks->context, ranks->count, sizeof *takers);
    if (!takers)
        return CONVAE_ERROR_MEMORY;
    takers[ranks->own] = 1;
    convae_status status = ranks_sum_floats(ranks, takers, ranks->count);
    for (size_t rank = 0; status == CONVAE_OK && rank < ranks->count; rank++) {
        if (takers[rank] > 1)
            status =
                FAIL(CONVAE_ERROR_ARGUMENT, "%.0f ranks have the number %zu", takers[rank], rank);
    }
    memory_free(ranks->context, takers);
    return status;
}

convae_status ranks_refuse(const convae_train_options *options, const char *what)
{
    if (options->ranks > 1)
        return FAIL(CONVAE_ERROR_ARGUMENT, "%s runs on one rank alone, not on %u", what,
                    options->ranks);
    return CONVAE_OK;
}
