/* SPDX-License-Identifier: MIT */
/* Chrome's trace events, which Perfetto reads. One is on each line. */
#include "trace/describe.h"
#include "transport/error.h"

#include <unistd.h>

/* Above any pid of Linux's. Devices and rows that are not threads get ids from here on. */
#define MADE_UP (UINT64_C(1) << 22)

/* An end of an arrow, or a candidate for one. */
struct anchor {
	uint64_t id;
	const struct span *span;
	const struct row *row;
};

struct json {
	const struct timeline *timeline;
	struct sink *sink;
	uint64_t pid;
	ARRAY_OF(struct anchor) anchors;
};

static void put(struct json *json, const char *text)
{
	sink_put_text(json->sink, text);
}

static void put_number(struct json *json, const char *before, uint64_t number)
{
	put(json, before);
	sink_put_number(json->sink, number, 1);
}

/* In microseconds, and not through a double, which would bring in rounding and the locale. */
static void put_time(struct json *json, const char *before, uint64_t ns)
{
	put_number(json, before, ns / 1000);
	put(json, ".");
	sink_put_number(json->sink, ns % 1000, 3);
}

static void put_string(struct json *json, const char *before, const char *text)
{
	static const char hex[] = "0123456789abcdef";
	const char *plain = text;

	put(json, before);
	put(json, "\"");
	for (; *text; text++) {
		unsigned char c = (unsigned char)*text;

		if (c >= ' ' && c != '"' && c != '\\' && c != 0x7f)
			continue;
		sink_put_utf8(json->sink, plain, (size_t)(text - plain));
		put(json, (char[]){ '\\', 'u', '0', '0', hex[c >> 4], hex[c & 15], '\0' });
		plain = text + 1;
	}
	sink_put_utf8(json->sink, plain, (size_t)(text - plain));
	put(json, "\"");
}

static uint64_t pid_of(const struct json *json, uint32_t group)
{
	return group ? MADE_UP + group : json->pid;
}

static uint64_t row_number(const struct json *json, const struct row *row)
{
	return (uint64_t)(row - json->timeline->rows.at);
}

/* Perfetto takes a tid that equals a pid for that process's main thread, so these lie apart. */
static uint64_t tid_of(const struct json *json, const struct row *row)
{
	const struct span *span = row->spans;

	return span->group || span->level ? 64 * MADE_UP + row_number(json, row) : span->owner;
}

static void begin_event(struct json *json, const char *start, const struct row *row)
{
	put(json, start);
	put_number(json, ",\"pid\":", pid_of(json, row->spans->group));
	put_number(json, ",\"tid\":", tid_of(json, row));
}

static void put_process(struct json *json, uint32_t group)
{
	char title[TITLE_SIZE];

	put_number(json, "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":", pid_of(json, group));
	put_string(json, ",\"args\":{\"name\":", describe_group(group, title));
	put(json, "}}");
}

static void put_thread(struct json *json, const struct row *row)
{
	char title[TITLE_SIZE];

	begin_event(json, ",\n{\"ph\":\"M\",\"name\":\"thread_name\"", row);
	put_string(json, ",\"args\":{\"name\":", describe_row(json->timeline, row, title));
	begin_event(json, "}},\n{\"ph\":\"M\",\"name\":\"thread_sort_index\"", row);
	put_number(json, ",\"args\":{\"sort_index\":", row_number(json, row));
	put(json, "}}");
}

static void put_slice(struct json *json, const struct row *row, const struct span *span,
		      const accel_trace_event *event)
{
	struct detail details[DETAIL_END];
	size_t count = describe_event(event, details);

	begin_event(json, ",\n{\"ph\":\"X\"", row);
	put_time(json, ",\"ts\":", span->begin);
	put_time(json, ",\"dur\":", span->end - span->begin);
	put_string(json, ",\"name\":", event->name);
	put_string(json, ",\"cat\":", accel_trace_kind_name(event->kind));
	for (size_t i = 0; i < count; i++) {
		put_string(json, i ? "," : ",\"args\":{", detail_names[details[i].key]);
		if (details[i].word)
			put_string(json, ":", details[i].word);
		else
			put_number(json, ":", details[i].number);
	}
	put(json, "}}");
}

/* Of the events with one id, the lowest starts the arrow and the next ends it. 0 is for neither. */
static int anchor_rank(uint32_t kind)
{
	switch (kind) {
	case ACCEL_TRACE_SUBMIT:
		return 1;
	case ACCEL_TRACE_GRAPH:
		return 2;
	case ACCEL_TRACE_KERNEL:
	case ACCEL_TRACE_COPY:
	case ACCEL_TRACE_FILL:
	case ACCEL_TRACE_HOST_CALL:
	case ACCEL_TRACE_TRANSFER:
		return 3;
	case ACCEL_TRACE_PARKED:
		return 4;
	default:
		return 0;
	}
}

static accel_status put_row(struct json *json, const struct row *row)
{
	put_thread(json, row);
	for (const struct span *span = row->spans; span < row->spans + row->count; span++) {
		accel_trace_event event = timeline_event(json->timeline, span);

		put_slice(json, row, span, &event);
		if (!event.id || !anchor_rank(event.kind))
			continue;
		if (!array_reserve(&json->anchors, 1))
			return fail_no_memory();
		*array_next(&json->anchors) = (struct anchor){ event.id, span, row };
	}
	return ACCEL_OK;
}

static int compare_anchors(const void *left, const void *right)
{
	const struct anchor *a = left;
	const struct anchor *b = right;

	return order(a->id, b->id)					 ?:
	       anchor_rank(a->span->kind) - anchor_rank(b->span->kind) ?:
	       order(a->span->begin, b->span->begin);
}

static void put_arrow_end(struct json *json, const char *start, const struct anchor *anchor,
			  uint64_t arrow)
{
	begin_event(json, start, anchor->row);
	put_time(json, ",\"ts\":", anchor->span->begin);
	put_number(json, ",\"name\":\"submit\",\"cat\":\"flow\",\"id\":", arrow);
	put(json, "}");
}

/* Arrows are numbered afresh, since a submit's id may be too large for a double. */
static void put_arrows(struct json *json)
{
	const struct anchor *anchors = json->anchors.at;
	uint64_t arrows = 0;

	if (!anchors)
		return;
	qsort(json->anchors.at, json->anchors.count, sizeof(*anchors), compare_anchors);
	for (size_t i = 1; i < json->anchors.count; i++) {
		const struct anchor *from = &anchors[i - 1];
		const struct anchor *to = &anchors[i];

		if (from->id != to->id || from->span->kind != ACCEL_TRACE_SUBMIT ||
		    to->span->kind == ACCEL_TRACE_SUBMIT)
			continue;
		put_arrow_end(json, ",\n{\"ph\":\"s\"", from, ++arrows);
		put_arrow_end(json, ",\n{\"ph\":\"f\",\"bp\":\"e\"", to, arrows);
	}
}

/* A mark across all rows, at the end. */
static void put_dropped(struct json *json, const accel_profiler_info *info)
{
	char title[TITLE_SIZE];

	put_number(json, ",\n{\"ph\":\"i\",\"s\":\"g\",\"pid\":", json->pid);
	put_number(json, ",\"tid\":", json->pid);
	put_time(json, ",\"ts\":", info->end_ns - info->begin_ns);
	put_string(json, ",\"name\":", describe_dropped(info->dropped, title));
	put(json, "}");
}

accel_status json_encode(const struct timeline *timeline, struct sink *sink)
{
	const accel_profiler_info *info = &timeline->recording.info;
	struct json json = { timeline, sink, (uint64_t)info->pid };
	accel_status status = ACCEL_OK;
	uint32_t group = 0;

	put(&json, "{\"traceEvents\":[\n");
	put_process(&json, group);
	for (size_t i = 0; i < timeline->rows.count && !status && !sink->error; i++) {
		const struct row *row = &timeline->rows.at[i];

		if (row->spans->group != group) {
			group = row->spans->group;
			put(&json, ",\n");
			put_process(&json, group);
		}
		status = put_row(&json, row);
	}
	put_arrows(&json);
	free(json.anchors.at);
	if (info->dropped)
		put_dropped(&json, info);
	put_string(&json, "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{",
		   detail_names[DETAIL_DROPPED]);
	put_number(&json, ":", info->dropped);
	put(&json, "}}\n");
	return status;
}
