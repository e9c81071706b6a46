/* The pictures that the command's verbs write. */
#include "support/command.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

START_TEST(a_classifier_has_filters_curves_and_mistakes)
{
    command_run("train classifier.net digits --steps 20 --curve learning.png -o model", 0);
    assert_says("learning.png", "PNG");
    command_run("draw model -o filters.png", 0);
    assert_says("filters.png", "PNG");
    command_run("eval model digits --mistakes mistakes.png --curve rejection.png", 0);
    assert_says("mistakes.png", "PNG");
    assert_says("rejection.png", "PNG");
}
END_TEST

START_TEST(an_unrolled_stack_has_reconstructions_and_maps)
{
    command_run("pretrain classifier.net digits --steps 4 --unroll --curve stages.png -o deep", 0);
    assert_says("stages.png", "PNG");
    command_run("draw deep digits -o picture.png", 0);
    assert_says("out", "reconstructions");
    command_run("draw deep digits --layer p --samples 2 -o picture.png", 0);
    assert_says("out", "maps");
    command_run("eval deep digits --mistakes picture.png", 1);
    assert_says("err", "need a classifier");
}
END_TEST

START_TEST(a_picture_never_replaces_a_model)
{
    command_run("train classifier.net digits --steps 1 -o model", 0);
    command_run("eval model digits --mistakes model", 2);
    command_run("train model digits -o new --curve new", 2);
}
END_TEST

/* No one reads the pipe, so the report never ends. */
START_TEST(a_signal_ends_the_report_of_a_finished_run)
{
    shell("mkfifo page");
    const pid_t process =
        command_start("train classifier.net digits --steps 1 --curve c.png --report page -o model");
    while (access("c.png", F_OK) != 0)
        ck_assert_int_eq(waitpid(process, nullptr, WNOHANG) + usleep(1000), 0);
    kill(process, SIGTERM);
    int status;
    waitpid(process, &status, 0);
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
    command_run("eval model digits", 0);
}
END_TEST

void add_tests(TCase *tests)
{
    use_command(tests);
    tcase_add_test(tests, a_classifier_has_filters_curves_and_mistakes);
    tcase_add_test(tests, an_unrolled_stack_has_reconstructions_and_maps);
    tcase_add_test(tests, a_picture_never_replaces_a_model);
    tcase_add_test(tests, a_signal_ends_the_report_of_a_finished_run);
}
