/* SPDX-License-Identifier: MIT */
/* Seeded random graphs, against the same work submitted piece by piece and against XLA's rule. */
#include "harness/fixture.h"

#include <string.h>

#define MAX_NODES 400
#define PARAMETERS 3
#define MEMORIES 5
#define SIZE ((uint64_t)256)

enum kind {
	MIX,
	MIX_LATER,
	COPY,
	FILL,
	HOST,
	KIND_COUNT
};

/* Each reads uses[0], unless it is a fill, and writes uses[1]. */
struct plan {
	size_t count;
	struct step {
		enum kind kind;
		struct use {
			size_t memory;
			uint64_t offset;
			uint64_t size;
		} uses[2];
	} steps[MAX_NODES];
};

struct rig {
	struct fixture f;
	accel_thunk *thunks[2];
	accel_buffer *buffers[MEMORIES];
	struct plan plan;
};

static accel_status host_mix(void *context, void *const *data, char *message)
{
	const struct step *step = context;
	uint8_t hash = 7;

	for (size_t i = 0; i < step->uses[0].size; i++)
		hash = (uint8_t)(hash * 41 + ((const uint8_t *)data[0])[i]);
	memset(data[1], hash, step->uses[1].size);
	return ACCEL_OK;
}

static void make_plan(struct plan *plan, size_t most_nodes, bool with_wide_uses)
{
	/* Some graphs have no work that ends asynchronously, and are scheduled another way. */
	bool plain = test_random() % 2;

	plan->count = 1 + test_random() % most_nodes;
	for (struct step *step = plan->steps; step < plan->steps + plan->count; step++) {
		step->kind = test_random() % 8 || plain
				     ? (enum kind[]){ MIX, COPY, FILL }[test_random() % 3]
				     : (enum kind[]){ MIX_LATER, HOST }[test_random() % 2];
		for (int i = 0; i < 2; i++) {
			uint64_t size = with_wide_uses && test_random() % (i ? 200 : 10) == 0
						? SIZE - test_random() % 32
						: test_random() % 9;

			size = i && step->kind == COPY ? step->uses[0].size : size;
			step->uses[i] = (struct use){ test_random() % MEMORIES,
						      test_random() % (SIZE - size + 1), size };
			if (!with_wide_uses)
				step->uses[i].offset %= 24;
		}
	}
}

/* Records the step if there is a graph, and submits it if not. */
static accel_status emit(struct rig *rig, accel_graph *graph, struct step *step,
			 const accel_slice *memories)
{
	accel_queue *queue = rig->f.queue;
	accel_slice slices[2];
	int64_t dims[2];

	for (int i = 0; i < 2; i++) {
		const struct use *use = &step->uses[i];

		slices[i] = (accel_slice){ memories[use->memory].buffer,
					   memories[use->memory].offset + use->offset, use->size };
		dims[i] = (int64_t)use->size;
	}
	accel_bindings bindings = { sizeof(bindings), slices, 2, dims, 2 };
	accel_host_call call = { sizeof(call), host_mix, step, slices, 1, 1 };
	uint8_t byte = (uint8_t)(step - rig->plan.steps);

	switch (step->kind) {
	case COPY:
		return graph ? accel_graph_add_copy(graph, slices[1], slices[0])
			     : accel_submit_copy(queue, slices[1], slices[0], NULL);
	case FILL:
		return graph ? accel_graph_add_fill(graph, slices[1], &byte, 1)
			     : accel_submit_fill(queue, slices[1], &byte, 1, NULL);
	case HOST:
		return graph ? accel_graph_add_host_call(graph, &call)
			     : accel_submit_host_call(queue, &call, NULL);
	default:
		return graph ? accel_graph_add_call(graph, rig->thunks[step->kind], &bindings)
			     : accel_submit_slices(queue, rig->thunks[step->kind], &bindings, NULL);
	}
}

static accel_graph *record(struct rig *rig)
{
	accel_slice memories[MEMORIES] = { 0 };
	accel_graph *graph;

	CHECK_OK(accel_graph_create(rig->f.device, &graph));
	for (int i = 0; i < MEMORIES; i++) {
		memories[i].buffer = rig->buffers[i];
		if (i < PARAMETERS)
			CHECK_OK(accel_graph_add_parameter(graph, SIZE, &memories[i].buffer));
	}
	for (size_t i = 0; i < rig->plan.count; i++)
		CHECK_OK(emit(rig, graph, &rig->plan.steps[i], memories));
	CHECK_OK(accel_graph_finish(graph));
	return graph;
}

static bool clash(struct use a, struct use b)
{
	return a.memory == b.memory &&
	       ((a.offset == b.offset && a.size == b.size) ||
		(a.offset < b.offset + b.size && b.offset < a.offset + a.size));
}

static size_t depth_by_xlas_rule(const struct plan *plan)
{
	size_t depths[MAX_NODES];
	size_t deepest = 0;

	for (size_t i = 0; i < plan->count; i++) {
		const struct step *a = &plan->steps[i];

		depths[i] = 1;
		for (size_t j = 0; j < i; j++) {
			const struct step *b = &plan->steps[j];

			if (depths[j] >= depths[i] &&
			    (clash(a->uses[1], b->uses[1]) ||
			     (a->kind != FILL && clash(a->uses[0], b->uses[1])) ||
			     (b->kind != FILL && clash(a->uses[1], b->uses[0]))))
				depths[i] = depths[j] + 1;
		}
		deepest = depths[i] > deepest ? depths[i] : deepest;
	}
	return deepest;
}

/* Runs from a fixed start, as a graph or else in pieces, and keeps what all buffers then hold. */
static void run(struct rig *rig, accel_graph *graph, const accel_slice *memories, uint8_t *state)
{
	for (size_t i = 0; i < MEMORIES * (2 * SIZE); i++)
		((uint8_t *)accel_buffer_data(rig->buffers[i / (2 * SIZE)]))[i % (2 * SIZE)] =
			(uint8_t)(i * i >> 3);
	if (graph)
		CHECK_OK(accel_submit_graph(rig->f.queue, graph, memories, PARAMETERS, NULL));
	for (size_t i = 0; !graph && i < rig->plan.count; i++)
		CHECK_OK(emit(rig, NULL, &rig->plan.steps[i], memories));
	CHECK_OK(accel_wait(accel_queue_fence(rig->f.queue), PATIENCE));
	for (size_t i = 0; i < MEMORIES; i++)
		memcpy(state + i * 2 * SIZE, accel_buffer_data(rig->buffers[i]), 2 * SIZE);
}

static void compare(struct rig *rig, accel_graph *graph, bool may_overlap)
{
	uint8_t states[2][MEMORIES * (2 * SIZE)];
	accel_slice memories[MEMORIES];

	for (size_t i = 0; i < MEMORIES; i++) {
		bool moves = may_overlap && i < PARAMETERS && test_random() % 2;

		memories[i] =
			(accel_slice){ rig->buffers[moves ? test_random() % MEMORIES : i],
				       i < PARAMETERS ? test_random() % 3 * (SIZE / 2) : 0, SIZE };
	}
	run(rig, NULL, memories, states[0]);
	run(rig, graph, memories, states[1]);
	CHECK(!memcmp(states[0], states[1], sizeof(states[0])));
}

static void try_graphs(int count, size_t most_nodes, bool with_wide_uses)
{
	static struct rig rig;

	fixture_open_with(&rig.f, "threads=4", MODULE_PATH("probe"));
	rig.thunks[MIX] = fixture_thunk(&rig.f, "mix", "u8[?0] -> u8[?1]", NULL);
	rig.thunks[MIX_LATER] = fixture_thunk(&rig.f, "mix_later", "u8[?0] -> u8[?1]", NULL);
	for (int i = 0; i < MEMORIES; i++)
		rig.buffers[i] = fixture_buffer(&rig.f, NULL, 2 * SIZE);

	while (count--) {
		accel_graph_info info = { sizeof(info) };
		accel_graph *graph;

		make_plan(&rig.plan, most_nodes, with_wide_uses);
		graph = record(&rig);
		CHECK_OK(accel_graph_get_info(graph, &info));
		CHECK_EQ(info.node_count, rig.plan.count);
		if (with_wide_uses)
			CHECK(info.depth >= depth_by_xlas_rule(&rig.plan));
		else
			CHECK_EQ(info.depth, depth_by_xlas_rule(&rig.plan));
		/* A graph's first launch is the one that is sure to use threads. */
		compare(&rig, graph, count % 3 == 0);
		compare(&rig, graph, true);
		compare(&rig, graph, false);
		accel_graph_destroy(graph);
	}
	fixture_close(&rig.f);
}

TEST(graph, random_ones_wait_exactly_as_xla_would)
{
	try_graphs(150, 80, false);
}

TEST(graph, random_ones_with_wide_uses_give_sequential_results)
{
	try_graphs(60, MAX_NODES, true);
}
