/* SPDX-License-Identifier: MIT */
/*
 * Kernels in the application's own process. This port takes just the firmware's modules, thunks
 * and frames, and the built-in kernels, so a kernel meets the same checks and services as on a
 * device. They are linked into one object, which shows nothing but the calls below.
 *
 * A function that takes `message` writes up to ACCEL_MESSAGE_SIZE bytes there when it fails.
 */
#ifndef PORTS_HOST_H
#define PORTS_HOST_H

#include <accel/control.h>

struct accel_module_info;
struct host_port;
struct host_frame;
struct fw_thunk;

/* own may be NULL. Its kernels hide built-in ones of the same name. */
accel_status host_port_open(const struct accel_module_info *own, struct host_port **port,
			    char *message);

/* Destroys its thunks too. */
void host_port_close(struct host_port *port);

/* Serves an ACCEL_REQUEST_THUNK_CREATE whose data is at `data`. One thread at a time. */
accel_status host_port_add_thunk(struct host_port *port, struct accel_request request, void *data,
				 const char *target, const struct fw_thunk **thunk, char *message);

/* Where one thread at a time runs thunks. NULL if there is no memory. */
struct host_frame *host_port_create_frame(struct host_port *port);
void host_port_destroy_frame(struct host_frame *frame);

/*
 * Runs a thunk on this thread, and waits for it if it defers. The kernel is cancelled when
 * command `seq` of that ring is.
 */
accel_status host_port_run(struct host_frame *frame, const struct fw_thunk *thunk,
			   void *const *data, const struct accel_ring *ring, uint64_t seq,
			   char *message);

#endif
