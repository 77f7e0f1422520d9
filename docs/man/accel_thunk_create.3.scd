accel_thunk_create(3)

# NAME

accel_thunk_create, accel_thunk_destroy, accel_thunk_get_info - prepare a call
of a kernel

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_thunk_create(accel_device *device,
        const accel_thunk_desc *desc, accel_thunk **thunk);
void accel_thunk_destroy(accel_thunk *thunk);
accel_status accel_thunk_get_info(const accel_thunk *thunk,
        accel_thunk_info *info);
```

# DESCRIPTION

*accel_thunk_create*() finds the target, checks the shapes, parses the
attributes and instantiates the kernel, so that a submit only has to name the
thunk and its buffers. It waits for the device. Nothing in _desc_ is needed
afterwards. One thunk may run on several queues at once.

_module_
	Where to look. NULL means the built-in kernels, which *accelctl info* lists.

_target_
	The name, of 1 to 1024 bytes, of a kernel or of a function that the module
	exports.

_args_, _arg_count_
	The arguments' shapes. A dimension of *ACCEL_DIM*(_k_) is the _k_-th, from 0,
	of those that each *accel_submit_slices*(3) supplies.

_results_, _result_count_
	The results' shapes. If _results_ is NULL, the target's own rule decides, or
	else each is like the first argument. The count is needed even then.

_config_, _config_size_
	Attributes as an MLIR dictionary, "{eps = 1.0e-5 : f32}", or NULL. With a size
	of 0 it ends at its NUL.

_attrs_
	Attributes from *accel_attrs_create*(3), instead of _config_.

_api_version_
	XLA's number for how a function is called. 0 means 4, a kernel or an XLA FFI
	handler. With 1 to 3, _config_ is opaque bytes and is not parsed.

_flags_
	*ACCEL_THUNK_TUPLE_RESULT* makes a single result of versions 1 to 3 a tuple.

_watchdog_ns_
	The longest that one call may take, or *ACCEL_FOREVER*. Default: the device's.

*accel_thunk_destroy*() never blocks. The kernel's state is destroyed after the
work that was submitted with the thunk, and the graphs that name it.

*accel_thunk_get_info*() gives _target_, _args_, _arg_count_, _results_ as they
were settled, _result_count_, _config_, _config_size_, _api_version_, _flags_,
and the _dim_count_ that each submit supplies. All of it lasts as long as the
thunk. A call reads each argument and writes each result.

# ERRORS

A failure of the kernel's _result_shapes_ or _instantiate_ is returned as it is.

*ACCEL_NOT_FOUND*
	There is no such target. The message has the nearest name.

*ACCEL_INVALID_ARGUMENT*
	A shape or the config is malformed, both _config_ and _attrs_ are given, or
	the kernel does not take these operands or attributes.

*ACCEL_RESOURCE_EXHAUSTED*
	There are more than 256 operands, or the attributes pass a limit.

# SEE ALSO

*accel_module_load*(3), *accel_shape_parse*(3), *accel_submit*(3),
*accel_kernel*(7), *libaccel*(7)
