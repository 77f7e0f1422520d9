# SPDX-License-Identifier: MIT
"""Keyword attributes as the text of an MLIR dictionary, with the types that JAX gives them."""

import functools
import math
import re
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from ._shape import DType
from .errors import InvalidArgument

_MAX_DEPTH = 32
_NOT_PLAIN = re.compile(rb'[^ -~]|["\\]')


@functools.lru_cache(1024)
def _quote(text: str | bytes) -> str:
    data = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    return '"' + _NOT_PLAIN.sub(lambda byte: b"\\%02X" % byte[0][0], data).decode() + '"'


def _element(name: str, dtype: DType) -> str:
    prefix = {"i": "i", "u": "ui", "f": "f" if dtype.itemsize in (4, 8) else None}.get(dtype.kind)
    if not prefix:
        raise TypeError(f"attribute {name!r} holds {dtype}, not integers, float32 or float64")
    return f"{prefix}{8 * dtype.itemsize}"


def _hex(array: np.ndarray[Any, Any], order: Literal["<", ">"]) -> str:
    """Bit patterns keep NaNs and signed zeros as they are."""
    return "0x" + array.astype(array.dtype.newbyteorder(order)).tobytes().hex()


def _value(name: str, value: object, depth: int) -> str:
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if type(value) is int:
        return f"{value} : si64"
    if type(value) is float and math.isfinite(value):
        return repr(value)
    if isinstance(value, str | bytes):
        return _quote(value)
    if isinstance(value, Mapping):
        return format_attributes(value, depth + 1)
    if not isinstance(value, int | float | list | tuple | np.ndarray | np.generic):
        raise TypeError(f"attribute {name!r} cannot be a {type(value).__name__}")
    array = np.asarray(value)
    element = _element(name, array.dtype)
    if not array.ndim:
        return f"{_hex(array, '>')} : {element}"
    data = f'"{_hex(array, "<")}"' if array.size else ""
    return f"dense<{data}> : tensor<{array.size}x{element}>"


def format_attributes(attributes: Mapping[str, object], depth: int = 1) -> str:
    if depth > _MAX_DEPTH:
        raise InvalidArgument(f"attributes nest more than {_MAX_DEPTH} deep")
    entries = []
    for name, value in attributes.items():
        if not isinstance(name, str):
            raise TypeError(f"an attribute's name must be a str, not {name!r}")
        entries.append(f"{_quote(name)} = {_value(name, value, depth)}")
    return "{" + ", ".join(entries) + "}"
