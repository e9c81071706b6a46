/* Every kind of layer and loss against the reference, in chosen networks and in random ones. */
#include "support/agreement.h"
#include "support/harness.h"
#include "support/random_network.h"

/* Most cases begin with weights, whose gradient shows what the layer under test passes down. */
#define BELOW(shape, maps) "input " shape "; conv " maps " 1 name=low; "

static const char *const networks[] = {
    "input 1x9x7; conv 5 3",
    BELOW("2x9x8", "3") "conv 17 3x2 pad=1x0",
    BELOW("2x11x8", "5") "conv 4 4x3 stride=2x3 pad=2x1",
    BELOW("2x11x9", "3") "conv 6 3 dilation=2x3 pad=1 bias=no",
    BELOW("2x4x5", "3") "conv 3 2 pad=3",
    BELOW("2x7x7", "4") "conv 5 1 stride=2",
    BELOW("2x5x4", "7") "conv 9 5x4",
    BELOW("1x1x40", "6") "conv 8 1x7 stride=1x2 pad=0x3",
    BELOW("2x6x7", "6") "conv 9 3 groups=3 pad=1",
    BELOW("2x6x7", "19") "conv 19 3 groups=19 pad=1",
    BELOW("2x7x6", "4") "conv 12 3 groups=4 stride=2",
    BELOW("2x7x6", "32") "conv 33 3 pad=1",
    BELOW("2x9x10", "32") "conv 32 3 pad=2 dilation=2; relu",
    BELOW("1x1x301", "16") "conv 24 1x15 pad=0x7; batchnorm; relu; maxpool 1x3",
    BELOW("2x7x8", "6") "conv 16 5 table=lenet5 name=c; tanh; deconv tied=c",
    BELOW("2x5x5", "3") "conv 4 2 table=101,010,000,111",

    BELOW("2x4x5", "3") "deconv 5 3",
    BELOW("2x4x3", "17") "deconv 1 4 stride=2 pad=1",
    BELOW("2x3x4", "4") "deconv 6 3x2 stride=3x2 pad=1x0 extra=2x1 groups=2",
    BELOW("2x3x4", "4") "deconv 3 3 dilation=3 extra=2 bias=no",
    BELOW("2x3x3", "4") "deconv 3 2 stride=3",
    "input 3x10x9; conv 7 3 stride=2 name=e; stanh; deconv tied=e; stanh",
    "input 4x9x8; conv 6 3x2 dilation=2 groups=2 pad=1 name=e; deconv tied=e bias=no",

    "input 13; dense 7; tanh; dense 20 bias=no",
    BELOW("2x3x5", "4") "dense 18",
    BELOW("2x3x5", "3") "dense 6 name=e; sigmoid; dense tied=e; conv 2 2",
    "input 11; dense 5 name=a; tanh; dense 3 name=b; dense tied=b bias=no; dense tied=a",
    "input 6; dense 8; deconv 3 2x3",

    BELOW("2x7x9", "5") "maxpool 2",
    BELOW("2x8x9", "20") "maxpool 3x2 stride=2x1 pad=1",
    BELOW("2x7x9", "3") "maxpool 2 name=p; unpool of=p",
    BELOW("2x8x7", "17") "maxpool 3 stride=1 pad=1 name=p; conv 17 1; unpool of=p",
    BELOW("2x6x6", "4") "relu; maxpool 2 name=p; conv 4 3 pad=1; unpool of=p",
    BELOW("2x6x6", "4") "maxpool 2 name=p; relu; conv 4 3 pad=1; unpool of=p",
    BELOW("2x3x3", "4") "upsample 2; maxpool 2 name=p; unpool of=p",
    "input 1x13x12; conv 20 4 name=e; stanh; maxpool 2 name=p; unpool of=p; deconv tied=e; stanh",
    BELOW("2x7x9", "5") "avgpool 2x3 name=p; unpool of=p",
    BELOW("2x7x8", "18") "avgpool 3 stride=2 pad=1 name=p; tanh; unpool of=p",
    BELOW("2x7x8", "6") "subsample 2 name=p; stanh; unpool of=p",
    BELOW("2x7x8", "1") "subsample 3 stride=2 pad=1",
    BELOW("2x5x3", "21") "globalavg name=p; sigmoid; unpool of=p",
    BELOW("2x3x4", "1") "upsample 3x2",
    BELOW("2x3x4", "19") "upsample 2",

    BELOW("2x3x4", "6") "reshape 4x2x9; conv 2 2",
    BELOW("2x3x4", "6") "reshape 6x4x3; conv 2 2",
    BELOW("2x3x4", "6") "reshape 72; batchnorm; reshape 1x8x9; reshape 2x6x6; conv 2 2",

    BELOW("2x3x5", "5") "stanh; tanh; sigmoid",
    BELOW("2x3x5", "5") "leaky; conv 3 1; leaky 1.5; conv 3 1; leaky 0; conv 3 1; relu",
    BELOW("2x5x7", "3") "softmax; conv 2 1",
    BELOW("2x3x2", "37") "softmax; conv 2 1",
    "input 9; dense 10; softmax",
    "input 2x3x3; conv 4 3; softmax",
    BELOW("2x3x2", "3") "rbf 5",
    BELOW("2x3x2", "3") "rbf 5 trained=yes",

    BELOW("2x7x9", "1") "batchnorm",
    BELOW("2x7x9", "3") "batchnorm; relu; maxpool 2",
    BELOW("2x5x6", "5") "maxpool 2; batchnorm; stanh",
    BELOW("2x3x5", "100") "batchnorm; leaky",
    "input 3x6x5; batchnorm; conv 32 3 bias=no; batchnorm; relu; dense 9; batchnorm; tanh",

    BELOW("2x5x4", "5") "relu name=r; conv 5 3 pad=1; add with=r; relu; add with=low",
    BELOW("2x5x4", "2") "add with=low; add with=input; tanh",
    BELOW("1x5x4", "3") "tanh name=t; concat with=t; concat with=input; concat with=low; conv 2 1",
    "input 7; dense 18 name=a; relu; dense 4; concat with=a; concat with=input",
    BELOW("1x8x8", "4") "relu name=skip; maxpool 2; conv 6 3 pad=1; batchnorm; relu; upsample 2; "
                        "concat with=skip; conv 1 3 pad=1; add with=input",
};

static const struct trial trials[] = {
    {"input 6; dense 5; tanh; rbf 4", 3, CONVAE_LOSS_MLE, nullptr},
    {"input 2x4x3; conv 3 2; tanh", 3, CONVAE_LOSS_L1, nullptr},
    {"input 2x4x3; conv 3 2; sigmoid", 3, CONVAE_LOSS_BCE, nullptr},
    {"input 6; dense 5; softmax", 3, CONVAE_LOSS_MSE, nullptr},
    {BELOW("2x4x5", "5") "batchnorm name=f; relu; dense 3", 3, CONVAE_LOSS_DEFAULT, "f"},
    {BELOW("2x5x5", "3") "conv 4 2 name=f; tanh; deconv tied=f", 3, CONVAE_LOSS_DEFAULT, "f"},
    {BELOW("2x6x6", "3") "subsample 2 name=f; dense 3", 3, CONVAE_LOSS_DEFAULT, "f"},
    {BELOW("2x5x5", "3") "batchnorm; dense 3", 3, CONVAE_LOSS_DEFAULT, "low"},
    /* Large enough to be cut into slices of the batch, or into tasks within one sample. */
    {BELOW("2x9x9", "8") "batchnorm; relu; maxpool 2; dense 5; softmax", 70, 0, nullptr},
    {BELOW("2x150x160", "5") "batchnorm; relu; concat with=input; softmax", 1, 0, nullptr},
};

START_TEST(chosen_networks_agree)
{
    assert_agrees_with_reference((struct trial){.description = networks[_i], .samples = 1}, 1);
    assert_agrees_with_reference((struct trial){.description = networks[_i], .samples = 5}, 2);
}
END_TEST

START_TEST(losses_and_frozen_layers_agree)
{
    assert_agrees_with_reference(trials[_i], 3);
}
END_TEST

START_TEST(random_networks_agree)
{
    static const int batches[] = {1, 3, 4, 7};
    struct random random = {random_derive(4, (uint64_t)_i)};
    const struct description description = random_description(&random);
    const struct trial trial = {.description = description.text, .samples = batches[_i % 4]};
    assert_agrees_with_reference(trial, random_bits(&random));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, chosen_networks_agree, 0, COUNT_OF(networks));
    tcase_add_loop_test(tests, losses_and_frozen_layers_agree, 0, COUNT_OF(trials));
    tcase_add_loop_test(tests, random_networks_agree, 0, 80);
}
