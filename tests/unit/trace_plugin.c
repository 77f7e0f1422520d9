/* SPDX-License-Identifier: MIT */
/* The table for XLA, called as XLA calls it and as its header says to. */
#include "harness/test.h"
#include "trace/plugin.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <xspace.pb-c.h>

/* What XLA leaves in the fields that it does not set. */
#define JUNK 0xdeadbeef

#define API accel_profiler_plugin_api()
#define CALL(name, session) CHECK(!API->name(&(struct plugin_session_args){ JUNK, session }))

static struct plugin_session *create(const char *options, size_t size)
{
	struct plugin_create_args args = { JUNK, options, size };

	CHECK(!API->create(&args));
	return args.session;
}

static struct plugin_collect_args collect(struct plugin_session *session, uint8_t *buffer)
{
	struct plugin_collect_args args = { JUNK, session, buffer, JUNK };

	CHECK(!API->collect_data(&args));
	return args;
}

static void record(struct plugin_session *session, const char *name)
{
	CALL(start, session);
	accel_range_end(accel_range_begin(), name);
	CALL(stop, session);
}

static bool holds(struct plugin_collect_args args, const char *name)
{
	return args.size && memmem(args.buffer, args.size, name, strlen(name));
}

static int64_t wall_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * (int64_t)ACCEL_SECOND + now.tv_nsec;
}

TEST(trace_plugin, one_call_gives_a_space_on_the_wall_clock)
{
	int64_t before = wall_clock();
	struct plugin_session *session = create(NULL, 0);
	struct plugin_collect_args args;
	Pb__Space *space;

	CHECK_EQ(API->struct_size, 10 * sizeof(void *));
	record(session, "mine");
	args = collect(session, NULL);
	space = pb__space__unpack(NULL, args.size, args.buffer);
	CHECK(space && space->n_planes == 1);
	CHECK(space->planes[0]->lines[0]->timestamp_ns >= before);
	CHECK(space->planes[0]->lines[0]->timestamp_ns <= wall_clock());
	CHECK_CONTAINS(space->planes[0]->event_names[0]->value->name, "mine");
	pb__space__free_unpacked(space, NULL);
	CALL(destroy, session);
}

TEST(trace_plugin, a_second_call_fills_exactly_the_size_that_the_first_gave)
{
	struct plugin_session *session = create(NULL, 0);
	struct plugin_collect_args first;
	uint8_t buffer[4096];

	record(session, "mine");
	first = collect(session, NULL);
	memset(buffer, 0x55, sizeof(buffer));
	CHECK(first.size < sizeof(buffer));
	CHECK_EQ(collect(session, buffer).size, first.size);
	CHECK(!memcmp(buffer, first.buffer, first.size) && buffer[first.size] == 0x55);
	CHECK(holds(collect(session, first.buffer), "mine"));
	CALL(destroy, session);
}

TEST(trace_plugin, calls_may_repeat_be_left_out_or_lack_a_session)
{
	struct plugin_session *session = create(NULL, 0);

	record(NULL, "nobody's");
	CHECK_EQ(collect(NULL, NULL).size, 0);
	CALL(destroy, NULL);

	CALL(stop, session);
	CHECK_EQ(collect(session, NULL).size, 0);
	CALL(start, session);
	accel_range_end(accel_range_begin(), "early");
	CALL(start, session);
	CHECK(holds(collect(session, NULL), "early"));
	CALL(stop, session);

	record(session, "late");
	CHECK(holds(collect(session, NULL), "late") && !holds(collect(session, NULL), "early"));
	CALL(start, session);
	CALL(destroy, session);
	CHECK_EQ(accel_range_begin(), 0);
}

static bool records_with(const char *options, size_t size)
{
	struct plugin_session *session = create(options, size);
	bool recorded;

	record(session, "mine");
	recorded = holds(collect(session, NULL), "mine");
	CALL(destroy, session);
	return recorded;
}

#define RECORDS_WITH(options) records_with(options, sizeof(options) - 1)

/* 0x10 is the host's level, 0x18 the device's, 0x28 the version and 0x52 a path. */
TEST(trace_plugin, only_a_device_level_of_zero_with_a_version_turns_it_off)
{
	CHECK(RECORDS_WITH("\x10\x02\x18\x01\x28\x01"));
	CHECK(!RECORDS_WITH("\x10\x02\x28\x01"));
	CHECK(!RECORDS_WITH("\x18\x00\x52\x02\x00x\x28\x01"));
	CHECK(RECORDS_WITH("\x18\x00"));
	CHECK(RECORDS_WITH("\x28\x01\x52\x7f"));
	CHECK(RECORDS_WITH(""));
}

static struct plugin_session *inherited;

static void stop_the_parents(void)
{
	struct plugin_error *error = API->stop(&(struct plugin_session_args){ JUNK, inherited });
	struct plugin_message_args message = { { .error = error } };
	struct plugin_code_args code = { { .error = error } };

	CHECK(error && !API->error_get_code(&code));
	CHECK_EQ(code.code, ACCEL_FAILED_PRECONDITION);
	API->error_message(&message);
	CHECK_CONTAINS(message.message, "fork");
	CHECK_EQ(message.message_size, strlen(message.message));
	API->error_destroy(&code.head);
	API->error_destroy(&(struct plugin_error_args){ 0 });
}

TEST(trace_plugin, an_error_has_a_code_and_a_message)
{
	inherited = create(NULL, 0);
	CALL(start, inherited);
	test_in_child(stop_the_parents);
	CALL(destroy, inherited);
}
