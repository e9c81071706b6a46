/* The calls on a graph of readings that the caller has made. */
#include "core/error.h"
#include "core/memory.h"
#include "core/sized.h"
#include "core/sizes.h"
#include "core/utf8.h"
#include "tasks/decipher.h"

#include <math.h>
#include <string.h>

static convae_status read_graph(const convae_graph *given, convae_graph *graph)
{
    TRY(sized_read(graph, sizeof *graph, given));
    if (graph->pieces == 0 || !graph->alphabet || !graph->scores)
        return FAIL(CONVAE_ERROR_ARGUMENT, "a graph needs pieces, an alphabet and scores");
    return CONVAE_OK;
}

static convae_status make_lattice(const convae_graph *graph, size_t symbols,
                                  struct lattice *lattice)
{
    *lattice = lattice_of_positions(graph->pieces, symbols, graph->scores);
    for (size_t i = 0; i < graph->pieces * symbols; i++) {
        if (!(graph->scores[i] < INFINITY))
            return FAIL(CONVAE_ERROR_ARGUMENT, "piece %zu has a score of NaN or infinity",
                        i / symbols);
    }
    if (!graph->cuts)
        return CONVAE_OK;
    lattice->ends = graph->cuts;
    lattice->cuts = 0;
    for (size_t piece = 0; piece < graph->pieces; piece++) {
        const uint32_t *ends = graph->cuts + 2 * piece;
        if (ends[1] <= ends[0] || (piece > 0 && ends[0] < ends[-2]))
            return FAIL(CONVAE_ERROR_ARGUMENT,
                        "piece %zu goes from cut %u to %u, but pieces must lead forward, in the "
                        "order of their beginnings",
                        piece, ends[0], ends[1]);
        lattice->cuts = size_max(lattice->cuts, (size_t)ends[1] + 1);
    }
    return CONVAE_OK;
}

convae_status convae_graph_read(convae_context *context, const convae_graph *graph,
                                const convae_grammar *grammar, convae_readings **readings)
{
    REQUIRE(context);
    REQUIRE(graph);
    REQUIRE(readings);
    convae_graph ours;
    TRY(read_graph(graph, &ours));
    struct decipherer decipherer;
    struct lattice lattice;
    convae_status status =
        decipherer_open(&decipherer, context, ours.alphabet, !ours.cuts, grammar, 1);
    if (status == CONVAE_OK)
        status = make_lattice(&ours, decipherer.alphabet.symbols, &lattice);
    if (status == CONVAE_OK)
        status = decipher(&decipherer, &lattice, nullptr, 0);
    return decipherer_close(&decipherer, status, readings);
}

static convae_status find_loss(const convae_context *context, const convae_graph *graph,
                               const struct alphabet *alphabet, const char *text, double *loss,
                               float *gradients)
{
    struct lattice lattice;
    TRY(make_lattice(graph, alphabet->symbols, &lattice));
    /* A failed call must leave the caller's gradients as they were. */
    const size_t count = gradients ? lattice.pieces * lattice.symbols : 0;
    float *ours = gradients ? memory_new(context, count, sizeof *ours) : nullptr;
    if (gradients && !ours)
        return CONVAE_ERROR_MEMORY;
    double found = INFINITY;
    convae_status status = utf8_is_valid(text)
                               ? text_loss(context, alphabet, &lattice, text, &found, ours)
                               : CONVAE_OK;
    if (status == CONVAE_OK && !isfinite(found))
        status = FAIL(CONVAE_ERROR_ARGUMENT, "no path of the graph spells \"%s\"",
                      utf8_quote_all(text).text);
    if (status == CONVAE_OK)
        *loss = found;
    if (status == CONVAE_OK && gradients)
        memcpy(gradients, ours, count * sizeof *ours);
    memory_free(context, ours);
    return status;
}

convae_status convae_graph_loss(convae_context *context, const convae_graph *graph,
                                const char *text, double *loss, float *gradients)
{
    REQUIRE(context);
    REQUIRE(graph);
    REQUIRE(text);
    REQUIRE(loss);
    convae_graph ours;
    TRY(read_graph(graph, &ours));
    struct alphabet alphabet = {};
    convae_status status = alphabet_init(context, ours.alphabet, &alphabet);
    if (status == CONVAE_OK)
        status = find_loss(context, &ours, &alphabet, text, loss, gradients);
    alphabet_free(context, &alphabet);
    return status;
}
