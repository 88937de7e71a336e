"""Files that released versions wrote still open, with the same contents."""

import json
import shutil
import sqlite3
import unittest
from contextlib import closing
from pathlib import Path

from command import ROOT, CommandTest, parse_csv_rows

SAMPLE_DIRECTORY = Path(__file__).parent
WALKERS = ROOT / "tests" / "experiment" / "models" / "walkers.c"
SWEEP_OPTIONS = (
    *("--vary", "fault=none,refuse", "--range", "pace=0:1", "--design", "sobol"),
    *("--samples", 2, "--every", 5, "--out", "a.db"),
)


class ReleasedFormats(CommandTest):
    def test_checkpoint_resumes_with_its_scheduled_changes(self):
        path = SAMPLE_DIRECTORY / "walkers-1.state"
        report = self.run_agency_json("run", WALKERS, "--resume", path, "--agents-out", "a.csv")
        self.assertEqual((report["seed"], report["steps"], report["updates"]), (1, 10, 30))
        # A scheduled change sets `pace` to 0 on resumption, so the saved positions are final.
        self.assertEqual(self.read_file("a.csv"), (SAMPLE_DIRECTORY / "walkers-1.csv").read_text())

    def test_bundled_model_checkpoints_resume_to_the_uninterrupted_result(self):
        samples = parse_csv_rows((SAMPLE_DIRECTORY / "models" / "index.csv").read_text())
        self.assertTrue(samples)
        for sample in samples:
            with self.subTest(sample["file"]):
                command = ("run", sample["model"], "--steps", sample["final_step"])
                path = SAMPLE_DIRECTORY / "models" / sample["file"]
                options = [f"--set={setting}" for setting in sample["parameters"].split()]
                resumed = self.run_agency_json(*command, "--resume", path)
                uninterrupted = self.run_agency_json(*command, "--seed", 1, *options)
                self.assertEqual(resumed["hash"], sample["final_hash"])
                for key in ("hash", "steps", "time", "updates", "metrics", "messages"):
                    self.assertEqual(resumed[key], uninterrupted[key], key)

    def copy_experiment(self, *statements, format_number=1):
        shutil.copy(SAMPLE_DIRECTORY / f"sweep-{format_number}.db", self.directory / "a.db")
        with closing(sqlite3.connect(self.directory / "a.db")) as database, database:
            for statement in statements:
                database.execute(statement)

    def query_experiment(self, query):
        with closing(sqlite3.connect(self.directory / "a.db")) as database:
            return database.execute(query).fetchall()

    def assert_tables_match_samples(self, format_number):
        for options, name in [((), "runs"), (("--series",), "series")]:
            expected = (SAMPLE_DIRECTORY / f"sweep-{format_number}-{name}.csv").read_text()
            self.assertEqual(self.run_agency("results", "a.db", *options).stdout, expected)

    def test_read_only_experiment_is_read_and_analysed(self):
        path = self.directory / "a.db"
        for format_number in (1, 2):
            self.copy_experiment(format_number=format_number)
            path.chmod(0o444)
            contents = path.read_bytes()
            self.assert_tables_match_samples(format_number)
            analysis = self.run_agency_json("analyze", "a.db", "--metric", "centre")
            counts = (analysis["ok"], analysis["failed"], len(analysis["indices"]))
            self.assertEqual(counts, (6, 6, 2))
            self.assertEqual("inflates" in analysis["noise_note"], format_number == 1)
            config = json.loads(self.run_agency("results", "a.db", "--run", 7).stdout)
            self.assertEqual((config["parameters"]["fault"], config["steps"]), ("refuse", 10))
            warnings = self.run_agency("results", "a.db", "--warnings").stdout
            self.assertEqual(warnings, "run,count,message\n")
            self.assertEqual(path.read_bytes(), contents)
            path.unlink()

    def test_sobol_experiment_is_migrated_and_resumes_with_its_own_seeds(self):
        self.copy_experiment("DELETE FROM runs WHERE run IN (2, 3, 6)")
        warning = "Agency 0.1.0 made 3 of the ok runs"
        self.assertIn(warning, self.run_agency("sweep", WALKERS, *SWEEP_OPTIONS).stderr)
        self.assert_tables_match_samples(1)
        self.assertIn(warning, self.run_agency("results", "a.db").stderr)
        self.assertEqual(self.query_experiment("PRAGMA user_version"), [(2,)])
        new_runs = self.query_experiment("SELECT run FROM runs WHERE agency_version != '0.1.0'")
        self.assertEqual(new_runs, [(2,), (3,), (6,)])

        self.run_agency("sweep", WALKERS, *SWEEP_OPTIONS, "--replicates", 2, "--extend")
        self.assertEqual(self.query_experiment("SELECT count(DISTINCT seed) FROM runs"), [(24,)])
        changed = self.write_file("changed.c", WALKERS.read_text().replace("-1, 1)", "-1, 2)"))
        self.assert_rejected(
            "sweep", changed, *SWEEP_OPTIONS, "--replicates", 2, expected_messages="of the model"
        )

    def test_experiment_is_not_migrated_if_any_sampled_run_differs(self):
        for run, change, difference in [
            (1, "hash = '0'", "hash"),
            (3, "centre = centre + 1", "metric"),
            (4, "steps = 9", "steps"),
        ]:
            self.copy_experiment(f"UPDATE runs SET {change} WHERE run = {run}")
            contents = (self.directory / "a.db").read_bytes()
            self.assert_rejected(
                *("sweep", WALKERS, *SWEEP_OPTIONS, "--replicates", 2, "--extend"),
                expected_messages=[f"reproduce its run {run}", difference],
            )
            self.assertEqual((self.directory / "a.db").read_bytes(), contents)

    def test_migration_renames_a_metric_with_the_name_of_a_new_column(self):
        self.copy_experiment(
            "ALTER TABLE runs RENAME centre TO warning_count",
            "ALTER TABLE series RENAME centre TO warning_count",
            "UPDATE columns SET name = 'warning_count' WHERE name = 'centre'",
            "DELETE FROM runs WHERE run = 2",
        )
        self.run_agency("sweep", WALKERS, *SWEEP_OPTIONS)
        expected = (SAMPLE_DIRECTORY / "sweep-1-runs.csv").read_text()
        actual = self.run_agency("results", "a.db").stdout
        self.assertEqual(actual, expected.replace("centre", "metric_warning_count"))

    def test_newer_experiment_format_is_rejected(self):
        shutil.copy(SAMPLE_DIRECTORY / "sweep-1.db", self.directory / "a.db")
        with closing(sqlite3.connect(self.directory / "a.db")) as database:
            database.execute("PRAGMA user_version = 1000")
        self.assert_rejected("results", "a.db", expected_messages="newer version")
        self.assert_rejected("sweep", WALKERS, "--out", "a.db", expected_messages="newer version")


if __name__ == "__main__":
    unittest.main()
