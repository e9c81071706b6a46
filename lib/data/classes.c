/* Matching a data set's classes with a network's, by their names. */
#include "core/memory.h"
#include "core/string_list.h"
#include "core/utf8.h"
#include "data/handle.h"
#include "net/network.h"

#include <string.h>

struct roll {
    const char **names; /* Sorted. */
    int32_t *classes;   /* Of each name. */
    size_t count;
};

static void fill_roll(struct roll *roll, const convae_network *network)
{
    const size_t classes = network_classes(network);
    for (size_t i = 0; i < classes; i++)
        roll->names[i] = network->class_names[i];
    roll->count = strings_sort_distinct(roll->names, classes);
    for (size_t i = classes; i-- > 0;)
        roll->classes[strings_find(roll->names, roll->count, network->class_names[i])] = (int32_t)i;
}

/* NULL if the label is only a number, as in an array. */
static const char *name_of_label(const convae_dataset *dataset, size_t sample)
{
    const int32_t label = dataset->labels[sample];
    if (label >= 0 && (size_t)label < dataset->class_name_count)
        return dataset->class_names[label];
    return label >= 0 ? convae_dataset_text(dataset, sample) : nullptr;
}

/* Names can look alike and differ. In UTF-8, these two bytes begin the combining accents. */
static const char *hint_at_accents(const char *name, const struct roll *roll)
{
    bool has_any = strpbrk(name, "\xCC\xCD");
    for (size_t i = 0; i < roll->count; i++)
        has_any = has_any || strpbrk(roll->names[i], "\xCC\xCD");
    return has_any ? "; a letter with a separate accent differs from an accented letter" : "";
}

static convae_status relabel(convae_dataset *dataset, const struct roll *roll)
{
    for (size_t sample = 0; sample < dataset->count; sample++) {
        const char *name = name_of_label(dataset, sample);
        if (!name)
            continue;
        const size_t place = strings_find(roll->names, roll->count, name);
        if (place == roll->count)
            return dataset_locate(dataset, sample,
                                  FAIL(CONVAE_ERROR_ARGUMENT,
                                       "its label \"%s\" is none of the model's classes%s",
                                       utf8_quote_all(name).text, hint_at_accents(name, roll)));
        dataset->labels[sample] = roll->classes[place];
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
        .names = memory_new_raw(context, network_classes(network), sizeof *roll.names),
        .classes = memory_new_raw(context, network_classes(network), sizeof *roll.classes),
    };
    convae_status status = CONVAE_ERROR_MEMORY;
    if (roll.names && roll.classes) {
        fill_roll(&roll, network);
        status = relabel(dataset, &roll);
    }
    memory_free(context, (void *)roll.names);
    memory_free(context, roll.classes);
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
