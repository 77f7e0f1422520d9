# SPDX-License-Identifier: MIT
"""Between NumPy's shapes and types and XLA's notation, such as "f32[4,3]"."""

import functools
import importlib
from typing import Any, TypeAlias

import numpy as np

from .errors import InvalidArgument, Unimplemented

DType: TypeAlias = np.dtype[Any]

_XLA_NAMES = {
    "bool": "pred",
    **{f"int{bits}": f"s{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    "bfloat16": "bf16",
    "complex64": "c64",
    "complex128": "c128",
}
_NUMPY_NAMES = {xla: name for name, xla in _XLA_NAMES.items()}


@functools.lru_cache(4096)
def format_shape(dims: tuple[int, ...], dtype: DType) -> str:
    if dtype.name not in _XLA_NAMES:
        raise TypeError(f"a device has no type for {dtype}")
    if any(dim < 0 for dim in dims):
        raise InvalidArgument(f"the shape {dims} has a negative dimension")
    return f"{_XLA_NAMES[dtype.name]}[{','.join(map(str, dims))}]"


@functools.lru_cache(4096)
def parse_shape(text: str) -> tuple[tuple[int, ...], DType]:
    name, _, rest = text.partition("[")
    dims, _, layout = rest.partition("]")
    if layout or name not in _NUMPY_NAMES:
        raise Unimplemented(f"an Array is row-major and holds numbers, so it cannot be {text}")
    if name == "bf16":
        importlib.import_module("ml_dtypes")  # which teaches NumPy the type
    return tuple(int(dim) for dim in dims.split(",") if dim), np.dtype(_NUMPY_NAMES[name])
