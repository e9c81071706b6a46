/* Writing a file beside its destination, and then renaming it into place. */
#include "core/file.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/write_signals.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    LINK_HOPS = 40,
    NAME_ATTEMPTS = 100,
    TEMPORARY_NAME_BYTES = 32,
};

struct destination {
    const char *path;        /* As the caller gave it, for messages. */
    char resolved[PATH_MAX]; /* Past its symbolic links. */
    char temporary[PATH_MAX + TEMPORARY_NAME_BYTES];
    bool exists, is_stream;
    struct stat facts; /* If it exists. */
};

/* The length of a path up to and with its last slash. */
static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

/* /dev/stdout leads here. Whoever holds the descriptor would never see a file put in its place. */
static bool names_a_descriptor(const char *path)
{
    const bool is_special = strncmp(path, "/proc/", 6) == 0 || strncmp(path, "/dev/fd/", 8) == 0;
    /* A path that goes on from there, such as /proc/self/cwd/model, ends in an ordinary file. */
    return is_special && strncmp(path + folder_length(path) - 4, "/fd/", 4) == 0;
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static bool follow_links(struct destination *to)
{
    char *link = to->temporary;
    for (int hop = 0; hop < LINK_HOPS && !names_a_descriptor(to->resolved); hop++) {
        const ssize_t length = readlink(to->resolved, link, PATH_MAX);
        if (length <= 0)
            break;
        const size_t kept = link[0] == '/' ? 0 : folder_length(to->resolved);
        if (kept + (size_t)length >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return false;
        }
        memcpy(to->resolved + kept, link, (size_t)length);
        to->resolved[kept + (size_t)length] = '\0';
    }
    return true;
}

static convae_status find_destination(const char *path, struct destination *to)
{
    if (path[0] == '\0')
        return FAIL(CONVAE_ERROR_FILE, "cannot write a file whose path is empty");
    to->path = path;
    to->exists = stat(path, &to->facts) == 0;
    if (!to->exists && errno != ENOENT)
        return file_fail("write", path);
    if (to->exists ? S_ISDIR(to->facts.st_mode) : path[folder_length(path)] == '\0')
        return FAIL(CONVAE_ERROR_FILE, "cannot write %s: it names a folder, not a file", path);
    /* A rename would ignore that the user has made the file read-only. */
    if (to->exists && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
        return file_fail("write", path);

    snprintf(to->resolved, sizeof to->resolved, "%s", path);
    if (!follow_links(to))
        return file_fail("write", path);
    to->is_stream = to->exists && (!S_ISREG(to->facts.st_mode) || names_a_descriptor(to->resolved));
    return CONVAE_OK;
}

/* Not mkstemp, whose mode of 0600 only a process-wide call of umask could put right. */
static int create_temporary(struct destination *to)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct random random = {random_derive((uint64_t)getpid(), (uint64_t)now.tv_nsec)};
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        snprintf(to->temporary, sizeof to->temporary, "%.*s.convae-%08x.tmp",
                 (int)folder_length(to->resolved), to->resolved, (unsigned)random_bits(&random));
        const int descriptor =
            open(to->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, to->exists ? 0600 : 0666);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
    return -1;
}

/* As far as the system lets us. The old group's rights never go to another group. */
static void inherit_permissions(int descriptor, const struct stat *old)
{
    const bool same_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                            fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    fchmod(descriptor, old->st_mode & (same_group ? 0777 : 0707));
}

static bool write_parts(int descriptor, const struct file_source *source)
{
    for (struct file_part part; source->next(source->state, &part);) {
        for (size_t done = 0; done < part.length;) {
            const ssize_t written =
                write(descriptor, (const char *)part.bytes + done, part.length - done);
            if (written < 0 && errno != EINTR)
                return false;
            done += written < 0 ? 0 : (size_t)written;
        }
    }
    return true;
}

static convae_status write_without_signals(int descriptor, const char *path,
                                           const struct file_source *source)
{
    const struct write_signals signals = write_signals_hold();
    const int failure = write_parts(descriptor, source) ? 0 : errno;
    const convae_status status = failure ? file_fail("write", path) : CONVAE_OK;
    write_signals_release(&signals, failure);
    return status;
}

static convae_status write_stream(const char *path, const struct file_source *source)
{
    const int descriptor = open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0)
        return file_fail("write", path);
    const convae_status status = write_without_signals(descriptor, path, source);
    close(descriptor);
    return status;
}

/* Makes the rename last through a power cut. It has happened, so a failure is not reported. */
static void sync_folder(struct destination *to)
{
    to->resolved[folder_length(to->resolved)] = '\0';
    const int folder = open(to->resolved[0] ? to->resolved : ".", O_RDONLY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

static convae_status write_and_rename(struct destination *to, const struct file_source *source)
{
    const int descriptor = create_temporary(to);
    if (descriptor < 0)
        return file_fail("write", to->path);
    if (to->exists)
        inherit_permissions(descriptor, &to->facts);
    convae_status status = write_without_signals(descriptor, to->path, source);
    if (status == CONVAE_OK && fsync(descriptor) != 0 && errno != EINVAL)
        status = file_fail("write", to->path);
    if (close(descriptor) != 0 && status == CONVAE_OK)
        status = file_fail("write", to->path);
    if (status == CONVAE_OK && rename(to->temporary, to->resolved) != 0)
        status = file_fail("replace", to->path);

    if (status == CONVAE_OK)
        sync_folder(to);
    else
        unlink(to->temporary);
    return status;
}

convae_status file_replace_from(const convae_context *context, const char *path,
                                const struct file_source *source)
{
    struct destination *to = memory_new(context, 1, sizeof *to);
    if (!to)
        return CONVAE_ERROR_MEMORY;
    convae_status status = find_destination(path, to);
    if (status == CONVAE_OK)
        status = to->is_stream ? write_stream(path, source) : write_and_rename(to, source);
    memory_free(context, to);
    return status;
}

struct part_list {
    const struct file_part *next, *end;
};

static bool next_listed(void *state, struct file_part *part)
{
    struct part_list *list = state;
    if (list->next == list->end)
        return false;
    *part = *list->next++;
    return true;
}

convae_status file_replace(const convae_context *context, const char *path,
                           const struct file_part *parts, size_t count)
{
    struct part_list list = {parts, parts + count};
    return file_replace_from(context, path, &(struct file_source){next_listed, &list});
}

static convae_status try_temporary(struct destination *to)
{
    const int descriptor = create_temporary(to);
    if (descriptor < 0)
        return file_fail("write", to->path);
    close(descriptor);
    unlink(to->temporary);
    return CONVAE_OK;
}

convae_status file_check_replaceable(const convae_context *context, const char *path)
{
    struct destination *to = memory_new(context, 1, sizeof *to);
    if (!to)
        return CONVAE_ERROR_MEMORY;
    convae_status status = find_destination(path, to);
    if (status == CONVAE_OK && !to->is_stream)
        status = try_temporary(to);
    memory_free(context, to);
    return status;
}
