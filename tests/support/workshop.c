/* Handles for tests of training, which live until the test ends, and toy data to train on. */
#include "support/workshop.h"

#include "net/network.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct workshop workshop;

enum kind {
    CONTEXT,
    NETWORK,
    TRAINER,
    STACK,
    TENSOR,
    DATASET,
    MEMORY,
};

static struct {
    enum kind kind;
    void *handle;
} kept[4096];
static size_t kept_count;
static struct random draws;

static void *keep(enum kind kind, void *handle)
{
    ck_assert(handle && kept_count < COUNT_OF(kept));
    kept[kept_count].kind = kind;
    return kept[kept_count++].handle = handle;
}

static void discard(enum kind kind, void *handle)
{
    if (kind == CONTEXT)
        convae_context_free(handle);
    else if (kind == NETWORK)
        convae_network_free(handle);
    else if (kind == TRAINER)
        convae_trainer_free(handle);
    else if (kind == STACK)
        convae_stack_free(handle);
    else if (kind == TENSOR)
        convae_tensor_free(handle);
    else if (kind == DATASET)
        convae_dataset_free(handle);
    else
        free(handle);
}

static void *allocate([[maybe_unused]] void *user, size_t bytes)
{
    if (++workshop.allocations == workshop.failing_allocation)
        return nullptr;
    workshop.live_allocations++;
    return malloc(bytes);
}

static void release([[maybe_unused]] void *user, void *memory)
{
    workshop.live_allocations--;
    free(memory);
}

static void remember([[maybe_unused]] void *user, const char *message)
{
    const size_t used = strlen(workshop.log) % (sizeof workshop.log / 2);
    snprintf(workshop.log + used, sizeof workshop.log - used, "%s\n", message);
}

void workshop_set_threads(uint32_t threads)
{
    const convae_context_options options = {.size = sizeof options,
                                            .threads = threads,
                                            .allocate = allocate,
                                            .release = release,
                                            .log = remember};
    ASSERT_OK(convae_context_new(&options, &workshop.context));
    keep(CONTEXT, workshop.context);
}

static void open_workshop(void)
{
    memset(&workshop, 0, sizeof workshop);
    draws.state = 1;
    workshop_set_threads(1);
}

static void close_workshop(void)
{
    while (kept_count > 0) {
        kept_count--;
        discard(kept[kept_count].kind, kept[kept_count].handle);
    }
    ck_assert_uint_eq(workshop.live_allocations, 0);
}

void workshop_attach(TCase *tests)
{
    tcase_add_checked_fixture(tests, open_workshop, close_workshop);
}

convae_network *make_network(const char *description)
{
    convae_network *network = nullptr;
    ASSERT_OK(convae_network_parse(workshop.context, description, 7, &network));
    return keep(NETWORK, network);
}

convae_network *make_copy(const convae_network *network)
{
    convae_network *copy = nullptr;
    ASSERT_OK(convae_network_copy(network, &copy));
    return keep(NETWORK, copy);
}

convae_trainer *make_trainer(convae_network *network, const convae_train_options *options)
{
    convae_trainer *trainer = nullptr;
    ASSERT_OK(convae_trainer_new(network, options, &trainer));
    return keep(TRAINER, trainer);
}

convae_stack *make_stack(const convae_network *network, const convae_stack_options *options)
{
    convae_stack *stack = nullptr;
    ASSERT_OK(convae_stack_new(network, options, &stack));
    return keep(STACK, stack);
}

size_t tensor_length(const convae_tensor *tensor)
{
    return convae_tensor_samples(tensor) * shape_values(*convae_tensor_shape(tensor));
}

convae_tensor *make_tensor(size_t samples, convae_shape shape)
{
    convae_tensor *tensor = nullptr;
    ASSERT_OK(convae_tensor_new(workshop.context, samples, &shape, &tensor));
    for (size_t i = 0; i < tensor_length(tensor); i++)
        convae_tensor_values(tensor)[i] = random_between(&draws, -1, 1);
    return keep(TENSOR, tensor);
}

convae_tensor *make_prediction(const convae_network *network, const convae_tensor *inputs,
                               const char *layer)
{
    int index = 0;
    ASSERT_OK(network_find_layer(network, layer, &index));
    convae_tensor *outputs =
        make_tensor(convae_tensor_samples(inputs), network_shape(network, index));
    ASSERT_OK(convae_network_predict(network, inputs, layer, outputs));
    return outputs;
}

convae_dataset *make_dataset(const convae_tensor *samples, const int32_t *labels)
{
    convae_dataset *data = nullptr;
    ASSERT_OK(convae_dataset_wrap(workshop.context, convae_tensor_samples(samples),
                                  convae_tensor_shape(samples), CONVAE_TYPE_FLOAT32,
                                  convae_tensor_values(samples), labels, &data));
    return keep(DATASET, data);
}

convae_tensor *make_bars(size_t samples, convae_shape shape)
{
    convae_tensor *tensor = make_tensor(samples, shape);
    float *value = convae_tensor_values(tensor);
    for (size_t sample = 0; sample < samples; sample++) {
        const int row = (int)random_size(&draws, 3, shape.rows - 4);
        const int column = (int)random_size(&draws, 3, shape.columns - 4);
        for (size_t i = 0; i < shape_values(shape); i++) {
            const int y = (int)(i / shape.columns % shape.rows) - row;
            const int x = (int)(i % shape.columns) - column;
            const int distances[BAR_CLASSES] = {y, x, x - y};
            *value++ = abs(distances[sample % BAR_CLASSES]) <= 1 && abs(x) <= 4 && abs(y) <= 4;
        }
    }
    return tensor;
}

int32_t *make_labels(size_t samples, size_t classes)
{
    int32_t *labels = keep(MEMORY, calloc(samples, sizeof *labels));
    for (size_t i = 0; i < samples; i++)
        labels[i] = (int32_t)(i % classes);
    return labels;
}

convae_dataset *make_labelled_bars(size_t samples, convae_shape shape)
{
    return make_dataset(make_bars(samples, shape), make_labels(samples, BAR_CLASSES));
}

float *kept_array(const convae_network *network, const char *name, size_t count)
{
    float *values = keep(MEMORY, calloc(count, sizeof *values));
    ASSERT_OK(convae_network_get_array(network, name, values, count));
    return values;
}

int same_weights(const convae_network *a, const convae_network *b)
{
    return a->value_count == b->value_count &&
           memcmp((const void *)a->values, b->values, a->value_count * sizeof(float)) == 0;
}

convae_evaluation evaluation_of(const convae_network *network, const convae_dataset *data)
{
    convae_evaluation evaluation = {.size = sizeof evaluation};
    ASSERT_OK(convae_network_evaluate(network, data, CONVAE_LOSS_DEFAULT, &evaluation));
    return evaluation;
}
