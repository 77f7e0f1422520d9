accel_kernel(7)

# NAME

accel_kernel, ACCEL_MODULE, accel_call_fail, accel_call_log, accel_call_attr,
accel_call_attr_int, accel_call_attr_float, accel_call_shape_text,
accel_call_scratch, accel_call_parallel_for, accel_call_defer,
accel_call_finish, accel_call_cancelled - write a kernel for libaccel

# SYNOPSIS

```
#include <accel/kernel.h>

static accel_status negate(const accel_call *call)
{
    const float *x = call->args[0].data;
    float *y = call->results[0].data;

    for (size_t i = 0; i < call->args[0].count; i++)
        y[i] = -x[i];
    return ACCEL_OK;
}

static accel_status like_x(const accel_call *call,
        accel_shape *results)
{
    results[0].rank = call->args[0].rank;
    for (uint32_t i = 0; i < results[0].rank; i++)
        results[0].dims[i] = call->args[0].dims[i];
    return ACCEL_OK;
}

ACCEL_MODULE({ .name = "negate", .execute = negate,
               .signature = "f32 -> f32", .result_shapes = like_x });
```

```
cc -O2 -shared -fPIC -o negate.so negate.c \\
        $(pkg-config --cflags accel)
accelctl run negate x.npy -o y.npy --module negate.so
```

# DESCRIPTION

A kernel is a C or C++ function in a module, which on the *soft* device is a
shared object. It links against nothing of libaccel's. *ACCEL_MODULE*() appears
once, and lists the module's kernels. A program loads it with
*accel_module_load*(3) and calls a kernel through *accel_thunk_create*(3).

A kernel that crashes, exits or hangs gives the host *ACCEL_DEVICE_LOST*. The
device then restarts, loads the module and runs _instantiate_ again. A kernel's standard output and error are the host's standard
error. The device is not a sandbox: a kernel has the rights of the host's user.

# THE TABLE

Each entry is an *accel_kernel*. Only the first two fields are required.

_name_
	The target's name, unique in its module.

_execute_(call)
	Does the work. Executions on different queues or in one graph may run at once.

_signature_
	The operands, such as "f32, s8|s32 -> any". A thunk with other counts or types
	is refused. NULL accepts all.

_attributes_
	The attribute names, such as "eps, axis". A thunk with another is refused.
	NULL accepts all.

_result_shapes_(call, results)
	Checks the arguments' shapes and gives the results'. On entry _results_ holds
	the caller's shapes, or else copies of the first argument's, and
	_call->results_ is NULL. A thunk whose caller asked for other shapes than the
	hook leaves is refused. Without this hook, _execute_ must check the shapes.

	A dimension may be an *ACCEL_DIM*(), which is negative. The hook then runs
	again before each execution, on the real dimensions.

_instantiate_(call, &state)
	Runs once for each thunk, after _result_shapes_. A failure fails the thunk's
	creation.

_destroy_(state)
	Runs after the thunk's last execution, if _instantiate_ succeeded. It may not
	run for a thunk that is still there when the device stops.

_summary_
	One line for *accelctl info*.

Loading a module, and the hooks that create and destroy a thunk, run on the
device's one control thread. A slow one delays other creations, but no submit.

# THE CALL

An *accel_call* lasts until the hook returns, or until its deferred work ends.

_target_
	The kernel's name.

_args_, _arg_count_, _results_, _result_count_
	Each operand is an *accel_tensor*, a dense row-major array, with _dtype_,
	_rank_, _dims_, the _count_ of its elements, and _data_. That is aligned to an
	element, and is NULL outside _execute_. Operands may overlap.

_attrs_
	A dictionary that lasts as long as the thunk.

_state_
	From _instantiate_. Executions that run at once share it.

_threads_
	The most that *accel_call_parallel_for*() uses.

An *accel_attr* has a _name_, a _kind_, a _dtype_, _data_ and a _count_:

[[ *kind*
:[ *data*
:[ *count*
|  ACCEL_ATTR_SCALAR
:  one value of dtype
:  1
|  ACCEL_ATTR_ARRAY
:  values of dtype
:  values
|  ACCEL_ATTR_STRING
:  bytes, then a NUL
:  bytes
|  ACCEL_ATTR_DICT
:  accel_attr entries, sorted by name
:  entries

# SERVICES

Each takes the call as its first argument.

accel_status *accel_call_fail*(call, status, format, ...)
	Sets the message of a failure, as *printf*(3) formats it, and returns
	_status_. The host sees "kernel 'NAME': " before it.

void *accel_call_log*(call, format, ...)
	Writes a line to the host's standard error, and to the log that
	*accel_device_print_report*(3) shows. A newline at its end is optional. Control
	characters, and bytes that are not UTF-8, appear as \\xNN.

const accel_attr \**accel_call_attr*(call, dict, name)
	The entry of _dict_, which is _call->attrs_ or a dictionary in it, or NULL.

accel_status *accel_call_attr_int*(call, name, int64_t \*value)++
accel_status *accel_call_attr_float*(call, name, double \*value)
	Read a bool or an integer of any width, or an f32 or f64. If the attribute is
	absent, the value is left as it is. If it has another type, they fail with a
	message that names it.

const char \**accel_call_shape_text*(call, tensor)
	The shape as text, "f32[4,3]". The latest four stay valid.

void \**accel_call_scratch*(call, size)
	Uninitialised memory, aligned to 128 bytes, that lasts until the call ends or
	asks again. NULL if there is none. It is reused, so asking is cheap.

void *accel_call_parallel_for*(call, count, grain, fn, context)
	Runs _fn_(context, begin, end) on disjoint ranges that cover 0 to _count_ - 1,
	and returns when all are done. Each range but the last is a multiple of
	_grain_ long. Of the services, _fn_ may use *accel_call_attr*(),
	*accel_call_cancelled*(), *accel_call_log*() and this one.

void *accel_call_defer*(call)++
void *accel_call_finish*(call, status)
	Let _execute_, and no other hook, return before its work is done. After
	*accel_call_defer*() its return value is ignored, and the call ends when any
	thread calls *accel_call_finish*(), exactly once. Later work on the queue
	waits for that.

bool *accel_call_cancelled*(call)
	Whether the host has called *accel_cancel*(3). A kernel that gives up returns
	*ACCEL_CANCELLED*.

# RETURN VALUE

A hook returns *ACCEL_OK*, or a status from 1 to 16, which the host gets. But
*ACCEL_DEADLINE_EXCEEDED* becomes *ACCEL_ABORTED*, and any other number
*ACCEL_UNKNOWN*.

# SEE ALSO

*accelctl*(1), *libaccel*(7)
