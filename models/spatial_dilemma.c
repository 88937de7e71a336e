/* The spatial Prisoner's Dilemma of Nowak and May (1992), with a player in every cell of a grid.
 *
 * Each step has two lockstep phases:
 *
 *     play     A player plays its eight neighbours and itself. Against a cooperator, a cooperator
 *              scores 1 and a defector scores `temptation`. Against a defector, both score 0.
 *     imitate  A player adopts the move of the highest scorer among its neighbours and itself.
 *              On a tie, it keeps its move.
 */
#include <agency/agency.h>

typedef enum : int32_t { START_RANDOM, START_CENTRE } StartPattern;

typedef struct {
    int32_t width;
    StartPattern start;
    double temptation, defectors;
    bool wrap;
} Settings;

/* The metrics that count the players of each move have the same indices. */
typedef enum : uint8_t { COOPERATE, DEFECT } Move;

typedef struct {
    int32_t x, y;
    Move move;
    double score;
} Player;

enum { PLAYER }; /* Kinds. */

static void play_neighbours(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Player *me = ag_state(self);
    int cooperator_count = ag_nearby_marked(self, 1, COOPERATE);
    /* The 1 is a cooperator's game against itself. */
    me->score = me->move == DEFECT ? settings->temptation * cooperator_count : cooperator_count + 1;
}

/* Uses arithmetic instead of branches, because the neighbours' moves are unpredictable. */
static void imitate_best_neighbour(ag_agent *self) {
    Player *me = ag_state(self);
    double best_same = me->score; /* The highest score with this player's move. */
    double best_opposite = 0;     /* The highest score with the opposite move. */
    ag_neighbours neighbours = ag_nearby(self, PLAYER, 1);
    for (size_t i = 0; i < neighbours.count; i++) {
        const Player *other = neighbours.items[i].state;
        double same = (other->move == me->move) * other->score;
        double opposite = other->score - same;
        best_same = same > best_same ? same : best_same;
        best_opposite = opposite > best_opposite ? opposite : best_opposite;
    }
    me->move ^= best_opposite > best_same;
}

/* With `mark`, each cell caches its player's move, which is what ag_nearby_marked counts. */
static void create_world(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    int32_t width = settings->width;
    ag_world_create(self, (ag_world){.width = width,
                                     .height = width,
                                     .wrap = settings->wrap,
                                     .exclusive = true,
                                     .mark = "move"});
    for (int32_t y = 0; y < width; y++) {
        for (int32_t x = 0; x < width; x++) {
            bool is_defector = settings->start == START_CENTRE
                                   ? x == width / 2 && y == width / 2
                                   : ag_chance(self, settings->defectors);
            Player *player = ag_spawn(self, PLAYER);
            *player = (Player){.x = x, .y = y, .move = is_defector ? DEFECT : COOPERATE};
        }
    }
}

static const char *const move_names[] = {[COOPERATE] = "cooperate", [DEFECT] = "defect", nullptr};
static const char *const start_names[] = {
    [START_RANDOM] = "random", [START_CENTRE] = "centre", nullptr};

static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, width, "200", 1, 10'000, "The side of the square grid"),
    AG_PARAMETER(Settings, wrap, "true", .help = "Whether the grid is a torus"),
    AG_PARAMETER(Settings, temptation, "1.9", 0, 1e6, "A defector's payoff against a cooperator",
                 .live = true, .slider_most = 3),
    AG_PARAMETER(Settings, defectors, "0.1", 0, 1, "The fraction of defectors in a random start"),
    AG_PARAMETER(Settings, start, "random", .field.choices = start_names,
                 .help = "Defectors at random, or a single defector in the centre"),
};

static const ag_kind kinds[] = {
    [PLAYER] = {.name = "player",
                .state = AG_FIELDS(Player, x, y, (move, .choices = move_names),
                                   (score, .optional = true)),
                .space = AG_GRID,
                .look = {.colour = "move", .size = 1}},
};

static const ag_phase phases[] = {
    {.name = "play", .update = play_neighbours},
    {.name = "imitate", .update = imitate_best_neighbour},
};

static const ag_metric metrics[] = {
    [COOPERATE] = {"cooperators", "The number of players who cooperate", AG_REDUCE_COUNT, PLAYER,
                   .field = "move", .equals = "cooperate"},
    [DEFECT] = {"defectors", "The number of players who defect", AG_REDUCE_COUNT, PLAYER,
                .field = "move", .equals = "defect"},
};

AG_MODEL(spatial_dilemma) = {
    .name = "spatial_dilemma",
    .help = "Cooperators and defectors on a grid, who copy their best neighbour",
    .steps = 200,
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .phases = AG_TABLE(phases),
    .metrics = AG_TABLE(metrics),
    .facilitator = {.create = create_world},
};
