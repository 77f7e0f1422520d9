/* SPDX-License-Identifier: MIT */
/* Running an HLO program: loading it, and holding the files to its operands. */
#include "hlo_file.h"
#include "run.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

bool names_a_program(const char *word)
{
	const char *dot = strrchr(word, '.');

	return !strcmp(word, "-") || strchr(word, '/') ||
	       (dot && (!strcmp(dot, ".hlo") || !access(word, F_OK)));
}

/* It is never unloaded, since its states may outlast the program. */
static int open_host_module(const char *name, accel_program_desc *desc)
{
	char path[PATH_MAX + 2];
	void *library;

	snprintf(path, sizeof(path), "%s%s", strchr(name, '/') ? "" : "./", name);
	library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (!library)
		return print_error("--host-module: %s", dlerror());
	desc->host_kernels = dlsym(library, "accel_module_table");
	if (!desc->host_kernels)
		return print_error("--host-module: %s lacks ACCEL_MODULE()", name);
	return 0;
}

static int load(struct run *run, accel_hlo *hlo, accel_module **modules)
{
	const struct options *options = run->options;
	accel_program_desc desc = { sizeof(desc), hlo, modules, options->modules.count };

	for (size_t i = 0; !(options->given & OPTION(NO_PASSES)) && accel_hlo_pass_name(i); i++) {
		if (accel_hlo_run_pass(hlo, accel_hlo_pass_name(i), NULL, 0, NULL))
			return hlo_file_error(run->target);
	}
	for (size_t i = 0; i < options->modules.count; i++) {
		if (accel_module_load(run->device, options->modules.at[i], &modules[i]))
			return print_library_error();
	}
	if (options->host_module && open_host_module(options->host_module, &desc))
		return EXIT_FAILURE;
	if (accel_program_load(run->device, &desc, &run->program))
		return hlo_file_error(run->target);
	return 0;
}

static accel_program_operand operand_of(const struct run *run, size_t index)
{
	accel_program_operand operand = { sizeof(operand) };

	accel_program_get_operand(run->program, index, &operand);
	return operand;
}

/* .npy has no type for bf16, so a file holds its bits. */
static accel_shape shape_in_file(const accel_shape *shape)
{
	accel_shape held = *shape;

	if (held.dtype == ACCEL_BF16)
		held.dtype = ACCEL_U16;
	return held;
}

/* Every operand but a token has a file. */
static void find_files(struct run *run)
{
	accel_program_info info = { sizeof(info) };

	accel_program_get_info(run->program, &info);
	run->slice_count = info.parameter_count + info.result_count;
	for (size_t i = 0; i < run->slice_count; i++) {
		const accel_shape *shape = operand_of(run, i).shape;

		if (shape->dtype == ACCEL_TOKEN)
			continue;
		run->operand_of_file[run->takes + run->gives] = i;
		if (i < info.parameter_count)
			run->takes++;
		else
			run->results[run->gives++] = shape_in_file(shape);
	}
	run->counts_known = true;
}

int program_open(struct run *run)
{
	size_t count = run->options->modules.count;
	accel_module **modules = calloc(count + 1, sizeof(accel_module *));
	accel_hlo *hlo = NULL;
	int status;

	if (!modules)
		return print_no_memory();
	status = hlo_file_read(run->target, &hlo) ?: load(run, hlo, modules);
	while (count--)
		accel_module_destroy(modules[count]);
	free(modules);
	accel_hlo_destroy(hlo);
	if (!status)
		find_files(run);
	return status;
}

int program_check_counts(struct run *run)
{
	if (run->arg_count != run->takes)
		return print_usage_error("%s takes %zu input file%s, not %zu", run->target,
					 run->takes, run->takes == 1 ? "" : "s", run->arg_count);
	if (run->result_count != run->gives)
		return print_usage_error(
			"%s has %zu result%s, so it needs that many -o FILE, not %zu", run->target,
			run->gives, run->gives == 1 ? "" : "s", run->result_count);
	return 0;
}

static int refuse_input(const struct run *run, size_t index, const accel_shape *want)
{
	const accel_shape *have = &run->args[index];
	accel_dtype dtype = shape_in_file(want).dtype;
	char texts[2][ACCEL_SHAPE_TEXT_SIZE];

	print_message("parameter %zu of %s is %s, but %s holds %s", run->operand_of_file[index],
		      run->target, accel_shape_format(want, texts[0], sizeof(texts[0])),
		      run->inputs[index].name,
		      accel_shape_format(have, texts[1], sizeof(texts[1])));
	if (have->dtype != dtype && dtype != want->dtype)
		print_line(stderr, "  save its bits, with .astype(jnp.bfloat16).view('uint16')");
	else if (have->dtype != dtype)
		print_line(stderr, "  save it with .astype('%s')", npy_dtype_name(dtype));
	return EXIT_FAILURE;
}

int program_check_inputs(struct run *run)
{
	for (size_t i = 0; i < run->arg_count; i++) {
		const accel_shape *want = operand_of(run, run->operand_of_file[i]).shape;
		const accel_shape *have = &run->args[i];

		if (have->dtype != shape_in_file(want).dtype || have->rank != want->rank ||
		    memcmp(have->dims, want->dims, want->rank * sizeof(want->dims[0])))
			return refuse_input(run, i, want);
	}
	return 0;
}

/* A file's own buffer serves where the layout is row-major. The rest get buffers of their own. */
int program_bind(struct run *run)
{
	for (size_t i = 0; i < run->takes + run->gives; i++) {
		if (!operand_of(run, run->operand_of_file[i]).layout)
			run->slices[run->operand_of_file[i]] = accel_buffer_slice(run->buffers[i]);
	}
	for (size_t i = 0; i < run->slice_count; i++) {
		accel_buffer_desc desc = { sizeof(desc), operand_of(run, i).size };

		if (run->slices[i].buffer)
			continue;
		if (accel_buffer_create(run->device, &desc, &run->laid_out[i]))
			return print_library_error();
		run->slices[i] = accel_buffer_slice(run->laid_out[i]);
	}
	return 0;
}

static int convert(struct run *run, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		accel_program_operand operand = operand_of(run, run->operand_of_file[i]);
		void *theirs = accel_buffer_data(run->laid_out[run->operand_of_file[i]]);
		void *ours = accel_buffer_data(run->buffers[i]);

		if (!operand.layout)
			continue;
		if (i < run->takes
			    ? accel_relayout(operand.shape, theirs, operand.layout, ours, NULL)
			    : accel_relayout(operand.shape, ours, NULL, theirs, operand.layout))
			return print_library_error();
	}
	return 0;
}

int program_convert_inputs(struct run *run)
{
	return convert(run, 0, run->takes);
}

int program_convert_results(struct run *run)
{
	return convert(run, run->takes, run->takes + run->output_count);
}
