/* A text file that may not fit in memory. */
#ifndef CONVAE_DATA_LONG_TEXT_H
#define CONVAE_DATA_LONG_TEXT_H

#include "data/spill.h"

struct long_text {
    char *characters;
    struct spill *spill; /* NULL if they are in memory. Otherwise, touch what you read. */
    size_t claimed;
};

/* As file_read_text. Release the text even if this fails. */
convae_status long_text_read(convae_context *context, const char *path, size_t limit,
                             const char *otherwise, struct long_text *text);
void long_text_release(convae_context *context, const struct long_text *text);

#endif
