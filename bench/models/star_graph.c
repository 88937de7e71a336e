/* A star whose leaves each join or leave the hub at random, every step. */
#include <agency/agency.h>

typedef struct {
    int32_t leaves;
} Settings;

typedef struct {
    int32_t node;
} Leaf;

static void create_star(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    ag_network_create(self, (ag_network){settings->leaves + 1});
    for (int32_t node = 1; node <= settings->leaves; node++)
        *(Leaf *)ag_spawn(self, 0) = (Leaf){node};
}

static void rewire_link(ag_agent *self) {
    const Leaf *me = ag_state(self);
    ag_link_set(self, me->node, 0, ag_chance(self, 0.5));
}

static const ag_parameter parameters[] = {AG_PARAMETER(Settings, leaves, "1000", 0, 1e8)};
static const ag_kind kinds[] = {
    {.name = "leaf", .state = AG_FIELDS(Leaf, node), .update = rewire_link, .space = AG_NETWORK}};

AG_MODEL(star_graph) = {
    .name = "star_graph",
    .steps = 10,
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .facilitator = {.create = create_star},
};
