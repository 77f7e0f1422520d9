# SPDX-License-Identifier: MIT
"""Each thread has a queue on each device that it uses, so its failures are its own."""

from collections import deque
from collections.abc import Callable

from ._native import Handle, native
from .errors import Error

# The most submissions that a queue can have unfinished.
_DEPTH = 1024


class Chain:
    """Consecutive work of one queue, in which a failure aborts the rest."""

    __slots__ = ("broken",)

    def __init__(self) -> None:
        self.broken = False


class Submission:
    """
    Its outcome takes the place of its fence, for an array may keep it for good. A fence would keep
    its queue after the thread has gone, and grows too old to judge.
    """

    __slots__ = ("chain", "_fence", "_failure")

    def __init__(self, fence: Handle, chain: Chain) -> None:
        self.chain = chain
        self._fence: Handle | None = fence
        self._failure: tuple[type[Error], str] | None = None

    def done(self) -> bool:
        fence = self._fence
        if fence is not None:
            if not native.done(fence):
                return False
            try:
                native.wait(fence, 0)
            except Error as error:
                self._failure = type(error), str(error)
            self._fence = None
        return True

    def wait(self, timeout: float | None = None) -> None:
        if timeout is not None and not timeout >= 0:
            raise ValueError(f"a timeout cannot be {timeout}")
        fence = self._fence
        if fence is not None:
            try:
                native.wait(fence, None if timeout is None else int(min(timeout, 1e9) * 1e9))
            except Error as error:
                # It may be a timeout, or come from a signal's handler.
                if self.done() and self._failure == (type(error), str(error)):
                    self.chain.broken = True
                raise
            self._fence = None
        elif self._failure:
            self.chain.broken = True
            kind, message = self._failure
            raise kind(message)

    def cancel(self) -> None:
        fence = self._fence
        if fence is not None and not native.done(fence):
            native.cancel(fence)
            self.chain.broken = True


class Queue:
    """Only its own thread uses it."""

    def __init__(self, device: Handle) -> None:
        self.handle: Handle = native.queue_create(device)
        self.recent: deque[Submission] = deque()
        self._chain = Chain()

    def chain(self) -> Chain:
        """The one for new work, which is a fresh one once the caller knows of a failure."""
        if self._chain.broken:
            # Learn the outcomes before more failures push them out of the queue's history.
            for submission in tuple(self.recent):
                if not submission.done():
                    break
            native.queue_clear(self.handle)
            self._chain = Chain()
        return self._chain

    def submit(self, chain: Chain, function: Callable[..., Handle], *args: object) -> Submission:
        submission = Submission(function(self.handle, *args), chain)
        self.recent.append(submission)
        if len(self.recent) > _DEPTH:
            self.recent.popleft().done()
        return submission
