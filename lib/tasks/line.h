/* A line is an image's ink alone: found, cropped, brought to one height, and light on dark. */
#ifndef CONVAE_TASKS_LINE_H
#define CONVAE_TASKS_LINE_H

#include <convae/dataset.h>

enum {
    LINE_PAPER = 64,     /* The byte for no ink. Below it is what is paler than the paper. */
    LINE_CONTRAST = 160, /* What full ink adds to that. */
    LINE_MARGIN = 2,     /* Rows above the ink, and below it. */
    LINE_SIDE = 6,       /* Columns before the ink, and after it. */
    LINE_COLUMNS_LIMIT = 1 << 14,
};

struct line_format {
    size_t rows;
    double stretch; /* Of the width, beyond what keeps the ink's proportions. */
};

struct line {
    size_t rows, columns;
    uint8_t *pixels;              /* For memory_free. */
    size_t ink_rows, ink_columns; /* In the image that it was made from. */
};

convae_status line_make(const convae_dataset *data, size_t sample, struct line_format format,
                        struct line *line);

/* Frees `count` lines, which may be zeroed, and their array, which may be NULL. */
void lines_free(const convae_context *context, struct line *lines, size_t count);

/* From 0 for paper to about 1 for full ink. */
static inline float line_ink(const struct line *line, size_t row, size_t column)
{
    return (float)(line->pixels[row * line->columns + column] - LINE_PAPER) / LINE_CONTRAST;
}

#endif
