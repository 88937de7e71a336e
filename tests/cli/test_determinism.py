"""One seed gives one hash on every engine, thread count, instruction set and build."""

import json
import os
import subprocess
import unittest

from command import AGENCY, ROOT, CommandTest

ALL_FIELD_TYPES = ROOT / "tests" / "cli" / "models" / "all_field_types.c"
ENGINES = ["threads", "tasks", "fibers"]

# `make test` names the debug and Clang builds here.
OTHER_BUILDS = os.environ.get("AGENCY_OTHER_BUILDS", "").split()

# Large enough that the engines run in parallel.
LARGE_RUNS = [
    ["boids", "--set=boids=12000", "--steps=6"],
    ["boids", "--set=boids=3000", "--set=width=140", "--set=height=260", "--steps=3"],
    [ALL_FIELD_TYPES, "--set=keepers=6000", "--set=animals=6000", "--steps=12"],
]


def run_and_get_result(run, *options, program=AGENCY, **environment):
    command = [program, "run", *run, "--seed=11", "--json", *options]
    output = subprocess.check_output(command, env={**os.environ, **environment})
    report = json.loads(output)
    return {key: report[key] for key in ("hash", "steps", "updates", "metrics", "messages")}


class Determinism(CommandTest):
    def list_bundled_runs(self):
        return [[model["name"], "--steps=15"] for model in self.run_agency_json("list")["models"]]

    def test_engines_and_threads(self):
        for run in LARGE_RUNS:
            expected = run_and_get_result(run, "--engine=sequential")
            self.assertNotEqual(expected["hash"], run_and_get_result(run, "--seed=12")["hash"])
            for engine in ENGINES:
                for threads in range(1, 9):
                    with self.subTest(run=run, engine=engine, threads=threads):
                        actual = run_and_get_result(
                            run, f"--engine={engine}", f"--threads={threads}"
                        )
                        self.assertEqual(actual, expected)

    def test_every_bundled_model_on_every_engine(self):
        for run in self.list_bundled_runs():
            expected = run_and_get_result(run, "--engine=sequential")
            for engine in ENGINES:
                with self.subTest(run=run, engine=engine):
                    self.assertEqual(
                        run_and_get_result(run, f"--engine={engine}", "--threads=3"), expected
                    )

    def test_a_thread_per_agent(self):
        for run in (["boids", "--set=boids=100", "--steps=10"], [ALL_FIELD_TYPES]):
            self.assertEqual(
                run_and_get_result(run, "--engine=threads", "--threads=per-agent"),
                run_and_get_result(run),
            )

    def test_instruction_sets_compilers_and_builds(self):
        isa_options = [
            f"--isa={isa}"
            for isa in ("scalar", "sse2", "avx2", "avx512", "neon")
            if not subprocess.run(
                [AGENCY, "run", "boids", "--steps=0", f"--isa={isa}"], capture_output=True
            ).returncode
        ]
        self.assertGreater(len(isa_options), 1)
        programs = [AGENCY, *(ROOT / "build" / build / "agency" for build in OTHER_BUILDS)]
        for run in LARGE_RUNS + self.list_bundled_runs():
            expected = run_and_get_result(run)
            for program in programs:
                compiler = "clang-22" if "clang" in str(program).split("/") else "cc"
                for isa in isa_options:
                    with self.subTest(run=run, program=program, isa=isa):
                        self.assertEqual(
                            run_and_get_result(run, isa, program=program, CC=compiler), expected
                        )

    def test_the_c_library_of_an_older_processor(self):
        for run in self.list_bundled_runs():
            result_without_fma = run_and_get_result(
                run, GLIBC_TUNABLES="glibc.cpu.hwcaps=-FMA,-AVX2"
            )
            self.assertEqual(result_without_fma, run_and_get_result(run), run)


if __name__ == "__main__":
    unittest.main()
