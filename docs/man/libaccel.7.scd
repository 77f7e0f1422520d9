libaccel(7)

# NAME

libaccel - run kernels on an accelerator

# SYNOPSIS

```
#include <accel/accel.h>

cc -o host host.c $(pkg-config --cflags --libs accel)
```

# OBJECTS

*device*
	One fault domain, with its own memory, queues and modules. The *soft* device
	is a child process. *accel_device_open*(3), *accel_device_get_health*(3)

*buffer*
	Memory that a device works on. *accel_buffer_create*(3),
	*accel_buffer_export*(3), *accel_buffer_freeze*(3),
	*accel_device_get_memory*(3), *accel_numa_list*(3)

*transfer*
	Moves data between a buffer and ordinary memory or a file.
	*accel_submit_write*(3), *accel_relayout*(3), *accel_layout_parse*(3). For
	*accel_submit_write_tensor*(3), include <accel/dlpack.h> too, which needs
	DLPack's own header.

*module*
	Kernels that are loaded onto a device. *accel_module_load*(3),
	*accel_kernel*(7)

*thunk*
	A call of a kernel, prepared for its shapes and attributes.
	*accel_thunk_create*(3), *accel_shape_parse*(3), *accel_attrs_create*(3)

*queue*
	Work that runs in order. *accel_queue_create*(3), *accel_submit*(3)

*fence*
	The end of one submission. *accel_wait*(3), *accel_poll*(3),
	*accel_notify*(3)

*event*
	A fence that the host ends. *accel_event_create*(3)

*graph*
	Work that is recorded once and launched as one command.
	*accel_graph_create*(3)

*program*
	An XLA module that runs across the device and the host.
	*accel_hlo_parse*(3), *accel_program_load*(3)

*profiler*
	A record of what the host and its devices do. *accel_profiler_start*(3),
	*accel_trace_write*(3)

# CONVENTIONS

A call that can fail returns an *accel_status*, where *ACCEL_OK* is 0, and
leaves a message for *accel_error_message*(3). If it fails, the handle or fence
that it would have given is empty.

Handles may be released in any order, also while work uses them: the release
takes effect after that work. A handle must outlast any call that it was passed
to, except that a queue may be destroyed under threads that are asleep on it.
Releasing NULL does nothing.

A struct that can grow starts with _struct_size_, which the caller sets, also in
one that the call fills. Zero in any other field means the default. In C,
*ACCEL_DESC*() makes one that lasts to the end of the enclosing block:

```
accel_buffer_create(device,
        ACCEL_DESC(accel_buffer_desc, .size = n), &x);
```

A call that takes an _index_ answers *ACCEL_NOT_FOUND* past the last. One with
"print" in its name makes text that the caller frees with *free*(3).

Timeouts are relative, in nanoseconds. There are *ACCEL_MILLISECOND*,
*ACCEL_SECOND* and *ACCEL_FOREVER*.

The library never prints, exits, aborts, installs a signal handler or raises
SIGPIPE. Its file descriptors are close-on-exec, and never 0, 1 or 2.

# STATUSES

Codes up to 16 have XLA's numbers, and a kernel may fail with them too. The
other pages leave out these general causes:

*ACCEL_INVALID_ARGUMENT*
	A required pointer is NULL, _struct_size_ is not set, or an object belongs to
	another device.

*ACCEL_UNIMPLEMENTED*
	A struct sets a field that is newer than the library.

*ACCEL_RESOURCE_EXHAUSTED*
	A limit was reached, or the system has no more memory, file descriptors or
	threads.

*ACCEL_FAILED_PRECONDITION*
	The device has been closed, or was opened before *fork*(2); or a thunk is
	refused, as it keeps causing faults.

*ACCEL_DEADLINE_EXCEEDED*
	A call that creates an object got no answer within the device's
	_control_timeout_ns_.

*ACCEL_INTERRUPTED*
	A blocking call was ended by a signal. See *SIGNALS*.

*ACCEL_DEVICE_LOST*
	The device crashed, hung or broke the protocol during the call. The message says
	how, and names the kernel.

*ACCEL_DATA_LOSS*
	A submission would read bytes that were lost in such a fault.

# FAILURES

Every submission ends exactly once. After one fails, its queue aborts all later
work until *accel_queue_clear*(3), and so does a queue that waits for it. One
wait for the last fence therefore covers a whole chain.

When a device crashes or hangs, its unfinished work ends as *ACCEL_DEVICE_LOST*,
and work that had ended keeps its status. The device restarts, and every handle
keeps working. *accel_device_get_health*(3) says what is lost. Other devices are
not affected.

# THREADS

Every handle may be used from any thread, also after the thread that made it has
gone. Only an *accel_attrs* or an *accel_hlo* must not be changed while another thread uses it.

Each open device has a service thread in the host, and starts more for callbacks,
host calls and transfers as they are needed. These block all signals.

No call is a cancellation point. A *pthread_cancel*(3) takes effect at the
thread's next one after the call returns.

# SIGNALS

A blocking call returns *ACCEL_INTERRUPTED* when a handler of SIGINT or SIGTERM
runs on its thread, with or without SA_RESTART. That takes up to about 10 ms, or
50 ms on a thread other than the main one that the device does not wake
directly, as in *accel_wait_any*(3). Other signals never end a call.

While a call sleeps it may have those two signals blocked, so one that is sent
to the process can go to another thread. Use *pthread_kill*(3) to interrupt a
particular thread.

With the hooks of *accel_env_register*(3), the interpreter's check alone
interrupts a call.

# PROCESSES

The *soft* device is started without *fork*(2), in a process group of its own,
so Ctrl-C does not reach it. It ends when it is closed or its host process ends.
It inherits the environment, the working directory and standard error, which is
also where a kernel's standard output goes.

The host gets a SIGCHLD when a device ends, and *wait*(2) may return the
device's pid. The host may ignore the signal, or reap the child itself.

After *fork*(2), the child cannot use the parent's devices: calls on their
handles fail, and releasing them does nothing. Buffers are still shared with the
parent. The child may open devices of its own.

# LIMITS

[[ *What*
:] *At most*
|  Dimensions of a shape
:  32
|  Dimensions given at submit
:  16
|  Operands of a call, parameters of a graph
:  256
|  Nodes of a graph
:  1,000,000
|  Slots of a queue
:  65,536
|  Queues of a device
:  1,024
|  Modules, thunks or graphs of a device, each
:  1,048,576
|  A device's buffers, in all
:  its memory limit
|  A module's file
:  4 GiB
|  A thunk's attributes
:  256 MiB
|  A message from a kernel, with its name
:  495 bytes

# ENVIRONMENT

*ACCEL_DEVICE*
	The device that *accel_device_open*(3) opens when it is given no name. A
	set-user-ID program ignores it.

*ACCEL_TRACE*
	A file for a trace of the whole run. See *accel_trace_write*(3).

# SEE ALSO

*accelctl*(1), *accel_kernel*(7)
