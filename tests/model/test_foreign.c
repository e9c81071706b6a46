/* Model files as other programs write them. */
#include "net/network.h"
#include "support/sandbox.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Headers are written with single quotes, which become double ones. */
#define KEYS(network) "'convae.format':'1','convae.network':'" network "'"
#define DENSE KEYS("input 1x1x2; dense 1 name=d")
#define ARRAY(name, type, shape, first, end)                                                       \
    ",'" name "':{'dtype':'" type "','shape':[" shape "],'data_offsets':[" #first "," #end "]}"
#define WEIGHT ARRAY("d.weight", "F32", "1,2", 4, 12)
#define BIAS ARRAY("d.bias", "F32", "1", 0, 4)

static float data[] = {0.5F, 2, 3, 4, 0, 0};

static convae_status load(const char *metadata, const char *arrays, size_t bytes,
                          convae_network **network)
{
    char file[1024];
    const uint64_t length =
        (uint64_t)snprintf(file + 8, sizeof file - 8, "{'__metadata__':{%s}%s}", metadata, arrays);
    for (char *quote = file + 8; (quote = strchr(quote, '\''));)
        *quote = '"';
    memcpy(file, &length, 8);
    memcpy(file + 8 + length, data, bytes);
    write_file("model", file, 8 + length + bytes);
    return convae_network_load(sandbox, "model", network);
}

START_TEST(two_keys_make_a_whole_model)
{
    convae_network *network = nullptr;
    ASSERT_OK(load(DENSE ",'format':'pt'", WEIGHT BIAS, 12, &network));
    ck_assert(network->preprocessing_is_set && network->scales[0] == 1 && network->offsets[0] == 0);
    float values[3];
    ASSERT_OK(convae_network_get_array(network, "d.bias", values, 1));
    ASSERT_OK(convae_network_get_array(network, "d.weight", values + 1, 2));
    assert_close(values, data, 3, 0, "arrays");
    convae_network_free(network);
}
END_TEST

START_TEST(pytorchs_count_of_batches_is_accepted)
{
    convae_network *network = nullptr;
    const char *arrays = ARRAY("0.weight", "F32", "1", 0, 4) ARRAY("0.bias", "F32", "1", 4, 8)
        ARRAY("0.running_mean", "F32", "1", 8, 12) ARRAY("0.running_var", "F32", "1", 12, 16)
            ARRAY("0.num_batches_tracked", "I64", "", 16, 24);
    ASSERT_OK(load(KEYS("input 1x2x2; batchnorm"), arrays, 24, &network));
    convae_network_free(network);
}
END_TEST

/* The digits are from Python's zlib.crc32, by the rule in docs/files.md. */
START_TEST(the_checksum_is_the_documented_one)
{
    convae_network *network = nullptr;
    ASSERT_OK(load(DENSE ",'author':'me','convae.checksum':'cf5cb15a'", BIAS WEIGHT, 12, &network));
    convae_network_free(network);
}
END_TEST

static const struct {
    const char *metadata, *arrays;
    size_t bytes;
    const char *words;
} faults[] = {
    {"", WEIGHT BIAS, 12, "no convae.network. In Python, give save_file"},
    {"'convae.network':'x'", WEIGHT BIAS, 12, "no convae.format"},
    {"'convae.format':'2'", WEIGHT BIAS, 12, "reads only format 1"},
    {"'convae.format':1", WEIGHT BIAS, 12, "__metadata__ is malformed"},
    {DENSE ",'convae.checksum':'0'", WEIGHT BIAS, 12, "delete convae.checksum"},
    {DENSE ",'convae.preprocessing':'{}'", WEIGHT BIAS, 12, "a list of 1 numbers"},
    {DENSE ",'convae.preprocessing':'{'", WEIGHT BIAS, 12, "convae.preprocessing is damaged"},
    {DENSE ",'convae.classes':'[1]'", WEIGHT BIAS, 12, "network's 0 classes"},
    {KEYS("input 1x1x2; dens 1"), WEIGHT BIAS, 12, "model: line 1"},
    {KEYS("input 1x1x2; dense 50000000 name=d"), WEIGHT BIAS, 12, "needs [50000000,2]"},
    {DENSE, ARRAY("d.weight", "F32", "1,2", 0, 8), 8, "model: array d.bias is missing"},
    {DENSE, WEIGHT BIAS ARRAY("e.bias", "F32", "1", 12, 16), 16, "e.bias has no place"},
    {DENSE, WEIGHT BIAS ARRAY("\\u001b[2J", "F32", "1", 12, 16), 16, "?[2J has no place"},
    {DENSE, BIAS ARRAY("d.weight", "F32", "2,1", 4, 12), 12, "d.weight has the shape [2,1]"},
    {DENSE, BIAS ARRAY("d.weight", "F16", "1,2", 4, 8), 8, "d.weight has the type F16"},
    {DENSE, BIAS ARRAY("d.weight", "F32", "1,2", 4, 8), 8, "4 bytes for its 2 values"},
    {DENSE, BIAS ARRAY("d.weight", "F32", "1,2", 0, 8), 8, "d.weight starts at byte 0"},
    {DENSE, BIAS ARRAY("d.weight", "F32", "1,2", 8, 16), 16, "d.weight starts at byte 8"},
    {DENSE, BIAS ARRAY("d.weight", "F32", "1,-2", 4, 12), 12, "d.weight is malformed"},
    {DENSE, WEIGHT BIAS BIAS, 12, "duplicate"},
    {DENSE, WEIGHT BIAS, 8, "model is cut short"},
    {DENSE, WEIGHT BIAS, 16, "take 12 bytes, but it holds 16"},
};

START_TEST(faults_are_named_before_weights_are_allocated)
{
    convae_network *network = nullptr;
    ASSERT_FAILS(load(faults[_i].metadata, faults[_i].arrays, faults[_i].bytes, &network),
                 CONVAE_ERROR_FORMAT, faults[_i].words);
    ck_assert_ptr_null(network);
    ck_assert_uint_lt(largest_allocation(), 1 << 20);
}
END_TEST

START_TEST(numbers_must_be_finite_and_json_shallow)
{
    convae_network *network = nullptr;
    data[2] = NAN;
    ASSERT_FAILS(load(DENSE, WEIGHT BIAS, 12, &network), CONVAE_ERROR_FORMAT, "of d.weight");
    data[2] = 3;
    ASSERT_FAILS(load(DENSE, ",'a':[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", 0, &network),
                 CONVAE_ERROR_LIMIT, "32 levels");
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_test(tests, two_keys_make_a_whole_model);
    tcase_add_test(tests, pytorchs_count_of_batches_is_accepted);
    tcase_add_test(tests, the_checksum_is_the_documented_one);
    tcase_add_loop_test(tests, faults_are_named_before_weights_are_allocated, 0, COUNT_OF(faults));
    tcase_add_test(tests, numbers_must_be_finite_and_json_shallow);
}
