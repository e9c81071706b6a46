/* The table of options, and the reading of a command line by it. */
#include "options.h"

#include "output.h"
#include "values.h"

#include <getopt.h>

#define AT(member) offsetof(struct call, member)
#define TRAINING (PRETRAIN | TRAIN)

/* A choice lists its words in the order of the library's enum. */
/* clang-format off */
const struct command_option command_options[] = {
    {"output", "FILE", TRAINING | PREDICT | DRAW | SLIDE | CONVERT, TEXT, AT(output),
     "The file to write, or the folder for a job's images", 'o'},
    {"layer", "NAME", PREDICT | DRAW, TEXT, AT(layer), "A layer, as 'convae info' names it", 0},
    {"format", "npy|libsvm", PREDICT, CHOICE, AT(format),
     "How -o is written (default: npy). libsvm has the labels too", 0},
    {"samples", "N", DRAW, LARGE_COUNT, AT(samples), "How many of DATA's samples to show", 0},
    {"curve", "OUT.png", TRAINING | EVAL, TEXT, AT(curve_path),
     "Draw the learning curve or, in eval, error against rejection", 0},
    {"report", "OUT.html", TRAIN | EVAL, TEXT, AT(html),
     "Write a web page of curves, results and filters", 0},
    {"mistakes", "OUT.png", EVAL, TEXT, AT(mistakes), "Draw the mistaken samples", 0},
    {"reject", "GAP", EVAL | PREDICT, POSITIVE, AT(reject),
     "Reject samples whose two best outputs are closer than this", 0},
    {"reject-to", "PERCENT", EVAL, AMOUNT, AT(reject_to),
     "Or find the gap that leaves this error", 0},

    {"split", "train|test", EVAL | PREDICT | DRAW, CHOICE, AT(split),
     "The part to take of a folder that has both (default: test)", 0},
    {"labels", "FILE", TRAIN | EVAL | PREDICT, TEXT, AT(data_options.labels),
     "An array of labels, or a CSV file of image names and labels", 0},
    {"targets", "DATA", TRAIN | EVAL | DRAW, TEXT, AT(data_options.targets),
     "The output wanted for each sample", 0},
    {"labelled", "N", TRAIN, LARGE_COUNT, AT(labelled),
     "Use the labels of only N samples, drawn evenly over the classes", 0},
    {"unlabelled", "DATA", TRAINING, TEXT, AT(unlabelled), "More images, without labels", 0},

    {"stages", "NAMES", PRETRAIN, TEXT, AT(stack_options.stages),
     "The layers to pre-train: names with commas, or 'all'", 0},
    {"corruption", "none|binomial|gaussian", PRETRAIN, CHOICE, AT(stack_options.noise),
     "The noise that each auto-encoder learns to remove", 0},
    {"corruption-amount", "X", PRETRAIN, STRENGTH, AT(stack_options.noise_amount),
     "The share of values zeroed, or the standard deviation", 0},
    {"untied", nullptr, PRETRAIN, FLAG, AT(untied),
     "Give each decoder weights of its own", 0},
    {"keep-scale", nullptr, PRETRAIN, FLAG, AT(keep_scale),
     "Do not rescale trained layers to unit variance", 0},
    {"unroll", nullptr, PRETRAIN, FLAG, AT(unroll),
     "Write the stack as one deep auto-encoder, for train to fine-tune", 0},

    {"epochs", "N", TRAINING, LARGE_COUNT, AT(train_options.epochs),
     "Pass over the data N times", 0},
    {"steps", "N", TRAINING, LARGE_COUNT, AT(train_options.steps), "Or take N steps", 0},
    {"minutes", "X", TRAINING, POSITIVE, AT(train_options.minutes),
     "Or let the whole call take X minutes", 0},
    {"batch", "N", TRAINING | BENCH, SMALL_COUNT, AT(train_options.batch),
     "Samples in a batch", 0},
    {"optimizer", "sgd|adamw|muon|sdlm", TRAINING, CHOICE, AT(train_options.optimizer),
     "sgd has no momentum or decay unless they are asked for", 0},
    {"lr", "X", TRAINING, POSITIVE, AT(train_options.learning_rate),
     "The learning rate, at the schedule's peak", 0},
    {"momentum", "X", TRAINING, FRACTION, AT(train_options.momentum),
     "From 0 to below 1", 0},
    {"weight-decay", "X", TRAINING, AMOUNT, AT(train_options.weight_decay), "0 turns it off", 0},
    {"schedule", "constant|annealed|one-cycle|stepped", TRAINING, CHOICE, AT(train_options.schedule),
     "How the learning rate changes", 0},
    {"loss", "cross-entropy|map|mle|mse|l1|bce", TRAINING | EVAL, CHOICE, AT(train_options.loss),
     "By default, the one that suits the last layer", 0},
    {"label-smoothing", "X", TRAIN, AMOUNT, AT(train_options.label_smoothing),
     "The share of each label to spread over all classes", 0},
    {"augment", "none|shift|affine", TRAINING, CHOICE, AT(train_options.augment),
     "Random distortions of the images", 0},
    {"shift", "X", TRAINING, AMOUNT, AT(train_options.shift),
     "Or your own: shift by up to this share of a side", 0},
    {"rotation", "DEGREES", TRAINING, AMOUNT, AT(train_options.rotation),
     "Turn by up to this angle", 0},
    {"scale", "X", TRAINING, AMOUNT, AT(train_options.scale),
     "Enlarge or shrink by up to this share", 0},
    {"squeeze", "X", TRAINING, AMOUNT, AT(train_options.squeeze),
     "Widen and flatten, or the reverse, by up to this share", 0},
    {"shear", "X", TRAINING, AMOUNT, AT(train_options.shear),
     "Slant by up to this many columns a row", 0},
    {"validation", "FRACTION", TRAINING, FRACTION, AT(train_options.validation),
     "The share held out to pick the best weights by, or 0", 0},
    {"checkpoint", "FILE", TRAINING, TEXT, AT(train_options.checkpoint),
     "Where the run is saved, and resumed from (default: MODEL.checkpoint)", 0},
    {"checkpoint-seconds", "X", TRAINING, POSITIVE, AT(train_options.checkpoint_seconds),
     "How often (default: from 1 to 300, as the run grows)", 0},
    {"no-checkpoint", nullptr, TRAINING, FLAG, AT(no_checkpoint), "Neither save nor resume", 0},

    {"maps", "N", TRAIN, SMALL_COUNT, AT(maps),
     "The size of a job's new network, as the maps of its first layers", 0},
    {"side", "N", TRAIN, SMALL_COUNT, AT(side),
     "The size to which the classifier or the inspector shrinks images", 0},
    {"mirror", "yes|no", TRAIN, CHOICE, AT(mirror),
     "Whether a mirrored image keeps its class (default: worked out)", 0},
    {"stack", "yes|no", TRAIN, CHOICE, AT(stack_choice),
     "Whether the classifier starts from auto-encoders", 0},
    {"guesses", "yes|no", TRAIN, CHOICE, AT(guesses),
     "Whether it learns from its guesses at unlabelled images", 0},
    {"noise", "SIGMA", TRAIN | EVAL, POSITIVE, AT(noise),
     "Gaussian noise for the denoiser to add, on a scale of 0 to 255", 0},
    {"false-alarms", "FRACTION", TRAIN, POSITIVE, AT(false_alarms),
     "The share of good images that the inspector may flag (default: 0.05)", 0},
    {"segment", nullptr, EVAL | PREDICT, FLAG, AT(segment),
     "Read strings with a classifier of single characters", 0},
    {"length", "N[-M]", EVAL | PREDICT, COUNT_RANGE, AT(lengths),
     "Read only strings of so many characters", 0},
    {"allowed", "FILE", EVAL | PREDICT, TEXT, AT(allowed),
     "Read only the strings in this file, one to a line", 0},
    {"width", "N", SLIDE, SMALL_COUNT, AT(width), "Columns of the larger image", 0},
    {"height", "N", SLIDE, SMALL_COUNT, AT(height), "Its rows; by default, those of NET", 0},

    {"seconds", "X", BENCH, POSITIVE, AT(seconds), "How long to run (default: 1)", 0},
    {"layers", nullptr, BENCH, FLAG, AT(layers), "Show where the time goes, step by step", 0},
    {"seed", "N", TRAINING | EVAL | BENCH | SLIDE, SEED, AT(train_options.seed),
     "Decides every random number (default: 0)", 0},
    {"memory", "SIZE", TRAINING | EVAL | PREDICT | DRAW | BENCH, SIZE, AT(context_options.memory),
     "A cap such as 512M. Data beyond it streams from disk", 0},
    {"threads", "N", EVERY_VERB, SMALL_COUNT, AT(context_options.threads),
     "By default, one for each CPU", 0},
    {"json", nullptr, EVERY_VERB, FLAG, AT(json), "Print results as JSON", 0},
    {"help", nullptr, EVERY_VERB, FLAG, AT(help), "Show this help", 'h'},
    {0},
};
/* clang-format on */

enum {
    OPTIONS = COUNT(command_options) - 1,
    OPERAND = 1,          /* What getopt_long returns for a word that is no option. */
    FIRST_LONG_CODE = 256 /* Past every letter. */
};

/* The table as getopt_long wants it. */
struct syntax {
    struct option names[OPTIONS + 1];
    char letters[2 * OPTIONS + 3];
};

static void describe_syntax(struct syntax *syntax)
{
    /* '-' returns operands in their place, and ':' leaves the messages to us. */
    *syntax = (struct syntax){.letters = "-:"};
    char *letter = syntax->letters + 2;
    for (int i = 0; i < OPTIONS; i++) {
        const struct command_option *option = &command_options[i];
        const int argument = option->placeholder ? required_argument : no_argument;
        syntax->names[i] = (struct option){option->name, argument, nullptr, FIRST_LONG_CODE + i};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && option->placeholder)
            *letter++ = ':';
    }
}

static const struct command_option *option_for(int code)
{
    for (int i = 0; code && i < OPTIONS; i++)
        if (code == FIRST_LONG_CODE + i || code == command_options[i].letter)
            return &command_options[i];
    return nullptr;
}

static outcome refuse_option(const struct call *call, const char *word)
{
    const struct command_option *option = option_for(optopt);
    if (option && option->placeholder)
        return wrong_call(call, "--%s needs a value: %s", option->name, option->placeholder);
    if (option)
        return wrong_call(call, "--%s takes no value", option->name);
    if (optopt)
        return wrong_call(call, "-%c is not an option", optopt);
    return wrong_call(call, "%s is not an option", word);
}

static outcome take_option(struct call *call, const struct command_option *option, const char *text)
{
    if (!(option->verbs & call->verb->bit))
        return wrong_call(call, "%s has no use for --%s", call->verb->name, option->name);
    if (!value_store(option, text, (char *)call + option->field))
        return wrong_call(call, "--%s takes %s, not '%s'", option->name, value_rule(option), text);
    return SUCCESS;
}

static outcome take_operand(struct call *call, const char *word)
{
    for (size_t i = 0; i < call->verb->most_operands; i++) {
        if (!call->operands[i]) {
            call->operands[i] = word;
            return SUCCESS;
        }
    }
    return wrong_call(call, "'%s' is one argument too many for %s %s", word, call->verb->name,
                      call->verb->usage);
}

static outcome check_whole(const struct call *call)
{
    const struct verb *verb = call->verb;
    if (verb->least_operands && !call->operands[verb->least_operands - 1])
        return wrong_call(call, "%s needs %s", verb->name, verb->usage);
    const convae_train_options *train = &call->train_options;
    if ((train->epochs > 0) + (train->steps > 0) + (train->minutes > 0) > 1)
        return wrong_call(call, "give only one of --epochs, --steps and --minutes");
    return SUCCESS;
}

outcome options_parse(struct call *call, int count, char **words)
{
    struct syntax syntax;
    describe_syntax(&syntax);
    for (int code;
         (code = getopt_long(count, words, syntax.letters, syntax.names, nullptr)) != -1;) {
        const struct command_option *option = option_for(code);
        if (code == OPERAND)
            TRY(take_operand(call, optarg));
        else if (option)
            TRY(take_option(call, option, optarg));
        else
            return refuse_option(call, words[optind - 1]);
    }
    for (int i = optind; i < count; i++) /* Those after "--". */
        TRY(take_operand(call, words[i]));
    return call->help ? SUCCESS : check_whole(call);
}
