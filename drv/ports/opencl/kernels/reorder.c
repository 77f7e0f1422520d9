/* SPDX-License-Identifier: MIT */
/* transpose, broadcast and relayout: the card runs their two indexings for each element. */
#include "common/reorder.h"

#include "ports/opencl/kernels/routine.h"

/* builtin.cl has room for this many. */
_Static_assert(INDEXING_COUNTERS <= 128, "counters");

/* For each side: how many axes and steps it has, then three words for an axis, five for a step. */
#define MAX_WORDS (2 * (2 + 3 * INDEXING_AXES + 5 * INDEXING_STEPS))

accel_status gather_prepare(const accel_call *call, void **state)
{
	return routine_prepare(call, GATHER_ROUTINE, 0);
}

accel_status relayout_prepare(const accel_call *call, void **state)
{
	return gather_prepare(call, state) ?: routine_prepare(call, RETILE_ROUTINE, 0);
}

static cl_ulong *write_indexing(cl_ulong *word, const struct indexing *p)
{
	*word++ = p->axis_count;
	*word++ = p->step_count;
	for (uint32_t i = 0; i < p->axis_count; i++) {
		*word++ = p->axes[i].extent;
		*word++ = (cl_ulong)p->axes[i].stride;
		*word++ = p->axes[i].counter;
	}
	for (uint32_t i = 0; i < p->step_count; i++) {
		*word++ = p->steps[i].radix;
		*word++ = p->steps[i].bound;
		*word++ = p->steps[i].high;
		*word++ = p->steps[i].low;
		*word++ = p->steps[i].split;
	}
	return word;
}

/* Without steps, each axis of the packed side is just a stride on the other. */
static cl_ulong *write_strides(cl_ulong *word, const struct reorder *r)
{
	int64_t strides[INDEXING_COUNTERS] = { 0 };

	for (uint32_t i = 0; i < r->other.axis_count; i++)
		strides[r->other.axes[i].counter] = r->other.axes[i].stride;
	*word++ = r->packed.axis_count;
	for (uint32_t i = 0; i < r->packed.axis_count; i++) {
		*word++ = (cl_ulong)r->packed.axes[i].stride;
		*word++ = (cl_ulong)strides[r->packed.axes[i].counter];
	}
	return word;
}

accel_status run_reorder(const accel_call *call, const struct reorder *r)
{
	bool is_tiled = r->packed.step_count || r->other.step_count || r->flags & REORDER_UNPACK;
	uint32_t width = accel_dtype_size(call->args[0].dtype);
	uint32_t unit = width && width < sizeof(cl_ulong) ? width : sizeof(cl_ulong);
	struct launch launch = {
		is_tiled ? RETILE_ROUTINE : GATHER_ROUTINE,
		.numbers = { r->packed.size / unit, unit, r->flags & REORDER_UNPACK,
			     r->packed.counter_count > r->other.counter_count
				     ? r->packed.counter_count
				     : r->other.counter_count },
	};
	cl_ulong plan[MAX_WORDS];
	cl_ulong *end = is_tiled ? write_indexing(write_indexing(plan, &r->packed), &r->other)
				 : write_strides(plan, r);
	accel_status status;
	cl_int error;

	launch.in[1].memory = clCreateBuffer(card.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
					     (size_t)(end - plan) * sizeof(*plan), plan, &error);
	if (error)
		return card_check(error, "store its plan", fw_call_message(call));
	status = routine_run(call, launch);
	clReleaseMemObject(launch.in[1].memory);
	return status;
}
