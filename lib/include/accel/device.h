/* SPDX-License-Identifier: MIT */
/* A device: one fault domain, with its own memory, queues and modules. */
#ifndef ACCEL_DEVICE_H
#define ACCEL_DEVICE_H

#include <accel/base.h>

typedef struct accel_device_options {
	size_t struct_size;
	/* The longest that opening, or creating an object, waits for the device. Default: 30 s. */
	uint64_t control_timeout_ns;
	/* The longest that closing waits for work in flight. Default: 2 s. */
	uint64_t close_timeout_ns;
} accel_device_options;

/* The strings last as long as the device. */
typedef struct accel_device_info {
	size_t struct_size;
	const char *name; /* as opened, with its options */
	const char *description;
	const char *firmware;  /* its version */
	const char *io;	       /* how threads sleep: "io_uring" or "syscalls" */
	const char *io_reason; /* why not io_uring, else "" */
	uint64_t capabilities; /* ACCEL_CAP_* */
	uint64_t memory_limit; /* bytes */
	uint64_t memory_used;  /* bytes in live buffers */
	uint64_t spin_ns;      /* the longest that either side spins before it sleeps */
	uint32_t protocol;     /* the version that the two sides agreed on */
	uint32_t threads;      /* that one kernel can use */
	int32_t pid;	       /* of the device's process, or 0 */
	accel_status status;   /* ACCEL_OK, or ACCEL_DEVICE_LOST */
} accel_device_info;

/* The strings last as long as the library. */
typedef struct accel_device_entry {
	size_t struct_size;
	const char *name;
	const char *description;
} accel_device_entry;

/* Describes the index-th device without opening it. ACCEL_NOT_FOUND ends the list. */
ACCEL_API accel_status accel_device_list(size_t index, accel_device_entry *entry);

/*
 * Starts a device. name is "KIND[:KEY=VALUE,...]"; NULL or "" means $ACCEL_DEVICE, or else
 * "soft". options may be NULL. The keys are in accel_device_open(3).
 */
ACCEL_API accel_status accel_device_open(const char *name, const accel_device_options *options,
					 accel_device **device);

/*
 * Gives work and callbacks close_timeout_ns to end, cancels the rest, stops the device
 * and gives the last callbacks a second more. Its
 * other handles must still be released. Until then buffers stay readable and fences keep their
 * results.
 */
ACCEL_API void accel_device_close(accel_device *device);

ACCEL_API accel_status accel_device_get_info(accel_device *device, accel_device_info *info);

#endif
