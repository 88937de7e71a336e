/* An SIR (susceptible, infected, recovered) epidemic on a contact network, with a person per node.
 *
 * In each step an infected person infects each susceptible contact with probability
 * `transmission`, and then recovers with probability `recovery`. Recovery gives permanent immunity.
 * The run ends when no person is infected.
 *
 * In lockstep an agent writes only its own state, so an infection is a message to the contact. */
#include <agency/agency.h>

typedef struct {
    int32_t people, infected;
    ag_topology topology;
    double degree, rewiring, transmission, recovery;
} Settings;

/* The metrics that count the people in each state have the same indices. */
typedef enum : uint8_t { SUSCEPTIBLE, INFECTED, RECOVERED } Health;

typedef struct {
    int32_t node;
    Health health;
} Person;

/* The facilitator's state. */
typedef struct {
    double peak; /* The maximum infected count so far. */
} Town;

enum { PERSON };                        /* Kinds. */
enum { INFECTION };                     /* Message types. */
enum { PEAK_INFECTED = RECOVERED + 1 }; /* The remaining metric. */

static void spread_infection(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Person *me = ag_state(self);
    if (me->health != INFECTED) return;

    ag_neighbours contacts = ag_nearby(self, PERSON, 1);
    for (size_t i = 0; i < contacts.count; i++) {
        const Person *contact = contacts.items[i].state;
        if (ag_chance(self, settings->transmission) && contact->health == SUSCEPTIBLE)
            ag_send(self, contacts.items[i].id, INFECTION, nullptr);
    }
    if (ag_chance(self, settings->recovery)) me->health = RECOVERED;
}

/* A rule inlines the update into the loop over the agents. */
AG_RULE(person_rule, spread_infection);

static void handle_infection(ag_agent *self, const ag_message *infection) {
    Person *me = ag_state(self);
    me->health = INFECTED;
}

static void create_town(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    ag_network_create(self, (ag_network){.nodes = settings->people,
                                         .topology = settings->topology,
                                         .degree = settings->degree,
                                         .rewiring = settings->rewiring});
    if (ag_has_supplied_agents(self)) return;

    int32_t node_count = ag_node_count(self);
    if (settings->infected > node_count)
        ag_fail(self, "infected=%d exceeds the %d people; set infected to at most %d",
                settings->infected, node_count, node_count);

    /* Selection sampling: every subset of `infected` nodes is equally likely. */
    int32_t remaining_cases = settings->infected;
    for (int32_t node = 0; node < node_count; node++) {
        bool is_infected = ag_random_below(self, node_count - node) < remaining_cases;
        remaining_cases -= is_infected;
        Person *person = ag_spawn(self, PERSON);
        *person = (Person){.node = node, .health = is_infected ? INFECTED : SUSCEPTIBLE};
    }
}

static double count_infected(ag_agents agents) {
    const Person *people = agents.states;
    size_t count = 0;
    for (size_t i = 0; i < agents.count; i++) count += people[i].health == INFECTED;
    return (double)count;
}

/* Reads the people as the phase began, so it counts the infected both before they spread the
 * infection and after the new infections are delivered. */
static void track_epidemic(ag_agent *self) {
    Town *town = ag_state(self);
    double infected_count = count_infected(ag_read_all(self, PERSON));
    town->peak = fmax(town->peak, infected_count);
    if (infected_count == 0) ag_end(self);
}

static void compute_metrics(ag_facilitator *facilitator, double *metrics) {
    const Town *town = ag_facilitator_find(facilitator, AG_FACILITATOR, nullptr);
    metrics[PEAK_INFECTED] = fmax(town->peak, metrics[INFECTED]);
}

static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, people, "1000", 0, AG_MAX_NODES, "The number of people",
                 .slider_most = 5000, .replaced_by = "edges"),
    AG_PARAMETER(Settings, topology, "random", .field.choices = ag_topology_names,
                 .help = "The topology of the contact network", .replaced_by = "edges"),
    AG_PARAMETER(Settings, degree, "8", 0, 1e6, "The mean number of contacts", .slider_most = 20,
                 .replaced_by = "edges"),
    AG_PARAMETER(Settings, rewiring, "0.1", 0, 1,
                 "In a small world, the fraction of contacts that are distant",
                 .replaced_by = "edges"),
    AG_PARAMETER(Settings, infected, "10", 0, AG_MAX_NODES, "The initial number of cases",
                 .slider_most = 100, .replaced_by = "agents-in", .at_most = "people"),
    AG_PARAMETER(Settings, transmission, "0.05", 0, 1,
                 "The probability of infection, per contact and step", .live = true),
    AG_PARAMETER(Settings, recovery, "0.2", 0, 1, "The probability of recovery, per step",
                 .live = true),
};

static const char *const health_names[] = {
    [SUSCEPTIBLE] = "susceptible", [INFECTED] = "infected", [RECOVERED] = "recovered", nullptr};

static const ag_kind kinds[] = {
    [PERSON] = {.name = "person",
                .state = AG_FIELDS(Person, node, (health, .choices = health_names)),
                .rule = &person_rule,
                .on_message = handle_infection,
                .space = AG_NETWORK,
                .look = {.colour = "health"}},
};

static const ag_phase phases[] = {
    {.name = "spread"},
    {.name = "fall ill", .mail_only = true},
    {.name = "take stock", .only = AG_KIND(AG_FACILITATOR_KIND)},
};

static const ag_message_type messages[] = {[INFECTION] = {.name = "infection"}};

static const ag_metric metrics[] = {
    [SUSCEPTIBLE] = {"susceptible", "People who have never been infected", AG_REDUCE_COUNT, PERSON,
                     .field = "health", .equals = "susceptible"},
    [INFECTED] = {"infected", "People who are infected", AG_REDUCE_COUNT, PERSON, .field = "health",
                  .equals = "infected"},
    [RECOVERED] = {"recovered", "People who have recovered, and are immune", AG_REDUCE_COUNT,
                   PERSON, .field = "health", .equals = "recovered"},
    [PEAK_INFECTED] = {"peak_infected", "The maximum number infected at the same time"},
};

AG_MODEL(epidemic) = {
    .name = "epidemic",
    .help = "An infection that spreads over a network of contacts, and ends in immunity",
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .phases = AG_TABLE(phases),
    .messages = AG_TABLE(messages),
    .metrics = AG_TABLE(metrics),
    .facilitator = {.name = "town",
                    .state = AG_FIELDS(Town, peak),
                    .create = create_town,
                    .update = track_epidemic},
    .measure = compute_metrics,
};
