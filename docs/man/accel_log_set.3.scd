accel_log_set(3)

# NAME

accel_log_set - receive the library's log

# SYNOPSIS

```
#include <accel/accel.h>

typedef void accel_log_fn(void *context, uint32_t level, const char *line);

accel_status accel_log_set(uint32_t level, accel_log_fn *fn, void *context);
```

# DESCRIPTION

The library is silent unless a function is set, or *ACCEL_LOG* names a level.
The two are independent.

*accel_log_set*() replaces the process's function, which then gets the lines of
_level_ and of those above it in this list. A NULL _fn_ sets none.

*ACCEL_LOG_ERROR*
	Work was lost.

*ACCEL_LOG_WARNING*
	It works, but not as well as it should.

*ACCEL_LOG_INFO*
	A device opened, restarted or closed.

*ACCEL_LOG_DEBUG*
	Detail. Nothing is logged for a submit or a wait.

_line_ is UTF-8 of less than 2 KiB, with no newline, and lasts until _fn_
returns. A control character, or a byte that is not UTF-8, is written as \\1B.

_fn_ runs on any thread, on several at once, and with none of the library's
locks held. The thread may be one that a device needs, so _fn_ must not wait for
a device or close one. It is not called for what its own calls would log.

# RETURN VALUE

*ACCEL_OK* once no other thread is in the previous function, whose context may
then be freed. *ACCEL_DEADLINE_EXCEEDED* if one still is after a second; the new
function is set all the same. *ACCEL_INVALID_ARGUMENT* for an unknown level.

# ENVIRONMENT

*ACCEL_LOG*
	*off*, *error*, *warning*, *info* or *debug*: the level of what goes to
	stderr. Any other value is reported there, and taken as *warning*. A line
	that stderr has no room for within 100 ms is lost, and a closed pipe raises
	no SIGPIPE. It is read once in each process. A set-user-ID program ignores
	it.

# SEE ALSO

*accelctl*(1), *libaccel*(7)
