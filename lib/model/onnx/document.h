/* An ONNX file, unpacked. Messages here do not name it. */
#ifndef CONVAE_MODEL_ONNX_DOCUMENT_H
#define CONVAE_MODEL_ONNX_DOCUMENT_H

#include "model/onnx/symbols.h"
#include "net/network.h"

struct document {
    const char *path;
    struct arena arena;       /* It holds all the rest. */
    const Onnx__Model *model; /* It has a graph. */
    struct symbols symbols;
};

static inline convae_status document_refuse(void)
{
    return FAIL(CONVAE_ERROR_FORMAT, "it is no ONNX model, or is damaged");
}

/* Release the arena after, even if this fails. */
convae_status document_unpack(const convae_context *context, const char *path, const char *bytes,
                              size_t length, struct document *document);

/* Gives an initializer's symbol its value, unless it has it already. */
convae_status document_load(struct document *document, struct symbol *symbol);

/* What a graph adds to the checksum in its model's metadata. */
uint32_t document_checksum_term(const Onnx__Graph *graph);

/* In translate.c: makes layers of the nodes. Leaves what it made in `*network`, even on failure. */
convae_status document_translate(struct document *document, convae_context *context,
                                 convae_network **network);

#endif
