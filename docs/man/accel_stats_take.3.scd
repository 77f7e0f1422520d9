accel_stats_take(3)

# NAME

accel_stats_take, accel_stats_destroy, accel_stats_get_device,
accel_stats_get_queue, accel_stats_print_metrics - statistics of this process's
devices, or of others'

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_stats_take(int32_t pid, accel_stats **stats);
void accel_stats_destroy(accel_stats *stats);
accel_status accel_stats_get_device(const accel_stats *stats, size_t index,
        accel_device_stats *device);
accel_status accel_stats_get_queue(const accel_stats *stats, size_t index,
        accel_queue_stats *queue);
accel_status accel_stats_print_metrics(const accel_stats *stats, char **text,
        size_t *size);
```

# DESCRIPTION

*accel_stats_take*() describes the open devices of process _pid_ as they are now.
*ACCEL_STATS_SELF* is the calling process, and needs no /proc. *ACCEL_STATS_ALL*
is every process whose /proc/_PID_/fd the caller may read: its user's, or for root
everyone's. A process that has changed its user is not dumpable, and so is root's
alone to see, unless it calls *prctl*(2) with *PR_SET_DUMPABLE*.

Other processes get one second, together, to answer. One that does not, or is
stopped, is marked _stale_, and its figures are from when it last answered, or
opened or closed a device. Up to 64 devices and 4,096 queues are listed for each
process.

*accel_stats_get_device*() and *accel_stats_get_queue*() list them in order of _pid_
and _device_, until *ACCEL_NOT_FOUND*. Devices and queues have the numbers that
they have in a trace. Strings may hold any bytes.

*accel_stats_print_metrics*() gives the figures in Prometheus's text format. The
caller frees _\*text_ with *free*(3). It ends with a NUL that _\*size_ omits, and
_size_ may be NULL. Each sample has the label _device_, and, unless it is of
*ACCEL_STATS_SELF*, _pid_. A stale process has only *accel_device_info*, and
*accel_responding* 0.

# FIGURES

Counters run from the device's opening and go on across restarts. A device's
include its destroyed queues. The library's own queues, for staging, count too.

_device_pid_
	The device's process. It is 0 while there is none, and if the owner is in
	another pid namespace, where the number would mean something else.

_state_, _faults_, _restarts_, _refused_thunks_, _lost_bytes_
	As *accel_device_get_health*(3) gives them.

_capacity_, _depth_
	The slots of a ring, and how many hold commands that have not ended. A call
	takes one slot for its first three operands.

_executed_, _failed_
	Commands that the device started, and that failed. Neither includes those
	that were aborted after a failure.

_busy_ns_
	The time with a command under way, other than a wait for another queue. A gap
	of a few microseconds between commands may count as busy.

_running_
	The kernel that the queue is in, or "". Of a graph's nodes that run side by
	side, it names one.

_in_scope_, _memory_limit_, _memory_reserved_, _bytes_to_device_, _bytes_to_host_
	The bytes of buffers in each *accel_scope*, and the figures of
	*accel_device_get_memory*(3).

_on_node_
	The bytes on each NUMA node of the memory that the host and the device share,
	estimated from 512 pages. Pages that were never touched are on none. All are
	0 where *move_pages*(2) is denied.

_errors_
	The latest _error_count_ failures of commands and faults of the device, up to
	4, the latest first. A fault has _queue_ 0.

# NOTES

While it has a device open, a process has one thread, accel-monitor, which sleeps
until it is asked, and one fd, for a memfd of that name. If they cannot be had,
the open still succeeds, and the log has a warning.

# ENVIRONMENT

*ACCEL_MONITOR*
	If it is *off*, there is no such thread or fd, and other processes can neither
	list nor trace this one.

# ERRORS

*ACCEL_NOT_FOUND*
	There is no process _pid_, or it has no device open.

*ACCEL_PERMISSION_DENIED*
	It is another user's.

*ACCEL_UNIMPLEMENTED*
	It has a version of the library that this one cannot read. *ACCEL_STATS_ALL*
	leaves such a process out, with a warning in the log.

# SEE ALSO

*accelctl*(1), *accel_log_set*(3), *accel_profiler_start*(3), *libaccel*(7)
