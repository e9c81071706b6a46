/* Matrix products: OpenBLAS's, except for the few rows or columns that it does badly. */
#ifndef CONVAE_OPS_MULTIPLY_H
#define CONVAE_OPS_MULTIPLY_H

#include "core/blas.h"
#include "kernels/kernels.h"
#include "ops/machine.h"

/* At most one operand is transposed. A vector may be read from any float of b. */
void multiply(const struct machine *machine, const struct kernels *kernels,
              const struct product *product);

/* `count` products of one shape, whose operands are each this far on from the last one's. */
struct series {
    size_t count, a_step, b_step, c_step;
};

void multiply_series(const struct machine *machine, const struct kernels *kernels,
                     const struct product *first, struct series series);

/* Of the arithmetic alone. Only the sizes and the transpositions are read. */
double multiply_cycles(const struct machine *machine, const struct product *product);

/* The same for kernels/direct.h. */
double direct_cycles(const struct machine *machine, size_t rows, size_t columns, size_t depth);

#endif
