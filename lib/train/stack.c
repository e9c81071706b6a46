/* The stack handle, and the uses of a trained stack. */
#include "train/stack.h"

#include "core/context.h"
#include "core/memory.h"
#include "core/sized.h"
#include "train/unroll.h"

#include <math.h>
#include <string.h>

constexpr float BINOMIAL_RATE = 0.3F;
constexpr float GAUSSIAN_SIGMA = 0.5F;
constexpr uint64_t CODE_MEMORY = (uint64_t)1 << 30;

static convae_status read_options(convae_stack_options *options, const convae_stack_options *given)
{
    TRY(sized_read(options, sizeof *options, given));
    if (options->noise > CONVAE_NOISE_GAUSSIAN)
        return FAIL(CONVAE_ERROR_ARGUMENT, "there is no noise number %u", options->noise);
    const bool gaussian = options->noise == CONVAE_NOISE_GAUSSIAN;
    if (!(options->noise_amount >= 0 && options->noise_amount < (gaussian ? INFINITY : 1)))
        return FAIL(CONVAE_ERROR_ARGUMENT, "%s, not %g",
                    gaussian ? "Gaussian noise needs a positive standard deviation"
                             : "binomial noise needs a rate of at least 0 and below 1",
                    options->noise_amount);
    if (options->noise_amount == 0)
        options->noise_amount = gaussian ? GAUSSIAN_SIGMA : BINOMIAL_RATE;
    return CONVAE_OK;
}

static convae_status derive(convae_stack *stack, const convae_stack_options *options)
{
    const convae_network *network = stack->network;
    TRY(read_options(&stack->options, options));
    if (stack->options.memory == 0)
        stack->options.memory = size_min(CODE_MEMORY, network->context->usable_bytes / 4);
    const char *names = stack->options.stages;
    stack->options.stages = nullptr;
    stack->stages = memory_new(network->context, network->layer_count, sizeof *stack->stages);
    if (!stack->stages)
        return CONVAE_ERROR_MEMORY;
    TRY(stages_find(network, names, stack->stages, &stack->stage_count));
    for (size_t i = 0; i < stack->stage_count; i++) {
        struct stage *stage = &stack->stages[i];
        stage->decoder =
            memory_new(network->context, unroll_decoder_floats(network, stage), sizeof(float));
        if (!stage->decoder)
            return CONVAE_ERROR_MEMORY;
    }
    return CONVAE_OK;
}

convae_status convae_stack_new(const convae_network *network, const convae_stack_options *options,
                               convae_stack **stack)
{
    REQUIRE(network);
    REQUIRE(stack);
    convae_network *copy;
    TRY(convae_network_copy(network, &copy));
    convae_stack *made = memory_new(network->context, 1, sizeof *made);
    if (!made) {
        convae_network_free(copy);
        return CONVAE_ERROR_MEMORY;
    }
    made->network = copy;
    const convae_status status = derive(made, options);
    if (status == CONVAE_OK)
        *stack = made;
    else
        convae_stack_free(made);
    return status;
}

void convae_stack_free(convae_stack *stack)
{
    if (!stack)
        return;
    /* The network may hold the context's last reference. */
    convae_network *network = stack->network;
    for (size_t i = 0; i < stack->stage_count; i++)
        memory_free(network->context, stack->stages[i].decoder);
    memory_free(network->context, stack->stages);
    memory_free(network->context, stack);
    convae_network_free(network);
}

static convae_status check_layer_matches(const convae_network *own, const convae_network *other,
                                         int layer)
{
    struct text text = {.context = own->context};
    describe_by_position(&text, own, layer);
    const size_t length = text.length;
    describe_by_position(&text, other, layer);
    char *both = text_finish(&text);
    if (!both)
        return CONVAE_ERROR_MEMORY;
    const bool same = strlen(both) == 2 * length && memcmp(both, both + length, length) == 0;
    memory_free(own->context, both);
    if (!same)
        return FAIL(CONVAE_ERROR_ARGUMENT, "layer %d is \"%s\" in the stack, but \"%s\" here",
                    layer, own->layers[layer].text, other->layers[layer].text);
    return CONVAE_OK;
}

convae_status convae_stack_initialise(const convae_stack *stack, convae_network *network)
{
    REQUIRE(stack);
    REQUIRE(network);
    if (stack->trained_stages == 0)
        return FAIL(CONVAE_ERROR_STATE, "the stack has not been trained yet");
    const convae_network *own = stack->network;
    const int last = stack->stages[stack->trained_stages - 1].last;
    if (!shape_equal(own->input, network->input))
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "the stack's input is " SHAPE_FORMAT ", but the network's is " SHAPE_FORMAT,
                    SHAPE_FIELDS(own->input), SHAPE_FIELDS(network->input));
    if ((size_t)last >= network->layer_count)
        return FAIL(CONVAE_ERROR_ARGUMENT, "the stack has %d layers, but the network only %zu",
                    last + 1, network->layer_count);
    for (int layer = 0; layer <= last; layer++)
        TRY(check_layer_matches(own, network, layer));

    /* Layers between the stages go too: those above learned to read their very outputs. */
    for (int layer = 0; layer <= last; layer++)
        copy_layer_arrays(own, layer, network, layer);
    copy_preprocessing(own, network);
    return CONVAE_OK;
}

convae_status convae_stack_encode(const convae_stack *stack, const convae_dataset *data,
                                  convae_tensor *codes)
{
    REQUIRE(stack);
    REQUIRE(data);
    REQUIRE(codes);
    if (stack->trained_stages < stack->stage_count)
        return FAIL(CONVAE_ERROR_STATE, "the stack has not been trained to its top yet");
    const int top = stack->stages[stack->stage_count - 1].last;
    return convae_network_predict_dataset(stack->network, data, name_of_layer(stack->network, top),
                                          codes);
}

size_t convae_stack_stages(const convae_stack *stack)
{
    return stack ? stack->stage_count : 0;
}

convae_status convae_stack_get_stage_info(const convae_stack *stack, size_t index,
                                          convae_stage_info *info)
{
    REQUIRE(stack);
    REQUIRE(info);
    if (index >= stack->stage_count)
        return FAIL(CONVAE_ERROR_ARGUMENT, "there is no stage %zu in a stack of %zu", index,
                    stack->stage_count);
    const struct stage *stage = &stack->stages[index];
    const convae_stage_info ours = {
        .size = sizeof ours,
        .layer = name_of_layer(stack->network, stage->first),
        .code = network_shape(stack->network, stage->last),
        .loss_before = stage->loss_before,
        .loss_after = stage->loss_after,
        .code_layer = name_of_layer(stack->network, stage->last),
    };
    return sized_write(info, &ours, sizeof ours);
}
