accelctl(1)

# NAME

accelctl - inspect accelerators and run kernels on them

# SYNOPSIS

*accelctl* *list* [*--json*]

*accelctl* [*-d* _DEVICE_] *info* [*--module* _FILE_] [*--json*]

*accelctl* [*-d* _DEVICE_] *run* _TARGET_ [_IN.npy_]... [*-o* _OUT.npy_]...
\[*--module* _FILE_] [*--config* _DICT_ | *--config-file* _FILE_] [*--result* _SHAPE_]...
\[*--api-version* _N_] [*--tuple*] [*--repeat* _N_] [*--timeout* _SECONDS_]
\[*--trace* _FILE_] [*--summary*] [*--json*]

*accelctl* [*-d* _DEVICE_] *run* _PROGRAM.hlo_ [_IN.npy_]... [*-o* _OUT.npy_]...
\[*--module* _FILE_]... [*--host-module* _FILE_] [*--no-passes*] [*--repeat* _N_]
\[*--timeout* _SECONDS_] [*--trace* _FILE_] [*--summary*] [*--json*]

*accelctl* *opt* [*--pass* _NAME_]... [*--thread* _NAME_]... [*--json*] _PROGRAM.hlo_

*accelctl* [*-d* _DEVICE_] *bench* [*--module* _FILE_] [*--json*]

*accelctl* [*-d* _DEVICE_] *topo* [*--json*]

*accelctl* [*-d* _DEVICE_] *doctor* [*--json*]

*accelctl* [*-d* _DEVICE_] *validate* [*--filter* _GLOB_]... [*--repeat* _N_] [*--seed* _N_]
\[*--timeout* _SECONDS_] [*--junit* _FILE_] [*--destructive*] [*--require* _CAP_]...
\[*--list*] [*--json*]

*accelctl* *ps* [*--pid* _PID_] [*--seconds* _N_] [*--json*]

*accelctl* *top* [*--pid* _PID_] [*--seconds* _N_] [*--count* _N_] [*--json*]

*accelctl* *metrics* [*--pid* _PID_] [*--json*]

*accelctl* *trace* *--pid* _PID_ [*--seconds* _N_] *-o* _FILE_ [*--json*]

# COMMANDS

*list*
	Lists the devices that *-d* can name, without starting them. Then it shows,
	as *info* and *topo* do, the kernel's DRM and accel devices of any vendor: the
	driver, its version, the PCI address, the NUMA node, and whether libaccel can
	drive it. See *accel_drm_list*(3).

*info*
	Opens a device and describes it and its built-in targets. With *--module*,
	lists that module's targets instead: its kernels, and then the functions
	that it exports, each marked "(function)".

*run*
	Runs the kernel _TARGET_ with the input files as its arguments, and writes
	one file for each result. Results start as zeros. A target may have no
	arguments, or no results. On success nothing is printed, unless *--repeat*,
	*--summary* or *--json* asks. What a kernel prints goes to standard error.
	If the device crashes or hangs, so does *accel_device_print_report*(3).
	*-d soft:guard=after* catches a kernel that overruns an operand.

	It also runs a program in XLA's HLO text. See *PROGRAMS*.

*opt*
	Reads a program in XLA's HLO text, applies each *--pass* in turn, and prints
	the result. *-* is standard input. A fault in the program is reported as
	_FILE_:_LINE_:_COLUMN_, and nothing is printed. No device is opened.

*bench*
	Measures the device's dispatch latency with an empty kernel and three buffers.
	With *--module*, it times that module's target _empty_, which gets two
	arguments and a result of shape f32[256].

*topo*
	Shows the NUMA nodes, their distances and each device's node. Then opens the
	chosen device, makes one copy, and shows its placement and where the pages of
	its staging pool, a queue's rings and a shared buffer really are. See
	*accel_numa_list*(3).

*doctor*
	Checks io_uring, resource limits, the nodes in /dev/accel and /dev/dri, huge
	pages, CPUs and NUMA, and makes a round trip through the device. Each finding is
	_ok_, a _note_, a _warning_ (the device works, but more slowly or within a
	limit) or an _error_ (it does not work), and all but the first come with a
	remedy. Only an error makes the exit status 1. Limits belong to a process, so
	run it as the server's user, in the server's container.

*validate*
	Runs the conformance suite on the device. See *VALIDATING*.

*ps*
	Lists each open device of the caller's processes, or for root of everyone's:
	its state, queues, depth, rate of commands, busy time, memory, restarts, a
	running kernel and the latest error. *--pid* adds the device's pid, each queue
	and earlier errors. A process that is stopped, or does not answer within a second, is
	listed as "no answer", with the figures that it last gave. See
	*accel_stats_take*(3).

*top*
	Repeats *ps*. On a terminal each report replaces the last, and is cut to fit.

*metrics*
	Prints the same processes' figures in Prometheus's text format.

*trace*
	Records a running process and its devices, until *--seconds* have passed, the
	process ends, or SIGINT, SIGTERM or SIGHUP arrives. Then writes _FILE_ as
	*--trace* does. Several may record one process at once.

# OPTIONS

Options may stand anywhere, also before the command, and *--* ends them. Only
*-o*, *--result*, *--pass*, *--thread*, *--filter*, *--require* and a program's
*--module* may be given more than one value.

*-d*, *--device* _DEVICE_
	The device, named as for *accel_device_open*(3).

*-o*, *--output* _FILE_
	Where the next result goes. Give one *-o* for each result.

	*-o* _A_ _B_ at the end of the operands names two outputs if the program,
	the target's signature, or else the number of *--result* options, calls for
	exactly that. Otherwise _B_ is an input.

*-m*, *--module* _FILE_
	Use this module's kernels instead of the built-in ones. See
	*accel_kernel*(7). Any shared object will do: see *XLA CUSTOM CALLS*.

*--host-module* _FILE_
	Use this module's kernels in a program's host computations. It is loaded into
	accelctl's own process.

*--no-passes*
	Run a program as it is written.

*--config* _DICT_
	The call's attributes, as an MLIR dictionary: '{eps = 1.0e-5 : f32}'.
	With API versions 1 to 3, the opaque bytes, which are not parsed.

*--config-file* _FILE_
	Take *--config* from a file, byte for byte, up to 256 MiB. It may hold NULs.

*--api-version* _N_
	The target's XLA custom-call API version: 1, 2 or 3 for a legacy function.
	The default, 4, is for kernels and XLA FFI handlers.

*--tuple*
	Pass a legacy function its single result as a tuple of one. Several results
	are always a tuple.

*--result* _SHAPE_
	The shape of the next result, as XLA writes it: 'f32[4,3]'. Give one for
	each result, or none. With none, the target's own rule decides, or else each
	result is like the first input.

*--repeat* _N_
	After the first call, make _N_ more on the same buffers, up to 100000000.
	Print the minimum, median, 99th percentile, maximum and mean of their times,
	each from submit to the end of the wait, one clock read included. The outputs
	hold what the last call left. Without *-o*, the results are discarded, and
	*--result* or the target's signature says how many there are.

	For *validate*, run the cases _N_ times, each round with the next seed.

*--timeout* _SECONDS_
	Fail if one call takes longer. Fractions are allowed. By default there is no
	limit. For *validate* it is the limit of each case, by default 120.

*--trace* _FILE_
	Write a trace of the calls, also if one fails. _FILE_ ends in .json for
	Perfetto or in .xplane.pb for xprof, and is checked first. It holds up to
	1,000,000 events, and a warning counts any that were dropped. See
	*accel_trace_write*(3).

*--summary*
	For each kernel that ran on the device, print its count and the total, median
	and 99th percentile of its times there, longest total first. The first call
	counts too. A last line counts dropped events, if there were any.

*--pass* _NAME_
	The next pass for *opt* to apply. *accel_hlo_parse*(3) describes them.

*--thread* _NAME_
	Let the passes look only in the computations of this execution thread, such
	as main. By default they look in all.

*--filter* _GLOB_
	Run only the cases whose names match, such as 'queue.\*'. A filter that
	matches nothing is a usage error.

*--seed* _N_
	The seed of the random cases. The default is *TEST_SEED*, or else 1.

*--junit* _FILE_
	Write a JUnit report. See *VALIDATING*.

*--destructive*
	Also run the cases that crash, hang or restart the device.

*--require* _CAP_
	Fail if the device lacks this capability: one that *info* prints, _scratch_,
	or _large-memory_ (a buffer of 8 GiB in the device scope).

*--list*
	Name the cases that would run. It opens no device.

*-p*, *--pid* _PID_
	The process to look at. It must have a device open.

*--seconds* _N_
	How long *trace* records, or the time over which *ps* (default 0.2) and *top*
	(default 1) measure rates. Fractions are allowed.

*--count* _N_
	End *top* after _N_ reports.

*--json*
	Report as one JSON object. See *JSON*.

*-h*, *--help*
	Print help and examples, for the command if one is given.

*--version*
	Print the versions of the tool and the library.

# PROGRAMS

The word after *run* names a program if it ends in .hlo, has a slash, is *-*, or
has a dot and is the name of a file. The program is rewritten by each pass of
*opt* in turn, loaded as *accel_program_load*(3) describes, and run.

It takes an input for each array of its parameters and an output for each array of
its result, with tuples flattened depth first and tokens left out. An input must
have the parameter's very type and dimensions. Files hold logical arrays, whatever
layout a parameter or a result has. For bf16 they hold its bits, as uint16.

A custom call finds its target in the first *--module* that has it, or else among
the built-in kernels. A fault in an instruction is reported as
_FILE_:_LINE_:_COLUMN_, with the instruction's name.

# XLA CUSTOM CALLS

_TARGET_ may be a function that the module itself exports. A kernel wins over a
function of the same name.

With *--api-version* 1, 2 or 3 it is a legacy custom call. It gets no shapes, so
the inputs and *--result* must be what it expects.

Otherwise it is a handler written for XLA's FFI. That needs a plug-in, which
*make setup xla* builds in libaccel's source. A handler that has a state is named
with the rest of its bundle:

	_EXECUTE_*,instantiate=*_HANDLER_*,type_id=*_SYMBOL_*,type_info=*_SYMBOL_

Each _SYMBOL_ is the state's XLA_FFI_TypeId or XLA_FFI_TypeInfo, or a function
that returns its address.

# INPUTS

An input is a .npy file of format version 1.0, 2.0 or 3.0, in either byte order
and in C or Fortran order, with up to 32 dimensions and a header of up to 1 MiB.
Files from Python 2 work. As with numpy.load, bytes after the array are ignored.

[[ *NumPy*
:[ *Shape*
|  bool
:  pred
|  int8, int16, int32, int64
:  s8, s16, s32, s64
|  uint8, uint16, uint32, uint64
:  u8, u16, u32, u64
|  float16, float32, float64
:  f16, f32, f64
|  complex64, complex128
:  c64, c128

Object, structured, string, datetime and long double arrays are refused, as are
.npz archives. Types are never converted: NumPy's defaults, float64 and int64,
need .astype('float32') or .astype('int32') for many kernels and programs.

An input may be a pipe, and *-* is standard input. Naming standard input several
times reads arrays from it one after another.

# OUTPUTS

An output holds the bytes that numpy.save writes, in C order. Its name is used
as given. A kernel's bf16 or token result cannot be written, as .npy has no such type.

Destinations are checked, and disk space is reserved, before the kernel runs.
Each file is written out of sight in its folder, which must be writable, and all
take their names at the end. After a failure, or a signal such as SIGINT or
SIGTERM, there is no new file and the old ones are unchanged. One exception: on
a file system without RENAME_EXCHANGE, such as NFS, a failed rename cannot bring
back the files that earlier renames replaced.

A replaced file keeps its permission bits and, where that is allowed, its owner
and group. Its ACL and extended attributes are not kept, and its other hard
links keep the old contents. Symbolic links are followed. An output may also be
an input. A read-only file, a terminal, and one file named twice are refused.

Pipes, devices and inherited descriptors (*-*, /dev/stdout, /dev/fd/_N_) are
written directly, in order, once the kernel has succeeded. If an output goes to
standard output, the report of *--repeat*, *--summary* or *--json* goes to standard
error.

# VALIDATING

Each case runs in a process of its own and opens the device afresh, so the run goes
on after a case hangs or crashes. A case fails if the device stops when it should
not, even if it then recovers. A case is skipped only for something that the device
lacks, and says what. A device that does not open fails the run at once. The last
line is "_N_ passed, _N_ failed, _N_ skipped", and the exit status is 1 if any
failed. The cases need a writable *TMPDIR*, and no privileges.

The JUnit file is replaced in one step before each case, so it is always whole.
Until the run ends it shows the running case as an error. It has the seed, the
device's name, firmware and capabilities and, for a failure, the text of
*accel_device_print_report*(3). Past 2000 results it is replaced every 10 s. A pipe or
a terminal gets only the final report.

# JSON

*list*
	_devices_: an array of objects with _name_ and _description_.

	_drm_, which *info* and *topo* have too: an array of objects with _path_,
	_driver_, _version_, _pci_address_, _node_ and _driveable_. What is not known is
	null.

*info*
	_device_: an object with _name_, _description_, _firmware_, _protocol_,
	_library_, _capabilities_, _threads_, _memory_limit_ and _scratch_size_ (bytes),
	_spin_ns_, _io_
	and _io_reason_.

	_module_: the file, or null.

	_targets_: an array of objects with _name_, _kind_ ("kernel" or "function"),
	_summary_, _signature_ and _attributes_.

*run*
	_target_: its name, or the program's file.

	_args_, _results_: arrays of objects with _file_ and _shape_.

	_timing_: null, or an object with _calls_, _min_ns_, _p50_ns_, _p99_ns_,
	_max_ns_ and _mean_ns_.

	_summary_: null, or an object with _dropped_events_ and _kernels_, an array of
	objects with _name_, _count_, _total_ns_, _p50_ns_ and _p99_ns_.

*opt*
	_passes_: an array of objects with _name_ and _changed_.

	_program_: the result, as HLO text.

*doctor*
	_findings_: an array of objects with _check_, _level_, _finding_ and _remedy_,
	which is null where the level is "ok".

	_errors_, _warnings_ and _notes_: how many there are of each.

*bench*
	_round_trip_p50_ns_ and _round_trip_p99_ns_ (a submit and a wait, with the
	device awake), _pipelined_ns_ (each call, back to back), _wake_p50_ns_ (a
	round trip with the device asleep) and _open_ms_ (open to first result).

*topo*
	_nodes_: an array of objects with _id_, _cpus_, _allowed_cpus_, _memory_size_,
	_memory_free_ (bytes), _memory_allowed_ and _distances_ (in the order of
	_nodes_).

	_devices_: an array of objects with _name_ and _node_, which is null if it is
	unknown. One that does not open also has _error_.

	_placement_: an object with _device_, _device_node_, _policy_, _strict_,
	_bound_, _unbound_reason_, the arrays _memory_nodes_, _host_cpus_,
	_device_nodes_ and _device_cpus_, and _pages_.

	_pages_ has _staging_, _rings_ and _buffer_. Each has _size_, _absent_ and
	_nodes_ (objects with _node_ and _size_) in bytes, or else _error_.

*validate*
	_device_: null if it did not open, or an object with _name_, _description_,
	_firmware_ and _capabilities_.

	_library_, _seed_ (a string), _started_ (UTC), and the counts _passed_, _failed_,
	_skipped_ and _left_out_ (for want of *--destructive*).

	_cases_: an array of objects with _name_, _result_ ("passed", "failed" or
	"skipped"), _seed_, _seconds_, _message_, _output_ and _device_report_. With
	*--list* there is only _cases_, with _name_ and _destructive_.

*ps*, *top*, *metrics*
	_devices_: an array of objects with _pid_, _uid_, _user_, _command_, _device_ (its
	number), _name_, _device_pid_ (or null), _stale_, _taken_ns_, _state_ ("up", "restarting" or "down"),
	_faults_, _restarts_, _refused_thunks_, _queue_count_, _depth_, _executed_,
	_failed_, _busy_ns_, _rate_, _busy_, _memory_, _queues_ and _errors_. *top* prints
	one such report after another.

	_rate_ is in commands a second, and _busy_ is 1 for each queue that was never
	idle. Both are null without two fresh reports, and so always for *metrics*.

	_memory_ has _limit_, _reserved_, _lost_, _to_device_, _to_host_, _scopes_ (an
	object with _shared_, _device_, _scratch_ and _host_) and _nodes_ (objects with
	_node_ and _size_), in bytes.

	_queues_: objects with _queue_, _capacity_, _depth_, _executed_, _busy_ns_, _rate_,
	_busy_ and _running_ (a kernel, or null).

	_errors_, the latest first: objects with _realtime_ns_, _queue_ (null for a
	fault), _status_ and _message_.

*trace*
	_pid_, _file_, _seconds_, _events_, _dropped_events_ and _process_ended_.

Errors are always text on standard error. In JSON, a byte that is not UTF-8
becomes U+FFFD. In text it is that or \\xNN, as control characters are.

# COMPLETION

*make install* puts a completion script for bash in
_PREFIX_/share/bash-completion/completions/accelctl, where the bash-completion
package finds it. Without that package, *source* the file.

# ENVIRONMENT

*ACCEL_DEVICE*
	The device to use without *-d*. If it is unset, *soft*.

*ACCEL_TRACE*
	A trace of all that the command does on its device. See *accel_trace_write*(3).

*ACCEL_WRAPPER*
	A command to run the device under, such as "gdb --args". See
	*accel_device_open*(3).

*ACCEL_LOG*
	The level of the library's log on standard error. See *accel_log_set*(3).

# EXIT STATUS

*0*
	Success.

*1*
	A bad file, shape, type or name, a failure of the kernel or the device, or
	output that could not be written.

*2*
	A usage error.

# EXAMPLES

Multiply two matrices:

```
accelctl run matmul a.npy b.npy -o product.npy
```

Run a kernel of your own that has a scalar result:

```
accelctl run sum x.npy -o total.npy --module ./sum.so --result 'f32[]'
```

Run a JAX CPU kernel, and a legacy custom call with opaque bytes:

```
accelctl run MyHandler x.npy -o y.npy --module libmine.so
accelctl run old x.npy -o y.npy --module libold.so --api-version 3 --config-file desc.bin
```

Chain two kernels, and time the second:

```
accelctl run add a.npy b.npy -o - | accelctl run softmax - --repeat 1000
```

# SEE ALSO

*libaccel*(7), *accel_kernel*(7)
