/* The safetensors format: a 64-bit length, a header in JSON, and the arrays' bytes. */
#ifndef CONVAE_MODEL_SAFETENSORS_H
#define CONVAE_MODEL_SAFETENSORS_H

#include "core/sizes.h"
#include "model/json.h"

#define SAFETENSORS_METADATA "__metadata__"

struct stored_array {
    const char *name, *type;
    const json_t *shape; /* A list of integers. */
    struct range bytes;  /* From the end of the header. */
};

/* An open file, whose arrays are known to cover the rest of it exactly. */
struct safetensors {
    const convae_context *context;
    const char *path;
    int descriptor;
    size_t data_offset;
    json_t *header;
    json_t *metadata; /* NULL, or an object of strings. */
    struct stored_array *arrays;
    size_t array_count;
};

/* Whether a file starts as this format does, and as no text could. */
convae_status safetensors_recognise(const char *path, bool *is_model);

convae_status safetensors_open(const convae_context *context, const char *path,
                               struct safetensors *file);
void safetensors_close(const struct safetensors *file);

/* NULL if there is no such array. */
const struct stored_array *safetensors_find(const struct safetensors *file, const char *name);

convae_status safetensors_read(const struct safetensors *file, const struct stored_array *array,
                               void *bytes);

/* Adds an array of a type such as "F32" to a header. False if memory ran out. */
bool safetensors_declare(json_t *header, const char *name, const char *type,
                         const uint32_t *dimensions, size_t rank, struct range bytes);

convae_status safetensors_write(const convae_context *context, const char *path,
                                const json_t *header, const void *data, size_t length);

#endif
