/* SPDX-License-Identifier: MIT */
/* Opening the device, and finding out how much of ggml's work it can do. */
#include "backend.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* To the watchdog a whole graph is one kernel, and a large model's prompt takes minutes. */
#define WATCHDOG (600 * ACCEL_SECOND)

struct device device = { .lock = PTHREAD_MUTEX_INITIALIZER };

bool succeeded(accel_status status)
{
	if (status)
		LOG(ERROR, "%s: %s", accel_status_name(status), accel_error_message());
	return !status;
}

/* The work has the caller's memory, so no signal may end the wait. The watchdog bounds it. */
bool device_finish(accel_status submitted)
{
	accel_status status = submitted;

	if (!submitted) {
		do
			status = accel_queue_drain(device.queue, ACCEL_FOREVER);
		while (status == ACCEL_INTERRUPTED);
	}
	return succeeded(status);
}

bool make_room(accel_buffer **buffer, uint64_t size, uint32_t flags)
{
	if (size <= accel_buffer_size(*buffer))
		return true;
	accel_buffer_destroy(*buffer);
	return succeeded(accel_buffer_create(device.handle,
					     ACCEL_DESC(accel_buffer_desc, .size = size + size / 4,
							.scope = ACCEL_SCOPE_HOST, .flags = flags),
					     buffer));
}

static bool file_of(const void *code, char *path)
{
	Dl_info info;

	return dladdr(code, &info) && realpath(info.dli_fname, path);
}

/* The device is to run the very library that this process would, whatever variant that is. */
static accel_status name_library(const char *attribute, const char *registry_name)
{
	ggml_backend_reg_t registry = ggml_backend_reg_by_name(registry_name);
	char path[PATH_MAX];

	if (!registry || !file_of(registry->name, path))
		return ACCEL_OK;
	return accel_attrs_add_string(device.libraries, attribute, path, strlen(path));
}

/* A thunk that is made and dropped shows that the device can load ggml. */
static accel_status load_module(const char *path)
{
	accel_shape header = { ACCEL_U8, 1, { sizeof(struct accel_ggml_header) } };
	accel_thunk *trial = NULL;
	accel_status status = accel_attrs_create(&device.libraries);

	status = status ?: name_library("cpu", "CPU");
	status = status ?: name_library("blas", "BLAS");
	status = status ?: accel_module_load(device.handle, path, &device.module);
	if (status)
		return status;
	status = accel_thunk_create(device.handle,
				    ACCEL_DESC(accel_thunk_desc, device.module, ACCEL_GGML_KERNEL,
					       &header, 1, .attrs = device.libraries),
				    &trial);
	accel_thunk_destroy(trial);
	if (status) {
		accel_module_destroy(device.module);
		device.module = NULL;
	}
	return status;
}

static bool choose_work(void)
{
	const char *module = getenv("GGML_ACCEL_MODULE");
	char beside[PATH_MAX + sizeof("accel/ggml.so")] = "/";
	accel_status status;

	if (module && !strcmp(module, "none"))
		return product_open();
	if (module && module[0])
		return succeeded(load_module(module));
	if (!file_of(ggml_backend_init, beside))
		strcpy(beside, "/");
	memcpy(strrchr(beside, '/') + 1, "accel/ggml.so", sizeof("accel/ggml.so"));
	status = load_module(beside);
	if (status)
		LOG(WARN, "the device will only multiply matrices: %s", accel_error_message());
	return !status || product_open();
}

bool device_open(void)
{
	accel_device_info info = { .struct_size = sizeof(info) };
	static char description[256];
	/* One thunk serves every request, so to refuse it would be to end the service. */
	accel_status status = accel_device_open(
		NULL,
		ACCEL_DESC(accel_device_desc, .watchdog_ns = WATCHDOG, .crash_limit = UINT32_MAX),
		&device.handle);

	status = status ?: accel_device_get_info(device.handle, &info);
	status = status ?: accel_queue_create(device.handle, NULL, &device.queue);
	if (!succeeded(status) || !choose_work()) {
		accel_attrs_destroy(device.libraries);
		accel_queue_destroy(device.queue);
		accel_device_close(device.handle);
		return false;
	}
	snprintf(description, sizeof(description), "libaccel %.200s, %s", info.name,
		 device.module ? "whole graphs" : "matrix products only");
	device.description = description;
	device.threads = info.threads;
	return true;
}
