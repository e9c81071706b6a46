/* Data sets on the caller's memory, and those made from others. */
#include "data/dataset.h"
#include "support/data_files.h"
#include "train/channels.h"

#include <math.h>
#include <stdlib.h>

enum {
    SAMPLES = 100
};

static const convae_shape scalar = {1, 1, 1};
static float values[SAMPLES];

/* Classes 0, 1 and 3 have 57, 30 and 3 samples, and ten have no label. */
static int32_t label_of(size_t sample)
{
    if (sample % 10 == 9)
        return -1;
    return sample < 3 ? 3 : sample % 10 >= 6;
}

/* Each sample's value is its index. */
static convae_status wrap_numbered(convae_dataset **dataset)
{
    int32_t labels[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++) {
        values[i] = (float)i;
        labels[i] = label_of(i);
    }
    return convae_dataset_wrap(sandbox, SAMPLES, &scalar, CONVAE_TYPE_FLOAT32, values, labels,
                               dataset);
}

START_TEST(views_share_samples_and_outlive_their_sources)
{
    convae_dataset *numbered = nullptr;
    convae_dataset *bytes = nullptr;
    convae_dataset *joined = nullptr;
    convae_dataset *selected = nullptr;
    ASSERT_OK(wrap_numbered(&numbered));
    ASSERT_OK(
        convae_dataset_wrap(sandbox, 2, &scalar, CONVAE_TYPE_UINT8, "\0\xFF", nullptr, &bytes));
    ASSERT_OK(convae_dataset_join(numbered, bytes, &joined));
    ck_assert(data_info_of(joined).samples == 102 && data_info_of(joined).labelled == 90);
    ASSERT_OK(dataset_select(joined, (uint32_t[]){101, 47, 2}, 3, &selected));
    convae_dataset_free(joined);
    convae_dataset_free(numbered);
    convae_dataset_free(bytes);

    values[47] = -5;
    float got[2];
    int32_t labels[2];
    convae_tensor *batch = nullptr;
    ASSERT_OK(convae_tensor_wrap(sandbox, 2, &scalar, got, &batch));
    ASSERT_OK(convae_dataset_read(selected, 0, batch, labels));
    ck_assert(got[0] == 1 && labels[0] == -1 && got[1] == -5 && labels[1] == 1);
    ASSERT_OK(convae_dataset_read(selected, 1, batch, labels));
    ck_assert(got[1] == 2 && labels[1] == 3);
    ASSERT_FAILS(convae_dataset_read(selected, 2, batch, nullptr), CONVAE_ERROR_ARGUMENT, "has 3");
    convae_tensor_free(batch);
    convae_dataset_free(selected);
}
END_TEST

/* Checks one draw, and returns a digest of it. */
static uint64_t pick(const convae_dataset *dataset, size_t count, uint64_t seed)
{
    convae_dataset *picked = nullptr;
    ASSERT_OK(convae_dataset_pick_labelled(dataset, count, seed, &picked));
    ck_assert_uint_eq(data_info_of(picked).labelled, count);
    float *samples = samples_of(picked, scalar);
    int seen[SAMPLES] = {};
    int sizes[4] = {};
    uint64_t digest = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t sample = (size_t)samples[i];
        ck_assert(seen[sample]++ == 0 && dataset_label(picked, i) == label_of(sample));
        sizes[dataset_label(picked, i)]++;
        digest += random_derive(0, sample);
    }
    ck_assert(abs(sizes[0] - sizes[1]) <= 1 || (sizes[1] == 30 && sizes[0] > 30));
    ck_assert(sizes[3] == 3 || (abs(sizes[0] - sizes[3]) <= 1 && abs(sizes[1] - sizes[3]) <= 1));
    free(samples);
    convae_dataset_free(picked);
    return digest;
}

START_TEST(picks_are_as_even_as_the_classes_allow)
{
    convae_dataset *dataset = nullptr;
    ASSERT_OK(wrap_numbered(&dataset));
    for (size_t count = 1; count <= 90; count++)
        ck_assert(pick(dataset, count, count) == pick(dataset, count, count));
    ck_assert(pick(dataset, 20, 1) != pick(dataset, 20, 2));
    convae_dataset *picked = nullptr;
    ASSERT_FAILS(convae_dataset_pick_labelled(dataset, 91, 0, &picked), CONVAE_ERROR_ARGUMENT,
                 "91 labelled samples from the 90");
    convae_dataset_free(dataset);
}
END_TEST

START_TEST(wrong_arguments_are_refused)
{
    const float bad[] = {0, NAN};
    convae_dataset *made = nullptr;
    ASSERT_FAILS(convae_dataset_wrap(sandbox, 2, &scalar, CONVAE_TYPE_FLOAT32, bad, nullptr, &made),
                 CONVAE_ERROR_ARGUMENT, "sample 1 (from 0) holds NaN");
    ASSERT_FAILS(convae_dataset_wrap(sandbox, 1, &scalar, 0, bad, &(int32_t){-2}, &made),
                 CONVAE_ERROR_ARGUMENT, "is -2");
    ASSERT_FAILS(convae_dataset_wrap(sandbox, 0, &scalar, 0, bad, nullptr, &made),
                 CONVAE_ERROR_ARGUMENT, "no samples");
    ASSERT_FAILS(convae_dataset_wrap(sandbox, SIZE_MAX, &scalar, 0, bad, nullptr, &made),
                 CONVAE_ERROR_LIMIT, "more than the limit");
    ASSERT_FAILS(convae_dataset_wrap(sandbox, 1, &scalar, 3, bad, nullptr, &made),
                 CONVAE_ERROR_ARGUMENT, "not a convae_type");
    ck_assert_ptr_null(made);

    convae_dataset *plain = nullptr;
    convae_dataset *paired = nullptr;
    ASSERT_OK(wrap_numbered(&plain));
    ASSERT_OK(convae_dataset_with_targets(plain, plain, &paired));
    ck_assert(data_info_of(paired).has_targets && !data_info_of(plain).has_targets);
    ASSERT_FAILS(convae_dataset_join(plain, paired, &made), CONVAE_ERROR_ARGUMENT, "has targets");
    convae_dataset_free(plain);
    convae_dataset_free(paired);
}
END_TEST

START_TEST(statistics_see_through_sorted_and_cycling_data)
{
    static float pairs[16384][2];
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        pairs[i][0] = i < COUNT_OF(pairs) / 2 ? 1e6F : 1e6F + 2;
        pairs[i][1] = i % 2 ? -1 : 1;
    }
    const convae_shape shape = {2, 1, 1};
    convae_dataset *dataset = nullptr;
    ASSERT_OK(convae_dataset_wrap(sandbox, COUNT_OF(pairs), &shape, 0, pairs, nullptr, &dataset));
    struct channel_statistics got[2];
    ASSERT_OK(
        channels_measure(&(struct ranks){.context = sandbox, .count = 1}, dataset, shape, got));
    ck_assert(got[0].mean == 1e6F + 1 && got[0].deviation == 1 && got[0].highest == 1e6F + 2);
    ck_assert(fabsf(got[1].mean) < 0.06F && got[1].deviation > 0.99F && got[1].lowest == -1);
    convae_dataset_free(dataset);
}
END_TEST

static convae_status make_every_view(void)
{
    convae_dataset *made[4] = {};
    convae_status status = wrap_numbered(&made[0]);
    if (status == CONVAE_OK)
        status = convae_dataset_with_targets(made[0], made[0], &made[1]);
    if (status == CONVAE_OK)
        status = convae_dataset_join(made[1], made[1], &made[2]);
    if (status == CONVAE_OK)
        status = convae_dataset_pick_labelled(made[2], 10, 0, &made[3]);
    if (status == CONVAE_OK)
        status = dataset_measure(made[3], scalar, &(struct channel_statistics){});
    for (size_t i = 0; i < COUNT_OF(made); i++)
        convae_dataset_free(made[i]);
    return status;
}

START_TEST(views_survive_each_failed_allocation)
{
    fail_each_allocation(make_every_view);
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_test(tests, views_share_samples_and_outlive_their_sources);
    tcase_add_test(tests, picks_are_as_even_as_the_classes_allow);
    tcase_add_test(tests, wrong_arguments_are_refused);
    tcase_add_test(tests, statistics_see_through_sorted_and_cycling_data);
    tcase_add_test(tests, views_survive_each_failed_allocation);
}
