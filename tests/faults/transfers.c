/* SPDX-License-Identifier: MIT */
/* Upsets in the middle of writes, reads, loads and copies between devices. */
#include "faults/system.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIZE ((size_t)6 << 20)
#define QUEUES 6
#define FENCES (4 * QUEUES)

enum upset {
	KILL_OWN,
	KILL_OTHER,
	CLOSE_OWN,
	CLOSE_OTHER,
	CANCEL,
	FORK,
	UPSET_COUNT,
};

struct scene {
	accel_device *devices[2];
	accel_queue *queues[QUEUES];
	accel_fence fences[FENCES];
	unsigned char *source;
	unsigned char *back;
	int fd;
};

/* Its buffers are destroyed while the work has hardly begun. */
static void start_queue(struct scene *s, size_t i)
{
	const accel_buffer_desc *desc =
		ACCEL_DESC(accel_buffer_desc, .size = SIZE, .scope = ACCEL_SCOPE_DEVICE);
	accel_fence *fences = &s->fences[4 * i];
	accel_buffer *theirs;
	accel_buffer *ours;

	CHECK_OK(accel_queue_create(s->devices[0], NULL, &s->queues[i]));
	CHECK_OK(accel_queue_alloc(s->queues[i], desc, &ours));
	CHECK_OK(accel_buffer_create(s->devices[1], desc, &theirs));
	CHECK_OK(accel_submit_load(s->queues[i], WHOLE(ours),
				   ACCEL_DESC(accel_load_desc, .fd = s->fd), &fences[0]));
	CHECK_OK(accel_submit_copy(s->queues[i], WHOLE(theirs), WHOLE(ours), &fences[1]));
	CHECK_OK(accel_submit_write(s->queues[i], WHOLE(ours), s->source, &fences[2]));
	CHECK_OK(accel_submit_read(s->queues[i], s->back + i * SIZE, WHOLE(ours), &fences[3]));
	CHECK_OK(accel_queue_free(s->queues[i], ours));
	CHECK_OK(accel_buffer_destroy(theirs));
}

static void cause(struct scene *s, enum upset upset)
{
	if (upset == KILL_OWN || upset == KILL_OTHER) {
		device_signal(s->devices[upset == KILL_OTHER], SIGKILL);
	} else if (upset == CLOSE_OWN || upset == CLOSE_OTHER) {
		accel_device_close(s->devices[upset == CLOSE_OTHER]);
		s->devices[upset == CLOSE_OTHER] = NULL;
	} else if (upset == CANCEL) {
		for (int i = 0; i < QUEUES; i++)
			CHECK_OK(accel_cancel(s->fences[test_random() % ARRAY_SIZE(s->fences)]));
	} else {
		pid_t child = fork();
		int status;

		if (!child)
			_exit(accel_wait(s->fences[3], PATIENCE) != ACCEL_FAILED_PRECONDITION);
		CHECK(waitpid(child, &status, 0) == child && !status);
	}
}

static void play(struct scene *s, enum upset upset)
{
	const accel_device_desc *options =
		ACCEL_DESC(accel_device_desc, .close_timeout_ns = ACCEL_MILLISECOND);

	s->back = calloc(QUEUES, SIZE);
	for (int i = 0; i < 2; i++)
		CHECK_OK(accel_device_open("soft:memory=discrete", options, &s->devices[i]));
	for (size_t i = 0; i < QUEUES; i++)
		start_queue(s, i);
	accel_queue_destroy(s->queues[QUEUES - 1]);
	test_sleep(test_random() % (10 * ACCEL_MILLISECOND));
	cause(s, upset);
	for (size_t i = 0; i < QUEUES - 1; i++) {
		accel_status status = accel_wait(s->fences[4 * i + 3], PATIENCE);

		CHECK(status ? upset != FORK && status != ACCEL_DEADLINE_EXCEEDED
			     : !memcmp(s->back + i * SIZE, s->source, SIZE));
		accel_queue_destroy(s->queues[i]);
	}
	accel_device_close(s->devices[0]);
	accel_device_close(s->devices[1]);
	EVENTUALLY(count_mappings(getpid(), "accel-staging") == 0);
	free(s->back);
}

TEST(transfers, end_rightly_or_fail_and_leave_nothing_behind)
{
	struct scene s = { .source = random_bytes(SIZE) };

	s.fd = open(test_path("weights"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	CHECK(write(s.fd, s.source, SIZE) == SIZE);
	for (int round = 0; round < 2 * UPSET_COUNT; round++)
		play(&s, round % UPSET_COUNT);
	close(s.fd);
	free(s.source);
}

/* With the device stopped, the first write is sure to be unfinished when the second comes. */
TEST(transfers, a_small_write_may_produce_the_source_of_the_next)
{
	for (int way = 0; way < 4; way++) {
		accel_shape shape = { ACCEL_U8, 1, { 4 } };
		accel_buffer *alias = NULL;
		accel_buffer *first;
		accel_buffer *second;
		struct fixture f;
		void *source;
		pid_t pid;
		int fd;

		fixture_open(&f, NULL);
		pid = device_info(f.device).pid;
		first = fixture_create(&f, 4, ACCEL_SCOPE_SHARED,
				       way & 1 ? ACCEL_BUFFER_EXPORTABLE : 0);
		second = fixture_create(&f, 4, ACCEL_SCOPE_SHARED, 0);
		if (way & 1) {
			CHECK_OK(accel_buffer_export(first, &fd));
			CHECK_OK(accel_buffer_import(f.device, fd, NULL, &alias));
			close(fd);
		}
		source = accel_buffer_data(alias ?: first);
		CHECK_OK(accel_submit_write(f.queue, WHOLE(first), "old", NULL));
		fixture_finish(&f);

		CHECK(!kill(pid, SIGSTOP));
		EVENTUALLY(strstr(status_field(pid, "State"), "stopped"));
		CHECK_OK(accel_submit_write(f.queue, WHOLE(first), "new", NULL));
		CHECK_OK(way & 2 ? accel_submit_write_array(f.queue, &shape, WHOLE(second), NULL,
							    source, NULL)
				 : accel_submit_write(f.queue, WHOLE(second), source, NULL));
		CHECK(!kill(pid, SIGCONT));
		CHECK(fixture_holds(&f, WHOLE(second), "new"));
		accel_buffer_destroy(alias);
		fixture_close(&f);
	}
}

TEST(transfers, those_that_a_full_queue_refuses_are_not_counted)
{
	const accel_queue_desc *desc =
		ACCEL_DESC(accel_queue_desc, .depth = 1, .flags = ACCEL_QUEUE_NONBLOCK);
	int fd = open(test_path("weights"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	accel_queue *queue;
	accel_slice slice;
	struct gate gate;
	struct fixture f;

	fixture_open_named(&f, "soft:memory=discrete", MODULE_PATH("probe"));
	slice = accel_buffer_slice(
		fixture_create(&f, 4, ACCEL_SCOPE_DEVICE, ACCEL_BUFFER_MIRRORED));
	CHECK_OK(accel_queue_create(f.device, desc, &queue));
	gate = gate_close(&f, queue, "gate");
	CHECK_FAILS(accel_submit_write(queue, slice, "new", NULL), ACCEL_UNAVAILABLE, "full");
	CHECK_FAILS(accel_submit_sync(queue, slice, ACCEL_TO_DEVICE, NULL), ACCEL_UNAVAILABLE,
		    "full");
	CHECK_FAILS(accel_submit_load(queue, slice, ACCEL_DESC(accel_load_desc, .fd = fd), NULL),
		    ACCEL_UNAVAILABLE, "full");
	gate_open(gate);
	CHECK_EQ(memory_info(f.device).bytes_to_device, 0);
	accel_queue_destroy(queue);
	close(fd);
	fixture_close(&f);
}
