/* A file of allowed texts, then perhaps an alphabet and a text whose loss is wanted. */
#include "fuzz/fuzz.h"

#include "core/error.h"

#include <stdlib.h>

enum {
    PIECES = 6,
    MOST_CHARACTERS = 64,
};

static convae_status read_and_score(convae_context *context, const convae_graph *graph,
                                    const convae_grammar *grammar, const char *text)
{
    static float gradients[PIECES * (MOST_CHARACTERS + 1)];
    convae_readings *readings;
    double loss;
    TRY(convae_graph_read(context, graph, grammar, &readings));
    const double confidence = convae_readings_confidence(readings, 0);
    fuzz_require(confidence >= 0 && confidence <= 1 + 1e-4, "a confidence is a share");
    fuzz_require(confidence == 0 ||
                     convae_graph_loss(context, graph, convae_readings_text(readings, 0), &loss,
                                       gradients) == CONVAE_OK,
                 "some path spells what is read");
    convae_readings_free(readings);
    (void)convae_graph_loss(context, graph, text, &loss, gradients);
    return CONVAE_OK;
}

convae_status fuzz(convae_context *context, struct fuzz_input input)
{
    static const uint32_t cuts[2 * PIECES] = {0, 1, 0, 2, 1, 2, 1, 3, 2, 3, 3, 4};
    float scores[PIECES * (MOST_CHARACTERS + 1)];
    for (size_t i = 0; i < sizeof scores / sizeof *scores; i++)
        scores[i] = (float)(i * i % 7) / 3;
    const convae_grammar grammar = {
        sizeof grammar, .allowed_file = fuzz_write("allowed.txt", fuzz_next_part(&input))};
    struct fuzz_input letters = fuzz_next_part(&input);
    letters.length = letters.length < MOST_CHARACTERS ? letters.length : MOST_CHARACTERS;
    char *alphabet = fuzz_text(letters), *text = fuzz_text(fuzz_next_part(&input));
    convae_graph graph = {sizeof graph, PIECES, *alphabet ? alphabet : "012ab", .scores = scores};
    convae_status status = read_and_score(context, &graph, &grammar, text);
    graph.cuts = cuts;
    if (status == CONVAE_OK)
        status = read_and_score(context, &graph, &grammar, text);
    free(text);
    free(alphabet);
    return status;
}
