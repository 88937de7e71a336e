"""The epidemic, against theory, and edge lists through the command."""

import unittest

from command import CommandTest, make_set_options

PATH = "A,B\nB,C\nC,D\n"
CERTAIN = ["--set", "transmission=1", "--set", "recovery=1"]


class Epidemic(CommandTest):
    def read_health_by_node(self, *options):
        self.run_agency("run", "epidemic", *options, "--agents-out", "out.csv")
        return {r["node"]: r["health"] for r in self.read_csv_rows("out.csv")}

    def test_a_large_outbreak_reaches_the_theoretical_final_size(self):
        options = make_set_options(
            people=100000, degree=8, transmission=0.25, recovery=1, infected=30
        )
        metrics = self.run_agency_json("run", "epidemic", *options, "--seed", 1)["metrics"]
        self.assertAlmostEqual(metrics["recovered"] / 100000, 0.797, delta=0.008)
        self.assertEqual(metrics["infected"], 0)
        self.assertEqual(metrics["recovered"] + metrics["susceptible"], 100000)

    def test_an_infection_crosses_one_link_per_step(self):
        people = "node,health\nD,susceptible\nA,infected\nB,susceptible\nC,susceptible\n"
        files = [
            "--edges",
            self.write_file("e.csv", PATH),
            "--agents-in",
            self.write_file("a.csv", people),
        ]
        self.assertEqual(
            self.read_health_by_node(
                *files, *make_set_options(transmission=1, recovery=0), "--steps", 1
            ),
            {"A": "infected", "B": "infected", "C": "susceptible", "D": "susceptible"},
        )
        result = self.run_agency_json("run", "epidemic", *files, *CERTAIN)
        self.assertEqual((result["steps"], result["metrics"]["recovered"]), (4, 4))

    def test_duplicate_edges_and_self_loops_do_not_raise_transmission(self):
        pairs = "".join(f"a{i} b{i}\nb{i} a{i}\na{i} b{i}\na{i} a{i}\n" for i in range(4000))
        people = "".join(f"a{i},infected\nb{i},susceptible\n" for i in range(4000))
        files = ["--edges", self.write_file("e.txt", pairs)]
        files += ["--agents-in", self.write_file("a.csv", "node,health\n" + people)]
        result = self.run_agency_json(
            "run", "epidemic", *files, *make_set_options(transmission=0.3, recovery=1), "--seed", 1
        )
        self.assertAlmostEqual(result["metrics"]["susceptible"] / 4000, 0.7, delta=0.025)
        self.assertEqual(result["metrics"]["peak_infected"], 4000)

    def test_the_peak_is_the_running_maximum_and_the_initial_count_is_exact(self):
        self.run_agency("run", "epidemic", "--seed", 1, "--metrics-out", "m.csv")
        rows = self.read_csv_rows("m.csv")
        counts = [int(row["infected"]) for row in rows]
        self.assertEqual((counts[0], counts[-1], min(counts[:-1]) > 0), (10, 0, True))
        for step, row in enumerate(rows):
            self.assertEqual(int(row["peak_infected"]), max(counts[: step + 1]))

    def test_every_engine_and_topology(self):
        for topology in "random", "small_world", "scale_free":
            options = [
                *make_set_options(people=5000, topology=topology),
                "--seed",
                2,
                "--steps",
                15,
            ]
            hashes = {
                self.run_agency_json("run", "epidemic", *options, "--engine", engine)["hash"]
                for engine in ("sequential", "threads", "tasks", "fibers")
            }
            self.assertEqual(len(hashes), 1)

    def test_the_order_of_an_edge_list_changes_nothing(self):
        edges = [(i, (i * 7 + k) % 50) for i in range(50) for k in (1, 2)]
        forward = "".join(f"{a},{b}\n" for a, b in edges)
        backward = "from\tto\n" + "".join(f"{b}\t{a}\n" for a, b in reversed(edges))
        first, second = (
            self.run_agency_json(
                "run", "epidemic", "--seed", 1, "--edges", self.write_file("e.csv", text)
            )["hash"]
            for text in (forward, backward)
        )
        self.assertEqual(first, second)

    def test_a_resumed_run_needs_no_edge_list(self):
        options = [
            "--edges",
            self.write_file("e.csv", PATH),
            *make_set_options(infected=1, recovery=0),
            "--seed",
            1,
        ]
        expected = self.read_health_by_node(*options, "--steps", 30)
        self.run_agency("run", "epidemic", *options, "--steps", 3, "--save", "saved")
        (self.directory / "e.csv").unlink()
        self.assertEqual(self.read_health_by_node("--resume", "saved", "--steps", 30), expected)

    def test_errors_identify_the_invalid_input(self):
        edges = self.write_file("e.csv", PATH)
        self.assert_rejected(
            "run", "ultradome", "--edges", edges, expected_messages=["--edges", "network"]
        )
        self.assert_rejected(
            "run",
            "epidemic",
            "--edges",
            self.write_file("b.csv", PATH + "E\n"),
            expected_messages="b.csv, line 4",
        )
        people = self.write_file("a.csv", "node,health\nE,infected\n")
        self.assert_rejected(
            "run",
            "epidemic",
            "--edges",
            edges,
            "--agents-in",
            people,
            expected_messages="no node 'E'",
        )
        people = self.write_file("a.csv", "node,health\n1000,infected\n")
        self.assert_rejected(
            "run", "epidemic", "--agents-in", people, expected_messages="no node 1000"
        )
        self.assert_rejected(
            "run",
            "epidemic",
            *make_set_options(topology="small_world", degree=3),
            expected_messages="even degree",
        )


if __name__ == "__main__":
    unittest.main()
