"""`--picture` and `--movie`, read back through ffmpeg."""
# Also under: address

import json
import os
import signal
import subprocess
import time
import unittest

from command import AGENCY, ROOT, CommandTest

MODEL_ARGUMENTS = (
    ROOT / "tests" / "viewer" / "uniform_motion.c",
    "--set",
    "speed=10",
    "--size",
    100,
    "--quiet",
)
BLUE, RED, BLACK, WHITE = (bytes.fromhex(hex) for hex in ["4f8ff7", "f2655a", "080a0f", "ffffff"])
FRAME_BYTES = 100 * 100 * 3


def get_pixel(frame, x, y):
    start = ((99 - y) * 100 + x) * 3
    return frame[start : start + 3]


class Pictures(CommandTest):
    def decode_frames(self, name):
        options = ["-loglevel", "error", "-i", self.directory / name, "-vsync", "passthrough"]
        raw = subprocess.check_output(
            ["ffmpeg", *options, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
        )
        return [raw[start : start + FRAME_BYTES] for start in range(0, len(raw), FRAME_BYTES)]

    def test_picture_shows_the_last_step_and_does_not_affect_the_hash(self):
        run = ("run", *MODEL_ARGUMENTS, "--steps", 3, "--seed", 1)
        expected_hash = self.run_agency_json(*run)["hash"]
        for theme, background in [("dark", BLACK), ("light", WHITE)]:
            self.assertEqual(
                self.run_agency_json(*run, "--picture", "a.png", "--theme", theme)["hash"],
                expected_hash,
            )
            (frame,) = self.decode_frames("a.png")
            colours = [get_pixel(frame, 50, 12), get_pixel(frame, 50, 37), get_pixel(frame, 40, 37)]
            self.assertEqual(colours, [BLUE, RED, background])
        self.run_agency(*run, "--picture", "a.png", "--colour", "x")
        (frame,) = self.decode_frames("a.png")
        self.assertEqual(get_pixel(frame, 50, 12), get_pixel(frame, 50, 37))
        self.assertNotEqual(get_pixel(frame, 50, 12), BLACK)

    def test_field_names_are_case_insensitive(self):
        lower = (ROOT / "cli" / "templates" / "network.c").read_text()
        upper = lower.replace("int32_t node;", "int32_t Node;").replace(", node, ", ", Node, ")
        upper = upper.replace('.colour = "adopted"', '.colour = "Adopted"')
        self.write_file("links.csv", "from,to\nann,bob\nbob,cy\n")
        for name, source in [("lower", lower), ("upper", upper)]:
            inputs = (self.write_file(f"{name}.c", source), "--edges", "links.csv", "--seed", 1)
            outputs = ("--picture", f"{name}.png", "--agents-out", f"{name}.csv")
            self.run_agency("run", *inputs, "--set", "pioneers=1", "--size", 100, *outputs)
        self.assertEqual(self.decode_frames("upper.png"), self.decode_frames("lower.png"))
        self.assertIn(",person,ann,true", self.read_file("upper.csv"))

    def test_a_movie_has_the_first_step_every_nth_and_the_last(self):
        for name in ["a.mp4", "-a b.webm", "a%d.gif"]:
            self.run_agency("run", *MODEL_ARGUMENTS, "--steps", 5, "--every", 2, f"--movie={name}")
            (self.directory / name).rename(self.directory / "movie")
            x_positions = [
                max(range(20, 100, 10), key=lambda x, f=frame: get_pixel(f, x, 37)[0])
                for frame in self.decode_frames("movie")
            ]
            self.assertEqual(x_positions, [20, 40, 60, 70], name)

    def test_interrupted_movie_is_complete(self):
        command = [AGENCY, "run", *map(str, MODEL_ARGUMENTS), "--steps", "100000000", "--json"]
        with subprocess.Popen(
            [*command, "--movie", "a.mp4"],
            cwd=self.directory,
            stdout=subprocess.PIPE,
            process_group=0,
        ) as run:
            while run.poll() is None and not any(
                f.stat().st_size for f in self.directory.iterdir()
            ):
                time.sleep(0.01)
            os.killpg(run.pid, signal.SIGINT)
            summary = json.load(run.stdout)
        self.assertEqual(run.returncode, 130)
        self.assertEqual(len(self.decode_frames("a.mp4")), summary["steps"] + 1)

    def test_error_preserves_the_existing_file(self):
        self.write_file("a.png", "old")
        self.write_file("a.mp4", "old")
        run = ("run", "boids", "--steps", 1)
        self.assert_rejected(*run, "--picture", "a.jpg", expected_messages=".png")
        self.assert_rejected(*run, "--movie", "a.avi", expected_messages=".mp4")
        self.assert_rejected(*run, "--picture", "a.png", "--size", 9000, expected_messages="8192")
        self.assert_rejected(
            *run, "--picture", "a.png", "--colour", "hue", expected_messages=["--colour", "hue"]
        )
        environment = {**os.environ, "PATH": str(self.directory)}
        self.assert_rejected(
            *run, "--movie", "a.mp4", env=environment, expected_messages=["ffmpeg", "not installed"]
        )
        (self.directory / self.write_file("ffmpeg", "#!/bin/sh\nexit 1\n")).chmod(0o700)
        self.assert_rejected(
            *run,
            "--movie",
            "a.mp4",
            env=environment,
            expected_status=1,
            expected_messages="could not write",
        )
        self.assertEqual(sorted(os.listdir(self.directory)), ["a.mp4", "a.png", "ffmpeg"])
        self.assertEqual([self.read_file("a.png"), self.read_file("a.mp4")], ["old", "old"])


if __name__ == "__main__":
    unittest.main()
