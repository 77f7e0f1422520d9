/* SPDX-License-Identifier: MIT */
/* Copies and fills, within OpenCL's rules for overlap and alignment. */
#include "firmware/firmware.h"
#include "ports/opencl/stream.h"

/* The most that an overlapping copy takes of the card's memory. */
#define MAX_DETOUR ((size_t)16 << 20)

static size_t least(size_t a, size_t b)
{
	return a < b ? a : b;
}

accel_status temporary_create(size_t size, cl_mem *memory, char *message)
{
	cl_int error;

	*memory = clCreateBuffer(card.context, CL_MEM_READ_WRITE, size, NULL, &error);
	return card_check(error, "allocate a temporary buffer", message);
}

accel_status stream_copy_place(struct port_stream *stream, struct place to, struct place from,
			       size_t size, char *message)
{
	cl_int error = clEnqueueCopyBuffer(stream->queue, from.memory, to.memory, from.offset,
					   to.offset, size, 0, NULL, &stream->event);

	return stream_add(stream, error, "copy", message);
}

/* Piece by piece, starting at the end that the copy moves toward. */
static accel_status move(struct port_stream *stream, struct place to, struct place from,
			 size_t size, char *message)
{
	struct place detour = { 0 };
	accel_status status = temporary_create(least(size, MAX_DETOUR), &detour.memory, message);

	if (status)
		return status;
	for (size_t done = 0; !status && done < size; done += MAX_DETOUR) {
		size_t piece = least(size - done, MAX_DETOUR);
		size_t skip = to.offset < from.offset ? done : size - done - piece;
		struct place source = { from.memory, from.offset + skip };
		struct place destination = { to.memory, to.offset + skip };

		status = stream_copy_place(stream, detour, source, piece, message)
				 ?: stream_copy_place(stream, destination, detour, piece, message);
	}
	clReleaseMemObject(detour.memory);
	return status;
}

/* The host's own memory is best left to the CPU, unless that would mean waiting for the card. */
static bool is_for_cpu(struct port_stream *stream, size_t size)
{
	if (stream_is_idle(stream))
		return true;
	/* Two ranges that overlap make a view of up to twice the size. */
	if (size <= card.max_alloc / 2)
		return false;
	views_forget(stream);
	return true;
}

static accel_status transfer(struct port_stream *stream, struct range *on_card, void *host,
			     char *message)
{
	accel_status status = views_bind(stream, on_card, 1, message);
	struct place place = on_card->place;
	cl_int error;

	if (status)
		return status;
	if (on_card->access == WRITES)
		error = clEnqueueWriteBuffer(stream->queue, place.memory, CL_FALSE, place.offset,
					     on_card->size, host, 0, NULL, &stream->event);
	else
		error = clEnqueueReadBuffer(stream->queue, place.memory, CL_FALSE, place.offset,
					    on_card->size, host, 0, NULL, &stream->event);
	return stream_add(stream, error, "copy", message);
}

accel_status stream_copy_range(struct port_stream *stream, void *to, const void *from, size_t size,
			       char *message)
{
	struct range ranges[] = { { (void *)from, size, READS }, { to, size, WRITES } };
	bool from_card = region_of(from).memory;
	bool to_card = region_of(to).memory;
	bool overlap =
		(uintptr_t)to - (uintptr_t)from < size || (uintptr_t)from - (uintptr_t)to < size;
	accel_status status;

	if (!size || to == from)
		return ACCEL_OK;
	if (!from_card && !to_card && is_for_cpu(stream, size)) {
		fw_copy(card.fw, to, from, size);
		return ACCEL_OK;
	}
	if (!from_card && to_card && views_lend(stream, from, size, READS))
		return transfer(stream, &ranges[1], (void *)from, message);
	if (from_card && !to_card && views_lend(stream, to, size, WRITES))
		return transfer(stream, &ranges[0], to, message);

	status = views_bind(stream, ranges, 2, message);
	if (!status)
		status = (overlap ? move : stream_copy_place)(stream, ranges[1].place,
							      ranges[0].place, size, message);
	return status ?: views_publish(stream, ranges, 2, message);
}

static uint64_t rotate(uint64_t pattern, size_t bytes)
{
	unsigned bits = bytes % 8 * 8;

	return bits ? pattern >> bits | pattern << (64 - bits) : pattern;
}

/* OpenCL wants whole, aligned patterns, so ragged ends are filled in smaller units. */
static accel_status fill_place(struct port_stream *stream, struct place to, size_t size,
			       uint64_t pattern, char *message)
{
	accel_status status = ACCEL_OK;
	size_t period = 1;

	while (rotate(pattern, period) != pattern)
		period *= 2;
	while (!status && size) {
		size_t unit = period;
		size_t piece;
		cl_int error;

		while (to.offset % unit || unit > size)
			unit /= 2;
		piece = unit == period ? size - size % unit : unit;
		error = clEnqueueFillBuffer(stream->queue, to.memory, &pattern, unit, to.offset,
					    piece, 0, NULL, &stream->event);
		status = stream_add(stream, error, "fill", message);
		pattern = rotate(pattern, piece);
		to.offset += piece;
		size -= piece;
	}
	return status;
}

accel_status stream_fill_range(struct port_stream *stream, void *to, size_t size, uint64_t pattern,
			       char *message)
{
	struct range range = { to, size, WRITES };

	if (size && !region_of(to).memory && is_for_cpu(stream, size)) {
		fw_fill(card.fw, to, size, pattern);
		return ACCEL_OK;
	}
	return views_bind(stream, &range, 1, message)
		       ?: fill_place(stream, range.place, size, pattern, message)
		       ?: views_publish(stream, &range, 1, message);
}
