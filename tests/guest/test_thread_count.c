/* How many threads a context takes by default. */
#include "core/cgroup.h"
#include "support/sandbox.h"

#include <sched.h>

static size_t default_threads(void)
{
    convae_context *context;
    convae_context_info info = {.size = sizeof info};
    ASSERT_OK(convae_context_new(nullptr, &context));
    ASSERT_OK(convae_context_get_info(context, &info));
    convae_context_free(context);
    return info.threads;
}

START_TEST(threads_follow_the_affinity_mask)
{
    cpu_set_t allowed, narrowed;
    ck_assert_int_eq(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    CPU_ZERO(&narrowed);
    for (int cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(&narrowed) < 4; cpu++) {
        if (!CPU_ISSET(cpu, &allowed))
            continue;
        CPU_SET(cpu, &narrowed);
        ck_assert_int_eq(sched_setaffinity(0, sizeof narrowed, &narrowed), 0);
        ck_assert_uint_eq(default_threads(),
                          size_min((size_t)CPU_COUNT(&narrowed), cgroup_cpus("")));
    }
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_test(tests, threads_follow_the_affinity_mask);
}
