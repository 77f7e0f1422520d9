/* SPDX-License-Identifier: MIT */
/* Host computations. */
#define ACCEL_MODULE_SYMBOL host_kernels

#include "conformance/programs.h"

#include <accel/kernel.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#define OPEN INT32_MAX

static atomic_int arrived;
static atomic_bool released;
static atomic_int states;
static const void *_Atomic seen;
static char seen_thread[16];

/* Copies its argument, and notes where that was and who asked. */
static accel_status look(const accel_call *call)
{
	const accel_tensor *arg = &call->args[0];

	pthread_getname_np(pthread_self(), seen_thread, sizeof(seen_thread));
	seen = arg->data;
	memcpy(call->results[0].data, arg->data, arg->count * accel_dtype_size(arg->dtype));
	return ACCEL_OK;
}

static accel_status hold(const accel_call *call)
{
	int64_t company = OPEN;

	accel_call_attr_int(call, "company", &company);
	for (arrived++; arrived < company && !released;) {
		if (accel_call_cancelled(call))
			return accel_call_fail(call, ACCEL_CANCELLED, "gave up");
		usleep(100);
	}
	memcpy(call->results[0].data, call->args[0].data, call->args[0].count * sizeof(int64_t));
	return ACCEL_OK;
}

static void *fail_and_finish(void *call)
{
	usleep(1000);
	accel_call_finish(call, accel_call_fail(call, ACCEL_DATA_LOSS, "failed later"));
	return NULL;
}

static accel_status fail_later(const accel_call *call)
{
	pthread_t thread;

	accel_call_defer(call);
	if (pthread_create(&thread, NULL, fail_and_finish, (void *)call))
		accel_call_finish(call, ACCEL_RESOURCE_EXHAUSTED);
	else
		pthread_detach(thread);
	return ACCEL_OK;
}

static accel_status count_state(const accel_call *call, void **state)
{
	states++;
	return ACCEL_OK;
}

static void forget_state(void *state)
{
	states--;
}

ACCEL_MODULE({ "look", look, "any -> any", "" }, { "fail_later", fail_later },
	     { "hold", hold, .instantiate = count_state, .destroy = forget_state });

struct held {
	struct fixture f;
	accel_program *program;
	accel_buffer *out;
	accel_fence fence;
};

/* Starts a program with an s64[2] in and one out, and returns when `count` hold kernels run. */
static void start_held(struct held *h, const char *module, const char *text, int count)
{
	arrived = 0;
	released = false;
	fixture_open(&h->f, module);
	if (module)
		fixture_need(&h->f, "shared-memory");
	h->program = program_load(&h->f, text, &host_kernels);
	h->out = fixture_values(&h->f, 2);

	accel_slice slices[] = { WHOLE(fixture_buffer(&h->f, (int64_t[]){ 3, 4 }, 16)),
				 WHOLE(h->out) };

	CHECK_OK(accel_submit_program(h->f.queue, h->program, slices, 2, &h->fence));
	EVENTUALLY(arrived >= count);
}

static const char one_hold[] =
	ENTRY("x = s64[2] parameter(0)\n"
	      "r = s64[2] custom-call(x), " TARGET("hold") ", " ON_HOST "\n");

TEST(program, every_spelling_of_a_host_computation_runs_on_the_pool)
{
	static const char *const calls[] = {
		"r = s32[2] call(x), to_apply=body, " ON_HOST,
		"r = s32[2] custom-call(x), " TARGET("HostExecute") ", called_computations={body}",
		"s = ((s32[2]), s32[2], u32[]) call-start(x), async_execution_thread=\"host\", "
		"to_apply=body\nr = s32[2] call-done(s)",
	};
	struct fixture f;

	fixture_open(&f, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		int32_t x[] = { 3, 4 };
		accel_program *program;
		char text[1024];

		snprintf(text, sizeof(text),
			 "HloModule m\nbody {\np = s32[2] parameter(0)\nk = s32[] constant(5)\n"
			 "b = s32[2] broadcast(k), dimensions={}\n"
			 "l = s32[2] custom-call(p), " TARGET(
				 "look") "\n"
					 "m = s32[2] multiply(l, b)\n}\n"
					 "ENTRY main {\nx = s32[2] parameter(0)\n%s\n}",
			 calls[i]);
		program = program_load(&f, text, &host_kernels);
		seen_thread[0] = '\0';
		CHECK_OK(program_run(&f, program, DATA(x, x)));
		CHECK_ARRAY(x, int32_t, 15, 20);
		CHECK(!strcmp(seen_thread, "accel-host"));
		CHECK_EQ(program_info(program).node_count, 1);
		accel_program_destroy(program);
	}
	fixture_close(&f);
}

TEST(program, the_host_uses_in_place_what_it_can_reach)
{
	accel_memory_info memory = { sizeof(memory) };
	accel_program *program;
	accel_fence fence;
	struct fixture f;

	fixture_open_with(&f, "memory=discrete", NULL);
	program = program_load(
		&f,
		ENTRY("x = s64[2] parameter(0)\n"
		      "a = s64[2] custom-call(x), " TARGET(
			      "look") ", " ON_HOST "\n"
				      "b = s64[2] add(a, a), " ON_HOST "\n"
				      "h = s64[2] custom-call(b), " TARGET(
					      "MoveToHost") "\n"
							    "r = s64[2] multiply(h, h), " ON_HOST
							    "\n"),
		&host_kernels);

	accel_buffer *x = fixture_buffer(&f, (int64_t[]){ 3, 4 }, 16);
	accel_buffer *y = fixture_values(&f, 2);

	CHECK_OK(accel_submit_program(f.queue, program, (accel_slice[]){ WHOLE(x), WHOLE(y) }, 2,
				      &fence));
	CHECK_OK(accel_wait(fence, PATIENCE));
	CHECK_ARRAY(VALUES(y), int64_t, 36, 64);
	CHECK(seen == accel_buffer_data(x));
	CHECK_EQ(program_info(program).node_count, 3);
	CHECK_EQ(program_info(program).device_workspace, 0);
	CHECK_OK(accel_device_get_memory(f.device, &memory));
	CHECK_EQ(memory.staging_size, 0);
	accel_program_destroy(program);
	fixture_close(&f);
}

/* One node, so no kernel on the device converts either array. */
TEST(program, staging_takes_tiles_off_and_puts_them_on)
{
	int32_t x[] = { 0, 1, 3, 4, 2, -1, 5, -1 };
	int32_t y[8];
	accel_program *program;
	struct fixture f;

	fixture_open(&f, NULL);
	program = program_load(
		&f,
		"HloModule m\nbody {\np = s32[2,3] parameter(0)\n"
		"l = s32[2,3] custom-call(p), " TARGET(
			"look") "\n}\n"
				"ENTRY main {\nx = s32[2,3]{1,0:T(2,2)} parameter(0)\n"
				"r = s32[2,3]{0,1:T(2,2)} call(x), to_apply=body, " ON_HOST "\n}",
		&host_kernels);
	CHECK_OK(program_run(&f, program, DATA(x, y)));
	CHECK_ARRAY((const int32_t *)seen, int32_t, 0, 1, 2, 3, 4, 5);
	CHECK_ARRAY(y, int32_t, 0, 3, 1, 4, 2, 5, 0, 0);
	CHECK_EQ(program_info(program).node_count, 1);
	accel_program_destroy(program);
	fixture_close(&f);
}

/*
 * Neither gate opens until both are reached. In either order, a plain reuse of a or b would hang.
 */
TEST(program, neither_side_waits_for_the_other_to_free_memory)
{
	static const char host[] =
		"a = s64[2] add(x, x)\n"
		"h = s64[2] custom-call(a), " TARGET("hold") ", " ON_HOST "\n"
							     "g = s64[2] add(h, a)\n";
	static const char device[] =
		"b = s64[2] multiply(x, x)\n"
		"c = s64[2] custom-call(b), " TARGET("copy") "\n"
							     "d = s64[2] custom-call(c), " TARGET(
								     "gate") "\n";

	for (int order = 0; order < 2; order++) {
		char text[1024];
		struct held h;

		snprintf(text, sizeof(text),
			 ENTRY("x = s64[2] parameter(0)\n%s%s"
			       "k = () custom-call(g), " TARGET("noop") ", " EFFECT "\n"
									"r = s64[2] copy(d)\n"),
			 order ? host : device, order ? device : host);
		start_held(&h, MODULE_PATH("probe"), text, 1);
		EVENTUALLY(__atomic_load_n(&VALUES(h.out)[1], __ATOMIC_SEQ_CST));
		released = true;
		gate_open((struct gate){ h.out });
		CHECK_OK(accel_wait(h.fence, PATIENCE));
		accel_program_destroy(h.program);
		fixture_close(&h.f);
	}
}

TEST(program, independent_host_computations_run_side_by_side)
{
	struct held h;

	/* The pool has a thread for each of the host's CPUs, as that device has. */
	fixture_open_named(&h.f, "soft", NULL);
	fixture_need_threads(&h.f, 2);
	fixture_close(&h.f);
	start_held(&h, NULL,
		   ENTRY("x = s64[2] parameter(0)\n"
			 "a = s64[2] custom-call(x), " TARGET(
				 "hold") ", backend_config={company = 2}, " ON_HOST "\n"
					 "y = s64[2] add(x, x)\n"
					 "b = s64[2] custom-call(y), " TARGET(
						 "hold") ", backend_config={company = 2}, " ON_HOST
							 "\n"
							 "r = s64[2] add(a, b)\n"),
		   2);
	CHECK_OK(accel_wait(h.fence, PATIENCE));
	CHECK_ARRAY(VALUES(h.out), int64_t, 9, 12);
	CHECK_EQ(states, 1);
	accel_program_destroy(h.program);
	CHECK_EQ(states, 0);
	fixture_close(&h.f);
}

TEST(program, a_host_kernel_keeps_its_state_until_its_run_ends)
{
	struct held h;

	start_held(&h, NULL, one_hold, 1);
	accel_program_destroy(h.program);
	CHECK_EQ(states, 1);
	released = true;
	CHECK_OK(accel_wait(h.fence, PATIENCE));
	CHECK_ARRAY(VALUES(h.out), int64_t, 3, 4);
	EVENTUALLY(!states);
	fixture_close(&h.f);
}

TEST(program, a_host_kernel_hears_of_a_cancel)
{
	struct held h;

	start_held(&h, NULL, one_hold, 1);
	CHECK_OK(accel_cancel(h.fence));
	CHECK_FAILS(accel_wait(h.fence, PATIENCE), ACCEL_CANCELLED, "kernel 'hold': gave up");
	accel_program_destroy(h.program);
	fixture_close(&h.f);
}

TEST(program, a_failure_on_the_host_names_both_instructions)
{
	static const char text[] =
		"HloModule m\nbody {\n"
		"inner = s32[] custom-call(), " TARGET(
			"fail_later") "\n}\n"
				      "ENTRY main {\nouter = s32[] call(), to_apply=body, " ON_HOST
				      "\n}";
	accel_program *program;
	struct fixture f;
	int32_t y;

	fixture_open(&f, NULL);
	CHECK_NOT_LOADED(&f, text, ACCEL_NOT_FOUND, "3:1: inner: it is in a host computation");
	CHECK_FAILS(program_try(&f,
				ENTRY("r = s32[] custom-call(), " TARGET("look") ", " ON_HOST "\n"),
				&host_kernels, &program),
		    ACCEL_INVALID_ARGUMENT, "3:1: r: kernel 'look': it takes 1 argument");
	program = program_load(&f, text, &host_kernels);
	for (int i = 0; i < 2; i++)
		CHECK_FAILS(
			program_run(&f, program, DATA(&y)), ACCEL_DATA_LOSS,
			"6:1: outer: on the host, 3:1: inner: kernel 'fail_later': failed later");
	accel_program_destroy(program);
	fixture_close(&f);
}
