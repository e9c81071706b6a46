/* What cgroups allow this process, or SIZE_MAX. `root` comes before /proc and /sys. */
#ifndef CONVAE_CORE_CGROUP_H
#define CONVAE_CORE_CGROUP_H

#include <stddef.h>

size_t cgroup_cpus(const char *root);
size_t cgroup_memory_bytes(const char *root);

#endif
