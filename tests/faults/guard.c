/* SPDX-License-Identifier: MIT */
/* Guard pages catch the first stray byte, name its operand, and change no result. */
#include "faults/system.h"

#include <stdio.h>
#include <string.h>

#define SHAPES "u8[5] u8[4096] -> u8[7]"

struct stray {
	const char *side;
	int operand;
	int offset;
	bool writes;
	accel_status status;
	const char *message;
};

static void check_stray(const struct stray *stray, const char *target)
{
	struct fixture f = { 0 };
	char config[96];
	char name[64];

	snprintf(name, sizeof(name), "soft:guard=%s,restart=manual", stray->side);
	snprintf(config, sizeof(config), "{operand = %d, offset = %d, writes = %d}", stray->operand,
		 stray->offset, stray->writes);
	fixture_open_named(&f, name, MODULE_PATH("stray"));
	CHECK_FAILS(fixture_run(&f, fixture_thunk(&f, target, SHAPES, config),
				BUFFERS(fixture_buffer(&f, NULL, 5), fixture_buffer(&f, NULL, 4096),
					fixture_buffer(&f, NULL, 7))),
		    stray->status, stray->message);
	fixture_close(&f);
}

TEST(guard, names_the_operand_and_the_byte)
{
	static const struct stray cases[] = {
		{ "after", 0, 5, false, ACCEL_DEVICE_LOST, "byte 5 of argument 0, which has 5 " },
		{ "after", 1, -1, false, ACCEL_DEVICE_LOST, "byte -1 of argument 1" },
		{ "after", 2, 7, true, ACCEL_DEVICE_LOST, "byte 7 of result 0, which has 7 " },
		{ "after", 2, 1000000, true, ACCEL_DEVICE_LOST, "byte 1000000 of result 0" },
		{ "after", 2, -1, true, ACCEL_OUT_OF_RANGE, "it wrote byte -1 of result 0" },
		{ "after", 1, 9, true, ACCEL_DEVICE_LOST, "argument 1, which is read-only" },
		{ "before", 0, -1, false, ACCEL_DEVICE_LOST, "byte -1 of argument 0" },
		{ "before", 2, -1, true, ACCEL_DEVICE_LOST, "byte -1 of result 0" },
		{ "before", 2, 7, true, ACCEL_OUT_OF_RANGE, "it wrote byte 7 of result 0" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		check_stray(&cases[i], "touch");
	check_stray(&cases[2], "touch_later");
	check_stray(&cases[4], "touch_later");
}

TEST(guard, covers_a_slice_in_a_graph)
{
	struct fixture f = { 0 };
	accel_graph *graph;
	accel_fence fence;
	accel_slice slice;

	fixture_open_named(&f, "soft:guard=after", MODULE_PATH("stray"));
	slice = (accel_slice){ fixture_buffer(&f, NULL, 100), 10, 3 };
	CHECK_OK(accel_graph_create(f.device, &graph));
	CHECK_OK(accel_graph_add_call(graph, fixture_thunk(&f, "touch", "-> u8[3]", "{offset = 3}"),
				      ACCEL_DESC(accel_bindings, &slice, 1)));
	CHECK_OK(accel_graph_finish(graph));
	CHECK_OK(accel_submit_graph(f.queue, graph, NULL, 0, &fence));
	CHECK_FAILS(accel_wait(fence, PATIENCE), ACCEL_DEVICE_LOST, "byte 3 of result 0");
	accel_graph_destroy(graph);
	fixture_close(&f);
}

TEST(guard, keeps_operands_that_overlap_together)
{
	struct fixture f = { 0 };
	accel_buffer *buffer;

	fixture_open_named(&f, "soft:guard=after", MODULE_PATH("stray"));
	buffer = fixture_values(&f, 4);
	/* The first argument reaches the result only by way of the second. */
	accel_slice slices[] = { { buffer, 1, 4 }, { buffer, 3, 22 }, { buffer, 16, 8 } };

	CHECK_OK(accel_submit_slices(f.queue,
				     fixture_thunk(&f, "distance", "u8[4] u8[22] -> s64[]", NULL),
				     ACCEL_DESC(accel_bindings, slices, 3), NULL));
	fixture_finish(&f);
	CHECK_EQ(VALUES(buffer)[2], 15);
	fixture_close(&f);
}

/* Calls on random slices of one buffer, which often overlap and are sometimes empty. */
static void mix_at_random(const char *name, const uint64_t *choices, unsigned char *bytes)
{
	struct fixture f = { 0 };
	accel_buffer *buffer;

	fixture_open_named(&f, name, MODULE_PATH("probe"));
	buffer = fixture_buffer(&f, bytes, 64);
	for (int call = 0; call < 50; call++) {
		accel_slice slices[3];
		char shapes[64];

		for (int i = 0; i < 3; i++, choices++)
			slices[i] = (accel_slice){ buffer, *choices % 32, (*choices >> 8) % 33 };
		snprintf(shapes, sizeof(shapes), "u8[%d] u8[%d] -> u8[%d]", (int)slices[0].size,
			 (int)slices[1].size, (int)slices[2].size);
		CHECK_OK(accel_submit_slices(
			f.queue, fixture_thunk(&f, call & 1 ? "mix" : "mix_later", shapes, NULL),
			ACCEL_DESC(accel_bindings, slices, 3), NULL));
	}
	fixture_finish(&f);
	memcpy(bytes, accel_buffer_data(buffer), 64);
	fixture_close(&f);
}

TEST(guard, changes_no_result)
{
	static const char *const names[] = { "soft", "soft:guard=after", "soft:guard=before" };
	unsigned char bytes[3][64] = { 0 };
	uint64_t choices[150];

	for (size_t i = 0; i < ARRAY_SIZE(choices); i++)
		choices[i] = test_random();
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		mix_at_random(names[i], choices, bytes[i]);
		CHECK(!memcmp(bytes[i], bytes[0], 64));
	}
}
