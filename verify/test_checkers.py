"""Tests the explorer and the nets' checks on programs and nets with known results."""

import dataclasses
import subprocess
import unittest
from xml.etree import ElementTree

import faults
import petri
import spin
from schedules import EXPLORE, Budget, run_explorer, search_scenario


class Explorer(unittest.TestCase):
    def test_finds_every_interleaving(self) -> None:
        for preemptions, outcome_count in ((0, "6"), (6, "90")):
            self.assertEqual(
                search_scenario("litmus/tickets", Budget(preemptions, 0))["outcomes"], outcome_count
            )

    def test_pruning_loses_no_outcome(self) -> None:
        for scenario in ("barrier", "latch", "queue", "run-control", "jobs/threads"):
            budget = Budget(2, 0)
            pruned, unpruned = (
                search_scenario(scenario, budget),
                search_scenario(scenario, budget, "--no-pruning"),
            )
            self.assertEqual(pruned["outcomes"], unpruned["outcomes"], scenario)
            self.assertLess(int(pruned["schedules"]), int(unpruned["schedules"]), scenario)

    def test_each_verdict_needs_the_minimum_budget_and_replays(self) -> None:
        for name, verdict, min_budget in (
            ("lost-update", "assertion", Budget(1, 0)),
            ("lock-order", "deadlock", Budget(1, 0)),
            ("spurious-wakeup", "assertion", Budget(0, 1)),
            ("relaxed", "race", Budget(0, 0)),
            ("use-after-free", "use after free", Budget(0, 0)),
            ("use-after-return", "race", Budget(0, 0)),
            ("livelock", "livelock", Budget(0, 0)),
        ):
            with self.subTest(name):
                result = search_scenario(f"litmus/{name}", min_budget)
                self.assertEqual(result["verdict"], verdict)
                self.assertTrue(
                    run_explorer(*result["replay"].split())["text"].endswith(result["text"])
                )
                if any(min_budget):
                    self.assertEqual(search_scenario(f"litmus/{name}", Budget(0, 0))["verdict"], "")

    def test_failures_name_functions_files_and_lines(self) -> None:
        race = search_scenario("litmus/relaxed", Budget(0, 0))["text"]
        self.assertRegex(race, r"thread \d writes at publish_relaxed litmus\.c:\d+")
        deadlock = search_scenario("litmus/lock-order", Budget(1, 0))
        self.assertRegex(deadlock["text"], r"blocks at ag_mutex_lock lock\.c:\d+")
        trace = run_explorer(*deadlock["replay"].split())["text"]
        self.assertRegex(trace, r"try_lock lock\.c:\d+ < ag_mutex_lock lock\.c:\d+ < lock_both")

    def test_release_and_acquire_do_not_race(self) -> None:
        self.assertEqual(search_scenario("litmus/release-acquire", Budget(3, 1))["verdict"], "")

    def test_the_documented_replay_matches_the_output(self) -> None:
        page = (faults.ROOT / "docs" / "verification.md").read_text()
        command, _, documented = page.partition("$ build/explore ")[2].partition("\n")
        self.assertEqual(run_explorer(*command.split())["text"], documented.partition("```")[0])

    def test_rejects_invalid_input(self) -> None:
        for schedule in ("0:7", "9999:1", "nonsense"):
            self.assertEqual(run_explorer("mutex", "--replay", schedule)["verdict"], "bad schedule")
        for arguments in ("", "nothing", "lock --preemptions -1"):
            command = [str(EXPLORE), *arguments.split()]
            process = subprocess.run(command, capture_output=True, text=True, check=False)
            self.assertEqual((process.returncode, process.stderr[:6]), (2, "usage:"))


def find_reachable_markings(net: petri.Net) -> list[dict[str, int]]:
    """The reference for Spin's count: a breadth-first search of the markings."""
    markings = [net.marking]
    for marking in markings:
        for transition in net.transitions:
            if all(marking[place] >= count for place, count in transition.inputs.items()):
                after = {
                    p: n - transition.inputs.get(p, 0) + transition.outputs.get(p, 0)
                    for p, n in marking.items()
                }
                if after not in markings:
                    markings.append(after)
    return markings


class Nets(unittest.TestCase):
    def test_spin_counts_the_markings_and_names_a_dead_transition(self) -> None:
        net = petri.load_net("auction")
        net.transitions.append(petri.Transition("board_sells_twice", {"sold": 2}, {"sold": 2}))
        result = spin.check_net(net, "bounded")
        self.assertEqual(result.dead_transitions, ["board_sells_twice"])
        self.assertEqual(result.marking_count, len(find_reachable_markings(net)))

    def test_the_drawings_show_the_nets(self) -> None:
        for name in petri.list_nets():
            drawing = ElementTree.parse(faults.ROOT / "docs" / "images" / f"net-{name}.svg")
            drawn = {str(title.text) for title in drawing.findall(".//{*}title")}
            arcs = {title for title in drawn if "->" in title}
            self.assertEqual(
                arcs, {f"{a.source}->{a.target}" for a in petri.load_net(name).arcs}, name
            )


class Faults(unittest.TestCase):
    def test_each_fault_matches_its_file(self) -> None:
        for fault in faults.load_faults("source") + faults.load_faults("net"):
            self.assertNotEqual(fault.inject(), (faults.ROOT / fault.file).read_text())

    def test_a_fault_that_does_not_match_is_rejected(self) -> None:
        with self.assertRaisesRegex(faults.CheckError, "0 times, not once"):
            dataclasses.replace(faults.load_faults("source")[0], find="no such text").inject()


if __name__ == "__main__":
    unittest.main()
