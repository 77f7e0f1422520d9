# SPDX-License-Identifier: MIT
"""The files that the package carries."""

from pathlib import Path
from typing import Any, TypeAlias

import tvm_ffi

# One of the module's reference-counted objects.
Handle: TypeAlias = tvm_ffi.Object

_FILES = Path(__file__).resolve().parent / "native"

try:
    native: Any = tvm_ffi.load_module(_FILES / "libaccel_tvm.so")
except RuntimeError as error:
    raise ImportError(
        f"accel needs the system's liburing, libdrm, libnuma, protobuf-c and OpenBLAS: {error}"
    ) from None


def include_dir() -> str:
    """The folder that holds <accel/kernel.h>, for compiling modules."""
    return str(_FILES / "include")
