"""tools/check-cycles.py, on small compiled source trees."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from command import ROOT


class CheckCycles(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()

    def build_tree(self, callees: dict[str, str]):
        """Compiles a file for each key, with one function that calls those named by the value."""
        subdirectories = {".": "low high", "low": "", "high": "a b", "high/a": "", "high/b": ""}
        for directory, names in subdirectories.items():
            (self.root / "src" / directory).mkdir(parents=True)
            text = "".join(f"add_subdirectory({name})\n" for name in names.split())
            (self.root / "src" / directory / "CMakeLists.txt").write_text(text)
        build_directory = self.root / "build"
        build_directory.mkdir()
        commands = []
        for path, names in callees.items():
            source = self.root / "src" / f"{path}.c"
            calls = "".join(f"void {name}(void); {name}(); " for name in names.split())
            source.write_text(f"void {source.stem}(void) {{ {calls}}}\n")
            subprocess.run(["cc", "-c", source], cwd=build_directory, check=True)
            output = f"{source.stem}.o"
            commands.append(dict(directory=str(build_directory), file=str(source), output=output))
        (build_directory / "compile_commands.json").write_text(json.dumps(commands))

    def assert_result(self, expected_status: int, expected_message: str):
        command = [sys.executable, ROOT / "tools" / "check-cycles.py", "--root", self.root]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, expected_status, result.stderr)
        self.assertIn(expected_message, result.stderr)

    def test_accepts_layers_and_a_cycle_of_three_files(self):
        self.build_tree({"low/p": "q", "low/q": "r", "low/r": "p", "high/a/s": "p", "high/t": "s"})
        self.assert_result(0, "")

    def test_rejects_a_cycle_of_four_files(self):
        self.build_tree({"low/p": "q", "low/q": "r", "low/r": "s", "low/s": "p"})
        self.assert_result(1, "cycle of 4 files: src/low/p.c src/low/q.c src/low/r.c src/low/s.c")

    def test_rejects_a_directory_cycle_with_no_file_cycle(self):
        self.build_tree({"high/p": "q", "high/a/q": "r", "high/r": ""})
        self.assert_result(1, "cycle between directories: src/high src/high/a")

    def test_rejects_the_use_of_a_later_directory(self):
        self.build_tree({"low/p": "q", "high/a/q": "r", "high/b/r": ""})
        self.assert_result(1, "src/low/p.c uses q from src/high/a/q.c, but src/high is added after")
        self.assert_result(1, "src/high/b is added after src/high/a")

    def test_rejects_an_incomplete_build(self):
        self.assert_result(2, "has no compile_commands.json")
        self.build_tree({"low/p": ""})
        (self.root / "build" / "p.o").unlink()
        self.assert_result(2, "p.o is not built")


if __name__ == "__main__":
    unittest.main()
