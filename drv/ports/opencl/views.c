/* SPDX-License-Identifier: MIT */
/*
 * A view is the buffer object through which commands reach a range of an arena. It lasts while
 * work that uses it is in flight, which is just as long as the host keeps off those bytes.
 *
 * On the card it is a sub-buffer, since OpenCL lets two queues write at once only through distinct
 * objects. Of the host's memory it is a wrapper or a copy. OpenCL may cache a wrapper too, so both
 * are read back after each write, which costs a driver that works in place no copy.
 */
#include "ports/opencl/stream.h"

#include <stdlib.h>

struct view {
	char *begin;
	char *end;
	cl_mem memory; /* NULL if the range is only lent to a transfer */
	uint64_t last_work;
	unsigned lent_for;
	bool on_card;
};

static bool overlaps(const struct view *view, const char *begin, const char *end)
{
	return (uintptr_t)view->begin < (uintptr_t)end && (uintptr_t)begin < (uintptr_t)view->end;
}

static void drop(struct port_stream *stream, struct view *view)
{
	if (view->memory)
		clReleaseMemObject(view->memory);
	*view = stream->views[--stream->view_count];
}

void views_expire(struct port_stream *stream)
{
	for (size_t i = stream->view_count; i--;) {
		if (stream->views[i].last_work < stream->collected)
			drop(stream, &stream->views[i]);
	}
}

void views_forget(struct port_stream *stream)
{
	stream_finish(stream);
	while (stream->view_count)
		drop(stream, &stream->views[0]);
}

static bool keep(struct port_stream *stream, struct view view)
{
	if (stream->view_count == stream->view_room) {
		size_t room = 2 * stream->view_room ?: 16;
		struct view *views = reallocarray(stream->views, room, sizeof(*views));

		if (!views)
			return false;
		stream->views = views;
		stream->view_room = room;
	}
	view.last_work = stream->sent;
	stream->views[stream->view_count++] = view;
	stream->has_unsent = true;
	return true;
}

/* A driver may read a transfer's source as soon as it is enqueued, so nothing may be writing it. */
bool views_lend(struct port_stream *stream, const void *data, size_t size, unsigned access)
{
	struct view lent = { (char *)data, (char *)data + size, .lent_for = access };

	for (size_t i = 0; i < stream->view_count; i++) {
		const struct view *view = &stream->views[i];

		if (overlaps(view, lent.begin, lent.end) && view->lent_for != access)
			return false;
	}
	return keep(stream, lent);
}

static bool is_exactly(const struct view *view, const struct range *leader)
{
	return view->memory && view->begin == leader->begin && view->end == leader->end;
}

/* Two views of one byte of the host's would not see each other's writes. */
static void clear_the_way(struct port_stream *stream, const struct range *leader)
{
	bool finished = false;

	for (size_t i = stream->view_count; i--;) {
		struct view *view = &stream->views[i];

		if (view->on_card || !overlaps(view, leader->begin, leader->end) ||
		    is_exactly(view, leader))
			continue;
		if (!finished)
			stream_finish(stream);
		finished = true;
		drop(stream, view);
	}
}

static accel_status create_on_card(const struct range *leader, cl_mem *memory, char *message)
{
	cl_buffer_region part = { (size_t)(leader->begin - leader->region.base),
				  (size_t)(leader->end - leader->begin) };
	cl_int error;

	*memory = clCreateSubBuffer(leader->region.memory, CL_MEM_READ_WRITE,
				    CL_BUFFER_CREATE_TYPE_REGION, &part, &error);
	return card_check(error, "create a sub-buffer", message);
}

static accel_status create_of_host(struct port_stream *stream, const struct range *leader,
				   cl_mem *memory, char *message)
{
	size_t size = (size_t)(leader->end - leader->begin);
	bool wraps = card.in_place && (uintptr_t)leader->begin % card.alignment == 0;
	cl_mem_flags flags = leader->region.writable ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
	cl_int error;

	*memory = NULL;
	if (size > card.max_alloc)
		return fw_fail(
			message, ACCEL_RESOURCE_EXHAUSTED,
			"an operand has %zu bytes, but the device's largest allocation is %llu",
			size, (unsigned long long)card.max_alloc);
	*memory = clCreateBuffer(card.context, wraps ? flags | CL_MEM_USE_HOST_PTR : flags, size,
				 wraps ? leader->begin : NULL, &error);
	if (error || wraps || (leader->access == WRITES && leader->size == size))
		return card_check(error, "make room for an operand", message);
	error = clEnqueueWriteBuffer(stream->queue, *memory, CL_FALSE, 0, size, leader->begin, 0,
				     NULL, &stream->event);
	return stream_add(stream, error, "copy an operand to the device", message);
}

static accel_status find_view(struct port_stream *stream, const struct range *leader,
			      cl_mem *memory, char *message)
{
	bool on_card = leader->region.memory;
	accel_status status;

	for (size_t i = stream->view_count; i--;) {
		if (!is_exactly(&stream->views[i], leader))
			continue;
		stream->views[i].last_work = stream->sent;
		stream->has_unsent = true;
		*memory = stream->views[i].memory;
		return ACCEL_OK;
	}
	status = on_card ? create_on_card(leader, memory, message)
			 : create_of_host(stream, leader, memory, message);
	if (!status &&
	    !keep(stream, (struct view){ leader->begin, leader->end, *memory, .on_card = on_card }))
		status = fw_no_memory(message);
	if (status && *memory)
		clReleaseMemObject(*memory);
	return status;
}

/* Takes in each later range that overlaps the leader's view, which may then reach others. */
static void gather(struct range *ranges, uint32_t count, uint32_t first)
{
	struct range *leader = &ranges[first];

	for (uint32_t i = first + 1; i < count; i++) {
		struct range *other = &ranges[i];

		if (other->leader != i || !other->size ||
		    !overlaps(&(struct view){ leader->begin, leader->end }, other->begin,
			      other->end))
			continue;
		other->leader = first;
		leader->access |= READS;
		leader->begin = other->begin < leader->begin ? other->begin : leader->begin;
		leader->end = other->end > leader->end ? other->end : leader->end;
		i = first;
	}
}

accel_status views_bind(struct port_stream *stream, struct range *ranges, uint32_t count,
			char *message)
{
	accel_status status = ACCEL_OK;

	for (uint32_t i = 0; i < count; i++) {
		struct range *range = &ranges[i];

		range->place = (struct place){ 0 };
		range->region = region_of(range->data);
		range->leader = i;
		range->begin = range->data;
		range->end = range->begin + range->size;
		if (range->region.memory)
			range->begin -=
				(size_t)(range->begin - range->region.base) % card.alignment;
	}
	for (uint32_t i = 0; i < count; i++) {
		if (ranges[i].leader != i || !ranges[i].size)
			continue;
		gather(ranges, count, i);
		if (!ranges[i].region.memory)
			clear_the_way(stream, &ranges[i]);
	}
	for (uint32_t i = 0; !status && i < count; i++) {
		struct range *leader = &ranges[ranges[i].leader];

		if (leader == &ranges[i] && leader->size)
			status = find_view(stream, leader, &leader->place.memory, message);
		if (ranges[i].size)
			ranges[i].place =
				(struct place){ leader->place.memory,
						(size_t)((char *)ranges[i].data - leader->begin) };
	}
	return status;
}

accel_status views_publish(struct port_stream *stream, const struct range *ranges, uint32_t count,
			   char *message)
{
	accel_status status = ACCEL_OK;

	for (const struct range *r = ranges; !status && r < ranges + count; r++) {
		cl_int error;

		if (!(r->access & WRITES) || !r->size || r->region.memory)
			continue;
		error = clEnqueueReadBuffer(stream->queue, r->place.memory, CL_FALSE,
					    r->place.offset, r->size, r->data, 0, NULL,
					    &stream->event);
		status = stream_add(stream, error, "copy a result to the host", message);
	}
	return status;
}
