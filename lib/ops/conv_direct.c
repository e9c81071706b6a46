/* Direct convolution, for thin layers and single images, where copying patches would not pay. */
#include "kernels/direct.h"
#include "ops/multiply.h"
#include "ops/piecewise.h"

enum {
    THIN_CHANNELS = 16,
    THIN_MAPS = 32,
    MOST_ABREAST = 16,
};

/* A product whose rows are pixels becomes the gradient's when its walks change places. */
static void run_product(const struct patchwork *work, struct direct_product product, bool first)
{
    product.rows = walk_simplified(product.rows);
    product.depth = walk_simplified(product.depth);
    if (work->gradient) {
        const struct walk pixels = product.rows;
        product.rows = product.depth;
        product.depth = pixels;
        product.accumulate = work->adds_to_gradient || !first;
    }
    if (product.row_range.end == 0)
        product.row_range.end = walk_length(&product.rows);
    work->job->team->kernels->direct->multiply(&product);
}

/* Sets the operands for maps and weights that begin at these offsets. */
static void aim(struct direct_product *product, const struct patchwork *work, size_t in_maps,
                size_t in_weights)
{
    product->matrix = work->gradient ? work->maps + in_maps : work->job->weights + in_weights;
    product->out = work->gradient ? work->gradient + in_weights : work->maps_out + in_maps;
}

static void run_plain(const struct patchwork *work)
{
    const struct conv_job *job = work->job;
    const struct convolution *convolution = &job->plan->problem.convolution;
    for (size_t index = 0; index < convolution->groups; index++) {
        const struct group group = patchwork_group(work, index);
        struct direct_product product = {
            .image = work->image + group.channel,
            .rows = patchwork_pixels(work),
            .depth = patchwork_window(work, convolution_weight_stride(convolution)),
            .row_range = work->gradient ? work->taps : (struct range){0, 0},
            .columns = range_length(group.maps),
            .bias = job->bias ? job->bias + group.maps.first : nullptr,
        };
        aim(&product, work, group.maps.first - work->piece.channels.first, group.maps.first);
        run_product(work, product, true);
    }
}

/* In each row, `sets` sets of `pixels` neighbours from `column` on, each as one wider pixel. */
static void run_sets(const struct patchwork *work, size_t column, size_t sets, size_t pixels)
{
    const struct conv_plan *plan = work->job->plan;
    const struct convolution *convolution = &plan->problem.convolution;
    const size_t slide = convolution->window.across.stride;
    struct direct_product product = {
        .rows = patchwork_pixels(work),
        .depth = patchwork_window(work, form_stride(convolution, plan->weights)),
        .columns = pixels * work->maps_step,
        .bias = work->job->bias ? work->scratch : nullptr,
    };
    const struct level along = product.rows.inner;
    product.image = work->image + column * along.image_step;
    product.rows.inner = (struct level){sets, pixels * along.image_step, pixels * along.other_step};
    product.depth.outer.other_step +=
        (plan->weights.abreast - 1) * slide * product.depth.middle.other_step;
    product.depth.middle.count += (pixels - 1) * slide;
    aim(&product, work, column * work->maps_step, 0);
    run_product(work, product, column == 0);
}

/* Few maps would leave most lanes idle, so neighbouring pixels share a vector. */
static void run_abreast(const struct patchwork *work)
{
    const size_t abreast = work->job->plan->weights.abreast;
    const size_t columns = range_length(work->piece.columns);
    if (work->job->bias)
        fill_with_bias(work->job->bias, work->maps_step, abreast * work->maps_step, work->scratch);
    if (columns >= abreast)
        run_sets(work, 0, columns / abreast, abreast);
    if (columns % abreast > 0)
        run_sets(work, columns - columns % abreast, 1, columns % abreast);
}

static void run(const struct conv_job *job)
{
    piecewise_run(job, job->plan->weights.kind == FORM_PLAIN ? run_plain : run_abreast);
}

static void offer_abreast(struct conv_plan plan, size_t abreast, struct conv_plan *best)
{
    const struct conv_problem *problem = &plan.problem;
    const struct convolution *convolution = &problem->convolution;
    const struct axis across = convolution->window.across;
    const convae_shape maps = conv_used_maps(problem);
    const size_t width = across.size + (abreast - 1) * across.stride;
    const size_t taps = convolution_taps(convolution) / across.size * width;
    const size_t sets = problem->samples * maps.rows * divide_up(maps.columns, abreast);
    const size_t columns = abreast * maps.channels / convolution->groups;
    const bool gathers = problem->passes == CONV_GATHER;
    if (abreast > 1)
        plan.weights = plan.gradient = (struct form){FORM_ABREAST, .abreast = abreast};
    const struct piece_wishes wishes = {
        .least_pixels = 16 * abreast,
        .most_pixels = size_max(FIRST_CACHE_FLOATS / 2 / maps.channels, gathers ? 48 : 128),
        .column_unit = abreast,
        .whole_channels = abreast > 1,
        .whole_taps = abreast > 1,
        .scratch = abreast > 1 ? columns : 0,
        .cycles = (double)convolution->groups * direct_cycles(&plan.machine, gathers ? sets : taps,
                                                              columns, gathers ? taps : sets),
    };
    piecewise_offer(&plan, &wishes, best);
}

static void propose(const struct conv_plan *blank, struct conv_plan *best)
{
    const struct conv_problem *problem = &blank->problem;
    const struct window *window = &problem->convolution.window;
    const size_t groups = problem->convolution.groups;
    const bool thin = window->image.channels / groups <= THIN_CHANNELS ||
                      window->maps.channels / groups <= THIN_MAPS;
    const bool one_image = problem->samples == 1 && shape_pixels(window->image) > 1;
    if (problem->passes == CONV_SCATTER || problem->maps == MAPS_WINNERS || !(thin || one_image))
        return;
    offer_abreast(*blank, 1, best);
    if (groups > 1 || window->across.dilation > 1 || window->maps.channels > THIN_MAPS)
        return;
    const size_t most = size_min(MOST_ABREAST, conv_used_maps(problem).columns);
    for (size_t abreast = 2; abreast <= most; abreast++)
        offer_abreast(*blank, abreast, best);
}

const struct conv_algorithm conv_direct = {"direct", propose, run};
