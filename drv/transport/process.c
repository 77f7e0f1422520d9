/* SPDX-License-Identifier: MIT */
/* The process transport: a child process, a socket for control, and memfds for memory. */
#include "transport/child.h"
#include "transport/clock.h"
#include "transport/error.h"
#include "transport/fd.h"
#include "transport/kinds.h"
#include "transport/memfd.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

struct process {
	struct transport base;
	struct image image;
	struct child child;
	int socket;

	struct io_op send;
	struct io_op receive;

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

	image_close(&process->image);
	fd_close(&transport->service_line);
	memfd_free(&transport->page);
	free(process);
}

static void prepare_ops(struct process *p)
{
	p->vectors[0] = (struct iovec){ &p->request, sizeof(p->request) };
	p->vectors[1] = (struct iovec){ &p->reply, sizeof(p->reply) };
	for (int i = 0; i < 2; i++)
		p->headers[i] = (struct msghdr){ .msg_iov = &p->vectors[i], .msg_iovlen = 1 };
	p->send = (struct io_op){ IO_SEND, p->socket, &p->headers[0], NEVER };
	p->receive = (struct io_op){ IO_RECEIVE, p->socket, &p->headers[1], NEVER };
	p->exit = (struct io_op){ IO_POLL, p->child.pidfd, NULL, NEVER };
}

static accel_status process_start(struct transport *transport)
{
	struct process *process = process_of(transport);
	accel_status status;
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
		return fail_errno(errno, "cannot create a socket");
	process->socket = fd_above_stdio(pair[0]);
	if (process->socket < 0)
		status = fail_errno(errno, "cannot create a socket");
	else
		status = child_start(&process->child, &process->image, pair[1]);
	close(pair[1]);
	if (status) {
		fd_close(&process->socket);
		return status;
	}
	transport->pid = process->child.pid;
	prepare_ops(process);
	return ACCEL_OK;
}

static accel_status process_open(const struct transport_ops *ops, const char *path,
				 struct transport **transport)
{
	struct process *process = calloc(1, sizeof(*process));
	accel_status status;

	if (!process)
		return fail_no_memory();
	process->base.ops = ops;
	process->image.fd = -1;
	process->base.service_line = event_create();
	if (process->base.service_line < 0)
		status = fail_errno(errno, "cannot create an eventfd");
	else
		status = memfd_alloc("accel-device", sizeof(struct accel_device_page), 0,
				     &process->base.page);
	if (!status)
		status = kind_image(kind_of(ops), path, &process->image)
				 ?: locate(kind_of(ops)->builtin, process->base.builtin_module);
	if (!status)
		status = process_start(&process->base);
	if (status)
		process_close(&process->base);
	else
		*transport = &process->base;
	return status;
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

static accel_status process_export(struct transport *transport, const struct dma *dma,
				   bool writable, int *fd)
{
	*fd = fcntl(dma->handle, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	return *fd < 0 ? fail_errno(errno, "cannot duplicate its fd") : ACCEL_OK;
}

static void process_free(struct transport *transport, struct dma *dma)
{
	memfd_free(dma);
}

static void process_raise(struct transport *transport, struct line line)
{
	event_raise(line.event);
}

static void process_wait(struct transport *transport, struct line line, struct io *io,
			 uint64_t deadline)
{
	io_await_event(io, line.event, deadline);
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

	if (!process->receive.busy)
		io_start(io, &process->receive);
	/*
	 * The socket alone would miss the end if a kernel, or the host, forked at the wrong time.
	 */
	if (!process->exit.busy && process->exit.fd >= 0)
		io_start(io, &process->exit);
	do
		op = io_wait(io);
	while (op == &process->send && op->result == sizeof(process->request));

	if (op != &process->send && op != &process->receive && op != &process->exit)
		return TRANSPORT_OTHER;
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

static void process_stop(struct transport *transport, struct io *io, struct ending *ending)
{
	struct process *process = process_of(transport);

	/* Beneath a wrapper, no signal of ours reaches the device. This makes it exit. */
	if (process->child.wrapped)
		shutdown(process->socket, SHUT_RDWR);
	child_stop(&process->child, ending);
	transport->pid = 0;

	/* Now every op has a reason to end. */
	shutdown(process->socket, SHUT_RDWR);
	while (process->send.busy || process->receive.busy || process->exit.busy)
		io_wait(io);
	fd_close(&process->child.pidfd);
	fd_close(&process->socket);
}

#define PROCESS_OPS                                                                               \
	.open = process_open, .close = process_close, .alloc = process_alloc,                     \
	.import = process_import, .export = process_export, .free = process_free,                 \
	.ring = process_raise, .wait = process_wait, .wake = process_raise, .send = process_send, \
	.next = process_next, .hang_up = process_hang_up, .stop = process_stop,                   \
	.restart = process_start

const struct process_kind soft_kind = {
	.ops = { "soft", "a child process on this machine's CPUs", PROCESS_OPS },
	.program = "accel-soft",
	.builtin = "builtin.so",
};

const struct process_kind opencl_kind = {
	.ops = { "opencl", "an OpenCL device", .has_paths = true, .find = find_by_asking,
		 PROCESS_OPS },
	.program = "accel-opencl",
	.builtin = "builtin.cl",
	.needs = "the OpenCL loader and CLBlast (on Debian, ocl-icd-opencl-dev and libclblast-dev)",
};

const struct process_kind hexagon_kind = {
	.ops = { "hexagon", "a Hexagon DSP, emulated by QEMU", .has_paths = true,
		 .find = find_if_built, PROCESS_OPS },
	.program = "accel-hexagon",
	.builtin = "builtin.so",
	.emulator = "qemu-hexagon",
	.needs = "clang, lld and stb_sprintf.h (on Debian, clang, lld and libstb-dev)",
	.machine = EM_QDSP6,
};
