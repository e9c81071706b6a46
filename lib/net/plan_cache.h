/* The idle prediction plans of a network. Each running call has one to itself. */
#ifndef CONVAE_NET_PLAN_CACHE_H
#define CONVAE_NET_PLAN_CACHE_H

#include "net/plan.h"

struct plan_cache *plan_cache_new(const convae_context *context);
void plan_cache_free(struct plan_cache *cache);

/* True if the plan can stand in for one that is made for `request`. */
bool plan_serves(const struct plan *plan, const struct plan_request *request);

/* Takes an idle plan that serves the request, or makes one. */
convae_status plan_cache_take(const convae_network *network, const struct plan_request *request,
                              struct plan **plan);
void plan_cache_return(const convae_network *network, struct plan *plan);

#endif
