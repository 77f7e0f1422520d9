accel_module_load(3)

# NAME

accel_module_load, accel_module_destroy, accel_module_target_count,
accel_module_get_target - load kernels onto a device

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_module_load(accel_device *device,
        const char *path, accel_module **module);
void accel_module_destroy(accel_module *module);
size_t accel_module_target_count(const accel_module *module);
accel_status accel_module_get_target(const accel_module *module,
        size_t index, accel_target_info *info);
```

# DESCRIPTION

*accel_module_load*() loads a snapshot of the file, so editing it affects only
later loads. The path is not searched for. NULL gives the built-in kernels. Each
module has its own scope of target names.

A module that finds its libraries through $ORIGIN is also loaded once from its
own path. Replace such a file with *rename*(2), not by writing over it.

*accel_module_destroy*() never blocks. The module stays on the device until its
thunks have gone too. Its code is then unmapped, unless the device's process has
threads that any module started.

*accel_module_get_target*() gives the _name_, _signature_, _attributes_,
_summary_ and _kind_ of a target, for an _index_ below
*accel_module_target_count*(). The _kind_ is "kernel", or "function" for one
that the file exports. The strings last as long as the module, and are "" where
it gave none.

# ERRORS

*ACCEL_NOT_FOUND*, *ACCEL_PERMISSION_DENIED*
	The file cannot be opened.

*ACCEL_INVALID_ARGUMENT*
	It is not a shared object for this machine, a library or symbol that it needs
	is missing, a kernel lacks its name or _execute_, or two have one name.

*ACCEL_FAILED_PRECONDITION*, *ACCEL_UNIMPLEMENTED*
	It was built for another kernel ABI, or uses a field that the device lacks.

*ACCEL_UNAVAILABLE*
	The file shrank while it was being read.

# SEE ALSO

*accel_thunk_create*(3), *accel_kernel*(7), *libaccel*(7)
