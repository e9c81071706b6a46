/* Matching a data set's classes with a network's, by their names. */
#include "core/memory.h"
#include "core/utf8.h"
#include "data/handle.h"
#include "data/letter_case.h"
#include "net/network.h"

#include <stdlib.h>
#include <string.h>

struct entry {
    const char *name;
    int32_t label;
};

struct roll {
    struct entry *entries; /* Sorted, with those that differ only in letter case side by side. */
    size_t count;
};

static int compare_letters(const void *a, const void *b)
{
    return letter_case_order(((const struct entry *)a)->name, ((const struct entry *)b)->name);
}

static int compare_names(const void *a, const void *b)
{
    const int order = compare_letters(a, b);
    return order ? order : strcmp(((const struct entry *)a)->name, ((const struct entry *)b)->name);
}

/* Of classes with the same name, the first stays. */
static void fill_roll(struct roll *roll, const convae_network *network)
{
    struct entry *entries = roll->entries;
    const size_t classes = network_classes(network);
    for (size_t i = 0; i < classes; i++)
        entries[i] = (struct entry){network->class_names[i], (int32_t)i};
    qsort(entries, classes, sizeof *entries, compare_names);
    for (size_t i = 0; i < classes; i++) {
        if (i == 0 || compare_names(&entries[i], &entries[roll->count - 1]) != 0)
            entries[roll->count++] = entries[i];
        else if (entries[i].label < entries[roll->count - 1].label)
            entries[roll->count - 1] = entries[i];
    }
}

/* The class of this very name, or else the only one that differs in letter case; or NULL. */
static const struct entry *find_class(const struct roll *roll, const char *name)
{
    const struct entry key = {.name = name}, *first = roll->entries;
    const struct entry *found = bsearch(&key, first, roll->count, sizeof key, compare_names);
    if (found || letter_case_matters(name))
        return found;
    found = bsearch(&key, first, roll->count, sizeof key, compare_letters);
    if (!found || (found > first && compare_letters(found - 1, &key) == 0) ||
        (found + 1 < first + roll->count && compare_letters(found + 1, &key) == 0))
        return nullptr;
    return found;
}

/* As it was written. NULL if the label is only a number, as in an array. */
static const char *name_of_label(const convae_dataset *dataset, size_t sample)
{
    const int32_t label = dataset->labels[sample];
    const char *text = label >= 0 ? convae_dataset_text(dataset, sample) : nullptr;
    if (!text && label >= 0 && (size_t)label < dataset->class_name_count)
        return dataset->class_names[label];
    return text;
}

/* Names can look alike and differ. In UTF-8, these two bytes begin the combining accents. */
static const char *hint_at_accents(const char *name, const struct roll *roll)
{
    bool has_any = strpbrk(name, "\xCC\xCD");
    for (size_t i = 0; i < roll->count; i++)
        has_any = has_any || strpbrk(roll->entries[i].name, "\xCC\xCD");
    return has_any ? "; a letter with a separate accent differs from an accented letter" : "";
}

static convae_status relabel(convae_dataset *dataset, const struct roll *roll)
{
    for (size_t sample = 0; sample < dataset->count; sample++) {
        const char *name = name_of_label(dataset, sample);
        if (!name)
            continue;
        const struct entry *found = find_class(roll, name);
        if (!found)
            return dataset_locate(dataset, sample,
                                  FAIL(CONVAE_ERROR_ARGUMENT,
                                       "its label \"%s\" is none of the model's classes%s",
                                       utf8_quote_all(name).text, hint_at_accents(name, roll)));
        dataset->labels[sample] = found->label;
    }
    dataset_forget_classes(dataset);
    return CONVAE_OK;
}

convae_status dataset_take_classes(convae_dataset *dataset, const convae_network *network)
{
    if (!network->class_names)
        return CONVAE_OK;
    const convae_context *context = network->context;
    struct roll roll = {
        .entries = memory_new_raw(context, network_classes(network), sizeof *roll.entries)};
    if (!roll.entries)
        return CONVAE_ERROR_MEMORY;
    fill_roll(&roll, network);
    const convae_status status = relabel(dataset, &roll);
    memory_free(context, roll.entries);
    return status;
}

convae_status dataset_give_classes(const convae_dataset *dataset, convae_network *network)
{
    const size_t classes = network_classes(network);
    if (network->class_names || !dataset->class_names || dataset->class_name_count > classes)
        return CONVAE_OK;
    const char **names = memory_new_raw(network->context, classes, sizeof *names);
    if (!names)
        return CONVAE_ERROR_MEMORY;
    for (size_t i = 0; i < classes; i++)
        names[i] = i < dataset->class_name_count ? dataset->class_names[i] : "";
    const convae_status status = convae_network_set_class_names(network, names, classes);
    memory_free(network->context, (void *)names);
    return status;
}

convae_status dataset_check_classes_known(const convae_dataset *dataset,
                                          const convae_network *network)
{
    const size_t classes = network_classes(network);
    if (classes == 0 || network->class_names || !dataset->class_names ||
        dataset->class_name_count == classes)
        return CONVAE_OK;
    return FAIL(CONVAE_ERROR_ARGUMENT,
                "the labels are %zu names, such as \"%s\", but the model's %zu classes have only "
                "numbers: give the labels as numbers",
                dataset->class_name_count, utf8_quote_all(dataset->class_names[0]).text, classes);
}
