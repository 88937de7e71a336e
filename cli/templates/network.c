/* Agents on a network: a threshold cascade. A person adopts a fashion, permanently, once the
 * fraction of its contacts who have adopted exceeds `threshold`.
 *
 *     agency run starter.c --set topology=scale_free
 *     agency run starter.c --edges friends.csv
 */
#include <agency/agency.h>
#include <agency/network.h>

/* The parameters. Every member needs a row in `parameters`. */
typedef struct {
    int32_t people, topology;
    double degree, pioneers, threshold;
} Settings;

/* An agent's state. Every member must be listed in AG_FIELDS. `node` is its position. */
typedef struct {
    int32_t node;
    bool adopted;
} Person;

enum { PERSON };   /* Indices in `kinds`. */
enum { ADOPTERS }; /* Indices in `metrics`. */

/* Creates the network, and a person on each node. --edges replaces the generated network, so the
 * node count can differ from `people`. */
static void create_world(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    ag_network_create(self, (ag_network){.nodes = settings->people,
                                         .topology = settings->topology,
                                         .degree = settings->degree,
                                         .rewiring = 0.1});
    for (int32_t node = 0; node < ag_node_count(self); node++) {
        bool is_pioneer = ag_chance(self, settings->pioneers);
        Person *person = ag_spawn(self, PERSON);
        *person = (Person){node, is_pioneer};
    }
}

/* Runs in lockstep: an agent reads the others as the step began, and writes only its own state. */
static void update_person(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Person *me = ag_state(self);
    ag_neighbours contacts = ag_nearby(self, PERSON, 1); /* Within one link. */
    int adopter_count = 0;
    for (size_t i = 0; i < contacts.count; i++) {
        const Person *other = contacts.items[i].state;
        adopter_count += other->adopted;
    }
    if (adopter_count > settings->threshold * (double)contacts.count) me->adopted = true;
}

/* Each row gives the member, its default, its minimum and maximum, and its help. A live parameter
 * can change during a run. */
static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, people, "500", 0, 1e9, "The number of people", .replaced_by = "edges"),
    AG_PARAMETER(Settings, topology, "small_world", .field.choices = ag_topology_names,
                 .help = "The topology of the contact network", .replaced_by = "edges"),
    AG_PARAMETER(Settings, degree, "6", 0, 1e6, "The mean number of contacts",
                 .replaced_by = "edges"),
    AG_PARAMETER(Settings, pioneers, "0.05", 0, 1, "The initial fraction of adopters"),
    AG_PARAMETER(Settings, threshold, "0.25", 0, 1,
                 "The fraction of adopters among its contacts above which a person adopts",
                 .live = true),
};

static const ag_kind kinds[] = {
    [PERSON] = {.name = "person",
                .state = AG_FIELDS(Person, node, adopted),
                .update = update_person,
                .space = AG_NETWORK,
                .look = {.colour = "adopted"}},
};

static const ag_metric metrics[] = {
    [ADOPTERS] = {"adopters", "The number of people who have adopted", .reduce = AG_REDUCE_COUNT,
                  .kind = PERSON, .field = "adopted"},
};

AG_MODEL(starter) = {
    .name = "starter",
    .help = "A fashion that cascades through a network",
    .steps = 50,
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .metrics = AG_TABLE(metrics),
    .facilitator = {.create = create_world},
};
