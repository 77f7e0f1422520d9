accel_program_load(3)

# NAME

accel_program_load, accel_program_destroy, accel_program_get_info,
accel_program_get_operand, accel_submit_program - run an HLO program on the
device and the host

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_program_load(accel_device *device,
        const accel_program_desc *desc, accel_program **program);
void accel_program_destroy(accel_program *program);

accel_status accel_program_get_info(const accel_program *program,
        accel_program_info *info);
accel_status accel_program_get_operand(const accel_program *program,
        size_t index, accel_program_operand *operand);

accel_status accel_submit_program(accel_queue *queue,
        accel_program *program, const accel_slice *operands,
        size_t count, accel_fence *fence);
```

# DESCRIPTION

*accel_program_load*() checks a module, creates its thunks, plans its memory and
sends it to the device as one graph. It applies no pass, and the module gives the
same results with the passes of *accel_hlo_run_pass*(3) or without.

_hlo_
	The module. It may be destroyed afterwards.

_modules_, _module_count_
	A custom call on the device takes its target from the first of these that has
	it, or else from the built-in kernels. They may be unloaded afterwards.

_host_kernels_
	A custom call in a host computation takes its target from this table, or else
	from the built-in kernels. It is the _accel_module_table_ that ACCEL_MODULE()
	defines in the caller's own code, or NULL.

*accel_program_get_info*() gives _parameter_count_ and _result_count_, which
count arrays, with tuples flattened depth first; _node_count_, the kernels,
copies and host computations of a run, and _host_node_count_, the last of these;
_constant_size_; and _device_workspace_ and _host_workspace_, the bytes that a
run borrows in those two scopes.

*accel_program_get_operand*() describes a parameter or, past the last of those,
a result: its _shape_, its _size_ with any padding, and its _layout_, which is
NULL if the elements lie in row-major order. *accel_submit_write_array*(3) and
*accel_submit_read_array*(3) convert to and from any other.

*accel_submit_program*() submits one run, whole or not at all, with a slice for
each parameter and then each result. A slice may be in any scope, and starts at
a multiple of 16 bytes. A result may overlap no other operand. The workspaces are
borrowed in the queue's order, so runs on one queue share them, and runs on
different queues are independent. After a failure the results are unspecified.

*accel_program_destroy*() does not wait. Submitted runs carry on.

# HOST KERNELS

A host kernel is written as *accel_kernel*(7) says, and gets the same checks.
It runs in the caller's process, so a crash in it is the caller's. These differ:

- _execute_ runs on one of the device's pool of threads, which has one for each
  usable CPU, up to 8. It must not wait for the device.
- _threads_ is 1, and *accel_call_log*() writes nothing.
- A deferred call keeps its thread until it is finished.
- _result_shapes_ and _instantiate_ run within *accel_program_load*(). _destroy_
  runs within *accel_program_destroy*() if every run has ended. Otherwise it runs
  after the last, on any thread, and must not block.

A run does not end while a host kernel of it is running, even if the device is
lost. A long kernel should look at *accel_call_cancelled*(), which is also true
once the device is lost or *accel_device_close*(3) has stopped waiting.

# ERRORS

A message about an instruction, from a load or from a run's fence, starts with
"_LINE_:_COLUMN_: _NAME_: ". A load can fail as *accel_thunk_create*(3) does,
and a submit as *accel_submit*(3) does, and also with:

*ACCEL_UNIMPLEMENTED*
	The module has an opcode, an element type or a feature that cannot be run.

*ACCEL_INVALID_ARGUMENT*
	An instruction's shape or attributes do not suit its operands. Or a run has
	too many or too few slices, or one is misaligned, or a result overlaps.

*ACCEL_OUT_OF_RANGE*
	A slice is smaller than its operand.

*ACCEL_RESOURCE_EXHAUSTED*
	The module has more than 1,000,000 instructions once its calls are inlined,
	calls more than 128 deep, or more than 254 operands. Or there is no room for a
	run's workspace.

# SEE ALSO

*accel_hlo_parse*(3), *accel_kernel*(7), *accelctl*(1), *libaccel*(7)

In libaccel's source, docs/programs.md lists what can be run, and
docs/examples/program.c is a whole program.
