"""A hash of Python code and data, which lets a resumed sweep detect that its model has changed.

User code is traversed with everything that it references. Any other object is described by the
pickle protocol. One that has no such description is never assumed to be unchanged.
"""

from __future__ import annotations

import contextlib
import copyreg
import dis
import hashlib
import importlib
import os
import random
import secrets
import sys
import sysconfig
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

_STANDARD_LIBRARY = sysconfig.get_path("stdlib") + os.sep
_PACKAGE_DIRECTORIES = ("site-packages", "dist-packages")
_SCALAR_TYPES = (str, bytes, bool, float, complex, range, type(None), type(...))
_STATELESS_TYPES = (object, type(threading.Lock()), type(threading.RLock()))
_DYNAMIC_LOOKUPS = frozenset({"globals", "eval", "exec", "__import__"})


def is_library_path(path: str) -> bool:
    """Whether the file belongs to Python, to an installed package or to Agency."""
    return path.startswith((_STANDARD_LIBRARY, os.path.dirname(__file__) + os.sep)) or any(
        directory in path for directory in _PACKAGE_DIRECTORIES
    )


def _walk_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _walk_code(constant)


def _list_operands(code: CodeType, *operations: str) -> list[str]:
    return [
        instruction.argval
        for inner in _walk_code(code)
        for instruction in dis.get_instructions(inner)
        if instruction.opname in operations
    ]


def _import_modules(function: FunctionType) -> list[ModuleType]:
    """The modules that the function's body imports, which need not have been imported yet."""
    package = function.__globals__.get("__package__")
    members = _list_operands(function.__code__, "IMPORT_FROM")
    modules = []
    for name in _list_operands(function.__code__, "IMPORT_NAME"):
        stems = [name, f"{package}.{name}".rstrip(".")] if package else [name]
        for candidate in [*stems, *(f"{stem}.{member}" for stem in stems for member in members)]:
            with contextlib.suppress(ImportError, ValueError, TypeError):
                modules.append(importlib.import_module(candidate))
    return modules


def _read_closure(function: FunctionType) -> list[object]:
    values = []
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # The variable is not bound yet.
            values.append(cell.cell_contents)
    return values


def _is_generator(value: object) -> bool:
    numpy_random = sys.modules.get("numpy.random")
    names = ("Generator", "RandomState", "BitGenerator") if numpy_random else ()
    types = (random.Random, *(getattr(numpy_random, name) for name in names))
    return isinstance(value, types) and not isinstance(value, random.SystemRandom)


class Fingerprint:
    """The hash of `roots`, with the objects of interest that the traversal found."""

    def __init__(self, *roots: object) -> None:
        #: Describes each object that could not be hashed. If there is any, `value` is random.
        self.unhashable: list[str] = []
        #: Random generators. A sweep seeds them for each run, so their states are not hashed.
        self.generators: list[Any] = []
        self._user_modules = {getattr(root, "__module__", None) for root in roots}
        self._digests: dict[int, tuple[bytes, object]] = {}
        self._package_digests: dict[str, bytes] = {}
        try:
            digest = self._hash_parts("roots", roots)
        except RecursionError:
            self.unhashable.append("a deeply nested object")
        self.value = secrets.randbits(64) if self.unhashable else int.from_bytes(digest[:8], "big")

    def _hash_parts(self, tag: str, parts: Iterable[object]) -> bytes:
        digest = hashlib.sha256(tag.encode())
        for part in parts:
            encoded = self._hash_value(part)
            digest.update(len(encoded).to_bytes(8, "big") + encoded)
        return digest.digest()

    def _hash_value(self, value: Any) -> bytes:
        if type(value) is bytes:
            return b"bytes:" + value
        if type(value) is int:
            return hex(value).encode()  # repr has a limit on the number of digits.
        if type(value) in _SCALAR_TYPES:
            return ascii(value).encode()
        if id(value) not in self._digests:
            # Keeping `value` alive keeps its id unique. A cycle sees this placeholder.
            name = (
                getattr(value, "__qualname__", "") if isinstance(value, type | FunctionType) else ""
            )
            self._digests[id(value)] = f"cycle:{name}".encode(), value
            self._digests[id(value)] = self._hash_parts(*self._split_value(value)), value
        return self._digests[id(value)][0]

    def _is_library(self, module_name: str | None) -> bool:
        if module_name is None or module_name in sys.builtin_module_names:
            return True
        path = getattr(sys.modules.get(module_name), "__file__", None) or ""
        is_own = module_name.partition(".")[0] == __package__
        return is_own or (module_name not in self._user_modules and is_library_path(path))

    def _hash_package(self, module_name: str | None) -> bytes:
        """An installed package's version or, if it has none, its files."""
        name = (module_name or "").partition(".")[0]
        package = sys.modules.get(name)
        path = getattr(package, "__file__", None)
        if not path or name in sys.stdlib_module_names or name == __package__:
            return b""
        if name not in self._package_digests:
            version = getattr(package, "__version__", None)
            files = [Path(path)]
            if version is None and hasattr(package, "__path__"):
                tree = Path(path).parent.rglob("*")
                files = sorted(file for file in tree if file.suffix in (".py", ".so"))
            contents = [file.read_bytes() for file in files if file.is_file()]
            self._package_digests[name] = self._hash_parts(str(version), contents)
        return self._package_digests[name]

    def _split_value(self, value: Any) -> tuple[str, Iterable[object]]:
        """Returns a tag for the type of `value`, and the objects that determine its behaviour."""
        value_type = type(value)
        if value_type in (list, tuple):
            return value_type.__name__, value
        if value_type in (set, frozenset):
            return "set", sorted(map(self._hash_value, value))
        if value_type in (dict, MappingProxyType):
            return "dict", [part for item in value.items() for part in item]
        if isinstance(value, CodeType):
            names = value.co_names, value.co_varnames, value.co_freevars
            exception_table = getattr(value, "co_exceptiontable", b"")
            return "code", [value.co_code, value.co_consts, names, exception_table]
        if isinstance(value, ModuleType):
            return "module", self._split_module(value)
        if isinstance(value, FunctionType):
            return "function", self._split_function(value)
        if isinstance(value, type):
            return "class", self._split_class(value)
        if isinstance(value, MethodType):
            return "method", [value.__func__, value.__self__]
        if isinstance(value, staticmethod | classmethod):
            return value_type.__name__, [value.__func__]
        if isinstance(value, property):
            return "property", [value.fget, value.fset]
        return "object", [value_type, *self._split_object(value)]

    def _split_module(self, module: ModuleType) -> list[object]:
        if self._is_library(module.__name__):
            return [module.__name__, self._hash_package(module.__name__)]
        path = getattr(module, "__file__", None) or ""
        if path.endswith(".so"):
            return [Path(path).read_bytes()]
        return [{name: value for name, value in vars(module).items() if name[:2] != "__"}]

    def _split_function(self, function: FunctionType) -> list[object]:
        namespace, code = function.__globals__, function.__code__
        module_name = namespace.get("__name__")
        if module_name is not None and self._is_library(module_name):
            # A library's decorator or factory holds the user's values in its closure.
            wrapped = [vars(function).get(name) for name in ("__wrapped__", "registry")]
            captured = wrapped if any(wrapped) else _read_closure(function)
            return [module_name, function.__qualname__, self._hash_package(module_name), captured]
        names = _list_operands(code, "LOAD_GLOBAL", "LOAD_NAME")
        for name in sorted(_DYNAMIC_LOOKUPS.intersection(names) - namespace.keys()):
            self.unhashable.append(f"{name}(), in {function.__qualname__}")
        environment = {}
        if {"environ", "getenv"} & {name for inner in _walk_code(code) for name in inner.co_names}:
            keys = _list_operands(code, "LOAD_CONST")
            environment = {key: os.environ.get(key) for key in keys if isinstance(key, str)}
        return [
            code,
            (function.__defaults__, function.__kwdefaults__, vars(function)),
            _read_closure(function),
            {name: namespace[name] for name in names if name in namespace},
            _import_modules(function),
            environment,
        ]

    def _split_class(self, cls: type) -> list[object]:
        if self._is_library(cls.__module__):
            return [cls.__module__, cls.__qualname__, self._hash_package(cls.__module__)]
        members = {
            name: value
            for name, value in vars(cls).items()
            if (callable(value) or name[:2] != "__") and name != "_abc_impl"
        }
        return [cls.__name__, members, cls.__bases__, type(cls)]

    def _split_object(self, value: Any) -> list[object]:
        if _is_generator(value):
            self.generators.append(value)
            return []
        streams = (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__)
        if type(value) in _STATELESS_TYPES or any(value is stream for stream in streams):
            return []
        try:
            attributes = getattr(value, "__dict__", {})
            if "__wrapped__" in attributes and self._is_library(type(value).__module__):
                return [attributes["__wrapped__"]]  # Such as a cached function, without its cache.
            reducer = copyreg.dispatch_table.get(type(value))
            reduced = reducer(value) if reducer else value.__reduce_ex__(4)
            if isinstance(reduced, str):  # A built-in function, or another named singleton.
                module_name = getattr(value, "__module__", None)
                module = sys.modules.get(module_name) if module_name else None
                return [reduced, module, None if self._is_library(module_name) else attributes]
            return [list(part) if isinstance(part, Iterator) else part for part in reduced]
        except Exception:  # Each type's __reduce__ may raise anything.
            self.unhashable.append(f"an object of type {type(value).__qualname__}")
            return []
