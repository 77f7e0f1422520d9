/* SPDX-License-Identifier: MIT */
#include "tvm/function.h"

struct profiler {
	struct handle handle;
	accel_profiler *profiler;
};

static void profiler_release(struct handle *handle)
{
	accel_profiler_destroy(((struct profiler *)handle)->profiler);
}

HANDLE_TYPE(profiler, "accel.Profiler")

static accel_profiler *profiler_of(const struct value *value)
{
	return ((struct profiler *)value->handle)->profiler;
}

FUNCTION(profiler_start, NUMBER("max_events", .optional = true))
{
	accel_profiler_desc desc = { sizeof(desc), .max_events = args[0].number };
	struct profiler *profiler = handle_new(&profiler_type, NULL, result);

	return profiler ? check(accel_profiler_start(&desc, &profiler->profiler)) : -1;
}

/* Gives the count of events that it dropped. */
FUNCTION(profiler_stop, HANDLE("profiler", profiler))
{
	accel_profiler_info info = { sizeof(info) };
	accel_status status = accel_profiler_stop(profiler_of(args))
				      ?: accel_profiler_get_info(profiler_of(args), &info);

	*result = any_number(info.dropped);
	return check(status);
}

static int event_fields(const void *profiler, size_t index, TVMFFIAny *item)
{
	accel_trace_event event = { sizeof(event) };
	char name[1024];

	if (check(accel_profiler_get_event(profiler, index, &event)))
		return -1;
	copy_as_utf8(name, sizeof(name), event.name);

	TVMFFIAny fields[] = {
		any_text(accel_trace_kind_name(event.kind)),
		any_text(name),
		any_number(event.begin_ns),
		any_number(event.end_ns),
		any_number(event.id),
		any_number(event.bytes),
	};

	return result_array(fields, sizeof(fields) / sizeof(fields[0]), item);
}

FUNCTION(profiler_events, HANDLE("profiler", profiler))
{
	accel_profiler_info info = { sizeof(info) };

	if (check(accel_profiler_get_info(profiler_of(args), &info)))
		return -1;
	if (!info.end_ns)
		return raise_status(ACCEL_FAILED_PRECONDITION, "the profiler is still running");
	return result_list(event_fields, profiler_of(args), info.event_count, result);
}

FUNCTION(trace_check_path, TEXT("path"))
{
	return check(accel_trace_check_path(args[0].text));
}

FUNCTION(trace_write, HANDLE("profiler", profiler), TEXT("path"))
{
	return check(accel_trace_write(profiler_of(args), args[1].text));
}

FUNCTION(range_begin)
{
	*result = any_number(accel_range_begin());
	return 0;
}

FUNCTION(range_end, NUMBER("began"), TEXT("name"))
{
	accel_range_end(args[0].number, args[1].text);
	return 0;
}
