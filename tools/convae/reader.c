/* The reader job: images of strings. */
#include "jobs.h"
#include "output.h"

#include <inttypes.h>
#include <stdio.h>

static convae_status train(struct call *call, const convae_train_options *options)
{
    const convae_reader_options design = {sizeof design, call->maps};
    return call->network ? convae_reader_fit(call->network, call->data, options)
                         : convae_reader_train(call->data, &design, options, &call->network);
}

static convae_grammar grammar_of(const struct call *call)
{
    return (convae_grammar){.size = sizeof(convae_grammar),
                            .shortest = call->lengths[0],
                            .longest = call->lengths[1],
                            .allowed_file = call->allowed};
}

static outcome eval(struct call *call)
{
    const convae_grammar grammar = grammar_of(call);
    convae_reader_evaluation result = {.size = sizeof result};
    TRY(checked(convae_reader_evaluate(call->network, call->data, &grammar, &result)));
    if (call->json)
        return print_json(json_pack("{sI so sf sf}", "samples", (json_int_t)result.samples, "loss",
                                    number_json(result.loss), "error_percent", result.error_percent,
                                    "character_error_percent", result.character_error_percent));
    print_line("samples          %" PRIu64, result.samples);
    print_line("loss             %.5g", result.loss);
    print_line("error            %.2f%%", result.error_percent);
    print_line("character error  %.2f%%", result.character_error_percent);
    return SUCCESS;
}

static outcome print_reading(const struct call *call, const convae_readings *readings,
                             size_t sample)
{
    const char *file = convae_dataset_file(call->data, sample);
    const char *text = convae_readings_text(readings, sample);
    if (call->json)
        return print_json(json_pack("{so* ss so}", "file", name_json(file), "text", text,
                                    "confidence",
                                    number_json(convae_readings_confidence(readings, sample))));
    print_file(file);
    print_line("%s", text);
    return SUCCESS;
}

static outcome predict(struct call *call)
{
    if (call->output)
        return wrong_call(call, "readings go to standard output, so there is no use for -o");
    TRY(call_open_data(call, CONVAE_SPLIT_TEST));
    const convae_grammar grammar = grammar_of(call);
    convae_readings *readings = nullptr;
    outcome result = checked(convae_reader_read(call->network, call->data, &grammar, &readings));
    for (size_t i = 0; i < call->data_info.samples && result == SUCCESS && !ferror(stdout); i++)
        result = print_reading(call, readings, i);
    convae_readings_free(readings);
    return result;
}

const struct job reader_job = {"reader", TAKES_GRAMMAR | TAKES_LABELLED, .train = train,
                               .eval = eval, .predict = predict};
