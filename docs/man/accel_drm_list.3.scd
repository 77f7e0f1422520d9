accel_drm_list(3)

# NAME

accel_drm_list - describe the kernel's DRM and accel devices

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_drm_list(size_t index, accel_drm_node *node);
```

# DESCRIPTION

Describes the _index_-th device, from 0, of any vendor. Set _struct_size_ first.
The nodes in /dev/accel come first. A GPU appears once: as its render node, or
if it has none as its card.

[[ _path_
:< such as /dev/accel/accel0
|  _driver_, _version_
:  of the kernel's driver, or ""
|  _pci_address_
:  such as 0000:81:00.0, or "" if it is not a PCI device
|  _numa_node_
:  or ACCEL_NODE_UNKNOWN
|  _driveable_
:  1 if *accel_device_open*(3) takes "drm:" and the path

The call opens the node to ask for its version, which may wake a suspended GPU.
It never opens a card, since that could make it the display's master, nor a node
of habanalabs, which admits one process at a time. For those, and for a node that
the caller may not open, it gives what sysfs knows.

# ERRORS

*ACCEL_NOT_FOUND*
	_index_ is past the end.

# SEE ALSO

*accel_device_open*(3), *accelctl*(1), *libaccel*(7)
