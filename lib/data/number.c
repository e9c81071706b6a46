/* Decoding the numbers of IDX and .npy files. */
#include "data/array_file.h"

#include <math.h>
#include <string.h>

/* IEEE 754 binary16: a sign, 5 bits of exponent and 10 of fraction. */
static double decode_half(uint64_t bits)
{
    const int exponent = (int)(bits >> 10 & 31);
    const double fraction = (double)(bits & 1023);
    double magnitude = (fraction + 1024) * (1U << exponent) * 0x1p-25;
    if (exponent == 0)
        magnitude = fraction * 0x1p-24;
    else if (exponent == 31)
        magnitude = fraction == 0 ? INFINITY : NAN;
    return bits >> 15 ? -magnitude : magnitude;
}

static double decode_float(uint64_t bits, size_t bytes)
{
    const union {
        uint64_t bits;
        float narrow;
        double wide;
    } number = {bits};
    if (bytes == sizeof number.wide)
        return number.wide;
    return bytes == sizeof number.narrow ? number.narrow : decode_half(bits);
}

double number_decode(struct number_type type, const uint8_t *bytes)
{
    /* Both orders leave the number in the top bytes, where its sign is the word's. */
    const size_t unused_bits = 64 - 8 * type.bytes;
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    word = type.big_endian ? __builtin_bswap64(word) : word << unused_bits;
    if (type.kind == NUMBER_SIGNED)
        return (double)((int64_t)word >> unused_bits);
    word >>= unused_bits;
    if (type.kind == NUMBER_FLOAT)
        return decode_float(word, type.bytes);
    return type.kind == NUMBER_BOOLEAN ? word != 0 : (double)word;
}
