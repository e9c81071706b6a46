/* A host that loads the library as a plug-in, again and again. */
#include "support/harness.h"

#include <convae/convae.h>
#include <dirent.h>
#include <dlfcn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALL(function, ...) ((typeof(&(function)))dlsym(library, #function))(__VA_ARGS__)

enum {
    BATCH = 64,
    VALUES = 64,
};

static void predict_with(void *library, float *values)
{
    const convae_shape shape = {VALUES, 1, 1};
    const convae_context_options options = {sizeof options, 3,
                                            .convolution = CONVAE_CONVOLUTION_IM2COL};
    convae_context *context;
    convae_network *network;
    convae_tensor *inputs, *outputs;
    ck_assert(!CALL(convae_context_new, &options, &context));
    ck_assert(CALL(convae_network_parse, context, "no network", 1, &network));
    ck_assert(!CALL(convae_network_parse, context, "input 64x1x1; dense 2000; tanh; dense 64", 1,
                    &network));
    ck_assert(!CALL(convae_tensor_new, context, BATCH, &shape, &inputs));
    ck_assert(!CALL(convae_tensor_wrap, context, BATCH, &shape, values, &outputs));
    for (size_t i = 0; i < (size_t)BATCH * VALUES; i++)
        CALL(convae_tensor_values, inputs)[i] = (float)(i % 7);
    ck_assert(!CALL(convae_network_predict, network, inputs, nullptr, outputs));
    CALL(convae_tensor_free, inputs);
    CALL(convae_tensor_free, outputs);
    CALL(convae_network_free, network);
    CALL(convae_context_free, context);
}

static void load_and_predict(float *values)
{
    void *library = dlopen(LIBCONVAE, RTLD_NOW | RTLD_LOCAL);
    ck_assert_msg(library, "%s", dlerror());
    predict_with(library, values);
    ck_assert_int_eq(dlclose(library), 0);
    ck_assert_msg(!dlopen(LIBCONVAE, RTLD_NOW | RTLD_NOLOAD), "the library was not unloaded");
}

static size_t entries_in(const char *folder)
{
    DIR *directory = opendir(folder);
    ck_assert_ptr_nonnull(directory);
    size_t count = 0;
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

START_TEST(each_load_gives_the_same_and_leaves_nothing_behind)
{
    static float first[BATCH * VALUES], again[BATCH * VALUES];
    const size_t threads = entries_in("/proc/self/task"), files = entries_in("/proc/self/fd");
    load_and_predict(first);
    ck_assert(first[0] != 0);
    for (int round = 0; round < 10; round++) {
        memset(again, 0, sizeof again);
        load_and_predict(again);
        ck_assert_mem_eq(first, again, sizeof first);
    }
    ck_assert_uint_eq(entries_in("/proc/self/fd"), files);
    /* A thread that has been joined stays listed for a moment. */
    for (int look = 0; entries_in("/proc/self/task") > threads; usleep(10'000))
        ck_assert_msg(++look < 3000, "a thread was left behind");

    /* A handler of forks that was left behind would now be unmapped. */
    const pid_t child = fork();
    if (child == 0)
        _exit(0);
    int status;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_load_gives_the_same_and_leaves_nothing_behind);
}
