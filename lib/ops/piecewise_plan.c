/* Sizing the pieces of a convolution, for the cache and for the threads. */
#include "ops/piecewise.h"

enum {
    /* Fewer channels than this in a piece would leave the kernels' registers idle. */
    PART_CHANNELS = 64,
    PIECE_CYCLES = 300,
};

double patch_cycles(const struct conv_plan *plan)
{
    const struct convolution *convolution = &plan->problem.convolution;
    const struct window *window = &convolution->window;
    const bool joined = convolution->groups == 1 && window->across.dilation == 1;
    const size_t runs = window->down.size * (joined ? 1 : window->across.size);
    const size_t vectors = divide_up(convolution_taps(convolution) / runs, plan->machine.lanes);
    const bool adds = plan->problem.passes == CONV_SCATTER;
    return (double)(convolution->groups * runs) * (double)(vectors + 1) * (adds ? 3 : 2);
}

static size_t wanted_tasks(const struct conv_plan *plan, const struct piece_wishes *wishes)
{
    const struct convolution *convolution = &plan->problem.convolution;
    const size_t weights = convolution_taps(convolution) * convolution->window.maps.channels;
    const double cycles = overlapped(
        wishes->cycles, machine_stream_cycles(&plan->machine, 2 * weights) * (double)weights);
    return plan->problem.spreads ? team_task_count(SIZE_MAX, cycles) : 1;
}

/* Where the weights outweigh the pixels, it is they that should be shared out. */
static size_t channel_parts(const struct conv_plan *plan, const struct piece_wishes *wishes,
                            size_t channels, size_t tasks)
{
    const struct convolution *convolution = &plan->problem.convolution;
    const size_t pixels = plan->problem.samples * shape_pixels(convolution->window.maps);
    const size_t parts = size_min(tasks, round_up(divide_up(channels, PART_CHANNELS), 2));
    const bool enough_pixels = pixels >= size_max(tasks * wishes->least_pixels, channels);
    if (wishes->whole_channels || convolution->groups > 1 || enough_pixels ||
        channels < PART_CHANNELS)
        return 1;
    return parts;
}

/* As many pixels as the wishes allow, but few enough to make `parts` pieces. */
static size_t pixels_for(const struct conv_plan *plan, const struct piece_wishes *wishes,
                         size_t parts)
{
    const size_t pixels = plan->problem.samples * shape_pixels(conv_used_maps(&plan->problem));
    return size_min(size_max(divide_up(pixels, size_max(parts, 1)), wishes->least_pixels),
                    size_max(wishes->most_pixels, 1));
}

static void cut_maps(struct conv_plan *plan, const struct piece_wishes *wishes, size_t parts)
{
    const struct conv_problem *problem = &plan->problem;
    const struct window *window = &problem->convolution.window;
    struct cut *cut = &plan->pieces.cut;
    cut->shape = conv_used_maps(problem);
    cut->row_unit = problem->pool_rows;
    cut->column_unit = wishes->whole_rows
                           ? cut->shape.columns
                           : problem->pool_columns * size_max(wishes->column_unit, 1);
    cut_to_size(cut, wishes->whole_rows ? 1 : problem->samples, pixels_for(plan, wishes, parts));

    const struct piece piece = cut_largest_piece(cut);
    const size_t cover = range_length(padded_cover(window->down, piece.rows)) *
                         range_length(padded_cover(window->across, piece.columns));
    if (window->down.pad > 0 || window->across.pad > 0)
        plan->pieces.image_floats = size_mul(cover, cut->samples * window->image.channels);
    if (problem->maps == MAPS_POOLED && !plan->pieces.pools_itself)
        plan->pieces.maps_floats = piece_pixels(&piece) * piece.channels.end;
}

static void plan_gather(struct conv_plan *plan, const struct piece_wishes *wishes)
{
    const size_t tasks = wanted_tasks(plan, wishes);
    struct cut *cut = &plan->pieces.cut;
    cut->channel_parts =
        channel_parts(plan, wishes, plan->problem.convolution.window.maps.channels, tasks);
    cut_maps(plan, wishes, divide_up(tasks, cut->channel_parts));
    plan->tasks = cut_piece_count(cut, plan->problem.samples);
}

/* Copies of the gradient while they cost at most a twentieth of the work, then parts of taps. */
static void plan_correlate(struct conv_plan *plan, const struct piece_wishes *wishes)
{
    const struct convolution *convolution = &plan->problem.convolution;
    const size_t tasks = wanted_tasks(plan, wishes);
    const double copy_cycles = 2 * FAR_CYCLES * (double)form_floats(convolution, plan->gradient);
    while (plan->copies < tasks && 40 * copy_cycles * (double)plan->copies < wishes->cycles)
        plan->copies *= 2;
    plan->pieces.cut.channel_parts = 1;
    cut_maps(plan, wishes, plan->copies);
    plan->copies =
        size_min(plan->copies, cut_piece_count(&plan->pieces.cut, plan->problem.samples));
    size_t *parts = &plan->pieces.tap_parts;
    const size_t most = wishes->whole_taps ? 1
                                           : size_min(convolution_taps(convolution) / LINE_FLOATS,
                                                      tasks / plan->copies);
    for (*parts = 1; 2 * *parts <= most; *parts *= 2) {
        if (*parts > 1 && 20 * wishes->setup_cycles * (double)*parts > wishes->cycles)
            break;
    }
    plan->tasks = plan->copies * plan->pieces.tap_parts;
}

/* How far a piece's sums can reach past it, on both sides together. */
static size_t margins(struct axis axis, size_t unit, size_t parts)
{
    return parts == 1 ? 2 * axis.pad : 2 * (axis_span(axis) + unit * axis.stride);
}

/* Windows on the border between two pieces are worked twice, so pieces keep well above them. */
static size_t least_length(struct axis axis, size_t unit)
{
    const size_t overlap = axis_span(axis) - size_min(axis_span(axis), axis.stride);
    return size_max(8 * overlap, unit * axis.stride);
}

static double repeated_share(struct axis axis, size_t parts, size_t length)
{
    return 1 + (double)((parts - 1) * (axis_span(axis) - 1)) / (double)length;
}

static void plan_scatter(struct conv_plan *plan, const struct piece_wishes *wishes)
{
    const struct conv_problem *problem = &plan->problem;
    const struct window *window = &problem->convolution.window;
    const size_t tasks = wanted_tasks(plan, wishes);
    struct cut *cut = &plan->pieces.cut;
    /* The windows that touch a piece must be one run of the maps. */
    const bool one_row = window->maps.rows == 1 && window->image.rows == 1 && !wishes->whole_rows;
    cut->shape = window->image;
    cut->row_unit = least_length(window->down, problem->pool_rows);
    cut->column_unit = one_row ? least_length(window->across, 1) : window->image.columns;
    cut->channel_parts = channel_parts(plan, wishes, window->image.channels, tasks);
    const size_t pixels = size_mul(pixels_for(plan, wishes, divide_up(tasks, cut->channel_parts)),
                                   shape_pixels(window->image)) /
                          shape_pixels(conv_used_maps(problem));
    cut_to_size(cut, wishes->whole_rows ? 1 : problem->samples, pixels);

    const struct piece piece = cut_largest_piece(cut);
    const size_t rows = piece.rows.end + margins(window->down, problem->pool_rows, cut->row_parts);
    const size_t columns = piece.columns.end + margins(window->across, 1, cut->column_parts);
    plan->pieces.image_floats = size_mul(rows * columns, cut->samples * window->image.channels);
    plan->tasks = cut_piece_count(cut, problem->samples);
    plan->cycles *= repeated_share(window->down, cut->row_parts, window->image.rows) *
                    repeated_share(window->across, cut->column_parts, window->image.columns);
}

/* The weights, or their gradient, come from afar once in a job, and again for each piece. */
static double weight_streaming(const struct conv_plan *plan, size_t pieces)
{
    const bool gradient = plan->problem.passes == CONV_CORRELATE;
    const size_t floats =
        form_floats(&plan->problem.convolution, gradient ? plan->gradient : plan->weights);
    const size_t parts = gradient ? plan->pieces.tap_parts : plan->pieces.cut.channel_parts;
    const size_t rereads = (gradient ? pieces : pieces / parts) - 1;
    const double per_float =
        machine_stream_cycles(&plan->machine, 2 * floats) +
        (double)rereads * machine_stream_cycles(&plan->machine, floats / parts);
    return per_float * (double)floats * (gradient ? 1.5 : 1);
}

void piecewise_offer(struct conv_plan *plan, const struct piece_wishes *wishes,
                     struct conv_plan *best)
{
    plan->cycles = wishes->cycles;
    if (plan->problem.passes == CONV_GATHER)
        plan_gather(plan, wishes);
    else if (plan->problem.passes == CONV_SCATTER)
        plan_scatter(plan, wishes);
    else if (plan->problem.passes == CONV_CORRELATE)
        plan_correlate(plan, wishes);
    else
        return;

    const size_t pieces = cut_piece_count(&plan->pieces.cut, plan->problem.samples);
    const double staging = 0.15 * (double)(plan->pieces.image_floats + plan->pieces.maps_floats);
    plan->cycles =
        overlapped(plan->cycles, weight_streaming(plan, pieces)) +
        (double)(pieces * size_max(plan->pieces.tap_parts, 1)) * (staging + PIECE_CYCLES) +
        wishes->setup_cycles *
            (double)(size_max(plan->pieces.tap_parts, 1) * plan->pieces.cut.channel_parts);
    plan->pieces.image_floats =
        round_up(size_add(plan->pieces.image_floats, LINE_FLOATS), LINE_FLOATS);
    plan->pieces.maps_floats = round_up(plan->pieces.maps_floats, LINE_FLOATS);
    plan->scratch =
        size_add(plan->pieces.image_floats,
                 plan->pieces.maps_floats +
                     (wishes->scratch_for ? wishes->scratch_for(plan) : wishes->scratch));
    conv_offer(plan, best);
}
