"""Times one statement, in which `sim` is a boids simulation: STATEMENT [NAME VALUE]..."""

import json
import sys
import timeit

import agency

statement, *arguments = sys.argv[1:]
parameters = dict(zip(arguments[::2], arguments[1::2], strict=True))
simulation = agency.Simulation("boids", seed=1, parameters=parameters)
timer = timeit.Timer(statement, globals={"sim": simulation})
timer.timeit(1)
call_count, seconds = timer.autorange()
print(json.dumps({"seconds": seconds / call_count}))
