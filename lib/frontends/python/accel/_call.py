# SPDX-License-Identifier: MIT
"""Calling kernels and programs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from numpy.typing import ArrayLike

from ._array import Array, Scope, array_from
from ._attrs import format_attributes
from ._native import Handle, native
from ._queue import Submission
from ._shape import parse_shape
from .errors import InvalidArgument

if TYPE_CHECKING:
    from ._device import Device

Shapes: TypeAlias = tuple[str, ...]
Out: TypeAlias = Array | Sequence[Array] | None

# An Array if there is one result, else a tuple. Only the device knows which.
Results: TypeAlias = Array | Any


class Thunk(NamedTuple):
    handle: Handle
    results: Shapes


def make_thunk(device: Handle, *description: object) -> Thunk:
    handle = native.thunk_create(device, *description)
    return Thunk(handle, tuple(map(str, native.thunk_results(handle))))


class Work:
    """A call that has been submitted."""

    __slots__ = ("_submission", "_results")

    def __init__(self, submission: Submission, results: Sequence[Array]) -> None:
        self._submission = submission
        self._results = results

    @property
    def results(self) -> Results:
        """They may be passed to further calls at once."""
        return self._results[0] if len(self._results) == 1 else tuple(self._results)

    def wait(self, timeout: float | None = None) -> Results:
        """Gives the results or raises the failure. After a timeout, in seconds, it goes on."""
        self._submission.wait(timeout)
        return self.results

    def done(self) -> bool:
        return bool(native.done(self._submission.fence))

    def cancel(self) -> None:
        """It will not start, and a running kernel may give up. Wait to learn what happened."""
        self._submission.cancel()


def _arguments(device: Device, args: Sequence[Array | ArrayLike]) -> list[Array]:
    return [arg if isinstance(arg, Array) else array_from(device, arg, "shared") for arg in args]


def _given(out: Array | Sequence[Array]) -> list[Array]:
    results = list(out) if isinstance(out, list | tuple) else [out]
    arrays = [result for result in results if isinstance(result, Array)]
    if len(arrays) < len(results):
        raise TypeError("out must be an accel.Array, or a tuple of them")
    return arrays


def _shapes(arrays: Sequence[Array]) -> Shapes:
    return tuple([array._text for array in arrays])


def _allocate(device: Device, shapes: Shapes, args: Sequence[Array]) -> list[Array]:
    scope: Scope = "device" if args and args[0]._scope == "device" else "shared"
    return [Array(device, shape, scope) for shape in shapes]


def _submit(
    device: Device,
    function: Callable[..., Handle],
    callee: Handle,
    args: list[Array],
    results: list[Array],
) -> Work:
    queue = device._queue()
    chain = queue.chain()
    for array in args:
        array._before_read(chain)
    for array in results:
        array._before_write(chain)
    submission = queue.submit(chain, function, callee, *[a._buffer for a in args + results])
    for array in results:
        array._writer = submission
    return Work(submission, results)


class Kernel:
    """A kernel of a module. `Module.kernel` and `Device.kernel` make one."""

    def __init__(
        self,
        device: Device,
        module: Handle | None,
        name: str,
        result_count: int,
        config: str | bytes | None,
        api_version: int,
    ) -> None:
        self.device = device
        self.name = name
        self._module = module
        self._result_count = result_count
        self._config = config
        self._api_version = api_version

    def __repr__(self) -> str:
        return f"<accel.Kernel {self.name!r}>"

    def _describe(
        self, args: Shapes, results: Shapes | None, attributes: Mapping[str, object]
    ) -> tuple[object, ...]:
        """What makes one thunk differ from another."""
        if attributes and (self._config is not None or self._api_version != 4):
            raise TypeError(f"{self.name!r} has a config or a legacy API, so takes no attributes")
        config = format_attributes(attributes) if attributes else self._config
        wanted = self._result_count if results is None else results
        return self._module, self.name, args, wanted, config, self._api_version

    def submit(self, /, *args: Array | ArrayLike, out: Out = None, **attributes: object) -> Work:
        """Starts a call. Other keywords than `out` are its attributes."""
        device = self.device
        arrays = _arguments(device, args)
        results = None if out is None else _given(out)
        wanted = None if results is None else _shapes(results)
        thunk = device._thunk(*self._describe(_shapes(arrays), wanted, attributes))
        if results is None:
            results = _allocate(device, thunk.results, arrays)
        return _submit(device, native.submit, thunk.handle, arrays, results)

    def __call__(
        self, /, *args: Array | ArrayLike, out: Out = None, **attributes: object
    ) -> Results:
        return self.submit(*args, out=out, **attributes).wait()


class Program:
    """An HLO module, with its tuples flattened. `Device.program` makes one."""

    def __init__(self, device: Device, handle: Handle) -> None:
        self.device = device
        self.parameters: Shapes = tuple(map(str, native.program_parameters(handle)))
        self.results: Shapes = tuple(map(str, native.program_results(handle)))
        self._handle = handle
        for shape in self.parameters + self.results:
            parse_shape(shape)

    def __repr__(self) -> str:
        return f"<accel.Program {', '.join(self.parameters)} -> {', '.join(self.results)}>"

    def submit(self, *args: Array | ArrayLike, out: Out = None) -> Work:
        arrays = _arguments(self.device, args)
        _expect("takes", self.parameters, arrays)
        results = _allocate(self.device, self.results, arrays) if out is None else _given(out)
        _expect("gives", self.results, results)
        return _submit(self.device, native.submit_program, self._handle, arrays, results)

    def __call__(self, *args: Array | ArrayLike, out: Out = None) -> Results:
        return self.submit(*args, out=out).wait()


def _expect(verb: str, shapes: Shapes, arrays: Sequence[Array]) -> None:
    if _shapes(arrays) != shapes:
        got = ", ".join(_shapes(arrays))
        raise InvalidArgument(f"the program {verb} ({', '.join(shapes)}), not ({got})")
