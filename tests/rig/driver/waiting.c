/* SPDX-License-Identifier: MIT */
/* Doorbells, lines and the ways in which a wait ends. */
#include "rig/driver/client.h"

#include <linux/userfaultfd.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>

#define RING_AND_WAIT (DRM_ACCEL_QUEUE_RING | DRM_ACCEL_QUEUE_WAIT)

static uint64_t usage(int fd, const char *key)
{
	const char *text = read_text("/proc/self/fdinfo/%d", fd);
	char *unit;
	uint64_t value;

	CHECK_CONTAINS(text, key);
	value = strtoull(strstr(text, key) + strlen(key), &unit, 10);
	return value << (!strncmp(unit, " KiB", 4) ? 10 : !strncmp(unit, " MiB", 4) ? 20 : 0);
}

/* The client's device never polls, so each command needs its doorbell. */
static void ring_and_wait(unsigned flags)
{
	struct client client = client_open(uring_new(flags));

	for (uint64_t i = 1; i <= 100; i++) {
		EVENTUALLY(accel_check(&client.ring.header->nap));
		accel_announce(&client.ring.header->wake_at[ACCEL_LINE_WAITER], i);
		PUSH(&client, ACCEL_OP_FILL, 0, DATA_ARENA, 0, 8, i);
		CHECK_EQ(queue_command(&client, RING_AND_WAIT, DRM_ACCEL_FOREVER), 0);
		CHECK_EQ(client.data.words[0], i);
	}
	CHECK_EQ(usage(client.fd, "libaccel-doorbells:"), 100);
	CHECK_EQ(usage(client.fd, "libaccel-wakeups:"), 100);
}

DRIVER_TEST(waiting, one_entry_rings_and_waits)
{
	ring_and_wait(0);
	ring_and_wait(IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN);
	ring_and_wait(IORING_SETUP_SQE128 | IORING_SETUP_CQE32);
}

DRIVER_TEST(waiting, a_command_may_be_issued_by_a_worker)
{
	struct drm_accel_queue wait = { QUEUE_INDEX, DRM_ACCEL_QUEUE_WAIT, DRM_ACCEL_FOREVER };
	struct client client = { node_open() };
	struct io_uring *uring = uring_new(0);

	for (int i = 0; i < 50; i++) {
		uring_start(uring, client.fd, DRM_IOCTL_ACCEL_QUEUE, &wait)->flags = IOSQE_ASYNC;
		CHECK_EQ(io_uring_submit(uring), 1);
		test_sleep(test_random() % MS);
		CHECK_EQ(queue_command(&client, DRM_ACCEL_QUEUE_WAKE, 0), 0);
		CHECK_EQ(uring_result(uring), 0);
	}
}

static void check_deadlines(void)
{
	struct client client = { node_open() };

	alarm(PATIENCE / ACCEL_SECOND);
	for (int i = 0; i < 2; i++, client.uring = uring_new(0)) {
		uint64_t deadline = test_now() + 20 * MS;

		CHECK_EQ(queue_command(&client, DRM_ACCEL_QUEUE_WAIT, deadline), ETIME);
		CHECK(test_now() >= deadline);
		CHECK_EQ(queue_command(&client, DRM_ACCEL_QUEUE_WAKE, 0), 0);
		CHECK_EQ(queue_command(&client, DRM_ACCEL_QUEUE_WAIT, 0), 0);
		CHECK_EQ(queue_command(&client, DRM_ACCEL_QUEUE_WAIT, 0), ETIME);
	}
}

DRIVER_TEST(waiting, a_wait_ends_at_its_deadline_or_at_a_wake)
{
	check_deadlines();
}

DRIVER_TEST(waiting, a_deadline_is_on_the_clock_of_the_callers_namespace)
{
	static const char *const offsets[] = { "monotonic -1 0", "monotonic 100000 0" };

	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++) {
		CHECK_EQ(unshare(CLONE_NEWTIME), 0);
		write_text(offsets[i], "/proc/self/timens_offsets");
		test_in_child(check_deadlines);
	}
}

DRIVER_TEST(waiting, there_is_one_waiter_and_a_stop_leaves_it_waiting)
{
	struct drm_accel_queue wait = { QUEUE_INDEX, DRM_ACCEL_QUEUE_WAIT, test_now() + PATIENCE };
	struct accel_reply reply;
	struct drm_accel_receive receive = { (uintptr_t)&reply };
	struct client client = client_open(NULL);
	struct io_uring *uring = uring_new(0);

	uring_start(uring, client.fd, DRM_IOCTL_ACCEL_QUEUE, &wait);
	uring_start(uring, client.fd, DRM_IOCTL_ACCEL_RECEIVE, &receive);
	CHECK_EQ(io_uring_submit(uring), 2);
	CHECK_EQ(call(client.fd, DRM_IOCTL_ACCEL_QUEUE, &wait), EBUSY);
	CHECK_EQ(call(client.fd, DRM_IOCTL_ACCEL_RECEIVE, &receive), EBUSY);

	client_stop(&client);
	CHECK_EQ(uring_result(uring), EPIPE);
	CHECK_EQ(io_uring_cq_ready(uring), 0);
	CHECK_EQ(queue_command(&client, DRM_ACCEL_QUEUE_WAKE, 0), 0);
	CHECK_EQ(uring_result(uring), 0);
}

DRIVER_TEST(waiting, closing_the_ring_ends_its_commands)
{
	struct drm_accel_queue wait = { QUEUE_INDEX, DRM_ACCEL_QUEUE_WAIT, DRM_ACCEL_FOREVER };
	struct client client = { node_open() };
	struct io_uring *uring = uring_new(0);

	uring_start(uring, client.fd, DRM_IOCTL_ACCEL_QUEUE, &wait);
	CHECK_EQ(io_uring_submit(uring), 1);
	CHECK_EQ(queue_command(&client, DRM_ACCEL_QUEUE_WAIT, 0), EBUSY);
	io_uring_queue_exit(uring);
	EVENTUALLY(queue_command(&client, DRM_ACCEL_QUEUE_WAIT, 0) == ETIME);
}

static void *submit_and_exit(void *uring)
{
	return io_uring_submit(uring) == 1 ? uring : NULL;
}

DRIVER_TEST(waiting, a_thread_that_has_gone_does_not_swallow_a_wake)
{
	struct drm_accel_queue wait = { QUEUE_INDEX, DRM_ACCEL_QUEUE_WAIT, DRM_ACCEL_FOREVER };
	struct client client = { node_open() };
	struct io_uring *uring = uring_new(0);
	pthread_t thread;
	void *submitted;

	uring_start(uring, client.fd, DRM_IOCTL_ACCEL_QUEUE, &wait);
	CHECK_EQ(pthread_create(&thread, NULL, submit_and_exit, uring), 0);
	CHECK_EQ(pthread_join(thread, &submitted), 0);
	CHECK(submitted);
	CHECK_EQ(queue_command(&client, DRM_ACCEL_QUEUE_WAKE, 0), 0);
	CHECK_EQ(uring_result(uring), ECANCELED);
	CHECK_EQ(queue_command(&client, DRM_ACCEL_QUEUE_WAIT, 0), 0);
}

DRIVER_TEST(waiting, a_reply_to_a_slow_page_does_not_hold_up_a_stop)
{
	struct drm_accel_send send = message((struct accel_request){ 999 }, 0, 0);
	struct client client = client_open(NULL);
	void *page = mmap(NULL, PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct uffdio_register missing = { { (uintptr_t)page, PAGE },
					   UFFDIO_REGISTER_MODE_MISSING };
	struct drm_accel_receive receive = { (uintptr_t)page };
	struct io_uring *uring = uring_new(0);
	int faults = (int)syscall(SYS_userfaultfd, 0);
	struct uffd_msg fault;

	CHECK_EQ(call(faults, UFFDIO_API, &(struct uffdio_api){ UFFD_API }), 0);
	CHECK_EQ(call(faults, UFFDIO_REGISTER, &missing), 0);
	CHECK_EQ(call(client.fd, DRM_IOCTL_ACCEL_SEND, &send), 0);
	EVENTUALLY(readable(client.fd));
	uring_start(uring, client.fd, DRM_IOCTL_ACCEL_RECEIVE, &receive)->flags = IOSQE_ASYNC;
	CHECK_EQ(io_uring_submit(uring), 1);
	CHECK_EQ(read(faults, &fault, sizeof(fault)), sizeof(fault));

	alarm(PATIENCE / ACCEL_SECOND);
	client_stop(&client);
	close(faults);
	CHECK_EQ(uring_result(uring), EPIPE);
}

static void on_timer(int signal)
{
}

DRIVER_TEST(waiting, a_handler_interrupts_an_ioctl)
{
	struct itimerval often = { { .tv_usec = 10000 }, { .tv_usec = 10000 } };
	struct client client = { node_open() };

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_timer, .sa_flags = SA_RESTART },
		  NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	CHECK_EQ(queue_command(&client, DRM_ACCEL_QUEUE_WAIT, test_now() + PATIENCE), EINTR);
	CHECK_EQ(queue_command(&client, DRM_ACCEL_QUEUE_WAIT, 0), ETIME);
}

DRIVER_TEST(waiting, each_line_signals_its_own_eventfd)
{
	struct client client = client_open(NULL);
	const int lines[] = { client.waiter_line, client.poll_line, client.service_line };

	for (int line = 0; line < ACCEL_LINE_COUNT; line++) {
		accel_announce(&client.ring.header->wake_at[line], client.seq + 1);
		PUSH(&client, ACCEL_OP_FILL, 0, DATA_ARENA, 0, 8, 0);
		CHECK_EQ(queue_command(&client, DRM_ACCEL_QUEUE_RING, 0), 0);
		EVENTUALLY(readable(lines[line]));
		for (int i = 0; i < ACCEL_LINE_COUNT; i++)
			CHECK_EQ(!eventfd_read(lines[i], &(eventfd_t){ 0 }), i == line);
	}
}

DRIVER_TEST(waiting, the_file_is_readable_when_a_receive_would_not_wait)
{
	struct drm_accel_send send = message((struct accel_request){ 999 }, 0, 0);
	struct accel_reply reply;
	struct drm_accel_receive receive = { (uintptr_t)&reply, DRM_ACCEL_RECEIVE_NONBLOCK };
	struct client client = client_open(NULL);

	CHECK(!readable(client.fd));
	CHECK_EQ(call(client.fd, DRM_IOCTL_ACCEL_SEND, &send), 0);
	EVENTUALLY(readable(client.fd));
	CHECK_EQ(call(client.fd, DRM_IOCTL_ACCEL_RECEIVE, &receive), 0);
	CHECK(!readable(client.fd));
	client_stop(&client);
	CHECK(readable(client.fd));
}

DRIVER_TEST(usage, fdinfo_counts_memory_and_time)
{
	struct client client = client_open(NULL);
	uint64_t size = client.page.size + client.control.size + client.data.size;
	int idle = node_open();
	uint64_t busy;
	int dmabuf;

	CHECK_CONTAINS(read_text("/proc/self/fdinfo/%d", client.fd), "drm-driver:\tlibaccel\n");
	CHECK_EQ(usage(client.fd, "drm-total-memory:"), size);
	CHECK_EQ(usage(client.fd, "drm-resident-memory:"), size);
	CHECK_EQ(drmPrimeHandleToFD(client.fd, client.data.handle, DRM_RDWR, &dmabuf), 0);
	CHECK_EQ(usage(client.fd, "drm-shared-memory:"), DATA_SIZE);

	start_counting(&client, DATA_ARENA, client.data.words);
	EVENTUALLY((busy = usage(client.fd, "drm-engine-compute:")) > 50 * MS);
	client_stop(&client);
	client_start(&client);
	CHECK(usage(client.fd, "drm-engine-compute:") >= busy);
	CHECK_EQ(usage(idle, "drm-engine-compute:"), 0);
	CHECK_EQ(usage(idle, "drm-total-memory:"), 0);
}
