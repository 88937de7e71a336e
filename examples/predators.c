/* Birds flock and flee from hawks, and each hawk chases the birds nearest to it. */
#include <agency/agency.h>

// clang-format off
typedef struct { int32_t birds, hawks; float flock_radius, alarm_radius, hawk_speed; } Settings;
typedef struct { float x, y, vx, vy; } Animal;
typedef struct { float x, y; } Steering; /* The sum of the forces on a bird. */

enum { BIRD, HAWK }; /* Kinds. */
enum { CATCHES };    /* Metrics. */

/* Adds (x, y) to the velocity, scales that to `speed`, and moves. */
static void steer_animal(Animal *me, float x, float y, float speed) {
    float vx = me->vx + x, vy = me->vy + y, length = sqrtf(vx * vx + vy * vy);
    float scale = length > 0 ? speed / length : 0;
    *me = (Animal){me->x + vx * scale, me->y + vy * scale, vx * scale, vy * scale};
}

static Steering init_steering(const Animal *me, const Settings *settings) { return (Steering){}; }
static double get_flock_radius(const Settings *settings) { return settings->flock_radius; }
static double get_alarm_radius(const Settings *settings) { return settings->alarm_radius; }

/* A bird aligns with another, and is attracted to it unless they are close. */
static void follow_bird(Steering *sum, const Animal *bird, float dx, float dy) {
    float attraction = 0.004F - 0.1F / (dx * dx + dy * dy + 0.1F);
    sum->x += 0.04F * bird->vx + attraction * dx;
    sum->y += 0.04F * bird->vy + attraction * dy;
}

static void avoid_hawk(Steering *sum, const Animal *hawk, float dx, float dy) {
    float repulsion = 6 / (dx * dx + dy * dy + 1);
    sum->x -= repulsion * dx;
    sum->y -= repulsion * dy;
}

static void update_bird(ag_agent *self, const Steering *sum) {
    steer_animal(ag_state(self), sum->x, sum->y, 1);
}

AG_PAIR_RULE(bird_rule, Animal, init_steering,
             AG_NEIGHBOUR_KINDS((BIRD, Animal, get_flock_radius, follow_bird),
                                (HAWK, Animal, get_alarm_radius, avoid_hawk)),
             update_bird, Steering, x, y);

static void update_hawk(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    ag_neighbours prey = ag_nearby_nearest(self, BIRD, INFINITY, 3);
    float x = 0, y = 0;
    for (size_t i = 0; i < prey.count; i++) {
        const ag_neighbour *bird = &prey.items[i];
        double distance = sqrt(bird->dx * bird->dx + bird->dy * bird->dy);
        if (i == 0 && distance < 1) {
            ag_kill(self, bird->id);
            ag_tally(self, CATCHES, 1);
        }
        x += bird->dx / (distance + 1) / 16;
        y += bird->dy / (distance + 1) / 16;
    }
    steer_animal(ag_state(self), x, y, settings->hawk_speed);
}

static void create_animal(ag_agent *self) {
    ag_move_anywhere(self);
    float x = ag_random_between(self, -1, 1), y = ag_random_between(self, -1, 1);
    steer_animal(ag_state(self), x, y, 1);
}

static void create_world(ag_agent *self) {
    double radius = get_flock_radius(ag_parameters(self));
    ag_world_create(self, (ag_world){.width = 300, .height = 200, .wrap = true, .radius = radius});
}

static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, birds, "3000", 0, 1e7, "The number of birds"),
    AG_PARAMETER(Settings, hawks, "6", 0, 1e7, "The number of hawks"),
    AG_PARAMETER(Settings, flock_radius, "7", 0, 100, "A bird follows closer birds"),
    AG_PARAMETER(Settings, alarm_radius, "18", 0, 100, "A bird flees from closer hawks"),
    AG_PARAMETER(Settings, hawk_speed, "1.3", 0, 10, "In multiples of a bird's speed"),
};
static const ag_kind kinds[] = {
    [BIRD] = {"bird", AG_FIELDS(Animal, x, y, vx, vy), "birds", create_animal, .rule = &bird_rule,
              .space = AG_CONTINUOUS, .look = {"vx", "vy", .tint = "#3b82c4", .size = 2.5}},
    [HAWK] = {"hawk", AG_FIELDS(Animal, x, y, vx, vy), "hawks", create_animal,
              .update = update_hawk, .space = AG_CONTINUOUS,
              .look = {"vx", "vy", .tint = "#d9482b", .size = 8}},
};
/* The hawks act in turn, so that two never catch the same bird. */
static const ag_phase phases[] = {{"flock", AG_LOCKSTEP, AG_KIND(BIRD)},
                                  {"hunt", AG_SHUFFLED, AG_KIND(HAWK)}};
static const ag_metric metrics[] = {[CATCHES] = {"catches", "The birds caught so far"}};

AG_MODEL(predators) = {
    .name = "predators", .steps = 300, .facilitator = {.create = create_world},
    .parameters = AG_TABLE(parameters), .kinds = AG_TABLE(kinds),
    .phases = AG_TABLE(phases), .metrics = AG_TABLE(metrics),
};
// clang-format on
