/* Data sets made of other data sets' samples. */
#include "core/error.h"
#include "core/memory.h"
#include "core/random.h"
#include "data/handle.h"

#include <string.h>

/* Puts `count` of `from`'s samples, or its first ones if `samples` is NULL, at `to`'s place `at`.
 */
static void list_take(const struct sample_list *from, const uint32_t *samples, size_t count,
                      struct sample_list *to, size_t at)
{
    const uint32_t first_store = (uint32_t)to->store_count;
    for (size_t i = 0; i < from->store_count; i++)
        to->stores[to->store_count++] = store_retain(from->stores[i]);
    for (size_t i = 0; from->store_count > 0 && i < count; i++) {
        to->addresses[at + i] = from->addresses[samples ? samples[i] : i];
        to->addresses[at + i].store += first_store;
    }
}

/* As list_take, for inputs and their labels. Class names come too, unless `to` has as many. */
static void take_inputs(const convae_dataset *from, const uint32_t *samples, size_t count,
                        convae_dataset *to, size_t at)
{
    list_take(&from->inputs, samples, count, &to->inputs, at);
    for (size_t i = 0; i < count; i++)
        to->labels[at + i] = from->labels[samples ? samples[i] : i];
    to->whole_classes = size_max(to->whole_classes, from->whole_classes);
    if (from->class_name_count > to->class_name_count) {
        to->class_names = from->class_names;
        to->class_name_count = from->class_name_count;
    }
}

convae_status dataset_select(const convae_dataset *dataset, const uint32_t *samples, size_t count,
                             convae_dataset **selected)
{
    convae_dataset *made;
    TRY(dataset_new(dataset->context, count, dataset->inputs.store_count,
                    dataset->targets.store_count, &made));
    list_take(&dataset->targets, samples, count, &made->targets, 0);
    take_inputs(dataset, samples, count, made, 0);
    *selected = made;
    return CONVAE_OK;
}

convae_status dataset_filter(const convae_dataset *dataset,
                             bool (*passes)(const convae_dataset *dataset, size_t sample),
                             convae_dataset **selected)
{
    *selected = nullptr;
    uint32_t *samples = memory_new_raw(dataset->context, dataset->count, sizeof *samples);
    if (!samples)
        return CONVAE_ERROR_MEMORY;
    size_t count = 0;
    for (uint32_t sample = 0; sample < dataset->count; sample++) {
        if (passes(dataset, sample))
            samples[count++] = sample;
    }
    const convae_status status =
        count > 0 ? dataset_select(dataset, samples, count, selected) : CONVAE_OK;
    memory_free(dataset->context, samples);
    return status;
}

convae_status dataset_of_share(const convae_dataset *whole, struct share share,
                               convae_dataset **dataset)
{
    if (whole->count < share.step)
        return FAIL(CONVAE_ERROR_ARGUMENT, "%s has %zu samples, which are too few for %u shares",
                    whole->inputs.stores[0]->name, whole->count, share.step);
    const size_t count = share_size(share, whole->count);
    uint32_t *samples = memory_new_raw(whole->context, count, sizeof *samples);
    if (!samples)
        return CONVAE_ERROR_MEMORY;
    for (size_t place = 0; place < count; place++)
        samples[place] = (uint32_t)share_sample(share, place);
    const convae_status status = dataset_select(whole, samples, count, dataset);
    if (status == CONVAE_OK)
        (*dataset)->whole_classes = dataset_classes(whole);
    memory_free(whole->context, samples);
    return status;
}

convae_status dataset_of_targets(const convae_dataset *dataset, convae_dataset **targets)
{
    TRY(dataset_new(dataset->context, dataset->count, dataset->targets.store_count, 0, targets));
    list_take(&dataset->targets, nullptr, dataset->count, &(*targets)->inputs, 0);
    return CONVAE_OK;
}

convae_status convae_dataset_with_targets(const convae_dataset *inputs,
                                          const convae_dataset *targets, convae_dataset **paired)
{
    REQUIRE(inputs);
    REQUIRE(targets);
    REQUIRE(paired);
    if (inputs->count != targets->count)
        return FAIL(CONVAE_ERROR_ARGUMENT, "%s has %zu targets, but %s has %zu samples",
                    targets->inputs.stores[0]->name, targets->count, inputs->inputs.stores[0]->name,
                    inputs->count);
    convae_dataset *made;
    TRY(dataset_new(inputs->context, inputs->count, inputs->inputs.store_count,
                    targets->inputs.store_count, &made));
    list_take(&targets->inputs, nullptr, made->count, &made->targets, 0);
    take_inputs(inputs, nullptr, made->count, made, 0);
    *paired = made;
    return CONVAE_OK;
}

convae_status convae_dataset_with_labels(const convae_dataset *dataset, const int32_t *labels,
                                         convae_dataset **labelled)
{
    REQUIRE(dataset);
    REQUIRE(labels);
    REQUIRE(labelled);
    convae_dataset *made;
    TRY(dataset_select(dataset, nullptr, dataset->count, &made));
    dataset_forget_texts(made);
    return dataset_hand_over(dataset_take_labels(made, labels, "the labels"), made, labelled);
}

static convae_status check_joinable(const convae_dataset *first, const convae_dataset *second)
{
    if ((first->targets.store_count > 0) != (second->targets.store_count > 0))
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "cannot join a data set that has targets with one that has none");
    for (size_t i = 0; i < size_min(first->class_name_count, second->class_name_count); i++) {
        if (strcmp(first->class_names[i], second->class_names[i]) != 0)
            return FAIL(CONVAE_ERROR_ARGUMENT,
                        "cannot join data sets whose class %zu is \"%s\" in one and \"%s\" in the "
                        "other",
                        i, first->class_names[i], second->class_names[i]);
    }
    return CONVAE_OK;
}

convae_status convae_dataset_join(const convae_dataset *first, const convae_dataset *second,
                                  convae_dataset **joined)
{
    REQUIRE(first);
    REQUIRE(second);
    REQUIRE(joined);
    TRY(check_joinable(first, second));
    convae_dataset *made;
    TRY(dataset_new(first->context, first->count + second->count,
                    first->inputs.store_count + second->inputs.store_count,
                    first->targets.store_count + second->targets.store_count, &made));
    list_take(&first->targets, nullptr, first->count, &made->targets, 0);
    list_take(&second->targets, nullptr, second->count, &made->targets, first->count);
    take_inputs(first, nullptr, first->count, made, 0);
    take_inputs(second, nullptr, second->count, made, first->count);
    *joined = made;
    return CONVAE_OK;
}

/* The labelled samples in a random order, and the round in which their class would give each. */
struct draw {
    size_t count;
    uint32_t *samples, *rounds;
    uint32_t *round_sizes;
    uint32_t *class_sizes;
};

static void draw_rounds(const convae_dataset *dataset, uint64_t seed, const struct draw *draw)
{
    size_t listed = 0;
    for (uint32_t sample = 0; sample < dataset->count; sample++) {
        if (dataset->labels[sample] >= 0)
            draw->samples[listed++] = sample;
    }
    random_shuffle(&(struct random){seed}, draw->samples, draw->count);
    for (size_t i = 0; i < draw->count; i++) {
        draw->rounds[i] = draw->class_sizes[dataset->labels[draw->samples[i]]]++;
        draw->round_sizes[draw->rounds[i]]++;
    }
}

/* Moves whole rounds, and as much of the next as makes `wanted`, to the front of the samples. */
static void keep_first_rounds(const struct draw *draw, size_t wanted)
{
    uint32_t last_round = 0;
    for (; wanted > draw->round_sizes[last_round]; last_round++)
        wanted -= draw->round_sizes[last_round];
    size_t kept = 0;
    for (size_t i = 0; i < draw->count; i++) {
        const bool fills_last_round = draw->rounds[i] == last_round && wanted > 0;
        wanted -= fills_last_round;
        if (draw->rounds[i] < last_round || fills_last_round)
            draw->samples[kept++] = draw->samples[i];
    }
}

typedef convae_status draw_user(const convae_dataset *dataset, const uint32_t *samples,
                                size_t count, convae_dataset **made);

static convae_status use_draw(const convae_dataset *dataset, size_t count, uint64_t seed,
                              draw_user *use, convae_dataset **made)
{
    const size_t labelled = dataset_labelled(dataset);
    if (count == 0 || count > labelled)
        return FAIL(CONVAE_ERROR_ARGUMENT, "cannot pick %zu labelled samples from the %zu in %s",
                    count, labelled, dataset->inputs.stores[0]->name);
    uint32_t *memory =
        memory_new(dataset->context, 3 * labelled + dataset_classes(dataset), sizeof *memory);
    if (!memory)
        return CONVAE_ERROR_MEMORY;
    const struct draw draw = {
        .count = labelled,
        .samples = memory,
        .rounds = memory + labelled,
        .round_sizes = memory + 2 * labelled,
        .class_sizes = memory + 3 * labelled,
    };
    draw_rounds(dataset, seed, &draw);
    keep_first_rounds(&draw, count);
    const convae_status status = use(dataset, draw.samples, count, made);
    memory_free(dataset->context, memory);
    return status;
}

convae_status convae_dataset_pick_labelled(const convae_dataset *dataset, size_t count,
                                           uint64_t seed, convae_dataset **picked)
{
    REQUIRE(dataset);
    REQUIRE(picked);
    return use_draw(dataset, count, seed, dataset_select, picked);
}

static convae_status label_only(const convae_dataset *dataset, const uint32_t *samples,
                                size_t count, convae_dataset **made)
{
    TRY(dataset_select(dataset, nullptr, dataset->count, made));
    for (size_t sample = 0; sample < dataset->count; sample++)
        (*made)->labels[sample] = -1;
    for (size_t i = 0; i < count; i++)
        (*made)->labels[samples[i]] = dataset->labels[samples[i]];
    if (count == 0)
        dataset_forget_classes(*made);
    return CONVAE_OK;
}

convae_status convae_dataset_keep_labels(const convae_dataset *dataset, size_t count, uint64_t seed,
                                         convae_dataset **kept)
{
    REQUIRE(dataset);
    REQUIRE(kept);
    return count > 0 ? use_draw(dataset, count, seed, label_only, kept)
                     : label_only(dataset, nullptr, 0, kept);
}
