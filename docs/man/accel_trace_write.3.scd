accel_trace_write(3)

# NAME

accel_trace_write, accel_trace_check_path, accel_profiler_plugin_api - give a
profiler's events to Perfetto, xprof and XLA

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_trace_write(accel_profiler *profiler, const char *path);
accel_status accel_trace_check_path(const char *path);
const struct PLUGIN_Profiler_Api *accel_profiler_plugin_api(void);
```

# FILES

*accel_trace_write*() writes the events of a stopped profiler. The ending of _path_
gives the format:

*.json*
	Chrome's trace events, for Perfetto, with an arrow from each submit to its
	work. Dropped events are a mark at the end, and _otherData.dropped_events_.

*.xplane.pb*
	An XSpace of up to 2 GiB, for xprof and jax.profiler.ProfileData. Dropped events
	are a warning, and each plane's stat _dropped_events_.

Times count from the profiler's start. A byte of a name that is not UTF-8 becomes
U+FFFD. In an XSpace, the few names that viewers would hide or interpret, such as
MemoryAllocation, get a space at the end, and are displayed without it.

The file is written out of sight in its folder, and takes its name when it is whole.
A failure leaves the old file as it was, and raises no signal. Symbolic links are
followed. A replaced file keeps its permission bits and, where that is allowed, its
owner and group.

*accel_trace_check_path*() fails as the write would for all but a lack of space,
and leaves no file. Call it before the work.

# ENVIRONMENT

*ACCEL_TRACE*=_FILE_ starts a profiler when the process first opens a device, and
writes _FILE_ at *exit*(3), whether or not the device was closed. A signal or
*\_exit*(2) leaves no trace, and a failure to write at exit is not reported. A value
that is unfit at the start fails the open. An empty one is ignored, as is any in a
set-user-ID program.

In _FILE_, *%p* is the pid and *%%* is %. A relative path starts from the folder
that is current at that open.

A forked child never writes its parent's trace. Without *%p*, a child that opens a
device itself puts its pid before the ending, as in t.1234.json. So does any process
that finds another tracing to _FILE_. Processes that run one after the other replace
it.

# THE XLA PLUG-IN

*accel_profiler_plugin_api*() returns the table that XLA's profiler_c_api.h
defines, up to _collect_data_. That header may be included before or after
libaccel's.

- The _struct_size_ of the arguments is not read, since XLA does not always set it.
- _create_ never fails. Options with a _version_ and a _device_tracer_level_ of 0
  make a profiler that records nothing. Malformed options are ignored.
- Starting or stopping twice does nothing, nor does a NULL profiler. A start after
  a stop begins afresh.
- _collect_data_ stops the profiler and always sets the size. If _buffer_ is NULL,
  it points it at bytes that last until the next start or the destroy, which is
  what XLA expects. Otherwise it copies them there.
- Its XSpace is on CLOCK_REALTIME, like XLA's own events.

# ERRORS

*ACCEL_INVALID_ARGUMENT*
	The path has another ending, or names something other than a regular file.

*ACCEL_NOT_FOUND*, *ACCEL_PERMISSION_DENIED*
	The folder does not exist, or it or the file may not be written.

*ACCEL_FAILED_PRECONDITION*
	The profiler still runs, or gave its events to a function. Or the file is a
	mount point.

*ACCEL_RESOURCE_EXHAUSTED*
	The disk or the memory is full, or the file would pass RLIMIT_FSIZE.

*ACCEL_OUT_OF_RANGE*
	The XSpace would be too large.

# SEE ALSO

*accelctl*(1), *accel_profiler_start*(3), *libaccel*(7)
