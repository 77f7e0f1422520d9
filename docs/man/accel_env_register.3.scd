accel_env_register(3)

# NAME

accel_env_register, accel_env_check_signals - run an interpreter's signal
handlers while a call blocks

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_env_register(const char *name, void *symbol);
accel_status accel_env_check_signals(void);
```

# DESCRIPTION

Python only notes a signal when it arrives, and runs the handler when it is next
asked to. These hooks let a blocking call ask. libaccel does not link Python.

*accel_env_register*() sets one of three functions for the whole process:

*PyErr_CheckSignals*
	_int (void)_: runs the handlers that are due, and returns nonzero if one
	raised an exception.

*PyGILState_Ensure*
	_int (void)_: takes the interpreter's lock, and returns a state.

*PyGILState_Release*
	_void (int)_: gets that state, once for each time that the lock was taken.

While all three are set, a call that has slept for 10 ms runs the check, and
does so again after each signal on its thread and every 25 ms. The check alone
then decides. If it fails, the call returns *ACCEL_INTERRUPTED*, whichever
signal it was, and whichever thread got it. If not, the call goes on, even after
SIGINT. *accel_device_close*(3) returns no status: it stops waiting, and leaves
the exception pending.

The check runs on the caller's thread, with the caller's signal mask and no lock
of the library's held. It may make any call, but must not release a handle that
the blocked call was given. If it forks, the call is interrupted in the child.
The library's own threads never run it, not even from a callback.

A NULL _symbol_ clears a hook, and waits up to a second for the checks that
other threads have begun. Do that before the interpreter finalises, and without
holding its lock: Python ends a thread that asks for the lock too late.

*accel_env_check_signals*() runs the check now. It succeeds if there is none.

# ERRORS

*ACCEL_INVALID_ARGUMENT*
	_name_ is none of the three.

*ACCEL_DEADLINE_EXCEEDED*
	The hook is cleared, but another thread is still in a check.

*ACCEL_INTERRUPTED*
	The check failed, so an exception is pending.

*ACCEL_FAILED_PRECONDITION*
	There is a check, but a function of the lock is missing. It was not run.

# EXAMPLE

The *accel* package for Python needs none of this. With ctypes:

```
import atexit, ctypes

lib = ctypes.CDLL("libaccel.so.0")
for name in "PyErr_CheckSignals", "PyGILState_Ensure", "PyGILState_Release":
    assert lib.accel_env_register(name.encode(), ctypes.pythonapi[name]) == 0
atexit.register(lib.accel_env_register, b"PyErr_CheckSignals", None)
```

# SEE ALSO

*accel_wait*(3), *libaccel*(7)
