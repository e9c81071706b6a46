/* Printing a layer's statement, by the table of fields. */
#include "layers/syntax.h"
#include "layers/table.h"

#include <stdio.h>
#include <string.h>

struct default_name default_name(int position)
{
    struct default_name name;
    (void)snprintf(name.text, sizeof name.text, "%d", position);
    return name;
}

void shape_print(convae_shape shape, struct text *text)
{
    if (shape.rows == 0)
        text_append(text, "%u", shape.channels);
    else if (shape.channels == 0)
        text_append(text, "%ux%u", shape.rows, shape.columns);
    else
        text_append(text, SHAPE_FORMAT, SHAPE_FIELDS(shape));
}

static void print_value(const convae_layer_options *options, enum field_id id, struct text *text)
{
    const void *value = field_value(options, id);
    const uint32_t *counts = value;
    switch (layer_fields[id].type) {
    case TYPE_COUNT:
    case TYPE_PAIR:
        text_append(text, "%u", counts[0]);
        if (layer_fields[id].type == TYPE_PAIR && counts[1] != counts[0])
            text_append(text, "x%u", counts[1]);
        break;
    case TYPE_SHAPE:
        shape_print(options->shape, text);
        break;
    case TYPE_NUMBER:
        text_append_float(text, *(const float *)value);
        break;
    case TYPE_FLAG:
    case TYPE_NEGATED_FLAG:
        text_append(text, "%s", layer_fields[id].placeholder);
        break;
    case TYPE_CHOICE:
        const struct word word = field_choice(id, counts[0]);
        text_append(text, "%.*s", (int)word.length, word.start);
        break;
    case TYPE_NAME:
        text_append(text, "%s", *(const char *const *)value);
        break;
    case TYPE_TABLE:
        table_print(options, text);
        break;
    }
}

static void print_key(const struct layer_kind *kind, enum field_id id, struct text *text)
{
    if (id >= FIELD_SOURCE)
        text_append(text, "%s=", field_key(kind, id));
}

void layer_print(const struct layer *layer, int position, struct text *text)
{
    const struct layer_kind *kind = layer->kind;
    const convae_layer_options *options = &layer->options;
    convae_layer_options defaults = {.window = {options->window[0], options->window[1]}};
    options_fill_defaults(kind, 0, &defaults);
    if (strcmp(options->name, default_name(position).text) == 0)
        defaults.name = options->name;

    const unsigned shown = kind->required | options_differences(options, &defaults);
    text_append(text, "%s", kind->word);
    for (enum field_id id = 0; id < FIELD_COUNT; id++) {
        if (!fields_have(shown, id))
            continue;
        text_append(text, " ");
        print_key(kind, id, text);
        print_value(options, id, text);
    }
}

void kind_print_usage(const struct layer_kind *kind, struct text *text)
{
    text_append(text, "%s", kind->word);
    for (enum field_id id = 0; id < FIELD_COUNT; id++) {
        if (!fields_have(fields_of(kind), id))
            continue;
        const bool required = fields_have(kind->required, id);
        text_append(text, "%s", required ? " " : " [");
        print_key(kind, id, text);
        text_append(text, "%s%s", layer_fields[id].placeholder, required ? "" : "]");
    }
}
