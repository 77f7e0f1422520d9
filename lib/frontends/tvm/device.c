/* SPDX-License-Identifier: MIT */
#include "tvm/function.h"
#include "tvm/python.h"

#include <pthread.h>
#include <unistd.h>

bool device_use(struct device *device)
{
	size_t uses = device->uses;

	while (uses && !device->closed) {
		if (atomic_compare_exchange_weak(&device->uses, &uses, uses + 1))
			return true;
	}
	return false;
}

static void hang(void *unused)
{
	for (;;)
		pause();
}

/* A finalising Python ends the thread, and unwinding through a destructor of TVM's would abort. */
static void take_gil_back(void *thread)
{
	pthread_cleanup_push(hang, NULL);
	PyEval_RestoreThread(thread);
	pthread_cleanup_pop(0);
}

/* A deleter runs under the GIL. Closing waits for work, which other threads need not do. */
static void close_without_gil(accel_device *device)
{
	void *thread;
	int state;

	if (!Py_IsInitialized || !Py_IsInitialized() || !PyGILState_Check()) {
		accel_device_close(device);
		return;
	}
	/* The check says yes to all once there has been a subinterpreter. */
	state = PyGILState_Ensure();
	thread = PyEval_SaveThread();
	accel_device_close(device);
	take_gil_back(thread);
	PyGILState_Release(state);
}

void device_end_use(struct device *device)
{
	if (--device->uses)
		return;
	for (size_t i = 0; i < MAX_SPARE_QUEUES; i++)
		accel_queue_destroy(atomic_exchange(&device->spare_queues[i], NULL));
	close_without_gil(device->device);
	orphans_release();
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

FUNCTION(device_restart, HANDLE("device", device))
{
	return check(accel_device_restart(((struct device *)args[0].handle)->device));
}

FUNCTION(device_info, HANDLE("device", device))
{
	static const char *const states[] = { "up", "restarting", "down" };
	const struct device *device = args[0].handle;
	accel_memory_info memory = { sizeof(memory) };
	accel_device_info info = { sizeof(info) };
	accel_health health = { sizeof(health) };

	if (check(accel_device_get_info(device->device, &info)) ||
	    check(accel_device_get_memory(device->device, &memory)) ||
	    check(accel_device_get_health(device->device, &health)))
		return -1;
	/* clang-format off */
	return RESULT_MAP(result,
		any_text("name"), any_text(info.name),
		any_text("state"), any_text(states[health.state]),
		any_text("pid"), any_number(info.pid),
		any_text("threads"), any_number(info.threads),
		any_text("memory_limit"), any_number(memory.limit),
		any_text("memory_used"), any_number(memory.used),
		any_text("restarts"), any_number(health.restarts),
		any_text("lost_buffers"), any_number(health.lost_buffers),
		any_text("last_fault"), any_text(health.cause));
	/* clang-format on */
}
