/* SPDX-License-Identifier: MIT */
/* Device names: "KIND[:KEY=VALUE,...]". */
#ifndef CORE_NAME_H
#define CORE_NAME_H

#include "memory/placement.h"
#include "transport/transport.h"

#include <accel/device.h>

#define NAME_SIZE 256
#define SPIN_UNSET UINT32_MAX

enum io_choice {
	IO_AUTO,
	IO_URING,
	IO_SYSCALLS,
};

struct device_name {
	char text[NAME_SIZE];
	const struct transport_ops *ops;
	enum io_choice io;
	uint32_t threads; /* 0: unset */
	uint32_t spin_us;
	bool discrete;
	uint64_t memory_limit; /* 0: unset */
	struct placement_request numa;
	struct accel_injection injections[ACCEL_INJECT_KINDS];
};

/* NULL or "" is the default device. The options stand for the NUMA keys that it lacks. */
accel_status name_parse(const char *text, const accel_device_options *options,
			struct device_name *name);

#endif
