"""The report is assembled from the manual, and its example gives the documented result."""

import re
import runpy
import unittest

from command import ROOT, CommandTest


class Report(CommandTest):
    def test_includes_every_chapter(self):
        text = runpy.run_path(str(ROOT / "tools" / "report.py"))["build_markdown"]()
        chapters = re.findall(r"(?m)^# .* \{#(.*)\}$", text)
        self.assertEqual(len(chapters), 6)
        self.assertLessEqual(set(re.findall(r"\]\(#?((?!https:)[^)]*)\)", text)), set(chapters))
        for part in ("net-threads.svg", "projection", "| Schedules |", "Weak memory orders"):
            self.assertIn(part, text)

    def test_all_engines_produce_the_same_hash(self):
        page = (ROOT / "docs" / "concurrency.md").read_text()
        runs = [
            self.run_agency_json(*line.split())
            for line in re.findall(r"(?m)^agency (run .*)", page)
        ]
        self.assertEqual(len({run["engine"] for run in runs}), 4)
        self.assertEqual(len({run["hash"] for run in runs}), 1)


if __name__ == "__main__":
    unittest.main()
