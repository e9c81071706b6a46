/* The life of a layer, whatever its kind. */
#include "layers/layer.h"

#include "core/memory.h"

#include <string.h>

static const char *copy_name(const convae_context *context, const char *name)
{
    return name ? memory_copy(context, name, strlen(name)) : nullptr;
}

convae_status layer_init(const convae_context *context, const struct layer_kind *kind,
                         const convae_layer_options *options, struct layer *layer)
{
    *layer = (struct layer){.kind = kind, .options = *options, .source = LAYER_NONE};
    convae_layer_options *own = &layer->options;
    own->name = copy_name(context, options->name);
    own->source = copy_name(context, options->source);
    if (options->table)
        own->table = memory_copy(context, options->table, (size_t)own->units * own->table_inputs);
    if ((options->name && !own->name) || (options->source && !own->source) ||
        (options->table && !own->table)) {
        layer_release(context, layer);
        return CONVAE_ERROR_MEMORY;
    }
    return CONVAE_OK;
}

void layer_release(const convae_context *context, struct layer *layer)
{
    memory_free(context, (void *)layer->options.name);
    memory_free(context, (void *)layer->options.source);
    memory_free(context, (void *)layer->options.table);
    memory_free(context, layer->text);
    memory_free(context, layer->mask);
    memory_free(context, layer->ones);
    memory_free(context, layer->taps);
    *layer = (struct layer){};
}

convae_status layer_connect(struct layer *layer, const struct layer *before,
                            const struct layer *source)
{
    layer->input = layer->output = before->output;
    layer->flat_input = layer->flat = before->flat;
    return layer->kind->connect ? layer->kind->connect(layer, source) : CONVAE_OK;
}

convae_status layer_set_output(struct layer *layer, size_t channels, size_t rows, size_t columns)
{
    if (size_mul(channels, size_mul(rows, columns)) > SAMPLE_VALUES_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "an output of %zux%zux%zu is past the limit of %zu values",
                    channels, rows, columns, SAMPLE_VALUES_LIMIT);
    layer->output = (convae_shape){(uint32_t)channels, (uint32_t)rows, (uint32_t)columns};
    layer->flat = false;
    return CONVAE_OK;
}

bool layer_is_written_as(const struct layer *layer, const struct layer_kind *kind)
{
    return strcmp(layer->kind->word, kind->word) == 0;
}

uint32_t layer_rank(const struct layer *layer)
{
    const convae_shape written = layer->options.shape;
    if (layer->flat)
        return 1;
    return written.channels == 0 && written.rows > 0 ? 2 : 3;
}

void layer_backward_twice(const struct layer_call *call)
{
    struct layer_call again = *call;
    again.dy = call->dx;
    call->layer->kind->backward(call);
    call->layer->kind->backward(&again);
}
