/* SPDX-License-Identifier: MIT */
/* What lost bytes cost the work that has nothing to do with them. */
#include "core/queue.h"
#include "harness/fixture.h"

#include <pthread.h>

static struct fixture f;
static atomic_bool submitted;

static void *submit_main(void *arg)
{
	submitted = !accel_submit(f.queue, f.thunks[0], f.buffers, 1, NULL);
	return NULL;
}

static void run_one(void)
{
	CHECK_OK(fixture_run(&f, f.thunks[0], f.buffers, 1));
}

TEST(loss, keeps_other_work_off_the_devices_lock_and_ends_on_the_fast_path)
{
	accel_buffer *scratch;
	pthread_t thread;
	uint64_t give_up;
	bool in_time;

	fixture_open_named(&f, "soft:watchdog_ms=off", MODULE_PATH("probe"));
	fixture_thunk(&f, "increment", "-> s64[]", NULL);
	fixture_values(&f, 1);
	scratch = fixture_create(&f, 16, ACCEL_SCOPE_SCRATCH, 0);
	CHECK_OK(accel_device_restart(f.device));
	run_one();
	CHECK_EQ(health_of(f.device).lost_bytes, 16);

	device_lock(f.device);
	give_up = test_now() + PATIENCE;
	CHECK(!pthread_create(&thread, NULL, submit_main, NULL));
	while (!(in_time = submitted) && test_now() < give_up)
		test_sleep(100000);
	device_unlock(f.device);
	pthread_join(thread, NULL);
	CHECK(in_time);
	CHECK_OK(fixture_run(&f, f.thunks[0], &scratch, 1));
	CHECK_EQ(health_of(f.device).lost_bytes, 8);
	run_one();
	CHECK_EQ(accel_submit_copy(f.queue, WHOLE(f.buffers[0]), (accel_slice){ scratch, 8, 8 },
				   NULL),
		 ACCEL_DATA_LOSS);

	CHECK_OK(accel_slice_accept(WHOLE(scratch)));
	for (int i = 0; i < 2000; i++)
		CHECK_OK(accel_submit(f.queue, f.thunks[0], f.buffers, 1, NULL));
	CHECK(f.queue->submit.limit);
	fixture_close(&f);
}
