/* Particles that sum forces from either their own kind or a second kind of the same density. */
#include <agency/agency.h>

typedef struct {
    int32_t own_count, across_count, source_count;
    float width;
} Settings;

typedef struct {
    float x, y, force_x, force_y;
} Particle;

typedef struct {
    float x, y;
} Force;

enum { OWN, ACROSS, SOURCE };

static double get_radius(const Settings *settings) { return 50; }

static Force init_force(const Particle *me, const Settings *settings) { return (Force){}; }

static void add_force(Force *force, const Particle *other, float dx, float dy) {
    float scale = 1 / sqrtf(dx * dx + dy * dy + 1);
    force->x += scale * dx;
    force->y += scale * dy;
}

static void store_force(ag_agent *self, const Force *force) {
    Particle *me = ag_state(self);
    *me = (Particle){me->x, me->y, force->x, force->y};
}

AG_PAIR_RULE(own_rule, Particle, init_force, add_force, store_force, Force, x, y);
AG_PAIR_RULE(across_rule, Particle, init_force,
             AG_NEIGHBOUR_KINDS((SOURCE, Particle, get_radius, add_force)), store_force, Force, x,
             y);

static void create_particle(ag_agent *self) { ag_move_anywhere(self); }

static void create_world(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    ag_world_create(self, (ag_world){settings->width, settings->width, true, get_radius(settings)});
}

static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, own_count, "0", 0, 1e9, "Particles that visit their own kind"),
    AG_PARAMETER(Settings, across_count, "0", 0, 1e9, "Particles that visit the sources"),
    AG_PARAMETER(Settings, source_count, "100000", 0, 1e9, "Particles with no update"),
    AG_PARAMETER(Settings, width, "8165", 1, 1e9, "The world's side"),
};

#define KIND(name, ...)                                                                            \
    {#name,                                                                                        \
     AG_FIELDS(Particle, x, y, force_x, force_y),                                                  \
     #name "_count",                                                                               \
     create_particle,                                                                              \
     .space = AG_CONTINUOUS,                                                                       \
     __VA_ARGS__}
static const ag_kind kinds[] = {[OWN] = KIND(own, .rule = &own_rule),
                                [ACROSS] = KIND(across, .rule = &across_rule),
                                [SOURCE] = KIND(source)};

AG_MODEL(two_kinds) = {
    .name = "two_kinds",
    .steps = 100,
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .facilitator = {.create = create_world},
};
