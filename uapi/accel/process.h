/* SPDX-License-Identifier: MIT */
/* What a device that is a Linux process shares with the library that starts it. */
#ifndef ACCEL_PROCESS_H
#define ACCEL_PROCESS_H

/* Its arguments are its owner's pid, and any path in the device's name. The socket is this fd. */
#define ACCEL_CONTROL_FD 3

/* Given this for a path, it sends each device's description as a message, in order, and exits. */
#define ACCEL_LIST_DEVICES "list"

/* Both sides map an arena at a multiple of this, so that huge pages can back it. */
#define ACCEL_ARENA_ALIGNMENT (2u << 20)

#endif
