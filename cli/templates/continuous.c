/* Agents in continuous space. Walkers move at random on a torus, and one of them knows a rumour.
 * In each step, a walker learns it with probability `chance` from each informed walker within
 * `earshot`.
 *
 *     agency view starter.c
 */
#include <agency/agency.h>

/* The parameters. Every member needs a row in `parameters`. */
typedef struct {
    int32_t walkers;
    double width, earshot, chance;
} Settings;

/* An agent's state. Every member must be listed in AG_FIELDS. x and y are its position. */
typedef struct {
    double x, y;
    bool informed;
} Walker;

enum { WALKER };   /* Indices in `kinds`. */
enum { INFORMED }; /* Indices in `metrics`. */

/* Runs before any agent is created. The spatial index is tuned for searches of `radius`. */
static void create_world(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    ag_world_create(self, (ag_world){.width = settings->width,
                                     .height = settings->width,
                                     .wrap = true,
                                     .radius = settings->earshot});
}

static void create_walker(ag_agent *self) {
    Walker *me = ag_state(self);
    me->informed = ag_self(self) == 1; /* Ids start at 1. */
    ag_move_anywhere(self);
}

/* Runs in lockstep: an agent reads the others as the step began, and writes only its own state. */
static void update_walker(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Walker *me = ag_state(self);
    ag_neighbours neighbours = ag_nearby(self, WALKER, settings->earshot);
    for (size_t i = 0; i < neighbours.count; i++) {
        const Walker *other = neighbours.items[i].state;
        if (other->informed && ag_chance(self, settings->chance)) me->informed = true;
    }
    ag_move_nearby(self, 1);
}

/* Each row gives the member, its default, its minimum and maximum, and its help. A live parameter
 * can change during a run. */
static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, walkers, "2000", 0, 1e9, "The number of walkers"),
    AG_PARAMETER(Settings, width, "100", 1, 1e9, "The side of the square world"),
    AG_PARAMETER(Settings, earshot, "2", 0, 1e9, "The radius within which the rumour spreads"),
    AG_PARAMETER(Settings, chance, "0.2", 0, 1, "The probability of learning it from one neighbour",
                 .live = true),
};

static const ag_kind kinds[] = {
    [WALKER] = {.name = "walker",
                .state = AG_FIELDS(Walker, x, y, informed),
                .count = "walkers", /* The parameter that gives the initial number. */
                .create = create_walker,
                .update = update_walker,
                .space = AG_CONTINUOUS,
                .look = {.colour = "informed", .size = 1}},
};

static const ag_metric metrics[] = {
    [INFORMED] = {"informed", "The number of walkers who know the rumour",
                  .reduce = AG_REDUCE_COUNT, .kind = WALKER, .field = "informed"},
};

AG_MODEL(starter) = {
    .name = "starter",
    .help = "A rumour among random walkers",
    .steps = 200,
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .metrics = AG_TABLE(metrics),
    .facilitator = {.create = create_world},
};
