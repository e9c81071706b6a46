/* Splitting CSV through libcsv. */
#include "data/sheet.h"

#include "core/error.h"
#include "core/memory.h"
#include "core/sizes.h"
#include "core/utf8.h"

#include <csv.h>
#include <string.h>

struct filling {
    struct sheet *sheet;
    char *characters;     /* Where the next cell's go. */
    struct sheet_row row; /* The one in hand. */
    size_t columns;       /* Its cells so far, empty ones included. */
    int last_ending;
};

/* Strips spaces, and the ="007" that keeps a spreadsheet from reading text as a number. */
static char *trim(char *cell)
{
    while (utf8_space_bytes(cell))
        cell += utf8_space_bytes(cell);
    char *end = cell;
    for (char *at = cell; *at;) {
        const size_t space = utf8_space_bytes(at);
        at += size_max(space, 1);
        end = space ? end : at;
    }
    if (end - cell >= 3 && strncmp(cell, "=\"", 2) == 0 && end[-1] == '"') {
        cell += 2;
        end--;
    }
    *end = '\0';
    return cell;
}

static void take_cell(void *bytes, size_t length, void *state)
{
    struct filling *filling = state;
    if (length > 0)
        memcpy(filling->characters, bytes, length);
    const char *cell = trim(filling->characters);
    filling->characters += length + 1;
    filling->row.cells[filling->columns++] = cell;
    if (*cell)
        filling->row.width = filling->columns;
}

static void end_row(int ending, void *state)
{
    struct filling *filling = state;
    struct sheet *sheet = filling->sheet;
    const struct sheet_row row = filling->row;
    const bool ends_twice = ending == '\n' && filling->last_ending == '\r' && !filling->columns;
    if (row.width > 0)
        sheet->rows[sheet->row_count++] = row;
    sheet->width = size_max(sheet->width, row.width);
    filling->row = (struct sheet_row){row.number + !ends_twice, row.cells + row.width, 0};
    filling->columns = 0;
    filling->last_ending = ending;
}

static convae_status allocate(const convae_context *context, const char *text, char separator,
                              struct sheet *sheet)
{
    size_t length = 0, rows = 1, separators = 0;
    for (; text[length]; length++) {
        rows += text[length] == '\n' || text[length] == '\r';
        separators += text[length] == separator;
    }
    *sheet = (struct sheet){
        .rows = memory_new_raw(context, rows, sizeof *sheet->rows),
        .cells = memory_new_raw(context, rows + separators, sizeof *sheet->cells),
        .characters = memory_new(context, length + 1, 1),
    };
    return sheet->rows && sheet->cells && sheet->characters ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

convae_status sheet_parse(const convae_context *context, const char *text, char separator,
                          struct sheet *sheet)
{
    /* After a byte-order mark, libcsv would not see a first cell's opening quote. */
    text += strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    TRY(allocate(context, text, separator, sheet));
    struct filling filling = {sheet, sheet->characters, .row = {1, sheet->cells, 0}};
    const size_t length = strlen(text);
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)separator);
    /* Its buffer grows by this much at a time, and a stray quote makes one cell of the file. */
    csv_set_blk_size(&parser, length / 8 + 128);
    const bool whole = csv_parse(&parser, text, length, take_cell, end_row, &filling) == length;
    csv_fini(&parser, take_cell, end_row, &filling);
    csv_free(&parser);
    return whole ? CONVAE_OK : FAIL(CONVAE_ERROR_MEMORY, "out of memory while reading CSV");
}

void sheet_free(const convae_context *context, const struct sheet *sheet)
{
    memory_free(context, sheet->rows);
    memory_free(context, sheet->cells);
    memory_free(context, sheet->characters);
}
