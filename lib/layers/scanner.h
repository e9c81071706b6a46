/* Reading a description's statements, words and sizes, however they were typed and saved. */
#ifndef CONVAE_LAYERS_SCANNER_H
#define CONVAE_LAYERS_SCANNER_H

#include "core/utf8.h"

#include <convae/base.h>

struct scanner {
    const char *at;
    size_t line; /* From 1. */
};

struct word {
    const char *start;
    size_t length;
};

/* Moves past spaces, comments, semicolons and line ends. False at the end of the text. */
bool scanner_next_statement(struct scanner *scanner);

void scanner_skip_statement(struct scanner *scanner);

/* Those below pass over leading spaces, and never leave the statement. */

bool scanner_at_end(struct scanner *scanner);

/* Takes everything up to a space or an equals sign. */
struct word scanner_word(struct scanner *scanner);

/* Takes these lower-case words, written in any case, or takes nothing. */
bool scanner_accept(struct scanner *scanner, const char *words);

/* Takes `KEY=`, or takes nothing. */
bool scanner_key(struct scanner *scanner, struct word *key);

/* Takes up to three whole numbers joined by x. Returns their count, or 0 and takes nothing. */
size_t scanner_sizes(struct scanner *scanner, uint32_t sizes[3]);

/* Fails with "expected WANTED, not 'the next word'". */
convae_status scanner_expected(struct scanner *scanner, const char *wanted);

/* Whether a word is `text`, ignoring case. */
bool word_is(struct word word, const char *text);

#endif
