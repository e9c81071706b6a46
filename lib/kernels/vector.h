/* The vector type that kernels are written on. Each kernel source is built once per instruction
 * set. */
#ifndef CONVAE_KERNELS_VECTOR_H
#define CONVAE_KERNELS_VECTOR_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#endif

/* The build defines KERNEL_BUILD, a name, and LANES, the floats in a vector. */
#define KERNEL_JOIN_(a, b) a##_##b
#define KERNEL_JOIN(a, b) KERNEL_JOIN_(a, b)

/* Defines this build's table of a group of kernels: KERNEL_TABLE(pool) = {...}; */
#define KERNEL_TABLE(group) const struct group##_kernels KERNEL_JOIN(group##_kernels, KERNEL_BUILD)

/* Helpers whose constant arguments must fold, so that their arrays of vectors become registers. */
#define INLINE [[gnu::always_inline]] static inline
#define UNROLL _Pragma("GCC unroll 32")

#if defined(__AVX512F__) || defined(__aarch64__)
#define REGISTERS 32
#else
#define REGISTERS 16
#endif

typedef float vec __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t ivec __attribute__((vector_size(LANES * sizeof(float))));
typedef uint32_t uvec __attribute__((vector_size(LANES * sizeof(float))));
typedef float unaligned_vec __attribute__((vector_size(sizeof(vec)), aligned(4), may_alias));
typedef float quad __attribute__((vector_size(4 * sizeof(float))));

union quads {
    vec whole;
    quad quads[LANES / 4];
};

INLINE vec splat(float value)
{
    return value - (vec){};
}

INLINE ivec splat_int(int32_t value)
{
    return value + (ivec){};
}

/* 0, 1, 2, ... */
INLINE ivec lane_numbers(void)
{
    static const int32_t numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    ivec lanes;
    memcpy(&lanes, numbers, sizeof lanes);
    return lanes;
}

INLINE vec load(const void *from)
{
    return *(const unaligned_vec *)from;
}

INLINE void store(void *to, vec value)
{
    *(unaligned_vec *)to = value;
}

/* The first `count` lanes, or all if it is LANES or more. The others read as zero. */
INLINE vec load_first(const void *from, size_t count)
{
    if (count >= LANES)
        return load(from);
#if defined(__AVX512F__)
    return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
#elif defined(__AVX2__)
    return _mm256_maskload_ps(from, (__m256i)(lane_numbers() < (int32_t)count));
#else
    vec value = {};
    memcpy(&value, from, count * sizeof(float));
    return value;
#endif
}

INLINE void store_first(void *to, vec value, size_t count)
{
    if (count >= LANES) {
        store(to, value);
        return;
    }
#if defined(__AVX512F__)
    _mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), value);
#else
    /* Pieces of fixed sizes, because AVX2's masked store takes dozens of cycles on AMD. */
    float *target = to;
    union quads parts = {value};
    quad rest = parts.quads[0];
    UNROLL
    for (size_t next = 1; next < LANES / 4; next++) {
        if (count >= 4 * next) {
            memcpy(target, &rest, sizeof rest);
            rest = parts.quads[next];
            target += 4;
        }
    }
    if (count & 2) {
        memcpy(target, &rest, 2 * sizeof(float));
        rest = __builtin_shufflevector(rest, rest, 2, 3, 2, 3);
        target += 2;
    }
    if (count & 1)
        memcpy(target, &rest, sizeof(float));
#endif
}

/* Stops the compiler from folding a load into each use of it, or a loop of them into memcpy. */
INLINE vec keep_in_register(vec value)
{
#if defined(__AVX512F__) || (defined(__AVX2__) && LANES == 8) || (defined(__SSE2__) && LANES == 4)
    __asm__("" : "+v"(value));
#endif
    return value;
}

/* These keep addresses as base plus index, where the compiler would want more registers. */
INLINE size_t keep_as_index(size_t index)
{
    __asm__("" : "+r"(index));
    return index;
}

INLINE const float *keep_as_base(const float *base)
{
    __asm__("" : "+r"(base));
    return base;
}

#if LANES == 16
#define LOW_HALVES 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define HIGH_HALVES 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#define EVENS 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30
#define ODDS 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31
#elif LANES == 8
#define LOW_HALVES 0, 8, 1, 9, 2, 10, 3, 11
#define HIGH_HALVES 4, 12, 5, 13, 6, 14, 7, 15
#define EVENS 0, 2, 4, 6, 8, 10, 12, 14
#define ODDS 1, 3, 5, 7, 9, 11, 13, 15
#else
#define LOW_HALVES 0, 4, 1, 5
#define HIGH_HALVES 2, 6, 3, 7
#define EVENS 0, 2, 4, 6
#define ODDS 1, 3, 5, 7
#endif

/* a[0], b[0], a[1], b[1], ... and the same from the middle on. */
INLINE vec zip_low(vec a, vec b)
{
    return __builtin_shufflevector(a, b, LOW_HALVES);
}

INLINE vec zip_high(vec a, vec b)
{
    return __builtin_shufflevector(a, b, HIGH_HALVES);
}

/* Every other lane of a, and then of b. */
INLINE vec even_lanes(vec a, vec b)
{
    return __builtin_shufflevector(a, b, EVENS);
}

INLINE vec odd_lanes(vec a, vec b)
{
    return __builtin_shufflevector(a, b, ODDS);
}

/* Lanes of `yes` where a comparison's `mask` is set, and of `no` elsewhere. */
INLINE vec choose(ivec mask, vec yes, vec no)
{
    return (vec)((mask & (ivec)yes) | (~mask & (ivec)no));
}

/* Both give `b` where it is NaN, so pass the data second and a NaN stays visible. */
INLINE vec maximum(vec a, vec b)
{
#if defined(__AVX512F__)
    return _mm512_max_ps(a, b);
#elif defined(__AVX2__)
    return _mm256_max_ps(a, b);
#else
    return choose(a > b, a, b);
#endif
}

INLINE vec minimum(vec a, vec b)
{
#if defined(__AVX512F__)
    return _mm512_min_ps(a, b);
#elif defined(__AVX2__)
    return _mm256_min_ps(a, b);
#else
    return choose(a < b, a, b);
#endif
}

INLINE vec square_root(vec value)
{
#if defined(__AVX512F__)
    return _mm512_sqrt_ps(value);
#elif defined(__AVX2__)
    return _mm256_sqrt_ps(value);
#else
    for (int lane = 0; lane < LANES; lane++)
        value[lane] = __builtin_sqrtf(value[lane]);
    return value;
#endif
}

INLINE float sum_lanes(vec value)
{
    union quads parts = {value};
    UNROLL
    for (int width = LANES / 8; width > 0; width /= 2) {
        UNROLL
        for (int i = 0; i < width; i++)
            parts.quads[i] += parts.quads[i + width];
    }
    const quad sum = parts.quads[0];
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

/* e^x to within 2 ulp. x is clamped to where the result is a normal float. */
INLINE vec exponential(vec x)
{
    x = minimum(splat(88.0F), maximum(splat(-87.0F), x));
    /* Adding 1.5 * 2^23 leaves the nearest integer in the low bits. */
    const vec shifted = x * 1.44269504F + 12582912.0F;
    const vec twos = shifted - 12582912.0F;
    const vec r = x - twos * 0.693359375F + twos * 2.12194440e-4F;
    vec series = r * (1.0F / 720) + (1.0F / 120);
    series = series * r + (1.0F / 24);
    series = series * r + (1.0F / 6);
    series = series * r + 0.5F;
    series = series * r + 1.0F;
    series = series * r + 1.0F;
    return series * (vec)(((uvec)shifted << 23) + (uvec)splat(1.0F));
}

#endif
