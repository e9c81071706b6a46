/* Finding the separator, header and columns of a sheet of labels, by the images that it names. */
#include "data/label_sheet.h"

#include "core/context.h"
#include "core/file.h"
#include "core/memory.h"
#include "core/sizes.h"
#include "core/string_list.h"
#include "core/utf8.h"
#include "data/missing.h"
#include "data/sheet.h"
#include "data/split_folders.h"

#include <string.h>

#define SEPARATORS ",;\t| "
#define LABEL_HEADINGS                                                                             \
    "label labels text texts string transcription transcript word words class category truth"

enum {
    /* How much of a sheet is looked at to find its layout. */
    SURVEYED_ROWS = 200,
    SURVEYED_COLUMNS = 64,
};

struct labelling {
    const convae_context *context;
    const char *path;
    const struct image_list *images;
    struct sheet sheet;
    size_t name_column, label_column;
    size_t first_row;               /* Of those that name images. */
    const struct sheet_row *header; /* NULL if there is none. */
    const struct sheet_row **rows;  /* For each image, the row that names it, or NULL. */
    const char **labels;
};

/* Trouble of one kind, which one line reports by its first case and its count. */
struct cases {
    size_t count;
    const char *name;
    size_t row;
};

static void note(struct cases *cases, const char *name, size_t row)
{
    if (cases->count++ == 0)
        *cases = (struct cases){1, name, row};
}

static bool names_image(const struct labelling *work, const char *cell)
{
    return image_list_find(work->images, cell).best < work->images->count;
}

/* A label can look like a name without its extension, so whole names weigh more, and repeats 0. */
static size_t rate_column(const struct labelling *work, const struct sheet *sheet, size_t column)
{
    const char *names[SURVEYED_ROWS];
    const size_t rows = sheet->rows ? size_min(sheet->row_count, SURVEYED_ROWS) : 0;
    for (size_t i = 0; i < rows; i++) {
        const struct sheet_row *row = &sheet->rows[i * sheet->row_count / rows];
        names[i] = row->width > 1 ? sheet_cell(row, column) : nullptr;
    }
    size_t rating = 0;
    for (size_t i = strings_sort_distinct(names, rows); i-- > 0;)
        rating += 2 * (size_t)names_image(work, names[i]) + (image_extension_bytes(names[i]) > 0);
    return rating;
}

/* Keeps the sheet under this separator, if one of its columns beats the `best` so far. */
static convae_status try_separator(struct labelling *work, const char *text, char separator,
                                   size_t *best)
{
    struct sheet sheet, loser;
    const convae_status status = sheet_parse(work->context, text, separator, &sheet);
    loser = sheet;
    const size_t columns = status == CONVAE_OK ? size_min(sheet.width, SURVEYED_COLUMNS) : 0;
    for (size_t column = 0; column < columns; column++) {
        const size_t rating = rate_column(work, &sheet, column);
        if (rating <= *best)
            continue;
        *best = rating;
        work->name_column = column;
        if (work->sheet.rows != sheet.rows)
            loser = work->sheet;
        work->sheet = sheet;
    }
    sheet_free(work->context, &loser);
    return status;
}

static convae_status find_name_column(struct labelling *work, const char *text)
{
    size_t best = 0;
    for (const char *separator = SEPARATORS; *separator; separator++) {
        if (strchr(text, *separator))
            TRY(try_separator(work, text, *separator, &best));
    }
    if (best == 0)
        return FAIL(CONVAE_ERROR_FORMAT,
                    "no row has both a label and the name of an image, such as %s",
                    image_list_name(work->images, 0));
    return CONVAE_OK;
}

static const char *name_in(const struct labelling *work, size_t row)
{
    return sheet_cell(&work->sheet.rows[row], work->name_column);
}

/* Whether two names differ in their digits alone. */
static bool are_of_a_series(const char *a, const char *b)
{
    static const char digits[] = "0123456789";
    const size_t start = strcspn(a, digits);
    return a[start] && start == strcspn(b, digits) && strncmp(a, b, start) == 0;
}

/* A first row whose image is missing must not pass for the header. */
static void find_first_row(struct labelling *work)
{
    size_t row = 0;
    while (work->sheet.rows[row].width < 2 ||
           !(names_image(work, name_in(work, row)) || image_extension_bytes(name_in(work, row))))
        row++;
    while (row > 0 && (image_extension_bytes(name_in(work, row - 1)) ||
                       are_of_a_series(name_in(work, row - 1), name_in(work, row))))
        row--;
    work->first_row = row;
    while (row > 0 && (work->sheet.rows[row - 1].width < 2 || !*name_in(work, row - 1)))
        row--;
    work->header = row > 0 ? &work->sheet.rows[row - 1] : nullptr;
}

static bool holds_anything(const struct labelling *work, size_t column)
{
    for (size_t row = work->first_row; row < work->sheet.row_count; row++) {
        if (*sheet_cell(&work->sheet.rows[row], column))
            return true;
    }
    return false;
}

static convae_status find_label_column(struct labelling *work)
{
    size_t filled = 0, headed = 0, last_filled = 0;
    for (size_t column = 0; column < size_min(work->sheet.width, SURVEYED_COLUMNS); column++) {
        const char *heading = work->header ? sheet_cell(work->header, column) : nullptr;
        if (column == work->name_column || (heading && !*heading) || !holds_anything(work, column))
            continue;
        filled++;
        last_filled = column;
        if (heading && naming_is_among(heading, LABEL_HEADINGS) && headed++ == 0)
            work->label_column = column;
    }
    if (headed == 1)
        return CONVAE_OK;
    if (filled != 1)
        return FAIL(CONVAE_ERROR_FORMAT,
                    "%zu columns could hold the labels: head just one of them \"label\" or "
                    "\"text\", and put quotes around a label that holds the separator",
                    filled);
    work->label_column = last_filled;
    if (work->header)
        context_log(work->context, "%s: row %zu is taken as the header, and \"%s\" as the labels",
                    work->path, work->header->number,
                    utf8_quote_all(sheet_cell(work->header, last_filled)).text);
    return CONVAE_OK;
}

static convae_status check_label(const struct labelling *work, const struct sheet_row *row)
{
    const char *label = sheet_cell(row, work->label_column);
    if (work->header && row->width > work->header->width)
        return FAIL(CONVAE_ERROR_FORMAT,
                    "row %zu has more cells than the header: put quotes around a label that holds "
                    "the separator",
                    row->number);
    if (!utf8_is_valid(label))
        return FAIL(CONVAE_ERROR_FORMAT, "row %zu is not UTF-8: save the file as \"CSV UTF-8\"",
                    row->number);
    if (!utf8_is_printable(label))
        return FAIL(CONVAE_ERROR_FORMAT,
                    "the label in row %zu holds a line break or another control character; is a "
                    "quote left open?",
                    row->number);
    return CONVAE_OK;
}

struct troubles {
    struct cases missing, repeated, elsewhere;
};

static convae_status take_label(const struct labelling *work, const struct sheet_row *row,
                                size_t image, struct troubles *troubles)
{
    TRY(check_label(work, row));
    const char *name = image_list_name(work->images, image);
    const char *label = sheet_cell(row, work->label_column);
    const struct sheet_row *earlier = work->rows[image];
    if (earlier && strcmp(label, sheet_cell(earlier, work->label_column)) != 0)
        return FAIL(CONVAE_ERROR_FORMAT, "rows %zu and %zu give %s different labels",
                    earlier->number, row->number, name);
    if (earlier)
        note(&troubles->repeated, name, row->number);
    work->rows[image] = row;
    work->labels[image] = *label ? label : nullptr;
    return CONVAE_OK;
}

static convae_status take_row(const struct labelling *work, const struct sheet_row *row,
                              struct troubles *troubles)
{
    const struct image_list *images = work->images;
    const char *name = sheet_cell(row, work->name_column);
    const enum named_split split = split_of_path(name);
    /* These are not looked up, as each could be held against every namesake in this split. */
    if (split != NAMED_NO_SPLIT && images->split != NAMED_NO_SPLIT && split != images->split &&
        !image_list_has_whole(images, name)) {
        note(&troubles->elsewhere, name, row->number);
        return CONVAE_OK;
    }
    const struct image_match match = image_list_find(images, name);
    if (match.rival < images->count)
        return FAIL(CONVAE_ERROR_FORMAT, "\"%s\" in row %zu could be %s or %s",
                    utf8_quote_all(name).text, row->number, images->paths[match.best],
                    images->paths[match.rival]);
    if (match.best < images->count)
        return take_label(work, row, match.best, troubles);
    /* Sheets that were put end to end repeat their header. */
    if (!work->header || strcmp(name, sheet_cell(work->header, work->name_column)) != 0)
        note(&troubles->missing, name, row->number);
    return CONVAE_OK;
}

static void log_cases(const struct labelling *work, struct cases cases, const char *what)
{
    if (cases.count > 0)
        context_log(work->context, "%s: %s: %s (%zu in all)", work->path, what,
                    utf8_quote_all(cases.name).text, cases.count);
}

static convae_status take_rows(const struct labelling *work)
{
    struct troubles troubles = {};
    for (size_t row = work->first_row; row < work->sheet.row_count; row++)
        TRY(take_row(work, &work->sheet.rows[row], &troubles));
    if (troubles.missing.count > 0)
        return FAIL(CONVAE_ERROR_FORMAT,
                    "row %zu names \"%s\", but %.*s holds no such image (%zu missing in all)",
                    troubles.missing.row, utf8_quote_all(troubles.missing.name).text,
                    (int)work->images->folder_bytes, work->images->paths[0],
                    troubles.missing.count);
    drop_missing_labels(work->context, work->labels, work->images->count);
    struct cases unlabelled = {};
    for (size_t image = 0; image < work->images->count; image++) {
        if (!work->labels[image])
            note(&unlabelled, image_list_name(work->images, image), 0);
    }
    log_cases(work, troubles.elsewhere, "passing over rows of the other split");
    log_cases(work, troubles.repeated, "listed again with the same label, and used once");
    log_cases(work, unlabelled, "an image has no label");
    return CONVAE_OK;
}

static convae_status label_images(struct labelling *work, const char *text, const char ***labels)
{
    TRY(find_name_column(work, text));
    find_first_row(work);
    TRY(find_label_column(work));
    const size_t count = work->images->count;
    work->rows = memory_new(work->context, count, sizeof *work->rows);
    work->labels = memory_new(work->context, count, sizeof *work->labels);
    if (!work->rows || !work->labels)
        return CONVAE_ERROR_MEMORY;
    TRY(take_rows(work));
    *labels = strings_copy(work->context, work->labels, count);
    return *labels ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

convae_status label_sheet_read(const char *path, struct image_list *images, const char ***labels)
{
    struct labelling work = {.context = images->context, .path = path, .images = images};
    char *text;
    TRY(image_list_index(images));
    TRY(file_read_text(work.context, path, SHEET_BYTES_LIMIT, "not a CSV file", &text));
    const convae_status status = label_images(&work, text, labels);
    sheet_free(work.context, &work.sheet);
    memory_free(work.context, work.rows);
    memory_free(work.context, work.labels);
    memory_free(work.context, text);
    return file_locate(path, status);
}
