/* What every suite shares. */
#include "support/harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void assert_failed(const char *call, convae_status got, convae_status wanted, const char *words)
{
    ck_assert_msg(got == wanted, "%s gave status %d, not %d: %s", call, got, wanted,
                  convae_last_error());
    ck_assert_msg(strstr(convae_last_error(), words), "%s said \"%s\", without \"%s\"", call,
                  convae_last_error(), words);
}

float *random_floats(struct random *random, size_t count)
{
    float *values = calloc(count + LINE_FLOATS, sizeof *values);
    ck_assert_ptr_nonnull(values);
    for (size_t i = 0; i < count; i++)
        values[i] = random_between(random, -1, 1);
    return values;
}

size_t random_size(struct random *random, size_t low, size_t high)
{
    return low + random_below(random, high - low + 1);
}

void assert_close(const float *got, const float *wanted, size_t count, double tolerance,
                  const char *what)
{
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, fabsf(wanted[i]));
    /* Check records every assertion that passes, which is too slow for each value. */
    for (size_t i = 0; i < count; i++) {
        if (!(fabsf(got[i] - wanted[i]) <= tolerance * largest))
            ck_abort_msg("%s: value %zu of %zu is %g, not %g", what, i, count, got[i], wanted[i]);
    }
}
