accel-hexagon-link(1)

# NAME

accel-hexagon-link - link kernels into libaccel's Hexagon firmware

# SYNOPSIS

*accel-hexagon-link* *-o* _FIRMWARE_ [_CLANG_OPTION_...] _SOURCE_.c...

# DESCRIPTION

Compiles each source for Hexagon v67 with HVX, and links them with the firmware
and its built-in kernels. The device *hexagon*:_FIRMWARE_ runs the result under
qemu-hexagon. In that name the path starts with "/" or ".", and has no comma.

A source with *ACCEL_MODULE*() is a module, named by its file up to the first
dot. *accel_module_load*(3) finds it by the same part of the path that it is
given, which must be of a file that exists. Any other source supplies functions
to the modules. All sources share one name space, and no two may have one name.

Other options, such as *-I*, *-D* and *-O*, go to clang after *-O2 -g*. The C
library is a small part of string.h, stdlib.h, math.h, pthread.h and unistd.h.

_FIRMWARE_ is replaced only if all goes well. A device that is open keeps the
old one, also across restarts.

# ENVIRONMENT

*HEXAGON_CC*
	The compiler, by default *clang*. It needs the Hexagon target, and lld.

# EXIT STATUS

0 on success, 1 if a source is missing or does not compile or link, and 2 for a
wrong command line.

# EXAMPLE

```
accel-hexagon-link -o firmware scale.c
accelctl -d hexagon:./firmware run scale x.npy -o y.npy --module scale.c
```

# SEE ALSO

*accel_kernel*(7), *accel_device_open*(3), *accelctl*(1)
