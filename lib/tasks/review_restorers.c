/* The denoiser's and the inspector's sections of a review. */
#include "core/memory.h"
#include "tasks/denoiser.h"
#include "tasks/inspector.h"
#include "tasks/patch.h"
#include "tasks/review.h"
#include "train/split.h"

#include <math.h>

enum {
    MEASURED_IMAGES = 100,
    SHOWN_CLEANINGS = 6,
    SHOWN_HEAT_MAPS = 12,
    SHOWN_SIDE = 160,
    HEAT_SIDE = 230,
    GAP = 4,
};

static void paint_middle(struct sample image, convae_shape part, const struct picture *picture,
                         size_t left)
{
    const size_t top = (image.shape.rows - part.rows) / 2;
    const size_t start = (image.shape.columns - part.columns) / 2;
    for (size_t row = 0; row < part.rows; row++) {
        uint8_t *to = picture->pixels + (row * picture->shape.columns + left) * part.channels;
        for (size_t i = 0; i < (size_t)part.columns * part.channels; i++) {
            const size_t pixel = (top + row) * image.shape.columns + start + i / part.channels;
            const float value =
                sample_value(image, i % part.channels * shape_pixels(image.shape) + pixel);
            to[i] = (uint8_t)lroundf(UINT8_MAX * fminf(fmaxf(value, 0), 1));
        }
    }
}

static convae_status show_trial(const struct review *review, const struct trial_images *images)
{
    const struct sample shown[] = {images->noisy, images->cleaned, images->clean};
    const convae_shape whole = images->noisy.shape;
    const convae_shape part = {whole.channels, (uint32_t)size_min(whole.rows, SHOWN_SIDE),
                               (uint32_t)size_min(whole.columns, SHOWN_SIDE)};
    struct picture picture;
    TRY(picture_init(&picture, review->network->context, part.channels, part.rows,
                     COUNT_OF(shown) * (part.columns + GAP) - GAP));
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        paint_middle(shown[i], part, &picture, i * (part.columns + GAP));
    return picture_finish(review->network->context, &picture,
                          review_picture(review, "Noisy, cleaned and clean"));
}

static convae_status show_cleanings(const struct review *review, const convae_dataset *data)
{
    const convae_denoiser_options options = {sizeof options, .noise = review->options.noise,
                                             .seed = review->options.seed};
    convae_denoiser_evaluation result = {.size = sizeof result};
    TRY(convae_denoiser_evaluate(review->network, data, &options, &result));
    text_append(
        review->page,
        "<p>Over %zu images, the PSNR goes from %.2f to %.2f dB.\n<h3>Reconstructions</h3>\n"
        "<p>The middle of each image: noisy, cleaned, and as it should be.</p>\n",
        data->count, result.noisy_psnr, result.psnr);
    const size_t shown = size_min(data->count, SHOWN_CLEANINGS);
    for (size_t i = 0; i < shown; i++) {
        const size_t sample = range_part(data->count, shown, i).first;
        struct trial_images images;
        text_append(review->page, "<figure>");
        convae_status status = denoiser_try(review->network, data, sample, &options, &images);
        if (status == CONVAE_OK)
            status = show_trial(review, &images);
        trial_images_release(review->network->context, &images);
        TRY(status);
        text_append(review->page, "<figcaption>");
        review_name_sample(review, data, sample);
        text_append(review->page, "</figcaption></figure>\n");
    }
    return CONVAE_OK;
}

convae_status review_denoiser(const struct review *review)
{
    convae_dataset *some;
    TRY(select_evenly(review->network->context, review->data, MEASURED_IMAGES, &some));
    const convae_status status = show_cleanings(review, some);
    convae_dataset_free(some);
    return status;
}

static convae_status show_heat(const struct review *review, const struct inspector *inspector,
                               size_t sample)
{
    convae_shape shape;
    TRY(convae_dataset_get_shape(review->data, sample, &shape));
    const double scale = fmin((double)HEAT_SIDE / (double)size_max(shape.rows, shape.columns), 1);
    shape.rows = (uint32_t)ceil(shape.rows * scale);
    shape.columns = (uint32_t)ceil(shape.columns * scale);
    struct picture picture;
    double score;
    TRY(inspector_paint(inspector, review->data, sample, shape, &score, &picture));
    text_append(review->page, "<figure>");
    TRY(picture_finish(review->network->context, &picture, review_picture(review, "A heat map")));
    text_append(review->page, "<figcaption>%.3g, %s: ", score,
                score > inspector->threshold ? "flagged" : "passed");
    review_name_sample(review, review->data, sample);
    text_append(review->page, "</figcaption></figure>\n");
    return CONVAE_OK;
}

static convae_status show_highest(const struct review *review, const struct inspector *inspector,
                                  double *scores)
{
    const size_t count = review->data->count;
    size_t flagged = 0;
    for (size_t sample = 0; sample < count; sample++) {
        TRY(inspector_score(inspector, review->data, sample, &scores[sample], nullptr));
        flagged += scores[sample] > inspector->threshold;
    }
    text_append(review->page,
                "<p>%zu of %zu images are flagged, for a score above %.3g.\n<h3>Heat maps</h3>\n"
                "<p>The highest scores come first. Red is above the threshold.</p>\n",
                flagged, count, inspector->threshold);
    for (size_t shown = 0; shown < size_min(count, SHOWN_HEAT_MAPS); shown++) {
        size_t highest = 0;
        for (size_t sample = 1; sample < count; sample++)
            highest = scores[sample] > scores[highest] ? sample : highest;
        scores[highest] = -1;
        TRY(show_heat(review, inspector, highest));
    }
    return CONVAE_OK;
}

convae_status review_inspector(const struct review *review)
{
    struct inspector inspector;
    TRY(inspector_open(&inspector, review->network));
    double *scores = memory_new_raw(review->network->context, review->data->count, sizeof *scores);
    const convae_status status =
        scores ? show_highest(review, &inspector, scores) : CONVAE_ERROR_MEMORY;
    memory_free(review->network->context, scores);
    return status;
}
