"""Times an unthrottled run of `agency view` while a client requests frames: ARGUMENT..."""

import json
import sys
import threading
import time

from viewer_client import ViewerClient, start_viewer

finished = threading.Event()


def request_frames(client: ViewerClient) -> None:
    while not finished.wait(1 / 60):
        client.send_request("frame")


start = time.perf_counter()
with start_viewer(*sys.argv[1:]) as viewer:
    frame_thread = threading.Thread(target=request_frames, args=[ViewerClient(viewer.url)])
    frame_thread.start()
    try:
        viewer.start_unthrottled()
        while (status := viewer.get_status())["busy"] or status["state"] == "running":
            time.sleep(0.005)
        if status["state"] != "finished":
            sys.exit(status["error"])
        print(json.dumps({"seconds": time.perf_counter() - start}))
    finally:
        finished.set()
        frame_thread.join()
