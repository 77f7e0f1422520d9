# SPDX-License-Identifier: MIT
"""Recording what the process and its devices do."""

import contextlib
import os
from collections.abc import Iterator
from typing import NamedTuple

from ._native import Handle, native


class Event(NamedTuple):
    kind: str  # "kernel", "copy", "submit", "wait", "range" and so on
    name: str
    begin_ns: int  # as time.monotonic_ns()
    end_ns: int
    id: int  # the same for a submit, its work and the waits for it
    bytes: int


class Trace:
    """What `trace` records. It can be read once the block has ended."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        self.dropped = 0

    def events(self) -> list[Event]:
        """In the order in which they began."""
        rows = native.profiler_events(self._handle)
        events = (Event(str(kind), str(name), *numbers) for kind, name, *numbers in rows)
        return sorted(events, key=lambda event: event.begin_ns)

    def write(self, path: str | os.PathLike[str]) -> None:
        """The path ends in ".json" for Perfetto, or ".xplane.pb" for xprof."""
        native.trace_write(self._handle, os.fsencode(path))


@contextlib.contextmanager
def trace(
    path: str | os.PathLike[str] | None = None, *, max_events: int | None = None
) -> Iterator[Trace]:
    """Records a block, and writes the file, if there is one, however the block ends."""
    if path is not None:
        path = os.path.join(os.getcwd(), path)
        native.trace_check_path(os.fsencode(path))
    recording = Trace(native.profiler_start(max_events))
    try:
        yield recording
    finally:
        recording.dropped = native.profiler_stop(recording._handle)
        if path is not None:
            recording.write(path)


@contextlib.contextmanager
def named_range(name: str) -> Iterator[None]:
    """Shows a block, or each call of a function that it decorates, in any running trace."""
    began = native.range_begin()
    try:
        yield
    finally:
        if began:
            native.range_end(began, name)
