/* SPDX-License-Identifier: MIT */
#include "core/desc.h"
#include "core/device.h"
#include "profiler/follow.h"

#include <inttypes.h>

#define DEFAULT_MAX_EVENTS 1000000

void profiler_take(accel_profiler *profiler, const struct reading *batch, size_t count,
		   uint64_t dropped)
{
	uint64_t end_ns = profiler->end_ns ?: NEVER;
	uint64_t taken = 0;

	for (size_t i = 0; i < count; i++) {
		const accel_trace_event *event = &batch[i].event;

		if (!event->kind || event->begin_ns < profiler->begin_ns || event->end_ns > end_ns)
			continue;
		if (profiler->desc.fn) {
			profiler->desc.fn(profiler->desc.context, event);
			taken++;
		} else if (profiler->store.count < profiler->desc.max_events &&
			   store_add(&profiler->store, event)) {
			taken++;
		} else {
			dropped++;
		}
	}
	profiler->event_count += taken;
	profiler->dropped += dropped;
}

accel_status accel_profiler_start(const accel_profiler_desc *desc, accel_profiler **profiler)
{
	accel_profiler *made;
	accel_status status;

	if (!profiler)
		return fail_null("profiler");
	*profiler = NULL;
	made = calloc(1, sizeof(*made));
	if (!made)
		return fail_no_memory();
	made->generation = fork_watch();
	status = DESC_READ(accel_profiler_desc, &made->desc, desc);
	made->desc.max_events = made->desc.max_events ?: DEFAULT_MAX_EVENTS;
	if (!status && made->desc.flags)
		status = fail(ACCEL_INVALID_ARGUMENT, "unknown profiler flags %#x",
			      made->desc.flags);
	if (!status)
		status = made->desc.pid ? follow_start(made) : collector_start(made);
	if (status)
		free(made);
	else
		*profiler = made;
	return status;
}

/* One that had stopped before a fork() is as good in the child. */
static accel_status check(const accel_profiler *profiler)
{
	if (!profiler)
		return fail(ACCEL_INVALID_ARGUMENT, "the profiler is NULL");
	if (profiler->generation != fork_generation && !profiler->stopped)
		return fail(ACCEL_FAILED_PRECONDITION,
			    "the profiler was started before fork(); start another in the child");
	return ACCEL_OK;
}

accel_status accel_profiler_stop(accel_profiler *profiler)
{
	return check(profiler)
		       ?: profiler->desc.pid ? follow_stop(profiler)
					     : collector_stop(profiler);
}

void accel_profiler_destroy(accel_profiler *profiler)
{
	if (!profiler || accel_profiler_stop(profiler))
		return;
	store_destroy(&profiler->store);
	free(profiler);
}

accel_status accel_profiler_get_info(accel_profiler *profiler, accel_profiler_info *info)
{
	return check(profiler)
		       ?: DESC_WRITE(accel_profiler_info, info,
				     .event_count = profiler->event_count,
				     .dropped = profiler->dropped, .begin_ns = profiler->begin_ns,
				     .end_ns = profiler->stopped ? profiler->end_ns : 0,
				     .begin_realtime_ns = profiler->begin_realtime_ns,
				     .pid = profiler->desc.pid ?: getpid());
}

accel_status accel_profiler_get_event(const accel_profiler *profiler, uint64_t index,
				      accel_trace_event *event)
{
	accel_status status = check(profiler);

	if (status)
		return status;
	if (!profiler->stopped)
		return fail(ACCEL_FAILED_PRECONDITION, "the profiler has not been stopped");
	if (index >= profiler->store.count)
		return fail(ACCEL_NOT_FOUND, "there is no event number %" PRIu64, index);
	return desc_write(event, store_at(&profiler->store, index), sizeof(*event),
			  "accel_trace_event");
}

const char *accel_trace_kind_name(uint32_t kind)
{
	static const char *const words[] = {
		[ACCEL_TRACE_RANGE] = "range",	     [ACCEL_TRACE_SUBMIT] = "submit",
		[ACCEL_TRACE_WAIT] = "wait",	     [ACCEL_TRACE_ALLOC] = "alloc",
		[ACCEL_TRACE_FREE] = "free",	     [ACCEL_TRACE_HOST_CALL] = "host_call",
		[ACCEL_TRACE_TRANSFER] = "transfer", [ACCEL_TRACE_KERNEL] = "kernel",
		[ACCEL_TRACE_COPY] = "copy",	     [ACCEL_TRACE_FILL] = "fill",
		[ACCEL_TRACE_GRAPH] = "graph",	     [ACCEL_TRACE_PARKED] = "parked",
	};

	return kind < sizeof(words) / sizeof(words[0]) && words[kind] ? words[kind] : "other";
}
