accel_device_get_memory(3)

# NAME

accel_device_get_memory, accel_device_trim - a device's memory limit and its use

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_device_get_memory(accel_device *device,
        accel_memory_info *info);
void accel_device_trim(accel_device *device);
```

# DESCRIPTION

*accel_device_get_memory*() also works on a lost device. Sizes are in bytes. A
destroyed buffer counts until its work has ended.

[[ _limit_, _used_, _peak_
:[ of the buffers in the shared and the device scope
|  _max_device_buffer_
:  the largest buffer of the device scope, which is at most the limit
|  _host_used_
:  by the host scope, and by mirrors of discrete memory
|  _scratch_size_, _scratch_used_
:  the scratch's capacity, and its buffers
|  _reserved_
:  in arenas, used or not, apart from the scratch and the staging pool
|  _buffer_count_, _arena_count_
:  how many there are
|  _staging_size_
:  of the staging pool, so far
|  _bytes_to_device_, _bytes_to_host_
:  of the writes, loads, reads and syncs that have been submitted
|  _bytes_loaded_direct_
:  read with O_DIRECT
|  _loads_unregistered_
:  loads that could not register their memory, as under a small RLIMIT_MEMLOCK

*accel_device_open*(3) sets the limit. Besides, no allocation takes _reserved_ past
what the machine and the cgroup could give when the device was opened, or the
limit if that is higher.

An arena goes back to the system when its last buffer has gone. The exceptions
are the workspace pool, the scratch, and one arena of up to 64 MiB for each other
kind of memory. *accel_device_trim*() gives those back too, and never blocks.
Free space within an arena is kept for later buffers.

# SEE ALSO

*accel_buffer_create*(3), *libaccel*(7)
