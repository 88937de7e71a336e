/* The layout of an agent's turn context. Models must not use these members: they are visible only
 * so that the accessors in agency/agent.h and agency/range.h compile inline. */
#pragma once

#include <agency/base.h>

struct ag_agent {
    void *state;
    ag_id id;
    uint64_t random; /* The turn's random stream. */
    const void *parameters;
    int64_t *tallies;
    struct ag_worker *worker;
    struct ag_population *population;
    struct ag_components **components; /* Like `dead_flags`, a column indexed by `slot`. */
    uint8_t *dead_flags;
    uint32_t slot;
    uint32_t sequence; /* Numbers the turn's commands and messages, to order them in a merge. */
    uint32_t tally_count;
    bool needs_flush; /* In immediate mode: ag_turn_settle must run when the turn ends. */
    struct ag_script *script;
};
