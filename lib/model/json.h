/* JSON through jansson, whatever the host's locale and however small its stack. */
#ifndef CONVAE_MODEL_JSON_H
#define CONVAE_MODEL_JSON_H

#include "core/utf8.h"

#include <convae/context.h>
#include <jansson.h>

/*
 * Refuses duplicate keys, and far more items than expected. `what` names the text in a message.
 * The value may be of any type, and is for json_decref.
 */
convae_status parse_json(const convae_context *context, const char *text, size_t length,
                         size_t items_expected, const char *what, json_t **value);

/*
 * Compact text in which every float keeps its bits, for memory_free. NULL, with a message, if
 * memory runs out now, or ran out before and left `value` NULL.
 */
char *format_json(const convae_context *context, const json_t *value);

#endif
