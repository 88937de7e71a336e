/* An agent's parameter map: the storage behind agency/attributes.h. */
#pragma once

#include "base/inline_allocator.h"
#include "sim/turn/components.h"

typedef AG_ARRAY(ag_member) ag_member_array;

/* A replaced composition, whose freeing is deferred because it may still be running. */
typedef struct {
    ag_list members;
    bool owns_data;
} ag_deferred_free;

typedef struct ag_attribute_map {
    AG_ARRAY(ag_attribute) entries;
    ag_map index_by_hash; /* Of uint32_t. It omits the first few entries, which are scanned. */
    AG_ARRAY(ag_deferred_free) deferred_frees;
    uint32_t call_depth;           /* The ag_behaviour_call calls in progress. */
    ag_inline_allocator allocator; /* For the entries, and their strings and members. */
} ag_attribute_map;

void ag_attribute_map_destroy(const ag_sim_config *config, ag_attribute_map *map);

/* The update of an agent that has a behaviour under AG_UPDATE_KEY. */
void ag_run_update_override(ag_agent *self);
