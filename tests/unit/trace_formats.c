/* SPDX-License-Identifier: MIT */
/* What the encoders write, read back by Jansson and by protobuf-c. */
#include "trace.h"

#include <jansson.h>
#include <xspace.pb-c.h>

static json_t *as_json(const accel_trace_event *events, size_t count, uint64_t dropped)
{
	static json_t *root;
	struct timeline timeline = timeline_of(events, count, dropped);
	struct sink sink = { .fd = -1 };
	json_error_t error;

	CHECK_OK(json_encode(&timeline, &sink));
	json_decref(root);
	root = json_loadb(sink.bytes.at, sink.bytes.count, JSON_REJECT_DUPLICATES, &error);
	free(sink.bytes.at);
	timeline_free(&timeline);
	if (!root)
		FAIL("line %d: %s", error.line, error.text);
	return root;
}

static const char *text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "(absent)";
}

static double number(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

/* The nth with this phase and name, or NULL. */
static json_t *find(const json_t *root, const char *phase, const char *name, size_t nth)
{
	json_t *event;
	size_t i;

	json_array_foreach(json_object_get(root, "traceEvents"), i, event) {
		if (!strcmp(text(event, "ph"), phase) && !strcmp(text(event, "name"), name) &&
		    !nth--)
			return event;
	}
	return NULL;
}

static const char *title(const json_t *root, const char *of, size_t nth)
{
	return text(json_object_get(find(root, "M", of, nth), "args"), "name");
}

static const Pb__Space *as_space(const accel_trace_event *events, size_t count, uint64_t dropped)
{
	static Pb__Space *space;
	struct timeline timeline = timeline_of(events, count, dropped);
	struct sink sink = { .fd = -1 };

	CHECK_OK(xspace_encode(&timeline, 1234, &sink));
	pb__space__free_unpacked(space, NULL);
	space = pb__space__unpack(NULL, sink.bytes.count, (uint8_t *)sink.bytes.at);
	free(sink.bytes.at);
	timeline_free(&timeline);
	CHECK(space);
	return space;
}

static const Pb__Name *look_up(Pb__Entry *const *entries, size_t count, int64_t id)
{
	for (size_t i = 0; i < count; i++) {
		if (entries[i]->id == id && entries[i]->value->id == id)
			return entries[i]->value;
	}
	FAIL("nothing has id %d", (int)id);
}

static const Pb__Name *event_name(const Pb__Plane *plane, size_t nth)
{
	return look_up(plane->event_names, plane->n_event_names,
		       plane->lines[0]->events[nth]->name_id);
}

static accel_trace_event detailed_copy(void)
{
	accel_trace_event event = ON_DEVICE(COPY, "copy", 1005, 3000, .id = 9,
					    .bytes = UINT64_C(1) << 40, .status = ACCEL_ABORTED);

	event.numa_node = 0;
	event.graph_node = 4;
	return event;
}

TEST(trace_json, an_event_has_its_times_details_and_named_rows)
{
	accel_trace_event events[] = { detailed_copy(), ON_HOST(RANGE, "r", 0, 1),
				       ON_DEVICE(KERNEL, "k", 2000, 4000) };
	json_t *root = as_json(events, 3, 0);
	json_t *copy = find(root, "X", "copy", 0);
	char *args = json_dumps(json_object_get(copy, "args"), JSON_COMPACT);

	CHECK(number(copy, "ts") == 1.005 && number(copy, "dur") == 1.995);
	CHECK_CONTAINS(args, "{\"kind\":\"copy\",\"submit_id\":9,\"bytes\":1099511627776,"
			     "\"numa_node\":0,\"graph_node\":4,\"status\":\"ABORTED\"}");
	free(args);
	CHECK_EQ(json_object_size(json_object_get(find(root, "X", "r", 0), "args")), 1);
	CHECK_CONTAINS(title(root, "process_name", 0), "libaccel host");
	CHECK_CONTAINS(title(root, "process_name", 1), "libaccel device 3");
	CHECK_CONTAINS(title(root, "thread_name", 0), "thread 4000000");
	CHECK_CONTAINS(title(root, "thread_name", 2), "queue 7, row 2");
	CHECK(number(find(root, "M", "thread_name", 1), "tid") == number(copy, "tid"));
	CHECK(number(find(root, "X", "k", 0), "tid") != number(copy, "tid"));
}

static void check_arrow_end(const json_t *end, const json_t *slice)
{
	CHECK(end && slice);
	CHECK(number(end, "ts") == number(slice, "ts"));
	CHECK(number(end, "pid") == number(slice, "pid"));
	CHECK(number(end, "tid") == number(slice, "tid"));
}

TEST(trace_json, an_arrow_leads_from_each_submit_to_its_work)
{
	static const char *const arrows[][2] = { { "s1", "k" }, { "s2", "g" }, { "s3", "h" } };
	accel_trace_event events[] = {
		ON_HOST(SUBMIT, "s1", 10, 11, .id = 1),
		ON_DEVICE(KERNEL, "k", 12, 13, .id = 1),
		ON_HOST(WAIT, "w", 11, 14, .id = 1),
		ON_HOST(SUBMIT, "s2", 20, 21, .id = 2),
		ON_DEVICE(KERNEL, "n", 23, 24, .id = 2),
		ON_DEVICE(GRAPH, "g", 22, 25, .id = 2),
		ON_HOST(SUBMIT, "s3", 30, 31, .id = 3),
		ON_DEVICE(PARKED, "p", 32, 39, .id = 3),
		ON_HOST(HOST_CALL, "h", 34, 35, .id = 3),
		ON_HOST(SUBMIT, "unrun", 40, 41, .id = 4),
		ON_DEVICE(KERNEL, "orphan", 50, 51, .id = 5),
	};
	json_t *root = as_json(events, ARRAY_SIZE(events), 0);

	for (size_t i = 0; i < ARRAY_SIZE(arrows); i++) {
		json_t *start = find(root, "s", "submit", i);
		json_t *finish = find(root, "f", "submit", i);

		check_arrow_end(start, find(root, "X", arrows[i][0], 0));
		check_arrow_end(finish, find(root, "X", arrows[i][1], 0));
		CHECK(number(start, "id") == number(finish, "id"));
	}
	CHECK(!find(root, "s", "submit", 3) && !find(root, "f", "submit", 3));
}

TEST(trace_xspace, an_event_has_its_times_details_and_named_rows)
{
	static const char *const keys[] = { "kind",	 "submit_id",  "bytes",
					    "numa_node", "graph_node", "status" };
	accel_trace_event events[] = { detailed_copy(), ON_HOST(RANGE, "r", 0, 1) };
	const Pb__Space *space = as_space(events, 2, 0);
	const Pb__Plane *plane = space->planes[1];
	const Pb__Event *copy = plane->lines[0]->events[0];

	CHECK_CONTAINS(space->planes[0]->name, "/device:CUSTOM:libaccel host");
	CHECK_EQ(space->planes[0]->lines[0]->events[0]->start_case, PB__EVENT__START_OFFSET_PS);
	CHECK_CONTAINS(plane->name, "/device:CUSTOM:libaccel device 3");
	CHECK_CONTAINS(plane->lines[0]->name, "queue 7");
	CHECK_EQ(plane->lines[0]->timestamp_ns, 1234);
	CHECK_EQ(copy->offset_ps, 1005000);
	CHECK_EQ(copy->duration_ps, 1995000);
	CHECK_EQ(copy->n_stats, ARRAY_SIZE(keys));
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		CHECK_CONTAINS(
			look_up(plane->stat_names, plane->n_stat_names, copy->stats[i]->name_id)
				->name,
			keys[i]);
	CHECK_EQ(copy->stats[2]->number, UINT64_C(1) << 40);
	CHECK_EQ(copy->stats[3]->value_case, PB__STAT__VALUE_NUMBER);
	CHECK_CONTAINS(copy->stats[5]->text, "ABORTED");
}

TEST(trace_xspace, devices_share_the_last_plane_that_viewers_have_room_for)
{
	accel_trace_event events[250];
	const Pb__Space *space;

	for (uint32_t i = 0; i < ARRAY_SIZE(events); i++)
		events[i] = MADE_UP(KERNEL, "k", 0, 1, .device = 1000 + i, .queue = 1 + i);
	space = as_space(events, ARRAY_SIZE(events), 0);
	CHECK_EQ(space->n_planes, 200);
	for (size_t i = 0; i < 200; i++)
		CHECK_EQ(space->planes[i]->id, i);
	CHECK_EQ(space->planes[199]->n_lines, 51);
	CHECK_CONTAINS(space->planes[199]->name, "device 1199 and later");
}

TEST(trace_xspace, a_name_is_stored_once_and_a_reserved_one_is_disguised)
{
	accel_trace_event events[] = { ON_HOST(RANGE, "MemoryAllocation", 0, 1),
				       ON_HOST(RANGE, "a", 1, 2),
				       ON_HOST(RANGE, (char[]){ "a" }, 2, 3) };
	const Pb__Plane *plane = as_space(events, 3, 0)->planes[0];

	CHECK_EQ(plane->n_event_names, 2);
	CHECK(!strcmp(event_name(plane, 0)->name, "MemoryAllocation "));
	CHECK(!strcmp(event_name(plane, 0)->shown, "MemoryAllocation"));
	CHECK(!strcmp(event_name(plane, 2)->name, "a"));
}

TEST(trace_formats, any_name_stays_text)
{
	for (const struct awkward *name = awkward_names; name->given; name++) {
		accel_trace_event event = ON_DEVICE(KERNEL, name->given, 0, 1);

		CHECK(find(as_json(&event, 1, 0), "X", name->read, 0));
		CHECK(!strcmp(event_name(as_space(&event, 1, 0)->planes[0], 0)->name, name->read));
	}
}

TEST(trace_formats, random_bytes_make_valid_json)
{
	char name[24] = "";

	for (int round = 0; round < 2000; round++) {
		for (size_t i = 0; i < sizeof(name) - 1; i++)
			name[i] = (char)(test_random() | (round % 2 ? 0x80 : 0));
		CHECK(as_json(&ON_HOST(RANGE, name, 0, 1), 1, 0));
	}
}

TEST(trace_formats, dropped_events_are_reported_even_if_none_was_kept)
{
	json_t *root = as_json(NULL, 0, 12);

	CHECK(find(root, "i", "libaccel dropped 12 events", 0));
	CHECK(number(json_object_get(root, "otherData"), "dropped_events") == 12);
	CHECK_CONTAINS(as_space(NULL, 0, 12)->warnings[0], "dropped 12 events");
	CHECK_EQ(as_space(&ON_HOST(RANGE, "", 0, 1), 1, 12)->planes[0]->stats[0]->number, 12);
	CHECK_EQ(json_array_size(json_object_get(as_json(NULL, 0, 0), "traceEvents")), 1);
	CHECK_EQ(as_space(NULL, 0, 0)->n_warnings, 0);
}
