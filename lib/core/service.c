/* SPDX-License-Identifier: MIT */
/*
 * The service thread. It owns a device's long-lived I/O, which io_uring would cancel if the
 * thread that started it went away: it sends requests, fires watches and sees the device's end.
 */
#include "core/step.h"
#include "transport/interpreter.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

struct service {
	accel_device *device;
	struct transport *transport;
	struct io io;
	bool sent; /* the oldest request is with the device */
	bool hung_up;
};

static const struct message *oldest(const accel_device *device)
{
	return &container_of(device->requests.next, struct request, link)->message;
}

static void take_reply(struct service *service, const struct accel_reply *reply)
{
	accel_device *device = service->device;

	if (!service->sent || reply->op != oldest(device)->request.op ||
	    reply->id != oldest(device)->request.id) {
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
	if (service->sent)
		transport->ops->send(transport, &service->io, oldest(device));
	else if (service->hung_up)
		transport->ops->hang_up(transport);
}

static void attend_to_queues(accel_device *device)
{
	/* A queue that a watch releases stays in memory until the lock is dropped. */
	for (uint32_t i = 0; i < device->ids[OBJECT_QUEUE].issued; i++) {
		if (device->queues[i])
			step_attend(device->queues[i]);
	}
}

/* Returns true if it is the host that wants the device stopped, because it is being closed. */
static bool serve(struct service *service)
{
	accel_device *device = service->device;
	struct transport *transport = service->transport;
	bool out_of_time = false;
	struct accel_reply reply;

	while (!atomic_load(&device->fault) && !out_of_time) {
		enum transport_event event = transport->ops->next(transport, &service->io, &reply);

		if (event == TRANSPORT_GONE)
			break;
		device_lock(device);
		if (event == TRANSPORT_REPLY)
			take_reply(service, &reply);
		else
			attend_to_queues(device);
		send_next(service);
		out_of_time = device->stop_now;
		device_unlock(device);
	}
	return out_of_time || service->hung_up;
}

/* Runs after the device has stopped, so that whoever sees a failure may reuse the buffers. */
static void end_device(accel_device *device, bool cut_short, const char *how)
{
	const char *fault = atomic_load(&device->fault);

	if (cut_short)
		snprintf(device->cause, sizeof(device->cause),
			 "device '%s' was closed before the work ended", device->name.text);
	else
		snprintf(device->cause, sizeof(device->cause), "device '%s' was lost: %s",
			 device->name.text, fault ?: how);
	if (!cut_short)
		report_note_fault(device, device->cause);
	/* Pairs with device_refuse(). */
	atomic_compare_exchange_strong(&device->state, &(accel_status){ ACCEL_OK },
				       ACCEL_DEVICE_LOST);
	device->ended = cut_short ? ACCEL_CANCELLED : ACCEL_DEVICE_LOST;

	for (uint32_t i = 0; i < device->ids[OBJECT_QUEUE].issued; i++) {
		if (device->queues[i])
			queue_abandon(device->queues[i]);
	}
	attend_to_queues(device);
	while (!list_empty(&device->requests))
		request_end_oldest(device, NULL);
	device_wake_closer(device);
}

void *service_main(void *arg)
{
	accel_device *device = arg;
	struct service service = { device, device->transport };
	char how[ACCEL_MESSAGE_SIZE];
	bool cut_short;

	placement_enter(&device->placement);
	/* No host thread probes, as closing a ring interrupts the system calls of its maker. */
	if (device->name.io != IO_SYSCALLS)
		device->ring_error = io_use_ring(&service.io);
	cut_short = serve(&service);
	service.transport->ops->stop(service.transport, &service.io, how, sizeof(how));
	io_close(&service.io);

	device_lock(device);
	end_device(device, cut_short, how);
	device_unlock(device);
	return NULL;
}

struct start {
	void *(*fn)(void *);
	void *arg;
};

static void *thread_main(void *arg)
{
	struct start start = *(struct start *)arg;

	free(arg);
	interpreter_keep_out();
	return start.fn(start.arg);
}

accel_status thread_spawn(pthread_t *thread, const char *name, void *(*fn)(void *), void *arg)
{
	struct start *start = malloc(sizeof(*start));
	sigset_t all;
	sigset_t previous;
	int error;

	if (!start)
		return fail_no_memory();
	*start = (struct start){ fn, arg };
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	error = pthread_create(thread, NULL, thread_main, start);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	if (error) {
		free(start);
		return fail_errno(error, "cannot start a thread");
	}
	pthread_setname_np(*thread, name);
	return ACCEL_OK;
}
