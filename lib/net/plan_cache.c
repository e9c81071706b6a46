/* The idle prediction plans of a network. */
#include "net/plan_cache.h"

#include "core/memory.h"
#include "net/schedule.h"

#include <pthread.h>

/* Room for a few batch sizes beyond the most calls that ever ran at once. */
enum {
    SPARE_PLANS = 3
};

struct plan_cache {
    const convae_context *context;
    pthread_mutex_t lock;
    struct plan *idle; /* The latest to be used comes first. */
    size_t running, most_running;
};

struct plan_cache *plan_cache_new(const convae_context *context)
{
    struct plan_cache *cache = memory_new(context, 1, sizeof *cache);
    if (cache) {
        cache->context = context;
        pthread_mutex_init(&cache->lock, nullptr);
    }
    return cache;
}

static void free_plans(struct plan *plan)
{
    while (plan) {
        struct plan *next = plan->next;
        plan_free(plan);
        plan = next;
    }
}

void plan_cache_free(struct plan_cache *cache)
{
    if (!cache)
        return;
    free_plans(cache->idle);
    pthread_mutex_destroy(&cache->lock);
    memory_free(cache->context, cache);
}

bool plan_serves(const struct plan *plan, const struct plan_request *request)
{
    const struct plan_request *own = &plan->request;
    return own->mode == request->mode && own->samples == request->samples &&
           own->last_layer == request->last_layer && own->target_layer == request->target_layer &&
           own->hook_scratch >= request->hook_scratch;
}

convae_status plan_cache_take(const convae_network *network, const struct plan_request *request,
                              struct plan **plan)
{
    struct plan_cache *cache = network->plans;
    pthread_mutex_lock(&cache->lock);
    struct plan **link = &cache->idle;
    while (*link && !plan_serves(*link, request))
        link = &(*link)->next;
    *plan = *link;
    if (*plan)
        *link = (*plan)->next;
    cache->most_running = size_max(cache->most_running, ++cache->running);
    pthread_mutex_unlock(&cache->lock);

    const convae_status status = *plan ? CONVAE_OK : plan_new(network, request, plan);
    if (status != CONVAE_OK)
        plan_cache_return(network, nullptr);
    return status;
}

void plan_cache_return(const convae_network *network, struct plan *plan)
{
    struct plan_cache *cache = network->plans;
    pthread_mutex_lock(&cache->lock);
    cache->running--;
    if (plan) {
        plan->next = cache->idle;
        cache->idle = plan;
    }
    struct plan **link = &cache->idle;
    for (size_t kept = 0; *link && kept < cache->most_running + SPARE_PLANS; kept++)
        link = &(*link)->next;
    struct plan *surplus = *link;
    *link = nullptr;
    pthread_mutex_unlock(&cache->lock);
    free_plans(surplus);
}
