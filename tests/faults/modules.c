/* SPDX-License-Identifier: MIT */
/* What one module does to its process must not reach the others. */
#include "faults/system.h"

static void run_and_unload(struct fixture *f, const char *target)
{
	CHECK_OK(fixture_run(f, fixture_thunk(f, target, "", NULL), NULL, 0));
	accel_thunk_destroy(f->thunks[--f->thunk_count]);
	accel_module_destroy(f->module);
	f->module = NULL;
}

#ifndef __SANITIZE_THREAD__ /* which has a thread of its own in every process */
TEST(modules, unloading_unmaps_the_code)
{
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	CHECK(count_mappings(device_info(f.device).pid, "accel-module") > 0);
	run_and_unload(&f, "sum");
	EVENTUALLY(count_mappings(device_info(f.device).pid, "accel-module") == 0);
	fixture_close(&f);
}
#endif

TEST(modules, code_that_a_thread_still_runs_stays)
{
	struct fixture f;

	fixture_open(&f, MODULE_PATH("untidy"));
	run_and_unload(&f, "start_thread");
	fixture_thunk(&f, "noop", "", NULL);
	test_sleep(20 * ACCEL_MILLISECOND);
	CHECK_OK(fixture_run(&f, f.thunks[0], NULL, 0));
	fixture_close(&f);
}

TEST(modules, a_constructor_does_not_change_the_arithmetic_of_others)
{
	accel_buffer *one;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("untidy"));
	accel_module_destroy(f.module);
	f.module = NULL;
	one = fixture_buffer(&f, &(float){ 1 }, sizeof(float));

	/* With its own thread, started after the load, while the first is busy. */
	accel_queue *first = f.queue;

	CHECK_OK(accel_module_load(f.device, MODULE_PATH("probe"), &f.module));
	struct gate gate = gate_close(&f, first, "gate");

	accel_module_destroy(f.module);
	f.module = NULL;
	CHECK_OK(accel_queue_create(f.device, NULL, &f.queue));
	CHECK_OK(fixture_run(
		&f, fixture_thunk(&f, "add", "f32[] f32[] -> _", NULL),
		BUFFERS(one, fixture_buffer(&f, &(float){ 1e-20f }, sizeof(float)), one)));
	CHECK(*(float *)accel_buffer_data(one) == 1);
	gate_open(gate);
	accel_queue_destroy(first);
	fixture_close(&f);
}
