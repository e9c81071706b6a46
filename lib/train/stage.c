/* Finding a network's stages, and choosing those to pre-train. */
#include "train/stage.h"

#include "core/error.h"
#include "core/utf8.h"
#include "train/objective.h"

#include <math.h>
#include <string.h>

#define NAME_SEPARATORS ", \t"

static bool continues_stage(const struct layer *layer)
{
    const enum layer_role role = layer->kind->role;
    return role == ROLE_BATCHNORM || role == ROLE_ACTIVATION || role == ROLE_MAXPOOL ||
           role == ROLE_AVERAGE || role == ROLE_NOISE;
}

/* The layer that gives the network's answer, and so has no features to learn; or LAYER_NONE. */
static int answering_layer(const convae_network *network)
{
    int index = (int)network->layer_count - 1;
    const struct layer *top = &network->layers[index];
    const bool is_logits = top->kind->role == ROLE_LINEAR && top->flat;
    if (top->kind->role != ROLE_SOFTMAX && !is_logits && !network_reconstructs(network))
        return LAYER_NONE;
    while (index >= 0 && network->layers[index].kind->role != ROLE_LINEAR)
        index--;
    return index;
}

static size_t list_all(const convae_network *network, struct stage *stages)
{
    const int answering = answering_layer(network);
    size_t count = 0;
    for (int first = 0; first < (int)network->layer_count; first++) {
        const struct layer *layer = &network->layers[first];
        if (layer->kind->role != ROLE_LINEAR || layer->transposed || layer->frozen ||
            first == answering)
            continue;
        int last = first;
        while (last + 1 < (int)network->layer_count && continues_stage(&network->layers[last + 1]))
            last++;
        stages[count++] = (struct stage){first, last, NAN, NAN, nullptr, 1};
    }
    return count;
}

/* Moves `*names` to its next name, and gives that name's length: 0 at the end. */
static size_t next_name(const char **names)
{
    *names += strspn(*names, NAME_SEPARATORS);
    return strcspn(*names, NAME_SEPARATORS);
}

static bool is_named(const convae_network *network, const struct stage *stage, const char *name,
                     size_t length)
{
    const char *own = name_of_layer(network, stage->first);
    return strlen(own) == length && memcmp(own, name, length) == 0;
}

static convae_status check_names(const convae_network *network, const char *names,
                                 const struct stage *stages, size_t count)
{
    if (next_name(&names) == 0)
        return FAIL(CONVAE_ERROR_ARGUMENT, "the list of stages is empty");
    for (size_t length; (length = next_name(&names)) > 0; names += length) {
        size_t i = 0;
        while (i < count && !is_named(network, &stages[i], names, length))
            i++;
        if (i == count)
            return FAIL(CONVAE_ERROR_ARGUMENT,
                        "no stage is named %s: a stage takes the name of its conv or dense "
                        "layer, such as %s, which must be neither frozen nor the network's last",
                        utf8_quote(names, length).text, name_of_layer(network, stages[0].first));
    }
    return CONVAE_OK;
}

static bool is_listed(const convae_network *network, const struct stage *stage, const char *names)
{
    for (size_t length; (length = next_name(&names)) > 0; names += length) {
        if (is_named(network, stage, names, length))
            return true;
    }
    return false;
}

/* The stages that give maps, or all of them in a network that begins with none. */
static bool is_default(const convae_network *network, const struct stage *stage,
                       const struct stage *lowest)
{
    return shape_pixels(network->layers[stage->first].output) > 1 ||
           shape_pixels(network->layers[lowest->first].output) == 1;
}

convae_status stages_find(const convae_network *network, const char *names, struct stage *stages,
                          size_t *count)
{
    const size_t found = *count = list_all(network, stages);
    if (found == 0)
        return FAIL(CONVAE_ERROR_ARGUMENT, "the network has no stage to pre-train: that takes a "
                                           "conv or dense layer, not frozen, below its last");
    if (names && strcmp(names, "all") == 0)
        return CONVAE_OK;
    if (names)
        TRY(check_names(network, names, stages, found));
    *count = 0;
    for (size_t i = 0; i < found; i++) {
        if (names ? is_listed(network, &stages[i], names)
                  : is_default(network, &stages[i], &stages[0]))
            stages[(*count)++] = stages[i];
    }
    return CONVAE_OK;
}
