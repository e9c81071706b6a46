/* The networks that have names of their own. */
#include "net/builtin.h"

#include "core/sizes.h"
#include "core/utf8.h"

#include <convae/network.h>
#include <string.h>

static const struct {
    const char *name, *description;
} builtins[] = {
    /* LeNet-5 as published (LeCun et al. 1998): 60,000 trainable parameters. */
    {"lenet5", "input 1x32x32\n"
               "conv 6 5 name=c1; stanh\n"
               "subsample 2 name=s2; stanh\n"
               "conv 16 5 table=lenet5 name=c3; stanh\n"
               "subsample 2 name=s4; stanh\n"
               "conv 120 5 name=c5; stanh\n"
               "dense 84 name=f6; stanh\n"
               "rbf 10 name=out\n"},
    /* LeNet-5 as it is usually written today. */
    {"lenet-relu", "input 1x28x28\n"
                   "conv 6 5 pad=2; relu; maxpool 2\n"
                   "conv 16 5; relu; maxpool 2\n"
                   "dense 120; relu\n"
                   "dense 84; relu\n"
                   "dense 10; softmax\n"},
    /* The MNIST classifier of Masci et al. 2011. */
    {"masci-mnist", "input 1x28x28\n"
                    "conv 100 5; stanh; maxpool 2\n"
                    "conv 150 5; stanh; maxpool 2\n"
                    "conv 200 3; stanh\n"
                    "dense 300; stanh\n"
                    "dense 10; softmax\n"},
    /* The CIFAR-10 classifier of Masci et al. 2011. */
    {"masci-cifar", "input 3x32x32\n"
                    "conv 100 5; stanh; maxpool 2\n"
                    "conv 150 5; stanh; maxpool 2\n"
                    "conv 200 3; stanh\n"
                    "dense 300; stanh\n"
                    "dense 10; softmax\n"},
    /* The auto-encoder behind the filter pictures of Masci et al. 2011. */
    {"cae-mnist", "input 1x28x28\n"
                  "conv 20 7 name=enc; stanh; maxpool 2 name=pool\n"
                  "unpool of=pool; deconv tied=enc; stanh\n"},
    /* The second auto-encoder of the CIFAR-10 stack: where pre-training spends its time. */
    {"cae-layer2", "input 100x14x14\n"
                   "conv 150 5 name=enc; stanh; maxpool 2 name=pool\n"
                   "unpool of=pool; deconv tied=enc; stanh\n"},
    /* A strided bottleneck auto-encoder, as used to find defects in photographs. */
    {"inspect-ae", "input 1x128x128\n"
                   "conv 32 4 stride=2 pad=1; leaky\n"
                   "conv 32 4 stride=2 pad=1; leaky\n"
                   "conv 64 4 stride=2 pad=1; leaky\n"
                   "conv 64 4 stride=2 pad=1; leaky\n"
                   "conv 16 3 pad=1\n"
                   "conv 64 3 pad=1; leaky\n"
                   "deconv 64 4 stride=2 pad=1; leaky\n"
                   "deconv 32 4 stride=2 pad=1; leaky\n"
                   "deconv 32 4 stride=2 pad=1; leaky\n"
                   "deconv 1 4 stride=2 pad=1; sigmoid\n"},
    /* A small modern classifier: 3x3 convolutions with batch normalisation. */
    {"vgg-small", "input 3x32x32\n"
                  "conv 32 3 pad=1 bias=no; batchnorm; relu\n"
                  "conv 64 3 pad=1 bias=no; batchnorm; relu; maxpool 2\n"
                  "conv 128 3 pad=1 bias=no; batchnorm; relu; maxpool 2\n"
                  "conv 128 3 pad=1 bias=no; batchnorm; relu; maxpool 2\n"
                  "dense 10; softmax\n"},
};

const char *convae_builtin_name(size_t index)
{
    return index < COUNT_OF(builtins) ? builtins[index].name : nullptr;
}

const char *builtin_description(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        if (utf8_starts_alike(name, builtins[i].name, strlen(builtins[i].name) + 1))
            return builtins[i].description;
    }
    return nullptr;
}
