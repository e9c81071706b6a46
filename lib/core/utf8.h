/* Telling UTF-8 characters apart, whatever the host's locale. All text ends in a zero byte. */
#ifndef CONVAE_CORE_UTF8_H
#define CONVAE_CORE_UTF8_H

#include <stdbool.h>
#include <stddef.h>

bool utf8_is_valid(const char *text);

/* The length of the character at `at`; 0 if it is malformed or a control character. */
size_t utf8_printable_bytes(const char *at);

/* The length of the space, tab, no-break space or byte-order mark at `at`; otherwise 0. */
size_t utf8_space_bytes(const char *at);

/* Whether `text` begins with the `length` bytes of `start`, ignoring the case of ASCII letters. */
bool utf8_starts_alike(const char *text, const char *start, size_t length);

struct quote {
    char text[64];
};

/* The start of `length` bytes of a user's text, made harmless for a message. */
struct quote utf8_quote(const char *text, size_t length);

#endif
