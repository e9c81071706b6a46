/* MODEL.checkpoint resumes a run, and MODEL.partial is the model as an interruption found it. */
#include "checkpoint.h"

#include "output.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool exists(const char *path)
{
    return path && access(path, F_OK) == 0;
}

/* A pipe, a device or an open descriptor has no folder in which files would belong. */
static bool is_plain_file(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return true;
    return S_ISREG(facts.st_mode) && !same_file(path, "/dev/stdout") &&
           strncmp(path, "/dev/fd/", strlen("/dev/fd/")) != 0 &&
           strncmp(path, "/proc/", strlen("/proc/")) != 0;
}

static outcome name_beside(const char *model, const char *suffix, char **path)
{
    if (asprintf(path, "%s%s", model, suffix) >= 0)
        return SUCCESS;
    *path = nullptr;
    return failure("out of memory");
}

outcome checkpoint_choose(struct call *call)
{
    convae_train_options *options = &call->train_options;
    if (call->no_checkpoint && (options->checkpoint || options->checkpoint_seconds > 0))
        return wrong_call(call, "--no-checkpoint contradicts the other options for checkpoints");
    if (call->no_checkpoint || !is_plain_file(call->output))
        return SUCCESS;
    TRY(name_beside(call->output, ".partial", &call->partial));
    if (!options->checkpoint) {
        TRY(name_beside(call->output, ".checkpoint", &call->usual_checkpoint));
        options->checkpoint = call->usual_checkpoint;
    }
    /* An interruption leaves a model and a checkpoint. Anything else there is the user's own. */
    call->owns_partial = !exists(call->partial) ||
                         (exists(options->checkpoint) && call_finds_model(call, call->partial) &&
                          !same_file(call->partial, call->operands[0]));
    return SUCCESS;
}

void checkpoint_begin_writing(struct call *call)
{
    struct stat model;
    call->usual_mask = umask(0077);
    const bool has_model = stat(call->output, &model) == 0 && S_ISREG(model.st_mode);
    umask(call->usual_mask | (has_model ? ~model.st_mode & 0077 : 0));
}

void checkpoint_end_writing(const struct call *call)
{
    umask(call->usual_mask);
}

outcome checkpoint_leave(const struct call *call, bool is_trained)
{
    const char *checkpoint = call->train_options.checkpoint;
    if (!exists(checkpoint))
        return failure("interrupted; nothing was written to %s", call->output);
    if (is_trained && call->network && call->owns_partial &&
        !same_file(call->partial, checkpoint) &&
        checked(convae_network_save(call->network, call->partial)) == SUCCESS)
        remark("the model as it stands is in %s", call->partial);
    return failure("interrupted; the same command resumes from %s", checkpoint);
}

/* Two names can turn out to be one file only once it exists. */
static void remove_unless_output(const struct call *call, const char *path)
{
    const char *const outputs[] = {call->output, call->curve_path, call->html};
    for (size_t i = 0; i < COUNT(outputs); i++) {
        if (same_file(path, outputs[i]))
            return;
    }
    if (unlink(path) != 0 && errno != ENOENT)
        remark("cannot delete %s: %s", path, strerror(errno));
}

void checkpoint_remove(const struct call *call)
{
    if (call->owns_partial)
        remove_unless_output(call, call->partial);
    if (call->train_options.checkpoint)
        remove_unless_output(call, call->train_options.checkpoint);
}
