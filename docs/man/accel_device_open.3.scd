accel_device_open(3)

# NAME

accel_device_open, accel_device_close, accel_device_get_info,
accel_device_list - start, stop and describe devices

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_device_open(const char *name,
        const accel_device_desc *desc,
        accel_device **device);
void accel_device_close(accel_device *device);
accel_status accel_device_get_info(accel_device *device,
        accel_device_info *info);
accel_status accel_device_list(size_t index,
        accel_device_entry *entry);
```

# DESCRIPTION

*accel_device_open*() starts a device. Each open is a fault domain of its own.
_desc_ may be NULL, and a key of the name wins over its field:

_control_timeout_ns_
	The longest that opening, or creating an object, waits for the device.
	Default: 30 s.

_close_timeout_ns_
	The longest that closing waits for work and callbacks. Default: 2 s.

_memory_limit_
	The most bytes in buffers of the shared and the device scope. Default: what
	the machine and the cgroup can still give, less 1/32 and 32 MiB.

_numa_policy_, _numa_node_, _numa_flags_
	As the keys *numa* and *numa_mode*. The policy is
	*ACCEL_NUMA_DEVICE*, *ACCEL_NUMA_CALLER*, *ACCEL_NUMA_INTERLEAVE*, or
	*ACCEL_NUMA_NODE* with _numa_node_. The one flag is *ACCEL_NUMA_STRICT*.

_watchdog_ns_
	A kernel or a copy that takes longer is a fault. It may be *ACCEL_FOREVER*.
	Default: 60 s.

_max_backoff_ns_
	The longest pause before a device that keeps failing is restarted. Default: 2 s.

_crash_limit_
	A thunk that causes this many faults, with under ten minutes between each and
	the next, is refused. Default: 3.

_flags_
	With *ACCEL_DEVICE_MANUAL_RESTART* the device stays down after a fault, until
	*accel_device_restart*(3). With *ACCEL_DEVICE_LOSE_WRITABLE* a fault loses every
	buffer that is not read-only.

*accel_device_close*() waits for _close_timeout_ns_, or until a handler of SIGINT or SIGTERM
runs on its thread, and stops the device. Unfinished work ends as
*ACCEL_CANCELLED*, and its callbacks get one more second; only one that outlasts
that can still be running when the call returns. The device's other handles must still be released. Until
then, buffers stay readable and fences keep their results.

*accel_device_get_info*() also works on a lost device. The strings last as long
as the device.

[[ _name_
:[ as opened, with its keys
|  _description_, _firmware_
:  one line, and a version
|  _io_, _io_reason_
:  "io_uring", or "syscalls" and why
|  _capabilities_
:  ACCEL_CAP_SHARED_MEMORY, ACCEL_CAP_NATIVE_MODULES, ACCEL_CAP_DISCRETE_MEMORY,
   ACCEL_CAP_LINKED_MODULES, ACCEL_CAP_OPENCL_MODULES, ACCEL_CAP_ADDRESS_WINDOW
|  _spin_ns_, _threads_
:  see below
|  _protocol_
:  the version that the two sides agreed on
|  _pid_
:  of the device's process, which a restart changes; or 0

*accel_device_list*() gives the _name_ and _description_ of the _index_-th
device, from 0, without starting it: *soft* first, and then those of the other
kinds. The OpenCL devices are those that a child process found at the first call.
*accel_drm_list*(3) shows other vendors' devices too.

# NAMES

A name is _KIND_[:_KEY_=_VALUE_,...], such as "soft:threads=4,spin_us=0". NULL
or "" means *ACCEL_DEVICE* from the environment, or else *soft*, which is a
child process on this machine's CPUs.

*opencl*:_N_[,_KEY_=_VALUE_,...] is the _N_-th OpenCL device, from 0. Its modules
are files of OpenCL C.

*hexagon*[:_FIRMWARE_][,_KEY_=_VALUE_,...] is an emulated DSP. Its modules are
linked into the firmware: see *accel-hexagon-link*(1).

*drm*:_PATH_[,_KEY_=_VALUE_,...] is a device behind the kernel's driver, such as
"drm:/dev/accel/accel0". _PATH_ is absolute. A number in its place counts such
devices from 0, in the order of the list, and with neither the first is meant.

*io*=auto|io_uring|syscalls
	How the host's threads sleep. The default, auto, uses io_uring where it is
	allowed. The results are the same.

*debug*=off|on
	For a debugger or a profiler. Turns the watchdog off, for each thunk too, and
	makes restarts manual, whatever else is set. The defaults of both timeouts
	become unlimited. Any process of the same user may attach, and modules are
	loaded from their files instead of from copies. Default: off.

*guard*=off|after|before
	Runs each kernel on copies of its operands, so that the first byte after each,
	or before each, faults and the message names it. Arguments are read-only. A
	write beyond the other end fails the call with *ACCEL_OUT_OF_RANGE*, or faults.
	With after, an operand is aligned only to an element. Default: off.

*inject*=_KIND_@_N_[+_PERIOD_]
	Causes a fault at command _N_: see *accel_device_inject*(3).

*memory*=unified|discrete
	With discrete, the device scope is memory of the device's process that only
	copies reach, so a missing sync gives wrong data as it would on a card.
	Default: unified.

*memory_limit*=_SIZE_
	Overrides the option. Bytes, or with K, M, G or T their powers of 1024.

*watchdog_ms*=_N_|off, *backoff_ms*=_N_, *crash_limit*=_N_
	As _watchdog_ns_, _max_backoff_ns_ and _crash_limit_.

*restart*=auto|manual, *writable*=keep|lose
	As the two _flags_.

*threads*=_N_
	How many threads one kernel can use, from 1 to 1024. Default: the CPUs that
	the affinity mask and the cgroup's quota allow, on the device's node if it has
	one.

*spin_us*=_N_
	The longest that either side spins before it sleeps, from 0 to 100000
	microseconds. Default: 50, or 0 on one CPU.

*node*=_N_
	Puts the soft device's threads and private memory on NUMA node _N_, or on the
	nearest that is allowed. Without it, that device's node is unknown, and a *drm*
	device's is what the kernel says.

*numa*=device|caller|interleave|_N_
	Where shared buffers, staging, rings and the library's threads go: near the
	device (the default), near the CPU that opens it, over all allowed nodes, or
	near node _N_. See *accel_device_get_placement*(3).

*numa_mode*=preferred|strict
	A preferred placement (the default) settles for another node, or for none. A
	strict one fails instead, and its pages never spill to another node.

# ENVIRONMENT

*ACCEL_WRAPPER*
	A shell command, such as "perf record -g --", that is given the device's program
	and its argument to run. It implies *debug*=on. It shares the host's process
	group and standard input, writes to standard error, and must pass fd 3 on. The
	device's _pid_ is then the wrapper's, which gets 10 s to end after the device
	is told to. A set-user-ID program ignores this variable.

# ERRORS

*ACCEL_UNIMPLEMENTED*
	The name asks for guard pages, and the device has none.

*ACCEL_NOT_FOUND*
	There is no such kind or NUMA node, or the device's program is not installed. For
	*accel_device_list*(), _index_ is past the end.

*ACCEL_INVALID_ARGUMENT*
	A key is unknown, or its value is not allowed.

*ACCEL_UNAVAILABLE*
	The name demands io_uring, and the system denies it.

*ACCEL_FAILED_PRECONDITION*
	The device speaks another protocol than the library, or strict placement is
	impossible.

# SEE ALSO

*accel_device_get_health*(3), *accelctl*(1), *libaccel*(7)
