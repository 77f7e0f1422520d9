/* SPDX-License-Identifier: MIT */
/* What a call costs, counted and not timed. */
#include "faults/system.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define CALLS 2000

#ifdef __SANITIZE_THREAD__
#define ONLY_OUR_SYSCALLS false /* its runtime maps more memory as a thread's history grows */
#else
#define ONLY_OUR_SYSCALLS true
#endif

static atomic_size_t allocations;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t),
					      void (*)(const volatile void *));

static void on_malloc(const volatile void *memory, size_t size)
{
	allocations++;
}

static void on_free(const volatile void *memory)
{
}

static void count_allocations(void)
{
	CHECK(__sanitizer_install_malloc_and_free_hooks(on_malloc, on_free));
}
#else
/* NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */
#define COUNTED(name, real, parameters, arguments)                   \
	void *real parameters;                                       \
	__attribute__((visibility("default"))) void *name parameters \
	{                                                            \
		allocations++;                                       \
		return real arguments;                               \
	}
COUNTED(malloc, __libc_malloc, (size_t size), (size))
COUNTED(calloc, __libc_calloc, (size_t count, size_t size), (count, size))
COUNTED(realloc, __libc_realloc, (void *old, size_t size), (old, size))
COUNTED(aligned_alloc, __libc_memalign, (size_t alignment, size_t size), (alignment, size))
/* NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */

static void count_allocations(void)
{
}
#endif

static uint64_t sleeps(accel_queue *queue)
{
	accel_queue_info info = queue_info(queue);

	return info.doorbells + info.host_sleeps;
}

/* Round trips, then more calls at once than the ring holds. */
static accel_status traffic(struct fixture *f, accel_thunk *thunk, accel_buffer **buffers)
{
	accel_slice slices[] = { { buffers[0], 0, 8 }, { buffers[1], 0, 8 }, { buffers[2], 0, 8 } };
	accel_bindings bindings = { sizeof(bindings), slices, 3 };
	accel_status status = ACCEL_OK;
	accel_fence fence;

	for (int i = 0; !status && i < CALLS; i++)
		status = accel_submit(f->queue, thunk, buffers, 3, &fence)
				 ?: accel_wait(fence, PATIENCE);
	for (int i = 0; !status && i < CALLS; i++)
		status = accel_submit_slices(f->queue, thunk, &bindings, &fence);
	return status ?: accel_wait(fence, PATIENCE);
}

/* The scheduler can always make either side sleep, so only batches in which none did are judged. */
static void count_costs(void)
{
	uint64_t give_up = test_now() + PATIENCE;
	accel_buffer *buffers[3];
	atomic_size_t *syscalls;
	struct fixture f = { 0 };
	accel_thunk *thunk;
	int judged = 0;

	CHECK_OK(accel_device_open("soft:spin_us=20000", NULL, &f.device));
	if (device_info(f.device).threads < 2)
		test_skip("spinning needs two CPUs");
	CHECK_OK(accel_queue_create(f.device, NULL, &f.queue));
	CHECK_OK(accel_module_load(f.device, MODULE_PATH("probe"), &f.module));
	count_allocations();
	allocations = 0;
	for (int i = 0; i < 3; i++)
		buffers[i] = fixture_buffer(&f, &(int64_t){ i == 0 }, 8);
	CHECK(allocations >= 3);
	thunk = fixture_thunk(&f, "sum", "s64[] s64[] -> _", NULL);
	syscalls = count_syscalls();
	for (int i = 0; i < 20; i++)
		CHECK_OK(traffic(&f, thunk, buffers));

	while (judged < 5 && test_now() < give_up) {
		uint64_t slept = sleeps(f.queue);
		int64_t sum = VALUES(buffers[2])[0];
		size_t made;

		allocations = 0;
		*syscalls = 0;
		CHECK_OK(traffic(&f, thunk, buffers));
		/* Now, since sleeps() takes a lock, and may have to wait for it. */
		made = *syscalls;
		CHECK_EQ(VALUES(buffers[2])[0] - sum, 2 * CALLS);
		if (sleeps(f.queue) == slept) {
			if (ONLY_OUR_SYSCALLS)
				CHECK_EQ(made, 0);
			CHECK_EQ(allocations, 0);
			judged++;
		}
	}
	CHECK_EQ(judged, 5);
	fixture_close(&f);
}

TEST(fast_path, makes_no_system_call_and_no_allocation)
{
	test_in_child(count_costs);
}

static uint64_t cpu_time(clockid_t clock)
{
	struct timespec used;

	CHECK(!clock_gettime(clock, &used));
	return (uint64_t)used.tv_sec * ACCEL_SECOND + (uint64_t)used.tv_nsec;
}

#ifndef __SANITIZE_THREAD__ /* whose own thread wakes ten times a second */
static bool stays_off_the_cpu(pid_t pid)
{
	clockid_t clock;
	uint64_t before;

	CHECK(!clock_getcpuclockid(pid, &clock));
	before = cpu_time(clock);
	test_sleep(50 * ACCEL_MILLISECOND);
	return cpu_time(clock) == before;
}

TEST(fast_path, an_idle_device_uses_no_cpu)
{
	const size_t size = (size_t)512 * 512 * sizeof(float);
	accel_buffer *in;
	struct fixture f;

	fixture_open(&f, NULL);
	in = fixture_buffer(&f, NULL, size);
	CHECK_OK(fixture_run(&f,
			     fixture_thunk(&f, "matmul", "f32[512,512] f32[512,512] -> _", NULL),
			     BUFFERS(in, in, fixture_buffer(&f, NULL, size))));
	EVENTUALLY(stays_off_the_cpu(device_info(f.device).pid));
	fixture_close(&f);
}

#endif

/* Whether a wait that lasts for its whole timeout spends over half of that on a CPU. */
static bool wait_spins(struct fixture *f)
{
	const uint64_t timeout = 10 * ACCEL_MILLISECOND;
	struct gate gate = gate_close(f, f->queue, "gate");
	uint64_t before = cpu_time(CLOCK_THREAD_CPUTIME_ID);
	uint64_t used;

	CHECK_EQ(accel_wait(gate.fence, timeout), ACCEL_DEADLINE_EXCEEDED);
	used = cpu_time(CLOCK_THREAD_CPUTIME_ID) - before;
	gate_open(gate);
	CHECK_OK(accel_wait(gate.fence, PATIENCE));
	return used > timeout / 2;
}

TEST(fast_path, a_queue_spins_as_long_as_it_is_told_unless_the_name_says)
{
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	if (!device_info(f.device).spin_ns)
		test_skip("spinning needs two CPUs");
	accel_queue_set_spin(f.queue, ACCEL_FOREVER);
	EVENTUALLY(wait_spins(&f));
	accel_queue_set_spin(f.queue, 0);
	EVENTUALLY(!wait_spins(&f));
	accel_queue_set_spin(NULL, 0);
	fixture_close(&f);

	fixture_open_named(&f, "soft:spin_us=1", MODULE_PATH("probe"));
	accel_queue_set_spin(f.queue, ACCEL_FOREVER);
	CHECK(!wait_spins(&f) || !wait_spins(&f));
	fixture_close(&f);
}

/* Whether a thousand calls in a row needed next to no doorbell. */
static bool is_polled(struct fixture *f, accel_thunk *thunk)
{
	uint64_t doorbells = queue_info(f->queue).doorbells;

	for (int i = 0; i < 1000; i++)
		CHECK_OK(fixture_run(f, thunk, NULL, 0));
	return queue_info(f->queue).doorbells - doorbells < 10;
}

TEST(fast_path, survives_a_long_kernel_on_another_queue)
{
	uint64_t give_up = test_now() + PATIENCE;
	accel_queue *slow;
	accel_thunk *thunk;
	accel_thunk *gate;
	accel_buffer *state;
	struct fixture f;
	bool polled = false;

	fixture_open(&f, MODULE_PATH("probe"));
	if (!device_info(f.device).spin_ns)
		test_skip("spinning needs two CPUs");
	thunk = fixture_thunk(&f, "sum", "", NULL);
	gate = fixture_thunk(&f, "gate", "-> s64[2]", NULL);
	state = fixture_values(&f, 2);

	/* The long kernel starts while its queue is being polled. */
	is_polled(&f, thunk);
	CHECK_OK(accel_submit(f.queue, gate, &state, 1, NULL));
	slow = f.queue;
	CHECK_OK(accel_queue_create(f.device, NULL, &f.queue));
	while (!polled && test_now() < give_up)
		polled = is_polled(&f, thunk);
	gate_open((struct gate){ state });
	CHECK(polled);
	accel_queue_destroy(slow);
	fixture_close(&f);
}
