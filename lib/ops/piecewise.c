/* Running a convolution piece by piece. */
#include "ops/piecewise.h"

#include "kernels/layout.h"

#include <string.h>

struct run {
    const struct conv_job *job;
    patchwork_function *function;
};

struct walk patchwork_pixels(const struct patchwork *work)
{
    const struct window *window = &work->job->plan->problem.convolution.window;
    const size_t rows = range_length(work->piece.rows);
    const size_t columns = range_length(work->piece.columns);
    return (struct walk){
        {range_length(work->piece.samples), work->sample_stride, rows * columns * work->maps_step},
        {rows, window->down.stride * work->row_stride, columns * work->maps_step},
        {columns, window->across.stride * window->image.channels, work->maps_step},
    };
}

struct walk patchwork_window(const struct patchwork *work, size_t stride)
{
    const struct convolution *convolution = &work->job->plan->problem.convolution;
    const struct window *window = &convolution->window;
    const size_t channels = window->image.channels / convolution->groups;
    return (struct walk){
        {window->down.size, window->down.dilation * work->row_stride,
         window->across.size * channels * stride},
        {window->across.size, window->across.dilation * window->image.channels, channels * stride},
        {channels, 1, stride},
    };
}

struct patches patchwork_patches(const struct patchwork *work)
{
    const struct walk window = patchwork_window(work, 0);
    const struct walk joined = walk_simplified(window);
    return (struct patches){
        .pixels = walk_simplified(patchwork_pixels(work)),
        .window = joined.inner.image_step == 1 ? joined : window,
        .rows = work->scratch,
        .stride = round_up(work->job->plan->pieces.block_taps, LINE_FLOATS),
    };
}

static struct patchwork patchwork_on(const struct conv_job *job, struct piece piece, float *scratch)
{
    const struct conv_plan *plan = job->plan;
    const struct convolution *convolution = &plan->problem.convolution;
    const convae_shape image = convolution->window.image;
    return (struct patchwork){
        .job = job,
        .piece = piece,
        .row_stride = (size_t)image.columns * image.channels,
        .sample_stride = shape_values(image),
        .maps_step = convolution->window.maps.channels,
        .taps = {0, convolution_taps(convolution)},
        .scratch = scratch + plan->pieces.image_floats + plan->pieces.maps_floats,
    };
}

/* Points the work at the job's maps and winners, and returns where the piece starts in them. */
static size_t find_maps(struct patchwork *work)
{
    const struct conv_job *job = work->job;
    const struct conv_problem *problem = &job->plan->problem;
    const struct piece stored = piece_stored(problem, &work->piece);
    const size_t offset = piece_offset(&stored, conv_stored_maps(problem));
    work->maps = job->maps ? job->maps + offset : nullptr;
    work->winners = job->winners ? job->winners + offset : nullptr;
    return offset;
}

/* Points the work at the image under its piece, or at a padded copy if padding is under it too. */
static void find_image(struct patchwork *work, float *copy)
{
    const struct window *window = &work->job->plan->problem.convolution.window;
    const size_t channels = window->image.channels;
    const struct range rows = padded_cover(window->down, work->piece.rows);
    const struct range columns = padded_cover(window->across, work->piece.columns);
    const struct piece real = {
        .samples = work->piece.samples,
        .rows = without_padding(rows, window->down.pad, window->image.rows),
        .columns = without_padding(columns, window->across.pad, window->image.columns),
    };
    const size_t stride = work->row_stride;
    const size_t first = real.samples.first * work->sample_stride +
                         (real.rows.first - window->down.pad) * stride +
                         (real.columns.first - window->across.pad) * channels;
    if (range_length(real.rows) == range_length(rows) &&
        range_length(real.columns) == range_length(columns)) {
        work->image = work->job->image + first;
        return;
    }
    work->image = copy;
    work->row_stride = range_length(columns) * channels;
    work->sample_stride = range_length(rows) * work->row_stride;
    if (piece_pixels(&real) == 0) {
        memset(copy, 0, range_length(real.samples) * work->sample_stride * sizeof *copy);
        return;
    }
    const struct frame frame = {
        .rows = range_length(real.rows),
        .length = range_length(real.columns) * channels,
        .from_stride = stride,
        .to_stride = work->row_stride,
        .before = (real.rows.first - rows.first) * work->row_stride +
                  (real.columns.first - columns.first) * channels,
        .total = work->sample_stride,
    };
    for (size_t sample = 0; sample < range_length(real.samples); sample++)
        work->job->team->kernels->layout->frame(
            &frame, work->job->image + first + sample * shape_values(window->image),
            copy + sample * work->sample_stride);
}

static void gather_pieces(const void *state, struct range pieces, float *scratch)
{
    const struct run *run = state;
    const struct conv_job *job = run->job;
    const struct conv_plan *plan = job->plan;
    for (size_t index = pieces.first; index < pieces.end; index++) {
        const struct piece piece = cut_piece(&plan->pieces.cut, job->samples, index);
        struct patchwork work = patchwork_on(job, piece, scratch);
        find_image(&work, scratch);
        if (plan->problem.maps == MAPS_POOLED && !plan->pieces.pools_itself) {
            work.maps_out = scratch + plan->pieces.image_floats;
            work.maps_step = range_length(piece.channels);
            run->function(&work);
            piece_store_maxima(job, &piece, work.maps_out);
        } else {
            work.maps_out = job->maps_out + find_maps(&work);
            run->function(&work);
            const struct piece stored = piece_stored(&plan->problem, &piece);
            piece_activate(job, &stored, conv_stored_maps(&plan->problem), job->maps_out);
        }
    }
}

/* An item is some taps of one copy of the gradient, which sums its own share of the pieces. */
static void correlate_items(const void *state, struct range items, float *scratch)
{
    const struct run *run = state;
    const struct conv_job *job = run->job;
    const struct conv_plan *plan = job->plan;
    const size_t piece_count = cut_piece_count(&plan->pieces.cut, job->samples);
    const size_t floats = form_floats(&plan->problem.convolution, plan->gradient);
    for (size_t item = items.first; item < items.end; item++) {
        const size_t copy = item / plan->pieces.tap_parts;
        const struct range pieces = range_part(piece_count, plan->copies, copy);
        for (size_t index = pieces.first; index < pieces.end; index++) {
            struct patchwork work =
                patchwork_on(job, cut_piece(&plan->pieces.cut, job->samples, index), scratch);
            find_image(&work, scratch);
            find_maps(&work);
            work.taps = part_in_units(work.taps.end, LINE_FLOATS, plan->pieces.tap_parts,
                                      item % plan->pieces.tap_parts);
            work.gradient = job->gradient + copy * floats;
            work.adds_to_gradient = job->adds_to_gradient || index > pieces.first;
            run->function(&work);
        }
    }
}

/* Along one axis: the windows that touch some pixels, and the padded pixels that they all cover. */
struct reach {
    struct range positions, padded;
    size_t first_window, first_pixel; /* Within `padded`. */
};

static struct range windows_touching(struct axis axis, struct range pixels, size_t unit,
                                     size_t count)
{
    const size_t start = pixels.first + axis.pad;
    const size_t first = start < axis_span(axis) ? 0 : (start - axis_span(axis)) / axis.stride + 1;
    const size_t end = divide_up(pixels.end + axis.pad, axis.stride);
    return (struct range){first / unit * unit, size_min(round_up(end, unit), count)};
}

/* An uncut axis takes even the windows that lie in the padding, so that the maps stay one run. */
static struct reach reach_of(struct axis axis, struct range pixels, size_t parts, size_t unit,
                             size_t count)
{
    const struct range positions =
        parts == 1 ? (struct range){0, count} : windows_touching(axis, pixels, unit, count);
    struct range padded = {pixels.first + axis.pad, pixels.end + axis.pad};
    if (positions.first >= positions.end)
        return (struct reach){.padded = padded};
    const struct range cover = padded_cover(axis, positions);
    padded = (struct range){size_min(padded.first, cover.first), size_max(padded.end, cover.end)};
    return (struct reach){positions, padded, cover.first - padded.first,
                          pixels.first + axis.pad - padded.first};
}

/* With all channels, every tap comes at once. Otherwise each place in the window is a run. */
static void scatter_taps(const struct run *run, struct patchwork *work, struct range channels)
{
    const size_t all = work->job->plan->problem.convolution.window.image.channels;
    const size_t taps = work->taps.end;
    if (range_length(channels) == all) {
        run->function(work);
        return;
    }
    for (size_t first = 0; first < taps; first += all) {
        work->taps = (struct range){first + channels.first, first + channels.end};
        run->function(work);
    }
}

static void store_image(const struct patchwork *work, const struct piece *piece, const float *sums)
{
    const struct conv_job *job = work->job;
    const convae_shape image = job->plan->pieces.cut.shape;
    const bool whole = range_length(piece->channels) == image.channels;
    const size_t runs = whole ? 1 : range_length(piece->columns);
    const size_t length = range_length(piece->columns) * range_length(piece->channels) / runs;
    float *to = job->image_out + piece_offset(piece, image);
    for (size_t sample = 0; sample < range_length(piece->samples); sample++) {
        for (size_t row = 0; row < range_length(piece->rows); row++) {
            const float *from = sums + sample * work->sample_stride + row * work->row_stride;
            for (size_t at = 0; at < runs * image.channels; at += image.channels)
                job->team->kernels->activation->forward(job->activation, from + at, length,
                                                        to + at);
            to += (size_t)image.columns * image.channels;
        }
    }
}

/* A piece of the image takes from every window that touches it, so no two pieces ever collide. */
static void scatter_piece(const struct run *run, const struct piece *piece, float *scratch)
{
    const struct conv_job *job = run->job;
    const struct conv_problem *problem = &job->plan->problem;
    const struct window *window = &problem->convolution.window;
    const size_t channels = window->image.channels;
    const convae_shape maps = conv_used_maps(problem);
    const struct cut *cut = &job->plan->pieces.cut;
    const struct reach down =
        reach_of(window->down, piece->rows, cut->row_parts, problem->pool_rows, maps.rows);
    const struct reach across =
        reach_of(window->across, piece->columns, cut->column_parts, 1, maps.columns);
    struct patchwork work = patchwork_on(
        job, (struct piece){piece->samples, down.positions, across.positions, {0, maps.channels}},
        scratch);
    work.row_stride = range_length(across.padded) * channels;
    work.sample_stride = range_length(down.padded) * work.row_stride;
    const size_t floats = range_length(piece->samples) * work.sample_stride;
    const bool in_place = floats == piece_pixels(piece) * range_length(piece->channels);
    float *sums = in_place ? job->image_out + piece_offset(piece, window->image) : scratch;

    fill_with_bias(job->bias, channels, floats, sums);
    if (piece_pixels(&work.piece) > 0) {
        find_maps(&work);
        work.image_out =
            sums + down.first_window * work.row_stride + across.first_window * channels;
        scatter_taps(run, &work, piece->channels);
    }
    if (in_place)
        piece_activate(job, piece, window->image, job->image_out);
    else
        store_image(&work, piece,
                    sums + down.first_pixel * work.row_stride + across.first_pixel * channels +
                        piece->channels.first);
}

static void scatter_pieces(const void *state, struct range pieces, float *scratch)
{
    const struct run *run = state;
    for (size_t index = pieces.first; index < pieces.end; index++) {
        const struct piece piece = cut_piece(&run->job->plan->pieces.cut, run->job->samples, index);
        scatter_piece(run, &piece, scratch);
    }
}

void piecewise_run(const struct conv_job *job, patchwork_function *function)
{
    const struct conv_plan *plan = job->plan;
    const struct run run = {job, function};
    if (plan->problem.passes == CONV_CORRELATE)
        team_run(job->team, plan->copies * plan->pieces.tap_parts, plan->cycles, correlate_items,
                 &run);
    else
        team_run(job->team, cut_piece_count(&plan->pieces.cut, job->samples), plan->cycles,
                 plan->problem.passes == CONV_GATHER ? gather_pieces : scatter_pieces, &run);
}
