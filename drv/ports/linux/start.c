/* SPDX-License-Identifier: MIT */
/* What a device offers that runs kernels on its own threads. */
#include "ports/linux/linux.h"

accel_status port_start(struct port *port, const struct accel_request *hello,
			struct accel_reply *reply)
{
	accel_status status = serve_hello(port, hello, reply);

	if (status)
		return status;
	if (port->flags & ACCEL_HELLO_GUARDS)
		fw_use_guard(port->fw, &guard_pages);
	reply->hello.capabilities = ACCEL_CAP_SHARED_MEMORY | ACCEL_CAP_NATIVE_MODULES;
	if (hello->hello.flags & ACCEL_HELLO_DISCRETE)
		reply->hello.capabilities |= ACCEL_CAP_DISCRETE_MEMORY;
	reply->hello.guards = port->flags & ACCEL_HELLO_GUARDS;
	reply->hello.scratch_size = SCRATCH_SIZE;
	describe_device(port, reply->hello.description, sizeof(reply->hello.description));
	return ACCEL_OK;
}
