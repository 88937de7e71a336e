/* A pair rule unlike boids: doubles, a minimum and integer fields. Each rival retreats from the
 * nearest member of another team, and counts the neighbours in its own team. */
#include <agency/agency.h>

typedef struct {
    int32_t rivals;
    double width, sight;
} Arena;

typedef struct {
    double x, y, gap;
    int32_t team, friends;
} Rival;

typedef struct {
    double nearest, dx, dy;
    int32_t team, friends;
} NeighbourSums;

static NeighbourSums init_sums(const Rival *me, const Arena *arena) {
    return (NeighbourSums){.nearest = arena->sight * arena->sight, .team = me->team};
}

static void accumulate_neighbour(NeighbourSums *sums, const Rival *other, double dx, double dy) {
    double squared = dx * dx + dy * dy;
    if (other->team == sums->team) {
        sums->friends++;
    } else if (squared < sums->nearest) {
        sums->nearest = squared;
        sums->dx = dx;
        sums->dy = dy;
    }
}

static void apply_retreat(ag_agent *self, const NeighbourSums *sums) {
    Rival *me = ag_state(self);
    me->gap = sqrt(sums->nearest);
    me->friends = sums->friends;
    me->x -= sums->dx / 16;
    me->y -= sums->dy / 16;
}

AG_PAIR_RULE(retreat, Rival, init_sums, accumulate_neighbour, apply_retreat, NeighbourSums, nearest,
             dx, dy, team, friends);

static void create_rival(ag_agent *self) {
    ag_move_anywhere(self);
    ((Rival *)ag_state(self))->team = (int32_t)ag_random_below(self, 3);
}

static void create_arena(ag_agent *self) {
    const Arena *arena = ag_parameters(self);
    ag_world_create(self, (ag_world){arena->width, arena->width, true, arena->sight});
}

static const ag_parameter rival_parameters[] = {
    AG_PARAMETER(Arena, rivals, "50000", 0, AG_MAX_AGENTS, "The agent count"),
    AG_PARAMETER(Arena, width, "1000", 1, 1e12, "The side of the square world"),
    AG_PARAMETER(Arena, sight, "15", 0, 1e12, "The search radius"),
};

static const ag_kind rival_kinds[] = {{"rival", AG_FIELDS(Rival, x, y, gap, team, friends),
                                       "rivals", create_rival, .rule = &retreat,
                                       .space = AG_CONTINUOUS}};

AG_MODEL(rivals) = {
    .name = "rivals",
    .help = "Teams that retreat from each other",
    .steps = 30,
    .parameters = AG_TABLE(rival_parameters),
    .kinds = AG_TABLE(rival_kinds),
    .facilitator = {.create = create_arena},
};
