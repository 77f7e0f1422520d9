/* SPDX-License-Identifier: MIT */
#include "conformance/portable.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static accel_profiler *start(uint64_t max_events)
{
	accel_profiler *profiler;

	CHECK_OK(accel_profiler_start(ACCEL_DESC(accel_profiler_desc, .max_events = max_events),
				      &profiler));
	return profiler;
}

static accel_profiler_info stop(accel_profiler *profiler)
{
	accel_profiler_info info = { sizeof(info) };

	CHECK_OK(accel_profiler_stop(profiler));
	CHECK_OK(accel_profiler_get_info(profiler, &info));
	return info;
}

/* Counts the events of a kind and a name, and of an id unless that is 0. *found is the last. */
static size_t search(accel_profiler *profiler, uint32_t kind, const char *name, uint64_t id,
		     accel_trace_event *found)
{
	accel_trace_event event = { sizeof(event) };
	size_t count = 0;

	for (uint64_t i = 0; !accel_profiler_get_event(profiler, i, &event); i++) {
		if (event.kind != kind || strcmp(event.name, name) != 0 || (id && event.id != id))
			continue;
		count++;
		if (found)
			*found = event;
	}
	return count;
}

static accel_trace_event only(accel_profiler *profiler, uint32_t kind, const char *name,
			      uint64_t id)
{
	accel_trace_event event;
	size_t count = search(profiler, kind, name, id, &event);

	if (count != 1)
		FAIL("%zu events are called '%s'", count, name);
	return event;
}

static bool within(accel_trace_event inner, accel_trace_event outer)
{
	return outer.begin_ns <= inner.begin_ns && inner.end_ns <= outer.end_ns;
}

TEST(profiler, a_kernel_lies_between_its_submit_and_its_wait)
{
	accel_trace_event kernel, submit, wait, range;
	accel_profiler *profiler;
	accel_buffer *buffer;
	accel_thunk *thunk;
	struct fixture f;
	uint64_t began;

	fixture_open(&f, NULL);
	thunk = fixture_thunk(&f, "noop", "-> s64[]", NULL);
	buffer = fixture_values(&f, 1);
	CHECK_OK(fixture_run(&f, thunk, &buffer, 1));
	profiler = start(0);
	began = accel_range_begin();
	CHECK_OK(fixture_run(&f, thunk, &buffer, 1));
	accel_range_end(began, "request");
	/* Events outlast their thunk and their device. */
	fixture_close(&f);
	CHECK_EQ(stop(profiler).dropped, 0);

	kernel = only(profiler, ACCEL_TRACE_KERNEL, "noop", 0);
	submit = only(profiler, ACCEL_TRACE_SUBMIT, "submit call", kernel.id);
	wait = only(profiler, ACCEL_TRACE_WAIT, "wait", kernel.id);
	range = only(profiler, ACCEL_TRACE_RANGE, "request", 0);
	CHECK(kernel.id && submit.begin_ns <= kernel.begin_ns && kernel.end_ns <= wait.end_ns);
	CHECK(within(submit, range) && within(kernel, range) && within(wait, range));
	CHECK(kernel.device && kernel.device == submit.device && kernel.queue == wait.queue);
	CHECK(submit.thread == gettid() && !kernel.thread && kernel.graph_node == -1);
	accel_profiler_destroy(profiler);
}

static accel_status rest(void *context, void *const *data, char *message)
{
	test_sleep(ACCEL_MILLISECOND);
	return ACCEL_OK;
}

TEST(profiler, sees_memory_come_move_and_go)
{
	const size_t size = 1 << 20;
	unsigned char *data = random_bytes(size);
	int fd = open(test_path("data"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	accel_profiler *profiler = start(0);
	accel_trace_event event;
	accel_buffer *buffer;
	struct fixture f;

	CHECK(write(fd, data, 300) == 300);
	fixture_open(&f, NULL);
	CHECK_OK(accel_buffer_create(f.device, ACCEL_DESC(accel_buffer_desc, .size = size),
				     &buffer));
	CHECK_OK(accel_submit_write(f.queue, WHOLE(buffer), data, NULL));
	CHECK_OK(accel_submit_fill(f.queue, (accel_slice){ buffer, 0, 100 }, "x", 1, NULL));
	CHECK_OK(accel_submit_copy(f.queue, (accel_slice){ buffer, 0, 200 },
				   (accel_slice){ buffer, 500, 200 }, NULL));
	CHECK_OK(accel_submit_load(f.queue, (accel_slice){ buffer, 0, 300 },
				   ACCEL_DESC(accel_load_desc, .fd = fd), NULL));
	CHECK_OK(accel_submit_read(f.queue, data, (accel_slice){ buffer, 0, 400 }, NULL));
	CHECK_OK(accel_submit_host_call(f.queue, ACCEL_DESC(accel_host_call, .fn = rest), NULL));
	accel_buffer_destroy(buffer);
	fixture_finish(&f);
	stop(profiler);

	CHECK_EQ(only(profiler, ACCEL_TRACE_ALLOC, "allocate", 0).bytes, size);
	CHECK_EQ(only(profiler, ACCEL_TRACE_FREE, "free", 0).bytes, size);
	CHECK_EQ(only(profiler, ACCEL_TRACE_FILL, "fill", 0).bytes, 100);
	CHECK_EQ(only(profiler, ACCEL_TRACE_TRANSFER, "load", 0).bytes, 300);
	CHECK_EQ(only(profiler, ACCEL_TRACE_TRANSFER, "read", 0).bytes, 400);
	event = only(profiler, ACCEL_TRACE_COPY, "copy", 0);
	CHECK(event.bytes == 200 && event.numa_node >= 0);
	event = only(profiler, ACCEL_TRACE_TRANSFER, "write", 0);
	CHECK(event.bytes == size && event.numa_node >= 0 && event.id);
	CHECK(within(event, only(profiler, ACCEL_TRACE_PARKED, "parked", event.id)));
	event = only(profiler, ACCEL_TRACE_HOST_CALL, "host call", 0);
	CHECK(event.end_ns - event.begin_ns >= ACCEL_MILLISECOND && event.thread != gettid());
	only(profiler, ACCEL_TRACE_SUBMIT, "submit host step", event.id);
	accel_profiler_destroy(profiler);
	fixture_close(&f);
	close(fd);
	free(data);
}

/* With `chain` each node waits for the one before, and else all run side by side. */
static void check_graph(bool chain)
{
	static const char *const names[] = { "increment", "finish_at_once", "host call", "fill" };
	static const uint32_t kinds[] = { ACCEL_TRACE_KERNEL, ACCEL_TRACE_KERNEL,
					  ACCEL_TRACE_HOST_CALL, ACCEL_TRACE_FILL };
	accel_profiler *profiler = start(0);
	accel_trace_event launch;
	accel_slice slices[4];
	accel_graph *graph;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	for (int i = 0; i < 4; i++)
		slices[i] = chain && i ? slices[0] : accel_buffer_slice(fixture_values(&f, 1));
	CHECK_OK(accel_graph_create(f.device, &graph));
	for (int i = 0; i < 2; i++)
		CHECK_OK(accel_graph_add_call(
			graph, fixture_thunk(&f, names[i], "-> s64[]", NULL),
			ACCEL_DESC(accel_bindings, .slices = &slices[i], .slice_count = 1)));
	CHECK_OK(accel_graph_add_host_call(
		graph,
		ACCEL_DESC(accel_host_call, .fn = rest, .slices = &slices[2], .result_count = 1)));
	CHECK_OK(accel_graph_add_fill(graph, slices[3], "x", 1));
	CHECK_OK(accel_graph_finish(graph));
	CHECK_OK(accel_submit_graph(f.queue, graph, NULL, 0, NULL));
	fixture_finish(&f);
	stop(profiler);

	launch = only(profiler, ACCEL_TRACE_GRAPH, "graph", 0);
	only(profiler, ACCEL_TRACE_SUBMIT, "submit graph", launch.id);
	for (int i = 0; i < 4; i++) {
		accel_trace_event node = only(profiler, kinds[i], names[i], launch.id);

		CHECK(node.graph_node == i && within(node, launch));
	}
	accel_profiler_destroy(profiler);
	accel_graph_destroy(graph);
	fixture_close(&f);
}

TEST(profiler, sees_each_node_of_a_graph)
{
	check_graph(true);
	check_graph(false);
}

TEST(profiler, a_deferred_kernel_lasts_until_it_finishes_and_a_failure_shows)
{
	accel_profiler *profiler = start(0);
	accel_trace_event event;
	struct gate gate;
	struct fixture f;
	uint64_t opened;

	fixture_open(&f, MODULE_PATH("probe"));
	gate = gate_close(&f, f.queue, "deferred_gate");
	test_sleep(ACCEL_MILLISECOND);
	opened = test_now();
	gate_open(gate);
	CHECK(fixture_run(&f, fixture_thunk(&f, "fail", "", "{code = 5}"), NULL, 0));
	stop(profiler);
	event = only(profiler, ACCEL_TRACE_KERNEL, "deferred_gate", 0);
	CHECK(event.begin_ns < opened && opened < event.end_ns && !event.status);
	CHECK_EQ(only(profiler, ACCEL_TRACE_KERNEL, "fail", 0).status, ACCEL_NOT_FOUND);
	accel_profiler_destroy(profiler);
	fixture_close(&f);
}

static void mark(const char *name)
{
	accel_range_end(accel_range_begin(), name);
}

TEST(profiler, two_at_once_each_get_their_own_time)
{
	accel_profiler *first = start(0);
	accel_profiler *second;
	uint64_t early;

	mark("first");
	early = accel_range_begin();
	second = start(0);
	accel_range_end(early, "straddles");
	mark("both");
	CHECK_EQ(stop(first).event_count, 3);
	mark("second");
	CHECK_EQ(stop(second).event_count, 2);
	CHECK_EQ(accel_range_begin(), 0);
	only(second, ACCEL_TRACE_RANGE, "both", 0);
	only(second, ACCEL_TRACE_RANGE, "second", 0);
	CHECK_EQ(stop(first).event_count, 3);
	accel_profiler_destroy(first);
	accel_profiler_destroy(second);
}

TEST(profiler, names_are_copied_and_long_ones_cut_between_characters)
{
	accel_profiler *profiler = start(0);
	char name[200] = "";

	for (int length = 0; length < ACCEL_MAX_RANGE_NAME - 1; length++) {
		mark(name);
		name[length] = (char)('a' + length % 26);
	}
	memcpy(name + ACCEL_MAX_RANGE_NAME - 1, "\xe2\x82\xac and more", 13);
	mark(name);
	stop(profiler);
	for (int length = ACCEL_MAX_RANGE_NAME - 1; length >= 0; length--) {
		name[length] = '\0';
		only(profiler, ACCEL_TRACE_RANGE, name, 0);
	}
	accel_profiler_destroy(profiler);
}

TEST(profiler, what_does_not_fit_is_counted)
{
	accel_profiler *profiler = start(10);
	accel_trace_event event = { sizeof(event) };
	accel_profiler_info info;

	CHECK_FAILS(accel_profiler_get_event(profiler, 0, &event), ACCEL_FAILED_PRECONDITION,
		    "not been stopped");
	for (int i = 0; i < 25; i++)
		mark("many");
	info = stop(profiler);
	CHECK(info.event_count == 10 && info.dropped == 15 && info.begin_ns < info.end_ns);
	CHECK_FAILS(accel_profiler_get_event(profiler, 10, &event), ACCEL_NOT_FOUND, "10");
	accel_profiler_destroy(profiler);
}

struct subscriber {
	accel_profiler *_Atomic profiler;
	atomic_bool blocked;
	atomic_ulong calls;
	accel_status stopping;
};

static void on_event(void *context, const accel_trace_event *event)
{
	struct subscriber *subscriber = context;

	if (!strcmp(event->name, "block"))
		subscriber->stopping = accel_profiler_stop(subscriber->profiler);
	subscriber->calls++;
	while (subscriber->blocked)
		test_sleep(100000);
}

TEST(profiler, a_slow_subscriber_costs_events_and_never_holds_work_up)
{
	enum {
		COUNT = 100000
	};
	struct subscriber subscriber = { .blocked = true };
	accel_profiler_info info;
	accel_profiler *profiler;

	CHECK_OK(accel_profiler_start(
		ACCEL_DESC(accel_profiler_desc, .fn = on_event, .context = &subscriber),
		&profiler));
	subscriber.profiler = profiler;
	mark("block");
	EVENTUALLY(subscriber.calls == 1);
	for (int i = 1; i < COUNT; i++)
		mark("flood");
	subscriber.blocked = false;
	info = stop(profiler);
	CHECK_EQ(subscriber.stopping, ACCEL_FAILED_PRECONDITION);
	CHECK(info.dropped > 0 && info.event_count == subscriber.calls);
	CHECK_EQ(info.event_count + info.dropped, COUNT);
	accel_profiler_destroy(profiler);
}

struct load {
	pthread_t thread;
	accel_queue *queue;
	struct counter counter;
	accel_buffer *buffer;
	int64_t submitted;
	accel_status status;
	atomic_bool stop;
};

static void *submit_until_stopped(void *arg)
{
	struct load *load = arg;
	accel_fence fence;

	while (!load->status && !load->stop) {
		uint64_t began = accel_range_begin();

		for (int i = 0; i < 20 && !load->status; i++, load->submitted++)
			load->status = counter_increment(&load->counter, load->queue, load->buffer,
							 &fence);
		load->status = load->status ?: accel_wait(fence, PATIENCE);
		accel_range_end(began, "batch");
	}
	return NULL;
}

TEST(profiler, starting_and_stopping_under_load_changes_no_result)
{
	struct load loads[3] = { 0 };
	size_t kernels = 0;
	struct fixture f;

	fixture_open(&f, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(loads); i++) {
		loads[i].counter = counter_create(&f);
		loads[i].buffer = fixture_values(&f, 1);
		CHECK_OK(accel_queue_create(f.device, NULL, &loads[i].queue));
		CHECK(!pthread_create(&loads[i].thread, NULL, submit_until_stopped, &loads[i]));
	}
	for (int round = 0; round < 40; round++) {
		accel_profiler *profiler = start(2000);
		accel_profiler *other = round % 3 ? NULL : start(10);
		accel_device *passing = NULL;

		CHECK(round % 8 || !accel_device_open(NULL, NULL, &passing));
		test_sleep(test_random() % (3 * ACCEL_MILLISECOND));
		accel_profiler_destroy(other);
		accel_device_close(passing);
		stop(profiler);
		kernels += search(profiler, ACCEL_TRACE_KERNEL, "add", 0, NULL);
		accel_profiler_destroy(profiler);
	}
	for (size_t i = 0; i < ARRAY_SIZE(loads); i++) {
		loads[i].stop = true;
		pthread_join(loads[i].thread, NULL);
		CHECK_EQ(loads[i].status, ACCEL_OK);
		CHECK_EQ(VALUES(loads[i].buffer)[0], loads[i].submitted);
		accel_queue_destroy(loads[i].queue);
	}
	CHECK(kernels > 0);
	fixture_close(&f);
}
