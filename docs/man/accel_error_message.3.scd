accel_error_message(3)

# NAME

accel_error_message, accel_status_name, accel_version - describe a failure, or
the library

# SYNOPSIS

```
#include <accel/accel.h>

const char *accel_error_message(void);
const char *accel_status_name(accel_status status);
const char *accel_version(void);
```

# DESCRIPTION

*accel_error_message*() gives the message of this thread's latest failure, or ""
before the first. It lasts until the thread's next failure. Every status but
*ACCEL_OK* counts as one, also that of a poll which finds nothing.

*accel_status_name*() gives "OK", "INVALID_ARGUMENT" and so on, or
"UNRECOGNISED".

*accel_version*() gives the version of the library in use, which may be newer
than the headers' *ACCEL_VERSION*.

# SEE ALSO

*libaccel*(7)
