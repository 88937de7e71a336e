/* Reynolds's boids on a torus.
 *
 * A boid's neighbours are the other boids within `perception_radius`. In each step it adds three
 * weighted forces to its velocity, limits its speed to `max_speed`, and moves:
 *
 *     separation  the sum of the unit vectors away from each neighbour within `avoid_radius`
 *     alignment   the unit vector from its own velocity towards the neighbours' mean velocity
 *     cohesion    the unit vector towards the neighbours' centre of mass
 *
 * The update is a pair rule, which the library runs on every vector lane and core. */
#include <agency/agency.h>

typedef struct {
    int32_t boids;
    float width, height, max_speed, perception_radius, avoid_radius;
    float separation, alignment, cohesion;
    int32_t update; /* AG_LOCKSTEP or AG_IN_TURN. */
} Settings;

typedef struct {
    float x, y, vx, vy;
} Boid;

/* The pair rule's accumulator. Alignment and cohesion use only the direction of a mean, so their
 * sums are never divided by the neighbour count. */
typedef struct {
    float avoid_radius, own_vx, own_vy; /* Inputs of accumulate_neighbour. */
    float away_x, away_y;               /* Unit vectors away from the close neighbours. */
    float dx, dy;                       /* Displacements to the neighbours. */
    float dvx, dvy;                     /* Their velocities relative to this boid's. */
} NeighbourSums;

enum { BOID };                     /* Kinds. */
enum { FLY_PHASE };                /* The default phase. */
enum { POLARIZATION, MEAN_SPEED }; /* Metrics. */

/* Bounds a supplied velocity component, so that sums of velocities and their squares are finite. */
static constexpr double MAX_VELOCITY = 1e10;

static NeighbourSums init_sums(const Boid *me, const Settings *settings) {
    return (NeighbourSums){
        .avoid_radius = settings->avoid_radius, .own_vx = me->vx, .own_vy = me->vy};
}

/* (dx, dy) is the shortest displacement to `other` on the torus. */
static void accumulate_neighbour(NeighbourSums *sums, const Boid *other, float dx, float dy) {
    float distance_squared = dx * dx + dy * dy;
    if (distance_squared > 0 && distance_squared < sums->avoid_radius * sums->avoid_radius) {
        float inverse_distance = 1 / sqrtf(distance_squared);
        sums->away_x -= dx * inverse_distance;
        sums->away_y -= dy * inverse_distance;
    }
    sums->dx += dx;
    sums->dy += dy;
    sums->dvx += other->vx - sums->own_vx;
    sums->dvy += other->vy - sums->own_vy;
}

/* Adds `weight` times the unit vector along (x, y) to the velocity. A zero vector adds nothing. */
static void add_weighted_direction(Boid *me, float weight, float x, float y) {
    float length = sqrtf(x * x + y * y);
    float scale = length > 0 ? weight / length : 0;
    me->vx += x * scale;
    me->vy += y * scale;
}

static void limit_speed(Boid *me, float max_speed) {
    float speed = sqrtf(me->vx * me->vx + me->vy * me->vy);
    float scale = speed > max_speed ? max_speed / speed : 1;
    me->vx *= scale;
    me->vy *= scale;
}

static void update_boid(ag_agent *self, const NeighbourSums *sums) {
    const Settings *settings = ag_parameters(self);
    Boid *me = ag_state(self);
    add_weighted_direction(me, settings->alignment, sums->dvx, sums->dvy);
    add_weighted_direction(me, settings->cohesion, sums->dx, sums->dy);
    me->vx += settings->separation * sums->away_x;
    me->vy += settings->separation * sums->away_y;
    limit_speed(me, settings->max_speed);

    /* The library wraps the position around the torus. */
    me->x += me->vx;
    me->y += me->vy;
}

AG_PAIR_RULE(boid_rule, Boid, init_sums, accumulate_neighbour, update_boid, NeighbourSums,
             avoid_radius, own_vx, own_vy, away_x, away_y, dx, dy, dvx, dvy);

/* Uniform in [-1, 1). A float holds 24 random bits exactly, so the result never rounds up to 1. */
static float sample_velocity_component(ag_agent *self) {
    return ag_random_below(self, 1 << 24) * 0x1p-23F - 1;
}

static void create_boid(ag_agent *self) {
    Boid *me = ag_state(self);
    ag_move_anywhere(self);
    me->vx = sample_velocity_component(self);
    me->vy = sample_velocity_component(self);
}

/* Runs instead of create_boid on each boid that the user supplies, as with --agents-in. */
static void validate_boid(ag_agent *self) {
    const Boid *me = ag_state(self);
    if (fabsf(me->vx) > MAX_VELOCITY || fabsf(me->vy) > MAX_VELOCITY)
        ag_fail(self, "vx (%g) and vy (%g) must be within 1e10 of 0", me->vx, me->vy);
}

static void create_world(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    /* The default world grows with the flock, which keeps the density constant. */
    float default_side = 1000 * sqrt(fmax(settings->boids / 1500.0, 1));
    ag_world_create(self, (ag_world){
                              .width = settings->width > 0 ? settings->width : default_side,
                              .height = settings->height > 0 ? settings->height : default_side,
                              .wrap = true,
                              .radius = settings->perception_radius,
                          });
    ag_phase_set_order(self, FLY_PHASE, settings->update);
}

static void compute_metrics(ag_facilitator *facilitator, double *metrics) {
    ag_agents agents = ag_facilitator_agents(facilitator, BOID);
    const Boid *boids = agents.states;
    double heading_x = 0, heading_y = 0, speed_sum = 0;
    for (size_t i = 0; i < agents.count; i++) {
        double vx = boids[i].vx, vy = boids[i].vy;
        double speed = sqrt(vx * vx + vy * vy);
        double inverse_speed = speed > 0 ? 1 / speed : 0;
        heading_x += vx * inverse_speed;
        heading_y += vy * inverse_speed;
        speed_sum += speed;
    }
    /* An empty flock gives NaN, which means "no value". */
    metrics[POLARIZATION] = sqrt(heading_x * heading_x + heading_y * heading_y) / agents.count;
    metrics[MEAN_SPEED] = speed_sum / agents.count;
}

static const char *const update_names[] = {
    [AG_LOCKSTEP] = "lockstep", [AG_IN_TURN] = "in_turn", nullptr};

/* Each row gives the member, its default, its minimum and maximum, and its help. */
static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, boids, "1500", 0, AG_MAX_AGENTS, "The number of boids"),
    AG_PARAMETER(Settings, width, "0", 0, 1e9, "World width; 0 fits 1,500 boids per 1000 x 1000"),
    AG_PARAMETER(Settings, height, "0", 0, 1e9, "World height; 0 chooses it as for width"),
    AG_PARAMETER(Settings, max_speed, "4", 0, 1e9, "The maximum distance moved in a step"),
    AG_PARAMETER(Settings, perception_radius, "50", 0, 1e9, "Closer boids are neighbours"),
    AG_PARAMETER(Settings, avoid_radius, "20", 0, 1e9, "Closer neighbours repel"),
    AG_PARAMETER(Settings, separation, "0.15", 0, 1e6, "The weight of avoiding close neighbours",
                 .live = true, .slider_most = 2),
    AG_PARAMETER(Settings, alignment, "0.5", 0, 1e6, "The weight of matching their velocity",
                 .live = true, .slider_most = 2),
    AG_PARAMETER(Settings, cohesion, "0.2", 0, 1e6, "The weight of approaching their centre",
                 .live = true, .slider_most = 2),
    AG_PARAMETER(Settings, update, "lockstep", .field.choices = update_names,
                 .help = "Update all boids simultaneously, or sequentially in id order"),
};

static const ag_kind kinds[] = {
    [BOID] = {.name = "boid",
              .state = AG_FIELDS(Boid, x, y, vx, vy),
              .count = "boids",
              .create = create_boid,
              .admit = validate_boid,
              .rule = &boid_rule,
              .space = AG_CONTINUOUS,
              .look = {.heading_x = "vx", .heading_y = "vy", .size = 10}},
};

static const ag_metric metrics[] = {
    [POLARIZATION] = {"polarization",
                      "The length of the mean unit velocity: 1 when all headings are equal"},
    [MEAN_SPEED] = {"mean_speed", "The mean distance moved in a step"},
};

AG_MODEL(boids) = {
    .name = "boids",
    .help = "A flock that emerges from separation, alignment and cohesion",
    .steps = 1000,
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .metrics = AG_TABLE(metrics),
    .facilitator = {.create = create_world},
    .measure = compute_metrics,
};
