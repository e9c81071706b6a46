/* The pages of --help, drawn from the tables of verbs and options. */
#include "help.h"

#include "jobs.h"
#include "options.h"

enum {
    HELP_COLUMN = 25
};

static void explain_operands(FILE *stream)
{
    fputs("\nNET is a description file, a model, or a built-in network:", stream);
    for (size_t i = 0; convae_builtin_name(i); i++)
        fprintf(stream, "%s %s", i ? "," : "", convae_builtin_name(i));
    fputs(".\nFor train it may also be a ready-made job:", stream);
    for (size_t i = 0; job_name(i); i++)
        fprintf(stream, "%s %s", i ? "," : "", job_name(i));
    fputs(".\nMODEL is a safetensors file. DATA is an IDX, CIFAR-10, .npy, CSV or image file, or a "
          "folder\n"
          "whose train split is for pretrain and train, and test split for eval and predict.\n\n",
          stream);
}

void help_overview(FILE *stream, const struct verb *const *verbs, size_t count)
{
    fputs("Train and run convolutional networks and auto-encoders on the CPU.\n\nUsage:\n", stream);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "  convae %s %s\n      %s.\n", verbs[i]->name, verbs[i]->usage,
                verbs[i]->summary);
    explain_operands(stream);
    fputs("Examples:\n"
          "  convae pretrain lenet5 mnist/ -o stack.safetensors\n"
          "  convae train stack.safetensors mnist/ --labelled 1000 -o model.safetensors\n"
          "  convae eval model.safetensors mnist/\n\n"
          "'convae VERB --help' lists a verb's options, and 'convae --version' the version.\n"
          "The exit status is 0, 1 after a failure, or 2 after a wrong call.\n",
          stream);
}

static void print_option(const struct command_option *option)
{
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
    width += printf("--%s", option->name);
    if (option->placeholder)
        width += printf(" %s", option->placeholder);
    if (width + 2 > HELP_COLUMN) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

void help_verb(const struct verb *verb)
{
    printf("%s.\n\nUsage: convae %s %s [OPTION...]\n", verb->summary, verb->name, verb->usage);
    explain_operands(stdout);
    puts("Options:");
    for (const struct command_option *option = command_options; option->name; option++)
        if (option->verbs & verb->bit)
            print_option(option);
    printf("\nExamples:\n%s", verb->examples);
}
