/* SPDX-License-Identifier: MIT */
/* What it costs a process to be asked for its statistics, far more often than anyone would. */
#include "bench/bench.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#define TRIPS 200000
#define ASK_EVERY_NS (10 * ACCEL_MILLISECOND)
#define ANSWER_BUDGET_MS 5

static double samples[TRIPS];

/* By pid, and so through the page, as accelctl asks. */
static double ask(void)
{
	uint64_t start = measure_now();
	accel_stats *stats;

	must_work(accel_stats_take(getpid(), &stats));
	accel_stats_destroy(stats);
	return (double)(measure_now() - start) / ACCEL_MILLISECOND;
}

static void *keep_asking(void *done)
{
	while (!*(atomic_bool *)done) {
		ask();
		measure_rest(ASK_EVERY_NS);
	}
	return NULL;
}

static double median_trip(struct subject *subject)
{
	must(subject_round_trips(subject, samples, TRIPS));
	return measure_percentile(samples, TRIPS, 0.5);
}

static double watched_trip(struct subject *subject)
{
	atomic_bool done = false;
	pthread_t asker;
	double ns;

	must(pthread_create(&asker, NULL, keep_asking, &done) ? "cannot start a thread" : NULL);
	ns = median_trip(subject);
	done = true;
	pthread_join(asker, NULL);
	return ns;
}

void bench_watched(void)
{
	struct series alone = { 0 }, watched = { 0 }, answer = { 0 };
	struct subject subject;
	accel_buffer *weights;

	use_cpus(0, 2);
	must(subject_open(&subject, "soft", EMPTY_MODULE));
	must_work(accel_buffer_create(subject.device,
				      ACCEL_DESC(accel_buffer_desc, .size = 1 << 30), &weights));
	memset(accel_buffer_data(weights), 1, accel_buffer_size(weights));
	for (int round = 0; round < ROUNDS; round++) {
		series_add(&alone, median_trip(&subject));
		series_add(&watched, watched_trip(&subject));
		series_add(&answer, ask());
	}
	report("watched_trip_p50_ns", series_median(&watched), "unwatched", series_median(&alone),
	       AT_MOST, 1.1);
	report("stats_answer_ms", series_median(&answer), "the budget", ANSWER_BUDGET_MS, AT_MOST,
	       1);
	accel_buffer_destroy(weights);
	subject_close(&subject);
}
