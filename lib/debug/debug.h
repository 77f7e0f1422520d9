/* SPDX-License-Identifier: MIT */
/* A device's injections (inject.c), and what it keeps for its report (report.c). */
#ifndef DEBUG_DEBUG_H
#define DEBUG_DEBUG_H

#include <accel/debug.h>
#include <accel/diagnostics.h>

/* Under the device's lock. */
struct debug {
	/* As they were set. Only that of allocations is counted here, and the rest in the page. */
	struct accel_injection injections[ACCEL_INJECT_KINDS];
	struct incident *incident; /* the latest fault, or NULL; for free() */
};

extern const char *const inject_names[ACCEL_INJECT_KINDS];

/* Reads "KIND@N" or "KIND@N+PERIOD" into its place in injections[]. */
accel_status inject_parse(const char *text, struct accel_injection *injections);

/* Sets those of the device's name. */
void inject_start(accel_device *device);

/* The rest are called under the device's lock. */

/* Counts an allocation, and fails if this is the one. */
__attribute__((cold)) accel_status inject_allocation(accel_device *device, uint64_t size);

/* Undoes what a device that has stopped may have scribbled over the injections. */
void inject_repair(accel_device *device);

/* The device has stopped, and its rings are as it left them. */
void report_note_fault(accel_device *device, const char *cause);

#endif
