"""The messaging workloads check their own sums, in every style and on every engine."""

import resource
import unittest

from command import CommandTest

# The settings of a small run, and how many messages it sends.
WORKLOADS = {
    "ping_pong": (["messages=500"], 501),
    "ring": (["agents=7", "messages=500"], 501),
    "fan_in": (["agents=9", "messages=3000"], 27_001),
    "all_to_all": (["agents=11", "messages=50"], 1111),
    "spawn_tree": (["agents=100"], 111),
}

ENGINES = [
    ["--engine=sequential"],
    ["--engine=threads", "--threads=2"],
    ["--engine=tasks", "--threads=8"],
    ["--engine=fibers", "--threads=3"],
    ["--engine=threads", "--threads=per-agent"],
]


def make_run_arguments(*settings):
    return ["run", "messaging", "--seed=1", *(f"--set={setting}" for setting in settings)]


def limit_address_space():
    resource.setrlimit(resource.RLIMIT_AS, (500 << 20, 500 << 20))


class Messaging(CommandTest):
    def test_workloads(self):
        for workload, (settings, message_count) in WORKLOADS.items():
            for style in ("handler", "blocking"):
                run = make_run_arguments(f"workload={workload}", f"style={style}", *settings)
                hashes = set()
                for engine in ENGINES:
                    with self.subTest(run=run, engine=engine):
                        stepped, asynchronous = (
                            self.run_agency_json(*run, *engine),
                            self.run_agency_json(*run, *engine, "--free"),
                        )
                        hashes.add(stepped["hash"])
                        for result in (stepped, asynchronous):
                            self.assertEqual(result["metrics"], {"checked": 1})
                            self.assertEqual(result["messages"]["read"], message_count)
                self.assertEqual(len(hashes), 1)

    def test_scatter(self):
        run = make_run_arguments("workload=scatter", "agents=5000", "messages=4")
        self.assertEqual(self.run_agency_json(*run)["metrics"], {"checked": 1})
        self.assertEqual(self.run_agency_json(*run, "--steps=4")["metrics"], {"checked": 0})

    def test_idle_agents_wait(self):
        for style in ("handler", "blocking"):
            result = self.run_agency_json(
                *make_run_arguments("workload=idle", f"style={style}", "agents=50"), "--free"
            )
            self.assertEqual((result["outcome"], result["agents"]), ("stalled", 50))

    def test_running_out_of_threads_or_stacks(self):
        ring = make_run_arguments("workload=ring", "agents=5000", "messages=9000")
        for options, expected_messages in [
            (["--engine=threads", "--threads=per-agent"], "cannot create a thread"),
            (["--set=style=blocking"], "fiber's stack"),
        ]:
            for mode in ([], ["--free"]):
                self.assert_rejected(
                    *ring,
                    *options,
                    *mode,
                    expected_messages=expected_messages,
                    expected_status=1,
                    preexec_fn=limit_address_space,
                )
        flock = ["run", "boids", "--set=boids=5000", "--engine=fibers"]
        self.assert_rejected(
            *flock,
            expected_messages="fiber's stack",
            expected_status=1,
            preexec_fn=limit_address_space,
        )
        many = ["--threads=1000", "--free"]
        self.assert_rejected(
            *ring,
            *many,
            expected_messages="a thread",
            expected_status=1,
            preexec_fn=limit_address_space,
        )


if __name__ == "__main__":
    unittest.main()
