/* The life of a data set, and what it knows of itself. */
#include "core/context.h"
#include "core/memory.h"
#include "core/sized.h"
#include "data/handle.h"

#include <math.h>

static bool list_allocate(const convae_context *context, size_t samples, size_t stores,
                          struct sample_list *list)
{
    if (stores == 0)
        return true;
    list->stores = memory_new(context, stores, sizeof(struct store *));
    list->addresses = memory_new_raw(context, samples, sizeof *list->addresses);
    return list->stores && list->addresses;
}

static void list_free(const convae_context *context, const struct sample_list *list)
{
    for (size_t i = 0; i < list->store_count; i++)
        store_release(list->stores[i]);
    memory_free(context, list->stores);
    memory_free(context, list->addresses);
}

convae_status dataset_new(convae_context *context, size_t count, size_t input_stores,
                          size_t target_stores, convae_dataset **dataset)
{
    TRY(check_sample_count(count));
    convae_dataset *made = memory_new(context, 1, sizeof *made);
    if (!made)
        return CONVAE_ERROR_MEMORY;
    made->context = context_retain(context);
    made->count = count;
    made->labels = memory_new_raw(context, count, sizeof *made->labels);
    if (!made->labels || !list_allocate(context, count, input_stores, &made->inputs) ||
        !list_allocate(context, count, target_stores, &made->targets)) {
        convae_dataset_free(made);
        return CONVAE_ERROR_MEMORY;
    }
    for (size_t sample = 0; sample < count; sample++)
        made->labels[sample] = -1;
    *dataset = made;
    return CONVAE_OK;
}

void convae_dataset_free(convae_dataset *dataset)
{
    if (!dataset)
        return;
    convae_context *context = dataset->context;
    list_free(context, &dataset->inputs);
    list_free(context, &dataset->targets);
    memory_free(context, dataset->labels);
    memory_free(context, dataset);
    convae_context_free(context);
}

convae_status dataset_of_store(struct store *store, convae_dataset **dataset)
{
    TRY(dataset_new(store->context, store->count, 1, 0, dataset));
    struct sample_list *inputs = &(*dataset)->inputs;
    inputs->stores[inputs->store_count++] = store_retain(store);
    for (uint32_t index = 0; index < store->count; index++)
        inputs->addresses[index] = (struct sample_address){.index = index};
    return CONVAE_OK;
}

convae_status dataset_with_labels_of(struct store *store, const convae_dataset *labelled,
                                     convae_dataset **dataset)
{
    TRY(dataset_of_store(store, dataset));
    for (size_t i = 0; i < labelled->count; i++)
        (*dataset)->labels[i] = labelled->labels[i];
    (*dataset)->class_names = labelled->class_names;
    (*dataset)->class_name_count = labelled->class_name_count;
    (*dataset)->whole_classes = labelled->whole_classes;
    return CONVAE_OK;
}

convae_status dataset_set_label(convae_dataset *dataset, size_t sample, double label,
                                const char *source)
{
    if (!isfinite(label) || label != floor(label))
        return FAIL(CONVAE_ERROR_FORMAT,
                    "%s: the label of sample %zu (from 0) is not a whole number", source, sample);
    if (label < -1 || label >= CLASSES_LIMIT)
        return FAIL(label < 0 ? CONVAE_ERROR_FORMAT : CONVAE_ERROR_LIMIT,
                    "%s: the label of sample %zu (from 0) is %.0f, but classes go from 0 to %d, "
                    "and -1 means no label",
                    source, sample, label, CLASSES_LIMIT - 1);
    dataset->labels[sample] = (int32_t)label;
    return CONVAE_OK;
}

convae_status dataset_take_labels(convae_dataset *dataset, const int32_t *labels,
                                  const char *source)
{
    for (size_t sample = 0; sample < dataset->count; sample++) {
        if (dataset_set_label(dataset, sample, labels[sample], source) != CONVAE_OK)
            return CONVAE_ERROR_ARGUMENT;
    }
    return CONVAE_OK;
}

convae_status convae_dataset_wrap(convae_context *context, size_t samples,
                                  const convae_shape *shape, uint32_t type, const void *values,
                                  const int32_t *labels, convae_dataset **dataset)
{
    REQUIRE(context);
    REQUIRE(shape);
    REQUIRE(values);
    REQUIRE(dataset);
    if (type > CONVAE_TYPE_UINT16)
        return FAIL(CONVAE_ERROR_ARGUMENT, "%s: %u is not a convae_type", __func__, type);
    if ((uintptr_t)values % type_bytes(type) != 0)
        return FAIL(CONVAE_ERROR_ARGUMENT, "%s: values is not aligned for its type", __func__);

    struct store *store;
    TRY(store_new(context, "the wrapped data", samples, *shape, type, &store));
    store->values = values;
    convae_dataset *made = nullptr;
    convae_status status = store_check_finite(store);
    if (status == CONVAE_OK)
        status = dataset_of_store(store, &made);
    if (labels && status == CONVAE_OK)
        status = dataset_take_labels(made, labels, store->name);
    store_release(store);
    /* What would be a malformed file is here a wrong argument. */
    return dataset_hand_over(status == CONVAE_ERROR_FORMAT ? CONVAE_ERROR_ARGUMENT : status, made,
                             dataset);
}

size_t dataset_classes(const convae_dataset *dataset)
{
    int32_t highest = -1;
    for (size_t sample = 0; sample < dataset->count; sample++)
        highest = dataset->labels[sample] > highest ? dataset->labels[sample] : highest;
    return size_max(highest < 0 ? 0 : (size_t)highest + 1, dataset->whole_classes);
}

bool dataset_has_several_classes(const convae_dataset *dataset)
{
    const int32_t highest = (int32_t)dataset_classes(dataset) - 1;
    for (size_t sample = 0; sample < dataset->count; sample++) {
        if (dataset->labels[sample] >= 0 && dataset->labels[sample] != highest)
            return true;
    }
    return false;
}

size_t dataset_labelled(const convae_dataset *dataset)
{
    size_t labelled = 0;
    for (size_t sample = 0; sample < dataset->count; sample++)
        labelled += dataset->labels[sample] >= 0;
    return labelled;
}

convae_status convae_dataset_get_info(const convae_dataset *dataset, convae_dataset_info *info)
{
    REQUIRE(dataset);
    REQUIRE(info);
    const struct sample first = list_sample(&dataset->inputs, 0);
    const convae_dataset_info ours = {
        .type = first.type,
        .samples = dataset->count,
        .labelled = dataset_labelled(dataset),
        .shape = first.shape,
        .classes = (uint32_t)dataset_classes(dataset),
        .has_targets = dataset->targets.store_count > 0,
    };
    return sized_write(info, &ours, sizeof ours);
}

convae_status convae_dataset_get_shape(const convae_dataset *dataset, size_t sample,
                                       convae_shape *shape)
{
    REQUIRE(dataset);
    REQUIRE(shape);
    TRY(dataset_check_sample(dataset, sample));
    *shape = list_sample(&dataset->inputs, sample).shape;
    return CONVAE_OK;
}

convae_status dataset_check_sample(const convae_dataset *dataset, size_t sample)
{
    if (sample >= dataset->count)
        return FAIL(CONVAE_ERROR_ARGUMENT, "there is no sample %zu (from 0) among %zu", sample,
                    dataset->count);
    return CONVAE_OK;
}

convae_status dataset_image(const convae_dataset *dataset, size_t sample, struct sample *image)
{
    TRY(dataset_check_sample(dataset, sample));
    *image = list_sample(&dataset->inputs, sample);
    image->is_image = true;
    if (image->shape.channels != 1 && image->shape.channels != 3)
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "%s has samples of " SHAPE_FORMAT ", but an image has 1 or 3 channels",
                    list_store(&dataset->inputs, sample)->name, SHAPE_FIELDS(image->shape));
    return CONVAE_OK;
}

int32_t dataset_label(const convae_dataset *dataset, size_t sample)
{
    return dataset->labels[sample];
}
