"""--save and --resume, on every bundled model that can be saved."""

import os
import random
import signal
import subprocess
import time
import unittest

from command import AGENCY, ROOT, CommandTest

WALKERS = ROOT / "tests" / "experiment" / "models" / "walkers.c"
MODELS = ROOT / "tests" / "cli" / "models"
ENGINES = ["sequential", "threads", "tasks", "fibers"]
RESULT = ("hash", "steps", "seed", "agents", "updates", "metrics", "messages", "time", "outcome")

# Options for the models that need any, or that have a second mode to test.
CASES = {
    "boids": ["--set=boids=300 --steps=40", "--set=boids=100 --set=update=in_turn --steps=20"],
    "flocking": ["--steps=30"],
    "prisoners": ["--set=games=200 --set=noise=0.1 --set=strategies=all"],
    "spatial_dilemma": ["--set=width=20 --steps=20"],
    "epidemic": ["--set=people=500"],
}
SCRIPTED = {"messaging"}


def get_result(report):
    return {key: report[key] for key in RESULT}


class Checkpoints(CommandTest):
    def assert_resumes_on_every_engine(self, model, *options, repeated_options=()):
        generator = random.Random(9)
        first = ("run", model, "--seed", 4, *options, *repeated_options)
        uninterrupted = self.run_agency_json(*first)
        for index, engine in enumerate(ENGINES):
            save_step = generator.randrange(uninterrupted["steps"] + 1)
            self.run_agency_json(
                *first, "--steps", save_step, "--engine", ENGINES[index - 1], "--save=s"
            )
            steps = ("--steps", uninterrupted["steps"])
            resumed = self.run_agency_json(
                "run", model, "--resume=s", *steps, "--engine", engine, *repeated_options
            )
            self.assertEqual(get_result(resumed), get_result(uninterrupted))
            self.assertEqual(resumed["parameters"], uninterrupted["parameters"])

    def test_every_bundled_model_resumes_on_another_engine(self):
        models = {model["name"] for model in self.run_agency_json("list")["models"]}
        for model in sorted(models - SCRIPTED):
            for options in CASES.get(model, [""]):
                with self.subTest(f"{model} {options}"):
                    self.assert_resumes_on_every_engine(model, *options.split())
        for model in SCRIPTED:
            self.assert_rejected("run", model, "--save", "s", expected_messages="scripts")

    def test_a_run_that_began_with_supplied_agents_resumes(self):
        for model in ("schelling", "wolfsheep"):
            self.run_agency("run", model, "--seed=1", "--steps=3", "--agents-out=start.csv")
            self.assert_resumes_on_every_engine(model, "--agents-in=start.csv", "--steps=10")

    def test_a_run_on_a_supplied_network_resumes_without_the_file(self):
        generator = random.Random(1)
        links = [
            f"n{generator.randrange(2000)},n{generator.randrange(2000)}\n" for _ in range(9000)
        ]
        self.write_file("e.csv", "".join(links))
        self.assert_resumes_on_every_engine("epidemic", "--edges=e.csv", "--set=infected=1500")

    def test_a_strategy_in_c_resumes_and_an_external_player_is_rejected(self):
        strategy = ROOT / "cli" / "templates" / "market.c"
        self.assert_resumes_on_every_engine(
            "market", repeated_options=[f"--set=strategies={strategy}"]
        )
        self.assert_rejected("run", "market", "--resume=s", expected_messages="market.c")
        external_option = "--set=strategies=exec:touch started"
        self.assert_rejected(
            "run", "market", external_option, "--save=t", expected_messages="external player"
        )
        self.assertEqual([path.name for path in self.directory.iterdir()], ["s"])

    def test_a_world_that_was_derived_from_supplied_agents_is_restored(self) -> None:
        run = ("run", MODELS / "supplied_world.c", "--seed=1", "--layers-out=layers.csv")
        agents = ("--agents-in", self.write_file("start.csv", "x,y\n3,0\n5,0\n"))
        expected = get_result(self.run_agency_json(*run, *agents)), self.read_file("layers.csv")
        self.assertEqual(expected[0]["metrics"], {"neighbours": 20})
        self.run_agency(*run, *agents, "--steps=5", "--save=s")
        resumed = get_result(self.run_agency_json(*run, "--resume=s"))
        self.assertEqual((resumed, self.read_file("layers.csv")), expected)

    def test_edited_layers_and_phase_orders_are_honoured_or_rejected(self) -> None:
        run = ("run", MODELS / "all_outputs.c", "--seed=1")
        self.run_agency(*run, "--steps=5", "--save=s")
        for definition, expected_message in [
            ("VISITS_INDEX=1", "layer"),
            ("LAYER_TYPE=AG_FLOAT", "layer"),
            ("ORDER=AG_IN_TURN", "phase"),
        ]:
            environment = {**os.environ, "AGENCY_CFLAGS": f"-D{definition}"}
            self.assert_rejected(
                *run, "--resume=s", env=environment, expected_messages=expected_message
            )

    def run_walkers(self, *options):
        return self.run_agency_json("run", WALKERS, *options)

    def test_a_branch_takes_live_parameters_or_a_seed(self):
        base_options = ("--seed", 1, "--set", "walkers=9")
        self.run_walkers(*base_options, "--steps", 4, "--save", "s")
        uninterrupted = self.run_walkers(*base_options)["hash"]
        self.assertEqual(self.run_walkers(*base_options, "--resume", "s")["hash"], uninterrupted)

        self.write_file("c.json", '{"changes": [{"step": 4, "name": "pace", "value": 2}]}')
        changed = self.run_walkers(*base_options, "--config", "c.json")["hash"]
        self.assertEqual(self.run_walkers("--resume", "s", "--set", "pace=2")["hash"], changed)

        reseeded = self.run_agency("run", WALKERS, "--resume", "s", "--seed", 2, "--json").stdout
        self.write_file("again.json", reseeded)
        again = self.run_walkers("--config", "again.json")
        self.assertIn(again["hash"], reseeded)
        self.assertEqual(len({uninterrupted, changed, again["hash"]}), 3)
        self.assert_rejected(
            "run", WALKERS, "--resume", "s", "--set", "walkers=8", expected_messages="cannot change"
        )
        self.assert_rejected(
            "run", WALKERS, "--resume", "s", "--steps", 3, expected_messages="counts from step 0"
        )

    def test_pending_changes_and_inputs_are_saved_in_the_checkpoint(self):
        changes = [f'{{"step": {step}, "name": "pace", "value": {step}}}' for step in (2, 4, 7)]
        self.write_file("c.json", f'{{"seed": 1, "changes": [{", ".join(changes)}]}}')
        self.write_file("start.csv", "x\n1\n2\n")
        first = ("--config", "c.json", "--agents-in", "start.csv")
        uninterrupted = self.run_walkers(*first)["hash"]
        self.run_walkers(*first, "--steps", 4, "--save", "s", "--save-every", 2)
        self.assertEqual(self.run_walkers(*first, "--resume", "s")["hash"], uninterrupted)
        self.run_walkers("--resume", "s", "--save", "s", "--steps", 5)
        self.assertEqual(self.run_walkers("--resume", "s")["hash"], uninterrupted)
        self.write_file("start.csv", "x\n3\n")
        self.assert_rejected(
            "run", WALKERS, *first, "--resume", "s", expected_messages="did not begin with"
        )

    def test_a_resumed_run_appends_to_its_metrics(self):
        run = ("--seed", 1, "--every", 4, "--metrics-out", "m [1].csv")
        self.run_walkers(*run, "--steps", 21)
        uninterrupted = self.read_file("m [1].csv")
        for save_step, period in [(0, 99), (8, 99), (8, 4), (10, 5), (21, 99)]:
            self.run_walkers(*run, "--steps", save_step, "--save", "s", "--save-every", period)
            self.run_walkers(*run, "--steps", 21, "--resume", "s")
            self.assertEqual(self.read_file("m [1].csv"), uninterrupted)
        self.write_file("m [1].csv", "step,edited\n")
        self.assert_rejected(
            "run", WALKERS, *run, "--resume", "s", expected_messages="another file"
        )
        self.run_walkers("--resume", "s", "--steps", 22, "--metrics-out", "branch.csv")
        self.assertEqual(
            [line[:2] for line in self.read_file("branch.csv").split()], ["st", "21", "22"]
        )

    def test_the_rows_of_a_killed_run_are_recovered(self):
        run = ("--seed=1", "--metrics-out=m [1].csv")
        command = [AGENCY, "run", WALKERS, *run, "--steps=1e12", "--save=s", "--save-every=700"]
        with subprocess.Popen(command, cwd=self.directory) as process:
            while not (self.directory / "s").exists() and process.poll() is None:
                time.sleep(0.005)
            process.kill()
        steps = ("--steps", len(next(self.directory.glob("m*partial*")).read_bytes().split()) + 50)
        self.run_walkers(*run, *steps, "--resume=s")
        resumed = self.read_file("m [1].csv")
        self.assertEqual(list(self.directory.glob("m*partial*")), [])
        self.run_walkers(*run, *steps)
        self.assertEqual(resumed, self.read_file("m [1].csv"))

    def stop_and_resume_long_run(self, stop_signal, *options):
        """Signals a run once it has produced output, and checks that it resumes."""
        unbounded_options = ("--seed", "1", "--steps", "1000000000000", "--metrics-out", "-")
        command = [AGENCY, "run", WALKERS, *unbounded_options, "--save", "s", *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=self.directory, **pipes) as process:
            process.stdout.read(1)
            time.sleep(0.02)
            process.send_signal(stop_signal)
            last = int(process.stdout.read().splitlines()[-2].split(b",")[0]) + 5000
        steps = ("--steps", last + 5000)
        self.assertEqual(
            get_result(self.run_walkers("--resume=s", *steps)),
            get_result(self.run_walkers("--seed=1", *steps)),
        )
        return process.returncode

    def test_ctrl_c_saves(self):
        self.assertEqual(self.stop_and_resume_long_run(signal.SIGINT), 130)

    def test_a_kill_leaves_the_last_periodic_checkpoint(self):
        for period in ("500", "0.0001s"):
            self.stop_and_resume_long_run(signal.SIGKILL, "--save-every", period)
            (self.directory / "s").unlink()

    def test_bad_requests_are_rejected_before_anything_is_lost(self):
        self.run_walkers("--save", "s")
        saved = (self.directory / "s").read_bytes()
        self.write_file("cut", saved[:-20])
        for options, expected_messages in [
            (("--resume", "cut"), "truncated"),
            (("--resume", WALKERS), "not an Agency checkpoint"),
            (("--resume", "absent"), "No such file"),
            (("--free",), "free run"),
            (("--save-every", "soon"), "30s"),
        ]:
            self.assert_rejected(
                "run", WALKERS, "--save", "s", *options, expected_messages=expected_messages
            )
        self.assert_rejected(
            "run", WALKERS, "--set=fault=hang", "--save", "no/such/s", expected_messages="no/such/s"
        )
        self.assertEqual((self.directory / "s").read_bytes(), saved)
        self.assertEqual({path.name for path in self.directory.iterdir()}, {"s", "cut"})


if __name__ == "__main__":
    unittest.main()
