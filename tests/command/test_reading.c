/* The reader job and the verb slide, on strings of generated digits. */
#include "support/command.h"

#include <stdio.h>
#include <string.h>

#define LABELLED "strings --labels strings/labels.csv "

static void make_strings(void)
{
    shell("\"$MAKE_STRINGS\" digits train 40 strings");
}

START_TEST(predict_makes_the_mistakes_that_eval_counts)
{
    command_run("train reader " LABELLED "--steps 400 --batch 8 --maps 4 -o model", 0);
    const json_t *result = command_json("eval model " LABELLED);
    const double error_percent = json_field(result, "error_percent");
    ck_assert_double_lt(json_field(result, "character_error_percent"), 70);
    command_run("predict model strings --json", 0);

    FILE *objects = fopen("out", "r");
    int mistakes = 0;
    for (int sample = 0; sample < 40; sample++) {
        json_t *object = json_loadf(objects, JSON_DISABLE_EOF_CHECK, nullptr);
        const char *file, *text;
        double confidence;
        char row[64];
        ck_assert(!json_unpack(object, "{ss ss sF}", "file", &file, "text", &text, "confidence",
                               &confidence));
        ck_assert(confidence > 0 && confidence <= 1);
        snprintf(row, sizeof row, "%s,%s\n", file, text);
        mistakes += !strstr(text_of("strings/labels.csv"), row);
        json_decref(object);
    }
    fclose(objects);
    ck_assert_double_eq_tol(100.0 * mistakes / 40, error_percent, 1e-4);
}
END_TEST

START_TEST(a_grammar_constrains_the_reading)
{
    command_run("train reader " LABELLED "--steps 1 --maps 1 -o model", 0);
    command_run("predict model strings --length 3-4", 0);
    shell("test $(grep -cE '^[0-9]{6}.png\t[0-9]{3,4}$' out) = 40");
    write_text("allowed", "\xEF\xBB\xBF\"007\"\r\n\r\nseven\r\n");
    command_run("predict model strings/000003.png --allowed allowed", 0);
    ck_assert_str_eq(text_of("out"), "000003.png\t007\n");
    assert_says("err", "seven");
    command_run("eval model " LABELLED "--allowed allowed --report allowed", 2);
    assert_says("err", "would overwrite the input allowed");
    command_run("predict model strings --length 4-3", 2);
    command_run("predict model strings --segment", 2);
}
END_TEST

START_TEST(the_printed_options_repeat_a_timed_run_on_any_threads)
{
    command_run("train reader " LABELLED "--batch 8 --minutes 0.003 -o timed", 0);
    shell("grep -oE -- '--steps [0-9]+ --maps [0-9]+' err >options");
    command_run("train READER " LABELLED "--batch 8 $(cat options) --threads 3 -o counted", 0);
    shell("cmp timed counted");
    command_run("train timed " LABELLED "--steps 2 -o further", 0);
    shell("! cmp -s timed further");
    command_run("train timed " LABELLED "--maps 2 -o further", 2);
}
END_TEST

START_TEST(trouble_with_the_files_is_named_before_training)
{
    shell("cp strings/000001.png strings/extra.png; tail -n 1 strings/labels.csv >row;"
          "cat row >>strings/labels.csv");
    command_run("train reader " LABELLED "--steps 1 --maps 1 -o model", 0);
    assert_says("err", "no label: extra.png");
    assert_says("err", "used once: 000039.png");
    shell("rm model strings/000002.png");
    command_run("train reader " LABELLED "-o model", 1);
    assert_says("err", "000002.png");
    command_run("train reader strings -o model", 1);
    assert_says("err", "CSV");
    shell("test ! -e model");
}
END_TEST

START_TEST(a_classifier_slides_and_segments)
{
    const json_t *result = command_json("slide lenet5 --width 256 -o line");
    ck_assert_int_eq(json_integer_value(json_array_get(json_object_get(result, "output"), 2)), 57);
    ck_assert_double_eq(json_field(command_json("info line"), "parameters"), 60000);
    command_run("train classifier.net digits --steps 300 -o model", 0);
    result = command_json("eval model " LABELLED "--segment");
    ck_assert_double_lt(json_field(result, "character_error_percent"), 50);
    command_run("predict model strings --length 3", 2);
    command_run("train classifier digits --steps 1 --maps 2 --stack no -o job", 0);
    command_run("predict job strings --segment --length 3", 0);
    shell("test $(grep -cE '\t[0-9]{3}$' out) = 40");
}
END_TEST

void add_tests(TCase *tests)
{
    use_command(tests);
    tcase_add_checked_fixture(tests, make_strings, nullptr);
    tcase_add_test(tests, predict_makes_the_mistakes_that_eval_counts);
    tcase_add_test(tests, a_grammar_constrains_the_reading);
    tcase_add_test(tests, the_printed_options_repeat_a_timed_run_on_any_threads);
    tcase_add_test(tests, trouble_with_the_files_is_named_before_training);
    tcase_add_test(tests, a_classifier_slides_and_segments);
}
