/* SPDX-License-Identifier: MIT */
/* What the files of the run command share. */
#ifndef ACCELCTL_RUN_H
#define ACCELCTL_RUN_H

#include "command.h"
#include "input.h"
#include "output.h"

/* Of the calls that --repeat times, each from submit to the end of the wait. */
struct timing {
	uint64_t calls;
	uint64_t min_ns;
	uint64_t p50_ns;
	uint64_t p99_ns;
	uint64_t max_ns;
	uint64_t mean_ns;
};

struct run {
	const struct options *options;
	const char *target;
	const char *signature; /* NULL if it is not known */
	char *config;	       /* the bytes of --config-file, and a NUL */
	size_t config_size;

	size_t arg_count;
	size_t result_count;
	size_t output_count; /* result_count, or 0 if the results are not kept */
	const char *output_names[ACCEL_MAX_OPERANDS];
	struct input inputs[ACCEL_MAX_OPERANDS];
	struct output outputs[ACCEL_MAX_OPERANDS];
	accel_shape args[ACCEL_MAX_OPERANDS];
	accel_shape results[ACCEL_MAX_OPERANDS];
	accel_buffer *buffers[ACCEL_MAX_OPERANDS]; /* the inputs', then the results' */

	accel_device *device;
	accel_module *module;
	accel_queue *queue;
	accel_thunk *thunk;
	struct timing timing;
};

/* Decides which words name inputs and which outputs, and how many results there are. */
int run_assign_operands(struct run *run);

/* Reads --config-file, if it is given. */
int run_read_config(struct run *run);

/* Prints the library's error, then which file is which argument and how to mend a wrong type. */
void run_explain_failure(const struct run *run, accel_status status);

/* Makes the call, and those that --repeat asks for. */
int run_execute(struct run *run);

int run_report(const struct run *run);

#endif
