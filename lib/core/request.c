/* SPDX-License-Identifier: MIT */
#include "core/device.h"

struct caller {
	struct sleep sleep;
	enum {
		WAITING,
		ANSWERED,
		DEVICE_GONE
	} state;
	struct accel_reply reply;
};

accel_status request_alloc_data(accel_device *device, struct request *request, uint64_t size,
				struct block **block)
{
	accel_status status;

	device_lock(device);
	status = pools_alloc(device, POOL_CONTROL, size, ACCEL_BUFFER_ALIGNMENT, block);
	device_unlock(device);
	if (status)
		return status;
	request->message.request.data = (struct accel_span){
		.arena = (*block)->arena->object.id,
		.offset = (*block)->offset,
		.size = size,
	};
	return ACCEL_OK;
}

static void end_request(struct request *request, struct accel_reply *reply)
{
	struct caller *caller = request->caller;

	if (reply && reply->status)
		reply->message[sizeof(reply->message) - 1] = '\0';
	if (request->ended)
		request->ended(request, reply);
	if (!caller)
		return;
	request->caller = NULL;
	caller->state = reply ? ANSWERED : DEVICE_GONE;
	if (reply)
		caller->reply = *reply;
	sleep_wake(&caller->sleep);
}

struct request *request_oldest(const accel_device *device)
{
	if (list_empty(&device->requests))
		return NULL;
	return container_of(device->requests.next, struct request, link);
}

void request_end_oldest(accel_device *device, struct accel_reply *reply)
{
	struct request *request = request_oldest(device);

	list_remove(&request->link);
	end_request(request, reply);
}

void request_post(accel_device *device, struct request *request)
{
	bool was_idle = list_empty(&device->requests);

	if (device->recovery.state == ACCEL_HEALTH_DOWN && was_idle) {
		end_request(request, NULL);
		return;
	}
	list_append(&device->requests, &request->link);
	if (was_idle)
		device_wake_service(device);
}

accel_status request_call(accel_device *device, struct request *request, struct accel_reply *reply)
{
	struct caller caller = { { deadline_after(now_ns(), device->options.control_timeout_ns) } };
	accel_status status = ACCEL_OK;

	device_lock(device);
	request->caller = &caller;
	request_post(device, request);
	while (!status && caller.state == WAITING) {
		device_unlock(device);
		status = sleep_until_woken(&caller.sleep);
		device_lock(device);
	}
	request->caller = NULL;
	device_unlock(device);
	sleep_end(&caller.sleep);

	/* Even if the answer has come meanwhile, since an exception may be pending. */
	if (status == ACCEL_INTERRUPTED)
		return fail(status, "interrupted while waiting for the device");
	if (caller.state == DEVICE_GONE)
		return device_refuse(device);
	if (caller.state == WAITING)
		return fail(status, "the device did not answer within %g s",
			    (double)device->options.control_timeout_ns / ACCEL_SECOND);
	if (reply)
		*reply = caller.reply;
	if (caller.reply.status)
		return fail(accel_failure_code(caller.reply.status), "%s", caller.reply.message);
	return ACCEL_OK;
}
