# SPDX-License-Identifier: MIT
"""Each thread has a queue on each device that it uses, so its failures are its own."""

from collections import deque
from collections.abc import Callable

from ._native import Handle, native
from .errors import DeadlineExceeded, Error, Interrupted

# The most submissions that a queue can have unfinished.
_DEPTH = 1024


class Chain:
    """Consecutive work of one queue, in which a failure aborts the rest."""

    __slots__ = ("broken",)

    def __init__(self) -> None:
        self.broken = False


class Submission:
    __slots__ = ("chain", "fence")

    def __init__(self, fence: Handle, chain: Chain) -> None:
        self.fence = fence
        self.chain = chain

    def wait(self, timeout: float | None = None) -> None:
        if timeout is not None and not timeout >= 0:
            raise ValueError(f"a timeout cannot be {timeout}")
        try:
            native.wait(self.fence, None if timeout is None else int(min(timeout, 1e9) * 1e9))
        except (DeadlineExceeded, Interrupted):
            raise
        except Error:
            self.chain.broken = True
            raise

    def cancel(self) -> None:
        if not native.done(self.fence):
            native.cancel(self.fence)
            self.chain.broken = True


class Queue:
    """Only its own thread uses it."""

    def __init__(self, device: Handle) -> None:
        self.handle: Handle = native.queue_create(device)
        self.recent: deque[Submission] = deque(maxlen=_DEPTH)
        self._chain = Chain()

    def chain(self) -> Chain:
        """The one for new work, which is a fresh one once the caller knows of a failure."""
        if self._chain.broken:
            native.queue_clear(self.handle)
            self._chain = Chain()
        return self._chain

    def submit(self, chain: Chain, function: Callable[..., Handle], *args: object) -> Submission:
        submission = Submission(function(self.handle, *args), chain)
        self.recent.append(submission)
        return submission
