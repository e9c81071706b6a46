/* rbf: the squared distance from the input to each class's code. */
#include "kernels/scores.h"
#include "layers/kinds.h"
#include "ops/elementwise.h"

enum {
    DIGITS = 10,
    DIGIT_ROWS = 12,
    DIGIT_COLUMNS = 7,
};

/* LeNet-5's codes (LeCun et al. 1998): rows from the top, with bit 6 leftmost. */
static const uint8_t digit_bitmaps[DIGITS][DIGIT_ROWS] = {
    {0x3e, 0x00, 0x1c, 0x36, 0x63, 0x63, 0x63, 0x63, 0x36, 0x1c, 0x00, 0x00},
    {0x0c, 0x1c, 0x3c, 0x0c, 0x0c, 0x0c, 0x0c, 0x0c, 0x0c, 0x3f, 0x00, 0x00},
    {0x3e, 0x00, 0x3e, 0x63, 0x43, 0x06, 0x1c, 0x30, 0x60, 0x7f, 0x00, 0x00},
    {0x7f, 0x03, 0x06, 0x0c, 0x1e, 0x03, 0x03, 0x03, 0x63, 0x3e, 0x00, 0x00},
    {0x3e, 0x00, 0x00, 0x33, 0x33, 0x73, 0x63, 0x63, 0x67, 0x3f, 0x03, 0x03},
    {0x3e, 0x00, 0x7f, 0x60, 0x60, 0x3c, 0x1e, 0x03, 0x63, 0x3e, 0x00, 0x00},
    {0x1e, 0x30, 0x60, 0x60, 0x7e, 0x73, 0x63, 0x63, 0x73, 0x3e, 0x00, 0x00},
    {0x7f, 0x03, 0x03, 0x06, 0x0c, 0x0c, 0x18, 0x18, 0x18, 0x18, 0x00, 0x00},
    {0x3e, 0x63, 0x63, 0x63, 0x3e, 0x63, 0x63, 0x63, 0x63, 0x3e, 0x00, 0x00},
    {0x3e, 0x67, 0x63, 0x63, 0x67, 0x3f, 0x03, 0x03, 0x06, 0x3c, 0x00, 0x00},
};

static convae_status connect(struct layer *layer, [[maybe_unused]] const struct layer *source)
{
    layer->output = (convae_shape){layer->options.units, 1, 1};
    layer->flat = true;
    return CONVAE_OK;
}

static void declare(const struct layer *layer, struct array arrays[ARRAY_SLOTS])
{
    const struct array_order order = {
        .units = layer->options.units,
        .block = layer->input,
        .unit_stride = shape_values(layer->input),
        .value_stride = 1,
    };
    arrays[ARRAY_WEIGHT] =
        array_as_matrix((struct array){.trainable = layer->options.trained, .order = order});
}

static uint64_t count_connections(const struct layer *layer)
{
    return array_values(layer->arrays[ARRAY_WEIGHT]);
}

static void draw_digits(const struct array *codes, float *flat)
{
    float pixels[DIGITS * DIGIT_ROWS * DIGIT_COLUMNS];
    for (size_t i = 0; i < COUNT_OF(pixels); i++) {
        const size_t row = i / DIGIT_COLUMNS;
        const unsigned bits = digit_bitmaps[row / DIGIT_ROWS][row % DIGIT_ROWS];
        pixels[i] = (bits >> (DIGIT_COLUMNS - 1 - i % DIGIT_COLUMNS)) & 1U ? 1 : -1;
    }
    array_import(codes, pixels, flat);
}

/* A code begins with its class's number in binary, so that no two are alike by chance. */
static void draw_signs(size_t classes, size_t length, struct random *random, float *codes)
{
    for (size_t number = 0; number < classes; number++) {
        size_t place = 1;
        for (size_t i = 0; i < length; i++, place = size_mul(place, 2)) {
            const bool set = place < classes ? number & place : random_bits(random) & 1U;
            *codes++ = set ? 1 : -1;
        }
    }
}

static void initialise(const struct layer *layer, [[maybe_unused]] struct spread spread,
                       struct random *random, float *flat)
{
    const struct array *codes = layer->arrays[ARRAY_WEIGHT];
    const size_t length = shape_values(layer->input);
    if (layer->options.units == DIGITS && length == (size_t)DIGIT_ROWS * DIGIT_COLUMNS)
        draw_digits(codes, flat);
    else
        draw_signs(layer->options.units, length, random, flat + codes->offset);
}

static struct codes codes_of(const struct layer_call *call)
{
    const struct layer *layer = call->layer;
    return (struct codes){call->arrays[ARRAY_WEIGHT], layer->options.units,
                          shape_values(layer->input)};
}

static void forward_samples(const void *state, struct range samples,
                            [[maybe_unused]] float *scratch)
{
    const struct layer_call *call = state;
    const struct codes codes = codes_of(call);
    for (size_t i = samples.first; i < samples.end; i++)
        call->team->kernels->scores->distances(&codes, call->x + i * codes.length,
                                               call->y + i * codes.classes);
}

static void backward_samples(const void *state, struct range samples,
                             [[maybe_unused]] float *scratch)
{
    const struct layer_call *call = state;
    const struct codes codes = codes_of(call);
    for (size_t i = samples.first; i < samples.end; i++)
        call->team->kernels->scores->distances_backward(&codes, call->x + i * codes.length,
                                                        call->dy + i * codes.classes,
                                                        call->dx + i * codes.length);
}

/* Each class has its code to itself, so no two workers add to the same gradient. */
static void backward_classes(const void *state, struct range classes,
                             [[maybe_unused]] float *scratch)
{
    const struct layer_call *call = state;
    const struct codes codes = codes_of(call);
    for (size_t number = classes.first; number < classes.end; number++) {
        const float *restrict code = codes.values + number * codes.length;
        float *restrict gradient = call->gradients[ARRAY_WEIGHT] + number * codes.length;
        for (size_t sample = 0; sample < call->samples; sample++) {
            const float slope = 2 * call->dy[sample * codes.classes + number];
            for (size_t i = 0; i < codes.length; i++)
                gradient[i] += slope * (code[i] - call->x[sample * codes.length + i]);
        }
    }
}

static double cycles(const struct layer_call *call)
{
    return (double)call_inputs(call) * call->layer->options.units * STREAM_CYCLES;
}

static void forward(const struct layer_call *call)
{
    team_run(call->team, call->samples, cycles(call), forward_samples, call);
}

static void backward(const struct layer_call *call)
{
    if (call->dx)
        team_run(call->team, call->samples, cycles(call), backward_samples, call);
    if (call->gradients[ARRAY_WEIGHT])
        team_run(call->team, call->layer->options.units, cycles(call), backward_classes, call);
}

static void curve(const struct layer_call *call)
{
    const struct codes codes = codes_of(call);
    float *of_codes = call->gradients[ARRAY_WEIGHT];
    for (size_t at = 0; at < call_inputs(call); at++) {
        const float *dy = call->dy + at / codes.length * codes.classes;
        float sum = 0;
        for (size_t number = 0, i = at % codes.length; number < codes.classes;
             number++, i += codes.length) {
            const float slope = 2 * (call->x[at] - codes.values[i]);
            sum += dy[number] * slope * slope;
            if (of_codes)
                of_codes[i] += dy[number] * slope * slope;
        }
        if (call->dx)
            call->dx[at] = sum;
    }
}

const struct layer_kind rbf_kind = {
    .word = "rbf",
    .role = ROLE_RBF,
    .traits = BACKWARD_READS_X,
    .required = FIELD(UNITS),
    .optional = FIELD(TRAINED),
    .connect = connect,
    .declare = declare,
    .count_connections = count_connections,
    .initialise = initialise,
    .forward = forward,
    .backward = backward,
    .curve = curve,
};
