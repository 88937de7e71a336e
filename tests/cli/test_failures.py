"""Bad usage, a full disk, allocation failure and Ctrl-C: a clear error, and no damaged file."""

# Also under: address

import json
import os
import pty
import resource
import signal
import subprocess
import time
import unittest
from pathlib import Path

from command import AGENCY, ROOT, SANITIZE, CommandTest, make_set_options

OUT_OF_MEMORY = ROOT / "tests" / "cli" / "models" / "out_of_memory.c"
ALL_FIELD_TYPES = ROOT / "tests" / "cli" / "models" / "all_field_types.c"
WALKERS = ROOT / "tests" / "experiment" / "models" / "walkers.c"


def make_limit_setter(resource_id, limit):
    return lambda: resource.setrlimit(resource_id, (limit, limit))


class Failures(CommandTest):
    def list_file_names(self):
        return sorted(path.name for path in self.directory.iterdir())

    def test_an_agent_that_set_up_rejects_is_traced_to_its_line(self):
        for model, table, expected_message in [
            ("boids", "x,y,vx,vy\n1,1,0,0\n\n5000,1,0,0\n", "outside the world"),
            ("boids", "id,x,y,vx,vy\n9,1,1,0,0\n5,1,1,0,0\n2,1,1,1e20,0\n", "vx"),
            ("schelling", "Title\nx,y,group\n1,1,first\n1,1,first\n", "full"),
        ]:
            options = ("run", model, "--agents-in")
            self.assert_rejected(
                *options,
                self.write_file("a.csv", table),
                expected_messages=["a.csv, line 4: ", expected_message],
            )
            self.assert_rejected(*options, "-", input=table, expected_messages=expected_message)

    def test_bad_usage_is_rejected_before_any_file_changes(self):
        self.write_file("old.csv", "original")
        cases = {
            "--set bodis=1": "did you mean 'boids'",
            "--set boids": "NAME=VALUE",
            "--set boids=-1": "boids",
            "--set boids=1e30": "boids",
            "--metrics-out - --json": "cannot both write to standard output",
            "--vary boids=1,2": "an option of `agency sweep`",
            "--set boids=1.5": "not an integer",
            "--set width=nan": "not a number",
            "--set width=inf": "width",
            "--set update=lockstpe": "did you mean 'lockstep'",
            "--steps -1": "--steps",
            "--seed 9223372036854775808": "--seed",
            "--threads 0": "--threads",
            "--engine thraeds": "did you mean 'threads'",
            "--isa " + ("neon" if os.uname().machine == "x86_64" else "avx2"): "--isa",
            "--every 0": "--every",
            "--stpes 1": "'--stpes'; did you mean '--steps'",
            "--steps": "--steps N",
            "--trace --json": "--trace FILE",
            "--json=yes": "no value",
            "boids=5": "needs --set",
            "--free --steps 1": "no steps",
            "--free": "free",
            "--speed 2": "needs --free",
            "--agents-in none.csv": "none.csv: No such file",
            "--agents-in .": "Is a directory",
            "--config none.json": "none.json: No such file",
            "--metrics-out none/m.csv": "--metrics-out: cannot write none/m.csv",
            "--trace .": "--trace: cannot write",
            "--metrics-out ./old.csv": "would overwrite",
            "--metrics-out new.csv --trace ./new.csv": "would overwrite",
            "--config old.csv": "would overwrite",
        }
        for options, expected_message in cases.items():
            with self.subTest(options):
                self.assert_rejected(
                    "run",
                    "boids",
                    "--agents-out=old.csv",
                    *options.split(),
                    expected_messages=expected_message,
                )
                self.assertEqual(
                    (self.list_file_names(), self.read_file("old.csv")), (["old.csv"], "original")
                )
        self.assert_rejected("rnu", expected_messages="did you mean 'run'")
        self.assert_rejected("run", "biods", expected_messages="did you mean 'boids'")
        self.write_file("my.c", "")
        self.assert_rejected("run", "my", expected_messages="did you mean 'my.c'")
        self.write_file("far.csv", "x,y,vx,vy\n1,1,0,0\n-5,1,0,0\n")
        self.assert_rejected(
            "run", "boids", "--agents-in", "far.csv", expected_messages=["far.csv", "boid 2"]
        )
        for command in ("bench", "check"):
            self.assert_rejected(
                command, "boids", "--agents-in", "-", input="x\n", expected_messages="regular file"
            )
        self.assert_rejected("sweep", "boids", "--out", "-", expected_messages="FILE.db")
        self.assert_rejected(
            "sweep", "boids", "--out=a.db", "--design=sobl", expected_messages="mean 'sobol'"
        )
        self.assert_rejected("run", expected_messages="needs a MODEL")
        self.assert_rejected("bench", "boids", "--repeat", 0, expected_messages="--repeat")
        self.assert_rejected("bench", "boids", "--seed", 2**63 - 1, expected_messages="--seed")

    def test_bad_configs_are_rejected(self):
        cases = {
            '{"seed": 1,\n "steps": }': "line 2, column",
            "[]": "object",
            '{"sede": 1}': "did you mean 'seed'",
            '{"seed": 1, "seed": 2}': "duplicate",
            '{"seed": -1}': "seed: expected an integer",
            '{"seed": 9007199254740993e2}': "seed: expected an integer",
            '{"model": "other"}': "for other, not for boids",
            '{"parameters": {"boids": [1]}}': "boids must be",
            '{"parameters": {"bodis": 1}}': "did you mean 'boids'",
            '{"changes": [{"step": 1, "name": "boids", "value": 1}]}': "cannot change",
            '{"changes": [{"step": 1, "name": "cohesion", "value": -1}]}': "at step 1",
            '{"changes": [{"step": 1}]}': "step, name and value",
            '{"inputs": {"agents_in": "a.csv"}}': "did you mean 'agents-in'",
            "[" * 100000: "depth",
        }
        for text, expected_message in cases.items():
            with self.subTest(text[:60]):
                config = self.write_file("c.json", text)
                self.assert_rejected(
                    "run",
                    "boids",
                    "--config",
                    config,
                    expected_messages=["c.json", expected_message],
                )

    def test_a_config_cannot_name_code_to_load(self):
        self.write_file("c.json", json.dumps({"model": str(ALL_FIELD_TYPES)}))
        self.assert_rejected("run", "--config", "c.json", expected_messages="no bundled model")

    def test_a_failed_run_gives_its_seed_and_keeps_old_files(self):
        self.write_file("m.csv", "original")
        run = ["run", ALL_FIELD_TYPES, "--seed", 4, "--set", "fail_at=3", "--metrics-out", "m.csv"]
        self.assert_rejected(
            *run, expected_status=1, expected_messages=["seed 4", "injected failure"]
        )
        self.assertEqual((self.list_file_names(), self.read_file("m.csv")), (["m.csv"], "original"))

    @unittest.skipIf(SANITIZE, "the sanitizers report a crash themselves")
    def test_a_crash_in_a_model_is_a_failed_run(self):
        run = ["run", WALKERS, "--seed", 4, "--set", "fault=crash", "--metrics-out", "m.csv"]
        self.assert_rejected(
            *run, expected_status=1, expected_messages=["seed 4", "crashed", "agency check"]
        )
        self.assertEqual(self.list_file_names(), [])

    @unittest.skipIf(SANITIZE, "the sanitizers report a crash themselves")
    def test_infinite_recursion_is_a_failed_run_on_any_thread(self):
        self.run_agency("new", "my.c")
        recursive_function = (
            "static int recurse(volatile int *n) { return *n ? recurse(&(int){*n}) + *n : 0; }\n"
        )
        self.write_file(
            "my.c",
            recursive_function
            + self.read_file("my.c").replace("me->coins--", "recurse(&me->coins)"),
        )
        for engine in ("sequential", "threads", "tasks", "fibers"):
            run = ["run", "my.c", "--set=people=100000", "--threads=3", "--engine", engine]
            self.assert_rejected(*run, expected_status=1, expected_messages="recursion")

    def test_a_population_that_could_never_fit_is_bad_input(self):
        self.run_agency("new", "my.c")
        wide = self.read_file("my.c").replace("} Person;", "int8_t a[4000];} Person;")
        self.write_file("my.c", wide.replace("(Person, coins)", "(Person, coins, a)"))
        self.assert_rejected(
            "run", "my.c", "--set", "people=1e9", expected_messages="not enough memory"
        )

    def test_a_full_disk_is_an_error(self):
        run = ["run", ALL_FIELD_TYPES, "--quiet", "--set", "animals=500", "--steps", 500]
        self.run_agency("describe", ALL_FIELD_TYPES)
        for option in ("--agents-out", "--metrics-out", "--trace"):
            self.assert_rejected(
                *run,
                option,
                "/dev/full",
                expected_status=1,
                expected_messages="No space left on device",
            )
            self.write_file("old", "original")
            set_limits = make_limit_setter(resource.RLIMIT_FSIZE, 4096)
            self.assert_rejected(
                *run,
                option,
                "old",
                expected_status=1,
                expected_messages="cannot write old",
                preexec_fn=set_limits,
            )
            self.assertEqual((self.list_file_names(), self.read_file("old")), (["old"], "original"))
        with open("/dev/full", "w") as full:
            completed = subprocess.run(
                [AGENCY, "list"], stdout=full, stderr=subprocess.PIPE, text=True
            )
        self.assertEqual(completed.returncode, 1)
        self.assertIn("No space left", completed.stderr)

    @unittest.skipIf(SANITIZE, "the sanitizers need a large address space")
    def test_running_out_of_memory_is_an_error(self):
        self.run_agency("describe", ALL_FIELD_TYPES)
        set_limits = make_limit_setter(resource.RLIMIT_AS, 300 << 20)
        for model, setting in [
            ("boids", "boids=30000000"),
            ("boids", "boids=8000000"),
            (ALL_FIELD_TYPES, "appended_items=100000"),
        ]:
            run = ["run", model, "--set", setting, "--steps=999", "--agents-out", "a.csv"]
            self.assert_rejected(
                *run, expected_status=1, expected_messages="memory", preexec_fn=set_limits
            )
            self.assertEqual(self.list_file_names(), [])

    @unittest.skipIf(SANITIZE, "the sanitizers need a large address space")
    def test_running_out_of_memory_ends_the_run_promptly(self):
        """Retrying the allocation for every request would take minutes."""

        def set_limits():
            make_limit_setter(resource.RLIMIT_AS, 100 << 20)()
            make_limit_setter(resource.RLIMIT_CPU, 10)()

        self.run_agency("describe", OUT_OF_MEMORY)
        run = [
            "run",
            OUT_OF_MEMORY,
            "--threads=1",
            *make_set_options(allocators=10_000, request_count=1000),
        ]
        for resource_name in ("children", "empty_messages", "large_messages", "timers"):
            for mode in (
                make_set_options(in_turn="false"),
                make_set_options(in_turn="true"),
                ["--free"],
            ):
                options = [*make_set_options(resource=resource_name), *mode]
                self.assert_rejected(
                    *run,
                    *options,
                    expected_status=1,
                    expected_messages="memory",
                    preexec_fn=set_limits,
                )

    def interrupt_run(self, arguments, is_ready, signal_number=signal.SIGINT):
        """Signals a run once `is_ready(pid)` is true, and returns its report."""
        command = [AGENCY, *map(str, arguments), "--json"]
        with subprocess.Popen(command, cwd=self.directory, stdout=subprocess.PIPE) as process:
            try:
                while process.poll() is None and not is_ready(process.pid):
                    time.sleep(0.01)
                process.send_signal(signal_number)
                output = process.communicate(timeout=100)[0]
            finally:
                process.kill()
        self.assertEqual(process.returncode, 130)
        return json.loads(output)

    def test_ctrl_c_leaves_complete_outputs(self):
        run = ["run", "boids", "--set", "boids=50", "--seed", 1]
        outputs = ["--agents-out", "a.csv", "--metrics-out", "m.csv"]

        def is_writing(_):
            return any(path.stat().st_size for path in self.directory.glob("m.csv.partial-*"))

        for signal_number in (signal.SIGINT, signal.SIGTERM):
            report = self.interrupt_run(
                [*run, *outputs, "--steps", 10**12], is_writing, signal_number
            )
            self.assertEqual(
                (report["outcome"], self.list_file_names()), ("interrupted", ["a.csv", "m.csv"])
            )
            stopped = self.read_file("a.csv"), self.read_file("m.csv")
            self.run_agency(*run, *outputs, "--steps", report["steps"])
            self.assertEqual((self.read_file("a.csv"), self.read_file("m.csv")), stopped)

    def test_a_waiting_free_run_sleeps_until_ctrl_c(self):
        def get_context_switches(pid):
            states = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/status")]
            asleep = all("(sleeping)" in state for state in states)
            return asleep and [state.split("voluntary_ctxt_switches", 1)[1] for state in states]

        def is_idle(pid):
            before = self.list_file_names() and get_context_switches(pid)
            time.sleep(0.3)
            return before and before == get_context_switches(pid)

        run = [
            "run",
            ALL_FIELD_TYPES,
            "--free",
            "--speed",
            0.01,
            "--set",
            "keepers=0",
            "--agents-out",
            "a.csv",
        ]
        self.assertEqual(self.interrupt_run(run, is_idle)["agents"], 10)
        self.assertEqual(len(self.read_file("a.csv").splitlines()), 11)

    def test_progress_shows_on_a_terminal(self):
        master, slave = pty.openpty()
        command = [AGENCY, "run", "boids", "--steps", "1000000000"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=slave) as process:
            os.close(slave)
            output = os.read(master, 4096).decode()
            process.kill()
        os.close(master)
        self.assertRegex(output, "of 1,000,000,000 steps, .* left")


if __name__ == "__main__":
    unittest.main()
