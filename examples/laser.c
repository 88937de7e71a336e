/* A host program that extends the Ultra Dome with a new weapon, and a skin that halves its strikes.
 * Link it with the library agency_models. */
#include <agency/agency.h>
#include <agency/ultradome.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const ag_model ag_model_ultradome;

/* On entry, the strike's strength is the attacker's health. */
static void fire_laser(ag_agent *self, void *data, void *subject) {
    ag_strike *strike = subject;
    *strike =
        (ag_strike){.type = "light", .description = "a beam", .strength = strike->strength * 0.25};
}

static void reflect_light(ag_agent *self, void *data, void *subject) {
    ag_strike *strike = subject;
    if (strcmp(strike->type, "light") == 0) strike->strength *= 0.5;
}

static const ag_behaviour laser = {
    .name = "laser", .group = AG_WEAPONS, .run = fire_laser, .help = "a ruby rod"};
static const ag_behaviour mirror = {.name = "mirror", .group = AG_SKINS, .run = reflect_light};

static bool print_log_line(void *context, ag_time time, ag_id agent, const char *line) {
    return puts(line) >= 0;
}

/* Behaviours are registered before set-up, which is when the dome stocks its inventory. */
static bool run_fight(ag_facilitator *dome, int64_t seed, ag_error *error) {
    ag_facilitator_set_sinks(dome, (ag_sinks){.log = print_log_line});
    return ag_behaviour_register(dome, &laser, error) == AG_OK &&
           ag_behaviour_register(dome, &mirror, error) == AG_OK &&
           ag_facilitator_set_up(dome, seed, error) == AG_OK &&
           ag_facilitator_run(dome, (ag_run){}, error) == AG_OK;
}

int main(void) {
    ag_error error;
    ag_facilitator *dome = ag_facilitator_create(&ag_model_ultradome, &error);
    bool succeeded = dome && run_fight(dome, 1, &error);
    if (!succeeded) fprintf(stderr, "%s\n", error.message);
    ag_facilitator_destroy(dome);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
