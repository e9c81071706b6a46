/* The arithmetic of dimensions and walks. */
#include "model/onnx/walk.h"

#include "core/error.h"

#include <stdio.h>
#include <string.h>

convae_status rank_check(size_t rank)
{
    if (rank > RANK_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "%zu axes are past the limit of %d", rank, RANK_LIMIT);
    return CONVAE_OK;
}

size_t dims_span(const struct dims *dims, size_t first, size_t end)
{
    size_t count = 1;
    for (size_t axis = first; axis < end; axis++)
        count = size_mul(count, dims->sizes[axis]);
    return count;
}

size_t dims_count(const struct dims *dims)
{
    return dims_span(dims, 0, dims->rank);
}

bool dims_equal(const struct dims *a, const struct dims *b)
{
    return a->rank == b->rank && memcmp(a->sizes, b->sizes, a->rank * sizeof *a->sizes) == 0;
}

struct dims dims_transposed(const struct dims *dims, const size_t *order)
{
    struct dims transposed = {.rank = dims->rank};
    for (size_t axis = 0; axis < dims->rank; axis++)
        transposed.sizes[axis] = dims->sizes[order[axis]];
    return transposed;
}

struct dims_text dims_text(const struct dims *dims, bool is_flow)
{
    struct dims_text words = {"a scalar"};
    size_t used = is_flow ? (size_t)snprintf(words.text, sizeof words.text, "N") : 0;
    for (size_t axis = is_flow; axis < dims->rank; axis++)
        used += (size_t)snprintf(words.text + used, sizeof words.text - used, "%s%zu",
                                 axis ? "x" : "", dims->sizes[axis]);
    return words;
}

static void append(struct walk *walk, struct run run)
{
    if (run.length == 1)
        return;
    if (walk->count > 0 && walk->runs[walk->count - 1].stride == run.length * run.stride)
        run.length *= walk->runs[--walk->count].length;
    walk->runs[walk->count++] = run;
}

struct walk walk_straight(size_t count)
{
    struct walk walk = {};
    append(&walk, (struct run){(uint32_t)count, 1});
    return walk;
}

bool walk_equal(const struct walk *a, const struct walk *b)
{
    return a->count == b->count && memcmp(a->runs, b->runs, a->count * sizeof *a->runs) == 0;
}

size_t walk_place(const struct walk *walk, size_t step)
{
    size_t place = 0;
    for (size_t i = walk->count; i-- > 0; step /= walk->runs[i].length)
        place += step % walk->runs[i].length * walk->runs[i].stride;
    return place;
}

/* Cuts the loops where axes end. Those of an axis are `pieces` from starts[axis] on. */
static bool cut(struct walk rest, const struct dims *dims, struct run *pieces, size_t *starts)
{
    struct run *run = rest.runs;
    size_t count = 0;
    for (size_t axis = 0; axis < dims->rank; axis++) {
        starts[axis] = count;
        for (size_t left = dims->sizes[axis]; left > 1;) {
            const uint32_t taken = (uint32_t)size_min(left, run->length);
            if (taken == 0 || left % taken != 0 || run->length % taken != 0)
                return false;
            left /= taken;
            run->length /= taken;
            pieces[count++] = (struct run){taken, run->stride * run->length};
            run += run->length == 1;
        }
    }
    starts[dims->rank] = count;
    return true;
}

bool walk_transpose(struct walk *walk, const struct dims *dims, const size_t *order)
{
    struct run pieces[RUN_LIMIT];
    size_t starts[RANK_LIMIT + 1];
    if (!cut(*walk, dims, pieces, starts))
        return false;
    walk->count = 0;
    for (size_t axis = 0; axis < dims->rank; axis++) {
        for (size_t i = starts[order[axis]]; i < starts[order[axis] + 1]; i++)
            append(walk, pieces[i]);
    }
    return true;
}
