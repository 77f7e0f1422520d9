/* SPDX-License-Identifier: MIT */
/* Many threads at once, with both sides falling asleep and waking at every possible moment. */
#include "conformance/portable.h"

#include <pthread.h>
#include <stdlib.h>

#define THREADS 8

struct job {
	struct fixture *f;
	const struct counter *counter;
	accel_queue *queue; /* NULL: it makes its own */
	unsigned seed;
	int rounds;
	accel_fence fence;
	accel_status status;
};

static void run_all(struct job *jobs, size_t count, void *(*fn)(void *))
{
	pthread_t threads[2 * THREADS];

	for (size_t i = 0; i < count; i++)
		CHECK(!pthread_create(&threads[i], NULL, fn, &jobs[i]));
	for (size_t i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	for (size_t i = 0; i < count; i++)
		CHECK_OK(jobs[i].status);
}

/* Mostly no pause, sometimes one near the end of a spin, sometimes one past it. */
static void dawdle(unsigned *seed)
{
	uint64_t until = test_now() + (uint64_t)(rand_r(seed) % 4 ? 0 : rand_r(seed) % 8000);

	while (test_now() < until)
		continue;
	if (rand_r(seed) % 64 == 0)
		test_sleep(1);
}

/* A lost wake-up is a timeout, and a wait that returns early is a wrong count. */
static accel_status count_up(struct job *job, accel_queue *queue, accel_buffer *count)
{
	accel_status status = ACCEL_OK;
	int64_t want = 0;

	VALUES(count)[0] = 0;
	for (int i = 0; !status && i < job->rounds; i++) {
		for (int burst = rand_r(&job->seed) % 3; !status && burst >= 0; burst--, want++)
			status = counter_increment(job->counter, queue, count, &job->fence);
		dawdle(&job->seed);
		if (!status)
			status = accel_wait(job->fence, PATIENCE);
		if (!status && VALUES(count)[0] != want)
			status = ACCEL_DATA_LOSS;
		dawdle(&job->seed);
	}
	return status;
}

static void *counter_main(void *arg)
{
	struct job *job = arg;
	accel_buffer *count = NULL;
	accel_queue *own = NULL;

	job->status = accel_buffer_create(job->f->device, ACCEL_DESC(accel_buffer_desc, .size = 8),
					  &count);
	if (!job->status && !job->queue)
		job->status = accel_queue_create(job->f->device, NULL, &own);
	if (!job->status)
		job->status = count_up(job, own ?: job->queue, count);
	accel_queue_destroy(own);
	accel_buffer_destroy(count);
	return NULL;
}

/* depth 0: each thread has a queue of its own. */
static void stress(const char *keys, size_t threads, uint32_t depth, int rounds)
{
	struct job jobs[THREADS];
	struct counter counter;
	struct fixture f;

	fixture_open_with(&f, keys, NULL);
	accel_queue_destroy(f.queue);
	f.queue = NULL;
	if (depth)
		CHECK_OK(accel_queue_create(f.device, ACCEL_DESC(accel_queue_desc, .depth = depth),
					    &f.queue));
	counter = counter_create(&f);
	for (size_t i = 0; i < threads; i++)
		jobs[i] = (struct job){ &f, &counter, f.queue, (unsigned)test_random(), rounds };
	run_all(jobs, threads, counter_main);
	fixture_close(&f);
}

TEST(threads, no_wake_up_is_lost)
{
	stress("spin_us=0", 1, 4, 5000);
	stress("spin_us=2", 1, 4, 10000);
}

TEST(threads, share_one_small_queue)
{
	stress("", THREADS, 4, 500);
	stress("spin_us=0", THREADS, 4, 300);
}

TEST(threads, share_one_thunk_on_their_own_queues)
{
	stress("", THREADS, 0, 1000);
}

/* Makes one of everything, submits, and releases it all in a random order without waiting. */
static void *churn_main(void *arg)
{
	struct job *job = arg;
	accel_device *device = job->f->device;
	const accel_shape shape = { ACCEL_F32, 1, { 1000 } };

	for (int i = 0; !job->status && i < job->rounds; i++) {
		accel_buffer *buffer = NULL;
		accel_thunk *thunk = NULL;
		accel_queue *queue = NULL;
		uint64_t size = 4000 + (uint64_t)rand_r(&job->seed) % (3 << 20);
		int first = rand_r(&job->seed) % 3;

		if (accel_queue_create(device, NULL, &queue) ||
		    accel_buffer_create(device, ACCEL_DESC(accel_buffer_desc, .size = size),
					&buffer) ||
		    accel_thunk_create(
			    device,
			    ACCEL_DESC(accel_thunk_desc, NULL, "softmax", &shape, 1, NULL, 1),
			    &thunk))
			job->status = ACCEL_UNKNOWN;
		for (int j = 0; !job->status && j < 20; j++)
			job->status = accel_submit(queue, thunk, BUFFERS(buffer, buffer), NULL);
		for (int j = first; j < first + 3; j++) {
			accel_queue_destroy(j % 3 == 0 ? queue : NULL);
			accel_thunk_destroy(j % 3 == 1 ? thunk : NULL);
			accel_buffer_destroy(j % 3 == 2 ? buffer : NULL);
		}
	}
	return NULL;
}

TEST(threads, create_and_release_objects_at_once)
{
	struct job jobs[4];
	struct fixture f;

	fixture_open(&f, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		jobs[i] = (struct job){ &f, .seed = (unsigned)test_random(), .rounds = 60 };
	run_all(jobs, ARRAY_SIZE(jobs), churn_main);
	EVENTUALLY(memory_info(f.device).used == 0);
	CHECK_EQ(health_of(f.device).faults, 0);
	fixture_close(&f);
}

static void *open_and_submit_main(void *arg)
{
	struct job *job = arg;
	struct fixture *f = job->f;
	const accel_shape shape = { ACCEL_S64, 1, { 2 } };

	if (accel_device_open(NULL, NULL, &f->device) ||
	    accel_queue_create(f->device, NULL, &f->queue) ||
	    accel_module_load(f->device, MODULE_PATH("probe"), &f->module) ||
	    accel_buffer_create(f->device, ACCEL_DESC(accel_buffer_desc, .size = 16), f->buffers) ||
	    accel_thunk_create(f->device,
			       ACCEL_DESC(accel_thunk_desc, f->module, "gate", NULL, 0, &shape, 1),
			       f->thunks) ||
	    accel_submit(f->queue, f->thunks[0], f->buffers, 1, &job->fence) ||
	    accel_wait(job->fence, ACCEL_MILLISECOND) != ACCEL_DEADLINE_EXCEEDED)
		job->status = ACCEL_UNKNOWN;
	return NULL;
}

TEST(threads, a_device_and_its_work_outlive_the_thread_that_made_them)
{
	struct fixture f;
	struct job job = { &f };

	fixture_open(&f, MODULE_PATH("probe"));
	fixture_need(&f, "shared-memory");
	fixture_close(&f);
	f = (struct fixture){ .buffer_count = 1, .thunk_count = 1 };
	run_all(&job, 1, open_and_submit_main);
	test_sleep(20 * ACCEL_MILLISECOND);
	gate_open((struct gate){ f.buffers[0] });
	CHECK_OK(accel_wait(job.fence, PATIENCE));
	CHECK_OK(fixture_run(&f, fixture_thunk(&f, "sum", "", NULL), NULL, 0));
	fixture_close(&f);
}
