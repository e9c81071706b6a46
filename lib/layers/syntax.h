/* One layer's statement in a description: reading it, and printing it. */
#ifndef CONVAE_LAYERS_SYNTAX_H
#define CONVAE_LAYERS_SYNTAX_H

#include "core/text.h"
#include "layers/layer.h"
#include "layers/scanner.h"

/* What would be a wrong argument in a call is, in a description, a fault of its text. */
static inline convae_status status_of_text(convae_status status)
{
    return status == CONVAE_ERROR_ARGUMENT ? CONVAE_ERROR_FORMAT : status;
}

/* Reads the words that name a kind, such as "conv" or "noise gaussian". */
convae_status kind_parse(const convae_context *context, struct scanner *scanner,
                         const struct layer_kind **kind);

/* Reads CxHxW, or the length of a flat vector, which it gives no rows or columns. */
convae_status shape_parse(struct scanner *scanner, convae_shape *shape);
void shape_print(convae_shape shape, struct text *text);

/* Reads a whole statement into a layer, which the caller must release. */
convae_status layer_parse(const convae_context *context, struct scanner *scanner,
                          struct layer *layer);

/* Prints the shortest statement that reads back as this layer, if it stands at `position`. */
void layer_print(const struct layer *layer, int position, struct text *text);

/* Prints how a kind is written, as in "maxpool SIZE [stride=] [pad=] [name=]". */
void kind_print_usage(const struct layer_kind *kind, struct text *text);

/* The name of a layer that is given none. */
struct default_name {
    char text[12];
};

struct default_name default_name(int position);

#endif
