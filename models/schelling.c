/* Schelling's segregation model: two equal groups live on a grid, with one resident per cell.
 *
 * Residents act sequentially, in random order. A resident with fewer than `wanted` members of its
 * own group within `radius` cells moves to a random empty cell. */
#include <agency/agency.h>

typedef struct {
    int32_t width, residents, radius;
    int32_t wanted; /* The minimum number of same-group neighbours. */
} Settings;

typedef struct {
    int32_t x, y;
    uint8_t group;
} Resident;

enum { RESIDENT }; /* Kinds. */
enum { MOVES };    /* Metrics. */

static void move_if_unsatisfied(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    const Resident *me = ag_state(self);
    if (ag_nearby_marked(self, settings->radius, me->group) >= settings->wanted) return;
    bool has_moved = ag_move_anywhere(self); /* False if the grid is full. */
    ag_tally(self, MOVES, has_moved);
}

/* A rule inlines the update into the loop over the agents. */
AG_RULE(resident_rule, move_if_unsatisfied);

static void create_resident(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Resident *me = ag_state(self);
    me->group = ag_self(self) % 2;
    if (!ag_move_anywhere(self))
        ag_fail(self, "residents: %d is more than width x width (%d x %d)", settings->residents,
                settings->width, settings->width);
}

/* With `mark`, each cell caches its resident's group, which is what ag_nearby_marked counts. */
static void create_world(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    ag_world_create(self, (ag_world){.width = settings->width,
                                     .height = settings->width,
                                     .exclusive = true,
                                     .mark = "group"});
}

static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, width, "40", 1, 40'000, "The side of the square grid"),
    AG_PARAMETER(Settings, residents, "1000", 0, AG_MAX_AGENTS,
                 "The number of residents, in two equal groups"),
    AG_PARAMETER(Settings, radius, "1", 0, 40'000, "The neighbourhood radius, in cells",
                 .live = true, .slider_most = 5),
    AG_PARAMETER(Settings, wanted, "3", 0, INT32_MAX,
                 "A resident with fewer same-group neighbours moves", .live = true,
                 .slider_most = 24),
};

static const char *const group_names[] = {"first", "second", nullptr};

static const ag_kind kinds[] = {
    [RESIDENT] = {.name = "resident",
                  .state = AG_FIELDS(Resident, x, y, (group, .choices = group_names)),
                  .count = "residents",
                  .create = create_resident,
                  .rule = &resident_rule,
                  .space = AG_GRID,
                  .look = {.colour = "group"}},
};

static const ag_phase phases[] = {{.name = "move", .order = AG_SHUFFLED}};

static const ag_metric metrics[] = {[MOVES] = {"moves", "The number of moves so far"}};

AG_MODEL(schelling) = {
    .name = "schelling",
    .help = "Segregation that emerges from mild preferences about neighbours",
    .steps = 20,
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .phases = AG_TABLE(phases),
    .metrics = AG_TABLE(metrics),
    .facilitator = {.create = create_world},
};
