"""The PEP 517 back end. It runs CMake and needs no other package, so it works with no index."""

from __future__ import annotations

import base64
import hashlib
import io
import os
import re
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VERSION = re.findall(r'AG_VERSION "(.*)"', (ROOT / "include/agency/base.h").read_text())[0]
NAME = "agency-abm"  # The import package is `agency`, but that distribution name is taken.
STEM = f"{NAME.replace('-', '_')}-{VERSION}"
METADATA = f"""\
Metadata-Version: 2.2
Name: {NAME}
Version: {VERSION}
Summary: Agent-based simulations and message-passing multi-agent systems, on a C engine
Requires-Python: >=3.10
Provides-Extra: data
Requires-Dist: numpy; extra == "data"
Requires-Dist: pandas; extra == "data"
"""
# What the source distribution holds. It is a list, so that building one needs no repository.
SOURCE_ENTRIES = (
    *("CHANGELOG.md", "CMakeLists.txt", "CMakePresets.json", "Makefile", "README.md"),
    *("pyproject.toml", "bench", "cli", "cmake", "docs", "examples", "include", "models"),
    *("packages", "python", "src", "tests", "tools", "verify", "viewer"),
)


def _compile(build: Path) -> None:
    jobs = str(len(os.sched_getaffinity(0)))
    configure = ["cmake", "-S", ROOT, "-B", build, "-GNinja", "-DBUILD_TESTING=OFF"]
    targets = ["--target", "agency_cli", "agency_python"]
    try:
        subprocess.run([str(argument) for argument in configure], check=True)
    except (OSError, subprocess.CalledProcessError):
        lists = sorted(ROOT.glob("packages/build*.txt"))
        packages = " ".join(argument for path in lists for argument in path.read_text().split())
        sys.exit(f"Agency is built from C. On Debian it needs: apt-get install {packages}")
    subprocess.run(["cmake", "--build", str(build), "-j", jobs, *targets], check=True)


def _list_contents(build: Path) -> dict[str, Path]:
    """The command looks for headers in ../include, and the library beside itself."""
    files = {f"agency/{path.name}": path for path in ROOT.glob("python/agency/*.*")}
    files["agency/native/libagency_python.so"] = build / "libagency_python.so"
    files[f"{STEM}.data/scripts/agency"] = build / "agency"
    for header in ROOT.glob("include/agency/**/*.h"):
        files[f"agency/native/{header.relative_to(ROOT)}"] = header
        files[f"{STEM}.data/data/{header.relative_to(ROOT)}"] = header
    for module in build.glob("agency_mpi.so"):
        files[f"{STEM}.data/data/lib/agency/{module.name}"] = module
    return files


def _write_wheel(build: Path, output_directory: Path) -> str:
    tag = "py3-none-" + re.sub("[-.]", "_", sysconfig.get_platform())
    name, info = f"{STEM}-{tag}.whl", f"{STEM}.dist-info"
    contents = {
        archive_path: path.read_bytes()
        for archive_path, path in sorted(_list_contents(build).items())
    }
    contents[f"{info}/METADATA"] = METADATA.encode()
    contents[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: agency\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    )
    record = ""
    for archive_path, data in contents.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        record += f"{archive_path},sha256={digest},{len(data)}\n"
    contents[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    output_directory.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(output_directory / name, "w") as wheel:
        for archive_path, data in contents.items():
            entry = zipfile.ZipInfo(archive_path)
            entry.external_attr = (0o100755 if "/scripts/" in archive_path else 0o100644) << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    with tempfile.TemporaryDirectory(prefix="build", dir=ROOT) as build:
        _compile(Path(build))
        return _write_wheel(Path(build), Path(wheel_directory))


def _filter_source_entry(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return None if Path(entry.name).name in ("__pycache__", "node_modules") else entry


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    Path(sdist_directory).mkdir(parents=True, exist_ok=True)
    with tarfile.open(Path(sdist_directory, f"{STEM}.tar.gz"), "w:gz") as archive:
        for name in SOURCE_ENTRIES:
            archive.add(ROOT / name, f"{STEM}/{name}", filter=_filter_source_entry)
        metadata = tarfile.TarInfo(f"{STEM}/PKG-INFO")
        metadata.size = len(METADATA.encode())
        archive.addfile(metadata, io.BytesIO(METADATA.encode()))
    return f"{STEM}.tar.gz"


if __name__ == "__main__":
    build_directory, destination = map(Path, sys.argv[1:])
    print(destination / _write_wheel(build_directory, destination))
