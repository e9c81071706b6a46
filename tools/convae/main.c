/* The convae command: finds the verb, reads its options and runs it. */
#include "help.h"
#include "options.h"
#include "output.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

static const struct verb *const verbs[] = {
    &pretrain_verb, &train_verb, &eval_verb, &predict_verb, &slide_verb,
    &draw_verb,     &bench_verb, &info_verb, &export_verb,  &import_verb,
};

static outcome find_verb(struct call *call, const char *name)
{
    for (size_t i = 0; i < COUNT(verbs); i++) {
        if (strcmp(name, verbs[i]->name) == 0) {
            call->verb = verbs[i];
            return SUCCESS;
        }
    }
    return wrong_call(call, "'%s' is not a verb", name);
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static outcome run(struct call *call, int count, char **words)
{
    if (count < 2) {
        help_overview(stderr, verbs, COUNT(verbs));
        return WRONG_CALL;
    }
    if (strcmp(words[1], "--version") == 0) {
        printf("convae %s\n", convae_version());
        return SUCCESS;
    }
    call->help = asks_for_help(words[1]);
    if (call->help && count == 2) {
        help_overview(stdout, verbs, COUNT(verbs));
        return SUCCESS;
    }
    const int verb_at = call->help ? 2 : 1;
    TRY(find_verb(call, words[verb_at]));
    TRY(options_parse(call, count - verb_at, words + verb_at));
    if (call->help) {
        help_verb(call->verb);
        return SUCCESS;
    }
    TRY(call_open_context(call));
    return call->verb->run(call);
}

int main(int count, char **words)
{
    /* These would end a training run without a word. As failed writes, they are reported. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    struct call call;
    call_begin(&call);
    outcome result = run(&call, count, words);
    if (result == SUCCESS)
        result = output_flush();
    call_close(&call);
    return (int)result;
}
