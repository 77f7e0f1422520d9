/* SPDX-License-Identifier: MIT */
/* The host's side of a queue's rings: their barriers, and the choice to ring. */
#include "common/cpu.h"
#include "core/queue.h"

#include <sched.h>

/* How far ahead a slot's line is claimed, so that announcing it need not wait for that. */
#define PREFETCH_SLOTS 16

/* This many submits without a wait make a stream. */
#define STREAM_LENGTH 32

static struct accel_slot *slot_at(const accel_queue *queue, uint64_t seq)
{
	return &queue->ring.slots[seq & queue->ring.mask];
}

static void write_slots(accel_queue *queue, uint64_t first, uint64_t header, const uint64_t *words,
			uint32_t count)
{
	struct accel_slot *slot = slot_at(queue, first);
	uint32_t i = 0;

	/* The head comes last, in one go, since the device may be pulling at its line. */
	for (uint64_t seq = first + 1; ACCEL_HEAD_WORDS + i < count; seq++) {
		struct accel_slot *more = slot_at(queue, seq);

		accel_write_once(&more->seq, 0);
		for (uint32_t j = 0; j < ACCEL_MORE_WORDS && ACCEL_HEAD_WORDS + i < count; j++)
			accel_write_once(&more->more[j], words[ACCEL_HEAD_WORDS + i++]);
	}
	accel_write_once(&slot->head.header, header);
	for (i = 0; i < count && i < ACCEL_HEAD_WORDS; i++)
		accel_write_once(&slot->head.words[i], words[i]);
}

/* Returns whether the caller must ring the doorbell, which one submit does for each sleep. */
static bool announce(accel_queue *queue, uint64_t first)
{
	uint32_t nap;

	/* Pairs with the device, which announces nap and then checks the slot. */
	accel_announce(&slot_at(queue, first)->seq, first);
	nap = accel_check(&queue->ring.header->nap);
	if (!nap || nap == queue->submit.rung_nap)
		return false;
	queue->submit.rung_nap = nap;
	return true;
}

/* Under the submit lock, which it drops, and with room. Returns the command's seq. */
static inline uint64_t push_and_unlock(accel_queue *queue, uint64_t header, const uint64_t *words)
{
	uint32_t count = ACCEL_HEADER_WORDS(header);
	uint32_t slots = accel_slots_for(count);
	uint64_t first = queue_submitted(queue) + 1;
	bool must_ring;

	if (first - atomic_load_explicit(&queue->progress.ended, memory_order_relaxed) >
	    STREAM_LENGTH)
		queue->submit.next_flags |= ACCEL_COMMAND_STREAM;
	atomic_store_explicit(&queue->submit.seq, first + slots - 1, memory_order_relaxed);
	write_slots(queue, first, header | accel_header(0, queue->submit.next_flags, 0, 0), words,
		    count);
	must_ring = announce(queue, first);
	queue->submit.next_flags = 0;
	accel_prefetch_for_writing(slot_at(queue, first + PREFETCH_SLOTS));
	pthread_mutex_unlock(&queue->submit.lock);

	if (must_ring) {
		atomic_fetch_add_explicit(&queue->submit.doorbells, 1, memory_order_relaxed);
		queue_ring(queue);
	}
	return first + slots - 1;
}

/* Under the submit lock, which it drops. */
__attribute__((noinline)) static accel_status
push_slowly(accel_queue *queue, uint64_t header, const uint64_t *words, const struct step *step,
	    const struct object *target, uint64_t *seq)
{
	struct command command = { ACCEL_HEADER_OP(header),
				   ACCEL_HEADER_OBJECT(header),
				   words,
				   ACCEL_HEADER_WORDS(header),
				   step,
				   target };
	struct sleep sleep = { 0 };
	accel_status status;

	queue_hold(queue);
	status = queue_admit(queue, &command, &sleep);
	if (status)
		pthread_mutex_unlock(&queue->submit.lock);
	else
		*seq = push_and_unlock(queue, header, words);
	sleep_end(&sleep);
	queue_drop(queue);
	return status;
}

static inline accel_status push(accel_queue *queue, uint64_t header, const uint64_t *words,
				const struct step *step, const struct object *target, uint64_t *seq)
{
	pthread_mutex_lock(&queue->submit.lock);
	if (queue_submitted(queue) + accel_slots_for(ACCEL_HEADER_WORDS(header)) >
	    queue->submit.limit)
		return push_slowly(queue, header, words, step, target, seq);
	*seq = push_and_unlock(queue, header, words);
	return ACCEL_OK;
}

__attribute__((noinline)) static accel_status
push_traced(accel_queue *queue, uint64_t header, const uint64_t *words, const struct step *step,
	    const struct object *target, uint64_t began, uint64_t *seq)
{
	struct span span = fence_span(ACCEL_TRACE_SUBMIT, (accel_fence){ queue });

	span.name = ACCEL_HEADER_OP(header);
	span.status = push(queue, header | accel_header(0, ACCEL_COMMAND_TRACE, 0, 0), words, step,
			   target, &span.seq);
	trace_end(began, span);
	*seq = span.seq;
	return span.status;
}

static inline accel_status submit(accel_queue *queue, uint64_t header, const uint64_t *words,
				  const struct step *step, const struct object *target,
				  accel_fence *fence)
{
	uint64_t began = trace_begin();
	uint64_t seq;
	accel_status status = began ? push_traced(queue, header, words, step, target, began, &seq)
				    : push(queue, header, words, step, target, &seq);

	if (fence && !status)
		*fence = (accel_fence){ queue, seq };
	return status;
}

accel_status queue_push(accel_queue *queue, uint8_t op, uint32_t object, const uint64_t *words,
			uint32_t count, accel_fence *fence)
{
	return submit(queue, accel_header(op, 0, (uint16_t)count, object), words, NULL, NULL,
		      fence);
}

accel_status queue_push_run(accel_queue *queue, uint8_t op, const struct object *target,
			    const uint64_t *words, uint32_t count, accel_fence *fence)
{
	return submit(queue, accel_header(op, 0, (uint16_t)count, target->id), words, NULL, target,
		      fence);
}

accel_status queue_push_step(accel_queue *queue, const struct command *command, accel_fence *fence)
{
	return submit(queue,
		      accel_header(command->op, 0, (uint16_t)command->word_count, command->object),
		      command->words, command->step, command->target, fence);
}

void queue_mark_cancelled(accel_queue *queue, uint64_t seq)
{
	/* Under the lock, so that it cannot erase the mark of a later command in the same slot. */
	pthread_mutex_lock(&queue->submit.lock);
	if (queue_submitted(queue) - seq <= queue->ring.mask)
		accel_announce(&queue->ring.cancels[seq & queue->ring.mask], seq);
	pthread_mutex_unlock(&queue->submit.lock);
	/* It may be parked on that command. */
	queue_ring(queue);
}

static void record_failure(accel_queue *queue, uint64_t seq, accel_status status,
			   const char *message)
{
	history_fail(&queue->progress.history, seq, seq, status, message);
	tally_error(&queue->object.device->tally, queue->number, status, message);
}

/* Takes in the completions of commands up to done. False if they make no sense. */
static bool read_completions(accel_queue *queue, uint64_t done)
{
	/* Pairs with the device's publishing of each completion. */
	uint64_t written = accel_acquire(&queue->ring.header->completions);
	struct history *history = &queue->progress.history;
	uint64_t last = queue->progress.ended;

	if (written == queue->progress.completions)
		return true;
	if (written - queue->progress.completions > queue->ring.mask + 1)
		return false;
	for (; queue->progress.completions < written; queue->progress.completions++) {
		const struct accel_completion *completion =
			&queue->ring.completions[queue->progress.completions & queue->ring.mask];
		uint64_t seq = accel_read_once(&completion->seq);
		accel_status status = accel_read_once(&completion->status);

		if (seq <= last || seq > queue_submitted(queue))
			return false;
		if (seq > done)
			break;
		if (status)
			record_failure(queue, seq, accel_failure_code(status), completion->message);
		else
			history_resume(history, seq);
		last = seq;
	}
	atomic_store_explicit(&queue->progress.last_failed, history_last_failed(history),
			      memory_order_release);
	return true;
}

/* Under the progress lock. Once a device has lied, nothing more that it says is believed. */
static void harvest(accel_queue *queue)
{
	/* Pairs with the device's announcement of done, which publishes the kernels' writes. */
	uint64_t done = accel_acquire(&queue->ring.header->done);
	uint64_t ended = atomic_load_explicit(&queue->progress.ended, memory_order_relaxed);

	if (done == ended || queue->progress.withheld || queue->progress.corrupt)
		return;
	if (done < ended || done > queue_submitted(queue) ||
	    (queue->progress.on_host && done >= queue->progress.on_host) ||
	    !read_completions(queue, done)) {
		queue->progress.corrupt = true;
		device_fault(queue->object.device, "it corrupted a queue's rings");
		return;
	}
	/* Pairs with the loads in queue_progress(), and publishes last_failed to queue_judge(). */
	atomic_store_explicit(&queue->progress.ended, done, memory_order_release);
}

uint64_t queue_progress(accel_queue *queue)
{
	uint64_t ended = atomic_load_explicit(&queue->progress.ended, memory_order_acquire);

	if (queue_peek(queue) == ended)
		return ended;
	pthread_mutex_lock(&queue->progress.lock);
	harvest(queue);
	pthread_mutex_unlock(&queue->progress.lock);
	return atomic_load_explicit(&queue->progress.ended, memory_order_acquire);
}

accel_status queue_judge(accel_queue *queue, uint64_t seq, char *message)
{
	accel_status status;

	if (seq > atomic_load_explicit(&queue->progress.last_failed, memory_order_acquire))
		return ACCEL_OK;
	pthread_mutex_lock(&queue->progress.lock);
	status = history_judge(&queue->progress.history, seq, message);
	pthread_mutex_unlock(&queue->progress.lock);
	return status;
}

bool queue_arm(accel_queue *queue, uint32_t line, uint64_t seq)
{
	/* Pairs with the device, which announces done and then checks wake_at. */
	accel_announce(&queue->ring.header->wake_at[line], seq);
	(void)accel_check(&queue->ring.header->done);
	return seq && queue_progress(queue) >= seq;
}

bool queue_worth_spinning(accel_queue *queue)
{
	struct accel_ring_header *header = queue->ring.header;
	uint32_t cpu = (uint32_t)sched_getcpu();

	if (accel_read_once(&header->host_cpu) != cpu)
		accel_write_once(&header->host_cpu, cpu);
	return accel_read_once(&header->device_cpu) != cpu;
}

void queue_make_way(accel_queue *queue)
{
	if (!queue_worth_spinning(queue) && leave_cpu((uint32_t)sched_getcpu()))
		queue_worth_spinning(queue);
}
