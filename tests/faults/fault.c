/* The linker sends the library's system calls here first: see meson.build. */
#include "faults/fault.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_int armed = FAULT_KINDS;
static atomic_long left;
static atomic_size_t live_blocks;

void fault_arm(enum fault kind, size_t skipped)
{
    left = (long)skipped;
    armed = kind;
}

bool fault_disarm(void)
{
    armed = FAULT_KINDS;
    return left < 0;
}

bool fault_strikes(enum fault kind)
{
    return armed == (int)kind && left-- == 0;
}

static bool fails(enum fault kind)
{
    if (!fault_strikes(kind))
        return false;
    errno = kind == FAULT_ALLOCATION ? ENOMEM : kind == FAULT_WRITE ? ENOSPC : EIO;
    return true;
}

void *fault_allocate([[maybe_unused]] void *user, size_t bytes)
{
    void *memory = fails(FAULT_ALLOCATION) ? nullptr : malloc(bytes);
    live_blocks += memory != nullptr;
    return memory;
}

void fault_release([[maybe_unused]] void *user, void *memory)
{
    live_blocks -= memory != nullptr;
    free(memory);
}

size_t fault_live_blocks(void)
{
    return live_blocks;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
#define WRAP(type, name, kind, failure, parameters, arguments)                                     \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return fails(kind) ? (failure) : __real_##name arguments;                                  \
    }

/* clang-format off */
WRAP(int, pthread_create, FAULT_THREAD, EAGAIN,
     (pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *state),
     (thread, attributes, start, state))
WRAP(void *, calloc, FAULT_ALLOCATION, nullptr, (size_t count, size_t bytes), (count, bytes))
WRAP(void *, realloc, FAULT_ALLOCATION, nullptr, (void *old, size_t bytes), (old, bytes))
WRAP(DIR *, opendir, FAULT_READ, nullptr, (const char *path), (path))
WRAP(ssize_t, write, FAULT_WRITE, -1, (int file, const void *bytes, size_t count),
     (file, bytes, count))
WRAP(ssize_t, pwrite64, FAULT_WRITE, -1, (int file, const void *bytes, size_t count, off_t offset),
     (file, bytes, count, offset))
WRAP(int, mkostemp64, FAULT_WRITE, -1, (char *name, int flags), (name, flags))
WRAP(int, posix_fallocate64, FAULT_WRITE, ENOSPC, (int file, off_t offset, off_t count),
     (file, offset, count))
WRAP(int, fsync, FAULT_WRITE, -1, (int file), (file))
WRAP(int, rename, FAULT_WRITE, -1, (const char *from, const char *to), (from, to))
/* clang-format on */

int __real_open64(const char *path, int flags, ...);
int __wrap_open64(const char *path, int flags, ...);
int __wrap_open64(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return fails(flags & O_ACCMODE ? FAULT_WRITE : FAULT_READ) ? -1
                                                               : __real_open64(path, flags, mode);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* Defined outright, so that zlib's reads come here too. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t read(int file, void *bytes, size_t count)
{
    return fails(FAULT_READ) ? -1 : syscall(SYS_read, file, bytes, count);
}
