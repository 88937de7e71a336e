"""Times a model written in Python, set-up included: FILE CLASS STEPS [NAME VALUE]..."""

import json
import runpy
import sys
import time

import numpy  # noqa: F401  (As for Mesa, imports are not timed.)

import agency

path, name, steps, *arguments = sys.argv[1:]
model = runpy.run_path(path)[name]
start = time.perf_counter()
parameters = dict(zip(arguments[::2], arguments[1::2], strict=True))
agency.Simulation(model, seed=1, parameters=parameters).step(int(steps))
print(json.dumps({"seconds": time.perf_counter() - start}))
