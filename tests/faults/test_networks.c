/* Contexts, tensors, layers, networks and their files, under every fault. */
#include "faults/trial.h"

static const char classifier[] =
    "input 2x8x8; conv 4 3 table=10,01,11,11 name=c; batchnorm; relu; maxpool 2 name=p;"
    "unpool of=p; upsample 1; pad after=1; dense 2; softmax";
static const convae_shape shape = {2, SIDE, SIDE};
static float values[SAMPLES * 2 * SIDE * SIDE];

START_TEST(contexts_and_tensors)
{
    convae_context_options options = fallible_options();
    options.memory = 1 << 30; /* Or it would read cgroups, in which a failure means no limit. */
    convae_context *context = scene.context;
    SURVIVES(convae_context_new(&options, N(&made.context)));
    SURVIVES(convae_context_get_info(N(context), N(SIZED(convae_context_info))));
    SURVIVES(convae_context_measure_peak(N(context), N(&(double){0})));
    SURVIVES(convae_tensor_new(N(context), 2, N(&shape), N(&made.inputs)));
    SURVIVES(convae_tensor_wrap(N(context), 2, N(&shape), N(values), N(&made.inputs)));
    set_scene(classifier);
    SURVIVES(convae_tensor_save(N(scene.inputs), 3, N(OUT)));
    SURVIVES(convae_tensor_save_libsvm(N(scene.inputs), scene.data, N(OUT)));
}
END_TEST

START_TEST(making_networks)
{
    convae_context *context = scene.context;
    const convae_layer_options *options = SIZED(convae_layer_options, .units = 3, .name = "d");
    SURVIVES(convae_layer_new(N(context), N("dense"), options, N(&made.layer)));
    SURVIVES(convae_layer_parse(N(context), N("conv 2 3 table=10,11 name=c"), N(&made.layer)));
    ASSERT_OK(convae_layer_parse(context, "conv 2 3 table=10,11 name=c", &scene.layer));
    SURVIVES(convae_network_new(N(context), N(&shape), N(&scene.layer), 1, 0, N(&made.network)));
    SURVIVES(convae_network_parse(N(context), N(classifier), 0, N(&made.network)));
    SURVIVES(convae_network_open(N(context), N("cae-mnist"), 0, N(&made.network)));
    write_text("network.net", classifier);
    SURVIVES(convae_network_open(N(context), N("network.net"), 0, N(&made.network)));
    set_scene("input 1x8x8; conv 3 3; maxpool 2; rbf 2");
    SURVIVES(convae_network_set_class_names(N(scene.network), N(((const char *[]){"a", "b"})), 2));
    SURVIVES(convae_network_copy(N(scene.network), N(&made.network)));
    SURVIVES(convae_network_slide(N(scene.network), 12, 12, N(&made.network)));
}
END_TEST

START_TEST(using_networks)
{
    set_scene(classifier);
    convae_network *network = scene.network;
    int32_t classes[SAMPLES];
    SURVIVES(convae_network_get_info(N(network), N(SIZED(convae_network_info))));
    SURVIVES(convae_network_get_layer_info(N(network), 0, N(SIZED(convae_layer_info))));
    SURVIVES(convae_network_get_output_shape(N(network), "input", N(&(convae_shape){}), nullptr));
    SURVIVES(convae_network_get_array_info(N(network), 0, N(SIZED(convae_array_info))));
    SURVIVES(convae_network_get_step(N(network), N(&(double){0}), N(&(double){0})));
    SURVIVES(convae_network_get_array(N(network), N("c.bias"), N(values), 4));
    SURVIVES(convae_network_set_array(N(network), N("c.weight"), N(values), 72));
    SURVIVES(convae_network_freeze(N(network), N("c"), 1));
    SURVIVES(convae_network_get_preprocessing(N(network), N(values), N(values + 2), 2));
    SURVIVES(convae_network_set_preprocessing(N(network), N(values), N(values), 2));
    SURVIVES(convae_network_predict(N(network), N(scene.inputs), nullptr, N(scene.outputs)));
    SURVIVES(convae_network_classify(N(network), N(scene.inputs), N(classes), values));
}
END_TEST

START_TEST(model_files)
{
    set_scene(classifier);
    convae_context *context = scene.context;
    ASSERT_OK(convae_network_set_class_names(scene.network, (const char *[]){"a", "b"}, 2));
    ASSERT_OK(convae_network_set_preprocessing(scene.network, (float[]){2, 3}, (float[]){1, 0}, 2));
    ASSERT_OK(convae_network_save(scene.network, "model"));
    SURVIVES(convae_path_check_writable(N(context), N(OUT)));
    SURVIVES(convae_network_save(N(scene.network), N(OUT)));
    SURVIVES(convae_network_load(N(context), N("model"), N(&made.network)));
    SURVIVES(convae_network_open(N(context), N("model"), 0, N(&made.network)));
}
END_TEST

START_TEST(onnx_files)
{
    set_scene(classifier);
    ASSERT_OK(convae_network_export_onnx(scene.network, "model"));
    SURVIVES(convae_network_export_onnx(N(scene.network), N(OUT)));
    SURVIVES(convae_network_import_onnx(N(scene.context), N("model"), N(&made.network)));
}
END_TEST

void add_tests(TCase *tests)
{
    use_trials(tests);
    tcase_add_test(tests, contexts_and_tensors);
    tcase_add_test(tests, making_networks);
    tcase_add_test(tests, using_networks);
    tcase_add_test(tests, model_files);
    tcase_add_test(tests, onnx_files);
}
