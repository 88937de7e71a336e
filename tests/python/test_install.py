"""Installs the package as a user would: in a fresh environment, with no index and no NumPy."""

import json
import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from command import AGENCY, ROOT, CommandTest

SCRIPT = """
import agency
sim = agency.Simulation("mine.c", seed=1)
sim.step(5)
print(sim.hash)
try:
    sim.agents["coins"]
except ImportError as error:
    print(error)
"""


class Install(CommandTest):
    def run_command(self, *command):
        env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        process = subprocess.run(
            command, cwd=self.directory, env=env, capture_output=True, text=True
        )
        self.assertEqual(process.returncode, 0, process.stdout + process.stderr)
        return process.stdout

    def check_install(self, requirement):
        programs = self.directory / "an environment" / "bin"
        self.run_command(sys.executable, "-m", "venv", programs.parent)
        self.run_command(programs / "python", "-m", "pip", "install", "--no-index", requirement)
        self.run_command(programs / "agency", "new", "mine.c")
        run = ("run", "mine.c", "--seed", "1", "--steps", "5")
        expected = self.run_agency_json(*run)["hash"]
        self.assertEqual(
            json.loads(self.run_command(programs / "agency", *run, "--json"))["hash"], expected
        )
        output_lines = self.run_command(programs / "python", "-c", SCRIPT).splitlines()
        self.assertEqual(output_lines, [expected, "this needs numpy: pip install numpy"])

    def test_a_wheel(self):
        builder = ROOT / "python/wheel_builder.py"
        self.check_install(
            self.run_command(sys.executable, builder, Path(AGENCY).parent, self.directory).strip()
        )

    def test_a_source_distribution_is_built_outside_a_repository(self):
        """Building one from the unpacked archive gives the same files."""
        build = "import sys; sys.path[:0] = [sys.argv[1]]; import wheel_builder as builder; "
        build += "print(builder.build_sdist('dist'))"
        name = self.run_command(sys.executable, "-B", "-c", build, ROOT / "python").strip()
        self.assertRegex(name, r"^agency_abm-[0-9.]+\.tar\.gz$")
        listing = self.run_command("tar", "-xvf", f"dist/{name}")
        source = self.directory / name.removesuffix(".tar.gz")
        metadata = (source / "PKG-INFO").read_text()
        self.assertIn("Metadata-Version: 2.2\nName: agency-abm\n", metadata)
        self.run_command(sys.executable, "-B", "-c", build, source / "python")
        self.assertEqual(self.run_command("tar", "-tf", f"dist/{name}"), listing)
        self.run_command("cmake", "-S", source, "-B", "build", "-GNinja", "-DBUILD_TESTING=OFF")

    def test_from_git(self):
        """From a commit of the working tree, which need not be a clone."""
        source = self.directory / "source"
        ignored = shutil.ignore_patterns("build", "node_modules", ".git", "tests", "docs")
        shutil.copytree(ROOT, source, ignore=ignored)
        git = ("git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@localhost")
        for arguments in (["init"], ["add", "."], ["commit", "-m", "Test"]):
            self.run_command(*git, *arguments)
        self.check_install(f"git+{source.as_uri()}")


if __name__ == "__main__":
    unittest.main()
