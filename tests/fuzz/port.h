/* SPDX-License-Identifier: MIT */
/* A port with one thread and no system, so that an input alone decides what the firmware does. */
#ifndef FUZZ_PORT_H
#define FUZZ_PORT_H

#include "firmware/port.h"

/* A module whose path starts with this has the built-in kernels. Any other has the port's own. */
#define BUILTIN_PATH 'b'

struct port {
	struct accel_device_page page;
	struct port_task *tasks;
	const accel_call *deferred[1024];
	size_t deferred_count;
	uint32_t fail_in; /* counts allocations down, and the one that brings it to 0 fails */
	uint64_t now;
};

extern struct port fuzz_port;

/* Does what other threads would: runs the spawned tasks, and finishes the deferred calls. */
void port_catch_up(void);

#endif
