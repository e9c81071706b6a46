/* Making a data set of image files. */
#include "data/images.h"

#include "core/error.h"
#include "core/memory.h"
#include "core/string_list.h"
#include "data/handle.h"
#include "data/image_file.h"
#include "data/label_sheet.h"

static convae_status fill_store(struct image_list *list, const char *labels, struct store *store)
{
    /* A mistake in the labels shows before the time for decoding is spent. */
    if (labels)
        TRY(label_sheet_read(labels, list, &store->texts));
    store->files = strings_copy(store->context, list->paths, list->count);
    if (!store->files)
        return CONVAE_ERROR_MEMORY;
    for (size_t i = 0; i < list->count; i++) {
        struct sample image;
        TRY(image_read(store->context, list->paths[i], &image));
        store_put_image(store, i, image);
        store->files[i] += list->folder_bytes;
    }
    return CONVAE_OK;
}

convae_status images_read(convae_context *context, const char *path, struct image_list *list,
                          const char *labels, convae_dataset **dataset)
{
    struct store *store;
    TRY(store_new_images(context, path, list->count, &store));
    convae_status status = fill_store(list, labels, store);
    if (status == CONVAE_OK)
        status = dataset_of_texts(store, dataset);
    store_release(store);
    return status;
}
