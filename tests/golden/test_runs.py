"""Each `agency run` command in runs.txt gives its recorded result, sequentially and in parallel."""
# Also under: address

import json
import unittest

from golden import GoldenTest, compute_digest, compute_log_digest

from command import ROOT

TEMPLATES = ["plain", "continuous", "grid", "network", "prisoner", "market"]
PARALLEL_ENGINES = ["threads", "tasks", "fibers"]
REPORT_KEYS = ["hash", "outcome", "steps", "time", "agents", "updates"]


def remove_recording_options(arguments):
    """Returns `arguments` without the log and the trace, which disable some fast paths."""
    return [item for item in arguments if item not in ("--story", "--trace", "trace.jsonl")]


class GoldenRuns(GoldenTest):
    def setUp(self):
        super().setUp()
        # Strategy paths are part of the hashed state, so they must be relative.
        for name in ("examples", "tests"):
            (self.directory / name).symlink_to(ROOT / name)
        for template in TEMPLATES:
            self.run_agency("new", f"{template}_template.c", "--template", template)

    def run_case(self, arguments, *engine_options):
        process = self.run_agency("run", *arguments, *engine_options, "--json")
        report = json.loads(process.stdout)
        result = {key: report[key] for key in REPORT_KEYS} | report["messages"]
        result |= {f"metrics.{name}": value for name, value in report["metrics"].items()}
        if "--story" in arguments:
            result["log"] = compute_log_digest(process.stderr)
        if "--trace" in arguments:
            result["trace"] = compute_digest(self.read_file("trace.jsonl"))
        return result

    def run_on_each_engine(self, arguments, case_index):
        yield self.run_case(arguments, "--engine", "sequential")
        plain_arguments = remove_recording_options(arguments)
        if plain_arguments != arguments:
            yield self.run_case(plain_arguments, "--engine", "sequential")
        engine = PARALLEL_ENGINES[case_index % len(PARALLEL_ENGINES)]
        yield self.run_case(plain_arguments, "--engine", engine, "--threads", 3)

    def test_runs_match_recorded_results(self):
        self.check_cases("runs.txt", self.run_on_each_engine)


if __name__ == "__main__":
    unittest.main()
