"""One kind's fields, to and from NumPy arrays in id order."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _native
from .errors import InputError, import_optional, make_unknown_name_error

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array = NDArray[Any]

# Indexed by ag_type. The following types are text, records, lists and maps.
NUMBER_TYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64".split()
TEXT = len(NUMBER_TYPES)


@dataclass(frozen=True)
class Field:
    name: str
    type: int
    offset: int
    size: int
    choices: list[str]
    decimals: int = 0

    @functools.cached_property
    def dtype(self) -> Any:
        """The dtype in C, with the length of a fixed array as its shape."""
        np = import_optional("numpy")
        if self.type == TEXT:
            return np.dtype(f"S{self.size}")
        element = np.dtype(NUMBER_TYPES[self.type])
        return (
            element
            if element.itemsize == self.size
            else np.dtype((element, self.size // element.itemsize))
        )

    def decode_values(self, stored: Array) -> Any:
        """Converts enums to names, char arrays to strings and fixed-point numbers to floats."""
        np = import_optional("numpy")
        if self.type == TEXT:
            texts = [text.partition(b"\0")[0].decode(errors="replace") for text in stored]
            return np.array(texts, dtype=object)
        if self.choices and ((stored >= 0) & (stored < len(self.choices))).all():
            # The extra character stops NumPy from truncating an invalid name to a valid one.
            return np.array(self.choices, f"U{max(map(len, self.choices)) + 1}")[stored]
        return stored / 10**self.decimals if self.decimals else stored

    def encode_values(self, values: object, count: int) -> Any:
        """A new array of `count` values in their C representation. Lossy values are rejected."""
        if self.type > TEXT:
            raise InputError(f"{self.name} is a list, map or record, and can only be read")
        np = import_optional("numpy")
        array, shape = np.asarray(values), (count, *self.dtype.shape)
        try:
            np.broadcast_to(array, shape)
        except ValueError:
            raise InputError(f"{self.name} needs shape {shape}, not {array.shape}") from None
        stored = np.empty(count, self.dtype)
        stored[...] = (
            self._encode_strings(array) if self.type == TEXT else self._encode_numbers(array)
        )
        return stored

    def _encode_strings(self, array: Array) -> Any:
        texts = [_native.encode(str(text)) for text in array.ravel()]
        if any(len(text) >= self.size for text in texts):
            raise InputError(f"{self.name} holds at most {self.size - 1} bytes")
        return texts

    def _encode_enums(self, array: Array) -> Any:
        codes = import_optional("numpy").full(array.shape, -1)
        for code, name in enumerate(self.choices):
            codes[array == name] = code
        if (codes < 0).any():
            raise make_unknown_name_error(f"{self.name}", array[codes < 0].flat[0], self.choices)
        return codes

    def _encode_numbers(self, array: Array) -> Any:
        np, dtype = import_optional("numpy"), self.dtype.base
        if self.choices and array.dtype.kind in "UO":
            return self._encode_enums(array)
        if array.dtype.kind not in "biuf":
            raise InputError(f"{self.name} takes numbers, not values of type {array.dtype}")
        scaled = np.round(array * 10.0**self.decimals) if self.decimals else array
        with np.errstate(all="ignore"):
            stored = scaled.astype(dtype, copy=False)
        is_valid = np.isfinite(stored) if dtype.kind == "f" else stored == scaled
        if self.choices:
            is_valid = is_valid & (stored >= 0) & (stored < len(self.choices))
        if not is_valid.all():
            allowed = ", ".join(self.choices) or ("finite " * (dtype.kind == "f") + dtype.name)
            raise InputError(
                f"{self.name} cannot be {array[~is_valid].flat[0]}; it holds {allowed}"
            )
        return stored


class Kind:
    def __init__(self, index: int, layout: Mapping[str, Any]) -> None:
        self.index: int = index
        self.name: str = layout["name"]
        self.size: int = layout["size"]
        self.fields = {field["name"]: Field(**field) for field in layout["fields"]}

    def get_field(self, name: str) -> Field:
        if name not in self.fields:
            raise make_unknown_name_error("field", name, self.fields)
        return self.fields[name]

    @property
    def state_dtype(self) -> Any:
        """The dtype of a complete state that has no lists, maps or records."""
        fields = self.fields.values()
        return import_optional("numpy").dtype(
            {
                "names": list(self.fields),
                "formats": [field.dtype for field in fields],
                "offsets": [field.offset for field in fields],
                "itemsize": self.size,
            }
        )

    def read_column(self, facilitator: int, name: str) -> Any:
        np, count = import_optional("numpy"), _native.count_agents(facilitator, self.index)
        if name == "id":
            ids = np.empty(count, "int64")
            _native.read_column(
                facilitator, self.index, count, _native.Column(0, 0, ids.ctypes.data)
            )
            return ids
        field = self.get_field(name)
        if field.type > TEXT:
            values = _native.read_json_column(
                facilitator, self.index, list(self.fields).index(name)
            )
            return np.fromiter(values, dtype=object, count=count)
        stored = np.empty(count, field.dtype)
        _native.read_column(facilitator, self.index, count, _make_column(field, stored))
        return field.decode_values(stored)

    def write_columns(self, facilitator: int, stored: Mapping[str, Array]) -> None:
        """Takes arrays from Field.encode_values, and leaves the previous values in them."""
        columns = [_make_column(self.fields[name], values) for name, values in stored.items()]
        packed: ctypes.Array[_native.Column] = (_native.Column * len(columns))(*columns)
        if columns:
            _native.write_columns(
                facilitator, self.index, min(map(len, stored.values())), packed, len(columns)
            )


def _make_column(field: Field, stored: Array) -> _native.Column:
    return _native.Column(field.offset, field.size, stored.ctypes.data)
