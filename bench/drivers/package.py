"""Times a bundled model on one thread through the Python package: MODEL STEPS [NAME VALUE]..."""

import json
import sys
import time

import agency

model, steps, *arguments = sys.argv[1:]
parameters = dict(zip(arguments[::2], arguments[1::2], strict=True))
start = time.perf_counter()
with agency.Simulation(model, seed=1, engine="sequential", parameters=parameters) as simulation:
    simulation.step(int(steps))
    print(json.dumps({"seconds": time.perf_counter() - start}))
