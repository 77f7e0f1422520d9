/* SPDX-License-Identifier: MIT */
/* A queue. queue.c has its life, ring.c every access to its shared memory, and wait.c the waits. */
#ifndef CORE_QUEUE_H
#define CORE_QUEUE_H

#include "core/device.h"
#include "core/history.h"
#include "profiler/record.h"

#include <accel/queue.h>

/* The host's end of one of the channels on which the device asks for steps: see step.c. */
struct errand {
	struct task task;
	accel_queue *queue;
	struct step *step; /* while the task is waiting or running */
	uint64_t ticket;   /* of the latest request that was taken up */
	uint32_t number;
};

struct command {
	uint8_t op;
	uint32_t object;
	const uint64_t *words;
	uint32_t word_count;
	const struct step *step;     /* NULL if it has none, or was read back from a ring */
	const struct object *target; /* the thunk or graph that it runs, or NULL */
	uint64_t seq;		     /* if it was read back */
};

/* Submitters and waiters are often different threads, so each side has its own lock and lines. */
struct accel_queue {
	struct object object;
	struct accel_ring ring;
	struct arena *arena;
	uint64_t bit; /* in a struct usage */
	uint64_t submit_timeout_ns;
	uint32_t number; /* in a trace */
	bool nonblocking;
	bool is_event; /* it has no twin: see event.c */
	bool is_lane;  /* it serves steps, even in closing, but none across a fault: see lane.c */
	int doorbell;
	int waiter_line;
	int poll_line;

	struct {
		_Alignas(128) pthread_mutex_t lock;
		_Atomic uint64_t seq; /* of the latest command */
		uint64_t limit;	      /* the last slot that the fast path may fill */
		uint32_t rung_nap;    /* the device's sleep that has had its doorbell */
		uint8_t next_flags;
		bool destroyed;
		bool diverted;	    /* submits go by way of the device's lock: see room.c */
		atomic_bool doomed; /* it is a lane, and its transfer has met a fault */
		uint64_t polled;    /* what poll_line is armed for */
		_Atomic uint64_t doorbells;
		struct ranges lost;  /* all of device->lost, unless it is diverted; perhaps more */
		uint64_t refresh_at; /* the seq at which that is copied again */
	} submit;

	struct {
		_Alignas(128) pthread_mutex_t lock;
		_Atomic uint64_t ended;
		_Atomic uint64_t last_failed; /* all that ended after this succeeded */
		uint64_t completions;	      /* read so far */
		bool corrupt;
		uint64_t on_host; /* the command whose host call is running; or 0 */
		/* Under the device's lock too: what `ended` becomes after that call; or 0. */
		uint64_t withheld;
		struct history history;
	} progress;

	struct {
		_Atomic uint32_t spin_ns; /* how long to spin next time */
		_Atomic uint32_t spin_limit;
		atomic_bool line_taken; /* by a thread that sleeps on waiter_line */
		_Atomic uint64_t sleeps;
		_Atomic uint64_t drained; /* the latest fence whose failure a drain has returned */
	} wait;

	/* Holds small writes, which are copied when they are submitted: see bounce.c. */
	struct {
		atomic_bool taken; /* by a submitter; guards the rest */
		struct block *block;
		uint64_t filled;
		uint64_t seq;  /* of the latest of them, if nothing else came between; or 0 */
		uintptr_t low; /* they write none of the host's memory outside [low, high) */
		uintptr_t high;
	} bounce;

	/* The owner's, and one for each thread that is blocked on it or runs its tasks. */
	atomic_size_t holds;

	/* Under the device's lock. */
	struct list watches; /* by seq */
	struct list steps;
	struct list freed; /* buffers that accel_queue_alloc() may take the memory of */
	struct errand errands[ACCEL_HOST_CHANNELS];
	uint32_t pins; /* errands whose functions are running */
	struct strand strand;
	struct usage usage;
	struct sighting sighting;
	uint64_t executed_before; /* the device's latest fault */
	uint64_t sleeps_before;
	uint64_t busy_ns; /* as it was last reported */
};

static inline uint64_t queue_submitted(const accel_queue *queue)
{
	return atomic_load_explicit(&queue->submit.seq, memory_order_relaxed);
}

/* A hint, for spinning on. The device may have written anything there. */
static inline uint64_t queue_peek(const accel_queue *queue)
{
	return accel_read_once(&queue->ring.header->done);
}

static inline struct line queue_line(const accel_queue *queue, int event)
{
	return (struct line){ ACCEL_ID_INDEX(queue->object.id), event };
}

static inline void queue_ring(const accel_queue *queue)
{
	struct transport *transport = queue->object.device->transport;

	transport->ops->ring(transport, queue_line(queue, queue->doorbell));
}

/* What a trace says of a fence. Take it while the queue is sure to last. */
static inline struct span fence_span(uint8_t kind, accel_fence fence)
{
	return (struct span){ kind, .device = fence.queue->object.device->number,
			      .queue = fence.queue->number, .seq = fence.seq };
}

/* Submits one command, whole or not at all. fence may be NULL. */
accel_status queue_push(accel_queue *queue, uint8_t op, uint32_t object, const uint64_t *words,
			uint32_t count, accel_fence *fence);

/* The same for one that runs a thunk or a graph. */
accel_status queue_push_run(accel_queue *queue, uint8_t op, const struct object *target,
			    const uint64_t *words, uint32_t count, accel_fence *fence);

/* The same for one that has a step. */
accel_status queue_push_step(accel_queue *queue, const struct command *command, accel_fence *fence);

/* Called and returns with the submit lock held, but does not hold it while it waits. */
accel_status queue_admit(accel_queue *queue, const struct command *command, struct sleep *sleep);

/* Under the device's lock: has the next submit take that lock too. */
void queue_divert(accel_queue *queue);

void queue_mark_cancelled(accel_queue *queue, uint64_t seq);

/* Reads what the device has reported, and returns the seq up to which all has ended. */
uint64_t queue_progress(accel_queue *queue);

/* The status of a command that has ended, and any failure's message[ERROR_SIZE]. */
accel_status queue_judge(accel_queue *queue, uint64_t seq, char *message);

/* Asks the device to raise a line at seq, or for 0 not to. True if it has got there already. */
bool queue_arm(accel_queue *queue, uint32_t line, uint64_t seq);

/* Says where this thread runs. False if spinning there would only keep the device from running. */
bool queue_worth_spinning(accel_queue *queue);

/* For a thread of the library's that is about to compute: moves it off the device's CPU. */
void queue_make_way(accel_queue *queue);

/*
 * These three are called under the device's lock. The device has stopped, and the queue is
 * diverted: what is unfinished ends with this status, and the rings are made fresh and held.
 */
void queue_abandon(accel_queue *queue, accel_status status, const char *cause);

/* The host call that was running at that time has returned, so that work can end now. */
void queue_end_withheld(accel_queue *queue);

/* Ends the hold, unless the device or such a call is not ready for that. */
void queue_let_start(accel_queue *queue);

/* Waits for a command to end, with a hold on the queue. Fails as sleep_on_line() does. */
accel_status queue_await(accel_queue *queue, uint64_t seq, struct sleep *sleep);

/* A queue with its locks and lists, and nothing else. */
accel_queue *queue_new(void);
void queue_free(struct object *object);

static inline void queue_hold(accel_queue *queue)
{
	atomic_fetch_add_explicit(&queue->holds, 1, memory_order_relaxed);
}

/* Under the device's lock. */
void queues_for_each(accel_device *device, void (*fn)(accel_queue *queue));

/* accel_queue_destroy() for a queue that nobody submits to. */
void queue_destroy_locked(accel_queue *queue);

void queue_drop(accel_queue *queue);
void queue_drop_locked(accel_queue *queue);

/* Ends an event's one command, under the device's lock. False if it has ended already. */
bool event_end(accel_queue *queue, accel_status status, const char *message);

/* What every submission starts with: clears the caller's fence, and fails unless it takes work. */
static inline accel_status queue_check(const accel_queue *queue, accel_fence *fence)
{
	fence_clear(fence);
	if (!queue || queue->is_event)
		return fail(ACCEL_INVALID_ARGUMENT, "the queue is %s",
			    queue ? "an event's" : "NULL");
	return device_check(queue->object.device);
}

/* Fails unless the fence names something that was submitted, in this process. */
static inline accel_status fence_check(accel_fence fence)
{
	if (!fence.queue)
		return fail(ACCEL_INVALID_ARGUMENT, "the fence is empty: its queue is NULL");
	if (device_inherited(fence.queue->object.device))
		return device_refuse(fence.queue->object.device) ?: ACCEL_UNKNOWN;
	if (fence.seq > queue_submitted(fence.queue))
		return fail(ACCEL_INVALID_ARGUMENT, "fence %llu has not been submitted",
			    (unsigned long long)fence.seq);
	return ACCEL_OK;
}

/* The status of a fence that has ended, with this thread's message set. */
static inline accel_status fence_status(accel_fence fence)
{
	char message[ERROR_SIZE];
	accel_status status = queue_judge(fence.queue, fence.seq, message);

	return status ? fail(status, "%s", message) : ACCEL_OK;
}

#endif
