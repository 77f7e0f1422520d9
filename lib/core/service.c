/* SPDX-License-Identifier: MIT */
/*
 * The service thread. It owns a device's long-lived I/O, which io_uring would cancel if the
 * thread that started it went away: it sends requests, fires watches, sees the device's end and
 * starts it again.
 */
#include "core/log.h"
#include "core/step.h"

struct service {
	accel_device *device;
	struct transport *transport;
	struct io io;
	struct io_op line;
	struct io_op tick;
	bool sent; /* the oldest request is with the device */
	bool hung_up;
};

static void take_reply(struct service *service, struct accel_reply *reply)
{
	accel_device *device = service->device;
	const struct request *oldest = request_oldest(device);

	if (!service->sent || reply->op != oldest->message.request.op ||
	    reply->id != oldest->message.request.id) {
		device_fault(device, "it answered a request that was not made");
		return;
	}
	service->sent = false;
	request_end_oldest(device, reply);
}

static void send_next(struct service *service)
{
	accel_device *device = service->device;
	struct transport *transport = service->transport;

	if (service->sent || service->hung_up)
		return;
	service->sent = !list_empty(&device->requests);
	service->hung_up = !service->sent && device->drained;
	if (service->sent) {
		watchdog_note_request(device);
		transport->ops->send(transport, &service->io, &request_oldest(device)->message);
	} else if (service->hung_up) {
		transport->ops->hang_up(transport);
	}
}

/* A queue that a watch releases stays in memory until the lock is dropped. */
static void attend_to_queues(accel_device *device)
{
	queues_for_each(device, step_attend);
}

/* Sees to whichever of its own ops has ended. */
static void attend(struct service *service)
{
	if (!service->tick.busy) {
		watchdog_tick(service->device, service->sent);
		io_start(&service->io, &service->tick);
	}
	if (!service->line.busy) {
		attend_to_queues(service->device);
		io_start(&service->io, &service->line);
	}
}

/* Until the device has stopped. Returns true if that was because it is being closed. */
static bool serve(struct service *service, struct ending *ending)
{
	accel_device *device = service->device;
	struct transport *transport = service->transport;
	enum transport_event event = TRANSPORT_OTHER;
	bool out_of_time = false;
	struct accel_reply reply;

	while (event != TRANSPORT_GONE) {
		device_lock(device);
		if (event == TRANSPORT_REPLY)
			take_reply(service, &reply);
		attend(service);
		send_next(service);
		out_of_time = device->stop_now;
		device_unlock(device);
		if (out_of_time || atomic_load(&device->fault))
			break;
		event = transport->ops->next(transport, &service->io, &reply);
	}
	transport->ops->stop(transport, &service->io, ending);
	service->sent = false;
	return out_of_time || service->hung_up;
}

/* Returns false if the device is closed first. */
static bool await_restart(struct service *service)
{
	accel_device *device = service->device;
	bool closed;

	/* The line's op is thus started anew, with the deadline. */
	device_wake_service(device);
	device_lock(device);
	for (;;) {
		service->line.deadline = device->recovery.due;
		attend(service);
		closed = device->drained || device->stop_now;
		if (closed || now_ns() >= device->recovery.due)
			break;
		device_unlock(device);
		io_wait(&service->io);
		device_lock(device);
	}
	device_unlock(device);
	service->line.deadline = NEVER;
	return !closed;
}

static accel_status restart_transport(void *arg)
{
	struct transport *transport = arg;

	return transport->ops->restart(transport);
}

static void lose(accel_device *device, const struct ending *ending)
{
	device_lock(device);
	recovery_begin(device, ending);
	attend_to_queues(device);
	device_unlock(device);
	/* Only this thread changes it. */
	log_say(ACCEL_LOG_ERROR, "%s", device->cause);
}

static void keep_running(struct service *service)
{
	accel_device *device = service->device;

	struct ending ending;
	bool closed = serve(service, &ending);

	while (!closed) {
		lose(device, &ending);
		if (!await_restart(service))
			return;
		log_say(ACCEL_LOG_INFO, "restarting device '%s'", device->name.text);
		if (!site_call(&device->placement.device, restart_transport, service->transport)) {
			closed = serve(service, &ending);
			continue;
		}
		recovery_give_up(device, error_message());
		ending = (struct ending){ 0 };
	}
}

void *service_main(void *arg)
{
	accel_device *device = arg;
	struct service service = {
		device,
		device->transport,
		.line = { IO_EVENT, device->transport->service_line, NULL, NEVER },
		.tick = { IO_POLL, device->watchdog.timer, NULL, NEVER },
	};

	placement_enter(&device->placement);
	/* No host thread probes, as closing a ring interrupts the system calls of its maker. */
	if (device->name.io != IO_SYSCALLS)
		device->ring_error = io_use_ring(&service.io);
	keep_running(&service);

	/* The kernel could otherwise write to the op after the ring has been closed. */
	device_wake_service(device);
	while (service.line.busy)
		io_wait(&service.io);
	io_close(&service.io);

	device_lock(device);
	recovery_end(device);
	attend_to_queues(device);
	device_unlock(device);
	return NULL;
}
