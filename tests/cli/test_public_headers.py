"""The build's check that a host uses only public headers."""

import subprocess
import unittest

from command import ROOT, CommandTest


class PublicHeaders(CommandTest):
    def is_accepted(self, header, *definitions):
        (self.directory / "host" / "nested").mkdir(parents=True, exist_ok=True)
        self.write_file("outside.h", "")
        self.write_file("host/own.h", "")
        self.write_file("host/nested/main.c", f"#include {header}\n")
        script = ROOT / "cmake" / "check_includes.cmake"
        command = ["cmake", f"-DDIRECTORY={self.directory / 'host'}", *definitions, "-P", script]
        completed = subprocess.run(command, capture_output=True, text=True, check=False)
        if completed.returncode:
            self.assertIn("may use only public headers", " ".join(completed.stderr.split()))
        return completed.returncode == 0

    def test_public_and_own_headers_are_accepted(self):
        for header in ("<agency/agency.h>", '"own.h"', '"../own.h"'):
            self.assertTrue(self.is_accepted(header, f"-DINCLUDE_DIRECTORIES={ROOT}/include"))

    def test_paths_that_leave_the_directory_are_rejected(self):
        for header in ('"../../outside.h"', "<../src/base/array.h>", f'"{ROOT}/src/base/array.h"'):
            self.assertFalse(self.is_accepted(header), header)

    def test_private_include_directories_are_rejected(self):
        for directory in (ROOT, ROOT / "src", ROOT / "src" / "base"):
            self.assertFalse(self.is_accepted("<stdio.h>", f"-DINCLUDE_DIRECTORIES={directory}"))

    def test_detail_headers_need_an_exemption(self):
        header = "<agency/detail/fields.h>"
        self.assertFalse(self.is_accepted(header))
        self.assertTrue(self.is_accepted(header, "-DALLOW_DETAIL=nested/main.c"))


if __name__ == "__main__":
    unittest.main()
