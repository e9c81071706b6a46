/* What outputs are compared with: named classes, masks, and the ink of digits. */
#include "support/workshop.h"

enum {
    SAMPLES = 60,
    SIDE = 8,
    PIXELS = SIDE * SIDE,
};

#define BARS_NET "input 1x8x8; conv 8 3; relu; maxpool 2; dense 5; softmax"
static const convae_shape grey = {1, SIDE, SIDE};

/* Bars whose three classes are written as `names`. Free the data set. */
static convae_dataset *name_bars(const char *const names[BAR_CLASSES])
{
    const char *texts[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        texts[i] = names[i % BAR_CLASSES];
    convae_dataset *data;
    ASSERT_OK(
        convae_dataset_with_texts(make_dataset(make_bars(SAMPLES, grey), nullptr), texts, &data));
    return data;
}

static convae_status evaluate_as(const convae_network *network, const char *const *names,
                                 convae_evaluation *result)
{
    convae_dataset *data = name_bars(names);
    *result = (convae_evaluation){.size = sizeof *result};
    const convae_status status = convae_network_evaluate(network, data, 0, result);
    convae_dataset_free(data);
    return status;
}

static convae_network *train_as(const char *const *names)
{
    convae_network *network = make_network(BARS_NET);
    convae_dataset *data = name_bars(names);
    ASSERT_OK(convae_trainer_fit(make_trainer(network, OPTIONS(.steps = 300)), data));
    convae_dataset_free(data);
    return network;
}

#define NAMES(...) ((const char *[]){__VA_ARGS__})

START_TEST(labels_meet_a_models_classes_by_name)
{
    const convae_network *network = train_as(NAMES("fox", "cat", "dog"));
    ck_assert_str_eq(convae_network_class_name(network, 2), "fox");
    ck_assert_ptr_null(convae_network_class_name(network, 4));
    convae_evaluation result;
    ASSERT_OK(evaluate_as(network, NAMES("fox", nullptr, "dog"), &result));
    ck_assert_uint_eq(result.samples, 40);
    ck_assert_double_le(result.error_percent, 10);
    ASSERT_FAILS(evaluate_as(network, NAMES("fox", "cat", "eel"), &result), CONVAE_ERROR_ARGUMENT,
                 "\"eel\" is none of the model's classes");
}
END_TEST

START_TEST(numbers_are_classes_however_they_are_written)
{
    const convae_network *network = train_as(NAMES("4", "0", "2"));
    convae_evaluation result;
    ASSERT_OK(evaluate_as(network, NAMES("4.0", "-1", "02.00"), &result));
    ck_assert_uint_eq(result.samples, 40);
    ck_assert_double_le(result.error_percent, 10);
    ASSERT_FAILS(evaluate_as(network, NAMES("4.5", "0", "2"), &result), CONVAE_ERROR_ARGUMENT,
                 "have only numbers");
    ck_assert_str_eq(convae_network_class_name(train_as(NAMES("1", "-1", "1")), 0), "-1");
}
END_TEST

/* Pixels from 0.3 to 0.7, which preprocessing stretches. A mask's first map marks the light ones.
 */
static convae_dataset *pair_with_masks(uint32_t maps, uint32_t channels)
{
    convae_tensor *images = make_tensor(SAMPLES, (convae_shape){channels, SIDE, SIDE});
    convae_tensor *masks = make_tensor(SAMPLES, (convae_shape){maps, SIDE, SIDE});
    float *pixels = convae_tensor_values(images);
    for (size_t i = 0; i < tensor_length(images); i++)
        pixels[i] = pixels[i] > 0.5F ? 0.7F : 0.3F;
    for (size_t i = 0; i < tensor_length(masks); i++) {
        const bool is_light = pixels[i / PIXELS / maps * channels * PIXELS + i % PIXELS] > 0.5F;
        convae_tensor_values(masks)[i] = (float)(is_light == (i / PIXELS % maps == 0));
    }
    convae_dataset *paired;
    ASSERT_OK(convae_dataset_with_targets(make_dataset(images, nullptr),
                                          make_dataset(masks, nullptr), &paired));
    return paired;
}

START_TEST(masks_stay_probabilities_and_move_with_their_images)
{
    static const struct {
        const char *description;
        uint32_t maps, channels, loss;
    } cases[] = {
        {"input 2x8x8; conv 2 1; softmax", 2, 2, CONVAE_LOSS_CROSS_ENTROPY},
        {"input 3x8x8; conv 2 1; softmax", 2, 3, CONVAE_LOSS_CROSS_ENTROPY},
        {"input 1x8x8; conv 1 1; sigmoid", 1, 1, CONVAE_LOSS_BCE},
    };
    convae_network *network = make_network(cases[_i].description);
    convae_dataset *data = pair_with_masks(cases[_i].maps, cases[_i].channels);
    const convae_train_options *options =
        OPTIONS(.steps = 300, .learning_rate = 0.1, .loss = cases[_i].loss,
                .augment = CONVAE_AUGMENT_SHIFT);
    ASSERT_OK(convae_trainer_fit(make_trainer(network, options), data));
    convae_evaluation result = {.size = sizeof result};
    ASSERT_OK(convae_network_evaluate(network, data, cases[_i].loss, &result));
    convae_dataset_free(data);
    ck_assert_double_gt(result.loss, 0);
    ck_assert_double_lt(result.loss, 0.05);
}
END_TEST

START_TEST(maps_of_another_size_cannot_be_distorted)
{
    convae_dataset *data;
    ASSERT_OK(convae_dataset_with_targets(
        make_dataset(make_tensor(4, grey), nullptr),
        make_dataset(make_tensor(4, (convae_shape){1, 6, 6}), nullptr), &data));
    convae_network *network = make_network("input 1x8x8; conv 1 3");
    ASSERT_FAILS(convae_trainer_fit(make_trainer(network, OPTIONS(.shift = 0.2)), data),
                 CONVAE_ERROR_ARGUMENT, "1x6x6");
    ASSERT_OK(
        convae_trainer_fit(make_trainer(network, OPTIONS(.steps = 1, .shift = CONVAE_NONE)), data));
    convae_dataset_free(data);
}
END_TEST

START_TEST(paper_is_low_and_ink_is_high_below_an_rbf)
{
    const float paper = (float)_i, ink = 1 - paper;
    convae_tensor *images = make_tensor(6, grey);
    for (size_t i = 0; i < tensor_length(images); i++)
        convae_tensor_values(images)[i] = i % 7 == 0 ? ink : paper;
    convae_network *network = make_network("input 1x8x8; dense 4; stanh; rbf 3");
    ASSERT_OK(convae_trainer_fit(make_trainer(network, OPTIONS(.steps = 1)),
                                 make_dataset(images, make_labels(6, 3))));
    float scale, offset;
    ASSERT_OK(convae_network_get_preprocessing(network, &scale, &offset, 1));
    ck_assert_float_eq_tol(paper * scale + offset, -0.1F, 1e-6);
    ck_assert_float_eq_tol(ink * scale + offset, 1.175F, 1e-6);
}
END_TEST

void add_tests(TCase *tests)
{
    workshop_attach(tests);
    tcase_add_test(tests, labels_meet_a_models_classes_by_name);
    tcase_add_test(tests, numbers_are_classes_however_they_are_written);
    tcase_add_loop_test(tests, masks_stay_probabilities_and_move_with_their_images, 0, 3);
    tcase_add_test(tests, maps_of_another_size_cannot_be_distorted);
    tcase_add_loop_test(tests, paper_is_low_and_ink_is_high_below_an_rbf, 0, 2);
}
