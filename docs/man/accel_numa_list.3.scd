accel_numa_list(3)

# NAME

accel_numa_list, accel_device_get_placement, accel_numa_locate_slice,
accel_numa_locate_staging, accel_numa_locate_rings - NUMA nodes, a device's
placement, and where pages are

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_numa_list(size_t index, accel_numa_node *node);
accel_status accel_device_get_placement(accel_device *device,
        accel_placement *placement);
accel_status accel_numa_locate_slice(accel_slice slice,
        accel_residency *residency);
accel_status accel_numa_locate_staging(accel_device *device,
        accel_residency *residency);
accel_status accel_numa_locate_rings(accel_queue *queue,
        accel_residency *residency);
bool accel_id_set_has(const accel_id_set *set, uint32_t id);
```

# DESCRIPTION

Set _struct_size_ in each struct first. Sets of nodes and of CPUs are of type
_accel_id_set_, which the inline *accel_id_set_has*() reads. Node ids are below
*ACCEL_MAX_NUMA_NODES*, and CPU ids below *ACCEL_MAX_CPUS*.

*accel_numa_list*() describes the _index_-th node, from 0, in order of id. Ids
may have gaps, and need not start at 0. The list is empty if the kernel has no
NUMA or /sys is hidden.

[[ _id_
:[ the kernel's number for it
|  _memory_size_, _memory_free_
:  bytes; a node may have none
|  _memory_allowed_
:  1 if it has memory that the thread's cpuset allows
|  _cpus_, _allowed_cpus_
:  its CPUs, and those in the thread's affinity mask
|  _distances_
:  by id: 10 to itself, 0 where there is no node

*accel_device_get_placement*() gives what *accel_device_open*(3) chose and the
system granted. An empty set means that the choice is left to the kernel.

[[ _policy_, _flags_
:[ from the options and the name
|  _device_node_
:  or ACCEL_NODE_UNKNOWN
|  _memory_nodes_
:  of shared buffers, staging and rings
|  _unbound_reason_
:  why _memory_nodes_ is empty, else ""
|  _host_cpus_
:  of the library's threads
|  _device_nodes_, _device_cpus_
:  of the device process's private memory and threads

If the system later refuses to bind an arena, a preferred placement reads as
unbound from then on, and a strict one fails that allocation.

*accel_numa_locate_slice*(), *accel_numa_locate_staging*() and
*accel_numa_locate_rings*() ask the kernel where the pages of a slice, of a
device's staging pool or of a queue's rings are now. They allocate no page and
move none. Their time grows with the size. A device has no staging pool until a
copy needs one. For a mirrored buffer, it is the mirror that is located.

[[ _size_
:[ bytes in all
|  _on_node_
:  bytes on each node, by id
|  _absent_
:  bytes never touched, or swapped out

Pages that only the device has touched count as absent before Linux 5.14, and
in an arena of hugetlbfs pages.

# ERRORS

*ACCEL_NOT_FOUND*
	_index_ is past the end.

*ACCEL_OUT_OF_RANGE*
	The slice goes past its buffer's end.

*ACCEL_INVALID_ARGUMENT*
	*accel_buffer_data*(3) gives nothing for the slice's buffer, or the queue is an
	event's.

*ACCEL_PERMISSION_DENIED*, *ACCEL_UNIMPLEMENTED*
	The system denies *move_pages*(2), or lacks it.

# SEE ALSO

*accel_device_open*(3), *accelctl*(1), *numa*(7)
