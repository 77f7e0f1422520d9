/* SPDX-License-Identifier: MIT */
#include "scarcity/session.h"

#include "faults/system.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Above what a write copies at once, so that it needs staging where memory is discrete. */
#define LARGE (128 << 10)

enum {
	COUNT,
	WEIGHT,
	PRIVATE,
	BUFFER_COUNT,
};

struct objects {
	struct session *session;
	accel_device *device;
	accel_queue *queues[2];
	accel_buffer *buffers[BUFFER_COUNT];
	accel_module *module;
	accel_thunk *thunks[2];
	accel_graph *graph;
	accel_event *event;
	atomic_int host_calls;
	char sent[LARGE];
	char received[LARGE];
};

#define complain(o, ...) \
	snprintf((o)->session->complaint, sizeof((o)->session->complaint), __VA_ARGS__)

/* The steps. After an error each is taken again, so it makes only what is missing. */

static accel_status open_device(struct objects *o)
{
	return accel_device_open(o->session->name, NULL, &o->device);
}

static accel_status create_queues(struct objects *o)
{
	accel_queue_desc desc = { sizeof(desc), .depth = 16, .flags = ACCEL_QUEUE_POLLABLE };
	accel_status status = ACCEL_OK;

	for (int i = 0; !status && i < 2; i++) {
		if (!o->queues[i])
			status = accel_queue_create(o->device, i ? &desc : NULL, &o->queues[i]);
	}
	return status;
}

static accel_status create_buffers(struct objects *o)
{
	static const accel_buffer_desc descs[BUFFER_COUNT] = {
		[COUNT] = { sizeof(*descs), 16 },
		[WEIGHT] = { sizeof(*descs), 8, .flags = ACCEL_BUFFER_READ_ONLY },
		[PRIVATE] = { sizeof(*descs), LARGE, .scope = ACCEL_SCOPE_DEVICE },
	};
	accel_status status = ACCEL_OK;

	for (int i = 0; !status && i < BUFFER_COUNT; i++) {
		if (!o->buffers[i])
			status = accel_buffer_create(o->device, &descs[i], &o->buffers[i]);
	}
	if (!status)
		VALUES(o->buffers[WEIGHT])[0] = 5;
	return status;
}

static accel_status load_module(struct objects *o)
{
	return accel_module_load(o->device, MODULE_PATH("probe"), &o->module);
}

static accel_status create_thunks(struct objects *o)
{
	static const accel_shape scalar = { ACCEL_S64 };
	accel_thunk_desc desc = { sizeof(desc), o->module, "sum", &scalar, 1, .result_count = 1 };
	accel_status status = ACCEL_OK;

	if (!o->thunks[0])
		status = accel_thunk_create(o->device, &desc, &o->thunks[0]);
	desc.target = "counter";
	desc.config = "{a = array<i64: 1, 2>, b = {c = \"text\"}}";
	return status ?: accel_thunk_create(o->device, &desc, &o->thunks[1]);
}

static accel_status on_host(void *context, void *const *data, char *message)
{
	((struct objects *)context)->host_calls++;
	return ACCEL_OK;
}

/* Adds the weight to each of the two counts, beside a call on the host. */
static accel_status record_graph(struct objects *o)
{
	accel_host_call call = { sizeof(call), on_host, o };
	accel_buffer *parameter;
	accel_status status;

	accel_graph_destroy(o->graph);
	status = accel_graph_create(o->device, &o->graph)
			 ?: accel_graph_add_parameter(o->graph, 16, &parameter);
	for (uint64_t at = 0; !status && at < 16; at += 8) {
		accel_slice slices[] = { WHOLE(o->buffers[WEIGHT]), { parameter, at, 8 } };

		status = accel_graph_add_call(o->graph, o->thunks[0],
					      ACCEL_DESC(accel_bindings, slices, 2));
	}
	return status ?: accel_graph_add_host_call(o->graph, &call) ?: accel_graph_finish(o->graph);
}

static accel_status submit_all(struct objects *o)
{
	accel_queue *queue = o->queues[0];
	accel_slice count = WHOLE(o->buffers[COUNT]);
	accel_slice private = WHOLE(o->buffers[PRIVATE]);
	accel_buffer *operands[] = { o->buffers[WEIGHT], o->buffers[COUNT] };
	accel_status status = accel_submit_wait(queue, accel_event_fence(o->event), NULL);

	if (!status)
		status = accel_submit_fill(queue, count, "", 1, NULL);
	if (!status)
		status = accel_submit(queue, o->thunks[0], operands, 2, NULL);
	if (!status)
		status = accel_submit_graph(queue, o->graph, &count, 1, NULL);
	if (!status)
		status = accel_submit_write(queue, private, o->sent, NULL);
	if (!status)
		status = accel_submit_wait(o->queues[1], accel_queue_fence(queue), NULL);
	return status ?: accel_submit_read(o->queues[1], o->received, private, NULL);
}

static accel_status work(struct objects *o)
{
	const int64_t *counts = VALUES(o->buffers[COUNT]);
	accel_status status = accel_event_create(o->device, &o->event);
	accel_status ended;

	if (status)
		return status;
	o->host_calls = 0;
	memset(o->sent, 1 + o->sent[0], LARGE);
	accel_queue_clear(o->queues[0]);
	accel_queue_clear(o->queues[1]);
	status = submit_all(o);
	accel_event_signal(o->event, ACCEL_OK, NULL);
	/* A wait that fails has not ended the work, so it is made again. */
	for (int i = 0; i < 2; i++) {
		ended = accel_wait_all((accel_fence[]){ accel_queue_fence(o->queues[0]),
							accel_queue_fence(o->queues[1]) },
				       2, PATIENCE);
		status = status ?: ended;
	}
	accel_event_destroy(o->event);
	if (!status && (counts[0] != 10 || counts[1] != 5 || o->host_calls != 1 ||
			memcmp(o->sent, o->received, LARGE) != 0))
		complain(o, "the work succeeded, but its results are wrong");
	return status;
}

static accel_status restart(struct objects *o)
{
	o->session->cue->armed = true;
	return accel_device_restart(o->device);
}

/* The last is the device's loader, which gives its reason on standard error. */
static bool is_clear(const char *message)
{
	static const char *const causes[] = { "memory", "Resource temporarily", "status 8",
					      "exited with status 127" };

	for (size_t i = 0; i < ARRAY_SIZE(causes); i++) {
		if (strstr(strrchr(message, ':') ?: message, causes[i]))
			return true;
	}
	return false;
}

static void judge_error(struct objects *o, accel_status status, const char *message)
{
	if (o->session->errors++)
		complain(o, "a second error: %s", message);
	else if (status == ACCEL_DEADLINE_EXCEEDED)
		complain(o, "a hang: %s", message);
	else if (!is_clear(message))
		complain(o, "%s, with the message '%s'", accel_status_name(status), message);
}

static void take(struct objects *o, accel_status (*step)(struct objects *o))
{
	accel_status status;

	while (!*o->session->complaint && (status = step(o)))
		judge_error(o, status, accel_error_message());
}

/* Not that of its own program, which it has if the library took the file to have been replaced. */
static size_t count_device_fds(pid_t pid)
{
	size_t count = 0;

	for (int fd = 0; fd < 64; fd++) {
		char target[PATH_MAX] = "";
		char path[64];

		snprintf(path, sizeof(path), "/proc/%d/fd/%d", pid, fd);
		count += readlink(path, target, sizeof(target) - 1) > 0 &&
			 !strstr(target, "/accel-soft");
	}
	return count;
}

static void inspect(struct objects *o)
{
	accel_device_info info = { sizeof(info) };
	accel_health health = { sizeof(health) };

	o->session->cue->armed = false;
	accel_device_get_info(o->device, &info);
	accel_device_get_health(o->device, &health);
	o->session->device_fds = count_device_fds(info.pid);
	/* A restart could otherwise hide a crash. */
	if (!health.restarts != (o->session->focus == WHOLE_LIFE) || strstr(health.cause, " SIG"))
		complain(o, "%d restarts, after '%s'", (int)health.restarts, health.cause);
	o->session->cue->armed = o->session->focus != RESTART;
}

static void release(struct objects *o)
{
	accel_graph_destroy(o->graph);
	for (int i = 0; i < 2; i++) {
		accel_thunk_destroy(o->thunks[i]);
		accel_queue_destroy(o->queues[i]);
	}
	accel_module_destroy(o->module);
	for (int i = 0; i < BUFFER_COUNT; i++)
		accel_buffer_destroy(o->buffers[i]);
	accel_device_close(o->device);
}

void *session_run(void *session)
{
	static struct objects objects;
	struct objects *o = memset(&objects, 0, sizeof(objects));

	o->session = session;
	o->session->cue->armed = o->session->focus == WHOLE_LIFE;
	take(o, open_device);
	take(o, create_queues);
	take(o, create_buffers);
	take(o, load_module);
	take(o, create_thunks);
	take(o, record_graph);
	take(o, work);
	if (o->session->focus != WHOLE_LIFE) {
		take(o, restart);
		o->session->cue->armed = o->session->focus == RESTART_ONWARD;
		take(o, work);
	}
	if (!*o->session->complaint)
		inspect(o);
	release(o);
	o->session->cue->armed = false;
	return NULL;
}
