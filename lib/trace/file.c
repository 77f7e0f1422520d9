/* SPDX-License-Identifier: MIT */
#include "trace/file.h"

#include "core/device.h"
#include "trace/draft.h"
#include "trace/timeline.h"

#include <accel/trace_file.h>
#include <inttypes.h>

/* Of a path in a message, which must have room for the cause too. */
#define MAX_SHOWN 512

struct format {
	const char *ending;
	accel_status (*encode)(const struct timeline *timeline, struct sink *sink);
};

/* XLA moves a plug-in's times to near zero. Nothing does that for a file, so they start there. */
static accel_status encode_from_zero(const struct timeline *timeline, struct sink *sink)
{
	return xspace_encode(timeline, 0, sink);
}

static const struct format *format_of(const char *path)
{
	static const struct format formats[] = {
		{ ".json", json_encode },
		{ ".xplane.pb", encode_from_zero },
		{ NULL },
	};
	size_t length = strlen(path);

	for (const struct format *format = formats; format->ending; format++) {
		size_t size = strlen(format->ending);

		if (length >= size && !strcmp(path + length - size, format->ending))
			return format;
	}
	return NULL;
}

const char *trace_ending(const char *path)
{
	const struct format *format = format_of(path);

	return format ? path + strlen(path) - strlen(format->ending) : NULL;
}

static accel_status fill(struct trace_draft *draft, const struct format *format,
			 accel_profiler *profiler)
{
	struct sink sink = { draft->fd };
	struct recording recording;
	struct timeline timeline;
	accel_status status = recording_of(profiler, &recording);

	if (status)
		return status;
	status = timeline_build(&timeline, &recording) ?: format->encode(&timeline, &sink);
	if (!status && sink_flush(&sink))
		status = fail_errno(sink.error, "after %" PRIu64 " bytes", sink.written);
	timeline_free(&timeline);
	free(sink.bytes.at);
	return status ?: trace_draft_publish(draft);
}

/* Without a profiler, it goes as far as it can and takes that back. */
static accel_status write_trace(accel_profiler *profiler, const char *path)
{
	NO_CANCELLING;
	const struct format *format = format_of(path);
	struct trace_draft draft;
	accel_status status;

	if (format) {
		status = trace_draft_open(&draft, path);
		if (!status && profiler)
			status = fill(&draft, format, profiler);
		trace_draft_close(&draft);
	} else {
		status =
			fail(ACCEL_INVALID_ARGUMENT,
			     "the name must end in .json (for Perfetto) or .xplane.pb (for xprof)");
	}
	if (status)
		return fail(status, "cannot write the trace '%.*s': %s", MAX_SHOWN, path,
			    error_message());
	return ACCEL_OK;
}

accel_status accel_trace_write(accel_profiler *profiler, const char *path)
{
	if (!profiler)
		return fail_null("profiler");
	return path ? write_trace(profiler, path) : fail_null("path");
}

accel_status accel_trace_check_path(const char *path)
{
	return path ? write_trace(NULL, path) : fail_null("path");
}
