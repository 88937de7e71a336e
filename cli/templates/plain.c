/* Agents without a position. In each step, every person who has a coin gives one to a random
 * other person. Wealth starts equal, and becomes very unequal.
 *
 *     agency run starter.c --set people=10000 --metrics-out starter.csv
 */
#include <agency/agency.h>

/* The parameters. Every member needs a row in `parameters`. */
typedef struct {
    int32_t people, coins;
} Settings;

/* An agent's state. Every member must be listed in AG_FIELDS. */
typedef struct {
    int32_t coins;
} Person;

enum { PERSON };         /* Indices in `kinds`. */
enum { COIN };           /* Indices in `messages`. */
enum { BROKE, RICHEST }; /* Indices in `metrics`. */

static void create_person(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Person *me = ag_state(self);
    me->coins = settings->coins;
}

/* An agent writes only its own state. It affects other agents by sending messages, which are
 * delivered in the next phase. */
static void give_coin(ag_agent *self) {
    Person *me = ag_state(self);
    ag_id partner = ag_random_partner(self);
    if (me->coins > 0 && partner != AG_NOBODY) {
        me->coins--;
        ag_send(self, partner, COIN, nullptr);
    }
}

static void handle_message(ag_agent *self, const ag_message *message) {
    Person *me = ag_state(self);
    if (message->type == COIN) me->coins++;
}

/* Each row gives the member, its default, its minimum and maximum, and its help. */
static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, people, "1000", 0, 1e9, "The number of people"),
    AG_PARAMETER(Settings, coins, "1", 0, 1e6, "Each person's initial number of coins"),
};

static const ag_kind kinds[] = {
    [PERSON] = {.name = "person",
                .state = AG_FIELDS(Person, coins),
                .count = "people", /* The parameter that gives the initial number. */
                .create = create_person,
                .update = give_coin,
                .on_message = handle_message},
};

/* The second phase only delivers messages, so no coin is in flight at the end of a step. */
static const ag_phase phases[] = {
    {.name = "give"},
    {.name = "collect", .mail_only = true},
};

static const ag_message_type messages[] = {[COIN] = {.name = "coin"}};

static const ag_metric metrics[] = {
    [BROKE] = {"broke", "The number of people with no coins", .reduce = AG_REDUCE_COUNT,
               .kind = PERSON, .field = "coins", .equals = "0"},
    [RICHEST] = {"richest", "The maximum number of coins that one person has",
                 .reduce = AG_REDUCE_MAX, .kind = PERSON, .field = "coins"},
};

AG_MODEL(starter) = {
    .name = "starter",
    .help = "Inequality from random gifts",
    .steps = 100,
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .phases = AG_TABLE(phases),
    .messages = AG_TABLE(messages),
    .metrics = AG_TABLE(metrics),
};
