/* Measuring a network on a data set. */
#include "train/evaluate.h"

#include "core/memory.h"
#include "core/sized.h"
#include "net/predict.h"
#include "train/whole.h"

#include <math.h>

static double error_percent(const struct judge *judge)
{
    if (judge->objective->classes == 0 || judge->objective->truth != TRUTH_LABELS)
        return NAN;
    size_t wrong = 0;
    for (size_t place = 0; place < judge->samples; place++)
        wrong += judge->verdicts[place].answer != feed_label(judge->feed, place);
    return 100 * (double)wrong / (double)judge->samples;
}

convae_status evaluate_each(const struct objective *objective, const convae_dataset *data,
                            struct verdict *verdicts, convae_evaluation *evaluation)
{
    struct feed feed;
    TRY(feed_init(&feed, data, objective->network));
    struct judge judge = {objective, dataset_info(data).samples, verdicts, .feed = &feed};
    const struct plan_request request = loss_request(&judge, PLAN_PREDICT);
    const struct plan_hooks hooks = {feed_load, &feed, loss_judge, &judge};
    TRY(network_run(objective->network, &request, &hooks));
    *evaluation = (convae_evaluation){.size = sizeof *evaluation,
                                      .samples = judge.samples,
                                      .loss = loss_mean(&judge),
                                      .error_percent = error_percent(&judge)};
    return CONVAE_OK;
}

convae_status evaluate(const struct objective *objective, const convae_dataset *data,
                       convae_evaluation *evaluation)
{
    const convae_context *context = objective->network->context;
    struct verdict *verdicts =
        memory_new_raw(context, dataset_info(data).samples, sizeof *verdicts);
    if (!verdicts)
        return CONVAE_ERROR_MEMORY;
    const convae_status status = evaluate_each(objective, data, verdicts, evaluation);
    memory_free(context, verdicts);
    return status;
}

convae_status evaluate_together(struct ranks *ranks, const struct objective *objective,
                                const convae_dataset *data, convae_evaluation *evaluation)
{
    convae_dataset *own;
    TRY(whole_select_own(ranks, data, &own));
    convae_evaluation part = {};
    const convae_status status = own ? evaluate(objective, own, &part) : CONVAE_OK;
    convae_dataset_free(own);
    TRY(status);
    const size_t samples = dataset_info(data).samples;
    const double weight = (double)part.samples / (double)samples;
    double means[] = {weight * part.loss, weight * part.error_percent};
    TRY(ranks_sum(ranks, means, COUNT_OF(means)));
    *evaluation = (convae_evaluation){sizeof *evaluation, samples, means[0], means[1]};
    return CONVAE_OK;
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
    TRY(objective_take_test_data(&objective, data, &usable));
    convae_evaluation measured;
    const convae_status status = evaluate(&objective, usable, &measured);
    convae_dataset_free(usable);
    TRY(status);
    return sized_write(evaluation, &measured, sizeof measured);
}
