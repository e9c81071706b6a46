/* Reading and writing the safetensors format, whatever its arrays mean. */
#include "model/safetensors.h"

#include "core/file.h"
#include "core/memory.h"
#include "model/metadata.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are read as they lie in memory");

enum {
    /* The format's own limit. */
    HEADER_LIMIT = 100000000,
    /* Parsing is slow, and only our own keys, such as class names, need more than this. */
    FOREIGN_HEADER_LIMIT = 1 << 23,
};

convae_status safetensors_recognise(const char *path, bool *is_model)
{
    uint8_t start[sizeof(uint64_t) + 1] = {};
    TRY(file_read_start(path, sizeof start, start));
    *is_model = memchr(start, 0, sizeof(uint64_t)) && start[sizeof(uint64_t)] == '{';
    return CONVAE_OK;
}

static convae_status check_header_length(const char *path, uint64_t length)
{
    if (length > HEADER_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "%s: a header of %zu bytes is past the limit of %d", path,
                    (size_t)length, HEADER_LIMIT);
    return CONVAE_OK;
}

static convae_status parse_header(struct safetensors *file, const char *text, size_t length)
{
    if (length > FOREIGN_HEADER_LIMIT &&
        !memmem(text, length, "\"" KEY_PREFIX, strlen("\"" KEY_PREFIX)))
        return FAIL(CONVAE_ERROR_LIMIT,
                    "a header of %zu bytes with none of convae's keys is past the limit of %d",
                    length, FOREIGN_HEADER_LIMIT);
    return parse_json(file->context, text, length, 0, "the header", &file->header);
}

static convae_status read_header(struct safetensors *file, size_t file_length)
{
    struct {
        uint64_t length;
        char brace;
    } start;
    TRY(file_read_at(file->descriptor, file->path, 0, sizeof start.length + 1, &start));
    if (start.brace != '{')
        return FAIL(CONVAE_ERROR_FORMAT,
                    "%s is not a model or a checkpoint: it has no safetensors header", file->path);
    if (start.length > file_length - sizeof start.length)
        return FAIL(CONVAE_ERROR_FORMAT,
                    "%s is cut short or damaged: it has %zu bytes, but declares a header of %zu",
                    file->path, file_length, (size_t)start.length);
    TRY(check_header_length(file->path, start.length));
    file->data_offset = sizeof start.length + start.length;

    char *text = memory_new_raw(file->context, start.length, 1);
    if (!text)
        return CONVAE_ERROR_MEMORY;
    convae_status status =
        file_read_at(file->descriptor, file->path, sizeof start.length, start.length, text);
    if (status == CONVAE_OK)
        status = file_locate(file->path, parse_header(file, text, start.length));
    memory_free(file->context, text);
    return status;
}

static bool is_list_of_sizes(const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        if (!json_is_integer(item) || json_integer_value(item) < 0)
            return false;
    }
    return json_is_array(list);
}

static bool is_object_of_strings(json_t *object)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        if (!json_is_string(value))
            return false;
    }
    return json_is_object(object);
}

static bool parse_array(const char *name, const json_t *entry, struct stored_array *array)
{
    const json_t *offsets = json_object_get(entry, "data_offsets");
    *array = (struct stored_array){
        .name = name,
        .type = json_string_value(json_object_get(entry, "dtype")),
        .shape = json_object_get(entry, "shape"),
        .bytes = {(size_t)json_integer_value(json_array_get(offsets, 0)),
                  (size_t)json_integer_value(json_array_get(offsets, 1))},
    };
    return array->type && is_list_of_sizes(array->shape) && is_list_of_sizes(offsets) &&
           json_array_size(offsets) == 2 && array->bytes.first <= array->bytes.end;
}

static convae_status list_arrays(struct safetensors *file)
{
    file->arrays = memory_new(file->context, json_object_size(file->header), sizeof *file->arrays);
    if (!file->arrays)
        return CONVAE_ERROR_MEMORY;
    const char *name;
    json_t *entry;
    json_object_foreach (file->header, name, entry) {
        bool sound = true;
        if (strcmp(name, SAFETENSORS_METADATA) != 0) {
            sound = parse_array(name, entry, &file->arrays[file->array_count++]);
        } else if (!json_is_null(entry)) {
            file->metadata = entry;
            sound = is_object_of_strings(entry);
        }
        if (!sound)
            return FAIL(CONVAE_ERROR_FORMAT, "%s is damaged: the header's entry %s is malformed",
                        file->path, utf8_quote_all(name).text);
    }
    return CONVAE_OK;
}

static int by_place(const void *left, const void *right)
{
    const struct range a = ((const struct stored_array *)left)->bytes;
    const struct range b = ((const struct stored_array *)right)->bytes;
    if (a.first != b.first)
        return a.first < b.first ? -1 : 1;
    return (a.end > b.end) - (a.end < b.end);
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct stored_array *)left)->name,
                  ((const struct stored_array *)right)->name);
}

static convae_status check_coverage(const struct safetensors *file, size_t data_length)
{
    qsort(file->arrays, file->array_count, sizeof *file->arrays, by_place);
    size_t covered = 0;
    for (const struct stored_array *array = file->arrays; array < file->arrays + file->array_count;
         array++) {
        if (array->bytes.first != covered)
            return FAIL(CONVAE_ERROR_FORMAT,
                        "%s is damaged: array %s starts at byte %zu of the data, not at %zu",
                        file->path, utf8_quote_all(array->name).text, array->bytes.first, covered);
        covered = array->bytes.end;
    }
    if (covered != data_length)
        return FAIL(CONVAE_ERROR_FORMAT, "%s is %s: its arrays take %zu bytes, but it holds %zu",
                    file->path, covered > data_length ? "cut short" : "damaged", covered,
                    data_length);
    return CONVAE_OK;
}

convae_status safetensors_open(const convae_context *context, const char *path,
                               struct safetensors *file)
{
    *file = (struct safetensors){.context = context, .path = path};
    size_t length;
    TRY(file_open(path, &file->descriptor, &length));
    convae_status status = read_header(file, length);
    if (status == CONVAE_OK)
        status = list_arrays(file);
    if (status == CONVAE_OK)
        status = check_coverage(file, length - file->data_offset);
    if (status == CONVAE_OK)
        qsort(file->arrays, file->array_count, sizeof *file->arrays, by_name);
    else
        safetensors_close(file);
    return status;
}

void safetensors_close(const struct safetensors *file)
{
    memory_free(file->context, file->arrays);
    json_decref(file->header);
    close(file->descriptor);
}

const struct stored_array *safetensors_find(const struct safetensors *file, const char *name)
{
    return bsearch(&(struct stored_array){.name = name}, file->arrays, file->array_count,
                   sizeof *file->arrays, by_name);
}

convae_status safetensors_read(const struct safetensors *file, const struct stored_array *array,
                               void *bytes)
{
    return file_read_at(file->descriptor, file->path, file->data_offset + array->bytes.first,
                        range_length(array->bytes), bytes);
}

bool safetensors_declare(json_t *header, const char *name, const char *type,
                         const uint32_t *dimensions, size_t rank, struct range bytes)
{
    json_t *shape = json_array();
    for (size_t axis = 0; axis < rank; axis++)
        json_array_append_new(shape, json_integer(dimensions[axis]));
    const bool declared =
        json_array_size(shape) == rank &&
        json_object_set_new(header, name,
                            json_pack("{s:s, s:O, s:[I, I]}", "dtype", type, "shape", shape,
                                      "data_offsets", (json_int_t)bytes.first,
                                      (json_int_t)bytes.end)) == 0;
    json_decref(shape);
    return declared;
}

convae_status safetensors_write(const convae_context *context, const char *path,
                                const json_t *header, const void *data, size_t length)
{
    char *text = format_json(context, header);
    if (!text)
        return CONVAE_ERROR_MEMORY;
    /* Spaces align the data, for readers that map the file. */
    static const char spaces[] = "        ";
    const size_t text_length = strlen(text);
    const uint64_t header_length = round_up(text_length, sizeof spaces - 1);
    const struct file_part parts[] = {
        {&header_length, sizeof header_length},
        {text, text_length},
        {spaces, header_length - text_length},
        {data, length},
    };
    convae_status status = check_header_length(path, header_length);
    if (status == CONVAE_OK)
        status = file_replace(context, path, parts, COUNT_OF(parts));
    memory_free(context, text);
    return status;
}
