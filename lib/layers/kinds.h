/* Every kind of layer. A new one is a file that defines NAME_kind, and a row here. */
#ifndef CONVAE_LAYERS_KINDS_H
#define CONVAE_LAYERS_KINDS_H

#include "layers/layer.h"

#define LAYER_KINDS(KIND)                                                                          \
    KIND(conv)                                                                                     \
    KIND(deconv)                                                                                   \
    KIND(dense)                                                                                    \
    KIND(maxpool)                                                                                  \
    KIND(avgpool)                                                                                  \
    KIND(subsample)                                                                                \
    KIND(globalavg)                                                                                \
    KIND(unpool)                                                                                   \
    KIND(upsample)                                                                                 \
    KIND(resize)                                                                                   \
    KIND(pad)                                                                                      \
    KIND(crop)                                                                                     \
    KIND(permute)                                                                                  \
    KIND(reshape)                                                                                  \
    KIND(stanh)                                                                                    \
    KIND(tanh)                                                                                     \
    KIND(sigmoid)                                                                                  \
    KIND(relu)                                                                                     \
    KIND(leaky)                                                                                    \
    KIND(softmax)                                                                                  \
    KIND(logsoftmax)                                                                               \
    KIND(logits)                                                                                   \
    KIND(log)                                                                                      \
    KIND(scale)                                                                                    \
    KIND(rbf)                                                                                      \
    KIND(pixelrbf)                                                                                 \
    KIND(batchnorm)                                                                                \
    KIND(dropout)                                                                                  \
    KIND(binomial_noise)                                                                           \
    KIND(gaussian_noise)                                                                           \
    KIND(add)                                                                                      \
    KIND(concat)                                                                                   \
    KIND(branch)

#define DECLARE_KIND(name) extern const struct layer_kind name##_kind;
LAYER_KINDS(DECLARE_KIND)

#endif
