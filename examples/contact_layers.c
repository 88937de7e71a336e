/* An SIR epidemic over three contact layers: households, schools and workplaces. A step is a day.
 * An infected person meets the whole household, and a few random classmates or colleagues. */
#include <agency/agency.h>

typedef struct {
    int32_t people, contacts;
    double transmission, recovery;
    bool schools_open;
} Settings;

typedef enum : uint8_t { SUSCEPTIBLE, INFECTED, RECOVERED } Health;

typedef struct {
    int32_t household, school, workplace;
    Health health;
} Person;

enum { PERSON };                       /* Kinds. */
enum { HOUSEHOLD, SCHOOL, WORKPLACE }; /* Groupings. */
enum { INFECTION };                    /* Message types. */

/* A fifth are pupils, in schools of about 500. Half are workers, in workplaces of about 20. */
static void create_person(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Person *me = ag_state(self);
    *me = (Person){.school = AG_NO_GROUP, .workplace = AG_NO_GROUP};
    me->household = ag_random_below(self, settings->people / 3);
    double role = ag_random(self);
    if (role < 0.2) me->school = ag_random_below(self, settings->people / 5 / 500);
    if (role >= 0.5) me->workplace = ag_random_below(self, settings->people / 2 / 20);
    if (ag_chance(self, 0.001)) me->health = INFECTED;
}

static void expose_contact(ag_agent *self, ag_id contact) {
    const Settings *settings = ag_parameters(self);
    if (contact != AG_NOBODY && contact != ag_self(self) && ag_chance(self, settings->transmission))
        ag_send(self, contact, INFECTION, nullptr);
}

static void spread_infection(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Person *me = ag_state(self);
    if (me->health != INFECTED) return;
    ag_group_members household = ag_group_list(self, HOUSEHOLD, me->household);
    for (size_t i = 0; i < household.count; i++) expose_contact(self, household.items[i].id);
    for (int32_t i = 0; i < settings->contacts; i++) {
        if (settings->schools_open) expose_contact(self, ag_group_sample(self, SCHOOL, me->school));
        expose_contact(self, ag_group_sample(self, WORKPLACE, me->workplace));
    }
    if (ag_chance(self, settings->recovery)) me->health = RECOVERED;
}

static void handle_infection(ag_agent *self, const ag_message *) {
    Person *me = ag_state(self);
    if (me->health == SUSCEPTIBLE) me->health = INFECTED;
}

static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, people, "20000", 1, AG_MAX_AGENTS, "The population"),
    AG_PARAMETER(Settings, contacts, "6", 0, 1000, "Daily contacts at school or at work"),
    AG_PARAMETER(Settings, transmission, "0.05", 0, 1, "The probability of infection per contact"),
    AG_PARAMETER(Settings, recovery, "0.2", 0, 1, "The daily probability of recovery"),
    AG_PARAMETER(Settings, schools_open, "true", .help = "Whether pupils meet", .live = true),
};

static const char *const health_names[] = {"susceptible", "infected", "recovered", nullptr};

static const ag_kind kinds[] = {
    {"person", AG_FIELDS(Person, household, school, workplace, (health, .choices = health_names)),
     .count = "people", .create = create_person, .update = spread_infection,
     .on_message = handle_infection, .readable = true},
};

static const ag_grouping groupings[] = {
    [HOUSEHOLD] = {PERSON, "household"},
    [SCHOOL] = {PERSON, "school"},
    [WORKPLACE] = {PERSON, "workplace"},
};

static const ag_phase phases[] = {{.name = "spread"}, {.name = "infect", .mail_only = true}};
static const ag_message_type messages[] = {[INFECTION] = {"infection"}};

static const ag_metric metrics[] = {
    {"infected", "People who are infected", AG_REDUCE_COUNT, PERSON, "health", "infected"},
    {"recovered", "People who are immune", AG_REDUCE_COUNT, PERSON, "health", "recovered"},
};

AG_MODEL(contact_layers) = {
    .name = "contact_layers",
    .help = "An epidemic over households, schools and workplaces",
    .steps = 100,
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .phases = AG_TABLE(phases),
    .messages = AG_TABLE(messages),
    .metrics = AG_TABLE(metrics),
    .groupings = AG_TABLE(groupings),
};
