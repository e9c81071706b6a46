/* The header of NumPy's .npy files, versions 1 to 3: reading it, and writing a tensor under one. */
#include "core/file.h"
#include "data/array_file.h"
#include "tensor/tensor.h"

#include <stdio.h>
#include <string.h>

#define MAGIC "\x93NUMPY"

enum {
    MAGIC_BYTES = sizeof MAGIC - 1,
    /* What NumPy itself accepts. The header of a plain array takes about a hundred. */
    HEADER_LIMIT = 10000,
    /* Room for the header of any tensor, and a multiple of the 64 that the format asks for. */
    WRITTEN_HEADER_BYTES = 128,
};

bool npy_recognises(const uint8_t *signature)
{
    return memcmp(signature, MAGIC, SIGNATURE_BYTES) == 0;
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

static bool is_quote(char character)
{
    return character == '\'' || character == '"';
}

/* Where a key's value starts in the header's Python dictionary; an empty string if nowhere. */
static const char *find_value(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    if (!found || !is_quote(found[strlen(key)]))
        return "";
    const char *colon = skip_spaces(found + strlen(key) + 1);
    return *colon == ':' ? skip_spaces(colon + 1) : "";
}

/* A string such as '<f4'. */
static bool parse_type(const char *text, struct number_type *type)
{
    if (!is_quote(*text++))
        return false;
    type->big_endian = *text == '>';
    if (strspn(text, "<>|=") > 0)
        text++;
    if (strspn(text, "bfiu") != 1 || strspn(text + 1, "1248") != 1 || !is_quote(text[2]))
        return false;
    type->kind = (enum number_kind)text[0];
    type->bytes = (size_t)(text[1] - '0');
    return type->kind != NUMBER_FLOAT || type->bytes > 1;
}

/* A tuple such as (60000, 28, 28). Python 2 wrote an L after each number. */
static bool parse_shape(const char *text, struct array_file *file)
{
    if (*text != '(')
        return false;
    for (text = skip_spaces(text + 1); *text >= '0' && *text <= '9'; file->rank++) {
        size_t dimension = 0;
        for (; *text >= '0' && *text <= '9'; text++)
            dimension = size_add(size_mul(dimension, 10), (size_t)(*text - '0'));
        if (file->rank < ARRAY_RANK_LIMIT)
            file->dimensions[file->rank] = dimension;
        text = skip_spaces(text + (*text == 'L'));
        if (*text != ',' && *text != ')')
            return false;
        text = skip_spaces(text + (*text == ','));
    }
    return *text == ')';
}

static convae_status parse_header(const char *header, struct array_file *file)
{
    const char *type = find_value(header, "descr");
    const char *order = find_value(header, "fortran_order");
    file->fortran_order = strncmp(order, "True", 4) == 0;
    if (*type == '\0' || (!file->fortran_order && strncmp(order, "False", 5) != 0) ||
        !parse_shape(find_value(header, "shape"), file))
        return FAIL(CONVAE_ERROR_FORMAT, "%s is damaged: its .npy header is malformed",
                    file->stream.path);
    if (!parse_type(type, &file->type))
        return FAIL(CONVAE_ERROR_FORMAT,
                    "%s holds objects, text, records or complex numbers; save an array of "
                    "integers or of floats of up to 64 bits",
                    file->stream.path);
    return CONVAE_OK;
}

convae_status npy_read_header(struct array_file *file)
{
    struct stream *stream = &file->stream;
    struct {
        char magic_end[MAGIC_BYTES - SIGNATURE_BYTES];
        uint8_t major, minor;
    } start;
    TRY(stream_read(stream, sizeof start, &start));
    if (memcmp(start.magic_end, &MAGIC[SIGNATURE_BYTES], sizeof start.magic_end) != 0 ||
        start.major < 1 || start.major > 3)
        return FAIL(CONVAE_ERROR_FORMAT, "%s is not a .npy file of version 1, 2 or 3",
                    stream->path);

    uint32_t length = 0;
    TRY(stream_read(stream, start.major == 1 ? sizeof(uint16_t) : sizeof(uint32_t), &length));
    if (length > HEADER_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "%s has a header of %u bytes, past the limit of %d",
                    stream->path, length, HEADER_LIMIT);
    char header[HEADER_LIMIT + 1];
    TRY(stream_read(stream, length, header));
    header[length] = '\0';
    return parse_header(header, file);
}

convae_status convae_tensor_save(const convae_tensor *tensor, uint32_t rank, const char *path)
{
    REQUIRE(tensor);
    REQUIRE(path);
    if (rank < 1 || rank > 3)
        return FAIL(CONVAE_ERROR_ARGUMENT, "a sample's rank is 1, 2 or 3, not %u", rank);
    const size_t values = shape_values(tensor->shape);
    char sample[36];
    if (rank == 1)
        snprintf(sample, sizeof sample, "%zu", values);
    else if (rank == 2)
        snprintf(sample, sizeof sample, "%u, %u", tensor->shape.channels * tensor->shape.rows,
                 tensor->shape.columns);
    else
        snprintf(sample, sizeof sample, "%u, %u, %u", SHAPE_FIELDS(tensor->shape));

    const uint8_t version_and_length[] = {1, 0, WRITTEN_HEADER_BYTES - MAGIC_BYTES - 4, 0};
    char text[WRITTEN_HEADER_BYTES - MAGIC_BYTES - sizeof version_and_length];
    const size_t length = (size_t)snprintf(
        text, sizeof text, "{'descr': '<f4', 'fortran_order': False, 'shape': (%zu, %s), }",
        tensor->samples, sample);
    memset(text + length, ' ', sizeof text - length);
    text[sizeof text - 1] = '\n';

    const struct file_part parts[] = {
        {MAGIC, MAGIC_BYTES},
        {version_and_length, sizeof version_and_length},
        {text, sizeof text},
        {tensor->values, tensor->samples * values * sizeof(float)},
    };
    return file_replace(tensor->context, path, parts, COUNT_OF(parts));
}
