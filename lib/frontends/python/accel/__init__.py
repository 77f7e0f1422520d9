# SPDX-License-Identifier: MIT
"""Run kernels and HLO programs on a libaccel device. `accel.jax` does so under `jax.jit`."""

from . import errors
from ._array import Array
from ._call import Kernel, Program, Work
from ._device import Device, DeviceInfo, Module
from ._native import include_dir, native
from ._trace import Event, Trace, named_range, trace
from .errors import Error

__version__: str = str(native.version())

__all__ = [
    "Array",
    "Device",
    "DeviceInfo",
    "Error",
    "Event",
    "Kernel",
    "Module",
    "Program",
    "Trace",
    "Work",
    "errors",
    "include_dir",
    "named_range",
    "native",
    "trace",
]
