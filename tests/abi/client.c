/*
 * A program that knows only the baseline's declarations. Each struct of its own ends where readable
 * memory does, so a library that takes it for a longer one crashes.
 *
 * Every test runs twice: with the baseline's structs, and with each cut short after the last field
 * that the test uses, as if the baseline were older still.
 */
#include "baseline.h"

#include <check.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* As in support/harness.h, which would bring today's declarations. */
void add_tests(TCase *tests);

enum {
    SAMPLES = 32,
    SIDE = 32,
};

static bool cuts_short;
static convae_context *context;
static convae_network *network;
static convae_dataset *images;

static void *at_end_of_memory(const void *fields, size_t bytes, size_t alignment)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const uint32_t size = (uint32_t)((bytes + alignment - 1) / alignment * alignment);
    char *pages = mmap(nullptr, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_int_eq(mprotect(pages, page, PROT_READ | PROT_WRITE), 0);
    char *copy = memcpy(pages + page - size, fields, bytes);
    return memcpy(copy, &size, sizeof size);
}

#define END_OF(type, field) (offsetof(type, field) + sizeof((type *)nullptr)->field)
#define OLD(type, last, ...)                                                                       \
    ((type *)at_end_of_memory(&(type){__VA_ARGS__},                                                \
                              cuts_short ? END_OF(type, last) : sizeof(type), alignof(type)))
#define MUST(call) ck_assert_msg((call) == CONVAE_OK, "%s: %s", #call, convae_last_error())
#define STEPS(count) OLD(convae_train_options, steps, .batch = 4, .steps = (count))

/* Dark images and light ones in turn, each with a dot somewhere, and a network for them. */
static void begin(int run)
{
    static uint8_t pixels[SAMPLES][SIDE * SIDE];
    int32_t labels[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++) {
        labels[i] = (int32_t)(i % 2);
        memset(pixels[i], i % 2 ? 200 : 20, sizeof pixels[i]);
        pixels[i][SIDE * SIDE / 2 + i] = 110;
    }
    cuts_short = run;
    const convae_shape shape = {1, SIDE, SIDE};
    MUST(convae_context_new(OLD(convae_context_options, threads, .threads = 1), &context));
    MUST(convae_dataset_wrap(context, SAMPLES, &shape, CONVAE_TYPE_UINT8, pixels, labels, &images));

    convae_layer *layers[3];
    MUST(convae_layer_new(
        context, "conv",
        OLD(convae_layer_options, stride, .units = 3, .window = {4, 4}, .stride = {4, 4}),
        &layers[0]));
    MUST(convae_layer_new(context, "dense", OLD(convae_layer_options, units, .units = 2),
                          &layers[1]));
    MUST(convae_layer_new(context, "softmax", OLD(convae_layer_options, size), &layers[2]));
    MUST(convae_network_new(context, &shape, layers, 3, 1, &network));
}

static convae_dataset *images_called(const char *dark, const char *light)
{
    const char *texts[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        texts[i] = i % 2 ? light : dark;
    convae_dataset *called;
    MUST(convae_dataset_with_texts(images, texts, &called));
    return called;
}

START_TEST(handles_describe_themselves)
{
    begin(_i);
    auto machine = OLD(convae_context_info, threads);
    MUST(convae_context_get_info(context, machine));
    ck_assert_uint_eq(machine->threads, 1);

    auto whole = OLD(convae_network_info, parameters);
    MUST(convae_network_get_info(network, whole));
    ck_assert_uint_eq(whole->parameters, 3 * (4 * 4 + 1) + 2 * (3 * 8 * 8 + 1));

    auto layer = OLD(convae_layer_info, kind);
    MUST(convae_network_get_layer_info(network, 1, layer));
    ck_assert_str_eq(layer->kind, "dense");

    auto array = OLD(convae_array_info, name);
    MUST(convae_network_get_array_info(network, 0, array));
    ck_assert_str_eq(array->name, "0.weight");
}
END_TEST

START_TEST(data_is_read)
{
    begin(_i);
    convae_tensor *zeros;
    MUST(convae_tensor_new(context, 5, &(convae_shape){1, 2, 3}, &zeros));
    MUST(convae_tensor_save(zeros, 3, "zeros.npy"));
    MUST(convae_dataset_open(context, "zeros.npy", OLD(convae_dataset_options, split), &images));
    auto info = OLD(convae_dataset_info, samples);
    MUST(convae_dataset_get_info(images, info));
    ck_assert_uint_eq(info->samples, 5);
}
END_TEST

static int note_step(void *step, const convae_progress *progress)
{
    *(uint64_t *)step = progress->step;
    return 0;
}

START_TEST(a_network_is_pretrained_trained_and_judged)
{
    begin(_i);
    convae_stack *stack;
    auto stage = OLD(convae_stage_info, code);
    MUST(convae_stack_new(network, OLD(convae_stack_options, stages, .stages = "0"), &stack));
    MUST(convae_stack_fit(stack, images, STEPS(5)));
    MUST(convae_stack_get_stage_info(stack, 0, stage));
    ck_assert_uint_eq(stage->code.channels, 3);

    uint64_t step = 0;
    convae_trainer *trainer;
    auto options =
        OLD(convae_train_options, user, .steps = 60, .progress = note_step, .user = &step);
    MUST(convae_trainer_new(network, options, &trainer));
    MUST(convae_trainer_fit(trainer, images));
    ck_assert_uint_eq(step, 60);

    auto evaluation = OLD(convae_evaluation, samples);
    MUST(convae_network_evaluate(network, images, CONVAE_LOSS_DEFAULT, evaluation));
    ck_assert_uint_eq(evaluation->samples, SAMPLES);

    convae_report *report;
    auto rejection = OLD(convae_rejection, rejected_percent);
    MUST(convae_report_new(network, images, CONVAE_LOSS_DEFAULT, &report));
    MUST(convae_report_reject(report, 2, rejection));
    ck_assert_double_eq(rejection->rejected_percent, 100);

    convae_curve *curve;
    MUST(convae_curve_new(context, &curve));
    MUST(convae_curve_add(curve,
                          OLD(convae_progress, samples, .step = 1, .steps = 2, .samples = 4)));
    MUST(convae_network_write_html(network, images, curve,
                                   OLD(convae_html_options, title, .title = "Old"), "old.html"));
}
END_TEST

START_TEST(the_jobs_for_images_run)
{
    begin(_i);
    MUST(convae_classifier_train(
        images, OLD(convae_classifier_options, stack, .maps = 4, .stack = CONVAE_CHOICE_NO),
        STEPS(2), &network));

    auto noise = OLD(convae_denoiser_options, noise, .maps = 4, .noise = 25.5);
    auto cleaning = OLD(convae_denoiser_evaluation, noisy_psnr);
    MUST(convae_denoiser_train(images, noise, STEPS(2), &network));
    MUST(convae_denoiser_evaluate(network, images, noise, cleaning));
    ck_assert_double_eq_tol(cleaning->noisy_psnr, 20, 0.2);

    const convae_dataset *good = images_called("good", "good");
    auto inspection = OLD(convae_inspection, score);
    auto finding = OLD(convae_inspector_evaluation, samples);
    MUST(convae_inspector_train(good, OLD(convae_inspector_options, side, .maps = 4, .side = SIDE),
                                STEPS(2), &network));
    MUST(convae_inspector_inspect(network, good, 0, nullptr, inspection));
    ck_assert_double_gt(inspection->score, 0);
    MUST(convae_inspector_evaluate(network, good, finding));
    ck_assert_uint_eq(finding->samples, SAMPLES);
}
END_TEST

START_TEST(strings_are_read)
{
    begin(_i);
    const float scores[] = {0, 9, 1, 0, 1, 2};
    auto graph = OLD(convae_graph, scores, .pieces = 2, .alphabet = "ab", .scores = scores);
    auto one_character = OLD(convae_grammar, longest, .longest = 1);
    convae_readings *readings;
    MUST(convae_graph_read(context, graph, one_character, &readings));
    ck_assert_str_eq(convae_readings_text(readings, 0), "a");

    images = images_called("a", "b");
    auto evaluation = OLD(convae_reader_evaluation, samples);
    MUST(convae_reader_train(images, OLD(convae_reader_options, maps, .maps = 4), STEPS(2),
                             &network));
    MUST(convae_reader_evaluate(network, images, one_character, evaluation));
    ck_assert_uint_eq(evaluation->samples, SAMPLES);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, handles_describe_themselves, 0, 2);
    tcase_add_loop_test(tests, data_is_read, 0, 2);
    tcase_add_loop_test(tests, a_network_is_pretrained_trained_and_judged, 0, 2);
    tcase_add_loop_test(tests, the_jobs_for_images_run, 0, 2);
    tcase_add_loop_test(tests, strings_are_read, 0, 2);
}
