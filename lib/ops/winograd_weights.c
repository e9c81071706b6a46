/* Kernels to Winograd's points, and their gradients back. */
#include "ops/winograd_weights.h"

#include "kernels/layout.h"
#include "kernels/winograd.h"

#include <string.h>

enum {
    /* Weights transformed at a time: few enough that the half-way result stays in the cache. */
    STRETCH = 128,
    HALF_WAY_FLOATS = (WINOGRAD_MOST_POINTS * WINOGRAD_MOST_TERMS + 1) * STRETCH,
    MOST_CELLS = WINOGRAD_MOST_TERMS * WINOGRAD_MOST_TERMS,
};

/* For a cell of the kernel that the stride adds, and the plain weights do not have. */
constexpr size_t ABSENT = SIZE_MAX;

struct conversion {
    const struct kernels *kernels;
    const struct window *window;
    struct tiling tiling;
    size_t matrix_floats;
    const float *from;
    float *to;
};

size_t winograd_matrix_floats(const struct tiling *tiling, enum form_kind kind)
{
    return odd_lines(kind == FORM_POINTS ? tiling->image.cell_channels * tiling->maps.stride
                                         : tiling->maps.channels * tiling->image.stride);
}

static size_t cell_count(const struct tiling *tiling)
{
    return tiling->kernel_rows * tiling->kernel_columns;
}

size_t winograd_weights_scratch(const struct convolution *convolution, struct form form)
{
    const struct tiling tiling = tiling_of(convolution, form);
    const size_t transposed = cell_count(&tiling) * LINE_FLOATS * tiling.image.stride;
    return HALF_WAY_FLOATS + (form.kind == FORM_POINTS_BY_MAP ? transposed : 0);
}

/* Where the plain weights of one pixel (`phase`) of one cell of the kernel begin. */
static size_t plain_offset(const struct conversion *job, size_t cell, size_t phase)
{
    const struct axis down = job->window->down;
    const struct axis across = job->window->across;
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a kernel has at least one column.
    const size_t row = cell / job->tiling.kernel_columns * down.stride + phase / across.stride;
    const size_t column = cell % job->tiling.kernel_columns * across.stride + phase % across.stride;
    if (row >= down.size || column >= across.size)
        return ABSENT;
    return (row * across.size + column) * job->tiling.image.channels * job->tiling.maps.stride;
}

/* Down each of the kernel's columns, between its cells and the half-way result. */
static struct transform down_transform(const struct tiling *tiling, size_t length)
{
    return transform_once(tiling->image.down.points, tiling->kernel_rows, length,
                          tiling->kernel_columns * STRETCH);
}

/* Along all rows of the half-way result, between it and the matrices. */
static struct transform across_transform(const struct conversion *job, size_t length)
{
    const struct tiling *tiling = &job->tiling;
    return (struct transform){
        .points = tiling->image.across.points,
        .terms = tiling->kernel_columns,
        .length = length,
        .point_stride = job->matrix_floats,
        .rows.count = 1,
        .tiles = {tiling->image.down.points, tiling->kernel_columns * STRETCH,
                  tiling->image.across.points * job->matrix_floats},
    };
}

/* Transforms `count` weights of each cell, which lie at `offsets` in `from`. */
static void cells_to_points(const struct conversion *job, const float *from, const size_t *offsets,
                            size_t count, float *to, float *scratch)
{
    const struct tiling *tiling = &job->tiling;
    const float *zeros = memset(scratch, 0, STRETCH * sizeof(float));
    float *half_way = scratch + STRETCH;
    for (size_t at = 0; at < count; at += STRETCH) {
        const struct transform down = down_transform(tiling, size_min(STRETCH, count - at));
        const struct transform across = across_transform(job, down.length);
        const float *columns[WINOGRAD_MOST_TERMS];
        for (size_t column = 0; column < tiling->kernel_columns; column++) {
            const float *rows[WINOGRAD_MOST_TERMS];
            for (size_t row = 0; row < tiling->kernel_rows; row++) {
                const size_t offset = offsets[row * tiling->kernel_columns + column];
                rows[row] = offset == ABSENT ? zeros : from + offset + at;
            }
            job->kernels->winograd->to_points(&down, rows, half_way + column * STRETCH);
            columns[column] = half_way + column * STRETCH;
        }
        job->kernels->winograd->to_points(&across, columns, to + at);
    }
}

static void points_to_cells(const struct conversion *job, const float *from, const size_t *offsets,
                            size_t count, float *to, float *scratch)
{
    const struct tiling *tiling = &job->tiling;
    float *discarded = scratch;
    float *columns[WINOGRAD_MOST_TERMS];
    for (size_t column = 0; column < tiling->kernel_columns; column++)
        columns[column] = scratch + (column + 1) * STRETCH;
    for (size_t at = 0; at < count; at += STRETCH) {
        const struct transform down = down_transform(tiling, size_min(STRETCH, count - at));
        const struct transform across = across_transform(job, down.length);
        job->kernels->winograd->to_terms(&across, from + at, nullptr, columns);
        for (size_t column = 0; column < tiling->kernel_columns; column++) {
            float *rows[WINOGRAD_MOST_TERMS];
            for (size_t row = 0; row < tiling->kernel_rows; row++) {
                const size_t offset = offsets[row * tiling->kernel_columns + column];
                rows[row] = offset == ABSENT ? discarded : to + offset + at;
            }
            job->kernels->winograd->to_terms(&down, columns[column], nullptr, rows);
        }
    }
}

/* Products run on whole vectors, and leave rubbish in the columns past the last map. */
static void clear_padding(const struct conversion *job, const size_t *offsets, size_t rows,
                          float *to)
{
    static const float zeros[LINE_FLOATS];
    const struct tiled_side *maps = &job->tiling.maps;
    for (size_t cell = 0; cell < cell_count(&job->tiling) && maps->channels < maps->stride;
         cell++) {
        if (offsets[cell] != ABSENT)
            job->kernels->layout->copy_rows(zeros, 0, rows, maps->stride - maps->channels,
                                            to + offsets[cell] + maps->channels, maps->stride);
    }
}

/* Rows of the matrices are a cell's channels. Those of one pixel lie together in both forms. */
static void convert_rows(const struct conversion *job, struct range rows, bool to_plain,
                         float *scratch)
{
    const size_t channels = job->tiling.image.channels;
    const size_t stride = job->tiling.maps.stride;
    for (size_t row = rows.first; row < rows.end;) {
        const size_t count = size_min(rows.end - row, channels - row % channels);
        const size_t in_plain = row % channels * stride;
        size_t offsets[MOST_CELLS] = {};
        for (size_t cell = 0; cell < cell_count(&job->tiling); cell++)
            offsets[cell] = plain_offset(job, cell, row / channels);
        if (to_plain) {
            points_to_cells(job, job->from + row * stride, offsets, count * stride,
                            job->to + in_plain, scratch);
            clear_padding(job, offsets, count, job->to + in_plain);
        } else {
            cells_to_points(job, job->from + in_plain, offsets, count * stride,
                            job->to + row * stride, scratch);
        }
        row += count;
    }
}

static void prepare_rows(const void *state, struct range rows, float *scratch)
{
    convert_rows(state, rows, false, scratch);
}

static void fold_rows(const void *state, struct range rows, float *scratch)
{
    convert_rows(state, rows, true, scratch);
}

/* Transposes before the transform, while there is least to move, a cache line of maps at a time. */
static void prepare_by_map(const void *state, struct range lines, float *scratch)
{
    const struct conversion *job = state;
    const struct tiled_side *image = &job->tiling.image;
    const size_t cell_floats = LINE_FLOATS * image->stride;
    float *cells = scratch + HALF_WAY_FLOATS;
    size_t offsets[MOST_CELLS] = {};
    memset(cells, 0, cell_count(&job->tiling) * cell_floats * sizeof(float));
    for (size_t map = lines.first * LINE_FLOATS; map < lines.end * LINE_FLOATS;
         map += LINE_FLOATS) {
        const size_t maps = size_min(LINE_FLOATS, job->tiling.maps.channels - map);
        for (size_t cell = 0; cell < cell_count(&job->tiling); cell++) {
            offsets[cell] = cell * cell_floats;
            for (size_t phase = 0; phase < image->down.cell * image->across.cell; phase++) {
                const size_t plain = plain_offset(job, cell, phase);
                if (plain != ABSENT)
                    job->kernels->layout->transpose(
                        job->from + plain + map, job->tiling.maps.stride, image->channels, maps,
                        cells + offsets[cell] + phase * image->channels, image->stride);
            }
        }
        cells_to_points(job, cells, offsets, maps * image->stride, job->to + map * image->stride,
                        scratch);
    }
}

static void convert(const struct team *team, const struct convolution *convolution,
                    struct form form, team_task *task, const float *from, float *to)
{
    const struct tiling tiling = tiling_of(convolution, form);
    const struct conversion job = {
        team->kernels, &convolution->window,
        tiling,        winograd_matrix_floats(&tiling, form.kind),
        from,          to,
    };
    const size_t items =
        form.kind == FORM_POINTS ? tiling.image.cell_channels : tiling.maps.stride / LINE_FLOATS;
    team_run(team, items, form_cycles(convolution, form), task, &job);
}

void winograd_prepare(const struct team *team, const struct convolution *convolution,
                      struct form form, const float *plain, float *formed)
{
    convert(team, convolution, form, form.kind == FORM_POINTS ? prepare_rows : prepare_by_map,
            plain, formed);
}

void winograd_fold(const struct team *team, const struct convolution *convolution, struct form form,
                   const float *formed, float *plain)
{
    convert(team, convolution, form, fold_rows, formed, plain);
}
