"""The fingerprint of a Python model changes with anything that the model uses, and only then."""

import importlib
import os
import subprocess
import sys
import unittest
from unittest import mock

from command import CommandTest
from package import agency

Fingerprint = importlib.import_module("agency._fingerprint").Fingerprint

PRELUDE = """
import abc, array, collections, contextlib, dataclasses, datetime, decimal, enum, fractions
import functools, logging, operator, os, pathlib, re, threading, types
import numpy as np, pandas as pd
"""

# Each defines `used`, in terms of a number that replaces NUMBER.
DEFINITIONS = [
    "used = types.SimpleNamespace(rate=NUMBER)",
    "@functools.cache\ndef used(): return NUMBER",
    "@functools.singledispatch\ndef used(x): pass\nused.register(int, lambda x: NUMBER)",
    "@contextlib.contextmanager\ndef used(): yield NUMBER",
    "used = functools.partial(round, ndigits=NUMBER)",
    "@dataclasses.dataclass(slots=True)\nclass Rates: rate: int\nused = Rates(NUMBER)",
    "class used(abc.ABC):\n @functools.cached_property\n def rate(self): return NUMBER",
    "class used(enum.Enum): RATE = NUMBER",
    "class Rates:\n def get(self): return self.rate\nr = Rates(); r.rate = NUMBER; used = r.get",
    "def used(): pass\nused.rate = NUMBER",
    "used = fractions.Fraction(NUMBER, 7)",
    "used = decimal.Decimal(NUMBER)",
    "used = datetime.timedelta(NUMBER)",
    "used = pathlib.Path('NUMBER')",
    "used = re.compile('NUMBER')",
    "used = operator.itemgetter(NUMBER)",
    "used = {'rate': NUMBER}.get",
    "used = collections.deque([NUMBER])",
    "used = collections.defaultdict(lambda: NUMBER)",
    "used = collections.namedtuple('Rates', 'rate')(NUMBER)",
    "used = array.array('d', [NUMBER]), bytearray(3)",
    "used = np.zeros(4, dtype='intNUMBER'.replace('1', '8').replace('2', '16'))",
    "used = np.vectorize(lambda x: NUMBER)",
    "used = pd.DataFrame({'rateNUMBER': [1.0]})",
    "rows = [[1], [2]]; used = rows, rows[NUMBER - 1]",
    "used = threading.Lock(), logging.getLogger('model'), {'a', 'b', NUMBER}",
    "used = types.ModuleType('settings'); used.rate = NUMBER",
    "os.environ['MODEL_RATE'] = 'NUMBER'\ndef used(): return os.environ['MODEL_RATE']",
]


def take_fingerprint(definition):
    namespace = {"__name__": "mine", "agency": agency}
    model = "\nclass Mine(agency.Model):\n def step(self, agents): return used"
    exec(PRELUDE + definition + model, namespace)
    return Fingerprint(namespace["Mine"])


class Fingerprints(CommandTest):
    @mock.patch.dict(os.environ)
    def test_it_depends_on_each_type_of_value(self):
        for definition in DEFINITIONS:
            with self.subTest(definition):
                first, same, other = (
                    take_fingerprint(definition.replace("NUMBER", number)) for number in "112"
                )
                self.assertEqual(first.unhashable, [])
                self.assertEqual(first.value, same.value)
                self.assertNotEqual(first.value, other.value)

    def test_an_unhashable_object_is_never_assumed_unchanged(self):
        for definition in ["used = (n for n in [1])", "def used(): return globals()['rate']"]:
            first, second = take_fingerprint(definition), take_fingerprint(definition)
            self.assertEqual(len(first.unhashable), 1)
            self.assertNotEqual(first.value, second.value)

    def test_it_covers_a_local_import_and_is_equal_across_processes(self):
        script = """if True:
            from package import agency
            from agency._fingerprint import Fingerprint
            NAMES = {"a", "b", "c", frozenset("de")}
            def strategy():
                from settings import RATE
                return RATE, NAMES
            print(Fingerprint(strategy).value)
        """
        values = []
        for rate, hash_seed in [(1, "1"), (1, "2"), (2, "1")]:
            self.write_file("settings.py", f"RATE = {rate}")
            search_path = os.pathsep.join(sys.path)
            environment = {**os.environ, "PYTHONHASHSEED": hash_seed, "PYTHONPATH": search_path}
            command = [sys.executable, "-B", "-c", script]
            values.append(subprocess.check_output(command, cwd=self.directory, env=environment))
        self.assertEqual(values[0], values[1])
        self.assertNotEqual(values[0], values[2])


if __name__ == "__main__":
    unittest.main()
