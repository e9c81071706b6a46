/* From a path to a data set: which reader reads it, and which other files belong to it. */
#include "core/context.h"
#include "core/sized.h"
#include "data/array_file.h"
#include "data/cifar.h"
#include "data/folder.h"
#include "data/handle.h"
#include "data/images.h"
#include "data/pairing.h"
#include "data/pixel_sheet.h"

struct request {
    convae_context *context;
    convae_split split;
    const convae_dataset *inputs; /* Those whose targets are read, or NULL. */
    bool finds_labels;
    const char *labels; /* A file of them, or NULL. */
    struct shrinking shrinking;
    struct share share;
};

/* Replaces `*dataset` with itself and one more batch. */
static convae_status append_batch(const char *path, struct share share, convae_dataset **dataset)
{
    convae_dataset *before = *dataset;
    convae_dataset *batch;
    TRY(cifar_read(before->context, path, share_after(share, before->count), &batch));
    const convae_status status = convae_dataset_join(before, batch, dataset);
    convae_dataset_free(batch);
    if (status == CONVAE_OK)
        convae_dataset_free(before);
    return status;
}

static convae_status append_later_batches(const struct folder *folder, struct naming last,
                                          struct share share, convae_dataset **dataset)
{
    for (const struct found_file *next; (next = folder_next_batch(folder, last));) {
        if (next->naming.batch != last.batch + 1)
            context_log(folder->context, "there is no batch %u before %s", last.batch + 1,
                        next->path);
        TRY(append_batch(next->path, share, dataset));
        last = next->naming;
    }
    return CONVAE_OK;
}

/* These leave whatever they have made in `*dataset`, even when they fail. */
static convae_status read_listed(const struct request *request, const struct folder *folder,
                                 const char *path, struct naming naming, convae_dataset **dataset)
{
    if (naming.format == FORMAT_CIFAR) {
        TRY(cifar_read(request->context, path, request->share, dataset));
        return append_later_batches(folder, naming, request->share, dataset);
    }
    TRY(array_read_samples(request->context, path, request->inputs != nullptr, request->share,
                           dataset));
    const struct found_file *labels = folder_find_labels(folder, naming);
    return labels && request->finds_labels ? array_read_labels(labels->path, *dataset) : CONVAE_OK;
}

static convae_status read_arrays(const struct request *request, struct folder *folder,
                                 const char *path, convae_dataset **dataset)
{
    if (path_is_folder(path)) {
        const struct found_file *samples;
        TRY(folder_find_samples(folder, path, request->split, &samples));
        return read_listed(request, folder, samples->path, samples->naming, dataset);
    }
    /* What lies beside a .npy file may be anything, such as outputs saved as y.npy. */
    const struct naming naming = path_naming(path);
    if (naming.format == FORMAT_IDX && request->finds_labels)
        TRY(folder_list_beside(folder, path));
    return read_listed(request, folder, path, naming, dataset);
}

static bool names_sheet(const char *labels)
{
    const enum data_format format = labels ? path_naming(labels).format : FORMAT_NONE;
    return labels && format != FORMAT_IDX && format != FORMAT_NPY;
}

/* Pictures may lie beside arrays, and outputs beside images. Only images have labels in a sheet. */
static convae_status list_and_read(const struct request *request, struct folder *folder,
                                   struct image_list *images, const char *path,
                                   convae_dataset **dataset)
{
    const bool is_folder = path_is_folder(path);
    const char *sheet = names_sheet(request->labels) ? request->labels : nullptr;
    if (is_folder)
        TRY(folder_list(folder, path));
    if (is_folder ? !folder->files || sheet : path_is_image(path))
        TRY(image_list_fill(images, path, request->split));
    if (request->inputs)
        TRY(pairing_order_targets(request->inputs, images));
    struct sheet_path table;
    if (images->count > 0)
        TRY(images_read(request->context, path, images,
                        (struct image_request){sheet, request->finds_labels, request->shrinking,
                                               request->share},
                        dataset));
    else if (!folder->files && pixel_sheet_find(path, request->split, &table))
        TRY(pixel_sheet_read(request->context, table.path, request->share, dataset));
    else
        TRY(read_arrays(request, folder, path, dataset));
    if (!request->labels || (sheet && images->count > 0))
        return CONVAE_OK;
    dataset_forget_texts(*dataset);
    return array_read_labels(request->labels, *dataset);
}

static convae_status read_path(const struct request *request, const char *path,
                               convae_dataset **dataset)
{
    struct folder folder = {.context = request->context};
    struct image_list images = {.context = request->context};
    const convae_status status = list_and_read(request, &folder, &images, path, dataset);
    image_list_free(&images);
    folder_free(&folder);
    return status;
}

static struct share share_of(const convae_dataset_options *options)
{
    return options->shares > 0 ? (struct share){options->share, options->shares} : WHOLE_SHARE;
}

static struct shrinking shrinking_of(const convae_dataset_options *options)
{
    if (options->network)
        return shrinking_for_inputs(options->network);
    return (struct shrinking){.least_side = options->targets ? 0 : options->least_side};
}

static convae_status pair_with_targets(const convae_dataset *inputs,
                                       const convae_dataset_options *options,
                                       convae_dataset **paired)
{
    const struct request request = {inputs->context, options->split, .inputs = inputs,
                                    .shrinking = options->network
                                                     ? shrinking_for_targets(options->network)
                                                     : (struct shrinking){},
                                    .share = share_of(options)};
    convae_dataset *targets = nullptr;
    convae_status status = read_path(&request, options->targets, &targets);
    if (status == CONVAE_OK)
        status = convae_dataset_with_targets(inputs, targets, paired);
    convae_dataset_free(targets);
    return status;
}

/* Numbers and labels every sample, though only those of the share have their values. */
static convae_status open_whole(convae_context *context, const char *path,
                                const convae_dataset_options *options, convae_dataset **dataset)
{
    const struct request request = {context,
                                    options->split,
                                    .finds_labels = !options->labels && !options->targets,
                                    .labels = options->labels,
                                    .shrinking = shrinking_of(options),
                                    .share = share_of(options)};
    convae_dataset *inputs = nullptr;
    convae_status status = read_path(&request, path, &inputs);
    if (status != CONVAE_OK || !options->targets)
        return dataset_hand_over(status, inputs, dataset);
    status = pair_with_targets(inputs, options, dataset);
    convae_dataset_free(inputs);
    return status;
}

convae_status convae_dataset_open(convae_context *context, const char *path,
                                  const convae_dataset_options *options, convae_dataset **dataset)
{
    REQUIRE(context);
    REQUIRE(path);
    REQUIRE(dataset);
    convae_dataset_options ours;
    TRY(sized_read(&ours, sizeof ours, options));
    if (ours.split > CONVAE_SPLIT_TEST)
        return FAIL(CONVAE_ERROR_ARGUMENT, "%s: %u is not a convae_split", __func__, ours.split);
    if (ours.share >= share_of(&ours).step)
        return FAIL(CONVAE_ERROR_ARGUMENT, "%s: there is no share %u (from 0) among %u", __func__,
                    ours.share, share_of(&ours).step);
    if (ours.shares <= 1)
        return open_whole(context, path, &ours, dataset);

    convae_dataset *whole;
    TRY(open_whole(context, path, &ours, &whole));
    const convae_status status = dataset_of_share(whole, share_of(&ours), dataset);
    convae_dataset_free(whole);
    return status;
}
