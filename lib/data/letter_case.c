/* Making one class of cat, Cat and CAT. */
#include "data/letter_case.h"

#include "core/context.h"
#include "core/memory.h"
#include "core/string_list.h"

#include <stdlib.h>

struct spelling {
    const char *name;
    size_t label, uses;
};

/* Of those that are alike, the commonest comes first, and then the one in lower case. */
static int compare_spellings(const void *a, const void *b)
{
    const struct spelling *x = a, *y = b;
    const int order = letter_case_order(x->name, y->name);
    if (order != 0)
        return order;
    return x->uses != y->uses ? (x->uses < y->uses) - (x->uses > y->uses)
                              : strcmp(y->name, x->name);
}

static void list_spellings(const convae_dataset *dataset, struct spelling *spellings)
{
    for (size_t i = 0; i < dataset->class_name_count; i++)
        spellings[i] = (struct spelling){dataset->class_names[i], i, 0};
    for (size_t i = 0; i < dataset->count; i++) {
        if (dataset->labels[i] >= 0)
            spellings[dataset->labels[i]].uses++;
    }
    qsort(spellings, dataset->class_name_count, sizeof *spellings, compare_spellings);
}

/* Gives each label its class's name. Returns a spelling like the one before it, or NULL. */
static const struct spelling *choose_names(const struct spelling *spellings, size_t count,
                                           const char **chosen)
{
    const struct spelling *first = spellings, *twin = nullptr;
    for (const struct spelling *at = spellings; at < spellings + count; at++) {
        if (letter_case_order(at->name, first->name) != 0)
            first = at;
        else if (at > first && (!twin || letter_case_matters(at->name)))
            twin = at;
        chosen[at->label] = first->name;
    }
    return twin;
}

static void rename_classes(struct store *store, convae_dataset *dataset, const char *const *chosen)
{
    const char **names = store->class_names;
    for (size_t i = 0; i < dataset->class_name_count; i++)
        names[i] = chosen[i];
    dataset->class_name_count = strings_sort_distinct(names, dataset->class_name_count);
    for (size_t i = 0; i < dataset->count; i++) {
        if (dataset->labels[i] >= 0)
            dataset->labels[i] =
                (int32_t)strings_find(names, dataset->class_name_count, chosen[dataset->labels[i]]);
    }
}

static void merge(struct store *store, convae_dataset *dataset, struct spelling *spellings,
                  const char **chosen)
{
    list_spellings(dataset, spellings);
    const struct spelling *twin = choose_names(spellings, dataset->class_name_count, chosen);
    if (!twin)
        return;
    const bool matters = letter_case_matters(twin->name);
    if (!matters)
        rename_classes(store, dataset, chosen);
    context_log(store->context, "%s: \"%s\" and \"%s\" differ only in letter case; %s",
                store->labels_path ? store->labels_path : store->name,
                utf8_quote_all(twin[-1].name).text, utf8_quote_all(twin->name).text,
                matters ? "as they are lone letters, all such labels are different classes"
                        : "such labels are one class, though a reader keeps them as they are");
}

convae_status letter_case_merge(struct store *store, convae_dataset *dataset)
{
    const size_t count = dataset->class_name_count;
    struct spelling *spellings = memory_new_raw(store->context, count, sizeof *spellings);
    const char **chosen = memory_new_raw(store->context, count, sizeof *chosen);
    const convae_status status = spellings && chosen ? CONVAE_OK : CONVAE_ERROR_MEMORY;
    if (status == CONVAE_OK)
        merge(store, dataset, spellings, chosen);
    memory_free(store->context, spellings);
    memory_free(store->context, (void *)chosen);
    return status;
}
