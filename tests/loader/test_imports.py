"""A lockstep phase copies agents' lists only if the model can read them."""

# Also under: address
import json
import unittest

from command import CommandTest

MODEL = """
#include <agency/agency.h>
typedef struct { int32_t count; } Settings;
typedef struct { int32_t x, y; ag_list history; } Walker;

static int64_t read_first_item(const Walker *other) {
    return other->history.count ? *(const int64_t *)other->history.items : 0;
}
static void update(ag_agent *self) {
    Walker *me = ag_state(self);
    *(int64_t *)ag_append(self, &me->history, sizeof(int64_t)) = ag_self(self);
    ((int64_t *)me->history.items)[0] = ag_step(self);
    ag_move_nearby(self, 1);
    ag_tally(self, 0, READ);
}
static void create_world(ag_agent *self) { ag_world_create(self, (ag_world){3, 3}); }

static const ag_parameter parameters[] = {AG_PARAMETER(Settings, count, "4")};
static const ag_metric metrics[] = {{"total"}};
static const ag_kind kinds[] = {{"walker", AG_FIELDS(Walker, x, y, (history, .of = &ag_of_int64)),
                                 "count", .update = update, .space = AG_GRID}};
AG_MODEL(history) = {"history", .steps = 50, .parameters = AG_TABLE(parameters),
                     .kinds = AG_TABLE(kinds), .metrics = AG_TABLE(metrics),
                     .facilitator = {.create = create_world}};
"""


class Imports(CommandTest):
    def run_model(self, expression):
        path = self.write_file("history.c", MODEL.replace("READ", expression))
        return json.loads(self.run_agency("run", path, "--seed", 1, "--json").stdout)

    def test_every_way_to_read_sees_the_previous_step(self):
        # The reference reads nothing, so its lists are not copied.
        expected = self.run_model("ag_step(self) - 1")
        self.assertEqual(expected["metrics"]["total"], 4 * sum(range(50)))
        for state in (
            "ag_read(self, 1)",
            "ag_read_all(self, 0).states",
            "ag_nearby(self, 0, 3).items[0].state",
            "ag_nearby_point(self, 0, 1, 1, 3).items[0].state",
        ):
            with self.subTest(state):
                actual = self.run_model(f"read_first_item({state})")
                self.assertEqual(actual["hash"], expected["hash"])


if __name__ == "__main__":
    unittest.main()
