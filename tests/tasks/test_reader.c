/* Lines, readers and over-segmentation, on strings of three simple shapes. */
#include "core/memory.h"
#include "support/sandbox.h"
#include "tasks/reader.h"
#include "tensor/tensor.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TRAINING(...) (&(convae_train_options){.size = sizeof(convae_train_options), __VA_ARGS__})

enum {
    GLYPHS = 3,
    GLYPH_ROWS = 5,
    GLYPH_COLUMNS = 3,
    LONGEST = 4,
    STRINGS = 60,
};

static const char *const characters[GLYPHS] = {"0", "\u0393", "T"};
static const char *const glyphs[GLYPHS] = {"####.##.##.####", "####..#..#..#..", "###.#..#..#..#."};

/* How strings are drawn. */
struct style {
    uint32_t zoom, margin;
    float paper, ink, slope;
    bool cluttered; /* With a frame and speckle. */
};

static const struct style usual = {2, 3, 0, 1, 0, false};

static void draw_glyph(size_t glyph, struct style style, size_t columns, float *corner)
{
    for (size_t row = 0; row < GLYPH_ROWS * style.zoom; row++) {
        for (size_t column = 0; column < GLYPH_COLUMNS * style.zoom; column++) {
            if (glyphs[glyph][row / style.zoom * GLYPH_COLUMNS + column / style.zoom] == '#')
                corner[row * columns + column] += style.ink - style.paper;
        }
    }
}

static void draw_clutter(struct style style, convae_shape shape, float *image)
{
    for (size_t row = 2; row + 2 < shape.rows; row++) {
        for (size_t column = 2; column + 2 < shape.columns; column++) {
            const size_t depth = size_min(size_min(row, shape.rows - 1 - row),
                                          size_min(column, shape.columns - 1 - column));
            if (depth < 4 || (depth == 9 && (row + column) % 9 == 0))
                image[row * shape.columns + column] = style.ink;
        }
    }
}

/* The data set lasts until the next call. */
static convae_dataset *draw_strings(struct style style, uint64_t seed, size_t count)
{
    static float pixels[1 << 20];
    const convae_shape shape = {1, GLYPH_ROWS * style.zoom + 2 * style.margin,
                                LONGEST * (GLYPH_COLUMNS + 1) * style.zoom + 2 * style.margin};
    char texts[STRINGS][2 * LONGEST + 1];
    const char *pointers[STRINGS];
    struct random random = {seed};
    for (size_t i = 0; i < count; i++) {
        float *image = pixels + i * shape_values(shape);
        for (size_t at = 0; at < shape_values(shape); at++)
            image[at] = style.paper + style.slope * (float)(at % shape.columns) / shape.columns;
        if (style.cluttered)
            draw_clutter(style, shape, image);
        float *corner = image + style.margin * (shape.columns + 1);
        char *end = texts[i];
        for (size_t left = random_size(&random, 1, LONGEST); left > 0; left--) {
            const size_t glyph = random_below(&random, GLYPHS);
            draw_glyph(glyph, style, shape.columns, corner);
            corner += (GLYPH_COLUMNS + 1) * style.zoom;
            end = stpcpy(end, characters[glyph]);
        }
        pointers[i] = texts[i];
    }
    convae_dataset *images, *labelled;
    ASSERT_OK(
        convae_dataset_wrap(sandbox, count, &shape, CONVAE_TYPE_FLOAT32, pixels, nullptr, &images));
    ASSERT_OK(convae_dataset_with_texts(images, pointers, &labelled));
    convae_dataset_free(images);
    return labelled;
}

static double error_on(const convae_network *reader, struct style style)
{
    convae_dataset *data = draw_strings(style, 99, 30);
    convae_reader_evaluation result = {.size = sizeof result};
    ASSERT_OK(convae_reader_evaluate(reader, data, nullptr, &result));
    convae_dataset_free(data);
    return result.error_percent;
}

static convae_network *train_reader(const convae_train_options *options)
{
    convae_dataset *data = draw_strings(usual, 1, STRINGS);
    convae_network *reader;
    const convae_reader_options design = {.size = sizeof design, .maps = 4};
    ASSERT_OK(convae_reader_train(data, &design, options, &reader));
    convae_dataset_free(data);
    return reader;
}

START_TEST(a_reader_learns_from_texts_and_reads_any_size_and_polarity)
{
    convae_network *trained = train_reader(TRAINING(.steps = 400, .batch = 8)), *reader;
    ASSERT_OK(convae_network_save(trained, "reader"));
    ASSERT_OK(convae_network_load(sandbox, "reader", &reader));
    ck_assert_double_eq(error_on(reader, usual), 0);
    ck_assert_double_eq(error_on(reader, (struct style){2, 25, 0.6F, 0.3F, 0.35F, false}), 0);
    ck_assert_double_le(error_on(reader, (struct style){7, 9, 1, 0, 0, false}), 10);
    convae_network_free(trained);
    convae_network_free(reader);
}
END_TEST

START_TEST(errors_count_strings_and_edits)
{
    convae_network *reader = train_reader(TRAINING(.steps = 1));
    convae_dataset *images = draw_strings(usual, 2, 4), *data;
    ASSERT_OK(convae_dataset_with_texts(
        images, (const char *[]){"0\u0393T", nullptr, "\u0393T00", "0x\u0393"}, &data));
    const convae_grammar only = {sizeof only, 0, 0, 1, (const char *[]){"0\u0393T"}, nullptr};
    convae_reader_evaluation result = {.size = sizeof result};
    ASSERT_OK(convae_reader_evaluate(reader, data, &only, &result));
    ck_assert_uint_eq(result.samples, 3);
    ck_assert_double_eq_tol(result.error_percent, 100.0 * 2 / 3, 1e-9);
    ck_assert_double_eq_tol(result.character_error_percent, 100.0 * (0 + 3 + 2) / 10, 1e-9);
    ASSERT_FAILS(convae_reader_fit(reader, data, nullptr), CONVAE_ERROR_ARGUMENT, "sample 3");
    convae_dataset_free(data);
    convae_dataset_free(images);
    convae_network_free(reader);
}
END_TEST

START_TEST(a_failed_fit_keeps_its_steps)
{
    convae_network *failed = train_reader(TRAINING(.steps = 1)), *stopped;
    ASSERT_OK(convae_network_copy(failed, &stopped));
    convae_dataset *data = draw_strings(usual, 2, 8);
    /* The first step's loss is still finite, and the second's is not. */
    convae_train_options *options =
        TRAINING(.steps = 1, .optimizer = CONVAE_OPTIMIZER_SGD, .learning_rate = 1e30,
                 .schedule = CONVAE_SCHEDULE_CONSTANT);
    ASSERT_OK(convae_reader_fit(stopped, data, options));
    options->steps = 2;
    ck_assert_int_eq(convae_reader_fit(failed, data, options), CONVAE_ERROR_DIVERGED);
    ck_assert_mem_eq(failed->values, stopped->values, failed->value_count * sizeof(float));
    convae_dataset_free(data);
    convae_network_free(failed);
    convae_network_free(stopped);
}
END_TEST

/* A copy has prepared no weights, so its outputs are those of the weights as they are now. */
static int compare_with_a_copy(void *reader, [[maybe_unused]] const convae_progress *progress)
{
    convae_network *networks[2] = {reader};
    ASSERT_OK(convae_network_copy(reader, &networks[1]));
    const convae_shape output = network_shape(reader, (int)networks[0]->layer_count - 1);
    convae_tensor *inputs, *outputs[2];
    ASSERT_OK(convae_tensor_new(sandbox, 1, &networks[0]->input, &inputs));
    for (uint32_t row = 0; row < inputs->shape.rows; row++)
        inputs->values[(size_t)row * inputs->shape.columns] = 1;
    for (size_t i = 0; i < 2; i++) {
        ASSERT_OK(convae_tensor_new(sandbox, 1, &output, &outputs[i]));
        ASSERT_OK(convae_network_predict(networks[i], inputs, nullptr, outputs[i]));
    }
    assert_close(outputs[0]->values, outputs[1]->values, shape_values(output), 0, "outputs");
    convae_tensor_free(outputs[0]);
    convae_tensor_free(outputs[1]);
    convae_tensor_free(inputs);
    convae_network_free(networks[1]);
    return 0;
}

START_TEST(progress_predicts_with_the_latest_weights)
{
    convae_network *reader = train_reader(TRAINING(.steps = 1));
    convae_dataset *data = draw_strings(usual, 2, 8);
    ASSERT_OK(convae_reader_fit(
        reader, data, TRAINING(.epochs = 3, .progress = compare_with_a_copy, .user = reader)));
    convae_dataset_free(data);
    convae_network_free(reader);
}
END_TEST

START_TEST(a_reader_that_gains_weights_by_sliding_is_not_trained)
{
    convae_network *reader;
    ASSERT_OK(convae_network_parse(sandbox, "input 1x24x4; maxpool 1x4; reshape 24x1x1; dense 4", 0,
                                   &reader));
    ASSERT_OK(
        reader_set_settings(reader, &(struct reader_settings){{24, 1}, (char[]){"0T\u0393"}}));
    convae_dataset *data = draw_strings(usual, 2, 8);
    ASSERT_FAILS(convae_reader_fit(reader, data, TRAINING(.steps = 1)), CONVAE_ERROR_FORMAT,
                 "cannot be trained");
    convae_dataset_free(data);
    convae_network_free(reader);
}
END_TEST

static struct line line_in(struct style style)
{
    convae_dataset *data = draw_strings(style, 3, 1);
    struct line line;
    ASSERT_OK(line_make(data, 0, (struct line_format){24, 1}, &line));
    convae_dataset_free(data);
    return line;
}

START_TEST(paper_margins_and_clutter_leave_a_line_as_it_is)
{
    const struct line plain = line_in((struct style){4, 6, 0, 1, 0, false});
    static const struct style styles[] = {
        {4, 60, 0.7F, 0.5F, 0.3F, false}, {4, 20, 1, 0, 0, true}, {4, 34, 1, 0, 0, true}};
    const struct line other = line_in(styles[_i]);
    ck_assert_uint_eq(other.columns, plain.columns);
    for (size_t i = 0; i < plain.rows * plain.columns; i++)
        ck_assert_int_le(abs(plain.pixels[i] - other.pixels[i]), 2);
    memory_free(sandbox, plain.pixels);
    memory_free(sandbox, other.pixels);
}
END_TEST

static convae_network *train_classifier(const char *description, struct style style)
{
    enum {
        SIDE = 24
    };
    static float pixels[GLYPHS][SIDE * SIDE];
    for (size_t glyph = 0; glyph < GLYPHS; glyph++) {
        for (size_t i = 0; i < SIDE * SIDE; i++)
            pixels[glyph][i] = style.paper;
        draw_glyph(glyph, style, SIDE, pixels[glyph] + 5 * SIDE + 8);
    }
    convae_dataset *images, *data;
    convae_network *network;
    convae_trainer *trainer;
    ASSERT_OK(convae_dataset_wrap(sandbox, GLYPHS, &(convae_shape){1, SIDE, SIDE},
                                  CONVAE_TYPE_FLOAT32, pixels, nullptr, &images));
    ASSERT_OK(convae_dataset_with_texts(images, characters, &data));
    ASSERT_OK(convae_network_parse(sandbox, description, 0, &network));
    ASSERT_OK(convae_trainer_new(network, TRAINING(.steps = 600, .augment = CONVAE_AUGMENT_AFFINE),
                                 &trainer));
    ASSERT_OK(convae_trainer_fit(trainer, data));
    convae_trainer_free(trainer);
    convae_dataset_free(data);
    convae_dataset_free(images);
    return network;
}

START_TEST(a_classifier_reads_strings_without_having_seen_one)
{
    convae_network *classifier =
        _i ? train_classifier("input 1x24x24; conv 8 5; relu; maxpool 4; dense 3; softmax",
                              (struct style){3, 0, 1, 0, 0, false})
           : train_classifier("input 1x24x24; conv 8 5; stanh; maxpool 4; dense 16; stanh; rbf 3",
                              (struct style){3, 0, 0, 1, 0, false});
    ck_assert_double_le(error_on(classifier, (struct style){5, 8, 1, 0.2F, 0, false}), 10);
    convae_network_free(classifier);
}
END_TEST

/* An untrained classifier, whose classes are Chinese characters and whose weights are `like`'s. */
static convae_network *character_classifier(const char *description, const convae_network *like)
{
    enum {
        CLASSES = 20000
    };
    static char spelled[CLASSES][4];
    static const char *names[CLASSES];
    for (unsigned i = 0, code = 0x4E00; i < CLASSES; i++, code++) {
        snprintf(spelled[i], sizeof spelled[i], "%c%c%c", 0xE0 | code >> 12,
                 0x80 | (code >> 6 & 63), 0x80 | (code & 63));
        names[i] = spelled[i];
    }
    convae_network *network;
    ASSERT_OK(convae_network_parse(sandbox, description, 0, &network));
    ASSERT_OK(convae_network_set_class_names(network, names, CLASSES));
    if (like) {
        ck_assert_uint_eq(network->value_count, like->value_count);
        memcpy(network->values, like->values, like->value_count * sizeof(float));
    }
    return network;
}

/* With so many classes, work that grew with their square would run out of time. */
START_TEST(every_form_of_one_classifier_reads_alike)
{
    static const char *const descriptions[] = {
        "input 3x10x8; dense 8; dense 20000; logits",
        "input 3x10x8; dense 8; dense 20000; logsoftmax",
        "input 10x8x3; permute 3x1x2; dense 8; dense 20000; softmax",
        "input 3x10x8; dense 8; dense 20000; softmax",
    };
    convae_network *plain = character_classifier(descriptions[3], nullptr);
    convae_network *other = character_classifier(descriptions[_i], plain);
    if (_i == 3)
        ASSERT_OK(network_set_job(other, "classifier", "{}"));
    convae_dataset *data = draw_strings(usual, 5, 4);
    const convae_grammar two = {.size = sizeof two, .shortest = 2, .longest = 2};
    convae_readings *wanted, *got;
    ASSERT_OK(convae_reader_read(plain, data, &two, &wanted));
    ASSERT_OK(convae_reader_read(other, data, &two, &got));
    for (size_t i = 0; i < 4; i++) {
        ck_assert_str_eq(convae_readings_text(got, i), convae_readings_text(wanted, i));
        ck_assert_double_eq_tol(
            convae_readings_confidence(got, i) / convae_readings_confidence(wanted, i), 1, 5e-3);
    }
    convae_readings_free(wanted);
    convae_readings_free(got);
    convae_dataset_free(data);
    convae_network_free(plain);
    convae_network_free(other);
}
END_TEST

static convae_dataset *few;
static convae_network *digits;

static convae_status train_and_read(void)
{
    const convae_reader_options design = {.size = sizeof design, .maps = 1};
    convae_reader_evaluation result = {.size = sizeof result};
    convae_network *reader = nullptr;
    const convae_status status =
        convae_reader_train(few, &design, TRAINING(.steps = 1, .validation = 0.5), &reader);
    convae_network_free(reader);
    return status ? status : convae_reader_evaluate(digits, few, nullptr, &result);
}

START_TEST(running_out_of_memory_leaks_nothing)
{
    few = draw_strings(usual, 4, 2);
    ASSERT_OK(convae_network_parse(sandbox, "input 1x8x8; dense 2; softmax", 0, &digits));
    /* A network keeps its plans, which would count as a leak. */
    convae_reader_evaluation result = {.size = sizeof result};
    ASSERT_OK(convae_reader_evaluate(digits, few, nullptr, &result));
    fail_each_allocation(train_and_read);
    convae_network_free(digits);
    convae_dataset_free(few);
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_test(tests, a_reader_learns_from_texts_and_reads_any_size_and_polarity);
    tcase_add_test(tests, errors_count_strings_and_edits);
    tcase_add_test(tests, a_failed_fit_keeps_its_steps);
    tcase_add_test(tests, progress_predicts_with_the_latest_weights);
    tcase_add_test(tests, a_reader_that_gains_weights_by_sliding_is_not_trained);
    tcase_add_loop_test(tests, paper_margins_and_clutter_leave_a_line_as_it_is, 0, 3);
    tcase_add_loop_test(tests, a_classifier_reads_strings_without_having_seen_one, 0, 2);
    tcase_add_loop_test(tests, every_form_of_one_classifier_reads_alike, 0, 4);
    tcase_add_test(tests, running_out_of_memory_leaks_nothing);
}
