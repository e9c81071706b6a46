/* Cutting an image's ink out as a line. */
#include "tasks/line.h"

#include "core/error.h"
#include "core/memory.h"
#include "data/fit.h"
#include "data/resize.h"
#include "tasks/ink.h"

#include <math.h>

/* Copies the box with margins around it. What lies outside the image is paper. */
static void copy_box(struct plane image, struct box box, convae_shape shape, float *to)
{
    const size_t above = (shape.rows - range_length(box.rows)) / 2;
    const size_t before = (shape.columns - range_length(box.columns)) / 2;
    for (size_t row = 0; row < shape.rows; row++) {
        for (size_t column = 0; column < shape.columns; column++) {
            /* Before the image, these wrap around to beyond it. */
            const size_t y = box.rows.first + row - above, x = box.columns.first + column - before;
            *to++ = y < image.rows && x < image.columns ? image.values[y * image.columns + x] : 0;
        }
    }
}

static void quantise(const float *values, const struct line *line)
{
    for (size_t i = 0; i < line->rows * line->columns; i++) {
        const float level = LINE_PAPER + 0.5F + LINE_CONTRAST * values[i];
        line->pixels[i] = (uint8_t)(level > 0 ? (level < UINT8_MAX ? level : UINT8_MAX) : 0);
    }
}

static convae_status cut_out(const convae_context *context, struct plane image, struct box box,
                             struct line_format format, struct line *line)
{
    const size_t rows = range_length(box.rows), columns = range_length(box.columns);
    const double shrink = (double)rows / (double)(format.rows - 2 * LINE_MARGIN);
    const size_t from_rows = rows + 2 * (size_t)round(LINE_MARGIN * shrink);
    const double zoom = format.stretch * (double)format.rows / (double)from_rows;
    const size_t from_columns = columns + 2 * (size_t)ceil(LINE_SIDE / zoom);
    const double to_columns = round((double)from_columns * zoom);
    if (to_columns > LINE_COLUMNS_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT,
                    "its ink of %zux%zu makes a line of %.0f columns, past the limit of %d", rows,
                    columns, to_columns, LINE_COLUMNS_LIMIT);
    const convae_shape from = {1, (uint32_t)from_rows, (uint32_t)from_columns};
    const convae_shape to = {1, (uint32_t)format.rows, (uint32_t)to_columns};
    TRY(shape_check(from));
    const size_t floats = round_up(size_max(shape_pixels(from), shape_pixels(to)), LINE_FLOATS);
    float *values = memory_new_raw(context, 2 * floats, sizeof *values);
    uint8_t *pixels = values ? memory_new_raw(context, shape_pixels(to), 1) : nullptr;
    *line = (struct line){to.rows, to.columns, pixels, rows, columns};
    if (pixels) {
        copy_box(image, box, from, values);
        resize_plane(kernels_for(context), from, to, values, values + floats);
        quantise(values, line);
    }
    memory_free(context, values);
    return pixels ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

convae_status line_make(const convae_dataset *data, size_t sample, struct line_format format,
                        struct line *line)
{
    struct sample image;
    TRY(dataset_image(data, sample, &image));
    const convae_shape shape = {1, image.shape.rows, image.shape.columns};
    const size_t floats = round_up(shape_pixels(shape), LINE_FLOATS);
    float *values =
        memory_new_raw(data->context, floats + fit_sample_scratch(image, shape), sizeof *values);
    if (!values)
        return CONVAE_ERROR_MEMORY;
    fit_sample(&(struct fitting){kernels_for(data->context), shape, nullptr, values + floats},
               image, values);
    const struct plane grey = {values, shape.rows, shape.columns};
    const struct box box = ink_find(grey, ink_lift(grey), values + floats);
    const convae_status status = cut_out(data->context, grey, box, format, line);
    memory_free(data->context, values);
    return dataset_locate(data, sample, status);
}

void lines_free(const convae_context *context, struct line *lines, size_t count)
{
    for (size_t i = 0; lines && i < count; i++)
        memory_free(context, lines[i].pixels);
    memory_free(context, lines);
}
