/* The denoiser and the inspector, on smooth waves. */
#include "core/memory.h"
#include "data/dataset.h"
#include "support/workshop.h"
#include "tasks/inspector.h"
#include "tasks/patch.h"
#include "tasks/restorer.h"
#include "tasks/twins.h"
#include "tensor/tensor.h"

#include <math.h>
#include <string.h>

#define DENOISER(...) (&(convae_denoiser_options){sizeof(convae_denoiser_options), __VA_ARGS__})
#define INSPECTOR(...) (&(convae_inspector_options){sizeof(convae_inspector_options), __VA_ARGS__})

static convae_tensor *make_waves(size_t samples, convae_shape shape, uint64_t seed)
{
    convae_tensor *waves = make_tensor(samples, shape);
    struct random random = {seed};
    float *value = waves->values;
    for (size_t plane = 0; plane < samples * shape.channels; plane++) {
        const float phase = random_between(&random, 0, 7),
                    pace = random_between(&random, 0.1F, 0.3F);
        for (size_t row = 0; row < shape.rows; row++) {
            for (size_t column = 0; column < shape.columns; column++, value++)
                *value = 0.5F + 0.2F * sinf(phase + pace * (float)(row + column)) + 0.01F * *value;
        }
    }
    return waves;
}

static convae_dataset *wave_data(size_t samples, convae_shape shape, uint64_t seed)
{
    return make_dataset(make_waves(samples, shape, seed), nullptr);
}

static convae_network *denoiser_of(uint32_t channels, uint64_t steps)
{
    convae_network *denoiser;
    ASSERT_OK(convae_denoiser_train(wave_data(20, (convae_shape){channels, 16, 16}, 1),
                                    DENOISER(.maps = 4, .noise = 25),
                                    OPTIONS(.steps = steps, .validation = 0.1), &denoiser));
    return denoiser;
}

START_TEST(a_patch_is_flipped_turned_and_reflected)
{
    const struct sample image = {(float[]){1, 2, 3, 4, 5, 6}, {1, 2, 3}, CONVAE_TYPE_FLOAT32, true};
    float got[6];
    patch_read(image, &(struct patch){{1, 2, 3}, 1, .left = 1}, got);
    assert_close(got, (float[]){5, 6, 6, 5, 6, 6}, 6, 0, "reflected");
    patch_read(image, &(struct patch){{1, 2, 2}, .flips_columns = true, .transposes = true}, got);
    assert_close(got, (float[]){2, 5, 1, 4}, 4, 0, "turned");
}
END_TEST

/* Either kind of network, on either kind of image. */
START_TEST(noise_of_the_given_strength_is_removed)
{
    convae_network *denoiser = denoiser_of(_i % 2 ? 3 : 1, 300);
    convae_denoiser_evaluation result = {.size = sizeof result};
    ASSERT_OK(convae_denoiser_evaluate(denoiser,
                                       wave_data(4, (convae_shape){_i / 2 ? 3 : 1, 45, 38}, 2),
                                       DENOISER(.noise = 25), &result));
    ck_assert_double_eq_tol(result.noisy_psnr, 20 * log10(255.0 / 25), 0.3);
    ck_assert_double_gt(result.psnr, result.noisy_psnr + 3);
    convae_network_free(denoiser);
}
END_TEST

START_TEST(targets_teach_in_place_of_noise)
{
    const convae_shape shape = {1, 16, 16};
    convae_tensor *bright = make_waves(8, shape, 1), *dim = make_tensor(8, shape);
    for (size_t i = 0; i < tensor_length(dim); i++)
        dim->values[i] = bright->values[i] - 0.1F;
    convae_dataset *pairs;
    convae_network *denoiser;
    convae_denoiser_evaluation result = {.size = sizeof result};
    ASSERT_OK(convae_dataset_with_targets(make_dataset(dim, nullptr), make_dataset(bright, nullptr),
                                          &pairs));
    ASSERT_OK(convae_denoiser_train(pairs, DENOISER(.maps = 2), OPTIONS(.steps = 1), &denoiser));
    ASSERT_OK(convae_denoiser_fit(denoiser, pairs, nullptr, OPTIONS(.steps = 200)));
    ASSERT_OK(convae_denoiser_evaluate(denoiser, pairs, nullptr, &result));
    ck_assert_double_eq_tol(result.noisy_psnr, 20, 1e-3);
    ck_assert_double_gt(result.psnr, 30);
    ASSERT_FAILS(convae_denoiser_fit(denoiser, pairs, DENOISER(.noise = 5), nullptr),
                 CONVAE_ERROR_ARGUMENT, "either noise");
    convae_network_free(denoiser);
    convae_dataset_free(pairs);
}
END_TEST

static convae_dataset *scaled_waves(float factor, float lift, uint64_t seed)
{
    convae_tensor *waves = make_waves(8, (convae_shape){1, 16, 16}, seed);
    for (size_t i = 0; i < tensor_length(waves); i++)
        waves->values[i] = factor * waves->values[i] + lift;
    return make_dataset(waves, nullptr);
}

static double gain_on_waves(float factor, float lift)
{
    const convae_denoiser_options *design = DENOISER(.maps = 2, .noise = 8 * factor);
    convae_network *denoiser;
    convae_denoiser_evaluation result = {.size = sizeof result};
    ASSERT_OK(convae_denoiser_train(scaled_waves(factor, lift, 1), design, OPTIONS(.steps = 150),
                                    &denoiser));
    ASSERT_OK(convae_denoiser_evaluate(denoiser, scaled_waves(factor, lift, 2), design, &result));
    convae_network_free(denoiser);
    return result.psnr - result.noisy_psnr;
}

START_TEST(a_narrow_range_is_cleaned_as_well_as_a_full_one)
{
    const double full = gain_on_waves(1, 0);
    ck_assert_double_gt(full, 2);
    ck_assert_double_eq_tol(gain_on_waves(1.0F / 16, _i ? 0.8F : 0), full, 0.3);
}
END_TEST

START_TEST(floats_of_another_range_are_refused)
{
    const convae_dataset *data = scaled_waves(255, 0, 1);
    const char *const advice = "0 for black and 1 for white";
    convae_network *denoiser = denoiser_of(1, 1);
    ASSERT_FAILS(convae_denoiser_train(data, DENOISER(.noise = 25), nullptr, &denoiser),
                 CONVAE_ERROR_ARGUMENT, advice);
    ASSERT_FAILS(convae_denoiser_fit(denoiser, data, DENOISER(.noise = 25), nullptr),
                 CONVAE_ERROR_ARGUMENT, advice);
    ASSERT_FAILS(
        convae_denoiser_clean(denoiser, data, 0, make_tensor(1, (convae_shape){1, 16, 16})),
        CONVAE_ERROR_ARGUMENT, advice);
    convae_network_free(denoiser);
}
END_TEST

static int note_rate(void *user, const convae_progress *progress)
{
    if (progress->epoch_ended)
        ((double *)user)[progress->step / 500] = progress->learning_rate;
    return progress->step >= 7000;
}

START_TEST(a_denoisers_rate_eases_to_a_floor)
{
    double rates[7000 / 500 + 1] = {};
    convae_network *denoiser;
    ck_assert_int_eq(convae_denoiser_train(
                         wave_data(2, (convae_shape){1, 4, 4}, 1), DENOISER(.maps = 1, .noise = 25),
                         OPTIONS(.steps = 20000, .batch = 1, .progress = note_rate, .user = rates),
                         &denoiser),
                     CONVAE_CANCELLED);
    ck_assert_double_eq_tol(rates[1000 / 500], 0.01, 1e-5);
    ck_assert_double_eq_tol(rates[4000 / 500], 0.005, 1e-5);
    ck_assert_double_eq_tol(rates[7000 / 500], 0.004, 1e-5);
    convae_network_free(denoiser);
}
END_TEST

/* The truth is one pass over the image by `whole`, the same layers at the image's size. */
static void assert_seamless(convae_network *denoiser, convae_network *whole)
{
    const convae_shape shape = whole->input;
    memcpy(whole->values, denoiser->values, denoiser->value_count * sizeof(float));
    ASSERT_OK(network_set_job(denoiser, "denoiser", "{}"));
    convae_tensor *image = make_tensor(1, shape), *cleaned = make_tensor(1, shape);
    ASSERT_OK(convae_denoiser_clean(denoiser, make_dataset(image, nullptr), 0, cleaned));
    assert_close(cleaned->values, make_prediction(whole, image, nullptr)->values,
                 shape_values(shape), 1e-4, "tiles");
}

/* Random weights throughout reach as far as any can. */
START_TEST(tiles_leave_no_seams)
{
    const convae_shape shapes[] = {{1, 1104, 24}, {1, 528, 600}};
    const convae_shape shape = shapes[_i % 2];
    const convae_shape patch = {1, 16, 16};
    const struct unet unets[] = {{2, 3, false}, {3, 1, true}};
    convae_network *networks[2];
    for (size_t i = 0; i < COUNT_OF(networks); i++) {
        struct text text = {.context = workshop.context};
        text_append(&text, "input " SHAPE_FORMAT "\n", SHAPE_FIELDS(i ? shape : patch));
        restorer_describe(&unets[_i / 2], 1, 2, &text);
        char *description = text_finish(&text);
        networks[i] = make_network(description);
        memory_free(workshop.context, description);
    }
    assert_seamless(networks[0], networks[1]);
}
END_TEST

/* Without padding, a tile's maps shrink by another ratio than the network's own. */
START_TEST(tiles_of_unpadded_layers_leave_no_seams)
{
    assert_seamless(make_network("input 1x64x64; conv 2 7; deconv 1 7"),
                    make_network("input 1x7x1000; conv 2 7; deconv 1 7"));
}
END_TEST

/* Every other image has a dark spot at (20, 9). */
static convae_dataset *spotted_waves(size_t samples, convae_shape shape)
{
    const char *classes[64];
    convae_tensor *waves = make_waves(samples, shape, 3);
    for (size_t i = 0; i < samples; i++) {
        classes[i] = i % 2 ? "spot" : "Good";
        for (size_t at = 0; i % 2 && at < 9; at++)
            waves->values[i * shape_values(shape) + (19 + at / 3) * shape.columns + 8 + at % 3] /=
                2;
    }
    convae_dataset *data;
    ASSERT_OK(convae_dataset_with_texts(make_dataset(waves, nullptr), classes, &data));
    return data;
}

START_TEST(an_inspector_finds_spots_where_they_are)
{
    const convae_shape shape = {1, 32, 32};
    convae_dataset *data = spotted_waves(60, shape);
    convae_network *inspector;
    ASSERT_OK(
        convae_inspector_train(data, INSPECTOR(.maps = 4), OPTIONS(.steps = 250), &inspector));
    ck_assert_ptr_nonnull(strstr(workshop.log, "30 good images of 60"));
    convae_inspection inspection = {.size = sizeof inspection};
    convae_tensor *heat = make_tensor(1, shape);
    ASSERT_OK(convae_inspector_inspect(inspector, data, 1, heat, &inspection));
    ck_assert(inspection.anomalous);
    ck_assert_double_eq(heat->values[20 * 32 + 9], inspection.score);
    convae_inspector_evaluation result = {.size = sizeof result};
    ASSERT_OK(convae_inspector_evaluate(inspector, data, &result));
    ck_assert_double_gt(result.auroc, 0.98);
    convae_network_free(inspector);
    convae_dataset_free(data);
}
END_TEST

/* The same image in a mirror, and upside down. */
START_TEST(heat_turns_with_its_image)
{
    const convae_shape shape = {3, 16, 24}, plane = {1, 16, 24};
    convae_network *inspector;
    ASSERT_OK(convae_inspector_train(wave_data(8, shape, 4), INSPECTOR(.maps = 2),
                                     OPTIONS(.steps = 20), &inspector));
    convae_tensor *images = make_tensor(2, shape), *heats[2];
    size_t places[3 * 16 * 24];
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const size_t row = i / 24 % 16, column = i % 24;
        places[i] =
            i / (16 * 24) * 16 * 24 + (_i ? (15 - row) * 24 + column : row * 24 + 23 - column);
        images->values[COUNT_OF(places) + places[i]] = images->values[i];
    }
    convae_inspection inspection = {.size = sizeof inspection};
    for (size_t i = 0; i < COUNT_OF(heats); i++) {
        heats[i] = make_tensor(1, plane);
        ASSERT_OK(convae_inspector_inspect(inspector, make_dataset(images, nullptr), i, heats[i],
                                           &inspection));
    }
    ck_assert_double_gt(inspection.score, 1e-4);
    for (size_t i = 0; i < shape_values(plane); i++)
        ck_assert_float_eq_tol(heats[0]->values[i], heats[1]->values[places[i]], 1e-6);
    convae_network_free(inspector);
}
END_TEST

START_TEST(further_training_frees_to_the_right_context_and_fails_whole)
{
    const convae_shape shape = {1, 16, 16};
    const convae_train_options *options = OPTIONS(.steps = 2, .batch = 1);
    convae_tensor *waves = make_waves(4, shape, 1);
    convae_network *inspector;
    ASSERT_OK(convae_inspector_train(make_dataset(waves, nullptr), INSPECTOR(.maps = 1), options,
                                     &inspector));
    convae_context *other;
    convae_dataset *data;
    ASSERT_OK(convae_context_new(nullptr, &other));
    ASSERT_OK(
        convae_dataset_wrap(other, 4, &shape, CONVAE_TYPE_FLOAT32, waves->values, nullptr, &data));
    convae_tensor *before = make_tensor(inspector->value_count, (convae_shape){1, 1, 1});
    memcpy(before->values, inspector->values, inspector->value_count * sizeof(float));
    const size_t live = workshop.live_allocations;
    convae_status status = CONVAE_ERROR_MEMORY;
    for (size_t nth = 1; status == CONVAE_ERROR_MEMORY; nth += 7) {
        assert_close(inspector->values, before->values, inspector->value_count, 0, "the weights");
        workshop.failing_allocation = workshop.allocations + nth;
        status = convae_inspector_fit(inspector, data, nullptr, options);
        ck_assert_uint_eq(workshop.live_allocations, live);
    }
    ASSERT_OK(status);
    convae_dataset_free(data);
    convae_context_free(other);
    convae_network_free(inspector);
}
END_TEST

/* An inspector of one step has scores that overlap. */
START_TEST(auroc_counts_pairs_and_the_threshold_keeps_its_rate)
{
    const convae_shape shape = {1, 24, 16};
    convae_network *inspector;
    ASSERT_OK(convae_inspector_train(wave_data(1000, shape, 4),
                                     INSPECTOR(.maps = 2, .false_alarms = 0.3), OPTIONS(.steps = 1),
                                     &inspector));
    convae_inspection inspection = {.size = sizeof inspection};
    const convae_dataset *good = wave_data(300, shape, 5);
    double flagged = 0;
    for (size_t i = 0; i < 300; i++) {
        ASSERT_OK(convae_inspector_inspect(inspector, good, i, nullptr, &inspection));
        flagged += inspection.anomalous;
    }
    ck_assert_double_eq_tol(flagged / 300, 0.3, 0.1);

    convae_dataset *data = spotted_waves(40, shape);
    double scores[40], wins = 0;
    for (size_t i = 0; i < COUNT_OF(scores); i++) {
        ASSERT_OK(convae_inspector_inspect(inspector, data, i, nullptr, &inspection));
        scores[i] = inspection.score;
    }
    for (size_t pair = 0; pair < 400; pair++)
        wins += scores[pair / 20 * 2 + 1] > scores[pair % 20 * 2];
    convae_inspector_evaluation result = {.size = sizeof result};
    ASSERT_OK(convae_inspector_evaluate(inspector, data, &result));
    ck_assert(wins > 0 && wins < 400);
    ck_assert_double_eq_tol(result.auroc, wins / 400, 1e-9);
    convae_network_free(inspector);
    convae_dataset_free(data);
}
END_TEST

/* Checks that an image's backdrop shows, and gives its score. */
static double paint_and_score(const convae_network *network, convae_shape shape, convae_type type,
                              const void *values)
{
    convae_dataset *data;
    struct inspector inspector;
    struct picture picture;
    double score;
    ASSERT_OK(convae_dataset_wrap(workshop.context, 1, &shape, type, values, nullptr, &data));
    ASSERT_OK(inspector_open(&inspector, network));
    inspector.threshold = INFINITY;
    ASSERT_OK(inspector_paint(&inspector, data, 0, shape, &score, &picture));
    size_t darkest = UINT8_MAX, brightest = 0;
    for (size_t i = 0; i < shape_values(picture.shape); i++) {
        darkest = size_min(darkest, picture.pixels[i]);
        brightest = size_max(brightest, picture.pixels[i]);
    }
    ck_assert_uint_ge(brightest, 127);
    ck_assert_uint_ge(brightest - darkest, 50);
    memory_free(workshop.context, picture.pixels);
    convae_dataset_free(data);
    return score;
}

/* Counts up to 70 in 16 bits, against floats in other units, and then floats about zero. */
START_TEST(neither_score_nor_backdrop_depends_on_the_units)
{
    const convae_shape shape = {1, 16, 16};
    convae_network *inspector;
    ASSERT_OK(convae_inspector_train(wave_data(8, shape, 4), INSPECTOR(.maps = 2),
                                     OPTIONS(.steps = 20), &inspector));
    const float *wave = make_waves(1, shape, 5)->values;
    uint16_t counts[16 * 16];
    float floats[COUNT_OF(counts)];
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        counts[i] = (uint16_t)(100 * wave[i]);
    double wanted = paint_and_score(inspector, shape, CONVAE_TYPE_UINT16, counts);
    const float units[] = {1e-9F, 0.01F, 3.5F};
    for (int offset = 0; offset <= 50; offset += 50) {
        for (size_t unit = 0; unit < COUNT_OF(units); unit++) {
            for (size_t i = 0; i < COUNT_OF(counts); i++)
                floats[i] = units[unit] * (float)(counts[i] - offset);
            const double score = paint_and_score(inspector, shape, CONVAE_TYPE_FLOAT32, floats);
            wanted = offset > 0 && unit == 0 ? score : wanted;
            ck_assert_double_eq_tol(score, wanted, 1e-3 * wanted);
        }
    }
    convae_network_free(inspector);
}
END_TEST

static double threshold_of(const convae_network *network)
{
    struct inspector inspector;
    ASSERT_OK(inspector_open(&inspector, network));
    return inspector.threshold;
}

/* A step that changes nothing leaves the threshold only if the same images and rate set it. */
START_TEST(further_training_keeps_the_rate_and_the_held_back_images)
{
    const convae_dataset *data = wave_data(60, (convae_shape){1, 16, 16}, 4);
    convae_network *inspector;
    ASSERT_OK(convae_inspector_train(data, INSPECTOR(.maps = 2, .false_alarms = 0.4),
                                     OPTIONS(.steps = 20, .validation = 0.15), &inspector));
    const double before = threshold_of(inspector);
    ASSERT_OK(convae_inspector_fit(inspector, data, nullptr,
                                   OPTIONS(.steps = 1, .learning_rate = 1e-12, .seed = 7)));
    ck_assert_double_eq_tol(threshold_of(inspector), before, 1e-5 * before);
    ck_assert_ptr_null(strstr(workshop.log, "a larger share"));
    ASSERT_OK(
        convae_inspector_fit(inspector, data, nullptr, OPTIONS(.steps = 1, .validation = 0.5)));
    ck_assert_ptr_nonnull(strstr(workshop.log, "a larger share"));
    convae_network_free(inspector);
}
END_TEST

START_TEST(only_minutes_keep_time_for_the_threshold)
{
    convae_network *inspector;
    ASSERT_OK(
        convae_inspector_train(wave_data(8, (convae_shape){1, 16, 16}, 4), INSPECTOR(.maps = 2),
                               _i ? OPTIONS(.minutes = 1e-4) : OPTIONS(.steps = 1), &inspector));
    ck_assert_int_eq(strstr(workshop.log, " s for the threshold") != nullptr, _i);
    convae_network_free(inspector);
}
END_TEST

/* A fifth of the last 400 images, then of all 500. A new draw would hold 64 that had trained. */
START_TEST(added_images_leave_the_trained_ones_in_training)
{
    const convae_shape shape = {1, 8, 8};
    const convae_tensor *photos = make_tensor(500, shape);
    const int32_t *numbers = make_labels(500, 500);
    convae_dataset *first;
    ASSERT_OK(convae_dataset_wrap(workshop.context, 400, &shape, CONVAE_TYPE_FLOAT32,
                                  photos->values + 100 * shape_values(shape), numbers + 100,
                                  &first));
    struct split before = {}, after = {};
    ASSERT_OK(split_with_twins(first, 80, &before));
    ASSERT_OK(split_with_twins(make_dataset(photos, numbers), 100, &after));
    bool has_trained[500] = {};
    for (size_t i = 0; i < before.training->count; i++)
        has_trained[dataset_label(before.training, i)] = true;
    size_t familiar = 0;
    for (size_t i = 0; i < split_held(&after); i++)
        familiar += has_trained[dataset_label(after.held_out, i)];
    ck_assert_uint_le(familiar, 8);
    split_release(&before);
    split_release(&after);
    convae_dataset_free(first);
}
END_TEST

/* Forty parts, each under three exposures. A sample's label is its part. */
START_TEST(twins_are_held_back_together)
{
    const convae_shape shape = {1, 16, 16};
    const convae_tensor *parts = make_tensor(40, shape);
    convae_tensor *photos = make_tensor(120, shape);
    for (size_t i = 0, all = tensor_length(parts); i < 3 * all; i++)
        photos->values[i] = (2 + parts->values[i % all]) * (float)(size_t)(1 + i / all) / 9;
    struct split split = {};
    ASSERT_OK(split_with_twins(make_dataset(photos, make_labels(120, 40)), 20, &split));
    int held[40] = {};
    for (size_t i = 0; i < split_held(&split); i++)
        held[dataset_label(split.held_out, i)]++;
    ck_assert_uint_eq(split_held(&split), 21);
    for (size_t i = 0; i < COUNT_OF(held); i++)
        ck_assert(held[i] == 0 || held[i] == 3);
    split_release(&split);
}
END_TEST

/* Each part comes three times in a row. */
START_TEST(a_narrowed_search_finds_the_twins_nearby)
{
    enum {
        PARTS = 1600,
        PHOTOS = 3 * PARTS,
        WANTED = PHOTOS / 2,
        PIXELS = 8 * 8
    };
    convae_tensor *photos = make_tensor(PHOTOS, (convae_shape){1, 8, 8});
    for (size_t i = 0; i < tensor_length(photos); i++)
        photos->values[i] = i / PIXELS % 3 ? photos->values[i - PIXELS] : 2 + photos->values[i];
    struct split split = {};
    ASSERT_OK(split_with_twins(make_dataset(photos, make_labels(PHOTOS, PHOTOS)), WANTED, &split));
    int held[PARTS] = {};
    for (size_t i = 0; i < split_held(&split); i++)
        held[dataset_label(split.held_out, i) / 3]++;
    ck_assert_uint_ge(split_held(&split), WANTED);
    for (size_t i = 0; i < COUNT_OF(held); i++)
        ck_assert(held[i] == 0 || held[i] == 3);
    split_release(&split);
}
END_TEST

static convae_status train_and_use(const convae_dataset *data, bool inspects)
{
    convae_network *made = nullptr;
    convae_inspection inspection = {.size = sizeof inspection};
    convae_denoiser_evaluation result = {.size = sizeof result};
    const convae_train_options *options = OPTIONS(.steps = 1, .batch = 1);
    convae_status status =
        inspects ? convae_inspector_train(data, INSPECTOR(.maps = 1), options, &made)
                 : convae_denoiser_train(data, DENOISER(.maps = 1, .noise = 9), options, &made);
    if (status == CONVAE_OK)
        status = inspects ? convae_inspector_inspect(made, data, 0, nullptr, &inspection)
                          : convae_denoiser_evaluate(made, data, DENOISER(.noise = 9), &result);
    convae_network_free(made);
    return status;
}

START_TEST(refused_memory_leaks_nothing)
{
    const convae_dataset *data = wave_data(2, (convae_shape){1, 3, 9}, 1);
    const size_t live = workshop.live_allocations;
    convae_status status = CONVAE_ERROR_MEMORY;
    for (size_t nth = 1; status == CONVAE_ERROR_MEMORY; nth += 3) {
        workshop.failing_allocation = workshop.allocations + nth;
        status = train_and_use(data, _i);
        ck_assert_uint_eq(workshop.live_allocations, live);
    }
    ASSERT_OK(status);
}
END_TEST

void add_tests(TCase *tests)
{
    workshop_attach(tests);
    tcase_add_test(tests, a_patch_is_flipped_turned_and_reflected);
    tcase_add_loop_test(tests, noise_of_the_given_strength_is_removed, 0, 4);
    tcase_add_test(tests, targets_teach_in_place_of_noise);
    tcase_add_loop_test(tests, a_narrow_range_is_cleaned_as_well_as_a_full_one, 0, 2);
    tcase_add_test(tests, a_denoisers_rate_eases_to_a_floor);
    tcase_add_test(tests, floats_of_another_range_are_refused);
    tcase_add_loop_test(tests, tiles_leave_no_seams, 0, 4);
    tcase_add_test(tests, tiles_of_unpadded_layers_leave_no_seams);
    tcase_add_test(tests, an_inspector_finds_spots_where_they_are);
    tcase_add_loop_test(tests, heat_turns_with_its_image, 0, 2);
    tcase_add_test(tests, further_training_frees_to_the_right_context_and_fails_whole);
    tcase_add_test(tests, auroc_counts_pairs_and_the_threshold_keeps_its_rate);
    tcase_add_test(tests, neither_score_nor_backdrop_depends_on_the_units);
    tcase_add_test(tests, further_training_keeps_the_rate_and_the_held_back_images);
    tcase_add_loop_test(tests, only_minutes_keep_time_for_the_threshold, 0, 2);
    tcase_add_test(tests, added_images_leave_the_trained_ones_in_training);
    tcase_add_test(tests, twins_are_held_back_together);
    tcase_add_test(tests, a_narrowed_search_finds_the_twins_nearby);
    tcase_add_loop_test(tests, refused_memory_leaks_nothing, 0, 2);
}
