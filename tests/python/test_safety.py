"""No use of the package may crash the interpreter or read freed memory."""

# Also under: address
import contextlib
import gc
import itertools
import os
import random
import signal
import threading
import time
import unittest
import warnings

import numpy as np

from command import SANITIZE, CommandTest
from package import agency
from viewer_client import ViewerClient

SMALL = {
    "boids": {"boids": 40},
    "epidemic": {"people": 40},
    "messaging": {"workload": "scatter", "agents": 9},
    "spatial_dilemma": {"width": 9},
}


def create_simulation(step):
    """A simulation whose step is `step(agents)`."""

    class Probe(agency.Model):
        space = agency.Continuous(10, 10, 1)

        def step(self, agents):
            step(agents)

    return agency.Simulation(Probe, seed=1)


@contextlib.contextmanager
def interrupt_soon():
    timer = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    yield
    timer.join()


class Safety(CommandTest):
    def setUp(self):
        super().setUp()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def test_arrays_outlive_steps_and_close(self):
        sim = agency.Simulation("boids", seed=1)
        agents, x = sim.agents, sim.agents["x"]
        copy = x.tolist()
        sim.step(5)
        sim.close()
        sim.close()
        self.assertEqual(x.tolist(), copy)
        for operation in (sim.step, sim.reset, sim.view, lambda: sim.hash, lambda: agents["x"]):
            self.assertRaisesRegex(agency.Error, "closed", operation)

    def test_a_population_is_invalid_outside_its_step(self):
        retained = []
        sim = create_simulation(
            lambda agents: retained.extend([agents, agents.x, agents.nearby(2)])
        )
        sim.step()
        agents, x, near = retained
        copies = x.tolist(), near.dx.tolist()
        del sim
        gc.collect()
        self.assertEqual((x.tolist(), near.dx.tolist()), copies)
        for operation in (
            agents.random,
            lambda: agents.y,
            lambda: len(agents),
            lambda: agents.spawn(1),
        ):
            self.assertRaises(agency.BusyError, operation)

    def test_reentering_raises(self):
        def reenter(agents):
            for operation in (sim.step, sim.close, sim.reset, sim.view, lambda: sim.agents["x"]):
                self.assertRaises(agency.BusyError, operation)

        sim = create_simulation(reenter)
        sim.step(2)
        self.assertEqual(sim.steps, 2)

    def test_closing_from_another_thread_raises(self):
        inside, done = threading.Event(), threading.Event()
        sim = create_simulation(lambda agents: (inside.set(), done.wait()))
        stepper = threading.Thread(target=sim.step)
        stepper.start()
        inside.wait()
        self.assertRaises(agency.BusyError, sim.close)
        done.set()
        stepper.join()
        self.assertEqual(sim.steps, 1)

    def test_a_callbacks_exception_reaches_the_caller(self):
        def raise_error(_):
            raise ZeroDivisionError("mine")

        class BadMetric(agency.Model):
            broken = agency.metric(lambda self, agents: raise_error(agents))

        sim = create_simulation(raise_error)
        for call in (
            sim.step,
            lambda: agency.Simulation(BadMetric).metrics,
            lambda: agency.Simulation("prisoners", strategies=[raise_error], threads=2).step(9),
            lambda: agency.Simulation("market", strategies=["bold", raise_error]).step(900),
            lambda: agency.tournament("prisoners", ["defector", raise_error], threads=2),
        ):
            self.assertRaisesRegex(ZeroDivisionError, "mine", call)
        self.assertRaisesRegex(agency.RunError, "mine", sim.step)
        sim.reset()
        self.assertEqual(sim.outcome, "unfinished")

    def test_python_never_runs_on_a_fiber(self):
        sim = agency.Simulation("prisoners", strategies=[self.fail], engine="fibers")
        self.assertRaisesRegex(agency.RunError, "another engine", sim.step, 9)

    def test_a_view_may_return_a_run_that_is_not_set_up(self):
        sim = agency.Simulation("schelling", seed=1)
        with sim.view(open_browser=False) as view:
            tab = ViewerClient(view.url)
            tab.send_commands("stop")
            tab.wait_until()
            tab.send_control("parameter", "residents", 99_999)
            tab.send_commands("start")
            tab.wait_until()
            tab.close()
        self.assertRaisesRegex(agency.Error, "set up", sim.step)
        for operation in (lambda: sim.hash, lambda: sim.messages, sim.agents.to_frame, sim.run):
            with contextlib.suppress(agency.Error):
                operation()
        sim.reset()
        self.assertEqual(len(sim.agents), 1000)

    def test_ctrl_c_stops_between_steps(self):
        def drift(agents):
            agents.x += 0.1
            time.sleep(0.002)
            agents.y += agents.random()

        for create in (
            lambda: agency.Simulation("boids", seed=1, boids=99),
            lambda: create_simulation(drift),
        ):
            sim, reference = create(), create()
            with self.assertRaises(KeyboardInterrupt), interrupt_soon():
                sim.step(10**15)
            sim.step()
            reference.step(sim.steps)
            self.assertEqual(sim.hash, reference.hash)

    def test_ctrl_c_stops_a_sweep_and_its_workers(self):
        with self.assertRaises(KeyboardInterrupt), interrupt_soon():
            agency.sweep("boids", steps=10**9, replicates=4)
        self.assertRaises(ChildProcessError, os.waitpid, -1, os.WNOHANG)

    def test_two_threads(self):
        *pair, reference = (agency.Simulation("wolfsheep", seed=1) for _ in range(3))
        threads = [threading.Thread(target=sim.step, args=(200,)) for sim in pair]
        for thread in threads:
            thread.start()
        reference.step(200)
        for thread in threads:
            thread.join()
        self.assertEqual([sim.hash for sim in pair], [reference.hash] * 2)

    def test_a_forked_child_cannot_use_the_parents(self):
        sim = agency.Simulation("boids", boids=20_000, threads=2)
        sim.step(3)
        if not (child := os.fork()):
            try:
                sim.step()
            except agency.Error:
                os._exit(7)
            os._exit(0)
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), 7)

    def test_any_field_value_is_rejected_or_handled_safely(self):
        values = [0, 1, -1, 2, 7, 100, 255, 10**4, -(10**4), np.nan]
        if not SANITIZE:  # These overflow a model's own sums, which harms only its result.
            values += [2**31 - 1, -(2**31), 2**63 - 1, 1e30, -1e300]
        generator, accepted = random.Random(1), 0
        warnings.simplefilter("ignore", RuntimeWarning)
        for name in [line.split()[0] for line in self.run_agency("list").stdout.splitlines()]:
            sim = agency.Simulation(name, seed=1, threads=1, **SMALL.get(name, {}))
            fields = [(k, f) for k in sim.agents.kinds for f in sim.agents.of(k).keys()[2:]]
            for (kind, field), value in itertools.product(fields, values):
                sim.reset(generator.randrange(100))
                sim.step(generator.randrange(60 if name == "market" else 4))
                with contextlib.suppress(agency.Error):
                    sim.agents.of(kind)[field] = value
                    accepted += 1
                    sim.step(100 if name == "market" else 3)
                    self.assertTrue(sim.metrics and sim.hash)
        self.assertGreater(accepted, 300)


if __name__ == "__main__":
    unittest.main()
