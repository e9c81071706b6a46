/* Measuring a network on a data set. */
#include "train/evaluate.h"

#include "core/memory.h"
#include "core/sized.h"
#include "net/predict.h"
#include "train/loss.h"

#include <math.h>

static double error_percent(const struct judge *judge)
{
    if (judge->objective->classes == 0 || judge->objective->truth != TRUTH_LABELS)
        return NAN;
    size_t wrong = 0;
    for (size_t place = 0; place < judge->samples; place++)
        wrong += judge->verdicts[place].wrong;
    return 100 * (double)wrong / (double)judge->samples;
}

convae_status evaluate(const struct objective *objective, const convae_dataset *data,
                       convae_evaluation *evaluation)
{
    const convae_network *network = objective->network;
    struct feed feed;
    TRY(feed_init(&feed, data, network));
    struct judge judge = {
        .objective = objective, .samples = dataset_info(data).samples, .feed = &feed};
    judge.verdicts = memory_new_raw(network->context, judge.samples, sizeof *judge.verdicts);
    if (!judge.verdicts)
        return CONVAE_ERROR_MEMORY;

    const struct plan_request request = loss_request(&judge, PLAN_PREDICT);
    const struct plan_hooks hooks = {feed_load, &feed, loss_judge, &judge};
    const convae_status status = network_run(network, &request, &hooks);
    if (status == CONVAE_OK)
        *evaluation = (convae_evaluation){.size = sizeof *evaluation,
                                          .samples = judge.samples,
                                          .loss = loss_mean(&judge),
                                          .error_percent = error_percent(&judge)};
    memory_free(network->context, judge.verdicts);
    return status;
}

convae_status convae_network_evaluate(const convae_network *network, const convae_dataset *data,
                                      uint32_t loss, convae_evaluation *evaluation)
{
    REQUIRE(network);
    REQUIRE(data);
    REQUIRE(evaluation);
    struct objective objective;
    convae_dataset *usable;
    TRY(objective_init(&objective, network, loss));
    TRY(objective_take_data(&objective, data, &usable));
    convae_evaluation measured;
    const convae_status status = evaluate(&objective, usable, &measured);
    convae_dataset_free(usable);
    TRY(status);
    return sized_write(evaluation, &measured, sizeof measured);
}
