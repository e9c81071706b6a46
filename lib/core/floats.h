/* Checking numbers that come from outside. */
#ifndef CONVAE_CORE_FLOATS_H
#define CONVAE_CORE_FLOATS_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* On the bits and with no early exit, so that it vectorises and raises no exception. */
static inline bool floats_are_finite(const float *values, size_t count)
{
    const uint32_t exponent = 0x7F800000;
    uint32_t found = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        found |= (bits & exponent) == exponent;
    }
    return !found;
}

#endif
