/* A sorted table of a graph's names. */
#include "model/onnx/symbols.h"

#include "core/utf8.h"

#include <stdlib.h>

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct symbol *)a)->name, ((const struct symbol *)b)->name);
}

struct symbol *symbols_find(const struct symbols *symbols, const char *name)
{
    return bsearch(&(struct symbol){.name = or_empty(name)}, symbols->items, symbols->count,
                   sizeof *symbols->items, compare_names);
}

/* An empty name marks an output that is left out. */
static void add(struct symbols *symbols, struct symbol symbol)
{
    if (*or_empty(symbol.name))
        symbols->items[symbols->count++] = symbol;
}

/* Old files list their initializers among the inputs too. Any other repetition is a fault. */
static convae_status merge_repeats(struct symbols *symbols)
{
    size_t kept = 0;
    for (size_t i = 0; i < symbols->count; i++) {
        const struct symbol symbol = symbols->items[i];
        struct symbol *last = &symbols->items[kept > 0 ? kept - 1 : 0];
        if (kept == 0 || compare_names(last, &symbol) != 0)
            symbols->items[kept++] = symbol;
        else if (last->input && symbol.initializer)
            *last = symbol;
        else if (!last->initializer || !symbol.input)
            return FAIL(CONVAE_ERROR_FORMAT, "the name '%s' is defined twice",
                        utf8_quote_all(symbol.name).text);
    }
    symbols->count = kept;
    return CONVAE_OK;
}

static void count_reader(const struct symbols *symbols, const char *name, const char *op_type)
{
    struct symbol *symbol = symbols_find(symbols, name);
    if (!symbol)
        return;
    symbol->readers++;
    symbol->shape_readers += strcmp(or_empty(op_type), "Shape") == 0;
}

convae_status symbols_list(struct arena *arena, const Onnx__Graph *graph, struct symbols *symbols)
{
    size_t most = graph->n_initializers + graph->n_inputs;
    for (size_t i = 0; i < graph->n_nodes; i++)
        most += graph->nodes[i]->n_outputs;
    *symbols = (struct symbols){};
    TAKE(symbols->items, arena, most);
    for (size_t i = 0; i < graph->n_initializers; i++)
        add(symbols,
            (struct symbol){graph->initializers[i]->name, .initializer = graph->initializers[i]});
    for (size_t i = 0; i < graph->n_inputs; i++)
        add(symbols, (struct symbol){graph->inputs[i]->name, .input = graph->inputs[i]});
    for (size_t i = 0; i < graph->n_nodes; i++) {
        const Onnx__Node *node = graph->nodes[i];
        for (size_t output = 0; output < node->n_outputs; output++)
            add(symbols, (struct symbol){node->outputs[output], .node = node, .node_index = i});
    }
    qsort(symbols->items, symbols->count, sizeof *symbols->items, compare_names);
    TRY(merge_repeats(symbols));

    for (size_t i = 0; i < graph->n_nodes; i++) {
        for (size_t input = 0; input < graph->nodes[i]->n_inputs; input++)
            count_reader(symbols, graph->nodes[i]->inputs[input], graph->nodes[i]->op_type);
    }
    for (size_t i = 0; i < graph->n_outputs; i++)
        count_reader(symbols, graph->outputs[i]->name, nullptr);
    return CONVAE_OK;
}
