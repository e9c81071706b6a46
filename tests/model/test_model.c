/* Models that we write, and opening networks by name. */
#include "net/network.h"
#include "support/sandbox.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const names[] = {"\"quoted\" \\", "naïve\n", "[[[["};

/* A network with every kind of array, all of whose contents are random. */
static convae_network *trained_network(void)
{
    convae_network *network = nullptr;
    ASSERT_OK(convae_network_parse(sandbox,
                                   "input 2x6x5; conv 3 2x3 name=a; batchnorm; deconv tied=a; "
                                   "subsample 2; deconv 2 2; dense 4 bias=no; rbf 3",
                                   1, &network));
    struct random random = {5};
    for (size_t i = 0; i < network->array_count; i++) {
        const size_t count = array_values(&network->arrays[i]);
        float *values = random_floats(&random, count);
        for (size_t at = 0; at < count; at++)
            values[at] += 1;
        ASSERT_OK(convae_network_set_array(network, network->arrays[i].name, values, count));
        free(values);
    }
    ASSERT_OK(convae_network_set_preprocessing(network, (float[]){1.0F / 3, 7.038531e-26F},
                                               (float[]){-0.1F, 3.4028235e38F}, 2));
    ASSERT_OK(convae_network_set_class_names(network, names, 3));
    return network;
}

static void assert_same(const convae_network *a, const convae_network *b)
{
    ck_assert_str_eq(a->description, b->description);
    ck_assert_mem_eq(a->values, b->values, a->value_count * sizeof(float));
    ck_assert_mem_eq(a->scales, b->scales, a->input.channels * sizeof(float));
    ck_assert_mem_eq(a->offsets, b->offsets, a->input.channels * sizeof(float));
    ck_assert(a->preprocessing_is_set == b->preprocessing_is_set);
    for (size_t i = 0; i < network_classes(a); i++)
        ck_assert_pstr_eq(convae_network_class_name(a, i), convae_network_class_name(b, i));
}

static void assert_opens_as(const char *name, uint64_t seed, const convae_network *wanted)
{
    convae_network *opened = nullptr;
    ASSERT_OK(convae_network_open(sandbox, name, seed, &opened));
    assert_same(opened, wanted);
    convae_network_free(opened);
}

START_TEST(a_model_keeps_every_bit)
{
    convae_network *network = nullptr;
    if (_i == 0)
        network = trained_network();
    else
        ASSERT_OK(convae_network_open(sandbox, "lenet5", 3, &network));
    ck_assert_int_eq(network->preprocessing_is_set, _i == 0);
    ASSERT_OK(convae_network_save(network, "model"));
    assert_opens_as("model", 99, network);
    convae_network_free(network);
}
END_TEST

START_TEST(the_file_is_plain_safetensors)
{
    convae_network *network = nullptr;
    const float weights[] = {1, 2, 3, 4, 5, 6, 7, 8};
    ASSERT_OK(convae_network_parse(sandbox, "input 2x3x3; conv 2 1x2 bias=no", 1, &network));
    ASSERT_OK(convae_network_set_array(network, "0.weight", weights, 8));
    ASSERT_OK(convae_network_save(network, "model"));
    size_t length;
    char *bytes = read_file("model", &length);
    uint64_t header_length;
    memcpy(&header_length, bytes, 8);
    ck_assert(header_length % 8 == 0 && length == 8 + header_length + sizeof weights);
    assert_close((const float *)(bytes + 8 + header_length), weights, 8, 0, "the data");

    json_t *header = json_loadb(bytes + 8, header_length, 0, nullptr);
    json_t *entry = json_pack("{s:s, s:[iiii], s:[ii]}", "dtype", "F32", "shape", 2, 2, 1, 2,
                              "data_offsets", 0, 32);
    ck_assert_uint_eq(json_object_size(header), 2);
    ck_assert(json_equal(json_object_get(header, "0.weight"), entry));
    json_decref(entry);
    json_decref(header);
    free(bytes);
    convae_network_free(network);
}
END_TEST

START_TEST(damage_is_refused_or_changes_nothing)
{
    convae_network *network = trained_network();
    ASSERT_OK(convae_network_save(network, "model"));
    size_t length;
    char *bytes = read_file("model", &length);
    for (size_t at = 0; at < length; at++) {
        convae_network *loaded = nullptr;
        write_file("broken", bytes, at);
        ASSERT_FAILS(convae_network_open(sandbox, "broken", 0, &loaded), CONVAE_ERROR_FORMAT,
                     "broken");
        bytes[at] ^= (char)(1 << at % 8);
        write_file("broken", bytes, length);
        bytes[at] ^= (char)(1 << at % 8);
        if (convae_network_load(sandbox, "broken", &loaded) == CONVAE_OK)
            assert_same(loaded, network);
        else
            ck_assert(!loaded && strstr(convae_last_error(), "broken"));
        convae_network_free(loaded);
    }
    free(bytes);
    convae_network_free(network);
}
END_TEST

START_TEST(diverged_weights_never_replace_a_model)
{
    convae_network *network = trained_network();
    ASSERT_OK(convae_network_save(network, "model"));
    const float first = network->values[0];
    network->values[0] = NAN;
    ASSERT_FAILS(convae_network_save(network, "model"), CONVAE_ERROR_DIVERGED, "a.weight");
    network->values[0] = first;
    assert_opens_as("model", 0, network);
    convae_network_free(network);
}
END_TEST

START_TEST(a_file_comes_before_a_built_in_name)
{
    convae_network *network = nullptr;
    ASSERT_OK(convae_network_parse(sandbox, "input 1x4x4; dense 2", 7, &network));
    write_text("lenet5", "\xEF\xBB\xBF#    {\r\ninput 1x4x4\r\ndense 2\r\n");
    assert_opens_as("lenet5", 7, network);
    convae_network_free(network);

    write_text("LeNet5/results", "");
    ASSERT_OK(convae_network_open(sandbox, "LeNet5", 0, &network));
    ck_assert_uint_eq(network->input.rows, 32);
    convae_network_free(network);

    ASSERT_FAILS(convae_network_open(sandbox, "lenet6", 0, &network), CONVAE_ERROR_FILE,
                 "lenet6 is neither");
    write_text("net", "input 1x4x4\nconv 2 5\n");
    ASSERT_FAILS(convae_network_open(sandbox, "net", 0, &network), CONVAE_ERROR_FORMAT,
                 "net: line 2");
    write_file("net", "\xFF\xFEi\0n\0p\0u\0t\0", 12);
    ASSERT_FAILS(convae_network_open(sandbox, "net", 0, &network), CONVAE_ERROR_FORMAT, "UTF-16");
}
END_TEST

static convae_status load_and_save(void)
{
    convae_network *network = nullptr;
    convae_status status = convae_network_open(sandbox, "model", 0, &network);
    if (status == CONVAE_OK)
        status = convae_network_save(network, "model");
    convae_network_free(network);
    return status;
}

START_TEST(models_survive_each_failed_allocation)
{
    convae_network *network = trained_network();
    ASSERT_OK(convae_network_save(network, "model"));
    fail_each_allocation(load_and_save);
    assert_opens_as("model", 0, network);
    convae_network_free(network);
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_loop_test(tests, a_model_keeps_every_bit, 0, 2);
    tcase_add_test(tests, the_file_is_plain_safetensors);
    tcase_add_test(tests, damage_is_refused_or_changes_nothing);
    tcase_add_test(tests, diverged_weights_never_replace_a_model);
    tcase_add_test(tests, a_file_comes_before_a_built_in_name);
    tcase_add_test(tests, models_survive_each_failed_allocation);
}
