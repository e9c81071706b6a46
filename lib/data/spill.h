/* Samples that do not fit in memory lie in an unnamed temporary file, which is mapped. */
#ifndef CONVAE_DATA_SPILL_H
#define CONVAE_DATA_SPILL_H

#include <convae/context.h>
#include <stdatomic.h>

struct spill {
    int descriptor;
    size_t bytes;
    char *map;             /* NULL until spill_map. */
    size_t window;         /* The most bytes of the map to keep resident. */
    atomic_size_t touched; /* Since its pages were last given back. */
};

/* The bytes of memory that the context allows for samples. */
size_t samples_allowance(const convae_context *context);

/* Takes from them. False if there are not that many left. */
bool samples_claim(convae_context *context, size_t bytes);

convae_status spill_new(const convae_context *context, struct spill **spill);

/* Adds whole cache lines to the end of the file. */
convae_status spill_append(struct spill *spill, const void *values, size_t bytes);

convae_status spill_map(struct spill *spill);

/* Announces a use of the map, from any thread. Pointers into it stay good whatever this does. */
void spill_touch(struct spill *spill, size_t bytes);

/* Bytes that lie in memory if the context allows that, and otherwise in a spill. */
struct holding {
    char *bytes;
    size_t claimed;      /* Of the context's allowance. */
    struct spill *spill; /* NULL, or where they are: touch what you use of it. */
};

/* Makes uninitialised room, with zeros after it. Release the holding even if this fails. */
convae_status holding_allocate(convae_context *context, size_t bytes, struct holding *holding);
void holding_release(convae_context *context, const struct holding *holding);

static inline void holding_touch(const struct holding *holding, size_t bytes)
{
    if (holding->spill)
        spill_touch(holding->spill, bytes);
}

#endif
