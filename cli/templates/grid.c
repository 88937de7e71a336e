/* Agents on a grid: the voter model. In each step, every voter copies the opinion of a random
 * neighbour. A voter without neighbours moves to an adjacent cell instead.
 *
 *     agency view starter.c
 */
#include <agency/agency.h>

/* The parameters. Every member needs a row in `parameters`. */
typedef struct {
    int32_t voters, width;
} Settings;

typedef enum : uint8_t { NO, YES } Opinion;

/* An agent's state. Every member must be listed in AG_FIELDS. x and y are its cell. */
typedef struct {
    int32_t x, y;
    Opinion opinion;
} Voter;

enum { VOTER };                /* Indices in `kinds`. */
enum { SUPPORT, CONVERSIONS }; /* Indices in `metrics`. */

/* Runs before any agent is created. */
static void create_world(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    ag_world_create(self, (ag_world){.width = settings->width,
                                     .height = settings->width,
                                     .wrap = true,
                                     .exclusive = true}); /* At most one agent per cell. */
}

static void create_voter(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Voter *me = ag_state(self);
    me->opinion = ag_chance(self, 0.5) ? YES : NO;
    if (!ag_move_anywhere(self))
        ag_fail(self, "there are more voters (%d) than cells", settings->voters);
}

static void update_voter(ag_agent *self) {
    Voter *me = ag_state(self);
    ag_id neighbour = ag_nearby_random(self, VOTER, 1);
    if (neighbour == AG_NOBODY) {
        ag_move_nearby(self, 1);
        return;
    }
    const Voter *other = ag_read(self, neighbour);
    ag_tally(self, CONVERSIONS, other->opinion != me->opinion);
    me->opinion = other->opinion;
}

/* Each row gives the member, its default, its minimum and maximum, and its help. */
static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, voters, "2000", 0, 1e9, "The number of voters"),
    AG_PARAMETER(Settings, width, "50", 1, 40'000, "The side of the square grid"),
};

static const char *const opinion_names[] = {[NO] = "no", [YES] = "yes", nullptr};

static const ag_kind kinds[] = {
    [VOTER] = {.name = "voter",
               .state = AG_FIELDS(Voter, x, y, (opinion, .choices = opinion_names)),
               .count = "voters", /* The parameter that gives the initial number. */
               .create = create_voter,
               .update = update_voter,
               .space = AG_GRID,
               .look = {.colour = "opinion"}},
};

/* Agents update sequentially, in a new random order each step. AG_LOCKSTEP would update them
 * simultaneously, on every core. */
static const ag_phase phases[] = {{.name = "confer", .order = AG_SHUFFLED}};

/* A metric without `.reduce` is the ag_tally total with the same index. */
static const ag_metric metrics[] = {
    [SUPPORT] = {"support", "The fraction of voters whose opinion is yes", .reduce = AG_REDUCE_MEAN,
                 .kind = VOTER, .field = "opinion", .equals = "yes"},
    [CONVERSIONS] = {"conversions", "The number of opinion changes so far"},
};

AG_MODEL(starter) = {
    .name = "starter",
    .help = "Opinions that spread between neighbours",
    .steps = 200,
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .phases = AG_TABLE(phases),
    .metrics = AG_TABLE(metrics),
    .facilitator = {.create = create_world},
};
