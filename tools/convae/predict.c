/* convae predict: prints each sample's class, or writes a layer's outputs. */
#include "jobs.h"
#include "output.h"
#include "verbs.h"

#include <inttypes.h>
#include <stdlib.h>

/* By the words of --format. */
enum {
    FORMAT_LIBSVM = 2
};

static outcome print_class(const struct call *call, size_t sample, int32_t index, float confidence,
                           float gap)
{
    const char *file = convae_dataset_file(call->data, sample);
    const char *name = convae_network_class_name(call->network, (size_t)index);
    const bool rejected = gap < call->reject;
    if (call->json)
        return print_json(json_pack("{so* so so so so*}", "file", name_json(file), "class",
                                    name ? json_string(name) : json_integer(index), "confidence",
                                    number_json(confidence), "gap", number_json(gap), "rejected",
                                    call->reject > 0 ? json_boolean(rejected) : nullptr));
    print_file(file);
    const char *verdict = rejected ? " (rejected)" : "";
    if (name)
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
                         ? checked(convae_network_classify_dataset(call->network, call->data,
                                                                   classes, confidences, gaps))
                         : failure("out of memory for the classes of %zu samples", samples);
    for (size_t i = 0; i < samples && result == SUCCESS && !ferror(stdout); i++)
        result = print_class(call, i, classes[i], confidences[i], gaps[i]);
    free(classes);
    free(confidences);
    free(gaps);
    return result;
}

static outcome write_outputs(struct call *call)
{
    convae_shape shape;
    uint32_t rank;
    if (convae_network_get_output_shape(call->network, call->layer, &shape, &rank) != CONVAE_OK)
        return failure("%s: %s; 'convae info' lists its layers", call->operands[0],
                       convae_last_error());
    TRY(call_open_data(call, CONVAE_SPLIT_TEST));
    const size_t samples = call->data_info.samples;
    convae_tensor *outputs = nullptr;
    TRY(checked(convae_tensor_new(call->context, samples, &shape, &outputs)));
    convae_status status =
        convae_network_predict_dataset(call->network, call->data, call->layer, outputs);
    if (status == CONVAE_OK)
        status = call->format == FORMAT_LIBSVM
                     ? convae_tensor_save_libsvm(outputs, call->data, call->output)
                     : convae_tensor_save(outputs, rank, call->output);
    convae_tensor_free(outputs);
    TRY(checked(status));

    if (call->json)
        return print_json(
            json_pack("{sI so}", "samples", (json_int_t)samples, "shape", shape_json(shape, rank)));
    print_line("wrote %s: %zux%s float32", call->output, samples, shape_text(shape, rank).text);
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
