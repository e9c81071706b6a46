/* The command's verbs from end to end, on generated digits. */
#include "support/command.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define BRIEFLY "classifier.net digits --steps 4 "

START_TEST(a_stack_initialises_a_classifier_that_learns)
{
    const json_t *result = command_json("pretrain classifier.net digits --steps 150 -o stack");
    const json_t *stage = json_array_get(json_object_get(result, "stages"), 0);
    ck_assert_double_lt(json_field(stage, "loss_after"), json_field(stage, "loss_before"));

    result = command_json("train stack digits --labelled 500 --steps 400 --augment none -o model");
    ck_assert_double_eq(json_field(result, "samples"), 500);
    ck_assert_double_eq(json_field(result, "steps"), 400);
    assert_says("err", "epoch");
    ck_assert_ptr_null(strpbrk(text_of("err"), "\r\033"));

    result = command_json("eval model digits");
    ck_assert_double_eq(json_field(result, "samples"), 500);
    ck_assert_double_lt(json_field(result, "error_percent"), 10);
}
END_TEST

START_TEST(predict_makes_the_mistakes_that_eval_counts)
{
    command_run("train classifier.net digits --steps 20 -o model", 0);
    const double error_percent = json_field(command_json("eval model digits"), "error_percent");
    ck_assert_double_gt(error_percent, 0);
    command_run("predict model digits >classes", 0);
    command_run("predict model digits --json", 0);

    FILE *objects = fopen("out", "r");
    const char *line = text_of("classes");
    int mistakes = 0;
    for (int sample = 0; sample < 500; sample++, line += 2) {
        json_t *object = json_loadf(objects, JSON_DISABLE_EOF_CHECK, nullptr);
        ck_assert_double_eq(json_field(object, "class"), *line - '0');
        ck_assert_double_ge(json_field(object, "confidence"), 0.1);
        mistakes += *line - '0' != sample % 10;
        json_decref(object);
    }
    fclose(objects);
    ck_assert_str_eq(line, "");
    ck_assert_double_eq_tol(100.0 * mistakes / 500, error_percent, 1e-4);
}
END_TEST

/* The header of a .npy file, after its binary preamble. */
static void assert_npy_shape(const char *path, const char *shape)
{
    ck_assert_msg(strstr(text_of(path) + 10, shape), "%s is not of shape %s", path, shape);
}

START_TEST(predict_writes_any_layer)
{
    command_run("train " BRIEFLY "-o model", 0);
    command_run("predict model digits -o y.npy", 0);
    assert_npy_shape("y.npy", "(500, 10)");
    command_run("predict model digits --layer p -o y.npy", 0);
    assert_npy_shape("y.npy", "(500, 8, 6, 6)");
    command_run("predict model digits --layer P -o other-case.npy", 0);
    shell("cmp y.npy other-case.npy");
    command_run("predict model digits --layer input -o y.npy", 0);
    assert_npy_shape("y.npy", "(500, 1, 28, 28)");
    command_run("predict model digits --layer q -o y.npy", 1);
    assert_says("err", "no layer named 'q'");
}
END_TEST

START_TEST(an_autoencoder_takes_more_images_or_targets)
{
    const json_t *result = command_json("train autoencoder.net digits --steps 4 -o model "
                                        "--unlabelled digits/t10k-images-idx3-ubyte");
    ck_assert_double_eq(json_field(result, "samples"), 2500);
    result = command_json("eval model digits");
    ck_assert_double_gt(json_field(result, "loss"), 0);
    ck_assert_ptr_null(json_object_get(result, "error_percent"));

    command_run("predict model digits", 2);
    const double loss = json_field(result, "loss");
    result = command_json("eval model digits --targets digits/t10k-images-idx3-ubyte");
    ck_assert_double_eq_tol(json_field(result, "loss"), loss, 1e-6 * loss);
    command_run("predict model digits -o y.npy", 0);
    result = command_json("eval model digits --targets y.npy");
    ck_assert_double_gt(fabs(json_field(result, "loss") - loss), 0.01 * loss);
}
END_TEST

START_TEST(eval_and_predict_reject_alike)
{
    command_run("train classifier.net digits --steps 20 -o model", 0);
    const json_t *result = command_json("eval model digits --reject 0.1");
    const double percent = json_field(json_object_get(result, "rejection"), "rejected_percent");
    ck_assert(percent > 0 && percent < 100);
    double right = 0;
    for (size_t i = 0; i < 10; i++)
        right += json_number_value(
            json_array_get(json_array_get(json_object_get(result, "confusion"), i), i));
    ck_assert_double_eq_tol(100 - right / 5, json_field(result, "error_percent"), 1e-6);

    command_run("predict model digits --reject 0.1", 0);
    double rejected = 0;
    for (const char *at = text_of("out"); (at = strstr(at, "(rejected)")); at++)
        rejected++;
    ck_assert_double_eq_tol(rejected / 5, percent, 1e-6);
}
END_TEST

START_TEST(libsvm_files_hold_the_labels_and_the_values_of_npy_files)
{
    command_run("pretrain " BRIEFLY "-o stack", 0);
    command_run("predict stack digits --layer p", 2);
    assert_says("err", "-o must name");
    command_run("predict stack digits --split train --layer p -o codes.npy", 0);
    command_run(
        "predict stack digits --split train --layer p --format libsvm -o /dev/stdout >codes.txt",
        0);
    FILE *array = fopen("codes.npy", "rb"), *text = fopen("codes.txt", "r");
    ck_assert(array && text);
    ck_assert_int_eq(fseek(array, 128, SEEK_SET), 0);
    static char line[1 << 14];
    for (long sample = 0; sample < 2000; sample++) {
        float wanted[8 * 6 * 6], got[8 * 6 * 6] = {};
        ck_assert_uint_eq(fread(wanted, sizeof wanted, 1, array), 1);
        char *at = fgets(line, sizeof line, text);
        ck_assert_ptr_nonnull(at);
        bool same = strtol(at, &at, 10) == sample % 10;
        while (*at == ' ') {
            const long index = strtol(at, &at, 10);
            if (index < 1 || index > (long)COUNT_OF(got))
                ck_abort_msg("line %ld has the index %ld", sample + 1, index);
            got[index - 1] = strtof(at + 1, &at);
        }
        for (size_t i = 0; i < COUNT_OF(got); i++)
            same &= got[i] == wanted[i];
        ck_assert_msg(same && *at == '\n', "line %ld differs", sample + 1);
    }
    ck_assert_int_eq(fgetc(text), EOF);
    fclose(text);
    fclose(array);
}
END_TEST

START_TEST(an_unrolled_stack_is_fine_tuned)
{
    command_run("pretrain " BRIEFLY "--unroll -o deep", 0);
    const double before = json_field(command_json("eval deep digits"), "loss");
    command_run("train deep digits --steps 30 -o deep", 0);
    ck_assert_double_lt(json_field(command_json("eval deep digits"), "loss"), before);
}
END_TEST

START_TEST(labels_can_come_from_a_file)
{
    shell("cp digits/train-images-idx3-ubyte x && cp digits/train-labels-idx1-ubyte y");
    command_run("train classifier.net x --steps 4 -o model", 1);
    command_run("train classifier.net x --labels y --steps 4 -o model", 0);
    command_run("train " BRIEFLY "-o same", 0);
    shell("cmp model same");
}
END_TEST

START_TEST(a_seed_gives_one_model_at_any_thread_count)
{
    command_run("train " BRIEFLY "--seed 5 --threads 1 -o model", 0);
    command_run("train " BRIEFLY "--seed 5 --threads 3 -o same", 0);
    shell("cmp model same");
}
END_TEST

/* A verb, and an option that must change its model. */
static const char *const variations[][2] = {
    {"train", "--seed 1"},
    {"train", "--batch 7"},
    {"train", "--optimizer SGD"},
    {"train", "--optimizer muon"},
    {"train", "--lr 0.0123"},
    {"train", "--momentum 0"},
    {"train", "--weight-decay 0.5"},
    {"train", "--schedule constant"},
    {"train", "--augment shift"},
    {"train", "--validation 0.5"},
    {"train", "--label-smoothing 0.1"},
    {"train", "--labelled 100"},
    {"pretrain", "--untied"},
    {"pretrain", "--keep-scale"},
    {"pretrain", "--corruption gaussian"},
    {"pretrain", "--corruption-amount 0.77"},
    {"pretrain", "--unlabelled digits"},
};

START_TEST(each_option_reaches_the_training)
{
    char words[256];
    const char *verb = variations[_i][0], *option = variations[_i][1];
    snprintf(words, sizeof words, "%s " BRIEFLY "--augment none -o model", verb);
    command_run(words, 0);
    snprintf(words, sizeof words, "%s " BRIEFLY "--augment none -o other %s", verb, option);
    command_run(words, 0);
    shell("! cmp -s model other");
}
END_TEST

START_TEST(each_distortion_has_a_bound_of_its_own)
{
    command_run("train " BRIEFLY "--augment none -o none", 0);
    shell("for bound in shift rotation scale squeeze shear; do "
          "$CONVAE train " BRIEFLY "--$bound 0.3 -o $bound.model 2>err >out; done; "
          "test $(cksum none *.model | cut -d' ' -f1 | sort -u | wc -l) = 6");
    command_run("train " BRIEFLY "--augment none --shift 0.1 -o never", 1);
    assert_says("err", "either augment");
}
END_TEST

START_TEST(validation_0_holds_nothing_out)
{
    const json_t *result =
        command_json("train classifier.net digits --epochs 1 --batch 100 --validation 0 -o model");
    ck_assert_double_eq(json_field(result, "steps"), 20);
    ck_assert(json_is_null(json_object_get(result, "validation_loss")));
}
END_TEST

START_TEST(minutes_become_steps_that_repeat_the_run)
{
    const json_t *result = command_json("train classifier.net digits --minutes 0.005 -o model");
    char steps[32], words[128];
    snprintf(steps, sizeof steps, "--steps %.0f ", json_field(result, "steps"));
    assert_says("err", steps);
    snprintf(words, sizeof words, "train classifier.net digits %s -o same", steps);
    command_run(words, 0);
    shell("cmp model same");
}
END_TEST

static const char *const endless_runs[] = {
    "train model digits --epochs 1000000 -o model",
    "pretrain model digits --epochs 1000000 -o model",
};

START_TEST(an_interruption_leaves_the_old_model_whole)
{
    command_run("train " BRIEFLY "-o model", 0);
    shell("cp model same");
    const pid_t process = command_start(endless_runs[_i]);
    while (!strstr(text_of("err"), "loss")) {
        ck_assert_int_eq(waitpid(process, nullptr, WNOHANG), 0);
        usleep(10000);
    }
    kill(process, SIGINT);
    command_finish(process, 1);
    assert_says("err", "interrupted");
    shell("cmp model same");
}
END_TEST

void add_tests(TCase *tests)
{
    use_command(tests);
    tcase_add_test(tests, a_stack_initialises_a_classifier_that_learns);
    tcase_add_test(tests, predict_makes_the_mistakes_that_eval_counts);
    tcase_add_test(tests, predict_writes_any_layer);
    tcase_add_test(tests, an_autoencoder_takes_more_images_or_targets);
    tcase_add_test(tests, eval_and_predict_reject_alike);
    tcase_add_test(tests, libsvm_files_hold_the_labels_and_the_values_of_npy_files);
    tcase_add_test(tests, an_unrolled_stack_is_fine_tuned);
    tcase_add_test(tests, labels_can_come_from_a_file);
    tcase_add_test(tests, a_seed_gives_one_model_at_any_thread_count);
    tcase_add_loop_test(tests, each_option_reaches_the_training, 0, COUNT_OF(variations));
    tcase_add_test(tests, each_distortion_has_a_bound_of_its_own);
    tcase_add_test(tests, validation_0_holds_nothing_out);
    tcase_add_test(tests, minutes_become_steps_that_repeat_the_run);
    tcase_add_loop_test(tests, an_interruption_leaves_the_old_model_whole, 0,
                        COUNT_OF(endless_runs));
}
