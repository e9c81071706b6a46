/* Guarding jansson's calls. It aborts on a locale whose decimal point takes several bytes. */
#include "model/json.h"

#include "core/context.h"
#include "core/memory.h"
#include "core/sizes.h"

#include <errno.h>
#include <float.h>
#include <string.h>

enum {
    /* jansson's own limit of 2048 levels can overflow a small stack. */
    NESTING_LIMIT = 32,
    /* A parsed item takes up to a hundred times the memory of its text. */
    SPARE_ITEMS = 1 << 19,
    /* The lexer reads a character, of up to four bytes, past a token. */
    TOKEN_SLACK = 8,
};

/* `longest` is the most characters between two commas or brackets, and so bounds every token. */
static convae_status measure(const char *text, size_t length, size_t items_limit, const char *what,
                             size_t *longest)
{
    ptrdiff_t depth = 0;
    size_t items = 0, item_start = 0;
    bool in_string = false;
    *longest = 0;
    for (size_t at = 0; at < length; at++) {
        const char character = text[at];
        in_string ^= character == '"';
        *longest = size_max(*longest, at + 1 - item_start);
        if (in_string) {
            at += character == '\\';
            continue;
        }
        const bool opens = character == '[' || character == '{';
        depth += opens - (character == ']' || character == '}');
        if (opens || character == ',') {
            items++;
            item_start = at;
        }
        if (depth > NESTING_LIMIT || items > items_limit)
            return FAIL(CONVAE_ERROR_LIMIT, "%s is past the limit of %d levels or %zu items", what,
                        NESTING_LIMIT, items_limit);
    }
    return CONVAE_OK;
}

/* Some of the parser's input. */
struct piece {
    const char *text; /* NULL for blanks. */
    size_t length;
};

struct input {
    struct piece *next, *end;
};

/* Gives no more than one piece at a time, and nothing once memory has run out. */
static size_t give_input(void *buffer, size_t room, void *state)
{
    struct input *input = state;
    if (input->next == input->end || errno == ENOMEM)
        return 0;
    struct piece *piece = input->next;
    const size_t count = size_min(room, piece->length);
    if (piece->text) {
        memcpy(buffer, piece->text, count);
        piece->text += count;
    } else {
        memset(buffer, ' ', count);
    }
    piece->length -= count;
    input->next += piece->length == 0;
    return count;
}

/*
 * If jansson fails to double its buffer for a token, it drops a character and goes on, which can
 * corrupt the heap. So it parses ["   ", TEXT], where the blanks are longer than any token: the
 * buffer grows only among them, and a failure ends the input before it can do harm. An odd number
 * of blanks leaves room for their closing quote.
 */
static json_t *parse_behind_blanks(const char *text, size_t length, size_t longest,
                                   json_error_t *error)
{
    const size_t blanks = (longest + TOKEN_SLACK) | 1;
    struct piece pieces[] = {{"[\"", 2}, {nullptr, blanks}, {"\",", 2}, {text, length}, {"]", 1}};
    json_t *pair =
        json_load_callback(give_input, &(struct input){pieces, pieces + COUNT_OF(pieces)},
                           JSON_REJECT_DUPLICATES, error);
    json_t *value = json_array_size(pair) == 2 ? json_incref(json_array_get(pair, 1)) : nullptr;
    json_decref(pair);
    error->position -= (int)(blanks + strlen("[\"\","));
    return value;
}

convae_status parse_json(const convae_context *context, const char *text, size_t length,
                         size_t items_expected, const char *what, json_t **value)
{
    size_t longest;
    TRY(measure(text, length, items_expected + SPARE_ITEMS, what, &longest));
    json_error_t error = {};
    const locale_t host_locale = uselocale(context->c_locale);
    errno = 0;
    *value = parse_behind_blanks(text, length, longest, &error);
    /* Short of memory, jansson may report a fault of syntax. */
    const bool lacks_memory = errno == ENOMEM;
    uselocale(host_locale);
    if (*value)
        return CONVAE_OK;
    if (!lacks_memory && (length == 0 || error.position > (int)length))
        return FAIL(CONVAE_ERROR_FORMAT, "%s is damaged: it is not one whole JSON value", what);
    if (lacks_memory || error.text[0] == '\0' ||
        json_error_code(&error) == json_error_out_of_memory)
        return FAIL(CONVAE_ERROR_MEMORY, "out of memory while reading %s", what);
    return FAIL(CONVAE_ERROR_FORMAT, "%s is damaged at byte %d: %s", what, error.position,
                utf8_quote_all(error.text).text);
}

char *format_json(const convae_context *context, const json_t *value)
{
    const size_t flags = JSON_COMPACT | JSON_REAL_PRECISION(FLT_DECIMAL_DIG);
    const locale_t host_locale = uselocale(context->c_locale);
    const size_t length = value ? json_dumpb(value, nullptr, 0, flags) : 0;
    uselocale(host_locale);
    char *text = length > 0 ? memory_new(context, length + 1, 1) : nullptr;
    uselocale(context->c_locale);
    const bool whole = text && json_dumpb(value, text, length, flags) == length;
    uselocale(host_locale);
    if (whole)
        return text;
    memory_free(context, text);
    error_set("out of memory while writing JSON");
    return nullptr;
}
