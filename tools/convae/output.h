/* Results on standard output, and messages on standard error. */
#ifndef CONVAE_COMMAND_OUTPUT_H
#define CONVAE_COMMAND_OUTPUT_H

#include "call.h"

#include <jansson.h>

/* Each prints one line, with control characters escaped: names come from users' files. */
[[gnu::format(printf, 1, 2)]]
void print_line(const char *format, ...);
[[gnu::format(printf, 1, 2)]]
void remark(const char *format, ...);

/* Begins a sample's line with its file's name and a tab, unless that is NULL. */
void print_file(const char *file);

/* Each explains an outcome and gives it. Macros, so that analysers see which outcome that is. */
#define failure(...) (complain(nullptr, __VA_ARGS__), FAILURE)
#define wrong_call(call, ...) (complain(call, __VA_ARGS__), WRONG_CALL)

/* Prints an error and, given a call, where to find its help. */
[[gnu::format(printf, 2, 3)]]
void complain(const struct call *call, const char *format, ...);

/* Reports a failed call to the library. */
static inline outcome checked(convae_status status)
{
    return status == CONVAE_OK ? SUCCESS : failure("%s", convae_last_error());
}

/* Draws a line on the terminal, which the next such line or any message replaces. */
void status_show(const char *line);
void status_clear(void);

/* Prints `value` on one line, and takes over its reference. NULL means that making it failed. */
outcome print_json(json_t *value);

/* JSON has no NaN or infinity, so those become null. */
json_t *number_json(double number);
/* NULL for NULL. A name that is not UTF-8 gets a question mark for each byte past ASCII. */
json_t *name_json(const char *name);
json_t *shape_json(convae_shape shape, uint32_t rank);

/* "16x5x5", "28x28" or "120", by the rank. */
struct shape_text {
    char text[40];
};
struct shape_text shape_text(convae_shape shape, uint32_t rank);

/* Fails if anything printed has not reached standard output. */
outcome output_flush(void);

/* An output file is standard output itself, so later results go to standard error. */
void output_yield_to_file(void);

#endif
