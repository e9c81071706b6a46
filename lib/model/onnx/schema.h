/* ONNX's messages, as protoc-c makes them of onnx.proto, and its numbers for types. */
#ifndef CONVAE_MODEL_ONNX_SCHEMA_H
#define CONVAE_MODEL_ONNX_SCHEMA_H

#include "model/onnx/onnx.pb-c.h"

#include <string.h>

/* Protocol buffers go no further. */
constexpr size_t ONNX_BYTES_LIMIT = INT32_MAX;

enum element_type {
    ELEMENT_FLOAT = 1,
    ELEMENT_UINT8 = 2,
    ELEMENT_INT32 = 6,
    ELEMENT_INT64 = 7,
    ELEMENT_BOOL = 9,
    ELEMENT_DOUBLE = 11,
};

enum attribute_type {
    ATTRIBUTE_REAL = 1,
    ATTRIBUTE_INTEGER = 2,
    ATTRIBUTE_TEXT = 3,
    ATTRIBUTE_TENSOR = 4,
    ATTRIBUTE_REALS = 6,
    ATTRIBUTE_INTEGERS = 7,
};

/* A string that a file leaves out is empty. */
static inline const char *or_empty(const char *text)
{
    return text ? text : "";
}

static inline bool domain_is_standard(const char *domain)
{
    return !*or_empty(domain) || strcmp(domain, "ai.onnx") == 0;
}

#endif
