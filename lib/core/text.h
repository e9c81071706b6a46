/* Building and reading text, with a decimal point whatever the host's locale. */
#ifndef CONVAE_CORE_TEXT_H
#define CONVAE_CORE_TEXT_H

#include "core/error.h"

#include <convae/context.h>

/* Start from {.context = context}. A failure sticks, so only text_finish needs checking. */
struct text {
    const convae_context *context;
    char *characters;
    size_t length, capacity;
    bool failed;
};

[[gnu::format(printf, 2, 3)]]
void text_append(struct text *text, const char *format, ...);

/* Appends the fewest digits that read back as the same float. */
void text_append_float(struct text *text, float value);

/* Hands over the string, for memory_free. NULL, with a message, if memory ran out. */
char *text_finish(struct text *text);

/* True if all of `word` is one finite number. */
bool text_to_float(const convae_context *context, const char *word, float *value);

#endif
