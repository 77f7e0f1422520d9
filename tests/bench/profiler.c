/* SPDX-License-Identifier: MIT */
/* What the profiler adds to each event, and what is left of that when it is off. */
#include "bench/bench.h"

#define EVENT_BUDGET_NS 100
#define TRIPS 20000
#define RANGES 200000
#define NODES 1000
#define LAUNCHES 200

struct rig {
	struct subject subject;
	accel_graph *graph;
};

/* Each returns its nanoseconds in all. */
typedef double workload_fn(struct rig *rig);

static double trips(struct rig *rig)
{
	struct subject *subject = &rig->subject;
	uint64_t start = measure_now();
	accel_fence fence;

	for (int i = 0; i < TRIPS; i++)
		must_work(accel_submit(subject->queue, subject->thunk, subject->buffers, 3, &fence)
				  ?: accel_wait(fence, ACCEL_FOREVER));
	return (double)(measure_now() - start);
}

static double ranges(struct rig *rig)
{
	uint64_t start = measure_now();

	for (int i = 0; i < RANGES; i++)
		accel_range_end(accel_range_begin(), "decode one token");
	return (double)(measure_now() - start);
}

static double nodes(struct rig *rig)
{
	uint64_t start = measure_now();
	accel_fence fence;

	for (int i = 0; i < LAUNCHES; i++)
		must_work(accel_submit_graph(rig->subject.queue, rig->graph, NULL, 0, &fence)
				  ?: accel_wait(fence, ACCEL_FOREVER));
	return (double)(measure_now() - start);
}

static void record_chain(struct rig *rig)
{
	accel_slice slices[3];

	for (int i = 0; i < 3; i++)
		slices[i] = accel_buffer_slice(rig->subject.buffers[i]);
	must_work(accel_graph_create(rig->subject.device, &rig->graph));
	for (int i = 0; i < NODES; i++)
		must_work(accel_graph_add_call(rig->graph, rig->subject.thunk,
					       ACCEL_DESC(accel_bindings, slices, 3)));
	must_work(accel_graph_finish(rig->graph));
}

/* Only the events that were kept count, so dropping one does not make it cheaper. */
static double added_per_event(struct rig *rig, workload_fn *workload, uint64_t events)
{
	struct series added = { 0 };

	for (int round = 0; round < ROUNDS; round++) {
		accel_profiler_info info = { sizeof(info) };
		double off = workload(rig);
		accel_profiler *profiler;
		double on;

		must_work(accel_profiler_start(NULL, &profiler));
		on = workload(rig);
		must_work(accel_profiler_stop(profiler)
				  ?: accel_profiler_get_info(profiler, &info));
		must(info.event_count + info.dropped == events ? NULL : "events went missing");
		accel_profiler_destroy(profiler);
		series_add(&added, (on - off) / (double)info.event_count);
	}
	return series_median(&added);
}

void bench_profiler(void)
{
	struct series off = { 0 }, trip = { 0 };
	struct rig rig;

	use_cpus(0, 2);
	must(subject_open(&rig.subject, "soft", EMPTY_MODULE));
	record_chain(&rig);
	report("traced_trip_event_ns", added_per_event(&rig, trips, 3 * (uint64_t)TRIPS),
	       "the budget", EVENT_BUDGET_NS, AT_MOST, 1);
	report("traced_node_ns", added_per_event(&rig, nodes, LAUNCHES * (uint64_t)(NODES + 3)),
	       "the budget", EVENT_BUDGET_NS, AT_MOST, 1);
	report("traced_range_ns", added_per_event(&rig, ranges, RANGES), "the budget",
	       EVENT_BUDGET_NS, AT_MOST, 1);

	/* A range that is off makes the one test that a submit or a wait does, and two calls. */
	for (int round = 0; round < ROUNDS; round++) {
		series_add(&off, ranges(&rig) / RANGES);
		series_add(&trip, trips(&rig) / TRIPS);
	}
	report("untraced_range_ns", series_median(&off), "a round trip", series_median(&trip),
	       AT_MOST, 0.05);
	accel_graph_destroy(rig.graph);
	subject_close(&rig.subject);
}
