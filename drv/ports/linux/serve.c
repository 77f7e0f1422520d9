/* SPDX-License-Identifier: MIT */
/* The control channel is a SOCK_SEQPACKET socket, and handles are fds passed over it. */
#include "ports/linux/linux.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAX_THREADS 1024u

static void close_handles(struct port *port)
{
	for (int i = 0; i < ACCEL_MAX_HANDLES; i++) {
		if (port->handles[i] >= 0)
			close(port->handles[i]);
	}
}

/* Whether to repeat a call on the socket. If memory stays short, the host's requests time out. */
static bool is_passing(ssize_t result)
{
	if (result >= 0 || (errno != EINTR && errno != ENOMEM && errno != ENOBUFS))
		return false;
	if (errno != EINTR)
		usleep(1000);
	return true;
}

static bool answer(int socket, const struct accel_reply *reply)
{
	ssize_t size;

	do
		size = send(socket, reply, sizeof(*reply), MSG_NOSIGNAL);
	while (is_passing(size));
	return size >= 0;
}

static bool receive(struct port *port, int socket, struct accel_request *request)
{
	_Alignas(struct cmsghdr) char control[CMSG_LEN(sizeof(port->handles))];
	struct iovec data = { request, sizeof(*request) };
	struct msghdr message = {
		.msg_iov = &data,
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control),
	};
	struct cmsghdr *header;
	ssize_t size;

	do
		size = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
	while (is_passing(size));
	header = size > 0 ? CMSG_FIRSTHDR(&message) : NULL;
	memset(port->handles, -1, sizeof(port->handles));
	if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS)
		memcpy(port->handles, CMSG_DATA(header), header->cmsg_len - CMSG_LEN(0));
	port->handles_lost = message.msg_flags & MSG_CTRUNC;
	return size == sizeof(*request);
}

accel_status need_handles(const struct port *port, int count, char *message)
{
	if (port->handles_lost || port->handles[count - 1] < 0)
		return fw_fail(message, ACCEL_RESOURCE_EXHAUSTED,
			       "an fd did not reach the device, which may have too many open");
	return ACCEL_OK;
}

int take_handle(struct port *port, int index)
{
	int fd = port->handles[index];

	port->handles[index] = -1;
	return fd;
}

static accel_status attach_page(struct port *port, char *message)
{
	port->page = memory_map(port->handles[0], sizeof(*port->page), true);
	if (!port->page)
		return fail_errno(message, "map its page");
	crash_record_attach(port->page);
	return ACCEL_OK;
}

struct accel_device_page *port_page(struct port *port)
{
	return port->page;
}

accel_status serve_hello(struct port *port, const struct accel_request *hello,
			 struct accel_reply *reply)
{
	accel_status status;

	port->cpus = hello->hello.cpus ?: 1;
	port->threads = hello->hello.threads ?: 1;
	if (port->threads > MAX_THREADS)
		port->threads = MAX_THREADS;
	port->spin_ns = hello->hello.spin_ns;
	port->flags = hello->hello.flags;
	/* Under Yama only an ancestor may attach otherwise. It must still be the same user's. */
	if (port->flags & ACCEL_HELLO_DEBUG)
		prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);

	status = need_handles(port, 2, reply->message);
	port->service_line = take_handle(port, 1);
	if (!status)
		status = attach_page(port, reply->message);
	if (!status)
		status = workers_create(port, reply->message);
	if (!status)
		status = helpers_create(port, reply->message);
	/* The answers lie where the message of a failure does. */
	if (!status)
		reply->hello.threads = port->threads;
	return status;
}

void serve_refusals(int socket, const char *what, int error)
{
	struct accel_request request;
	struct port port;

	while (receive(&port, socket, &request)) {
		struct accel_reply reply = { request.op, request.id };

		errno = error;
		reply.status = fail_errno(reply.message, what);
		close_handles(&port);
		answer(socket, &reply);
	}
}

struct fw *serve(struct port *port, int socket)
{
	struct fw *fw = fw_create(port);
	struct accel_request request;
	struct accel_reply reply;

	*port = (struct port){ .fw = fw, .service_line = -1 };
	if (!fw)
		serve_refusals(socket, "start its firmware", ENOMEM);
	while (fw && receive(port, socket, &request)) {
		fw_control(fw, &request, &reply);
		close_handles(port);
		if (!answer(socket, &reply))
			break;
	}
	return fw;
}

void serve_cleanup(struct port *port, struct fw *fw)
{
	if (fw)
		fw_destroy(fw);
	if (port->workers)
		workers_destroy(port->workers);
	if (port->helpers)
		helpers_destroy(port->helpers);
	if (port->page)
		memory_unmap(port->page, sizeof(*port->page));
	if (port->service_line >= 0)
		close(port->service_line);
}
