"""`agency check` reports each kind of defect that is injected into a valid model."""

import os
import unittest

from command import ROOT, CommandTest

MODEL = """
#include <agency/agency.h>
#include <stdlib.h>

typedef struct { int32_t count; } Settings;
typedef struct { double x, y; int32_t calm, mood, past[2]; } Bee;
static int total;

static void create_world(ag_agent *self) {
    ag_world_create(self, (ag_world){.width = 9, .height = 9, .radius = 20});
}
static void set_mood(ag_agent *self, const ag_message *message) {
    ((Bee *)ag_state(self))->mood = *(const int32_t *)ag_content(message);
}
static void update(ag_agent *self) {
    Bee *me = ag_state(self);
    me->calm++;
    if (ag_step(self) == 3 && ag_self(self) == 5) { FAULT; }
}

static const ag_parameter parameters[] = {AG_PARAMETER(Settings, count, "8")};
static const ag_message_type messages[] = {{"buzz", &ag_of_int32}};
static const ag_kind kinds[] = {{"bee", AG_FIELDS(Bee, x, y, calm, mood, past), "count",
                                 .on_message = set_mood, .update = update, .space = AG_CONTINUOUS}};
static const ag_grouping groupings[] = {{0, "mood"}};
AG_MODEL(hive) = {"hive", .steps = 6, .parameters = AG_TABLE(parameters), .kinds = AG_TABLE(kinds),
                  .messages = AG_TABLE(messages), .facilitator = {.create = create_world},
                  .groupings = AG_TABLE(groupings)};
"""


class Check(CommandTest):
    def assert_fault_reported(self, fault, *expected_messages):
        model = self.write_file("hive.c", MODEL.replace("FAULT", fault))
        self.assert_rejected("check", model, expected_status=1, expected_messages=expected_messages)

    def test_valid_models_pass(self):
        valid_source = MODEL.replace(
            "FAULT", "me->mood = total + ((const Bee *)ag_read(self, 2))->calm"
        )
        for model in (
            self.write_file("hive.c", valid_source),
            ROOT / "tests/cli/models/all_field_types.c",
            "wolfsheep",
        ):
            output = self.run_agency("check", model, "--steps", 20).stdout
            self.assertRegex(output, r"ok +saving and resuming\s+No faults")
            self.assertNotIn("warning", output)

    def test_rand(self):
        self.assert_fault_reported("me->mood = rand()", "step 3, in agent 5 (bee), field mood")

    def test_rand_in_a_message(self):
        fault = "ag_send(self, 7, 0, &(int32_t){rand()})"
        self.assert_fault_reported(
            fault, "step 3, in messages", "step 4 it reaches agent 7 (bee), field mood"
        )

    def test_a_mutable_global(self):
        self.assert_fault_reported(
            "me->mood = ++total", "variable 'total'", "step 3, in agent 5 (bee), field mood"
        )
        self.assert_fault_reported(
            "static volatile int calls; calls++", "step 3 changes", "variable 'calls'"
        )

    def test_writes_to_other_agents(self):
        for fault, target_id in [
            ("((Bee *)ag_read(self, 2))->mood = 1", 2),
            ("((Bee *)ag_nearby(self, 0, 20).items[0].state)->mood = 1", 1),
            ("((Bee *)ag_group_list(self, 0, 0).items[2].state)->mood = 1", 3),
            ("me[1].mood = 1", 6),
        ]:
            self.assert_fault_reported(
                fault, f"step 3, agent 5 writes to agent {target_id}, field mood"
            )

    def test_memory_errors_and_undefined_behaviour(self):
        self.assert_fault_reported("me->past[me->calm] = 1", "hive.c:18", "out of bounds")
        self.assert_fault_reported(
            "int *volatile p = malloc(4); free(p); me->mood = *p", "use-after-free"
        )
        self.assert_fault_reported("me->mood = INT32_MAX; me->mood += me->calm", "overflow")

    def test_a_contested_kill(self):
        source = MODEL.replace("ag_self(self) == 5", "ag_self(self) > 6 + total")
        model = self.write_file("hive.c", source.replace("FAULT", "ag_kill(self, 2)"))
        expected = ["step 3: contested ag_kill: agents 7 and 8 both kill bee 2", "Use ag_claim"]
        self.assert_rejected("check", model, expected_status=1, expected_messages=expected)
        self.assertEqual(self.run_agency_json("run", model)["agents"], 7)

    def test_a_strategy_is_checked_in_its_model(self):
        self.run_agency("new", "valid.c", "--template", "prisoner")
        report = self.run_agency_json(
            "check", "valid.c", "--steps", 20, "--engine", "tasks", "--threads", 5
        )
        self.assertEqual((report["model"], report["ok"]), ("prisoners", True))
        self.assertEqual([stage["result"] for stage in report["stages"]], ["ok"] * 9)
        for memory, expected_messages in [
            ("&count", "variable 'count'"),
            ("&count + 1", "faulty.c:"),
        ]:
            source = self.read_file("valid.c").replace("&dilemma->history->notes[0]", memory)
            self.write_file("faulty.c", "static int count;\n" + source)
            self.assert_rejected(
                "check", "faulty.c", expected_status=1, expected_messages=expected_messages
            )

    def test_with_clang(self):
        clang = {**os.environ, "CC": "clang-22"}
        self.run_agency(
            "check", self.write_file("hive.c", MODEL.replace("FAULT", "(void)total")), env=clang
        )
        self.write_file("hive.c", MODEL.replace("FAULT", "me->past[me->calm] = total"))
        self.assert_rejected(
            "check", "hive.c", expected_status=1, expected_messages="hive.c:18", env=clang
        )

    def test_a_model_may_use_the_locale(self):
        fault = '(void)total; perror("absent"); setlocale(LC_ALL, "C")'
        source = "#include <locale.h>\n#include <stdio.h>" + MODEL.replace("FAULT", fault)
        self.assertIn(
            "No faults", self.run_agency("check", self.write_file("hive.c", source)).stdout
        )

    def test_unportable_maths_gets_a_warning(self):
        model = self.write_file("hive.c", MODEL.replace("FAULT", "me->x = total + exp(-me->calm)"))
        self.assertIn("warning exp()", self.run_agency("check", model).stdout)


if __name__ == "__main__":
    unittest.main()
