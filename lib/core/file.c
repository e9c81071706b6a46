/* Reading files. */
#include "core/file.h"

#include "core/memory.h"
#include "core/sizes.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A zero byte among these shows that a file is no text. */
constexpr size_t TEXT_START_BYTES = (size_t)1 << 20;

convae_status file_check_regular(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return file_fail("open", path);
    if (!S_ISREG(facts.st_mode))
        return FAIL(CONVAE_ERROR_FILE, "%s is a %s, not a file", path,
                    S_ISDIR(facts.st_mode) ? "folder" : "pipe or a device");
    return CONVAE_OK;
}

convae_status file_open(const char *path, int *descriptor, size_t *length)
{
    TRY(file_check_regular(path));
    const int opened = open(path, O_RDONLY | O_CLOEXEC);
    if (opened < 0)
        return file_fail("open", path);
    struct stat facts;
    /* Asked again, because another process may have replaced the file meanwhile. */
    if (fstat(opened, &facts) != 0) {
        const convae_status status = file_fail("read", path);
        close(opened);
        return status;
    }
    *descriptor = opened;
    *length = (size_t)facts.st_size;
    return CONVAE_OK;
}

/* Stops short of `length` only at the file's end. */
static convae_status read_up_to(int descriptor, const char *path, char *bytes, size_t length,
                                size_t *done)
{
    for (*done = 0; *done < length;) {
        const ssize_t count = read(descriptor, bytes + *done, length - *done);
        if (count == 0)
            break;
        if (count > 0)
            *done += (size_t)count;
        else if (errno != EINTR)
            return file_fail("read", path);
    }
    return CONVAE_OK;
}

convae_status file_read_at(int descriptor, const char *path, size_t offset, size_t length,
                           void *bytes)
{
    if (lseek(descriptor, (off_t)offset, SEEK_SET) < 0)
        return file_fail("read", path);
    size_t done;
    TRY(read_up_to(descriptor, path, bytes, length, &done));
    if (done < length)
        return FAIL(CONVAE_ERROR_FORMAT, "%s is cut short: it ends before byte %zu", path,
                    offset + length);
    return CONVAE_OK;
}

convae_status file_check_length(const char *path, size_t length, size_t limit)
{
    if (length > limit)
        return FAIL(CONVAE_ERROR_LIMIT, "%s is longer than the limit of %zu bytes", path, limit);
    return CONVAE_OK;
}

/* Leaves what it has allocated in `*bytes`, even when it fails. */
static convae_status read_to_end(const convae_context *context, int descriptor, const char *path,
                                 size_t limit, bool is_text, char **bytes, size_t *length)
{
    /* A pipe has no length, but only the pages that it fills become resident. */
    struct stat facts;
    const bool has_length = fstat(descriptor, &facts) == 0 && S_ISREG(facts.st_mode);
    const size_t room = has_length ? (size_t)facts.st_size : limit;
    TRY(file_check_length(path, room, limit));
    *bytes = memory_new_raw(context, room + 1, 1);
    if (!*bytes)
        return CONVAE_ERROR_MEMORY;
    const size_t start = is_text ? size_min(room + 1, TEXT_START_BYTES) : 0;
    size_t rest = 0;
    TRY(read_up_to(descriptor, path, *bytes, start, length));
    if (*length == start && !memchr(*bytes, 0, start))
        TRY(read_up_to(descriptor, path, *bytes + start, room + 1 - start, &rest));
    *length += rest;
    TRY(file_check_length(path, *length, limit));
    if (*length > room)
        return FAIL(CONVAE_ERROR_FILE, "%s grew while it was being read", path);
    (*bytes)[*length] = '\0';
    return CONVAE_OK;
}

convae_status file_read_start(const char *path, size_t count, void *bytes)
{
    int descriptor = -1;
    size_t length = 0;
    TRY(file_open(path, &descriptor, &length));
    const convae_status status = file_read_at(descriptor, path, 0, size_min(length, count), bytes);
    close(descriptor);
    return status;
}

static convae_status read_path(const convae_context *context, const char *path, size_t limit,
                               bool is_text, char **bytes, size_t *length)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return file_fail("open", path);
    char *buffer = nullptr;
    const convae_status status =
        read_to_end(context, descriptor, path, limit, is_text, &buffer, length);
    close(descriptor);
    if (status == CONVAE_OK)
        *bytes = buffer;
    else
        memory_free(context, buffer);
    return status;
}

convae_status file_read_all(const convae_context *context, const char *path, size_t limit,
                            char **bytes, size_t *length)
{
    return read_path(context, path, limit, false, bytes, length);
}

convae_status file_check_text(const char *path, const char *bytes, size_t length, bool is_start,
                              const char *otherwise)
{
    const bool is_wide =
        is_start && (strncmp(bytes, "\xFF\xFE", 2) == 0 || strncmp(bytes, "\xFE\xFF", 2) == 0);
    if (!is_wide && strlen(bytes) == length)
        return CONVAE_OK;
    return FAIL(CONVAE_ERROR_FORMAT, "%s is %s", path,
                is_wide ? "UTF-16 text; save it as UTF-8" : otherwise);
}

convae_status file_read_text(const convae_context *context, const char *path, size_t limit,
                             const char *otherwise, char **text)
{
    char *bytes;
    size_t length;
    TRY(read_path(context, path, limit, true, &bytes, &length));
    const convae_status status = file_check_text(path, bytes, length, true, otherwise);
    if (status == CONVAE_OK)
        *text = bytes;
    else
        memory_free(context, bytes);
    return status;
}
