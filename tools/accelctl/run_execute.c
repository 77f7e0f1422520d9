/* SPDX-License-Identifier: MIT */
/* Making the call, timing it, and reporting on both. */
#include "run.h"

#include "hlo_file.h"

#include <inttypes.h>
#include <time.h>

static accel_status submit(struct run *run, accel_fence *fence)
{
	if (run->program)
		return accel_submit_program(run->queue, run->program, run->slices, run->slice_count,
					    fence);
	return accel_submit(run->queue, run->thunk, run->buffers,
			    run->arg_count + run->result_count, fence);
}

static int call_once(struct run *run)
{
	uint64_t timeout_ns = run->options->timeout_ns;
	accel_status status;
	accel_fence fence;

	if (submit(run, &fence))
		return print_library_error();
	status = accel_wait(fence, timeout_ns);
	if (status == ACCEL_DEADLINE_EXCEEDED)
		return print_error("%s did not finish within the --timeout of %g s", run->target,
				   (double)timeout_ns / 1e9);
	if (status && run->program)
		hlo_file_report(run->target);
	else if (status)
		run_explain_failure(run, status);
	return status ? EXIT_FAILURE : 0;
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * ACCEL_SECOND + (uint64_t)now.tv_nsec;
}

static int compare_times(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a;
	uint64_t y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

static struct timing summarise(uint64_t *times, uint64_t count)
{
	uint64_t total = 0;

	qsort(times, count, sizeof(*times), compare_times);
	for (uint64_t i = 0; i < count; i++)
		total += times[i];
	return (struct timing){
		.calls = count,
		.min_ns = times[0],
		.p50_ns = times[(count - 1) / 2],
		.p99_ns = times[(count * 99 - 1) / 100],
		.max_ns = times[count - 1],
		.mean_ns = total / count,
	};
}

int run_execute(struct run *run)
{
	uint64_t count = run->options->repeat;
	uint64_t *times;
	int status;

	/* Not timed: it wakes the device and faults the buffers in. */
	status = call_once(run);
	if (status || !count)
		return status;
	times = calloc(count, sizeof(*times));
	if (!times)
		return print_no_memory();
	for (uint64_t i = 0; i < count && !status; i++) {
		uint64_t start = now_ns();

		status = call_once(run);
		times[i] = now_ns() - start;
	}
	if (!status)
		run->timing = summarise(times, count);
	free(times);
	return status;
}

static void print_time(FILE *stream, const char *label, uint64_t ns)
{
	fprintf(stream, "  %-5s %10s\n", label, TIME_TEXT(ns));
}

static void print_timing(FILE *stream, const char *target, const struct timing *timing)
{
	print_line(stream, "%s: %" PRIu64 " call%s, from submit to the end of the wait", target,
		   timing->calls, timing->calls == 1 ? "" : "s");
	print_time(stream, "min", timing->min_ns);
	print_time(stream, "p50", timing->p50_ns);
	print_time(stream, "p99", timing->p99_ns);
	print_time(stream, "max", timing->max_ns);
	print_time(stream, "mean", timing->mean_ns);
}

static json_t *describe_timing(const struct timing *timing)
{
	if (!timing->calls)
		return json_null();
	/* clang-format off */
	return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I}",
			 "calls", (json_int_t)timing->calls,
			 "min_ns", (json_int_t)timing->min_ns,
			 "p50_ns", (json_int_t)timing->p50_ns,
			 "p99_ns", (json_int_t)timing->p99_ns,
			 "max_ns", (json_int_t)timing->max_ns,
			 "mean_ns", (json_int_t)timing->mean_ns);
	/* clang-format on */
}

static json_t *describe_operand(const char *file, const accel_shape *shape)
{
	char text[ACCEL_SHAPE_TEXT_SIZE];

	return json_pack("{s:o, s:s}", "file", file ? json_text(file) : json_null(), "shape",
			 accel_shape_format(shape, text, sizeof(text)));
}

static json_t *describe_run(const struct run *run)
{
	json_t *args = json_array();
	json_t *results = json_array();

	for (size_t i = 0; i < run->arg_count; i++)
		json_append(&args, describe_operand(run->inputs[i].name, &run->args[i]));
	for (size_t i = 0; i < run->result_count; i++)
		json_append(&results, describe_operand(run->output_names[i], &run->results[i]));
	return json_pack("{s:o, s:o, s:o, s:o, s:o}", "target", json_text(run->target), "args",
			 args, "results", results, "timing", describe_timing(&run->timing),
			 "summary", summary_describe(&run->summary));
}

int run_report(const struct run *run)
{
	FILE *stream = outputs_use_stdout(run->outputs, run->output_count) ? stderr : stdout;

	if (run->options->json)
		return print_json(stream, describe_run(run)) ?: print_flush();
	if (run->timing.calls)
		print_timing(stream, run->target, &run->timing);
	if (run->summary.profiler)
		summary_print(stream, &run->summary);
	return print_flush();
}
