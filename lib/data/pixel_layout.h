/* Where the samples and the labels lie in a CSV file that has one sample to a row. */
#ifndef CONVAE_DATA_PIXEL_LAYOUT_H
#define CONVAE_DATA_PIXEL_LAYOUT_H

#include "core/sizes.h"
#include "data/sheet.h"
#include "data/spill.h"

#include <convae/base.h>

constexpr size_t NO_COLUMN = SIZE_MAX;

/* A place in the text. Rows are parsed one at a time, as all their cells would outweigh the data.
 */
struct text_place {
    const char *at;
    size_t row; /* The last one passed, from 1. */
};

struct pixel_layout {
    const convae_context *context;
    const struct holding *text;
    char separator;
    struct text_place data; /* Past any title and header. */
    const char *header;     /* Its line, or NULL. */
    size_t width, label_column, index_column;
};

convae_status pixel_layout_find(const convae_context *context, const struct holding *text,
                                struct pixel_layout *layout);

static inline bool pixel_layout_holds_value(const struct pixel_layout *layout, size_t column)
{
    return column != layout->label_column && column != layout->index_column;
}

size_t pixel_layout_values(const struct pixel_layout *layout);

/* A square of grey or of RGB if there are as many values as one has, and otherwise a vector. */
convae_shape shape_of_values(size_t values);

/* Takes a decimal comma too, unless commas part the cells. */
bool pixel_layout_number(const struct pixel_layout *layout, const char *cell, float *value);

typedef convae_status row_visitor(void *state, const struct sheet_row *row);

/* Visits at most `most` rows of data. */
convae_status pixel_layout_visit(const struct pixel_layout *layout, size_t most, row_visitor *visit,
                                 void *state);

#endif
