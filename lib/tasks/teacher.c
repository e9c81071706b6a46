/* Confident guesses as labels, after FixMatch (Sohn et al. 2020). */
#include "tasks/teacher.h"

#include "core/memory.h"
#include "data/handle.h"
#include "net/predict.h"
#include "tensor/tensor.h"

#include <math.h>

enum {
    BATCHES_PER_ROUND = 4
};

constexpr float SURE = 0.8F;
/* How much of the way each round takes the weights to the pupil's, and the shares to its own. */
constexpr float WEIGHT_PACE = 0.1F;
constexpr float SHARE_PACE = 0.05F;
/* The most by which a class's probability is raised or lowered to give it its share. */
constexpr float MOST_CORRECTION = 3;

convae_status teacher_init(struct teacher *teacher, const convae_network *pupil,
                           const convae_dataset *data, struct distortion light, size_t batch)
{
    const convae_context *context = pupil->context;
    const size_t classes = network_classes(pupil), count = BATCHES_PER_ROUND * batch;
    *teacher = (struct teacher){
        .pupil = pupil,
        .deck.cards = memory_new_raw(context, data->count, sizeof(uint32_t)),
        .classes = classes,
        .wanted_shares = memory_new(context, classes, sizeof(float)),
        .shares = memory_new(context, classes, sizeof(float)),
        .count = count,
        .samples = memory_new(context, count, sizeof(uint32_t)),
        .guesses = memory_new(context, count, sizeof(int32_t)),
    };
    if (!teacher->deck.cards || !teacher->wanted_shares || !teacher->shares || !teacher->samples ||
        !teacher->guesses)
        return CONVAE_ERROR_MEMORY;
    const float each = 1 / (float)dataset_labelled(data);
    for (uint32_t sample = 0; sample < data->count; sample++) {
        const int32_t label = data->labels[sample];
        if (label < 0)
            teacher->deck.cards[teacher->deck.count++] = sample;
        else
            teacher->shares[label] = teacher->wanted_shares[label] += each;
    }
    TRY(convae_network_copy(pupil, &teacher->network));
    TRY(feed_init(&teacher->feed, data, teacher->network));
    teacher->feed.order = teacher->samples;
    teacher->feed.distortion = light;
    return convae_tensor_new(pupil->context, count, &(convae_shape){(uint32_t)classes, 1, 1},
                             &teacher->outputs);
}

void teacher_release(const struct teacher *teacher)
{
    if (!teacher->pupil)
        return;
    const convae_context *context = teacher->pupil->context;
    convae_tensor_free(teacher->outputs);
    convae_network_free(teacher->network);
    memory_free(context, teacher->deck.cards);
    memory_free(context, teacher->wanted_shares);
    memory_free(context, teacher->shares);
    memory_free(context, teacher->samples);
    memory_free(context, teacher->guesses);
}

void teacher_keep(struct ledger *ledger, struct teacher *teacher)
{
    const size_t samples = teacher->feed.dataset->count;
    ledger_enter(ledger, "teacher");
    ledger_network(ledger, teacher->network);
    deck_keep(ledger, &teacher->deck, samples);
    ledger_floats(ledger, "shares", teacher->shares, teacher->classes);
    ledger_indices(ledger, "samples", teacher->samples, teacher->count, samples);
    ledger_labels(ledger, "guesses", teacher->guesses, teacher->count, teacher->classes);
    teacher->next = ledger_count(ledger, "next_guess", teacher->next, teacher->count - 1);
    teacher->rounds = ledger_count(ledger, "rounds", teacher->rounds, INT64_MAX);
}

/* Early weights soon go out of date, so the mean starts short. */
static void follow_pupil(struct teacher *teacher)
{
    const float pace = fmaxf(WEIGHT_PACE, 5 / (float)(5 + teacher->rounds++));
    float *own = teacher->network->values;
    const float *pupils = teacher->pupil->values;
    for (size_t i = 0; i < teacher->pupil->value_count; i++)
        own[i] += pace * (pupils[i] - own[i]);
    teacher->network->revision++;
}

/* Without the correction, a class that is guessed too often would feed on its own mistakes. */
static int32_t guess_from(const struct teacher *teacher, const float *probabilities)
{
    float total = 0, highest = 0;
    int32_t best = -1;
    for (size_t i = 0; i < teacher->classes; i++) {
        const float correction = teacher->wanted_shares[i] / (teacher->shares[i] + 1e-9F);
        const float corrected =
            probabilities[i] * fminf(fmaxf(correction, 1 / MOST_CORRECTION), MOST_CORRECTION);
        total += corrected;
        best = corrected > highest ? (int32_t)i : best;
        highest = fmaxf(corrected, highest);
    }
    return highest >= SURE * total ? best : -1;
}

static void note_shares(const struct teacher *teacher)
{
    for (size_t i = 0; i < teacher->classes; i++) {
        float sum = 0;
        for (size_t place = 0; place < teacher->count; place++)
            sum += teacher->outputs->values[place * teacher->classes + i];
        teacher->shares[i] += SHARE_PACE * (sum / (float)teacher->count - teacher->shares[i]);
    }
}

static convae_status guess_round(struct teacher *teacher, struct random *random)
{
    follow_pupil(teacher);
    for (size_t place = 0; place < teacher->count; place++)
        teacher->samples[place] = deck_deal(&teacher->deck, random);
    teacher->feed.seed = random_bits(random);
    const struct sample_source source = {teacher->count, feed_load, &teacher->feed,
                                         feed_scratch(&teacher->feed)};
    TRY(network_predict(teacher->network, &source, nullptr, teacher->outputs));
    note_shares(teacher);
    for (size_t place = 0; place < teacher->count; place++)
        teacher->guesses[place] =
            guess_from(teacher, teacher->outputs->values + place * teacher->classes);
    return CONVAE_OK;
}

convae_status teacher_deal(struct teacher *teacher, struct random *random, uint32_t *sample,
                           int32_t *guess)
{
    if (teacher->next == 0)
        TRY(guess_round(teacher, random));
    *sample = teacher->samples[teacher->next];
    *guess = teacher->guesses[teacher->next];
    teacher->next = (teacher->next + 1) % teacher->count;
    return CONVAE_OK;
}
