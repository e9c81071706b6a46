/* Matrix products. */
#include "ops/multiply.h"

#include "kernels/direct.h"
#include "kernels/patches.h"

enum {
    /* Up to this, or twice this where it must pack its operands, OpenBLAS loses a fifth or more. */
    FEW = 16,
    /* OpenBLAS uses its small kernels up to this many multiplications. */
    SMALL_PRODUCT = 1000000,
    /* They take six rows at a time, and reread b for each such group. */
    SMALL_KERNEL_ROWS = 6,
    SMALL_KERNEL_B_FLOATS = 32768,
    STRETCH_FLOATS = 16384,
    LEAST_STRETCH_DEPTH = 64,
};

static bool is_ours(const struct machine *machine, const struct product *product)
{
    if (machine->only_im2col)
        return false;
    if (product->b.transposed)
        return product->rows <= FEW || product->columns <= FEW / 4;
    const size_t few = machine->blas_has_small_kernels ? FEW : 2 * FEW;
    return product->rows <= few || product->columns <= few || product->depth <= FEW / 2;
}

static void multiply_by_dots(const struct kernels *kernels, const struct product *product)
{
    const struct patch_product dots = {
        .windows = product->rows,
        .channels = product->columns,
        .taps = product->depth,
        .maps_stride = product->c_stride,
        .patch_stride = product->a.stride,
        .matrix_stride = product->b.stride,
        .accumulate = product->accumulate,
    };
    kernels->patches->gather(&dots, product->a.values, product->b.values, product->c);
}

static void multiply_directly(const struct kernels *kernels, const struct product *product,
                              struct series series)
{
    const struct operand a = product->a;
    kernels->direct->multiply(&(struct direct_product){
        .image = a.values,
        .matrix = product->b.values,
        .out = product->c,
        .rows = walk_line(product->rows, a.transposed ? 1 : a.stride, product->c_stride),
        .depth = walk_line(product->depth, a.transposed ? a.stride : 1, product->b.stride),
        .row_range = {0, product->rows},
        .columns = product->columns,
        .accumulate = product->accumulate,
        .repeats = series.count - 1,
        .image_repeat = series.a_step,
        .matrix_repeat = series.b_step,
        .out_repeat = series.c_step,
    });
}

static const float *element(struct operand operand, size_t row, size_t column)
{
    return operand.values +
           (operand.transposed ? column * operand.stride + row : row * operand.stride + column);
}

static struct product part_of(const struct product *whole, struct range rows, struct range columns,
                              struct range depth)
{
    struct product part = *whole;
    part.rows = range_length(rows);
    part.columns = range_length(columns);
    part.depth = range_length(depth);
    part.a.values = element(whole->a, rows.first, depth.first);
    part.b.values = element(whole->b, depth.first, columns.first);
    part.c += rows.first * whole->c_stride + columns.first;
    part.accumulate |= depth.first > 0;
    return part;
}

/* The kernel goes down b once per few columns, so it gets a stretch that stays in the cache. */
static void multiply_ourselves(const struct kernels *kernels, const struct product *product)
{
    const size_t most = size_max(STRETCH_FLOATS / product->columns, LEAST_STRETCH_DEPTH);
    for (size_t deep = 0; deep < product->depth; deep += most) {
        const struct product part =
            part_of(product, (struct range){0, product->rows}, (struct range){0, product->columns},
                    (struct range){deep, size_min(deep + most, product->depth)});
        multiply_directly(kernels, &part, (struct series){.count = 1});
    }
}

/* The small kernels are a tenth faster than the packing ones, so a product is cut to their size. */
static void multiply_in_small_parts(const struct product *product, struct range columns)
{
    const size_t width = range_length(columns);
    const size_t depth_parts = divide_up(product->depth * width, SMALL_KERNEL_B_FLOATS);
    const size_t most_depth = divide_up(product->depth, depth_parts);
    const size_t groups = size_max(SMALL_PRODUCT / (most_depth * width * SMALL_KERNEL_ROWS), 1);
    const size_t most_rows = groups * SMALL_KERNEL_ROWS;
    for (size_t deep = 0; deep < product->depth; deep += most_depth) {
        const struct range depth = {deep, size_min(deep + most_depth, product->depth)};
        for (size_t row = 0; row < product->rows; row += most_rows) {
            const struct range rows = {row, size_min(row + most_rows, product->rows)};
            const struct product part = part_of(product, rows, columns, depth);
            blas_multiply(&part);
        }
    }
}

static void multiply_with_small_kernels(const struct kernels *kernels,
                                        const struct product *product)
{
    /* For half a vector of last columns or less, the small kernels would call malloc. */
    const size_t last = product->columns % LINE_FLOATS;
    const size_t columns = product->columns - (last <= LINE_FLOATS / 2 ? last : 0);
    const size_t most_columns = 256;
    for (size_t column = 0; column < columns; column += most_columns)
        multiply_in_small_parts(product,
                                (struct range){column, size_min(column + most_columns, columns)});
    if (columns < product->columns) {
        const struct product rest =
            part_of(product, (struct range){0, product->rows},
                    (struct range){columns, product->columns}, (struct range){0, product->depth});
        multiply_ourselves(kernels, &rest);
    }
}

void multiply(const struct machine *machine, const struct kernels *kernels,
              const struct product *product)
{
    if (is_ours(machine, product) && product->b.transposed)
        multiply_by_dots(kernels, product);
    else if (is_ours(machine, product))
        multiply_ourselves(kernels, product);
    else if (machine->blas_has_small_kernels && !machine->only_im2col && !product->b.transposed)
        multiply_with_small_kernels(kernels, product);
    else
        blas_multiply(product);
}

void multiply_series(const struct machine *machine, const struct kernels *kernels,
                     const struct product *first, struct series series)
{
    if (is_ours(machine, first) && !first->b.transposed) {
        multiply_directly(kernels, first, series);
        return;
    }
    for (size_t i = 0; i < series.count; i++) {
        struct product product = *first;
        product.a.values += i * series.a_step;
        product.b.values += i * series.b_step;
        product.c += i * series.c_step;
        multiply(machine, kernels, &product);
    }
}

/* A core does two fused multiply-adds of vectors in a cycle, and two loads. */
double direct_cycles(const struct machine *machine, size_t rows, size_t columns, size_t depth)
{
    const size_t vectors = divide_up(columns, machine->lanes);
    const double sums = (double)rows * (double)vectors;
    const double per_step = sums * (vectors == 1 || rows == 1 ? 0.62 : 0.52);
    const double latency = 4;
    return (double)depth * (per_step > latency ? per_step : latency) + 1.5 * sums +
           3.0 * (double)rows + 40;
}

double multiply_cycles(const struct machine *machine, const struct product *product)
{
    const double rows = (double)product->rows;
    const double columns = (double)product->columns;
    const double depth = (double)product->depth;
    if (is_ours(machine, product) && product->b.transposed)
        return rows * columns * (1.1 * (double)divide_up(product->depth, machine->lanes) + 3) + 40;
    if (is_ours(machine, product))
        return direct_cycles(machine, product->rows, product->columns, product->depth);
    const double sums = rows * (double)divide_up(product->columns, machine->blas_lanes);
    if (machine->blas_has_small_kernels && !product->b.transposed)
        return sums * (0.52 * depth + 1) + 100;
    const double packing =
        0.15 * rows * depth + (product->b.transposed ? 0.4 : 0.2) * columns * depth;
    return sums * (0.53 * depth + 2) + packing + 400;
}
