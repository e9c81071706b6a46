/* Making a data set of image files. */
#include "data/images.h"

#include "core/error.h"
#include "core/memory.h"
#include "core/string_list.h"
#include "data/class_folders.h"
#include "data/convert.h"
#include "data/image_file.h"
#include "data/label_sheet.h"

/* Shrinking by a whole factor hardly changes what a later, greater shrinking gives. */
static convae_status read_shrunk(const convae_context *context, const char *path, size_t least_side,
                                 struct sample *image)
{
    TRY(image_read(context, path, image));
    const struct sample whole = *image;
    const size_t side = size_min(whole.shape.rows, whole.shape.columns);
    const uint32_t factor = least_side > 0 ? (uint32_t)(side / least_side) : 0;
    if (factor < 2)
        return CONVAE_OK;
    const convae_shape shape = {whole.shape.channels, whole.shape.rows / factor,
                                whole.shape.columns / factor};
    const convae_status status = image_fit(context, whole, shape, whole.type, image);
    memory_free(context, (void *)whole.values);
    return status;
}

static convae_status fill_store(struct image_list *list, struct image_request request,
                                struct store *store)
{
    /* A mistake in the labels shows before the time for decoding is spent. */
    if (request.sheet)
        TRY(label_sheet_read(request.sheet, list, &store->texts));
    else if (request.finds_classes)
        TRY(class_folders_read(list, &store->texts));
    store->texts_are_folders = !request.sheet;
    store->files = strings_copy(store->context, list->paths, list->count);
    if (!store->files)
        return CONVAE_ERROR_MEMORY;
    for (size_t i = 0; i < list->count; i++)
        store->files[i] += list->folder_bytes;
    store->share = request.share;
    for (size_t place = 0; place < store_places(store); place++) {
        const char *path = list->paths[share_sample(store->share, place)];
        struct sample image;
        TRY(read_shrunk(store->context, path, request.least_side, &image));
        TRY(store_keep_image(store, place, image));
    }
    return CONVAE_OK;
}

convae_status images_read(convae_context *context, const char *path, struct image_list *list,
                          struct image_request request, convae_dataset **dataset)
{
    struct store *store;
    TRY(store_new_images(context, path, list->count, &store));
    convae_status status = fill_store(list, request, store);
    if (status == CONVAE_OK)
        status = dataset_of_texts(store, dataset);
    store_release(store);
    return status;
}
