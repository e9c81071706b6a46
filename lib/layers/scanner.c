/* The lexical rules of descriptions. */
#include "layers/scanner.h"

#include "core/error.h"

#include <string.h>

#define STATEMENT_ENDS ";#\r\n"
#define MULTIPLICATION_SIGN "\xC3\x97"

static bool ends_statement(const char *at)
{
    return *at == '\0' || strchr(STATEMENT_ENDS, *at);
}

static bool ends_word(const char *at)
{
    return ends_statement(at) || *at == '=' || utf8_space_bytes(at) > 0;
}

static const char *after_spaces(const char *at)
{
    while (utf8_space_bytes(at) > 0)
        at += utf8_space_bytes(at);
    return at;
}

bool scanner_next_statement(struct scanner *scanner)
{
    while (scanner_at_end(scanner) && *scanner->at) {
        const char *at = scanner->at;
        if (at[0] == '\n' || (at[0] == '\r' && at[1] != '\n'))
            scanner->line++;
        scanner->at += *at == '#' ? strcspn(at, "\r\n") : 1;
    }
    return *scanner->at != '\0';
}

void scanner_skip_statement(struct scanner *scanner)
{
    scanner->at += strcspn(scanner->at, STATEMENT_ENDS);
}

bool scanner_at_end(struct scanner *scanner)
{
    scanner->at = after_spaces(scanner->at);
    return ends_statement(scanner->at);
}

struct word scanner_word(struct scanner *scanner)
{
    const char *start = scanner->at = after_spaces(scanner->at);
    while (!ends_word(scanner->at))
        scanner->at++;
    return (struct word){start, (size_t)(scanner->at - start)};
}

bool word_is(struct word word, const char *text)
{
    return strlen(text) == word.length && utf8_starts_alike(word.start, text, word.length);
}

bool scanner_accept(struct scanner *scanner, const char *words)
{
    struct scanner ahead = *scanner;
    while (*words) {
        const size_t length = strcspn(words, " ");
        const struct word word = scanner_word(&ahead);
        if (word.length != length || !utf8_starts_alike(word.start, words, length))
            return false;
        words = after_spaces(words + length);
    }
    *scanner = ahead;
    return true;
}

bool scanner_key(struct scanner *scanner, struct word *key)
{
    struct scanner ahead = *scanner;
    *key = scanner_word(&ahead);
    if (scanner_at_end(&ahead) || *ahead.at != '=')
        return false;
    scanner->at = ahead.at + 1;
    return true;
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* Where the next number begins, if `at` is the x between two; otherwise NULL. */
static const char *after_times(const char *at)
{
    at = after_spaces(at);
    if (*at == 'x' || *at == 'X')
        at++;
    else if (strncmp(at, MULTIPLICATION_SIGN, strlen(MULTIPLICATION_SIGN)) == 0)
        at += strlen(MULTIPLICATION_SIGN);
    else
        return nullptr;
    at = after_spaces(at);
    return is_digit(*at) ? at : nullptr;
}

size_t scanner_sizes(struct scanner *scanner, uint32_t sizes[3])
{
    const char *at = after_spaces(scanner->at);
    for (size_t count = 0; count < 3 && is_digit(*at); count++) {
        uint64_t value = 0;
        for (; is_digit(*at); at++) {
            value = value * 10 + (uint64_t)(*at - '0');
            if (value > UINT32_MAX)
                return 0;
        }
        sizes[count] = (uint32_t)value;
        if (after_times(at)) {
            at = after_times(at);
        } else if (ends_word(at)) {
            scanner->at = at;
            return count + 1;
        }
    }
    return 0;
}

convae_status scanner_expected(struct scanner *scanner, const char *wanted)
{
    if (scanner_at_end(scanner))
        return FAIL(CONVAE_ERROR_FORMAT, "expected %s, but nothing follows", wanted);
    const struct word word = scanner_word(scanner);
    return FAIL(CONVAE_ERROR_FORMAT, "expected %s, not '%s'", wanted,
                utf8_quote(word.start, word.length ? word.length : 1).text);
}
