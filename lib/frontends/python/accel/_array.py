# SPDX-License-Identifier: MIT
"""Arrays in a device's memory."""

from __future__ import annotations

import contextlib
import math
from typing import TYPE_CHECKING, Any, Literal, NoReturn, TypeAlias

import numpy as np
import tvm_ffi
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._native import Handle, native
from ._queue import Chain, Submission
from ._shape import format_shape, parse_shape
from .errors import Error, InvalidArgument, ResourceExhausted

if TYPE_CHECKING:
    from ._device import Device

Scope: TypeAlias = Literal["shared", "device", "scratch", "host"]

_IS_MAPPED = {"shared": True, "host": True, "device": False, "scratch": False}
_DL_CPU = 1
_DL_EXT_DEV = 12


def _as_tensor(array: NDArray[Any]) -> tvm_ffi.Tensor:
    if array.dtype.name == "bfloat16":
        array = array.view(np.uint16)
    # Only a versioned capsule can hold a read-only array.
    return tvm_ffi.from_dlpack(array.__dlpack__(max_version=(1, 0)))


class Array:
    """A dense, row-major array on a device. `Device.empty` and `Device.array` make one."""

    __slots__ = ("_buffer", "_device", "_scope", "_text", "_writer")

    def __init__(self, device: Device, shape: str, scope: Scope) -> None:
        if scope not in _IS_MAPPED:
            raise InvalidArgument(f"there is no scope {scope!r}: there are {', '.join(_IS_MAPPED)}")
        dims, dtype = parse_shape(shape)
        size = math.prod(dims) * dtype.itemsize
        if size >= 2**63:
            raise ResourceExhausted(f"the size of {shape} does not fit in 63 bits")
        self._buffer: Handle = native.buffer_create(device._handle, size, scope)
        self._device = device
        self._scope = scope
        self._text = shape
        self._writer: Submission | None = None  # the latest, unless it is known to have succeeded

    @property
    def device(self) -> Device:
        return self._device

    @property
    def scope(self) -> Scope:
        return self._scope

    @property
    def shape(self) -> tuple[int, ...]:
        return parse_shape(self._text)[0]

    @property
    def dtype(self) -> np.dtype[Any]:
        return parse_shape(self._text)[1]

    def __repr__(self) -> str:
        return f"<accel.Array {self._text} in the {self._scope} scope>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("an accel.Array belongs to its process; pickle or copy its numpy()")

    def _before_read(self, chain: Chain | None) -> None:
        """Raises the failure of the work that should have written it, unless the chain will."""
        writer = self._writer
        if writer and writer.chain is not chain:
            writer.wait()

    def _before_write(self, chain: Chain) -> None:
        writer = self._writer
        if writer and writer.chain is not chain:
            with contextlib.suppress(Error):
                writer.wait()

    def _view(self, shape: str) -> tvm_ffi.Tensor:
        self._before_read(None)
        view: tvm_ffi.Tensor = native.buffer_view(self._buffer, shape)
        return view

    def numpy(self) -> NDArray[Any]:
        """Waits for the work that writes it. Gives its very memory if the host maps that."""
        if _IS_MAPPED[self._scope]:
            # NumPy imports no bfloat16 through DLPack.
            return np.from_dlpack(self._view(self._text.replace("bf16", "u16"))).view(self.dtype)
        copy = np.empty(self.shape, self.dtype)
        queue = self._device._queue()
        chain = queue.chain()
        self._before_read(chain)
        queue.submit(chain, native.read, _as_tensor(copy), self._buffer).wait()
        return copy

    def write(self, source: Array | ArrayLike) -> None:
        """Copies in an Array of any device, or anything that NumPy can broadcast and cast to it."""
        queue = self._device._queue()
        chain = queue.chain()
        self._before_write(chain)
        if isinstance(source, Array):
            if source._text != self._text:
                raise InvalidArgument(f"cannot write {source._text} to {self._text}")
            source._before_read(chain)
            self._writer = queue.submit(chain, native.copy, self._buffer, source._buffer)
        else:
            data = np.asarray(source).astype(self.dtype, casting="same_kind", copy=False)
            data = np.broadcast_to(data, self.shape)
            if any(stride % data.itemsize for stride in data.strides):
                data = data.copy()
            self._writer = queue.submit(chain, native.write, self._buffer, _as_tensor(data))
        self._writer.wait()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if _IS_MAPPED[self._scope]:
            return np.array(self.numpy(), dtype, copy=copy)
        if copy is False:
            raise ValueError(f"an array in the {self._scope} scope can only be copied")
        return np.asarray(self.numpy(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_DL_CPU if _IS_MAPPED[self._scope] else _DL_EXT_DEV, 0)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if dl_device not in (None, (_DL_CPU, 0)):
            raise BufferError(f"an accel.Array cannot be exported to the device {dl_device}")
        if copy:
            return np.array(self).__dlpack__(max_version=max_version)
        if not _IS_MAPPED[self._scope]:
            raise BufferError(f"the host does not map the {self._scope} scope; use numpy()")
        version = max_version if max_version and max_version[0] else None
        return self._view(self._text).__dlpack__(max_version=version)


def array_from(device: Device, source: Array | ArrayLike, scope: Scope) -> Array:
    data = source if isinstance(source, Array) else np.asarray(source)
    array = Array(device, format_shape(data.shape, data.dtype), scope)
    if isinstance(data, Array) or not _IS_MAPPED[scope]:
        array.write(data)
    else:
        array.numpy()[...] = data
    return array
