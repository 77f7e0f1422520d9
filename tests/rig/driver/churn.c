/* SPDX-License-Identifier: MIT */
/* Clients that come and go while the device does too. The kernel's log is the other witness. */
#include "rig/driver/client.h"

#include <glob.h>
#include <signal.h>
#include <sys/wait.h>

#define CLIENTS 3
#define ROUNDS 6

static void check_error(int error)
{
	if (error && error != ENODEV && error != EPIPE && error != ETIME)
		FAIL("a call failed with %s", strerrorname_np(error));
}

/* Returns whether the device answered. It leaves a request for the close to end. */
static bool visit(struct client *client)
{
	struct drm_accel_gem_create create = { sizeof(struct accel_device_page), -1 };
	struct accel_request hello = { ACCEL_REQUEST_HELLO, .hello = { ACCEL_PROTOCOL } };
	struct drm_accel_start start = { client->service_line };
	struct accel_reply reply;
	struct drm_accel_receive receive = { (uintptr_t)&reply };
	struct drm_accel_send send;
	int error = call(client->fd, DRM_IOCTL_ACCEL_GEM_CREATE, &create)
			    ?: call(client->fd, DRM_IOCTL_ACCEL_START, &start);

	send = message(hello, create.handle, create.size);
	if (!error)
		error = command(client, DRM_IOCTL_ACCEL_SEND, &send)
				?: command(client, DRM_IOCTL_ACCEL_RECEIVE, &receive);
	check_error(error);
	if (error)
		return false;
	send = map_message(DATA_ARENA, ACCEL_ARENA_SHARED, create.handle, PAGE);
	check_error(command(client, DRM_IOCTL_ACCEL_SEND, &send));
	check_error(queue_command(client, DRM_ACCEL_QUEUE_RING | DRM_ACCEL_QUEUE_WAIT,
				  test_now() + test_random() % MS));
	return true;
}

/* The node's number depends on which of the earlier devices still have a file open. */
static pid_t start_visitor(bool with_uring, int answered)
{
	struct client client = { 0 };
	pid_t pid = fork();
	glob_t nodes;

	if (pid)
		return pid;
	client.uring = with_uring ? uring_new(0) : NULL;
	client.service_line = eventfd(0, 0);
	alarm(PATIENCE / ACCEL_SECOND);
	for (;; test_sleep(MS)) {
		if (glob("/dev/accel/accel*", 0, NULL, &nodes))
			continue;
		client.fd = open(nodes.gl_pathv[0], O_RDWR);
		globfree(&nodes);
		if (client.fd >= 0 && visit(&client))
			eventfd_write(answered, 1);
		close(client.fd);
	}
}

DRIVER_TEST(churn, clients_race_with_removals_and_kills)
{
	const char *address = pci_address();
	int answered = eventfd(0, EFD_NONBLOCK);
	pid_t visitors[CLIENTS];
	int status;

	for (int i = 0; i < CLIENTS; i++)
		visitors[i] = start_visitor(i % 2, answered);
	for (int round = 0; round < ROUNDS; round++) {
		EVENTUALLY(!eventfd_read(answered, &(eventfd_t){ 0 }));
		test_sleep(test_random() % (30 * MS));
		write_text(address, DRIVER_PATH "/unbind");
		eventfd_read(answered, &(eventfd_t){ 0 });
		write_text(address, DRIVER_PATH "/bind");
	}
	EVENTUALLY(!eventfd_read(answered, &(eventfd_t){ 0 }));
	for (int i = 0; i < CLIENTS; i++) {
		kill(visitors[i], SIGKILL);
		CHECK_EQ(waitpid(visitors[i], &status, 0), visitors[i]);
		CHECK_EQ(status, SIGKILL);
	}

	write_text(address, DRIVER_PATH "/unbind");
	await_unused();
	write_text(address, DRIVER_PATH "/bind");
	check_a_new_client_works();
}
