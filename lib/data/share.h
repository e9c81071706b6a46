/* A share is what one of several processes keeps of the data: samples at even steps. */
#ifndef CONVAE_DATA_SHARE_H
#define CONVAE_DATA_SHARE_H

#include "core/sizes.h"

/* The samples first, first + step, and so on. `first` is below `step`. */
struct share {
    uint32_t first, step;
};

constexpr struct share WHOLE_SHARE = {0, 1};

static inline bool share_has(struct share share, size_t sample)
{
    return sample % share.step == share.first;
}

/* How many of `count` samples it has. */
static inline size_t share_size(struct share share, size_t count)
{
    return (count + share.step - 1 - share.first) / share.step;
}

/* From one of its samples to that sample's place within it, and back. */
static inline size_t share_place(struct share share, size_t sample)
{
    return sample / share.step;
}

static inline size_t share_sample(struct share share, size_t place)
{
    return share.first + place * share.step;
}

/* The same share, for a file whose samples come after `count` others. */
static inline struct share share_after(struct share share, size_t count)
{
    share.first = (uint32_t)((share.first + (share.step - count % share.step)) % share.step);
    return share;
}

#endif
