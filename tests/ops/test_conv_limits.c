/* Planning convolutions at the largest sizes that a network may have. Nothing is run. */
#include "ops/conv.h"
#include "ops/winograd_tiles.h"
#include "support/harness.h"

enum {
    LONGEST_SIDE = 1 << 20
};

static const struct machine machine = {
    .lanes = 8, .blas_lanes = 8, .cache_floats = 1 << 17, .threads = 2};

/* 2^40 phases for each sample, of which a size_t cannot count many. */
START_TEST(the_widest_dilation_is_planned_for_any_batch)
{
    const struct window window = {
        .image = {1, 1, 1},
        .maps = {8192, 1, 1},
        .down = {1, 1, 0, LONGEST_SIDE},
        .across = {3, 1, LONGEST_SIDE, LONGEST_SIDE},
    };
    struct conv_problem problem = {{window, 1}, CONV_GATHER, MAPS_WHOLE, 1, 1, .jobs = 1};
    for (problem.samples = 1; problem.samples < 1 << 23; problem.samples += problem.samples + 1) {
        const struct conv_plan plan = conv_choose(&machine, &problem, nullptr);
        ck_assert_ptr_nonnull(plan.algorithm);
        const size_t padded_batch = problem.samples * axis_span(window.across);
        ck_assert_uint_lt(size_add(plan.scratch, plan.shared), 2 * padded_batch);
    }
}
END_TEST

START_TEST(segments_are_the_fewest_tiles_that_end_with_a_pooling_window)
{
    static const struct {
        size_t tile, pool, tiles;
    } cases[] = {
        {4, 1, 1},
        {4, 2, 1},
        {3, 2, 2},
        {6, 4, 2},
        {2, 6, 3},
        {6, LONGEST_SIDE, LONGEST_SIDE / 2},
        {7, LONGEST_SIDE, LONGEST_SIDE},
    };
    const struct window window = {
        {8, 1, LONGEST_SIDE}, {8, 1, LONGEST_SIDE}, {1, 1, 0, 1}, {3, 1, 1, 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct conv_problem problem = {
            {window, 1}, CONV_GATHER, MAPS_POOLED, 1, .pool_columns = cases[i].pool};
        const struct form form = {FORM_POINTS, 1, .columns = cases[i].tile};
        ck_assert_uint_eq(tile_grid_of(&problem, form).segment_unit, cases[i].tiles);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_widest_dilation_is_planned_for_any_batch);
    tcase_add_test(tests, segments_are_the_fewest_tiles_that_end_with_a_pooling_window);
}
