/* Opening files to read, and writing them so that no one ever sees half of one. */
#ifndef CONVAE_CORE_FILE_H
#define CONVAE_CORE_FILE_H

#include "core/error.h"

#include <convae/context.h>
#include <errno.h>

/* Leaves "cannot VERB PATH", with the system's words for errno, and gives CONVAE_ERROR_FILE. */
static inline convae_status file_fail(const char *verb, const char *path)
{
    error_set_system(errno, "cannot %s %s", verb, path);
    return CONVAE_ERROR_FILE;
}

/* Passes `status` on, and if it is a failure, puts the path before its message. */
static inline convae_status file_locate(const char *path, convae_status status)
{
    if (status != CONVAE_OK)
        error_locate("%s", path);
    return status;
}

/* Ask this before opening, because opening a pipe waits for its writer. */
convae_status file_check_regular(const char *path);

/* Opens a regular file, whose length can vouch for the sizes that it declares. Close it after. */
convae_status file_open(const char *path, int *descriptor, size_t *length);

/* Reads exactly `length` bytes from `offset` on. `path` is for the message. */
convae_status file_read_at(int descriptor, const char *path, size_t offset, size_t length,
                           void *bytes);

convae_status file_check_length(const char *path, size_t length, size_t limit);

/* Reads a regular file's first bytes. If it has fewer than `count`, the rest stay as they are. */
convae_status file_read_start(const char *path, size_t count, void *bytes);

/* Reads a file or a pipe of at most `limit` bytes, and adds a zero byte. For memory_free. */
convae_status file_read_all(const convae_context *context, const char *path, size_t limit,
                            char **bytes, size_t *length);

/* The same for text. A binary file is refused with the words "PATH is `otherwise`". */
convae_status file_read_text(const convae_context *context, const char *path, size_t limit,
                             const char *otherwise, char **text);

/* Its check, for any part of a file. A zero byte must follow the part. */
convae_status file_check_text(const char *path, const char *bytes, size_t length, bool is_start,
                              const char *otherwise);

struct file_part {
    const void *bytes;
    size_t length;
};

/*
 * Makes the parts, one after another, the content of `path`. A file that was there stays whole
 * until the new one is on the disk, and passes on its permissions. Symbolic links are followed.
 * A pipe, a device or /dev/stdout is written to, not replaced.
 */
convae_status file_replace(const convae_context *context, const char *path,
                           const struct file_part *parts, size_t count);

struct file_source {
    bool (*next)(void *state, struct file_part *part); /* False after the last. */
    void *state;
};

/* The same, for content that is made as it is written. */
convae_status file_replace_from(const convae_context *context, const char *path,
                                const struct file_source *source);

/* Fails as file_replace would, but for a full disk, and leaves nothing behind. */
convae_status file_check_replaceable(const convae_context *context, const char *path);

#endif
