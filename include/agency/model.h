/* A model: one constant table that drives the run and every tool around it.
 *
 * Kinds, message types, metrics, behaviours and phases are known by their index in the table, so
 * a model names them with enums. */
#pragma once

#include <agency/message.h>
#include <agency/record.h>

/* Fills one of the model's tables from an array: `.kinds = AG_TABLE(kinds)`. */
#define AG_TABLE(array) {(array), AG_COUNT(array)}

/* A member of the model's settings struct, which agents read through ag_parameters. */
typedef struct {
    ag_field field;
    const char *initial; /* As a user would type it. */
    double least,
        most; /* The inclusive minimum and maximum. If both are zero, any value is valid. */
    const char *help;
    bool live;          /* May change between steps. */
    double slider_most; /* The slider's maximum, if it is below `most`. */

    /* The input, "edges" or "agents-in", with which the model does not use this parameter. A run
     * that has both is rejected. A kind's `count` needs no such declaration. */
    const char *replaced_by;

    /* A parameter that this one must not exceed. A sweep checks all its points before it starts. */
    const char *at_most;
    size_t struct_size_; /* Private: detects a member that has no row. */
} ag_parameter;

/* A row of the parameter table: the member, then `initial` and any other initialisers. */
#define AG_PARAMETER(Type, member, ...)                                                            \
    {.field = {AG_FIELD(Type, member)}, .struct_size_ = sizeof(Type), .initial = __VA_ARGS__}

/* An update that takes a range of agents, compiled for each instruction set. */
typedef struct ag_rule ag_rule;

/* A kind's space. In continuous space or on a grid, its fields `x` and `y` are its position. */
typedef enum { AG_NOWHERE, AG_CONTINUOUS, AG_GRID, AG_NETWORK } ag_space;

/* Drawing hints. Each string except `tint` names a field. */
typedef struct {
    const char *heading_x, *heading_y;
    const char *colour; /* An enum gets a colour for each choice, and a number a colour map. */
    const char *tint;   /* "#rrggbb", for a kind of one colour. */
    double size;        /* In the world's units. */
} ag_look;

typedef struct {
    const char *name;
    ag_record state;

    /* The run starts with the number of agents in the parameter called `count`, and `create`
     * initialises each, in id order. Agents that the host supplies replace them, and set `count`.
     */
    const char *count;
    void (*create)(ag_agent *self);

    /* Runs at set-up on each supplied agent, instead of `create`. It may complete the agent's own
     * state, or reject it as bad input with ag_fail. */
    void (*admit)(ag_agent *self);

    /* In a phase an agent runs `start` (once, however it was created), its timers, its messages,
     * its script, then its update. Without `on_message`, timers and messages wait for ag_receive.
     */
    void (*start)(ag_agent *self);
    void (*on_message)(ag_agent *self, const ag_message *message);
    void (*on_undeliverable)(ag_agent *self, const ag_message *sent);
    void (*script)(ag_agent *self); /* May block. The agent dies when it returns. */
    void (*update)(ag_agent *self);
    const ag_rule *rule; /* Instead of `update`. */

    bool readable; /* Others may ag_read it. True of any kind in a space. Prevents a free run. */
    ag_space space;
    ag_look look;

    /* Runs once for each of the agent's calls to ag_claim, in their order. */
    void (*on_claim)(ag_agent *self, ag_id target, bool has_won);
} ag_kind;

typedef enum {
    AG_LOCKSTEP, /* Each reads the others' states from the phase's start, and writes only its own.
                  */
    AG_IN_TURN,  /* One at a time, in id order. */
    AG_SHUFFLED, /* One at a time, in a new random order. */
} ag_order;

enum { AG_MAX_KINDS = 63, AG_FACILITATOR_KIND = 63 };
#define AG_KIND(index) ((uint64_t)1 << (index))

/* Timers and messages reach every agent in every phase. A phase selects the updates. */
typedef struct {
    const char *name;
    ag_order order;
    uint64_t only;                  /* AG_KIND bits of the kinds that update. Zero means all. */
    bool mail_only;                 /* No agent updates. */
    void (*update)(ag_agent *self); /* Instead of the kinds' own updates. */
    const ag_rule *rule;
} ag_phase;

typedef struct {
    const char *name;
    const ag_record *content;     /* NULL for none. */
    ag_performative performative; /* Unless the sender gives another. */
    bool observed;                /* The model's `observe` gets a copy of each one delivered. */
} ag_message_type;

/* A sum or a mean is exact, and rounded once. Over no agents a sum or a count is 0, and the others
 * are NaN, which means "no value". A NaN among the values makes all but a count NaN. */
typedef enum {
    AG_REDUCE_NONE,
    AG_REDUCE_SUM,
    AG_REDUCE_MEAN,
    AG_REDUCE_MIN,
    AG_REDUCE_MAX,
    AG_REDUCE_COUNT, /* The agents whose value is not zero, or all if the metric gives no value. */
} ag_reduction;

/* Its value is a reduction over the live agents of `kind` or, without `reduce`, the tally with the
 * same index. The model's `measure` may then set another. */
typedef struct {
    const char *name;
    const char *help;
    ag_reduction reduce;
    int kind;

    /* An agent's value is the number in `field`, or the result of `value`. With `equals`, which is
     * text as a user would type it, the value is 1 if the field equals that and otherwise 0. */
    const char *field, *equals;

    /* Both run on any thread, and must depend only on their arguments. */
    double (*value)(const void *state, const void *settings);
    bool (*where)(const void *state, const void *settings); /* Selects the agents. NULL for all. */
} ag_metric;

/* Pluggable logic for a parameter map. `data` is the copy stored with it, and `subject` is
 * whatever the caller passes. Without `run` it is a record kept as an attribute. */
typedef struct {
    const char *name;
    const char *group; /* Lets a model find all of one category, including registered ones. */
    const ag_record *data;
    void (*run)(ag_agent *self, void *data, void *subject);
    const char *help;
} ag_behaviour;

/* A file or directory that the model reads. Its contents are part of a run's identity. Set one
 * member. A relative path is resolved against the working directory, as fopen does. */
typedef struct {
    const char *path;
    const char *parameter; /* A text parameter whose value is the path, or empty for no file. */
} ag_model_input;

/* Divides a readable kind into groups, by the value of an int32_t or int64_t field. See groups.h.
 */
typedef struct {
    int kind;
    const char *field;
} ag_grouping;

enum { AG_MAX_GROUPINGS = 64 };

typedef struct ag_tournament ag_tournament;

// clang-format off
typedef struct {
    const char *name;
    const char *help;
    int64_t steps;       /* The default run. Zero runs until the model ends. */
    ag_time step_length; /* Zero means a second. */

    struct { const ag_parameter *items; size_t count; } parameters;
    struct { const ag_kind *items; size_t count; } kinds;
    struct { const ag_phase *items; size_t count; } phases; /* None means one, in lockstep. */
    struct { const ag_message_type *items; size_t count; } messages;
    struct { const ag_metric *items; size_t count; } metrics;
    struct { const ag_behaviour *items; size_t count; } behaviours;
    size_t tallies; /* The number of tallies, if it exceeds the number of metrics. */

    /* Agent 0. It acts alone, after the others in each phase. Its `create` runs first of all,
     * even if the host supplies the agents: it should validate parameters and create the world. */
    ag_kind facilitator;

    /* Runs as the facilitator. Copies come in the order in which their receiver got them. */
    void (*observe)(ag_agent *self, const ag_message *message);

    /* Sets metrics from the state, and changes nothing. NaN means "no value". */
    void (*measure)(ag_facilitator *facilitator, double *metrics);

    /* For a model written in another language. It runs each step instead of the phases, and step 0
     * once the model's own starting agents exist. It may read and edit the run as a host does between steps, and call ag_conduct_phase. */
    ag_status (*conduct)(ag_facilitator *facilitator, ag_error *error);

    const ag_tournament *tournament;
    struct { const ag_model_input *items; size_t count; } inputs;
    struct { const ag_grouping *items; size_t count; } groupings;
} ag_model;
// clang-format on

/* Reports an error in a model, such as a member that no field describes. */
AG_API ag_status ag_model_check(const ag_model *model, ag_error *error);

/* Within `conduct`: runs a phase now, with random streams of its own. It is in lockstep if the
 * model's first phase is, and otherwise must not be. */
AG_API ag_status ag_conduct_phase(ag_facilitator *facilitator, ag_phase phase, ag_error *error);

/* Exports a file's model as the symbol `ag_model_<name>`: `AG_MODEL(wealth) = {...};`. */
#define AG_MODEL(name) AG_API const ag_model ag_model_##name
