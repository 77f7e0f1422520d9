/* SPDX-License-Identifier: MIT */
/* Injected faults happen exactly where they were asked for. */
#include "faults/report.h"

#include <stdio.h>
#include <string.h>

static const unsigned char zeros[8];

TEST(inject, fails_the_nth_command_and_then_every_period)
{
	accel_buffer *count;
	accel_thunk *increment;
	struct fixture f = { 0 };

	fixture_open_named(&f, "soft:inject=fail@3+4", MODULE_PATH("probe"));
	increment = fixture_thunk(&f, "increment", "-> s64[]", NULL);
	count = fixture_values(&f, 1);
	for (int n = 1; n <= 12; n++) {
		if (n % 4 == 3)
			CHECK_FAILS(fixture_run(&f, increment, &count, 1), ACCEL_INTERNAL,
				    "injected failure");
		else
			CHECK_OK(fixture_run(&f, increment, &count, 1));
	}
	CHECK_EQ(VALUES(count)[0], 9);
	CHECK_CONTAINS(report_of(f.device), "inject fail: fired 3, 3 to go");
	CHECK_CONTAINS(report_of(f.device), "command 11: injected a failure");

	CHECK_OK(accel_device_inject(f.device, ACCEL_INJECT_FAIL, 0, 0));
	for (int n = 0; n < 8; n++)
		CHECK_OK(fixture_run(&f, increment, &count, 1));
	fixture_close(&f);
}

TEST(inject, counts_work_on_all_queues_and_no_waits)
{
	accel_queue *other;
	accel_thunk *noop;
	accel_fence fence;
	struct fixture f;

	fixture_open(&f, NULL);
	noop = fixture_thunk(&f, "noop", "", NULL);
	CHECK_OK(accel_queue_create(f.device, NULL, &other));
	CHECK_OK(accel_device_inject(f.device, ACCEL_INJECT_FAIL, 2, 0));
	CHECK_OK(accel_submit(other, noop, NULL, 0, &fence));
	CHECK_OK(accel_submit_wait(f.queue, fence, &fence));
	CHECK_OK(accel_wait(fence, PATIENCE));
	CHECK_FAILS(fixture_run(&f, noop, NULL, 0), ACCEL_INTERNAL, "injected");
	for (int n = 0; n < 4; n++)
		CHECK_OK(fixture_run(&f, noop, NULL, 0));
	accel_queue_destroy(other);
	fixture_close(&f);
}

/* Of 8 bytes, the first 7 were to become `want`, and the last is not the command's. */
static void check_flipped(struct fixture *f, accel_buffer *buffer, const unsigned char *want)
{
	unsigned char *got = accel_buffer_data(buffer);

	fixture_finish(f);
	CHECK(!memcmp(got, want, 6));
	CHECK_EQ(got[6], want[6] ^ 0x40);
	CHECK_EQ(got[7], 0);
	memset(got, 0, 8);
}

TEST(inject, flips_one_bit_of_each_kind_of_result)
{
	static const unsigned char mixed[] = { 0x5d, 0x5e, 0x5f, 0x60, 0x61, 0x62, 0x63 };
	unsigned char want[7];
	accel_thunk *later;
	accel_graph *graph;
	accel_buffer *from;
	accel_slice to;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	from = fixture_buffer(&f, mixed, 7);
	to = (accel_slice){ fixture_buffer(&f, NULL, 8), 0, 7 };
	later = fixture_thunk(&f, "mix_later", "-> u8[7]", NULL);
	CHECK_OK(accel_submit_slices(f.queue, later, ACCEL_DESC(accel_bindings, &to, 1), NULL));
	fixture_finish(&f);
	memcpy(want, accel_buffer_data(to.buffer), 7);
	memset(accel_buffer_data(to.buffer), 0, 7);

	CHECK_OK(accel_device_inject(f.device, ACCEL_INJECT_FLIP, 1, 1));
	CHECK_OK(accel_submit_slices(f.queue, later, ACCEL_DESC(accel_bindings, &to, 1), NULL));
	check_flipped(&f, to.buffer, want);
	CHECK_OK(accel_submit_copy(f.queue, to, WHOLE(from), NULL));
	check_flipped(&f, to.buffer, mixed);
	CHECK_OK(accel_submit_fill(f.queue, to, zeros, 1, NULL));
	check_flipped(&f, to.buffer, zeros);

	CHECK_OK(accel_graph_create(f.device, &graph));
	CHECK_OK(accel_graph_add_copy(graph, to, WHOLE(from)));
	CHECK_OK(accel_graph_finish(graph));
	CHECK_OK(accel_submit_graph(f.queue, graph, NULL, 0, NULL));
	check_flipped(&f, to.buffer, mixed);
	CHECK(!memcmp(accel_buffer_data(from), mixed, 7));
	accel_graph_destroy(graph);
	fixture_close(&f);
}

TEST(inject, saves_a_flip_for_a_command_with_a_result)
{
	accel_buffer *count;
	struct fixture f = { 0 };

	fixture_open_named(&f, "soft:inject=flip@1", NULL);
	CHECK_OK(fixture_run(&f, fixture_thunk(&f, "noop", "", NULL), NULL, 0));
	CHECK_OK(accel_module_load(f.device, MODULE_PATH("probe"), &f.module));
	count = fixture_values(&f, 1);
	CHECK_OK(fixture_run(&f, fixture_thunk(&f, "increment", "-> s64[]", NULL), &count, 1));
	CHECK_EQ(VALUES(count)[0], INT64_C(1) << 62 | 1);
	fixture_close(&f);
}

TEST(inject, fails_the_nth_allocation)
{
	const accel_buffer_desc *desc = ACCEL_DESC(accel_buffer_desc, .size = 100);
	struct fixture f = { 0 };
	accel_buffer *buffer;

	fixture_open_named(&f, "soft:inject=fail@1,inject=alloc@2+3", NULL);
	for (int n = 1; n <= 9; n++) {
		accel_status status = n & 1 ? accel_queue_alloc(f.queue, desc, &buffer)
					    : accel_buffer_create(f.device, desc, &buffer);

		if (n % 3 == 2)
			CHECK_FAILS(status, ACCEL_RESOURCE_EXHAUSTED, "100 bytes: injected");
		CHECK_EQ(!buffer, n % 3 == 2);
		CHECK_OK(accel_buffer_destroy(buffer));
	}
	CHECK_EQ(memory_info(f.device).used, 0);
	CHECK_CONTAINS(report_of(f.device), "inject fail: fired 0, 1 to go\ninject alloc: fired 3");
	fixture_close(&f);
}

TEST(inject, refuses_what_it_cannot_read)
{
	static const char *const bad[] = {
		"",	     "fail",	"fail@",    "fail@0",
		"fail@-1",   "fail@1+", "fail@1+0", "fail@1+2+3",
		"failure@1", "melt@1",	"fail@1x",  "fail@18446744073709551616",
	};
	accel_device *device;
	struct fixture f;
	char name[64];

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		snprintf(name, sizeof(name), "soft:inject=%s", bad[i]);
		CHECK_FAILS(accel_device_open(name, NULL, &device), ACCEL_INVALID_ARGUMENT,
			    "KIND@N+PERIOD");
	}
	fixture_open(&f, NULL);
	CHECK_FAILS(accel_device_inject(NULL, 1, 1, 0), ACCEL_INVALID_ARGUMENT, "NULL");
	CHECK_FAILS(accel_device_inject(f.device, 0, 1, 0), ACCEL_INVALID_ARGUMENT, "kind");
	CHECK_FAILS(accel_device_inject(f.device, ACCEL_INJECT_ALLOC + 1, 1, 0),
		    ACCEL_INVALID_ARGUMENT, "kind");
	CHECK_FAILS(accel_device_inject(f.device, 1, 0, 5), ACCEL_INVALID_ARGUMENT, "period");
	fixture_close(&f);
}

/* Which of 9 calls were lost, one bit each. */
static unsigned lose_calls(const char *name, const char *cause, int64_t *ran)
{
	accel_health health = { sizeof(health) };
	struct fixture f = { 0 };
	accel_thunk *increment;
	accel_buffer *count;
	unsigned lost = 0;

	fixture_open_named(&f, name, MODULE_PATH("probe"));
	increment = fixture_thunk(&f, "increment", "-> s64[]", NULL);
	count = fixture_values(&f, 1);
	for (int n = 0; n < 9; n++) {
		accel_status status = fixture_run(&f, increment, &count, 1);

		if (status)
			CHECK_FAILS(status, ACCEL_DEVICE_LOST, cause);
		lost |= (status ? 1u : 0) << n;
	}
	CHECK_OK(accel_device_get_health(f.device, &health));
	CHECK_EQ(health.faults, __builtin_popcount(lost));
	*ran = VALUES(count)[0];
	fixture_close(&f);
	return lost;
}

TEST(inject, counts_across_restarts_and_blames_no_thunk)
{
	int64_t ran;

	CHECK_EQ(lose_calls("soft:inject=crash@2", "injected crash", &ran), 0x002);
	CHECK_EQ(ran, 8);
	CHECK_EQ(lose_calls("soft:inject=crash@1+3,crash_limit=1,backoff_ms=0", "injected", &ran),
		 0x049);
	CHECK_EQ(ran, 6);
}

TEST(inject, a_hang_does_not_run_and_a_drop_does)
{
	for (uint32_t drops = 0; drops < 2; drops++) {
		struct fixture f = { 0 };
		accel_thunk *increment;
		accel_buffer *count;
		accel_fence fence;

		fixture_open_named(&f, "soft:watchdog_ms=off", MODULE_PATH("probe"));
		increment = fixture_thunk(&f, "increment", "-> s64[]", NULL);
		count = fixture_values(&f, 1);
		CHECK_OK(accel_device_inject(f.device,
					     drops ? ACCEL_INJECT_DROP : ACCEL_INJECT_HANG, 1, 0));
		CHECK_OK(accel_submit(f.queue, increment, &count, 1, NULL));
		CHECK_OK(accel_submit(f.queue, increment, &count, 1, &fence));
		EVENTUALLY(strstr(report_of(f.device), "command 1: injected"));
		CHECK_FAILS(accel_wait(fence, 5 * ACCEL_MILLISECOND), ACCEL_DEADLINE_EXCEEDED, "");
		CHECK_OK(accel_device_restart(f.device));
		CHECK_EQ(accel_wait(fence, 0), ACCEL_DEVICE_LOST);
		accel_queue_clear(f.queue);
		CHECK_OK(fixture_run(&f, increment, &count, 1));
		CHECK_EQ(VALUES(count)[0], 1 + drops);
		fixture_close(&f);
	}
}

TEST(inject, the_watchdog_ends_a_hang_and_refuses_nothing)
{
	struct fixture f = { 0 };
	accel_thunk *noop;

	fixture_open_named(&f, "soft:inject=hang@1,watchdog_ms=200,crash_limit=1", NULL);
	noop = fixture_thunk(&f, "noop", "", NULL);
	CHECK_FAILS(fixture_run(&f, noop, NULL, 0), ACCEL_DEVICE_LOST, "watchdog");
	CHECK_OK(fixture_run(&f, noop, NULL, 0));
	fixture_close(&f);
}
