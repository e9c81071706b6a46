/* Counter-based random numbers, so that any cut of the work draws the same ones. */
#include "kernels/noise.h"

#include "kernels/vector.h"

/* 31 random bits for each counter: a multiply-xorshift hash, with half the key in each round. */
INLINE ivec draw(uint64_t key, uvec counters)
{
    uvec bits = counters * 0x9E3779B9U + (uint32_t)key;
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6BU;
    bits ^= (uint32_t)(key >> 32);
    bits = (bits ^ (bits >> 13)) * 0xC2B2AE35U;
    return (ivec)((bits ^ (bits >> 16)) >> 1);
}

INLINE uvec counters_at(uint32_t first, size_t at)
{
    return (uvec)lane_numbers() + (first + (uint32_t)at);
}

static void erase(const struct noise *given, const float *x, size_t count, float *y)
{
    const struct noise noise = *given;
    const int32_t threshold = (int32_t)(noise.amount * 0x1p31F);
    for (size_t at = 0; at < count; at += LANES) {
        const ivec kept = draw(noise.key, counters_at(noise.first, at)) >= threshold;
        const vec scaled = load_first(x + at, count - at) * noise.scale;
        store_first(y + at, choose(kept, scaled, splat(0)), count - at);
    }
}

/* Splits a positive x into 2^twos * m, with m near 1, whose logarithm is an area tangent. */
INLINE vec logarithm(vec x)
{
    const ivec twos = ((ivec)x - (ivec)splat(0.70710678F)) >> 23;
    const vec m = (vec)((uvec)x - ((uvec)twos << 23));
    const vec z = (m - 1.0F) / (m + 1.0F);
    const vec z2 = z * z;
    const vec series = ((z2 * (2.0F / 7) + (2.0F / 5)) * z2 + (2.0F / 3)) * z2 + 2.0F;
    return __builtin_convertvector(twos, vec) * 0.69314718F + z * series;
}

/* For angles within a quarter turn of zero. */
INLINE vec sine(vec angle)
{
    const vec a2 = angle * angle;
    vec series = a2 * (1.0F / 362880) - (1.0F / 5040);
    series = series * a2 + (1.0F / 120);
    series = series * a2 - (1.0F / 6);
    return angle * (series * a2 + 1.0F);
}

/* Above 0, and at most 1. */
INLINE vec uniform(uint64_t key, uvec counters)
{
    return __builtin_convertvector(draw(key, counters) | 1, vec) * 0x1p-31F;
}

/* The Box-Muller transform. */
static void add_gaussian(const struct noise *given, const float *x, size_t count, float *y)
{
    const struct noise noise = *given;
    for (size_t at = 0; at < count; at += LANES) {
        const uvec counters = counters_at(noise.first, at) * 2;
        const vec radius = square_root(-2.0F * logarithm(uniform(noise.key, counters)));
        const vec angle = (uniform(noise.key, counters + 1) - 0.5F) * 3.14159265F;
        const vec value = load_first(x + at, count - at) + noise.amount * radius * sine(angle);
        store_first(y + at, value, count - at);
    }
}

KERNEL_TABLE(noise) = {
    .erase = erase,
    .add_gaussian = add_gaussian,
};
