/* A data set is samples, with labels, targets or neither. base.h has the rules of all calls. */
#ifndef CONVAE_DATASET_H
#define CONVAE_DATASET_H

#include <convae/network.h>

CONVAE_BEGIN_DECLS

typedef struct convae_dataset convae_dataset;

/* Which part to take of a folder that has a train and a test split. */
typedef enum convae_split {
    CONVAE_SPLIT_TRAIN = 0,
    CONVAE_SPLIT_TEST = 1,
} convae_split;

/* Integers are scaled to 0-1 when a batch needs them. Floats are taken as they are. */
typedef enum convae_type {
    CONVAE_TYPE_FLOAT32 = 0,
    CONVAE_TYPE_UINT8 = 1,
    CONVAE_TYPE_UINT16 = 2,
} convae_type;

typedef struct convae_dataset_options {
    uint32_t size;
    uint32_t split;      /* A convae_split. */
    const char *labels;  /* In place of the data's own: an array, or for images a CSV file. */
    const char *targets; /* Data that holds the output wanted for each sample. */
    /*
     * Without a `network`, shrinks large image files as they are read, by a whole factor that
     * leaves sides this long. convae_classifier_train reads those files again, once it has a
     * network.
     */
    uint64_t least_side;
    /*
     * For one of several processes: keeps the samples whose index % shares == share, and holds no
     * others. The classes and their names are still the whole set's. Default: one share.
     */
    uint32_t share, shares;
    /*
     * The network that the data is for, or NULL. Image files are then decoded and held no larger
     * than it needs, with the same pixels in training and prediction. Leave it out for a reader
     * that segments strings with a classifier of characters.
     */
    const convae_network *network;
} convae_dataset_options;

typedef struct convae_dataset_info {
    uint32_t size;
    uint32_t type; /* A convae_type. */
    uint64_t samples;
    uint64_t labelled;
    convae_shape shape; /* Of the first sample, as is the type. Images may differ. */
    uint32_t classes;   /* The highest label plus one. */
    uint32_t has_targets;
} convae_dataset_info;

/* Reads an IDX, CIFAR-10, .npy, CSV or image file, or a folder of them. */
CONVAE_API convae_status convae_dataset_open(convae_context *context, const char *path,
                                             const convae_dataset_options *options,
                                             convae_dataset **dataset);

/*
 * Makes a data set on the caller's N, C, H, W `values` of a convae_type, without a copy. They must
 * outlive it and every data set made from it. `labels` may be NULL; it is copied, and -1 in it
 * marks a sample without a label.
 */
CONVAE_API convae_status convae_dataset_wrap(convae_context *context, size_t samples,
                                             const convae_shape *shape, uint32_t type,
                                             const void *values, const int32_t *labels,
                                             convae_dataset **dataset);

/* Data sets made from others share their samples, and may be freed in any order. */
CONVAE_API void convae_dataset_free(convae_dataset *dataset);

/* Nonzero if the samples, targets or labels were read from this file. Do not overwrite it. */
CONVAE_API int convae_dataset_came_from(const convae_dataset *dataset, const char *path);

/* Makes a data set of `inputs`' samples whose wanted outputs are `targets`' samples. */
CONVAE_API convae_status convae_dataset_with_targets(const convae_dataset *inputs,
                                                     const convae_dataset *targets,
                                                     convae_dataset **paired);

/* Makes a data set of the same samples, with a class number or -1 for each in place of any text. */
CONVAE_API convae_status convae_dataset_with_labels(const convae_dataset *dataset,
                                                    const int32_t *labels,
                                                    convae_dataset **labelled);

/* Makes a data set of `images`, labelled with copies of `texts`: UTF-8, or NULL for no label. */
CONVAE_API convae_status convae_dataset_with_texts(const convae_dataset *images,
                                                   const char *const *texts,
                                                   convae_dataset **labelled);

/* Makes a data set of `count` labelled samples, drawn evenly over the classes. */
CONVAE_API convae_status convae_dataset_pick_labelled(const convae_dataset *dataset, size_t count,
                                                      uint64_t seed, convae_dataset **picked);

/*
 * Makes a data set of all samples, in which only those that would be picked keep their labels.
 * With a `count` of 0 none does.
 */
CONVAE_API convae_status convae_dataset_keep_labels(const convae_dataset *dataset, size_t count,
                                                    uint64_t seed, convae_dataset **kept);

/* Makes a data set of the samples of `first`, then those of `second`. */
CONVAE_API convae_status convae_dataset_join(const convae_dataset *first,
                                             const convae_dataset *second, convae_dataset **joined);

/* Fills `info`, whose size the caller has set. */
CONVAE_API convae_status convae_dataset_get_info(const convae_dataset *dataset,
                                                 convae_dataset_info *info);

/* One sample's own shape. */
CONVAE_API convae_status convae_dataset_get_shape(const convae_dataset *dataset, size_t sample,
                                                  convae_shape *shape);

/*
 * A sample's label as it was written, and the name of its file within the folder. Each is NULL if
 * there is none, and otherwise lives as long as the data set.
 */
CONVAE_API const char *convae_dataset_text(const convae_dataset *dataset, size_t sample);
CONVAE_API const char *convae_dataset_file(const convae_dataset *dataset, size_t sample);

/*
 * Fills `batch` with the samples from `first` on, fitted to its shape as they would be to a
 * network's input, and `labels`, unless it is NULL, with their labels.
 */
CONVAE_API convae_status convae_dataset_read(const convae_dataset *dataset, size_t first,
                                             convae_tensor *batch, int32_t *labels);

/* As convae_network_predict, for every sample of a data set. */
CONVAE_API convae_status convae_network_predict_dataset(const convae_network *network,
                                                        const convae_dataset *dataset,
                                                        const char *layer, convae_tensor *outputs);

/*
 * As convae_network_classify, for every sample of a data set. `gaps`, unless it is NULL, takes the
 * gap between each sample's two best outputs, by which to reject it.
 */
CONVAE_API convae_status convae_network_classify_dataset(const convae_network *network,
                                                         const convae_dataset *dataset,
                                                         int32_t *classes, float *confidences,
                                                         float *gaps);

/*
 * Writes a tensor as LIBSVM's text, one sample to a line, with the labels of the data set that it
 * was made from. A sample without a label gets -1, as all do if `labelled` is NULL.
 */
CONVAE_API convae_status convae_tensor_save_libsvm(const convae_tensor *tensor,
                                                   const convae_dataset *labelled,
                                                   const char *path);

/* Writes a float32 .npy file of shape N, C, H, W; N, C * H, W; or N, C * H * W, by `rank`. */
CONVAE_API convae_status convae_tensor_save(const convae_tensor *tensor, uint32_t rank,
                                            const char *path);

CONVAE_END_DECLS

#endif
