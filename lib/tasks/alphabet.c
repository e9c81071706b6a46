/* From characters to symbols, and back. */
#include "tasks/alphabet.h"

#include "core/error.h"
#include "core/memory.h"
#include "core/utf8.h"

#include <stdlib.h>
#include <string.h>

static int compare_codes(const void *a, const void *b)
{
    const uint32_t x = ((const struct letter *)a)->code, y = ((const struct letter *)b)->code;
    return (x > y) - (x < y);
}

convae_status alphabet_init(const convae_context *context, const char *characters,
                            struct alphabet *alphabet)
{
    if (!*characters || !utf8_is_printable(characters))
        return FAIL(CONVAE_ERROR_ARGUMENT, "an alphabet is one or more printable UTF-8 characters");
    const size_t symbols = utf8_length(characters) + 1;
    if (symbols > ALPHABET_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "an alphabet of %zu characters is past the limit of %d",
                    symbols - 1, ALPHABET_LIMIT - 1);
    struct letter *letters = memory_new(context, 2 * symbols, sizeof *letters);
    if (!letters)
        return CONVAE_ERROR_MEMORY;
    struct letter *sorted = letters + symbols;
    *alphabet = (struct alphabet){symbols, letters, sorted};
    for (uint32_t symbol = 1; symbol < symbols; symbol++) {
        const char *start = characters;
        letters[symbol].code = utf8_next(&characters);
        letters[symbol].symbol = symbol;
        memcpy(letters[symbol].text, start, (size_t)(characters - start));
        sorted[symbol] = letters[symbol];
    }
    qsort(sorted, symbols, sizeof *sorted, compare_codes);
    for (size_t i = 1; i < symbols; i++) {
        if (sorted[i].code == sorted[i - 1].code)
            return FAIL(CONVAE_ERROR_ARGUMENT, "the alphabet has \"%s\" twice", sorted[i].text);
    }
    return CONVAE_OK;
}

void alphabet_free(const convae_context *context, const struct alphabet *alphabet)
{
    memory_free(context, alphabet->letters);
}

bool alphabet_encode(const struct alphabet *alphabet, const char *text, uint32_t *symbols)
{
    while (*text) {
        const struct letter wanted = {.code = utf8_next(&text)};
        const struct letter *found =
            bsearch(&wanted, alphabet->sorted, alphabet->symbols, sizeof wanted, compare_codes);
        if (!found)
            return false;
        *symbols++ = found->symbol;
    }
    return true;
}

char *alphabet_spell(const convae_context *context, const struct alphabet *alphabet,
                     const uint32_t *symbols, size_t length)
{
    char *text = memory_new(context, length + 1, sizeof alphabet->letters->text);
    char *end = text;
    for (size_t i = 0; text && i < length; i++)
        end = stpcpy(end, alphabet->letters[symbols[i]].text);
    return text;
}
