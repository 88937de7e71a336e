/* The state of a run that no agent holds: the seed, clock, counters and current phase.
 *
 * Only the stepping thread writes it, and never while workers are running turns. */
#pragma once

#include "reflect/record_stream.h"

#include <agency/random.h>

/* When a turn's commands are applied. In both stepped modes, messages wait for the next phase. */
typedef enum {
    AG_IMMEDIATE_MODE, /* Spawns when the turn ends, and the rest at once. Not in lockstep. */
    AG_DEFERRED_MODE,  /* When the phase ends: lockstep phases. */
    AG_ASYNC_MODE,     /* When its turn ends, under locks: a free run. See sim/async. */
} ag_update_mode;

/* Each use of random numbers within a phase has its own key. The values determine results. */
typedef enum {
    AG_STREAM_MESSAGES,
    AG_STREAM_UPDATE,
    AG_STREAM_SHUFFLE,
    AG_STREAM_ARRIVAL,
    AG_STREAM_PAIRING,
    AG_STREAM_SPACE,
    AG_STREAM_CREATION,
    AG_STREAM_CLAIMS,
    AG_STREAM_DOMAIN_COUNT = 8,
} ag_stream_domain;

/* What a checkpoint stores ahead of everything else. */
typedef struct {
    int64_t seed;
    int64_t initial_seed; /* The seed of set-up. Branching from a checkpoint changes only `seed`. */
    ag_time now, latency;
    int64_t step_count, update_count;
    ag_id last_id;
    ag_mail_counts messages; /* `unread` is not maintained: it is counted on request. */
    bool has_ended, is_irreproducible;
} ag_run_counters;

typedef struct {
    ag_update_mode mode;
    bool is_set_up;
    bool is_restoring; /* The facilitator's `create` is running for a checkpoint. */
    ag_run_counters counters;
    uint64_t step_key;
    size_t phase_index;        /* Of the current phase, or else the last one. */
    AG_ARRAY(ag_phase) phases; /* The model's, with any orders that ag_phase_set_order chose. */
    int64_t *tallies;
    ag_error failure;
} ag_run_state;

AG_INLINE const ag_phase *ag_run_get_phase(const ag_run_state *run) {
    return &run->phases.items[run->phase_index];
}

AG_INLINE uint64_t ag_run_get_stream_key(const ag_run_state *run, ag_stream_domain domain) {
    return ag_stream_derive(run->step_key, run->phase_index * AG_STREAM_DOMAIN_COUNT + domain);
}

/* Call it whenever the seed or the step count has changed. */
AG_INLINE void ag_run_derive_step_key(ag_run_state *run) {
    run->step_key =
        ag_stream_derive(ag_mix((uint64_t)run->counters.seed), (uint64_t)run->counters.step_count);
}

/* Saturates at AG_CLOCK_LIMIT, unless `delay` is AG_FOREVER. A negative delay counts as zero. */
AG_INLINE ag_time ag_add_delay(ag_time time, ag_time delay) {
    if (delay <= AG_CLOCK_LIMIT - time) return delay <= 0 ? time : time + delay;
    return delay == AG_FOREVER ? AG_FOREVER : AG_CLOCK_LIMIT;
}

/* Each fails the run, unless it has already failed. A turn uses ag_fail instead. */
void ag_run_fail(ag_run_state *run, ag_status status, const char *format, ...) AG_PRINTF(3, 4);
void ag_run_fail_with(ag_run_state *run, const ag_error *cause);
void ag_run_fail_out_of_memory(ag_run_state *run);

/* The run's failure, if any, or else an error if it is not set up. */
ag_status ag_run_get_status(const ag_run_state *run, ag_error *error);

void ag_write_run_counters(ag_writer *writer, const ag_run_counters *counters);
bool ag_read_run_counters(ag_reader *reader, ag_run_counters *counters);

/* Fails the run because its clock has reached AG_CLOCK_LIMIT. */
void ag_run_fail_clock_limit(ag_run_state *run);
