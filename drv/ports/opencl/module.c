/* SPDX-License-Identifier: MIT */
/* Compiling a module, and making a table of its kernels. */
#include "ports/opencl/module.h"

#include "common/utf8.h"

#include <elf.h>
#include <iconv.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_SOURCE (64 << 20)
#define BOM "\xef\xbb\xbf"

/* builtin.cl has this line. Its kernels are parts of the built-in ones, and follow no rule. */
#define BUILTIN_MARK "\n#define ACCEL_BUILTIN_KERNELS 1"

struct port_module {
	cl_program program;
	accel_module_info table;
	accel_kernel *kernels;
	struct target **targets;
};

/* No module is a shared object, so a crash record has none to name. */
const char *modules_origin(const struct link_map *map)
{
	return NULL;
}

void modules_name_for_core(void)
{
}

static accel_status to_utf8(char **source, size_t *size, char *message)
{
	const char *encoding = utf8_other_encoding(*source, *size);
	size_t room = *size + *size / 2;
	char *in = *source;
	iconv_t converter;
	char *text, *out;

	if (!encoding)
		return ACCEL_OK;
	converter = iconv_open("UTF-8", encoding);
	if ((intptr_t)converter == -1)
		return fail_errno(message, "convert it to UTF-8");
	text = out = calloc(1, room + 1);
	if (text)
		iconv(converter, &in, size, &out, &room);
	iconv_close(converter);
	free(*source);
	*source = text;
	if (!text)
		return fw_no_memory(message);
	if (*size)
		return fw_fail(message, ACCEL_INVALID_ARGUMENT,
			       "it starts as %s, but does not go on so", encoding);
	*size = (size_t)(out - text);
	return ACCEL_OK;
}

static accel_status read_source(int fd, char **source, char *message)
{
	accel_status status;
	struct stat info;
	size_t size;

	if (fstat(fd, &info))
		return fail_errno(message, "read it");
	if (info.st_size > MAX_SOURCE)
		return fw_fail(message, ACCEL_INVALID_ARGUMENT,
			       "an OpenCL module has at most %d MiB", MAX_SOURCE >> 20);
	size = (size_t)info.st_size;
	*source = calloc(1, size + 1);
	if (!*source)
		return fw_no_memory(message);
	if (pread(fd, *source, size, 0) != info.st_size)
		return fail_errno(message, "read it");
	if (!strncmp(*source, ELFMAG, SELFMAG))
		return fw_fail(
			message, ACCEL_INVALID_ARGUMENT,
			"it is a shared object, but this device's modules are OpenCL C (.cl)");
	status = to_utf8(source, &size, message);
	if (!status && strlen(*source) != size)
		return fw_fail(message, ACCEL_INVALID_ARGUMENT,
			       "it has NUL bytes, so it is not OpenCL C");
	return status;
}

/* A message is one line, from the first error on. A longer log also goes out in full. */
static accel_status report_log(char *log, const char *name, char *message)
{
	char *start = strstr(log, "error") ?: log;
	size_t length = strlen(log);

	while (length && strchr(" \r\n", log[length - 1]))
		log[--length] = '\0';
	while (start > log && start[-1] != '\n')
		start--;
	fw_say(message, "it does not compile: %s", start);
	for (char *at = message; (at = strchr(at, '\n'));)
		*at = ' ';
	if (start == log && strlen(message) < ACCEL_MESSAGE_SIZE - 1)
		return ACCEL_INVALID_ARGUMENT;
	for (char *line; (line = strsep(&log, "\n"));)
		port_log(name, line);
	return ACCEL_INVALID_ARGUMENT;
}

static accel_status explain(cl_program program, cl_int error, const char *name, char *message)
{
	accel_status status = card_check(error, "compile it", message);
	size_t size = 0;
	char *log;

	if (error != CL_BUILD_PROGRAM_FAILURE ||
	    clGetProgramBuildInfo(program, card.id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size))
		return status;
	log = calloc(1, size + 1);
	if (log &&
	    !clGetProgramBuildInfo(program, card.id, CL_PROGRAM_BUILD_LOG, size, log, NULL) &&
	    log[0])
		status = report_log(log, name, message);
	free(log);
	return status;
}

static accel_status compile(struct port_module *module, const char *path, const char *source,
			    char *message)
{
	const char *options = card.rounds_division ? "-cl-std=CL1.2 -cl-kernel-arg-info "
						     "-cl-fp32-correctly-rounded-divide-sqrt"
						   : "-cl-std=CL1.2 -cl-kernel-arg-info";
	const char *name = basename(path);
	char heading[NAME_MAX + 16];
	const char *parts[] = { heading, source + (strncmp(source, BOM, 3) ? 0 : 3), "\n" };
	cl_int error;

	/* Or the log would name one of the driver's temporary files. */
	snprintf(heading, sizeof(heading), "#line 1 \"%.*s\"\n", (int)strcspn(name, "\"\\\r\n"),
		 name);
	module->program = clCreateProgramWithSource(card.context, 3, parts, NULL, &error);
	if (!error)
		error = clBuildProgram(module->program, 1, &card.id, options, NULL, NULL);
	return error ? explain(module->program, error, name, message) : ACCEL_OK;
}

static accel_status add_target(struct port_module *module, cl_kernel handle, char *message)
{
	struct target *target;
	accel_status status = target_create(handle, &target, message);

	if (status)
		return status;
	module->targets[module->table.kernel_count] = target;
	module->kernels[module->table.kernel_count++] = (accel_kernel){
		.name = target->name,
		.execute = target_execute,
		.instantiate = target_instantiate,
		.signature = target->refusal[0] ? NULL : target->signature,
		.attributes = target->refusal[0] ? NULL : target->attributes,
		.summary = target->refusal,
	};
	return ACCEL_OK;
}

static accel_status list_targets(struct port_module *module, char *message)
{
	cl_uint count = 0;
	cl_kernel *handles;
	accel_status status = card_check(clCreateKernelsInProgram(module->program, 0, NULL, &count),
					 "list its kernels", message);

	if (status || !count)
		return status ?: fw_fail(message, ACCEL_INVALID_ARGUMENT, "it has no __kernel");
	handles = calloc(count, sizeof(cl_kernel));
	module->kernels = calloc(count, sizeof(accel_kernel));
	module->targets = calloc(count, sizeof(struct target *));
	module->table =
		(accel_module_info){ ACCEL_KERNEL_ABI, sizeof(accel_kernel), 0, module->kernels };
	if (!handles || !module->kernels || !module->targets)
		status = fw_no_memory(message);
	else
		status = card_check(clCreateKernelsInProgram(module->program, count, handles, NULL),
				    "create its kernels", message);
	for (cl_uint i = 0; handles && i < count && handles[i]; i++) {
		if (status)
			clReleaseKernel(handles[i]);
		else
			status = add_target(module, handles[i], message);
	}
	free(handles);
	return status;
}

accel_status port_module_open(struct port *port, const char *path, struct port_module **module,
			      const accel_module_info **table, char *message)
{
	struct port_module *opened = port_alloc(sizeof(*opened));
	char *source = NULL;
	accel_status status;

	if (!opened)
		return fw_no_memory(message);
	*table = &opened->table;
	status = need_handles(port, 1, message)
			 ?: read_source(port->handles[0], &source, message)
			 ?: compile(opened, path, source, message);
	if (!status)
		status = !strcmp(basename(path), "builtin.cl") && strstr(source, BUILTIN_MARK)
				 ? builtins_open(opened->program, table, message)
				 : list_targets(opened, message);
	free(source);
	if (status)
		port_module_close(opened);
	else
		*module = opened;
	return status;
}

void port_module_close(struct port_module *module)
{
	while (module->table.kernel_count)
		target_destroy(module->targets[--module->table.kernel_count]);
	if (module->program)
		clReleaseProgram(module->program);
	free(module->targets);
	free(module->kernels);
	port_free(module);
}

const char *port_module_function(const struct port_module *module, size_t index)
{
	return NULL;
}

accel_status port_module_adapt(struct port_module *module, const char *target, uint32_t api_version,
			       bool tuple, accel_kernel *kernel, void **state, char *message)
{
	return fw_fail(message, ACCEL_NOT_FOUND, "no target '%s'", target);
}
