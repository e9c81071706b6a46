/* A store holds the samples of one source, in the type that they came in. Data sets share it. */
#ifndef CONVAE_DATA_STORE_H
#define CONVAE_DATA_STORE_H

#include "data/share.h"
#include "data/spill.h"
#include "tensor/shape.h"

#include <convae/dataset.h>
#include <stdatomic.h>

/* The most samples in a data set, and the most classes. */
constexpr size_t SAMPLES_LIMIT = INT32_MAX;
constexpr int CLASSES_LIMIT = 1 << 20;

/* One sample's values, in C, H, W order. */
struct sample {
    const void *values;
    convae_shape shape;
    convae_type type;
    bool is_image; /* Images are resized to fit a network. Arrays never are. */
};

/* How image files shrink as they are read. All zero leaves them whole. */
struct shrinking {
    uint32_t rows, columns; /* That they will be resized to, or 0 if that is not known. */
    size_t least_side;      /* What any coarser step before that must leave of both sides. */
};

struct store {
    atomic_size_t references;
    convae_context *context;
    char *name;        /* The file's path, or other words for messages. */
    char *labels_path; /* NULL, or the file that was read as their labels. */
    size_t count;
    struct share share; /* Those whose values it holds, each at its place in the share. */
    convae_shape shape;
    convae_type type;
    bool holds_images;

    const char *values;
    size_t stride; /* The bytes from one sample to the next. */

    struct holding own;   /* Empty on the caller's values. Images that lie apart have no `bytes`. */
    size_t first_spilled; /* If there is a spill, it has all from this place on. */

    /* Images that lie apart, each of its own size and type, take the place of `values`. */
    struct sample *images;
    size_t most_pixels;     /* Of any of them. */
    bool mixed;             /* They differ in shape. */
    convae_dataset *lender; /* The owner of their values, or NULL if that is the store. */

    const char **files, **texts; /* Each is NULL, or has a string or NULL for every sample. */
    const char **class_names;    /* NULL, or pointers into `class_text` or `texts`. */
    char *class_text;
    bool texts_are_folders;
    size_t folder_bytes;        /* So many before each of `files` begins its whole path. */
    struct shrinking shrinking; /* That they were read with. */
};

static inline size_t type_bytes(convae_type type)
{
    if (type == CONVAE_TYPE_UINT8)
        return sizeof(uint8_t);
    return type == CONVAE_TYPE_UINT16 ? sizeof(uint16_t) : sizeof(float);
}

static inline size_t sample_bytes(struct sample sample)
{
    return shape_values(sample.shape) * type_bytes(sample.type);
}

/* Announces a use of so many bytes of the samples. */
static inline void store_touch(const struct store *store, size_t bytes)
{
    holding_touch(&store->own, bytes);
}

static inline size_t store_places(const struct store *store)
{
    return share_size(store->share, store->count);
}

/* Where to write the values of a sample of the share, after store_allocate. */
static inline void *store_room(const struct store *store, size_t index)
{
    return store->own.bytes + share_place(store->share, index) * store->stride;
}

/* The only way to a sample, so nothing else depends on how a store keeps them. */
static inline struct sample store_sample(const struct store *store, size_t index)
{
    const size_t place = share_place(store->share, index);
    const struct sample sample =
        store->images ? store->images[place]
                      : (struct sample){store->values + place * store->stride, store->shape,
                                        store->type, store->holds_images};
    if (place >= store->first_spilled)
        store_touch(store, sample_bytes(sample));
    return sample;
}

/* Refuses none, or more than the limit. */
convae_status check_sample_count(size_t count);

/* Makes a store of packed samples. The caller may narrow its share, and then gives it `values`. */
convae_status store_new(convae_context *context, const char *name, size_t count, convae_shape shape,
                        convae_type type, struct store **store);

/* Makes a store for images that lie apart. The caller then puts each, from the first on. */
convae_status store_new_images(convae_context *context, const char *name, size_t count,
                               struct store **store);
void store_put_image(struct store *store, size_t place, struct sample image);

/* The same, but takes over the image's values, even if it fails. Read none until the last is in. */
convae_status store_keep_image(struct store *store, size_t place, struct sample image);

/* Gives the store uninitialised memory of its own, as its values. Touch what you write. */
convae_status store_allocate(struct store *store);

convae_status store_set_labels_path(struct store *store, const char *path);

struct store *store_retain(struct store *store);
void store_release(struct store *store);

/* Refuses NaN and infinity, naming the sample. */
convae_status store_check_finite(const struct store *store);

#endif
