/* A walk steps through two arrays at once, as three nested loops would. */
#ifndef CONVAE_KERNELS_WALK_H
#define CONVAE_KERNELS_WALK_H

#include "core/sizes.h"

/* One loop: its length, and how many floats each turn moves in an image and in the other array. */
struct level {
    size_t count, image_step, other_step;
};

/* Over pixels: samples, rows, columns. Over a window: rows, columns, channels. */
struct walk {
    struct level outer, middle, inner;
};

struct place {
    size_t in_image, in_other;
};

/* A place on a walk. */
struct walker {
    size_t middle, inner;
    size_t in_image, in_other;
};

static inline size_t walk_length(const struct walk *walk)
{
    return walk->outer.count * walk->middle.count * walk->inner.count;
}

static inline struct walk walk_line(size_t count, size_t image_step, size_t other_step)
{
    return (struct walk){{1, 0, 0}, {1, 0, 0}, {count, image_step, other_step}};
}

/* Joins a loop to the one inside it where it just carries on, so that inner loops run long. */
static inline void levels_join(struct level *outside, struct level *inside)
{
    if (inside->count == 1) {
        *inside = *outside;
        outside->count = 1;
    } else if (outside->image_step == inside->count * inside->image_step &&
               outside->other_step == inside->count * inside->other_step) {
        inside->count *= outside->count;
        outside->count = 1;
    }
}

static inline struct walk walk_simplified(struct walk walk)
{
    levels_join(&walk.middle, &walk.inner);
    levels_join(&walk.outer, &walk.middle);
    levels_join(&walk.middle, &walk.inner);
    return walk;
}

static inline struct walker walker_at(const struct walk *walk, size_t place)
{
    if (place == 0)
        return (struct walker){};
    const size_t inner = place % walk->inner.count;
    const size_t middle = place / walk->inner.count % walk->middle.count;
    const size_t outer = place / walk->inner.count / walk->middle.count;
    return (struct walker){
        .middle = middle,
        .inner = inner,
        .in_image = outer * walk->outer.image_step + middle * walk->middle.image_step +
                    inner * walk->inner.image_step,
        .in_other = outer * walk->outer.other_step + middle * walk->middle.other_step +
                    inner * walk->inner.other_step,
    };
}

/* Moves `count` places on, which must not pass the end of the inner loop. */
static inline void walker_advance(struct walker *walker, const struct walk *walk, size_t count)
{
    walker->in_image += count * walk->inner.image_step;
    walker->in_other += count * walk->inner.other_step;
    walker->inner += count;
    if (walker->inner < walk->inner.count)
        return;
    walker->inner = 0;
    walker->in_image += walk->middle.image_step - walk->inner.count * walk->inner.image_step;
    walker->in_other += walk->middle.other_step - walk->inner.count * walk->inner.other_step;
    if (++walker->middle < walk->middle.count)
        return;
    walker->middle = 0;
    walker->in_image += walk->outer.image_step - walk->middle.count * walk->middle.image_step;
    walker->in_other += walk->outer.other_step - walk->middle.count * walk->middle.other_step;
}

/* Writes out the next `count` places, and moves past them. */
static inline void walker_list(struct walker *walker, const struct walk *walk, size_t count,
                               struct place *places)
{
    const struct level inner = walk->inner;
    while (count > 0) {
        const size_t run = size_min(count, inner.count - walker->inner);
        struct place place = {walker->in_image, walker->in_other};
        for (size_t i = 0; i < run; i++) {
            *places++ = place;
            place.in_image += inner.image_step;
            place.in_other += inner.other_step;
        }
        walker_advance(walker, walk, run);
        count -= run;
    }
}

#endif
