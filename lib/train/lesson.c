/* Setting up the training of one stage, on samples or on their codes. */
#include "train/lesson.h"

#include "train/unroll.h"

static convae_status encode(const struct autoencoder *autoencoder, const convae_dataset *data,
                            convae_tensor **codes, convae_dataset **encoded)
{
    const convae_network *source = autoencoder->source;
    const int below = autoencoder->stage->first - 1;
    const convae_shape shape = network_shape(source, below);
    const size_t samples = dataset_info(data).samples;
    TRY(convae_tensor_new(source->context, samples, &shape, codes));
    TRY(convae_network_predict_dataset(source, data, name_of_layer(source, below), *codes));
    return convae_dataset_wrap(source->context, samples, &shape, CONVAE_TYPE_FLOAT32,
                               convae_tensor_values(*codes), nullptr, encoded);
}

static convae_status make_trainer(struct lesson *lesson, const struct course *course, size_t index)
{
    convae_train_options options = course->options;
    options.seed = random_derive(options.seed, index);
    TRY(trainer_new(lesson->autoencoder.network, &options, &lesson->run.trainer));
    struct objective *objective = &lesson->run.trainer->objective;
    objective->input_layer = lesson->autoencoder.input_layer;
    return objective_set_truth(objective, TRUTH_INPUTS);
}

convae_status lesson_open(struct lesson *lesson, const struct course *course, size_t index,
                          const struct split *data, bool reads_codes)
{
    const convae_stack *stack = course->stack;
    *lesson = (struct lesson){.run = {.data = reads_codes ? &lesson->codes : data,
                                      .stage = (uint32_t)index + 1,
                                      .stages = (uint32_t)stack->stage_count,
                                      .start = course->start}};
    TRY(autoencoder_init(&lesson->autoencoder, stack->network, &stack->stages[index],
                         &stack->options, reads_codes));
    if (index < stack->trained_stages)
        unroll_resume(&lesson->autoencoder, &stack->options);
    TRY(make_trainer(lesson, course, index));
    lesson->run.recipe = recipe_choose(lesson->run.trainer, PURPOSE_PRETRAIN,
                                       dataset_info(data->training).samples, LOOK_FEATURES);
    if (!reads_codes)
        return CONVAE_OK;
    if (data->held_out)
        TRY(encode(&lesson->autoencoder, data->held_out, &lesson->held_out_codes,
                   &lesson->codes.held_out));
    return encode(&lesson->autoencoder, data->training, &lesson->training_codes,
                  &lesson->codes.training);
}

void lesson_close(struct lesson *lesson)
{
    convae_trainer_free(lesson->run.trainer);
    convae_network_free(lesson->autoencoder.network);
    split_release(&lesson->codes);
    convae_tensor_free(lesson->training_codes);
    convae_tensor_free(lesson->held_out_codes);
    *lesson = (struct lesson){};
}

bool lesson_can_keep_codes(const struct lesson *lesson, const struct course *course)
{
    const struct autoencoder *autoencoder = &lesson->autoencoder;
    /* Distorted samples have new codes every time. */
    if (autoencoder->input_layer == LAYER_INPUT || recipe_distorts(&lesson->run.recipe))
        return false;
    const size_t samples = dataset_info(course->data.training).samples + split_held(&course->data);
    const size_t floats =
        shape_values(network_shape(autoencoder->network, autoencoder->input_layer));
    const size_t bytes = size_mul(samples, floats * sizeof(float));
    const uint64_t cap = autoencoder->network->context->options.memory;
    return bytes <= course->stack->options.memory && (cap == 0 || bytes <= cap / 8);
}
