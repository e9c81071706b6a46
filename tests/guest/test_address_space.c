/* Under a limit on address space, a call gives the right answer or says why not. It never hangs. */
#include "core/blas_buffers.h"
#include "core/context.h"
#include "guest/tour.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    THREADS = 8,
    VISITORS = 4,
    STEP_MIB = 70,
#ifdef __SANITIZE_ADDRESS__
    STEPS = 0, /* The sanitizer ends the process when it cannot map memory for itself. */
#else
    STEPS = 9,
#endif
};

static void leave_room(size_t mebibytes)
{
    char pages[64];
    FILE *sizes = fopen("/proc/self/statm", "r");
    ck_assert(sizes && fgets(pages, sizeof pages, sizes));
    fclose(sizes);
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur = strtoul(pages, nullptr, 10) * (size_t)getpagesize() + (mebibytes << 20);
    ck_assert_int_eq(setrlimit(RLIMIT_AS, &limit), 0);
}

static void lift_limit(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_AS, &limit);
}

struct visitor {
    convae_context *context;
    convae_network *network;
    convae_status status;
    uint32_t sum;
};

static void *predict_often(void *item)
{
    struct visitor *visitor = item;
    for (int round = 0; round < 5 && visitor->status == CONVAE_OK; round++)
        visitor->status = predict_sum(visitor->context, visitor->network, &visitor->sum);
    return nullptr;
}

START_TEST(no_room_for_openblas_is_an_error)
{
    convae_context *context;
    leave_room(BLAS_BUFFER_MIB / 2);
    ASSERT_FAILS(convae_context_new(nullptr, &context), CONVAE_ERROR_MEMORY, "address space");
    lift_limit();
    convae_context_free(tour_context(1));
}
END_TEST

/* The host takes all the room that is left once the context is there, or only some. */
START_TEST(threads_take_turns_at_what_room_there_is)
{
    leave_room(1024);
    struct visitor visitors[VISITORS] = {{.context = tour_context(THREADS)}};
    convae_context *context = visitors->context;
    ASSERT_OK(convae_network_parse(context, TOUR_NETWORK, 1, &visitors->network));
    for (size_t i = 1; i < VISITORS; i++)
        visitors[i] = visitors[0];
    leave_room(60 + STEP_MIB * (size_t)_i);
    on_threads(VISITORS, 256 << 10, predict_often, visitors, sizeof *visitors);
    lift_limit();

    uint32_t wanted;
    ASSERT_OK(predict_sum(context, visitors->network, &wanted));
    size_t answers = 0;
    for (size_t i = 0; i < VISITORS; i++) {
        ck_assert(visitors[i].status == CONVAE_ERROR_MEMORY || visitors[i].sum == wanted);
        answers += visitors[i].status == CONVAE_OK;
    }
    ck_assert_uint_gt(answers, 0);
    convae_network_free(visitors->network);
    convae_context_free(context);
}
END_TEST

static size_t threads_given(const convae_context *context)
{
    const struct computation computation = computation_begin(context);
    computation_end(&computation);
    return computation.blas.buffers;
}

START_TEST(threads_come_back_with_the_room)
{
    convae_context *context = tour_context(THREADS);
    leave_room(4 * (size_t)BLAS_BUFFER_MIB);
    const size_t few = threads_given(context);
    lift_limit();
    /* The serial build needs no more than its first buffer. */
    const bool is_serial = strstr(context->blas.description, "SINGLE_THREADED");
    ck_assert_uint_eq(few, is_serial ? 0 : 2);
    ck_assert_uint_eq(threads_given(context), is_serial ? 0 : THREADS);
    convae_context_free(context);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, no_room_for_openblas_is_an_error);
    tcase_add_test(tests, threads_come_back_with_the_room);
    tcase_add_loop_test(tests, threads_take_turns_at_what_room_there_is, 0, STEPS);
}
