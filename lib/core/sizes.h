/* Size arithmetic. Overflow saturates at SIZE_MAX, which no limit or allocation accepts. */
#ifndef CONVAE_CORE_SIZES_H
#define CONVAE_CORE_SIZES_H

#include <stdckdint.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A cache line, which is also the widest vector. */
enum {
    LINE_BYTES = 64,
    LINE_FLOATS = 16,
};

static inline size_t size_add(size_t a, size_t b)
{
    size_t sum;
    return ckd_add(&sum, a, b) ? SIZE_MAX : sum;
}

static inline size_t size_mul(size_t a, size_t b)
{
    size_t product;
    return ckd_mul(&product, a, b) ? SIZE_MAX : product;
}

static inline size_t size_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t size_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t size_clamp(size_t value, size_t low, size_t high)
{
    return size_min(size_max(value, low), high);
}

static inline size_t divide_up(size_t count, size_t unit)
{
    return count / unit + (count % unit != 0);
}

static inline size_t round_up(size_t count, size_t unit)
{
    return size_mul(divide_up(count, unit), unit);
}

/* An odd number of cache lines, so that lines this far apart never crowd into one cache set. */
static inline size_t odd_lines(size_t floats)
{
    return size_mul(divide_up(floats, LINE_FLOATS) | 1, LINE_FLOATS);
}

/* The items from `first` up to, but without, `end`. */
struct range {
    size_t first, end;
};

static inline size_t range_length(struct range range)
{
    return range.end - range.first;
}

/* One of `parts` nearly equal pieces of `count` items. */
static inline struct range range_part(size_t count, size_t parts, size_t part)
{
    return (struct range){count * part / parts, count * (part + 1) / parts};
}

#endif
