/* The message that a failed call leaves behind. */
#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Per thread, so that threads which share a handle never see each other's failures. */
static thread_local char message[MESSAGE_BYTES];

const char *convae_last_error(void)
{
    return message;
}

/* Writes the formatted text, then `tail` if there is one. Either may quote the old message. */
[[gnu::format(printf, 1, 0)]]
static void compose(const char *format, va_list arguments, const char *tail)
{
    char composed[MESSAGE_BYTES];
    (void)vsnprintf(composed, sizeof composed, format, arguments);
    const size_t length = strlen(composed);
    if (tail && snprintf(composed + length, sizeof composed - length, ": %s", tail) < 0)
        composed[length] = '\0';
    memcpy(message, composed, strlen(composed) + 1);
}

void error_set(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(format, arguments, nullptr);
    va_end(arguments);
}

void error_locate(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(format, arguments, message);
    va_end(arguments);
}

void error_set_system(int number, const char *format, ...)
{
    char words[128];
    va_list arguments;
    va_start(arguments, format);
    compose(format, arguments, strerror_r(number, words, sizeof words));
    va_end(arguments);
}

void error_save(char saved[static MESSAGE_BYTES])
{
    memcpy(saved, message, strlen(message) + 1);
}

void error_restore(const char *saved)
{
    memcpy(message, saved, strlen(saved) + 1);
}
