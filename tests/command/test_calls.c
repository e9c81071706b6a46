/* The command's help, and what it does with calls that are wrong or cannot succeed. */
#include "support/command.h"

#include <string.h>
#include <unistd.h>

#define TRAIN "train classifier.net digits -o never "

struct refusal {
    const char *words, *message;
};

static const struct refusal wrong_calls[] = {
    {"", "Usage:"},
    {"fit", "'fit' is not a verb"},
    {"train lenet5", "train needs NET DATA"},
    {"train lenet5 digits", "-o must name"},
    {"info lenet5 extra", "'extra' is one argument too many"},
    {"info --colour", "--colour is not an option"},
    {"info -x", "-x is not an option"},
    {"info --json=yes", "--json takes no value"},
    {"info --threads", "--threads needs a value"},
    {"info --threads 0", "not '0'"},
    {"info --threads 4294967296", "not '4294967296'"},
    {"info --seed 1", "info has no use for --seed"},
    {"eval model digits --epochs 1", "eval has no use for --epochs"},
    {"eval model digits --reject-to 500", "from 0 to 100, not 500"},
    {"pretrain lenet5 digits -o never --labelled 10", "pretrain has no use for --labelled"},
    {"bench lenet5 fit", "train or predict, not 'fit'"},
    {TRAIN "--epochs 1.5", "--epochs takes a whole number"},
    {TRAIN "--epochs ' 1'", "--epochs takes a whole number"},
    {TRAIN "--steps -1", "--steps takes a whole number"},
    {TRAIN "--seed 18446744073709551616", "--seed takes a whole number"},
    {TRAIN "--lr 0", "--lr takes a number above 0"},
    {TRAIN "--lr nan", "--lr takes a number above 0"},
    {TRAIN "--lr 1e999", "--lr takes a number above 0"},
    {TRAIN "--lr 0,1", "--lr takes a number above 0"},
    {TRAIN "--minutes 5m", "--minutes takes a number above 0"},
    {TRAIN "--weight-decay -1", "--weight-decay takes a number from 0"},
    {TRAIN "--validation 1", "below 1"},
    {TRAIN "--labels ''", "--labels takes FILE"},
    {TRAIN "--optimizer adam", "sgd|adamw"},
    {TRAIN "--epochs 1 --minutes 1", "only one of"},
    {TRAIN "--unlabelled digits", "give --unlabelled to pretrain"},
    {"train lenet5 classifier.net -o ./classifier.net", "would overwrite the input"},
    {"train classifier.net digits -o classifier.net", "would overwrite the input"},
    {"train lenet5 digits -o digits/train-images-idx3-ubyte", "would overwrite the input"},
    {"train lenet5 digits -o digits/train-labels-idx1-ubyte", "would overwrite the input"},
    {"info reader", "reader is a job"},
};

static const struct refusal failures[] = {
    {"info absent.net", "absent.net"},
    {"eval classifier.net digits", "classifier.net"},
    {"train lenet5 absent -o never", "absent"},
    /* The data's paths are checked before the network is made. */
    {"train no.net absent -o never", "open absent"},
    {"train no.net digits --labels absent -o never", "open absent"},
    {"pretrain no.net digits --unlabelled absent -o never", "open absent"},
    {"train denoiser digits --noise 25 --batch 2000000000 -o never", "batch of 2000000000"},
    {"train classifier digits --batch 2000000000 -o never", "batch of 2000000000"},
    {"train inspector unlabelled --batch 2000000000 -o never", "batch of 2000000000"},
    {"train inspector unlabelled --maps 512 -o never", "the inspector with 512 maps: layer"},
    {"train inspector unlabelled --side 7 -o never", "at least 8, not 7"},
    {"bench vgg-small train --batch 1000 --memory 4M", "a batch of 1000 needs"},
    {"train lenet5 digits --labelled 2001 -o never", "2001"},
    {"pretrain lenet5 digits --stages c9 -o never", "c9"},
    {"train lenet5 digits -o absent/model", "absent/model"},
    {"pretrain lenet5 digits -o digits/..", "digits/.."},
    {"info >/dev/full", "cannot write to standard output"},
    {"--help >/dev/full", "cannot write to standard output"},
    {"info \"$(printf 'a\\033[2Jb')\"", "[2Jb"},
};

static void assert_refused(const struct refusal *refusal, int status)
{
    command_run(refusal->words, status);
    assert_says("err", refusal->message);
    ck_assert_ptr_null(strchr(text_of("err"), '\033'));
    ck_assert_ptr_null(strstr(text_of("err"), "epoch 1"));
    ck_assert_str_eq(text_of("out"), "");
    ck_assert_int_ne(access("never", F_OK), 0);
}

START_TEST(a_wrong_call_gives_status_2)
{
    assert_refused(&wrong_calls[_i], 2);
}
END_TEST

START_TEST(a_failure_gives_status_1_before_any_training)
{
    shell("ln -s digits/t10k-images-idx3-ubyte unlabelled");
    assert_refused(&failures[_i], 1);
}
END_TEST

static const struct {
    const char *verb, *own_option, *foreign_option;
} pages[] = {
    {"pretrain", "--stages", "--labelled"}, {"train", "--labelled", "--stages"},
    {"eval", "--loss", "--output"},         {"predict", "--layer", "--seed"},
    {"draw", "--output", "--batch"},        {"bench", "--seconds", "--epochs"},
    {"info", "--threads", "--seed"},
};

START_TEST(each_verb_has_help_with_its_own_options)
{
    char words[64];
    snprintf(words, sizeof words, "convae %s ", pages[_i].verb);
    command_run("--help", 0);
    assert_says("out", words);

    snprintf(words, sizeof words, "%s --help", pages[_i].verb);
    command_run(words, 0);
    assert_says("out", "Examples:");
    assert_says("out", pages[_i].own_option);
    ck_assert_ptr_null(strstr(text_of("out"), pages[_i].foreign_option));
}
END_TEST

START_TEST(info_describes_the_library)
{
    const json_t *info = command_json("info --threads 3");
    ck_assert_str_eq(json_string_value(json_object_get(info, "version")), convae_version());
    ck_assert_double_eq(json_field(info, "threads"), 3);
    const bool narrow = json_is_true(json_object_get(info, "blas_is_narrow"));
    command_run("info", 0);
    assert_says("out", "OpenBLAS");
    ck_assert_int_eq(strstr(text_of("out"), "narrower") != nullptr, narrow);
}
END_TEST

START_TEST(info_counts_lenet5_as_its_paper_does)
{
    const json_t *info = command_json("info lenet5");
    ck_assert_double_eq(json_field(info, "parameters"), 60000);
    ck_assert_double_eq(json_field(info, "connections"), 340908);
    const json_t *first = json_array_get(json_object_get(info, "layers"), 0);
    ck_assert_double_eq(json_field(first, "parameters"), 156);
    command_run("info -- lenet5", 0);
    assert_says("out", "60,000 trainable parameters, 340,908 connections");
}
END_TEST

static const char *const benches[] = {
    "classifier.net train",
    "classifier.net predict",
    "autoencoder.net train",
    "regressor.net train",
};

START_TEST(bench_shows_each_step)
{
    const json_t *result = command_json("bench lenet5 train --batch 3 --seconds 0.01 --layers");
    const json_t *steps = json_object_get(result, "steps");
    const json_t *first_layer = json_array_get(steps, 2);
    ck_assert_str_eq(json_string_value(json_object_get(first_layer, "layer")), "c1");
    ck_assert_double_gt(json_field(first_layer, "peak_percent"), 0);
    const json_t *last = json_array_get(steps, json_array_size(steps) - 1);
    ck_assert_str_eq(json_string_value(json_object_get(last, "pass")), "update");
    command_run("bench lenet5 predict --seconds 0.01 --layers", 0);
    assert_says("out", "subsample");
}
END_TEST

START_TEST(bench_gives_long_names_whole)
{
#define LONG_NAME "畳み込み畳み込み畳み込み"
    write_text("named.net", "input 4; dense 2 name=" LONG_NAME);
    const json_t *result = command_json("bench named.net predict --seconds 0.01 --layers");
    bool is_listed = false;
    const json_t *steps = json_object_get(result, "steps");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *layer = json_object_get(json_array_get(steps, i), "layer");
        is_listed |= strcmp(json_string_value(layer), LONG_NAME) == 0;
    }
    ck_assert(is_listed);
}
END_TEST

START_TEST(bench_times_any_kind_of_network)
{
    write_text("regressor.net", "input 2x3x4; dense 5");
    char words[128];
    snprintf(words, sizeof words, "bench %s --batch 3 --seconds 0.01", benches[_i]);
    const json_t *result = command_json(words);
    ck_assert_double_gt(json_field(result, "fastest_ms"), 0);
    ck_assert_double_ge(json_field(result, "ms"), json_field(result, "fastest_ms"));
    ck_assert_double_ge(json_field(result, "calls"), 3);
    ck_assert_double_eq(json_field(result, "batch"), 3);
}
END_TEST

void add_tests(TCase *tests)
{
    use_command(tests);
    tcase_add_loop_test(tests, a_wrong_call_gives_status_2, 0, COUNT_OF(wrong_calls));
    tcase_add_loop_test(tests, a_failure_gives_status_1_before_any_training, 0, COUNT_OF(failures));
    tcase_add_loop_test(tests, each_verb_has_help_with_its_own_options, 0, COUNT_OF(pages));
    tcase_add_test(tests, info_describes_the_library);
    tcase_add_test(tests, info_counts_lenet5_as_its_paper_does);
    tcase_add_test(tests, bench_shows_each_step);
    tcase_add_test(tests, bench_gives_long_names_whole);
    tcase_add_loop_test(tests, bench_times_any_kind_of_network, 0, COUNT_OF(benches));
}
