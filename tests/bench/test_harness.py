"""The benchmark harness's arithmetic and bookkeeping, with measurements that time nothing."""

import sys
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path
from unittest import mock

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))

import compare  # noqa: E402
import results  # noqa: E402
from harness import (  # noqa: E402
    BoundedMetric,
    Comparison,
    ScalingCase,
    measure_bytes_per_item,
    measure_wall_time,
    take_sample,
)


def make_measurement(*values):
    """A measurement that fails if it is run more often than it has values."""
    return iter(values).__next__


def measure_rows(*cases, rounds=1):
    cases_by_key = {f"topic/{case.name}": case for case in cases}
    rows = []
    with mock.patch("compare.describe_machine", return_value="a machine"):
        for group in compare.group_cases(cases_by_key):
            samples = compare.measure_group(group, rounds)
            rows += [compare.summarise_case(key, case, samples) for key, case in group.items()]
    return sorted(rows, key=lambda row: row.name)


class Harness(unittest.TestCase):
    def test_the_ratio_is_the_median_of_each_rounds_own(self):
        (row,) = measure_rows(
            Comparison("a", make_measurement(1, 10, 4), make_measurement(3, 20, 4), target=2.5),
            rounds=3,
        )
        self.assertEqual((row.candidate, row.baseline, row.ratio), (4, 4, 2))
        self.assertEqual((row.verdict, row.shortfall), ("missed", 1.25))

    def test_bounds_and_scaling(self):
        rows = measure_rows(
            BoundedMetric("a", make_measurement(400), "bytes", maximum=200),
            BoundedMetric("b", make_measurement(400), "MB/s", minimum=200),
            BoundedMetric("c", make_measurement(400)),
            ScalingCase("d", make_measurement(1), make_measurement(40), target=0.7),
            ScalingCase("e", make_measurement(1), make_measurement(4), target=0.7, factor=4),
        )
        self.assertEqual(
            [(row.ratio, row.verdict) for row in rows],
            [(0.5, "missed"), (2, "met"), (None, ""), (0.25, "missed"), (1, "met")],
        )

    def test_a_shared_measurement_runs_once_a_round(self):
        one, two, four, eight = (make_measurement(value) for value in (1, 2, 4, 8))
        rows = measure_rows(
            Comparison("a", one, two), Comparison("b", eight, four), Comparison("c", two, eight)
        )
        self.assertEqual([row.ratio for row in rows], [2, 0.5, 4])

    def test_peak_memory_is_the_commands_own(self):
        def time_allocation(megabytes):
            return measure_wall_time(sys.executable, "-c", f"b'x' * {megabytes}_000_000")

        own_allocation = b"x" * 50_000_000
        self.assertLess(take_sample(measure_wall_time("true")).peak_memory, len(own_allocation) / 5)
        self.assertAlmostEqual(
            measure_bytes_per_item(1_000_000, time_allocation(50), time_allocation(10))(),
            40,
            delta=4,
        )

    def test_a_partial_run_replaces_only_its_own_rows(self):
        a, b, removed = measure_rows(
            *(BoundedMetric(name, make_measurement(1)) for name in ("a", "b", "removed"))
        )
        with tempfile.NamedTemporaryFile() as file, mock.patch("results.PATH", Path(file.name)):
            results.record_rows([removed, b, a], [a.key, b.key, removed.key])
            results.record_rows([replace(a, candidate=2)], [a.key, b.key])
            self.assertEqual(results.load_rows(), [replace(a, candidate=2), b])

    def test_figures_have_three_digits_and_a_fitting_unit(self):
        figures = [(12345.6, "bytes"), (0.25, "s"), (0.000999_9, "s"), (2e-8, "s"), (0, "MB")]
        self.assertEqual(
            [results.format_quantity(*figure) for figure in figures],
            ["12,300 bytes", "250 ms", "1,000 µs", "20.0 ns", "0 MB"],
        )


if __name__ == "__main__":
    unittest.main()
