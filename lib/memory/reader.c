/* SPDX-License-Identifier: MIT */
#include "memory/reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* What O_DIRECT asks of addresses, offsets and sizes on nearly all disks. Others refuse it. */
#define SECTOR 4096

/* Where no chunk limits a piece, a larger one has the kernel's workers woken less. */
#define LARGE_PIECE (UINT64_C(4) << 20)

/* For O_DIRECT where the buffer does not line up with the sectors. */
#define DETOUR_PIECE (UINT64_C(512) << 10)
#define DETOUR_SIZE (LANE_CHUNKS * DETOUR_PIECE)
#define HUGE_PAGE ((size_t)2 << 20)

_Static_assert(LANE_CHUNKS <= IO_MAX_OPS, "each chunk can have a read");

struct piece {
	struct io_op op;
	uint64_t begin; /* the file's bytes that are wanted */
	uint64_t end;
	uint64_t origin; /* the file's byte that `base` is for */
	uint64_t next;	 /* the first that has not been read */
	char *base;
	bool staged; /* base is a chunk */
};

struct reader {
	struct read_job *job;
	accel_device *device;
	struct io io;
	struct lane *lane; /* if the host does not reach the buffer */
	char *chunks;	   /* the lane's or a detour's; NULL if all goes straight to the buffer */
	bool registered;
	bool direct;
	uint64_t piece_size;
	uint64_t end;
	struct piece pieces[LANE_CHUNKS];
};

static void request(struct reader *reader, struct piece *piece)
{
	bool direct = reader->direct && piece->next % SECTOR == 0 &&
		      (piece->staged || piece->end % SECTOR == 0);
	uint64_t end = direct ? piece->end + -piece->end % SECTOR : piece->end;

	piece->op = (struct io_op){
		.kind = IO_READ,
		.fd = direct ? reader->job->direct_fd : reader->job->fd,
		.deadline = NEVER,
		.read = { piece->base + (piece->next - piece->origin), piece->next,
			  (uint32_t)(end - piece->next), piece->staged && reader->registered,
			  !direct },
	};
	io_start(&reader->io, &piece->op);
	/* Or the disk would idle while pieces that have arrived are copied. */
	io_flush(&reader->io);
}

/* The slice's part for a range of the file. */
static accel_slice part(const struct reader *reader, uint64_t begin, uint64_t end)
{
	const struct read_job *job = reader->job;

	return (accel_slice){ job->slice.buffer, job->slice.offset + (begin - job->offset),
			      end - begin };
}

/* Pieces end at multiples of their size in the file, so only the first and the last are ragged. */
static accel_status start(struct reader *reader, unsigned index, uint64_t begin)
{
	struct piece *piece = &reader->pieces[index];
	uint64_t end =
		earlier(begin - begin % reader->piece_size + reader->piece_size, reader->end);
	accel_slice slice = part(reader, begin, end);
	accel_status status = reader->lane ? lane_await(reader->lane, index) : ACCEL_OK;

	if (status)
		return status;
	*piece = (struct piece){
		.begin = begin, .end = end, .origin = begin, .base = slice_data(&slice)
	};
	piece->staged = reader->lane || (reader->chunks && reader->direct);
	if (piece->staged) {
		piece->base = reader->chunks + index * reader->piece_size;
		piece->origin -= reader->direct ? begin % SECTOR : 0;
	}
	piece->next = piece->origin;
	request(reader, piece);
	return ACCEL_OK;
}

/* Takes in the result of any piece's read, and asks again for what is missing. */
static accel_status collect(struct reader *reader)
{
	struct piece *piece = container_of(io_wait(&reader->io), struct piece, op);
	bool direct = piece->op.fd == reader->job->direct_fd;
	int result = piece->op.result;

	if (result > 0 && direct)
		reader->device->staging.bytes_direct += (uint64_t)result;
	if (result > 0)
		piece->next += (uint64_t)result;
	else if (direct && (result == -EINVAL || result == -EFAULT))
		reader->direct = false;
	else if (!result)
		return fail(ACCEL_OUT_OF_RANGE,
			    "the file ended at or before byte %" PRIu64 ", short of %" PRIu64,
			    piece->next, reader->end);
	else if (result != -EINTR && result != -EAGAIN)
		return fail_errno(-result, "cannot read the file at byte %" PRIu64, piece->next);
	if (piece->next < piece->end)
		request(reader, piece);
	return ACCEL_OK;
}

static accel_status finish(struct reader *reader, unsigned index)
{
	struct piece *piece = &reader->pieces[index];
	accel_slice slice = part(reader, piece->begin, piece->end);
	uint64_t skip = piece->begin - piece->origin;
	accel_status status = ACCEL_OK;

	while (!status && piece->op.busy)
		status = collect(reader);
	if (status)
		return status;
	if (piece->staged && slice_data(&slice))
		memcpy(slice_data(&slice), piece->base + skip, slice.size);
	else if (piece->staged)
		lane_copy(reader->lane, index, skip, slice, ACCEL_TO_DEVICE,
			  reader->job->slice.size);
	return reader->job->advance(reader->job, piece->end - reader->job->offset);
}

static accel_status read_all(struct reader *reader)
{
	/* Two chunks are left for the device to be emptying. */
	unsigned depth = slice_data(&reader->job->slice) ? LANE_CHUNKS : LANE_CHUNKS - 2;
	uint64_t position = reader->job->offset;
	accel_status status = ACCEL_OK;
	uint64_t started = 0;
	uint64_t finished = 0;

	while (!status && (position < reader->end || finished < started)) {
		if (position < reader->end && started - finished < depth) {
			status = start(reader, started % LANE_CHUNKS, position);
			position = reader->pieces[started++ % LANE_CHUNKS].end;
		} else {
			status = finish(reader, finished++ % LANE_CHUNKS);
		}
	}
	for (unsigned i = 0; i < LANE_CHUNKS; i++) {
		while (reader->pieces[i].op.busy)
			io_wait(&reader->io);
	}
	return status;
}

/* In huge pages, where there are any, a read is one segment for the disk and not hundreds. */
static char *make_detour(void)
{
	char *chunks = aligned_alloc(HUGE_PAGE, DETOUR_SIZE);

	if (chunks)
		madvise(chunks, DETOUR_SIZE, MADV_HUGEPAGE);
	return chunks;
}

accel_status read_in_pieces(struct read_job *job)
{
	accel_device *device = job->slice.buffer->device;
	struct reader reader = { job, device, .direct = job->direct_fd >= 0,
				 .piece_size = LARGE_PIECE, .end = job->offset + job->slice.size };
	const char *data = slice_data(&job->slice);
	accel_status status = data ? ACCEL_OK : lane_take(device, &reader.lane);

	if (status)
		return status;
	if (reader.lane) {
		reader.chunks = lane_chunk(reader.lane, 0);
		reader.piece_size = CHUNK_SIZE;
	} else if (reader.direct && ((uintptr_t)data - job->offset) % SECTOR) {
		reader.chunks = make_detour();
		reader.direct = reader.chunks;
		reader.piece_size = DETOUR_PIECE;
	}
	if (device->use_ring && job->slice.size > CHUNK_SIZE)
		io_use_ring(&reader.io);
	if (reader.chunks && reader.io.ring) {
		reader.registered =
			io_register(&reader.io, reader.chunks, LANE_CHUNKS * reader.piece_size);
		device->staging.unregistered += !reader.registered;
	}
	status = read_all(&reader);
	io_close(&reader.io);
	if (reader.lane)
		return lane_give(reader.lane, status);
	free(reader.chunks);
	return status;
}
