/* Connection tables, which limit the inputs that each map of a convolution reads. */
#ifndef CONVAE_LAYERS_TABLE_H
#define CONVAE_LAYERS_TABLE_H

#include "core/text.h"
#include "layers/scanner.h"

#include <convae/layer.h>

/* Reads "lenet5", or rows such as 110,011, into new memory. The options must have their units. */
convae_status table_parse(const convae_context *context, struct scanner *scanner,
                          convae_layer_options *options);
void table_print(const convae_layer_options *options, struct text *text);

/* Both take options without a table too, where every map reads every input. */
bool table_connects(const convae_layer_options *options, size_t map, size_t input);
size_t table_gaps(const convae_layer_options *options, size_t map);

#endif
