/* Finding the job that a call is for. */
#include "jobs.h"

#include "output.h"

#include <strings.h>
#include <sys/stat.h>

static const struct job *const jobs[] = {&reader_job};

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
    const bool reads = call->job == &reader_job;
    if (call->reader_options.maps && (!reads || call->network))
        return wrong_call(call, "--maps sizes a new reader");
    if (!reads && (call->lengths[0] || call->allowed))
        return wrong_call(call, "--length and --allowed are for a reader, or for --segment");
    if (reads && (call->unlabelled || call->data_options.targets || call->reject > 0))
        return wrong_call(call, "a reader has no use for --unlabelled, --targets or --reject");
    return SUCCESS;
}

static outcome follow_model(struct call *call)
{
    const char *name = call->network_info.job;
    if (name && call->segment)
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
