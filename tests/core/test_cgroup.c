/* The limits of cgroups, read from a made-up /proc and /sys. */
#include "core/cgroup.h"
#include "support/sandbox.h"

START_TEST(the_tightest_quota_of_version_2_counts)
{
    ck_assert_uint_eq(cgroup_cpus("."), SIZE_MAX);
    write_text("proc/self/cgroup", "0::/jobs/one:two\n");
    write_text("sys/fs/cgroup/jobs/one:two/cpu.max", "max 100000\n");
    write_text("sys/fs/cgroup/others/cpu.max", "100000 100000\n");
    ck_assert_uint_eq(cgroup_cpus("."), SIZE_MAX);
    write_text("sys/fs/cgroup/cpu.max", "800000 100000\n");
    ck_assert_uint_eq(cgroup_cpus("."), 8);
    write_text("sys/fs/cgroup/jobs/cpu.max", "125000 50000\n");
    ck_assert_uint_eq(cgroup_cpus("."), 3);
    write_text("sys/fs/cgroup/jobs/one:two/cpu.max", "1000 100000\n");
    ck_assert_uint_eq(cgroup_cpus("."), 1);
}
END_TEST

START_TEST(so_does_that_of_version_1)
{
    write_text("proc/self/cgroup", "4:cpuset:/others\n3:cpuacct,cpu:/box/one\n0::/\n");
    write_text("sys/fs/cgroup/cpu/others/cpu.cfs_quota_us", "100000\n");
    write_text("sys/fs/cgroup/cpu/others/cpu.cfs_period_us", "100000\n");
    write_text("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    write_text("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    ck_assert_uint_eq(cgroup_cpus("."), SIZE_MAX);
    write_text("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
    ck_assert_uint_eq(cgroup_cpus("."), 4);
    write_text("sys/fs/cgroup/cpu/box/one/cpu.cfs_quota_us", "15000\n");
    write_text("sys/fs/cgroup/cpu/box/one/cpu.cfs_period_us", "10000\n");
    ck_assert_uint_eq(cgroup_cpus("."), 2);
}
END_TEST

START_TEST(the_tightest_limit_on_memory_of_version_2_counts)
{
    write_text("proc/self/cgroup", "0::/jobs/one\n");
    write_text("sys/fs/cgroup/jobs/one/memory.max", "max\n");
    write_text("sys/fs/cgroup/jobs/one/memory.high", "max\n");
    write_text("sys/fs/cgroup/others/memory.max", "4096\n");
    ck_assert_uint_eq(cgroup_memory_bytes("."), SIZE_MAX);
    write_text("sys/fs/cgroup/jobs/memory.max", "8589934592\n");
    ck_assert_uint_eq(cgroup_memory_bytes("."), (size_t)8 << 30);
    write_text("sys/fs/cgroup/jobs/one/memory.high", "268435456\n");
    ck_assert_uint_eq(cgroup_memory_bytes("."), (size_t)256 << 20);
    ck_assert_uint_eq(cgroup_cpus("."), SIZE_MAX);
}
END_TEST

START_TEST(so_does_that_on_memory_of_version_1)
{
    write_text("proc/self/cgroup", "5:memory:/box/one\n3:cpuacct,cpu:/others\n0::/\n");
    write_text("sys/fs/cgroup/memory/others/memory.limit_in_bytes", "4096\n");
    write_text("sys/fs/cgroup/memory/box/one/memory.limit_in_bytes", "9223372036854771712\n");
    write_text("sys/fs/cgroup/memory/memory.limit_in_bytes", "536870912\n");
    ck_assert_uint_eq(cgroup_memory_bytes("."), (size_t)512 << 20);
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_test(tests, the_tightest_quota_of_version_2_counts);
    tcase_add_test(tests, so_does_that_of_version_1);
    tcase_add_test(tests, the_tightest_limit_on_memory_of_version_2_counts);
    tcase_add_test(tests, so_does_that_on_memory_of_version_1);
}
