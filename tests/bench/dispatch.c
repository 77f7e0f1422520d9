/* SPDX-License-Identifier: MIT */
/* What it costs to get an empty kernel run. */
#include "bench/bench.h"

#include <stdio.h>
#include <time.h>

#define FAST_TRIPS 20000
#define SLOW_TRIPS 1000
#define WAKES 100
#define OPEN_LIMIT_MS 20
#define CURVE_POINTS 200

static double samples[FAST_TRIPS];

static double median_of(const char *failure, size_t count)
{
	must(failure);
	return measure_percentile(samples, count, 0.5);
}

struct dispatch {
	struct subject subject;
	struct echo echo;
	struct pocl *pocl;
	struct series p50, p99, floor_p50, floor_p99, pocl_p50;
	struct series pipelined, pocl_pipelined, wake, socket, open;
};

static void dispatch_round(struct dispatch *d)
{
	double value;

	series_add(&d->p50,
		   median_of(subject_round_trips(&d->subject, samples, FAST_TRIPS), FAST_TRIPS));
	series_add(&d->p99, measure_percentile(samples, FAST_TRIPS, 0.99));
	floor_begin(&d->echo);
	must(measure_trips(floor_trip, &d->echo, samples, FAST_TRIPS));
	floor_end(&d->echo);
	series_add(&d->floor_p50, measure_percentile(samples, FAST_TRIPS, 0.5));
	series_add(&d->floor_p99, measure_percentile(samples, FAST_TRIPS, 0.99));
	series_add(&d->pocl_p50,
		   median_of(measure_trips(pocl_trip, d->pocl, samples, SLOW_TRIPS), SLOW_TRIPS));

	must(subject_pipelined(&d->subject, &value));
	series_add(&d->pipelined, value);
	measure_rest(REST_NS);
	series_add(&d->pocl_pipelined, pocl_pipelined(d->pocl));

	series_add(&d->wake, median_of(subject_wakes(&d->subject, samples, WAKES), WAKES));
	series_add(&d->socket,
		   median_of(measure_rested_trips(socket_trip, &d->echo, samples, WAKES), WAKES));

	must(measure_open(NULL, EMPTY_MODULE, &value));
	series_add(&d->open, value);
}

static void write_curve(FILE *file, const char *name, const char *failure, size_t count)
{
	must(failure);
	fputs(name, file);
	for (int i = 0; i < CURVE_POINTS; i++)
		fprintf(file, "\t%.0f",
			measure_percentile(samples, count, (i + 0.5) / CURVE_POINTS));
	fputc('\n', file);
}

/* One more round, whole, for tools/draw-latency. */
static void write_curves(struct dispatch *d)
{
	FILE *file = fopen(BUILD_DIR "/latency.tsv", "we");

	must(file ? NULL : "cannot write latency.tsv");
	floor_begin(&d->echo);
	must(measure_trips(floor_trip, &d->echo, samples, FAST_TRIPS));
	floor_end(&d->echo);
	write_curve(file, "one cache line each way", NULL, FAST_TRIPS);
	write_curve(file, "libaccel", subject_round_trips(&d->subject, samples, FAST_TRIPS),
		    FAST_TRIPS);
	write_curve(file, "PoCL", measure_trips(pocl_trip, d->pocl, samples, SLOW_TRIPS),
		    SLOW_TRIPS);
	write_curve(file, "libaccel, device asleep",
		    subject_wakes(&d->subject, samples, SLOW_TRIPS), SLOW_TRIPS);
	fclose(file);
}

void bench_dispatch(void)
{
	struct dispatch d = { 0 };
	double p50;

	use_cpus(0, 2);
	echo_start(&d.echo);
	d.pocl = pocl_open();
	must(subject_open(&d.subject, NULL, EMPTY_MODULE));
	for (int round = 0; round < ROUNDS; round++)
		dispatch_round(&d);
	write_curves(&d);
	subject_close(&d.subject);
	pocl_close(d.pocl);
	echo_stop(&d.echo);

	p50 = series_median(&d.p50);
	report("round_trip_p50_ns", p50, "cache-line floor", series_median(&d.floor_p50), AT_MOST,
	       1.5);
	report("round_trip_p50_ns", p50, "PoCL", series_median(&d.pocl_p50), TIMES_FASTER, 40);
	report("round_trip_p99_ns", series_median(&d.p99), "cache-line floor, p99",
	       series_median(&d.floor_p99), NO_TARGET, 0);
	report("pipelined_ns", series_median(&d.pipelined), "PoCL",
	       series_median(&d.pocl_pipelined), TIMES_FASTER, 50);
	report("wake_p50_ns", series_median(&d.wake), "Unix socket", series_median(&d.socket),
	       AT_MOST, 1.3);
	report("open_ms", series_median(&d.open), "limit", OPEN_LIMIT_MS, AT_MOST, 1);
}

void bench_one_cpu(void)
{
	struct series ours = { 0 };
	struct series socket = { 0 };
	struct subject subject;
	struct echo echo;

	use_cpus(0, 1);
	echo_start(&echo);
	must(subject_open(&subject, NULL, EMPTY_MODULE));
	for (int round = 0; round < ROUNDS; round++) {
		series_add(&ours, median_of(subject_round_trips(&subject, samples, SLOW_TRIPS),
					    SLOW_TRIPS));
		series_add(&socket,
			   median_of(measure_trips(socket_trip, &echo, samples, SLOW_TRIPS),
				     SLOW_TRIPS));
	}
	subject_close(&subject);
	echo_stop(&echo);
	report("one_cpu_round_trip_ns", series_median(&ours), "Unix socket, one CPU",
	       series_median(&socket), AT_MOST, 2);
}

static double cpu_us(pid_t pid)
{
	struct timespec used = { 0 };
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &used))
		must("cannot read the device's CPU time");
	return (double)used.tv_sec * 1e6 + (double)used.tv_nsec / 1e3;
}

void bench_idle(void)
{
	accel_device_info info = { .struct_size = sizeof(info) };
	struct subject subject;
	double before;

	must(subject_open(&subject, NULL, EMPTY_MODULE));
	must_work(accel_device_get_info(subject.device, &info));
	must(subject_round_trips(&subject, samples, SLOW_TRIPS));
	measure_rest(10 * ACCEL_MILLISECOND);
	before = cpu_us(info.pid);
	measure_rest(ACCEL_SECOND);
	report("idle_cpu_us", cpu_us(info.pid) - before, "one idle second", 1e6, AT_MOST, 0);
	subject_close(&subject);
}
