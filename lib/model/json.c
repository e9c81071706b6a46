/* Guarding jansson's calls. It aborts on a locale whose decimal point takes several bytes. */
#include "model/json.h"

#include "core/context.h"
#include "core/memory.h"

#include <errno.h>
#include <float.h>

enum {
    /* jansson's own limit of 2048 levels can overflow a small stack. */
    NESTING_LIMIT = 32,
    /* A parsed item takes up to a hundred times the memory of its text. */
    SPARE_ITEMS = 1 << 19,
};

static convae_status check_size(const char *text, size_t length, size_t items_limit,
                                const char *what)
{
    ptrdiff_t depth = 0;
    size_t items = 0;
    bool in_string = false;
    for (size_t at = 0; at < length; at++) {
        const char character = text[at];
        in_string ^= character == '"';
        if (in_string) {
            at += character == '\\';
            continue;
        }
        const bool opens = character == '[' || character == '{';
        depth += opens - (character == ']' || character == '}');
        items += opens || character == ',';
        if (depth > NESTING_LIMIT || items > items_limit)
            return FAIL(CONVAE_ERROR_LIMIT, "%s is past the limit of %d levels or %zu items", what,
                        NESTING_LIMIT, items_limit);
    }
    return CONVAE_OK;
}

convae_status parse_json(const convae_context *context, const char *text, size_t length,
                         size_t items_expected, const char *what, json_t **value)
{
    TRY(check_size(text, length, items_expected + SPARE_ITEMS, what));
    json_error_t error = {};
    const locale_t host_locale = uselocale(context->c_locale);
    errno = 0;
    *value = json_loadb(text, length, JSON_REJECT_DUPLICATES, &error);
    /* Short of memory, jansson may report a fault of syntax, or drop a character and go on. */
    const bool lacks_memory = errno == ENOMEM;
    uselocale(host_locale);
    if (*value && !lacks_memory)
        return CONVAE_OK;
    json_decref(*value);
    *value = nullptr;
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
