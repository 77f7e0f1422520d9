/* SPDX-License-Identifier: MIT */
/* Profiling another process. */
#include "faults/server.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static struct server server;

static accel_profiler *follow(void)
{
	accel_profiler *profiler;

	CHECK_OK(accel_profiler_start(ACCEL_DESC(accel_profiler_desc, .pid = server.pid),
				      &profiler));
	return profiler;
}

static accel_profiler_info info_of(accel_profiler *profiler)
{
	accel_profiler_info info = { .struct_size = sizeof(info) };

	CHECK_OK(accel_profiler_get_info(profiler, &info));
	return info;
}

static size_t count_named(accel_profiler *profiler, const char *name)
{
	accel_trace_event event = { .struct_size = sizeof(event) };
	size_t count = 0;

	for (uint64_t i = 0; !accel_profiler_get_event(profiler, i, &event); i++)
		count += !strcmp(event.name, name);
	return count;
}

static void check_and_destroy(accel_profiler *profiler, size_t batches)
{
	CHECK_OK(accel_profiler_stop(profiler));
	CHECK_EQ(count_named(profiler, "batch"), batches);
	CHECK_EQ(count_named(profiler, "increment"), batches * SERVER_CALLS);
	CHECK_EQ(count_named(profiler, "submit call"), batches * SERVER_CALLS);
	CHECK_EQ(info_of(profiler).pid, server.pid);
	accel_profiler_destroy(profiler);
}

TEST(follow, several_each_get_what_is_between_their_start_and_stop)
{
	accel_profiler *first;
	accel_profiler *second;

	server = server_start(NULL);
	server_order(server, SERVER_WORK);
	first = follow();
	server_order(server, SERVER_WORK);
	second = follow();
	server_order(server, SERVER_WORK);
	CHECK_OK(accel_profiler_stop(first));
	CHECK_EQ(info_of(first).dropped, 0);
	server_order(server, SERVER_WORK);
	server_order(server, SERVER_WORK);
	check_and_destroy(first, 2);
	check_and_destroy(second, 3);
	server_end(server);
}

static void follow_and_die(void)
{
	follow();
	raise(SIGKILL);
}

TEST(follow, the_process_stops_recording_after_its_follower_is_killed)
{
	accel_profiler *profiler;
	int status;

	server = server_start(NULL);
	CHECK(!server_order(server, SERVER_TRACED));
	CHECK(waitpid(test_start_child(follow_and_die), &status, 0) > 0 && status == SIGKILL);
	server_order(server, SERVER_WORK);
	EVENTUALLY(!server_order(server, SERVER_TRACED));

	profiler = follow();
	CHECK(server_order(server, SERVER_TRACED));
	server_order(server, SERVER_WORK);
	CHECK_EQ(info_of(profiler).dropped, 0);
	check_and_destroy(profiler, 1);
	server_end(server);
}

TEST(follow, ends_by_itself_when_the_last_device_is_closed)
{
	accel_profiler *profiler;

	server = server_start(NULL);
	profiler = follow();
	server_order(server, SERVER_WORK);
	server_order(server, SERVER_CLOSE);
	CHECK(!server_order(server, SERVER_TRACED));
	EVENTUALLY(info_of(profiler).end_ns);
	check_and_destroy(profiler, 1);
	server_end(server);
}

TEST(follow, keeps_what_it_has_when_the_process_is_killed)
{
	accel_profiler *profiler;

	server = server_start(NULL);
	profiler = follow();
	server_order(server, SERVER_WORK);
	EVENTUALLY(info_of(profiler).event_count == 3 * SERVER_CALLS + 1);
	server_kill(server);
	EVENTUALLY(info_of(profiler).end_ns);
	check_and_destroy(profiler, 1);
	server_end(server);
}

static accel_profiler *_Atomic subscriber;
static _Atomic accel_status own_stop;

static void stop_own_profiler(void *context, const accel_trace_event *event)
{
	own_stop = accel_profiler_stop(subscriber);
}

TEST(follow, a_stop_waits_neither_for_itself_nor_for_a_stopped_process)
{
	accel_profiler *profiler;

	server = server_start(NULL);
	own_stop = ACCEL_OK;
	CHECK_OK(accel_profiler_start(
		ACCEL_DESC(accel_profiler_desc, .pid = server.pid, .fn = stop_own_profiler),
		&profiler));
	subscriber = profiler;
	server_order(server, SERVER_WORK);
	EVENTUALLY(own_stop == ACCEL_FAILED_PRECONDITION);
	server_suspend(server);
	CHECK_OK(accel_profiler_stop(profiler));
	accel_profiler_destroy(profiler);
	server_end(server);
}
