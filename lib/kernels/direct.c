/* Direct convolution. A block of sums stays in registers for the whole depth. */
#include "kernels/direct.h"

#include "kernels/vector.h"

enum {
    MOST_ROWS = 8, /* More would not leave a general register for each row's pointer. */
    MOST_VECTORS = 8,
    USUAL_VECTORS = REGISTERS == 32 ? 4 : 3,
    PICKING_VECTORS = REGISTERS == 32 ? 3 : 2,
    TABLE_ROWS = 120, /* Most heights of block divide it. */
    TABLE_LINES = 64,
};

enum picking {
    PICK_NONE,
    PICK_BY_ROW,
    PICK_BY_DEPTH,
    PICKINGS,
};

/* The rows whose sums fit in registers beside a row of the matrix, its picks and the image's. */
#define FITTING_ROWS(picking, vectors)                                                             \
    ((picking) == PICK_NONE ? (REGISTERS - 1) / (vectors) - 1 : (REGISTERS - 2) / (vectors) - 2)
#define ROWS_FOR(picking, vectors)                                                                 \
    (FITTING_ROWS(picking, vectors) > MOST_ROWS ? MOST_ROWS : FITTING_ROWS(picking, vectors))

/*
 * Some columns of a product, of which only the last vector may be partly used. Walks are written
 * out as tables, because stepping them would crowd the rows' pointers out of the registers.
 */
struct panel {
    const float *image, *matrix, *bias;
    const int32_t *picks;
    float *out;
    const struct place *lines, *lines_end;
    struct level line;
    size_t last_lanes;
    bool accumulate;
};

/* In each group of four lanes, the one of four values that `picks` names. */
INLINE vec pick(const float *candidates, vec picks)
{
#if defined(__AVX512F__)
    return (vec)_mm512_shuffle_epi8((__m512i)_mm512_broadcast_f32x4(_mm_loadu_ps(candidates)),
                                    (__m512i)picks);
#elif defined(__AVX2__)
    return (vec)_mm256_shuffle_epi8((__m256i)_mm256_broadcast_ps((const void *)candidates),
                                    (__m256i)picks);
#elif defined(__ARM_NEON) && LANES == 4
    return (vec)vqtbl1q_u8((uint8x16_t)load(candidates), (uint8x16_t)picks);
#else
    vec value = splat(candidates[0]);
    for (size_t k = 1; k < CANDIDATES; k++)
        value = choose((ivec)picks == pick_of(k), splat(candidates[k]), value);
    return value;
#endif
}

INLINE void add_line(enum picking picking, size_t rows, size_t vectors, const struct panel *panel,
                     struct place at, const float *const image[MOST_ROWS],
                     vec picks[MOST_ROWS][MOST_VECTORS], vec sums[MOST_ROWS][MOST_VECTORS])
{
    const struct level line = panel->line;
    const float *matrix = panel->matrix + at.in_other;
    const float *end = matrix + line.count * line.other_step;
    const ptrdiff_t to_picks =
        picking == PICK_BY_DEPTH ? (const float *)panel->picks - panel->matrix : 0;
    at.in_image = keep_as_index(at.in_image);
    do {
        vec weights[MOST_VECTORS];
        UNROLL
        for (size_t v = 0; v < vectors; v++) {
            weights[v] = load(matrix + v * LANES);
            if (rows > 1)
                weights[v] = keep_in_register(weights[v]);
            if (picking == PICK_BY_DEPTH)
                picks[0][v] = keep_in_register(load(matrix + to_picks + v * LANES));
        }
        UNROLL
        for (size_t r = 0; r < rows; r++) {
            const float *value = image[r] + at.in_image;
            UNROLL
            for (size_t v = 0; v < vectors; v++)
                sums[r][v] +=
                    weights[v] * (picking == PICK_NONE
                                      ? splat(*value)
                                      : pick(value, picks[picking == PICK_BY_ROW ? r : 0][v]));
        }
        at.in_image = keep_as_index(at.in_image + line.image_step);
        matrix += line.other_step;
    } while (matrix != end);
}

/* Adding the old values last keeps a long sum's rounding to that of its parts. */
INLINE void store_block(size_t rows, size_t vectors, const struct panel *panel,
                        const struct place *places, vec sums[MOST_ROWS][MOST_VECTORS])
{
    float *const out = panel->out;
    const size_t last = vectors - 1;
    const size_t last_lanes = panel->last_lanes;
    if (panel->accumulate) {
        UNROLL
        for (size_t r = 0; r < rows; r++) {
            UNROLL
            for (size_t v = 0; v < vectors; v++)
                sums[r][v] +=
                    load_first(out + places[r].in_other + v * LANES, v < last ? LANES : last_lanes);
        }
    }
    UNROLL
    for (size_t r = 0; r < rows; r++) {
        float *to = out + places[r].in_other;
        UNROLL
        for (size_t v = 0; v < last; v++)
            store(to + v * LANES, sums[r][v]);
        store_first(to + last * LANES, sums[r][last], last_lanes);
    }
}

INLINE void multiply_block(enum picking picking, size_t rows, size_t vectors,
                           const struct panel *panel, const struct place *places)
{
    const float *image[MOST_ROWS];
    vec picks[MOST_ROWS][MOST_VECTORS];
    vec sums[MOST_ROWS][MOST_VECTORS];
    UNROLL
    for (size_t r = 0; r < rows; r++) {
        image[r] = keep_as_base(panel->image + places[r].in_image);
        UNROLL
        for (size_t v = 0; v < vectors; v++) {
            sums[r][v] = load(panel->bias + v * LANES);
            if (picking == PICK_BY_ROW)
                picks[r][v] = load(panel->picks + places[r].in_other + v * LANES);
        }
    }
    const struct place *line = panel->lines;
    do
        add_line(picking, rows, vectors, panel, *line, image, picks, sums);
    while (++line < panel->lines_end);
    store_block(rows, vectors, panel, places, sums);
}

typedef void block_function(const struct panel *panel, const struct place *rows);

#define MOST_VECTORS_FOR(picking, rows)                                                            \
    ((picking) != PICK_NONE ? PICKING_VECTORS : (rows) == 1 ? MOST_VECTORS : USUAL_VECTORS)

/* Shapes that do not fit in this build's registers are never called, and compile to nothing. */
#define DEFINE_BLOCK(picking, rows, vectors)                                                       \
    static void block_##picking##_##rows##_##vectors(const struct panel *panel,                    \
                                                     const struct place *places)                   \
    {                                                                                              \
        if ((vectors) <= MOST_VECTORS_FOR(picking, rows) &&                                        \
            ((rows) == 1 || (rows) <= ROWS_FOR(picking, vectors)))                                 \
            multiply_block(picking, rows, vectors, panel, places);                                 \
    }
#define LIST_BLOCK(picking, rows, vectors)                                                         \
    [picking][rows][vectors] = block_##picking##_##rows##_##vectors,

/* clang-format off */
#define BLOCKS_OF(X, picking, v)                                                                   \
    X(picking, 1, v) X(picking, 2, v) X(picking, 3, v) X(picking, 4, v)                            \
    X(picking, 5, v) X(picking, 6, v) X(picking, 7, v) X(picking, 8, v)
#define NARROW_BLOCKS(X, picking)                                                                  \
    BLOCKS_OF(X, picking, 1) BLOCKS_OF(X, picking, 2) BLOCKS_OF(X, picking, 3)
#define ALL_BLOCKS(X)                                                                              \
    NARROW_BLOCKS(X, PICK_NONE) NARROW_BLOCKS(X, PICK_BY_ROW) NARROW_BLOCKS(X, PICK_BY_DEPTH)      \
    BLOCKS_OF(X, PICK_NONE, 4)                                                                     \
    X(PICK_NONE, 1, 5) X(PICK_NONE, 1, 6) X(PICK_NONE, 1, 7) X(PICK_NONE, 1, 8)
/* clang-format on */

ALL_BLOCKS(DEFINE_BLOCK)

static block_function *const blocks[PICKINGS][MOST_ROWS + 1][MOST_VECTORS + 1] = {
    ALL_BLOCKS(LIST_BLOCK)};

/* The last two parts share what is left, since a small block would wait on its own sums. */
static size_t next_size(size_t left, size_t most)
{
    return left <= most ? left : left < 2 * most ? (left + 1) / 2 : most;
}

/* Rows that just overfill a block of the usual width do better in one narrower block than two. */
static size_t widest_block(enum picking picking, size_t rows)
{
    const bool narrower = picking == PICK_NONE && rows > ROWS_FOR(PICK_NONE, USUAL_VECTORS) &&
                          rows <= ROWS_FOR(PICK_NONE, USUAL_VECTORS - 1);
    return MOST_VECTORS_FOR(picking, rows) - narrower;
}

/* How a product's rows and columns are cut into blocks. It is the same for every repeat. */
struct blocking {
    enum picking picking;
    const int32_t *picks;
    const struct place *rows;
    size_t row_count, columns, most_vectors;
};

INLINE void multiply_rows(struct blocking blocking, const float *bias, struct panel *panel)
{
    static const float zeros[MOST_VECTORS * LANES];
    static const uint8_t heights[2][MOST_VECTORS + 1] = {
        {0, ROWS_FOR(PICK_NONE, 1), ROWS_FOR(PICK_NONE, 2), ROWS_FOR(PICK_NONE, 3),
         ROWS_FOR(PICK_NONE, 4), 1, 1, 1, 1},
        {0, ROWS_FOR(PICK_BY_ROW, 1), ROWS_FOR(PICK_BY_ROW, 2), ROWS_FOR(PICK_BY_ROW, 3)},
    };
    for (size_t column = 0; column < blocking.columns;) {
        const size_t columns_left = blocking.columns - column;
        const size_t vectors = next_size(divide_up(columns_left, LANES), blocking.most_vectors);
        const size_t most_rows = heights[blocking.picking != PICK_NONE][vectors];
        panel->last_lanes = columns_left - (vectors - 1) * LANES;
        panel->bias = bias ? bias + column : zeros;
        panel->picks = blocking.picks ? blocking.picks + column : nullptr;
        for (size_t done = 0, height; done < blocking.row_count; done += height) {
            height = next_size(blocking.row_count - done, most_rows);
            blocks[blocking.picking][height][vectors](panel, blocking.rows + done);
        }
        column += vectors * LANES;
        panel->matrix += vectors * LANES;
        panel->out += vectors * LANES;
    }
}

static void multiply_lines(const struct direct_product *product, const float *bias,
                           struct panel *panel)
{
    struct place rows[TABLE_ROWS];
    struct blocking blocking = {
        .picking = product->row_picks     ? PICK_BY_ROW
                   : product->depth_picks ? PICK_BY_DEPTH
                                          : PICK_NONE,
        .picks = product->row_picks ? product->row_picks : product->depth_picks,
        .rows = rows,
        .columns = product->columns,
    };
    struct walker row = walker_at(&product->rows, product->row_range.first);
    for (size_t left = range_length(product->row_range); left > 0; left -= blocking.row_count) {
        blocking.row_count = next_size(left, TABLE_ROWS);
        blocking.most_vectors = widest_block(blocking.picking, blocking.row_count);
        walker_list(&row, &product->rows, blocking.row_count, rows);
        for (size_t repeat = 0; repeat <= product->repeats; repeat++) {
            panel->image = product->image + repeat * product->image_repeat;
            panel->matrix = product->matrix + repeat * product->matrix_repeat;
            panel->out = product->out + repeat * product->out_repeat;
            multiply_rows(blocking, bias, panel);
        }
    }
}

static void multiply(const struct direct_product *product)
{
    const struct walk starts = {{1, 0, 0}, product->depth.outer, product->depth.middle};
    struct place lines[TABLE_LINES];
    struct walker line = {};
    const float *bias = product->bias;
    struct panel panel = {
        .lines = lines, .line = product->depth.inner, .accumulate = product->accumulate};
    for (size_t left = walk_length(&starts), count; left > 0; left -= count) {
        count = next_size(left, TABLE_LINES);
        walker_list(&line, &starts, count, lines);
        panel.lines_end = lines + count;
        multiply_lines(product, bias, &panel);
        bias = nullptr;
        panel.accumulate = true;
    }
}

static void list_candidates(const float *from, const size_t offsets[CANDIDATES], size_t count,
                            float *to)
{
    const float *const a = from + offsets[0], *const b = from + offsets[1];
    const float *const c = from + offsets[2], *const d = from + offsets[3];
    for (size_t at = 0; at < count; at += LANES) {
        const vec even[2] = {zip_low(load(a + at), load(c + at)),
                             zip_high(load(a + at), load(c + at))};
        const vec odd[2] = {zip_low(load(b + at), load(d + at)),
                            zip_high(load(b + at), load(d + at))};
        UNROLL
        for (size_t half = 0; half < 2; half++, to += (size_t)2 * LANES) {
            store(to, zip_low(even[half], odd[half]));
            store(to + LANES, zip_high(even[half], odd[half]));
        }
    }
}

static void find_picks(const struct pick_grid *given, const int32_t *winners, int32_t *picks)
{
    const struct pick_grid grid = *given; /* The stores cannot alias a copy. */
    for (size_t row = 0; row < grid.rows; row++) {
        ivec first = splat_int(grid.first_pixel + (int32_t)row * grid.row_step);
        for (size_t window = 0; window < grid.windows; window++, first += grid.window_step) {
            for (size_t channel = 0; channel < grid.channels; channel += LANES) {
                const ivec offset = (ivec)((uvec)load(winners + channel) - (uvec)first);
                vec picked = (vec)splat_int(pick_of(0));
                UNROLL
                for (size_t k = 1; k < CANDIDATES; k++)
                    picked =
                        choose(offset == grid.candidates[k], (vec)splat_int(pick_of(k)), picked);
                store(picks + channel, picked);
            }
            winners += grid.channels;
            picks += grid.channels;
        }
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

KERNEL_TABLE(direct) = {
    .multiply = multiply,
    .list_candidates = list_candidates,
    .find_picks = find_picks,
    .spin = spin,
};
