/* The forms that convolution algorithms want weights in. */
#include "ops/weight_forms.h"

#include "kernels/layout.h"
#include "ops/winograd_weights.h"

#include <string.h>

static size_t abreast_taps_per_row(const struct convolution *convolution, struct form form)
{
    const struct axis across = convolution->window.across;
    return (across.size + (form.abreast - 1) * across.stride) * convolution->window.image.channels;
}

struct convolution convolution_abreast(const struct convolution *convolution, size_t abreast)
{
    struct convolution wide = *convolution;
    struct window *window = &wide.window;
    window->across.size += (abreast - 1) * window->across.stride;
    window->across.stride *= abreast;
    window->maps.channels *= (uint32_t)abreast;
    window->maps.columns = (uint32_t)divide_up(window->maps.columns, abreast);
    return wide;
}

/* FORM_POINTS_ABREAST is the points, and after them the kernel that they were made from. */
struct two_forms {
    struct convolution wide;
    struct form points, abreast;
};

static struct two_forms forms_within(const struct convolution *convolution, struct form form)
{
    return (struct two_forms){convolution_abreast(convolution, form.abreast),
                              {FORM_POINTS, form.rows, form.columns, 0},
                              {FORM_ABREAST, .abreast = form.abreast}};
}

/* Forms with points have theirs in their tiling. */
size_t form_stride(const struct convolution *convolution, struct form form)
{
    if (form.kind == FORM_BY_MAP)
        return round_up(convolution_taps(convolution), LINE_FLOATS);
    if (form.kind == FORM_ABREAST)
        return round_up(form.abreast * convolution->window.maps.channels, LINE_FLOATS);
    return convolution_weight_stride(convolution);
}

static bool has_points(struct form form)
{
    return form.kind >= FORM_POINTS;
}

static size_t simple_form_floats(const struct convolution *convolution, struct form form)
{
    if (has_points(form)) {
        const struct tiling tiling = tiling_of(convolution, form);
        return tiling.points * winograd_matrix_floats(&tiling, form.kind);
    }
    const size_t stride = form_stride(convolution, form);
    if (form.kind == FORM_BY_MAP)
        return convolution->window.maps.channels * stride;
    if (form.kind == FORM_ABREAST)
        return convolution->window.down.size * abreast_taps_per_row(convolution, form) * stride;
    return round_up(convolution_taps(convolution) * stride, LINE_FLOATS);
}

size_t form_floats(const struct convolution *convolution, struct form form)
{
    if (form.kind != FORM_POINTS_ABREAST)
        return simple_form_floats(convolution, form);
    const struct two_forms forms = forms_within(convolution, form);
    return simple_form_floats(&forms.wide, forms.points) +
           simple_form_floats(convolution, forms.abreast);
}

size_t form_scratch(const struct convolution *convolution, struct form form)
{
    return has_points(form) ? winograd_weights_scratch(convolution, form) : 0;
}

double form_cycles(const struct convolution *convolution, struct form form)
{
    static const double per_float[] = {
        [FORM_BY_MAP] = 0.45,        [FORM_ABREAST] = 0.4,        [FORM_POINTS] = 0.35,
        [FORM_POINTS_BY_MAP] = 0.45, [FORM_POINTS_ABREAST] = 0.4,
    };
    return per_float[form.kind] * (double)form_floats(convolution, form);
}

struct transposition {
    const struct layout_kernels *kernels;
    const float *from;
    float *to;
    size_t taps, maps, plain_stride, by_map_stride;
    bool to_plain;
};

/* Either way, a task takes a range of taps: those whose plain weights its core last updated. */
static void transpose_lines(const void *state, struct range lines, [[maybe_unused]] float *scratch)
{
    const struct transposition *job = state;
    const size_t first = lines.first * LINE_FLOATS;
    const size_t taps = size_min(lines.end * LINE_FLOATS, job->taps) - first;
    if (job->to_plain)
        job->kernels->transpose(job->from + first, job->by_map_stride, job->maps, taps,
                                job->to + first * job->plain_stride, job->plain_stride);
    else
        job->kernels->transpose(job->from + first * job->plain_stride, job->plain_stride, taps,
                                job->maps, job->to + first, job->by_map_stride);
}

static void transpose(const struct team *team, const struct convolution *convolution,
                      const float *from, float *to, bool to_plain)
{
    const struct form by_map = {.kind = FORM_BY_MAP};
    const struct transposition job = {
        .kernels = team->kernels->layout,
        .from = from,
        .to = to,
        .taps = convolution_taps(convolution),
        .maps = convolution->window.maps.channels,
        .plain_stride = convolution_weight_stride(convolution),
        .by_map_stride = form_stride(convolution, by_map),
        .to_plain = to_plain,
    };
    team_run(team, divide_up(job.taps, LINE_FLOATS), form_cycles(convolution, by_map),
             transpose_lines, &job);
}

/* Each pixel abreast has its own columns, and meets the kernel one stride further along. */
static void convert_abreast(const struct layout_kernels *kernels,
                            const struct convolution *convolution, struct form form,
                            const float *from, float *to, bool to_plain)
{
    const struct window *window = &convolution->window;
    const size_t maps = window->maps.channels;
    const size_t taps = window->across.size * window->image.channels;
    const size_t plain_stride = convolution_weight_stride(convolution);
    const size_t stride = form_stride(convolution, form);
    for (size_t row = 0; row < window->down.size; row++) {
        for (size_t pixel = 0; pixel < form.abreast; pixel++) {
            const size_t first_tap = row * abreast_taps_per_row(convolution, form) +
                                     pixel * window->across.stride * window->image.channels;
            const size_t formed = first_tap * stride + pixel * maps;
            const size_t plain = row * taps * plain_stride;
            if (!to_plain)
                kernels->copy_rows(from + plain, plain_stride, taps, maps, to + formed, stride);
            else if (pixel == 0)
                kernels->copy_rows(from + formed, stride, taps, maps, to + plain, plain_stride);
            else
                for (size_t tap = 0; tap < taps; tap++)
                    kernels->add(from + formed + tap * stride, maps,
                                 to + plain + tap * plain_stride);
        }
    }
}

static void prepare_points_abreast(const struct team *team, const struct convolution *convolution,
                                   struct form form, const float *plain, float *formed)
{
    const struct two_forms forms = forms_within(convolution, form);
    float *kernel = formed + simple_form_floats(&forms.wide, forms.points);
    convert_abreast(team->kernels->layout, convolution, forms.abreast, plain, kernel, false);
    winograd_prepare(team, &forms.wide, forms.points, kernel, formed);
}

void form_prepare(const struct team *team, const struct convolution *convolution, struct form form,
                  const float *plain, float *formed)
{
    if (form.kind == FORM_POINTS_ABREAST)
        prepare_points_abreast(team, convolution, form, plain, formed);
    else if (has_points(form))
        winograd_prepare(team, convolution, form, plain, formed);
    else if (form.kind == FORM_ABREAST)
        convert_abreast(team->kernels->layout, convolution, form, plain, formed, false);
    else
        transpose(team, convolution, plain, formed, false);
}

void form_fold(const struct team *team, const struct convolution *convolution, struct form form,
               const float *formed, float *plain)
{
    if (has_points(form))
        winograd_fold(team, convolution, form, formed, plain);
    else if (form.kind == FORM_ABREAST)
        convert_abreast(team->kernels->layout, convolution, form, formed, plain, true);
    else
        transpose(team, convolution, formed, plain, true);
}
