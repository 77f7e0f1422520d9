/* SPDX-License-Identifier: MIT */
/* It keeps times and not events, so a long --repeat does not run into a profiler's limit. */
#include "summary.h"

#include <inttypes.h>
#include <search.h>
#include <string.h>

struct kernel {
	char *name;
	uint64_t *times;
	size_t count;
	uint64_t total_ns;
};

/* For an array that doubles whenever its count is a power of two. */
static void *with_room(void *array, size_t count, size_t size)
{
	return count & (count - 1) ? array : reallocarray(array, 2 * count ?: 1, size);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct kernel *)a)->name, ((const struct kernel *)b)->name);
}

static void free_kernel(void *arg)
{
	struct kernel *kernel = arg;

	free(kernel->name);
	free(kernel->times);
	free(kernel);
}

static struct kernel *add_kernel(struct summary *summary, const char *name)
{
	struct kernel **kernels =
		with_room(summary->kernels, summary->count, sizeof(struct kernel *));
	struct kernel *kernel;

	if (!kernels)
		return NULL;
	summary->kernels = kernels;
	kernel = calloc(1, sizeof(*kernel));
	if (!kernel)
		return NULL;
	kernel->name = strdup(name);
	if (!kernel->name || !tsearch(kernel, &summary->tree, compare_names)) {
		free_kernel(kernel);
		return NULL;
	}
	return kernels[summary->count++] = kernel;
}

static void on_event(void *context, const accel_trace_event *event)
{
	struct summary *summary = context;
	struct kernel **found;
	struct kernel *kernel;
	uint64_t *times;

	if (event->kind != ACCEL_TRACE_KERNEL)
		return;
	found = tfind(&(struct kernel){ (char *)event->name }, &summary->tree, compare_names);
	kernel = found ? *found : add_kernel(summary, event->name);
	times = kernel ? with_room(kernel->times, kernel->count, sizeof(*times)) : NULL;
	if (!times) {
		summary->no_memory = true;
		return;
	}
	kernel->times = times;
	times[kernel->count++] = event->end_ns - event->begin_ns;
	kernel->total_ns += event->end_ns - event->begin_ns;
}

int summary_start(struct summary *summary)
{
	if (accel_profiler_start(
		    ACCEL_DESC(accel_profiler_desc, .fn = on_event, .context = summary),
		    &summary->profiler))
		return print_library_error();
	return 0;
}

static int compare_numbers(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a;
	uint64_t y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

static int compare_totals(const void *left, const void *right)
{
	const struct kernel *a = *(struct kernel *const *)left;
	const struct kernel *b = *(struct kernel *const *)right;

	return compare_numbers(&b->total_ns, &a->total_ns) ?: compare_names(a, b);
}

int summary_stop(struct summary *summary)
{
	accel_profiler_info info = { .struct_size = sizeof(info) };

	if (accel_profiler_stop(summary->profiler) ||
	    accel_profiler_get_info(summary->profiler, &info))
		return print_library_error();
	if (summary->no_memory)
		return print_no_memory();
	summary->dropped = info.dropped;
	for (size_t i = 0; i < summary->count; i++) {
		struct kernel *kernel = summary->kernels[i];

		qsort(kernel->times, kernel->count, sizeof(*kernel->times), compare_numbers);
	}
	if (summary->count)
		qsort(summary->kernels, summary->count, sizeof(struct kernel *), compare_totals);
	return 0;
}

void summary_free(struct summary *summary)
{
	accel_profiler_destroy(summary->profiler);
	tdestroy(summary->tree, free_kernel);
	free(summary->kernels);
}

/* By nearest rank. */
static uint64_t percentile(const struct kernel *kernel, size_t percent)
{
	return kernel->times[(kernel->count * percent - 1) / 100];
}

/* The name comes last, where its width does not matter. */
void summary_print(FILE *stream, const struct summary *summary)
{
	print_line(stream, "%9s  %10s  %10s  %10s  kernel", "count", "total", "p50", "p99");
	for (size_t i = 0; i < summary->count; i++) {
		const struct kernel *kernel = summary->kernels[i];

		print_line(stream, "%9zu  %10s  %10s  %10s  %s", kernel->count,
			   TIME_TEXT(kernel->total_ns), TIME_TEXT(percentile(kernel, 50)),
			   TIME_TEXT(percentile(kernel, 99)), kernel->name);
	}
	if (summary->dropped)
		print_line(stream, "dropped events, which these figures lack: %" PRIu64,
			   summary->dropped);
}

static json_t *describe_kernel(const struct kernel *kernel)
{
	/* clang-format off */
	return json_pack("{s:o, s:I, s:I, s:I, s:I}",
			 "name", json_text(kernel->name),
			 "count", (json_int_t)kernel->count,
			 "total_ns", (json_int_t)kernel->total_ns,
			 "p50_ns", (json_int_t)percentile(kernel, 50),
			 "p99_ns", (json_int_t)percentile(kernel, 99));
	/* clang-format on */
}

json_t *summary_describe(const struct summary *summary)
{
	json_t *kernels;

	if (!summary->profiler)
		return json_null();
	kernels = json_array();
	for (size_t i = 0; i < summary->count; i++)
		json_append(&kernels, describe_kernel(summary->kernels[i]));
	return json_pack("{s:o, s:I}", "kernels", kernels, "dropped_events",
			 (json_int_t)summary->dropped);
}
