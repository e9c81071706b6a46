/* Going through a graph from its input to its output, and making layers of its nodes. */
#include "model/onnx/document.h"
#include "model/onnx/operators.h"
#include "model/onnx/ports.h"

enum {
    FIRST_OPSET = 7,
    LAST_OPSET = 29,
};

struct translation {
    struct document *document;
    struct chain chain;
    int64_t opset, batch;
    const struct symbol *input; /* NULL until a node has read it. */
    size_t *order;              /* The nodes that the output needs, each after those it reads. */
    size_t node_count;
};

static convae_status locate(const struct translation *work, size_t index, convae_status status)
{
    const Onnx__Node *node = work->document->model->graph->nodes[index];
    const char *name =
        *or_empty(node->name) || node->n_outputs == 0 ? node->name : node->outputs[0];
    if (status != CONVAE_OK)
        error_locate("node %zu '%s' (%s)", index, utf8_quote_all(or_empty(name)).text,
                     utf8_quote_all(or_empty(node->op_type)).text);
    return status;
}

/*
 * Depth first, so that a branch's layers stand together, and without recursion, as a graph can be
 * deeper than a stack.
 */
static convae_status order_nodes(struct translation *work, size_t last)
{
    const Onnx__Graph *graph = work->document->model->graph;
    struct visit {
        bool is_open, is_done;
        size_t next_input, caller;
    } *visits;
    TAKE(visits, &work->document->arena, graph->n_nodes);
    TAKE(work->order, &work->document->arena, graph->n_nodes);
    visits[last] = (struct visit){.is_open = true, .caller = last};
    for (size_t at = last; !visits[last].is_done;) {
        const Onnx__Node *node = graph->nodes[at];
        if (visits[at].next_input == node->n_inputs) {
            visits[at].is_done = true;
            work->order[work->node_count++] = at;
            at = visits[at].caller;
            continue;
        }
        const struct symbol *input =
            symbols_find(&work->document->symbols, node->inputs[visits[at].next_input++]);
        if (!input || !input->node || visits[input->node_index].is_done)
            continue;
        if (visits[input->node_index].is_open)
            return locate(work, at, REFUSE("it depends on its own output"));
        visits[input->node_index] = (struct visit){.is_open = true, .caller = at};
        at = input->node_index;
    }
    return CONVAE_OK;
}

static convae_status define(struct translation *work, struct symbol *symbol, struct value value)
{
    value.is_sole &= symbol->readers - symbol->shape_readers == 1;
    TAKE(symbol->value, &work->document->arena, 1);
    *symbol->value = value;
    return CONVAE_OK;
}

static convae_status enter(struct translation *work, struct symbol *input)
{
    if (work->input)
        return REFUSE("'%s' is a second input of the graph, which may have only one",
                      utf8_quote_all(input->name).text);
    work->input = input;
    struct value flow;
    TRY(port_enter(input->input, &work->document->arena, &work->chain, &flow, &work->batch));
    return define(work, input, flow);
}

static convae_status look_up(struct translation *work, const char *name, const struct value **value)
{
    struct symbol *symbol = symbols_find(&work->document->symbols, name);
    if (!symbol)
        return REFUSE("'%s' is defined nowhere", utf8_quote_all(or_empty(name)).text);
    if (symbol->initializer)
        TRY(document_load(work->document, symbol));
    else if (symbol->input && !symbol->value)
        TRY(enter(work, symbol));
    *value = symbol->value;
    return CONVAE_OK;
}

static convae_status define_outputs(struct translation *work, const struct node *node)
{
    for (size_t i = 0; i < node->proto->n_outputs; i++) {
        struct symbol *output = symbols_find(&work->document->symbols, node->proto->outputs[i]);
        if (!output || output->readers == 0)
            continue;
        if (i > 1 || (i == 1 && !node->second.type))
            return REFUSE("its output %zu is not supported here", i);
        TRY(define(work, output, i == 0 ? node->result : node->second));
    }
    return CONVAE_OK;
}

static convae_status translate_node(struct translation *work, const Onnx__Node *proto)
{
    struct document *document = work->document;
    struct node node = {proto,          &document->arena, &work->chain,
                        document->path, work->opset,      .input_count = proto->n_inputs};
    TAKE(node.inputs, node.arena, node.input_count);
    for (size_t i = 0; i < node.input_count; i++) {
        if (*proto->inputs[i])
            TRY(look_up(work, proto->inputs[i], &node.inputs[i]));
    }
    node.batch = work->batch;
    TRY(operator_apply(&node));
    return define_outputs(work, &node);
}

static convae_status check_opset(struct translation *work)
{
    const Onnx__Model *model = work->document->model;
    for (size_t i = 0; i < model->n_opsets; i++) {
        if (domain_is_standard(model->opsets[i]->domain))
            work->opset = model->opsets[i]->version;
    }
    if (work->opset < FIRST_OPSET || work->opset > LAST_OPSET)
        return REFUSE("it is of opset %lld, but only %d to %d are supported",
                      (long long)work->opset, FIRST_OPSET, LAST_OPSET);
    return CONVAE_OK;
}

static convae_status translate_nodes(struct translation *work)
{
    Onnx__Node **nodes = work->document->model->graph->nodes;
    /* An unknown operator says more than what it leads to, such as an odd type of weights. */
    for (size_t i = 0; i < work->node_count; i++)
        TRY(locate(work, work->order[i], operator_check(nodes[work->order[i]])));
    TRY(locate(work, work->order[0], check_opset(work)));
    for (size_t i = 0; i < work->node_count; i++)
        TRY(locate(work, work->order[i], translate_node(work, nodes[work->order[i]])));
    return CONVAE_OK;
}

static convae_status find_output(const struct translation *work, const struct symbol **output)
{
    const Onnx__Graph *graph = work->document->model->graph;
    if (graph->n_outputs == 0)
        return REFUSE("its graph has no output");
    const char *name = or_empty(graph->outputs[graph->n_outputs - 1]->name);
    *output = symbols_find(&work->document->symbols, name);
    if (!*output || !(*output)->node)
        return REFUSE("no node makes its output '%s'", utf8_quote_all(name).text);
    if (graph->n_outputs > 1)
        return locate(work, (*output)->node_index,
                      REFUSE("'%s' is a further output of the graph, which may have only one",
                             utf8_quote_all(name).text));
    return CONVAE_OK;
}

convae_status document_translate(struct document *document, convae_context *context,
                                 convae_network **network)
{
    struct translation work = {.document = document};
    const struct symbol *output;
    TRY(find_output(&work, &output));
    TRY(order_nodes(&work, output->node_index));
    TRY(translate_nodes(&work));
    TRY(locate(&work, output->node_index, port_leave(&work.chain, *output->value)));
    return chain_assemble(&work.chain, context, network);
}
