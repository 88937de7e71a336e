"""Random specifications give one hash from the command line, Python, the viewer and a sweep."""

import json
import random
import unittest
from dataclasses import dataclass

from command import AGENCY, CommandTest, make_set_options, parse_csv_rows
from package import agency
from viewer_client import ViewerProcess

CASE_COUNT = 16
STEP_COUNT = 12
NODE_COUNT = 40
LIVE_VALUES = {
    "boids": {"cohesion": [0, 0.5, 3], "separation": [0, 0.5, 2]},
    "epidemic": {"transmission": [0.02, 0.1, 0.3], "recovery": [0, 0.01, 0.05]},
}


@dataclass
class Case:
    model: str
    config: dict
    settings: dict  # For --set.
    inputs: dict  # Explicit inputs, by option name.
    schedule_rows: list
    saved_step: int | None
    branch: dict  # For --set with --resume.
    repeats_options: bool  # Whether the resuming command repeats the first one's options.


def format_options(values):
    return [f"--{name}={value}" for name, value in values.items()]


class Hosts(CommandTest):
    def write_inputs(self, model, generator):
        """Returns the input options of set-up, and the parameters that go with them."""
        if generator.random() < 0.4:
            return {}, {"boids": 30} if model == "boids" else {"people": NODE_COUNT, "infected": 5}
        if model == "boids":
            rows = [
                ",".join(f"{generator.uniform(1, limit):.3f}" for limit in (20, 20, 2, 2, 9))
                for _ in range(25)
            ]
            self.write_file("agents.csv", "\n".join(["x,y,vx,vy,age", *rows, ""]))
            return {"agents-in": self.directory / "agents.csv", "ignore-columns": "age"}, {}
        rows = [
            f"{node},n{node},n{(node + offset) % NODE_COUNT}"
            for node in range(NODE_COUNT)
            for offset in (1, generator.randrange(2, 15))
        ]
        self.write_file("edges.csv", "\n".join(["day,a,b", *rows, ""]))
        return {"edges": self.directory / "edges.csv", "edge-columns": "a,b"}, {"infected": 5}

    def make_case(self, generator):
        model = generator.choice(list(LIVE_VALUES))
        values = LIVE_VALUES[model]

        def pick_settings():
            return {n: generator.choice(v) for n, v in values.items() if generator.random() < 0.5}

        def pick_changes():
            steps = generator.sample(range(STEP_COUNT), generator.randrange(3))
            return [(step, *change) for step in steps for change in pick_settings().items()]

        inputs, parameters = self.write_inputs(model, generator)
        schedule_rows = pick_changes()
        if schedule_rows:
            lines = ["step,name,value", *(",".join(map(str, row)) for row in schedule_rows), ""]
            inputs["schedule"] = self.directory / self.write_file("s.csv", "\n".join(lines))
        config = {
            "model": model,
            "parameters": {**parameters, **pick_settings()},
            "steps": STEP_COUNT,
            "changes": [{"step": s, "name": n, "value": v} for s, n, v in pick_changes()],
            "inputs": {},
        }
        if generator.random() < 0.5:
            for name, value in inputs.items():
                (config if name.endswith("columns") else config["inputs"])[name] = str(value)
            inputs = {}
        saved_step = generator.choice([None, *generator.sample(range(STEP_COUNT), 2)])
        name = generator.choice(list(values))
        branch = {name: 0.25} if saved_step is not None and generator.random() < 0.6 else {}
        repeats_options = generator.random() < 0.5
        return Case(
            model,
            config,
            pick_settings(),
            inputs,
            schedule_rows,
            saved_step,
            branch,
            repeats_options,
        )

    def list_changes(self, case):
        """Every change in order of precedence: the config's, the schedule's, then the branch."""
        changes = [(c["step"], c["name"], c["value"]) for c in case.config["changes"]]
        branch = [(case.saved_step, name, value) for name, value in case.branch.items()]
        return changes + case.schedule_rows + branch

    def run_reference(self, case, seed):
        """Applies each value manually, without a config, a schedule or a checkpoint."""
        options = {**case.config, **case.config["inputs"], **case.inputs}
        names = ["agents-in", "ignore-columns", "edges", "edge-columns"]
        inputs = {name.replace("-", "_"): options[name] for name in names if name in options}
        parameters = {**case.config["parameters"], **case.settings}
        with agency.Simulation(case.model, seed=seed, **inputs, **parameters) as simulation:
            for step in range(STEP_COUNT):
                for change_step, name, value in self.list_changes(case):
                    if change_step == step:
                        simulation.parameters[name] = value
                simulation.step()
            return simulation.hash

    def run_sweep(self, case):
        """A sweep has no checkpoints, so its schedule holds the branch. Returns its one run."""
        rows = {(step, name): value for step, name, value in self.list_changes(case)}
        lines = [f"{step},{name},{value}" for (step, name), value in rows.items()]
        self.write_file("sweep.csv", "\n".join(["step,name,value", *lines, ""]))
        (self.directory / "sweep.db").unlink(missing_ok=True)
        options = format_options({**case.inputs, "schedule": "sweep.csv", "config": "c.json"})
        options += make_set_options(**case.settings)
        self.run_agency("sweep", *options, "--seed=1", "--jobs=1", "--out=sweep.db")
        (row,) = parse_csv_rows(self.run_agency("results", "sweep.db").stdout)
        return row

    def run_viewer(self, *options):
        viewer = ViewerProcess(AGENCY, *options, "--no-open", cwd=self.directory)
        try:
            viewer.send_control("setting", "speed_limit", "flat out")
            viewer.send_commands("start")
            viewer.wait_until(lambda status: status["state"] == "finished")
            return viewer.get_json("run.json")
        finally:
            viewer.close()

    def check_case(self, case, generator):
        config_path = self.directory / self.write_file("c.json", json.dumps(case.config))
        run = self.run_sweep(case)
        seed = int(run["seed"])
        hashes = {"sweep": run["hash"]}
        options = ["--config=c.json", f"--seed={seed}", "--threads=1", *format_options(case.inputs)]
        options += make_set_options(**case.settings)
        keywords = {name.replace("-", "_"): value for name, value in case.inputs.items()}
        keywords.update(case.settings, config=config_path, seed=seed)

        if case.saved_step is not None:
            checkpoint = self.directory / "saved"
            if generator.random() < 0.5:
                self.run_agency("run", *options, f"--steps={case.saved_step}", "--save=saved")
            else:
                with agency.Simulation(**keywords) as simulation:
                    simulation.step(case.saved_step)
                    simulation.save(checkpoint)
            if not case.repeats_options:
                options, keywords = [f"--steps={STEP_COUNT}"], {}
            options += ["--resume=saved", *make_set_options(**case.branch)]
            keywords.update(case.branch, resume=checkpoint)

        with agency.Simulation(case.model, **keywords) as simulation:
            simulation.step(STEP_COUNT - simulation.steps)
            hashes["Python"] = simulation.hash
        records = {
            "command": self.run_agency_json("run", case.model, *options),
            "viewer": self.run_viewer(case.model, *options),
        }
        for host, record in records.items():
            self.write_file("record.json", json.dumps(record))
            replay = self.run_agency_json("run", "--config=record.json")
            self.assertEqual(replay["warnings"], [])
            hashes.update({host: record["hash"], f"replay of the {host}": replay["hash"]})
        self.assertEqual(hashes, dict.fromkeys(hashes, self.run_reference(case, seed)))

    def test_every_host_gives_the_hash_of_the_reference(self):
        for seed in range(CASE_COUNT):
            generator = random.Random(seed)
            case = self.make_case(generator)
            with self.subTest(seed=seed, case=case):
                self.check_case(case, generator)


if __name__ == "__main__":
    unittest.main()
