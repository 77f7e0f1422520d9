/* SPDX-License-Identifier: MIT */
/* Device names: "KIND[:[PATH,]KEY=VALUE,...]". */
#ifndef CORE_NAME_H
#define CORE_NAME_H

#include "memory/placement.h"
#include "transport/transport.h"

#include <accel/device.h>

#define NAME_SIZE 256
#define SPIN_UNSET UINT32_MAX
#define MAX_SPIN_US 100000

enum io_choice {
	IO_AUTO,
	IO_URING,
	IO_SYSCALLS,
};

struct device_name {
	char text[NAME_SIZE];
	const struct transport_ops *ops;
	char path[NAME_SIZE]; /* or "" */
	enum io_choice io;
	uint32_t threads; /* 0: unset */
	uint32_t spin_us;
	bool discrete;
	uint32_t aids;		   /* ACCEL_HELLO_DEBUG and ACCEL_HELLO_GUARDS */
	accel_device_desc options; /* the caller's, as the keys change them */
	struct placement_request numa;
	struct accel_injection injections[ACCEL_INJECT_KINDS];
};

/* NULL or "" is the default device.  */
accel_status name_parse(const char *text, const accel_device_desc *options,
			struct device_name *name);

/* Asks the system for the path and the NUMA node that the name leaves out, if its kind has any. */
accel_status name_resolve(struct device_name *name);

#endif
