/* Interrupting, killing and resuming the command. tests/kills.sh does so at many more moments. */
#include "support/command.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define ENDLESS "train classifier.net digits --steps 100000000 "

static pid_t start_until_saved(const char *words, const char *checkpoint)
{
    char line[256];
    snprintf(line, sizeof line, "%s --checkpoint-seconds 0.001", words);
    const pid_t process = command_start(line);
    while (access(checkpoint, F_OK) != 0) {
        ck_assert_int_eq(waitpid(process, nullptr, WNOHANG), 0);
        usleep(1000);
    }
    return process;
}

static void interrupt(const char *words, const char *checkpoint)
{
    const pid_t process = start_until_saved(words, checkpoint);
    kill(process, SIGINT);
    command_finish(process, 1);
}

/* A run this short may be over before the signal, and must give the same model then too. */
START_TEST(a_run_that_a_signal_stops_is_finished_by_the_same_command)
{
    const char *run = _i / 2 ? "pretrain classifier.net digits --epochs 4 -o model"
                             : "train classifier.net digits --epochs 6 -o model";
    command_run(run, 0);
    shell("mv model wanted; test \"$(echo model*)\" = 'model*'");
    const pid_t process = start_until_saved(run, "model.checkpoint");
    kill(process, _i % 2 ? SIGKILL : SIGTERM);
    waitpid(process, nullptr, 0);
    const bool was_stopped = access("model.checkpoint", F_OK) == 0;
    command_run(run, 0);
    if (was_stopped)
        assert_says("err", "resuming from model.checkpoint after step");
    shell("cmp model wanted && test \"$(echo model*)\" = model");
}
END_TEST

START_TEST(ctrl_c_saves_beside_the_old_model_and_as_privately)
{
    command_run("train classifier.net digits --steps 2 -o model", 0);
    shell("chmod 600 model; cp model old");
    interrupt(_i ? "pretrain classifier.net digits --steps 100000000 -o model" : ENDLESS "-o model",
              "model.checkpoint");
    assert_says("err", "the same command resumes from model.checkpoint");
    shell("cmp model old && test \"$(stat -c %a model.* | uniq)\" = 600");
    command_run("eval model.partial digits", 0);
}
END_TEST

START_TEST(another_run_is_refused_and_loses_nothing)
{
    interrupt(ENDLESS "-o model", "model.checkpoint");
    shell("cp model.checkpoint before");
    command_run(ENDLESS "--labelled 100 -o model", 1);
    assert_says("err", "model.checkpoint is the checkpoint of a run that had other data");
    command_run("train classifier.net digits --minutes 1 -o model", 1);
    assert_says("err", "other options");
    command_run("train model.partial digits --steps 1 --no-checkpoint -o model", 0);
    shell("cmp model.checkpoint before && test -s model.partial");
}
END_TEST

START_TEST(files_of_the_user_are_never_taken_over)
{
    write_text("model.partial", "mine");
    interrupt(ENDLESS "--checkpoint elsewhere -o model", "elsewhere");
    const pid_t process = command_start(ENDLESS "--checkpoint elsewhere -o model");
    while (!strstr(text_of("err"), "resuming"))
        ck_assert_int_eq(waitpid(process, nullptr, WNOHANG) + usleep(1000), 0);
    kill(process, SIGINT);
    command_finish(process, 1);
    command_run("train classifier.net digits --steps 1 -o model", 0);
    assert_says("model.partial", "mine");
    write_text("model.checkpoint", "mine as well");
    command_run("train classifier.net digits --steps 1 -o model", 1);
    assert_says("model.checkpoint", "mine as well");

    command_run(ENDLESS "--checkpoint other -o other", 2);
    command_run(ENDLESS "--checkpoint classifier.net -o other", 2);
    command_run(ENDLESS "--checkpoint other --no-checkpoint -o more", 2);
    command_run(ENDLESS "--checkpoint none/checkpoint -o other", 1);
    command_run("train classifier.net digits --steps 1 --checkpoint ./other -o other", 0);
    command_run("eval other digits", 0);
}
END_TEST

START_TEST(a_diverged_run_leaves_only_the_old_model)
{
    command_run("train classifier.net digits --epochs 1 -o model", 0);
    shell("cp model old");
    command_run("train model digits --epochs 2 --lr 100 --checkpoint-seconds 1e-6 -o model", 1);
    assert_says("err", "lower the learning rate");
    shell("cmp model old && test \"$(echo model*)\" = model");
}
END_TEST

void add_tests(TCase *tests)
{
    use_command(tests);
    tcase_add_loop_test(tests, a_run_that_a_signal_stops_is_finished_by_the_same_command, 0, 4);
    tcase_add_loop_test(tests, ctrl_c_saves_beside_the_old_model_and_as_privately, 0, 2);
    tcase_add_test(tests, another_run_is_refused_and_loses_nothing);
    tcase_add_test(tests, files_of_the_user_are_never_taken_over);
    tcase_add_test(tests, a_diverged_run_leaves_only_the_old_model);
}
