/* Stands in for OpenBLAS where there is none to link, as when cross-compiling. */
#include "core/blas.h"

struct blas_traits blas_traits(void)
{
    return (struct blas_traits){"plain loops", "none", 4, false};
}

convae_status blas_check_room(void)
{
    return CONVAE_OK;
}

struct blas_visit blas_enter(size_t threads)
{
    return (struct blas_visit){.threads = threads};
}

void blas_leave([[maybe_unused]] const struct blas_visit *visit)
{
}

void blas_adopt_thread(void)
{
}

static float element(struct operand operand, size_t row, size_t column)
{
    return operand
        .values[operand.transposed ? column * operand.stride + row : row * operand.stride + column];
}

void blas_multiply(const struct product *product)
{
    for (size_t row = 0; row < product->rows; row++) {
        for (size_t column = 0; column < product->columns; column++) {
            float *c = product->c + row * product->c_stride + column;
            float sum = product->accumulate ? *c : 0;
            for (size_t deep = 0; deep < product->depth; deep++)
                sum += element(product->a, row, deep) * element(product->b, deep, column);
            *c = sum;
        }
    }
}
