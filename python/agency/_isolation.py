"""Prepares a forked process to execute one run of a sweep that calls Python code."""

from __future__ import annotations

import importlib
import os
import random
import sys
from collections.abc import Sequence
from typing import Any

from . import _native
from ._fingerprint import is_library_path


def _seed_generator(generator: Any, seed: int) -> None:
    if isinstance(generator, random.Random):
        generator.seed(seed)
    elif hasattr(generator, "set_state"):  # A RandomState, whose seed() also clears a cached value.
        generator.seed([seed % 2**32, seed >> 32])
    else:
        bits = getattr(generator, "bit_generator", generator)
        bits.state = type(bits)(seed).state


def _record_open(event: str, arguments: tuple[Any, ...]) -> None:
    """An audit hook that adds the data files that Python code opens to the run's identity."""
    if event != "open" or isinstance(arguments[0], int):
        return
    path = os.fsdecode(arguments[0])
    # The fingerprint covers imported code.
    if not is_library_path(path) and not path.endswith(".py") and "__pycache__" not in path:
        _native.record_file_open(os.fsencode(path), arguments[2])


class RunPreparer:
    """Create it before forking, and call `prepare_run` once in each new process."""

    def __init__(self, generators: Sequence[Any]) -> None:
        self._generators = generators
        self._numpy_random = importlib.import_module("numpy.random")

    def prepare_run(self, context: object, seed: int) -> None:
        # Each gets its own seed, because `random` and NumPy share an algorithm. The global ones
        # come last, because the list may contain them too.
        seeds = random.Random(seed)
        global_seeds = seeds.getrandbits(64), seeds.getrandbits(64)
        for generator in self._generators:
            _seed_generator(generator, seeds.getrandbits(64))
        random.seed(global_seeds[0])
        _seed_generator(self._numpy_random, global_seeds[1])
        sys.addaudithook(_record_open)
