"""The package's exceptions, and the checks on arguments that raise them."""

from __future__ import annotations

import difflib
import functools
import importlib
import operator
from collections.abc import Iterable
from typing import Any

MAX_INT64 = 2**63 - 1


class Error(Exception):
    """The base class of Agency's exceptions."""


class InputError(Error, ValueError):
    """A call was rejected, and changed nothing."""


class RunError(Error, RuntimeError):
    """A run could not continue."""


class BusyError(Error, RuntimeError):
    """A simulation was used while it was stepping, or attached to the viewer."""


class UnknownNameError(InputError, KeyError, AttributeError):
    """There is no such field, kind or choice."""

    def __str__(self) -> str:
        return str(self.args[0])


def make_unknown_name_error(
    description: str, name: object, names: Iterable[str]
) -> UnknownNameError:
    nearest = difflib.get_close_matches(str(name), list(names), 1, 0)
    hint = f"did you mean '{nearest[0]}'?" if nearest else "there are none"
    return UnknownNameError(f"unknown {description} '{name}'; {hint}")


def require_choice(description: str, name: str, names: list[str]) -> int:
    if name not in names:
        raise make_unknown_name_error(description, name, names)
    return names.index(name)


def require_integer(
    description: str, value: int, minimum: int = 0, maximum: int = MAX_INT64
) -> int:
    """Checks the range, because ctypes would silently truncate the integer."""
    number = operator.index(value)
    if not minimum <= number <= maximum:
        raise InputError(f"{description} must be from {minimum} to {maximum}, not {number}")
    return number


def to_nanoseconds(description: str, seconds: float) -> int:
    if not 0 <= seconds < MAX_INT64 / 1e9:
        raise InputError(
            f"{description} must be from 0 to {MAX_INT64 // 10**9} seconds, not {seconds}"
        )
    return round(seconds * 1e9)


@functools.cache
def import_optional(package: str) -> Any:
    """Imports NumPy or pandas on first use, since the rest works without them."""
    try:
        return importlib.import_module(package)
    except ImportError as error:
        raise ImportError(f"this needs {package}: pip install {package}") from error
