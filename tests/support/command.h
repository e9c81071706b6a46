/* Runs the convae command as a user would, in a scratch folder. */
#ifndef CONVAE_TESTS_COMMAND_H
#define CONVAE_TESTS_COMMAND_H

#include "support/sandbox.h"

#include <jansson.h>
#include <sys/types.h>

/*
 * Runs each test in a sandbox that holds `digits`, a data set from write_digits.c, and two small
 * descriptions for it: `classifier.net` and `autoencoder.net`.
 */
void use_command(TCase *tests);

/* Runs a line of shell, which must succeed. */
void shell(const char *line);

/* Starts convae on words that the shell splits. It prints into the files `out` and `err`. */
pid_t command_start(const char *words);
void command_finish(pid_t process, int wanted_status);
void command_run(const char *words, int wanted_status);

/* Runs convae with --json. The value lives until the next such call. */
json_t *command_json(const char *words);
double json_field(const json_t *object, const char *key);

/* A file's text, until the next call. */
const char *text_of(const char *path);
void assert_says(const char *path, const char *words);

#endif
