/* SPDX-License-Identifier: MIT */
/*
 * A trace log: a ring of records that any number of threads write and one reads. A device has one
 * in its page. A writer never waits: when the ring is full it counts a drop.
 */
#ifndef ACCEL_TRACE_H
#define ACCEL_TRACE_H

#include <accel/ring.h>

/* A few milliseconds of the quickest work, which is how long the reader may be away. */
#define ACCEL_LOG_RECORDS 65536u

struct accel_record {
	uint64_t begin_ns; /* on the host's CLOCK_MONOTONIC */
	uint64_t end_ns;
	uint64_t seq;
	uint64_t bytes;
	uint32_t queue; /* the labels that the queue and the thunk were created with */
	uint32_t name;
	int32_t graph_node; /* or -1 */
	int16_t numa_node;  /* or -1 */
	uint8_t kind;
	uint8_t status;
	uint32_t thread; /* these two are for the host's own logs; a device leaves them 0 */
	uint32_t device;
};
ACCEL_ASSERT_SIZE(struct accel_record, 56);

struct accel_log_entry {
	uint64_t count; /* its index plus 1, written last */
	struct accel_record record;
};

struct accel_log {
	uint64_t head; /* entries that writers have claimed */
	uint64_t dropped;
	uint8_t reserved0[112];
	uint64_t tail; /* entries that the reader has done with */
	uint8_t reserved1[120];
	struct accel_log_entry entries[ACCEL_LOG_RECORDS];
};
ACCEL_ASSERT_SIZE(struct accel_log, 256 + 64 * ACCEL_LOG_RECORDS);

static inline struct accel_log_entry *accel_log_at(struct accel_log *log, uint64_t index)
{
	return &log->entries[index % ACCEL_LOG_RECORDS];
}

/* Claims `count` entries from *index on, unless there is no room. */
static inline bool accel_log_claim(struct accel_log *log, uint32_t count, uint64_t *index)
{
	/* Pairs with the reader's publishing of it. First, so that it is never ahead of head. */
	uint64_t tail = accel_acquire(&log->tail);

	*index = accel_read_once(&log->head);
	while (*index + count - tail <= ACCEL_LOG_RECORDS) {
		if (__atomic_compare_exchange_n(&log->head, index, *index + count, true,
						__ATOMIC_RELAXED, __ATOMIC_RELAXED))
			return true;
	}
	__atomic_fetch_add(&log->dropped, 1, __ATOMIC_RELAXED);
	return false;
}

/* Pairs with the reader's acquire of `count`. */
static inline void accel_log_commit(struct accel_log *log, uint64_t index)
{
	accel_publish(&accel_log_at(log, index)->count, index + 1);
	/* Or each claim would wait for the line of the record before it. */
	accel_prefetch_for_writing(accel_log_at(log, index + 8));
}

#endif
