/* Layer handles, and making a network from them. */
#include "core/context.h"
#include "core/memory.h"
#include "core/sized.h"
#include "layers/syntax.h"
#include "net/assembly.h"

struct convae_layer {
    convae_context *context;
    struct layer layer;
};

/* Takes over what `layer` owns, even on failure. */
static convae_status wrap(convae_context *context, struct layer *layer, convae_layer **handle)
{
    convae_layer *made = memory_new(context, 1, sizeof *made);
    if (!made) {
        layer_release(context, layer);
        return CONVAE_ERROR_MEMORY;
    }
    *made = (convae_layer){context_retain(context), *layer};
    *handle = made;
    return CONVAE_OK;
}

static convae_status find_kind(const convae_context *context, const char *words,
                               const struct layer_kind **kind)
{
    struct scanner scanner = {.at = words};
    const convae_status status = kind_parse(context, &scanner, kind);
    if (status != CONVAE_OK)
        return status == CONVAE_ERROR_FORMAT ? CONVAE_ERROR_ARGUMENT : status;
    if (scanner_next_statement(&scanner))
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "more follows the kind %s: convae_layer_parse reads that", (*kind)->word);
    return CONVAE_OK;
}

convae_status convae_layer_new(convae_context *context, const char *kind,
                               const convae_layer_options *options, convae_layer **layer)
{
    REQUIRE(context);
    REQUIRE(kind);
    REQUIRE(layer);
    const struct layer_kind *found = nullptr;
    convae_layer_options own;
    TRY(find_kind(context, kind, &found));
    TRY(sized_read(&own, sizeof own, options));
    if (!own.table != !own.table_inputs)
        return FAIL(CONVAE_ERROR_ARGUMENT, "table and table_inputs must be set together");

    TRY(options_complete(&found, options_given(found, &own), &own));
    struct layer made;
    TRY(layer_init(context, found, &own, &made));
    return wrap(context, &made, layer);
}

convae_status convae_layer_parse(convae_context *context, const char *text, convae_layer **layer)
{
    REQUIRE(context);
    REQUIRE(text);
    REQUIRE(layer);
    TRY(description_check_length(text));
    struct scanner scanner = {.at = text};
    if (!scanner_next_statement(&scanner))
        return FAIL(CONVAE_ERROR_FORMAT, "the layer's text is empty");
    struct layer made;
    TRY(layer_parse(context, &scanner, &made));
    if (scanner_next_statement(&scanner)) {
        layer_release(context, &made);
        return FAIL(CONVAE_ERROR_FORMAT, "the text holds more than one layer");
    }
    return wrap(context, &made, layer);
}

void convae_layer_free(convae_layer *layer)
{
    if (!layer)
        return;
    convae_context *context = layer->context;
    layer_release(context, &layer->layer);
    memory_free(context, layer);
    convae_context_free(context);
}

static convae_status append_copies(convae_network *network, convae_layer *const *layers,
                                   size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!layers[i])
            return FAIL(CONVAE_ERROR_ARGUMENT, "layer %zu is NULL", i);
        struct layer copy;
        TRY(layer_init(network->context, layers[i]->layer.kind, &layers[i]->layer.options, &copy));
        TRY(assembly_append(network, &copy));
    }
    return assembly_finish(network);
}

convae_status convae_network_new(convae_context *context, const convae_shape *input,
                                 convae_layer *const *layers, size_t count, uint64_t seed,
                                 convae_network **network)
{
    REQUIRE(context);
    REQUIRE(input);
    REQUIRE(layers);
    REQUIRE(network);
    TRY(shape_check(*input));
    convae_network *made = nullptr;
    TRY(assembly_begin(context, *input, count, &made));
    const convae_status status = append_copies(made, layers, count);
    if (status != CONVAE_OK) {
        convae_network_free(made);
        return status;
    }
    return assembly_deliver(made, seed, network);
}
