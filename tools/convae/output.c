/* Results on standard output, and messages on standard error. */
#include "output.h"

#include "verbs.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static bool status_is_shown;

void status_show(const char *line)
{
    fprintf(stderr, "\r%s\033[K", line);
    status_is_shown = true;
}

void status_clear(void)
{
    if (status_is_shown)
        status_show("");
    status_is_shown = false;
}

/* The length of the control character at `text`, or 0. UTF-8 spells the C1 set in two bytes. */
static size_t control_length(const unsigned char *text)
{
    if (text[0] == 0xc2 && text[1] >= 0x80 && text[1] <= 0x9f)
        return 2;
    return text[0] < 0x20 || text[0] == 0x7f;
}

static void write_escaped(FILE *stream, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        const size_t length = control_length(at);
        if (length) {
            at += length - 1;
            fprintf(stream, "\\x%02x", *at);
        } else {
            fputc(*at, stream);
        }
    }
}

[[gnu::format(printf, 3, 0)]]
static void write_line(FILE *stream, const char *prefix, const char *format, va_list arguments)
{
    status_clear();
    char *line = nullptr;
    if (vasprintf(&line, format, arguments) < 0) {
        fputs("convae: out of memory\n", stderr);
        _Exit(FAILURE);
    }
    fputs(prefix, stream);
    write_escaped(stream, line);
    fputc('\n', stream);
    free(line);
}

void print_file(const char *file)
{
    if (file) {
        write_escaped(stdout, file);
        putchar('\t');
    }
}

static bool file_has_stdout;

void output_yield_to_file(void)
{
    file_has_stdout = true;
}

void print_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(file_has_stdout ? stderr : stdout, "", format, arguments);
    va_end(arguments);
}

void remark(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(stderr, "", format, arguments);
    va_end(arguments);
}

void complain(const struct call *call, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(stderr, "convae: ", format, arguments);
    va_end(arguments);
    if (call && call->verb)
        remark("Try 'convae %s --help'.", call->verb->name);
    else if (call)
        remark("Try 'convae --help'.");
}

outcome print_json(json_t *value)
{
    char *text = json_dumps(value, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9));
    json_decref(value);
    if (!text)
        return failure("cannot make JSON: out of memory, or a name is not UTF-8");
    status_clear();
    fprintf(file_has_stdout ? stderr : stdout, "%s\n", text);
    free(text);
    return SUCCESS;
}

json_t *number_json(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *name_json(const char *name)
{
    json_t *value = json_string(name);
    char *plain = name && !value ? strdup(name) : nullptr;
    if (!plain)
        return value;
    for (char *at = plain; *at; at++)
        *at = (unsigned char)*at < 0x80 ? *at : '?';
    value = json_string(plain);
    free(plain);
    return value;
}

json_t *shape_json(convae_shape shape, uint32_t rank)
{
    const json_int_t channels = shape.channels, rows = shape.rows, columns = shape.columns;
    if (rank == 1)
        return json_pack("[I]", channels * rows * columns);
    return rank == 2 ? json_pack("[II]", rows, columns)
                     : json_pack("[III]", channels, rows, columns);
}

struct shape_text shape_text(convae_shape shape, uint32_t rank)
{
    struct shape_text result;
    if (rank == 1)
        snprintf(result.text, sizeof result.text, "%" PRIu64,
                 (uint64_t)shape.channels * shape.rows * shape.columns);
    else if (rank == 2)
        snprintf(result.text, sizeof result.text, "%" PRIu32 "x%" PRIu32, shape.rows,
                 shape.columns);
    else
        snprintf(result.text, sizeof result.text, "%" PRIu32 "x%" PRIu32 "x%" PRIu32,
                 shape.channels, shape.rows, shape.columns);
    return result;
}

outcome output_flush(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return SUCCESS;
    if (errno == EPIPE) /* A reader such as `head` has seen enough, and needs no message. */
        return FAILURE;
    return failure("cannot write to standard output: %s", strerror(errno));
}
