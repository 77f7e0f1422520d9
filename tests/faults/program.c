/* SPDX-License-Identifier: MIT */
/* Host computations, and the process that they run in. */
#include "harness/fixture.h"

#include <accel/kernel.h>
#include <link.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#define ON_HOST "frontend_attributes={_xla_compute_type=\"host\"}"

static atomic_int arrived;
static atomic_int released; /* how many of those may go on */

static accel_status hold(const accel_call *call)
{
	for (int place = arrived++; place >= released;)
		usleep(100);
	*(float *)call->results[0].data = 1;
	return ACCEL_OK;
}

static accel_status await_cancel(const accel_call *call)
{
	for (arrived++; !accel_call_cancelled(call);)
		usleep(100);
	return ACCEL_CANCELLED;
}

ACCEL_MODULE({ "hold", hold }, { "await_cancel", await_cancel });

/* The program has an f32[] for its only operand, which is returned. */
static float *start(struct fixture *f, const char *text, accel_fence *fence)
{
	accel_buffer *result = fixture_buffer(f, NULL, sizeof(float));
	accel_program *program;
	accel_hlo *hlo;

	CHECK_OK(accel_hlo_parse(text, strlen(text), &hlo));
	CHECK_OK(accel_program_load(
		f->device, ACCEL_DESC(accel_program_desc, hlo, .host_kernels = &accel_module_table),
		&program));
	CHECK_OK(accel_submit_program(f->queue, program, &WHOLE(result), 1, fence));
	accel_program_destroy(program);
	accel_hlo_destroy(hlo);
	return accel_buffer_data(result);
}

/* Returns how many host computations are running: both, unless there is one CPU. */
static int start_holding(struct fixture *f, accel_fence *fence)
{
	int count = device_info(f->device).threads > 1 ? 2 : 1;

	arrived = 0;
	released = 0;
	start(f,
	      "HloModule m\nENTRY main {\n"
	      "a = f32[] custom-call(), custom_call_target=\"hold\", " ON_HOST "\n"
	      "b = f32[] custom-call(), custom_call_target=\"hold\", " ON_HOST "\n"
	      "r = f32[] add(a, b)\n}",
	      fence);
	EVENTUALLY(arrived == count);
	return count;
}

TEST(program, a_lost_run_ends_after_the_last_of_its_host_computations)
{
	accel_fence fence;
	struct fixture f;

	fixture_open_named(&f, "soft:memory=discrete", NULL);

	int count = start_holding(&f, &fence);

	device_signal(f.device, SIGKILL);
	EVENTUALLY(health_of(f.device).restarts);
	for (; released < count; released++)
		CHECK_EQ(accel_wait(fence, 30 * ACCEL_MILLISECOND), ACCEL_DEADLINE_EXCEEDED);
	CHECK_FAILS(accel_wait(fence, PATIENCE), ACCEL_DEVICE_LOST, "lost");
	fixture_close(&f);
}

TEST(program, closing_lets_a_run_stage_its_results)
{
	accel_fence fence;
	struct fixture f;

	fixture_open_named(&f, "soft:memory=discrete", NULL);
	start_holding(&f, &fence);
	released = 2;
	accel_device_close(f.device);
	f.device = NULL;
	CHECK_OK(accel_wait(fence, 0));
	CHECK(*(float *)accel_buffer_data(f.buffers[0]) == 2);
	fixture_close(&f);
}

static void start_endless(struct fixture *f, accel_fence *fence)
{
	arrived = 0;
	start(f,
	      "HloModule m\nENTRY main {\n"
	      "r = f32[] custom-call(), custom_call_target=\"await_cancel\", " ON_HOST "\n}",
	      fence);
	EVENTUALLY(arrived);
}

TEST(program, a_host_kernel_hears_that_the_device_was_lost)
{
	accel_fence fence;
	struct fixture f;

	fixture_open_named(&f, "soft", NULL);
	start_endless(&f, &fence);
	device_signal(f.device, SIGKILL);
	CHECK_FAILS(accel_wait(fence, PATIENCE), ACCEL_DEVICE_LOST, "lost");
	fixture_close(&f);
}

TEST(program, a_host_kernel_hears_that_closing_has_given_up)
{
	accel_fence fence;
	struct fixture f = { 0 };

	CHECK_OK(accel_device_open(
		"soft", ACCEL_DESC(accel_device_desc, .close_timeout_ns = ACCEL_MILLISECOND),
		&f.device));
	CHECK_OK(accel_queue_create(f.device, NULL, &f.queue));
	start_endless(&f, &fence);
	accel_device_close(f.device);
	f.device = NULL;
	CHECK_FAILS(accel_wait(fence, PATIENCE), ACCEL_CANCELLED, "closed");
	fixture_close(&f);
}

static int is_blas(struct dl_phdr_info *library, size_t size, void *context)
{
	return strstr(library->dlpi_name, "blas") != NULL;
}

TEST(program, a_product_on_the_host_loads_no_blas)
{
	accel_fence fence;
	struct fixture f;
	float *result;

	fixture_open(&f, NULL);
	result = start(
		&f,
		"HloModule m\nENTRY main {\nv = f32[2] constant({3, 4})\n"
		"r = f32[] dot(v, v), lhs_contracting_dims={0}, rhs_contracting_dims={0}, " ON_HOST
		"\n}",
		&fence);
	CHECK_OK(accel_wait(fence, PATIENCE));
	CHECK(*result == 25);
	CHECK(!dl_iterate_phdr(is_blas, NULL));
	fixture_close(&f);
}
