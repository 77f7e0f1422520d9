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

#include <search.h>

#define NONE UINT32_MAX

/* Past these, joins are used. */
#define MAX_READERS 16
#define MAX_SEGMENTS 64

struct segment {
	uint64_t begin;
	uint64_t end;
	struct segment *next;
	uint32_t writer;
	uint32_t reader_count;
	uint32_t readers[MAX_READERS];
};

struct builder {
	struct dag *dag;
	void **trees;		  /* of segments, for each memory */
	ARRAY_OF(uint32_t) waits; /* a stack: what the vertices in the making wait for */
	bool merged;		  /* a segment has been freed since the node began */
	bool failed;
};

/* Segments do not overlap, so a search for a range finds the one that holds it. */
static int compare_ranges(const void *a, const void *b)
{
	const struct segment *x = a;
	const struct segment *y = b;

	return (x->begin >= y->end) - (y->begin >= x->end);
}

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

static struct segment *insert(struct builder *b, void **tree, const struct segment *model)
{
	struct segment *segment = malloc(sizeof(*segment));

	if (segment)
		*segment = *model;
	if (segment && tsearch(segment, tree, compare_ranges))
		return segment;
	free(segment);
	b->failed = true;
	return NULL;
}

/* Makes `at`, which the segment holds, the beginning of a segment, and returns that. */
static struct segment *split(struct builder *b, void **tree, struct segment *segment, uint64_t at)
{
	struct segment rest;

	if (segment->begin == at)
		return segment;
	rest = *segment;
	rest.begin = at;
	segment->end = at;
	segment->next = insert(b, tree, &rest);
	return segment->next;
}

/*
 * Each byte and each gap between bytes has a place, so that an empty slice clashes with an equal
 * one and with one that strictly surrounds it.
 */
static uint64_t begin_of(const struct use *use)
{
	return 2 * use->slice.offset + (use->slice.size != 0);
}

static uint64_t end_of(const struct use *use)
{
	return 2 * (use->slice.offset + use->slice.size) + (use->slice.size == 0);
}

/* Returns the first of the segments that make up a use exactly, or NULL if memory has run out. */
static struct segment *locate(struct builder *b, const struct use *use)
{
	void **tree = &b->trees[use->memory];
	uint64_t begin = begin_of(use);
	struct segment **found;
	struct segment *first;
	struct segment *last;

	if (!*tree)
		insert(b, tree, &(struct segment){ .end = UINT64_MAX, .writer = NONE });
	found = b->failed ? NULL
			  : tfind(&(struct segment){ begin, begin + 1 }, tree, compare_ranges);
	first = found ? split(b, tree, *found, begin) : NULL;
	for (last = first; last && last->end <= end_of(use);)
		last = last->next;
	return last && split(b, tree, last, end_of(use)) ? first : NULL;
}

static void merge(struct builder *b, const struct use *use, struct segment *first, uint64_t end)
{
	while (first->end < end) {
		struct segment *next = first->next;

		tdelete(next, &b->trees[use->memory], compare_ranges);
		first->end = next->end;
		first->next = next->next;
		free(next);
		b->merged = true;
	}
}

static struct segment *next_within(const struct segment *segment, uint64_t end)
{
	return segment->end < end ? segment->next : NULL;
}

/* Makes one segment of many, as if one writer had written all of them and one reader read. */
static void coarsen(struct builder *b, const struct use *use, struct segment *first, uint64_t end)
{
	size_t base = b->waits.count;
	uint32_t writer;

	for (const struct segment *s = first; s; s = next_within(s, end))
		wait_for(b, s->writer);
	writer = add_vertex(b, JOIN, base);
	for (const struct segment *s = first; s; s = next_within(s, end))
		wait_for_readers(b, s);
	first->readers[0] = add_vertex(b, JOIN, base);
	first->reader_count = first->readers[0] != NONE;
	first->writer = writer;
	merge(b, use, first, end);
}

static struct segment *gather_waits(struct builder *b, const struct use *use)
{
	struct segment *first = locate(b, use);
	uint64_t end = end_of(use);
	size_t count = 0;

	for (const struct segment *s = first; s && !use->writes; s = next_within(s, end))
		count++;
	if (first && count > MAX_SEGMENTS)
		coarsen(b, use, first, end);
	for (const struct segment *s = first; s; s = next_within(s, end)) {
		wait_for(b, s->writer);
		if (use->writes)
			wait_for_readers(b, s);
	}
	return first;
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

static void leave_trace(struct builder *b, const struct use *use, struct segment *first,
			uint32_t vertex)
{
	uint64_t end = end_of(use);

	if (b->merged || b->failed)
		first = locate(b, use);
	if (first && use->writes) {
		merge(b, use, first, end);
		first->writer = vertex;
		first->reader_count = 0;
		return;
	}
	for (struct segment *s = first; s; s = next_within(s, end))
		add_reader(b, s, vertex);
}

static void add_node(struct builder *b, const accel_graph *graph, uint32_t index)
{
	const struct node *node = &graph->nodes.at[index];
	uint32_t count = node->use_count;
	struct segment *firsts[ACCEL_MAX_OPERANDS];
	uint32_t vertex;

	b->merged = false;
	for (uint32_t i = 0; i < count; i++)
		firsts[i] = gather_waits(b, &graph->uses.at[node->first_use + i]);
	vertex = add_vertex(b, index, 0);
	for (uint32_t i = 0; i < count; i++)
		leave_trace(b, &graph->uses.at[node->first_use + i], firsts[i], vertex);
}

accel_status dag_build(const accel_graph *graph, struct dag *dag)
{
	struct builder b = { dag, calloc(graph->memories.count + 1, sizeof(void *)) };

	if (!b.trees)
		return fail_no_memory();
	for (uint32_t i = 0; !b.failed && i < graph->nodes.count; i++)
		add_node(&b, graph, i);
	for (size_t i = 0; i < graph->memories.count; i++)
		tdestroy(b.trees[i], free);
	free(b.trees);
	free(b.waits.at);
	if (b.failed)
		return fail(ACCEL_RESOURCE_EXHAUSTED,
			    "its edges need more than %u MiB, or more host memory than there is",
			    ACCEL_MAX_GRAPH_SIZE >> 20);
	return ACCEL_OK;
}
