/* Cleaning images with a denoiser, and measuring how well. */
#include "tasks/denoiser.h"

#include "core/memory.h"
#include "core/sized.h"
#include "data/convert.h"
#include "data/fit.h"
#include "data/raster.h"
#include "kernels/noise.h"
#include "tasks/patch.h"
#include "tasks/picture.h"
#include "tasks/restorer.h"
#include "tensor/tensor.h"

#include <math.h>

enum {
    SURVEYED_VALUES = 1 << 16
};

/* Not even the strongest noise takes a value this far beyond black and white. */
constexpr float NOISY_SLACK = 8;

struct levels levels_of(struct sample image)
{
    const size_t count = shape_values(image.shape), step = (count / SURVEYED_VALUES) | 1;
    struct levels levels = {INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i += step) {
        const float value = sample_value(image, i);
        levels.lowest = value < levels.lowest ? value : levels.lowest;
        levels.highest = value > levels.highest ? value : levels.highest;
    }
    return levels;
}

convae_status levels_check(struct levels levels, float slack)
{
    if (levels.lowest < -slack || levels.highest > 1 + slack)
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "its values go from %g to %g, but a denoiser takes 0 for black and 1 for "
                    "white: scale them to that",
                    (double)levels.lowest, (double)levels.highest);
    return CONVAE_OK;
}

/* Where cleaned values go: planes of floats, or a raster. */
struct canvas {
    convae_shape shape;
    float *planes;
    struct raster raster;

    size_t first_channel, channels; /* Those of the image that are in hand. */
    size_t given;                   /* The network's channels. */
};

/* A colour network's three answers for a grey image become one. */
static void paint(void *state, size_t first, size_t count, const float *values)
{
    const struct canvas *canvas = state;
    for (size_t pixel = first; pixel < first + count; pixel++, values += canvas->given) {
        for (size_t i = 0; i < canvas->channels; i++) {
            const size_t channel = canvas->first_channel + i;
            const float value = canvas->given > canvas->channels
                                    ? (values[0] + values[1] + values[2]) / 3
                                    : values[i];
            if (canvas->planes)
                canvas->planes[channel * shape_pixels(canvas->shape) + pixel] = value;
            else
                raster_put_share(&canvas->raster, pixel * canvas->shape.channels + channel, value);
        }
    }
}

/* A grey network cleans a colour image one channel at a time. */
static convae_status clean(const convae_network *denoiser, struct sample image,
                           struct canvas canvas)
{
    if (image.type == CONVAE_TYPE_FLOAT32)
        TRY(levels_check(levels_of(image), NOISY_SLACK));
    canvas.shape = image.shape;
    canvas.given = denoiser->input.channels;
    canvas.channels = size_min(image.shape.channels, canvas.given);
    struct resized resized;
    convae_status status = restorer_resize(denoiser, image.shape, &resized);
    while (status == CONVAE_OK && canvas.first_channel < image.shape.channels) {
        const struct sample part =
            canvas.channels == 1 ? sample_plane(image, canvas.first_channel) : image;
        status = restorer_run(&resized, part, paint, &canvas);
        canvas.first_channel += canvas.channels;
    }
    convae_network_free(resized.network);
    return status;
}

convae_status convae_denoiser_clean(const convae_network *denoiser, const convae_dataset *data,
                                    size_t sample, convae_tensor *cleaned)
{
    REQUIRE(denoiser);
    REQUIRE(data);
    REQUIRE(cleaned);
    struct sample image;
    TRY(restorer_check(denoiser, DENOISER_JOB));
    TRY(dataset_image(data, sample, &image));
    TRY(restorer_check_tensor(cleaned, image.shape));
    if (cleaned->values == image.values)
        return FAIL(CONVAE_ERROR_ARGUMENT, "an image cannot be cleaned in its own memory");
    return clean(denoiser, image, (struct canvas){.planes = cleaned->values});
}

convae_status convae_denoiser_draw(const convae_network *denoiser, const convae_dataset *data,
                                   size_t sample, const char *path)
{
    REQUIRE(denoiser);
    REQUIRE(data);
    REQUIRE(path);
    struct sample image;
    TRY(restorer_check(denoiser, DENOISER_JOB));
    TRY(dataset_image(data, sample, &image));
    const bool is_deep = image.type != CONVAE_TYPE_UINT8;
    const struct picture picture = {
        image.shape, memory_new_raw(denoiser->context, shape_values(image.shape), 1 + is_deep),
        is_deep};
    if (!picture.pixels)
        return CONVAE_ERROR_MEMORY;
    const struct raster raster = {.type = is_deep ? CONVAE_TYPE_UINT16 : CONVAE_TYPE_UINT8,
                                  .pixels = picture.pixels};
    convae_status status = clean(denoiser, image, (struct canvas){.raster = raster});
    if (status == CONVAE_OK)
        status = picture_save(denoiser->context, &picture, (struct destination){.path = path});
    memory_free(denoiser->context, picture.pixels);
    return status;
}

convae_status denoiser_try(const convae_network *denoiser, const convae_dataset *data,
                           size_t sample, const convae_denoiser_options *options,
                           struct trial_images *images)
{
    const convae_context *context = denoiser->context;
    *images = (struct trial_images){};
    TRY(dataset_image(data, sample, &images->clean));
    const convae_shape shape = images->clean.shape;
    TRY(image_fit(context, images->clean, shape, CONVAE_TYPE_FLOAT32, &images->noisy));
    float *noisy = (float *)images->noisy.values;
    if (options->noise > 0) {
        const struct noise noise = {random_derive(options->seed, sample),
                                    .amount = (float)(options->noise / UINT8_MAX)};
        kernels_for(context)->noise->add_gaussian(&noise, noisy, shape_values(shape), noisy);
    } else if (data->targets.store_count > 0) {
        images->clean = list_sample(&data->targets, sample);
    }
    float *cleaned = memory_new_raw(context, shape_values(shape), sizeof *cleaned);
    images->cleaned = (struct sample){cleaned, shape, CONVAE_TYPE_FLOAT32, true};
    return cleaned ? clean(denoiser, images->noisy, (struct canvas){.planes = cleaned})
                   : CONVAE_ERROR_MEMORY;
}

void trial_images_release(const convae_context *context, const struct trial_images *images)
{
    memory_free(context, (void *)images->noisy.values);
    memory_free(context, (void *)images->cleaned.values);
}

static double mean_squared_error(struct sample image, struct sample truth, bool clips)
{
    double sum = 0;
    for (size_t i = 0; i < shape_values(truth.shape); i++) {
        const float value = sample_value(image, i);
        const double error = (clips ? fminf(fmaxf(value, 0), 1) : value) - sample_value(truth, i);
        sum += error * error;
    }
    return sum / (double)shape_values(truth.shape);
}

/* An image that is right to the bit counts as 100 dB, so that a mean stays finite. */
static double decibels(double error)
{
    return -10 * log10(fmax(error, 1e-10));
}

convae_status convae_denoiser_evaluate(const convae_network *denoiser, const convae_dataset *data,
                                       const convae_denoiser_options *options,
                                       convae_denoiser_evaluation *evaluation)
{
    REQUIRE(denoiser);
    REQUIRE(data);
    REQUIRE(evaluation);
    convae_denoiser_options ours;
    TRY(restorer_check(denoiser, DENOISER_JOB));
    TRY(denoiser_read_options(&ours, options, data));
    convae_denoiser_evaluation result = {.samples = data->count};
    const double each = 1 / (double)data->count;
    for (size_t sample = 0; sample < data->count; sample++) {
        struct trial_images images;
        const convae_status status = denoiser_try(denoiser, data, sample, &ours, &images);
        if (status == CONVAE_OK) {
            const double error = mean_squared_error(images.cleaned, images.clean, true);
            result.loss += each * error / 2;
            result.psnr += each * decibels(error);
            result.noisy_psnr +=
                each * decibels(mean_squared_error(images.noisy, images.clean, false));
        }
        trial_images_release(denoiser->context, &images);
        TRY(dataset_locate(data, sample, status));
    }
    return sized_write(evaluation, &result, sizeof result);
}
