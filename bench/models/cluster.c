/* A cluster with one agent for each unit of area, at the origin of a very large world. */
#include <agency/agency.h>

typedef struct {
    int32_t agents, nearest;
    double width, radius;
    bool in_turn;
} Settings;

typedef struct {
    double x, y;
} Member;

static void create_member(ag_agent *self) {
    double side = sqrt(((const Settings *)ag_parameters(self))->agents);
    double x = ag_random(self) * side;
    ag_move_to(self, x, ag_random(self) * side);
}

static void update_member(ag_agent *self) {
    int count = ((const Settings *)ag_parameters(self))->nearest;
    ag_neighbours found =
        count ? ag_nearby_nearest(self, 0, INFINITY, count) : ag_nearby(self, 0, 1);
    ag_tally(self, 0, found.count);
    ag_move_nearby(self, 1);
}

static void create_world(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    ag_world_create(self, (ag_world){settings->width, settings->width, .radius = settings->radius});
    ag_phase_set_order(self, 0, settings->in_turn ? AG_IN_TURN : AG_LOCKSTEP);
}

static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, agents, "50000", 0, 1e9, "The number of agents"),
    AG_PARAMETER(Settings, nearest, "0", 0, 1e9,
                 "Finds this many nearest agents, or if 0 those within 1"),
    AG_PARAMETER(Settings, width, "1e15", 1, 1e15, "The world's side"),
    AG_PARAMETER(Settings, radius, "1", 0, 1e15, "The world's radius"),
    AG_PARAMETER(Settings, in_turn, "false", .help = "Updates the agents sequentially"),
};
static const ag_kind kinds[] = {{"member", AG_FIELDS(Member, x, y), "agents", create_member,
                                 .update = update_member, .space = AG_CONTINUOUS}};
static const ag_metric metrics[] = {{"neighbours", "The total found"}};

AG_MODEL(cluster) = {
    .name = "cluster",
    .steps = 2,
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .metrics = AG_TABLE(metrics),
    .facilitator = {.create = create_world},
};
