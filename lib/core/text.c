/* Building and reading text, with a decimal point whatever the host's locale. */
#include "core/text.h"

#include "core/context.h"
#include "core/memory.h"
#include "core/sizes.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reserve(struct text *text, size_t more)
{
    const size_t needed = size_add(text->length, size_add(more, 1));
    if (text->failed || needed <= text->capacity)
        return !text->failed;
    const size_t capacity = size_max(size_mul(needed, 2), 128);
    char *characters = memory_new_raw(text->context, capacity, 1);
    if (characters && text->length > 0)
        memcpy(characters, text->characters, text->length);
    memory_free(text->context, text->characters);
    text->characters = characters;
    text->capacity = capacity;
    text->failed = !characters;
    return !text->failed;
}

void text_append(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t length = (size_t)context_format(text->context, nullptr, 0, format, arguments);
    va_end(arguments);
    if (!reserve(text, length))
        return;
    va_start(arguments, format);
    context_format(text->context, text->characters + text->length, length + 1, format, arguments);
    va_end(arguments);
    text->length += length;
}

void text_append_float(struct text *text, float value)
{
    const size_t start = text->length;
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
        text->length = start;
        text_append(text, "%.*g", digits, (double)value);
        float read;
        if (text->failed ||
            (text_to_float(text->context, text->characters + start, &read) && read == value))
            return;
    }
}

char *text_finish(struct text *text)
{
    if (!reserve(text, 0))
        return nullptr;
    text->characters[text->length] = '\0';
    return text->characters;
}

bool text_to_float(const convae_context *context, const char *word, float *value)
{
    char *end;
    *value = strtof_l(word, &end, context->c_locale);
    return end != word && *end == '\0' && isfinite(*value);
}
