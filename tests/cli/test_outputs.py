"""Outputs under faults: they fail independently, and a resumed run completes all of them."""

import os
import random
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from command import AGENCY, ROOT, CommandTest

MODEL = ROOT / "tests" / "cli" / "models" / "all_outputs.c"
FAULT_LIBRARY = Path(AGENCY).parent / "lib" / "libfault_injection.so"
RUN = ("run", MODEL, "--seed=5", "--threads=1", "--size=32")
FILES = {
    "--save": "state",
    "--metrics-out": "metrics.csv",
    "--trace": "trace.jsonl",
    "--agents-out": "agents.csv",
    "--edges-out": "edges.csv",
    "--layers-out": "layers.csv",
    "--picture": "picture.png",
}
OUTPUTS = [f"{option}={name}" for option, name in FILES.items()]
FULL_DISK = 0
IO_ACTIONS = (signal.SIGKILL, signal.SIGTERM, signal.SIGSEGV, FULL_DISK)
STEP_ACTIONS = ("fail", "exit", "crash")


def make_io_fault(action: int, index: int, program: str = "agency") -> dict[str, str]:
    """Returns the environment that fault_injection.c reads."""
    return {
        **os.environ,
        "LD_PRELOAD": str(FAULT_LIBRARY),
        "FAULT": f"{program} {action:d} {index}",
    }


def make_step_fault(action: str, step: int) -> dict[str, str]:
    return {**os.environ, "STEP_FAULT": f"{step} {action}"}


class Outputs(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.run_agency("describe", MODEL)  # Compiles it before any fault applies.

    def take_files(self) -> dict[str, bytes]:
        """Returns the directory's files by name, and deletes them."""
        files = {path.name: path.read_bytes() for path in self.directory.iterdir()}
        shutil.rmtree(self.directory)
        self.directory.mkdir()
        return files

    def list_operations(self, *arguments: object) -> list[str]:
        environment = {**make_io_fault(FULL_DISK, 10**9), "FAULT_LOG": "log"}
        self.run_agency(*arguments, env=environment)
        operations = self.read_file("log").split()
        (self.directory / "log").unlink()
        return operations

    def attempt_run(self, arguments: tuple[object, ...], environment: dict[str, str]) -> int:
        """Runs as a job script would, resuming if there is a checkpoint. Returns the status."""
        command = [AGENCY, *map(str, arguments)]
        if (self.directory / "state").exists():
            command.append("--resume=state")
        else:
            self.take_files()
        result = subprocess.run(
            command, cwd=self.directory, env=environment, capture_output=True, check=False
        )
        self.assertNotEqual(result.returncode, 2, result.stderr)
        return result.returncode

    def check_random_faults(self, trial_count: int, *extra_options: str) -> None:
        run = (*RUN, *OUTPUTS, "--save-every=4", *extra_options)
        operation_count = len(self.list_operations(*run))
        expected_files = self.take_files()
        generator = random.Random(trial_count)
        actions = [*IO_ACTIONS, *STEP_ACTIONS]
        failure_count = 0
        for trial in range(trial_count):
            faults = []
            for action in (actions[trial % len(actions)], generator.choice(actions)):
                if isinstance(action, str):
                    environment = make_step_fault(action, generator.randint(1, 30))
                else:
                    environment = make_io_fault(action, generator.randrange(operation_count))
                faults.append(environment.get("FAULT") or environment["STEP_FAULT"])
                status = self.attempt_run(run, environment)
                if status == 0:
                    break
                failure_count += 1
            else:
                status = self.attempt_run(run, make_io_fault(FULL_DISK, 10**9))
            self.assertEqual((status, self.take_files()), (0, expected_files), faults)
        self.assertGreater(failure_count, trial_count)

    def test_resuming_after_random_faults_gives_the_uninterrupted_files(self) -> None:
        self.check_random_faults(35)

    def test_resuming_after_random_faults_also_completes_a_movie(self) -> None:
        self.check_random_faults(7, "--movie=movie.mkv", "--every=3")

    def test_a_failed_output_does_not_affect_the_others(self) -> None:
        self.run_agency(*RUN, *OUTPUTS, "--steps=200")
        expected_files = self.take_files()
        for failing_option in FILES:
            outputs = {**FILES, failing_option: "/dev/full"}
            result = self.run_agency(
                *RUN,
                "--steps=200",
                *(f"{option}={name}" for option, name in outputs.items()),
                expected_status=1,
            )
            self.assertRegex(result.stderr, f"{failing_option}: .*No space left on device")
            self.assertIn("finished after 200 steps", result.stdout)
            files = self.take_files()
            self.assertEqual(set(files), set(outputs.values()) - {"/dev/full"})
            for name in set(files) - {"state"}:  # Its note lists the resumable outputs.
                self.assertEqual(files[name], expected_files[name], name)

    def test_ctrl_c_that_also_ends_the_reader_of_the_trace_keeps_the_other_outputs(self) -> None:
        run = (*RUN, "--save=state", "--metrics-out=metrics.csv")
        command = [AGENCY, *map(str, run), "--steps=1e12", "--trace=-"]
        with subprocess.Popen(
            command, cwd=self.directory, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process:
            assert process.stdout
            process.stdout.read(1)
            process.send_signal(signal.SIGINT)
            process.stdout.close()
        self.assertEqual(process.returncode, 130)
        steps = f"--steps={len(self.read_csv_rows('metrics.csv')) + 5}"
        self.run_agency(*run, steps, "--resume=state")
        resumed_files = self.take_files()
        self.run_agency(*run, steps)
        self.assertEqual(resumed_files, self.take_files())

    def test_a_closed_pipe_stops_a_run_that_has_no_other_output(self) -> None:
        read_end, write_end = os.pipe()
        os.close(read_end)
        command = [AGENCY, *map(str, RUN), "--steps=1e12", "--trace=-"]
        result = subprocess.run(command, stdout=write_end, stderr=subprocess.PIPE, check=False)
        os.close(write_end)
        self.assertEqual(result.returncode, 1)
        self.assertIn(b"Broken pipe", result.stderr)

    def test_resuming_is_rejected_if_the_earlier_rows_would_be_lost(self) -> None:
        self.run_agency(*RUN, "--save=state", "--metrics-out=m.csv", "--steps=5")
        self.run_agency(*RUN, "--save=later", "--resume=state", "--steps=8")
        self.assert_rejected(
            *RUN, "--resume=later", "--metrics-out=m.csv", expected_messages="earlier in the run"
        )
        self.assertEqual(len(self.read_csv_rows("m.csv")), 6)
        (self.directory / "m.csv").unlink()
        self.assert_rejected(
            *RUN, "--resume=state", "--metrics-out=m.csv", expected_messages="is missing"
        )

    def test_sigterm_to_the_encoder_too_keeps_the_movie(self) -> None:
        command = [AGENCY, *map(str, RUN), "--steps=1e12", "--movie=m.mp4", "--agents-out=a.csv"]
        with subprocess.Popen(command, cwd=self.directory, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and not any(
                path.stat().st_size for path in self.directory.glob("m.mp4*")
            ):
                time.sleep(0.01)
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
            os.kill(int(children), signal.SIGTERM)
            process.terminate()
        self.assertEqual(process.returncode, 130)
        decode = ["ffmpeg", "-v", "error", "-xerror", "-i", "m.mp4", "-f", "null", "-"]
        subprocess.run(decode, cwd=self.directory, check=True)
        self.assertEqual(set(self.take_files()), {"m.mp4", "a.csv"})

    def test_a_full_disk_in_the_encoder_keeps_the_old_movie(self) -> None:
        for name, index in [("m.mp4", 1), ("m.mp4", 2), ("m.webm", 0), ("m.gif", 0)]:
            self.write_file(name, "old")
            self.assert_rejected(
                *RUN,
                f"--movie={name}",
                "--agents-out=a.csv",
                env=make_io_fault(FULL_DISK, index, "ffmpeg"),
                expected_status=1,
                expected_messages=["--movie", "No space left on device"],
            )
            files = self.take_files()
            self.assertEqual((set(files), files[name]), ({name, "a.csv"}, b"old"))

    def test_the_directory_is_synced_after_a_rename(self) -> None:
        self.assertEqual(
            self.list_operations(*RUN, "--agents-out=a.csv"),
            ["write", "sync_file", "rename", "sync_directory"],
        )

    def test_outputs_that_lead_to_one_file_are_rejected(self) -> None:
        (self.directory / "sub").mkdir()
        for name, target in [("link", "new.csv"), ("sub/link", "../link"), ("alias", ".")]:
            (self.directory / name).symlink_to(target)
        for first, second in [("link", "new.csv"), ("sub/link", "link"), ("alias/new.csv", "link")]:
            options = (f"--agents-out={first}", f"--metrics-out={second}")
            self.assert_rejected(*RUN, *options, expected_messages="would overwrite")
        tournament = ("tournament", "prisoners", "--pairs-out=link", "--standings-out=new.csv")
        self.assert_rejected(*tournament, expected_messages="would overwrite")
        self.assertFalse((self.directory / "new.csv").exists())
        for option in ("--metrics-out=-", "--json"):
            with (self.directory / "new.csv").open("w") as stdout:
                command = [AGENCY, *map(str, RUN), option, "--agents-out=link"]
                result = subprocess.run(
                    command, cwd=self.directory, stdout=stdout, stderr=subprocess.PIPE, check=False
                )
            self.assertEqual(result.returncode, 2, result.stderr)

    def test_ctrl_c_ends_a_slow_picture_and_keeps_the_other_outputs(self) -> None:
        """The picture's cancellation and its completion are both valid, depending on the CPU."""
        self.write_file("p.png", "old")
        run = ("run", "boids", "--set=width=1", "--set=height=1", "--steps=0", "--size=8192")
        command = [AGENCY, *run, "--picture=p.png", "--agents-out=a.csv"]
        with subprocess.Popen(command, cwd=self.directory, stderr=subprocess.PIPE) as process:
            while process.poll() is None and not (self.directory / "a.csv").exists():
                time.sleep(0.01)
            process.send_signal(signal.SIGINT)
            was_cancelled = b"--picture: drawing was interrupted" in process.communicate()[1]
        files = self.take_files()
        self.assertEqual((process.returncode, set(files)), (130, {"a.csv", "p.png"}))
        self.assertEqual(files["p.png"] == b"old", was_cancelled)


if __name__ == "__main__":
    unittest.main()
