/* SPDX-License-Identifier: MIT */
/*
 * A long life. Sanitizers hold freed memory back and would take many minutes, so they sit it out.
 */
#include "faults/system.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

#define ROUNDS 5000
#define CALLS_IN_A_ROUND 20000

/* In KiB. Over the rounds that are judged, it is 35 bytes for each. */
#define SLACK 128

struct footprint {
	int64_t resident; /* in KiB, without the pages of code */
	size_t fds;
	size_t mappings;
};

static struct footprint footprint_of(pid_t pid)
{
	int64_t anonymous = strtoll(status_field(pid, "RssAnon"), NULL, 10);
	int64_t shared = strtoll(status_field(pid, "RssShmem"), NULL, 10);

	CHECK(anonymous > 0 && shared > 0);
	return (struct footprint){ anonymous + shared, count_fds(pid),
				   count_mappings(pid, "memfd:accel") };
}

static void check_flat(const char *who, pid_t pid, struct footprint before)
{
	struct footprint after = footprint_of(pid);

	if (after.resident > before.resident + SLACK)
		FAIL("the %s grew from %lld to %lld KiB", who, (long long)before.resident,
		     (long long)after.resident);
	CHECK_EQ(after.fds, before.fds);
	CHECK_EQ(after.mappings, before.mappings);
}

static void count_callback(void *count, accel_status status, const char *message)
{
	++*(atomic_int *)count;
}

/* One request of a server's: objects come and go, many calls succeed, and one fails. */
static void serve_request(struct fixture *f, accel_thunk *failing, atomic_int *callbacks)
{
	static const accel_shape scalar = { ACCEL_S64 };
	accel_status status = ACCEL_OK;
	accel_buffer *count;
	accel_thunk *thunk;
	accel_fence fence;

	CHECK_OK(accel_buffer_create(f->device, ACCEL_DESC(accel_buffer_desc, .size = 8), &count));
	CHECK_OK(accel_thunk_create(f->device,
				    ACCEL_DESC(accel_thunk_desc, f->module, "increment",
					       .results = &scalar, .result_count = 1),
				    &thunk));
	VALUES(count)[0] = 0;
	for (int i = 0; !status && i < CALLS_IN_A_ROUND; i++)
		status = accel_submit(f->queue, thunk, &count, 1, &fence);
	CHECK_OK(status);
	accel_thunk_destroy(thunk);
	CHECK_OK(accel_notify(fence, count_callback, callbacks));
	CHECK_OK(accel_wait(fence, PATIENCE));
	CHECK_EQ(VALUES(count)[0], CALLS_IN_A_ROUND);
	CHECK_OK(accel_buffer_destroy(count));
	CHECK_FAILS(fixture_run(f, failing, NULL, 0), ACCEL_DATA_LOSS, "kernel 'fail'");
}

TEST_IN_CHILD(soak, a_hundred_million_calls_hold_memory_flat)
{
	struct footprint host = { 0 };
	struct footprint device = { 0 };
	atomic_int callbacks = 0;
	accel_thunk *failing;
	struct fixture f;
	size_t heap = 0;
	pid_t pid;

	fixture_open(&f, MODULE_PATH("probe"));
	failing = fixture_thunk(&f, "fail", "", "{code = 15}");
	pid = device_info(f.device).pid;
	for (int round = 0; round < ROUNDS; round++) {
		/* By now the rings have wrapped, and the history of failures is full. */
		if (round == ROUNDS / 4) {
			host = footprint_of(getpid());
			device = footprint_of(pid);
			heap = mallinfo2().uordblks;
		}
		serve_request(&f, failing, &callbacks);
	}
	EVENTUALLY(callbacks == ROUNDS);
	CHECK_EQ(queue_info(f.queue).executed, 100000000 + ROUNDS);
	check_flat("host", getpid(), host);
	check_flat("device", pid, device);
	/* A leak could hide from the resident size in what earlier tests have freed. */
	CHECK(mallinfo2().uordblks <= heap + (SLACK << 10) / 4);
	fixture_close(&f);
}

#endif
