/* A sheet is the rows and cells of a CSV file. */
#ifndef CONVAE_DATA_SHEET_H
#define CONVAE_DATA_SHEET_H

#include <convae/context.h>

constexpr size_t SHEET_BYTES_LIMIT = (size_t)1 << 30;

struct sheet_row {
    size_t number; /* From 1, as a spreadsheet shows it. */
    const char **cells;
    size_t width; /* Up to its last cell that holds anything. */
};

/* Empty rows are left out, and cells have no spaces around them. */
struct sheet {
    struct sheet_row *rows;
    size_t row_count;
    size_t width; /* Of the widest row. */
    const char **cells;
    char *characters;
};

static inline const char *sheet_cell(const struct sheet_row *row, size_t column)
{
    return column < row->width ? row->cells[column] : "";
}

/* Splits text that holds no zero byte. Free the sheet even if this fails. */
convae_status sheet_parse(const convae_context *context, const char *text, char separator,
                          struct sheet *sheet);
void sheet_free(const convae_context *context, const struct sheet *sheet);

#endif
