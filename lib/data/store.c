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

void store_put_image(struct store *store, size_t index, struct sample image)
{
    store->images[index] = image;
    store->shape = store->images[0].shape;
    store->mixed |= !shape_equal(image.shape, store->shape);
    store->most_pixels = size_max(store->most_pixels, shape_pixels(image.shape));
}

convae_status store_allocate(struct store *store)
{
    store->memory = memory_new_raw(store->context, store->count, store->stride);
    store->values = store->memory;
    return file_locate(store->name, store->memory ? CONVAE_OK : CONVAE_ERROR_MEMORY);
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
    for (size_t i = 0; store->images && !store->lender && i < store->count; i++)
        memory_free(context, (void *)store->images[i].values);
    convae_dataset_free(store->lender);
    memory_free(context, store->images);
    memory_free(context, store->files);
    memory_free(context, store->texts);
    memory_free(context, store->memory);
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
    for (size_t index = 0; index < store->count; index++) {
        if (!floats_are_finite(store_sample(store, index).values, shape_values(store->shape)))
            return FAIL(CONVAE_ERROR_FORMAT, "%s: sample %zu (from 0) holds NaN or infinity",
                        store->name, index);
    }
    return CONVAE_OK;
}
