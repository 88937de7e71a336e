/* The highest rate of births and deaths: every step, each agent spawns one child and dies. There is
 * a kind for no space, for continuous space and for a grid, and the last two query neighbours
 * first. */
#include <agency/agency.h>

typedef struct {
    int32_t nonspatial, continuous, grid, width, order;
} Settings;

typedef struct {
    int64_t generation;
} NonspatialAgent;

typedef struct {
    float x, y;
    int32_t neighbour_count;
} ContinuousAgent;

typedef struct {
    int32_t x, y, neighbour_count;
} GridAgent;

enum { NONSPATIAL, CONTINUOUS, GRID };

static void update_nonspatial(ag_agent *self) {
    ((NonspatialAgent *)ag_spawn(self, NONSPATIAL))->generation =
        ((NonspatialAgent *)ag_state(self))->generation + 1;
    ag_die(self);
}

static void update_continuous(ag_agent *self) {
    ContinuousAgent *me = ag_state(self);
    me->neighbour_count = (int32_t)ag_nearby(self, CONTINUOUS, 1).count;
    ag_move_nearby(self, 1);
    *(ContinuousAgent *)ag_spawn(self, CONTINUOUS) = *me;
    ag_die(self);
}

static void update_grid(ag_agent *self) {
    GridAgent *me = ag_state(self);
    me->neighbour_count = (int32_t)ag_nearby(self, GRID, 1).count;
    ag_move_nearby(self, 1);
    *(GridAgent *)ag_spawn(self, GRID) = *me;
    ag_die(self);
}

static void move_to_random_position(ag_agent *self) { ag_move_anywhere(self); }

static void create_world(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    ag_world_create(self, (ag_world){settings->width, settings->width, .wrap = true, .radius = 1});
    ag_phase_set_order(self, 0, settings->order);
}

static const char *const orders[] = {
    [AG_LOCKSTEP] = "lockstep", [AG_IN_TURN] = "in_turn", [AG_SHUFFLED] = "shuffled", NULL};

static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, nonspatial, "0", 0, AG_MAX_AGENTS, "Agents in no space"),
    AG_PARAMETER(Settings, continuous, "0", 0, AG_MAX_AGENTS, "Agents in continuous space"),
    AG_PARAMETER(Settings, grid, "0", 0, AG_MAX_AGENTS, "Agents on a grid"),
    AG_PARAMETER(Settings, width, "32", 1, 40000, "The side of the square world"),
    AG_PARAMETER(Settings, order, "lockstep", .field.choices = orders, .help = "The update order"),
};

static const ag_kind kinds[] = {
    [NONSPATIAL] = {"nonspatial", AG_FIELDS(NonspatialAgent, generation), "nonspatial",
                    .update = update_nonspatial},
    [CONTINUOUS] = {"continuous", AG_FIELDS(ContinuousAgent, x, y, neighbour_count), "continuous",
                    move_to_random_position, .update = update_continuous, .space = AG_CONTINUOUS},
    [GRID] = {"grid", AG_FIELDS(GridAgent, x, y, neighbour_count), "grid", move_to_random_position,
              .update = update_grid, .space = AG_GRID},
};

AG_MODEL(spawn_churn) = {
    .name = "spawn_churn",
    .help = "Agents that live for one step",
    .steps = 1000,
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .facilitator = {.create = create_world},
};
