/* SPDX-License-Identifier: MIT */
/* Each allocation of a session fails in turn. */
#include "scarcity/trial.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Returns how many of the failures the caller saw. */
static int fail_each(struct session plan)
{
	struct cue *cue = plan.cue;
	int errors = 0;

	trials_begin(&plan);
	do {
		struct session session = plan;
		pthread_t thread;
		char what[32];

		cue->seen = 0;
		while (!trial_is_mine(++cue->fail_at))
			continue;
		snprintf(what, sizeof(what), "allocation %u", cue->fail_at);
		CHECK(!pthread_create(&thread, NULL, session_run, &session));
		CHECK(!pthread_join(thread, NULL));
		trial_judge(&session, what);
		errors += session.errors;
	} while (cue->seen >= cue->fail_at);
	return errors;
}

static struct cue *cue_the_host(void)
{
	static struct cue cue;

	heap_follow(&cue);
	return &cue;
}

TEST_IN_HALVES(allocations, of_the_host)
{
	CHECK(fail_each((struct session){ FULL_DEVICE, cue_the_host() }) >= 25);
}

TEST_IN_HALVES(allocations, of_the_host_in_a_restart)
{
	fail_each((struct session){ FULL_DEVICE, cue_the_host(), RESTART_ONWARD });
}

/* Sessions reuse old records, so they never get to this. */
TEST_IN_CHILD(allocations, of_a_first_buffers_record)
{
	static struct cue cue = { .armed = true };
	accel_status status;
	accel_buffer *buffer;
	struct fixture f;
	int errors = 0;

	fixture_open(&f, NULL);
	fixture_buffer(&f, NULL, 1);
	heap_follow(&cue);
	do {
		cue.seen = 0;
		cue.fail_at++;
		status = accel_buffer_create(f.device, ACCEL_DESC(accel_buffer_desc, .size = 1),
					     &buffer);
		if (status)
			CHECK_FAILS(status, ACCEL_RESOURCE_EXHAUSTED, "memory");
		errors += !!status;
		accel_buffer_destroy(buffer);
	} while (cue.seen >= cue.fail_at);
	cue.armed = false;
	CHECK(errors > 0);
	CHECK_EQ(memory_info(f.device).buffer_count, 1);
	fixture_close(&f);
}

/* ASan's runtime has to be the first library. The firmware's fuzzer fails allocations under it. */
#ifndef __SANITIZE_ADDRESS__
static struct cue *cue_the_device(void)
{
	const char *path = test_path(trial_is_mine(0) ? "even" : "odd");
	int fd = open(path, O_CREAT | O_RDWR | O_CLOEXEC, 0600);
	struct cue *cue;

	CHECK(!ftruncate(fd, sizeof(*cue)));
	cue = mmap(NULL, sizeof(*cue), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	CHECK(cue != MAP_FAILED);
	setenv(CUE_VARIABLE, path, 1);
	/* From its folder, since LD_PRELOAD cannot hold a space. */
	CHECK(!chdir(BUILD_DIR "/tests"));
	setenv("LD_PRELOAD", "./scarce-heap.so", 1);
	return cue;
}

TEST_IN_HALVES(allocations, of_the_device)
{
	CHECK(fail_each((struct session){ FULL_DEVICE, cue_the_device() }) >= 15);
}

TEST_IN_HALVES(allocations, of_the_device_in_a_restart)
{
	CHECK(fail_each((struct session){ FULL_DEVICE, cue_the_device(), RESTART }) >= 15);
}
#endif
