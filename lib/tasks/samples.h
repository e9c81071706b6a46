/* Showing samples as a network is given them. */
#ifndef CONVAE_TASKS_SAMPLES_H
#define CONVAE_TASKS_SAMPLES_H

#include "net/network.h"
#include "tasks/picture.h"

#include <convae/dataset.h>

enum {
    SAMPLE_GAP = 4,               /* Pixels between tiles. */
    SAMPLES_SHEET_COLUMNS = 1000, /* What a sheet is kept towards. */
};

/* Some of a data set's samples, fitted to a network's input but not preprocessed. */
struct shown_samples {
    convae_dataset *data;
    convae_tensor *inputs;
    size_t count;
    struct tile look; /* How to paint each, but for its values. */
    size_t zoom;
};

/* Reads all samples in C, H, W order. Free the tensor even if this fails. */
convae_status samples_read_planes(const convae_dataset *data, struct image_form form,
                                  convae_tensor **planes);

/* Replaces a tensor of channels-last images with one of `shape`. */
convae_status tensor_to_planes(convae_tensor **tensor, convae_shape shape);

/* Takes the listed samples, or the first if `list` is NULL. Release them even if this fails. */
convae_status shown_samples_init(struct shown_samples *shown, const convae_network *network,
                                 const convae_dataset *data, const uint32_t *list, size_t count);
void shown_samples_release(struct shown_samples *shown);

/* The pixels that one takes, with the gap after it. */
size_t shown_rows(const struct shown_samples *shown);
size_t shown_columns(const struct shown_samples *shown);

/* Paints one sample of the inputs, or of another tensor of as many values. */
void shown_samples_put(const struct shown_samples *shown, const convae_tensor *tensor,
                       size_t sample, const struct picture *picture, struct place corner);

#endif
