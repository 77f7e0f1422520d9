/* SPDX-License-Identifier: MIT */
#include "validate/devices.h"

#include "harness/test.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DEVICES 64

typeof(accel_device_open) __real_accel_device_open, __wrap_accel_device_open;
typeof(accel_device_close) __real_accel_device_close, __wrap_accel_device_close;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static accel_device *devices[MAX_DEVICES];
static char fault[ACCEL_MESSAGE_SIZE + 64];
static char closed[64 << 10]; /* the report of a device that is no longer there to ask */

static bool swap(accel_device *from, accel_device *to)
{
	for (size_t i = 0; i < MAX_DEVICES; i++) {
		if (devices[i] == from) {
			devices[i] = to;
			return true;
		}
	}
	return false;
}

static void note_fault(accel_device *device)
{
	accel_health health = { sizeof(health) };

	if (!*fault && !accel_device_get_health(device, &health) && health.faults)
		snprintf(fault, sizeof(fault), "the device stopped unexpectedly: %s", health.cause);
}

static void describe(accel_device *device, char *text, size_t size)
{
	char *report;

	if (accel_device_print_report(device, &report, NULL)) {
		snprintf(text, size, "There is no report: %s\n", accel_error_message());
		return;
	}
	snprintf(text, size, "%s", report);
	free(report);
}

accel_status __wrap_accel_device_open(const char *name, const accel_device_desc *options,
				      accel_device **device)
{
	/*
	 * The library's own limits must grow with --timeout too, or a slow device would meet them.
	 */
	accel_device_desc patient = { sizeof(patient), .control_timeout_ns = PATIENCE,
				      .close_timeout_ns = PATIENCE, .watchdog_ns = 2 * PATIENCE };
	accel_status status = __real_accel_device_open(name, options ?: &patient, device);

	pthread_mutex_lock(&lock);
	if (!status && !swap(NULL, *device))
		snprintf(fault, sizeof(fault), "the case has over %d devices open", MAX_DEVICES);
	pthread_mutex_unlock(&lock);
	return status;
}

void __wrap_accel_device_close(accel_device *device)
{
	pthread_mutex_lock(&lock);
	if (device && swap(device, NULL) && !*fault) {
		note_fault(device);
		describe(device, closed, sizeof(closed));
	}
	pthread_mutex_unlock(&lock);
	__real_accel_device_close(device);
}

const char *devices_fault(void)
{
	bool found;

	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < MAX_DEVICES; i++) {
		if (devices[i])
			note_fault(devices[i]);
	}
	found = *fault;
	pthread_mutex_unlock(&lock);
	return found ? fault : NULL;
}

void devices_describe(char *text, size_t size)
{
	size_t length = 0;

	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < MAX_DEVICES; i++) {
		if (devices[i])
			describe(devices[i], text + length, size - length);
		length += strlen(text + length);
	}
	if (*closed && (*fault || !length))
		snprintf(text + length, size - length, "Before it was closed:\n%s", closed);
	pthread_mutex_unlock(&lock);
}
