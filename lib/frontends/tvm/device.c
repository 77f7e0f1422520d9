/* SPDX-License-Identifier: MIT */
#include "tvm/function.h"

bool device_use(struct device *device)
{
	size_t uses = device->uses;

	while (uses && !device->closed) {
		if (atomic_compare_exchange_weak(&device->uses, &uses, uses + 1))
			return true;
	}
	return false;
}

void device_end_use(struct device *device)
{
	if (--device->uses)
		return;
	for (size_t i = 0; i < MAX_SPARE_QUEUES; i++)
		accel_queue_destroy(atomic_exchange(&device->spare_queues[i], NULL));
	accel_device_close(device->device);
}

static void device_release(struct handle *handle)
{
	struct device *device = (struct device *)handle;

	if (!atomic_exchange(&device->closed, true))
		device_end_use(device);
}

HANDLE_TYPE(device, "accel.Device")

FUNCTION(version)
{
	return result_text(accel_version(), result);
}

FUNCTION(device_open, TEXT("name", .optional = true))
{
	struct device *device = handle_new(&device_type, NULL, result);

	if (!device)
		return -1;
	device->uses = 1;
	return check(accel_device_open(args[0].text, NULL, &device->device));
}

/* Not a HANDLE(), which would refuse a device that is closed already. */
FUNCTION(device_close, ANY("device"))
{
	if (!args[0].any || !handle_is(args[0].any, &device_type))
		return raise_error("TypeError", "device_close: device must be an accel.Device");
	device_release(args[0].any->v_ptr);
	return 0;
}

FUNCTION(device_info, HANDLE("device", device))
{
	const struct device *device = args[0].handle;
	accel_memory_info memory = { sizeof(memory) };
	accel_device_info info = { sizeof(info) };

	if (check(accel_device_get_info(device->device, &info)
			  ?: accel_device_get_memory(device->device, &memory)))
		return -1;
	/* clang-format off */
	return RESULT_MAP(result,
		any_text("name"), any_text(info.name),
		any_text("status"), any_text(accel_status_name(info.status)),
		any_text("pid"), any_number(info.pid),
		any_text("threads"), any_number(info.threads),
		any_text("memory_limit"), any_number(memory.limit),
		any_text("memory_used"), any_number(memory.used));
	/* clang-format on */
}
