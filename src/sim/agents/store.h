/* The agent store: a population for each kind, and one that holds only the facilitator. */
#pragma once

#include "sim/agents/group_index.h"

typedef struct {
    ag_population *items;
    size_t count;
} ag_populations;

/* A cache for a lockstep phase, during which the set of live agents is constant. */
typedef struct {
    size_t live_count;
    ag_population *first; /* The first kind with live agents. */

    /* The lowest id, if there are several live agents, all of one kind, with contiguous ids.
     * Otherwise 0. */
    ag_id first_contiguous_id;
} ag_store_summary;

typedef struct {
    ag_populations kinds;       /* Indexed by kind. */
    ag_populations all;         /* The same array, including its last element: */
    ag_population *facilitator; /* `kinds.items + kinds.count`. */
    bool is_supplied;           /* The host's starting agents replace the model's. */
    ag_store_summary summary;
    struct {
        ag_group_index *items;
        size_t count;
    } groupings; /* Indexed like the model's. */
} ag_agent_store;

bool ag_store_init(ag_agent_store *store, const ag_model *model, ag_run_state *run);

/* The populations and the groupings must have been cleared. */
void ag_store_free(ag_agent_store *store);

/* Finds a live agent, or the facilitator. */
ag_agent_location ag_store_locate(const ag_agent_store *store, ag_id id);

/* `kind` may be AG_ANY. The facilitator is not counted. */
size_t ag_store_count_live(const ag_agent_store *store, int kind);

void ag_store_update_summary(ag_agent_store *store);

/* Calls ag_group_index_update on the kind's current indexes. Fails the run if allocation fails. */
void ag_store_update_groups(ag_agent_store *store, ag_population *population, size_t slot);

/* An id that a sorted population holds twice, or shares with an earlier kind; or AG_NOBODY. */
ag_id ag_store_find_duplicate_id(const ag_agent_store *store, const ag_population *population);

/* The population must have no dead agents. */
void ag_write_population(ag_writer *writer, const ag_population *population);

/* Fills an empty population, after those of earlier kinds. Unless `keeps_order`, sorts it by id. */
void ag_read_population(ag_reader *reader, const ag_agent_store *store, ag_population *population,
                        bool keeps_order);
