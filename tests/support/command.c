/* Runs the convae command as a user would, in a scratch folder. */
#include "support/command.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LONGEST_LINE = 1024
};

static pid_t shell_start(const char *line)
{
    char *const words[] = {"sh", "-c", (char *)line, nullptr};
    pid_t process;
    ck_assert_int_eq(posix_spawnp(&process, "sh", nullptr, nullptr, words, environ), 0);
    return process;
}

static int exit_status(pid_t process)
{
    int status = 0;
    ck_assert_int_eq(waitpid(process, &status, 0), process);
    ck_assert_msg(WIFEXITED(status), "ended by signal %d", WTERMSIG(status));
    return WEXITSTATUS(status);
}

void shell(const char *line)
{
    ck_assert_msg(exit_status(shell_start(line)) == 0, "failed: %s", line);
}

static void write_inputs(void)
{
    shell("\"$WRITE_DIGITS\" digits");
    write_text("classifier.net",
               "input 1x28x28; conv 8 5 name=c; relu; maxpool 4 name=p; dense 10; softmax");
    write_text("autoencoder.net", "input 1x28x28; conv 4 3 name=c; tanh; deconv tied=c");
}

void use_command(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_checked_fixture(tests, write_inputs, nullptr);
}

pid_t command_start(const char *words)
{
    char line[LONGEST_LINE];
    snprintf(line, sizeof line, "exec \"$CONVAE\" >out 2>err %s", words);
    write_text("err", "");
    return shell_start(line);
}

void command_finish(pid_t process, int wanted_status)
{
    const int status = exit_status(process);
    /* A sanitizer's report also ends in status 1. */
    const char *said = text_of("err");
    ck_assert_msg(status == wanted_status && !strstr(said, "Sanitizer") &&
                      !strstr(said, "runtime error"),
                  "status %d, where %d was wanted: %.2000s", status, wanted_status, said);
}

void command_run(const char *words, int wanted_status)
{
    command_finish(command_start(words), wanted_status);
}

json_t *command_json(const char *words)
{
    static json_t *latest;
    char line[LONGEST_LINE / 2];
    snprintf(line, sizeof line, "%s --json", words);
    command_run(line, 0);
    json_decref(latest);
    latest = json_load_file("out", 0, nullptr);
    ck_assert_msg(latest, "%s printed no JSON: %.2000s", words, text_of("out"));
    return latest;
}

double json_field(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    ck_assert_msg(json_is_number(value), "%s is not a number", key);
    return json_number_value(value);
}

const char *text_of(const char *path)
{
    static char *text;
    size_t length;
    free(text);
    text = read_file(path, &length);
    return text;
}

void assert_says(const char *path, const char *words)
{
    const char *text = text_of(path);
    ck_assert_msg(strstr(text, words), "%s lacks \"%s\": %.2000s", path, words, text);
}
