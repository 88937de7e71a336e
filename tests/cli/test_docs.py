"""Runs the examples in the manual, and checks every page's links."""

import csv
import os
import re
import subprocess
import unittest
from pathlib import Path

from command import AGENCY, ROOT, CommandTest

BLOCK = re.compile(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```$", re.M | re.S)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Docs(CommandTest):
    def run_page_examples(self, page):
        env = {**os.environ, "PATH": f"{Path(AGENCY).parent}:{os.environ['PATH']}"}
        for language, name, text in BLOCK.findall((ROOT / "docs" / page).read_text()):
            if name:
                with open(self.directory / name, "a") as file:
                    file.write(text)
            elif language == "sh":
                completed = subprocess.run(
                    ["sh", "-ec", text], cwd=self.directory, env=env, capture_output=True, text=True
                )
                self.assertEqual(
                    completed.returncode, 0, text + completed.stdout + completed.stderr
                )
                self.assertNotIn("warning", completed.stdout + completed.stderr)

    def test_tutorial(self):
        self.run_page_examples("tutorial.md")
        self.assertEqual(len(self.read_file("flu.csv").splitlines()), 202)
        self.assertIn("<svg", self.read_file("immune.svg"))

    def test_modelling_page(self):
        self.run_page_examples("modelling.md")

    def test_groups_page(self):
        (self.directory / "examples").symlink_to(ROOT / "examples")
        self.run_page_examples("groups.md")
        table = self.run_agency("results", "schools.db").stdout
        recovered = {"true": [], "false": []}
        for row in csv.DictReader(table.splitlines()):
            recovered[row["schools_open"]].append(int(row["recovered"]))
        self.assertGreater(min(recovered["true"]), max(recovered["false"]))

    def test_reference_pages(self):
        for page in ("command-line.md", "files.md", "own-models.md", "viewer.md"):
            self.run_page_examples(page)

    def test_game_and_network_pages(self):
        for page in ("ultradome.md", "prisoners.md", "tournaments.md", "networks.md"):
            self.run_page_examples(page)

    def test_space_pages(self):
        (self.directory / "examples").symlink_to(ROOT / "examples")
        for page in ("spaces.md", "boids.md", "classics.md", "predators.md"):
            self.run_page_examples(page)

    def test_experiment_pages(self):
        for page in ("checkpoints.md", "experiments.md", "analysis.md"):
            self.run_page_examples(page)

    def test_market_pages(self):
        (self.directory / "examples").symlink_to(ROOT / "examples")
        for page in ("market.md", "exec.md", "conversations.md", "diagrams.md"):
            self.run_page_examples(page)

    def test_task_allocation_page(self):
        (self.directory / "examples").symlink_to(ROOT / "examples")
        self.run_page_examples("task-allocation.md")
        picture = ROOT / "docs" / "images" / "task-allocation.svg"
        self.assertEqual(self.read_file(picture.name), picture.read_text())

    def test_maths_page(self):
        self.run_page_examples("maths.md")

    def test_link_targets_exist(self):
        for page in PAGES:
            for target in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", BLOCK.sub("", page.read_text())):
                path, _, anchor = target.partition("#")
                linked = page.parent / path if path else page
                with self.subTest(page=page.name, target=target):
                    self.assertTrue(linked.exists())
                    if anchor:
                        self.assertIn(anchor, list_anchors(linked))

    def test_the_api_that_pages_name_exists(self):
        headers = "".join(path.read_text() for path in (ROOT / "include").rglob("*.h"))
        known = set(re.findall(r"\w+", headers))
        for page in ("from-mesa-or-netlogo.md", "own-models.md"):
            named = re.findall(r"`((?:ag|AG)_\w+)", (ROOT / "docs" / page).read_text())
            self.assertEqual(set(named) - known, set())


if __name__ == "__main__":
    unittest.main()
