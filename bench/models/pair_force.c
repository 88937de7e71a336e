/* Pair rules whose forces are different functions of the distance, to show what each costs. The
 * particles do not move, so every function is evaluated for the same pairs. */
#include <agency/agency.h>

typedef struct {
    int32_t linear_count, sin_count, sinf_count, cosf_count;
    int32_t expf_count, logf_count, powf_count, atan2f_count;
} Settings;

typedef struct {
    float x, y, force;
} Particle;

typedef struct {
    float x, y;
} Force;

static Force init_force(const Particle *me, const Settings *settings) { return (Force){0, 0}; }

static void store_force(ag_agent *self, const Force *force) {
    ((Particle *)ag_state(self))->force += sqrtf(force->x * force->x + force->y * force->y);
}

#define DEFINE_RULE(name, magnitude)                                                               \
    static void accumulate_##name(Force *force, const Particle *other, float dx, float dy) {       \
        float distance = sqrtf(dx * dx + dy * dy) + 1e-6F;                                         \
        float scale = (magnitude) / distance;                                                      \
        force->x += scale * dx;                                                                    \
        force->y += scale * dy;                                                                    \
    }                                                                                              \
    AG_PAIR_RULE(name##_rule, Particle, init_force, accumulate_##name, store_force, Force, x, y)

DEFINE_RULE(linear, 2 - distance);
DEFINE_RULE(sin, (float)ag_math_sin(-3.141F * distance));
DEFINE_RULE(sinf, ag_math_sinf(-3.141F * distance));
DEFINE_RULE(cosf, ag_math_cosf(-3.141F * distance));
DEFINE_RULE(expf, ag_math_expf(-distance));
DEFINE_RULE(logf, ag_math_logf(distance));
DEFINE_RULE(powf, ag_math_powf(distance, 1.5F));
DEFINE_RULE(atan2f, ag_math_atan2f(dy, dx));

static void create_particle(ag_agent *self) { ag_move_anywhere(self); }

/* About 33 neighbours for each particle at a population of 50,000. */
static void create_world(ag_agent *self) { ag_world_create(self, (ag_world){138, 138, true, 2}); }

#define PARAMETER(name) AG_PARAMETER(Settings, name##_count, "0", 0, AG_MAX_AGENTS, #name)
#define KIND(name)                                                                                 \
    {#name,                                                                                        \
     AG_FIELDS(Particle, x, y, force),                                                             \
     #name "_count",                                                                               \
     create_particle,                                                                              \
     .rule = &name##_rule,                                                                         \
     .space = AG_CONTINUOUS}

static const ag_parameter parameters[] = {PARAMETER(linear), PARAMETER(sin),   PARAMETER(sinf),
                                          PARAMETER(cosf),   PARAMETER(expf),  PARAMETER(logf),
                                          PARAMETER(powf),   PARAMETER(atan2f)};
static const ag_kind kinds[] = {KIND(linear), KIND(sin),  KIND(sinf), KIND(cosf),
                                KIND(expf),   KIND(logf), KIND(powf), KIND(atan2f)};

AG_MODEL(pair_force) = {
    .name = "pair_force",
    .help = "Stationary particles, with one kind for each force law",
    .steps = 10,
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .facilitator = {.create = create_world},
};
