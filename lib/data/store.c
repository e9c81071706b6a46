/* The life of a store. */
#include "data/store.h"

#include "core/context.h"
#include "core/file.h"
#include "core/floats.h"
#include "core/memory.h"

#include <string.h>

convae_status check_sample_count(size_t count)
{
    if (count == 0)
        return FAIL(CONVAE_ERROR_ARGUMENT, "there are no samples");
    if (count > SAMPLES_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "%zu samples are more than the limit of %zu", count,
                    SAMPLES_LIMIT);
    return CONVAE_OK;
}

convae_status store_new(convae_context *context, const char *name, size_t count, convae_shape shape,
                        convae_type type, struct store **store)
{
    TRY(file_locate(name, check_sample_count(count)));
    TRY(file_locate(name, shape_check(shape)));
    struct store *made = memory_new(context, 1, sizeof *made);
    if (!made)
        return CONVAE_ERROR_MEMORY;
    *made = (struct store){
        .references = 1,
        .context = context_retain(context),
        .name = memory_copy(context, name, strlen(name)),
        .count = count,
        .share = WHOLE_SHARE,
        .shape = shape,
        .type = type,
        .stride = shape_values(shape) * type_bytes(type),
    };
    if (!made->name) {
        store_release(made);
        return CONVAE_ERROR_MEMORY;
    }
    *store = made;
    return CONVAE_OK;
}

convae_status store_new_images(convae_context *context, const char *name, size_t count,
                               struct store **store)
{
    TRY(store_new(context, name, count, (convae_shape){1, 1, 1}, CONVAE_TYPE_UINT8, store));
    (*store)->images = memory_new(context, count, sizeof(struct sample));
    if ((*store)->images)
        return CONVAE_OK;
    store_release(*store);
    return CONVAE_ERROR_MEMORY;
}

void store_put_image(struct store *store, size_t place, struct sample image)
{
    store->images[place] = image;
    store->shape = store->images[0].shape;
    store->mixed |= !shape_equal(image.shape, store->shape);
    store->most_pixels = size_max(store->most_pixels, shape_pixels(image.shape));
}

static convae_status find_spilled_images(struct store *store)
{
    TRY(spill_map(store->own.spill));
    const char *values = store->own.spill->map;
    for (size_t i = store->first_spilled; i < store_places(store); i++) {
        store->images[i].values = values;
        values += round_up(sample_bytes(store->images[i]), LINE_BYTES);
    }
    return CONVAE_OK;
}

static convae_status spill_image(struct store *store, size_t place, struct sample image)
{
    if (!store->own.spill) {
        store->first_spilled = place;
        TRY(spill_new(store->context, &store->own.spill));
    }
    TRY(spill_append(store->own.spill, image.values, sample_bytes(image)));
    image.values = nullptr;
    store_put_image(store, place, image);
    return place + 1 == store_places(store) ? find_spilled_images(store) : CONVAE_OK;
}

convae_status store_keep_image(struct store *store, size_t place, struct sample image)
{
    if (!store->own.spill && samples_claim(store->context, sample_bytes(image))) {
        store->own.claimed += sample_bytes(image);
        store_put_image(store, place, image);
        return CONVAE_OK;
    }
    const convae_status status = spill_image(store, place, image);
    memory_free(store->context, (void *)image.values);
    return status;
}

convae_status store_allocate(struct store *store)
{
    const size_t bytes = size_mul(store_places(store), store->stride);
    TRY(file_locate(store->name, holding_allocate(store->context, bytes, &store->own)));
    store->values = store->own.bytes;
    return CONVAE_OK;
}

convae_status store_set_labels_path(struct store *store, const char *path)
{
    memory_free(store->context, store->labels_path);
    store->labels_path = memory_copy(store->context, path, strlen(path));
    return store->labels_path ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

struct store *store_retain(struct store *store)
{
    atomic_fetch_add(&store->references, 1);
    return store;
}

void store_release(struct store *store)
{
    if (!store || atomic_fetch_sub(&store->references, 1) > 1)
        return;
    convae_context *context = store->context;
    const size_t in_memory = store->own.spill ? store->first_spilled : store->count;
    for (size_t i = 0; store->images && !store->lender && i < in_memory; i++)
        memory_free(context, (void *)store->images[i].values);
    convae_dataset_free(store->lender);
    memory_free(context, store->images);
    memory_free(context, store->files);
    memory_free(context, store->texts);
    holding_release(context, &store->own);
    memory_free(context, store->class_names);
    memory_free(context, store->class_text);
    memory_free(context, store->name);
    memory_free(context, store->labels_path);
    memory_free(context, store);
    convae_context_free(context);
}

convae_status store_check_finite(const struct store *store)
{
    if (store->type != CONVAE_TYPE_FLOAT32)
        return CONVAE_OK;
    for (size_t index = store->share.first; index < store->count; index += store->share.step) {
        if (!floats_are_finite(store_sample(store, index).values, shape_values(store->shape)))
            return FAIL(CONVAE_ERROR_FORMAT, "%s: sample %zu (from 0) holds NaN or infinity",
                        store->name, index);
    }
    return CONVAE_OK;
}
