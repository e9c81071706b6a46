/* Telling UTF-8 characters apart, whatever the host's locale. All text ends in a zero byte. */
#ifndef CONVAE_CORE_UTF8_H
#define CONVAE_CORE_UTF8_H

#include <stddef.h>
#include <stdint.h>

bool utf8_is_valid(const char *text);

/* Valid, and free of control characters. */
bool utf8_is_printable(const char *text);

/* The length of the character at `at`; 0 if it is malformed or a control character. */
size_t utf8_printable_bytes(const char *at);

/* Gives the character at `*at`, in valid text, and moves past it. */
uint32_t utf8_next(const char **at);

/* The characters in valid text. */
size_t utf8_length(const char *text);

/* The length of the space, tab, no-break space or byte-order mark at `at`; otherwise 0. */
size_t utf8_space_bytes(const char *at);

/* Whether `text` begins with the `length` bytes of `start`, ignoring the case of ASCII letters. */
bool utf8_starts_alike(const char *text, const char *start, size_t length);

/* Orders `length` bytes of each as strncmp does, but ignoring that case too. */
int utf8_order_alike(const char *a, const char *b, size_t length);

struct quote {
    char text[64];
};

/* The start of `length` bytes of a user's text, made harmless for a message. */
struct quote utf8_quote(const char *text, size_t length);
struct quote utf8_quote_all(const char *text);

#endif
