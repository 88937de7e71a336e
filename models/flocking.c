/* The Flocking model of the ABM Framework Comparison: birds fly one unit a step on a torus.
 *
 * A bird's neighbours are the other birds within `vision`. It adds three means over its neighbours
 * to its velocity, and then normalises it:
 *
 *     cohere    the displacement to each neighbour
 *     separate  the opposite of that displacement, for a neighbour within `separation`
 *     match     each neighbour's velocity
 */
#include <agency/agency.h>

typedef struct {
    int32_t birds;
    double width, vision, cohere, separate, match, separation;
    int32_t update; /* AG_LOCKSTEP or AG_IN_TURN. */
} Settings;

typedef struct {
    double x, y, vx, vy;
} Bird;

/* The pair rule's accumulator. */
typedef struct {
    double separation; /* Input of accumulate_neighbour. */
    double count;
    double dx, dy;             /* Displacements to the neighbours. */
    double close_dx, close_dy; /* Displacements to the neighbours within `separation`. */
    double vx, vy;             /* The neighbours' velocities. */
} NeighbourSums;

enum { BIRD };       /* Kinds. */
enum { FLY_PHASE };  /* The default phase. */
enum { NEIGHBOURS }; /* Metrics. */

/* Bounds a supplied velocity component, so that sums of velocities and their squares are finite. */
static constexpr double MAX_VELOCITY = 1e10;

static NeighbourSums init_sums(const Bird *me, const Settings *settings) {
    return (NeighbourSums){.separation = settings->separation};
}

static void accumulate_neighbour(NeighbourSums *sums, const Bird *other, double dx, double dy) {
    sums->count++;
    sums->dx += dx;
    sums->dy += dy;
    sums->vx += other->vx;
    sums->vy += other->vy;

    /* A factor of 0 or 1 avoids an unpredictable branch in sequential updates. */
    double is_close = dx * dx + dy * dy < sums->separation * sums->separation;
    sums->close_dx += is_close * dx;
    sums->close_dy += is_close * dy;
}

static void update_bird(ag_agent *self, const NeighbourSums *sums) {
    const Settings *settings = ag_parameters(self);
    Bird *me = ag_state(self);
    double force_x = settings->cohere * sums->dx - settings->separate * sums->close_dx;
    double force_y = settings->cohere * sums->dy - settings->separate * sums->close_dy;
    double divisor = sums->count > 1 ? sums->count : 1;
    me->vx += (force_x + settings->match * sums->vx) / divisor;
    me->vy += (force_y + settings->match * sums->vy) / divisor;

    double speed = sqrt(me->vx * me->vx + me->vy * me->vy);
    if (speed > 0) {
        me->vx /= speed;
        me->vy /= speed;
    }
    me->x += me->vx;
    me->y += me->vy;
    ag_tally(self, NEIGHBOURS, (int64_t)sums->count);
}

AG_PAIR_RULE(bird_rule, Bird, init_sums, accumulate_neighbour, update_bird, NeighbourSums,
             separation, count, dx, dy, close_dx, close_dy, vx, vy);

static void create_bird(ag_agent *self) {
    Bird *me = ag_state(self);
    ag_move_anywhere(self);
    me->vx = ag_random_between(self, -1, 1);
    me->vy = ag_random_between(self, -1, 1);
}

/* Runs instead of create_bird on each bird that the user supplies. */
static void validate_bird(ag_agent *self) {
    const Bird *me = ag_state(self);
    if (fabs(me->vx) > MAX_VELOCITY || fabs(me->vy) > MAX_VELOCITY)
        ag_fail(self, "vx (%g) and vy (%g) must be within 1e10 of 0", me->vx, me->vy);
}

static void create_world(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    ag_world_create(self, (ag_world){.width = settings->width,
                                     .height = settings->width,
                                     .wrap = true,
                                     .radius = settings->vision});
    /* The comparison specifies a random order for sequential updates. */
    ag_order order = settings->update == AG_LOCKSTEP ? AG_LOCKSTEP : AG_SHUFFLED;
    ag_phase_set_order(self, FLY_PHASE, order);
}

/* On entry, a metric holds the tally with the same index. */
static void compute_metrics(ag_facilitator *facilitator, double *metrics) {
    metrics[NEIGHBOURS] /= (double)ag_facilitator_progress(facilitator).updates;
}

static const char *const update_names[] = {
    [AG_LOCKSTEP] = "lockstep", [AG_IN_TURN] = "in_turn", nullptr};

static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, birds, "200", 0, AG_MAX_AGENTS, "The number of birds"),
    AG_PARAMETER(Settings, width, "100", 1, 1e12, "The side of the square world"),
    AG_PARAMETER(Settings, vision, "5", 0, 1e12, "Closer birds are neighbours"),
    AG_PARAMETER(Settings, cohere, "0.03", 0, 1e6, "The weight of approaching neighbours",
                 .live = true, .slider_most = 0.2),
    AG_PARAMETER(Settings, separate, "0.015", 0, 1e6, "The weight of avoiding close neighbours",
                 .live = true, .slider_most = 0.2),
    AG_PARAMETER(Settings, match, "0.05", 0, 1e6, "The weight of the neighbours' velocities",
                 .live = true, .slider_most = 0.2),
    AG_PARAMETER(Settings, separation, "1", 0, 1e12, "Closer neighbours repel", .live = true,
                 .slider_most = 5),
    AG_PARAMETER(Settings, update, "in_turn", .field.choices = update_names,
                 .help = "Update all birds simultaneously, or sequentially in random order"),
};

static const ag_kind kinds[] = {
    [BIRD] = {.name = "bird",
              .state = AG_FIELDS(Bird, x, y, vx, vy),
              .count = "birds",
              .create = create_bird,
              .admit = validate_bird,
              .rule = &bird_rule,
              .space = AG_CONTINUOUS,
              .look = {.heading_x = "vx", .heading_y = "vy", .size = 1.5}},
};

static const ag_metric metrics[] = {
    [NEIGHBOURS] = {"neighbours", "The mean neighbour count over all updates so far"},
};

AG_MODEL(flocking) = {
    .name = "flocking",
    .help = "Birds that cohere, separate and match headings, from the ABM Framework Comparison",
    .steps = 100,
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .metrics = AG_TABLE(metrics),
    .facilitator = {.create = create_world},
    .measure = compute_metrics,
};
