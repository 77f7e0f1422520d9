/* SPDX-License-Identifier: MIT */
/* Which row each event gets. */
#include "trace.h"

#include <unistd.h>

#define BAD "\xef\xbf\xbd"
#define KEPT(text)         \
	{                  \
		text, text \
	}

const struct awkward awkward_names[] = {
	KEPT(""),
	KEPT("\"},{\"ph\":\\"),
	KEPT("a\nb\t\x01\x1b[2J\x7f\xc2\x9b"),
	KEPT("name#k=v,step_name=x#"),
	KEPT("step_name"),
	KEPT("%s%n \xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80"),
	{ "a\xff\"\xc3", "a" BAD "\"" BAD },
	{ "\xc0\x80 \xed\xa0\x80 \xe2\x82\n", BAD BAD " " BAD BAD BAD " " BAD BAD "\n" },
	{ "\xf4\x90\x80\x80", BAD BAD BAD BAD },
	{ NULL },
};

static void get(const void *events, uint64_t index, accel_trace_event *event)
{
	*event = ((const accel_trace_event *)events)[index];
}

struct timeline timeline_of(const accel_trace_event *events, size_t count, uint64_t dropped)
{
	struct recording recording = {
		.info = { .event_count = count,
			  .dropped = dropped,
			  .begin_ns = ORIGIN,
			  .end_ns = ORIGIN + ACCEL_SECOND,
			  .pid = getpid() },
		.get = get,
		.context = events,
	};
	struct timeline timeline;

	CHECK_OK(timeline_build(&timeline, &recording));
	return timeline;
}

/* levels has a digit for each event. */
static void check_levels(const accel_trace_event *events, const char *levels)
{
	struct timeline timeline = timeline_of(events, strlen(levels), 0);
	char got[16] = "";

	for (size_t i = 0; i < timeline.count; i++)
		got[timeline.spans[i].index] = (char)('0' + timeline.spans[i].level);
	timeline_free(&timeline);
	CHECK_CONTAINS(got, levels);
}

TEST(timeline, host_events_nest_and_a_partial_overlap_takes_the_next_row)
{
	accel_trace_event events[] = {
		ON_HOST(SUBMIT, "", 10, 20), ON_HOST(RANGE, "", 10, 50), ON_HOST(WAIT, "", 20, 50),
		ON_HOST(RANGE, "", 40, 60),  ON_HOST(RANGE, "", 50, 70), ON_HOST(RANGE, "", 60, 80),
	};

	check_levels(events, "000101");
}

TEST(timeline, nodes_nest_in_their_graph_but_not_in_each_other)
{
	accel_trace_event events[] = {
		ON_DEVICE(KERNEL, "", 0, 90),
		ON_DEVICE(GRAPH, "", 0, 90),
		ON_DEVICE(KERNEL, "", 10, 40),
		ON_DEVICE(COPY, "", 20, 30),
		ON_DEVICE(KERNEL, "", 50, 60),
		ON_DEVICE(KERNEL, "", 90, 95),
		MADE_UP(KERNEL, "", 0, 99, .device = 3, .queue = 8),
	};

	check_levels(events, "0012100");
}

TEST(timeline, impossible_times_are_brought_into_range)
{
	accel_trace_event events[] = {
		ON_DEVICE(KERNEL, "", -ORIGIN, 5),
		ON_DEVICE(KERNEL, "", 20, 10),
		ON_DEVICE(KERNEL, "", 30, UINT64_MAX - ORIGIN),
	};
	struct timeline timeline = timeline_of(events, 3, 0);

	CHECK_EQ(timeline.spans[0].begin, 0);
	CHECK_EQ(timeline.spans[1].end, 20);
	CHECK_EQ(timeline.spans[2].end, INT64_MAX / 1000);
	timeline_free(&timeline);
}

static void check_row(const struct row *row)
{
	for (size_t i = 0; i < row->count; i++) {
		const struct span *a = &row->spans[i];

		for (const struct span *b = a + 1; b < row->spans + row->count; b++) {
			if (a->owner != b->owner || a->group != b->group || b->begin < a->begin ||
			    (b->begin < a->end &&
			     (b->end > a->end || a->kind == ACCEL_TRACE_KERNEL)))
				FAIL("events %zu and %zu share a row", (size_t)a->index,
				     (size_t)b->index);
		}
	}
}

TEST(timeline, random_events_never_partly_overlap_on_a_row)
{
	static const uint32_t kinds[] = { ACCEL_TRACE_RANGE, ACCEL_TRACE_KERNEL,
					  ACCEL_TRACE_GRAPH };
	accel_trace_event events[300];

	for (size_t count = 0; count < ARRAY_SIZE(events); count += 7) {
		struct timeline timeline;
		size_t placed = 0;

		for (size_t i = 0; i < count; i++) {
			uint64_t begin = test_random() % 200;

			events[i] = ON_DEVICE(KERNEL, "", begin, begin + test_random() % 30);
			events[i].kind = kinds[test_random() % ARRAY_SIZE(kinds)];
			events[i].queue = events[i].thread = 1 + (int)(test_random() % 2);
		}
		timeline = timeline_of(events, count, 0);
		for (size_t i = 0; i < timeline.rows.count; i++) {
			check_row(&timeline.rows.at[i]);
			placed += timeline.rows.at[i].count;
		}
		CHECK_EQ(placed, count);
		timeline_free(&timeline);
	}
}

TEST(timeline, events_that_all_overlap_get_a_row_each)
{
	size_t count = 1 << 17;
	accel_trace_event *events = calloc(count, sizeof(*events));
	struct timeline timeline;

	CHECK(events);
	for (size_t i = 0; i < count; i++)
		events[i] = ON_HOST(RANGE, "", i, count + i);
	timeline = timeline_of(events, count, 0);
	CHECK_EQ(timeline.rows.count, count);
	timeline_free(&timeline);
	free(events);
}
