/* SPDX-License-Identifier: MIT */
/* Prometheus's text format, version 0.0.4. A new metric is one row of a table. */
#include "core/device.h"
#include "monitor/stats.h"
#include "thunk/excerpt.h"
#include "trace/sink.h"

#include <stddef.h>

/* A name that ends in _total is a counter's, and one with _seconds is of a field in nanoseconds. */
struct metric {
	const char *name;
	const char *help;
	size_t offset; /* of a uint64_t */
};

#define DEVICE(field) offsetof(accel_device_stats, field)
#define QUEUE(field) offsetof(accel_queue_stats, field)

static const struct metric device_metrics[] = {
	{ "faults_total", "Times that the device stopped.", DEVICE(faults) },
	{ "restarts_total", "Times that the device came back.", DEVICE(restarts) },
	{ "lost_bytes", "Bytes of buffers that a fault lost.", DEVICE(lost_bytes) },
	{ "queues", "Queues that exist.", DEVICE(queue_count) },
	{ "commands_total", "Commands that the device started.", DEVICE(executed) },
	{ "failed_commands_total", "Commands that failed, not counting those aborted after one.",
	  DEVICE(failed) },
	{ "busy_seconds_total", "Time with a command under way, summed over queues.",
	  DEVICE(busy_ns) },
	{ "memory_limit_bytes", "The limit on the shared and the device scope.",
	  DEVICE(memory_limit) },
	{ "memory_reserved_bytes", "Arenas for buffers, used or not.", DEVICE(memory_reserved) },
	{ "to_device_bytes_total", "Writes, loads and syncs.", DEVICE(bytes_to_device) },
	{ "to_host_bytes_total", "Reads and syncs.", DEVICE(bytes_to_host) },
	{ NULL },
};

static const struct metric queue_metrics[] = {
	{ "queue_capacity", "Slots in the ring.", QUEUE(capacity) },
	{ "queue_depth", "Slots in use by commands that have not ended.", QUEUE(depth) },
	{ "queue_commands_total", "Commands that the device started.", QUEUE(executed) },
	{ "queue_busy_seconds_total", "Time with a command under way.", QUEUE(busy_ns) },
	{ NULL },
};

struct printer {
	struct sink sink;
	const accel_stats *stats;
	const char *name; /* of the metric whose samples come next */
};

static void put(struct printer *printer, const char *text)
{
	sink_put_text(&printer->sink, text);
}

static void begin_metric(struct printer *printer, const char *name, const char *help)
{
	const char *parts[] = { "# HELP accel_",
				name,
				" ",
				help,
				"\n# TYPE accel_",
				name,
				strstr(name, "_total") ? " counter\n" : " gauge\n" };

	printer->name = name;
	for (size_t i = 0; i < sizeof(parts) / sizeof(parts[0]); i++)
		put(printer, parts[i]);
}

static void put_number_label(struct printer *printer, const char *start, uint64_t value)
{
	put(printer, start);
	put(printer, "=\"");
	sink_put_number(&printer->sink, value, 1);
	put(printer, "\"");
}

/* The format would let control characters through to a terminal. */
static void put_text_label(struct printer *printer, const char *start, const char *value)
{
	char plain[4 * ACCEL_STATS_NAME_SIZE];

	put(printer, start);
	put(printer, "=\"");
	for (const char *at = excerpt_into(plain, sizeof(plain), value, strlen(value)); *at; at++) {
		if (*at == '\\' || *at == '"')
			put(printer, "\\");
		sink_put(&printer->sink, at, 1);
	}
	put(printer, "\"");
}

/* A server's own metrics have no pid, so that their series go on when it is started again. */
static void begin_sample(struct printer *printer, int32_t pid, uint32_t device)
{
	put(printer, "accel_");
	put(printer, printer->name);
	if (!printer->stats->is_self)
		put_number_label(printer, "{pid", (uint64_t)pid);
	put_number_label(printer, printer->stats->is_self ? "{device" : ",device", device);
}

static void end_sample(struct printer *printer, uint64_t value)
{
	bool is_time = strstr(printer->name, "_seconds");

	put(printer, "} ");
	sink_put_number(&printer->sink, is_time ? value / NS_PER_SECOND : value, 1);
	if (is_time) {
		put(printer, ".");
		sink_put_number(&printer->sink, value % NS_PER_SECOND, 9);
	}
	put(printer, "\n");
}

static void put_sample(struct printer *printer, const accel_device_stats *device, uint64_t value)
{
	begin_sample(printer, device->pid, device->device);
	end_sample(printer, value);
}

static uint64_t field(const void *record, const struct metric *metric)
{
	return *(const uint64_t *)((const char *)record + metric->offset);
}

static void put_identities(struct printer *printer)
{
	begin_metric(printer, "device_info", "An open device, and the program that has it.");
	for (size_t i = 0; i < printer->stats->devices.count; i++) {
		const accel_device_stats *device = &printer->stats->devices.at[i];

		begin_sample(printer, device->pid, device->device);
		put_text_label(printer, ",name", device->name);
		put_text_label(printer, ",command", device->command);
		end_sample(printer, 1);
	}
	begin_metric(printer, "responding", "0 if the process did not answer, and has no figures.");
	for (size_t i = 0; i < printer->stats->devices.count; i++) {
		const accel_device_stats *device = &printer->stats->devices.at[i];

		put_sample(printer, device, !device->stale);
	}
}

static void put_up(struct printer *printer, const accel_device_stats *device)
{
	put_sample(printer, device, device->state == ACCEL_HEALTH_UP);
}

static void put_refused(struct printer *printer, const accel_device_stats *device)
{
	put_sample(printer, device, device->refused_thunks);
}

static void put_scopes(struct printer *printer, const accel_device_stats *device)
{
	static const char *const names[SCOPE_COUNT] = {
		[ACCEL_SCOPE_SHARED] = "shared",
		[ACCEL_SCOPE_DEVICE] = "device",
		[ACCEL_SCOPE_SCRATCH] = "scratch",
		[ACCEL_SCOPE_HOST] = "host",
	};

	for (int scope = 0; scope < SCOPE_COUNT; scope++) {
		begin_sample(printer, device->pid, device->device);
		put_text_label(printer, ",scope", names[scope]);
		end_sample(printer, device->in_scope[scope]);
	}
}

static void put_nodes(struct printer *printer, const accel_device_stats *device)
{
	for (uint32_t node = 0; node < ACCEL_MAX_NUMA_NODES; node++) {
		if (!device->on_node[node])
			continue;
		begin_sample(printer, device->pid, device->device);
		put_number_label(printer, ",node", node);
		end_sample(printer, device->on_node[node]);
	}
}

static void put_computed(struct printer *printer, const char *name, const char *help,
			 void (*put_samples)(struct printer *, const accel_device_stats *))
{
	begin_metric(printer, name, help);
	for (size_t i = 0; i < printer->stats->devices.count; i++) {
		const accel_device_stats *device = &printer->stats->devices.at[i];

		if (!device->stale)
			put_samples(printer, device);
	}
}

static void put_device_metric(struct printer *printer, const struct metric *metric)
{
	begin_metric(printer, metric->name, metric->help);
	for (size_t i = 0; i < printer->stats->devices.count; i++) {
		const accel_device_stats *device = &printer->stats->devices.at[i];

		if (!device->stale)
			put_sample(printer, device, field(device, metric));
	}
}

static void put_queue_metric(struct printer *printer, const struct metric *metric)
{
	begin_metric(printer, metric->name, metric->help);
	for (size_t i = 0; i < printer->stats->queues.count; i++) {
		const accel_queue_stats *queue = &printer->stats->queues.at[i];

		if (queue->stale)
			continue;
		begin_sample(printer, queue->pid, queue->device);
		put_number_label(printer, ",queue", queue->queue);
		end_sample(printer, field(queue, metric));
	}
}

static void put_all(struct printer *printer)
{
	put_identities(printer);
	put_computed(printer, "up", "0 while the device restarts or is down.", put_up);
	put_computed(printer, "refused_thunks", "Thunks that are no longer run.", put_refused);
	put_computed(printer, "memory_used_bytes", "Buffers, by scope.", put_scopes);
	put_computed(printer, "memory_resident_bytes",
		     "Memory shared with the device, by NUMA node; an estimate.", put_nodes);
	for (const struct metric *metric = device_metrics; metric->name; metric++)
		put_device_metric(printer, metric);
	for (const struct metric *metric = queue_metrics; metric->name; metric++)
		put_queue_metric(printer, metric);
}

accel_status accel_stats_print_metrics(const accel_stats *stats, char **text, size_t *size)
{
	struct printer printer = { { .fd = -1 }, stats };

	if (size)
		*size = 0;
	if (!text)
		return fail_null("text");
	*text = NULL;
	if (!stats)
		return fail_null("stats");
	put_all(&printer);
	sink_put(&printer.sink, "", 1);
	if (printer.sink.error) {
		free(printer.sink.bytes.at);
		return fail_no_memory();
	}
	*text = printer.sink.bytes.at;
	if (size)
		*size = printer.sink.bytes.count - 1;
	return ACCEL_OK;
}
