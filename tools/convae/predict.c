/* convae predict: prints each sample's class, or writes a layer's outputs. */
#include "jobs.h"
#include "output.h"
#include "verbs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* By the words of --format. */
enum {
    FORMAT_LIBSVM = 2
};

static outcome print_class(const struct call *call, size_t sample, int32_t index, float confidence,
                           float gap)
{
    const char *file = convae_dataset_file(call->data, sample);
    const char *name = convae_network_class_name(call->network, (size_t)index);
    const bool is_named = name && *name; /* A spare output's name is empty. */
    const bool rejected = gap < call->reject;
    if (call->json)
        return print_json(json_pack("{so* so so so so*}", "file", name_json(file), "class",
                                    is_named ? json_string(name) : json_integer(index),
                                    "confidence", number_json(confidence), "gap", number_json(gap),
                                    "rejected",
                                    call->reject > 0 ? json_boolean(rejected) : nullptr));
    print_file(file);
    const char *verdict = rejected ? " (rejected)" : "";
    if (is_named)
        print_line("%s%s", name, verdict);
    else
        print_line("%" PRId32 "%s", index, verdict);
    return SUCCESS;
}

static outcome print_classes(struct call *call)
{
    if (!call->network_info.classes)
        return wrong_call(call, "%s is not a classifier: -o OUT.npy writes its outputs",
                          call->operands[0]);
    TRY(call_open_data(call, CONVAE_SPLIT_TEST));
    const size_t samples = call->data_info.samples;
    int32_t *classes = calloc(samples, sizeof *classes);
    float *confidences = calloc(samples, sizeof *confidences);
    float *gaps = calloc(samples, sizeof *gaps);
    outcome result = classes && confidences && gaps
                         ? checked(convae_dataset_classify_with_gaps(call->data, call->network,
                                                                     classes, confidences, gaps))
                         : failure("out of memory for the classes of %zu samples", samples);
    for (size_t i = 0; i < samples && result == SUCCESS && !ferror(stdout); i++)
        result = print_class(call, i, classes[i], confidences[i], gaps[i]);
    free(classes);
    free(confidences);
    free(gaps);
    return result;
}

/* The last layer, or that of --layer. As in the library, the exact letter case comes first. */
static outcome find_layer(const struct call *call, convae_layer_info *layer)
{
    const convae_network_info *info = &call->network_info;
    *layer = (convae_layer_info){
        .size = sizeof *layer, .name = "input", .output = info->input, .rank = info->input_rank};
    if (!call->layer)
        return checked(convae_network_get_layer_info(call->network, info->layers - 1, layer));
    for (size_t i = 0; i < info->layers && strcmp(call->layer, layer->name) != 0; i++) {
        convae_layer_info next = {.size = sizeof next};
        TRY(checked(convae_network_get_layer_info(call->network, i, &next)));
        if (strcasecmp(call->layer, next.name) == 0)
            *layer = next;
    }
    if (strcasecmp(call->layer, layer->name) != 0)
        return failure("%s has no layer named '%s'; 'convae info' lists its layers",
                       call->operands[0], call->layer);
    return SUCCESS;
}

static outcome write_outputs(struct call *call)
{
    convae_layer_info layer;
    TRY(find_layer(call, &layer));
    TRY(call_open_data(call, CONVAE_SPLIT_TEST));
    const size_t samples = call->data_info.samples;
    convae_tensor *outputs = nullptr;
    TRY(checked(convae_tensor_new(call->context, samples, &layer.output, &outputs)));
    convae_status status = convae_dataset_predict(call->data, call->network, call->layer, outputs);
    if (status == CONVAE_OK)
        status = call->format == FORMAT_LIBSVM
                     ? convae_tensor_save_libsvm(outputs, call->data, call->output)
                     : convae_tensor_save(outputs, layer.rank, call->output);
    convae_tensor_free(outputs);
    TRY(checked(status));

    if (call->json)
        return print_json(json_pack("{sI so}", "samples", (json_int_t)samples, "shape",
                                    shape_json(layer.output, layer.rank)));
    print_line("wrote %s: %zux%s float32", call->output, samples,
               shape_text(layer.output, layer.rank).text);
    return SUCCESS;
}

static outcome predict(struct call *call)
{
    if (call->output && call->reject > 0)
        return wrong_call(call, "--reject marks printed classes, and has no use with -o");
    TRY(job_open_model(call));
    if (call->job && call->job->predict)
        return call->job->predict(call);
    if (call->output || call->layer || call->format)
        TRY(call_check_output(call, false));
    return call->output ? write_outputs(call) : print_classes(call);
}

const struct verb predict_verb = {
    .name = "predict",
    .bit = PREDICT,
    .least_operands = 2,
    .most_operands = 2,
    .usage = "MODEL DATA [-o OUT.npy | -o FOLDER]",
    .summary = "Print each sample's class, text or verdict, or write images or a layer's outputs",
    .examples =
        "  convae predict model.safetensors digits.npy --json\n"
        "  convae predict denoiser.safetensors noisy/ -o cleaned/\n"
        "  convae predict reader.safetensors scans/ --length 5\n"
        "  convae predict stack.safetensors mnist/ --layer s4 -o features.npy\n"
        "  convae predict stack.safetensors mnist/ --layer s4 --format libsvm -o test.txt\n",
    .run = predict,
};
