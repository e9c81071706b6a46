/* Collecting drafts of layers, and making a network of them. */
#include "model/onnx/chain.h"

#include "core/memory.h"
#include "layers/geometry.h"
#include "net/assembly.h"

#include <string.h>

convae_status chain_begin(struct chain *chain, struct arena *arena, convae_shape input)
{
    struct draft **drafts;
    TAKE(drafts, arena, LAYER_COUNT_LIMIT + 1);
    TAKE(drafts[0], arena, 1);
    *chain = (struct chain){arena, drafts + 1, LAYER_INPUT};
    drafts[0]->layer.options = (convae_layer_options){.shape = input, .name = "input"};
    return layer_set_written_output(&drafts[0]->layer, input);
}

convae_status chain_return_to(struct chain *chain, int layer)
{
    if (layer == chain->last)
        return CONVAE_OK;
    return chain_add(chain, &(struct draft){&branch_kind, .source = layer});
}

static bool has_source(const struct draft *draft)
{
    return draft->kind->required & FIELD(SOURCE);
}

convae_status chain_add(struct chain *chain, const struct draft *draft)
{
    if (chain->last + 1 == (int)LAYER_COUNT_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "the network is past the limit of %zu layers",
                    LAYER_COUNT_LIMIT);
    struct draft *own = arena_copy(chain->arena, draft, 1, sizeof *draft);
    if (!own)
        return arena_failure(chain->arena);
    struct layer *layer = &own->layer;
    const struct layer *source = has_source(draft) ? &chain->drafts[draft->source]->layer : nullptr;
    *layer = (struct layer){.kind = draft->kind, .options = draft->options};
    layer->options.source = source ? source->options.name : nullptr;
    TRY(options_complete(&layer->kind, options_given(layer->kind, &layer->options),
                         &layer->options));
    layer->options.name = draft->kind->word;
    TRY(layer_connect(layer, &chain->drafts[chain->last]->layer, source));
    chain->drafts[++chain->last] = own;
    return CONVAE_OK;
}

static bool is_valid_name(const char *name)
{
    char message[MESSAGE_BYTES];
    error_save(message);
    const convae_status status = name_check(name);
    error_restore(message);
    return status == CONVAE_OK;
}

/* "conv1.weight" names its layer conv1, unless that is taken, or could be taken for a position. */
static const char *name_from(const convae_network *network, const char *origin,
                             char name[NAME_BYTES_LIMIT + 1])
{
    const char *dot = origin ? strrchr(origin, '.') : nullptr;
    if (!dot || strcmp(dot, ".weight") != 0 || dot - origin > NAME_BYTES_LIMIT)
        return nullptr;
    *(char *)mempcpy(name, origin, (size_t)(dot - origin)) = '\0';
    const bool is_free = name[strspn(name, "0123456789")] != '\0' &&
                         network_layer_named(network, name, network->layer_count) == LAYER_NONE;
    return is_free && is_valid_name(name) ? name : nullptr;
}

static convae_status add_layer(convae_network *network, const struct draft *draft)
{
    char name[NAME_BYTES_LIMIT + 1];
    convae_layer_options options = draft->options;
    options.name = name_from(network, draft->origin, name);
    options.no_bias = draft->kind->role == ROLE_LINEAR && !draft->arrays[ARRAY_BIAS];
    if (has_source(draft))
        options.source =
            draft->source == LAYER_INPUT ? "input" : network->layers[draft->source].options.name;
    return assembly_add(network, draft->kind, options);
}

convae_status network_set_numbers(convae_network *network, const struct array *array,
                                  const double *numbers)
{
    const size_t count = array_values(array);
    float *values = memory_new_raw(network->context, count, sizeof *values);
    if (!values)
        return CONVAE_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++)
        values[i] = (float)numbers[i];
    const convae_status status = convae_network_set_array(network, array->name, values, count);
    memory_free(network->context, values);
    return status;
}

convae_status chain_assemble(const struct chain *chain, convae_context *context,
                             convae_network **network)
{
    const convae_shape input = chain->drafts[LAYER_INPUT]->layer.options.shape;
    TRY(assembly_begin(context, input, (size_t)chain->last + 1, network));
    for (int layer = 0; layer <= chain->last; layer++)
        TRY(add_layer(*network, chain->drafts[layer]));
    TRY(assembly_finish(*network));
    TRY(network_allocate(*network));
    (*network)->preprocessing_is_set = true;
    for (int layer = 0; layer <= chain->last; layer++) {
        for (size_t slot = 0; slot < ARRAY_SLOTS; slot++) {
            const double *numbers = chain->drafts[layer]->arrays[slot];
            if (numbers)
                TRY(network_set_numbers(*network, (*network)->layers[layer].arrays[slot], numbers));
        }
    }
    return CONVAE_OK;
}
