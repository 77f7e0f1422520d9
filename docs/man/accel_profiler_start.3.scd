accel_profiler_start(3)

# NAME

accel_profiler_start, accel_profiler_stop, accel_profiler_destroy,
accel_profiler_get_info, accel_profiler_get_event, accel_trace_kind_name,
accel_range_begin,
accel_range_end - record what the host and its devices do

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_profiler_start(const accel_profiler_desc *desc,
        accel_profiler **profiler);
accel_status accel_profiler_stop(accel_profiler *profiler);
void accel_profiler_destroy(accel_profiler *profiler);
accel_status accel_profiler_get_info(accel_profiler *profiler,
        accel_profiler_info *info);
accel_status accel_profiler_get_event(const accel_profiler *profiler,
        uint64_t index, accel_trace_event *event);
const char *accel_trace_kind_name(uint32_t kind);
uint64_t accel_range_begin(void);
void accel_range_end(uint64_t began, const char *name);
```

# DESCRIPTION

A profiler records the whole process and all its devices, also those that are
opened or closed meanwhile. It has the work that is submitted after its start and
ends before its stop. Several may run at once. _desc_ may be NULL:

_max_events_
	The most that it keeps, at 80 bytes each. Default: 1,000,000.

_fn_, _context_
	A subscriber, which gets each event instead, a few milliseconds late. It runs
	on the one thread that serves all profilers, with no lock held, and may make any
	call but to stop or destroy a profiler. The event lasts until it returns.

_pid_
	Record that process instead. See *ANOTHER PROCESS*.

_flags_
	Must be 0.

*accel_profiler_stop*() returns when the profiler has had its last event, and so
waits for every subscriber. Stopping again does nothing.
*accel_profiler_destroy*() stops it first.

*accel_profiler_get_info*() gives _event_count_, _dropped_, the times _begin_ns_
and _end_ns_ (0 while it runs), _begin_realtime_ns_ on CLOCK_REALTIME, and the
recorded _pid_.

Recording never makes work wait. Events pass through rings of 65,536, four for
the host and one for each device, which are emptied every 2 ms. An event that finds
its ring or its profiler full is dropped, and counted.

*accel_range_begin*() and *accel_range_end*() record a span under a name of the
caller's, which is copied and cut to 111 bytes. The first gives the time, or 0
while no profiler runs, and holds nothing, so a range may be abandoned or ended
on another thread.

After *fork*(2) no profiler runs in the child, which may start its own.

# ANOTHER PROCESS

It must have a device open, and be one that *accel_stats_take*(3) can see. It
records while anybody follows it, and for a second more, so a follower may end in
any way. It never waits for one: events pass through one more ring of 65,536, and
what a follower is too slow for counts as dropped. So does, as one event, a gap
while every follower was held up for over a second.

The profiler stops by itself when the process ends or closes its last device. If
the process is killed, its last 2 ms are missing. A stop waits up to a second for
the last events. _fn_ runs on a thread of the profiler's own. A kernel's name is
cut to 111 bytes.

# EVENTS

*accel_profiler_get_event*() lists them after the stop, in no particular order,
until *ACCEL_NOT_FOUND*. Skip a _kind_ that you do not know.
*accel_trace_kind_name*() gives each in lower case, and else "other".

[[ *ACCEL_TRACE_*
:[ *What it spans*
|  RANGE
:  a range of the caller's
|  SUBMIT
:  putting a command in the ring, with any wait for room
|  WAIT
:  a wait with a timeout above 0
|  ALLOC, FREE
:  creating or destroying a buffer
|  HOST_CALL
:  a host call, or a program's host computation
|  TRANSFER
:  the host's part of a write, a read or a load
|  KERNEL, COPY, FILL
:  a command or a graph's node, on the device
|  GRAPH
:  a launch, on the device
|  PARKED
:  the device's wait for a fence or for the host

_name_
	A kernel's or a range's, else a fixed word. It may hold any bytes, and lasts as
	long as the profiler. Beyond about 16,000 different targets in one process, a
	kernel is called "kernel".

_begin_ns_, _end_ns_
	On CLOCK_MONOTONIC, a device's too.

_id_
	The same for a submit, its work and the waits for it; or 0.

_status_
	How it ended. Work that was aborted, or that its device died in, has no event.

_bytes_, _numa_node_
	What was moved, filled, allocated or freed, and the node of the CPU that moved
	or filled it, or -1.

_device_, _queue_, _thread_, _graph_node_
	Devices and queues count from 1 through the process's life, the queues of
	staging included; 0 is none. The thread's id is 0 on a device, and the node's
	number -1 outside a graph.

# ERRORS

*ACCEL_FAILED_PRECONDITION*
	A subscriber tried to stop a profiler, the profiler was started before
	*fork*(2), or its events were asked for before its stop.

*ACCEL_NOT_FOUND*, *ACCEL_PERMISSION_DENIED*, *ACCEL_UNIMPLEMENTED*
	For _pid_, as in *accel_stats_take*(3).

*ACCEL_UNAVAILABLE*
	That process is stopped, or did not answer within a second.

# SEE ALSO

*accelctl*(1), *accel_trace_write*(3), *libaccel*(7)
