/* ONNX files out and in again: whole, without our metadata, damaged, and short of memory. */
#include "support/random_network.h"
#include "support/sandbox.h"
#include "tensor/shape.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char branching[] =
    "input 6x5x3; permute 3x1x2; scale; pad after=1 border=edge; conv 4 3 stride=2 name=a; relu;"
    "batchnorm name=b; branch from=a; deconv 4 2; crop before=1; add with=b; resize 4x6;"
    "maxpool 2 name=p; unpool of=p; concat with=10; avgpool 2; dense 3; logsoftmax";

static convae_network *export_new(const char *description)
{
    convae_network *network;
    ASSERT_OK(convae_network_parse(sandbox, description, 1, &network));
    ASSERT_OK(convae_network_export_onnx(network, "model.onnx"));
    return network;
}

/* Without its description, a file is read by its nodes. */
static void hide_description(void)
{
    size_t length;
    char *bytes = read_file("model.onnx", &length);
    char *key = memmem(bytes, length, "convae.network", strlen("convae.network"));
    ck_assert_ptr_nonnull(key);
    *key = 'C';
    write_file("model.onnx", bytes, length);
    free(bytes);
}

static convae_tensor *predict_noise(const convae_network *network)
{
    convae_network_info info = {.size = sizeof info};
    convae_tensor *inputs, *outputs;
    ASSERT_OK(convae_network_get_info(network, &info));
    ASSERT_OK(convae_tensor_new(sandbox, 1, &info.input, &inputs));
    ASSERT_OK(convae_tensor_new(sandbox, 1, &info.output, &outputs));
    struct random random = {3};
    for (size_t i = 0; i < shape_values(info.input); i++)
        convae_tensor_values(inputs)[i] = random_between(&random, -1, 1);
    ASSERT_OK(convae_network_predict(network, inputs, nullptr, outputs));
    convae_tensor_free(inputs);
    return outputs;
}

static void assert_import_matches(const convae_network *network, double tolerance)
{
    convae_network *imported;
    ASSERT_OK(convae_network_import_onnx(sandbox, "model.onnx", &imported));
    convae_tensor *got = predict_noise(imported), *wanted = predict_noise(network);
    const convae_shape shape = *convae_tensor_shape(wanted);
    ck_assert(shape_equal(*convae_tensor_shape(got), shape));
    assert_close(convae_tensor_values(got), convae_tensor_values(wanted), shape_values(shape),
                 tolerance, "outputs");
    convae_tensor_free(got);
    convae_tensor_free(wanted);
    convae_network_free(imported);
}

static bool file_mentions(const char *word)
{
    size_t length;
    char *bytes = read_file("model.onnx", &length);
    const bool found = memmem(bytes, length, word, strlen(word));
    free(bytes);
    return found;
}

START_TEST(networks_come_back_by_description_and_by_nodes)
{
    struct random random = {(uint64_t)_i};
    convae_network *network = export_new(_i ? random_description(&random).text : branching);
    assert_import_matches(network, 0);
    hide_description();
    convae_network *refused;
    if (file_mentions("ReduceSum") || file_mentions("ScatterElements"))
        ASSERT_FAILS(convae_network_import_onnx(sandbox, "model.onnx", &refused),
                     CONVAE_ERROR_FORMAT, "the operator is not supported");
    else
        assert_import_matches(network, 1e-4);
    convae_network_free(network);
}
END_TEST

START_TEST(reading_by_nodes_leaves_the_last_message)
{
    convae_network_free(export_new("input 1x2x2; conv 1 1 name=a_layer; relu"));
    hide_description();
    /* The weights get a name that no layer may have. */
    size_t length;
    char *bytes = read_file("model.onnx", &length);
    for (char *name; (name = memmem(bytes, length, "a_layer", strlen("a_layer")));)
        name[1] = ' ';
    write_file("model.onnx", bytes, length);
    free(bytes);
    convae_network *network;
    ASSERT_FAILS(convae_network_import_onnx(sandbox, "missing", &network), CONVAE_ERROR_FILE,
                 "missing");
    ASSERT_OK(convae_network_import_onnx(sandbox, "model.onnx", &network));
    ck_assert_ptr_nonnull(strstr(convae_last_error(), "cannot open missing"));
    convae_network_free(network);
}
END_TEST

static convae_status import_and_export(void)
{
    convae_network *network = nullptr;
    convae_status status = convae_network_import_onnx(sandbox, "model.onnx", &network);
    if (status == CONVAE_OK)
        status = convae_network_export_onnx(network, "again.onnx");
    convae_network_free(network);
    return status;
}

START_TEST(any_allocation_may_fail)
{
    convae_network_free(export_new(branching));
    fail_each_allocation(import_and_export);
    hide_description();
    fail_each_allocation(import_and_export);
}
END_TEST

START_TEST(a_file_that_is_cut_short_is_refused)
{
    convae_network_free(export_new(branching));
    size_t length;
    char *bytes = read_file("model.onnx", &length);
    convae_network *network = nullptr;
    for (size_t kept = 0; kept < length / 2; kept += 97) {
        write_file("short.onnx", bytes, kept);
        ASSERT_FAILS(convae_network_import_onnx(sandbox, "short.onnx", &network),
                     CONVAE_ERROR_FORMAT, "short.onnx: it is no ONNX model, or is damaged");
    }
    ck_assert_ptr_null(network);
    free(bytes);
}
END_TEST

START_TEST(a_large_file_of_another_kind_is_not_read)
{
    convae_network *network;
    write_text("video.mp4", "....ftyp");
    ck_assert_int_eq(truncate("video.mp4", 1 << 30), 0);
    ASSERT_FAILS(convae_network_import_onnx(sandbox, "video.mp4", &network), CONVAE_ERROR_FORMAT,
                 "video.mp4: it is no ONNX model");
    ck_assert_uint_lt(largest_allocation(), 1 << 20);
}
END_TEST

START_TEST(a_large_file_that_its_fields_do_not_fill_is_not_read)
{
    /* A graph of 2^28 bytes is followed by zeros, or is cut short. */
    write_text("a.onnx", "\x08\x08\x3A\x80\x80\x80\x80\x01");
    ck_assert_int_eq(truncate("a.onnx", _i ? 1 << 29 : 1 << 28), 0);
    convae_network *network;
    ASSERT_FAILS(convae_network_import_onnx(sandbox, "a.onnx", &network), CONVAE_ERROR_FORMAT,
                 "is damaged");
    ck_assert_uint_lt(largest_allocation(), 1 << 20);
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_loop_test(tests, networks_come_back_by_description_and_by_nodes, 0, 25);
    tcase_add_test(tests, a_large_file_of_another_kind_is_not_read);
    tcase_add_test(tests, reading_by_nodes_leaves_the_last_message);
    tcase_add_test(tests, any_allocation_may_fail);
    tcase_add_test(tests, a_file_that_is_cut_short_is_refused);
    tcase_add_loop_test(tests, a_large_file_that_its_fields_do_not_fill_is_not_read, 0, 2);
}
