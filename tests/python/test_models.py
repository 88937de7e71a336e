"""Models written in Python, against plain NumPy."""

# Also under: address
import runpy
import unittest

import numpy as np

from command import ROOT, CommandTest
from package import agency
from viewer_client import ViewerClient

Wealth = runpy.run_path(ROOT / "examples/python/wealth.py")["Wealth"]
Schelling = runpy.run_path(ROOT / "examples/python/schelling.py")["Schelling"]


def run_one_step(step, edges=None, **declared):
    """Runs one step of a model defined by the arguments."""
    members = {"step": lambda self, agents: step(agents), **declared}
    sim = agency.Simulation(type("Probe", (agency.Model,), members), seed=1, edges=edges)
    sim.step()
    return sim


def compute_periodic_offsets(positions, length):
    offsets = positions[None, :] - positions[:, None]
    return offsets - length * np.round(offsets / length)


class Life(agency.Model):
    space = agency.Continuous(30, 20, 3)
    fields = {"age": "uint8", "mood": ("calm", "cross")}
    totals = {"born": int}

    def step(self, agents):
        agents.age += 1
        agents.x += agents.random_normal()
        agents.mood[agents.nearby(3).count > 4] = "cross"
        agents.die(agents.random() < 0.1)
        parents = agents.random() < 0.11
        self.born += parents.sum()
        agents.spawn(parents, age=0)


class Models(CommandTest):
    def test_neighbours_match_brute_force(self):
        def check(agents):
            agents.x = agents.x + 45  # The search must see this, wrapped.
            near = agents.nearby(4)
            dx, dy = compute_periodic_offsets(agents.x, 30), compute_periodic_offsets(agents.y, 7)
            close = (np.hypot(dx, dy) < 4) & ~np.eye(len(agents), dtype=bool)
            self.assertEqual(
                sorted(zip(near.agent, near.other, strict=True)),
                sorted(zip(*close.nonzero(), strict=False)),
            )
            np.testing.assert_allclose(near.sum(near.dx), (dx * close).sum(1), atol=1e-9)
            self.assertLess(agents.x.max(), 30)

        run_one_step(check, space=agency.Continuous(30, 7, 2))

    def test_a_space_with_a_depth_has_z(self):
        def check(agents):
            self.assertGreater(agents.z.max(), 9)
            agents.z += 11
            near = agents.nearby(3)
            self.assertLess(agents.z.max(), 11)
            dx, dy, dz = (compute_periodic_offsets(getattr(agents, axis), 11) for axis in "xyz")
            distances = np.sqrt(dx**2 + dy**2 + dz**2)
            close = (
                distances < 3
                if agents.z.dtype == float
                else abs(np.dstack([dx, dy, dz])).max(2) <= 3
            )
            np.testing.assert_array_equal(near.count, close.sum(1) - 1)
            np.testing.assert_allclose(near.dz, dz[near.agent, near.other], atol=1e-9)

        run_one_step(check, space=agency.Continuous(11, 11, 3, depth=11))
        run_one_step(check, space=agency.Grid(11, 11, wrap=True, depth="d"), parameters={"d": 11})

    def test_a_network_from_edges(self):
        neighbour_counts = []
        path = self.directory / self.write_file("edges.csv", "from,to\na,b\nb,c\nb,d\n")
        run_one_step(
            lambda agents: neighbour_counts.extend(agents.nearby(1).count),
            path,
            space=agency.Network(4),
        )
        self.assertEqual(neighbour_counts, [1, 3, 1, 1])

    def test_wealth_is_conserved_and_gini_converges(self):
        sim = agency.Simulation(Wealth, seed=1, agents=5000)
        gini = sim.run(50, every=50)["gini"]
        coins = sim.agents["coins"]
        self.assertEqual((coins.sum(), coins.min()), (5000, 0))
        pairwise = np.abs(coins[:1000, None] - coins).mean() / 2
        self.assertAlmostEqual(gini.iloc[-1], pairwise, delta=0.02)
        self.assertAlmostEqual(gini.iloc[0], 0)

    def test_schelling_moves_exactly_the_unhappy(self):
        sim = agency.Simulation(Schelling, seed=1)
        x, y, group = (sim.agents[name] for name in ("x", "y", "group"))
        adjacent = np.maximum(abs(x[:, None] - x), abs(y[:, None] - y)) == 1
        unhappy = (adjacent & (group[:, None] == group)).sum(1) < 3
        sim.step()
        np.testing.assert_array_equal((sim.agents["x"] != x) | (sim.agents["y"] != y), unhappy)
        self.assertEqual(sim.metrics["moves"], unhappy.sum())
        self.assertEqual(len(set(zip(sim.agents["x"], sim.agents["y"], strict=True))), 1000)

    def test_random_streams_are_independent_and_per_agent(self):
        samples = []
        for count in (2000, 3000):
            run_one_step(
                lambda a: samples.extend([a.random(), a.random()]), parameters={"agents": count}
            )
        np.testing.assert_array_equal(samples[1], samples[3][:2000])
        self.assertLess(abs(np.corrcoef(samples[2], samples[3])[0, 1]), 0.06)

    def test_births_and_deaths_survive_a_checkpoint_on_any_engine(self):
        uninterrupted, first = agency.Simulation(Life, seed=5), agency.Simulation(Life, seed=5)
        uninterrupted.step(20)
        first.step(8)
        first.save(self.directory / "life")
        for engine in ("sequential", "tasks", "fibers"):
            resumed = agency.Simulation(Life, engine=engine)
            resumed.load(self.directory / "life")
            resumed.step(12)
            self.assertEqual(resumed.hash, uninterrupted.hash)
        self.assertEqual(uninterrupted.agents["id"].max(), 100 + uninterrupted.metrics["born"])
        self.assertEqual(set(uninterrupted.agents["mood"]), {"calm", "cross"})

    def test_the_viewer_runs_it(self):
        sim, reference = (agency.Simulation(Schelling, seed=1) for _ in range(2))
        view = sim.view(open_browser=False)
        tab = ViewerClient(view.url)
        tab.send_commands("start")
        tab.wait_until(lambda status: int(status["step"]) >= 3)
        self.assertGreater(len(tab.get_frame()[1]), 4000)
        tab.close()
        view.close()
        reference.step(sim.steps)
        self.assertEqual(sim.hash, reference.hash)

    def test_a_model_can_end(self):
        class Brief(agency.Model):
            totals = {"age": int}

            def step(self, agents):
                self.age += 1
                if self.age == 3:
                    self.end()

        sim = agency.Simulation(Brief)
        self.assertEqual((list(sim.run()["age"]), sim.outcome), ([0, 1, 2, 3], "ended"))

    def test_errors_name_their_cause(self):
        def make_setter(name, value):
            return lambda agents: setattr(agents, name, value)

        for step, declared, expected_message in [
            (make_setter("coin", 1), {"fields": {"coins": int}}, "did you mean 'coins'"),
            (make_setter("coins", 0.5), {"fields": {"coins": int}}, "cannot be 0.5"),
            (make_setter("coins", 256), {"fields": {"coins": "uint8"}}, "cannot be 256"),
            (make_setter("x", np.inf), {"space": agency.Continuous(9, 9, 1)}, "cannot be inf"),
            (make_setter("x", 99), {"space": agency.Grid(9, 9)}, "grid"),
            (lambda agents: agents.die([1, 2]), {}, "booleans"),
            (lambda agents: agents.nearby(1), {}, "space"),
            (print, {"space": agency.Grid("widht", 9), "parameters": {"width": 9}}, "'width'"),
            (print, {"space": agency.Grid(3, 3, exclusive=True)}, "more agents than grid cells"),
            (print, {"fields": {"name": str}}, "name cannot be"),
            (print, {"create": lambda self, agents: setattr(self, "sum", 1)}, "totals"),
        ]:
            with (
                self.subTest(expected_message),
                self.assertRaisesRegex(agency.Error, expected_message),
            ):
                run_one_step(step, **declared)


if __name__ == "__main__":
    unittest.main()
