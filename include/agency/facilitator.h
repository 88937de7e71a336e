/* The host API: create a facilitator, set its parameters, set it up, run it and read the result.
 *
 * One thread at a time may use a facilitator, except where a function says otherwise. It is idle
 * between calls that run it, inside a run's `watch`, and while suspended. */
#pragma once

#include <agency/model.h>

typedef enum {
    AG_ENGINE_DEFAULT,
    AG_ENGINE_SEQUENTIAL,
    AG_ENGINE_THREADS,
    AG_ENGINE_TASKS,
    AG_ENGINE_FIBERS,
    AG_ENGINE_COUNT,
} ag_engine_type;

typedef enum {
    AG_ISA_AUTO,
    AG_ISA_SCALAR,
    AG_ISA_SSE2,
    AG_ISA_AVX2,
    AG_ISA_AVX512,
    AG_ISA_NEON,
    AG_ISA_COUNT,
} ag_isa;

AG_API extern const char *const ag_engine_names[AG_ENGINE_COUNT];
AG_API extern const char *const ag_isa_names[AG_ISA_COUNT];
AG_API bool ag_isa_is_supported(ag_isa isa);

enum { AG_THREAD_PER_AGENT = -1, AG_MAX_THREADS = 1024 };

/* The limit on live agents of one kind. */
#define AG_MAX_AGENTS 2000000000

/* How a run is executed. None of it changes the result. Zeros select the defaults. */
typedef struct {
    ag_engine_type engine;
    int threads;
    ag_isa isa;
} ag_execution;

typedef bool ag_trace_sink(void *context, ag_time time, const ag_message *message, bool delivered);

/* Callbacks for the log, the trace and warnings. Calls never overlap. Returning false fails the
 * run. */
typedef struct {
    void *context;
    bool (*log)(void *context, ag_time time, ag_id agent, const char *line);
    ag_trace_sink *trace;
    bool (*warn)(void *context, ag_time time, ag_id agent,
                 const char *line); /* Defaults to `log`. */
} ag_sinks;

/* A warning and how often it occurred. A sweep's run, or a tournament, keeps at most
 * AG_MAX_DISTINCT_WARNINGS messages, and counts any others together. */
enum { AG_MAX_DISTINCT_WARNINGS = 100 };
typedef struct {
    char message[512];
    int64_t count;
} ag_counted_warning;

/* Validates the model, which must outlive it, and gives each parameter its default. NULL on
 * failure. */
AG_API ag_facilitator *ag_facilitator_create(const ag_model *model, ag_error *error);
AG_API void ag_facilitator_destroy(ag_facilitator *facilitator); /* Accepts NULL. */
AG_API const ag_model *ag_facilitator_model(const ag_facilitator *facilitator);

/* Sets any parameter before set-up, or a live one whenever the facilitator is idle. */
AG_API ag_status ag_facilitator_set(ag_facilitator *facilitator, const char *name,
                                    const char *value, ag_error *error);

/* The model's settings struct. */
AG_API const void *ag_facilitator_parameters(const ag_facilitator *facilitator);

/* Both may change between runs of steps. The getter returns the resolved defaults. */
AG_API ag_status ag_facilitator_set_execution(ag_facilitator *facilitator, ag_execution execution,
                                              ag_error *error);
AG_API ag_execution ag_facilitator_execution(const ag_facilitator *facilitator);
AG_API void ag_facilitator_set_sinks(ag_facilitator *facilitator, ag_sinks sinks);

/* Sets a trace sink with its own non-null `context`. It takes the place of any `trace` in
 * ag_facilitator_set_sinks, until a call with two nulls removes it. */
AG_API void ag_facilitator_set_trace(ag_facilitator *facilitator, ag_trace_sink *trace,
                                     void *context);

/* Before set-up: supplies a starting agent, which replaces all the model's own. The state is
 * copied. Ids may come in any order, and set-up rejects duplicates. */
AG_API ag_status ag_facilitator_supply(ag_facilitator *facilitator, int kind, ag_id id,
                                       const void *state, ag_error *error);

/* Before set-up: omits the model's own agents, even if none is supplied. */
AG_API void ag_facilitator_supply_none(ag_facilitator *facilitator);

/* Creates the world and its agents: step 0. `seed` is from 0 to 2^63 - 1. */
AG_API ag_status ag_facilitator_set_up(ag_facilitator *facilitator, int64_t seed, ag_error *error);

/* Returns to before set-up. Parameters, execution, sinks and registered behaviours stay;
 * supplied agents do not. */
AG_API void ag_facilitator_reset(ag_facilitator *facilitator);

/* After set-up: adds an agent with a copy of `state` (NULL for zeros), or sends a message from the
 * facilitator. During a free run any thread may call these. `id` may be NULL. */
AG_API ag_status ag_facilitator_add(ag_facilitator *facilitator, int kind, const void *state,
                                    ag_id *id, ag_error *error);
AG_API ag_status ag_facilitator_send(ag_facilitator *facilitator, ag_id to, int type,
                                     const void *content, ag_error *error);

/* Runs `count` more steps, or fewer if the run ends. A run that has failed stays failed. */
AG_API ag_status ag_facilitator_step(ag_facilitator *facilitator, int64_t count, ag_error *error);

/* A longer run, which other threads can suspend and stop. Zeros mean no limit. */
typedef struct {
    int64_t steps; /* Further steps to run. */
    ag_time until; /* The last time at which to run. */

    bool free;    /* No steps: agents run whenever they have work, on the real clock. */
    double speed; /* Of a free run's clock, as a multiple of real time. Zero means 1. */
    bool open;    /* An idle free run waits for the host's agents and messages. */

    /* Called after each step or, in a free run, every `interval` of real time (zero: every
     * tenth of a second) in which anything happened. Returning false stops the run. */
    bool (*watch)(void *context, ag_facilitator *facilitator);
    void *context;
    ag_time interval;
} ag_run;

/* Runs on the calling thread, until a limit, a stop or the run's end. */
AG_API ag_status ag_facilitator_run(ag_facilitator *facilitator, ag_run run, ag_error *error);

/* The same on a thread of its own. Each start needs a join, which gives the run's status. */
AG_API ag_status ag_facilitator_start(ag_facilitator *facilitator, ag_run run, ag_error *error);
AG_API ag_status ag_facilitator_join(ag_facilitator *facilitator, ag_error *error);

/* For any thread but the run's own. Suspending returns once the facilitator is idle, and it stays
 * idle until each suspend has been resumed. Stopping is a request: the run returns after the
 * current step or turn. It does so even if suspended, so finish reading first. With no run, a stop
 * does nothing. */
AG_API void ag_facilitator_suspend(ag_facilitator *facilitator);
AG_API void ag_facilitator_resume(ag_facilitator *facilitator);
AG_API void ag_facilitator_stop(ag_facilitator *facilitator);

/* Everything below reads a facilitator that is set up and idle. */

typedef enum {
    AG_UNFINISHED,
    AG_ENDED,   /* The model called ag_end. */
    AG_EXTINCT, /* Every agent is dead. */
    AG_STALLED, /* Every live agent waits for a message, and none is in transit. */
    AG_BROKEN,  /* The run failed. */
} ag_outcome;

typedef struct {
    ag_outcome outcome;
    int64_t seed, steps, updates;
    ag_time time;
    size_t agents;
    bool reproducible; /* False after a free run, or ag_mark_irreproducible. */
} ag_progress;

AG_API ag_progress ag_facilitator_progress(ag_facilitator *facilitator);

/* The time of the next step, or AG_FOREVER if there will be none. A step at AG_CLOCK_LIMIT fails
 * the run. */
AG_API ag_time ag_facilitator_next_time(ag_facilitator *facilitator);

/* Sent = read + unread + undeliverable. Messages in transit count as unread. */
typedef struct {
    int64_t sent, read, unread, undeliverable;
} ag_mail_counts;

AG_API ag_mail_counts ag_facilitator_mail(ag_facilitator *facilitator);

/* Covers agents, the facilitator, parameter maps, tallies, spaces, pending messages and timers. It
 * excludes padding, storage order, the clock and a script's local variables. */
AG_API uint64_t ag_facilitator_hash(ag_facilitator *facilitator);

/* Fills in one value for each of the model's metrics. NaN means "no value". */
AG_API void ag_facilitator_metrics(ag_facilitator *facilitator, double *values);
AG_API int64_t ag_facilitator_tally(const ag_facilitator *facilitator, int tally);

/* The live agents of a kind, valid until the next call on the facilitator for that kind. */
typedef struct {
    size_t count;
    const ag_id *ids;
    const void *states;
    const uint32_t *by_id; /* When not NULL, the indexes in order of id. */
} ag_agents;

/* In an order that depends on the state alone, so sums over it are deterministic. `by_id` is NULL.
 */
AG_API ag_agents ag_facilitator_agents(ag_facilitator *facilitator, int kind);

/* The same, to be read in id order: through `by_id` or, when that is NULL, in storage order. */
AG_API ag_status ag_facilitator_agents_by_id(ag_facilitator *facilitator, int kind,
                                             ag_agents *agents, ag_error *error);

/* One agent's state, or the facilitator's, or NULL if the agent is dead. `kind` may be NULL. */
AG_API const void *ag_facilitator_find(ag_facilitator *facilitator, ag_id id, int *kind);

/* The same, writable, between steps. */
AG_API void *ag_facilitator_edit(ag_facilitator *facilitator, ag_id id);
