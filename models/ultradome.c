/* The Ultra Dome: gladiators fight until only one is alive.
 *
 * On each turn a gladiator either strikes a random opponent, or requests medicine, a weapon or a
 * skin from the dome, which is the facilitator. A strike's strength is a fraction of the attacker's
 * health. The defender's shield absorbs part of it, and each skin on the shield absorbs part of the
 * strikes of its own type.
 *
 * The model demonstrates pluggable behaviours. A weapon is a function that fills in a strike, and a
 * shield is a composition of functions that weaken one. Both are in the gladiator's parameter map.
 */
#include <agency/agency.h>
#include <agency/ultradome.h>

#include <inttypes.h>
#include <string.h>

typedef struct {
    int32_t gladiators, weapons, skins;
    double medicine, health;
    double sword, wand, poison, flame_thrower, shield, skin;
    int32_t medicine_luck, weapon_luck, skin_luck;
} Settings;

typedef struct {
    double health;
    bool waiting; /* A request to the dome has had no reply yet. */
} Gladiator;

/* A weapon or a skin. The dome's items have ids from 1, and the initial sword has id 0. */
typedef struct {
    uint32_t id;
    int32_t behaviour; /* Its index among the registered behaviours. */
} Item;

/* The facilitator's state: its inventory. */
typedef struct {
    ag_list weapons, skins; /* Stacks of Item. */
    double medicine;
} Dome;

/* Describes the equipped weapon in the parameter map. */
typedef struct {
    uint32_t id;
    char name[24], description[48];
} Label;

enum { GLADIATOR };                 /* Kinds. */
enum { LABEL, BARE_SHIELD, SWORD }; /* The behaviours that the code refers to by index. */

/* Message types. */
enum {
    STRIKE,
    /* Requests to the dome. */
    REQUEST_WEAPON,
    REQUEST_SKIN,
    REQUEST_MEDICINE,
    CLAIM_VICTORY,
    /* The dome's replies. */
    WEAPON,
    SKIN,
    MEDICINE,
    OUT_OF_STOCK,
    VICTORY,
};

/* Metrics. */
enum {
    ALIVE,
    DEATHS,
    WINNER,
    STRIKES,
    WEAPONS_LEFT,
    SKINS_LEFT,
    MEDICINE_LEFT,
    MEDICINE_DRUNK,
    WEAPONS_TAKEN,
    SKINS_TAKEN,
};

#define WEAPON_KEY ag_key_of("weapon")
#define SHIELD_KEY ag_key_of("shield")

static const Settings *get_settings(const ag_agent *self) { return ag_parameters(self); }

/* Weapons. On entry, the strike's strength is the attacker's health. */

static void swing_sword(ag_agent *self, void *data, void *subject) {
    ag_strike *strike = subject;
    *strike = (ag_strike){"iron", "a slash", strike->strength * get_settings(self)->sword};
}

static void wave_wand(ag_agent *self, void *data, void *subject) {
    ag_strike *strike = subject;
    *strike = (ag_strike){"magic", "a curse", strike->strength * get_settings(self)->wand};
}

static void throw_poison(ag_agent *self, void *data, void *subject) {
    ag_strike *strike = subject;
    *strike =
        (ag_strike){"chemical", "a splash of venom", strike->strength * get_settings(self)->poison};
}

static void throw_flame(ag_agent *self, void *data, void *subject) {
    ag_strike *strike = subject;
    *strike =
        (ag_strike){"fire", "a fireball", strike->strength * get_settings(self)->flame_thrower};
}

/* The shield and its skins. Each reduces the strength of an incoming strike. */

static void block_strike(ag_agent *self, void *data, void *subject) {
    ag_strike *strike = subject;
    strike->strength *= 1 - get_settings(self)->shield;
}

static void resist_type(ag_agent *self, ag_strike *strike, const char *type) {
    if (strcmp(strike->type, type) == 0) strike->strength *= 1 - get_settings(self)->skin;
}

static void resist_iron(ag_agent *self, void *data, void *strike) {
    resist_type(self, strike, "iron");
}

static void resist_magic(ag_agent *self, void *data, void *strike) {
    resist_type(self, strike, "magic");
}

static void resist_chemical(ag_agent *self, void *data, void *strike) {
    resist_type(self, strike, "chemical");
}

static void resist_fire(ag_agent *self, void *data, void *strike) {
    resist_type(self, strike, "fire");
}

static const ag_record label_record = AG_FIELDS(Label, id, name, description);

static const ag_behaviour behaviours[] = {
    [LABEL] = {"label", .data = &label_record},
    [BARE_SHIELD] = {"bare shield", .run = block_strike},
    [SWORD] = {"sword", .group = AG_WEAPONS, .run = swing_sword, .help = "a plain iron blade"},
    {"wand", .group = AG_WEAPONS, .run = wave_wand, .help = "a rod that hums with magic"},
    {"poison", .group = AG_WEAPONS, .run = throw_poison, .help = "a flask of green venom"},
    {"flame thrower", .group = AG_WEAPONS, .run = throw_flame,
     .help = "a tank of oil with a lit nozzle"},
    {"iron skin", .group = AG_SKINS, .run = resist_iron},
    {"magic skin", .group = AG_SKINS, .run = resist_magic},
    {"chemical skin", .group = AG_SKINS, .run = resist_chemical},
    {"fire skin", .group = AG_SKINS, .run = resist_fire},
};

/* The dome. */

static double compute_initial_medicine(const Settings *settings) {
    return settings->gladiators * settings->medicine;
}

static void push_item(ag_agent *self, ag_list *items, Item item) {
    *(Item *)ag_append(self, items, sizeof item) = item;
}

/* Samples `count` items from the behaviours in `group`, including any that the host registered. */
static void stock_items(ag_agent *self, ag_list *items, const char *group, int64_t count) {
    ag_list candidates = {};
    const ag_behaviour *behaviour;
    for (int32_t i = 0; (behaviour = ag_behaviour_at(ag_facilitator_of(self), i)); i++)
        if (behaviour->group && strcmp(behaviour->group, group) == 0)
            *(int32_t *)ag_append(self, &candidates, sizeof i) = i;

    /* Ids descend, so that item 1 is on top of the stack. */
    const int32_t *indices = candidates.items;
    for (int64_t id = count; id > 0 && candidates.count > 0; id--) {
        int32_t index = indices[ag_random_below(self, candidates.count)];
        push_item(self, items, (Item){.id = (uint32_t)id, .behaviour = index});
    }
    ag_list_free(&candidates);
}

static void create_dome(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Dome *dome = ag_state(self);
    int32_t luck_sum = settings->medicine_luck + settings->weapon_luck + settings->skin_luck;
    int64_t weapon_count = (int64_t)settings->gladiators * settings->weapons;
    int64_t skin_count = (int64_t)settings->gladiators * settings->skins;
    if (luck_sum > 99) {
        ag_fail(self, "medicine_luck, weapon_luck and skin_luck add up to %d; the maximum is 99",
                luck_sum);
    } else if (weapon_count + skin_count > AG_MAX_AGENTS) {
        ag_fail(self, "the dome holds at most %d weapons and skins, not %" PRId64, AG_MAX_AGENTS,
                weapon_count + skin_count);
    } else {
        stock_items(self, &dome->weapons, AG_WEAPONS, weapon_count);
        stock_items(self, &dome->skins, AG_SKINS, skin_count);
        dome->medicine = compute_initial_medicine(settings);
    }
}

static void dispense_item(ag_agent *self, const ag_message *request, ag_list *items,
                          int reply_type) {
    const Item *stack = items->items;
    if (items->count == 0)
        ag_reply(self, request, OUT_OF_STOCK, nullptr);
    else
        ag_reply(self, request, reply_type, &stack[--items->count]);
}

static void dispense_medicine(ag_agent *self, const ag_message *request, Dome *dome) {
    const double *requested = ag_content(request);
    double amount = fmin(*requested, dome->medicine);
    ag_reply(self, request, dome->medicine > 0 ? MEDICINE : OUT_OF_STOCK, &amount);
    dome->medicine -= amount;
}

static void handle_request(ag_agent *self, const ag_message *request) {
    Dome *dome = ag_state(self);
    switch (request->type) {
    case REQUEST_WEAPON: dispense_item(self, request, &dome->weapons, WEAPON); break;
    case REQUEST_SKIN: dispense_item(self, request, &dome->skins, SKIN); break;
    case REQUEST_MEDICINE: dispense_medicine(self, request, dome); break;
    case CLAIM_VICTORY: ag_reply(self, request, VICTORY, nullptr); break;
    default: break;
    }
}

/* Returns the content of a reply to the inventory if its receiver died before delivery. */
static void restock_undelivered(ag_agent *self, const ag_message *reply) {
    Dome *dome = ag_state(self);
    if (reply->type == WEAPON || reply->type == SKIN) {
        const Item *item = ag_content(reply);
        push_item(self, reply->type == WEAPON ? &dome->weapons : &dome->skins, *item);
    } else if (reply->type == MEDICINE) {
        const double *amount = ag_content(reply);
        dome->medicine += *amount;
    }
}

/* The gladiators. */

/* Replaces the current weapon. Returns the label stored in the parameter map. */
static const Label *equip_weapon(ag_agent *self, Item weapon) {
    const ag_behaviour *behaviour = ag_behaviour_at(ag_facilitator_of(self), weapon.behaviour);
    Label label = {.id = weapon.id};
    strncpy(label.name, behaviour->name, sizeof label.name - 1);
    if (behaviour->help) strncpy(label.description, behaviour->help, sizeof label.description - 1);
    ag_behaviour_set(self, WEAPON_KEY, LABEL, &label);
    ag_behaviour_compose(self, WEAPON_KEY, weapon.behaviour, nullptr);
    return ag_behaviour_data(self, WEAPON_KEY, 0);
}

static void create_gladiator(ag_agent *self) {
    Gladiator *me = ag_state(self);
    me->health = get_settings(self)->health;
}

static void admit_gladiator(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Gladiator *me = ag_state(self);
    if (me->health <= 0 || me->health > settings->health)
        ag_fail(self, "health must be above 0 and at most %g, not %g", settings->health,
                me->health);
    me->waiting = false; /* A request made in another run will get no reply. */
}

static void start_gladiator(ag_agent *self) {
    admit_gladiator(self); /* The host may have added or modified the agent since set-up. */
    equip_weapon(self, (Item){.id = 0, .behaviour = SWORD});
    ag_behaviour_set(self, SHIELD_KEY, BARE_SHIELD, nullptr);
}

static void send_request(ag_agent *self, int type, const void *content) {
    Gladiator *me = ag_state(self);
    me->waiting = true;
    ag_send(self, AG_FACILITATOR, type, content);
}

static void attack_opponent(ag_agent *self) {
    const Gladiator *me = ag_state(self);
    ag_id opponent = ag_random_partner(self);
    if (opponent == AG_NOBODY) return;
    ag_strike strike = {.strength = me->health};
    ag_behaviour_call(self, WEAPON_KEY, &strike);
    ag_send(self, opponent, STRIKE, &strike);
    ag_tally(self, STRIKES, 1);
}

/* A roll from 0 to 99 selects the action. A roll equal to `weapon_limit` always attacks, which is
 * why the three percentages add up to at most 99.
 *
 * The survivor claims victory by message, so that any strike in flight is delivered first. */
static void update_gladiator(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    const Gladiator *me = ag_state(self);
    if (me->waiting) return;
    int64_t roll = ag_random_below(self, 100);
    int64_t weapon_limit = settings->medicine_luck + settings->weapon_luck;
    if (ag_alive_count(self, GLADIATOR) == 1)
        send_request(self, CLAIM_VICTORY, nullptr);
    else if (roll < settings->medicine_luck)
        send_request(self, REQUEST_MEDICINE, &(double){settings->health - me->health});
    else if (roll < weapon_limit)
        send_request(self, REQUEST_WEAPON, nullptr);
    else if (roll > weapon_limit && roll <= weapon_limit + settings->skin_luck)
        send_request(self, REQUEST_SKIN, nullptr);
    else
        attack_opponent(self);
}

static void receive_strike(ag_agent *self, const ag_message *message) {
    Gladiator *me = ag_state(self);
    ag_strike strike = *(const ag_strike *)ag_content(message);
    ag_behaviour_call(self, SHIELD_KEY, &strike);
    me->health = fmax(me->health - fmax(strike.strength, 0), 0);
    ag_log(self, "Gladiator %" PRId64 " hits %" PRId64 " with %s (%s) for %.3g, leaving %.3g.",
           message->from, ag_self(self), strike.description, strike.type, strike.strength,
           me->health);
    if (me->health > 0) return;
    ag_log(self, "Gladiator %" PRId64 " dies.", ag_self(self));
    ag_tally(self, DEATHS, 1);
    ag_die(self);
}

static void receive_weapon(ag_agent *self, const Item *weapon) {
    const Label *label = equip_weapon(self, *weapon);
    ag_tally(self, WEAPONS_TAKEN, 1);
    ag_log(self, "Gladiator %" PRId64 " picks up %s %u, %s.", ag_self(self), label->name, label->id,
           label->description);
}

static void receive_skin(ag_agent *self, const Item *skin) {
    ag_behaviour_compose(self, SHIELD_KEY, skin->behaviour, nullptr);
    ag_tally(self, SKINS_TAKEN, 1);
    ag_log(self, "Gladiator %" PRId64 " stretches %s %u over his shield.", ag_self(self),
           ag_behaviour_at(ag_facilitator_of(self), skin->behaviour)->name, skin->id);
}

static void receive_medicine(ag_agent *self, const double *amount) {
    Gladiator *me = ag_state(self);
    me->health = fmin(me->health + *amount, get_settings(self)->health);
    if (*amount > 0)
        ag_log(self, "Gladiator %" PRId64 " drinks %.3g of medicine, and has %.3g.", ag_self(self),
               *amount, me->health);
}

/* The winner leaves the dome. With no agents left, the run ends. */
static void receive_victory(ag_agent *self) {
    const Gladiator *me = ag_state(self);
    ag_log(self, "Gladiator %" PRId64 " wins, with %.3g health left.", ag_self(self), me->health);
    ag_tally(self, WINNER, ag_self(self));
    ag_die(self);
}

static void handle_gladiator_message(ag_agent *self, const ag_message *message) {
    Gladiator *me = ag_state(self);
    if (message->type != STRIKE) me->waiting = false;
    switch (message->type) {
    case STRIKE: receive_strike(self, message); break;
    case WEAPON: receive_weapon(self, ag_content(message)); break;
    case SKIN: receive_skin(self, ag_content(message)); break;
    case MEDICINE: receive_medicine(self, ag_content(message)); break;
    case VICTORY: receive_victory(self); break;
    default: break;
    }
}

static void compute_metrics(ag_facilitator *facilitator, double *metrics) {
    const Settings *settings = ag_facilitator_parameters(facilitator);
    const Dome *dome = ag_facilitator_find(facilitator, AG_FACILITATOR, nullptr);
    metrics[ALIVE] = (double)ag_facilitator_progress(facilitator).agents;
    metrics[WEAPONS_LEFT] = dome->weapons.count;
    metrics[SKINS_LEFT] = dome->skins.count;
    metrics[MEDICINE_LEFT] = dome->medicine;
    metrics[MEDICINE_DRUNK] = compute_initial_medicine(settings) - dome->medicine;
}

static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, gladiators, "20", 0, AG_MAX_AGENTS, "The initial number of gladiators",
                 .slider_most = 1000),
    AG_PARAMETER(Settings, weapons, "2", 0, 1000, "Weapons in the dome, per gladiator",
                 .slider_most = 20),
    AG_PARAMETER(Settings, skins, "3", 0, 1000, "Skins in the dome, per gladiator",
                 .slider_most = 20),
    AG_PARAMETER(Settings, medicine, "50", 0, 1e9, "Medicine in the dome, per gladiator",
                 .slider_most = 500),
    AG_PARAMETER(Settings, health, "100", 1, 1e9, "The initial and maximum health",
                 .slider_most = 500),
    AG_PARAMETER(Settings, sword, "0.10", 0, 10,
                 "A sword's strength, as a fraction of the attacker's health", .live = true,
                 .slider_most = 1),
    AG_PARAMETER(Settings, wand, "0.12", 0, 10, "A wand's strength, as for sword", .live = true,
                 .slider_most = 1),
    AG_PARAMETER(Settings, poison, "0.15", 0, 10, "Poison's strength, as for sword", .live = true,
                 .slider_most = 1),
    AG_PARAMETER(Settings, flame_thrower, "0.20", 0, 10, "A flame thrower's strength, as for sword",
                 .live = true, .slider_most = 1),
    AG_PARAMETER(Settings, shield, "0.05", 0, 1,
                 "The fraction of any strike that a bare shield absorbs", .live = true),
    AG_PARAMETER(Settings, skin, "0.20", 0, 1,
                 "The fraction of a strike of its own type that a skin absorbs", .live = true),
    AG_PARAMETER(Settings, medicine_luck, "10", 0, 99, "Percentage of turns that request medicine"),
    AG_PARAMETER(Settings, weapon_luck, "10", 0, 99, "Percentage of turns that request a weapon"),
    AG_PARAMETER(Settings, skin_luck, "10", 0, 99, "Percentage of turns that request a skin"),
};

static const ag_kind kinds[] = {
    [GLADIATOR] = {.name = "gladiator",
                   .state = AG_FIELDS(Gladiator, health, (waiting, .optional = true)),
                   .count = "gladiators",
                   .create = create_gladiator,
                   .admit = admit_gladiator,
                   .start = start_gladiator,
                   .update = update_gladiator,
                   .on_message = handle_gladiator_message,
                   .look = {.colour = "health"}},
};

/* Strikes and requests are delivered in the second phase, and the dome's replies in the third. */
static const ag_phase phases[] = {
    {.name = "act"},
    {.name = "defend", .mail_only = true},
    {.name = "equip", .mail_only = true},
};

static const ag_record item_record = AG_FIELDS(Item, id, behaviour);
static const ag_record strike_record = AG_FIELDS(ag_strike, type, description, strength);

static const ag_message_type messages[] = {
    [STRIKE] = {"strike", .content = &strike_record},
    [REQUEST_WEAPON] = {"want_weapon", .performative = AG_REQUEST},
    [REQUEST_SKIN] = {"want_skin", .performative = AG_REQUEST},
    [REQUEST_MEDICINE] = {"want_medicine", .content = &ag_of_double, .performative = AG_REQUEST},
    [CLAIM_VICTORY] = {"claim", .performative = AG_REQUEST},
    [WEAPON] = {"weapon", .content = &item_record, .performative = AG_AGREE},
    [SKIN] = {"skin", .content = &item_record, .performative = AG_AGREE},
    [MEDICINE] = {"medicine", .content = &ag_of_double, .performative = AG_AGREE},
    [OUT_OF_STOCK] = {"none_left", .performative = AG_REFUSE},
    [VICTORY] = {"crown", .performative = AG_AGREE},
};

static const ag_metric metrics[] = {
    [ALIVE] = {"alive", "Gladiators in the dome"},
    [DEATHS] = {"deaths", "Gladiators killed"},
    [WINNER] = {"winner", "The winner's id: 0 before the end, and for a draw"},
    [STRIKES] = {"strikes", "Strikes thrown"},
    [WEAPONS_LEFT] = {"weapons_left", "Weapons that the dome still has"},
    [SKINS_LEFT] = {"skins_left", "Skins that the dome still has"},
    [MEDICINE_LEFT] = {"medicine_left", "Medicine that the dome still has"},
    [MEDICINE_DRUNK] = {"medicine_drunk", "Medicine that gladiators have drunk"},
    [WEAPONS_TAKEN] = {"weapons_taken", "Weapons that gladiators have picked up"},
    [SKINS_TAKEN] = {"skins_taken", "Skins that gladiators have put on their shields"},
};

AG_MODEL(ultradome) = {
    .name = "ultradome",
    .help = "Gladiators fight with pluggable weapons and layered shields until one is left",
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .phases = AG_TABLE(phases),
    .messages = AG_TABLE(messages),
    .metrics = AG_TABLE(metrics),
    .behaviours = AG_TABLE(behaviours),
    .facilitator = {.name = "dome",
                    .state = AG_FIELDS(Dome, (weapons, .of = &item_record),
                                       (skins, .of = &item_record), medicine),
                    .create = create_dome,
                    .on_message = handle_request,
                    .on_undeliverable = restock_undelivered},
    .measure = compute_metrics,
};
