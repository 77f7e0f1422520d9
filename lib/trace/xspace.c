/* SPDX-License-Identifier: MIT */
/*
 * XLA's XSpace, which xprof and JAX read.
 *
 * Messages that follow one another on the wire are read as one. So a plane or a line is written as
 * many messages of one field each, and no tree of all the events is ever built. Its size comes
 * first, and is found by a dry run.
 */
#include "trace/describe.h"
#include "transport/error.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <xspace.pb-c.h>

/* Viewers have room for 200 custom planes. The last takes all the devices that are left. */
#define LAST_PLANE 199

/* What readers of protocol buffers take, less room for the last key and the warning. */
#define MAX_SIZE (INT32_MAX - 2 * TITLE_SIZE)

/* The first bytes of a Space's `planes` and a Plane's `lines`: a number and a wire type. */
#define PLANE_KEY (1 << 3 | 2)
#define LINE_KEY (3 << 3 | 2)

struct name {
	const char *text;
	int64_t id;
};

/* From the dry run. The title is kept, because a thread can end or change its name meanwhile. */
struct line {
	uint64_t size;
	char title[TITLE_SIZE];
};

struct xspace {
	const struct timeline *timeline;
	struct sink *sink;
	uint64_t origin_ns;
	bool dry;
	uint64_t size;	    /* so far */
	struct line *lines; /* one for each row */
	int64_t *name_ids;  /* one for each span, also from the dry run */
	struct sink scratch;
	void *names; /* of this plane's events, for tsearch() */
	int64_t name_count;
};

struct plane {
	int64_t id;
	size_t first; /* its rows */
	size_t end;
};

/* Viewers hide events with these names, or take them for steps and number them. */
static bool reserved(const char *name)
{
	static const char *const names[] = {
		"BatchingSessionRun",
		"MapAndBatchConsume",
		"MapAndBatchProduce",
		"MemoryAllocation",
		"MemoryDeallocation",
		"OrbaxServing::ProcessBatch",
		"ParallelBatchConsume",
		"ParallelBatchProduce",
		"ParallelInterleaveConsume",
		"ParallelInterleaveInitializeInput",
		"ParallelInterleaveInitializedInput",
		"ParallelInterleaveProduce",
		"ParallelMapConsume",
		"ParallelMapProduce",
		"ParseExampleConsume",
		"ParseExampleProduce",
		"PrefetchConsume",
		"PrefetchProduce",
		"ProcessBatch",
		"ThreadpoolListener::Record",
		"ThreadpoolListener::StartRegion",
		"ThreadpoolListener::StopRegion",
		"TraceContext",
	};

	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
		if (!strcmp(name, names[i]))
			return true;
	}
	return false;
}

/* Readers refuse a whole file for one string that is not UTF-8. Valid until the next call. */
static char *as_utf8(struct xspace *x, const char *text, const char *suffix)
{
	x->scratch.bytes.count = 0;
	sink_put_utf8(&x->scratch, text, strlen(text));
	sink_put(&x->scratch, suffix, strlen(suffix) + 1);
	return x->scratch.error ? "" : x->scratch.bytes.at;
}

static void put(struct xspace *x, const ProtobufCMessage *message)
{
	size_t size = protobuf_c_message_get_packed_size(message);
	uint8_t *room = x->dry ? NULL : sink_take(x->sink, size);

	x->size += size;
	if (room)
		protobuf_c_message_pack(message, room);
}

static void put_key_and_size(struct xspace *x, uint8_t key, uint64_t size)
{
	uint8_t bytes[11] = { key };
	size_t used = 1;

	for (; size >= 0x80; size >>= 7)
		bytes[used++] = (uint8_t)(size | 0x80);
	bytes[used++] = (uint8_t)size;
	x->size += used;
	if (!x->dry)
		sink_put(x->sink, bytes, used);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct name *)a)->text, ((const struct name *)b)->text);
}

static int64_t name_id(struct xspace *x, const char *text)
{
	struct name *name = malloc(sizeof(*name));
	struct name **found = NULL;

	if (name) {
		*name = (struct name){ text, x->name_count + 1 };
		found = tsearch(name, &x->names, compare_names);
	}
	if (found && *found == name)
		return ++x->name_count;
	free(name);
	if (found)
		return (*found)->id;
	x->scratch.error = ENOMEM;
	return 0;
}

static Pb__Stat stat_of(const struct detail *detail)
{
	Pb__Stat stat = PB__STAT__INIT;

	stat.name_id = detail->key;
	stat.value_case = detail->word ? PB__STAT__VALUE_TEXT : PB__STAT__VALUE_NUMBER;
	if (detail->word)
		stat.text = (char *)detail->word;
	else
		stat.number = detail->number;
	return stat;
}

static void put_event(struct xspace *x, const struct span *span)
{
	accel_trace_event recorded = timeline_event(x->timeline, span);
	int64_t *id = &x->name_ids[span - x->timeline->spans];
	struct detail details[DETAIL_END];
	Pb__Stat *pointers[DETAIL_END];
	Pb__Stat stats[DETAIL_END];
	Pb__Event event = PB__EVENT__INIT;
	Pb__Line line = PB__LINE__INIT;

	if (x->dry)
		*id = name_id(x, recorded.name);
	event.name_id = *id;
	event.start_case = PB__EVENT__START_OFFSET_PS;
	event.offset_ps = (int64_t)span->begin * 1000;
	event.duration_ps = (int64_t)(span->end - span->begin) * 1000;
	event.n_stats = describe_event(&recorded, details);
	event.stats = pointers;
	for (size_t i = 0; i < event.n_stats; i++) {
		stats[i] = stat_of(&details[i]);
		pointers[i] = &stats[i];
	}
	line.n_events = 1;
	line.events = (Pb__Event *[]){ &event };
	put(x, &line.base);
}

static void put_line(struct xspace *x, size_t number)
{
	const struct row *row = &x->timeline->rows.at[number];
	struct line *line = &x->lines[number];
	Pb__Line head = PB__LINE__INIT;
	uint64_t start = x->size;

	if (x->dry)
		describe_row(x->timeline, row, line->title);
	else
		put_key_and_size(x, LINE_KEY, line->size);
	head.id = (int64_t)number + 1;
	head.name = as_utf8(x, line->title, "");
	head.timestamp_ns = (int64_t)x->origin_ns;
	put(x, &head.base);
	for (size_t i = 0; i < row->count; i++)
		put_event(x, &row->spans[i]);
	if (x->dry) {
		line->size = x->size - start;
		put_key_and_size(x, LINE_KEY, line->size);
	}
}

static void put_name(struct xspace *x, bool of_stat, int64_t id, const char *text)
{
	Pb__Plane plane = PB__PLANE__INIT;
	Pb__Entry entry = PB__ENTRY__INIT;
	Pb__Name name = PB__NAME__INIT;
	Pb__Entry *entries[] = { &entry };
	bool disguise = reserved(text);

	entry.id = name.id = id;
	entry.value = &name;
	name.name = as_utf8(x, text, disguise ? " " : "");
	if (disguise)
		name.shown = (char *)text;
	plane.stat_names = plane.event_names = entries;
	plane.n_stat_names = of_stat;
	plane.n_event_names = !of_stat;
	put(x, &plane.base);
}

static void put_event_name(const void *node, VISIT visit, void *x)
{
	const struct name *name = *(struct name *const *)node;

	if (visit == postorder || visit == leaf)
		put_name(x, false, name->id, name->text);
}

static uint32_t group_of(const struct xspace *x, size_t row)
{
	return x->timeline->rows.at[row].spans->group;
}

static void put_plane_fields(struct xspace *x, const struct plane *plane)
{
	uint64_t dropped = x->timeline->recording.info.dropped;
	Pb__Stat stat = stat_of(&(struct detail){ DETAIL_DROPPED, dropped });
	uint32_t group = group_of(x, plane->first);
	Pb__Plane head = PB__PLANE__INIT;
	char title[TITLE_SIZE];
	char name[2 * TITLE_SIZE];

	/* No viewer draws a plane whose name starts in a way that it does not know. */
	snprintf(name, sizeof(name), "/device:CUSTOM:%s%s", describe_group(group, title),
		 group == group_of(x, plane->end - 1) ? "" : " and later");
	head.id = plane->id;
	head.name = name;
	head.n_stats = dropped != 0;
	head.stats = (Pb__Stat *[]){ &stat };
	put(x, &head.base);
	for (size_t row = plane->first; row < plane->end; row++)
		put_line(x, row);
	twalk_r(x->names, put_event_name, x);
	for (int key = DETAIL_KIND; key < DETAIL_END; key++)
		put_name(x, true, key, detail_names[key]);
}

static accel_status put_plane(struct xspace *x, const struct plane *plane)
{
	uint64_t start = x->size;
	uint64_t size;
	bool fits;

	x->dry = true;
	put_plane_fields(x, plane);
	x->dry = false;
	size = x->size - start;
	fits = x->size <= MAX_SIZE;
	if (fits) {
		x->size = start;
		put_key_and_size(x, PLANE_KEY, size);
		put_plane_fields(x, plane);
	}
	tdestroy(x->names, free);
	x->names = NULL;
	x->name_count = 0;
	if (!fits)
		return fail(ACCEL_OUT_OF_RANGE, "an XSpace holds at most 2 GiB; keep fewer events");
	return x->scratch.error ? fail_no_memory() : ACCEL_OK;
}

static accel_status put_planes(struct xspace *x)
{
	size_t rows = x->timeline->rows.count;
	accel_status status = ACCEL_OK;

	for (struct plane plane = { 0 }; plane.end < rows && !status; plane.id++) {
		plane.first = plane.end;
		while (plane.end < rows && (plane.id == LAST_PLANE ||
					    group_of(x, plane.end) == group_of(x, plane.first)))
			plane.end++;
		status = put_plane(x, &plane);
	}
	return status;
}

accel_status xspace_encode(const struct timeline *timeline, uint64_t origin_ns, struct sink *sink)
{
	uint64_t dropped = timeline->recording.info.dropped;
	struct xspace x = { timeline, sink, origin_ns, .scratch.fd = -1 };
	Pb__Space space = PB__SPACE__INIT;
	char warning[TITLE_SIZE];
	accel_status status;

	x.lines = calloc(timeline->rows.count ?: 1, sizeof(*x.lines));
	x.name_ids = calloc(timeline->count ?: 1, sizeof(*x.name_ids));
	status = x.lines && x.name_ids ? put_planes(&x) : fail_no_memory();
	describe_dropped(dropped, warning);
	space.n_warnings = dropped != 0;
	space.warnings = (char *[]){ warning };
	put(&x, &space.base);
	free(x.lines);
	free(x.name_ids);
	free(x.scratch.bytes.at);
	return status;
}
