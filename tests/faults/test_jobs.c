/* The ready-made jobs and graphs of readings, under every fault. */
#include "faults/trial.h"
#include "tensor/shape.h"

#define BRIEFLY SIZED(convae_train_options, .steps = 2, .batch = 2)

/* Gives the scene its data, and no network yet. */
static void set_data(const char *description)
{
    set_scene(description);
    convae_network_free(scene.network);
    scene.network = nullptr;
}

static void replace_data(convae_dataset *data)
{
    convae_dataset_free(scene.data);
    scene.data = data;
}

START_TEST(classifiers)
{
    set_data("input 1x8x8; relu");
    convae_dataset *data;
    ASSERT_OK(convae_dataset_keep_labels(scene.data, 4, 0, &data));
    replace_data(data);
    const convae_classifier_options *design =
        SIZED(convae_classifier_options, .maps = 2, .stack = CONVAE_CHOICE_NO);
    SURVIVES(convae_classifier_train(N(data), design, BRIEFLY, N(&made.network)));
    ASSERT_OK(convae_classifier_train(data, design, BRIEFLY, &scene.network));
    SURVIVES_TRAINING(convae_classifier_fit(N(scene.network), N(data), design, BRIEFLY));
}
END_TEST

START_TEST(denoisers)
{
    set_data("input 1x8x8; relu");
    const convae_dataset *data = scene.data;
    const convae_denoiser_options *design = SIZED(convae_denoiser_options, .maps = 2, .noise = 9);
    SURVIVES(convae_denoiser_train(N(data), design, BRIEFLY, N(&made.network)));
    ASSERT_OK(convae_denoiser_train(data, design, BRIEFLY, &scene.network));
    convae_tensor *image;
    ASSERT_OK(convae_tensor_new(scene.context, 1, &(convae_shape){1, SIDE, SIDE}, &image));
    SURVIVES_TRAINING(convae_denoiser_fit(N(scene.network), N(data), design, BRIEFLY));
    const convae_network *network = scene.network;
    SURVIVES(convae_denoiser_clean(N(network), N(data), 0, N(image)));
    SURVIVES(convae_denoiser_draw(N(network), N(data), 0, N(OUT)));
    SURVIVES(convae_denoiser_evaluate(N(network), N(data), design,
                                      N(SIZED(convae_denoiser_evaluation))));
    SURVIVES(convae_network_write_html(N(network), N(data), nullptr,
                                       SIZED(convae_html_options, .noise = 9), N(OUT)));
    convae_tensor_free(image);
}
END_TEST

START_TEST(inspectors)
{
    static const char *const classes[SAMPLES] = {"good", "good", "good", "good", "bad"};
    set_data("input 1x8x8; relu");
    convae_dataset *data;
    ASSERT_OK(convae_dataset_with_texts(scene.data, classes, &data));
    replace_data(data);
    const convae_inspector_options *design = SIZED(convae_inspector_options, .maps = 2);
    convae_inspection *inspection = SIZED(convae_inspection);
    SURVIVES(convae_inspector_train(N(data), design, BRIEFLY, N(&made.network)));
    ASSERT_OK(convae_inspector_train(data, design, BRIEFLY, &scene.network));
    SURVIVES_TRAINING(convae_inspector_fit(N(scene.network), N(data), design, BRIEFLY));
    const convae_network *network = scene.network;
    SURVIVES(convae_inspector_inspect(N(network), N(data), 0, nullptr, N(inspection)));
    SURVIVES(convae_inspector_draw(N(network), N(data), 0, N(OUT), N(inspection)));
    SURVIVES(convae_inspector_evaluate(N(network), N(data), N(SIZED(convae_inspector_evaluation))));
    SURVIVES(convae_network_write_html(N(network), N(data), nullptr, nullptr, N(OUT)));
}
END_TEST

/* Two upright strokes in each image, which say "11" or "10". */
static void write_strokes(void)
{
    static const char *const texts[SAMPLES] = {"11", "10", "11", "10"};
    const convae_shape shape = *convae_tensor_shape(scene.inputs);
    float *values = convae_tensor_values(scene.inputs);
    for (size_t i = 0; i < SAMPLES * shape_values(shape); i++)
        values[i] = i % 12 / 3 == 2 && i / shape.columns % shape.rows / 4 % 3 != 0 ? 1 : 0;
    convae_dataset *data;
    ASSERT_OK(convae_dataset_with_texts(scene.data, texts, &data));
    replace_data(data);
}

START_TEST(readers)
{
    set_data("input 1x16x24; relu");
    write_strokes();
    const convae_dataset *data = scene.data;
    const convae_reader_options *design = SIZED(convae_reader_options, .maps = 4);
    SURVIVES(convae_reader_train(N(data), design, BRIEFLY, N(&made.network)));
    ASSERT_OK(convae_reader_train(data, design, BRIEFLY, &scene.network));
    SURVIVES_TRAINING(convae_reader_fit(N(scene.network), N(data), BRIEFLY));
    const convae_network *network = scene.network;
    SURVIVES(convae_reader_read(N(network), N(data), nullptr, N(&made.readings)));
    SURVIVES(
        convae_reader_evaluate(N(network), N(data), nullptr, N(SIZED(convae_reader_evaluation))));
}
END_TEST

START_TEST(segmenting)
{
    set_data("input 1x16x24; relu");
    write_strokes();
    ASSERT_OK(
        convae_network_parse(scene.context, "input 1x12x12; dense 2; softmax", 0, &scene.network));
    SURVIVES(convae_reader_read(N(scene.network), N(scene.data), nullptr, N(&made.readings)));
}
END_TEST

START_TEST(graphs)
{
    static const float scores[3 * 3] = {0, 1, 2, 1, 0, 0, 2, 1, 0};
    const convae_graph *graph =
        SIZED(convae_graph, .pieces = 3, .alphabet = "ab", .scores = scores);
    const convae_grammar *grammar = SIZED(convae_grammar, .allowed_file = "allowed.txt");
    float gradients[COUNT_OF(scores)];
    write_text("allowed.txt", "ab\nba\nb\n");
    SURVIVES(convae_graph_read(N(scene.context), N(graph), grammar, N(&made.readings)));
    SURVIVES(convae_graph_loss(N(scene.context), N(graph), N("ab"), N(&(double){0}), gradients));
}
END_TEST

void add_tests(TCase *tests)
{
    use_trials(tests);
    tcase_add_test(tests, classifiers);
    tcase_add_test(tests, denoisers);
    tcase_add_test(tests, inspectors);
    tcase_add_test(tests, readers);
    tcase_add_test(tests, segmenting);
    tcase_add_test(tests, graphs);
}
