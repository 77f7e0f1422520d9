/* SPDX-License-Identifier: MIT */
/*
 * A lane: pre-faulted chunks of staging memory, and a queue of its own on which the device copies
 * them. One transfer has it at a time, so the host fills one chunk while the device empties
 * another.
 */
#ifndef MEMORY_LANE_H
#define MEMORY_LANE_H

#include <accel/transfer.h>
#include <pthread.h>
#include <stdatomic.h>

/*
 * A chunk takes far longer than a command, stays in the cache between its two copies, and is soon
 * enough done that the quicker side is still polling.
 */
#define CHUNK_SIZE (UINT64_C(256) << 10)
#define LANE_CHUNKS 8
#define LANE_SIZE (LANE_CHUNKS * CHUNK_SIZE)
#define MAX_LANES 4

struct lane {
	struct lane *next; /* among the idle */
	accel_queue *queue;
	struct block *memory;
	uint64_t seqs[LANE_CHUNKS]; /* of each chunk's latest copy, until it is waited for; or 0 */
};

/* Under the device's lock, but for the counters. */
struct staging {
	struct lane *idle;
	struct lane *lanes[MAX_LANES]; /* all of them, until lanes_stop() */
	uint64_t count;
	uint64_t growing; /* lanes that threads are making */
	bool stopped;
	pthread_cond_t returned;

	_Atomic uint64_t bytes_to_device;
	_Atomic uint64_t bytes_to_host;
	_Atomic uint64_t bytes_direct;
	_Atomic uint64_t unregistered;
};

/* Makes sure of one. Call it at submit, as none can be made once the device is closing. */
accel_status lanes_prepare(accel_device *device);

/* Under the lock, when the device has stopped. */
void lanes_stop(accel_device *device);

/* Waits for one if all are taken, so only threads of the library's may call it. */
accel_status lane_take(accel_device *device, struct lane **lane);

/* Waits for its copies first. Returns status, or if that is ACCEL_OK, theirs. */
accel_status lane_give(struct lane *lane, accel_status status);

char *lane_chunk(const struct lane *lane, unsigned chunk);

/*
 * Has the device copy between the slice and a chunk that has been waited for, from `skip` bytes in.
 * `total` is the size of the whole transfer.
 */
void lane_copy(struct lane *lane, unsigned chunk, uint64_t skip, accel_slice slice,
	       accel_direction direction, uint64_t total);

/* Waits until the device has done with a chunk. */
accel_status lane_await(struct lane *lane, unsigned chunk);

#endif
