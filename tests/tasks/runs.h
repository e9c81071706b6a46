/*
 * Every kind of training, small, behind one signature. The checkpoints in tests/model/format-1 are
 * of these runs, so their data and designs must stay as they are.
 */
#ifndef CONVAE_TESTS_RUNS_H
#define CONVAE_TESTS_RUNS_H

#include "support/sandbox.h"

#define TRAINING(...) ((convae_train_options){.size = sizeof(convae_train_options), __VA_ARGS__})

enum run_kind {
    RUN_FIT,
    RUN_STACK,
    RUN_CLASSIFIER,
    RUN_DENOISER,
    RUN_INSPECTOR,
    RUN_READER,
    RUN_KINDS,
};

enum {
    RUN_SAMPLES = 24,
    RUN_SIDE = 16,
};

/* Each image has one to three upright bars on a speckled ground, and is labelled by their count. */
static inline convae_dataset *run_data(enum run_kind kind)
{
    static uint8_t pixels[RUN_SAMPLES][RUN_SIDE][RUN_SIDE];
    const char *texts[RUN_SAMPLES];
    for (size_t i = 0; i < RUN_SAMPLES; i++) {
        for (size_t y = 0; y < RUN_SIDE; y++) {
            for (size_t x = 0; x < RUN_SIDE; x++) {
                const bool is_ink = y > 2 && y < 13 && x % 5 >= 3 && x / 5 <= i % 3;
                pixels[i][y][x] =
                    (uint8_t)(200 * is_ink + (7 * i * y + 13 * x * x + 5 * y * x) % 41);
            }
        }
        const char *const counts[] = {"i", "ii", "iil"};
        texts[i] =
            kind == RUN_INSPECTOR || (kind == RUN_CLASSIFIER && i >= 10) ? nullptr : counts[i % 3];
    }
    convae_dataset *images = nullptr, *data = nullptr;
    ASSERT_OK(convae_dataset_wrap(sandbox, RUN_SAMPLES, &(convae_shape){1, RUN_SIDE, RUN_SIDE},
                                  CONVAE_TYPE_UINT8, pixels, nullptr, &images));
    if (kind == RUN_INSPECTOR)
        return images;
    ASSERT_OK(convae_dataset_with_texts(images, texts, &data));
    convae_dataset_free(images);
    return data;
}

static inline convae_status run_fit(convae_network *network, const convae_dataset *data,
                                    const convae_train_options *options)
{
    convae_trainer *trainer = nullptr;
    convae_status status = convae_trainer_new(network, options, &trainer);
    if (status == CONVAE_OK)
        status = convae_trainer_fit(trainer, data);
    convae_trainer_free(trainer);
    return status;
}

/* Gives the unrolled stack, so that its decoders count too. */
static inline convae_status run_stack(convae_network **network, const convae_dataset *data,
                                      const convae_train_options *options)
{
    convae_stack *stack = nullptr;
    convae_network *unrolled = nullptr;
    convae_status status = convae_stack_new(
        *network, &(convae_stack_options){sizeof(convae_stack_options), .stages = "all"}, &stack);
    if (status == CONVAE_OK)
        status = convae_stack_fit(stack, data, options);
    if (status == CONVAE_OK)
        status = convae_stack_unroll(stack, &unrolled);
    convae_stack_free(stack);
    if (unrolled) {
        convae_network_free(*network);
        *network = unrolled;
    }
    return status;
}

/* A job makes `*network` if that is NULL, with `maps`, and otherwise trains it further. */
static inline convae_status run_on(enum run_kind kind, convae_network **network, uint32_t maps,
                                   const convae_dataset *data, const convae_train_options *options)
{
    const convae_classifier_options classifier = {sizeof classifier, .maps = maps};
    const convae_denoiser_options denoiser = {sizeof denoiser, maps, .noise = 20};
    const convae_inspector_options inspector = {sizeof inspector, .maps = maps};
    const convae_reader_options reader = {sizeof reader, maps};
    switch (kind) {
    case RUN_FIT:
        return run_fit(*network, data, options);
    case RUN_STACK:
        return run_stack(network, data, options);
    case RUN_CLASSIFIER:
        return *network ? convae_classifier_fit(*network, data, &classifier, options)
                        : convae_classifier_train(data, &classifier, options, network);
    case RUN_DENOISER:
        return *network ? convae_denoiser_fit(*network, data, &denoiser, options)
                        : convae_denoiser_train(data, &denoiser, options, network);
    case RUN_INSPECTOR:
        return *network ? convae_inspector_fit(*network, data, &inspector, options)
                        : convae_inspector_train(data, &inspector, options, network);
    default:
        return *network ? convae_reader_fit(*network, data, options)
                        : convae_reader_train(data, &reader, options, network);
    }
}

/* Starts from NET unless that is NULL, and saves the model if the run ends. */
static inline convae_status run_into(const char *model, enum run_kind kind, const char *net,
                                     uint32_t maps, const convae_train_options *options)
{
    convae_network *network = nullptr;
    convae_dataset *data = run_data(kind);
    if (net)
        ASSERT_OK(convae_network_open(sandbox, net, 1, &network));
    const convae_status status = run_on(kind, &network, maps, data, options);
    if (status == CONVAE_OK)
        ASSERT_OK(convae_network_save(network, model));
    convae_network_free(network);
    convae_dataset_free(data);
    return status;
}

#endif
