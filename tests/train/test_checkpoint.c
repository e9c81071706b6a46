/* Checkpoints that are foreign, damaged or cannot be written. tasks/test_resume.c has sound ones.
 */
#include "model/metadata.h"
#include "model/safetensors.h"
#include "tasks/runs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define NET "input 1x16x16; conv 2 5 name=c; relu; maxpool 4; conv 2 1; dense 3; softmax"
#define USUAL .epochs = 2, .batch = 12, .checkpoint = "checkpoint"

static int cancel([[maybe_unused]] void *user, const convae_progress *progress)
{
    return progress->epoch_ended != 0;
}

static char *original;
static size_t original_length;

static void leave_checkpoint(enum run_kind kind)
{
    write_text("net", NET);
    ASSERT_FAILS(run_into("model", kind, kind <= RUN_STACK ? "net" : nullptr, 1,
                          &TRAINING(USUAL, .progress = cancel)),
                 CONVAE_CANCELLED, "after step");
    free(original);
    original = read_file("checkpoint", &original_length);
}

static void assert_checkpoint_stands(void)
{
    size_t length;
    char *now = read_file("checkpoint", &length);
    ck_assert(length == original_length && memcmp(now, original, length) == 0);
    free(now);
}

static convae_status resume(void)
{
    return run_into("model", RUN_FIT, "net", 0, &TRAINING(USUAL));
}

START_TEST(the_checkpoint_of_another_run_is_refused_and_kept)
{
    leave_checkpoint(RUN_FIT);
    const convae_train_options others[] = {
        TRAINING(USUAL, .seed = 1),
        TRAINING(USUAL, .learning_rate = 0.1),
        TRAINING(USUAL, .validation = 0.1),
        TRAINING(USUAL, .shear = 0.1),
        TRAINING(USUAL, .weight_decay = 0.1),
        TRAINING(.epochs = 3, .batch = 12, .checkpoint = "checkpoint"),
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        ASSERT_FAILS(run_into("model", RUN_FIT, "net", 0, &others[i]), CONVAE_ERROR_STATE,
                     "checkpoint is the checkpoint of a run that had other options");

    convae_network *network = nullptr;
    convae_dataset *data = run_data(RUN_FIT), *relabelled = nullptr;
    ASSERT_OK(convae_network_parse(sandbox, NET, 2, &network));
    ASSERT_FAILS(run_fit(network, data, &TRAINING(USUAL)), CONVAE_ERROR_STATE, "other weights");
    ASSERT_OK(convae_network_freeze(network, "c", 1));
    ASSERT_FAILS(run_fit(network, data, &TRAINING(USUAL)), CONVAE_ERROR_STATE, "another network");
    ASSERT_OK(convae_dataset_keep_labels(data, RUN_SAMPLES - 1, 0, &relabelled));
    ASSERT_FAILS(run_fit(network, relabelled, &TRAINING(USUAL)), CONVAE_ERROR_STATE, "other data");
    convae_dataset_free(relabelled);
    convae_dataset_free(data);
    convae_network_free(network);
    assert_checkpoint_stands();
    ASSERT_OK(resume());
}
END_TEST

START_TEST(one_other_pixel_is_other_data)
{
    static float pixels[4][RUN_SIDE][RUN_SIDE];
    convae_dataset *data = nullptr;
    convae_network *network = nullptr;
    ASSERT_OK(convae_dataset_wrap(sandbox, 4, &(convae_shape){1, RUN_SIDE, RUN_SIDE},
                                  CONVAE_TYPE_FLOAT32, pixels, (int32_t[]){0, 1, 2, 0}, &data));
    ASSERT_OK(convae_network_parse(sandbox, NET, 1, &network));
    ASSERT_FAILS(run_fit(network, data, &TRAINING(USUAL, .progress = cancel)), CONVAE_CANCELLED,
                 "");
    pixels[3][15][15] += 1;
    ASSERT_FAILS(run_fit(network, data, &TRAINING(USUAL)), CONVAE_ERROR_STATE, "other data");
    convae_network_free(network);
    convae_dataset_free(data);
}
END_TEST

START_TEST(models_and_checkpoints_are_not_taken_for_each_other)
{
    leave_checkpoint(RUN_FIT);
    convae_network *network = nullptr;
    ASSERT_FAILS(convae_network_load(sandbox, "checkpoint", &network), CONVAE_ERROR_FORMAT,
                 "a checkpoint, not a model");
    ASSERT_OK(resume());
    ASSERT_FAILS(run_into("other", RUN_FIT, "net", 0, &TRAINING(.checkpoint = "model")),
                 CONVAE_ERROR_FORMAT, "model: it is no checkpoint");
    ASSERT_FAILS(run_into("other", RUN_FIT, "net", 0, &TRAINING(.checkpoint = "net")),
                 CONVAE_ERROR_FORMAT, "no safetensors header");
    ASSERT_FAILS(run_into("other", RUN_FIT, "net", 0, &TRAINING(.checkpoint = "none/checkpoint")),
                 CONVAE_ERROR_FILE, "cannot write none/checkpoint");

    strstr(original + sizeof(uint64_t), CHECKPOINT_KEY)[strlen(CHECKPOINT_KEY "\":\"")] = '2';
    write_file("checkpoint", original, original_length);
    ASSERT_FAILS(resume(), CONVAE_ERROR_FORMAT, "the format \"2\"");
}
END_TEST

static size_t data_offset(void)
{
    uint64_t header;
    memcpy(&header, original, sizeof header);
    return sizeof header + header;
}

START_TEST(damage_is_noticed)
{
    leave_checkpoint(RUN_FIT);
    struct random random = {1};
    for (int trial = 0; trial < 30; trial++) {
        write_file("checkpoint", original, random_below(&random, original_length));
        ASSERT_FAILS(resume(), CONVAE_ERROR_FORMAT, "cannot resume");
        char *byte = original + random_size(&random, data_offset(), original_length - 1);
        *byte ^= 4;
        write_file("checkpoint", original, original_length);
        *byte ^= 4;
        ASSERT_FAILS(resume(), CONVAE_ERROR_FORMAT, "damaged");
    }
}
END_TEST

/* Writes the original with an entry of zeros after the others. */
static void add_large_entry(const char *name)
{
    const size_t length = original_length - data_offset(), added = (size_t)1 << 25;
    char *data = calloc(length + added, 1);
    ck_assert(data);
    memcpy(data, original + data_offset(), length);
    json_t *header =
        json_loadb(original + sizeof(uint64_t), data_offset() - sizeof(uint64_t), 0, nullptr);
    ck_assert(safetensors_declare(header, name, "U8", &(uint32_t){(uint32_t)added}, 1,
                                  (struct range){length, length + added}));
    ASSERT_OK(safetensors_write(sandbox, "checkpoint", header, data, length + added));
    json_decref(header);
    free(data);
}

/* Writes the original with one entry filled with a byte, under a checksum that suits it. */
static void forge(struct range entry, int filling)
{
    const size_t start = data_offset();
    char *forged = malloc(original_length);
    ck_assert(forged);
    memcpy(forged, original, original_length);
    memset(forged + start + entry.first, filling, range_length(entry));
    const struct checksum sum =
        checksum_digits(checksum_term("", forged + start, original_length - start));
    const char *key = strstr(original + sizeof(uint64_t), CHECKSUM_KEY);
    memcpy(forged + (key - original) + strlen(CHECKSUM_KEY "\":\""), sum.digits,
           sizeof sum.digits - 1);
    write_file("checkpoint", forged, original_length);
    free(forged);
}

/* Every float is then NaN, and every index or count out of range. */
START_TEST(no_entry_can_lead_outside_the_run)
{
    const enum run_kind kind = (enum run_kind)_i;
    leave_checkpoint(kind);
    write_file("original", original, original_length);
    struct safetensors file;
    ASSERT_OK(safetensors_open(sandbox, "original", &file));
    size_t refused = 0;
    for (size_t i = 0; i < file.array_count; i++) {
        const struct stored_array *entry = &file.arrays[i];
        const bool is_index = strcmp(entry->type, "I32") == 0;
        forge(entry->bytes, is_index ? 0x7F : 0xFF);
        const convae_status status = run_into("model", kind, kind <= RUN_STACK ? "net" : nullptr, 1,
                                              &TRAINING(USUAL, .progress = cancel));
        refused += status == CONVAE_ERROR_FORMAT;
        if (is_index || strcmp(entry->type, "F32") == 0)
            ASSERT_FAILS(status, CONVAE_ERROR_FORMAT, entry->name);
    }
    ck_assert_uint_ge(refused, 8);
    safetensors_close(&file);
}
END_TEST

START_TEST(a_full_disk_leaves_the_last_checkpoint)
{
    leave_checkpoint(RUN_FIT);
    struct rlimit usual;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &usual), 0);
    convae_network *network = nullptr;
    convae_dataset *data = run_data(RUN_FIT);
    ASSERT_OK(convae_network_parse(sandbox, NET, 1, &network));
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){original_length / 2, usual.rlim_max});
    const convae_status status =
        run_fit(network, data, &TRAINING(USUAL, .checkpoint_seconds = 1e-9));
    setrlimit(RLIMIT_FSIZE, &usual);
    ASSERT_FAILS(status, CONVAE_ERROR_FILE, "cannot write checkpoint");
    assert_checkpoint_stands();
    convae_network_free(network);
    convae_dataset_free(data);
}
END_TEST

static convae_dataset *kept_data;

static convae_status resume_and_save(void)
{
    write_file("checkpoint", original, original_length);
    convae_network *network = nullptr;
    convae_status status = convae_network_parse(sandbox, NET, 1, &network);
    if (status == CONVAE_OK)
        status = run_fit(network, kept_data, &TRAINING(USUAL, .checkpoint_seconds = 1e-9));
    convae_network_free(network);
    return status;
}

START_TEST(memory_can_run_out_anywhere)
{
    leave_checkpoint(RUN_FIT);
    kept_data = run_data(RUN_FIT);
    fail_each_allocation(resume_and_save);
    convae_dataset_free(kept_data);
}
END_TEST

START_TEST(a_large_checkpoint_is_read_only_if_it_may_be_ours)
{
    leave_checkpoint(RUN_FIT);
    add_large_entry("stray");
    ASSERT_FAILS(resume(), CONVAE_ERROR_FORMAT, "no checkpoint has an entry stray");
    add_large_entry("best.more");
    ASSERT_FAILS(run_into("model", RUN_FIT, "net", 0, &TRAINING(USUAL, .seed = 1)),
                 CONVAE_ERROR_STATE, "other options");
    ck_assert_uint_lt(largest_allocation(), 1 << 25);
    ASSERT_FAILS(resume(), CONVAE_ERROR_FORMAT, "its checksum does not match");
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_test(tests, the_checkpoint_of_another_run_is_refused_and_kept);
    tcase_add_test(tests, one_other_pixel_is_other_data);
    tcase_add_test(tests, models_and_checkpoints_are_not_taken_for_each_other);
    tcase_add_test(tests, damage_is_noticed);
    tcase_add_loop_test(tests, no_entry_can_lead_outside_the_run, 0, RUN_KINDS);
    tcase_add_test(tests, a_full_disk_leaves_the_last_checkpoint);
    tcase_add_test(tests, memory_can_run_out_anywhere);
    tcase_add_test(tests, a_large_checkpoint_is_read_only_if_it_may_be_ours);
}
