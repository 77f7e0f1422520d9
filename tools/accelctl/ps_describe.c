/* SPDX-License-Identifier: MIT */
#include "ps.h"

#include <pwd.h>

static void pass_on(void *context, uint32_t level, const char *line)
{
	print_message("warning: %s", line);
}

int ps_take(const struct options *options, accel_stats **stats)
{
	accel_log_set(ACCEL_LOG_WARNING, pass_on, NULL);
	return accel_stats_take(options->pid ?: ACCEL_STATS_ALL, stats) ? print_library_error() : 0;
}

/* JSON integers are signed. */
static json_int_t clamp(uint64_t value)
{
	return value > INT64_MAX ? INT64_MAX : (json_int_t)value;
}

static json_t *unless_zero(uint64_t value)
{
	return value ? json_integer(clamp(value)) : json_null();
}

static json_int_t number(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static const json_t *find_device(const json_t *report, const accel_device_stats *device)
{
	json_t *other;
	size_t i;

	json_array_foreach(json_object_get(report, "devices"), i, other) {
		if (number(other, "pid") == device->pid &&
		    number(other, "device") == device->device)
			return other;
	}
	return NULL;
}

static const json_t *find_queue(const json_t *device, const accel_queue_stats *queue)
{
	json_t *other;
	size_t i;

	json_array_foreach(json_object_get(device, "queues"), i, other) {
		if (number(other, "queue") == queue->queue)
			return other;
	}
	return NULL;
}

/* The time between two fresh reports of a device, or 0. */
static double elapsed_ns(const accel_device_stats *device, const json_t *before)
{
	if (!before || device->stale || json_is_true(json_object_get(before, "stale")) ||
	    clamp(device->taken_ns) <= number(before, "taken_ns"))
		return 0;
	return (double)(clamp(device->taken_ns) - number(before, "taken_ns"));
}

/* A counter's growth for each unit of time. A queue that `before` lacks has started from 0. */
static json_t *growth(uint64_t value, const json_t *before, const char *key, double time)
{
	if (!time || clamp(value) < number(before, key))
		return json_null();
	return json_real((double)(clamp(value) - number(before, key)) / time);
}

static json_t *describe_queue(const accel_queue_stats *queue, const json_t *before, double ns)
{
	/* clang-format off */
	return json_pack("{s:I, s:I, s:I, s:I, s:I, s:o, s:o, s:o}",
			 "queue", clamp(queue->queue),
			 "capacity", clamp(queue->capacity),
			 "depth", clamp(queue->depth),
			 "executed", clamp(queue->executed),
			 "busy_ns", clamp(queue->busy_ns),
			 "rate", growth(queue->executed, before, "executed", ns / 1e9),
			 "busy", growth(queue->busy_ns, before, "busy_ns", ns),
			 "running", *queue->running ? json_text(queue->running) : json_null());
	/* clang-format on */
}

/* Those of the device come next in the list, from *index on. */
static json_t *describe_queues(const accel_stats *stats, size_t *index,
			       const accel_device_stats *device, const json_t *before)
{
	accel_queue_stats queue = { .struct_size = sizeof(queue) };
	json_t *queues = json_array();

	for (; !accel_stats_get_queue(stats, *index, &queue); ++*index) {
		if (queue.pid != device->pid || queue.device != device->device)
			break;
		json_append(&queues, describe_queue(&queue, find_queue(before, &queue),
						    elapsed_ns(device, before)));
	}
	return queues;
}

static json_t *describe_memory(const accel_device_stats *device)
{
	json_t *nodes = json_array();

	for (int node = 0; node < ACCEL_MAX_NUMA_NODES; node++) {
		if (device->on_node[node])
			json_append(&nodes, json_pack("{s:i, s:I}", "node", node, "size",
						      clamp(device->on_node[node])));
	}
	/* clang-format off */
	return json_pack("{s:I, s:I, s:{s:I, s:I, s:I, s:I}, s:o, s:I, s:I, s:I}",
			 "limit", clamp(device->memory_limit),
			 "reserved", clamp(device->memory_reserved),
			 "scopes",
				"shared", clamp(device->in_scope[ACCEL_SCOPE_SHARED]),
				"device", clamp(device->in_scope[ACCEL_SCOPE_DEVICE]),
				"scratch", clamp(device->in_scope[ACCEL_SCOPE_SCRATCH]),
				"host", clamp(device->in_scope[ACCEL_SCOPE_HOST]),
			 "nodes", nodes,
			 "lost", clamp(device->lost_bytes),
			 "to_device", clamp(device->bytes_to_device),
			 "to_host", clamp(device->bytes_to_host));
	/* clang-format on */
}

static json_t *describe_errors(const accel_device_stats *device)
{
	json_t *errors = json_array();

	for (size_t i = 0; i < device->error_count; i++) {
		const accel_stats_error *error = &device->errors[i];

		/* clang-format off */
		json_append(&errors, json_pack("{s:I, s:o, s:s, s:o}",
			"realtime_ns", clamp(error->realtime_ns),
			"queue", unless_zero(error->queue),
			"status", accel_status_name(error->status),
			"message", json_text(error->message)));
		/* clang-format on */
	}
	return errors;
}

static const char *state_name(uint32_t state)
{
	static const char *const names[] = {
		[ACCEL_HEALTH_UP] = "up",
		[ACCEL_HEALTH_RESTARTING] = "restarting",
		[ACCEL_HEALTH_DOWN] = "down",
	};

	return state <= ACCEL_HEALTH_DOWN ? names[state] : "unknown";
}

static json_t *describe_device(const accel_device_stats *device, json_t *queues,
			       const json_t *before)
{
	const struct passwd *user = getpwuid(device->uid);
	double ns = elapsed_ns(device, before);

	/* clang-format off */
	return json_pack("{s:i, s:I, s:o, s:o, s:I, s:o, s:o, s:b, s:I, s:s, s:I, s:I, s:I,"
			 " s:I, s:I, s:I, s:I, s:I, s:o, s:o, s:o, s:o, s:o}",
			 "pid", device->pid,
			 "uid", clamp(device->uid),
			 "user", user ? json_text(user->pw_name) : json_sprintf("%u", device->uid),
			 "command", json_text(device->command),
			 "device", clamp(device->device),
			 "name", json_text(device->name),
			 "device_pid", unless_zero((uint64_t)device->device_pid),
			 "stale", device->stale,
			 "taken_ns", clamp(device->taken_ns),
			 "state", state_name(device->state),
			 "faults", clamp(device->faults),
			 "restarts", clamp(device->restarts),
			 "refused_thunks", clamp(device->refused_thunks),
			 "queue_count", clamp(device->queue_count),
			 "depth", clamp(device->depth),
			 "executed", clamp(device->executed),
			 "failed", clamp(device->failed),
			 "busy_ns", clamp(device->busy_ns),
			 "rate", growth(device->executed, before, "executed", ns / 1e9),
			 "busy", growth(device->busy_ns, before, "busy_ns", ns),
			 "memory", describe_memory(device),
			 "queues", queues,
			 "errors", describe_errors(device));
	/* clang-format on */
}

json_t *ps_describe(const accel_stats *stats, const json_t *before)
{
	accel_device_stats device = { .struct_size = sizeof(device) };
	json_t *devices = json_array();
	size_t next_queue = 0;

	for (size_t i = 0; !accel_stats_get_device(stats, i, &device); i++) {
		const json_t *earlier = find_device(before, &device);
		json_t *queues = describe_queues(stats, &next_queue, &device, earlier);

		json_append(&devices, describe_device(&device, queues, earlier));
	}
	return json_pack("{s:o}", "devices", devices);
}
