/* Every convolution algorithm against plain loops and im2col, on random problems and machines. */
#include "core/context.h"
#include "ops/conv.h"
#include "support/builds.h"
#include "support/harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr double TOLERANCE = 5e-5;

enum {
    PROBLEMS = 30,
    MOST_PRODUCTS = 3000000,
    MOST_THREADS = 5,
};

static const struct conv_algorithm *const algorithms[] = {
    &conv_im2col, &conv_direct, &conv_depthwise, &conv_dilated, &conv_long,
    &conv_picks,  &conv_planar, &conv_split,     &conv_winners, &conv_winograd,
};

/* What goes into the passes, or what comes out of them. Weights are plain. */
struct operands {
    float *image, *maps, *weights;
};

struct trial {
    struct conv_problem problem;
    struct machine machine;
    const struct kernels *kernels;
    size_t image_floats, maps_floats, weight_floats;
    struct operands given, wanted;
    float *bias;
    int32_t *winners;
    size_t spare_samples; /* That the plan has room for, and the job lacks. */
    bool predicts;        /* So nothing asks for the winners. */
    bool positive; /* A result of one value could otherwise cancel, and leave only rounding. */
};

static size_t draw_from(struct random *random, const size_t *choices, size_t count)
{
    return choices[random_below(random, count)];
}

#define DRAW(random, ...)                                                                          \
    draw_from(random, (size_t[]){__VA_ARGS__}, COUNT_OF(((size_t[]){__VA_ARGS__})))

static struct axis draw_axis(struct random *random, bool plain)
{
    struct axis axis = {DRAW(random, 1, 2, 3, 3, 4, 5, 7, 11), 1, 0, 1};
    axis.stride = DRAW(random, 1, 1, 1, 2, 2, 3);
    axis.pad = DRAW(random, 0, 0, 1, 2, 4);
    axis.dilation = plain ? 1 : DRAW(random, 1, 1, 1, 2, 3);
    return axis;
}

static void fit_maps(struct window *window)
{
    window->maps.rows = (uint32_t)axis_positions(window->down, window->image.rows);
    window->maps.columns = (uint32_t)axis_positions(window->across, window->image.columns);
}

typedef struct convolution convolution_drawer(struct random *random,
                                              const struct conv_algorithm *algorithm);

static struct convolution draw_usual(struct random *random, const struct conv_algorithm *algorithm)
{
    struct convolution convolution = {.groups = algorithm == &conv_depthwise
                                                    ? DRAW(random, 1, 5, 16, 37)
                                                    : DRAW(random, 1, 1, 1, 1, 3)};
    struct window *window = &convolution.window;
    window->down = draw_axis(random, algorithm == &conv_winograd);
    window->across = draw_axis(random, algorithm == &conv_winograd);
    window->image.channels = window->maps.channels = (uint32_t)convolution.groups;
    if (algorithm != &conv_depthwise) {
        window->image.channels *= DRAW(random, 1, 3, 8, 12, 33, 70);
        window->maps.channels *= DRAW(random, 1, 3, 6, 16, 20, 41, 130);
    }
    window->image.rows = DRAW(random, 1, 5, 9, 14, 31, 60);
    window->image.columns = DRAW(random, 1, 6, 11, 28, 47, 300);
    if (algorithm == &conv_split) {
        window->down = window->across = (struct axis){1, 1, 0, 1};
        window->image = (convae_shape){(uint32_t)random_size(random, 1000, 9000), 1, 1};
    }
    fit_maps(window);
    return convolution;
}

static struct axis draw_odd_axis(struct random *random)
{
    struct axis axis = {.size = DRAW(random, 1, 2, 3, 5, 8)};
    axis.stride = DRAW(random, 1, 1, 1, 1, 2, 4, 9);
    axis.pad = DRAW(random, 0, 1, 3, 6, 13);
    axis.dilation = DRAW(random, 1, 1, 1, 2, 5, 12);
    return axis;
}

/* A deconv's extra pixels may leave room for windows that have no maps. */
static uint32_t draw_lost_positions(struct random *random, struct axis axis, size_t positions)
{
    const size_t most = size_min((axis.dilation - 1) / axis.stride, positions / 2);
    return (uint32_t)random_size(random, 0, most);
}

/* Tiny images, with kernels, padding, strides and dilations that are larger, or many channels. */
static struct convolution draw_odd(struct random *random, const struct conv_algorithm *algorithm)
{
    struct convolution convolution = {.groups = DRAW(random, 1, 1, 1, 1, 2, 17)};
    struct window *window = &convolution.window;
    window->down = draw_odd_axis(random);
    window->across = draw_odd_axis(random);
    window->image.channels = window->maps.channels = (uint32_t)convolution.groups;
    window->image.channels *= DRAW(random, 1, 1, 2, 17, 300);
    window->maps.channels *= DRAW(random, 1, 1, 2, 8, 9, 300);
    window->image.rows = DRAW(random, 1, 1, 2, 3, 17);
    window->image.columns = DRAW(random, 1, 1, 2, 3, 17);
    if (algorithm == &conv_split) {
        window->down = (struct axis){window->image.rows, window->down.stride, 0, 1};
        window->across = (struct axis){window->image.columns, window->across.stride, 0, 1};
    }
    fit_maps(window);
    window->maps.rows -= draw_lost_positions(random, window->down, window->maps.rows);
    window->maps.columns -= draw_lost_positions(random, window->across, window->maps.columns);
    return convolution;
}

static struct conv_problem draw_problem(struct random *random, convolution_drawer *draw,
                                        const struct conv_algorithm *algorithm)
{
    struct conv_problem problem = {draw(random, algorithm), .pool_rows = 1, .pool_columns = 1,
                                   .jobs = 1};
    problem.passes = DRAW(random, CONV_GATHER, CONV_GATHER, CONV_SCATTER, CONV_CORRELATE,
                          CONV_CORRELATE | CONV_GATHER, CONV_CORRELATE | CONV_SCATTER);
    problem.maps = DRAW(random, MAPS_WHOLE, MAPS_WINNERS,
                        problem.passes == CONV_GATHER ? MAPS_POOLED : MAPS_WHOLE);
    if (problem.maps != MAPS_WHOLE) {
        problem.pool_rows = DRAW(random, 1, 2, 2, 3);
        problem.pool_columns = DRAW(random, 1, 2, 2, 2, 3, 4);
    }
    problem.samples = DRAW(random, 1, 1, 2, 3, 8, 19);
    if (algorithm == &conv_split && random_below(random, 4) == 0)
        problem.samples = 50;
    problem.spreads = random_below(random, 3) > 0;
    problem.decides = random_below(random, 2);
    return problem;
}

static struct conv_plan plan_trial(const struct trial *trial, size_t threads,
                                   const struct conv_algorithm *algorithm)
{
    struct machine machine = trial->machine;
    struct conv_problem problem = trial->problem;
    machine.threads = threads;
    problem.samples += trial->spare_samples;
    return conv_choose(&machine, &problem, algorithm);
}

/* Small caches and changing widths lead the cost model to cuts that this CPU would not get. */
static void draw_trial(struct trial *trial, struct random *random, convolution_drawer *draw,
                       const struct conv_algorithm *algorithm)
{
    const struct convolution *convolution = &trial->problem.convolution;
    for (;;) {
        trial->problem = draw_problem(random, draw, algorithm);
        /* Each task of a gradient that is spread over threads counts on having its samples. */
        const bool full = trial->problem.spreads && (trial->problem.passes & CONV_CORRELATE);
        trial->spare_samples = full ? 0 : DRAW(random, 0, 0, 0, 1, 6);
        trial->machine = (struct machine){trial->kernels->lanes, .blas_lanes = DRAW(random, 8, 16)};
        trial->machine.blas_has_small_kernels = trial->machine.blas_lanes == 16;
        trial->machine.cache_floats = DRAW(random, 1 << 12, 1 << 15, 1 << 18);
        trial->maps_floats =
            trial->problem.samples * shape_values(conv_stored_maps(&trial->problem));
        const size_t products = trial->problem.samples * shape_values(convolution->window.maps) *
                                convolution_taps(convolution);
        if (trial->maps_floats > 0 &&
            products <= (algorithm == &conv_split ? 4 : 1) * (size_t)MOST_PRODUCTS &&
            plan_trial(trial, 1, algorithm).algorithm)
            return;
    }
}

static float *zeros(size_t count)
{
    float *values = calloc(count + LINE_FLOATS, sizeof *values);
    ck_assert_ptr_nonnull(values);
    return values;
}

/* The pixel of the maps, within its sample, at one place of a stored value's pooling window. */
static size_t window_pixel(const struct conv_problem *problem, size_t stored, size_t place)
{
    const convae_shape shape = conv_stored_maps(problem);
    const size_t pixel = stored / shape.channels % shape_pixels(shape);
    const size_t row = pixel / shape.columns * problem->pool_rows + place / problem->pool_columns;
    const size_t column =
        pixel % shape.columns * problem->pool_columns + place % problem->pool_columns;
    return row * problem->convolution.window.maps.columns + column;
}

static float *draw_floats(const struct trial *trial, struct random *random, size_t count)
{
    float *values = random_floats(random, count);
    for (size_t i = 0; trial->positive && i < count; i++)
        values[i] = fabsf(values[i]);
    return values;
}

static void draw_operands(struct trial *trial, struct random *random)
{
    const struct conv_problem *problem = &trial->problem;
    const struct window *window = &problem->convolution.window;
    const size_t stride = convolution_weight_stride(&problem->convolution);
    trial->image_floats = problem->samples * shape_values(window->image);
    trial->weight_floats = form_floats(&problem->convolution, (struct form){.kind = FORM_PLAIN});
    trial->given.image = draw_floats(trial, random, trial->image_floats);
    trial->given.maps = draw_floats(trial, random, trial->maps_floats);
    trial->given.weights = draw_floats(trial, random, trial->weight_floats);
    for (size_t i = 0; i < trial->weight_floats; i++) {
        if (i % stride >= window->maps.channels ||
            i / stride >= convolution_taps(&problem->convolution))
            trial->given.weights[i] = 0;
    }
    const bool biased = problem->passes == CONV_SCATTER ||
                        (problem->passes == CONV_GATHER && problem->maps != MAPS_WINNERS);
    trial->bias = biased && random_below(random, 2)
                      ? draw_floats(trial, random, window->image.channels + window->maps.channels)
                      : nullptr;
    trial->winners = (void *)zeros(trial->maps_floats);
    for (size_t i = 0; i < trial->maps_floats; i++)
        trial->winners[i] = (int32_t)window_pixel(
            problem, i, random_below(random, problem->pool_rows * problem->pool_columns));
}

/* Does all three passes for one value of the maps, and returns what gathering gives it. */
static float visit(struct trial *trial, size_t stored, size_t pixel)
{
    const struct convolution *convolution = &trial->problem.convolution;
    const struct window *window = &convolution->window;
    const size_t sample = stored / shape_values(conv_stored_maps(&trial->problem));
    const size_t map = stored % window->maps.channels;
    const size_t channels = window->image.channels / convolution->groups;
    double sum = trial->bias ? trial->bias[map] : 0;
    for (size_t place = 0; place < window->down.size * window->across.size; place++) {
        const size_t row = pixel / window->maps.columns * window->down.stride +
                           place / window->across.size * window->down.dilation - window->down.pad;
        const size_t column = pixel % window->maps.columns * window->across.stride +
                              place % window->across.size * window->across.dilation -
                              window->across.pad;
        if (row >= window->image.rows || column >= window->image.columns)
            continue;
        size_t at = ((sample * window->image.rows + row) * window->image.columns + column) *
                        window->image.channels +
                    map / (window->maps.channels / convolution->groups) * channels;
        for (size_t tap = place * channels; tap < (place + 1) * channels; tap++, at++) {
            const size_t weight = tap * convolution_weight_stride(convolution) + map;
            sum += (double)trial->given.image[at] * trial->given.weights[weight];
            trial->wanted.image[at] += trial->given.maps[stored] * trial->given.weights[weight];
            trial->wanted.weights[weight] += trial->given.maps[stored] * trial->given.image[at];
        }
    }
    return (float)sum;
}

static void run_plain_loops(struct trial *trial)
{
    const struct conv_problem *problem = &trial->problem;
    trial->wanted = (struct operands){zeros(trial->image_floats), zeros(trial->maps_floats),
                                      zeros(trial->weight_floats)};
    for (size_t i = 0; trial->bias && i < trial->image_floats; i++)
        trial->wanted.image[i] = trial->bias[i % problem->convolution.window.image.channels];
    for (size_t i = 0; i < trial->maps_floats; i++) {
        trial->wanted.maps[i] = visit(trial, i, (size_t)trial->winners[i]);
        for (size_t place = 0;
             problem->maps == MAPS_POOLED && place < problem->pool_rows * problem->pool_columns;
             place++)
            trial->wanted.maps[i] =
                fmaxf(trial->wanted.maps[i], visit(trial, i, window_pixel(problem, i, place)));
    }
}

static void free_operands(struct operands operands)
{
    free(operands.image);
    free(operands.maps);
    free(operands.weights);
}

/* Memory that no result may depend on. */
static float *poisoned(size_t count)
{
    return memset(zeros(count), 0xff, (count + LINE_FLOATS) * sizeof(float));
}

static void run_job(const struct trial *trial, const struct conv_plan *plan,
                    const struct team *team, struct operands got)
{
    const struct convolution *convolution = &trial->problem.convolution;
    const unsigned passes = trial->problem.passes;
    const size_t floats = form_floats(convolution, plan->gradient);
    float *weights = zeros(form_floats(convolution, plan->weights));
    float *copies = zeros(plan->copies * floats);
    if (plan->weights.kind != FORM_PLAIN)
        form_prepare(team, convolution, plan->weights, trial->given.weights, weights);
    plan->algorithm->run(&(struct conv_job){
        .plan = plan,
        .team = team,
        .samples = trial->problem.samples,
        .image = passes != CONV_SCATTER ? trial->given.image : nullptr,
        .maps = passes != CONV_GATHER ? trial->given.maps : nullptr,
        .winners = trial->problem.maps == MAPS_WINNERS ? trial->winners : nullptr,
        .weights = plan->weights.kind == FORM_PLAIN ? trial->given.weights : weights,
        .bias = trial->bias,
        .image_out = passes & CONV_SCATTER ? got.image : nullptr,
        .maps_out = passes & CONV_GATHER ? got.maps : nullptr,
        .winners_out =
            trial->problem.maps == MAPS_POOLED && !trial->predicts ? trial->winners : nullptr,
        .gradient = passes & CONV_CORRELATE ? copies : nullptr,
    });
    for (size_t i = floats; i < plan->copies * floats; i++)
        copies[i % floats] += copies[i];
    if (plan->gradient.kind == FORM_PLAIN)
        memcpy(got.weights, copies, floats * sizeof *copies);
    else
        form_fold(team, convolution, plan->gradient, copies, got.weights);
    free(weights);
    free(copies);
}

static struct operands run(const struct trial *trial, const struct conv_algorithm *algorithm,
                           const convae_context *context)
{
    const size_t threads = context->options.threads;
    const struct conv_plan plan = plan_trial(trial, threads, algorithm);
    const size_t scratch =
        round_up(size_max(plan.scratch, form_scratch(&trial->problem.convolution, plan.weights)),
                 LINE_FLOATS) +
        LINE_FLOATS;
    const struct computation computation = computation_begin(context);
    const struct team team = {trial->kernels, trial->problem.spreads ? computation.pool : nullptr,
                              poisoned(plan.shared), poisoned(scratch * threads), scratch};
    const struct operands got = {poisoned(trial->image_floats), poisoned(trial->maps_floats),
                                 zeros(trial->weight_floats)};
    run_job(trial, &plan, &team, got);
    computation_end(&computation);
    free(team.shared);
    free(team.scratch);
    return got;
}

static void assert_agree(const struct trial *trial, struct operands got, struct operands wanted,
                         double tolerance)
{
    if (trial->problem.passes & CONV_GATHER)
        assert_close(got.maps, wanted.maps, trial->maps_floats, tolerance, "maps");
    if (trial->problem.passes & CONV_SCATTER)
        assert_close(got.image, wanted.image, trial->image_floats, tolerance, "image");
    if (trial->problem.passes & CONV_CORRELATE)
        assert_close(got.weights, wanted.weights, trial->weight_floats, tolerance, "gradient");
    free_operands(got);
}

static void assert_winners_hold_maxima(struct trial *trial)
{
    float *won = zeros(trial->maps_floats);
    for (size_t i = 0; i < trial->maps_floats; i++)
        won[i] = visit(trial, i, (size_t)trial->winners[i]);
    assert_close(won, trial->wanted.maps, trial->maps_floats, TOLERANCE, "winners");
    free(won);
}

/* `index` runs through the algorithms of each build. */
static void run_trials(int index, convolution_drawer *draw)
{
    const struct conv_algorithm *algorithm = algorithms[index % COUNT_OF(algorithms)];
    struct random random = {random_derive(11, (uint64_t)index)};
    convae_context *contexts[MOST_THREADS];
    for (uint32_t i = 0; i < MOST_THREADS; i++)
        ASSERT_OK(convae_context_new(
            &(convae_context_options){sizeof(convae_context_options), .threads = i + 1},
            &contexts[i]));
    for (size_t round = 0; round < PROBLEMS; round++) {
        struct trial trial = {.kernels = build_kernels(index / (int)COUNT_OF(algorithms)),
                              .positive = draw == draw_odd};
        draw_trial(&trial, &random, draw, algorithm);
        draw_operands(&trial, &random);
        run_plain_loops(&trial);
        const struct operands got = run(&trial, algorithm, contexts[0]);
        if (trial.problem.maps == MAPS_POOLED)
            assert_winners_hold_maxima(&trial);
        trial.predicts = round % 4 >= 2;
        assert_agree(&trial, run(&trial, algorithm, contexts[1 + round % (MOST_THREADS - 1)]), got,
                     0);
        if (plan_trial(&trial, 1, &conv_im2col).algorithm)
            assert_agree(&trial, run(&trial, &conv_im2col, contexts[0]), got, TOLERANCE);
        assert_agree(&trial, got, trial.wanted, TOLERANCE);
        free_operands(trial.given);
        free_operands(trial.wanted);
        free(trial.bias);
        free(trial.winners);
    }
    for (size_t i = 0; i < MOST_THREADS; i++)
        convae_context_free(contexts[i]);
}

START_TEST(algorithms_agree_with_plain_loops_at_any_thread_count)
{
    run_trials(_i, draw_usual);
}
END_TEST

START_TEST(algorithms_agree_with_plain_loops_on_odd_shapes)
{
    run_trials(_i, draw_odd);
}
END_TEST

void add_tests(TCase *tests)
{
    const int count = build_count() * (int)COUNT_OF(algorithms);
    tcase_add_loop_test(tests, algorithms_agree_with_plain_loops_at_any_thread_count, 0, count);
    tcase_add_loop_test(tests, algorithms_agree_with_plain_loops_on_odd_shapes, 0, count);
}
