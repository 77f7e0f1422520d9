/* SPDX-License-Identifier: MIT */
/* What <accel/kernel.h> promises a kernel. */
#include "harness/fixture.h"

#include <stdio.h>
#include <string.h>

TEST(services, attributes_arrive)
{
	static const struct {
		const char *config;
		int64_t want[3];
	} cases[] = {
		{ NULL, { 0, 250, 0 } },
		{ "{n = true, x = 1.5 : f32}", { 1, 1500, 0 } },
		{ "{n = -3 : i8, x = -2.0}", { -3, -2000, 0 } },
		{ "{n = 65535 : ui16}", { 65535, 250, 0 } },
		{ "{z = \"\", inner = {b = {}, array = array<i32: 1, 20>}, n = -5000000000}",
		  { -5000000000, 250, 21 } },
	};
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		accel_buffer *got = fixture_values(&f, 3);

		CHECK_OK(fixture_run(&f,
				     fixture_thunk(&f, "attributes", "-> s64[3]", cases[i].config),
				     &got, 1));
		CHECK(!memcmp(VALUES(got), cases[i].want, sizeof(cases[i].want)));
	}
	fixture_close(&f);
}

TEST(services, attributes_of_another_type_are_named)
{
	static const char *const cases[][2] = {
		{ "{n = 1.0}", "attribute 'n' is f64, but must be an integer" },
		{ "{n = 18446744073709551615 : ui64}", "below 2^63" },
		{ "{x = 2}", "attribute 'x' is s64, but must be f32 or f64" },
		{ "{x = \"2\"}", "is a string" },
	};
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		CHECK_FAILS(fixture_run(&f,
					fixture_thunk(&f, "attributes", "-> s64[3]", cases[i][0]),
					BUFFERS(fixture_values(&f, 3))),
			    ACCEL_INVALID_ARGUMENT, cases[i][1]);
	fixture_close(&f);
}

TEST(services, built_attributes_arrive)
{
	const accel_shape shape = { ACCEL_S64, 1, { 3 } };
	accel_attrs *outer;
	accel_attrs *inner;
	accel_buffer *got;
	accel_thunk *thunk;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	got = fixture_values(&f, 3);
	CHECK_OK(accel_attrs_create(&outer));
	CHECK_OK(accel_attrs_create(&inner));
	CHECK_OK(accel_attrs_add_array(inner, "array", ACCEL_S32, (int32_t[]){ 4, 5 }, 2));
	CHECK_OK(accel_attrs_add_scalar(outer, "n", ACCEL_U32, &(uint32_t){ 7 }));
	CHECK_OK(accel_attrs_add_dict(outer, "inner", inner));
	CHECK_OK(
		accel_thunk_create(f.device,
				   ACCEL_DESC(accel_thunk_desc, f.module, "attributes",
					      .results = &shape, .result_count = 1, .attrs = outer),
				   &thunk));
	accel_attrs_destroy(inner);
	accel_attrs_destroy(outer);
	CHECK_OK(fixture_run(&f, thunk, &got, 1));
	CHECK(VALUES(got)[0] == 7 && VALUES(got)[2] == 9);
	accel_thunk_destroy(thunk);
	fixture_close(&f);
}

TEST(services, a_failure_keeps_its_code_unless_that_would_mislead)
{
	static const int codes[][2] = {
		{ ACCEL_CANCELLED, ACCEL_CANCELLED },
		{ ACCEL_UNAUTHENTICATED, ACCEL_UNAUTHENTICATED },
		{ ACCEL_DEADLINE_EXCEEDED, ACCEL_ABORTED },
		{ ACCEL_INTERRUPTED, ACCEL_UNKNOWN },
		{ ACCEL_DEVICE_LOST, ACCEL_UNKNOWN },
		{ -1, ACCEL_UNKNOWN },
	};
	char config[2048];
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		snprintf(config, sizeof(config), "{code = %d, message = \"100%%s\"}", codes[i][0]);
		CHECK_FAILS(fixture_run(&f, fixture_thunk(&f, "fail", "", config), NULL, 0),
			    codes[i][1], "kernel 'fail': 100%s");
	}
	CHECK_FAILS(fixture_run(&f, fixture_thunk(&f, "fail", "", NULL), NULL, 0), ACCEL_INTERNAL,
		    "status 13 and no message");
	snprintf(config, sizeof(config), "{message = \"%01000d\"}", 0);
	CHECK_FAILS(fixture_run(&f, fixture_thunk(&f, "fail", "", config), NULL, 0), ACCEL_INTERNAL,
		    "000");
	CHECK_EQ(strlen(accel_error_message()), ACCEL_MESSAGE_SIZE - 1);
	fixture_close(&f);
}

TEST(services, parallel_for_covers_each_index_once)
{
	accel_buffer *marks;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	marks = fixture_values(&f, 5001);
	for (int round = 0; round < 100; round++) {
		size_t count = test_random() % (round % 4 ? 5000 : 4);
		char shapes[32];
		char config[64];

		snprintf(shapes, sizeof(shapes), "-> s64[%zu]", count);
		snprintf(config, sizeof(config), "{grain = %d, nest = %d}",
			 (int)(1 + test_random() % 700), round % 2);
		memset(VALUES(marks), 0, accel_buffer_size(marks));
		CHECK_OK(fixture_run(&f, fixture_thunk(&f, "cover", shapes, config), &marks, 1));
		for (size_t i = 0; i <= count; i++)
			CHECK_EQ(VALUES(marks)[i], i < count);
	}
	fixture_close(&f);
}

TEST(services, parallel_for_uses_every_thread)
{
	accel_buffer *arrived;
	struct fixture f = { 0 };

	fixture_open_with(&f, "threads=5", MODULE_PATH("probe"));
	fixture_need_threads(&f, 5);
	arrived = fixture_values(&f, 1);
	CHECK_OK(fixture_run(&f, fixture_thunk(&f, "meet", "-> s64[]", NULL), &arrived, 1));
	CHECK_EQ(VALUES(arrived)[0], 5);
	fixture_close(&f);
}

TEST(services, scratch_is_aligned_and_reused)
{
	static const int64_t sizes[] = { 0, 1 << 20, 100, -1, 100 };
	int64_t addresses[ARRAY_SIZE(sizes)];
	accel_buffer *value;
	accel_thunk *thunk;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	value = fixture_values(&f, 1);
	thunk = fixture_thunk(&f, "scratch", "-> s64[]", NULL);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		VALUES(value)[0] = sizes[i];
		CHECK_OK(fixture_run(&f, thunk, &value, 1));
		addresses[i] = VALUES(value)[0];
		CHECK_EQ(addresses[i] % 128, 0);
		CHECK_EQ(addresses[i] != 0, sizes[i] >= 0);
	}
	CHECK_EQ(addresses[2], addresses[1]);
	fixture_close(&f);
}

TEST(services, a_deferred_call_holds_its_queue_until_it_finishes)
{
	accel_buffer *count;
	accel_thunk *thunk;
	accel_fence fence;
	struct gate gate;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	count = fixture_values(&f, 1);
	thunk = fixture_thunk(&f, "finish_at_once", "-> s64[]", NULL);
	gate = gate_close(&f, f.queue, "deferred_gate");
	CHECK_OK(accel_submit(f.queue, thunk, &count, 1, &fence));
	CHECK_FAILS(accel_wait(gate.fence, 5 * ACCEL_MILLISECOND), ACCEL_DEADLINE_EXCEEDED, "");
	CHECK_EQ(VALUES(count)[0], 0);
	gate_open(gate);
	CHECK_OK(accel_wait(fence, PATIENCE));
	CHECK_EQ(VALUES(count)[0], 1);

	gate = gate_close(&f, f.queue, "deferred_gate");
	__atomic_store_n(VALUES(gate.buffer), -1, __ATOMIC_SEQ_CST);
	CHECK_FAILS(accel_wait(gate.fence, PATIENCE), ACCEL_DATA_LOSS,
		    "kernel 'deferred_gate': failed later");
	fixture_close(&f);
}
