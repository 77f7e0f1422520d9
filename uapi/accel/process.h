/* SPDX-License-Identifier: MIT */
/* What a device that is a Linux process shares with the library that starts it. */
#ifndef ACCEL_PROCESS_H
#define ACCEL_PROCESS_H

/* The process gets one argument, its owner's pid, and the control socket as this fd. */
#define ACCEL_CONTROL_FD 3

/* Both sides map an arena at a multiple of this, so that huge pages can back it. */
#define ACCEL_ARENA_ALIGNMENT (2u << 20)

#endif
