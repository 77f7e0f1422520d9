/* SPDX-License-Identifier: MIT */
/* What the port asks of a driver, and what it does when the driver fails. */
#include "accelctl/shell.h"
#include "opencl/source.h"
#include "opencl/strict/layer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char kernels[] =
	"kernel void increment(global long *y) { ++*y; }\n"
	"kernel void doomed(void) {}\n"
	"kernel void wild(global long *y) { *(global volatile long *)(size_t)(*y + 64) = 1; }\n"
	"kernel void spin(global volatile long *y) { while (!*y) {} }\n";

/* The weight is read-only, so it outlives a fault, and the thunks are from before that. */
static void check_survives(const char *keys, const char *target, accel_status status,
			   const char *cause)
{
	bool has_operand = strcmp(target, "doomed") != 0;
	accel_buffer *weight, *sum;
	accel_thunk *increment;
	struct fixture f;

	source_open(&f, keys, kernels);
	weight = fixture_create(&f, 8, ACCEL_SCOPE_DEVICE, ACCEL_BUFFER_READ_ONLY);
	sum = fixture_create(&f, 8, ACCEL_SCOPE_DEVICE, 0);
	increment = fixture_thunk(&f, "increment", "-> s64[1]", NULL);
	CHECK_OK(accel_submit_write(f.queue, WHOLE(weight), &(int64_t){ 41 }, NULL));
	CHECK_FAILS(fixture_run(&f, fixture_thunk(&f, target, has_operand ? "-> s64[1]" : "", NULL),
				(accel_buffer *[]){ fixture_values(&f, 1) }, has_operand),
		    status, cause);
	CHECK_CONTAINS(accel_error_message(), target);
	accel_queue_clear(f.queue);
	CHECK_OK(accel_submit_copy(f.queue, WHOLE(sum), WHOLE(weight), NULL));
	CHECK_OK(fixture_run(&f, increment, &sum, 1));
	CHECK(fixture_holds(&f, WHOLE(sum), &(int64_t){ 42 }));
	CHECK_EQ(health_of(f.device).faults, status == ACCEL_DEVICE_LOST);
	fixture_close(&f);
}

TEST(driver, a_kernel_that_crashes_or_hangs_costs_only_its_work)
{
	check_survives("", "wild", ACCEL_DEVICE_LOST, "SIGSEGV");
	check_survives("watchdog_ms=4000", "spin", ACCEL_DEVICE_LOST, "watchdog");
}

TEST_IN_CHILD(driver, so_does_a_driver_that_crashes_hangs_or_refuses)
{
	use_strict_layer("crash");
	check_survives("", "doomed", ACCEL_DEVICE_LOST, "SIGSEGV");
	use_strict_layer("hang");
	check_survives("watchdog_ms=4000", "doomed", ACCEL_DEVICE_LOST, "watchdog");
	use_strict_layer("refuse");
	check_survives("", "doomed", ACCEL_RESOURCE_EXHAUSTED, "CL_OUT_OF_RESOURCES");
}

/* The card starts the next kernel before the device has heard that one has ended. */
TEST(driver, a_crash_behind_another_kernel_does_not_get_that_one_refused)
{
	accel_thunk *spin, *wild;
	struct fixture f;

	source_open(&f, "crash_limit=1", kernels);
	spin = fixture_thunk(&f, "spin", "-> s64[1]", NULL);
	wild = fixture_thunk(&f, "wild", "-> s64[1]", NULL);
	for (int round = 0; round < 3 && !health_of(f.device).refused_thunks; round++) {
		accel_buffer *flag = fixture_values(&f, 1);

		CHECK_OK(accel_submit(f.queue, spin, &flag, 1, NULL));
		CHECK_OK(accel_submit(f.queue, wild, BUFFERS(fixture_values(&f, 1)), NULL));
		test_sleep(20 * ACCEL_MILLISECOND);
		__atomic_store_n(VALUES(flag), 1, __ATOMIC_RELEASE);
		CHECK_EQ(accel_queue_drain(f.queue, PATIENCE), ACCEL_DEVICE_LOST);
		CHECK(strstr(accel_error_message(), "in kernel 'wild'") ||
		      strstr(accel_error_message(), "in or after kernel 'spin'"));
	}
	CHECK_OK(fixture_run(&f, spin, BUFFERS(fixture_buffer(&f, &(int64_t){ 1 }, 8))));
	fixture_close(&f);
}

TEST_IN_CHILD(driver, making_objects_does_not_wait_for_a_running_kernel)
{
	accel_buffer *flag;
	struct fixture f;

	CHECK(!setenv("POCL_MAX_PTHREAD_COUNT", "1", 1));
	source_open(&f, "", kernels);
	flag = fixture_values(&f, 1);
	CHECK_OK(accel_submit(f.queue, fixture_thunk(&f, "spin", "-> s64[1]", NULL), &flag, 1,
			      NULL));
	test_sleep(100 * ACCEL_MILLISECOND);
	fixture_create(&f, 100 << 20, ACCEL_SCOPE_DEVICE, 0);
	accel_module_destroy(f.module);
	f.module = NULL;
	fixture_thunk(&f, "add", "s32[2] s32[2] -> _", NULL);
	fixture_thunk(&f, "matmul", "f32[9,9] f32[9,9] -> _", NULL);
	__atomic_store_n(VALUES(flag), 1, __ATOMIC_RELEASE);
	fixture_finish(&f);
	fixture_close(&f);
}

/* The first operand fits the card's largest allocation, but not as floats. */
TEST_IN_CHILD(driver, a_product_needs_no_more_than_the_largest_allocation)
{
	const size_t rows = 8193, inner = 4096;
	accel_buffer *a, *b, *c;
	struct fixture f;

	use_strict_layer("");
	fixture_open_named(&f, "opencl", NULL);
	a = fixture_create(&f, 2 * rows * inner, ACCEL_SCOPE_DEVICE, 0);
	b = fixture_create(&f, 2 * inner, ACCEL_SCOPE_DEVICE, 0);
	c = fixture_create(&f, 4 * rows, ACCEL_SCOPE_SHARED, 0);
	CHECK_OK(accel_submit_fill(f.queue, WHOLE(a), &(uint16_t){ 0x3f80 }, 2, NULL));
	CHECK_OK(accel_submit_fill(f.queue, WHOLE(b), &(uint16_t){ 0x4000 }, 2, NULL));
	CHECK_OK(fixture_run(
		&f,
		fixture_thunk(&f, "matmul", "bf16[8193,4096] bf16[4096,1] -> f32[8193,1]", NULL),
		BUFFERS(a, b, c)));
	CHECK(((float *)accel_buffer_data(c))[rows - 1] == 2.0f * (float)inner);
	fixture_close(&f);
}

TEST_IN_CHILD(driver, commands_go_back_to_back_with_no_finish)
{
	accel_thunk *increment;
	struct fixture f;

	use_strict_layer("no-finish");
	source_open(&f, "", kernels);
	increment = fixture_thunk(&f, "increment", "-> s64[1]", NULL);
	for (accel_scope scope = ACCEL_SCOPE_SHARED; scope <= ACCEL_SCOPE_DEVICE; scope++) {
		accel_buffer *sum = fixture_create(&f, 8, scope, 0);

		CHECK_OK(accel_submit_fill(f.queue, WHOLE(sum), "", 1, NULL));
		for (int i = 0; i < 500; i++)
			CHECK_OK(accel_submit(f.queue, increment, &sum, 1, NULL));
		CHECK(fixture_holds(&f, WHOLE(sum), &(int64_t){ 500 }));
	}
	fixture_close(&f);
}

TEST_IN_CHILD(driver, a_trace_has_the_cards_times_on_the_hosts_clock)
{
	accel_trace_event event = { sizeof(event) };
	accel_profiler *profiler;
	uint64_t began, ended;
	accel_buffer *sum;
	size_t kernel_count = 0;
	struct fixture f;

	use_strict_layer("brief");
	source_open(&f, "", kernels);
	sum = fixture_create(&f, 8, ACCEL_SCOPE_DEVICE, 0);
	CHECK_OK(accel_profiler_start(NULL, &profiler));
	began = test_now();
	CHECK_OK(fixture_run(&f, fixture_thunk(&f, "increment", "-> s64[1]", NULL), &sum, 1));
	ended = test_now();
	CHECK_OK(accel_profiler_stop(profiler));
	for (uint64_t i = 0; !accel_profiler_get_event(profiler, i, &event); i++) {
		if (event.kind != ACCEL_TRACE_KERNEL)
			continue;
		CHECK(began <= event.begin_ns && event.end_ns <= ended);
		CHECK_EQ(event.end_ns - event.begin_ns, STRICT_BRIEF_NS);
		kernel_count++;
	}
	CHECK_EQ(kernel_count, 1);
	accel_profiler_destroy(profiler);
	fixture_close(&f);
}

TEST_IN_CHILD(driver, a_cards_limits_are_reported_and_refused_by_name)
{
	accel_buffer *large;
	accel_thunk *thunk;
	struct fixture f;

	use_strict_layer("no-f64");
	fixture_open_named(&f, "opencl", NULL);
	CHECK(!(device_info(f.device).capabilities & ACCEL_CAP_SHARED_MEMORY));
	CHECK_EQ(memory_info(f.device).max_device_buffer, STRICT_MAX_ALLOC);
	CHECK_FAILS(accel_buffer_create(f.device,
					ACCEL_DESC(accel_buffer_desc, .size = STRICT_MAX_ALLOC + 1,
						   .scope = ACCEL_SCOPE_DEVICE),
					&large),
		    ACCEL_RESOURCE_EXHAUSTED, "largest");
	CHECK_FAILS(fixture_try_thunk(&f, "add", "f64[2] f64[2] -> _", NULL, &thunk),
		    ACCEL_UNIMPLEMENTED, "no f64");

	large = fixture_create(&f, STRICT_MAX_ALLOC + 1, ACCEL_SCOPE_SHARED, 0);
	thunk = fixture_thunk(&f, "add", "u8[134217729] u8[134217729] -> _", NULL);
	CHECK_FAILS(fixture_run(&f, thunk, BUFFERS(large, large, large)), ACCEL_RESOURCE_EXHAUSTED,
		    "largest allocation");
	CHECK_EQ(health_of(f.device).faults, 0);
	fixture_close(&f);
}

static size_t count_listed(void)
{
	accel_device_entry entry = { sizeof(entry) };
	size_t count = 0;

	for (size_t i = 0; !accel_device_list(i, &entry); i++)
		count += !strncmp(entry.name, "opencl:", 7) && entry.description[0];
	return count;
}

TEST(driver, the_host_lists_and_uses_a_card_without_loading_its_driver)
{
	accel_device *device;

	CHECK(count_listed() > 0);
	CHECK_OK(accel_device_open("opencl:0", NULL, &device));
	CHECK(count_mappings(device_info(device).pid, "libOpenCL"));
	CHECK(!count_mappings(getpid(), "libOpenCL"));
	accel_device_close(device);
	CHECK_FAILS(accel_device_open("opencl:63", NULL, &device), ACCEL_NOT_FOUND, "the last is");
	CHECK_FAILS(accel_device_open("opencl:1x", NULL, &device), ACCEL_INVALID_ARGUMENT, "1x");
}

TEST(driver, with_no_driver_none_is_listed_and_opening_says_what_to_install)
{
	CHECK_RUNS("OCL_ICD_VENDORS=$PWD accelctl list");
	CHECK(strstr(shell_out, "soft") && !strstr(shell_out, "opencl"));
	CHECK_EXITS("OCL_ICD_VENDORS=$PWD accelctl -d opencl info", 1, "pocl-opencl-icd");
}
