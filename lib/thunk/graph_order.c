/* SPDX-License-Identifier: MIT */
/*
 * Which nodes wait for which, by XLA's rule: two uses clash if they overlap and one writes.
 *
 * XLA compares every pair. Here each memory is cut into segments that know their last writer and
 * their readers since, which takes O(n log n). Two things keep the edges as few: a long list of
 * readers becomes one join, and so do the writers beneath a read of very many segments. Only the
 * latter can add a wait that the rule does not ask for.
 */
#include "thunk/graph.h"

#define NONE UINT32_MAX

/* Past these, joins are used. */
#define MAX_READERS 16
#define MAX_SEGMENTS 64

struct segment {
	size_t end; /* the point where the next begins */
	uint32_t writer;
	uint32_t reader_count;
	uint32_t readers[MAX_READERS];
};

/* The points are the ends of all uses, numbered in order across all memories. */
struct extent {
	size_t begin;
	size_t end;
};

struct builder {
	struct dag *dag;
	struct extent *ranges;	   /* of each use */
	struct segment **segments; /* for each point, the one that begins there, or NULL */
	uint64_t *begins;	   /* the same as a bit for each point */
	uint64_t *summary;	   /* and a bit for each word of that which is not 0 */
	ARRAY_OF(uint32_t) waits;  /* a stack: what the vertices in the making wait for */
	uint32_t sequence;	   /* the latest vertex whose node is in_sequence */
	bool failed;
};

static void wait_for(struct builder *b, uint32_t vertex)
{
	if (vertex == NONE)
		return;
	b->failed |= !array_reserve(&b->waits, 1);
	if (!b->failed)
		*array_next(&b->waits) = vertex;
}

static void wait_for_readers(struct builder *b, const struct segment *segment)
{
	for (uint32_t i = 0; i < segment->reader_count; i++)
		wait_for(b, segment->readers[i]);
}

/* Adds a vertex that waits for what is on the stack above `base`, and takes that off. */
static uint32_t add_vertex(struct builder *b, uint32_t node, size_t base)
{
	struct dag *dag = b->dag;
	uint32_t index = (uint32_t)dag->vertices.count;
	uint32_t depth = 0;

	b->failed |= dag->vertices.count + dag->edges.count > ACCEL_MAX_GRAPH_SIZE / 8 ||
		     !array_reserve(&dag->vertices, 1);
	b->failed = b->failed || !array_reserve(&dag->edges, b->waits.count - base);
	if (b->failed || (node == JOIN && b->waits.count == base))
		return NONE;
	while (b->waits.count > base) {
		uint32_t from = b->waits.at[--b->waits.count];
		struct vertex *before = &dag->vertices.at[from];

		if (before->last_successor != index)
			*array_next(&dag->edges) = (struct edge){ from, index };
		before->last_successor = index;
		depth = before->depth > depth ? before->depth : depth;
	}
	depth += node != JOIN;
	*array_next(&dag->vertices) = (struct vertex){ node, depth };
	dag->depth = depth > dag->depth ? depth : dag->depth;
	return index;
}

static void set_segment(struct builder *b, size_t point, struct segment *segment)
{
	uint64_t *word = &b->begins[point / 64];

	b->segments[point] = segment;
	*word ^= UINT64_C(1) << point % 64;
	b->summary[point / 4096] &= ~(UINT64_C(1) << point / 64 % 64);
	b->summary[point / 4096] |= (uint64_t)(*word != 0) << point / 64 % 64;
}

static size_t top_bit(uint64_t word)
{
	return 63 - (size_t)__builtin_clzll(word);
}

/* The segment that holds a point. One always begins at 0. */
static struct segment *segment_at(const struct builder *b, size_t point)
{
	size_t word = point / 64;
	size_t group = word / 64;
	uint64_t bits = b->begins[word] & UINT64_MAX >> (63 - point % 64);

	if (!bits) {
		for (bits = b->summary[group] & ((UINT64_C(1) << word % 64) - 1); !bits;)
			bits = b->summary[--group];
		word = 64 * group + top_bit(bits);
		bits = b->begins[word];
	}
	return b->segments[64 * word + top_bit(bits)];
}

/* Makes a segment begin at the point. */
static void split(struct builder *b, size_t point)
{
	struct segment *before;
	struct segment *after;

	if (b->segments[point])
		return;
	after = malloc(sizeof(*after));
	b->failed |= !after;
	if (!after)
		return;
	before = segment_at(b, point);
	*after = *before;
	before->end = point;
	set_segment(b, point, after);
}

/* Returns the first of the segments that make up a range exactly, or NULL after a failure. */
static struct segment *locate(struct builder *b, struct extent range)
{
	split(b, range.begin);
	split(b, range.end);
	return b->failed ? NULL : b->segments[range.begin];
}

static struct segment *next_within(const struct builder *b, const struct segment *segment,
				   size_t end)
{
	return segment->end < end ? b->segments[segment->end] : NULL;
}

static void merge(struct builder *b, struct segment *first, size_t end)
{
	for (struct segment *next; (next = next_within(b, first, end));) {
		set_segment(b, first->end, NULL);
		first->end = next->end;
		free(next);
	}
}

/* Makes one segment of many, as if one writer had written all of them and one reader read. */
__attribute__((nonnull)) static void coarsen(struct builder *b, struct segment *first, size_t end)
{
	size_t base = b->waits.count;
	uint32_t writer;

	for (const struct segment *s = first; s; s = next_within(b, s, end))
		wait_for(b, s->writer);
	writer = add_vertex(b, JOIN, base);
	for (const struct segment *s = first; s; s = next_within(b, s, end))
		wait_for_readers(b, s);
	first->readers[0] = add_vertex(b, JOIN, base);
	first->reader_count = first->readers[0] != NONE;
	first->writer = writer;
	merge(b, first, end);
}

static void gather_waits(struct builder *b, struct extent range, bool writes)
{
	struct segment *first = locate(b, range);
	size_t count = 0;

	if (!first)
		return;
	for (const struct segment *s = first; s && !writes; s = next_within(b, s, range.end))
		count++;
	if (count > MAX_SEGMENTS)
		coarsen(b, first, range.end);
	for (const struct segment *s = first; s; s = next_within(b, s, range.end)) {
		wait_for(b, s->writer);
		if (writes)
			wait_for_readers(b, s);
	}
}

static void add_reader(struct builder *b, struct segment *segment, uint32_t vertex)
{
	if (segment->reader_count == MAX_READERS) {
		wait_for_readers(b, segment);
		segment->readers[0] = add_vertex(b, JOIN, 0);
		segment->reader_count = 1;
	}
	segment->readers[segment->reader_count++] = vertex;
}

static void leave_trace(struct builder *b, struct extent range, bool writes, uint32_t vertex)
{
	struct segment *first = locate(b, range);

	if (first && writes) {
		merge(b, first, range.end);
		first->writer = vertex;
		first->reader_count = 0;
		return;
	}
	for (struct segment *s = first; s; s = next_within(b, s, range.end))
		add_reader(b, s, vertex);
}

static void add_node(struct builder *b, const accel_graph *graph, uint32_t index)
{
	size_t first = graph->nodes.at[index].first_use;
	size_t end = first + graph->nodes.at[index].use_count;
	uint32_t vertex;

	for (size_t i = first; i < end; i++)
		gather_waits(b, b->ranges[i], graph->uses.at[i].writes);
	if (graph->nodes.at[index].in_sequence)
		wait_for(b, b->sequence);
	vertex = add_vertex(b, index, 0);
	if (graph->nodes.at[index].in_sequence)
		b->sequence = vertex;
	for (size_t i = first; i < end; i++)
		leave_trace(b, b->ranges[i], graph->uses.at[i].writes, vertex);
}

struct point {
	uint32_t memory;
	uint64_t place;
	size_t *number;
};

static int compare_points(const void *a, const void *b)
{
	const struct point *x = a;
	const struct point *y = b;

	if (x->memory != y->memory)
		return x->memory > y->memory ? 1 : -1;
	return (x->place > y->place) - (x->place < y->place);
}

/*
 * Each byte and each gap between bytes has a place, so that an empty slice clashes with an equal
 * one and with one that strictly surrounds it.
 */
static bool number_points(const accel_graph *graph, struct extent *ranges)
{
	size_t count = 2 * graph->uses.count;
	struct point *points = reallocarray(NULL, count + 1, sizeof(*points));
	size_t number = 0;

	if (!points)
		return false;
	for (size_t i = 0; i < count; i++) {
		const struct use *use = &graph->uses.at[i / 2];
		uint64_t offset = use->slice.offset;
		bool empty = !use->slice.size;

		if (i % 2)
			points[i] =
				(struct point){ use->memory, 2 * (offset + use->slice.size) + empty,
						&ranges[i / 2].end };
		else
			points[i] = (struct point){ use->memory, 2 * offset + !empty,
						    &ranges[i / 2].begin };
	}
	qsort(points, count, sizeof(*points), compare_points);
	for (size_t i = 0; i < count; i++) {
		number += i && compare_points(&points[i - 1], &points[i]);
		*points[i].number = number;
	}
	free(points);
	return true;
}

accel_status dag_build(const accel_graph *graph, struct dag *dag)
{
	size_t points = 2 * graph->uses.count + 1;
	struct segment *whole = malloc(sizeof(*whole));
	struct builder b = {
		.dag = dag,
		.sequence = NONE,
		.ranges = calloc(graph->uses.count + 1, sizeof(struct extent)),
		.segments = calloc(points, sizeof(struct segment *)),
		.begins = calloc(points / 64 + 1, sizeof(uint64_t)),
		.summary = calloc(points / 4096 + 1, sizeof(uint64_t)),
	};

	b.failed = !whole || !b.ranges || !b.segments || !b.begins || !b.summary ||
		   !number_points(graph, b.ranges);
	if (b.failed) {
		free(whole);
	} else {
		*whole = (struct segment){ points, NONE };
		set_segment(&b, 0, whole);
	}
	for (uint32_t i = 0; !b.failed && i < graph->nodes.count; i++)
		add_node(&b, graph, i);
	for (size_t i = 0; b.segments && i < points; i++)
		free(b.segments[i]);
	free(b.ranges);
	free(b.segments);
	free(b.begins);
	free(b.summary);
	free(b.waits.at);
	if (b.failed)
		return fail(ACCEL_RESOURCE_EXHAUSTED,
			    "its edges need more than %u MiB, or more host memory than there is",
			    ACCEL_MAX_GRAPH_SIZE >> 20);
	return ACCEL_OK;
}
