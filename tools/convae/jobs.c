/* Finding the job that a call is for. */
#include "jobs.h"

#include "output.h"
#include "verbs.h"

#include <strings.h>
#include <sys/stat.h>

static const struct job *const jobs[] = {&classifier_job, &denoiser_job, &inspector_job,
                                         &reader_job};

const char *job_name(size_t index)
{
    return index < COUNT(jobs) ? jobs[index]->name : nullptr;
}

static const struct job *job_named(const char *name)
{
    for (size_t i = 0; i < COUNT(jobs); i++) {
        if (strcasecmp(name, jobs[i]->name) == 0)
            return jobs[i];
    }
    return nullptr;
}

static outcome check_options(const struct call *call)
{
    const bool evaluates = call->verb->bit == EVAL;
    const struct {
        bool is_given;
        unsigned needs;
        const char *names;
    } options[] = {
        {call->lengths[0] || call->allowed, TAKES_GRAMMAR, "--length and --allowed"},
        {call->labelled, TAKES_LABELLED, "--labelled"},
        {call->unlabelled, TAKES_UNLABELLED, "--unlabelled"},
        {call->data_options.targets, TAKES_TARGETS, "--targets"},
        {call->noise > 0, TAKES_NOISE, "--noise"},
        {call->false_alarms > 0, TAKES_FALSE_ALARMS, "--false-alarms"},
        {call->side, TAKES_SIDE, "--side"},
        {call->mirror || call->stack_choice || call->guesses, TAKES_COACHING,
         "--mirror, --stack and --guesses"},
        {call->reject != 0 || call->reject_to != 0, TAKES_CLASSES, "--reject and --reject-to"},
        {call->layer || call->format, TAKES_CLASSES, "--layer and --format"},
        {evaluates && (call->train_options.loss || call->curve_path || call->mistakes),
         TAKES_CLASSES, "--loss, --curve and --mistakes"},
    };
    const unsigned plain = TAKES_LABELLED | TAKES_UNLABELLED | TAKES_TARGETS | TAKES_CLASSES;
    const unsigned takes = call->job ? call->job->takes : plain;
    for (size_t i = 0; i < COUNT(options); i++) {
        if (options[i].is_given && !(takes & options[i].needs))
            return wrong_call(call, "%s%s has no use for %s",
                              call->job ? "the " : "a plain network",
                              call->job ? call->job->name : "", options[i].names);
    }
    if ((call->maps || call->side || call->stack_choice) && call->network)
        return wrong_call(call, "--maps, --side and --stack design a job's new network");
    return SUCCESS;
}

static outcome follow_model(struct call *call)
{
    const char *name = call->network_info.job;
    if (name && call->segment && !call->network_info.classes)
        return wrong_call(call, "--segment takes a classifier of single characters, not a %s",
                          name);
    call->job = call->segment ? &reader_job : name ? job_named(name) : nullptr;
    if (name && !call->job)
        return failure("%s is for the job '%s', which this version of convae does not have",
                       call->operands[0], name);
    return check_options(call);
}

const struct job *job_for_name(const char *name)
{
    /* As with built-in networks, a file wins over the name, and a folder does not. */
    struct stat facts;
    return stat(name, &facts) != 0 || S_ISDIR(facts.st_mode) ? job_named(name) : nullptr;
}

outcome job_open_net(struct call *call)
{
    call->job = job_for_name(call->operands[0]);
    if (call->job)
        return check_options(call);
    TRY(call_open_net(call));
    return follow_model(call);
}

outcome job_open_model(struct call *call)
{
    TRY(call_open_model(call));
    return follow_model(call);
}
