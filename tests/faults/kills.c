/* SPDX-License-Identifier: MIT */
/* Faults at random moments, while four threads each use the device in their own way. */
#include "faults/fragile.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A sanitizer makes each start several times slower. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define KILLS 100
#else
#define KILLS 1000
#endif

#define COUNT 40000 /* more than a staging chunk holds */
#define SHAPES "s64[40000] -> s64[40000]"

static struct fixture f;
static accel_thunk *twice;
static atomic_bool stopping;

struct user {
	/* Makes `out` four times `in`. */
	accel_status (*submit)(struct user *user);
	accel_scope scope; /* of `middle` */
	pthread_t thread;
	accel_queue *queue;
	accel_queue *second;
	accel_graph *graph;
	accel_buffer *in;
	accel_buffer *middle;
	accel_buffer *out;
	atomic_ulong good;
	unsigned long lost;
	char complaint[1200];
};

static accel_status by_calls(struct user *u)
{
	return accel_submit(u->queue, twice, BUFFERS(u->in, u->middle), NULL)
		       ?: accel_submit(u->queue, twice, BUFFERS(u->middle, u->out), NULL);
}

/* It waits in the middle, so that a fault can take the device's memory and no command. */
static accel_status by_transfers(struct user *u)
{
	accel_fence fence;

	return accel_submit_write(u->queue, WHOLE(u->middle), VALUES(u->in), NULL)
		       ?: accel_submit(u->queue, twice, BUFFERS(u->middle, u->middle), &fence)
		       ?: accel_wait(fence, PATIENCE)
		       ?: accel_submit(u->queue, twice, BUFFERS(u->middle, u->middle), NULL)
		       ?: accel_submit_read(u->queue, VALUES(u->out), WHOLE(u->middle), NULL);
}

static accel_status by_graph(struct user *u)
{
	return accel_submit_graph(u->queue, u->graph, NULL, 0, NULL);
}

static accel_status by_new_objects(struct user *u)
{
	accel_shape shape = { ACCEL_S64, 1, { COUNT } };
	accel_thunk *thunk = NULL;
	accel_fence fence;
	accel_status status =
		accel_queue_create(f.device, ACCEL_DESC(accel_queue_desc, 2), &u->second)
			?: accel_thunk_create(f.device,
					      ACCEL_DESC(accel_thunk_desc, f.module, "times", &shape, 1, NULL, 1),
					      &thunk)
			?: accel_submit(u->second, thunk, BUFFERS(u->in, u->middle), &fence)
			?: accel_submit_wait(u->queue, fence, NULL)
			?: accel_submit(u->queue, thunk, BUFFERS(u->middle, u->out), NULL);

	accel_thunk_destroy(thunk);
	return status;
}

static accel_status double_on_host(void *context, void *const *data, char *message)
{
	for (size_t i = 0; i < COUNT; i++)
		((int64_t *)data[1])[i] = 2 * ((int64_t *)data[0])[i];
	return ACCEL_OK;
}

static accel_status drain(accel_queue *queue)
{
	return queue ? accel_wait(accel_queue_fence(queue), PATIENCE) : ACCEL_OK;
}

static void do_round(struct user *u, int64_t round)
{
	accel_status status;

	for (size_t i = 0; i < COUNT; i += 997)
		VALUES(u->in)[i] = round + (int64_t)i;
	accel_queue_clear(u->queue);
	status = u->submit(u);
	if (drain(u->second) == ACCEL_DEADLINE_EXCEEDED ||
	    drain(u->queue) == ACCEL_DEADLINE_EXCEEDED)
		status = ACCEL_DEADLINE_EXCEEDED;
	status = status ?: drain(u->queue);
	accel_queue_destroy(u->second);
	u->second = NULL;

	if (status == ACCEL_DEVICE_LOST || status == ACCEL_ABORTED || status == ACCEL_DATA_LOSS)
		u->lost++;
	else if (status)
		snprintf(u->complaint, sizeof(u->complaint), "%s", accel_error_message());
	for (size_t i = 0; !status && i < COUNT; i += 997) {
		if (VALUES(u->out)[i] != 4 * (round + (int64_t)i))
			snprintf(u->complaint, sizeof(u->complaint),
				 "a wrong result was called good");
	}
	u->good += !status;
}

static void *user_main(void *arg)
{
	struct user *u = arg;

	for (int64_t round = 1; !stopping && !u->complaint[0]; round++)
		do_round(u, round);
	return NULL;
}

static void start_user(struct user *u)
{
	u->in = fixture_values(&f, COUNT);
	u->out = fixture_values(&f, COUNT);
	u->middle = fixture_create(&f, COUNT * sizeof(int64_t), u->scope, 0);
	CHECK_OK(accel_queue_create(f.device, NULL, &u->queue));
	if (u->submit == by_graph) {
		accel_slice slices[] = { WHOLE(u->in), WHOLE(u->middle), WHOLE(u->out) };

		CHECK_OK(accel_graph_create(f.device, &u->graph));
		CHECK_OK(accel_graph_add_host_call(
			u->graph, ACCEL_DESC(accel_host_call, double_on_host, NULL, slices, 1, 1)));
		CHECK_OK(accel_graph_add_call(u->graph, twice,
					      ACCEL_DESC(accel_bindings, slices + 1, 2)));
		CHECK_OK(accel_graph_finish(u->graph));
	}
	CHECK(!pthread_create(&u->thread, NULL, user_main, u));
	EVENTUALLY(u->good);
}

/* A quarter of the kills come while the device is still restarting, or about then. */
static void kill_at_random(void)
{
	uint64_t faults = health_of(f.device).faults;
	bool early = test_random() % 4 == 0;

	EVENTUALLY(device_info(f.device).pid);
	EVENTUALLY(early || health_of(f.device).state == ACCEL_HEALTH_UP);
	test_sleep(test_random() % (2 * ACCEL_MILLISECOND));
	device_signal(f.device, SIGKILL);
	EVENTUALLY(health_of(f.device).faults > faults);
}

TEST(kills, cost_only_the_work_in_flight)
{
	static struct user users[] = {
		{ by_calls, ACCEL_SCOPE_DEVICE },
		{ by_transfers, ACCEL_SCOPE_DEVICE },
		{ by_graph, ACCEL_SCOPE_SHARED },
		{ by_new_objects, ACCEL_SCOPE_SHARED },
	};
	size_t mappings = count_mappings(getpid(), "memfd:accel-");
	size_t fds;

	check_device_works();
	fds = count_fds(getpid());
	fragile_open(&f, "soft:memory=discrete,backoff_ms=0");
	twice = fixture_thunk(&f, "times", SHAPES, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(users); i++)
		start_user(&users[i]);
	for (int i = 0; i < KILLS; i++)
		kill_at_random();

	for (size_t i = 0; i < ARRAY_SIZE(users); i++) {
		unsigned long good = users[i].good;

		EVENTUALLY(users[i].good > good + 1 || users[i].complaint[0]);
	}
	stopping = true;
	for (size_t i = 0; i < ARRAY_SIZE(users); i++) {
		pthread_join(users[i].thread, NULL);
		if (users[i].complaint[0])
			FAIL("user %zu: %s", i, users[i].complaint);
		CHECK(users[i].lost);
		accel_graph_destroy(users[i].graph);
		accel_queue_destroy(users[i].queue);
	}
	CHECK_EQ(health_of(f.device).faults, KILLS);
	fixture_close(&f);
	EVENTUALLY(count_fds(getpid()) <= fds);
	EVENTUALLY(count_mappings(getpid(), "memfd:accel-") <= mappings);
	CHECK(waitpid(-1, NULL, WNOHANG) < 0);
}

TEST(kills, a_device_that_scribbles_on_all_it_shares_cannot_harm_the_host)
{
	accel_profiler *profiler;
	accel_thunk *vandalise;
	accel_module *hostile;
	accel_module *fragile;
	accel_thunk *thunk;
	accel_buffer *noise;
	accel_buffer *own;
	accel_buffer *y;

	fragile_open(&f, "soft:memory=discrete,backoff_ms=0,crash_limit=1000000");
	thunk = fixture_thunk(&f, "times", PAIR, NULL);
	fragile = f.module;
	CHECK_OK(accel_module_load(f.device, MODULE_PATH("hostile"), &hostile));
	f.module = hostile;
	vandalise = fixture_thunk(&f, "vandalise", "s64[2] ->", NULL);
	noise = fixture_create(&f, 16, ACCEL_SCOPE_SHARED, ACCEL_BUFFER_READ_ONLY);
	own = fixture_create(&f, 16, ACCEL_SCOPE_DEVICE, 0);
	y = pair_of(&f, 0, 0);
	CHECK_OK(accel_profiler_start(NULL, &profiler));
	for (int i = 0; i < KILLS / 10; i++) {
		char *report;

		VALUES(noise)[0] = (int64_t)(test_random() >> 33);
		VALUES(noise)[1] = 1 << test_random() % 12;
		CHECK_OK(accel_submit(f.queue, vandalise, &noise, 1, NULL));
		accel_submit_write(f.queue, WHOLE(own), VALUES(noise), NULL);
		accel_submit(f.queue, thunk, BUFFERS(own, y), NULL);
		accel_wait(accel_queue_fence(f.queue), 10 * ACCEL_MILLISECOND);
		CHECK_OK(accel_device_print_report(f.device, &report, NULL));
		free(report);

		CHECK_OK(accel_device_restart(f.device));
		accel_queue_clear(f.queue);
		CHECK_OK(accel_submit_fill(f.queue, WHOLE(own), &(int64_t){ i }, 8, NULL));
		CHECK_OK(fixture_run(&f, thunk, BUFFERS(own, y)));
		CHECK_EQ(VALUES(y)[1], 2 * i);
	}
	accel_profiler_destroy(profiler);
	accel_module_destroy(fragile);
	fixture_close(&f);
}
