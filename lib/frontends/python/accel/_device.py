# SPDX-License-Identifier: MIT
"""Devices and their modules."""

from __future__ import annotations

import difflib
import functools
import operator
import os
import threading
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._array import Array, Scope, array_from
from ._call import Kernel, Program, make_thunk
from ._native import Handle, native
from ._queue import Queue
from ._shape import format_shape
from .errors import NotFound

_CACHED_THUNKS = 1024


class DeviceInfo(NamedTuple):
    name: str
    state: str  # "up", "restarting", or "down" while it awaits a manual restart
    pid: int
    threads: int
    memory_limit: int
    memory_used: int
    restarts: int
    lost_buffers: int
    last_fault: str


def _load(device: Handle, path: bytes | None) -> tuple[Handle, dict[str, str]]:
    handle = native.module_load(device, path)
    return handle, {str(name): str(text) for name, text in native.module_targets(handle)}


class Module:
    """Kernels on a device. `Device.load` makes one."""

    def __init__(self, device: Device, handle: Handle, signatures: dict[str, str]) -> None:
        self.device = device
        self._handle = handle
        self._signatures = signatures

    @property
    def kernels(self) -> list[str]:
        return list(self._signatures)

    def kernel(
        self,
        name: str,
        *,
        results: int | None = None,
        config: str | bytes | None = None,
        api_version: int = 4,
    ) -> Kernel:
        """
        `results` is their count: by default that of its signature, or else one. `config` stands in
        for keyword attributes: an MLIR dictionary, or opaque bytes for API versions 1 to 3.
        """
        if name not in self._signatures and name.partition(",")[0] not in self._signatures:
            nearest = difflib.get_close_matches(name, self._signatures, 1)
            hint = f"; did you mean {nearest[0]!r}?" if nearest else ""
            raise NotFound(f"the module has no kernel {name!r}{hint}")
        if results is None:
            _, arrow, listed = self._signatures.get(name, "").partition("->")
            results = listed.count(",") + bool(listed.strip()) if arrow else 1
        return Kernel(self.device, self._handle, name, results, config, api_version)


class Device:
    """One fault domain. `name` is as in accel_device_open(3): by default $ACCEL_DEVICE, or soft."""

    def __init__(self, name: str | None = None) -> None:
        self._handle: Handle = native.device_open(name)
        # Nothing here refers back to the device, so dropping it closes it at once.
        self._thunk = functools.lru_cache(_CACHED_THUNKS)(
            functools.partial(make_thunk, self._handle)
        )
        self._threads = threading.local()
        self._builtin: tuple[Handle, dict[str, str]] | None = None
        self._jax_bindings: dict[tuple[object, ...], Any] = {}

    def close(self) -> None:
        """Gives work two seconds to end, and stops the device. Shared arrays stay readable."""
        native.device_close(self._handle)
        self._thunk.cache_clear()
        self._jax_bindings.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *rest: object) -> None:
        # Whoever pressed Ctrl-C does not want to wait for the work.
        if kind is KeyboardInterrupt:
            self.cancel()
        self.close()

    def info(self) -> DeviceInfo:
        return DeviceInfo(**native.device_info(self._handle))

    def restart(self) -> None:
        """Restarts it now, which costs any work in flight."""
        native.device_restart(self._handle)

    def _queue(self) -> Queue:
        queue: Queue | None = getattr(self._threads, "queue", None)
        if queue is None:
            queue = self._threads.queue = Queue(self._handle)
        return queue

    def wait(self, timeout: float | None = None) -> None:
        """Waits for the work that this thread has submitted, as `Work.wait` does for the last."""
        queue: Queue | None = getattr(self._threads, "queue", None)
        if queue and queue.recent:
            queue.recent[-1].wait(timeout)

    def cancel(self) -> None:
        """Cancels all the unfinished work that this thread has submitted."""
        queue: Queue | None = getattr(self._threads, "queue", None)
        # The latest first, so that none starts when the one before it gives up.
        for submission in reversed(list(queue.recent) if queue else []):
            submission.cancel()

    def empty(
        self,
        shape: SupportsIndex | Iterable[SupportsIndex],
        dtype: DTypeLike = np.float32,
        scope: Scope = "shared",
    ) -> Array:
        """An array whose contents are unspecified."""
        dims = tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))
        return Array(self, format_shape(dims, np.dtype(dtype)), scope)

    def array(self, source: Array | ArrayLike, scope: Scope = "shared") -> Array:
        """A copy of an Array of any device, or of anything that NumPy takes."""
        return array_from(self, source, scope)

    def load(self, path: str | os.PathLike[str]) -> Module:
        """Loads a snapshot of a shared object."""
        return Module(self, *_load(self._handle, os.fsencode(path)))

    def kernel(self, name: str) -> Kernel:
        """A built-in kernel."""
        if self._builtin is None:
            self._builtin = _load(self._handle, None)
        return Module(self, *self._builtin).kernel(name)

    def program(self, hlo: str | bytes, modules: Sequence[Module] = ()) -> Program:
        """Loads HLO text. Its custom calls look in the modules, then in the built-in kernels."""
        handles = [module._handle for module in modules]
        return Program(self, native.program_load(self._handle, hlo, *handles))
