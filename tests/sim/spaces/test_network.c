/* Tests agents on a changing network against a weight matrix and an exhaustive search. */
#include "io/checkpoint_models.h"
#include "models/model_fixture.h"
#include "sim/fixture.h"

#include <agency/network.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NODES = 40 };

typedef struct {
    int32_t nodes, walkers, order;
    bool directed, weighted, checked;
} Settings;

typedef struct {
    int32_t node;
    int64_t digest; /* Of every query result, so that it depends on their order. */
} Walker;

/* Only runs with `checked` use these, on one thread. */
static double weights[MAX_NODES][MAX_NODES];
static unsigned proposed[MAX_NODES][MAX_NODES]; /* A bit for each weight, in lockstep. */
static int check_count;

static void compute_distances(int nodes, int32_t start, int distances[MAX_NODES]) {
    for (int i = 0; i < nodes; i++) distances[i] = i == start ? 0 : 1000;
    for (int round = 0; round < 3; round++)
        for (int from = 0; from < nodes; from++)
            for (int to = 0; to < nodes; to++)
                if (weights[from][to] != 0 && distances[from] + 1 < distances[to])
                    distances[to] = distances[from] + 1;
}

static void check_links(ag_agent *self, int32_t node) {
    ag_links out = ag_links_from(self, node), in = ag_links_to(self, node);
    size_t out_count = 0, in_count = 0;
    for (int32_t other = 0; other < ag_node_count(self); other++) {
        assert_true(ag_link_weight(self, node, other) == weights[node][other]);
        if (weights[other][node] != 0) {
            assert_true(in_count < in.count && in.nodes[in_count] == other);
            in_count++;
        }
        if (weights[node][other] == 0) continue;
        assert_true(out_count < out.count && out.nodes[out_count] == other);
        assert_true((out.weights ? out.weights[out_count] : 1) == weights[node][other]);
        out_count++;
    }
    assert_true(out_count == out.count && in_count == in.count);
}

static void check_search(ag_agent *self, ag_neighbours found, int32_t centre, int radius) {
    int distances[MAX_NODES];
    compute_distances(ag_node_count(self), centre, distances);
    size_t expected = 0, visited_count = 0;
    for (ag_id id = 1; visited_count < ag_alive_count(self, AG_ANY); id++) {
        const Walker *other = ag_read(self, id);
        visited_count += other != nullptr;
        if (!other || id == ag_self(self) || distances[other->node] > radius) continue;
        size_t index = 0;
        while (index < found.count && found.items[index].id != id) index++;
        assert_true(index < found.count && found.items[index].state == other);
        expected++;
    }
    assert_int_equal(found.count, expected);
    check_count += expected > 0;
}

static void record_link(const Settings *settings, int32_t from, int32_t to, int weight) {
    for (int direction = 0; from != to && direction < (settings->directed ? 1 : 2); direction++) {
        if (settings->order == AG_LOCKSTEP)
            proposed[direction ? to : from][direction ? from : to] |= 1U << weight;
        else
            weights[direction ? to : from][direction ? from : to] = weight;
    }
}

static void move_and_check(ag_agent *self, Walker *me, int radius) {
    const Settings *settings = ag_parameters(self);
    int32_t from = me->node;
    bool moved = ag_move_nearby(self, radius);
    if (!settings->checked) return;
    int distances[MAX_NODES];
    compute_distances(ag_node_count(self), from, distances);
    assert_int_equal(moved, radius > 0 && ag_links_from(self, from).count > 0);
    assert_true(moved ? me->node != from && distances[me->node] <= radius : me->node == from);
}

static void act_randomly(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Walker *me = ag_state(self);
    int32_t node = (int32_t)ag_random_below(self, ag_node_count(self));
    int radius = (int)ag_random_below(self, 4),
        weight = ag_chance(self, 0.2) * (1 + settings->weighted * radius);
    bool in_turn = settings->order != AG_LOCKSTEP, from_here = ag_chance(self, 0.5);
    ag_neighbours found =
        from_here ? ag_nearby(self, AG_ANY, radius) : ag_nearby_node(self, AG_ANY, node, radius);
    if (settings->checked) check_search(self, found, from_here ? me->node : node, radius);
    if (settings->checked) check_links(self, node);
    for (size_t i = 0; i < found.count; i++)
        me->digest = (int64_t)ag_mix((uint64_t)(me->digest ^ found.items[i].id));
    ag_id other = found.count ? found.items[0].id : AG_NOBODY;

    ag_link_set(self, me->node, node, weight);
    if (settings->checked) record_link(settings, me->node, node, weight);
    switch (ag_random_below(self, 12)) {
    case 0: ag_move_anywhere(self); break;
    case 1:
        assert_true(ag_move_to_node(self, node) && !ag_move_to_node(self, ag_node_count(self)));
        break;
    case 2: *(Walker *)ag_spawn(self, (int)ag_random_below(self, 2)) = (Walker){node}; break;
    case 3:
        if (other != AG_NOBODY && ag_chance(self, 0.5)) ag_kill(self, other);
        break;
    case 4:
        if (in_turn && other != AG_NOBODY) ((Walker *)ag_write(self, other))->node = node;
        break;
    case 5:
        if (in_turn && ag_node_count(self) < MAX_NODES) me->node = ag_node_add(self);
        break;
    default: move_and_check(self, me, radius);
    }
}

static void create_network(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    ag_network_create(self,
                      (ag_network){settings->nodes, .degree = 2, .directed = settings->directed,
                                   .weighted = settings->weighted});
    ag_phase_set_order(self, 0, (ag_order)settings->order);
}

static void create_walker(ag_agent *self) { ag_move_anywhere(self); }

static void grow_network(ag_agent *self) {
    if (ag_step(self) % 4 == 0 && ag_node_count(self) != MAX_NODES) ag_node_add(self);
}

static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, nodes, "12"),       AG_PARAMETER(Settings, walkers, "30"),
    AG_PARAMETER(Settings, order, "0"),        AG_PARAMETER(Settings, directed, "false"),
    AG_PARAMETER(Settings, weighted, "false"), AG_PARAMETER(Settings, checked, "false")};
static const ag_kind kinds[] = {
    {"walker", AG_FIELDS(Walker, node, digest), "walkers", create_walker, .update = act_randomly,
     .space = AG_NETWORK},
    {"stationary", AG_FIELDS(Walker, node, digest), .space = AG_NETWORK}};
static const ag_model random_walk = {
    "random_walk", .parameters = AG_TABLE(parameters), .kinds = AG_TABLE(kinds),
    .facilitator = {.create = create_network, .update = grow_network}};

static const char *const variants[] = {"order=0", "order=0 directed=true weighted=true",
                                       "order=0 weighted=true", "order=1 directed=true",
                                       "order=2 weighted=true"};

/* Copies the weights from the run. Each must be unchanged, or one that an agent proposed. */
static void read_weights(ag_facilitator *run, bool is_first) {
    ag_network_size size = ag_facilitator_network(run);
    int64_t links = 0;
    for (int32_t from = 0; from < MAX_NODES; from++) {
        ag_links out = ag_facilitator_links(run, from);
        double row[MAX_NODES] = {0};
        for (size_t i = 0; i < out.count; i++) row[out.nodes[i]] = out.weights ? out.weights[i] : 1;
        for (int32_t to = 0; !is_first && to < MAX_NODES; to++)
            assert_true(proposed[from][to] ? proposed[from][to] >> (int)row[to] & 1
                                           : row[to] == weights[from][to]);
        memcpy(weights[from], row, sizeof row);
        links += (int64_t)out.count;
    }
    memset(proposed, 0, sizeof proposed);
    assert_int_equal(size.links, size.directed ? links : links / 2);
}

static void searches_moves_and_links_match_the_reference(void **state) {
    for (size_t i = 0; i < AG_COUNT(variants); i++) {
        ag_facilitator *run = model_fixture_create(&random_walk, variants[i]);
        ASSERT_SUCCEEDS(ag_facilitator_set(run, "checked", "true", &error));
        check_count = 0;
        for (int seed = 0; seed < 3; seed++) {
            ag_facilitator_reset(run);
            ASSERT_SUCCEEDS(ag_facilitator_set_up(run, seed, &error));
            for (int step = 0; step < 20; step++) {
                read_weights(run, step == 0);
                fixture_step(run, 1);
            }
        }
        assert_true(check_count > 300);
        ag_facilitator_destroy(run);
    }
}

static void engines_agree(void **state) {
    ag_facilitator *run =
        model_fixture_create(&random_walk, "nodes=600 walkers=2500 weighted=true");
    assert_int_not_equal(model_fixture_assert_engines_agree(run, 1, 4),
                         model_fixture_assert_engines_agree(run, 2, 1));
    ag_facilitator_destroy(run);
}

static ag_edges *create_path_edges(double last_weight) {
    ag_edges *edges = ag_edges_create();
    ASSERT_SUCCEEDS(ag_edges_add(edges, "a rather long name", "b", 1, &error));
    ASSERT_SUCCEEDS(ag_edges_add(edges, "b", "c", last_weight, &error));
    return edges;
}

static void a_restored_run_continues_identically(void **state) {
    for (size_t i = 0; i < 2 * AG_COUNT(variants); i++) {
        ag_facilitator *run = model_fixture_create(&random_walk, variants[i / 2]),
                       *restored = model_fixture_create(&random_walk, "");
        if (i % 2)
            ASSERT_SUCCEEDS(ag_facilitator_supply_edges(run, create_path_edges(2.5), &error));
        ASSERT_SUCCEEDS(ag_facilitator_set_up(run, 1, &error));
        fixture_step(run, 5);
        size_t size;
        char *bytes = checkpoint_bytes(run, &size);
        ASSERT_SUCCEEDS(checkpoint_restore(restored, bytes, size, &error));
        free(bytes);
        assert_int_equal(ag_facilitator_node_find(restored, "a rather long name"), i % 2 ? 2 : -1);
        fixture_step(run, 10);
        fixture_step(restored, 10);
        assert_int_equal(ag_facilitator_hash(run), ag_facilitator_hash(restored));
        ag_facilitator_destroy(run);
        ag_facilitator_destroy(restored);
    }
}

static void the_hash_covers_weights(void **state) {
    uint64_t hashes[2];
    for (int i = 0; i < 2; i++) {
        ag_facilitator *run = model_fixture_create(&random_walk, "weighted=true");
        ASSERT_SUCCEEDS(ag_facilitator_supply_edges(run, create_path_edges(2 + i), &error));
        ASSERT_SUCCEEDS(ag_facilitator_set_up(run, 1, &error));
        hashes[i] = ag_facilitator_hash(run);
        ag_facilitator_destroy(run);
    }
    assert_int_not_equal(hashes[0], hashes[1]);
}

/* One phase, in which two agents on two nodes run `action`. */
static void (*action)(ag_agent *self);
static void run_action(ag_agent *self) { action(self); }
static void create_pair(ag_agent *self) {
    ag_network_create(self, (ag_network){2, .weighted = true});
    for (int32_t node = 0; node < 2; node++) *(Walker *)ag_spawn(self, 0) = (Walker){node};
}
static const ag_kind pair_kinds[] = {
    {"agent", AG_FIELDS(Walker, node, digest), .update = run_action, .space = AG_NETWORK}};
static const ag_model pair = {"pair", .kinds = AG_TABLE(pair_kinds),
                              .facilitator = {.create = create_pair}};

static void set_shared_link(ag_agent *self) {
    int32_t here = ((Walker *)ag_state(self))->node;
    ag_link_set(self, here, 1 - here, 9);
    ag_link_set(self, here, 1 - here, (double)ag_self(self));
}

static void link_conflicts_are_unbiased(void **state) {
    action = set_shared_link;
    ag_facilitator *run = fixture_start(&pair, 0, 1, SEQUENTIAL);
    int wins[10] = {0};
    for (int step = 0; step < 1000; step++) {
        fixture_step(run, 1);
        wins[(int)ag_facilitator_links(run, 0).weights[0]]++;
    }
    assert_int_equal(wins[1] + wins[2], 1000);
    assert_in_range(wins[1], 440, 560);
    ag_facilitator_destroy(run);
}

/* Each agent queries both nodes, and they swap nodes every second step. */
static void query_and_swap(ag_agent *self) {
    Walker *me = ag_state(self);
    assert_int_equal(ag_nearby_node(self, 0, me->node, 0).count, 0);
    ag_neighbours across = ag_nearby_node(self, 0, 1 - me->node, 0);
    assert_true(across.count == 1 && across.items[0].id == 3 - ag_self(self));
    if (ag_step(self) % 2 == 0) me->node = 1 - me->node;
}

static void agents_are_found_in_node_order_and_out_of_it(void **state) {
    action = query_and_swap;
    ag_facilitator *run = fixture_start(&pair, 0, 1, SEQUENTIAL);
    fixture_step(run, 8);
    ag_facilitator_destroy(run);
}

static void assign_invalid_node(ag_agent *self) { ((Walker *)ag_state(self))->node = 2; }
static void spawn_on_invalid_node(ag_agent *self) { ((Walker *)ag_spawn(self, 0))->node = -1; }
static void link_invalid_node(ag_agent *self) { ag_link_set(self, 0, 7, 1); }
static void query_invalid_node(ag_agent *self) { ag_nearby_node(self, 0, 5, 1); }
static void set_nan_weight(ag_agent *self) { ag_link_set(self, 0, 1, NAN); }
static void add_in_lockstep(ag_agent *self) { ag_node_add(self); }
static void move_by_position(ag_agent *self) { ag_move_by(self, 1, 0); }

static void errors_name_their_cause(void **state) {
    static const struct {
        void (*action)(ag_agent *self);
        const char *message;
    } cases[] = {{assign_invalid_node, "no node 2"},   {spawn_on_invalid_node, "no node -1"},
                 {link_invalid_node, "no node 7"},     {query_invalid_node, "no node 5"},
                 {set_nan_weight, "finite"},           {add_in_lockstep, "only the facilitator"},
                 {move_by_position, "ag_move_to_node"}};
    for (size_t i = 0; i < AG_COUNT(cases); i++) {
        action = cases[i].action;
        fixture_expect_failure(fixture_start(&pair, 0, 1, SEQUENTIAL), 1, cases[i].message);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(searches_moves_and_links_match_the_reference),
        cmocka_unit_test(engines_agree),
        cmocka_unit_test(a_restored_run_continues_identically),
        cmocka_unit_test(the_hash_covers_weights),
        cmocka_unit_test(link_conflicts_are_unbiased),
        cmocka_unit_test(agents_are_found_in_node_order_and_out_of_it),
        cmocka_unit_test(errors_name_their_cause),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
