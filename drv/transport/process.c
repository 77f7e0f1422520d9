/* SPDX-License-Identifier: MIT */
/* The process transport: a child process, a socket for control, and memfds for memory. */
#include "transport/child.h"
#include "transport/clock.h"
#include "transport/error.h"
#include "transport/fd.h"
#include "transport/memfd.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct process {
	struct transport base;
	struct child child;
	int socket;

	struct io_op send;
	struct io_op receive;
	struct io_op service;
	struct io_op exit;

	/* What send and receive point at. */
	struct accel_request request;
	struct accel_reply reply;
	struct iovec vectors[2];
	struct msghdr headers[2];
	_Alignas(struct cmsghdr) char handles[CMSG_SPACE(ACCEL_MAX_HANDLES * sizeof(int))];
};

static struct process *process_of(struct transport *transport)
{
	return (struct process *)transport;
}

static void process_close(struct transport *transport)
{
	struct process *process = process_of(transport);

	fd_close(&process->child.pidfd);
	fd_close(&process->socket);
	fd_close(&transport->service_line);
	memfd_free(&transport->page);
	free(process);
}

static accel_status start(struct process *process)
{
	char path[PATH_MAX];
	int pair[2];
	accel_status status =
		locate("accel-soft", path) ?: locate("builtin.so", process->base.builtin_module);

	if (status)
		return status;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
		return fail_errno(errno, "cannot create a socket");
	process->socket = fd_above_stdio(pair[0]);
	if (process->socket < 0)
		status = fail_errno(errno, "cannot create a socket");
	else
		status = child_start(&process->child, path, pair[1]);
	close(pair[1]);
	return status;
}

static void prepare_ops(struct process *p)
{
	p->vectors[0] = (struct iovec){ &p->request, sizeof(p->request) };
	p->vectors[1] = (struct iovec){ &p->reply, sizeof(p->reply) };
	for (int i = 0; i < 2; i++)
		p->headers[i] = (struct msghdr){ .msg_iov = &p->vectors[i], .msg_iovlen = 1 };
	p->send = (struct io_op){ IO_SEND, p->socket, &p->headers[0], NEVER };
	p->receive = (struct io_op){ IO_RECEIVE, p->socket, &p->headers[1], NEVER };
	p->service = (struct io_op){ IO_EVENT, p->base.service_line, NULL, NEVER };
	p->exit = (struct io_op){ IO_POLL, p->child.pidfd, NULL, NEVER };
}

static accel_status process_open(struct transport **transport)
{
	struct process *process = calloc(1, sizeof(*process));
	accel_status status;

	if (!process)
		return fail_no_memory();
	process->base.ops = &process_transport;
	process->socket = -1;
	process->child.pidfd = -1;
	process->base.service_line = event_create();
	if (process->base.service_line < 0)
		status = fail_errno(errno, "cannot create an eventfd");
	else
		status = memfd_alloc("accel-device", sizeof(struct accel_device_page), 0,
				     &process->base.page);
	if (!status)
		status = start(process);
	if (status) {
		process_close(&process->base);
		return status;
	}
	process->base.pid = process->child.pid;
	prepare_ops(process);
	*transport = &process->base;
	return ACCEL_OK;
}

static accel_status process_alloc(struct transport *transport, enum dma_use use, uint64_t size,
				  struct dma *dma)
{
	static const struct {
		const char *name;
		unsigned flags;
	} memfds[] = {
		[DMA_BUFFERS] = { "accel-buffers", MEMFD_HUGE },
		[DMA_READ_ONLY] = { "accel-read-only", MEMFD_HUGE | MEMFD_ONE_WRITER },
		[DMA_STAGING] = { "accel-staging", MEMFD_HUGE },
		[DMA_CONTROL] = { "accel-control" },
		[DMA_RINGS] = { "accel-rings" },
	};

	if (memfds[use].name)
		return memfd_alloc(memfds[use].name, size, memfds[use].flags, dma);
	*dma = (struct dma){ NULL, size, -1 };
	return ACCEL_OK;
}

static accel_status process_import(struct transport *transport, int handle, struct dma *dma)
{
	return memfd_import(handle, dma);
}

static void process_free(struct transport *transport, struct dma *dma)
{
	memfd_free(dma);
}

static void process_send(struct transport *transport, struct io *io, const struct message *message)
{
	struct process *process = process_of(transport);
	struct msghdr *header = process->send.message;
	size_t size = (size_t)message->handle_count * sizeof(int);

	process->request = message->request;
	header->msg_control = size ? process->handles : NULL;
	header->msg_controllen = size ? CMSG_SPACE(size) : 0;
	if (size) {
		struct cmsghdr *rights = (struct cmsghdr *)process->handles;

		rights->cmsg_len = CMSG_LEN(size);
		rights->cmsg_level = SOL_SOCKET;
		rights->cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(rights), message->handles, size);
	}
	io_start(io, &process->send);
}

static enum transport_event process_next(struct transport *transport, struct io *io,
					 struct accel_reply *reply)
{
	struct process *process = process_of(transport);
	struct io_op *op;

	if (!process->service.busy)
		io_start(io, &process->service);
	if (!process->receive.busy)
		io_start(io, &process->receive);
	/* The socket alone would miss the end if a kernel, or the host, forked at the wrong time.
	 */
	if (!process->exit.busy && process->exit.fd >= 0)
		io_start(io, &process->exit);
	do
		op = io_wait(io);
	while (op == &process->send && op->result == sizeof(process->request));

	if (op == &process->service)
		return TRANSPORT_SERVICE;
	/* A reply to a request that has not gone out yet is as bad as one of the wrong size. */
	if (op != &process->receive || op->result != sizeof(*reply) || process->send.busy)
		return TRANSPORT_GONE;
	*reply = process->reply;
	return TRANSPORT_REPLY;
}

static void process_hang_up(struct transport *transport)
{
	shutdown(process_of(transport)->socket, SHUT_WR);
}

/* The record is the device's word, so nothing in it is taken to be well formed. */
static void explain(const struct process *process, const char *end, char *how, size_t size)
{
	const struct accel_device_page *page = process->base.page.base;
	/* Pairs with the device's publishing of the record. */
	bool valid = accel_acquire(&page->crash.valid);
	struct accel_crash crash = page->crash;
	char culprit[sizeof(crash.target) + 16] = "";
	char address[40] = "";
	char signal[32];

	crash.target[sizeof(crash.target) - 1] = '\0';
	if (valid && crash.target[0])
		snprintf(culprit, sizeof(culprit), " in kernel '%s'", crash.target);
	if (crash.has_address)
		snprintf(address, sizeof(address), " at address 0x%llx",
			 (unsigned long long)crash.address);
	describe_signal((int)crash.signal, signal, sizeof(signal));

	if (valid && crash.signal)
		snprintf(how, size, "its process crashed%s with %s%s", culprit, signal, address);
	else
		snprintf(how, size, "its process %s%s", end[0] ? end : "ended", culprit);
}

static void process_stop(struct transport *transport, struct io *io, char *how, size_t size)
{
	struct process *process = process_of(transport);
	char end[64];

	child_stop(&process->child, end, sizeof(end));
	explain(process, end, how, size);

	/* Now every op has a reason to end. */
	shutdown(process->socket, SHUT_RDWR);
	event_raise(transport->service_line);
	while (process->send.busy || process->receive.busy || process->service.busy ||
	       process->exit.busy)
		io_wait(io);
}

const struct transport_ops process_transport = {
	.name = "soft",
	.description = "a child process on this machine's CPUs",
	.open = process_open,
	.close = process_close,
	.alloc = process_alloc,
	.import = process_import,
	.free = process_free,
	.send = process_send,
	.next = process_next,
	.hang_up = process_hang_up,
	.stop = process_stop,
};
