"""The viewer's overhead, frame rate and latency, and the cost of rendering pictures and movies."""

import json
import mmap
import socket
import tempfile
import threading
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from statistics import median

from harness import (
    AGENCY,
    BoundedMetric,
    Comparison,
    Measurement,
    ScalingCase,
    make_set_options,
    measure_wall_time,
    time_agency,
)
from viewer_client import ViewerClient, start_viewer
from workloads import BOID_WEIGHTS, make_boids_arguments

TITLE = "The viewer, pictures and movies"
STEPS = 400
FLOCK = (*make_boids_arguments(100_000), "--steps", STEPS)
MILLION = make_boids_arguments(10**6)


ClientBehaviour = Callable[[ViewerClient, threading.Event], None]


def request_frames(client: ViewerClient, finished: threading.Event) -> None:
    """Like the page: 60 frames a second, and the charts at every tenth."""
    deadline, frame_count = time.monotonic(), 0
    while not finished.wait(deadline - time.monotonic()):
        client.send_request("frame")
        if frame_count % 10 == 0:
            client.send_request("history")
        deadline, frame_count = max(deadline + 1 / 60, time.monotonic()), frame_count + 1


def request_without_reading(client: ViewerClient, finished: threading.Event) -> None:
    """Requests frames, and reads no response."""
    client.connect()
    client.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    client.send(f"GET {client.prefix}frame HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() * 50)
    finished.wait()


def disconnect_repeatedly(client: ViewerClient, finished: threading.Event) -> None:
    """Disconnects with a request in flight, ten times a second."""
    while not finished.wait(0.1):
        client.request("GET", client.prefix + "frame")
        client.close()


@cache
def time_viewed_run(run: tuple[object, ...], *behaviours: ClientBehaviour) -> Measurement:
    """Measures a complete run with a client for each behaviour: the median of three."""

    def time_once() -> float:
        with start_viewer(*run) as controller:
            controller.start_unthrottled()
            start, finished = time.perf_counter(), threading.Event()
            threads = [
                threading.Thread(target=behaviour, args=(ViewerClient(controller.url), finished))
                for behaviour in behaviours
            ]
            for thread in threads:
                thread.start()
            while controller.get_status()["state"] == "running":
                time.sleep(0.01)
            seconds = time.perf_counter() - start
            finished.set()
            for thread in threads:
                thread.join()
        return seconds

    return lambda: median(time_once() for _ in range(3))


def measure_frame_rate() -> float:
    """Counts only frames of a step that has not been seen yet."""
    with start_viewer(*FLOCK) as client:
        client.start_unthrottled()
        start, steps = time.perf_counter(), {0}
        while max(steps) < STEPS:
            steps.add(json.loads(client.send_request("frame")[:4096].partition(b"\n")[0])["step"])
        return (len(steps) - 1) / (time.perf_counter() - start)


def measure_max_control_latency(wait_until_applied: bool) -> Measurement:
    """Times controls until the response, or until applied, while a client requests frames."""
    slider, buttons = "parameter?name=cohesion", ["button?name=suspend", "button?name=resume"]

    def measure() -> float:
        with start_viewer(*MILLION) as client:
            client.start_unthrottled()
            finished, max_latency = threading.Event(), 0.0
            frame_thread = threading.Thread(
                target=request_frames, args=(ViewerClient(client.url), finished)
            )
            frame_thread.start()
            for path in [slider, *buttons] * 8:
                time.sleep(0.037)
                start = time.perf_counter()
                client.send_request(path, "1.5")
                while wait_until_applied and client.get_status()["busy"]:
                    time.sleep(0.002)
                max_latency = max(max_latency, time.perf_counter() - start)
            finished.set()
            frame_thread.join()
        return max_latency

    return measure


def time_first_frame(*arguments: object) -> Measurement:
    def measure() -> float:
        with start_viewer(*arguments) as client:
            start = time.perf_counter()
            client.send_request("frame")
            return time.perf_counter() - start

    return measure


def measure_memory_growth() -> float:
    """From step 10,000 to step 1,000,000, which is over four hours at 60 steps a second."""
    with start_viewer("boids", "--set", "boids=2", *make_set_options(**BOID_WEIGHTS)) as client:
        sizes = []
        for last_step in (10_000, 1_000_000):
            client.send_request("setting?name=last_step", str(last_step))
            client.start_unthrottled()
            while client.get_status()["state"] == "running":
                client.send_request("history")
                time.sleep(0.01)
            pages = int(Path(f"/proc/{client.server_pid}/statm").read_text().split()[1])
            sizes.append(pages * mmap.PAGESIZE)
    return sizes[1] - sizes[0]


def time_rendering(option: str, extension: str, *arguments: object) -> Measurement:
    def measure() -> float:
        with tempfile.NamedTemporaryFile(suffix=extension) as file:
            return measure_wall_time(AGENCY, "run", *arguments, option, file.name)()

    return measure


def make_client_case(name: str, *behaviours: ClientBehaviour) -> Comparison:
    return Comparison(
        f"100,000 boids, {name}",
        time_viewed_run(FLOCK, *behaviours),
        time_viewed_run(FLOCK),
        0.9,
        "no tab",
    )


def make_epidemic_arguments(count: int) -> tuple[object, ...]:
    return ("epidemic", "--set", f"people={count}", "--seed", 1)


PRISONERS = ("prisoners", "--set", "prisoners=10000", "--seed", 1, "--steps", 100)
CASES = [
    Comparison(
        "100,000 boids, no tab",
        time_viewed_run(FLOCK),
        time_agency("run", *FLOCK),
        baseline_name="`agency run`",
    ),
    make_client_case("a tab at 60 frames a second", request_frames),
    Comparison(
        "100,000 boids, a second tab",
        time_viewed_run(FLOCK, request_frames, request_frames),
        time_viewed_run(FLOCK, request_frames),
        0.9,
        "one tab",
    ),
    make_client_case("a tab that never reads", request_without_reading),
    make_client_case("tabs that close mid-request", disconnect_repeatedly),
    Comparison(
        "10,000 prisoners, no tab",
        time_viewed_run(PRISONERS),
        time_agency("run", *PRISONERS),
        baseline_name="`agency run`",
    ),
    BoundedMetric(
        "New frames of 100,000 running boids", measure_frame_rate, "frames/s", minimum=60
    ),
    BoundedMetric(
        "Slowest answer to a control, 1M boids", measure_max_control_latency(False), maximum=0.1
    ),
    BoundedMetric(
        "Slowest effect of a control, 1M boids", measure_max_control_latency(True), maximum=0.1
    ),
    BoundedMetric(
        "Memory gained over a million charted steps",
        measure_memory_growth,
        "bytes",
        maximum=1e6,
        noise_floor=1e6,
    ),
    ScalingCase(
        "Laying out a network, 100,000 to 1M nodes",
        time_first_frame(*make_epidemic_arguments(100_000)),
        time_first_frame(*make_epidemic_arguments(1_000_000)),
    ),
    BoundedMetric(
        "Setting up and picturing 1M boids",
        time_rendering("--picture", ".png", *MILLION, "--steps", 0),
    ),
    BoundedMetric(
        "A movie of 1,500 boids, 100 frames",
        time_rendering("--movie", ".mp4", *make_boids_arguments(1500), "--steps", 99),
    ),
]
