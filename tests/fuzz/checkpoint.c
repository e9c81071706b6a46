/* A checkpoint of one of three small runs. Its checksum is mended, so that damage gets further. */
#include "fuzz/fuzz.h"

#include "model/metadata.h"

#include <stdlib.h>
#include <string.h>

#define PATH "checkpoint"

enum {
    SAMPLES = 12,
    SIDE = 4,
    MOST_REPORTS = 6,
};

static void write_resealed(struct fuzz_input input)
{
    static const char key[] = "\"" CHECKSUM_KEY "\":\"";
    char *bytes = malloc(input.length + 1);
    fuzz_require(bytes, "there is memory for a copy");
    if (input.length > 0)
        memcpy(bytes, input.bytes, input.length);
    char *found = memmem(bytes, input.length, key, strlen(key));
    uint64_t header = UINT64_MAX;
    if (found)
        memcpy(&header, bytes, sizeof header);
    if (found && header <= input.length - sizeof header) {
        const size_t start = sizeof header + header;
        const struct checksum sum =
            checksum_digits(checksum_term("", bytes + start, input.length - start));
        found += strlen(key);
        memcpy(found, sum.digits,
               size_min(strlen(sum.digits), (size_t)(bytes + input.length - found)));
    }
    fuzz_write(PATH, (struct fuzz_input){(const uint8_t *)bytes, input.length});
    free(bytes);
}

/* A damaged count of steps could be endless. */
static int stop_soon(void *reports, [[maybe_unused]] const convae_progress *progress)
{
    return ++*(int *)reports > MOST_REPORTS;
}

typedef convae_status run(convae_network *network, const convae_dataset *data,
                          const convae_train_options *options);

static convae_status run_fit(convae_network *network, const convae_dataset *data,
                             const convae_train_options *options)
{
    convae_trainer *trainer;
    TRY(convae_trainer_new(network, options, &trainer));
    const convae_status status = convae_trainer_fit(trainer, data);
    convae_trainer_free(trainer);
    return status;
}

static convae_status run_stack(convae_network *network, const convae_dataset *data,
                               const convae_train_options *options)
{
    convae_stack *stack;
    TRY(convae_stack_new(network, nullptr, &stack));
    const convae_status status = convae_stack_fit(stack, data, options);
    convae_stack_free(stack);
    return status;
}

static convae_status run_job([[maybe_unused]] convae_network *network, const convae_dataset *data,
                             const convae_train_options *options)
{
    const convae_classifier_options design = {sizeof design, .maps = 1, .stack = CONVAE_CHOICE_NO};
    convae_network *classifier = nullptr;
    const convae_status status = convae_classifier_train(data, &design, options, &classifier);
    convae_network_free(classifier);
    return status;
}

convae_status fuzz(convae_context *context, struct fuzz_input input)
{
    static run *const runs[] = {run_fit, run_stack, run_job};
    static const int32_t labels[SAMPLES] = {0, 1, 0, 1, 0, 1, 0, 1, -1, -1, -1, -1};
    static uint8_t pixels[SAMPLES * SIDE * SIDE];
    for (size_t i = 0; i < sizeof pixels; i++)
        pixels[i] = (uint8_t)(i * i);
    convae_network *network;
    convae_dataset *data;
    fuzz_require(convae_network_parse(context, "input 1x4x4; conv 2 3; relu; dense 2; softmax", 0,
                                      &network) == CONVAE_OK &&
                     convae_dataset_wrap(context, SAMPLES, &network->input, CONVAE_TYPE_UINT8,
                                         pixels, labels, &data) == CONVAE_OK,
                 "there is memory for a run");
    write_resealed(input);
    const convae_train_options options = {
        sizeof options,        .batch = 4,        .epochs = 2,       .validation = 0.25,
        .progress = stop_soon, .user = &(int){0}, .checkpoint = PATH};
    convae_status status = CONVAE_ERROR_STATE;
    for (size_t i = 0; i < COUNT_OF(runs) && status == CONVAE_ERROR_STATE; i++)
        status = runs[i](network, data, &options);
    convae_dataset_free(data);
    convae_network_free(network);
    return status;
}
