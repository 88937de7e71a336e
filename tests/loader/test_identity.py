"""A run's identity covers the files that it reads, and reports and isolates global state."""

import json
import os
import unittest

from command import CommandTest, parse_csv_rows
from small_model import make_model_source

COUNTER = make_model_source("total", "static int total = 100;", update="total++;")
READ_NUMBER = """
static int number;
static void read_number(const char *path) {
    FILE *file = fopen(path, "r");
    if (file && fscanf(file, "%d", &number) != 1) number = -1;
    if (file) fclose(file);
}
"""
PLAYER = """
import sys
from moves import MOVE
for line in sys.stdin:
    print(MOVE, flush=True)
    print(line, file=open("questions.txt", "a"))
"""


class Identity(CommandTest):
    def sweep_values(self, *options):
        self.run_agency("sweep", "model.c", "--jobs", 1, "--out", "runs.db", *options)
        rows = parse_csv_rows(self.run_agency("results", "runs.db").stdout)
        return [float(row["value"]) for row in rows]

    def assert_edit_is_rejected(self, run, name, content):
        """After `name` is edited, neither a replay nor an extension of the sweep runs."""
        report = self.run_agency_json("run", *run)
        self.assertTrue(report["reproducible"])
        replay = ["run", *run, "--config", self.write_file("report.json", json.dumps(report))]
        sweep = ["sweep", *run, "--out", f"{report['seed']}.db", "--extend", "--replicates"]
        for command in (replay, [*sweep, 1], [*sweep, 2]):
            self.run_agency(*command)
        self.write_file(name, content)
        for command in (replay, [*sweep, 3]):
            self.assert_rejected(*command, expected_messages=[name.partition("/")[0], "changed"])

    def test_a_declared_file_or_directory_is_hashed(self):
        inputs = 'static const ag_model_input inputs[] = {{"tree"}, {.parameter = "file"}};'
        source = make_model_source("0", inputs, members=".inputs = AG_TABLE(inputs)")
        self.write_file("model.c", source)
        self.assert_rejected("run", "model.c", expected_messages=["tree", "No such file"])
        (self.directory / "tree").mkdir()
        self.assert_edit_is_rejected(["model.c"], "tree/leaf.txt", "1")
        run = ["model.c", "--set", f"file={self.write_file('data.txt', '1')}"]
        self.assert_edit_is_rejected(run, "data.txt", "2")
        self.write_file("model.c", source.replace('= "file"', '= "people"'))
        self.assert_rejected("run", "model.c", expected_messages=["input 1", "must be text"])

    def test_an_undeclared_file_is_hashed(self):
        set_up = 'fclose(fopen("output.txt", "w")); read_number("output.txt");'
        set_up += "read_number(((const Settings *)ag_parameters(self))->file);"
        self.write_file("model.c", make_model_source("number", READ_NUMBER, set_up))
        run = ["model.c", "--set", "file=data.txt"]
        self.assert_edit_is_rejected(run, "data.txt", "1")  # It was absent.
        self.assert_edit_is_rejected(run, "data.txt", "2")
        self.assertEqual(list(self.run_agency_json("run", *run)["files"]), ["data.txt"])

        vary = ["--vary", f"file=data.txt,{self.write_file('other.txt', '5')}"]
        self.assertEqual(self.sweep_values(*vary), [2, 5])
        self.write_file("other.txt", "6")
        sweep = ["sweep", "model.c", "--out", "runs.db", *vary]
        self.assert_rejected(*sweep, expected_messages="other.txt")

        piped = self.run_agency_json("run", "model.c", "--set", "file=/dev/stdin", input="7")
        self.assertEqual((piped["metrics"]["value"], piped["reproducible"]), (7, False))

    def test_an_exec_script_and_its_imports_are_hashed(self):
        (self.directory / "my player").mkdir()
        script = self.write_file("my player/player.py", PLAYER)
        module = self.write_file("my player/moves.py", "MOVE = '\"C\"'")
        strategies = f"strategies=defector,exec:python3 -BS '{script}' 2>errors.txt"
        run = ["prisoners", "--set", "prisoners=2", "--steps", 2, "--set", strategies]
        self.assert_edit_is_rejected(run, script, PLAYER + "\n")
        self.assert_edit_is_rejected(run, module, "MOVE = '\"D\"'")
        files = self.run_agency_json("run", *run)["files"]
        self.assertEqual([path for path in files if not os.path.isabs(path)], [module, script])

    def test_global_state_is_reported_and_isolated(self):
        for source, cause, expected in [
            (COUNTER, "'total'", 106),
            (COUNTER.replace("static int", "static _Thread_local int"), "thread-local", 106),
            (make_model_source("rand() * 0 + 1"), "rand()", 1),
        ]:
            with self.subTest(cause):
                self.write_file("model.c", source)
                report = self.run_agency_json("run", "model.c", "--threads", 1)
                self.assertFalse(report["reproducible"])
                self.assertIn(cause, report["warnings"][0])
                self.assertEqual(self.sweep_values("--replicates", 3), [expected] * 3)
                os.remove(self.directory / "runs.db")

    def test_a_sweep_isolates_memory_that_a_global_points_to(self):
        heap = "static int *total;", "if (!total) total = calloc(1, 4); *total += 100;", "++*total;"
        self.write_file("model.c", make_model_source("*total", *heap))
        self.assertEqual(self.sweep_values("--replicates", 3), [106] * 3)


if __name__ == "__main__":
    unittest.main()
