/* The loop that runs an update over a range of agents. It is inline so that the update is inlined.
 */
#pragma once

#include <agency/facilitator.h>
#include <agency/random.h>

/* One kind's agents as parallel arrays, indexed by slot. */
typedef struct {
    ag_id *ids;
    char *states;
    char *previous; /* The states at the start of a lockstep phase. Readable kinds only. */
    uint8_t *gone;  /* Nonzero for a dead agent, which must not be updated. */
    struct ag_components **components;
    size_t count, size;
} ag_columns;

/* The slots `begin` to `end` or, if there is an `order`, the slots that it lists there. */
typedef struct {
    ag_agent agent; /* The initial context of every turn in the range. */
    const ag_columns *columns;
    const uint32_t *order;
    size_t begin, end;
    uint64_t key;   /* Together with an id, determines that agent's random stream. */
    size_t skipped; /* The rule counts the dead agents here. */
} ag_range;

/* A missing entry defaults to `run[AG_ISA_SCALAR]`. */
struct ag_rule {
    void (*run[AG_ISA_COUNT])(ag_range *range);
};

/* In an in-turn phase, applies a turn's move, spawns and death. The columns may move. */
AG_API void ag_turn_settle(ag_agent *self);

/* Makes `self` the context of the agent in `slot`. */
AG_INLINE void ag_range_enter(const ag_range *range, size_t slot, ag_agent *self) {
    const ag_columns *columns = range->columns;
    self->slot = (uint32_t)slot;
    self->id = columns->ids[slot];
    self->state = columns->states + slot * columns->size;
    self->random = ag_stream_derive(range->key, (uint64_t)self->id);
    self->sequence = range->agent.sequence;
}

/* Runs `update` for each live agent in the range. */
AG_INLINE void ag_range_run(ag_range *range, void (*update)(ag_agent *self)) {
    const uint32_t *order = range->order;
    size_t index = range->begin, end = range->end;
    if (index >= end) return;
    ag_agent self = range->agent;
    /* Each stream is derived one turn early. A turn often ends in a mispredicted branch, after
     * which the next would have to wait for the derivation. */
    size_t next_slot = order ? order[index] : index;
    uint64_t stream = ag_stream_derive(range->key, (uint64_t)range->columns->ids[next_slot]);
    while (index++ < end) {
        ag_range_enter(range, next_slot, &self);
        self.random = stream;
        if (index < end) next_slot = order ? order[index] : index;
        stream = ag_stream_derive(range->key, (uint64_t)range->columns->ids[next_slot]);
        if (order) __builtin_prefetch(range->columns->states + next_slot * range->columns->size);
        if (self.dead_flags[self.slot]) {
            range->skipped++;
            continue;
        }
        update(&self);
        if (self.needs_flush) ag_turn_settle(&self);
    }
}

/* Defines the rule `name`, which inlines `update` into the loop. */
#define AG_RULE(name, update)                                                                      \
    __attribute__((flatten)) static void name##_range(ag_range *range) {                           \
        ag_range_run(range, update);                                                               \
    }                                                                                              \
    static const ag_rule name = {.run[AG_ISA_SCALAR] = name##_range}
