/* Labels that are text, and the classes that they stand for. */
#include "core/error.h"
#include "core/memory.h"
#include "core/string_list.h"
#include "core/utf8.h"
#include "data/handle.h"
#include "data/letter_case.h"

#include <stdlib.h>
#include <string.h>

enum {
    NO_NUMBER = -2,
    FOLDER_NUMBERS = 1000,
};

/* The class that a text is the number of, or -1 for no label. Data frames save 7 as 7.0. */
static int32_t as_number(const char *text)
{
    const char *digits = text + (text[0] == '-');
    const char *rest = digits + strspn(digits, "0123456789");
    const bool is_whole =
        rest > digits && (!*rest || (*rest == '.' && !rest[1 + strspn(rest + 1, "0")]));
    const long number = is_whole ? strtol(text, nullptr, 10) : NO_NUMBER;
    return number >= -1 && number < CLASSES_LIMIT ? (int32_t)number : NO_NUMBER;
}

/* A folder such as 2026 or 007 names its class, and does not number it. */
static bool is_mere_name(const char *text, int32_t number)
{
    return number >= FOLDER_NUMBERS || (text[0] == '0' && text[1]);
}

/* With no others, -1 and 1 are the names of two classes, as support vector machines have them. */
static bool are_numbers(const struct store *store)
{
    bool has_minus_one = false, has_others = false;
    for (size_t i = 0; i < store->count; i++) {
        const int32_t number = store->texts[i] ? as_number(store->texts[i]) : 1;
        if (number == NO_NUMBER ||
            (store->texts_are_folders && store->texts[i] && is_mere_name(store->texts[i], number)))
            return false;
        has_minus_one |= number == -1;
        has_others |= abs(number) != 1;
    }
    return has_others || !has_minus_one;
}

static convae_status name_classes(struct store *store, convae_dataset *dataset)
{
    store->class_names =
        memory_copy(store->context, store->texts, store->count * sizeof *store->texts);
    if (!store->class_names)
        return CONVAE_ERROR_MEMORY;
    dataset->class_names = store->class_names;
    dataset->class_name_count = strings_sort_distinct(store->class_names, store->count);
    return CONVAE_OK;
}

static convae_status number_classes(struct store *store, convae_dataset *dataset)
{
    if (!are_numbers(store))
        TRY(name_classes(store, dataset));
    const char *const *names = dataset->class_names;
    for (size_t i = 0; i < store->count; i++) {
        const char *text = store->texts[i];
        if (text)
            dataset->labels[i] = names
                                     ? (int32_t)strings_find(names, dataset->class_name_count, text)
                                     : as_number(text);
    }
    /* A sheet's labels were typed row by row. Folders and a caller's texts mean what they say. */
    const bool are_typed = !store->texts_are_folders && !store->lender;
    return dataset->class_name_count > 1 && are_typed ? letter_case_merge(store, dataset)
                                                      : CONVAE_OK;
}

convae_status dataset_of_texts(struct store *store, convae_dataset **dataset)
{
    convae_dataset *made;
    TRY(dataset_of_store(store, &made));
    return dataset_hand_over(store->texts ? number_classes(store, made) : CONVAE_OK, made, dataset);
}

static convae_status borrow_images(const convae_dataset *dataset, const char *const *texts,
                                   struct store *store)
{
    TRY(dataset_select(dataset, nullptr, dataset->count, &store->lender));
    for (size_t i = 0; i < dataset->count; i++) {
        if (texts[i] && !utf8_is_printable(texts[i]))
            return FAIL(CONVAE_ERROR_ARGUMENT,
                        "text %zu (from 0) is not UTF-8, or holds a control character", i);
        struct sample image;
        TRY(dataset_image(dataset, i, &image));
        store_put_image(store, i, image);
    }
    store->texts = strings_copy(store->context, texts, dataset->count);
    return store->texts ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

convae_status convae_dataset_with_texts(const convae_dataset *images, const char *const *texts,
                                        convae_dataset **labelled)
{
    REQUIRE(images);
    REQUIRE(texts);
    REQUIRE(labelled);
    struct store *store;
    TRY(store_new_images(images->context, images->inputs.stores[0]->name, images->count, &store));
    convae_status status = borrow_images(images, texts, store);
    if (status == CONVAE_OK)
        status = dataset_of_texts(store, labelled);
    store_release(store);
    return status;
}

const char *convae_dataset_text(const convae_dataset *dataset, size_t sample)
{
    if (!dataset || sample >= dataset->count)
        return nullptr;
    const struct sample_address address = dataset->inputs.addresses[sample];
    const struct store *store = dataset->inputs.stores[address.store];
    return store->texts && !address.hides_text ? store->texts[address.index] : nullptr;
}

bool dataset_has_written_text(const convae_dataset *dataset, size_t sample)
{
    return convae_dataset_text(dataset, sample) &&
           !list_store(&dataset->inputs, sample)->texts_are_folders;
}
