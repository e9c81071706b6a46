/* How far images can shrink, and shrinking them. */
#include "data/shrink.h"

#include "core/memory.h"
#include "data/fit.h"
#include "data/raster.h"
#include "net/network.h"

#include <string.h>

enum {
    /* With so many pixels along each wanted one, shrinking twice is close to shrinking once. */
    PIXELS_PER_WANTED = 3
};

static struct shrinking shrinking_to(const convae_network *network, convae_shape shape)
{
    /* The other jobs cut images up, or scale them, in ways of their own. */
    const bool resizes = !network->job || strcmp(network->job, "classifier") == 0;
    if (!resizes || shape_pixels(shape) == 1)
        return (struct shrinking){};
    return (struct shrinking){shape.rows, shape.columns,
                              PIXELS_PER_WANTED * size_max(shape.rows, shape.columns)};
}

struct shrinking shrinking_for_inputs(const convae_network *network)
{
    /* An image may be its own target, and is then wanted at the output's size as well. */
    const convae_shape input = network_input_form(network).shape;
    const convae_shape output = network_output_form(network).shape;
    const bool has_one_size = shape_pixels(output) == 1 || shape_same_size(output, input);
    return has_one_size ? shrinking_to(network, input) : (struct shrinking){};
}

struct shrinking shrinking_for_targets(const convae_network *network)
{
    return shrinking_to(network, network_output_form(network).shape);
}

/* The shape and type to hold. At its last size an image takes 16 bits, which keep the means. */
static struct sample shrunk_form(struct shrinking shrinking, struct sample image)
{
    struct sample shrunk = image;
    const size_t side = size_min(image.shape.rows, image.shape.columns);
    if (shrinking.rows > 0) {
        shrunk.shape = (convae_shape){image.shape.channels, shrinking.rows, shrinking.columns};
        shrunk.type = CONVAE_TYPE_UINT16;
    } else if (shrinking.least_side > 0 && side > shrinking.least_side) {
        shrunk.shape.rows /= (uint32_t)(side / shrinking.least_side);
        shrunk.shape.columns /= (uint32_t)(side / shrinking.least_side);
    }
    return shrunk;
}

static void shrink_planes(const struct kernels *kernels, struct sample image,
                          struct overhang overhang, float *scratch, const struct raster *shrunk)
{
    const size_t pixels = shape_pixels(shrunk->shape);
    for (size_t channel = 0; channel < image.shape.channels; channel++) {
        sample_to_floats(kernels, sample_plane(image, channel), scratch);
        resize_inside(kernels, image.shape, overhang, shrunk->shape, scratch,
                      scratch + shape_pixels(image.shape));
        for (size_t i = 0; i < pixels; i++)
            raster_put_share(shrunk, channel * pixels + i, scratch[i]);
    }
}

convae_status image_shrink(const convae_context *context, struct shrinking shrinking,
                           struct overhang overhang, struct sample *image)
{
    const struct sample whole = *image, shrunk = shrunk_form(shrinking, whole);
    if (sample_bytes(shrunk) >= sample_bytes(whole))
        return CONVAE_OK;
    float *scratch = memory_new_raw(context, 2 * shape_pixels(whole.shape), sizeof *scratch);
    void *values = scratch ? memory_new_raw(context, sample_bytes(shrunk), 1) : nullptr;
    if (values)
        shrink_planes(kernels_for(context), whole, overhang, scratch,
                      &(struct raster){shrunk.shape, shrunk.type, .pixels = values});
    memory_free(context, scratch);
    memory_free(context, (void *)whole.values);
    *image = shrunk;
    image->values = values;
    return values ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}
