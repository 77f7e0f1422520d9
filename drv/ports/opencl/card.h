/* SPDX-License-Identifier: MIT */
/* The OpenCL port: the Linux port's process, with one OpenCL device, "the card", as its engine. */
#ifndef PORTS_OPENCL_CARD_H
#define PORTS_OPENCL_CARD_H

#include "ports/linux/linux.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#define MAX_CARDS 64

struct card {
	struct fw *fw;
	cl_device_id id;
	cl_context context;
	cl_command_queue queue; /* the control thread's */
	cl_ulong memory_size;
	cl_ulong max_alloc;
	size_t alignment; /* of a sub-buffer, in bytes */
	size_t max_items[3];
	bool in_place; /* it can work on the host's memory where that is */
	bool has_f64;
	bool rounds_division;
};

/* It does not change after port_start(). */
extern struct card card;

/* The N of "opencl:N", as it was written. */
extern const char *card_number;

/* Every platform's devices, in the loader's order. */
size_t cards_find(cl_device_id ids[MAX_CARDS]);
void card_describe(cl_device_id id, char *text, size_t size);

/* Fails with "OpenCL cannot WHAT: CL_NAME", unless error is CL_SUCCESS. */
accel_status card_check(cl_int error, const char *what, char *message);

/*
 * Whether any queue has work on it. The control thread then leaves out what it would do only to
 * spare a kernel's first run, since that might wait behind a kernel for longer than a request may.
 */
bool card_is_busy(void);

/* Ends the process, as a crash of the driver would. */
__attribute__((noreturn)) void card_fault(cl_int error);

/* The arenas that are the card's own have addresses too, at which nothing can be accessed. */
struct region {
	char *base;
	size_t size;
	cl_mem memory; /* NULL if it is the host's */
	bool writable;
};

/* Memory outside all arenas counts as the host's. */
struct region region_of(const void *address);

static inline size_t round_up(size_t size, size_t unit)
{
	return (size + unit - 1) / unit * unit;
}

#endif
