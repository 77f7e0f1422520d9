/* SPDX-License-Identifier: MIT */
/*
 * XLA goes on to start a profiler that it could not create, and aborts if it cannot get an error's
 * code. So those two calls never fail, and the others take a NULL session for one that is off.
 */
#include "trace/plugin.h"

#include "trace/timeline.h"
#include "transport/error.h"
#include "transport/sleep.h"

#include <xspace.pb-c.h>

struct plugin_error {
	accel_status code;
	const char *message;
	char room[];
};

struct plugin_session {
	bool off;
	bool running;
	accel_profiler *profiler; /* from the start to the first collect */
	struct sink space;
};

static struct plugin_error no_memory = { ACCEL_RESOURCE_EXHAUSTED, "out of host memory" };

static struct plugin_error *error_of(accel_status status)
{
	struct plugin_error *error;
	size_t size;

	if (!status)
		return NULL;
	size = strlen(error_message()) + 1;
	error = malloc(sizeof(*error) + size);
	if (!error)
		return &no_memory;
	error->code = status <= ACCEL_UNAUTHENTICATED ? status : ACCEL_UNKNOWN;
	error->message = memcpy(error->room, error_message(), size);
	return error;
}

static void destroy_error(struct plugin_error_args *args)
{
	if (args->error != &no_memory)
		free(args->error);
}

static void get_message(struct plugin_message_args *args)
{
	args->message = args->head.error ? args->head.error->message : "";
	args->message_size = strlen(args->message);
}

static struct plugin_error *get_code(struct plugin_code_args *args)
{
	args->code = args->head.error ? args->head.error->code : ACCEL_OK;
	return NULL;
}

/* Options that are malformed, or have no version, stand for the defaults. */
static bool turned_off(const char *bytes, size_t size)
{
	Pb__Options *options = bytes ? pb__options__unpack(NULL, size, (const void *)bytes) : NULL;
	bool off = options && options->version && !options->device_tracer_level;

	pb__options__free_unpacked(options, NULL);
	return off;
}

static struct plugin_error *create(struct plugin_create_args *args)
{
	args->session = calloc(1, sizeof(*args->session));
	if (args->session)
		args->session->off = turned_off(args->options, args->options_size);
	return NULL;
}

static void forget(struct plugin_session *session)
{
	accel_profiler_destroy(session->profiler);
	session->profiler = NULL;
	free(session->space.bytes.at);
	session->space = (struct sink){ .fd = -1 };
}

static struct plugin_error *destroy(struct plugin_session_args *args)
{
	if (args->session)
		forget(args->session);
	free(args->session);
	return NULL;
}

static struct plugin_error *start(struct plugin_session_args *args)
{
	struct plugin_session *session = args->session;
	accel_status status;

	if (!session || session->off || session->running)
		return NULL;
	forget(session);
	status = accel_profiler_start(NULL, &session->profiler);
	session->running = !status;
	return error_of(status);
}

static accel_status halt(struct plugin_session *session)
{
	if (!session || !session->running)
		return ACCEL_OK;
	session->running = false;
	return accel_profiler_stop(session->profiler);
}

static struct plugin_error *stop(struct plugin_session_args *args)
{
	return error_of(halt(args->session));
}

/* XLA's own events are on the wall clock. */
static accel_status encode(accel_profiler *profiler, struct sink *space)
{
	struct recording recording;
	struct timeline timeline;
	accel_status status = recording_of(profiler, &recording);

	if (status)
		return status;
	status = timeline_build(&timeline, &recording)
			 ?: xspace_encode(&timeline, recording.info.begin_realtime_ns, space);
	timeline_free(&timeline);
	return !status && space->error ? fail_no_memory() : status;
}

/*
 * XLA calls once, with no buffer, and reads ours. Its header describes a second call with the
 * caller's buffer, and that works too.
 */
static struct plugin_error *collect_data(struct plugin_collect_args *args)
{
	NO_CANCELLING;
	struct plugin_session *session = args->session;

	args->size = 0;
	if (!session)
		return NULL;
	if (session->profiler) {
		accel_status status = halt(session) ?: encode(session->profiler, &session->space);

		if (status) {
			struct plugin_error *error = error_of(status);

			forget(session);
			return error;
		}
		accel_profiler_destroy(session->profiler);
		session->profiler = NULL;
	}
	args->size = session->space.bytes.count;
	if (!args->buffer)
		args->buffer = (uint8_t *)session->space.bytes.at;
	else if (args->size)
		memmove(args->buffer, session->space.bytes.at, args->size);
	return NULL;
}

const struct PLUGIN_Profiler_Api *accel_profiler_plugin_api(void)
{
	static const struct PLUGIN_Profiler_Api api = {
		.struct_size = sizeof(api),
		.error_destroy = destroy_error,
		.error_message = get_message,
		.error_get_code = get_code,
		.create = create,
		.destroy = destroy,
		.start = start,
		.stop = stop,
		.collect_data = collect_data,
	};

	return &api;
}
