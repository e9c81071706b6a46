/* The inspector job. */
#include "gallery.h"
#include "jobs.h"
#include "output.h"

#include <inttypes.h>
#include <math.h>

static convae_status train(struct call *call, const convae_train_options *options)
{
    const convae_inspector_options design = {sizeof design, call->maps, call->side,
                                             call->false_alarms};
    return call->network ? convae_inspector_fit(call->network, call->data, &design, options)
                         : convae_inspector_train(call->data, &design, options, &call->network);
}

static outcome eval(struct call *call)
{
    convae_inspector_evaluation result = {.size = sizeof result};
    TRY(checked(convae_inspector_evaluate(call->network, call->data, &result)));
    if (call->json)
        return print_json(json_pack("{sI sI so so so so}", "samples", (json_int_t)result.samples,
                                    "good", (json_int_t)result.good, "loss",
                                    number_json(result.loss), "auroc", number_json(result.auroc),
                                    "false_alarm_percent", number_json(result.false_alarm_percent),
                                    "detected_percent", number_json(result.detected_percent)));
    print_line("samples       %" PRIu64 ", of which %" PRIu64 " good", result.samples, result.good);
    print_line("loss          %.5g", result.loss);
    print_line("false alarms  %.1f%%", result.false_alarm_percent);
    if (isnan(result.auroc))
        return SUCCESS;
    print_line("detected      %.1f%%", result.detected_percent);
    print_line("auroc         %.3f", result.auroc);
    return SUCCESS;
}

static outcome inspect(const struct call *call, size_t sample, const char *path)
{
    convae_inspection result = {.size = sizeof result};
    TRY(checked(
        path ? convae_inspector_draw(call->network, call->data, sample, path, &result)
             : convae_inspector_inspect(call->network, call->data, sample, nullptr, &result)));
    const char *file = convae_dataset_file(call->data, sample);
    if (call->json)
        return print_json(json_pack("{so* so sb so*}", "file", name_json(file), "score",
                                    number_json(result.score), "anomalous", result.anomalous,
                                    "output", name_json(path)));
    print_file(file);
    print_line("%s %.4g", result.anomalous ? "anomalous" : "good", result.score);
    return SUCCESS;
}

static outcome predict(struct call *call)
{
    TRY(call_open_data(call, CONVAE_SPLIT_TEST));
    if (call->output)
        return gallery_fill(call, inspect);
    for (size_t sample = 0; sample < call->data_info.samples && !ferror(stdout); sample++)
        TRY(inspect(call, sample, nullptr));
    return SUCCESS;
}

const struct job inspector_job = {"inspector", TAKES_FALSE_ALARMS | TAKES_SIDE, .train = train,
                                  .eval = eval, .predict = predict};
