/* SPDX-License-Identifier: MIT */
/* Eight threads on their own queues against one, on two CPUs. */
#include "bench/bench.h"

#include <pthread.h>
#include <stdatomic.h>

#define THREADS 8
#define DURATION_NS (100 * ACCEL_MILLISECOND)

struct client {
	pthread_t thread;
	const struct subject *subject;
	accel_queue *queue;
	bool pipelined;
	uint64_t calls;
};

static atomic_bool stop;

static void *client_main(void *arg)
{
	struct client *client = arg;
	const struct subject *subject = client->subject;
	uint64_t calls = 0;

	while (!atomic_load_explicit(&stop, memory_order_relaxed)) {
		accel_fence fence;

		must_work(accel_submit(client->queue, subject->thunk, subject->buffers, 3, &fence));
		if (!client->pipelined)
			must_work(accel_wait(fence, 30 * ACCEL_SECOND));
		calls++;
	}
	must_work(accel_queue_drain(client->queue, 30 * ACCEL_SECOND));
	client->calls = calls;
	return NULL;
}

static uint64_t executed(const struct client *clients, int count)
{
	accel_queue_info info = { sizeof(info) };
	uint64_t total = 0;

	for (int i = 0; i < count; i++) {
		must_work(accel_queue_get_info(clients[i].queue, &info));
		total += info.executed;
	}
	return total;
}

/* Calls that ran in each microsecond, by all threads together. */
static double rate(struct client *clients, int count, bool pipelined)
{
	uint64_t before = executed(clients, count);
	uint64_t start = measure_now();
	uint64_t calls = 0;

	stop = false;
	for (int i = 0; i < count; i++) {
		clients[i].pipelined = pipelined;
		must(pthread_create(&clients[i].thread, NULL, client_main, &clients[i])
			     ? "cannot start a thread"
			     : NULL);
	}
	measure_rest(DURATION_NS);
	stop = true;
	for (int i = 0; i < count; i++) {
		pthread_join(clients[i].thread, NULL);
		calls += clients[i].calls;
	}
	must(executed(clients, count) - before == calls ? NULL : "not every call ran");
	return 1e3 * (double)calls / (double)(measure_now() - start);
}

void bench_threads(void)
{
	struct series rates[2][2] = { 0 };
	struct client clients[THREADS];
	struct subject subject;

	use_cpus(0, 2);
	must(subject_open(&subject, NULL, EMPTY_MODULE));
	for (int i = 0; i < THREADS; i++) {
		clients[i].subject = &subject;
		must_work(accel_queue_create(subject.device, NULL, &clients[i].queue));
	}
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < 4; i++)
			series_add(&rates[i / 2][i % 2], rate(clients, i % 2 ? THREADS : 1, i / 2));
	}
	report("8_threads_pipelined_per_us", series_median(&rates[1][1]), "one thread",
	       series_median(&rates[1][0]), AT_LEAST, 0.5);
	report("8_threads_waiting_per_us", series_median(&rates[0][1]), "one thread",
	       series_median(&rates[0][0]), AT_LEAST, 0.5);
	for (int i = 0; i < THREADS; i++)
		accel_queue_destroy(clients[i].queue);
	subject_close(&subject);
}
