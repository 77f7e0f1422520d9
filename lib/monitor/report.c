/* SPDX-License-Identifier: MIT */
/* A device's statistics, from what the library and the rings hold anyway. */
#include "monitor/report.h"

#include "core/command.h"
#include "thunk/thunk.h"

#include <stdio.h>
#include <string.h>

#define SET_TEXT(field, text) snprintf(field, sizeof(field), "%.*s", (int)sizeof(field) - 1, text)

/* The header goes on naming a thunk after it has ended. */
static const char *running_on(const accel_queue *queue)
{
	const accel_thunk *thunk = command_running_thunk(queue);
	bool busy = accel_read_once(&queue->ring.header->busy) & ACCEL_BUSY_NOW;

	return thunk && busy ? thunk->target : "";
}

static void add_queue(struct report_writer *writer, accel_queue *queue, accel_device_stats *sums)
{
	uint64_t ended = queue_progress(queue);
	uint64_t submitted = queue_submitted(queue);
	accel_queue_stats stats = {
		.struct_size = sizeof(stats),
		.device = sums->device,
		.queue = queue->number,
		.capacity = queue->ring.mask + 1,
		/* Work goes on between the two readings. */
		.depth = earlier(submitted - earlier(ended, submitted), queue->ring.mask + 1),
		.executed = tally_executed(queue),
		.busy_ns = tally_busy_ns(queue),
	};

	if (stats.depth)
		SET_TEXT(stats.running, running_on(queue));
	sums->queue_count++;
	sums->depth += stats.depth;
	sums->executed += stats.executed;
	sums->busy_ns += stats.busy_ns;
	if (writer->queue_count < REPORT_QUEUES)
		writer->report->queues[writer->queue_count++] = stats;
}

static void add_queues(struct report_writer *writer, accel_device *device, accel_device_stats *sums)
{
	device_lock(device);
	sums->taken_ns = now_ns();
	sums->executed = device->tally.executed;
	sums->busy_ns = device->tally.busy_ns;
	for (uint32_t i = 0; i < device->ids[OBJECT_QUEUE].issued; i++) {
		if (device->queues[i])
			add_queue(writer, device->queues[i], sums);
	}
	memcpy(sums->in_scope, device->pools.used, sizeof(device->pools.used));
	device_unlock(device);
}

static void add_errors(struct tally *tally, accel_device_stats *stats)
{
	pthread_mutex_lock(&tally->lock);
	stats->failed = tally->failed;
	stats->error_count = earlier(tally->error_count, ACCEL_STATS_ERRORS);
	for (uint64_t i = 0; i < stats->error_count; i++)
		stats->errors[i] = tally->errors[(tally->error_count - 1 - i) % ACCEL_STATS_ERRORS];
	pthread_mutex_unlock(&tally->lock);
}

static void add_health(accel_device *device, accel_device_stats *stats)
{
	accel_health health = { .struct_size = sizeof(health) };

	accel_device_get_health(device, &health);
	stats->state = health.state;
	stats->refused_thunks = health.refused_thunks;
	stats->faults = health.faults;
	stats->restarts = health.restarts;
	stats->lost_bytes = health.lost_bytes;
}

static void add_memory(accel_device *device, accel_device_stats *stats)
{
	accel_memory_info memory = { .struct_size = sizeof(memory) };

	accel_device_get_memory(device, &memory);
	stats->memory_limit = memory.limit;
	stats->memory_reserved = memory.reserved;
	stats->bytes_to_device = memory.bytes_to_device;
	stats->bytes_to_host = memory.bytes_to_host;
	report_nodes(device, stats->on_node);
}

void report_device(struct report_writer *writer, accel_device *device)
{
	accel_device_stats stats = { .struct_size = sizeof(stats), .device = device->number };

	if (writer->device_count == REPORT_DEVICES)
		return;
	SET_TEXT(stats.command, program_invocation_short_name);
	SET_TEXT(stats.name, device->name.text);
	stats.device_pid = device->transport->pid;
	add_health(device, &stats);
	add_memory(device, &stats);
	add_queues(writer, device, &stats);
	add_errors(&device->tally, &stats);
	writer->report->devices[writer->device_count++] = stats;
}
