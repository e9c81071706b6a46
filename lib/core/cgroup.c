/* Reading the limits of this process's cgroups, in version 1 or 2. */
#include "core/cgroup.h"

#include "core/sizes.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct controller {
    const char *name;
    size_t (*read_limit)(const char *folder, bool is_version_2);
};

/* A file that cannot be read is empty. */
static void read_small_file(const char *folder, const char *name, char *text, size_t capacity)
{
    char path[PATH_MAX];
    const bool fits = (size_t)snprintf(path, sizeof path, "%s/%s", folder, name) < sizeof path;
    const int file = fits ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    const ssize_t length = file < 0 ? 0 : read(file, text, capacity - 1);
    text[length > 0 ? length : 0] = '\0';
    if (file >= 0)
        close(file);
}

/* Version 2 has "QUOTA PERIOD" or "max PERIOD" in one file, and version 1 a file for each. */
static size_t read_cpus(const char *folder, bool is_version_2)
{
    char text[64], *rest;
    read_small_file(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", text, sizeof text);
    const long long quota = strtoll(text, &rest, 10);
    if (!is_version_2)
        read_small_file(folder, "cpu.cfs_period_us", rest = text, sizeof text);
    const long long period = strtoll(rest, nullptr, 10);
    return quota > 0 && period > 0 ? divide_up((size_t)quota, (size_t)period) : SIZE_MAX;
}

static size_t read_bytes(const char *folder, const char *name)
{
    char text[64];
    read_small_file(folder, name, text, sizeof text);
    const long long bytes = strtoll(text, nullptr, 10);
    return bytes > 0 ? (size_t)bytes : SIZE_MAX;
}

/* Past memory.max a process is killed, and past memory.high it is slowed to a crawl. */
static size_t read_memory(const char *folder, bool is_version_2)
{
    if (!is_version_2)
        return read_bytes(folder, "memory.limit_in_bytes");
    return size_min(read_bytes(folder, "memory.max"), read_bytes(folder, "memory.high"));
}

/* Every ancestor's applies. A container may see its own group as the root of the mount. */
static size_t hierarchy_limit(const char *root, struct controller controller, char *group,
                              bool is_version_2)
{
    size_t limit = SIZE_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        char folder[PATH_MAX];
        *end = '\0';
        (void)snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root,
                       is_version_2 ? "" : controller.name, group);
        limit = size_min(limit, controller.read_limit(folder, is_version_2));
    }
    return limit;
}

static bool lists(char *names, const char *wanted)
{
    for (const char *name; (name = strsep(&names, ","));) {
        if (strcmp(name, wanted) == 0)
            return true;
    }
    return false;
}

/* Each line is "NUMBER:CONTROLLERS:GROUP", and version 2's names no controller. */
static size_t tightest_limit(const char *root, struct controller controller)
{
    char groups[2 * PATH_MAX], *lines = groups;
    read_small_file(root, "proc/self/cgroup", groups, sizeof groups);
    size_t limit = SIZE_MAX;
    for (char *line; (line = strsep(&lines, "\n"));) {
        strsep(&line, ":");
        char *names = strsep(&line, ":");
        if (!line)
            continue;
        const bool is_version_2 = !*names;
        if (is_version_2 || lists(names, controller.name))
            limit = size_min(limit, hierarchy_limit(root, controller, line, is_version_2));
    }
    return limit;
}

size_t cgroup_cpus(const char *root)
{
    return tightest_limit(root, (struct controller){"cpu", read_cpus});
}

size_t cgroup_memory_bytes(const char *root)
{
    return tightest_limit(root, (struct controller){"memory", read_memory});
}
