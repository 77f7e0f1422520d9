/* SPDX-License-Identifier: MIT */
/* The rest of the port. In someone else's process it has no threads, arenas, files or log. */
#include "firmware/port.h"
#include "kernels/simd.h"

/* OpenBLAS would start its threads as it was loaded. */
void product_f32(const struct product *p)
{
	simd_best()->product_f32(p);
}

void port_parallel_for(struct port *port, size_t count, size_t grain, accel_range_fn *fn,
		       void *context)
{
	fn(context, 0, count);
}

void port_log(const char *target, const char *line)
{
}

uint64_t port_clock_ns(void)
{
	return 0;
}

void port_set_running(const char *target, uint32_t queue, uint32_t thunk)
{
}

void *port_arena_resolve(struct port_arena *arena, uint64_t offset, uint64_t size, bool writes)
{
	return NULL;
}

void port_module_close(struct port_module *module)
{
}

const char *port_module_function(const struct port_module *module, size_t index)
{
	return NULL;
}

accel_status port_module_adapt(struct port_module *module, const char *target, uint32_t api_version,
			       bool tuple, accel_kernel *kernel, void **state, char *message)
{
	return fw_fail(
		message, ACCEL_NOT_FOUND,
		"it is in a host computation, and no host kernel or built-in one is named '%s'",
		target);
}
