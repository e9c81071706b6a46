/* Kernels for pooling. */
#include "kernels/pooling.h"

#include "kernels/vector.h"

/* One vector of channels of one window, cut to the image. */
struct cell {
    size_t rows, columns;
    size_t in_image, in_maps, channel, lanes;
    int32_t first_pixel;
};

/* What the kernels pass through for_each_cell. Each uses a few. */
struct operands {
    const float *image, *maps, *scales, *bias;
    const int32_t *winners;
    float *out;
    int32_t *winners_out;
    float scalar;
    bool add;
};

typedef void cell_function(const struct pool_row *row, struct cell cell, struct operands with);

INLINE struct cell first_cell(const struct pool_row *row, size_t window, size_t rows,
                              struct range columns)
{
    return (struct cell){
        .rows = rows,
        .columns = range_length(columns),
        .in_image = columns.first * row->image_step,
        .in_maps = window * row->maps_step,
        .lanes = LANES,
        .first_pixel = row->first_pixel + (int32_t)columns.first,
    };
}

INLINE void for_each_channel(const struct pool_row *row, struct cell cell, cell_function *function,
                             struct operands with)
{
    for (; cell.channel + LANES <= row->channels; cell.channel += LANES) {
        function(row, cell, with);
        cell.in_image += LANES;
        cell.in_maps += LANES;
    }
    cell.lanes = row->channels % LANES;
    if (cell.lanes > 0)
        function(row, cell, with);
}

INLINE bool has_whole_cells(const struct pool_row *row, size_t rows, size_t columns)
{
    return row->rows == rows && row->across.size == columns && row->across.pad == 0;
}

/* Runs loops of constant length, if the windows are of this size. */
INLINE bool for_each_whole_cell(const struct pool_row *row, size_t rows, size_t columns,
                                cell_function *function, struct operands with)
{
    if (!has_whole_cells(row, rows, columns))
        return false;
    /* Where a pixel is less than a vector, its store may spill over pixels that come later. */
    const bool spills = row->channels < LANES && row->maps_step == row->channels &&
                        row->image_step == row->channels && !with.add;
    size_t window = 0;
    size_t at = 0;
    for (; spills && (row->windows - window) * row->channels >= LANES;
         window++, at += row->across.stride)
        function(row, first_cell(row, window, rows, (struct range){at, at + columns}), with);
    for (; window < row->windows; window++, at += row->across.stride)
        for_each_channel(row, first_cell(row, window, rows, (struct range){at, at + columns}),
                         function, with);
    return true;
}

INLINE void for_each_cell(const struct pool_row *given, cell_function *function,
                          struct operands with)
{
    const struct pool_row row = *given; /* The stores cannot alias a copy. */
    if (for_each_whole_cell(&row, 2, 2, function, with))
        return;
    for (size_t window = 0; window < row.windows; window++)
        for_each_channel(
            &row, first_cell(&row, window, row.rows, axis_reach(row.across, window, row.columns)),
            function, with);
}

#define FOR_EACH_PIXEL(cell, y, x)                                                                 \
    for (size_t y = 0; (y) < (cell).rows; (y)++)                                                   \
        for (size_t x = 0; (x) < (cell).columns; (x)++)

INLINE size_t offset_of(const struct pool_row *row, struct cell cell, size_t y, size_t x)
{
    return cell.in_image + y * row->row_stride + x * row->image_step;
}

INLINE ivec number_of(const struct pool_row *row, struct cell cell, size_t y, size_t x)
{
    return splat_int(cell.first_pixel) + splat_int((int32_t)y * row->row_pixels + (int32_t)x);
}

/* A NaN in the first place stays, so a window of them is never mistaken for a number. */
INLINE void find_maximum(const struct pool_row *row, struct cell cell, struct operands with)
{
    vec best = maximum(splat(with.scalar), load(with.image + cell.in_image));
    ivec winner = number_of(row, cell, 0, 0);
    FOR_EACH_PIXEL (cell, y, x) {
        if (y + x == 0)
            continue;
        const vec value = load(with.image + offset_of(row, cell, y, x));
        winner = (ivec)choose(value > best, (vec)number_of(row, cell, y, x), (vec)winner);
        best = maximum(value, best);
    }
    store_first(with.out + cell.in_maps, best, cell.lanes);
    if (with.winners_out)
        store_first(with.winners_out + cell.in_maps, (vec)winner, cell.lanes);
}

INLINE void put(float *to, vec value, size_t lanes, bool add)
{
    store_first(to, add ? load_first(to, lanes) + value : value, lanes);
}

INLINE void spread_cell(const struct pool_row *row, struct cell cell, struct operands with)
{
    const vec value = load(with.maps + cell.in_maps);
    const ivec winner = (ivec)load(with.winners + cell.in_maps);
    FOR_EACH_PIXEL (cell, y, x) {
        put(with.out + offset_of(row, cell, y, x),
            choose(winner == number_of(row, cell, y, x), value, (vec){}), cell.lanes, with.add);
    }
}

INLINE void collect_cell(const struct pool_row *row, struct cell cell, struct operands with)
{
    const ivec winner = (ivec)load(with.winners + cell.in_maps);
    vec value = {};
    FOR_EACH_PIXEL (cell, y, x) {
        value = choose(winner == number_of(row, cell, y, x),
                       load(with.image + offset_of(row, cell, y, x)), value);
    }
    store_first(with.out + cell.in_maps, value, cell.lanes);
}

INLINE vec window_sum(const struct pool_row *row, struct cell cell, const float *image)
{
    vec sum = splat(-0.0F);
    for (size_t y = 0; y < cell.rows; y++) {
        vec row_sum = splat(-0.0F);
        for (size_t x = 0; x < cell.columns; x++)
            row_sum += load(image + offset_of(row, cell, y, x));
        sum += row_sum;
    }
    return sum;
}

INLINE vec scale_of(struct cell cell, struct operands with)
{
    return with.scales ? load(with.scales + cell.channel) : splat(with.scalar);
}

INLINE void sum_cell(const struct pool_row *row, struct cell cell, struct operands with)
{
    const vec bias = with.bias ? load(with.bias + cell.channel) : (vec){};
    store_first(with.out + cell.in_maps,
                window_sum(row, cell, with.image) * scale_of(cell, with) + bias, cell.lanes);
}

INLINE void share_cell(const struct pool_row *row, struct cell cell, struct operands with)
{
    const vec value = load(with.maps + cell.in_maps) * scale_of(cell, with);
    FOR_EACH_PIXEL (cell, y, x) {
        put(with.out + offset_of(row, cell, y, x), value, cell.lanes, with.add);
    }
}

/* Every forward pass finds maxima, so the other usual windows get constant loops here too. */
INLINE void for_each_maximum(const struct pool_row *given, struct operands with)
{
    const struct pool_row row = *given;
    if (!for_each_whole_cell(&row, 3, 3, find_maximum, with) &&
        !for_each_whole_cell(&row, 1, 2, find_maximum, with) &&
        !for_each_whole_cell(&row, 1, 3, find_maximum, with) &&
        !for_each_whole_cell(&row, 1, 4, find_maximum, with))
        for_each_cell(given, find_maximum, with);
}

static void find_maxima(const struct pool_row *row, const float *image, float floor, float *maps,
                        int32_t *winners)
{
    if (winners)
        for_each_maximum(
            row, (struct operands){image, .scalar = floor, .out = maps, .winners_out = winners});
    else
        for_each_maximum(row, (struct operands){image, .scalar = floor, .out = maps});
}

static void spread(const struct pool_row *row, const float *maps, const int32_t *winners, bool add,
                   float *image)
{
    for_each_cell(row, spread_cell,
                  (struct operands){.maps = maps, .winners = winners, .add = add, .out = image});
}

static void collect(const struct pool_row *row, const float *image, const int32_t *winners,
                    float *maps)
{
    for_each_cell(row, collect_cell, (struct operands){image, .winners = winners, .out = maps});
}

static void sum(const struct pool_row *row, const float *image, const float *scales, float scale,
                const float *bias, float *maps)
{
    for_each_cell(
        row, sum_cell,
        (struct operands){image, .scales = scales, .scalar = scale, .bias = bias, .out = maps});
}

static void share(const struct pool_row *row, const float *maps, const float *scales, float scale,
                  bool add, float *image)
{
    for_each_cell(row, share_cell,
                  (struct operands){
                      .maps = maps, .scales = scales, .scalar = scale, .add = add, .out = image});
}

/* Channels are the outer loop here, so that each total stays in a register. */
static void weigh(const struct pool_row *given, const float *image, const float *maps,
                  float *totals)
{
    const struct pool_row row = *given;
    for (size_t channel = 0; channel < row.channels; channel += LANES) {
        vec total = {};
        for (size_t window = 0; window < row.windows; window++) {
            const struct range columns = axis_reach(row.across, window, row.columns);
            const size_t at = columns.first * row.image_step + channel;
            const vec sum =
                has_whole_cells(&row, 2, 2)
                    ? window_sum(&row, (struct cell){2, 2, .in_image = at}, image)
                    : window_sum(&row,
                                 (struct cell){row.rows, range_length(columns), .in_image = at},
                                 image);
            total += sum * load(maps + window * row.maps_step + channel);
        }
        put(totals + channel, total, row.channels - channel, true);
    }
}

INLINE void pool_plane_row(const struct planes *planes, const float *from, vec bias,
                           int32_t first_pixel, float *maxima, float *winners)
{
    for (size_t window = 0; window < planes->windows; window += LANES) {
        const ivec corner = 2 * lane_numbers() + (first_pixel + 2 * (int32_t)window);
        vec best = splat(planes->floor);
        ivec winner = corner;
        UNROLL
        for (size_t place = 0; place < 4; place++) {
            const float *row = from + place / 2 * planes->row_stride + 2 * window;
            const vec value = bias + (place % 2 ? odd_lanes(load(row), load(row + LANES))
                                                : even_lanes(load(row), load(row + LANES)));
            const ivec number =
                corner + (int32_t)(place / 2) * planes->row_pixels + (int32_t)(place % 2);
            winner = (ivec)choose(value > best, (vec)number, (vec)winner);
            best = place == 0 ? maximum(best, value) : maximum(value, best);
        }
        store(maxima + window, best);
        store(winners + window, (vec)winner);
    }
}

/* The greater of two rows. As in find_maximum, only a NaN in a window's first place stays. */
INLINE vec higher_row(const float *above, const float *below)
{
    const vec upper = load(above);
    const vec numbers = maximum(upper, splat(-__builtin_inff()));
    return maximum(load(below), choose(lane_numbers() % 2 == 0, upper, numbers));
}

/* With no winner to name, the two rows meet before the lanes are sorted. */
INLINE void pool_plane_maxima(const struct planes *planes, const float *from, vec bias,
                              float *maxima)
{
    const float *below = from + planes->row_stride;
    for (size_t window = 0, at = 0; window < planes->windows; window += LANES, at += 2 * LANES) {
        const vec low = higher_row(from + at, below + at);
        const vec high = higher_row(from + at + LANES, below + at + LANES);
        const vec best = maximum(odd_lanes(low, high), even_lanes(low, high));
        store(maxima + window, maximum(splat(planes->floor), best + bias));
    }
}

static void pool_planes(const struct planes *given, const float *from, float *maxima,
                        float *winners)
{
    const struct planes planes = *given;
    for (size_t plane = 0; plane < planes.count; plane++) {
        const vec bias = splat(planes.bias ? planes.bias[plane] : 0);
        for (size_t row = 0; row < planes.rows; row++) {
            const float *rows = from + plane * planes.stride + 2 * row * planes.row_stride;
            const size_t at = plane * planes.pooled_stride + row * planes.windows;
            if (winners)
                pool_plane_row(&planes, rows, bias,
                               planes.first_pixel + 2 * (int32_t)row * planes.row_pixels,
                               maxima + at, winners + at);
            else
                pool_plane_maxima(&planes, rows, bias, maxima + at);
        }
    }
}

KERNEL_TABLE(pooling) = {
    .pool_planes = pool_planes,
    .find_maxima = find_maxima,
    .spread = spread,
    .collect = collect,
    .sum = sum,
    .share = share,
    .weigh = weigh,
};
