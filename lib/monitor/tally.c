/* SPDX-License-Identifier: MIT */
#include "monitor/tally.h"

#include "core/queue.h"
#include "core/text.h"

void tally_init(struct tally *tally)
{
	list_init(&tally->link);
	tally->opened_ns = now_ns();
	pthread_mutex_init(&tally->lock, NULL);
}

void tally_error(struct tally *tally, uint32_t queue, accel_status status, const char *message)
{
	accel_stats_error *error;

	pthread_mutex_lock(&tally->lock);
	tally->failed += queue != 0;
	error = &tally->errors[tally->error_count++ % ACCEL_STATS_ERRORS];
	*error = (accel_stats_error){ realtime_ns(), queue, status };
	text_from_device(error->message, message, sizeof(error->message));
	pthread_mutex_unlock(&tally->lock);
}

/* The device dates a change by its latest clock reading, so a figure can run a little ahead. */
uint64_t tally_busy_ns(accel_queue *queue)
{
	uint64_t word = accel_read_once(&queue->ring.header->busy);
	uint64_t now = now_ns();
	uint64_t busy_ns = accel_busy_ns(word, now);

	/* A device that scribbles must not spoil the figure for good. */
	if (busy_ns > queue->busy_ns && busy_ns <= now - queue->object.device->tally.opened_ns)
		queue->busy_ns = busy_ns;
	return queue->busy_ns;
}

uint64_t tally_executed(const accel_queue *queue)
{
	return queue->executed_before + accel_read_once(&queue->ring.header->executed);
}

void tally_retire_queue(accel_queue *queue)
{
	struct tally *tally = &queue->object.device->tally;

	/* Its creation may have failed before it had rings. */
	if (!queue->ring.header)
		return;
	/* Takes in a failure that nobody waited for. */
	queue_progress(queue);
	tally->executed += tally_executed(queue);
	tally->busy_ns += tally_busy_ns(queue);
}
