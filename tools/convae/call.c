/* Opens and frees the handles that a call names. */
#include "call.h"

#include "jobs.h"
#include "output.h"
#include "steps.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void log_remark([[maybe_unused]] void *user, const char *message)
{
    remark("%s", message);
}

void call_begin(struct call *call)
{
    *call = (struct call){
        .started = clock_seconds(),
        .context_options = {.size = sizeof call->context_options, .log = log_remark},
        .data_options.size = sizeof call->data_options,
        .train_options.size = sizeof call->train_options,
        .stack_options.size = sizeof call->stack_options,
        .network_info.size = sizeof call->network_info,
        .data_info.size = sizeof call->data_info,
    };
}

outcome call_open_context(struct call *call)
{
    if (call->layers) {
        call->context_options.profile = steps_record;
        call->context_options.user = &call->steps;
    }
    return checked(convae_context_new(&call->context_options, &call->context));
}

outcome call_open_net(struct call *call)
{
    if (job_for_name(call->operands[0]))
        return wrong_call(call, "%s is a job, whose network only 'convae train' makes",
                          call->operands[0]);
    const uint64_t seed = call->train_options.seed;
    TRY(checked(convae_network_open(call->context, call->operands[0], seed, &call->network)));
    return checked(convae_network_get_info(call->network, &call->network_info));
}

outcome call_open_model(struct call *call)
{
    TRY(checked(convae_network_load(call->context, call->operands[0], &call->network)));
    return checked(convae_network_get_info(call->network, &call->network_info));
}

static void replace_data(struct call *call, convae_dataset *data)
{
    convae_dataset_free(call->data);
    call->data = data;
}

static outcome pick_labelled(struct call *call)
{
    const uint64_t seed = call->train_options.seed;
    convae_dataset *picked = nullptr;
    const bool keeps_others = call->job && call->job->takes & TAKES_UNLABELLED;
    TRY(checked((keeps_others ? convae_dataset_keep_labels : convae_dataset_pick_labelled)(
        call->data, call->labelled, seed, &picked)));
    replace_data(call, picked);
    return SUCCESS;
}

static outcome add_unlabelled(struct call *call)
{
    const convae_dataset_options options = {sizeof options,
                                            .least_side = call->data_options.least_side,
                                            .network = call->data_options.network};
    convae_dataset *opened = nullptr, *more = nullptr, *joined = nullptr;
    TRY(checked(convae_dataset_open(call->context, call->unlabelled, &options, &opened)));
    outcome result = checked(convae_dataset_keep_labels(opened, 0, 0, &more));
    if (result == SUCCESS)
        result = checked(convae_dataset_join(call->data, more, &joined));
    convae_dataset_free(opened);
    convae_dataset_free(more);
    if (result == SUCCESS)
        replace_data(call, joined);
    return result;
}

outcome call_open_data(struct call *call, convae_split split)
{
    const char *path = call->operands[1];
    call->data_options.split = call->split > 0 ? call->split - 1 : split;
    call->data_options.network = call->segment ? nullptr : call->network;
    TRY(checked(convae_dataset_open(call->context, path, &call->data_options, &call->data)));
    if (call->labelled)
        TRY(pick_labelled(call));
    if (call->unlabelled)
        TRY(add_unlabelled(call));
    const char *outputs[] = {call->output, call->curve_path, call->mistakes, call->html};
    for (size_t i = 0; i < COUNT(outputs); i++)
        if (convae_dataset_came_from(call->data, outputs[i]))
            return wrong_call(call, "an output would overwrite the input %s", outputs[i]);
    return checked(convae_dataset_get_info(call->data, &call->data_info));
}

bool same_file(const char *path, const char *other)
{
    struct stat first, second;
    return other && stat(path, &first) == 0 && stat(other, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool call_finds_model(const struct call *call, const char *path)
{
    convae_network *model = nullptr;
    const convae_status status = convae_network_load(call->context, path, &model);
    convae_network_free(model);
    return status == CONVAE_OK;
}

static outcome check_path(const struct call *call, const char *option, const char *path,
                          bool is_model)
{
    const char *net = call->operands[0];
    const bool renews_net = is_model && same_file(path, net) && call_finds_model(call, net);
    const char *inputs[] = {renews_net ? nullptr : net, call->operands[1],
                            call->data_options.labels,  call->data_options.targets,
                            call->unlabelled,           call->allowed};
    for (size_t i = 0; i < COUNT(inputs); i++)
        if (same_file(path, inputs[i]))
            return wrong_call(call, "%s would overwrite the input %s", option, inputs[i]);
    if (same_file(path, "/dev/stdout"))
        output_yield_to_file();
    return checked(convae_path_check_writable(call->context, path));
}

outcome call_check_output(const struct call *call, bool is_model)
{
    if (!call->output)
        return wrong_call(call, "-o must name the file to write");
    return check_path(call, "-o", call->output, is_model);
}

outcome call_check_other_outputs(const struct call *call)
{
    const char *const names[] = {"-o", "--mistakes", "--curve", "--report", "--checkpoint"};
    const char *const paths[] = {call->output, call->mistakes, call->curve_path, call->html,
                                 call->train_options.checkpoint};
    for (size_t i = 1; i < COUNT(paths); i++) {
        for (size_t j = 0; paths[i] && j < i; j++) {
            if (paths[j] && (strcmp(paths[i], paths[j]) == 0 || same_file(paths[i], paths[j])))
                return wrong_call(call, "%s would overwrite the output %s", names[i], paths[j]);
        }
        if (paths[i])
            TRY(check_path(call, names[i], paths[i], false));
    }
    return SUCCESS;
}

outcome call_write_report(const struct call *call, const char *title, const char *subject)
{
    const char *slash = strrchr(title, '/');
    const convae_html_options options = {
        sizeof options, call->train_options.loss, slash ? slash + 1 : title, subject,
        call->noise,    call->train_options.seed};
    return call->html ? checked(convae_network_write_html(call->network, call->data, call->curve,
                                                          &options, call->html))
                      : SUCCESS;
}

void call_close(struct call *call)
{
    convae_curve_free(call->curve);
    convae_report_free(call->report);
    convae_stack_free(call->stack);
    convae_trainer_free(call->trainer);
    convae_dataset_free(call->data);
    convae_network_free(call->network);
    convae_context_free(call->context);
    free(call->usual_checkpoint);
    free(call->partial);
    steps_forget(&call->steps);
}
