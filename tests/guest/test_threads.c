/* The host's threads, in the library at once. other_builds.sh runs this under ThreadSanitizer. */
#include "guest/tour.h"
#include "support/image_checks.h"

#include <stdio.h>

enum {
    STACK_BYTES = 256 << 10,
    /* More than OpenBLAS's table has buffers for. */
    CROWD = 150,
};

struct visitor {
    convae_context *context;
    const convae_network *network;
    size_t rounds;
    uint32_t sum;
    bool went_wrong;
};

static void *predict_again(void *item)
{
    struct visitor *visitor = item;
    for (size_t round = 0; round < visitor->rounds; round++) {
        uint32_t sum;
        visitor->went_wrong |= predict_sum(visitor->context, visitor->network, &sum) != CONVAE_OK ||
                               sum != visitor->sum;
    }
    return nullptr;
}

START_TEST(many_threads_predict_on_one_network)
{
    convae_context *context = tour_context(3);
    convae_network *network;
    ASSERT_OK(convae_network_parse(context, TOUR_NETWORK, 1, &network));
    const size_t threads = _i ? CROWD : 6;
    struct visitor visitors[CROWD] = {{context, network, .rounds = _i ? 1 : 20}};
    ASSERT_OK(predict_sum(context, network, &visitors->sum));
    for (size_t i = 1; i < threads; i++)
        visitors[i] = visitors[0];
    on_threads(threads, STACK_BYTES, predict_again, visitors, sizeof *visitors);
    for (size_t i = 0; i < threads; i++)
        ck_assert_msg(!visitors[i].went_wrong, "thread %zu got another answer", i);
    convae_network_free(network);
    convae_context_free(context);
}
END_TEST

static void *take_tour(void *item)
{
    struct visitor *visitor = item;
    visitor->sum = tour(visitor->context);
    return nullptr;
}

START_TEST(several_threads_train_on_small_stacks)
{
    convae_context *shared = tour_context(3), *own = tour_context(2), *lone = tour_context(1);
    struct visitor visitors[] = {{.context = shared},
                                 {.context = shared},
                                 {.context = shared},
                                 {.context = own},
                                 {.context = lone}};
    on_threads(COUNT_OF(visitors), STACK_BYTES, take_tour, visitors, sizeof *visitors);
    const uint32_t wanted = tour(lone);
    for (size_t i = 0; i < COUNT_OF(visitors); i++)
        ck_assert_uint_eq(visitors[i].sum, wanted);
    convae_context_free(shared);
    convae_context_free(own);
    convae_context_free(lone);
}
END_TEST

static void *open_deep_folders(void *item)
{
    char path[4096] = "deep", *end = path + 4;
    for (size_t level = 1; level <= 900; level++) {
        end += sprintf(end, "/d");
        if (level != 64 && level != 900)
            continue;
        sprintf(end, "/a.pgm");
        write_text(path, "P5 1 1 255 a");
        convae_dataset *data = nullptr;
        const convae_status status = convae_dataset_open(item, "deep", nullptr, &data);
        convae_dataset_free(data);
        if (level == 64)
            ASSERT_OK(status);
        else
            ASSERT_FAILS(status, CONVAE_ERROR_LIMIT, "limit of 64 levels");
    }
    return nullptr;
}

START_TEST(deep_folders_cannot_overflow_a_small_stack)
{
    on_threads(1, STACK_BYTES, open_deep_folders, sandbox, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    use_tour(tests);
    tcase_add_loop_test(tests, many_threads_predict_on_one_network, 0, 2);
    tcase_add_test(tests, several_threads_train_on_small_stacks);
    tcase_add_test(tests, deep_folders_cannot_overflow_a_small_stack);
}
