/* Telling whose checkpoint a file is, and pacing the writing of new ones. */
#include "train/checkpoint.h"

#include "core/clock.h"
#include "core/file.h"
#include "data/handle.h"
#include "train/digest.h"

#include <math.h>
#include <sys/stat.h>

/* By default the wait is a share of the time so far, within bounds, and writing takes little. */
constexpr double WAITED_SHARE = 0.25;
constexpr double LEAST_WAIT = 1;
constexpr double MOST_WAIT = 300;
constexpr double MOST_WRITING_SHARE = 0.02;

/* The marks come first, so no more than this is read of another run's checkpoint. */
constexpr size_t GLANCE_BYTES = (size_t)1 << 24;

static void set_due(struct checkpoint *checkpoint, double writing_seconds)
{
    const double now = clock_seconds();
    const double usual =
        fmin(fmax(WAITED_SHARE * (now - checkpoint->start), LEAST_WAIT), MOST_WAIT);
    checkpoint->due =
        now + (checkpoint->interval > 0 ? checkpoint->interval
                                        : fmax(usual, writing_seconds / MOST_WRITING_SHARE));
}

static convae_status mark_data(struct ranks *ranks, const convae_dataset *data, uint64_t *mark)
{
    /* A sum of whole numbers this small is exact. */
    double sum = digest_bytes(digest_data(data), &(uint64_t){ranks->own}, sizeof(uint64_t));
    TRY(ranks_sum(ranks, &sum, 1));
    *mark = (uint64_t)sum;
    return CONVAE_OK;
}

static convae_status mark_weights(const convae_network *network, uint64_t *mark)
{
    uint32_t digest;
    TRY(digest_weights(network, &digest));
    *mark = digest;
    return CONVAE_OK;
}

static convae_status take_marks(struct ranks *ranks, const struct origin *origin, uint64_t *marks)
{
    marks[MARK_KIND] = digest_texts(0, &origin->kind, 1);
    marks[MARK_OPTIONS] = (uint64_t)origin->design << 32 | digest_options(origin->options);
    TRY(mark_data(ranks, origin->data, &marks[MARK_DATA]));
    if (!origin->network)
        return CONVAE_OK;
    marks[MARK_LAYERS] = digest_layers(origin->network);
    return mark_weights(origin->network, &marks[MARK_FIRST_WEIGHTS]);
}

static void keep_marks(struct ledger *ledger, void *marks)
{
    ledger_enter(ledger, "run");
    ledger_counts(ledger, "marks", marks, MARKS, UINT64_MAX);
}

/* A network that a cancelled call has left as it saved it will also do. */
static convae_status compare_marks(struct checkpoint *checkpoint, const uint64_t *stored)
{
    static const char *const differences[] = {[MARK_KIND] = "did another kind of work",
                                              [MARK_OPTIONS] = "had other options",
                                              [MARK_DATA] = "had other data",
                                              [MARK_LAYERS] = "had another network",
                                              [MARK_FIRST_WEIGHTS] = "began from other weights"};
    uint64_t *marks = checkpoint->marks;
    if (marks[MARK_FIRST_WEIGHTS] == stored[MARK_LATEST_WEIGHTS])
        marks[MARK_FIRST_WEIGHTS] = stored[MARK_FIRST_WEIGHTS];
    for (size_t i = 0; i < COUNT_OF(differences); i++) {
        if (marks[i] != stored[i])
            return FAIL(CONVAE_ERROR_STATE,
                        "%s is the checkpoint of a run that %s: repeat that run to finish it, or "
                        "delete the file to start anew",
                        checkpoint->path, differences[i]);
    }
    return CONVAE_OK;
}

convae_status checkpoint_open(struct checkpoint *checkpoint, struct ranks *ranks,
                              const struct origin *origin)
{
    const char *path = origin->options->checkpoint;
    *checkpoint = (struct checkpoint){.context = origin->data->context,
                                      .path = path,
                                      .saves = path && ranks->own == 0,
                                      .interval = origin->options->checkpoint_seconds,
                                      .start = clock_seconds()};
    TRY(ranks_check_same(ranks, path != nullptr, "whether they keep a checkpoint"));
    if (!path)
        return CONVAE_OK;
    if (checkpoint->saves)
        TRY(file_check_replaceable(checkpoint->context, path));
    TRY(take_marks(ranks, origin, checkpoint->marks));
    set_due(checkpoint, 0);

    struct stat facts;
    checkpoint->resumes = stat(path, &facts) == 0;
    uint64_t stored[MARKS] = {};
    const convae_status status = checkpoint->resumes
                                     ? ledger_read(checkpoint->context, path, GLANCE_BYTES,
                                                   (struct keeper){keep_marks, stored})
                                     : CONVAE_OK;
    if (status == CONVAE_ERROR_FORMAT)
        error_locate("cannot resume, so delete the checkpoint or name another");
    TRY(status);
    TRY(ranks_check_same(ranks, digest_bytes(0, stored, sizeof stored),
                         "their checkpoints: each must see the file that rank 0 writes"));
    return checkpoint->resumes ? compare_marks(checkpoint, stored) : CONVAE_OK;
}

convae_status checkpoint_restore(const struct checkpoint *checkpoint, struct keeper keeper)
{
    return checkpoint->resumes
               ? ledger_read(checkpoint->context, checkpoint->path, SIZE_MAX, keeper)
               : CONVAE_OK;
}

bool checkpoint_is_due(const struct checkpoint *checkpoint)
{
    return checkpoint->saves && clock_seconds() >= checkpoint->due;
}

struct saving {
    struct checkpoint *checkpoint;
    struct keeper inner;
};

static void keep_all(struct ledger *ledger, void *state)
{
    const struct saving *saving = state;
    const struct keeper outer = saving->checkpoint->outer;
    keep_marks(ledger, saving->checkpoint->marks);
    if (outer.keep)
        outer.keep(ledger, outer.state);
    saving->inner.keep(ledger, saving->inner.state);
}

convae_status checkpoint_save(struct checkpoint *checkpoint, const convae_network *network,
                              struct keeper keeper)
{
    if (!checkpoint->saves)
        return CONVAE_OK;
    const double start = clock_seconds();
    TRY(mark_weights(network, &checkpoint->marks[MARK_LATEST_WEIGHTS]));
    TRY(ledger_write(checkpoint->context, checkpoint->path,
                     (struct keeper){keep_all, &(struct saving){checkpoint, keeper}}));
    set_due(checkpoint, clock_seconds() - start);
    return CONVAE_OK;
}
