/*
 * The host's allocator may run only on the calling thread. So each thread gets a desk: one block,
 * which stands in for the allocator. They work in rounds, after each of which the calling thread
 * moves their images into the store. It makes again, by itself, any image that failed at a desk.
 * That gives the same error at any thread count, and takes the very largest images one at a time.
 */
#include "data/studio.h"

#include "core/context.h"
#include "core/memory.h"

#include <string.h>

enum {
    ROUND_IMAGES_PER_DESK = 64,
    FIRST_DESK_BYTES = 8 << 20,
    MOST_DESK_BYTES = 1 << 30,
};

struct desk {
    alignas(LINE_BYTES) convae_context context;
    char *memory;
    size_t bytes, used;
    size_t wanted; /* What it lacked the room for, or 0. */
};

struct studio {
    struct store *store;
    image_maker *make;
    const void *state;
    struct desk *desks;
    size_t desk_count, most_desk_bytes;

    struct range round;  /* Of places in the store. */
    struct sample *made; /* For each of them. One that has not been made has no values. */
    atomic_size_t next;
    atomic_bool has_failure;
};

static void *take_from_desk(void *user, size_t bytes)
{
    struct desk *desk = user;
    const size_t start = desk->used;
    const size_t end = size_add(start, round_up(bytes, LINE_BYTES));
    if (end > desk->bytes) {
        desk->wanted = end;
        return nullptr;
    }
    desk->used = end;
    return desk->memory + start;
}

static void leave_on_desk([[maybe_unused]] void *user, [[maybe_unused]] void *memory)
{
}

static convae_status make_place(const struct studio *studio, const convae_context *context,
                                size_t place, struct sample *image)
{
    return studio->make(studio->state, context, share_sample(studio->store->share, place), image);
}

/* Finished images lie packed at the desk's start, and at least half of it is left for the next. */
static void work_at_desk(void *state, size_t task, [[maybe_unused]] size_t worker)
{
    struct studio *studio = state;
    struct desk *desk = &studio->desks[task];
    for (size_t packed = 0; packed <= desk->bytes / 2 && !atomic_load(&studio->has_failure);) {
        const size_t place = atomic_fetch_add(&studio->next, 1);
        if (place >= studio->round.end)
            return;
        desk->used = packed;
        struct sample image;
        if (make_place(studio, &desk->context, place, &image) != CONVAE_OK) {
            atomic_store(&studio->has_failure, true);
            return;
        }
        image.values = memmove(desk->memory + packed, image.values, sample_bytes(image));
        studio->made[place - studio->round.first] = image;
        packed += round_up(sample_bytes(image), LINE_BYTES);
    }
}

/* Begins where the last round ended, and ends where the desks stop. */
static void run_round(struct studio *studio)
{
    const size_t first = studio->round.end, most = ROUND_IMAGES_PER_DESK * studio->desk_count;
    studio->round = (struct range){first, size_min(first + most, store_places(studio->store))};
    memset(studio->made, 0, most * sizeof *studio->made);
    atomic_store(&studio->next, first);
    atomic_store(&studio->has_failure, false);
    /* What fails at a desk is tried again by keep_place. */
    char message[MESSAGE_BYTES];
    error_save(message);
    const struct computation computation = computation_begin(studio->store->context);
    pool_run(computation.pool, studio->desk_count, work_at_desk, studio);
    computation_end(&computation);
    error_restore(message);
    studio->round.end = size_min(studio->round.end, atomic_load(&studio->next));
}

static convae_status keep_place(const struct studio *studio, size_t place, struct sample image)
{
    const convae_context *context = studio->store->context;
    if (image.values)
        image.values = memory_copy(context, image.values, sample_bytes(image));
    else
        TRY(make_place(studio, context, place, &image));
    return image.values ? store_keep_image(studio->store, place, image) : CONVAE_ERROR_MEMORY;
}

static size_t next_desk_bytes(const struct studio *studio)
{
    size_t bytes = size_max(studio->desks->bytes, FIRST_DESK_BYTES);
    for (size_t i = 0; i < studio->desk_count; i++)
        bytes = size_max(bytes, size_mul(studio->desks[i].wanted, 2));
    return size_min(bytes, studio->most_desk_bytes);
}

static convae_status furnish(const struct studio *studio, size_t bytes)
{
    const convae_context *context = studio->store->context;
    for (struct desk *desk = studio->desks; desk < studio->desks + studio->desk_count; desk++) {
        if (desk->memory && desk->bytes == bytes)
            continue;
        memory_free(context, desk->memory);
        *desk = (struct desk){.memory = memory_new_raw(context, bytes, 1), .bytes = bytes};
        if (!desk->memory)
            return CONVAE_ERROR_MEMORY;
        desk->context.c_locale = context->c_locale;
        desk->context.options = (convae_context_options){.isa = context->options.isa,
                                                         .allocate = take_from_desk,
                                                         .release = leave_on_desk,
                                                         .user = desk};
    }
    return CONVAE_OK;
}

static convae_status run_rounds(struct studio *studio)
{
    while (studio->round.end < store_places(studio->store)) {
        TRY(furnish(studio, next_desk_bytes(studio)));
        run_round(studio);
        for (size_t i = 0; i < range_length(studio->round); i++)
            TRY(keep_place(studio, studio->round.first + i, studio->made[i]));
    }
    return CONVAE_OK;
}

static convae_status work_together(struct studio *studio)
{
    const convae_context *context = studio->store->context;
    /* Desks only gain time, so they must not take the room that the samples need. */
    const size_t room = size_min(samples_allowance(context) / 2, memory_address_limit() / 16);
    studio->most_desk_bytes = size_min(room / studio->desk_count, MOST_DESK_BYTES);
    studio->desks = memory_new(context, studio->desk_count, sizeof *studio->desks);
    studio->made =
        memory_new_raw(context, ROUND_IMAGES_PER_DESK * studio->desk_count, sizeof *studio->made);
    const convae_status status =
        studio->desks && studio->made ? run_rounds(studio) : CONVAE_ERROR_MEMORY;
    for (size_t i = 0; studio->desks && i < studio->desk_count; i++)
        memory_free(context, studio->desks[i].memory);
    memory_free(context, studio->desks);
    memory_free(context, studio->made);
    return status;
}

convae_status studio_fill(struct store *store, image_maker *make, const void *state)
{
    const size_t places = store_places(store);
    struct studio studio = {store, make, state,
                            .desk_count = size_min(store->context->options.threads, places)};
    if (studio.desk_count > 1)
        return work_together(&studio);
    for (size_t place = 0; place < places; place++)
        TRY(keep_place(&studio, place, (struct sample){}));
    return CONVAE_OK;
}
