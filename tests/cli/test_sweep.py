"""`sweep`, `results` and `analyze`, in normal use and under each kind of failure."""

import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import statistics
import subprocess
import time
import unittest
import xml.etree.ElementTree
from contextlib import closing
from functools import partial
from pathlib import Path

from command import AGENCY, ROOT, CommandTest, parse_csv_rows

MODEL = ROOT / "tests" / "experiment" / "models" / "walkers.c"
GRID = ("--vary", "pace=0.5:2:0.5", "--vary", "walkers=20,40", "--seed", 3)
HAS_MPI = shutil.which("mpirun") and Path(AGENCY).with_name("agency_mpi.so").exists()
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader"]


def wait_until(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except OSError:
        return False


def list_child_pids(process):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(stat.read_text().rsplit(")", 1)[1].split()[1]) == process:
                found.append(int(stat.parent.name))
        except OSError:
            continue
    return found


def has_loaded_mpi(process):
    return "libmpi" in Path(f"/proc/{process}/maps").read_text()


def list_unbound_workers(rank):
    workers = [child for child in list_child_pids(rank) if not has_loaded_mpi(child)]
    return [worker for worker in workers if os.sched_getaffinity(worker) >= os.sched_getaffinity(0)]


class SweepTest(CommandTest):
    def run_sweep(self, *options, out="a.db", **extra):
        return self.run_agency("sweep", MODEL, "--out", out, *options, **extra)

    def start_sweep(self, *options, out="a.db", launcher=(), model=MODEL):
        command = [*launcher, AGENCY, "sweep", model, "--out", out, *options]
        process = subprocess.Popen(
            [str(argument) for argument in command], cwd=self.directory, stdout=subprocess.DEVNULL
        )
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def get_results_csv(self, *options, out="a.db"):
        return self.run_agency("results", out, *options).stdout

    def get_rows(self, *options, command="results", out="a.db"):
        return parse_csv_rows(self.run_agency(command, out, *options).stdout)

    def count_saved_runs(self, out="a.db"):
        try:
            with closing(sqlite3.connect(f"file:{self.directory / out}?mode=rw", uri=True)) as file:
                return file.execute("SELECT count(*) FROM runs").fetchone()[0]
        except sqlite3.OperationalError:
            return 0


class Designs(SweepTest):
    def test_a_grid_has_the_stated_columns_order_and_seeds(self):
        self.run_sweep(*GRID, "--replicates", 2)
        header = (
            "run,replicate,seed,status,hash,pace,parameter_walkers,centre,walkers,trajectory_hash"
        )
        self.assertEqual(self.get_results_csv().splitlines()[0], header)
        rows = self.get_rows()
        self.assertEqual(
            [(row["pace"], row["walkers"], row["replicate"]) for row in rows],
            [(p, w, r) for p in ("0.5", "1", "1.5", "2") for w in ("20", "40") for r in "12"],
        )
        self.assertEqual([int(row["run"]) for row in rows], list(range(1, 17)))
        self.assertEqual(len({row["seed"] for row in rows}), 16)

    def test_paired_replicates_share_their_seeds(self):
        self.run_sweep(*GRID, "--replicates", 3, "--paired")
        rows = self.get_rows()
        self.assertEqual(len({row["seed"] for row in rows}), 3)
        self.assertEqual(len({(row["replicate"], row["seed"]) for row in rows}), 3)

    def test_any_row_is_reproducible_as_a_single_run(self):
        self.write_file("c.json", '{"changes": [{"step": 4, "name": "pace", "value": 9}]}')
        self.write_file("start.csv", "x\n1\n2\n")
        shared = ("--config", "c.json", "--agents-in", "start.csv", "--set", "price=2")
        ranges = ("--range", "pace=0:1", "--range", "drift=-1:1")
        self.run_sweep(*shared, *ranges, "--design", "lhs", "--samples", 4, "--jobs", 1)
        for row in self.get_rows():
            settings = [f"--set={name}={row[name]}" for name in ("pace", "drift")]
            single_run = self.run_agency_json(
                "run", MODEL, *shared, *settings, "--seed", row["seed"]
            )
            self.assertEqual(single_run["hash"], row["hash"])
            self.assertEqual(single_run["metrics"]["centre"], float(row["centre"]))
            self.write_file("one.json", self.get_results_csv("--run", row["run"]))
            self.assertEqual(
                self.run_agency_json("run", MODEL, "--config", "one.json")["hash"], row["hash"]
            )

    def test_a_latin_hypercube_samples_integers_uniformly(self):
        self.run_sweep("--range", "walkers=1:5", "--design", "lhs", "--samples", 15)
        self.assertEqual(sorted(row["walkers"] for row in self.get_rows()), sorted("12345" * 3))

    def test_a_design_file_may_come_from_a_spreadsheet(self):
        self.write_file("clean.csv", "pace,label\n0.5,=1+1\n2,b\n")
        self.write_file(
            "saved.csv", "\ufeffMy design;\r\n\r\nPACE;Label\r\n0,5;=1+1\r\n;\r\n2;b\r\n"
        )
        self.run_sweep("--design", "clean.csv", "--seed", 1)
        self.run_sweep("--design", "saved.csv", "--seed", 1, out="b.db")
        self.assertEqual(self.get_results_csv(), self.get_results_csv(out="b.db"))
        self.assertEqual([row["label"] for row in self.get_rows()], ["'=1+1", "b"])
        self.write_file("from_r.csv", '"","pace","label"\n"1",0.5,"=1+1"\n"2",2,"b"\n')
        self.run_sweep("--design", "from_r.csv", "--seed", 1, out="r.db")
        self.assertEqual(self.get_results_csv(), self.get_results_csv(out="r.db"))
        self.write_file("points.csv", "pace;walkers\n1;2.000\n")
        self.assert_rejected(
            "sweep", MODEL, "--design", "points.csv", "--out", "c.db", expected_messages="thousands"
        )
        self.write_file("bad.csv", "pace,drift\n1,0\n1,99\n")
        expected_messages = ("bad.csv", "line 3", "drift")
        self.assert_rejected(
            "sweep",
            MODEL,
            "--design",
            "bad.csv",
            "--out",
            "c.db",
            expected_messages=expected_messages,
        )
        self.assertFalse((self.directory / "c.db").exists())

    def test_a_count_that_a_file_of_agents_would_override_is_not_varied(self):
        inputs = ("--agents-in", self.write_file("two.csv", "x\n0\n1\n"))
        varied = ("sweep", MODEL, *inputs, "--vary", "walkers=5,50", "--out", "a.db")
        self.assert_rejected(*varied, expected_messages=["walkers", "agents-in"])
        self.run_sweep(*inputs, "--vary", "pace=1,2")
        self.assertEqual([row["walkers"] for row in self.get_rows()], ["2", "2"])

    def test_a_series_matches_the_single_run(self):
        self.run_sweep("--steps", 10001, "--every", 2, "--vary", "fault=none,refuse,none")
        series = self.get_rows("--series")
        for row in self.get_rows()[::2]:
            options = ("--steps", 10001, "--every", 2, "--seed", row["seed"])
            self.run_agency("run", MODEL, *options, "--metrics-out", "m.csv")
            self.assertEqual(
                [(r["step"], r["centre"]) for r in series if r["run"] == row["run"]],
                [(r["step"], r["centre"]) for r in self.read_csv_rows("m.csv")],
            )
        self.assertEqual(len(series), 2 * 5002)


class FailureRecovery(SweepTest):
    def test_each_failure_is_recorded_with_its_cause(self):
        faults = ("--vary", "fault=crash,none,hang,exit,refuse,none")
        self.assertIn("3 failed, 1 timed out", self.run_sweep(*faults, "--timeout", 1).stdout)
        rows = self.get_rows()
        self.assertEqual(
            [row["status"] for row in rows], ["failed", "ok", "timeout", "failed", "failed", "ok"]
        )
        causes = ["Segmentation", "", "after 1 seconds", "status 3", "no, thank you", ""]
        for row, cause in zip(rows, causes, strict=True):
            self.assertIn(cause, row["cause"])
        self.assertIn("3 failed", self.run_agency("results", "a.db").stderr)

    def test_retry_repeats_failed_runs(self):
        self.run_sweep("--vary", "fault=slow", "--timeout", 0.01, expected_status=1)
        self.run_sweep("--vary", "fault=slow", expected_status=1)
        self.run_sweep("--vary", "fault=slow", "--retry")
        self.assertEqual([row["status"] for row in self.get_rows()], ["ok"])

    def test_a_different_experiment_is_rejected(self):
        shutil.copy(MODEL, self.directory / "m.c")
        self.write_file("start.csv", "x\n1\n")
        same = ("sweep", "m.c", "--out", "a.db", "--vary", "pace=1,2", "--agents-in", "start.csv")
        self.run_agency(*same)
        before = (self.directory / "a.db").read_bytes()
        self.assertEqual(
            self.run_agency_json(*same, "--jobs", 3, "--engine", "tasks")["earlier"], 2
        )
        for option, value in [
            ("--seed", 1),
            ("--steps", 3),
            ("--every", 1),
            ("--set", "drift=1"),
            ("--vary", "idle=true"),
        ]:
            self.assert_rejected(*same, option, value, expected_messages="different experiment")
        environment = {**os.environ, "AGENCY_CFLAGS": "-DNDEBUG"}
        self.assert_rejected(*same, expected_messages="hash of the model", env=environment)
        self.write_file("start.csv", "x\n2\n")
        self.assert_rejected(*same, expected_messages="agents-in")
        self.write_file("m.c", MODEL.read_text().replace("-1, 1)", "-1, 2)"))
        self.assert_rejected(*same, expected_messages="hash of the model")
        self.assertEqual((self.directory / "a.db").read_bytes(), before)

    def test_more_replicates_give_what_the_larger_sweep_would(self):
        for name, mode in enumerate([(), ("--paired",)]):
            options = (*GRID, "--vary", "fault=none,refuse", "--every", 5, *mode)
            self.run_sweep(*options, "--replicates", 2, out=f"{name}.db")
            before = self.get_results_csv(out=f"{name}.db")
            larger = ("sweep", MODEL, *options, "--replicates", 5, "--out", f"{name}.db")
            self.assert_rejected(*larger, expected_messages=["2 replicates", "--extend"])
            self.assertEqual(self.get_results_csv(out=f"{name}.db"), before)
            extended = self.run_sweep(
                *options, "--replicates", 5, "--extend", "--json", out=f"{name}.db"
            )
            self.assertEqual(json.loads(extended.stdout)["earlier"], 32)
            self.run_sweep(*options, "--replicates", 5, out=f"whole{name}.db")
            for view in ((), ("--series",)):
                expected = self.get_results_csv(*view, out=f"whole{name}.db")
                self.assertEqual(self.get_results_csv(*view, out=f"{name}.db"), expected)
        fewer = ("sweep", MODEL, *options, "--replicates", 4, "--out", "1.db")
        self.assert_rejected(*fewer, "--extend", expected_messages="replicates")

    def test_other_files_are_not_modified(self):
        self.write_file("notes.db", "Not a database, and not to be overwritten. " * 9)
        with closing(sqlite3.connect(self.directory / "other.db")) as other:
            other.execute("CREATE TABLE runs (x)")
        for name in ("notes.db", "other.db"):
            before = (self.directory / name).read_bytes()
            self.assert_rejected("sweep", MODEL, "--out", name, expected_messages=name)
            self.assert_rejected("results", name, expected_messages=name)
            self.assertEqual((self.directory / name).read_bytes(), before)
        self.assert_rejected("results", "absent.db", expected_messages="No such file")

    def test_neither_kills_nor_the_number_of_jobs_change_the_results(self):
        options = (*GRID, "--replicates", 2500, "--every", 5)
        for jobs in (1, 2, 7):
            self.run_sweep(*options, "--jobs", jobs, out=f"{jobs}.db")
        generator, kills = random.Random(1), 0
        while (
            process := self.start_sweep(*options, "--jobs", generator.choice((1, 3)))
        ).poll() is None:
            time.sleep(generator.uniform(0, 0.02 * (kills + 1)))
            for worker in (
                list_child_pids(process.pid)[: kills % 2] if self.count_saved_runs() else []
            ):
                os.kill(worker, signal.SIGKILL)
            process.kill()
            if process.wait() == 0:
                break
            kills += 1
        self.assertGreater(kills, 1)
        for view in ((), ("--series",)):
            tables = {self.get_results_csv(*view, out=f"{name}.db") for name in ("a", 1, 2, 7)}
            self.assertEqual(len(tables), 1)

    def test_no_worker_outlives_the_sweep_and_a_concurrent_sweep_is_rejected(self):
        options = ("--vary", "fault=none,hang,hang", "--jobs", 2)
        for stop_signal, status in ((signal.SIGINT, 130), (signal.SIGKILL, -9)):
            process = self.start_sweep(*options, out=f"{stop_signal}.db")
            wait_until(lambda: self.count_saved_runs(f"{stop_signal}.db") == 1)  # noqa: B023
            workers = list_child_pids(process.pid)
            self.assertEqual(len(workers), 2)
            if stop_signal == signal.SIGINT:
                again = ("sweep", MODEL, *options, "--out", f"{stop_signal}.db")
                self.assert_rejected(*again, expected_messages="another sweep")
            process.send_signal(stop_signal)
            self.assertEqual(process.wait(), status)
            wait_until(lambda: not any(map(is_running, workers)))  # noqa: B023

    def test_a_large_sweep_starts_immediately_and_detects_a_changed_input(self):
        self.write_file("start.csv", "x\n1\n")
        large_options = (
            "--vary",
            "pace=1:1e6:1",
            "--replicates",
            1000000,
            "--agents-in",
            "start.csv",
        )
        process = self.start_sweep(*large_options)
        wait_until(self.count_saved_runs)
        self.write_file("next.csv", "x\n1\n2\n")
        os.replace(self.directory / "next.csv", self.directory / "start.csv")
        self.assertEqual(process.wait(), 1)
        self.assertEqual({row["walkers"] for row in self.get_rows()}, {"1"})

    def test_six_million_planned_runs_start_immediately_in_constant_memory(self):
        def get_resident_bytes():
            tasks = [process.pid, *list_child_pids(process.pid)]
            pages = [int(Path(f"/proc/{task}/statm").read_text().split()[1]) for task in tasks]
            return sum(pages) * resource.getpagesize()

        process = self.start_sweep("--vary", "pace=1:6000:1", "--replicates", 1000, "--jobs", 1)
        wait_until(lambda: self.count_saved_runs() > 20000)
        early, first = get_resident_bytes(), self.count_saved_runs()
        wait_until(lambda: self.count_saved_runs() > first + 150000)
        self.assertLess(early, 40 << 20)
        self.assertLess(get_resident_bytes() - early, 3 << 20)

    def test_a_reader_that_pauses_does_not_block_the_sweep(self):
        self.start_sweep("--replicates", 1000000000, "--jobs", 1)
        wait_until(lambda: self.count_saved_runs() > 5000)
        command = [AGENCY, "results", "a.db"]
        with subprocess.Popen(command, cwd=self.directory, stdout=subprocess.PIPE) as reader:
            reader.stdout.read(1)
            before = self.count_saved_runs()
            wait_until(lambda: self.count_saved_runs() > before)
            self.assertIsNone(reader.poll())
            reader.kill()

    def assert_resumes_after_disk_full(self, options):
        self.assertGreater(self.count_saved_runs(), 100)
        self.run_sweep(*options)
        self.run_sweep(*options, out="whole.db")
        self.assertEqual(self.get_results_csv(), self.get_results_csv(out="whole.db"))

    def test_a_limit_on_file_size_keeps_what_was_saved(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

        options = (*GRID, "--replicates", 2000)
        self.run_agency("describe", MODEL)
        self.assertIn(
            "resumes",
            self.run_sweep(*options, expected_status=1, preexec_fn=limit_file_size).stderr,
        )
        self.assert_resumes_after_disk_full(options)

    def test_a_full_disk_loses_no_finished_run(self):
        """Uses a private tmpfs. Each run prints a line to standard error when it starts."""
        mount = "mkdir -p small && mount -t tmpfs -o size=4m none small"
        private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
        if subprocess.run([*private, mount], cwd=self.directory, check=False).returncode:
            self.skipTest("this system does not let a user mount a small disk")
        options = (*GRID, "--replicates", 5000, "--set", "label=tell", "--jobs", 2)
        script = f'{mount} && "$@"; status=$?; cp small/a.db .; exit $status'
        command = [*private, script, "sh", AGENCY, "sweep", MODEL, "--out", "small/a.db", *options]
        completed = subprocess.run(
            list(map(str, command)), cwd=self.directory, capture_output=True, text=True, check=False
        )
        self.assertEqual(completed.returncode, 1, completed.stderr[-300:])
        self.assertIn("the disk is full", completed.stderr)
        self.assertLessEqual(completed.stderr.count("begun\n") - self.count_saved_runs(), 2)
        self.assert_resumes_after_disk_full(options)


@unittest.skipUnless(HAS_MPI, "built without MPI")
class Ranks(SweepTest):
    def run_mpirun(self, *arguments):
        command = [str(argument) for argument in (*MPIRUN, *arguments)]
        return subprocess.run(
            command, cwd=self.directory, capture_output=True, text=True, check=False
        )

    def test_four_ranks_give_the_same_results(self):
        options = (*GRID, "--vary", "fault=none,crash,none", "--replicates", 5, "--every", 3)
        completed = self.run_mpirun(
            "-n", 4, AGENCY, "sweep", MODEL, "--out", "a.db", *options, "--json"
        )
        self.assertEqual(completed.returncode, 0, completed.stderr)
        self.assertEqual(json.loads(completed.stdout)["jobs"], 4)
        self.run_sweep(*options, out="b.db")
        for view in ((), ("--series",)):
            self.assertEqual(self.get_results_csv(*view), self.get_results_csv(*view, out="b.db"))

    def test_idle_ranks_take_over_from_blocked_ranks(self):
        options = ("--vary", "drift=0,1,2", "--design", "rows.csv")
        self.write_file("rows.csv", "fault\n" + "none\n" * 500 + "hang\n" + "none\n" * 500)
        process = self.start_sweep(*options, launcher=[*MPIRUN, "-n", 4])
        wait_until(lambda: self.count_saved_runs() == 3000)
        ranks = list_child_pids(process.pid)
        children = [child for rank in ranks for child in list_child_pids(rank)]
        self.assertEqual(len([child for child in children if not has_loaded_mpi(child)]), 4)
        process.kill()
        wait_until(lambda: not any(map(is_running, ranks + children)))

    def test_workers_are_unbound_and_are_not_forked_from_an_mpi_process(self):
        for rank_count in (1, 2):
            out = f"{rank_count}.db"
            binding = ("--bind-to", "hwthread:overload-allowed", "-n", rank_count)
            options = ("--vary", "fault=crash" + ",hang" * 2 * rank_count, "--jobs", 2)
            process = self.start_sweep(*options, out=out, launcher=[*MPIRUN, *binding])
            wait_until(partial(self.count_saved_runs, out))
            for rank in list_child_pids(process.pid):
                self.assertEqual(len(os.sched_getaffinity(rank)), 1)
                self.assertFalse(has_loaded_mpi(rank))
                wait_until(lambda rank=rank: len(list_unbound_workers(rank)) == 2)
            process.kill()

    def test_ranks_resume_an_earlier_sobol_sweep_with_its_own_seeds(self):
        samples = ROOT / "tests" / "formats"
        shutil.copy(samples / "sweep-1.db", self.directory / "a.db")
        with closing(sqlite3.connect(self.directory / "a.db")) as database, database:
            database.execute("DELETE FROM runs WHERE run > 1")
        design = ("--vary", "fault=none,refuse", "--range", "pace=0:1", "--design", "sobol")
        options = (*design, "--samples", 2, "--every", 5, "--out", "a.db")
        completed = self.run_mpirun("-n", 2, AGENCY, "sweep", MODEL, *options)
        self.assertEqual(completed.returncode, 0, completed.stderr)
        self.assertEqual(self.get_results_csv(), (samples / "sweep-1-runs.csv").read_text())

    def test_a_rank_with_another_design_is_rejected(self):
        rank = ("-n", 1, AGENCY, "sweep", MODEL, "--out", "a.db", "--set", "fault=hang", "--vary")
        completed = self.run_mpirun(*rank, "pace=1", ":", *rank, "pace=2")
        self.assertEqual(completed.returncode, 1)
        self.assertIn("rank 1: its model, inputs or design differ", completed.stderr)


class Analysis(SweepTest):
    def get_analysis_rows(self, *options):
        return self.get_rows("--metric", "centre", "--csv", *options, command="analyze")

    def test_means_and_intervals_agree_with_the_rows(self):
        self.run_sweep("--vary", "fault=none,refuse", "--vary", "walkers=0,5", "--replicates", 10)
        values = [float(row["centre"]) for row in self.get_rows()[10:20]]
        empty, good, _, failed = self.get_analysis_rows("--plot", "p.svg")
        margin = 2.262157 * statistics.stdev(values) / 10**0.5
        self.assertAlmostEqual(float(good["mean"]), statistics.mean(values))
        self.assertAlmostEqual(float(good["high"]), statistics.mean(values) + margin, 4)
        self.assertEqual((empty["n"], empty["failed"], empty["mean"]), ("0", "0", ""))
        self.assertEqual((failed["n"], failed["failed"], failed["mean"]), ("0", "10", ""))
        expected = self.run_agency_json("analyze", "a.db", "--metric", "centre")
        self.assertEqual(
            (expected["failed"], expected["points"][1]["mean"]), (20, float(good["mean"]))
        )
        self.assertIn("20 failed", self.run_agency("analyze", "a.db", "--metric", "centre").stdout)
        self.assertIn(
            "20 failed", "".join(xml.etree.ElementTree.XML(self.read_file("p.svg")).itertext())
        )
        self.assert_rejected("analyze", "a.db", "--metric", "center", expected_messages="'centre'")
        self.assert_rejected(
            "analyze", "a.db", "--metric", "centre", "--plot", "a.db", expected_messages="overwrite"
        )

    def test_a_plot_is_well_formed_whatever_bytes_its_labels_hold(self):
        latin = os.fsdecode("caf\xe9".encode("latin-1"))
        self.run_sweep("--vary", f"label={latin},th\xe9,\uffff")
        self.run_agency(
            "analyze", "a.db", "--metric", "centre", "--plot", "p.svg", errors="replace"
        )
        texts = set(xml.etree.ElementTree.parse(self.directory / "p.svg").getroot().itertext())
        self.assertLessEqual({"caf\ufffd", "th\xe9", "\ufffd"}, texts)

    def test_a_run_that_ends_early_keeps_its_last_value(self):
        self.run_sweep("--set", "last_step=-1", "--replicates", 30, "--every", 3, "--seed", 1)
        series = self.get_rows("--series")
        self.assertLess(len(series), 30 * 5)
        means = self.get_analysis_rows("--series")
        self.assertEqual([int(mean["step"]) for mean in means], [0, 3, 6, 9, 10])
        for mean in means:
            earlier_rows = [row for row in series if int(row["step"]) <= int(mean["step"])]
            latest = {row["run"]: float(row["centre"]) for row in earlier_rows}
            self.assertAlmostEqual(float(mean["mean"]), statistics.mean(latest.values()))

    def test_indices_report_the_samples_lost_to_failures(self):
        ranges = ("--range", "drift=0:1", "--range", "walkers=0:9", "--set", "pace=0")
        self.run_sweep(*ranges, "--design", "sobol", "--samples", 256, "--seed", 1)
        drift, walkers = self.get_analysis_rows()
        self.assertAlmostEqual(float(drift["total"]), 1, delta=0.1)
        self.assertAlmostEqual(float(walkers["total"]), 0)
        self.assertLess(int(drift["samples"]), 256)
        self.assertIn("left out", self.run_agency("analyze", "a.db", "--metric", "centre").stdout)


if __name__ == "__main__":
    unittest.main()
