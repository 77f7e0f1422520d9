/* SPDX-License-Identifier: MIT */
#include "conformance/portable.h"

struct counter counter_create(struct fixture *f)
{
	accel_module *module = f->module;
	struct counter counter;

	f->module = NULL;
	counter.add = fixture_thunk(f, "add", "s64[] s64[] -> _", NULL);
	counter.matmul = fixture_thunk(f, "matmul", "f32[1,1] f32[1,1] -> _", NULL);
	counter.one = fixture_buffer(f, &(int64_t){ 1 }, sizeof(int64_t));
	counter.spare = fixture_values(f, 1);
	f->module = module;
	return counter;
}

accel_status counter_increment(const struct counter *counter, accel_queue *queue,
			       accel_buffer *value, accel_fence *fence)
{
	return accel_submit(queue, counter->add, BUFFERS(value, counter->one, value), fence);
}

/* A product cannot be computed in place, which only the kernel itself knows. */
accel_status counter_fail(const struct counter *counter, accel_queue *queue, accel_fence *fence)
{
	accel_buffer *spare = counter->spare;

	return accel_submit(queue, counter->matmul, BUFFERS(spare, spare, spare), fence);
}

struct hold hold_queue(struct fixture *f, accel_queue *queue)
{
	struct hold hold;

	CHECK_OK(accel_event_create(f->device, &hold.event));
	CHECK_OK(accel_submit_wait(queue, accel_event_fence(hold.event), &hold.fence));
	return hold;
}

void hold_release(struct hold hold)
{
	accel_event_signal(hold.event, ACCEL_OK, NULL);
	accel_event_destroy(hold.event);
}
