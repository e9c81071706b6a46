/* The general algorithm: copy out a cache-sized block of patches, and multiply matrices. */
#include "kernels/layout.h"
#include "ops/multiply.h"
#include "ops/piecewise.h"

enum {
    BLOCK_TAPS = 384,
    BLOCK_FLOATS = 32768,
    LEAST_PIXELS = 16,
};

/* Some patches of one group, as a matrix with one row per pixel. */
struct block {
    const struct patchwork *work;
    struct group group;
    struct patches patches;
    bool in_place; /* The image already is that matrix, as for dense layers and 1x1 kernels. */
    size_t stride, in_image;
};

static bool is_one_line(const struct walk *walk)
{
    return walk_length(walk) == walk->inner.count;
}

static const float *read_patches(const struct block *block)
{
    const float *image = block->work->image + block->group.channel;
    if (block->in_place)
        return image + block->in_image;
    block->work->job->team->kernels->patches->copy_out(&block->patches, image);
    return block->patches.rows;
}

/* Where the block's first pixel and map lie in the work's maps. */
static size_t in_maps(const struct block *block)
{
    return block->patches.pixel_range.first * block->work->maps_step + block->group.maps.first -
           block->work->piece.channels.first;
}

/* Where the block's first tap and map lie in weights of this form. */
static size_t in_weights(const struct block *block, struct form form, size_t stride)
{
    const size_t tap = block->patches.taps.first;
    const size_t map = block->group.maps.first;
    return form.kind == FORM_PLAIN ? tap * stride + map : map * stride + tap;
}

/* The weights as a matrix whose rows are as in the form `rows`. */
static struct operand weights_as(const struct block *block, enum form_kind rows)
{
    const struct conv_job *job = block->work->job;
    const struct form form = job->plan->weights;
    const size_t stride = form_stride(&job->plan->problem.convolution, form);
    return (struct operand){job->weights + in_weights(block, form, stride), stride,
                            form.kind != rows};
}

/* The sizes and transpositions of a pass's product. */
static struct product outline(const struct conv_plan *plan, size_t pixels, size_t taps, size_t maps)
{
    if (plan->problem.passes == CONV_GATHER)
        return (struct product){pixels, maps, taps,
                                .b.transposed = plan->weights.kind != FORM_PLAIN};
    if (plan->problem.passes == CONV_SCATTER)
        return (struct product){pixels, taps, maps,
                                .b.transposed = plan->weights.kind == FORM_PLAIN};
    if (plan->gradient.kind == FORM_PLAIN)
        return (struct product){taps, maps, pixels, .a.transposed = true};
    return (struct product){maps, taps, pixels, .a.transposed = true};
}

static void run_product(const struct block *block, const struct product *product)
{
    const struct conv_job *job = block->work->job;
    multiply(&job->plan->machine, job->team->kernels, product);
}

static void gather(const struct block *block, struct product *product)
{
    const struct patchwork *work = block->work;
    const float *bias = work->job->bias;
    product->a = (struct operand){read_patches(block), block->stride, false};
    product->b = weights_as(block, FORM_PLAIN);
    product->c = work->maps_out + in_maps(block);
    product->c_stride = work->maps_step;
    product->accumulate = bias || block->patches.taps.first > 0;
    if (bias && block->patches.taps.first == 0)
        work->job->team->kernels->layout->copy_rows(bias + block->group.maps.first, 0,
                                                    product->rows, product->columns, product->c,
                                                    product->c_stride);
    run_product(block, product);
}

static void scatter(const struct block *block, struct product *product)
{
    const struct patchwork *work = block->work;
    float *image = work->image_out + block->group.channel;
    product->a = (struct operand){work->maps + in_maps(block), work->maps_step, false};
    product->b = weights_as(block, FORM_BY_MAP);
    product->c = block->in_place ? image + block->in_image : block->patches.rows;
    product->c_stride = block->stride;
    product->accumulate = block->in_place;
    run_product(block, product);
    if (!block->in_place)
        work->job->team->kernels->patches->add_back(&block->patches, image);
}

static void correlate(const struct block *block, struct product *product)
{
    const struct patchwork *work = block->work;
    const struct conv_plan *plan = work->job->plan;
    const struct operand patches = {read_patches(block), block->stride, false};
    const struct operand maps = {work->maps + in_maps(block), work->maps_step, false};
    product->a = plan->gradient.kind == FORM_PLAIN ? patches : maps;
    product->b = plan->gradient.kind == FORM_PLAIN ? maps : patches;
    product->a.transposed = true;
    product->c_stride = form_stride(&plan->problem.convolution, plan->gradient);
    product->c = work->gradient + in_weights(block, plan->gradient, product->c_stride);
    product->accumulate = work->adds_to_gradient || block->patches.pixel_range.first > 0;
    run_product(block, product);
}

static void run_block(struct block *block, struct range pixels, struct range taps)
{
    const struct conv_plan *plan = block->work->job->plan;
    struct product product =
        outline(plan, range_length(pixels), range_length(taps), range_length(block->group.maps));
    block->patches.pixel_range = pixels;
    block->patches.taps = taps;
    block->in_image = pixels.first * block->stride + taps.first;
    if (plan->problem.passes == CONV_GATHER)
        gather(block, &product);
    else if (plan->problem.passes == CONV_SCATTER)
        scatter(block, &product);
    else
        correlate(block, &product);
}

static void run_piece(const struct patchwork *work)
{
    const struct conv_plan *plan = work->job->plan;
    const size_t pixels = piece_pixels(&work->piece);
    const size_t taps = range_length(work->taps);
    struct block block = {work, .patches = patchwork_patches(work)};
    const size_t all_taps = walk_length(&block.patches.window);
    const size_t step = pixels == 1 ? all_taps : block.patches.pixels.inner.image_step;
    block.in_place = is_one_line(&block.patches.window) && is_one_line(&block.patches.pixels) &&
                     step >= all_taps;
    block.stride = block.in_place ? step : block.patches.stride;

    const size_t pixel_parts = block.in_place ? 1 : divide_up(pixels, plan->pieces.block_pixels);
    const size_t tap_parts = block.in_place ? 1 : divide_up(taps, plan->pieces.block_taps);
    for (size_t group = 0; group < plan->problem.convolution.groups; group++) {
        block.group = patchwork_group(work, group);
        for (size_t tap_part = 0; tap_part < tap_parts; tap_part++) {
            struct range some = part_in_units(taps, LINE_FLOATS, tap_parts, tap_part);
            some = (struct range){work->taps.first + some.first, work->taps.first + some.end};
            for (size_t part = 0; part < pixel_parts; part++)
                run_block(&block, range_part(pixels, pixel_parts, part), some);
        }
    }
}

static void run(const struct conv_job *job)
{
    piecewise_run(job, run_piece);
}

static bool needs_copying(const struct window *window)
{
    const bool pointwise = window->down.size == 1 && window->across.size == 1;
    return !pointwise && (shape_pixels(window->maps) > 1 || window->down.dilation > 1 ||
                          window->across.dilation > 1);
}

static void offer_form(struct conv_plan plan, enum form_kind kind, struct conv_plan *best)
{
    const struct convolution *convolution = &plan.problem.convolution;
    const struct window *window = &convolution->window;
    const size_t taps = convolution_taps(convolution);
    const size_t pixels = plan.problem.samples * shape_pixels(conv_used_maps(&plan.problem));
    plan.weights.kind = plan.gradient.kind = kind;
    plan.pieces.block_taps = size_min(round_up(taps, LINE_FLOATS), BLOCK_TAPS);
    /* With few maps, a block is read so few times that it must stay in the first cache. */
    plan.pieces.block_pixels =
        size_min(pixels, (window->maps.channels <= 32 ? FIRST_CACHE_FLOATS * 3 / 4 : BLOCK_FLOATS) /
                             plan.pieces.block_taps);

    const size_t channels = size_max(window->image.channels, window->maps.channels);
    const size_t piece_pixels = size_max(BLOCK_FLOATS / channels, plan.pieces.block_pixels);
    const size_t at_once =
        needs_copying(window) ? plan.pieces.block_pixels : size_min(pixels, piece_pixels);
    const struct product product =
        outline(&plan, at_once, taps, window->maps.channels / convolution->groups);
    const double per_pixel = (double)convolution->groups *
                                 (multiply_cycles(&plan.machine, &product) + 100) /
                                 (double)at_once +
                             (needs_copying(window) ? patch_cycles(&plan) : 0);
    const struct piece_wishes wishes = {
        .least_pixels = LEAST_PIXELS,
        .most_pixels = piece_pixels,
        .scratch = plan.pieces.block_pixels * plan.pieces.block_taps,
        .cycles = per_pixel * (double)pixels,
    };
    piecewise_offer(&plan, &wishes, best);
}

static void propose(const struct conv_plan *blank, struct conv_plan *best)
{
    if (blank->problem.maps == MAPS_WINNERS)
        return;
    offer_form(*blank, FORM_PLAIN, best);
    offer_form(*blank, FORM_BY_MAP, best);
}

const struct conv_algorithm conv_im2col = {"im2col", propose, run};
