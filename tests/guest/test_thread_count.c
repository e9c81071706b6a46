/* How many threads a context takes by default. */
#include "core/cpu.h"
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
        ck_assert_uint_eq(default_threads(), size_min((size_t)CPU_COUNT(&narrowed), cpu_quota("")));
    }
}
END_TEST

START_TEST(the_tightest_quota_of_version_2_counts)
{
    ck_assert_uint_eq(cpu_quota("."), SIZE_MAX);
    write_text("proc/self/cgroup", "0::/jobs/one:two\n");
    write_text("sys/fs/cgroup/jobs/one:two/cpu.max", "max 100000\n");
    write_text("sys/fs/cgroup/others/cpu.max", "100000 100000\n");
    ck_assert_uint_eq(cpu_quota("."), SIZE_MAX);
    write_text("sys/fs/cgroup/cpu.max", "800000 100000\n");
    ck_assert_uint_eq(cpu_quota("."), 8);
    write_text("sys/fs/cgroup/jobs/cpu.max", "125000 50000\n");
    ck_assert_uint_eq(cpu_quota("."), 3);
    write_text("sys/fs/cgroup/jobs/one:two/cpu.max", "1000 100000\n");
    ck_assert_uint_eq(cpu_quota("."), 1);
}
END_TEST

START_TEST(so_does_that_of_version_1)
{
    write_text("proc/self/cgroup", "4:cpuset:/others\n3:cpuacct,cpu:/box/one\n0::/\n");
    write_text("sys/fs/cgroup/cpu/others/cpu.cfs_quota_us", "100000\n");
    write_text("sys/fs/cgroup/cpu/others/cpu.cfs_period_us", "100000\n");
    write_text("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    write_text("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    ck_assert_uint_eq(cpu_quota("."), SIZE_MAX);
    write_text("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
    ck_assert_uint_eq(cpu_quota("."), 4);
    write_text("sys/fs/cgroup/cpu/box/one/cpu.cfs_quota_us", "15000\n");
    write_text("sys/fs/cgroup/cpu/box/one/cpu.cfs_period_us", "10000\n");
    ck_assert_uint_eq(cpu_quota("."), 2);
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_test(tests, threads_follow_the_affinity_mask);
    tcase_add_test(tests, the_tightest_quota_of_version_2_counts);
    tcase_add_test(tests, so_does_that_of_version_1);
}
