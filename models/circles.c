/* FLAME GPU's benchmark of particles in a cube with walls.
 *
 * Each neighbour at a distance d within `radius` exerts a force of repulsion * sin(-2 pi d /
 * radius) towards itself, so it repels in the inner half of the radius and attracts in the outer
 * half. A particle moves by the mean of those forces. */
#include <agency/agency.h>

typedef struct {
    int32_t circles;
    float width, radius, repulsion;
} Settings;

typedef struct {
    float x, y, z;
    float drift; /* The length of the last move, before a wall stopped it. */
} Particle;

typedef struct {
    float wavenumber; /* An input of accumulate_force, in half turns per unit of distance. */
    float x, y, z;    /* The sum of the forces, in units of `repulsion`. */
    int32_t count;
} ForceSums;

enum { PARTICLE };   /* Kinds. */
enum { MEAN_DRIFT }; /* Metrics. */

/* The benchmark defines pi to four digits. */
static ForceSums init_sums(const Particle *me, const Settings *settings) {
    return (ForceSums){.wavenumber = (float)(-2 * 3.141 / AG_PI) / settings->radius};
}

static void accumulate_force(ForceSums *sums, const Particle *other, float dx, float dy, float dz) {
    float distance = sqrtf(dx * dx + dy * dy + dz * dz);
    if (distance > 0) {
        float scale = ag_math_sinpif(sums->wavenumber * distance) / distance;
        sums->x += scale * dx;
        sums->y += scale * dy;
        sums->z += scale * dz;
        sums->count++;
    }
}

static void move_particle(ag_agent *self, const ForceSums *sums) {
    const Settings *settings = ag_parameters(self);
    Particle *me = ag_state(self);
    float scale = sums->count ? settings->repulsion / (float)sums->count : 0;
    float dx = scale * sums->x, dy = scale * sums->y, dz = scale * sums->z;
    me->drift = sqrtf(dx * dx + dy * dy + dz * dz);

    /* The library clamps the position at the walls. */
    me->x += dx;
    me->y += dy;
    me->z += dz;
}

AG_PAIR_RULE_3D(particle_rule, Particle, init_sums, accumulate_force, move_particle, ForceSums,
                wavenumber, x, y, z, count);

static void create_particle(ag_agent *self) { ag_move_anywhere(self); }

/* Rounds down, and is at least 1. */
static int64_t compute_cube_root(int64_t number) {
    int64_t root = 1;
    while ((root + 1) * (root + 1) * (root + 1) <= number) root++;
    return root;
}

static void create_world(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    float side =
        settings->width > 0 ? settings->width : (float)compute_cube_root(settings->circles);
    ag_world_create(
        self, (ag_world){.width = side, .height = side, .depth = side, .radius = settings->radius});
}

static void compute_metrics(ag_facilitator *facilitator, double *metrics) {
    ag_agents agents = ag_facilitator_agents(facilitator, PARTICLE);
    const Particle *particles = agents.states;
    double drift_sum = 0;
    for (size_t i = 0; i < agents.count; i++) drift_sum += particles[i].drift;
    metrics[MEAN_DRIFT] = drift_sum / agents.count;
}

static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, circles, "16384", 0, AG_MAX_AGENTS, "The number of particles"),
    AG_PARAMETER(Settings, width, "0", 0, 1e9,
                 "The cube's side; 0 gives the cube root of circles, rounded down"),
    AG_PARAMETER(Settings, radius, "2", 0, 1e9, "Closer particles are neighbours"),
    AG_PARAMETER(Settings, repulsion, "0.05", 0, 1e6, "The largest force", .live = true,
                 .slider_most = 0.5),
};

static const ag_kind kinds[] = {
    [PARTICLE] = {.name = "particle",
                  .state = AG_FIELDS(Particle, x, y, z, drift),
                  .count = "circles",
                  .create = create_particle,
                  .rule = &particle_rule,
                  .space = AG_CONTINUOUS,
                  .look = {.colour = "z"}},
};

static const ag_metric metrics[] = {
    [MEAN_DRIFT] = {"mean_drift", "The mean length of the last step's moves"},
};

AG_MODEL(circles) = {
    .name = "circles",
    .help = "Particles in three dimensions that gather into spheres",
    .steps = 200,
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .metrics = AG_TABLE(metrics),
    .facilitator = {.create = create_world},
    .measure = compute_metrics,
};
