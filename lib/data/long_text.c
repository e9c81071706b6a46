/* Long text is copied to a file of our own, as another program could cut short one that is mapped.
 */
#include "data/long_text.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/sizes.h"

#include <unistd.h>

enum {
    CHUNK_BYTES = 1 << 16 /* Whole cache lines, so that the chunks join up. */
};

static convae_status copy_chunks(int descriptor, const char *path, size_t length,
                                 const char *otherwise, char *chunk, struct spill *spill)
{
    for (size_t at = 0; at < length; at += CHUNK_BYTES) {
        const size_t count = size_min(CHUNK_BYTES, length - at);
        TRY(file_read_at(descriptor, path, at, count, chunk));
        chunk[count] = '\0';
        TRY(file_check_text(path, chunk, count, at == 0, otherwise));
        TRY(spill_append(spill, chunk, count));
    }
    return spill_map(spill);
}

convae_status long_text_read(convae_context *context, const char *path, size_t limit,
                             const char *otherwise, struct long_text *text)
{
    *text = (struct long_text){};
    int descriptor;
    size_t length;
    TRY(file_open(path, &descriptor, &length));
    if (length > limit || samples_claim(context, length)) {
        close(descriptor);
        text->claimed = length > limit ? 0 : length;
        return file_read_text(context, path, limit, otherwise, &text->characters);
    }
    char *chunk = memory_new_raw(context, CHUNK_BYTES + 1, 1);
    convae_status status = chunk ? spill_new(context, &text->spill) : CONVAE_ERROR_MEMORY;
    if (status == CONVAE_OK)
        status = copy_chunks(descriptor, path, length, otherwise, chunk, text->spill);
    if (status == CONVAE_OK)
        text->characters = text->spill->map;
    memory_free(context, chunk);
    close(descriptor);
    return status;
}

void long_text_release(convae_context *context, const struct long_text *text)
{
    memory_free(context, text->spill ? nullptr : text->characters);
    spill_free(context, text->spill);
    samples_unclaim(context, text->claimed);
}
