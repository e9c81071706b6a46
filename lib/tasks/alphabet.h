/* An alphabet numbers characters from 1, as symbols. Symbol 0, the blank, is no character. */
#ifndef CONVAE_TASKS_ALPHABET_H
#define CONVAE_TASKS_ALPHABET_H

#include <convae/context.h>

enum {
    BLANK = 0,
    ALPHABET_LIMIT = 1 << 16,
};

struct letter {
    uint32_t code, symbol;
    char text[5];
};

struct alphabet {
    size_t symbols;         /* The blank included. */
    struct letter *letters; /* By symbol. */
    struct letter *sorted;  /* By code, in the same block. */
};

/* `characters` is UTF-8, with each once. A zeroed alphabet may be freed too. */
convae_status alphabet_init(const convae_context *context, const char *characters,
                            struct alphabet *alphabet);
void alphabet_free(const convae_context *context, const struct alphabet *alphabet);

/* Writes a symbol per character of valid text. False if the alphabet lacks one. */
bool alphabet_encode(const struct alphabet *alphabet, const char *text, uint32_t *symbols);

/* For memory_free. */
char *alphabet_spell(const convae_context *context, const struct alphabet *alphabet,
                     const uint32_t *symbols, size_t length);

#endif
