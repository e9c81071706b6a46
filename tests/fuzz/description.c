/* A network's description, as a file. */
#include "fuzz/fuzz.h"

#include "net/network.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_WEIGHTS = 1 << 20
};

/* What it prints must read back as the same. */
static void check_printing(convae_context *context, const convae_network *network)
{
    convae_network *again;
    fuzz_require(network_outline(context, network->description, &again) == CONVAE_OK &&
                     strcmp(again->description, network->description) == 0,
                 "a printed description reads back");
    convae_network_free(again);
}

convae_status fuzz(convae_context *context, struct fuzz_input input)
{
    convae_network *network;
    char *text = fuzz_text(input);
    const convae_status status = network_outline(context, text, &network);
    free(text);
    TRY(status);
    check_printing(context, network);
    const bool is_small =
        network->value_count + network->input.channels <= MOST_WEIGHTS && fuzz_is_quick(network);
    convae_network_free(network);
    if (!is_small)
        return CONVAE_OK;
    TRY(convae_network_open(context, fuzz_write("network.net", input), 0, &network));
    fuzz_network(context, network);
    convae_network_free(network);
    return CONVAE_OK;
}
