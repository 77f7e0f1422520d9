/* SPDX-License-Identifier: MIT */
/*
 * A queue's shared memory: a header, the command ring, the completion ring and cancel marks.
 *
 * Each field has one writer, and the reader checks what it reads. All is little-endian.
 * docs/protocol.md explains the sleep and wake-up rules.
 */
#ifndef ACCEL_RING_H
#define ACCEL_RING_H

#include <accel/types.h>

#define ACCEL_MAX_DEPTH 65536u

/*
 * The host gives each object an id: an index, and above it a generation that is never 0.
 * Each kind of object has its own indices.
 */
#define ACCEL_INDEX_BITS 20
#define ACCEL_INDEX_LIMIT (1u << ACCEL_INDEX_BITS)
#define ACCEL_ID_INDEX(id) ((id) & (ACCEL_INDEX_LIMIT - 1))

enum {
	/*
	 * Runs thunk `object`. Two words for each operand, an arena's id and an offset into it,
	 * then one for each ACCEL_DIM(). Sizes follow from the shapes.
	 */
	ACCEL_OP_CALL = 1,
	/* Only takes its place in the order. */
	ACCEL_OP_NOTHING,
	/*
	 * Words: the source's arena and offset, the destination's, the size. They may overlap.
	 * `object` holds ACCEL_COPY_* hints.
	 */
	ACCEL_OP_COPY,
	/* Words: an arena, an offset, a size, and eight bytes to repeat from that offset on. */
	ACCEL_OP_FILL,
	/* Waits for command words[0] of queue `object`, and is aborted unless that succeeded. */
	ACCEL_OP_WAIT,
	/* Has the host do step `object`, and ends as the host says. */
	ACCEL_OP_HOST,
	/* Runs graph `object`. Words: an arena and an offset for each parameter, then flags. */
	ACCEL_OP_LAUNCH,
};

enum {
	/*
	 * It is part of a transfer too large for the cache, so the destination should bypass that.
	 */
	ACCEL_COPY_STREAMING = 1 << 0,
};

enum {
	/*
	 * Parameters overlap, which the graph's edges do not allow for: keep to the nodes' order.
	 */
	ACCEL_LAUNCH_IN_ORDER = 1 << 0,
};

enum {
	/* Run this command even if an earlier one failed. */
	ACCEL_COMMAND_CLEAR = 1 << 0,
	/*
	 * A hint that the host is submitting without waiting. A device that polls the very slot
	 * being written costs each submit a cache miss, so it does better to fall a little behind.
	 */
	ACCEL_COMMAND_STREAM = 1 << 1,
	/* Record it, and its nodes, in the trace log. */
	ACCEL_COMMAND_TRACE = 1 << 2,
};

#define ACCEL_HEAD_WORDS 6u
#define ACCEL_MORE_WORDS 7u
#define ACCEL_MAX_WORDS (2 * ACCEL_MAX_OPERANDS + ACCEL_MAX_DIMS)

/*
 * Slots are numbered from the queue's first_seq on, and slot n lives at n % depth. A command is
 * a head slot, followed by as many others as its words need. It is known by its last slot's
 * number. The host writes the head's seq last, which announces the command; in the others it is 0.
 */
struct accel_slot {
	uint64_t seq;
	union {
		struct {
			uint64_t header; /* accel_header() */
			uint64_t words[ACCEL_HEAD_WORDS];
		} head;
		uint64_t more[ACCEL_MORE_WORDS];
	};
};
ACCEL_ASSERT_SIZE(struct accel_slot, 64);

static inline uint64_t accel_header(uint8_t op, uint8_t flags, uint16_t words, uint32_t object)
{
	return op | (uint64_t)flags << 8 | (uint64_t)words << 16 | (uint64_t)object << 32;
}

#define ACCEL_HEADER_OP(header) ((uint8_t)(header))
#define ACCEL_HEADER_FLAGS(header) ((uint8_t)((header) >> 8))
#define ACCEL_HEADER_WORDS(header) ((uint16_t)((header) >> 16))
#define ACCEL_HEADER_OBJECT(header) ((uint32_t)((header) >> 32))

static inline uint32_t accel_slots_for(uint32_t words)
{
	return 1 + (words + ACCEL_MORE_WORDS - 1 - ACCEL_HEAD_WORDS) / ACCEL_MORE_WORDS;
}

/*
 * Success needs only `done` to advance, so the completion ring records changes: a failure, after
 * which commands are aborted, or the ACCEL_OK of the ACCEL_COMMAND_CLEAR that ends that. A command
 * writes at most one, so a host that reads them before it reuses slots cannot be overrun.
 */
struct accel_completion {
	uint64_t seq;
	accel_status status;
	uint32_t reserved;
	char message[ACCEL_MESSAGE_SIZE];
};
ACCEL_ASSERT_SIZE(struct accel_completion, 512);

/* The device's ways to wake the host. */
enum {
	ACCEL_LINE_WAITER,  /* the queue's own, for one thread that is blocked on it */
	ACCEL_LINE_POLL,    /* the queue's own, for an event loop; it may have none */
	ACCEL_LINE_SERVICE, /* shared by all queues, for everything else */
	ACCEL_LINE_COUNT,
};

#define ACCEL_NO_CPU UINT32_MAX

/* How many steps of one launch the host can have in hand. Any other command uses the first. */
#define ACCEL_HOST_CHANNELS 8u

struct accel_host_request {
	uint64_t ticket; /* counts the channel's steps; written last */
	uint64_t seq;
	uint32_t step;
	uint8_t reserved[12];
};
ACCEL_ASSERT_SIZE(struct accel_host_request, 32);

/* Other work has been sent to a card behind this, and may be what runs by now. */
#define ACCEL_RUNNING_OR_LATER (UINT64_C(1) << 63)

/* Grouped by who writes them and how often, 128 bytes apart, as CPUs fetch lines in pairs. */
struct accel_ring_header {
	/* The device, at each command. */
	uint64_t done;	      /* every command up to this one has ended */
	uint64_t completions; /* how many it has written; the nth lives at n % depth */
	uint8_t reserved0[112];

	/* The device, when it stops or starts polling. */
	uint32_t nap;	     /* 0 while it needs no doorbell, else a new number for each sleep */
	uint32_t device_cpu; /* the host CPU that it polls or runs a graph on, or ACCEL_NO_CPU */
	uint8_t reserved1[120];

	/* The host, when it waits. */
	uint64_t wake_at[ACCEL_LINE_COUNT]; /* signal once when done reaches this; 0 for never */
	uint32_t host_cpu;
	uint32_t held; /* no first command is taken until this is 0 and the doorbell rings */
	uint8_t reserved2[96];

	/* The device's counters. */
	uint64_t executed;
	uint64_t sleeps;
	/*
	 * Changes as each command or graph node starts: a count, and below it the id of the thunk
	 * that it calls, or 0. Of nodes that run side by side it names one, until that has ended.
	 * ACCEL_RUNNING_OR_LATER is above the count.
	 */
	uint64_t running;
	uint64_t busy; /* see accel_busy_ns(); a restarted device goes on from what it finds */
	uint8_t reserved3[96];

	/* The device asks for one step at a time on a channel, and then raises the service line. */
	struct accel_host_request host_requests[ACCEL_HOST_CHANNELS];

	/* The host answers, with the ticket as seq, written last, and then rings the doorbell. */
	struct accel_completion host_replies[ACCEL_HOST_CHANNELS];
};
ACCEL_ASSERT_SIZE(struct accel_ring_header, 4864);

/*
 * The time that a queue has had a command under way, in one word that changes only when it turns
 * busy or idle. Above this bit it holds that time, or while the bit is set the clock less that
 * time.
 */
#define ACCEL_BUSY_NOW UINT64_C(1)

static inline uint64_t accel_busy_ns(uint64_t word, uint64_t now)
{
	return word & ACCEL_BUSY_NOW ? now - (word >> 1) : word >> 1;
}

/* From idle to busy, or back. */
static inline uint64_t accel_busy_toggle(uint64_t word, uint64_t now)
{
	return (now - (word >> 1)) << 1 | (~word & ACCEL_BUSY_NOW);
}

/* One side's view of that memory. */
struct accel_ring {
	struct accel_ring_header *header;
	struct accel_slot *slots;
	struct accel_completion *completions;
	uint64_t *cancels; /* the host cancels command n by writing n at n % depth */
	uint32_t mask;
};

static inline uint64_t accel_ring_size(uint32_t depth)
{
	return sizeof(struct accel_ring_header) +
	       (uint64_t)depth * (sizeof(struct accel_slot) + sizeof(struct accel_completion) +
				  sizeof(uint64_t));
}

static inline struct accel_ring accel_ring_at(void *memory, uint32_t depth)
{
	struct accel_ring ring;

	ring.header = (struct accel_ring_header *)memory;
	ring.slots = (struct accel_slot *)(ring.header + 1);
	ring.completions = (struct accel_completion *)(ring.slots + depth);
	ring.cancels = (uint64_t *)(ring.completions + depth);
	ring.mask = depth - 1;
	return ring;
}

/* One access that is neither torn nor repeated, and orders nothing. */
#define accel_read_once(p) __atomic_load_n(p, __ATOMIC_RELAXED)
#define accel_write_once(p, value) __atomic_store_n(p, value, __ATOMIC_RELAXED)

/* Reading a published value makes the publisher's earlier writes visible. */
#define accel_publish(p, value) __atomic_store_n(p, value, __ATOMIC_RELEASE)
#define accel_acquire(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)

/*
 * For sleeping without losing a wake-up: when each side announces one value and then checks the
 * other's, at least one sees the other. They publish and acquire too. Announcing is an exchange
 * because a store and a fence do not keep that order under qemu-hexagon, nor does TSan see it.
 */
#define accel_announce(p, value) ((void)__atomic_exchange_n(p, value, __ATOMIC_SEQ_CST))
#define accel_check(p) __atomic_load_n(p, __ATOMIC_SEQ_CST)

static inline bool accel_ring_cancelled(const struct accel_ring *ring, uint64_t seq)
{
	return accel_read_once(&ring->cancels[seq & ring->mask]) == seq;
}

/*
 * The code under which a failure may be reported: one that reads neither as success, nor as "not
 * yet", nor as one of the host's own. The device applies this, and the host again.
 */
static inline accel_status accel_failure_code(accel_status status)
{
	if (status == ACCEL_DEADLINE_EXCEEDED)
		return ACCEL_ABORTED;
	return status > ACCEL_OK && status <= ACCEL_UNAUTHENTICATED ? status : ACCEL_UNKNOWN;
}

static inline void accel_prefetch_for_writing(const void *address)
{
#ifdef __x86_64__
	/* The builtin would fetch it shared unless the whole file were built for newer CPUs. */
	__asm__ volatile("prefetchw %0" : : "m"(*(const char *)address));
#else
	__builtin_prefetch(address, 1);
#endif
}

/* The body of a polling loop. */
static inline void accel_relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
	__builtin_ia32_pause();
#elif defined(__aarch64__)
	__asm__ volatile("isb");
#endif
}

#endif
