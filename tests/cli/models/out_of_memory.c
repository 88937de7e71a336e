/* Agents that request more memory than any machine has, in their first step. */
#include <agency/agency.h>

typedef struct {
    int32_t allocators, request_count, resource;
    bool in_turn;
} Settings;

typedef struct {
    int64_t unused;
} Allocator;

typedef struct {
    int64_t values[8];
} Payload;

enum { CHILDREN, EMPTY_MESSAGES, LARGE_MESSAGES, TIMERS };
enum { ALLOCATOR, CHILD };
enum { EMPTY, LARGE };

static void request_memory(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    for (int32_t i = 0; i < settings->request_count; i++) {
        if (settings->resource == CHILDREN) ag_spawn(self, CHILD);
        if (settings->resource == EMPTY_MESSAGES) ag_send(self, ag_self(self), EMPTY, NULL);
        if (settings->resource == LARGE_MESSAGES)
            ag_send(self, ag_self(self), LARGE, &(Payload){0});
        if (settings->resource == TIMERS) ag_timer_start(self, AG_SECOND, EMPTY, NULL);
    }
}

static void set_phase_order(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    ag_phase_set_order(self, 0, settings->in_turn ? AG_IN_TURN : AG_LOCKSTEP);
}

static const char *const resource_names[] = {"children", "empty_messages", "large_messages",
                                             "timers", NULL};

static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, allocators, "10", 0, 1e9, "The number of agents"),
    AG_PARAMETER(Settings, request_count, "1", 0, 1e9, "Requests per agent per step"),
    AG_PARAMETER(Settings, resource, "children", .field.choices = resource_names,
                 .help = "What each request allocates"),
    AG_PARAMETER(Settings, in_turn, "false", .help = "Whether they act one at a time"),
};

static const ag_kind kinds[] = {
    [ALLOCATOR] = {"allocator", AG_FIELDS(Allocator, unused), "allocators",
                   .update = request_memory},
    [CHILD] = {"child", AG_FIELDS(Allocator, unused)},
};

static const ag_record payload = AG_FIELDS(Payload, values);
static const ag_message_type messages[] = {[EMPTY] = {"empty"}, [LARGE] = {"payload", &payload}};

AG_MODEL(out_of_memory) = {
    .name = "out_of_memory",
    .help = "Runs out of memory",
    .steps = 1,
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .messages = AG_TABLE(messages),
    .facilitator = {.create = set_phase_order},
};
