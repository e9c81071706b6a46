/* A context for each test, and short ways to make and read networks in it. */
#include "support/fixture.h"

#include <stdlib.h>

convae_context *test_context;

static void make_context(void)
{
    ASSERT_OK(convae_context_new(nullptr, &test_context));
}

static void free_context(void)
{
    convae_context_free(test_context);
}

void use_context(TCase *tests)
{
    tcase_add_checked_fixture(tests, make_context, free_context);
}

convae_network *described(const char *description, uint64_t seed)
{
    convae_network *network = nullptr;
    ASSERT_OK(convae_network_parse(test_context, description, seed, &network));
    return network;
}

convae_network_info info_of(const convae_network *network)
{
    convae_network_info info = {.size = sizeof info};
    ASSERT_OK(convae_network_get_info(network, &info));
    return info;
}

convae_layer_info layer_info_of(const convae_network *network, size_t index)
{
    convae_layer_info info = {.size = sizeof info};
    ASSERT_OK(convae_network_get_layer_info(network, index, &info));
    return info;
}

float *array_of(const convae_network *network, const char *name, size_t count)
{
    float *values = calloc(count, sizeof *values);
    ASSERT_OK(convae_network_get_array(network, name, values, count));
    return values;
}
