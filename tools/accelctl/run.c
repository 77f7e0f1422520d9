/* SPDX-License-Identifier: MIT */
#include "run.h"

#include "signature.h"

#include <string.h>

/* After --timeout has run out, how much longer closing waits for the call. */
#define CLOSE_TIMEOUT_NS (100 * ACCEL_MILLISECOND)

#define KERNEL_OPTIONS                                                                 \
	(OPTION(CONFIG) | OPTION(CONFIG_FILE) | OPTION(RESULT) | OPTION(API_VERSION) | \
	 OPTION(TUPLE))

static int open_device(struct run *run)
{
	const struct options *options = run->options;
	accel_device_desc device_options = {
		.struct_size = sizeof(device_options),
		.close_timeout_ns = options->given & OPTION(TIMEOUT) ? CLOSE_TIMEOUT_NS : 0,
		.flags = ACCEL_DEVICE_MANUAL_RESTART,
	};

	if (accel_device_open(options->device, &device_options, &run->device) ||
	    accel_queue_create(run->device, NULL, &run->queue))
		return print_library_error();
	return 0;
}

static int open_module(struct run *run)
{
	if (accel_module_load(run->device, run->options->module, &run->module))
		return print_library_error();
	run->signature = signature_of(run->module, run->target);
	if (run->signature) {
		run->counts_known = true;
		run->takes = signature_arg_count(run->signature);
		run->gives = signature_result_count(run->signature);
	}
	return 0;
}

static int parse_result_shapes(struct run *run)
{
	const struct words *texts = &run->options->results;
	uint64_t size;

	for (size_t i = 0; i < texts->count; i++) {
		if (accel_shape_parse(texts->at[i], &run->results[i]) ||
		    accel_shape_size(&run->results[i], &size))
			return print_error("--result: %s", accel_error_message());
	}
	return 0;
}

static int open_outputs(struct run *run)
{
	return outputs_open(run->outputs, run->output_names, run->output_count);
}

static int open_inputs(struct run *run)
{
	for (size_t i = 0; i < run->arg_count; i++) {
		if (input_open(&run->inputs[i], run->options->operands.at[1 + i], run->device))
			return EXIT_FAILURE;
		run->args[i] = run->inputs[i].reader.shape;
	}
	return 0;
}

static int create_thunk(struct run *run)
{
	accel_thunk_info info = { .struct_size = sizeof(info) };
	accel_thunk_desc desc = {
		.struct_size = sizeof(desc),
		.module = run->module,
		.target = run->target,
		.args = run->args,
		.arg_count = run->arg_count,
		.results = run->options->results.count ? run->results : NULL,
		.result_count = run->result_count,
		.config = run->config ?: run->options->config,
		.config_size = run->config_size,
		.api_version = run->options->api_version,
		.flags = run->options->given & OPTION(TUPLE) ? ACCEL_THUNK_TUPLE_RESULT : 0,
	};
	accel_status status = accel_thunk_create(run->device, &desc, &run->thunk)
				      ?: accel_thunk_get_info(run->thunk, &info);

	if (status) {
		run_explain_failure(run, status);
		return EXIT_FAILURE;
	}
	for (size_t i = 0; i < run->result_count; i++)
		run->results[i] = info.results[i];
	return 0;
}

static int create_result(struct run *run, size_t index)
{
	accel_buffer **buffer = &run->buffers[run->arg_count + index];
	const accel_shape *shape = &run->results[index];
	accel_buffer_desc desc = { .struct_size = sizeof(desc) };
	char text[ACCEL_SHAPE_TEXT_SIZE];

	if (accel_shape_size(shape, &desc.size) || accel_buffer_create(run->device, &desc, buffer))
		return print_error("result %zu, %s: %s", index,
				   accel_shape_format(shape, text, sizeof(text)),
				   accel_error_message());
	if (run->output_count &&
	    output_reserve(&run->outputs[index], shape, accel_buffer_data(*buffer), desc.size))
		return EXIT_FAILURE;
	if (desc.size)
		memset(accel_buffer_data(*buffer), 0, desc.size);
	return 0;
}

static int fill_buffers(struct run *run)
{
	for (size_t i = 0; i < run->result_count; i++) {
		if (create_result(run, i))
			return EXIT_FAILURE;
	}
	for (size_t i = 0; i < run->arg_count; i++) {
		if (input_load(&run->inputs[i], run->device))
			return EXIT_FAILURE;
		run->buffers[i] = run->inputs[i].buffer;
	}
	return 0;
}

/* The report comes before the commit, so that a failure to print it leaves no file either. */
static int deliver(struct run *run)
{
	if (outputs_write(run->outputs, run->output_count) || run_report(run))
		return EXIT_FAILURE;
	return outputs_commit(run->outputs, run->output_count);
}

/* After the error itself has been printed. The text is plain ASCII. */
static void report_fault(accel_device *device)
{
	accel_health health = { .struct_size = sizeof(health) };
	char *report;

	if (accel_device_get_health(device, &health) || !health.faults ||
	    accel_device_print_report(device, &report, NULL))
		return;
	fprintf(stderr, "\n%s", report);
	free(report);
}

static void release_files(struct run *run)
{
	outputs_close(run->outputs, run->output_count);
	for (size_t i = 0; i < run->arg_count; i++)
		input_close(&run->inputs[i]);
	for (size_t i = 0; i < run->result_count; i++)
		accel_buffer_destroy(run->buffers[run->arg_count + i]);
	for (size_t i = 0; i < run->slice_count; i++)
		accel_buffer_destroy(run->laid_out[i]);
}

typedef int step_fn(struct run *run);

/* All that can be checked cheaply is, before any data is read or the kernel runs. */
static step_fn *const kernel_steps[] = {
	open_device,
	open_module,
	run_assign_operands,
	parse_result_shapes,
	run_read_config,
	open_outputs,
	run_check_trace,
	open_inputs,
	create_thunk,
	fill_buffers,
	run_profiled,
	deliver,
	NULL,
};

static step_fn *const program_steps[] = {
	open_device,
	program_open,
	run_assign_operands,
	program_check_counts,
	open_outputs,
	run_check_trace,
	open_inputs,
	program_check_inputs,
	fill_buffers,
	program_bind,
	program_convert_inputs,
	run_profiled,
	program_convert_results,
	deliver,
	NULL,
};

static int check_options(const struct options *options, bool is_program)
{
	struct options named = *options;

	if (options->config && options->config_file)
		return print_usage_error("give --config or --config-file, not both");
	named.command = is_program ? "running a program" : "running a kernel";
	return options_check(&named, is_program ? ~KERNEL_OPTIONS : ~PROGRAM_OPTIONS);
}

static int run_target(const struct options *options)
{
	const char *target = options->operands.at[0];
	step_fn *const *steps;
	struct run *run;
	int status;

	if (!target)
		return print_usage_error(
			"run needs a target or a program; 'accelctl info' lists the targets");
	steps = names_a_program(target) ? program_steps : kernel_steps;
	status = check_options(options, steps == program_steps);
	if (status)
		return status;
	run = calloc(1, sizeof(*run));
	if (!run)
		return print_no_memory();
	run->options = options;
	run->target = target;

	while (*steps && !status)
		status = (*steps++)(run);
	if (status && run->device)
		report_fault(run->device);
	if (run->assigned)
		release_files(run);
	accel_thunk_destroy(run->thunk);
	accel_program_destroy(run->program);
	summary_free(&run->summary);
	free(run->config);
	accel_queue_destroy(run->queue);
	accel_module_destroy(run->module);
	accel_device_close(run->device);
	free(run);
	return status;
}

const struct command run_command = {
	.name = "run",
	.summary = "run a kernel or an HLO program on NumPy files",
	.operands = "TARGET|PROGRAM.hlo [IN.npy]... [-o OUT.npy]...",
	.details = "Runs a kernel with the input files as its arguments, and writes its results.\n"
		   "Without --result, the target's own rule gives their shapes, or else the first\n"
		   "input does. Output files appear only if all goes well. A file named - is\n"
		   "standard input or output.\n"
		   "\n"
		   "A program is XLA's HLO text. It is rewritten by the passes of 'accelctl opt', "
		   "and\n"
		   "takes a file for each array of its parameters and of its result.\n",
	.examples = "  accelctl run matmul a.npy b.npy -o product.npy\n"
		    "  accelctl run rms_norm x.npy -o y.npy --config '{eps = 1.0e-5 : f32}'\n"
		    "  accelctl run sum x.npy -o total.npy --module ./sum.so --result 'f32[]'\n"
		    "  accelctl run MyHandler x.npy -o y.npy --module ./libmine.so\n"
		    "  accelctl run old_call x.npy -o y.npy --module ./libold.so --api-version 1\n"
		    "  accelctl run softmax x.npy --repeat 1000\n"
		    "  accelctl run mine x.npy --module ./mine.so -d soft:guard=after\n"
		    "  ACCEL_WRAPPER='gdb --args' accelctl run mine x.npy --module ./mine.so\n"
		    "  accelctl run layer.hlo x.npy w.npy -o y.npy\n"
		    "  accelctl run layer.hlo x.npy w.npy --summary --trace layer.json\n",
	.options = OPTION(DEVICE) | OPTION(OUTPUT) | OPTION(MODULE) | KERNEL_OPTIONS |
		   PROGRAM_OPTIONS | OPTION(REPEAT) | OPTION(TIMEOUT) | OPTION(TRACE) |
		   OPTION(SUMMARY) | OPTION(JSON),
	.run = run_target,
};
