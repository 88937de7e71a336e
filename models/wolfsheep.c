/* Wolf-sheep predation on a grid, by the rules of the ABM Framework Comparison.
 *
 * In each step the sheep act in random order, then the wolves do, and then the grass grows. An
 * animal moves to an adjacent cell, which costs one unit of energy, and eats what it finds there:
 * grown grass for a sheep, and one sheep for a wolf. If its energy is exhausted, it dies. Otherwise
 * it may reproduce, and gives half of its energy to the offspring.
 *
 * The phases are sequential, so that two animals never eat the same food. */
#include <agency/agency.h>

typedef struct {
    int32_t width, sheep, wolves, regrowth, sheep_gain, wolf_gain;
    double sheep_birth, wolf_birth;
} Settings;

typedef struct {
    int32_t x, y;
    double energy;
} Animal;

enum { SHEEP, WOLF }; /* Kinds. */
enum { COUNTDOWN };   /* Layers: the steps until a cell's grass is grown. */
enum { SHEEP_COUNT, WOLF_COUNT, GRASS_COUNT }; /* Metrics. */

static void try_to_reproduce(ag_agent *self, int kind, double probability) {
    if (!ag_chance(self, probability)) return;
    Animal *me = ag_state(self);
    me->energy /= 2;
    Animal *offspring = ag_spawn(self, kind);
    *offspring = *me;
}

static void update_sheep(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Animal *me = ag_state(self);
    ag_move_nearby(self, 1);
    me->energy--;
    if (ag_layer_get(self, COUNTDOWN, me->x, me->y) == 0) {
        ag_layer_set(self, COUNTDOWN, me->x, me->y, settings->regrowth);
        me->energy += settings->sheep_gain;
    }
    if (me->energy < 1)
        ag_die(self);
    else
        try_to_reproduce(self, SHEEP, settings->sheep_birth);
}

static void update_wolf(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Animal *me = ag_state(self);
    ag_move_nearby(self, 1);
    me->energy--;
    ag_id prey = ag_nearby_random(self, SHEEP, 0); /* Radius 0 is the wolf's own cell. */
    if (prey != AG_NOBODY) {
        ag_kill(self, prey);
        me->energy += settings->wolf_gain;
    }
    if (me->energy < 0)
        ag_die(self);
    else
        try_to_reproduce(self, WOLF, settings->wolf_birth);
}

/* A rule inlines the update into the loop over the agents. */
AG_RULE(sheep_rule, update_sheep);
AG_RULE(wolf_rule, update_wolf);

static size_t count_cells(const Settings *settings) {
    return (size_t)settings->width * settings->width;
}

/* The facilitator's update, which runs after the wolves'. */
static void grow_grass(ag_agent *self) {
    uint16_t *countdown = ag_layer_cells(self, COUNTDOWN);
    size_t cell_count = count_cells(ag_parameters(self));
    for (size_t i = 0; i < cell_count; i++) countdown[i] -= countdown[i] > 0;
}

/* The initial energy is a uniform integer from 1 to twice the energy that a meal gives. */
static void create_animal(ag_agent *self, int64_t energy_gain) {
    Animal *me = ag_state(self);
    ag_move_anywhere(self);
    me->energy = 1 + ag_random_below(self, 2 * energy_gain);
}

static void create_sheep(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    create_animal(self, settings->sheep_gain);
}

static void create_wolf(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    create_animal(self, settings->wolf_gain);
}

static const ag_layer layers[] = {
    [COUNTDOWN] = {.name = "countdown", .type = AG_UINT16, .tint = "#5a9e4b", .inverted = true},
};

static void create_world(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    ag_world_create(self, (ag_world){.width = settings->width,
                                     .height = settings->width,
                                     .layers = AG_TABLE(layers)});
    uint16_t *countdown = ag_layer_cells(self, COUNTDOWN);
    if (!countdown) return; /* ag_world_create has failed the run. */

    /* A cell starts grown with probability 1/2, and otherwise with a uniform countdown. */
    size_t cell_count = count_cells(settings);
    for (size_t i = 0; i < cell_count; i++) {
        int64_t sample = 1 + ag_random_below(self, 2 * settings->regrowth);
        countdown[i] = sample > settings->regrowth ? 0 : sample;
    }
}

static void compute_metrics(ag_facilitator *facilitator, double *metrics) {
    const uint16_t *countdown = ag_facilitator_layer(facilitator, COUNTDOWN);
    size_t cell_count = count_cells(ag_facilitator_parameters(facilitator));
    size_t grown_count = 0;
    for (size_t i = 0; i < cell_count; i++) grown_count += countdown[i] == 0;
    metrics[GRASS_COUNT] = grown_count;
}

static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, width, "25", 1, 40'000, "The side of the square grid"),
    AG_PARAMETER(Settings, sheep, "60", 0, AG_MAX_AGENTS, "The initial number of sheep"),
    AG_PARAMETER(Settings, wolves, "40", 0, AG_MAX_AGENTS, "The initial number of wolves"),
    AG_PARAMETER(Settings, regrowth, "20", 1, UINT16_MAX, "Steps for eaten grass to grow back",
                 .live = true, .slider_most = 50),
    AG_PARAMETER(Settings, sheep_gain, "5", 1, 1e9, "A sheep's energy from eating grass",
                 .live = true, .slider_most = 30),
    AG_PARAMETER(Settings, wolf_gain, "13", 1, 1e9, "A wolf's energy from eating a sheep",
                 .live = true, .slider_most = 30),
    AG_PARAMETER(Settings, sheep_birth, "0.2", 0, 1, "A sheep's probability of reproducing",
                 .live = true),
    AG_PARAMETER(Settings, wolf_birth, "0.1", 0, 1, "A wolf's probability of reproducing",
                 .live = true),
};

static const ag_kind kinds[] = {
    [SHEEP] = {.name = "sheep",
               .state = AG_FIELDS(Animal, x, y, energy),
               .count = "sheep",
               .create = create_sheep,
               .rule = &sheep_rule,
               .space = AG_GRID,
               .look = {.tint = "#d9d2bd"}},
    [WOLF] = {.name = "wolf",
              .state = AG_FIELDS(Animal, x, y, energy),
              .count = "wolves",
              .create = create_wolf,
              .rule = &wolf_rule,
              .space = AG_GRID,
              .look = {.tint = "#c2452d"}},
};

static const ag_phase phases[] = {
    {.name = "graze", .order = AG_SHUFFLED, .only = AG_KIND(SHEEP)},
    {.name = "hunt", .order = AG_SHUFFLED, .only = AG_KIND(WOLF) | AG_KIND(AG_FACILITATOR_KIND)},
};

static const ag_metric metrics[] = {
    [SHEEP_COUNT] = {"sheep", "The number of live sheep", AG_REDUCE_COUNT, SHEEP},
    [WOLF_COUNT] = {"wolves", "The number of live wolves", AG_REDUCE_COUNT, WOLF},
    [GRASS_COUNT] = {"grass", "The number of cells with grown grass"},
};

AG_MODEL(wolfsheep) = {
    .name = "wolfsheep",
    .help = "Predators, prey and grass, whose numbers rise and fall in cycles",
    .steps = 100,
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .phases = AG_TABLE(phases),
    .metrics = AG_TABLE(metrics),
    .facilitator = {.create = create_world, .update = grow_grass},
    .measure = compute_metrics,
};
