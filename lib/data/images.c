/* Making a data set of image files. */
#include "data/images.h"

#include "core/error.h"
#include "core/memory.h"
#include "core/string_list.h"
#include "data/class_folders.h"
#include "data/convert.h"
#include "data/image_file.h"
#include "data/label_sheet.h"
#include "data/studio.h"
#include "net/network.h"

/* The whole path of an image, whose name within its folder is the end of it. */
static const char *path_of(const struct store *store, size_t index)
{
    return store->files[index] - store->folder_bytes;
}

static convae_status read_file(const void *state, const convae_context *context, size_t index,
                               struct sample *image)
{
    const struct store *store = state;
    return image_read(context, path_of(store, index), store->shrinking, image);
}

static convae_status fill_store(struct image_list *list, struct image_request request,
                                struct store *store)
{
    /* A mistake in the labels shows before the time for decoding is spent. */
    if (request.sheet) {
        TRY(store_set_labels_path(store, request.sheet));
        TRY(label_sheet_read(request.sheet, list, &store->texts));
    } else if (request.finds_classes) {
        TRY(class_folders_read(list, &store->texts));
    }
    store->texts_are_folders = !request.sheet;
    store->files = strings_copy(store->context, list->paths, list->count);
    if (!store->files)
        return CONVAE_ERROR_MEMORY;
    for (size_t i = 0; i < list->count; i++)
        store->files[i] += list->folder_bytes;
    store->folder_bytes = list->folder_bytes;
    store->shrinking = request.shrinking;
    store->share = request.share;
    return studio_fill(store, read_file, store);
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

struct fit {
    const convae_dataset *data;
    convae_shape shape;
    struct shrinking shrinking;
};

/* Whether an image that was opened before its size was known may have been shrunk otherwise. */
static bool needs_reading_again(const struct store *store, struct sample image,
                                struct shrinking wanted)
{
    const size_t least = store->shrinking.rows > 0 ? 0 : store->shrinking.least_side;
    return least > 0 && size_min(image.shape.rows, image.shape.columns) >=
                            size_min(least, 2 * wanted.least_side);
}

static convae_status fit_image(const struct fit *fit, const convae_context *context,
                               struct sample image, struct sample *fitted)
{
    /* Means of pixels need more than 8 bits. */
    const bool keeps_type =
        image.type == CONVAE_TYPE_FLOAT32 || shape_equal(image.shape, fit->shape);
    return image_fit(context, image, fit->shape, keeps_type ? image.type : CONVAE_TYPE_UINT16,
                     fitted);
}

static convae_status fit_sample_anew(const void *state, const convae_context *context,
                                     size_t sample, struct sample *fitted)
{
    const struct fit *fit = state;
    const struct sample_address address = fit->data->inputs.addresses[sample];
    const struct store *store = fit->data->inputs.stores[address.store];
    struct sample image;
    TRY(dataset_image(fit->data, sample, &image));
    if (!needs_reading_again(store, image, fit->shrinking))
        return fit_image(fit, context, image, fitted);
    TRY(image_read(context, path_of(store, address.index), fit->shrinking, &image));
    const convae_status status = fit_image(fit, context, image, fitted);
    memory_free(context, (void *)image.values);
    return status;
}

convae_status images_fit(const convae_dataset *data, const convae_network *network,
                         convae_dataset **fitted)
{
    struct store *store;
    TRY(store_new_images(data->context, data->inputs.stores[0]->name, data->count, &store));
    const struct fit fit = {data, network->input, shrinking_for_inputs(network)};
    convae_status status = studio_fill(store, fit_sample_anew, &fit);
    if (status == CONVAE_OK)
        status = dataset_with_labels_of(store, data, fitted);
    store_release(store);
    return status;
}
