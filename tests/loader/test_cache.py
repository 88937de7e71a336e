"""A model is compiled again whenever anything that its build read has changed."""

import os
import shutil
import subprocess
import unittest

from command import CommandTest
from small_model import make_model_source

CALLS_HELPER = make_model_source("get_rate()", "int get_rate(void);")
INCLUDES_HEADER = make_model_source("RATE", '#include "rate.h"')


class Cache(CommandTest):
    def setUp(self):
        super().setUp()
        self.environment = {**os.environ, "XDG_CACHE_HOME": str(self.directory / "cache")}
        for name in ("first", "second"):
            (self.directory / name).mkdir()

    def assert_value(self, expected, **variables):
        report = self.run_agency_json("run", "model.c", env={**self.environment, **variables})
        self.assertEqual(report["metrics"]["value"], expected)

    def write_rate(self, name, rate):
        self.write_file(name, f"#define RATE {rate}\n")

    def write_script(self, name, body):
        self.write_file(name, f"#!/bin/sh\n{body}\n")
        (self.directory / name).chmod(0o755)

    def build_helper(self, rate, command):
        self.write_file("helper.c", f"int get_rate(void) {{ return {rate}; }}\n")
        subprocess.run(command, shell=True, check=True, cwd=self.directory)

    def test_every_source_file_and_its_headers_count(self):
        self.write_file(
            "model.c", make_model_source("RATE + get_rate()", '#include "rate.h"\nint get_rate();')
        )
        self.write_file("helper.c", '#include "other.h"\nint get_rate() { return RATE; }\n')
        self.write_rate("other.h", 10)
        self.write_rate("rate.h", 1)
        self.environment["AGENCY_CFLAGS"] = "helper.c"
        sweep = ["sweep", "model.c", "--out", "runs.db", "--extend", "--replicates"]
        self.run_agency(*sweep, 1, env=self.environment)
        self.write_rate("rate.h", 2)
        self.assert_value(12)
        self.assert_rejected(*sweep, 2, expected_messages="model", env=self.environment)
        self.write_rate("other.h", 20)
        self.assert_value(22)

    def test_the_include_path_counts(self):
        self.write_file("model.c", INCLUDES_HEADER)
        self.write_rate("first/rate.h", 1)
        self.write_rate("second/rate.h", 2)
        self.assert_value(1, CPATH="first")
        self.assert_value(2, CPATH="second")
        self.assert_value(1, C_INCLUDE_PATH="first")
        self.write_rate("first/rate.h", 3)
        self.assert_value(3, C_INCLUDE_PATH="first")
        self.write_rate("rate.h", 4)  # It shadows the other.
        self.assert_value(4, C_INCLUDE_PATH="first")

    def test_a_header_that_was_absent_counts(self):
        optional = '#if __has_include("rate.h")\n#include "rate.h"\n#else\n#define RATE 1\n#endif'
        self.write_file("model.c", make_model_source("RATE", optional))
        self.assert_value(1)
        self.write_rate("rate.h", 2)
        self.assert_value(2)

    def test_static_and_shared_libraries_count(self):
        self.write_file("model.c", CALLS_HELPER)
        self.environment["AGENCY_CFLAGS"] = f"-Lfirst -lrate -Wl,-rpath,{self.directory}/first"
        for rate in (1, 2):
            self.build_helper(rate, "cc -fPIC -c helper.c && ar rcs first/librate.a helper.o")
            self.assert_value(rate)
        self.build_helper(3, "cc -fPIC -shared helper.c -o first/librate.so")
        self.assert_value(3)
        sweep = ["sweep", "model.c", "--out", "runs.db"]
        self.run_agency(*sweep, env=self.environment)
        self.build_helper(4, "cc -fPIC -shared helper.c -o first/librate.so")
        self.assert_rejected(*sweep, expected_messages="model", env=self.environment)

    def test_the_compiler_and_a_file_of_flags_count(self):
        self.write_file("model.c", make_model_source("RATE"))
        self.environment["PATH"] = f"{self.directory}/first:{os.environ['PATH']}"
        self.environment.pop("CC", None)
        sweep = ["sweep", "model.c", "--out", "runs.db"]
        for rate, expected_status in [(1, 0), (2, 2)]:
            self.write_script("first/cc", f'exec {shutil.which("cc")} -DRATE={rate} "$@"')
            self.assert_value(rate)
            self.run_agency(*sweep, expected_status=expected_status, env=self.environment)
        for rate in (3, 4):
            self.write_file("flags", f"-URATE -DRATE={rate}")
            self.assert_value(rate, AGENCY_CFLAGS="@flags")

    def test_a_header_saved_during_compilation_counts(self):
        self.write_file("model.c", INCLUDES_HEADER)
        self.write_rate("rate.h", 1)
        self.write_script("saving-cc", 'cc "$@" && echo "#define RATE 2" >rate.h')
        self.assert_value(2, CC="./saving-cc")
        self.assert_value(2, CC="./saving-cc")
        self.write_script("saving-cc", 'cc "$@" && echo >>rate.h')
        self.environment["CC"] = "./saving-cc"
        self.assert_rejected(
            "run", "model.c", expected_status=1, expected_messages="changed", env=self.environment
        )

    def test_a_sweep_survives_the_loss_of_the_cache_and_a_move(self):
        self.write_file("model.c", INCLUDES_HEADER)
        self.write_rate("rate.h", 1)
        options = ["--out", "runs.db", "--extend", "--replicates"]
        self.run_agency("sweep", "model.c", *options, 1, env=self.environment)
        shutil.rmtree(self.directory / "cache")
        for name in ("model.c", "rate.h"):
            shutil.move(self.directory / name, self.directory / "first")
        self.run_agency("sweep", "first/model.c", *options, 2, env=self.environment)


if __name__ == "__main__":
    unittest.main()
