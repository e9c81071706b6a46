/* Runs a suite under Check. */
#include "support/harness.h"

#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    Suite *suite = suite_create(argc > 0 ? basename(argv[0]) : "tests");
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, 300);
    add_tests(tests);
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
