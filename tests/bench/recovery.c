/* SPDX-License-Identifier: MIT */
/* From a crash to the next good result over all the weights, against a bare kill and respawn. */
#include "bench/bench.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIZE (INT64_C(1) << 30)
#define WANT (SIZE / 4096)

struct served {
	accel_device *device;
	accel_module *module;
	accel_queue *queue;
	accel_thunk *read;
	accel_thunk *crash;
	accel_buffer *buffers[2]; /* the weights and their sum */
	accel_buffer *poison;
};

static pid_t spawn_and_touch(int weights)
{
	char *argv[] = { BUILD_DIR "/tests/touch", NULL };
	posix_spawn_file_actions_t actions;
	int64_t sum = 0;
	int ends[2];
	pid_t pid;

	must(pipe2(ends, O_CLOEXEC) ? "cannot make a pipe" : NULL);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, weights, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	must(posix_spawn(&pid, argv[0], &actions, NULL, argv, environ) ? "cannot spawn" : NULL);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	must(read(ends[0], &sum, sizeof(sum)) > 0 && sum == WANT ? NULL : "the bare sum is wrong");
	close(ends[0]);
	return pid;
}

static void end_child(pid_t pid)
{
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

static accel_status run(struct served *s, accel_thunk *thunk, accel_buffer *const *buffers)
{
	accel_fence fence;

	accel_queue_clear(s->queue);
	return accel_submit(s->queue, thunk, buffers, 2, &fence)
		       ?: accel_wait(fence, ACCEL_FOREVER);
}

static void read_weights(struct served *s)
{
	int64_t *sum = accel_buffer_data(s->buffers[1]);

	*sum = 0;
	must_work(run(s, s->read, s->buffers));
	must(*sum == WANT ? NULL : "the sum is wrong");
}

static void set_up(struct served *s)
{
	accel_shape bytes = { ACCEL_U8, 1, { SIZE } };
	accel_shape one = { ACCEL_S64 };

	/* Each round stands for a first crash, which neither waits nor counts against the thunk. */
	must_work(accel_device_open("soft:backoff_ms=0,crash_limit=1000", NULL, &s->device));
	must_work(accel_queue_create(s->device, NULL, &s->queue));
	must_work(accel_module_load(s->device, BUILD_DIR "/tests/fragile.so", &s->module));
	must_work(accel_thunk_create(
		s->device,
		ACCEL_DESC(accel_thunk_desc, s->module, "read_pages", &bytes, 1, &one, 1),
		&s->read));
	must_work(accel_thunk_create(
		s->device, ACCEL_DESC(accel_thunk_desc, s->module, "times", &one, 1, &one, 1),
		&s->crash));
	must_work(accel_buffer_create(
		s->device,
		ACCEL_DESC(accel_buffer_desc, SIZE,
			   .flags = ACCEL_BUFFER_READ_ONLY | ACCEL_BUFFER_EXPORTABLE),
		&s->buffers[0]));
	must_work(accel_buffer_create(s->device, ACCEL_DESC(accel_buffer_desc, 8), &s->buffers[1]));
	must_work(accel_buffer_create(s->device, ACCEL_DESC(accel_buffer_desc, 8), &s->poison));
	memset(accel_buffer_data(s->buffers[0]), 1, SIZE);
	*(int64_t *)accel_buffer_data(s->poison) = -1;
}

void bench_recovery(void)
{
	struct series ours = { 0 };
	struct series bare = { 0 };
	struct served s;
	pid_t child;
	int weights;

	set_up(&s);
	must_work(accel_buffer_export(s.buffers[0], &weights));
	read_weights(&s);
	child = spawn_and_touch(weights);
	for (int round = 0; round < ROUNDS; round++) {
		uint64_t start = measure_now();

		must(run(&s, s.crash, (accel_buffer *[]){ s.poison, s.buffers[1] }) ==
				     ACCEL_DEVICE_LOST
			     ? NULL
			     : "the device did not crash");
		read_weights(&s);
		series_add(&ours, (double)(measure_now() - start) / ACCEL_MILLISECOND);

		start = measure_now();
		end_child(child);
		child = spawn_and_touch(weights);
		series_add(&bare, (double)(measure_now() - start) / ACCEL_MILLISECOND);
	}
	report("recovery_ms", series_median(&ours), "kill, spawn and touch", series_median(&bare),
	       AT_MOST, 1.5);

	end_child(child);
	close(weights);
	accel_buffer_destroy(s.poison);
	accel_buffer_destroy(s.buffers[0]);
	accel_buffer_destroy(s.buffers[1]);
	accel_thunk_destroy(s.crash);
	accel_thunk_destroy(s.read);
	accel_module_destroy(s.module);
	accel_queue_destroy(s.queue);
	accel_device_close(s.device);
}
