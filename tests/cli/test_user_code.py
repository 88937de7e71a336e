"""`agency new`, compiling and caching users' files, and using an installed Agency."""

import json
import os
import shutil
import subprocess
import unittest
from pathlib import Path

from command import AGENCY, ROOT, CommandTest

PROJECT = """
cmake_minimum_required(VERSION 3.24)
project(Host C)
find_package(Agency 0.1 REQUIRED)
add_executable(host host.c)
target_link_libraries(host Agency::agency)
"""


class UserCode(CommandTest):
    def run_process(self, *command, **options):
        completed = subprocess.run(
            command, cwd=self.directory, capture_output=True, text=True, **options
        )
        self.assertEqual(completed.returncode, 0, completed.stdout + completed.stderr)
        return completed.stdout

    def test_each_template_runs_without_a_warning_and_passes_the_check(self):
        for template in ("plain", "continuous", "grid", "network"):
            name = f"my {template}-1.c"
            self.run_agency("new", name, "--template", template)
            completed = self.run_agency("run", name, "--seed", 1, "--json")
            report = json.loads(completed.stdout)
            self.assertEqual((completed.stderr, report["model"]), ("", f"my_{template}_1"))
            start = self.run_agency_json("run", name, "--seed", 1, "--steps", 0)
            self.assertNotEqual(report["metrics"], start["metrics"])
            self.run_agency("check", name, "--steps", 5)

    def test_a_strategy_selects_its_model(self):
        for template, model in [("prisoner", "prisoners"), ("market", "market")]:
            name = f"my {template}.c"
            self.run_agency("new", name, "--template", template)
            report = self.run_agency_json("run", name, "--seed", 1)
            strategy_list = report["parameters"]["strategies"]
            self.assertTrue(strategy_list.startswith(name + ","))
            explicit = self.run_agency_json(
                "run", model, "--seed", 1, "--set", f"strategies={strategy_list}"
            )
            self.assertEqual(report["hash"], explicit["hash"])
            self.assertEqual(self.run_agency_json("describe", name)["name"], model)

    def test_new_never_overwrites(self):
        self.write_file("my.c", "original")
        self.assert_rejected("new", "my.c", expected_messages="already exists")
        self.assertEqual(self.read_file("my.c"), "original")
        self.assert_rejected("new", "my", expected_messages="my.c")
        self.assert_rejected(
            "new", "other.c", "--template", "gird", expected_messages="did you mean 'grid'"
        )

    def test_a_copy_of_boids_gives_the_bundled_hash(self):
        shutil.copy(ROOT / "models" / "boids.c", self.directory)
        run = ["--seed", 1, "--steps", 20]
        expected = self.run_agency_json("run", "boids", *run)["hash"]
        self.assertEqual(self.run_agency_json("run", "boids.c", *run)["hash"], expected)
        self.write_file("boids.c", self.read_file("boids.c").replace('"1500"', '"7"'))
        self.assertEqual(self.run_agency_json("run", "boids.c", *run)["agents"], 7)

    def test_the_cache_depends_on_the_source_and_its_headers(self):
        self.write_file("counting-cc", '#!/bin/sh\necho >>calls\nexec cc "$@"\n')
        (self.directory / "counting-cc").chmod(0o755)
        env = {**os.environ, "CC": "./counting-cc", "XDG_CACHE_HOME": str(self.directory / "a b")}
        self.run_agency("new", "my.c")
        header = "the #1 $size.h"
        self.write_file(
            "my.c", f'#include "{header}"\n' + self.read_file("my.c").replace('"1000"', "SIZE")
        )
        for size, calls in [(5, 1), (5, 1), (6, 2), (5, 2)]:
            self.write_file(header, f'#define SIZE "{size}"\n')
            self.assertEqual(self.run_agency_json("run", "my.c", env=env)["agents"], size)
            self.assertEqual(len(self.read_file("calls")), calls)

    def test_mistakes_that_would_give_wrong_results_are_rejected(self):
        self.run_agency("new", "my.c")
        source = self.read_file("my.c")
        for mistake, expected_message in [
            ("ag_sleep(self, 0.5)", "ag_seconds"),
            ("ag_timer_start(self, 1.5F, 0, NULL)", "ag_seconds"),
            ("ag_await(self, (ag_match){0, 1, 2}, 0.5)", "ag_seconds"),
            ("ag_ask(self, 1, 0, &(int[]){1, 2}, 0.5)", "ag_seconds"),
            ("ag_tally(self, 0, 0.5)", "a tally is an integer"),
        ]:
            self.write_file(
                "mistake.c", source + f"AG_API void mistake(ag_agent *self) {{ {mistake}; }}"
            )
            self.assert_rejected("run", "mistake.c", expected_messages=expected_message)
        self.write_file("mistake.c", source.replace("} Settings;", "double rate; } Settings;"))
        self.assert_rejected("run", "mistake.c", expected_messages="no row among the parameters")
        self.write_file("mistake.c", source.replace(".count =", '.look.tint = "#0f0", .count ='))
        self.assert_rejected("run", "mistake.c", expected_messages="#rrggbb")

    def test_files_that_are_not_models_are_rejected(self):
        self.write_file("bad.c", "#include <agency/agency.h>\nint f(void) { return oops; }\n")
        self.assert_rejected(
            "run", "bad.c", expected_messages=["bad.c:2", "oops", "does not compile"]
        )
        self.assert_rejected(
            "run", self.write_file("empty.c", "int number;\n"), expected_messages="one model"
        )
        self.assert_rejected(
            "run", self.write_file("notes.txt", "hello"), expected_messages="neither"
        )
        self.assert_rejected("run", "none.c", expected_messages="No such file")
        self.run_agency("new", "my.c")
        no_compiler = {**os.environ, "CC": "no-such-compiler"}
        self.assert_rejected(
            "run", "my.c", expected_status=1, expected_messages="C compiler", env=no_compiler
        )

    def test_a_library_loads_only_if_built_against_these_headers(self):
        self.run_agency("new", "my.c")
        shutil.copytree(ROOT / "include", self.directory / "include")
        build = "cc -shared -fPIC -Iinclude my.c -o my.so".split()
        self.run_process(*build)
        expected = self.run_agency_json("run", "my.c", "--seed", 1)["hash"]
        self.assertEqual(self.run_agency_json("run", "my.so", "--seed", 1)["hash"], expected)
        self.run_agency("new", "p.c", "--template", "prisoner")
        self.run_process(*"cc -shared -fPIC -Iinclude p.c -o p.so".split())
        self.assertEqual(self.run_agency_json("run", "p.so", "--steps", 1)["model"], "prisoners")
        self.write_file("cut.so", (self.directory / "my.so").read_bytes()[:5000])
        self.assert_rejected("run", "cut.so", expected_messages="complete shared library")

        for header, old, new in [
            ("include/agency/base.h", '#define AG_VERSION "', '#define AG_VERSION "9'),
            ("include/agency/detail/agent.h", "void *state;", "long extra; void *state;"),
            ("include/agency/space.h", "} ag_world;", "long extra; } ag_world;"),
        ]:
            text = self.read_file(header)
            self.write_file(header, text.replace(old, new))
            self.run_process(*build)
            self.assert_rejected("run", "my.so", expected_messages="other headers")
            self.write_file(header, text)

    def test_an_installed_copy_is_relocatable(self):
        self.run_process(
            "cmake", "--install", Path(AGENCY).parent, "--prefix", self.directory / "first"
        )
        prefix = (self.directory / "first").rename(self.directory / "moved here")
        installed = prefix / "bin" / "agency"
        self.run_process(installed, "new", "my.c")
        options = ["--seed=7", "--set=people=500", "--json"]
        expected = json.loads(self.run_process(installed, "run", "my.c", *options))["hash"] + "\n"

        manual = (ROOT / "docs" / "own-models.md").read_text()
        self.write_file("host.c", manual.split("```c file=host.c\n")[1].split("```")[0])
        self.write_file("CMakeLists.txt", PROJECT)
        self.run_process("cmake", "-GNinja", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.run_process("cmake", "--build", "build")
        self.assertEqual(self.run_process("build/host"), expected)
        self.assertNotIn("jansson", self.read_file("build/build.ninja"))

        prefix = prefix.rename(self.directory / "plain")
        env = {**os.environ, "PKG_CONFIG_PATH": str(next(prefix.rglob("pkgconfig")))}
        for package in ("agency", "agency-models"):
            flags = self.run_process("pkg-config", "--cflags", "--libs", package, env=env).split()
            self.assertIn("-ffp-contract=off", flags)
            self.run_process("cc", "host.c", "-o", "host", *flags)
            self.assertEqual(self.run_process("./host"), expected)


if __name__ == "__main__":
    unittest.main()
