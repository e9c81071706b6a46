/* Fitting a stored sample to the shape that a network wants. */
#ifndef CONVAE_DATA_FIT_H
#define CONVAE_DATA_FIT_H

#include "data/handle.h"
#include "kernels/image.h"
#include "kernels/kernels.h"
#include "net/network.h"

/* What red, green and blue add to grey, by Rec. 601. */
constexpr float LUMA[] = {0.299F, 0.587F, 0.114F};

/* For each pixel of a distorted image, where it lies in the undistorted one. */
struct movement {
    struct linear_map row, column;
};

/* Refuses samples that cannot take `form`. `role` names what has it: "the network's input". */
convae_status fit_check(const struct sample_list *samples, struct image_form form,
                        const char *role);

/* The floats of scratch that fit_sample needs for any of the samples, and for one. */
size_t fit_scratch(const struct sample_list *samples, convae_shape shape);
size_t fit_sample_scratch(struct sample sample, convae_shape shape);

/* One channel of a sample. */
struct sample sample_plane(struct sample sample, size_t channel);

/* Scales integers to 0-1, and copies floats. */
void sample_to_floats(const struct kernels *kernels, struct sample sample, float *to);

struct fitting {
    const struct kernels *kernels;
    convae_shape shape;
    const struct movement *movement; /* NULL for none. */
    float *scratch;
};

/* Writes a sample that fit_check has passed, in C, H, W order. */
void fit_sample(const struct fitting *fitting, struct sample sample, float *planes);

#endif
