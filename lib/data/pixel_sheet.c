/* Reading rows of pixels, or of other numbers, with their labels. */
#include "data/pixel_sheet.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/string_list.h"
#include "core/utf8.h"
#include "data/folder.h"
#include "data/handle.h"
#include "data/long_text.h"
#include "data/missing.h"
#include "data/pixel_layout.h"
#include "data/raster.h"

#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static bool is_named_as_sheet(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && naming_is_among(dot + 1, "csv tsv txt");
}

bool pixel_sheet_find(const char *path, convae_split split, struct sheet_path *found)
{
    snprintf(found->path, sizeof found->path, "%s", path);
    DIR *directory = opendir(path);
    if (!directory)
        return is_named_as_sheet(path);
    const enum named_split wanted = split == CONVAE_SPLIT_TEST ? NAMED_TEST : NAMED_TRAIN;
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        const struct naming naming = naming_add((struct naming){}, entry->d_name);
        if (entry->d_name[0] != '.' && is_named_as_sheet(entry->d_name) && naming.split == wanted &&
            !naming.labels) {
            snprintf(found->path, sizeof found->path, "%s/%s", path, entry->d_name);
            count++;
        }
    }
    closedir(directory);
    return count == 1;
}

struct reading {
    struct pixel_layout layout;
    convae_shape shape;
    float *values; /* Of the row in hand. */
    size_t rows;

    /* What the first pass finds. */
    bool has_fractions;
    float lowest, highest;
    double planar_steps, mixed_steps; /* Between vertical neighbours, under each order of RGB. */

    struct store *store;
    const char **labels;
};

static convae_status read_values(const struct reading *reading, const struct sheet_row *row)
{
    const struct pixel_layout *layout = &reading->layout;
    if (row->width > layout->width)
        return FAIL(CONVAE_ERROR_FORMAT, "row %zu has %zu columns, but the first rows have %zu",
                    row->number, row->width, layout->width);
    float *value = reading->values;
    for (size_t column = 0; column < layout->width; column++) {
        const char *cell = sheet_cell(row, column);
        if (pixel_layout_holds_value(layout, column) && !pixel_layout_number(layout, cell, value++))
            return FAIL(CONVAE_ERROR_FORMAT,
                        "row %zu has \"%s\" in column %zu of %zu, not a number", row->number,
                        utf8_quote_all(cell).text, column + 1, layout->width);
    }
    return CONVAE_OK;
}

static double steps_between(const float *values, size_t count, size_t gap)
{
    double sum = 0;
    for (size_t i = 0; i + gap < count; i++)
        sum += fabsf(values[i + gap] - values[i]);
    return sum / (double)(count - gap);
}

static convae_status survey_row(void *state, const struct sheet_row *row)
{
    struct reading *reading = state;
    const float *values = reading->values;
    const size_t count = shape_values(reading->shape), side = reading->shape.columns;
    TRY(read_values(reading, row));
    for (size_t i = 0; i < count; i++) {
        reading->has_fractions |= values[i] != floorf(values[i]);
        reading->lowest = values[i] < reading->lowest ? values[i] : reading->lowest;
        reading->highest = values[i] > reading->highest ? values[i] : reading->highest;
    }
    if (side > 1 && reading->shape.channels == 3) {
        reading->planar_steps += steps_between(values, count, side);
        reading->mixed_steps += steps_between(values, count, 3 * side);
    }
    reading->rows++;
    return CONVAE_OK;
}

static convae_type type_of(const struct reading *reading)
{
    if (reading->shape.rows == 1 || reading->has_fractions || reading->lowest < 0 ||
        reading->highest > UINT16_MAX)
        return CONVAE_TYPE_FLOAT32;
    return reading->highest > UINT8_MAX ? CONVAE_TYPE_UINT16 : CONVAE_TYPE_UINT8;
}

/* So that one fraction among pixels of 0 to 255 does not change the scale of a whole file. */
static float float_scale(const struct reading *reading)
{
    const bool are_like_bytes = reading->shape.rows > 1 && reading->lowest >= 0 &&
                                reading->highest > 1.5F && reading->highest <= UINT8_MAX;
    return are_like_bytes ? 1.0F / UINT8_MAX : 1;
}

static convae_status keep_label(struct reading *reading, const struct sheet_row *row)
{
    const char *label = sheet_cell(row, reading->layout.label_column);
    if (!*label)
        return CONVAE_OK;
    /* NumPy saves the class 5 as 5.000000000000000000e+00. */
    char digits[16];
    float number;
    if (strstr(label, "e+") && pixel_layout_number(&reading->layout, label, &number) &&
        number == floorf(number) && fabsf(number) < CLASSES_LIMIT) {
        snprintf(digits, sizeof digits, "%d", (int)number);
        label = digits;
    }
    if (!utf8_is_printable(label))
        return FAIL(CONVAE_ERROR_FORMAT, "the label of row %zu is not printable UTF-8",
                    row->number);
    reading->labels[reading->rows] = memory_copy(reading->store->context, label, strlen(label));
    return reading->labels[reading->rows] ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

static convae_status keep_values(const struct reading *reading, const struct sheet_row *row)
{
    const struct store *store = reading->store;
    const size_t pixels = shape_pixels(store->shape);
    const bool is_mixed = reading->mixed_steps < reading->planar_steps;
    const struct raster to = {.type = store->type, .pixels = store_room(store, reading->rows)};
    TRY(read_values(reading, row));
    store_touch(store, store->stride);
    for (size_t i = 0; i < shape_values(store->shape); i++) {
        const float value = reading->values[is_mixed ? i % pixels * 3 + i / pixels : i];
        if (store->type == CONVAE_TYPE_FLOAT32)
            ((float *)to.pixels)[i] = value * float_scale(reading);
        else
            raster_put(&to, i, (uint32_t)value);
    }
    return CONVAE_OK;
}

static convae_status keep_row(void *state, const struct sheet_row *row)
{
    struct reading *reading = state;
    TRY(keep_label(reading, row));
    if (share_has(reading->store->share, reading->rows))
        TRY(keep_values(reading, row));
    reading->rows++;
    return CONVAE_OK;
}

static convae_status fill_store(struct reading *reading, struct share share)
{
    struct store *store = reading->store;
    store->share = share;
    store->holds_images = store->type != CONVAE_TYPE_FLOAT32;
    TRY(store_allocate(store));
    reading->labels = memory_new(store->context, store->count, sizeof *reading->labels);
    if (!reading->labels)
        return CONVAE_ERROR_MEMORY;
    reading->rows = 0;
    TRY(file_locate(store->name,
                    pixel_layout_visit(&reading->layout, SIZE_MAX, keep_row, reading)));
    if (reading->layout.label_column == NO_COLUMN)
        return CONVAE_OK;
    store->texts = strings_copy(store->context, reading->labels, store->count);
    if (!store->texts)
        return CONVAE_ERROR_MEMORY;
    drop_missing_labels(store->context, store->texts, store->count);
    return CONVAE_OK;
}

static convae_status survey(const convae_context *context, const struct holding *text,
                            struct reading *reading)
{
    TRY(pixel_layout_find(context, text, &reading->layout));
    reading->shape = shape_of_values(pixel_layout_values(&reading->layout));
    TRY(shape_check(reading->shape));
    reading->values = memory_new_raw(context, shape_values(reading->shape), sizeof(float));
    if (!reading->values)
        return CONVAE_ERROR_MEMORY;
    return pixel_layout_visit(&reading->layout, SIZE_MAX, survey_row, reading);
}

convae_status pixel_sheet_read(convae_context *context, const char *path, struct share share,
                               convae_dataset **dataset)
{
    struct holding text = {};
    struct reading reading = {};
    convae_status status =
        long_text_read(context, path, SHEET_BYTES_LIMIT, "not a CSV file", &text);
    if (status == CONVAE_OK)
        status = file_locate(path, survey(context, &text, &reading));
    if (status == CONVAE_OK)
        status = store_new(context, path, reading.rows, reading.shape, type_of(&reading),
                           &reading.store);
    if (status == CONVAE_OK)
        status = fill_store(&reading, share);
    if (status == CONVAE_OK)
        status = dataset_of_texts(reading.store, dataset);
    strings_free(context, reading.labels, reading.store ? reading.store->count : 0);
    store_release(reading.store);
    memory_free(context, reading.values);
    holding_release(context, &text);
    return status;
}
