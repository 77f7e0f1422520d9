/* SPDX-License-Identifier: MIT */
/* Device names: "KIND[:KEY=VALUE,...]". */
#ifndef CORE_NAME_H
#define CORE_NAME_H

#include "transport/transport.h"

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
};

/* NULL or "" is the default device. */
accel_status name_parse(const char *text, struct device_name *name);

#endif
