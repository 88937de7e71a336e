/* Agents in every type of space, in a world that depends on every input of `create`: the seed, a
 * live parameter and the initial agents. They accept any state, including a fuzzer's. */
#include "io/checkpoint_models.h"

#include <agency/agency.h>

enum { RABBIT, BIRD, MOLE };

typedef struct {
    int32_t rabbits, birds, room;
    bool exclusive, apart;
    int32_t moles;
    bool digging;
} Settings;

typedef struct {
    int32_t x, y;
    uint8_t colour;
    uint32_t seen;
} Rabbit;

typedef struct {
    float x, y;
    uint32_t seen;
} Bird;

typedef struct {
    int32_t node;
    uint32_t seen;
} Mole;

static void create_spaces(ag_agent *self) {
    static const ag_layer layers[] = {{"grass", AG_UINT8}};
    const Settings *settings = ag_parameters(self);
    ag_world_create(self, (ag_world){.width = settings->room + (double)ag_random_below(self, 9),
                                     .height = 3 + (double)ag_alive_count(self, RABBIT),
                                     .radius = 2,
                                     .exclusive = settings->exclusive,
                                     .mark = settings->exclusive ? "colour" : nullptr,
                                     .layers = AG_TABLE(layers)});
    if (settings->apart) ag_phase_set_order(self, 0, AG_IN_TURN);
    ag_network_create(
        self,
        (ag_network){.nodes = 7, .degree = 3, .directed = settings->exclusive, .weighted = true});
    if (settings->rabbits) ((Rabbit *)ag_write(self, 1))->seen = 99;
    *(Rabbit *)ag_spawn(self, RABBIT) = (Rabbit){1, 1, 7};
}

static void move_anywhere(ag_agent *self) { ag_move_anywhere(self); }

static void update_rabbit(ag_agent *self) {
    Rabbit *state = ag_state(self);
    state->seen += (uint32_t)ag_nearby_random(self, RABBIT, 2);
    state->seen += (uint32_t)ag_layer_get(self, 0, state->x, state->y);
    ag_layer_add(self, 0, state->x, state->y, 1);
    Rabbit child = {state->x, state->y};
    if (ag_move_nearby(self, 1) && ag_chance(self, 0.1)) *(Rabbit *)ag_spawn(self, RABBIT) = child;
    if (ag_chance(self, 0.05)) ag_die(self);
}

static void update_bird(ag_agent *self) {
    ((Bird *)ag_state(self))->seen += (uint32_t)ag_nearby_random(self, BIRD, 2);
    if (ag_chance(self, 0.05)) *(Bird *)ag_spawn(self, BIRD) = (Bird){1, 1};
    ag_move_nearby(self, 1);
}

static void update_mole(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Mole *state = ag_state(self);
    state->seen += (uint32_t)ag_nearby_random(self, MOLE, 1);
    int32_t other = (int32_t)ag_random_below(self, ag_node_count(self));
    if (settings->digging) ag_link_set(self, state->node, other, (double)ag_random_below(self, 3));
    ag_move_nearby(self, 1);
}

static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, rabbits, "9", .least = 0, .most = 50),
    AG_PARAMETER(Settings, birds, "6", .least = 0, .most = 50),
    AG_PARAMETER(Settings, moles, "4", .least = 0, .most = 50),
    AG_PARAMETER(Settings, digging, "true"),
    AG_PARAMETER(Settings, room, "4", .least = 2, .most = 50, .live = true),
    AG_PARAMETER(Settings, exclusive, "true"),
    AG_PARAMETER(Settings, apart, "false"),
};

static const ag_kind kinds[] = {
    {"rabbit", AG_FIELDS(Rabbit, x, y, colour, seen), "rabbits", move_anywhere,
     .update = update_rabbit, .space = AG_GRID},
    {"bird", AG_FIELDS(Bird, x, y, seen), "birds", move_anywhere, .update = update_bird,
     .space = AG_CONTINUOUS},
    {"mole", AG_FIELDS(Mole, node, seen), "moles", move_anywhere, .update = update_mole,
     .space = AG_NETWORK},
};

static const ag_phase phases[] = {{"together", AG_LOCKSTEP}, {"apart", AG_SHUFFLED}};

const ag_model spatial_state_model = {
    .name = "meadow",
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .phases = AG_TABLE(phases),
    .facilitator = {"meadow", .create = create_spaces},
};
