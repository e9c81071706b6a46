/* The classifier job: few labels, and images without any. Its models are used as any others are. */
#include "jobs.h"

/* Until there is a network. Images up to three times its sides are then read only once. */
static uint64_t least_side(const struct call *call)
{
    return 3 * (uint64_t)(call->side ? call->side : 32);
}

static convae_status train(struct call *call, const convae_train_options *options)
{
    const convae_classifier_options design = {sizeof design, call->maps,         call->side,
                                              call->mirror,  call->stack_choice, call->guesses};
    return call->network ? convae_classifier_fit(call->network, call->data, &design, options)
                         : convae_classifier_train(call->data, &design, options, &call->network);
}

const struct job classifier_job = {
    .name = "classifier",
    .takes = TAKES_LABELLED | TAKES_UNLABELLED | TAKES_SIDE | TAKES_COACHING | TAKES_CLASSES,
    .least_side = least_side,
    .train = train,
};
