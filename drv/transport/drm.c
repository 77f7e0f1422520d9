/* SPDX-License-Identifier: MIT */
/* The drm transport: a context of a device behind the kernel, as <accel/drm.h> describes. */
#include "transport/child.h"
#include "transport/clock.h"
#include "transport/error.h"
#include "transport/fd.h"
#include "transport/gem.h"
#include "transport/nodes.h"
#include "transport/topology.h"

#include <accel/drm.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <xf86drm.h>

_Static_assert(sizeof(struct accel_request) == DRM_ACCEL_REQUEST_SIZE &&
		       sizeof(struct accel_reply) == DRM_ACCEL_REPLY_SIZE &&
		       ACCEL_MAX_QUEUES == DRM_ACCEL_MAX_QUEUES,
	       "the driver carries the control protocol");

struct drm {
	struct transport base;
	struct gem_file file;
	bool hung_up;

	struct message message;
	bool unsent;
	bool answered;
	struct dma code; /* of the module that is being loaded */

	struct io_op send;
	struct io_op receive;

	/* What send and receive point at. */
	struct drm_accel_send sending;
	struct drm_accel_receive receiving;
	struct accel_reply reply;
};

static struct drm *drm_of(struct transport *transport)
{
	return (struct drm *)transport;
}

static accel_status drm_find(const struct transport_ops *ops, size_t index, struct found *found)
{
	struct node node;
	accel_status status = node_find_driveable("", index, &node);

	if (!status)
		snprintf(found->path, sizeof(found->path), "%s", node.path);
	return status;
}

/* By the node's number, since the path may be a link, or the node of a container. */
static int drm_numa_node(const char *path)
{
	struct stat info;
	char folder[64];

	if (stat(path, &info) || !S_ISCHR(info.st_mode))
		return NO_NODE;
	snprintf(folder, sizeof(folder), "/sys/dev/char/%u:%u/device", major(info.st_rdev),
		 minor(info.st_rdev));
	return topology_device_node(folder);
}

static struct io_op command(const struct drm *drm, uint32_t number, void *argument, bool polled)
{
	return (struct io_op){ IO_COMMAND, drm->file.fd, NULL, NEVER,
			       .command = { number, argument, polled } };
}

static accel_status drm_start(struct transport *transport)
{
	struct drm_accel_start start = { .service_fd = transport->service_line };
	struct drm *drm = drm_of(transport);

	/* An earlier stop may have failed on a hung device. */
	drmIoctl(drm->file.fd, DRM_IOCTL_ACCEL_STOP, &(struct drm_accel_stop){ 0 });
	if (!drmIoctl(drm->file.fd, DRM_IOCTL_ACCEL_START, &start))
		return ACCEL_OK;
	if (errno == EUSERS)
		return fail(ACCEL_RESOURCE_EXHAUSTED, "all of the device's contexts are in use");
	transport->removed = errno == ENODEV;
	if (transport->removed)
		return fail(ACCEL_UNAVAILABLE,
			    "it has been removed; open it again once it is back");
	if (errno == EIO)
		return fail(ACCEL_UNAVAILABLE, "it is hung, and a reset did not help");
	return fail_errno(errno, "the driver cannot start a context");
}

static void drm_close(struct transport *transport)
{
	struct drm *drm = drm_of(transport);

	gem_free(&drm->file, &transport->page);
	gem_close(&drm->file);
	fd_close(&transport->service_line);
	free(drm);
}

static accel_status drm_open(const struct transport_ops *ops, const char *path,
			     struct transport **transport)
{
	struct drm *drm = calloc(1, sizeof(*drm));
	accel_status status;

	if (!drm)
		return fail_no_memory();
	drm->base.ops = &drm_transport;
	drm->base.service_line = -1;
	status = gem_open(&drm->file, path) ?: locate("builtin.so", drm->base.builtin_module);
	if (!status)
		status = gem_alloc(&drm->file, sizeof(struct accel_device_page), &drm->base.page);
	if (!status) {
		drm->base.service_line = event_create();
		status = drm->base.service_line < 0 ? fail_errno(errno, "cannot create an eventfd")
						    : drm_start(&drm->base);
	}
	if (status) {
		drm_close(&drm->base);
		return status;
	}
	drm->receiving.reply = (uintptr_t)&drm->reply;
	drm->send = command(drm, DRM_IOCTL_ACCEL_SEND, &drm->sending, false);
	drm->receive = command(drm, DRM_IOCTL_ACCEL_RECEIVE, &drm->receiving, true);
	*transport = &drm->base;
	return ACCEL_OK;
}

static accel_status drm_alloc(struct transport *transport, enum dma_use use, uint64_t size,
			      struct dma *dma)
{
	if (use != DMA_PRIVATE && use != DMA_SCRATCH)
		return gem_alloc(&drm_of(transport)->file, size, dma);
	*dma = (struct dma){ NULL, size, -1 };
	return ACCEL_OK;
}

static accel_status drm_import(struct transport *transport, int fd, struct dma *dma)
{
	return gem_import(&drm_of(transport)->file, fd, dma);
}

static accel_status drm_export(struct transport *transport, const struct dma *dma, bool writable,
			       int *fd)
{
	return gem_export(&drm_of(transport)->file, dma, writable, fd);
}

static void drm_free(struct transport *transport, struct dma *dma)
{
	gem_free(&drm_of(transport)->file, dma);
}

static void act_on_queue(struct transport *transport, uint32_t index, uint32_t flags)
{
	drmIoctl(drm_of(transport)->file.fd, DRM_IOCTL_ACCEL_QUEUE,
		 &(struct drm_accel_queue){ index, flags });
}

/* One system call either way, and a submitting thread need not have a ring. */
static void drm_ring(struct transport *transport, struct line doorbell)
{
	act_on_queue(transport, doorbell.queue, DRM_ACCEL_QUEUE_RING);
}

static void drm_wait(struct transport *transport, struct line line, struct io *io,
		     uint64_t deadline)
{
	struct drm_accel_queue wait = { line.queue, DRM_ACCEL_QUEUE_WAIT, deadline };
	struct io_op op = command(drm_of(transport), DRM_IOCTL_ACCEL_QUEUE, &wait, false);

	io_start(io, &op);
	io_wait(io);
	/* A device that has been removed refuses at once, and the caller would spin. */
	if (op.result && op.result != -ETIME && op.result != -EINTR)
		io_await_event(io, line.event, deadline);
}

/* The driver signals the event only while the context runs. */
static void drm_wake(struct transport *transport, struct line line)
{
	act_on_queue(transport, line.queue, DRM_ACCEL_QUEUE_WAKE);
	event_raise(line.event);
}

/* It goes out in drm_next(), which may take its time, since it holds no lock. */
static void drm_send(struct transport *transport, struct io *io, const struct message *message)
{
	drm_of(transport)->message = *message;
	drm_of(transport)->unsent = true;
}

/* Turns the message's handles into what the driver takes. */
static accel_status translate(struct drm *drm, struct drm_accel_send *send)
{
	const struct message *message = &drm->message;
	accel_status status = ACCEL_OK;
	uint64_t length = 0;

	*send = (struct drm_accel_send){ .waiter_fd = -1, .poll_fd = -1 };
	memcpy(send->request, &message->request, sizeof(send->request));
	switch (message->handle_count ? message->request.op : 0) {
	case ACCEL_REQUEST_HELLO:
		send->handle = (uint32_t)drm->base.page.handle;
		send->size = drm->base.page.size;
		break;
	case ACCEL_REQUEST_ARENA_MAP:
		send->handle = (uint32_t)message->handles[0];
		send->size = message->request.arena.size;
		break;
	case ACCEL_REQUEST_QUEUE_CREATE:
		send->waiter_fd = message->handles[1];
		send->poll_fd = message->handle_count > 2 ? message->handles[2] : -1;
		break;
	case ACCEL_REQUEST_MODULE_LOAD:
		status = gem_from_file(&drm->file, message->handles[0], &drm->code, &length);
		send->handle = (uint32_t)drm->code.handle;
		send->size = length;
		break;
	default:
		break;
	}
	return status;
}

/* A request that does not reach the device fails as if the device had refused it. */
static enum transport_event refuse(struct drm *drm, accel_status status, struct accel_reply *reply)
{
	*reply = (struct accel_reply){ drm->message.request.op, drm->message.request.id, status };
	snprintf(reply->message, sizeof(reply->message), "%.*s", (int)sizeof(reply->message) - 1,
		 error_message());
	gem_free(&drm->file, &drm->code);
	return TRANSPORT_REPLY;
}

static enum transport_event drm_next(struct transport *transport, struct io *io,
				     struct accel_reply *reply)
{
	struct drm *drm = drm_of(transport);

	if (drm->hung_up)
		return TRANSPORT_GONE;
	if (drm->unsent) {
		accel_status status = translate(drm, &drm->sending);

		drm->unsent = false;
		if (status)
			return refuse(drm, status, reply);
		io_start(io, &drm->send);
	}
	if (!drm->receive.busy && !drm->answered)
		io_start(io, &drm->receive);
	/* A driver may complete the two in either order. */
	while (!drm->answered || drm->send.busy) {
		const struct io_op *op = io_wait(io);

		if (op != &drm->send && op != &drm->receive)
			return TRANSPORT_OTHER;
		if (op->result &&
		    (op == &drm->receive || op->result == -EPIPE || op->result == -ENODEV))
			return TRANSPORT_GONE;
		if (op->result)
			return refuse(drm,
				      fail_errno(-op->result, "the driver refuses the request"),
				      reply);
		drm->answered |= op == &drm->receive;
	}
	drm->answered = false;
	gem_free(&drm->file, &drm->code);
	*reply = drm->reply;
	return TRANSPORT_REPLY;
}

static void drm_hang_up(struct transport *transport)
{
	drm_of(transport)->hung_up = true;
}

static void explain(int error, const struct drm_accel_stop *stop, struct ending *ending)
{
	char *how = ending->how;
	size_t size = sizeof(ending->how);
	char signal[32];

	*ending = (struct ending){ 0 };
	describe_signal((int)stop->code, signal, sizeof(signal));
	if (error == ENODEV)
		snprintf(how, size, "it was removed");
	else if (error)
		snprintf(how, size, "it hung, and a reset did not help");
	else if (stop->end == DRM_ACCEL_END_RESET)
		snprintf(how, size, "it hung, and its driver reset it");
	else if (stop->end == DRM_ACCEL_END_CRASHED)
		snprintf(how, size, "its context was killed by %s", signal);
	else if (stop->end == DRM_ACCEL_END_EXITED)
		snprintf(how, size, "its context exited with status %u", stop->code);
}

static void drm_stop(struct transport *transport, struct io *io, struct ending *ending)
{
	struct drm *drm = drm_of(transport);
	struct drm_accel_stop stop = { 0 };
	int error = drmIoctl(drm->file.fd, DRM_IOCTL_ACCEL_STOP, &stop) ? errno : 0;

	transport->removed = error == ENODEV;
	explain(error, &stop, ending);

	/* Now both ops have a reason to end. */
	while (drm->send.busy || drm->receive.busy)
		io_wait(io);
	gem_free(&drm->file, &drm->code);
	drm->unsent = false;
	drm->answered = false;
}

const struct transport_ops drm_transport = {
	.name = "drm",
	.description = "a device behind the kernel's DRM accel driver",
	.own_doorbells = true,
	.has_paths = true,
	.find = drm_find,
	.numa_node = drm_numa_node,
	.open = drm_open,
	.close = drm_close,
	.alloc = drm_alloc,
	.import = drm_import,
	.export = drm_export,
	.free = drm_free,
	.ring = drm_ring,
	.wait = drm_wait,
	.wake = drm_wake,
	.send = drm_send,
	.next = drm_next,
	.hang_up = drm_hang_up,
	.stop = drm_stop,
	.restart = drm_start,
};
