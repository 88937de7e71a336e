/* Derives its world's size from the supplied agents, which a resumed run does not read again. */
#include <agency/agency.h>

typedef struct {
    int32_t x, y;
} Walker;

static const ag_layer layers[] = {{"visits", AG_INT32}};

static void create_world(ag_agent *self) {
    ag_agents agents = ag_read_all(self, 0);
    if (agents.count == 0) ag_fail(self, "the model needs --agents-in");
    int32_t width = 1;
    for (size_t i = 0; i < agents.count; i++) width += ((const Walker *)agents.states)[i].x;
    ag_world_create(self, (ag_world){width, 1, .radius = width / 4.0, .layers = AG_TABLE(layers)});
}

static void count_neighbours(ag_agent *self) {
    const Walker *walker = ag_state(self);
    ag_layer_add(self, 0, walker->x, walker->y, 1);
    ag_tally(self, 0, (int64_t)ag_nearby(self, 0, 2).count);
}

static const ag_kind kinds[] = {
    {"walker", AG_FIELDS(Walker, x, y), .update = count_neighbours, .space = AG_GRID}};
static const ag_metric metrics[] = {{"neighbours"}};

AG_MODEL(supplied_world) = {.name = "supplied_world",
                            .steps = 10,
                            .kinds = AG_TABLE(kinds),
                            .metrics = AG_TABLE(metrics),
                            .facilitator = {.create = create_world}};
