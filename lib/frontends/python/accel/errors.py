# SPDX-License-Identifier: MIT
"""An exception for each of libaccel's statuses."""

from typing import ClassVar

import tvm_ffi


class Error(RuntimeError):
    """A failure of the library, the device or a kernel."""

    status: ClassVar[str]

    def __init_subclass__(cls, status: str = "") -> None:
        if status:
            cls.status = status
            tvm_ffi.register_error(f"accel.{status}", cls)


class Cancelled(Error, status="CANCELLED"):
    """The work was cancelled, or its device was closed first."""


class Unknown(Error, status="UNKNOWN"):
    """A kernel failed with a code that has no other meaning."""


class InvalidArgument(Error, ValueError, status="INVALID_ARGUMENT"):
    """A shape, an attribute, a name or a text is wrong."""


class DeadlineExceeded(Error, TimeoutError, status="DEADLINE_EXCEEDED"):
    """The time ran out. The work goes on."""


class NotFound(Error, LookupError, status="NOT_FOUND"):
    """There is no such device, file or kernel."""


class AlreadyExists(Error, status="ALREADY_EXISTS"):
    """What should be new is not."""


class PermissionDenied(Error, status="PERMISSION_DENIED"):
    """The system, or a buffer's protection, forbids it."""


class ResourceExhausted(Error, MemoryError, status="RESOURCE_EXHAUSTED"):
    """Memory has run out, or a limit has been reached."""


class FailedPrecondition(Error, status="FAILED_PRECONDITION"):
    """The object is in the wrong state: closed, say, or inherited through fork()."""


class Aborted(Error, status="ABORTED"):
    """The work did not run, because earlier work failed."""


class OutOfRange(Error, status="OUT_OF_RANGE"):
    """An offset or a size passes the end of something."""


class Unimplemented(Error, NotImplementedError, status="UNIMPLEMENTED"):
    """The device cannot run it."""


class Internal(Error, status="INTERNAL"):
    """A kernel or the system failed in a way that it should not."""


class Unavailable(Error, status="UNAVAILABLE"):
    """It cannot be done now."""


class DataLoss(Error, status="DATA_LOSS"):
    """Data is damaged."""


class Unauthenticated(Error, status="UNAUTHENTICATED"):
    """A kernel lacks credentials."""


class Interrupted(Error, status="INTERRUPTED"):
    """A wait was cut short, but not by an exception. The work goes on."""


class DeviceLost(Error, status="DEVICE_LOST"):
    """A kernel crashed or hung, which cost the work in flight. The device restarts."""
