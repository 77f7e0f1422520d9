/* SPDX-License-Identifier: MIT */
/* What the files of the run command share. */
#ifndef ACCELCTL_RUN_H
#define ACCELCTL_RUN_H

#include "command.h"
#include "input.h"
#include "output.h"
#include "summary.h"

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
	const char *target;    /* or the program's file */
	const char *signature; /* NULL if it is not known */
	bool counts_known;     /* of the files that it takes and gives */
	size_t takes;
	size_t gives;
	char *config; /* the bytes of --config-file, and a NUL */
	size_t config_size;

	bool assigned; /* the counts below are within the limit */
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
	struct summary summary;

	/* For a program, in place of the module and the thunk. */
	accel_program *program;
	size_t operand_of_file[ACCEL_MAX_OPERANDS]; /* in the order of buffers[] */
	size_t slice_count;
	accel_slice slices[ACCEL_MAX_OPERANDS];
	accel_buffer *laid_out[ACCEL_MAX_OPERANDS]; /* for those that cannot be a file's buffer */
};

/* Decides which words name inputs and which outputs, and how many results there are. */
int run_assign_operands(struct run *run);

/* Reads --config-file, if it is given. */
int run_read_config(struct run *run);

/* Prints the library's error, then which file is which argument and how to mend a wrong type. */
void run_explain_failure(const struct run *run, accel_status status);

/* Makes the call, and those that --repeat asks for. */
int run_execute(struct run *run);

/* Finds what is wrong with --trace, once the outputs are open. */
int run_check_trace(struct run *run);

/* run_execute(), under the profilers that the options ask for. */
int run_profiled(struct run *run);

int run_report(const struct run *run);

/* Whether the word after "run" is an HLO file's name, and not a target's. */
bool names_a_program(const char *word);

/* A program's own steps, in their order. */
int program_open(struct run *run);
int program_check_counts(struct run *run);
int program_check_inputs(struct run *run);
int program_bind(struct run *run);
int program_convert_inputs(struct run *run);
int program_convert_results(struct run *run);

#endif
