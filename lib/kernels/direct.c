/* Direct convolution. A block of sums stays in registers for the whole depth. */
#include "kernels/direct.h"

#include "kernels/vector.h"

enum {
    MOST_ROWS = 8, /* More would not leave a general register for each row's pointer. */
    MOST_VECTORS = 8,
    USUAL_VECTORS = REGISTERS == 32 ? 4 : 3,
};

/* The rows whose sums fit in registers beside one row of the matrix and one broadcast value. */
#define ROWS_FOR(vectors)                                                                          \
    ((REGISTERS - 1) / (vectors) > MOST_ROWS ? MOST_ROWS : (REGISTERS - 1) / (vectors)-1)

/* Some columns of some rows. Only the last vector may be partly used. */
struct block {
    const struct direct_product *product;
    size_t column, last_lanes;
    struct walker walker;
};

INLINE void add_line(size_t rows, size_t vectors, vec sums[MOST_ROWS][MOST_VECTORS],
                     const float *const image[MOST_ROWS], size_t at, const float *matrix,
                     struct level line)
{
    const float *end = matrix + line.count * line.other_step;
    do {
        vec weights[MOST_VECTORS];
        UNROLL
        for (size_t v = 0; v < vectors; v++) {
            weights[v] = load(matrix + v * LANES);
            if (rows > 1)
                weights[v] = keep_in_register(weights[v]);
        }
        UNROLL
        for (size_t r = 0; r < rows; r++) {
            const vec value = splat(image[r][at]);
            UNROLL
            for (size_t v = 0; v < vectors; v++)
                sums[r][v] += value * weights[v];
        }
        at += line.image_step;
        matrix += line.other_step;
    } while (matrix != end);
}

INLINE void multiply_block(size_t rows, size_t vectors, struct block *block)
{
    const struct direct_product *product = block->product;
    const float *image[MOST_ROWS];
    float *out[MOST_ROWS];
    vec sums[MOST_ROWS][MOST_VECTORS];
    struct walker walker = block->walker;
    UNROLL
    for (size_t r = 0; r < rows; r++) {
        image[r] = product->image + walker.in_image;
        out[r] = product->out + walker.in_other + block->column;
        walker_advance(&walker, &product->rows, 1);
    }
    block->walker = walker;

    UNROLL
    for (size_t v = 0; v < vectors; v++) {
        const vec bias = product->bias ? load(product->bias + block->column + v * LANES) : (vec){0};
        UNROLL
        for (size_t r = 0; r < rows; r++)
            sums[r][v] = bias;
    }

    const struct walk *depth = &product->depth;
    for (size_t outer = 0; outer < depth->outer.count; outer++) {
        size_t at = outer * depth->outer.image_step;
        const float *matrix = product->matrix + outer * depth->outer.other_step + block->column;
        for (size_t left = depth->middle.count; left > 0; left--) {
            add_line(rows, vectors, sums, image, at, matrix, depth->inner);
            at += depth->middle.image_step;
            matrix += depth->middle.other_step;
        }
    }

    /* Adding the old values last keeps a long sum's rounding to that of its parts. */
    const size_t last_lanes = block->last_lanes;
    if (product->accumulate) {
        UNROLL
        for (size_t r = 0; r < rows; r++) {
            UNROLL
            for (size_t v = 0; v < vectors; v++)
                sums[r][v] += load_first(out[r] + v * LANES, v + 1 < vectors ? LANES : last_lanes);
        }
    }
    UNROLL
    for (size_t r = 0; r < rows; r++) {
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            store_first(out[r] + v * LANES, sums[r][v], v + 1 < vectors ? LANES : last_lanes);
    }
}

typedef void block_function(struct block *block);

/* Shapes that do not fit in this build's registers are never called, and compile to nothing. */
#define DEFINE_BLOCK(rows, vectors)                                                                \
    static void block_##rows##_##vectors(struct block *block)                                      \
    {                                                                                              \
        if ((rows) == 1 || ((vectors) <= USUAL_VECTORS && (rows) <= ROWS_FOR(vectors)))            \
            multiply_block(rows, vectors, block);                                                  \
    }
#define LIST_BLOCK(rows, vectors) [rows][vectors] = block_##rows##_##vectors,

/* clang-format off */
#define NARROW_BLOCKS(X, rows) X(rows, 1) X(rows, 2) X(rows, 3) X(rows, 4)
#define ALL_BLOCKS(X)                                                                              \
    NARROW_BLOCKS(X, 1) NARROW_BLOCKS(X, 2) NARROW_BLOCKS(X, 3) NARROW_BLOCKS(X, 4)                \
    NARROW_BLOCKS(X, 5) NARROW_BLOCKS(X, 6) NARROW_BLOCKS(X, 7) NARROW_BLOCKS(X, 8)                \
    X(1, 5) X(1, 6) X(1, 7) X(1, 8)
/* clang-format on */

ALL_BLOCKS(DEFINE_BLOCK)

static block_function *const blocks[MOST_ROWS + 1][MOST_VECTORS + 1] = {ALL_BLOCKS(LIST_BLOCK)};

/* The last two blocks share what is left, since a small one would wait on its own sums. */
static size_t next_size(size_t left, size_t most)
{
    return left <= most ? left : left < 2 * most ? (left + 1) / 2 : most;
}

static void multiply(const struct direct_product *product)
{
    const size_t row_count = range_length(product->row_range);
    const struct walker start = walker_at(&product->rows, product->row_range.first);
    for (size_t column = 0; column < product->columns;) {
        const size_t columns_left = product->columns - column;
        const size_t vectors = next_size(divide_up(columns_left, LANES),
                                         row_count == 1 ? MOST_VECTORS : USUAL_VECTORS);
        const size_t most_rows = row_count == 1 ? 1 : ROWS_FOR(vectors);
        struct block block = {product, column, columns_left - (vectors - 1) * LANES, start};
        for (size_t left = row_count; left > 0;) {
            const size_t rows = next_size(left, most_rows);
            blocks[rows][vectors](&block);
            left -= rows;
        }
        column += vectors * LANES;
    }
}

static double spin(size_t turns)
{
    enum {
        CHAINS = 12
    };
    vec sums[CHAINS];
    UNROLL
    for (size_t chain = 0; chain < CHAINS; chain++)
        sums[chain] = splat((float)chain);
    for (size_t turn = 0; turn < turns; turn++) {
        UNROLL
        for (size_t chain = 0; chain < CHAINS; chain++)
            sums[chain] = sums[chain] * 0.75F + 0.3F;
    }
    UNROLL
    for (size_t chain = 1; chain < CHAINS; chain++)
        sums[0] += sums[chain];
    /* The sum is always positive, but the compiler must work it out to know. */
    return sum_lanes(sums[0]) > 0 ? 2.0 * CHAINS * LANES * (double)turns : 0;
}

KERNEL_TABLE(direct) = {.multiply = multiply, .spin = spin};
