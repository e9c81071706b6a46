/* The inside of a data set: a list of samples that lie in shared stores. */
#ifndef CONVAE_DATA_HANDLE_H
#define CONVAE_DATA_HANDLE_H

#include "data/dataset.h"
#include "data/store.h"

struct sample_address {
    uint32_t store, index : 31;
    uint32_t hides_text : 1; /* Its label has been replaced by a number. */
};

struct sample_list {
    struct store **stores;
    size_t store_count;               /* 0 for the targets of a data set that has none. */
    struct sample_address *addresses; /* One per sample. */
};

struct convae_dataset {
    convae_context *context;
    size_t count;
    struct sample_list inputs, targets;
    int32_t *labels;                /* One per sample. */
    const char *const *class_names; /* NULL, or those of one of the stores. */
    size_t class_name_count;
    size_t whole_classes; /* If it is made of a share, the classes of all the shares; or 0. */
};

static inline const struct store *list_store(const struct sample_list *list, size_t sample)
{
    return list->stores[list->addresses[sample].store];
}

static inline struct sample list_sample(const struct sample_list *list, size_t sample)
{
    const struct sample_address address = list->addresses[sample];
    return store_sample(list->stores[address.store], address.index);
}

/* Makes a data set with room for so many stores and samples, none of which has a label yet. */
convae_status dataset_new(convae_context *context, size_t count, size_t input_stores,
                          size_t target_stores, convae_dataset **dataset);

/* Makes a data set of all of a store's samples, without labels. It takes a reference. */
convae_status dataset_of_store(struct store *store, convae_dataset **dataset);

/* The same, with the labels of another of as many samples, whose class names it only borrows. */
convae_status dataset_with_labels_of(struct store *store, const convae_dataset *labelled,
                                     convae_dataset **dataset);

/* The same, with the classes that the store's texts stand for, if it has any. */
convae_status dataset_of_texts(struct store *store, convae_dataset **dataset);

/* Makes a data set of one share of another's samples, which are all that its stores hold. */
convae_status dataset_of_share(const convae_dataset *whole, struct share share,
                               convae_dataset **dataset);

/* Leaves a data set whose classes are only what its own labels say. */
static inline void dataset_forget_classes(convae_dataset *dataset)
{
    dataset->class_names = nullptr;
    dataset->class_name_count = dataset->whole_classes = 0;
}

/* The same for one whose labels are about to be replaced by numbers: its texts go too. */
static inline void dataset_forget_texts(convae_dataset *dataset)
{
    dataset_forget_classes(dataset);
    for (size_t i = 0; i < dataset->count; i++)
        dataset->inputs.addresses[i].hides_text = true;
}

convae_status dataset_check_sample(const convae_dataset *dataset, size_t sample);

/* A sample as an image, even if it came as an array. Refuses one that is neither grey nor RGB. */
convae_status dataset_image(const convae_dataset *dataset, size_t sample, struct sample *image);

/* Refuses what is neither -1 nor a class. `source` names where the label came from. */
convae_status dataset_set_label(convae_dataset *dataset, size_t sample, double label,
                                const char *source);

/* The same for a caller's labels, one for each sample. */
convae_status dataset_take_labels(convae_dataset *dataset, const int32_t *labels,
                                  const char *source);

/* The highest label plus one, in any share. */
size_t dataset_classes(const convae_dataset *dataset);

size_t dataset_labelled(const convae_dataset *dataset);
bool dataset_has_several_classes(const convae_dataset *dataset);

/* Stores `made` in `result` if all went well, and otherwise frees it. */
static inline convae_status dataset_hand_over(convae_status status, convae_dataset *made,
                                              convae_dataset **result)
{
    if (status == CONVAE_OK)
        *result = made;
    else
        convae_dataset_free(made);
    return status;
}

#endif
