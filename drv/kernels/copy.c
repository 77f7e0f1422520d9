/* SPDX-License-Identifier: MIT */
/* copy: memmove() for an array of any type. */
#include "builtin.h"

#define GRAIN_BYTES ((size_t)512 * 1024)

static void copy_range(void *context, size_t begin, size_t end)
{
	const accel_call *call = context;

	__builtin_memcpy((char *)call->results[0].data + begin,
			 (const char *)call->args[0].data + begin, end - begin);
}

accel_status builtin_copy(const accel_call *call)
{
	const accel_tensor *from = &call->args[0];
	const accel_tensor *to = &call->results[0];
	size_t size = tensor_size(to);

	if (!size || to->data == from->data)
		return ACCEL_OK;
	if (tensors_overlap(to, from))
		__builtin_memmove(to->data, from->data, size);
	else
		run_ranges(call, size, GRAIN_BYTES, copy_range, (void *)call);
	return ACCEL_OK;
}
