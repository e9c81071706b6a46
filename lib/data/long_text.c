/* Long text is copied to a file of our own, as another program could cut short one that is mapped.
 */
#include "data/long_text.h"

#include "core/file.h"
#include "core/sizes.h"

#include <string.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 1 << 16,
    LINE_BYTES_LIMIT = 1 << 24,
};

static convae_status read_chunks(int descriptor, const char *path, size_t length,
                                 const char *otherwise, const struct holding *text)
{
    size_t unbroken = 0; /* The bytes of the latest chunks that end no line. */
    for (size_t at = 0; at < length; at += CHUNK_BYTES) {
        const size_t count = size_min(CHUNK_BYTES, length - at);
        char *chunk = text->bytes + at;
        holding_touch(text, count);
        TRY(file_read_at(descriptor, path, at, count, chunk));
        chunk[count] = '\0';
        TRY(file_check_text(path, chunk, count, at == 0, otherwise));
        unbroken = strpbrk(chunk, "\r\n") ? 0 : unbroken + count;
        if (unbroken > LINE_BYTES_LIMIT)
            return FAIL(CONVAE_ERROR_LIMIT,
                        "%s has a line that is longer than the limit of %d bytes", path,
                        LINE_BYTES_LIMIT);
    }
    return CONVAE_OK;
}

convae_status long_text_read(convae_context *context, const char *path, size_t limit,
                             const char *otherwise, struct holding *text)
{
    int descriptor;
    size_t length;
    TRY(file_open(path, &descriptor, &length));
    convae_status status = file_check_length(path, length, limit);
    if (status == CONVAE_OK)
        status = holding_allocate(context, length, text);
    if (status == CONVAE_OK)
        status = read_chunks(descriptor, path, length, otherwise, text);
    close(descriptor);
    return status;
}
