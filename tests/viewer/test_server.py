"""`agency view` over HTTP: access control, and clients that must not alter or block a run."""
# Also under: address thread

import array
import contextlib
import json
import math
import os
import random
import socket
import threading
import time
import unittest
import urllib.request
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

from command import AGENCY, ROOT, SANITIZE, CommandTest
from viewer_client import ViewerClient, ViewerProcess

UNIFORM_MOTION = ROOT / "tests" / "viewer" / "uniform_motion.c"


class ServerTest(CommandTest):
    def start_viewer(self, *arguments):
        viewer = ViewerProcess(AGENCY, *arguments, "--no-open", cwd=self.directory)
        self.addCleanup(viewer.close)
        return viewer

    def connect(self, viewer):
        client = ViewerClient(viewer.url)
        self.addCleanup(client.close)
        return client


class AccessControl(ServerTest):
    def test_requests_need_the_token_and_a_local_host_and_origin(self):
        viewer = self.start_viewer(UNIFORM_MOTION)
        host, token = viewer.address.netloc, viewer.address.path
        wrong_token = token[:-2] + ("0/" if token[-2] != "0" else "1/")
        hosts = ["example.test", "localhost.example.test", "localhost:80@example.test", ""]
        origins = ["http://example.test", "null", "http://127.0.0.1:1", f"https://{host}"]
        forbidden_requests = [
            (path, {}) for path in ["/", "/button", token[:-1], wrong_token + "button"]
        ]
        forbidden_requests += [("button", {"Host": name}) for name in hosts]
        forbidden_requests += [("button", {"Origin": origin}) for origin in origins]
        for path, headers in forbidden_requests:
            for method in ["GET", "POST"]:
                response = self.connect(viewer).send_request(
                    f"{path}?name=start", method, headers=headers
                )
                self.assertEqual(response.status, 403, (path, headers))
                self.assertNotIn(token.strip("/").encode(), response.body)
        self.assertEqual(viewer.send_request("button?name=start").status, 404)
        self.assertEqual(viewer.wait_until()["state"], "ready")

        for name in [host, "localhost:9", "LOCALHOST", "[::1]:9"]:
            response = viewer.send_request("", headers={"Host": name, "Origin": f"http://{name}"})
            self.assertEqual(response.status, 200)
            self.assertIn("default-src 'self'", response.headers["Content-Security-Policy"])

    def test_server_listens_on_loopback_with_a_new_token(self):
        viewer = self.start_viewer(UNIFORM_MOTION)
        tables = [Path("/proc/net", name) for name in ["tcp", "tcp6"]]
        rows = [row.split() for t in tables if t.exists() for row in t.read_text().splitlines()]
        port = f":{viewer.address.port:04X}"
        listening = [row[1] for row in rows if row[1].endswith(port) and row[3] == "0A"]
        self.assertEqual(listening, ["0100007F" + port])
        self.assertRegex(viewer.address.path, "^/[0-9a-f]{32}/$")
        self.assertNotEqual(viewer.address.path, self.start_viewer(UNIFORM_MOTION).address.path)

    def test_no_file_is_served(self):
        secret = self.directory / self.write_file("secret.txt", "secret")
        viewer = self.start_viewer(UNIFORM_MOTION)
        for path in ["secret.txt", "../secret.txt", "%2e%2e/secret.txt", f"./{secret}"]:
            self.assertEqual(viewer.send_request(path).status, 404)

    def test_the_page_cannot_name_code_to_run(self):
        for model in ["prisoners", "market"]:
            viewer = self.start_viewer(model)
            for code in ["exec:touch ran", "mine.c"]:
                error = viewer.send_control("parameter", "strategies", code)
                self.assertIn("command line", error + viewer.wait_until()["error"])
        self.assertFalse((self.directory / "ran").exists())

    def test_oversized_requests_are_rejected(self):
        viewer = self.start_viewer(UNIFORM_MOTION)
        path = "parameter?name=speed"
        oversized = {"Content-Length": "4097"}
        self.assertEqual(
            self.connect(viewer).send_request(path, "POST", b"", oversized).status, 413
        )
        for body, headers in [(iter([b"0" * 3000] * 2), {}), (b"2", {"Padding": "x" * 70000})]:
            with contextlib.suppress(ConnectionError):
                response = self.connect(viewer).send_request(path, "POST", body, headers)
                self.assertGreaterEqual(response.status, 400)
        self.assertEqual(viewer.wait_until()["parameters"]["speed"], "1")

    def test_malformed_queries_get_a_response(self):
        viewer = self.start_viewer(UNIFORM_MOTION)
        for value in ["", "-1", "9223372036854775807", "1e999", "nan", "%00", "%ff%fe", "label"]:
            names = ["kind", "sort", "agent", "after", "colour", "x", "y", "tolerance"]
            query = "&".join(f"{name}={value}" for name in names)
            for route in ["frame", "report", "nearest"]:
                viewer.get(f"{route}?{query}")
            self.assertIn("parameter", viewer.send_control("parameter", value, 1))
            self.assertEqual(viewer.send_request(f"button?name={value}", "POST").status, 400)

    def test_port_in_use_and_failed_set_up_are_errors(self):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
            self.assert_rejected(
                "view",
                UNIFORM_MOTION,
                "--no-open",
                "--port",
                port,
                expected_messages=[f"{port}", "in use"],
            )
        self.assert_rejected(
            "view", UNIFORM_MOTION, "--no-open", "--port", 70000, expected_messages="--port"
        )
        self.assert_rejected(
            "view",
            UNIFORM_MOTION,
            "--no-open",
            "--set",
            "agents=13",
            expected_messages="count is invalid",
        )

    def test_input_that_cannot_be_reread_is_rejected(self):
        view = ("view", "epidemic", "--no-open", "--edges", "-")
        self.assert_rejected(
            *view, input="from,to\na,b\n", timeout=20, expected_messages="regular file"
        )

    def test_browser_gets_a_single_use_url(self):
        opener = self.directory / self.write_file(
            "xdg-open", '#!/bin/sh\necho "$1" > x; mv x opened\n'
        )
        opener.chmod(0o700)
        env = {**os.environ, "PATH": f"{self.directory}:{os.environ['PATH']}"}
        viewer = ViewerProcess(AGENCY, UNIFORM_MOTION, cwd=self.directory, env=env)
        self.addCleanup(viewer.close)
        viewer.wait_until(lambda _: (self.directory / "opened").exists())
        ticket = self.read_file("opened").strip()
        self.assertNotIn(viewer.address.path, ticket)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(ticket) as page:
            self.assertEqual(page.url, viewer.url)
        self.assertEqual(viewer.send_request(urlsplit(ticket).path).status, 403)


class RunControl(ServerTest):
    def wait_for_hash(self, viewer):
        viewer.wait_until()
        return viewer.get_json("report")["hash"]

    def test_rapid_commands_produce_no_torn_frame(self):
        viewer = self.start_viewer(UNIFORM_MOTION, "--set", "agents=500", "--threads", 2)
        viewer.send_control("setting", "speed_limit", "flat out")
        initial_hash, frames, done = self.wait_for_hash(viewer), [], threading.Event()

        def collect_frames(client):
            while not done.wait(0.001):
                header, arrays = client.get_frame()
                start = header["markers"][0]["x"]
                frames.append((header["step"], set(array.array("f", arrays[start : start + 2000]))))

        collector = threading.Thread(target=collect_frames, args=[self.connect(viewer)])
        collector.start()
        try:
            for _ in range(1000):
                viewer.send_commands("start", "suspend", "resume", "stop")
            viewer.send_commands("start")
            viewer.wait_until(lambda _: len({step for step, _ in frames}) > 10)
        finally:
            done.set()
            collector.join()
        for step, positions in frames:
            self.assertEqual(positions, {(20 + step) % 100})
        viewer.send_commands("stop")
        self.assertEqual(self.wait_for_hash(viewer), initial_hash)

    def test_clients_and_engine_changes_do_not_affect_the_hash(self):
        settings = ["boids", "--set", "boids=400", "--seed", 2**63 - 1, "--steps", 60]
        expected = self.run_agency_json("run", *settings)["hash"]
        viewer = self.start_viewer(*settings)
        viewer.send_control("setting", "speed_limit", 300)
        for engines in [[], ["tasks", "fibers", "sequential", "threads"]]:
            viewer.send_commands("stop", "start")
            for engine in engines:
                self.connect(viewer).get("report?kind=0&sort=x&agent=1")
                self.connect(viewer).get_frame()
                closed = self.connect(viewer)
                closed.connection.request("GET", viewer.address.path + "agents.csv")
                closed.close()
                self.assertEqual(viewer.send_control("setting", "engine", engine), "")
            viewer.wait_until(lambda status: status["state"] == "finished")
            self.assertEqual(self.wait_for_hash(viewer), expected)

    def test_stalled_client_does_not_block_the_run(self):
        viewer = self.start_viewer("boids", "--set", "boids=20000", "--steps", 3)
        stalled = self.connect(viewer).connection
        stalled.connect()
        stalled.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        request = f"GET {viewer.address.path}frame HTTP/1.1\r\nHost: localhost\r\n\r\n"
        stalled.sock.sendall(request.encode() * 100)
        viewer.send_commands("start")
        viewer.wait_until(lambda status: status["state"] == "finished")
        self.assertEqual(viewer.get_frame()[0]["step"], 3)

    def test_controls_respond_during_a_step(self):
        viewer = self.start_viewer(UNIFORM_MOTION, "--set", "delay_ms=600")
        viewer.send_commands("start")
        time.sleep(0.02)
        self.assertEqual(viewer.send_control("parameter", "speed", 2), "")
        viewer.send_commands("suspend")
        status = viewer.get_json("status")
        self.assertEqual((status["state"], status["step"]), ("suspended", 0))

    def test_interactive_run_is_reproducible(self):
        self.write_file("few.csv", "x,y,vx,vy\n" + "".join(f"{i},{i * i},1,0\n" for i in range(30)))
        viewer = self.start_viewer("boids", "--agents-in", "few.csv")
        viewer.send_control("setting", "speed_limit", 500)
        generator = random.Random(1)
        for iteration in range(40):
            name = generator.choice(["separation", "alignment", "cohesion"])
            self.assertEqual(viewer.send_control("parameter", name, generator.random()), "")
            viewer.send_commands(
                generator.choice(["start", "suspend", "step"]) if iteration != 10 else "stop"
            )
            viewer.wait_until()
        viewer.send_commands("step")
        expected = self.wait_for_hash(viewer)
        config = self.write_file("run.json", viewer.get("run.json"))
        self.assertGreater(len(json.loads(self.read_file(config))["changes"]), 10)
        reproduced = self.run_agency_json("run", "--config", config, "--agents-out", "agents.csv")
        self.assertEqual(reproduced["hash"], expected)
        self.assertEqual(viewer.get("agents.csv").decode(), self.read_file("agents.csv"))

        replay = self.start_viewer("--config", config)
        replay.send_control("setting", "speed_limit", "flat out")
        for _ in range(2):
            replay.send_commands("stop", "start")
            replay.wait_until(lambda status: status["state"] == "finished")
            self.assertEqual(self.wait_for_hash(replay), expected)

    def test_history_is_bounded_and_spans_the_run(self):
        viewer = self.start_viewer(UNIFORM_MOTION, "--steps", 5001, "--set", "speed=3")
        viewer.send_control("setting", "speed_limit", "flat out")
        viewer.send_commands("start")
        viewer.wait_until(lambda status: status["state"] == "finished")
        steps = [*range(0, 5001, 8), 5001]
        rows = [value for step in steps for value in (step, 4, 3 * step)]
        self.assertEqual(list(array.array("d", viewer.get("history"))), rows)
        lines = ["step,distance", *(f"{step},{3 * step}" for step in steps)]
        self.assertEqual(viewer.get("metrics.csv").decode().splitlines(), lines)
        self.assertEqual(len(viewer.get_json("report")["log"]), 128)

    def test_saturated_run_samples_exact_metrics_including_the_last(self):
        boids = 3000 if SANITIZE else 30000  # Enough for their metrics to take some time.
        settings = ["boids", "--set", f"boids={boids}", "--seed", 1, "--steps", 30]
        self.run_agency("run", *settings, "--metrics-out", "all.csv")
        all_rows = self.read_file("all.csv").splitlines()
        viewer = self.start_viewer(*settings)
        viewer.send_control("setting", "speed_limit", "flat out")
        viewer.send_commands("start")
        viewer.wait_until(lambda status: status["state"] == "finished")
        sampled_rows = viewer.get("metrics.csv").decode().splitlines()
        self.assertEqual(sampled_rows, [line for line in all_rows if line in sampled_rows])
        self.assertEqual([*sampled_rows[:2], sampled_rows[-1]], [*all_rows[:2], all_rows[-1]])

    def test_high_message_rate_is_sampled_only_when_saturated(self):
        settings = ["prisoners", "--set", "prisoners=600", "--seed", 1, "--steps", 5]
        viewer = self.start_viewer(*settings)
        viewer.send_control("setting", "speed_limit", "flat out")
        hashes = {self.run_agency_json("run", *settings)["hash"]}
        for buttons, age in [(["start"], 4), (["step"] * 5, 0)]:
            viewer.send_commands("stop", *buttons)
            viewer.wait_until(lambda status: status["state"] == "finished")
            report = viewer.get_json("report")
            self.assertEqual([message["age"] for message in report["messages"]], [age] * 128)
            hashes.add(report["hash"])
        self.assertEqual(len(hashes), 1)

    def test_network_layout_keeps_links_short(self):
        ring = ["--set", "topology=small_world", "--set", "rewiring=0", "--set", "degree=2"]
        header, arrays = self.start_viewer("epidemic", *ring, "--set", "people=100").get_frame()
        floats, markers = array.array("f", arrays), header["markers"][0]
        positions = set(zip(*(floats[markers[axis] // 4 :][:100] for axis in "xy"), strict=True))
        endpoints = floats[header["links"]["endpoints"] // 4 :][: 4 * header["links"]["count"]]
        points = list(zip(endpoints[::2], endpoints[1::2], strict=True))
        self.assertEqual(Counter(points), dict.fromkeys(positions, 2))
        self.assertEqual(len(positions), 100)
        self.assertLess(max(map(math.dist, points[::2], points[1::2])), 0.1)

    def test_table_matches_the_first_rows_of_a_full_sort(self):
        viewer = self.start_viewer("boids", "--set", "boids=700", "--seed", 1)
        agents = [line.split(",") for line in viewer.get("agents.csv").decode().splitlines()]
        for name in ["id", "vx"]:
            column = agents[0].index(name)
            ids = [row[0] for row in sorted(agents[1:], key=lambda row, c=column: float(row[c]))]
            for order, expected in [("ascending", ids), ("descending", ids[::-1])]:
                table = viewer.get_json(f"report?kind=0&sort={name}&order={order}")["table"]
                self.assertEqual([row[0] for row in table["rows"]], expected[:100])

    def test_failures_are_reported_and_recoverable(self):
        viewer = self.start_viewer(UNIFORM_MOTION, "--set", "failure_step=2")
        viewer.send_control("parameter", "agents", 13)
        status = viewer.wait_until()
        self.assertEqual((status["state"], status["error_source"]), ("failed", "agents"))
        self.assertEqual(viewer.get("frame"), b"")
        self.assertEqual(viewer.send_request("run.json").status, 400)
        viewer.send_control("parameter", "agents", 3)
        viewer.send_commands("start")
        self.assertIn("Stop first", viewer.send_control("parameter", "agents", 5))
        status = viewer.wait_until(lambda status: status["state"] == "failed")
        self.assertIn("injected failure", status["error"])
        self.assertEqual(viewer.get_frame()[0]["markers"][0]["count"], 3)
        viewer.send_commands("stop")
        self.assertEqual([viewer.wait_until()[key] for key in ["state", "error"]], ["ready", ""])

    def test_async_run_can_be_suspended_and_finished(self):
        viewer = self.start_viewer("ultradome", "--free", "--set", "gladiators=200")
        for engine in ["threads", "fibers"]:
            viewer.send_commands("stop", "start", "suspend")
            self.assertEqual(self.wait_for_hash(viewer), self.wait_for_hash(viewer))
            viewer.send_control("setting", "engine", engine)
            viewer.send_commands("resume")
            self.assertEqual(
                viewer.wait_until(lambda status: status["state"] != "running")["agents"], 0
            )
            self.assertTrue(viewer.get_json("report")["messages"])


if __name__ == "__main__":
    unittest.main()
