"""How a checkpoint, a config, a schedule and explicit settings merge, and what is rejected."""
# Also under: address

import json
import unittest

from command import CommandTest, parse_csv_rows
from small_model import make_model_source

FLOCK = {"model": "boids", "parameters": {"boids": 40}, "seed": 3, "steps": 12}
SQUARE = "source,target\na,b\nb,c\nc,d\nd,a\n"


class MergeTest(CommandTest):
    def write_config(self, config, *changes, name="c.json"):
        rows = [{"step": step, "name": "cohesion", "value": value} for step, value in changes]
        return "--config=" + self.write_file(name, json.dumps({"changes": rows, **config}))

    def get_hash(self, *changes):
        config = self.write_config(FLOCK, *changes, name="expected.json")
        return self.run_agency_json("run", config)["hash"]


class Checkpoints(MergeTest):
    def test_a_setting_branches_after_the_configs_past_changes(self):
        config = self.write_config(FLOCK, (2, 0))
        self.run_agency("run", config, "--steps=6", "--save=s")
        report = self.run_agency_json("run", config, "--resume=s", "--set=cohesion=4")
        self.assertEqual(report["hash"], self.get_hash((2, 0), (6, 4)))
        self.assertNotEqual(report["hash"], self.get_hash((2, 0)))
        self.assertEqual([change["step"] for change in report["changes"]], [2, 6])

    def test_the_initial_value_is_a_branch_unless_the_schedule_is_repeated(self):
        config = self.write_config(FLOCK, (2, 0))
        self.run_agency("run", config, "--set=cohesion=2", "--steps=6", "--save=s")
        resume = ("--resume=s", "--set=cohesion=2", "--steps=12")
        repeated = self.run_agency_json("run", config, *resume)
        self.assertEqual(repeated["hash"], self.get_hash((0, 2), (2, 0)))
        branch = self.run_agency_json("run", "boids", *resume)
        self.assertEqual(branch["hash"], self.get_hash((0, 2), (2, 0), (6, 2)))
        replay = self.run_agency_json("run", self.write_config(branch))
        self.assertEqual((replay["hash"], replay["warnings"]), (branch["hash"], []))

    def test_a_branch_at_the_step_of_a_change_can_be_resumed_again(self):
        config = self.write_config(FLOCK, (4, 0))
        self.run_agency("run", config, "--steps=4", "--save=s")
        branch = ("run", config, "--resume=s", "--set=cohesion=4", "--save=s")
        self.run_agency(*branch, "--steps=8")
        self.assertEqual(self.run_agency_json(*branch)["hash"], self.get_hash((4, 4)))

    def test_a_past_change_that_the_saved_run_did_not_make_is_rejected(self):
        self.run_agency("run", self.write_config(FLOCK), "--steps=6", "--save=s")
        self.assert_rejected(
            "run", self.write_config(FLOCK, (2, 0)), "--resume=s", expected_messages="at step 2"
        )

    def test_a_new_schedule_warns_of_the_changes_that_it_replaces(self):
        self.run_agency("run", self.write_config(FLOCK, (9, 0)), "--steps=6", "--save=s")
        report = self.run_agency_json("run", self.write_config(FLOCK, (7, 4)), "--resume=s")
        self.assertEqual(report["hash"], self.get_hash((7, 4)))
        self.assertRegex(report["warnings"][0], "cohesion at step 9")


class Reports(MergeTest):
    def test_the_step_limit_is_recorded_apart_from_the_steps_run(self):
        base = ("epidemic", "--seed=2", "--set=people=300")
        report = self.run_agency_json("run", *base, "--set=transmission=0")
        self.assertEqual((report["outcome"], report["step_limit"]), ("ended", None))
        expected = self.run_agency_json("run", *base, "--set=transmission=0.06")
        self.assertGreater(expected["steps"], report["steps"])
        without_limit = {key: value for key, value in report.items() if key != "step_limit"}
        for config in [report, without_limit]:
            rerun = self.run_agency_json(
                "run", self.write_config(config), "--set=transmission=0.06"
            )
            self.assertEqual((rerun["hash"], rerun["warnings"]), (expected["hash"], []))
        self.run_agency("sweep", "--config=c.json", "--vary=transmission=0.06", "--out=s.db")
        (row,) = parse_csv_rows(self.run_agency("results", "s.db").stdout)
        self.assertEqual(float(row["infected"]), 0)

    def test_a_result_key_is_rejected_outside_a_complete_report(self):
        for key, value in {"agents": 9, "time": 2, "threads": 1, "engine": "tasks"}.items():
            config = self.write_config({**FLOCK, key: value})
            self.assert_rejected("run", config, expected_messages=f"'{key}' is a result")

    def test_a_replay_that_misses_its_hash_warns(self):
        report = self.run_agency_json("run", self.write_config(FLOCK))
        self.assertEqual(self.run_agency("run", self.write_config(report)).stderr, "")
        for config in [report, FLOCK]:
            completed = self.run_agency(
                "run", self.write_config({**config, "hash": "1" * 16}), "--json", "--seed=3"
            )
            (warning,) = json.loads(completed.stdout)["warnings"]
            self.assertIn(report["hash"], warning)
            self.assertIn(warning, completed.stderr)

    def test_a_changed_data_file_is_rejected_by_a_replay_and_by_a_resume(self):
        source = make_model_source(
            "0",
            declarations='static const ag_model_input inputs[] = {{.path = "data.txt"}};',
            members=".inputs = AG_TABLE(inputs)",
        )
        model = self.write_file("data.c", source)
        self.write_file("data.txt", "1")
        config = self.write_config(self.run_agency_json("run", model, "--save=s"))
        self.run_agency("run", model, config)
        self.write_file("data.txt", "2")
        for option in [config, "--resume=s"]:
            self.assert_rejected("run", model, option, expected_messages="data.txt has changed")


class Validation(MergeTest):
    def test_a_parameter_that_an_input_replaces_is_rejected(self):
        edges = ("run", "epidemic", "--edges", self.write_file("e.csv", SQUARE), "--set=infected=1")
        for setting in ["people=100", "degree=3", "topology=scale_free"]:
            self.assert_rejected(*edges, "--set", setting, expected_messages="--edges replaces")
        report = self.run_agency_json(*edges)
        self.assertNotIn("people", report["parameters"])
        self.assertEqual(report["network"], {"nodes": 4, "links": 4})
        config = {"inputs": {"edges": "e.csv"}, "parameters": {"people": 7, "infected": 1}}
        self.assert_rejected(
            "run", "epidemic", self.write_config(config), expected_messages="people"
        )
        self.run_agency(*edges, "--config=c.json")

    def test_a_count_must_match_the_supplied_agents(self):
        agents = ("run", "boids", "--agents-in", self.write_file("a.csv", "x,y,vx,vy\n1,1,1,0\n"))
        self.assert_rejected(
            *agents, "--set=boids=5", expected_messages="boids=5 would not be used"
        )
        self.assertEqual(self.run_agency_json(*agents, "--set=boids=1")["agents"], 1)

    def test_more_infected_than_people_is_rejected(self):
        self.assert_rejected(
            "run",
            "epidemic",
            "--set=people=12",
            "--set=infected=13",
            expected_messages="infected=13",
        )
        people = "node,health\na,infected\nb,susceptible\n"
        inputs = ("--edges", self.write_file("e.csv", SQUARE), "--agents-in")
        self.run_agency("run", "epidemic", *inputs, self.write_file("a.csv", people), "--save=s")
        self.assertEqual(self.run_agency_json("run", "epidemic", "--resume=s")["agents"], 2)

    def test_an_input_option_needs_its_file(self):
        self.assert_rejected("run", "epidemic", "--edge-columns=1,2", expected_messages="--edges")

    def test_only_an_explicit_setting_names_a_command(self):
        source = make_model_source(
            "0",
            declarations="#include <agency/exec.h>",
            update="""int32_t value = 0;
                const Settings *settings = ag_parameters(self);
                ag_exec_ask(self, &(ag_exec_link){}, &(ag_outsider){settings->file},
                            (ag_exchange){&ag_of_int32, &value, &ag_of_int32, &value});""",
        )
        model, marker = self.write_file("player.c", source), self.directory / "marker"
        config = self.write_config({"parameters": {"file": "exec:touch marker"}})
        self.assert_rejected("run", model, config, expected_messages="on the command line")
        bare = self.write_config({"parameters": {"file": "touch marker"}}, name="bare.json")
        self.assert_rejected(
            "run", model, bare, expected_status=1, expected_messages="exec:COMMAND"
        )
        self.assertFalse(marker.exists())
        self.run_agency("run", model, config, "--set=file=exec:touch marker")
        self.assertTrue(marker.exists())

    def test_a_file_of_agents_cannot_name_a_command(self):
        source = make_model_source("0").replace("int32_t unused", "char unused[32]")
        agents = "--agents-in=" + self.write_file("a.csv", "unused\nexec:true\n")
        self.assert_rejected(
            "run", self.write_file("text.c", source), agents, expected_messages="is code to run"
        )


class Schedules(MergeTest):
    def run_schedule(self, text, *changes):
        schedule = "--schedule=" + self.write_file("s.csv", text)
        return self.run_agency_json("run", self.write_config(FLOCK, *changes), schedule)

    def test_dialects_and_row_orders_give_one_run(self):
        expected = self.get_hash((2, 0.5), (7, 3))
        for text in [
            "step,name,value\n2,cohesion,0.5\n7,cohesion,3\n",
            "Value;Name;Step\r\n3;Cohesion;7\r\n0,5;cohesion;2\r\n",
            ",step,name,value\n0,2,cohesion,0.5\n1,7,cohesion,3\n2,7,cohesion,3.0\n",
        ]:
            self.assertEqual(self.run_schedule(text)["hash"], expected, text)

    def test_a_schedule_adds_to_the_config_and_is_hashed(self):
        report = self.run_schedule("step,name,value\n5,cohesion,3\n", (2, 0), (5, 1))
        self.assertEqual(report["hash"], self.get_hash((2, 0), (5, 3)))
        config = self.write_config(report)
        self.assertEqual(self.run_agency_json("run", config)["hash"], report["hash"])
        self.write_file("s.csv", "step,name,value\n5,cohesion,2\n")
        self.assert_rejected("run", config, expected_messages="s.csv has changed")

    def test_an_invalid_row_is_rejected_with_its_line(self):
        for row, message in {
            "3,boids,5": "cannot change",
            "3,cohesoin,1": "did you mean",
            "-1,cohesion,1": "negative",
            "2.5,cohesion,1": "step",
            "3,cohesion,-7": "out of range",
            "3,cohesion,": "value",
            "1,cohesion,2": "an earlier row",
        }.items():
            self.write_file("s.csv", f"step,name,value\n1,cohesion,1\n{row}\n")
            self.assert_rejected(
                "run", "boids", "--schedule=s.csv", expected_messages=["line 3", message]
            )
        self.write_file("s.csv", "step,name\n1,cohesion\n")
        self.assert_rejected("run", "boids", "--schedule=s.csv", expected_messages="'value'")


if __name__ == "__main__":
    unittest.main()
