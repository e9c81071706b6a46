/* The best reading of a graph, its confidence and its loss; and the handle that holds readings. */
#include "tasks/decipher.h"

#include "core/context.h"
#include "core/memory.h"
#include "core/sizes.h"
#include "core/utf8.h"
#include "tasks/grammar.h"

#include <math.h>

convae_status decipherer_open(struct decipherer *decipherer, convae_context *context,
                              const char *alphabet, bool merges, const convae_grammar *grammar,
                              size_t count)
{
    *decipherer = (struct decipherer){.context = context};
    TRY(alphabet_init(context, alphabet, &decipherer->alphabet));
    TRY(grammar_compile(context, grammar, &decipherer->alphabet, merges, &decipherer->grammar));
    convae_readings *readings =
        memory_new(context, 1, sizeof *readings + count * sizeof *readings->items);
    if (!readings)
        return CONVAE_ERROR_MEMORY;
    readings->context = context_retain(context);
    readings->count = count;
    decipherer->readings = readings;
    return CONVAE_OK;
}

convae_status decipherer_close(const struct decipherer *decipherer, convae_status status,
                               convae_readings **readings)
{
    alphabet_free(decipherer->context, &decipherer->alphabet);
    memory_free(decipherer->context, decipherer->grammar.steps);
    if (status == CONVAE_OK)
        *readings = decipherer->readings;
    else
        convae_readings_free(decipherer->readings);
    return status;
}

static convae_status new_scratch(const convae_context *context, const struct lattice *lattice,
                                 size_t length, void **scratch)
{
    TRY(lattice_check_table(lattice->cuts, texts_size(length, 1).cells));
    *scratch =
        memory_new_raw(context, lattice_scratch_bytes(lattice->cuts, lattice->symbols, length), 1);
    return *scratch ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

convae_status text_loss(const convae_context *context, const struct alphabet *alphabet,
                        const struct lattice *lattice, const char *text, double *loss,
                        float *gradients)
{
    const size_t length = utf8_length(text);
    *loss = INFINITY;
    if (length >= lattice->cuts)
        return CONVAE_OK;
    void *scratch;
    TRY(new_scratch(context, lattice, length, &scratch));
    uint32_t *symbols = memory_new(context, length + 1, sizeof *symbols);
    const convae_status status = symbols ? CONVAE_OK : CONVAE_ERROR_MEMORY;
    if (symbols && alphabet_encode(alphabet, text, symbols))
        *loss = lattice_loss(lattice, (struct spelling){symbols, length}, scratch, 1, gradients);
    else
        *loss = NAN;
    memory_free(context, symbols);
    memory_free(context, scratch);
    return status;
}

static convae_status read_best(const struct decipherer *decipherer, const struct lattice *lattice,
                               double *table, uint32_t *symbols, struct reading *reading)
{
    const convae_context *context = decipherer->context;
    struct spelling best = {.symbols = symbols};
    if (lattice_viterbi(lattice, &decipherer->grammar, table, symbols, &best.length)) {
        void *scratch;
        TRY(new_scratch(context, lattice, best.length, &scratch));
        const double allowed = lattice_forward(lattice, &decipherer->grammar, table);
        reading->confidence = fmin(exp(lattice_score_text(lattice, best, scratch) - allowed), 1);
        memory_free(context, scratch);
    }
    reading->text = alphabet_spell(context, &decipherer->alphabet, symbols, best.length);
    return reading->text ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

convae_status decipher(const struct decipherer *decipherer, const struct lattice *lattice,
                       const char *truth, size_t index)
{
    const convae_context *context = decipherer->context;
    struct reading *reading = &decipherer->readings->items[index];
    reading->loss = NAN;
    if (truth)
        TRY(text_loss(context, &decipherer->alphabet, lattice, truth, &reading->loss, nullptr));
    TRY(lattice_check_table(lattice->cuts, decipherer->grammar.cells));
    double *table =
        memory_new_raw(context, lattice->cuts * decipherer->grammar.cells, sizeof *table);
    uint32_t *symbols = memory_new_raw(context, lattice->cuts, sizeof *symbols);
    const convae_status status = table && symbols
                                     ? read_best(decipherer, lattice, table, symbols, reading)
                                     : CONVAE_ERROR_MEMORY;
    memory_free(context, table);
    memory_free(context, symbols);
    return status;
}

const char *convae_readings_text(const convae_readings *readings, size_t index)
{
    return readings && index < readings->count ? readings->items[index].text : nullptr;
}

double convae_readings_confidence(const convae_readings *readings, size_t index)
{
    return readings && index < readings->count ? readings->items[index].confidence : NAN;
}

void convae_readings_free(convae_readings *readings)
{
    if (!readings)
        return;
    convae_context *context = readings->context;
    for (size_t i = 0; i < readings->count; i++)
        memory_free(context, readings->items[i].text);
    memory_free(context, readings);
    convae_context_free(context);
}
