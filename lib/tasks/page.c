/* What both ways of reading a page share. */
#include "tasks/page.h"

#include "core/floats.h"
#include "core/memory.h"
#include "data/dataset.h"

#include <string.h>

struct keeper {
    float *scores;
    size_t each;
};

/* NOLINTBEGIN(readability-non-const-parameter): the signature is the hook's. */
static void keep(void *state, const struct slice *slice, const float *outputs,
                 [[maybe_unused]] const float *targets, [[maybe_unused]] float *gradients)
{
    const struct keeper *keeper = state;
    memcpy(keeper->scores + slice->first * keeper->each, outputs,
           slice->count * keeper->each * sizeof *outputs);
}
/* NOLINTEND(readability-non-const-parameter) */

convae_status page_score(const convae_network *network, const struct sample_source *source,
                         float **scores)
{
    const int last = (int)network->layer_count - 1;
    const size_t each = shape_values(network_shape(network, last));
    *scores = memory_new_raw(network->context, source->samples, each * sizeof(float));
    if (!*scores)
        return CONVAE_ERROR_MEMORY;
    struct keeper keeper = {*scores, each};
    const struct plan_request request = {PLAN_PREDICT, source->samples, last, LAYER_NONE, 0};
    TRY(network_run(network, &request,
                    &(struct plan_hooks){source->load, source->state, keep, &keeper}));
    if (!floats_are_finite(*scores, source->samples * each))
        return FAIL(CONVAE_ERROR_DIVERGED, "the network's outputs are not finite");
    return CONVAE_OK;
}

convae_status page_decipher(const struct page *page, size_t line, const struct lattice *lattice)
{
    const size_t sample = page->first + line;
    const char *truth = convae_dataset_text(page->data, sample);
    return dataset_locate(page->data, sample, decipher(page->decipherer, lattice, truth, sample));
}
