/* Strict reading of options' values. */
#include "values.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The C library would also take spaces, signs, hexadecimal, "nan" and "inf". */
static bool made_of(const char *text, const char *characters)
{
    return *text && text[strspn(text, characters)] == '\0';
}

static bool read_whole(const char *text, uint64_t least, uint64_t most, uint64_t *number)
{
    errno = 0;
    *number = strtoull(text, nullptr, 10);
    return made_of(text, "0123456789") && !errno && *number >= least && *number <= most;
}

/* The library works in float32, so nothing larger is of use. */
static bool read_real(const char *text, double least, double *number)
{
    char *end = nullptr;
    errno = 0;
    *number = strtod(text, &end);
    return made_of(text, "0123456789.eE+-") && !*end && !errno && *number >= least &&
           *number <= FLT_MAX;
}

static bool read_choice(const char *text, const char *words, uint32_t *choice)
{
    for (*choice = 1; *words; ++*choice) {
        const size_t length = strcspn(words, "|");
        if (length == strlen(text) && strncasecmp(words, text, length) == 0)
            return true;
        words += length + (words[length] == '|');
    }
    return false;
}

static bool read_small_count(const char *text, uint32_t *count)
{
    uint64_t number;
    const bool valid = read_whole(text, 1, UINT32_MAX, &number);
    *count = (uint32_t)number;
    return valid;
}

static bool read_count_range(const char *text, uint32_t counts[2])
{
    char first[sizeof "4294967295"] = "";
    const size_t length = strcspn(text, "-");
    memcpy(first, text, length < sizeof first ? length : 0);
    return read_small_count(first, &counts[0]) &&
           read_small_count(text[length] ? text + length + 1 : first, &counts[1]) &&
           counts[0] <= counts[1];
}

static bool read_strength(const char *text, float *strength)
{
    double number;
    if (!read_real(text, FLT_MIN, &number))
        return false;
    *strength = (float)number;
    return true;
}

/* To the library, 0 means the default. */
static bool read_amount(const char *text, double *amount)
{
    if (!read_real(text, 0, amount))
        return false;
    if (*amount == 0)
        *amount = CONVAE_NONE;
    return true;
}

/* Units go by 1024, and may end in B or iB. */
static bool read_size(const char *text, uint64_t *bytes)
{
    static const char units[] = "KMGT";
    char number[32] = "";
    const size_t length = strspn(text, "0123456789.");
    memcpy(number, text, length < sizeof number ? length : 0);
    const char *rest = text + length;
    const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : nullptr;
    rest += unit != nullptr;
    double amount;
    if (!read_real(number, 0, &amount) ||
        (*rest && strcasecmp(rest, "B") != 0 && (!unit || strcasecmp(rest, "iB") != 0)))
        return false;
    amount = ldexp(amount, unit ? 10 * (int)(unit - units + 1) : 0);
    *bytes = (uint64_t)fmin(amount, 0x1p63);
    return amount >= 0x1p20;
}

bool value_store(const struct command_option *option, const char *text, void *field)
{
    switch (option->kind) {
    case FLAG:
        *(bool *)field = true;
        return true;
    case TEXT:
        *(const char **)field = text;
        return *text != '\0';
    case CHOICE:
        return read_choice(text, option->placeholder, field);
    case SMALL_COUNT:
        return read_small_count(text, field);
    case COUNT_RANGE:
        return read_count_range(text, field);
    case LARGE_COUNT:
        return read_whole(text, 1, UINT64_MAX, field);
    case SEED:
        return read_whole(text, 0, UINT64_MAX, field);
    case SIZE:
        return read_size(text, field);
    case POSITIVE:
        return read_real(text, FLT_MIN, field);
    case STRENGTH:
        return read_strength(text, field);
    case AMOUNT:
        return read_amount(text, field);
    case FRACTION:
        return read_amount(text, field) && *(double *)field < 1;
    }
    return false;
}

const char *value_rule(const struct command_option *option)
{
    switch (option->kind) {
    case SMALL_COUNT:
        return "a whole number from 1 to 2^32 - 1";
    case COUNT_RANGE:
        return "a whole number from 1 up, or a range such as 2-7";
    case LARGE_COUNT:
        return "a whole number from 1 to 2^64 - 1";
    case SEED:
        return "a whole number from 0 to 2^64 - 1";
    case SIZE:
        return "a size from 1M up, such as 512M or 2G";
    case POSITIVE:
    case STRENGTH:
        return "a number above 0";
    case AMOUNT:
        return "a number from 0 up";
    case FRACTION:
        return "a number from 0 to below 1";
    default:
        return option->placeholder;
    }
}
