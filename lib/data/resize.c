/* Resizing, one axis at a time. Columns are transposed into rows, which are added as vectors. */
#include "data/resize.h"

#include "core/sizes.h"
#include "kernels/image.h"
#include "kernels/layout.h"

#include <string.h>

/* A plane that moves between two buffers. */
struct resizing {
    const struct kernels *kernels;
    size_t rows, columns;
    float *plane, *spare;
};

static void swap_buffers(struct resizing *work)
{
    float *plane = work->plane;
    work->plane = work->spare;
    work->spare = plane;
}

static void add_row(const struct resizing *work, size_t from, float weight, size_t to)
{
    work->kernels->image->add_scaled(work->plane + from * work->columns, work->columns, weight,
                                     work->spare + to * work->columns);
}

/* The picture's rows are `span`, in eighths. Times `rows`, new rows have whole edges too. */
static void shrink_into_row(const struct resizing *work, struct range span, size_t rows, size_t row)
{
    const size_t height = range_length(span), old_height = EIGHTHS * rows;
    const size_t top = span.first * rows + row * height;
    const size_t bottom = top + height;
    for (size_t old = top / old_height; old * old_height < bottom; old++) {
        const size_t overlap =
            size_min(bottom, (old + 1) * old_height) - size_max(top, old * old_height);
        add_row(work, old, (float)overlap / (float)height, row);
    }
}

static void grow_into_row(const struct resizing *work, size_t rows, size_t row)
{
    /* The new row's centre, from the first old row's, where an old row is 2 * rows units tall. */
    const size_t centre = size_max((2 * row + 1) * work->rows, rows) - rows;
    const size_t above = centre / (2 * rows);
    const float fraction = (float)(centre % (2 * rows)) / (float)(2 * rows);
    add_row(work, above, 1 - fraction, row);
    add_row(work, size_min(above + 1, work->rows - 1), fraction, row);
}

static void resize_rows(struct resizing *work, size_t rows, size_t before, size_t after)
{
    if (rows == work->rows)
        return;
    memset(work->spare, 0, rows * work->columns * sizeof(float));
    for (size_t row = 0; row < rows; row++) {
        if (rows < work->rows)
            shrink_into_row(work, (struct range){before, EIGHTHS * work->rows - after}, rows, row);
        else
            grow_into_row(work, rows, row);
    }
    work->rows = rows;
    swap_buffers(work);
}

static void transpose(struct resizing *work)
{
    const size_t rows = work->rows;
    work->kernels->layout->transpose(work->plane, work->columns, rows, work->columns, work->spare,
                                     rows);
    work->rows = work->columns;
    work->columns = rows;
    swap_buffers(work);
}

void resize_inside(const struct kernels *kernels, convae_shape from, struct overhang overhang,
                   convae_shape to, float *plane, float *spare)
{
    struct resizing work = {kernels, from.rows, from.columns, plane, spare};
    /* Rows that shrink go first and rows that grow last, so nothing between outgrows both ends. */
    resize_rows(&work, size_min(from.rows, to.rows), overhang.top, overhang.bottom);
    transpose(&work);
    resize_rows(&work, to.columns, overhang.left, overhang.right);
    transpose(&work);
    resize_rows(&work, to.rows, 0, 0);
    if (work.plane != plane)
        memcpy(plane, work.plane, work.rows * work.columns * sizeof(float));
}

void resize_plane(const struct kernels *kernels, convae_shape from, convae_shape to, float *plane,
                  float *spare)
{
    resize_inside(kernels, from, (struct overhang){}, to, plane, spare);
}
