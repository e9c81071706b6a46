/*
 * Runs a suite where Check's header is at hand but its library is not, as when cross-compiling.
 * It defines what the header's macros call, and prints the same summary as Check.
 */
#include "support/harness.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct TCase {
    int run, failed;
};

/* NOLINTBEGIN(*-reserved-identifier, cert-dcl*, *-parameter-name): the names are Check's. */
void _mark_point([[maybe_unused]] const char *file, [[maybe_unused]] int line)
{
}

void _ck_assert_failed(const char *file, int line, const char *expression, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: %s\n", file, line, expression);
    if (format) {
        vfprintf(stderr, format, arguments);
        fputc('\n', stderr);
    }
    va_end(arguments);
    _exit(EXIT_FAILURE);
}

void _tcase_add_test(TCase *tests, const TTest *test, int signal, int exit_value, int start,
                     int end)
{
    for (int i = start; i < end; i++) {
        const pid_t child = fork();
        if (child == 0) {
            test->fn(i);
            _exit(EXIT_SUCCESS);
        }
        int status = 0;
        const int wanted = W_EXITCODE(exit_value, signal);
        tests->run++;
        if (child < 0 || waitpid(child, &status, 0) != child || status != wanted) {
            fprintf(stderr, "%s:%d failed\n", test->name, i);
            tests->failed++;
        }
    }
}
/* NOLINTEND(*-reserved-identifier, cert-dcl*, *-parameter-name) */

int main(void)
{
    TCase tests = {};
    add_tests(&tests);
    printf("%d%%: Checks: %d, Failures: %d, Errors: 0\n",
           tests.run ? 100 * (tests.run - tests.failed) / tests.run : 0, tests.run, tests.failed);
    return tests.failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
