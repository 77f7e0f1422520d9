/* SPDX-License-Identifier: MIT */
#include "trace/timeline.h"

#include "transport/clock.h"
#include "transport/error.h"

/* An XSpace counts in signed picoseconds. This is 106 days. */
#define LATEST ((uint64_t)INT64_MAX / 1000)

/* Gives out the rows of one owner. */
struct packer {
	ARRAY_OF(struct span) open; /* on the first row, from the outside in */
	/*
	 * When each further row is free, as the leaves of a tree whose nodes hold the earliest time
	 * below them. Trying the rows in turn would take for ever if all events overlapped.
	 */
	uint64_t *free_at;
	size_t leaves;
	size_t used;
};

static void get_from_profiler(const void *profiler, uint64_t index, accel_trace_event *event)
{
	accel_profiler_get_event(profiler, index, event);
}

accel_status recording_of(accel_profiler *profiler, struct recording *recording)
{
	accel_trace_event first = { .struct_size = sizeof(first) };
	accel_status status;

	*recording = (struct recording){ { sizeof(recording->info) }, get_from_profiler, profiler };
	status = accel_profiler_get_info(profiler, &recording->info);
	if (status)
		return status;
	if (!recording->info.end_ns)
		return fail(ACCEL_FAILED_PRECONDITION, "the profiler has not been stopped");
	if (recording->info.event_count && accel_profiler_get_event(profiler, 0, &first))
		return fail(ACCEL_FAILED_PRECONDITION,
			    "the profiler gave its events to a function, and kept none");
	return ACCEL_OK;
}

accel_trace_event timeline_event(const struct timeline *timeline, const struct span *span)
{
	accel_trace_event event = { .struct_size = sizeof(event) };

	timeline->recording.get(timeline->recording.context, span->index, &event);
	return event;
}

/* A range or a wait may have begun before the recording did, and a device's times can be wrong. */
static uint64_t clamp(uint64_t time, uint64_t origin)
{
	return time > origin ? earlier(time - origin, LATEST) : 0;
}

static struct span span_of(const struct timeline *timeline, uint64_t index)
{
	accel_trace_event event = timeline_event(timeline, &(struct span){ .index = index });
	uint64_t origin = timeline->recording.info.begin_ns;
	bool on_device = ACCEL_TRACE_ON_DEVICE(event.kind);

	return (struct span){
		.begin = clamp(event.begin_ns, origin),
		.end = clamp(event.end_ns > event.begin_ns ? event.end_ns : event.begin_ns, origin),
		.index = index,
		.group = on_device ? event.device : 0,
		.owner = on_device ? event.queue : (uint32_t)event.thread,
		.kind = event.kind,
	};
}

/* A node that runs during a longer one is beside it, and no part of it. */
static bool may_enclose(const struct span *span)
{
	return !ACCEL_TRACE_ON_DEVICE(span->kind) || span->kind == ACCEL_TRACE_GRAPH;
}

static int compare_owners(const struct span *a, const struct span *b)
{
	return order(a->group, b->group) ?: order(a->owner, b->owner);
}

static int compare_rows(const struct span *a, const struct span *b)
{
	return compare_owners(a, b) ?: order(a->level, b->level);
}

static int compare_spans(const void *left, const void *right)
{
	const struct span *a = left;
	const struct span *b = right;

	return compare_rows(a, b)			  ?:
	       order(a->begin, b->begin)		  ?:
	       order(b->end, a->end)			  ?:
	       order(may_enclose(b), may_enclose(a)) ?: order(b->index, a->index);
}

static void set_free_at(struct packer *packer, size_t leaf, uint64_t time)
{
	uint64_t *tree = packer->free_at;
	size_t node = packer->leaves + leaf;

	tree[node] = time;
	while (node /= 2)
		tree[node] = earlier(tree[2 * node], tree[2 * node + 1]);
}

/* The first that is free. There is one, with a leaf for every span. */
static uint32_t take_further_row(struct packer *packer, const struct span *span)
{
	size_t node = 1;
	size_t leaf;

	while (node < packer->leaves)
		node = 2 * node + (packer->free_at[2 * node] > span->begin);
	leaf = node - packer->leaves;
	set_free_at(packer, leaf, span->end);
	if (leaf == packer->used)
		packer->used++;
	return (uint32_t)leaf + 1;
}

static bool fits_first_row(struct packer *packer, const struct span *span)
{
	for (; packer->open.count; packer->open.count--) {
		const struct span *outer = &packer->open.at[packer->open.count - 1];

		if (outer->end > span->begin)
			return may_enclose(outer) && outer->end >= span->end;
	}
	return true;
}

/* The spans are sorted. False if memory runs out. */
static bool assign_levels(struct packer *packer, struct span *spans, size_t count)
{
	for (struct span *span = spans; span < spans + count; span++) {
		if (span > spans && compare_owners(span - 1, span)) {
			packer->open.count = 0;
			while (packer->used)
				set_free_at(packer, --packer->used, 0);
		}
		if (!fits_first_row(packer, span))
			span->level = take_further_row(packer, span);
		else if (array_reserve(&packer->open, 1))
			*array_next(&packer->open) = *span;
		else
			return false;
	}
	return true;
}

static bool pack(struct span *spans, size_t count)
{
	struct packer packer = { .leaves = 1 };
	bool ok;

	while (packer.leaves < count)
		packer.leaves *= 2;
	packer.free_at = calloc(2 * packer.leaves, sizeof(*packer.free_at));
	qsort(spans, count, sizeof(*spans), compare_spans);
	ok = packer.free_at && assign_levels(&packer, spans, count);
	free(packer.free_at);
	free(packer.open.at);
	qsort(spans, count, sizeof(*spans), compare_spans);
	return ok;
}

static bool find_rows(struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->count; i++) {
		const struct span *span = &timeline->spans[i];

		if (!i || compare_rows(span - 1, span)) {
			if (!array_reserve(&timeline->rows, 1))
				return false;
			*array_next(&timeline->rows) = (struct row){ span };
		}
		timeline->rows.at[timeline->rows.count - 1].count++;
	}
	return true;
}

accel_status timeline_build(struct timeline *timeline, const struct recording *recording)
{
	size_t count = recording->info.event_count;

	*timeline = (struct timeline){ *recording, calloc(count ?: 1, sizeof(struct span)), count };
	if (!timeline->spans)
		return fail_no_memory();
	for (size_t i = 0; i < count; i++)
		timeline->spans[i] = span_of(timeline, i);
	return pack(timeline->spans, count) && find_rows(timeline) ? ACCEL_OK : fail_no_memory();
}

void timeline_free(struct timeline *timeline)
{
	free(timeline->spans);
	free(timeline->rows.at);
}
