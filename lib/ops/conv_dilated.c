/*
 * Winograd for dilated layers. With a dilation of d, every d-th pixel of the maps reads only every
 * d-th pixel of the image. So each such phase is a smaller sample of an undilated convolution.
 */
#include "kernels/layout.h"
#include "ops/winograd.h"

#include <string.h>

/* Phases past this fit no memory, and Winograd's plan could not count their tiles. */
constexpr size_t MOST_FLOATS = (size_t)1 << 40;

static struct axis undilated(struct axis axis)
{
    return (struct axis){axis.size, 1, axis.pad / axis.dilation, 1};
}

/* Padding that is no multiple of the dilation becomes part of the phases. */
static uint32_t phase_length(struct axis axis, size_t length)
{
    return (uint32_t)divide_up(length + 2 * (axis.pad % axis.dilation), axis.dilation);
}

static size_t phase_count(const struct window *window)
{
    return window->down.dilation * window->across.dilation;
}

static struct conv_plan plan_of_phases(struct conv_plan plan)
{
    struct window *window = &plan.problem.convolution.window;
    plan.problem.samples = size_mul(plan.problem.samples, phase_count(window));
    window->image.rows = phase_length(window->down, window->image.rows);
    window->image.columns = phase_length(window->across, window->image.columns);
    window->down = undilated(window->down);
    window->across = undilated(window->across);
    window->maps.rows = (uint32_t)axis_positions(window->down, window->image.rows);
    window->maps.columns = (uint32_t)axis_positions(window->across, window->image.columns);
    plan.algorithm = &conv_winograd;
    return plan;
}

static size_t side_floats(const struct conv_plan *phases, convae_shape shape)
{
    return round_up(size_mul(phases->problem.samples, shape_values(shape)), LINE_FLOATS);
}

/* The image or the maps, on their way into phases or out of them. */
struct sorting {
    const struct conv_job *job;
    convae_shape whole, phase;
    size_t rows_before, columns_before;
    float *phases;
    const float *from;
    float *to;
};

static void sort_rows(const void *state, struct range rows, [[maybe_unused]] float *scratch)
{
    const struct sorting *side = state;
    const struct window *window = &side->job->plan->problem.convolution.window;
    const struct layout_kernels *layout = side->job->team->kernels->layout;
    const size_t channels = side->whole.channels;
    const size_t across = window->across.dilation;
    for (size_t row = rows.first; row < rows.end; row++) {
        const size_t phase = row / side->phase.rows;
        const size_t y = row % side->phase.rows * window->down.dilation +
                         phase / across % window->down.dilation - side->rows_before;
        const size_t skipped = phase % across < side->columns_before;
        const size_t x = skipped * across + phase % across - side->columns_before;
        float *line = side->phases + row * side->phase.columns * channels;
        if (side->from)
            memset(line, 0, side->phase.columns * channels * sizeof *line);
        if (y >= side->whole.rows || x >= side->whole.columns)
            continue;
        const size_t pixels = divide_up(side->whole.columns - x, across);
        const size_t at =
            ((phase / phase_count(window) * side->whole.rows + y) * side->whole.columns + x) *
            channels;
        line += skipped * channels;
        if (side->from)
            layout->copy_rows(side->from + at, across * channels, pixels, channels, line, channels);
        else
            layout->copy_rows(line, channels, pixels, channels, side->to + at, across * channels);
    }
}

static void sort(struct sorting side, const float *from, float *to)
{
    const size_t samples =
        side.job->samples * phase_count(&side.job->plan->problem.convolution.window);
    side.from = from;
    side.to = to;
    if (from || to)
        team_run(side.job->team, samples * side.phase.rows,
                 FAR_CYCLES * (double)(samples * shape_values(side.phase)), sort_rows, &side);
}

static void run(const struct conv_job *job)
{
    const struct window *window = &job->plan->problem.convolution.window;
    const struct conv_plan phases = plan_of_phases(*job->plan);
    const struct window *small = &phases.problem.convolution.window;
    const struct sorting image = {job,
                                  window->image,
                                  small->image,
                                  window->down.pad % window->down.dilation,
                                  window->across.pad % window->across.dilation,
                                  .phases = job->team->shared};
    const struct sorting maps = {job, window->maps, small->maps,
                                 .phases = image.phases + side_floats(&phases, small->image)};
    struct team team = *job->team;
    team.shared = maps.phases + side_floats(&phases, small->maps);
    struct conv_job inner = *job;
    inner.plan = &phases;
    inner.team = &team;
    inner.samples *= phase_count(window);
    inner.image = job->image ? image.phases : nullptr;
    inner.maps = job->maps ? maps.phases : nullptr;
    inner.image_out = job->image_out ? image.phases : nullptr;
    inner.maps_out = job->maps_out ? maps.phases : nullptr;

    sort(image, job->image, nullptr);
    sort(maps, job->maps, nullptr);
    conv_winograd.run(&inner);
    sort(image, nullptr, job->image_out);
    sort(maps, nullptr, job->maps_out);
}

static void propose(const struct conv_plan *blank, struct conv_plan *best)
{
    const struct window *window = &blank->problem.convolution.window;
    /* A result may not take the place of an input that a later block still reads. */
    if (phase_count(window) == 1 || window->down.stride * window->across.stride > 1 ||
        blank->problem.maps != MAPS_WHOLE || __builtin_popcount(blank->problem.passes) > 1)
        return;
    const struct conv_plan phases = plan_of_phases(*blank);
    const struct window *small = &phases.problem.convolution.window;
    const size_t floats =
        size_add(side_floats(&phases, small->image), side_floats(&phases, small->maps));
    if (floats > MOST_FLOATS)
        return;
    struct conv_plan plan = {};
    winograd_propose(&phases, &plan);
    if (!plan.algorithm)
        return;
    plan.algorithm = &conv_dilated;
    plan.problem = blank->problem;
    plan.shared = size_add(plan.shared, floats);
    plan.cycles += (double)floats * (0.1 + 2 * machine_stream_cycles(&plan.machine, 2 * floats));
    conv_offer(&plan, best);
}

const struct conv_algorithm conv_dilated = {"dilated", propose, run};
