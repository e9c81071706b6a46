/* Classifying UTF-8 characters. */
#include "core/utf8.h"

#include "core/sizes.h"

#include <string.h>

/* Returns the character's length, or 0 if it is cut short, overlong or no Unicode scalar. */
static size_t decode(const char *at, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)at;
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    if (*code < 0xC0 || *code >= 0xF8)
        return 0;
    const size_t length = 2 + (size_t)(*code >= 0xE0) + (size_t)(*code >= 0xF0);
    *code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3FU);
    }
    const bool surrogate = *code >= 0xD800 && *code < 0xE000;
    return *code < least[length] || *code > 0x10FFFF || surrogate ? 0 : length;
}

bool utf8_is_valid(const char *text)
{
    while (*text) {
        uint32_t code;
        const size_t length = decode(text, &code);
        if (length == 0)
            return false;
        text += length;
    }
    return true;
}

size_t utf8_printable_bytes(const char *at)
{
    uint32_t code;
    const size_t length = decode(at, &code);
    return code < 0x20 || (code >= 0x7F && code < 0xA0) ? 0 : length;
}

bool utf8_is_printable(const char *text)
{
    for (size_t length; (length = utf8_printable_bytes(text));)
        text += length;
    return !*text;
}

uint32_t utf8_next(const char **at)
{
    uint32_t code;
    *at += decode(*at, &code);
    return code;
}

size_t utf8_length(const char *text)
{
    size_t length = 0;
    for (; *text; length++)
        utf8_next(&text);
    return length;
}

size_t utf8_space_bytes(const char *at)
{
    uint32_t code;
    const size_t length = decode(at, &code);
    return code == ' ' || code == '\t' || code == 0xA0 || code == 0xFEFF ? length : 0;
}

static int lower_case(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : (unsigned char)letter;
}

int utf8_order_alike(const char *a, const char *b, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (lower_case(a[i]) != lower_case(b[i]))
            return lower_case(a[i]) - lower_case(b[i]);
    }
    return 0;
}

bool utf8_starts_alike(const char *text, const char *start, size_t length)
{
    return utf8_order_alike(text, start, length) == 0;
}

struct quote utf8_quote(const char *text, size_t length)
{
    struct quote quote = {{0}};
    const size_t shown = size_min(length, sizeof quote.text - sizeof "last...");
    size_t at = 0;
    while (at < shown) {
        const size_t bytes = utf8_printable_bytes(text + at);
        memcpy(quote.text + at, bytes ? text + at : "?", size_max(bytes, 1));
        at += size_max(bytes, 1);
    }
    if (at < length)
        memcpy(quote.text + at, "...", sizeof "...");
    return quote;
}

struct quote utf8_quote_all(const char *text)
{
    return utf8_quote(text, strlen(text));
}
