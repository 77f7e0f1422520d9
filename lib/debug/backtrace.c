/* SPDX-License-Identifier: MIT */
#include "debug/backtrace.h"

#include "core/text.h"

#include <inttypes.h>

void backtrace_print(FILE *out, accel_device *device, const struct accel_stack_frame *frames,
		     size_t count)
{
	for (size_t i = 0; i < count; i++) {
		fprintf(out, "  #%zu ", i);
		text_print(out, frames[i].path);
		fprintf(out, "+0x%" PRIx64 "\n", frames[i].address);
	}
}
