"""This build's Python package, as `agency`."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

from command import AGENCY, SANITIZE

SITE = str(Path(AGENCY).parent / "site")

# The interpreter is not instrumented, so the sanitizer has to be loaded before it starts. It keeps
# memory until exit, which would count as leaks.
if SANITIZE and "LD_PRELOAD" not in os.environ:
    runtime = subprocess.check_output(["cc", "-print-file-name=libasan.so"], text=True).strip()
    os.environ.update(LD_PRELOAD=f"{runtime} libstdc++.so.6", ASAN_OPTIONS="detect_leaks=0")
    os.execv(sys.executable, [sys.executable, *sys.argv])

sys.path.insert(0, SITE)
os.environ["PYTHONPATH"] = SITE
os.environ["OPENBLAS_NUM_THREADS"] = "1"
agency = importlib.import_module("agency")
