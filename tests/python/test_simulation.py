"""Simulations of C models, against the command line."""

# Also under: address
import csv
import math
import unittest

import numpy as np

from command import ROOT, CommandTest, make_set_options
from package import agency
from viewer_client import ViewerClient

SMALL = {"messaging": {"workload": "scatter", "agents": 50}}


class Simulations(CommandTest):
    def test_a_gladiator_changed_before_the_first_step_is_checked(self):
        dome = agency.Simulation("ultradome", seed=1, gladiators=2)
        dome.agents["health"] = [100, 150]
        with self.assertRaisesRegex(agency.RunError, "gladiator 2: health"):
            dome.step()

    def test_every_model_agrees_with_the_command_line(self):
        names = [line.split()[0] for line in self.run_agency("list").stdout.splitlines()]
        self.assertIn("boids", names)
        for name in names:
            parameters = SMALL.get(name, {})
            report = self.run_agency_json(
                "run", name, "--seed", 2**63 - 1, "--steps", 7, *make_set_options(**parameters)
            )
            with self.subTest(name), agency.Simulation(name, seed=2**63 - 1, **parameters) as sim:
                sim.step(3)
                for kind in sim.agents.kinds:
                    sim.agents.of(kind).to_frame()
                sim.step(4)
                metrics = {n: None if math.isnan(v) else v for n, v in sim.metrics.items()}
                self.assertEqual((sim.hash, metrics), (report["hash"], report["metrics"]))
                self.assertEqual((sim.steps, len(sim.agents)), (report["steps"], report["agents"]))

    def test_describe(self):
        self.assertEqual(agency.describe("market"), self.run_agency_json("describe", "market"))

    def test_a_users_file_and_each_engine(self):
        self.run_agency("new", "my model.c")
        expected = self.run_agency_json("run", "my model.c", "--seed", 3, "--steps", 20)["hash"]
        for engine in ("sequential", "threads", "tasks", "fibers"):
            sim = agency.Simulation(self.directory / "my model.c", seed=3, engine=engine)
            sim.step(20)
            self.assertEqual(sim.hash, expected)

    def test_fields_come_in_id_order_across_kinds(self):
        self.run_agency("run", "wolfsheep", "--seed", 1, "--steps", 9, "--agents-out", "all.csv")
        rows = sorted(
            csv.DictReader(self.read_file("all.csv").splitlines()), key=lambda r: int(r["id"])
        )
        sim = agency.Simulation("wolfsheep", seed=1)
        sim.step(9)
        for name in ("id", "kind", "x"):
            self.assertEqual([str(v) for v in sim.agents[name]], [row[name] for row in rows])
        sim.agents["x"] = sim.agents["id"] % 5
        wolves = sim.agents.of("wolf")
        np.testing.assert_array_equal(wolves["x"], wolves["id"] % 5)

    def test_written_fields_affect_the_run(self):
        source, copy = (agency.Simulation("boids", seed=seed, boids=300) for seed in (1, 2))
        source.step(5)
        copy.step(2)
        copy.agents.update({name: source.agents[name] for name in ("x", "y", "vx", "vy")})
        source.step(10)
        copy.step(10)
        np.testing.assert_array_equal(copy.agents["vx"], source.agents["vx"])

    def test_a_rejected_write_changes_nothing(self):
        sim, reference = (agency.Simulation("schelling", seed=1) for _ in range(2))
        for name, value, expected_message in [
            ("x", 0, "cell"),
            ("x", sim.agents["x"] + 40, "grid"),
            ("x", 0.5, "cannot be 0.5"),
            ("x", [1, 2], "shape"),
            ("group", "frist", "did you mean 'first'"),
            ("group", 7, "cannot be 7"),
            ("id", 1, "'id'"),
        ]:
            with (
                self.subTest(name=name),
                self.assertRaisesRegex(agency.InputError, expected_message),
            ):
                sim.agents[name] = value
        sim.step(3)
        reference.step(3)
        self.assertEqual(sim.hash, reference.hash)

    def test_the_node_field_is_validated_case_insensitively(self):
        self.run_agency("new", "my.c", "--template", "network")
        source = self.read_file("my.c").replace("int32_t node;", "int32_t Node;")
        self.write_file("my.c", source.replace("Person, node,", "Person, Node,"))
        sim = agency.Simulation(self.directory / "my.c", seed=1)
        self.assertRaisesRegex(agency.InputError, "node", sim.agents.update, {"Node": 10**6})

    def test_an_assignment_that_would_do_nothing_raises(self):
        sim = agency.Simulation("boids")
        self.assertRaisesRegex(AttributeError, "sim.set", setattr, sim, "cohesion", 2)
        self.assertRaisesRegex(AttributeError, r"agents\['x'\]", setattr, sim.agents, "x", 2)

    def test_layers_and_the_clock(self):
        sim = agency.Simulation("wolfsheep", seed=1, width=30)
        sim.step_until(7.5)
        self.assertEqual((sim.steps, sim.time), (7, 7))
        (grass,) = sim.layers.values()
        self.assertEqual(grass.shape, (30, 30))
        sheep = sim.agents.of("sheep")
        self.assertEqual((grass == 0).sum(), sim.metrics["grass"])
        self.assertGreater((grass[sheep["y"], sheep["x"]] > 0).mean(), 0.8)

    def test_edges_are_those_that_the_command_writes(self):
        self.run_agency("run", "epidemic", "--seed", 1, "--steps", 0, "--edges-out", "edges.csv")
        rows = np.loadtxt(self.directory / "edges.csv", int, delimiter=",", skiprows=1)
        edges = agency.Simulation("epidemic", seed=1).edges
        np.testing.assert_array_equal(np.c_[edges["source"], edges["target"]], rows)
        self.assertEqual(len(agency.Simulation("boids").edges["weight"]), 0)

    def test_live_parameters(self):
        sim = agency.Simulation("boids", seed=1, boids=100)
        sim.set(cohesion=0.25)
        sim.step(10)
        options = make_set_options(boids=100, cohesion=0.25)
        self.assertEqual(
            sim.hash,
            self.run_agency_json("run", "boids", "--seed", 1, "--steps", 10, *options)["hash"],
        )
        with self.assertRaisesRegex(agency.InputError, "boids"):
            sim.parameters["boids"] = 5
        self.assertEqual((sim.parameters["boids"], sim.parameters["cohesion"]), (100, 0.25))

    def test_run_records_the_rows_of_metrics_out(self):
        self.run_agency(
            "run", "boids", "--seed", 1, "--steps", 25, "--every", 10, "--metrics-out", "m.csv"
        )
        rows = list(csv.DictReader(self.read_file("m.csv").splitlines()))
        frame = agency.Simulation("boids", seed=1).run(25, every=10)
        for name in ("step", "polarization"):
            self.assertEqual(list(frame[name]), [float(row[name]) for row in rows])

    def test_run_goes_to_the_models_end(self):
        sim = agency.Simulation("ultradome", seed=1)
        frame = sim.run()
        report = self.run_agency_json("run", "ultradome", "--seed", 1)
        self.assertEqual((sim.hash, frame["step"].iloc[-1]), (report["hash"], report["steps"]))

    def test_checkpoints_are_compatible_with_the_command_line(self):
        expected = self.run_agency_json("run", "market", "--seed", 1, "--steps", 200)["hash"]
        sim = agency.Simulation("market", seed=1)
        sim.step(50)
        sim.save(self.directory / "a")
        self.run_agency("run", "market", "--resume", "a", "--steps", 120, "--save", "b")
        sim.load(self.directory / "b")
        sim.step(200 - sim.steps)
        self.assertEqual(sim.hash, expected)
        with self.assertRaisesRegex(agency.InputError, "checkpoint"):
            sim.load(ROOT / "Makefile")
        self.assertEqual(sim.hash, expected)

    def test_errors_carry_the_librarys_message(self):
        for model, options, expected_message in [
            ("boid", {}, "did you mean 'boids'"),
            ("boids", {"boid": 1}, "did you mean 'boids'"),
            ("boids", {"boids": -1}, "boids"),
            ("boids", {"cohesion": math.nan}, "cohesion"),
            ("boids", {"seed": 2**64}, "seed"),
            ("boids", {"engine": "task"}, "did you mean 'tasks'"),
            ("boids", {"agents_in": "nowhere.csv"}, "nowhere.csv"),
            ("boids\0", {}, "null"),
            (3, {}, "a model is"),
        ]:
            with (
                self.subTest(expected_message),
                self.assertRaisesRegex(agency.InputError, expected_message),
            ):
                agency.Simulation(model, **options)

    def test_the_viewer_owns_the_run_until_it_closes(self):
        sim, reference = (agency.Simulation("boids", seed=1, boids=50) for _ in range(2))
        sim.step(2)
        with sim.view(open_browser=False) as view:
            self.assertRaises(agency.BusyError, sim.step)
            tab = ViewerClient(view.url)
            self.assertIn(b"<html", tab.get(""))
            tab.send_commands("step")
            tab.wait_until(lambda status: int(status["step"]) == 3)
            tab.close()
        reference.step(3)
        self.assertEqual(sim.hash, reference.hash)


if __name__ == "__main__":
    unittest.main()
