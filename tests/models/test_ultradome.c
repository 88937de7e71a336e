/* The Ultra Dome's rules, the conservation of its items, and registered weapons and skins. */
#include "models/model_fixture.h"

#include <agency/ultradome.h>
#include <stdio.h>
#include <string.h>

extern const ag_model ag_model_ultradome;

static const char *get_type_name(const ag_message *message) {
    return ag_model_ultradome.messages.items[message->type].name;
}

/* The items delivered according to the trace, independently of the dome's inventory. */
typedef struct {
    int weapons, skins;
    bool weapon_given[128], skin_given[128];
    double medicine;
} Deliveries;

static bool record_delivery(void *context, ag_time time, const ag_message *message,
                            bool delivered) {
    Deliveries *deliveries = context;
    bool weapon = strcmp(get_type_name(message), "weapon") == 0,
         skin = strcmp(get_type_name(message), "skin") == 0;
    if (delivered && (weapon || skin)) {
        bool *given = &(weapon ? deliveries->weapon_given
                               : deliveries->skin_given)[*(const uint32_t *)ag_content(message)];
        assert_false(*given);
        *given = true;
        deliveries->weapons += weapon;
        deliveries->skins += skin;
    }
    if (delivered && strcmp(get_type_name(message), "medicine") == 0)
        deliveries->medicine += *(const double *)ag_content(message);
    return true;
}

static bool check_health(void *context, ag_facilitator *dome) {
    for (size_t i = 0; i < ag_facilitator_progress(dome).agents; i++) {
        double health = model_fixture_get_field(dome, i, "health");
        assert_true(health > 0 && health <= 100);
    }
    return true;
}

static void assert_final_state(ag_facilitator *dome, int gladiators) {
    double winner = model_fixture_get_metric(dome, "winner");
    assert_int_equal(ag_facilitator_progress(dome).outcome, AG_EXTINCT);
    assert_true(model_fixture_get_metric(dome, "alive") == 0 && winner >= 0 &&
                winner <= gladiators);
    assert_int_equal(model_fixture_get_metric(dome, "deaths"), gladiators - (winner != 0));
    assert_int_equal(model_fixture_get_metric(dome, "weapons_left") +
                         model_fixture_get_metric(dome, "weapons_taken"),
                     2 * gladiators);
    assert_int_equal(model_fixture_get_metric(dome, "skins_left") +
                         model_fixture_get_metric(dome, "skins_taken"),
                     3 * gladiators);
    assert_true(model_fixture_get_metric(dome, "medicine_left") >= 0);
    assert_true(fabs(model_fixture_get_metric(dome, "medicine_left") +
                     model_fixture_get_metric(dome, "medicine_drunk") - 50 * gladiators) < 1e-9);
    if (model_fixture_get_metric(dome, "medicine_left") == 0)
        assert_true(model_fixture_get_metric(dome, "medicine_drunk") == 50 * gladiators);
    assert_int_equal(ag_facilitator_mail(dome).unread, 0);
}

/* Returns chi-squared for the winners' ids against a uniform distribution. */
static double compute_winner_chi_squared(int gladiators, int seeds) {
    char settings[32];
    snprintf(settings, sizeof settings, "gladiators=%d", gladiators);
    ag_facilitator *dome = model_fixture_create(&ag_model_ultradome, settings);
    double wins[32] = {}, chi_squared = 0;
    for (int seed = 1; seed <= seeds; seed++) {
        Deliveries deliveries = {};
        ag_facilitator_reset(dome);
        ag_facilitator_set_sinks(dome, (ag_sinks){&deliveries, .trace = record_delivery});
        ASSERT_SUCCEEDS(ag_facilitator_set_up(dome, seed, &error));
        ASSERT_SUCCEEDS(ag_facilitator_run(
            dome, (ag_run){.steps = 100000, .watch = seed <= 100 ? check_health : nullptr},
            &error));
        assert_final_state(dome, gladiators);
        assert_int_equal(deliveries.weapons, model_fixture_get_metric(dome, "weapons_taken"));
        assert_int_equal(deliveries.skins, model_fixture_get_metric(dome, "skins_taken"));
        assert_true(fabs(deliveries.medicine - model_fixture_get_metric(dome, "medicine_drunk")) <
                    1e-9);
        wins[(int)model_fixture_get_metric(dome, "winner")]++;
    }
    ag_facilitator_destroy(dome);
    for (int id = 1; id <= gladiators; id++) {
        double expected = (seeds - wins[0]) / gladiators;
        chi_squared += (wins[id] - expected) * (wins[id] - expected) / expected;
    }
    return chi_squared;
}

/* The limits are the 99.9% quantiles of chi-squared. */
static void every_fight_ends_fairly_with_its_items_accounted_for(void **state) {
    assert_true(compute_winner_chi_squared(0, 3) == 0);
    assert_true(compute_winner_chi_squared(1, 3) == 0);
    assert_true(compute_winner_chi_squared(2, 1000) < 10.83);
    assert_true(compute_winner_chi_squared(3, 1000) < 13.82);
    assert_true(compute_winner_chi_squared(20, 1000) < 43.82);
}

static void the_last_two_may_kill_each_other(void **state) {
    ag_facilitator *dome = model_fixture_create(
        &ag_model_ultradome, "gladiators=2 sword=2 medicine_luck=0 weapon_luck=0 skin_luck=0");
    model_fixture_run(dome, 1, 0);
    assert_final_state(dome, 2);
    assert_true(model_fixture_get_metric(dome, "winner") == 0 &&
                model_fixture_get_metric(dome, "strikes") == 2);
    ag_facilitator_destroy(dome);
}

static bool count_type(void *context, ag_time time, const ag_message *message, bool delivered) {
    ((int *)context)[message->type]++;
    return true;
}

static void actions_occur_with_the_configured_probabilities(void **state) {
    static const struct {
        const char *type;
        double fraction;
    } expected[] = {
        {"strike", 0.7}, {"want_medicine", 0.1}, {"want_weapon", 0.1}, {"want_skin", 0.1}};
    ag_facilitator *dome = model_fixture_create(&ag_model_ultradome, "gladiators=100 shield=1");
    int counts[16] = {};
    ag_facilitator_set_sinks(dome, (ag_sinks){counts, .trace = count_type});
    model_fixture_run(dome, 1, 1000);
    ag_names types = AG_NAMES(ag_model_ultradome.messages.items, ag_model_ultradome.messages.count);
    for (size_t i = 0; i < AG_COUNT(expected); i++)
        assert_true(fabs(counts[ag_name_find(types, expected[i].type, "", nullptr)] / 1e5 -
                         expected[i].fraction) < 0.005);
    assert_true(model_fixture_get_metric(dome, "weapons_left") == 0 &&
                model_fixture_get_metric(dome, "skins_left") == 0);
    ag_facilitator_destroy(dome);
}

static void fire_laser(ag_agent *self, void *data, void *subject) {
    ag_strike *strike = subject;
    *strike = (ag_strike){"light", "a beam", strike->strength * 0.25};
}

static void reflect_light(ag_agent *self, void *data, void *subject) {
    ag_strike *strike = subject;
    if (strcmp(strike->type, "light") == 0) strike->strength *= 0.5;
}

static const struct {
    const char *weapon, *skin, *type;
    double fraction, pass_fraction;
} weapons[] = {{"sword", "iron skin", "iron", 0.10, 0.8},
               {"wand", "magic skin", "magic", 0.12, 0.8},
               {"poison", "chemical skin", "chemical", 0.15, 0.8},
               {"flame thrower", "fire skin", "fire", 0.20, 0.8},
               {"laser", "mirror", "light", 0.25, 0.5}};

/* Counts the behaviours called `name` in a gladiator's weapon and shield. */
static int count_behaviours(ag_facilitator *dome, ag_id id, const char *name) {
    size_t count;
    const ag_attribute *attributes = ag_facilitator_attributes(dome, id, &count);
    int found = 0;
    for (size_t i = 0; i < count; i++) {
        const ag_member *members = attributes[i].members.items;
        for (size_t j = 0; j < attributes[i].members.count; j++)
            found += strcmp(ag_behaviour_at(dome, members[j].behaviour)->name, name) == 0;
    }
    return found;
}

static double get_health(ag_facilitator *dome, ag_id id) {
    const double *health = ag_facilitator_find(dome, id, nullptr);
    return health ? *health : 0;
}

/* The expected result of one step of a duel, computed from the state before the step. */
typedef struct {
    double health[3], damage[3]; /* By id. `damage` is that of a strike on the gladiator. */
    size_t weapon_index[3];
    int layers[3];
    int layered_strikes[AG_COUNT(weapons)];
} DuelPrediction;

static bool apply_message(void *context, ag_time time, const ag_message *message, bool delivered) {
    DuelPrediction *prediction = context;
    if (strcmp(get_type_name(message), "strike") == 0) {
        const ag_strike *strike = ag_content(message);
        assert_string_equal(strike->type, weapons[prediction->weapon_index[message->from]].type);
        prediction->health[message->to] =
            fmax(0, prediction->health[message->to] - prediction->damage[message->to]);
        prediction->layered_strikes[prediction->weapon_index[message->from]] +=
            prediction->layers[message->to] >= 2;
    } else if (delivered && strcmp(get_type_name(message), "medicine") == 0) {
        prediction->health[message->to] += *(const double *)ag_content(message);
    }
    return true;
}

static void predict_damage(ag_facilitator *dome, DuelPrediction *prediction, ag_id attacker,
                           ag_id victim) {
    size_t weapon_index =
        0; /* The sword, which a gladiator equips at the start of its first turn. */
    for (size_t i = 0; i < AG_COUNT(weapons); i++)
        weapon_index += i * (size_t)count_behaviours(dome, attacker, weapons[i].weapon);
    prediction->weapon_index[attacker] = weapon_index;
    prediction->health[victim] = get_health(dome, victim);
    prediction->layers[victim] = count_behaviours(dome, victim, weapons[weapon_index].skin);
    prediction->damage[victim] =
        get_health(dome, attacker) * weapons[weapon_index].fraction * 0.95 *
        pow(weapons[weapon_index].pass_fraction, prediction->layers[victim]);
}

static void damage_follows_the_rules_for_bundled_and_registered_items(void **state) {
    static const ag_behaviour laser = {"laser", AG_WEAPONS, .run = fire_laser,
                                       .help = "a ruby rod"};
    static const ag_behaviour mirror = {"mirror", AG_SKINS, .run = reflect_light};
    ag_facilitator *dome =
        model_fixture_create(&ag_model_ultradome, "gladiators=2 weapons=20 skins=10 skin_luck=30");
    ASSERT_SUCCEEDS(ag_behaviour_register(dome, &laser, &error));
    ASSERT_SUCCEEDS(ag_behaviour_register(dome, &mirror, &error));
    DuelPrediction prediction = {};
    ag_facilitator_set_sinks(dome, (ag_sinks){&prediction, .trace = apply_message});
    for (int seed = 0; seed < 30; seed++) {
        ag_facilitator_reset(dome);
        ASSERT_SUCCEEDS(ag_facilitator_set_up(dome, seed, &error));
        while (ag_facilitator_progress(dome).agents == 2) {
            predict_damage(dome, &prediction, 1, 2);
            predict_damage(dome, &prediction, 2, 1);
            ASSERT_SUCCEEDS(ag_facilitator_step(dome, 1, &error));
            for (ag_id id = 1; id <= 2; id++)
                assert_true(fabs(get_health(dome, id) - prediction.health[id]) < 1e-10);
        }
    }
    for (size_t i = 0; i < AG_COUNT(weapons); i++) assert_true(prediction.layered_strikes[i] > 0);
    ag_facilitator_destroy(dome);
}

static void all_engines_agree(void **state) {
    ag_facilitator *small = model_fixture_create(&ag_model_ultradome, "");
    assert_int_not_equal(model_fixture_assert_engines_agree(small, 1, 0),
                         model_fixture_assert_engines_agree(small, 2, 0));
    ag_facilitator_destroy(small);
    ag_facilitator *large =
        model_fixture_create(&ag_model_ultradome, "gladiators=5000 health=20 sword=0.5");
    model_fixture_assert_engines_agree(large, 1, 5);
    ag_facilitator_destroy(large);
}

static void asynchronous_runs_end_and_conserve_items(void **state) {
    static const ag_execution executions[] = {{AG_ENGINE_SEQUENTIAL},
                                              {AG_ENGINE_THREADS, AG_THREAD_PER_AGENT},
                                              {AG_ENGINE_TASKS, 2},
                                              {AG_ENGINE_FIBERS, 2}};
    static const int sizes[] = {0, 1, 2, 2, 2, 3, 3, 20};
    for (size_t i = 0; i < AG_COUNT(sizes); i++) {
        char settings[32];
        snprintf(settings, sizeof settings, "gladiators=%d", sizes[i]);
        ag_facilitator *dome = model_fixture_create(&ag_model_ultradome, settings);
        for (size_t mode = 0; mode < AG_COUNT(executions); mode++) {
            model_fixture_run_async(dome, executions[mode]);
            assert_final_state(dome, sizes[i]);
        }
        ag_facilitator_destroy(dome);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_fight_ends_fairly_with_its_items_accounted_for),
        cmocka_unit_test(the_last_two_may_kill_each_other),
        cmocka_unit_test(actions_occur_with_the_configured_probabilities),
        cmocka_unit_test(damage_follows_the_rules_for_bundled_and_registered_items),
        cmocka_unit_test(all_engines_agree),
        cmocka_unit_test(asynchronous_runs_end_and_conserve_items),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
