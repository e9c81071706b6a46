/*
 * Winograd's transforms. The points are pairs of +p and -p, then infinity, then 0 if their number
 * is even. A pair shares its even and its odd terms, which halves the work. Every coefficient
 * below is a function of constants, so the compiler builds each matrix and skips its zeros.
 */
#include "kernels/winograd.h"

#include "kernels/vector.h"

#define PAIRS(points) (((points) - 1) / 2)

/* Each set gave the least rounding error in a search over short binary fractions. */
static const double pair_points[WINOGRAD_MOST_POINTS + 1][4] = {
    [4] = {1},          [5] = {0.375, 1.25},
    [6] = {0.625, 1.5}, [7] = {0.3125, 0.875, 1.75},
    [8] = {0.5, 1, 2},  [9] = {0.25, 0.6875, 1.125, 2.25},
};

enum {
    NO_PAIR = -1
};

INLINE double square_of(int points, int pair, int without)
{
    return pair == without ? 0 : pair_points[points][pair] * pair_points[points][pair];
}

/* The coefficient of x^degree in the product of x^2 - p^2 over all pairs but `without`. */
INLINE double vanishing_term(int points, int without, int degree)
{
    const double a = square_of(points, 0, without);
    const double b = square_of(points, 1, without);
    const double c = square_of(points, 2, without);
    const double d = square_of(points, 3, without);
    const int below_top = 2 * (PAIRS(points) - (without != NO_PAIR)) - degree;
    return degree < 0       ? 0
           : below_top == 0 ? 1
           : below_top == 2 ? -(a + b + c + d)
           : below_top == 4 ? a * b + (a + b) * (c + d) + c * d
           : below_top == 6 ? -(a * b * (c + d) + (a + b) * c * d)
           : below_top == 8 ? a * b * c * d
                            : 0;
}

INLINE double gap(int points, int pair, int other)
{
    return other == pair || other >= PAIRS(points)
               ? 1
               : square_of(points, pair, NO_PAIR) - square_of(points, other, NO_PAIR);
}

/* The coefficient between `term` and the point +p. That of -p differs in sign for odd terms. */
INLINE float pair_coefficient(int points, int terms, int pair, int term)
{
    const double p = pair_points[points][pair];
    if (terms < points)
        return (float)((term & 1 ? p : 1) * (term & 2 ? p * p : 1) *
                       (term & 4 ? p * p * p * p : 1));
    /* Lagrange's polynomial: x + p, times x if 0 is a point, times those of the other pairs. */
    const int has_zero = points % 2 == 0;
    const double value_at_p = 2 * p * (has_zero ? p : 1) * gap(points, pair, 0) *
                              gap(points, pair, 1) * gap(points, pair, 2) * gap(points, pair, 3);
    return (float)((p * vanishing_term(points, pair, term - has_zero) +
                    vanishing_term(points, pair, term - has_zero - 1)) /
                   value_at_p);
}

/* The coefficient between `term` and infinity (single 0) or the point 0 (single 1). */
INLINE float single_coefficient(int points, int terms, int single, int term)
{
    if (terms < points)
        return term == (single == 0 ? terms - 1 : 0) ? 1 : 0;
    if (single == 0)
        return (float)vanishing_term(points, NO_PAIR, term - (points % 2 == 0));
    return (float)(vanishing_term(points, NO_PAIR, term) / vanishing_term(points, NO_PAIR, 0));
}

/* Sums start at -0, the one value that the compiler may drop from an addition. */
#define EMPTY_SUM splat(-0.0F)

INLINE vec add_product(vec sum, float coefficient, vec value)
{
    return coefficient == 0 ? sum : sum + value * coefficient;
}

INLINE void vector_to_points(int points, int terms, const float *const *from, size_t at, float *to,
                             size_t stride, size_t lanes)
{
    vec values[WINOGRAD_MOST_POINTS];
    UNROLL
    for (int term = 0; term < terms; term++)
        values[term] = keep_in_register(load_first(from[term] + at, lanes));
    UNROLL
    for (int pair = 0; pair < PAIRS(points); pair++, to += 2 * stride) {
        vec halves[2] = {EMPTY_SUM, EMPTY_SUM};
        UNROLL
        for (int term = 0; term < terms; term++)
            halves[term % 2] = add_product(
                halves[term % 2], pair_coefficient(points, terms, pair, term), values[term]);
        store_first(to, halves[0] + halves[1], lanes);
        store_first(to + stride, halves[0] - halves[1], lanes);
    }
    UNROLL
    for (int single = 0; single < 2 - points % 2; single++, to += stride) {
        vec sum = EMPTY_SUM;
        UNROLL
        for (int term = 0; term < terms; term++)
            sum = add_product(sum, single_coefficient(points, terms, single, term), values[term]);
        store_first(to, sum, lanes);
    }
}

INLINE void vector_to_terms(int points, int terms, const float *from, size_t stride,
                            const float *const *bases, float *const *to, size_t at, size_t lanes)
{
    vec halves[4][2];
    vec singles[2];
    UNROLL
    for (int pair = 0; pair < PAIRS(points); pair++, from += 2 * stride) {
        const vec plus = keep_in_register(load_first(from, lanes));
        const vec minus = keep_in_register(load_first(from + stride, lanes));
        halves[pair][0] = plus + minus;
        halves[pair][1] = plus - minus;
    }
    UNROLL
    for (int single = 0; single < 2 - points % 2; single++, from += stride)
        singles[single] = load_first(from, lanes);
    UNROLL
    for (int term = 0; term < terms; term++) {
        vec sum = bases && bases[term] ? load_first(bases[term] + at, lanes) : EMPTY_SUM;
        UNROLL
        for (int single = 0; single < 2 - points % 2; single++)
            sum =
                add_product(sum, single_coefficient(points, terms, single, term), singles[single]);
        UNROLL
        for (int pair = 0; pair < PAIRS(points); pair++)
            sum = add_product(sum, pair_coefficient(points, terms, pair, term),
                              halves[pair][term % 2]);
        store_first(to[term] + at, sum, lanes);
    }
}

/* Loops over a transform's repeats, with the offsets of each among the terms and the points. */
#define FOR_EACH_REPEAT(lines, in_terms, in_points)                                                \
    for (size_t row = 0; row < (lines).rows.count; row++)                                          \
        for (size_t tile = 0, in_terms = row * (lines).rows.term_step,                             \
                    in_points = row * (lines).rows.point_step;                                     \
             tile < (lines).tiles.count; tile++, (in_terms) += (lines).tiles.term_step,            \
                    (in_points) += (lines).tiles.point_step)

/*
 * Both work on copies of their arguments, which the stores cannot alias. Whole vectors and the
 * lines' ends have loops of their own, or the coefficients would be moved between them each time.
 */
INLINE void lines_to_points(int points, int terms, struct transform lines,
                            const float *const *given, float *to)
{
    const float *from[WINOGRAD_MOST_POINTS];
    UNROLL
    for (int term = 0; term < terms; term++)
        from[term] = given[term];
    const size_t left = lines.length % LANES;
    const size_t whole = lines.length - left;
    if (whole > 0) {
        FOR_EACH_REPEAT (lines, in_terms, in_points) {
            for (size_t at = 0; at < whole; at += LANES)
                vector_to_points(points, terms, from, in_terms + at, to + in_points + at,
                                 lines.point_stride, LANES);
        }
    }
    if (left > 0) {
        FOR_EACH_REPEAT (lines, in_terms, in_points)
            vector_to_points(points, terms, from, in_terms + whole, to + in_points + whole,
                             lines.point_stride, left);
    }
}

INLINE void lines_to_terms(int points, int terms, struct transform lines, const float *from,
                           const float *const *bases, float *const *given)
{
    float *to[WINOGRAD_MOST_POINTS];
    UNROLL
    for (int term = 0; term < terms; term++)
        to[term] = given[term];
    const size_t left = lines.length % LANES;
    const size_t whole = lines.length - left;
    if (whole > 0 && bases) {
        FOR_EACH_REPEAT (lines, in_terms, in_points) {
            for (size_t at = 0; at < whole; at += LANES)
                vector_to_terms(points, terms, from + in_points + at, lines.point_stride, bases, to,
                                in_terms + at, LANES);
        }
    } else if (whole > 0) {
        FOR_EACH_REPEAT (lines, in_terms, in_points) {
            for (size_t at = 0; at < whole; at += LANES)
                vector_to_terms(points, terms, from + in_points + at, lines.point_stride, nullptr,
                                to, in_terms + at, LANES);
        }
    }
    if (left > 0) {
        FOR_EACH_REPEAT (lines, in_terms, in_points)
            vector_to_terms(points, terms, from + in_points + whole, lines.point_stride, bases, to,
                            in_terms + whole, left);
    }
}

#define DEFINE_SIZE(points, terms)                                                                 \
    static void to_points_##points##_##terms(const struct transform *lines,                        \
                                             const float *const *from, float *to)                  \
    {                                                                                              \
        lines_to_points(points, terms, *lines, from, to);                                          \
    }                                                                                              \
    static void to_terms_##points##_##terms(const struct transform *lines, const float *from,      \
                                            const float *const *bases, float *const *to)           \
    {                                                                                              \
        lines_to_terms(points, terms, *lines, from, bases, to);                                    \
    }
#define LIST_SIZE(points, terms)                                                                   \
    [points][terms] = {to_points_##points##_##terms, to_terms_##points##_##terms},

/* clang-format off */
#define ALL_SIZES(X)                                                                               \
    X(1, 1)                                                                                        \
    X(4, 2) X(4, 3) X(4, 4)                                                                        \
    X(5, 2) X(5, 3) X(5, 4) X(5, 5)                                                                \
    X(6, 2) X(6, 3) X(6, 4) X(6, 5) X(6, 6)                                                        \
    X(7, 2) X(7, 3) X(7, 4) X(7, 5) X(7, 6) X(7, 7)                                                \
    X(8, 2) X(8, 3) X(8, 4) X(8, 5) X(8, 6) X(8, 7) X(8, 8)                                        \
            X(9, 3) X(9, 4) X(9, 5) X(9, 6) X(9, 7) X(9, 9)
/* clang-format on */

ALL_SIZES(DEFINE_SIZE)

static const struct winograd_kernels sizes[WINOGRAD_MOST_POINTS + 1][WINOGRAD_MOST_POINTS + 1] = {
    ALL_SIZES(LIST_SIZE)};

static void to_points(const struct transform *transform, const float *const *terms, float *points)
{
    sizes[transform->points][transform->terms].to_points(transform, terms, points);
}

static void to_terms(const struct transform *transform, const float *points,
                     const float *const *bases, float *const *terms)
{
    sizes[transform->points][transform->terms].to_terms(transform, points, bases, terms);
}

KERNEL_TABLE(winograd) = {.to_points = to_points, .to_terms = to_terms};
