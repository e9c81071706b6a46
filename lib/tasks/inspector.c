/* An image's heat is how much the inspector would change it, to make it look good. */
#include "tasks/inspector.h"

#include "core/memory.h"
#include "core/sized.h"
#include "data/convert.h"
#include "data/raster.h"
#include "tasks/restorer.h"
#include "tensor/tensor.h"
#include "train/divergence.h"

#include <float.h>
#include <math.h>
#include <string.h>

constexpr int SMOOTHING_ROUNDS = 4;
constexpr int VIEWS = 4;

convae_status inspector_open(struct inspector *inspector, const convae_network *network)
{
    inspector->network = network;
    TRY(restorer_check(network, INSPECTOR_JOB));
    TRY(settings_number(network, INSPECTOR_JOB, "scale", 1e-6, 1, &inspector->scale));
    return settings_number(network, INSPECTOR_JOB, "threshold", 0, FLT_MAX, &inspector->threshold);
}

/* Whole steps of the network need no padding, in whose reflection a dark edge would be a defect. */
static uint32_t prepared_length(uint32_t length, double scale)
{
    const uint32_t step = 1 << INSPECTOR_DEPTH;
    return step * (uint32_t)fmax(floor(length * scale / step), 1);
}

/* An image whose mean is below one count is black, and its stray counts are not to be magnified. */
static double darkest_mean(convae_type type)
{
    if (type == CONVAE_TYPE_FLOAT32)
        return FLT_MIN;
    return 1.0 / (type == CONVAE_TYPE_UINT8 ? UINT8_MAX : UINT16_MAX);
}

convae_status inspector_prepare(const convae_context *context, const void *state,
                                struct sample image, struct sample *prepared)
{
    const struct inspector *inspector = state;
    const convae_shape shape = {inspector->network->input.channels,
                                prepared_length(image.shape.rows, inspector->scale),
                                prepared_length(image.shape.columns, inspector->scale)};
    TRY(image_fit(context, image, shape, CONVAE_TYPE_FLOAT32, prepared));
    float *values = (float *)prepared->values;
    double sum = 0;
    for (size_t i = 0; i < shape_values(shape); i++)
        sum += fabsf(values[i]);
    const float gain =
        (float)(1 / fmax(sum / (double)shape_values(shape), darkest_mean(image.type)));
    /* The root gives a defect in shadow more of the weight that it has in full light. */
    for (size_t i = 0; i < shape_values(shape); i++)
        values[i] = copysignf(sqrtf(fabsf(values[i]) * gain), values[i]);
    return CONVAE_OK;
}

struct comparison {
    struct sample image;
    float *heat;
};

/* Keeps the least change of any view. */
static void compare(void *state, size_t first, size_t count, const float *restored)
{
    const struct comparison *comparison = state;
    const convae_shape shape = comparison->image.shape;
    const float *planes = comparison->image.values;
    for (size_t pixel = first; pixel < first + count; pixel++) {
        float squares = 0;
        for (size_t channel = 0; channel < shape.channels; channel++) {
            const float change = *restored++ - planes[channel * shape_pixels(shape) + pixel];
            squares += change * change;
        }
        const float heat = sqrtf(squares / (float)shape.channels);
        comparison->heat[pixel] = comparison->heat[pixel] < heat ? comparison->heat[pixel] : heat;
    }
}

/* Reverses each of `runs` stretches of `length` values. */
static void reverse_runs(float *values, size_t runs, size_t length)
{
    for (; runs > 0; runs--, values += length) {
        for (size_t i = 0; i < length / 2; i++) {
            const float first = values[i];
            values[i] = values[length - 1 - i];
            values[length - 1 - i] = first;
        }
    }
}

/* A mirror and a half turn by turns give all four views, and then the first again. */
static void next_view(int view, convae_shape shape, float *planes)
{
    const size_t length = view % 2 ? shape_pixels(shape) : shape.columns;
    reverse_runs(planes, shape_values(shape) / length, length);
}

/* A defect shows in every mirror image, and most of the network's own quirks do not. */
static convae_status compare_views(const struct resized *resized, struct comparison comparison)
{
    const convae_shape shape = comparison.image.shape;
    for (size_t i = 0; i < shape_pixels(shape); i++)
        comparison.heat[i] = INFINITY;
    for (int view = 0; view < VIEWS; view++) {
        TRY(restorer_run(resized, comparison.image, compare, &comparison));
        next_view(view, shape, (float *)comparison.image.values);
        next_view(view, (convae_shape){1, shape.rows, shape.columns}, comparison.heat);
    }
    return CONVAE_OK;
}

/* Takes the mean of each three neighbours along a line, whose ends count twice. */
static void smooth_line(float *values, size_t count, size_t step)
{
    float before = values[0];
    for (size_t i = 0; i < count; i++) {
        const float own = values[i * step];
        values[i * step] = (before + own + values[size_min(i + 1, count - 1) * step]) / 3;
        before = own;
    }
}

/* So that a defect counts for its extent too, and a lone pixel for little. */
static void smooth(float *heat, convae_shape shape)
{
    for (int round = 0; round < SMOOTHING_ROUNDS; round++) {
        for (size_t row = 0; row < shape.rows; row++)
            smooth_line(heat + row * shape.columns, shape.columns, 1);
        for (size_t column = 0; column < shape.columns; column++)
            smooth_line(heat + column, shape.rows, shape.columns);
    }
}

static convae_status find_heat(const convae_network *network, struct sample prepared, float **heat)
{
    *heat = memory_new_raw(network->context, shape_pixels(prepared.shape), sizeof **heat);
    if (!*heat)
        return CONVAE_ERROR_MEMORY;
    struct resized resized;
    convae_status status = restorer_resize(network, prepared.shape, &resized);
    if (status == CONVAE_OK)
        status = compare_views(&resized, (struct comparison){prepared, *heat});
    convae_network_free(resized.network);
    TRY(status);
    smooth(*heat, prepared.shape);
    return check_finite("the inspector's outputs", *heat, shape_pixels(prepared.shape));
}

convae_status inspector_score(const struct inspector *inspector, const convae_dataset *data,
                              size_t sample, double *score, struct sample *heat)
{
    const convae_context *context = inspector->network->context;
    struct sample image, prepared;
    TRY(dataset_image(data, sample, &image));
    TRY(inspector_prepare(context, inspector, image, &prepared));
    const convae_shape shape = {1, prepared.shape.rows, prepared.shape.columns};
    float *values = nullptr;
    const convae_status status = find_heat(inspector->network, prepared, &values);
    memory_free(context, (void *)prepared.values);
    *score = 0;
    for (size_t i = 0; status == CONVAE_OK && i < shape_pixels(shape); i++)
        *score = values[i] > *score ? values[i] : *score;
    if (status == CONVAE_OK && heat)
        *heat = (struct sample){values, shape, CONVAE_TYPE_FLOAT32, true};
    else
        memory_free(context, values);
    return dataset_locate(data, sample, status);
}

/* The heat, with the rows and columns of `shape`. */
static convae_status score_at_size(const struct inspector *inspector, const convae_dataset *data,
                                   size_t sample, convae_shape shape, double *score,
                                   struct sample *heat)
{
    const convae_context *context = inspector->network->context;
    struct sample small = {};
    TRY(inspector_score(inspector, data, sample, score, &small));
    const convae_status status = plane_resize(context, small, shape, heat);
    memory_free(context, (void *)small.values);
    return status;
}

static convae_status give_verdict(const struct inspector *inspector, double score,
                                  convae_inspection *inspection)
{
    const convae_inspection ours = {.anomalous = score > inspector->threshold,
                                    .score = score,
                                    .threshold = inspector->threshold};
    return sized_write(inspection, &ours, sizeof ours);
}

convae_status convae_inspector_inspect(const convae_network *inspector, const convae_dataset *data,
                                       size_t sample, convae_tensor *heat,
                                       convae_inspection *inspection)
{
    REQUIRE(inspector);
    REQUIRE(data);
    REQUIRE(inspection);
    struct inspector ours;
    double score;
    TRY(inspector_open(&ours, inspector));
    if (!heat) {
        TRY(inspector_score(&ours, data, sample, &score, nullptr));
        return give_verdict(&ours, score, inspection);
    }
    convae_shape shape;
    struct sample plane;
    TRY(convae_dataset_get_shape(data, sample, &shape));
    shape.channels = 1;
    TRY(restorer_check_tensor(heat, shape));
    TRY(score_at_size(&ours, data, sample, shape, &score, &plane));
    const convae_status status = give_verdict(&ours, score, inspection);
    if (status == CONVAE_OK)
        memcpy(heat->values, plane.values, sample_bytes(plane));
    memory_free(inspector->context, (void *)plane.values);
    return status;
}

/* Brings any range within 0 to 1, and a dim image's brightest pixel up to mid-grey. */
static void stretch(float *grey, size_t count)
{
    float black = 0, brightest = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        black = grey[i] < black ? grey[i] : black;
        brightest = grey[i] > brightest ? grey[i] : brightest;
    }
    const float range = fmaxf(brightest - black, FLT_MIN);
    const float span = fmaxf(range, fminf(2 * range, 1));
    for (size_t i = 0; i < count; i++)
        grey[i] = (grey[i] - black) / span;
}

/* Clear at first, then ever more yellow, and red from the threshold up. */
static void tint(const float *grey, const float *heat, double threshold,
                 const struct picture *picture)
{
    const struct raster raster = {.type = CONVAE_TYPE_UINT8, .pixels = picture->pixels};
    for (size_t i = 0; i < shape_pixels(picture->shape); i++) {
        const float level = (float)(heat[i] / fmax(threshold, FLT_MIN));
        const float cover = level > 1 ? 0.7F : 0.6F * level * level;
        const float colour[] = {1, level > 1 ? 0 : 0.85F, 0};
        for (size_t channel = 0; channel < COUNT_OF(colour); channel++)
            raster_put_share(&raster, 3 * i + channel,
                             grey[i] + cover * (colour[channel] - grey[i]));
    }
}

convae_status inspector_paint(const struct inspector *inspector, const convae_dataset *data,
                              size_t sample, convae_shape shape, double *score,
                              struct picture *picture)
{
    const convae_context *context = inspector->network->context;
    struct sample image, heat, grey = {};
    shape.channels = 1;
    TRY(dataset_image(data, sample, &image));
    TRY(score_at_size(inspector, data, sample, shape, score, &heat));
    convae_status status = image_fit(context, image, shape, CONVAE_TYPE_FLOAT32, &grey);
    if (status == CONVAE_OK)
        status = picture_init(picture, context, 3, shape.rows, shape.columns);
    if (status == CONVAE_OK) {
        stretch((float *)grey.values, shape_pixels(shape));
        tint(grey.values, heat.values, inspector->threshold, picture);
    }
    memory_free(context, (void *)grey.values);
    memory_free(context, (void *)heat.values);
    return status;
}

convae_status convae_inspector_draw(const convae_network *inspector, const convae_dataset *data,
                                    size_t sample, const char *path, convae_inspection *inspection)
{
    REQUIRE(inspector);
    REQUIRE(data);
    REQUIRE(path);
    REQUIRE(inspection);
    struct inspector ours;
    convae_shape shape;
    struct picture picture;
    double score;
    TRY(inspector_open(&ours, inspector));
    TRY(convae_dataset_get_shape(data, sample, &shape));
    TRY(inspector_paint(&ours, data, sample, shape, &score, &picture));
    TRY(picture_finish(inspector->context, &picture, (struct destination){.path = path}));
    return give_verdict(&ours, score, inspection);
}
