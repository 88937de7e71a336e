/* Has something for every output: a grid with a layer, a network, messages and metrics. A test
 * selects variants with -D, as if the model had been edited. */
#include <agency/agency.h>
#include <agency/network.h>
#include <signal.h>
#include <stdlib.h>

#ifndef VISITS_INDEX
#define VISITS_INDEX 0
#endif
#ifndef LAYER_TYPE
#define LAYER_TYPE AG_INT32
#endif
#ifndef ORDER
#define ORDER AG_LOCKSTEP
#endif

enum { SIDE = 6, MEMBER_COUNT = 8 };
enum { WALKER, MEMBER };

typedef struct {
    int32_t x, y;
} Walker;

typedef struct {
    int32_t node, greeting_count;
} Member;

static const ag_layer layers[] = {[VISITS_INDEX] = {"visits", LAYER_TYPE},
                                  [1 - VISITS_INDEX] = {"unused", LAYER_TYPE}};

static void create_world(ag_agent *self) {
    ag_world_create(self, (ag_world){SIDE, SIDE, .layers = AG_TABLE(layers)});
    ag_network_create(self, (ag_network){.nodes = MEMBER_COUNT, .degree = 2});
    for (int32_t i = 0; i < MEMBER_COUNT; i++) {
        *(Walker *)ag_spawn(self, WALKER) = (Walker){i % SIDE, i / SIDE};
        *(Member *)ag_spawn(self, MEMBER) = (Member){i};
    }
}

/* STEP_FAULT is a step and then "fail", "exit" or "crash". */
static void inject_fault(ag_agent *self) {
    char *fault = getenv("STEP_FAULT");
    if (!fault || strtol(fault, &fault, 10) != ag_step(self)) return;
    if (fault[1] == 'e') exit(1);
    if (fault[1] == 'c') raise(SIGSEGV);
    ag_fail(self, "injected failure");
}

static void update_walker(ag_agent *self) {
    Walker *walker = ag_state(self);
    ag_layer_add(self, VISITS_INDEX, walker->x, walker->y, 1);
    walker->x = (int32_t)ag_random_below(self, SIDE);
    ag_tally(self, 0, walker->x);
}

static void send_greeting(ag_agent *self) { ag_send(self, ag_random_partner(self), 0, nullptr); }

static void count_greeting(ag_agent *self, const ag_message *message) {
    ((Member *)ag_state(self))->greeting_count++;
}

static const ag_kind kinds[] = {
    [WALKER] = {"walker", AG_FIELDS(Walker, x, y), .update = update_walker, .space = AG_GRID},
    [MEMBER] = {"member", AG_FIELDS(Member, node, greeting_count), .update = send_greeting,
                .on_message = count_greeting, .space = AG_NETWORK},
};
static const ag_phase phases[] = {{"move", ORDER}};
static const ag_message_type messages[] = {{"greeting"}};
static const ag_metric metrics[] = {{"distance"}};

AG_MODEL(all_outputs) = {.name = "all_outputs",
                         .steps = 30,
                         .kinds = AG_TABLE(kinds),
                         .phases = AG_TABLE(phases),
                         .messages = AG_TABLE(messages),
                         .metrics = AG_TABLE(metrics),
                         .facilitator = {.create = create_world, .update = inject_fault}};
