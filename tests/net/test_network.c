/* The layer and network handles. */
#include "net/builtin.h"
#include "support/fixture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define OPTIONS(...) (&(convae_layer_options){.size = sizeof(convae_layer_options), __VA_ARGS__})

START_TEST(lenet5_counts_as_its_paper_does)
{
    static const uint64_t parameters[] = {156, 12, 1516, 32, 48120, 10164, 0};
    static const uint64_t connections[] = {122304, 5880, 151600, 2000, 48120, 10164, 840};
    convae_network *network = described(builtin_description("LeNet5"), 0);
    for (size_t i = 0; i < COUNT_OF(parameters); i++) {
        ck_assert_uint_eq(layer_info_of(network, 2 * i).parameters, parameters[i]);
        ck_assert_uint_eq(layer_info_of(network, 2 * i).connections, connections[i]);
    }
    ck_assert_uint_eq(info_of(network).parameters, 60000);
    ck_assert_uint_eq(info_of(network).connections, 340908);
    ck_assert_uint_eq(info_of(network).classes, 10);
    convae_network_free(network);
}
END_TEST

START_TEST(every_built_in_name_gives_a_network)
{
    size_t count = 0;
    for (; convae_builtin_name(count); count++)
        convae_network_free(described(builtin_description(convae_builtin_name(count)), 0));
    ck_assert_uint_eq(count, 8);
    ck_assert_ptr_null(builtin_description("lenet"));
    ck_assert_ptr_null(builtin_description("lenet55"));
}
END_TEST

START_TEST(arrays_have_the_names_and_shapes_of_a_state_dict)
{
    static const convae_array_info wanted[] = {
        {0, 0, "c.weight", 72, {6, 2, 3, 2}, 4, 1},
        {0, 1, "1.bias", 4, {4}, 1, 1},
        {0, 2, "2.weight", 12, {4, 3, 1, 1}, 4, 1},
        {0, 3, "3.weight", 6, {6}, 1, 1},
        {0, 3, "3.bias", 6, {6}, 1, 1},
        {0, 3, "3.running_mean", 6, {6}, 1, 0},
        {0, 3, "3.running_var", 6, {6}, 1, 0},
        {0, 4, "4.weight", 360, {5, 72}, 2, 1},
        {0, 5, "5.bias", 72, {72}, 1, 1},
        {0, 6, "6.weight", 144, {2, 72}, 2, 0},
    };
    convae_network *network =
        described("input 4x4x3; conv 6 3x2 groups=2 bias=no name=c; deconv tied=c;"
                  "deconv 6 1 groups=2 bias=no; batchnorm; dense 5 bias=no; dense tied=4; rbf 2",
                  0);
    ck_assert_uint_eq(info_of(network).arrays, COUNT_OF(wanted));
    ck_assert_uint_eq(info_of(network).parameters, 72 + 4 + 12 + 6 + 6 + 360 + 72);
    ck_assert(layer_info_of(network, 4).rank == 1 && layer_info_of(network, 5).rank == 3);
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        convae_array_info info = {.size = sizeof info};
        ASSERT_OK(convae_network_get_array_info(network, i, &info));
        ck_assert_str_eq(info.name, wanted[i].name);
        ck_assert_mem_eq(info.dimensions, wanted[i].dimensions, sizeof info.dimensions);
        ck_assert(info.layer == wanted[i].layer && info.values == wanted[i].values);
        ck_assert(info.rank == wanted[i].rank && info.trainable == wanted[i].trainable);

        float *set = random_floats(&(struct random){i}, info.values);
        for (size_t j = 0; j < info.values; j++)
            set[j] += 1;
        ASSERT_OK(convae_network_set_array(network, info.name, set, info.values));
        float *got = array_of(network, info.name, info.values);
        assert_close(got, set, info.values, 0, info.name);
        free(set);
        free(got);
    }
    convae_network_free(network);
}
END_TEST

START_TEST(handles_build_what_a_description_does)
{
    static const uint8_t table[] = {1, 0, 7, 0, 1, 1};
    convae_layer *layers[6];
    ASSERT_OK(convae_layer_new(
        test_context, "conv",
        OPTIONS(.units = 2, .window = {3, 1}, .name = "c", .table = table, .table_inputs = 3),
        &layers[0]));
    ASSERT_OK(convae_layer_new(test_context, "leaky", nullptr, &layers[1]));
    ASSERT_OK(convae_layer_new(test_context, "maxpool", OPTIONS(.window = {1, 2}), &layers[2]));
    ASSERT_OK(convae_layer_parse(test_context, "unpool of=2 # back\n", &layers[3]));
    ASSERT_OK(
        convae_layer_new(test_context, "deconv", OPTIONS(.source = "c", .no_bias = 5), &layers[4]));
    ASSERT_OK(convae_layer_new(test_context, "noise gaussian", nullptr, &layers[5]));
    convae_network *network = nullptr;
    ASSERT_FAILS(convae_network_new(test_context, &(convae_shape){3, 2, 4}, layers, 6, 1, &network),
                 CONVAE_ERROR_ARGUMENT, "layer 0 (conv c): a 3x1 kernel does not fit its 2x4");
    ASSERT_OK(convae_network_new(test_context, &(convae_shape){3, 5, 4}, layers, 6, 1, &network));
    for (size_t i = 0; i < COUNT_OF(layers); i++)
        convae_layer_free(layers[i]);
    ck_assert_str_eq(info_of(network).description,
                     "input 3x5x4\nconv 2 3x1 table=101,011 name=c\nleaky\nmaxpool 1x2\n"
                     "unpool of=2\ndeconv tied=c bias=no\nnoise gaussian 0\n");
    convae_network_free(network);
}
END_TEST

START_TEST(a_large_table_survives_a_copy)
{
    static uint8_t table[40 * 30];
    struct random random = {1};
    size_t connected = 0;
    for (size_t i = 0; i < sizeof table; i++)
        connected += table[i] = random_bits(&random) & 1U;
    convae_layer *layer = nullptr;
    convae_network *network = nullptr;
    convae_network *copy = nullptr;
    ASSERT_OK(convae_layer_new(
        test_context, "conv",
        OPTIONS(.units = 40, .window = {1, 1}, .table = table, .table_inputs = 30), &layer));
    ASSERT_OK(convae_network_new(test_context, &(convae_shape){30, 1, 1}, &layer, 1, 0, &network));
    ASSERT_OK(convae_network_copy(network, &copy));
    ck_assert_uint_eq(info_of(copy).parameters, connected + 40);

    float *weights = random_floats(&random, sizeof table);
    ASSERT_OK(convae_network_set_array(copy, "0.weight", weights, sizeof table));
    float *kept = array_of(copy, "0.weight", sizeof table);
    for (size_t i = 0; i < sizeof table; i++)
        weights[i] *= table[i];
    assert_close(kept, weights, sizeof table, 0, "weights under a table");
    free(weights);
    free(kept);
    convae_layer_free(layer);
    convae_network_free(network);
    convae_network_free(copy);
}
END_TEST

static void assert_layer_refused(const char *kind, const convae_layer_options *options,
                                 const char *message)
{
    convae_layer *layer = nullptr;
    ASSERT_FAILS(convae_layer_new(test_context, kind, options, &layer), CONVAE_ERROR_ARGUMENT,
                 message);
}

START_TEST(wrong_layers_are_refused)
{
    assert_layer_refused("convolution", nullptr, "'convolution' is no kind of layer");
    assert_layer_refused("conv 4 3", nullptr, "convae_layer_parse");
    assert_layer_refused("conv", OPTIONS(.units = 4), "conv lacks its size");
    assert_layer_refused("maxpool", OPTIONS(.window = {2}), "the size must be at least 1, not 0");
    assert_layer_refused("relu", OPTIONS(.units = 4), "relu takes no count");
    assert_layer_refused("relu", OPTIONS(.name = "two words"), "without spaces");
    assert_layer_refused("relu", OPTIONS(.name = ""), "cannot be empty");
    assert_layer_refused("leaky", OPTIONS(.amount = NAN), "must be 0 or more");
    assert_layer_refused("conv", OPTIONS(.table_inputs = 3), "must be set together");
    convae_layer *layer = nullptr;
    ASSERT_FAILS(convae_layer_parse(test_context, "relu; tanh", &layer), CONVAE_ERROR_FORMAT,
                 "more than one layer");
    convae_network *network = nullptr;
    ASSERT_FAILS(convae_network_new(test_context, &(convae_shape){1, 1, 1}, &layer, 1, 0, &network),
                 CONVAE_ERROR_ARGUMENT, "layer 0 is NULL");
}
END_TEST

START_TEST(a_copy_has_everything_and_shares_nothing)
{
    convae_network *network = described("input 1; dense 2 name=d; softmax", 0);
    ASSERT_OK(convae_network_set_array(network, "d.weight", (float[]){3, 4}, 2));
    ASSERT_OK(convae_network_set_preprocessing(network, (float[]){2}, (float[]){-1}, 1));
    ASSERT_OK(convae_network_set_class_names(network, (const char *[]){"cat", "\xE7\x8A\xAC"}, 2));
    ASSERT_OK(convae_network_freeze(network, "d", 1));
    convae_network *copy = nullptr;
    ASSERT_OK(convae_network_copy(network, &copy));
    convae_network_free(network);

    float values[4];
    ASSERT_OK(convae_network_get_array(copy, "d.weight", values, 2));
    ASSERT_OK(convae_network_get_preprocessing(copy, &values[2], &values[3], 1));
    assert_close(values, (float[]){3, 4, 2, -1}, 4, 0, "the copy");
    ck_assert_str_eq(convae_network_class_name(copy, 1), "\xE7\x8A\xAC");
    ck_assert_ptr_null(convae_network_class_name(copy, 2));
    ck_assert(layer_info_of(copy, 0).frozen && !layer_info_of(copy, 1).frozen);
    convae_network_free(copy);
}
END_TEST

START_TEST(an_output_has_a_shape_and_a_rank)
{
    static const struct {
        const char *layer;
        convae_shape shape;
        uint32_t rank;
    } cases[] = {{"INPUT", {2, 6, 5}, 3},
                 {"maps", {3, 4, 3}, 3},
                 {"Maps", {7, 1, 1}, 1},
                 {nullptr, {4, 1, 1}, 1}};
    convae_network *network =
        described("input 2x6x5; conv 3 3 name=maps; dense 7 name=Maps; dense 4", 0);
    convae_shape shape;
    uint32_t rank;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ASSERT_OK(convae_network_get_output_shape(network, cases[i].layer, &shape, &rank));
        ck_assert_mem_eq(&shape, &cases[i].shape, sizeof shape);
        ck_assert_uint_eq(rank, cases[i].rank);
    }
    ASSERT_FAILS(convae_network_get_output_shape(network, "MAPS", &shape, nullptr),
                 CONVAE_ERROR_ARGUMENT, "no layer named 'MAPS'");
    convae_network_free(network);
}
END_TEST

#define ASSERT_REFUSED(call, message) ASSERT_FAILS(call, CONVAE_ERROR_ARGUMENT, message)

START_TEST(wrong_calls_change_nothing)
{
    convae_network *network = described("input 2; batchnorm name=b; softmax", 0);
    float pair[] = {5, -1};
    ASSERT_REFUSED(convae_network_set_array(network, "b.weights", pair, 2), "no array named");
    ASSERT_REFUSED(convae_network_get_array(network, "b.weight", pair, 1), "has 2 values, not 1");
    ASSERT_REFUSED(convae_network_set_array(network, "b.running_var", pair, 2),
                   "negative variance");
    ASSERT_REFUSED(convae_network_set_array(network, "b.running_var", (float[]){5, NAN}, 2),
                   "value 1 of b.running_var is not finite");
    ASSERT_REFUSED(convae_network_freeze(network, "c", 1), "no layer named 'c'");
    ASSERT_REFUSED(convae_network_freeze(network, "input", 1), "nothing to freeze");
    ASSERT_REFUSED(convae_network_set_preprocessing(network, pair, pair, 1), "the input has 2");
    ASSERT_REFUSED(convae_network_set_preprocessing(network, (float[]){2, 0}, pair, 2),
                   "channel 1");
    ASSERT_REFUSED(convae_network_set_class_names(network, (const char *[]){"a"}, 1), "2 classes");
    ASSERT_REFUSED(convae_network_set_class_names(network, (const char *[]){"a", "\xC0\x80"}, 2),
                   "class 1 is not UTF-8");
    ASSERT_REFUSED(convae_network_get_layer_info(network, 2, &(convae_layer_info){}), "layer 2");
    ASSERT_REFUSED(convae_network_get_array_info(network, 4, &(convae_array_info){}), "array 4");

    float values[6];
    ASSERT_OK(convae_network_get_array(network, "b.running_var", values, 2));
    ASSERT_OK(convae_network_get_preprocessing(network, &values[2], &values[4], 2));
    assert_close(values, (float[]){1, 1, 1, 1, 0, 0}, 6, 0, "what was refused");
    ck_assert_ptr_null(convae_network_class_name(network, 0));
    convae_network_free(network);
}
END_TEST

struct budget {
    size_t allowed, made, live;
};

static void *allocate_within(void *user, size_t bytes)
{
    struct budget *budget = user;
    if (budget->made++ == budget->allowed)
        return nullptr;
    budget->live++;
    return malloc(bytes);
}

static void release_within(void *user, void *memory)
{
    ((struct budget *)user)->live--;
    free(memory);
}

static convae_status use_handles(convae_context *context)
{
    convae_layer *layer = nullptr;
    convae_network *networks[3] = {nullptr};
    convae_status status = convae_layer_parse(context, "conv 1 1 table=1 name=c", &layer);
    if (status == CONVAE_OK)
        status = convae_network_new(context, &(convae_shape){1, 1, 1}, &layer, 1, 0, &networks[0]);
    if (status == CONVAE_OK)
        status = convae_network_parse(context, "input 1; upsample 1; add with=input; rbf 1", 0,
                                      &networks[1]);
    if (status == CONVAE_OK)
        status = convae_network_set_class_names(networks[1], (const char *[]){"only"}, 1);
    if (status == CONVAE_OK)
        status = convae_network_copy(networks[1], &networks[2]);
    convae_layer_free(layer);
    for (size_t i = 0; i < COUNT_OF(networks); i++)
        convae_network_free(networks[i]);
    return status;
}

START_TEST(any_allocation_may_fail)
{
    bool refused = true;
    for (size_t allowed = 0; refused; allowed++) {
        struct budget budget = {.allowed = allowed};
        const convae_context_options options = {.size = sizeof options,
                                                .allocate = allocate_within,
                                                .release = release_within,
                                                .user = &budget};
        convae_context *context = nullptr;
        convae_status status = convae_context_new(&options, &context);
        if (status == CONVAE_OK)
            status = use_handles(context);
        convae_context_free(context);
        refused = budget.made > allowed;
        ck_assert_int_eq(status, refused ? CONVAE_ERROR_MEMORY : CONVAE_OK);
        ck_assert_uint_eq(budget.live, 0);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    use_context(tests);
    tcase_add_test(tests, lenet5_counts_as_its_paper_does);
    tcase_add_test(tests, every_built_in_name_gives_a_network);
    tcase_add_test(tests, arrays_have_the_names_and_shapes_of_a_state_dict);
    tcase_add_test(tests, handles_build_what_a_description_does);
    tcase_add_test(tests, a_large_table_survives_a_copy);
    tcase_add_test(tests, wrong_layers_are_refused);
    tcase_add_test(tests, a_copy_has_everything_and_shares_nothing);
    tcase_add_test(tests, an_output_has_a_shape_and_a_rank);
    tcase_add_test(tests, wrong_calls_change_nothing);
    tcase_add_test(tests, any_allocation_may_fail);
}
