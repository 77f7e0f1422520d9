/* SPDX-License-Identifier: MIT */
/* Sending work to the card, and hearing when it ran. */
#include "ports/opencl/stream.h"

#include <stdatomic.h>
#include <stdlib.h>

/* The card's clock is taken to drift by at most one part in this many. */
#define DRIFT 10000

static atomic_uint works_in_flight;

bool card_is_busy(void)
{
	return works_in_flight;
}

static accel_status stream_open(struct port *port, struct port_stream **opened, char *message)
{
	struct port_stream *stream = port_alloc(sizeof(*stream));
	cl_int error;

	if (!stream)
		return fw_no_memory(message);
	/* A profiler may start at any time, and a queue's properties cannot change. */
	stream->queue =
		clCreateCommandQueue(card.context, card.id, CL_QUEUE_PROFILING_ENABLE, &error);
	if (error)
		port_free(stream);
	else
		*opened = stream;
	return card_check(error, "create a queue", message);
}

static void stream_close(struct port_stream *stream)
{
	clReleaseCommandQueue(stream->queue);
	for (size_t i = 0; i < FW_MAX_SENT; i++)
		free(stream->works[i].events);
	free(stream->views);
	port_free(stream);
}

static cl_int state_of(cl_event event)
{
	cl_int state;

	return clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(state), &state, NULL)
		       ?: state;
}

/* Not every driver's wait reports a failure, and none says which. */
static void await(const cl_event *events, cl_uint count)
{
	cl_int error = clWaitForEvents(1, &events[count - 1]);

	for (cl_uint i = 0; i < count; i++) {
		cl_int state = state_of(events[i]);

		if (state < 0)
			card_fault(state);
	}
	if (error)
		card_fault(error);
}

static bool make_room(struct port_work *work)
{
	cl_uint room = 2 * work->event_room ?: 4;
	cl_event *events = reallocarray(work->events, room, sizeof(cl_event));

	if (events) {
		work->events = events;
		work->event_room = room;
	}
	return events;
}

accel_status stream_add(struct port_stream *stream, cl_int error, const char *what, char *message)
{
	struct port_work *work = &stream->works[stream->sent % FW_MAX_SENT];

	if (error)
		return card_check(error, what, message);
	if (!work->event_count)
		work->added_ns = port_clock_ns();
	stream->has_unsent = true;
	if (work->event_count < work->event_room || make_room(work)) {
		work->events[work->event_count++] = stream->event;
	} else {
		await(&stream->event, 1);
		clReleaseEvent(stream->event);
	}
	return ACCEL_OK;
}

void stream_finish(struct port_stream *stream)
{
	cl_int error = clFinish(stream->queue);

	if (error)
		card_fault(error);
}

static struct port_work *stream_send(struct port_stream *stream)
{
	cl_int error;

	if (!stream->has_unsent)
		return NULL;
	works_in_flight++;
	error = clFlush(stream->queue);
	if (error)
		card_fault(error);
	stream->has_unsent = false;
	return &stream->works[stream->sent++ % FW_MAX_SENT];
}

static bool has_ended(struct port_work *work)
{
	return !work->event_count || state_of(work->events[work->event_count - 1]) <= CL_COMPLETE;
}

static bool read_time(cl_event event, cl_profiling_info which, cl_ulong *time)
{
	return !clGetEventProfilingInfo(event, which, sizeof(*time), time, NULL);
}

/* The card read its clock before the host did, so the least difference seen is the nearest. */
static void compare_clocks(struct port_stream *stream, uint64_t host_ns, cl_ulong card_ns)
{
	int64_t seen = (int64_t)(host_ns - card_ns);

	if (!stream->clock_set_ns) {
		stream->clock_offset = seen;
		stream->clock_set_ns = host_ns;
	}
	if (host_ns > stream->clock_set_ns) {
		stream->clock_offset += (int64_t)((host_ns - stream->clock_set_ns) / DRIFT);
		stream->clock_set_ns = host_ns;
	}
	if (seen < stream->clock_offset)
		stream->clock_offset = seen;
}

/* Where the driver has no times, the work lasts from its sending until now. */
static void read_times(struct port_stream *stream, const struct port_work *work,
		       struct port_times *times)
{
	cl_ulong queued, start, end;
	uint64_t now = port_clock_ns();

	times->end_ns = now;
	if (!read_time(work->events[0], CL_PROFILING_COMMAND_QUEUED, &queued) ||
	    !read_time(work->events[0], CL_PROFILING_COMMAND_START, &start) ||
	    !read_time(work->events[work->event_count - 1], CL_PROFILING_COMMAND_END, &end) ||
	    queued > start || start > end)
		return;
	compare_clocks(stream, work->added_ns, queued);
	compare_clocks(stream, now, end);
	if (start + (uint64_t)stream->clock_offset > times->begin_ns)
		times->begin_ns = start + (uint64_t)stream->clock_offset;
	times->end_ns = end + (uint64_t)stream->clock_offset;
}

static void stream_collect(struct port_stream *stream, struct port_work *work,
			   struct port_times *times)
{
	if (work->event_count)
		await(work->events, work->event_count);
	if (work->event_count && times)
		read_times(stream, work, times);
	while (work->event_count)
		clReleaseEvent(work->events[--work->event_count]);
	stream->collected++;
	works_in_flight--;
	views_expire(stream);
}

const struct port_engine card_engine = {
	.open = stream_open,
	.close = stream_close,
	.copy = stream_copy_range,
	.fill = stream_fill_range,
	.send = stream_send,
	.has_ended = has_ended,
	.collect = stream_collect,
};
