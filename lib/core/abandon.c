/* SPDX-License-Identifier: MIT */
/* A queue across a fault. Its rings keep their memory, since threads read that without a lock. */
#include "core/queue.h"

/* Nothing that the device could have written is left, but for the host's wake_at. */
static void refresh_rings(accel_queue *queue, uint64_t last)
{
	struct accel_ring_header *header = queue->ring.header;

	queue->executed_before += accel_read_once(&header->executed);
	queue->sleeps_before += accel_read_once(&header->sleeps);
	accel_write_once(&header->done, last);
	accel_write_once(&header->completions, 0);
	accel_write_once(&header->nap, 0);
	accel_write_once(&header->device_cpu, ACCEL_NO_CPU);
	accel_write_once(&header->held, 1);
	accel_write_once(&header->executed, 0);
	accel_write_once(&header->sleeps, 0);
	accel_write_once(&header->running, 0);
	accel_write_once(&header->busy, tally_busy_ns(queue) << 1);
	for (size_t i = 0; i < ACCEL_HOST_CHANNELS; i++) {
		accel_write_once(&header->host_requests[i].ticket, 0);
		accel_write_once(&header->host_replies[i].seq, 0);
		queue->errands[i].ticket = 0;
	}
	for (size_t i = 0; i <= queue->ring.mask; i++) {
		/* Functions that are running had better give up. */
		bool running = i == (queue->progress.on_host & queue->ring.mask);

		accel_write_once(&queue->ring.slots[i].seq, 0);
		accel_write_once(&queue->ring.cancels[i], running ? queue->progress.on_host : 0);
	}
	queue->submit.rung_nap = 0;
	queue->progress.completions = 0;
	queue->progress.corrupt = false;
}

static void wake_waiters(accel_queue *queue)
{
	struct transport *transport = queue->object.device->transport;

	transport->ops->wake(transport, queue_line(queue, queue->waiter_line));
	if (queue->poll_line >= 0)
		event_raise(queue->poll_line);
}

void queue_abandon(accel_queue *queue, accel_status status, const char *cause)
{
	struct accel_request *create = &queue->object.create.message.request;
	struct history *history = &queue->progress.history;
	uint64_t last = queue_submitted(queue);
	uint64_t ended;
	bool failing;

	queue_progress(queue);
	pthread_mutex_lock(&queue->submit.lock);
	pthread_mutex_lock(&queue->progress.lock);
	ended = queue->progress.withheld ?: queue->progress.ended;
	if (ended < last)
		history_fail(history, ended + 1, last, status, cause);
	queue->progress.last_failed = history_last_failed(history);
	failing = history_last_failed(history) == STILL_FAILING;
	queue->submit.doomed = queue->is_lane;
	refresh_rings(queue, last);
	if (queue->progress.on_host)
		queue->progress.withheld = last;
	else
		queue->progress.ended = last;
	pthread_mutex_unlock(&queue->progress.lock);
	pthread_mutex_unlock(&queue->submit.lock);

	create->queue.first_seq = last + 1;
	create->queue.flags = failing ? ACCEL_QUEUE_FAILING : 0;
	queue->sighting.timed = false;
	wake_waiters(queue);
}

void queue_end_withheld(accel_queue *queue)
{
	pthread_mutex_lock(&queue->progress.lock);
	queue->progress.ended = queue->progress.withheld;
	queue->progress.withheld = 0;
	pthread_mutex_unlock(&queue->progress.lock);
	wake_waiters(queue);
	queue_let_start(queue);
}

void queue_let_start(accel_queue *queue)
{
	if (queue->progress.withheld || queue->object.device->recovery.state != ACCEL_HEALTH_UP)
		return;
	/* Pairs with the device's acquire. */
	accel_publish(&queue->ring.header->held, 0);
	queue_ring(queue);
}
