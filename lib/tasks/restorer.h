/*
 * A restorer is a fully convolutional auto-encoder with skips, which learns on patches to undo some
 * damage. The denoiser and the inspector are restorers.
 */
#ifndef CONVAE_TASKS_RESTORER_H
#define CONVAE_TASKS_RESTORER_H

#include "core/random.h"
#include "data/store.h"
#include "tasks/design.h"

struct unet {
    size_t depth;              /* How often the image is halved. */
    size_t half_size_blocks;   /* On each way. Smaller sizes have one. */
    bool has_full_size_layers; /* Besides the first and the last. */
};

/* Appends the layers after the input. */
void restorer_describe(const struct unet *unet, uint32_t channels, uint32_t maps,
                       struct text *text);

/* A square patch of `side`, or less if the usual image is smaller. */
convae_shape restorer_patch(convae_shape usual, uint32_t side, size_t depth);

/* Makes a new network change nothing at first, on inputs that it scales about `middle`. */
void restorer_start(convae_network *network, float middle, float scale);

/* Refuses a network that is not of this job, or does not give an image like its input. */
convae_status restorer_check(const convae_network *network, const char *job);

/* Refuses a tensor that is not one image of `shape`. */
convae_status restorer_check_tensor(const convae_tensor *tensor, convae_shape shape);

struct damage {
    /* Spoils a copy of a clean channels-last patch. NULL if the data has inputs and targets. */
    void (*spoil)(const struct damage *damage, const struct kernels *kernels, struct random *random,
                  convae_shape shape, const float *clean, float *spoiled);
    float amount;
    bool transposes; /* The images are as likely on their side. */
    size_t margin;   /* Pixels this near a cut teach nothing, so that padding means a true edge. */
    uint64_t easing_step; /* As an exercise's. */
};

/* `held_out` may be NULL. */
convae_status restorer_train(convae_network *network, const convae_dataset *data,
                             const convae_dataset *held_out, const struct damage *damage,
                             const struct terms *terms);

/* Takes `count` channels-last pixels of the result, from pixel number `first` of the image on. */
typedef void pixel_sink(void *state, size_t first, size_t count, const float *values);

/* A tile's pixels are right if they lie `halo` from its cuts, and it starts at a whole `unit`. */
struct reach {
    size_t unit, halo;
};

struct resized {
    convae_network *network; /* A copy whose input is a tile. */
    struct reach reach;      /* The original's, by which that tile was cut. */
};

/* For images of this shape. Free the copy afterwards, even if this fails. */
convae_status restorer_resize(const convae_network *network, convae_shape image,
                              struct resized *resized);

/*
 * Restores an image in tiles that give what one pass over all of it would. Only the first run of a
 * copy can fail, and before it has given any pixel.
 */
convae_status restorer_run(const struct resized *resized, struct sample image, pixel_sink *sink,
                           void *state);

#endif
