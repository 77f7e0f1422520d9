/* SPDX-License-Identifier: MIT */
#include "capabilities.h"
#include "command.h"
#include "nodes.h"

#include <inttypes.h>
#include <string.h>

static void print_device(const accel_device_info *info, const accel_memory_info *memory)
{
	print_line(stdout, "Device:        %s", info->name);
	print_line(stdout, "Description:   %s", info->description);
	print_line(stdout, "Firmware:      %s (protocol %u)", info->firmware, info->protocol);
	print_line(stdout, "Library:       %s", accel_version());
	printf("Capabilities: ");
	for (size_t i = 0; capabilities[i].name; i++) {
		if (info->capabilities & capabilities[i].bit)
			printf(" %s", capabilities[i].name);
	}
	printf("\nThreads:       %u\n", info->threads);
	printf("Memory limit:  %" PRIu64 " MiB\n", memory->limit >> 20);
	printf("Scratch:       %" PRIu64 " KiB\n", memory->scratch_size >> 10);
	printf("Spin limit:    %" PRIu64 " ns\n", info->spin_ns);
	if (*info->io_reason)
		print_line(stdout, "I/O:           %s (%s)", info->io, info->io_reason);
	else
		print_line(stdout, "I/O:           %s", info->io);
}

static void print_target(const accel_target_info *target)
{
	if (strcmp(target->kind, "kernel") != 0)
		print_line(stdout, "  %-12s (%s)", target->name, target->kind);
	else if (*target->summary)
		print_line(stdout, "  %-12s %s", target->name, target->summary);
	else
		print_line(stdout, "  %s", target->name);
	if (*target->signature)
		print_line(stdout, "  %-12s   operands:   %s", "", target->signature);
	if (*target->attributes)
		print_line(stdout, "  %-12s   attributes: %s", "", target->attributes);
}

static int report_text(const char *path, const accel_device_info *info,
		       const accel_memory_info *memory, const accel_module *module,
		       const json_t *nodes)
{
	accel_target_info target = { .struct_size = sizeof(target) };

	if (path) {
		print_line(stdout, "Targets of %s:", path);
	} else {
		print_device(info, memory);
		nodes_print(nodes);
		printf("\nBuilt-in targets:\n");
	}
	for (size_t i = 0; i < accel_module_target_count(module); i++) {
		if (accel_module_get_target(module, i, &target))
			return print_library_error();
		print_target(&target);
	}
	return 0;
}

/* JSON integers are signed. */
static json_int_t clamp(uint64_t value)
{
	return value > INT64_MAX ? INT64_MAX : (json_int_t)value;
}

static json_t *describe_device(const accel_device_info *info, const accel_memory_info *memory)
{
	json_t *names = json_array();

	for (size_t i = 0; capabilities[i].name; i++) {
		if (info->capabilities & capabilities[i].bit)
			json_append(&names, json_string(capabilities[i].name));
	}
	/* clang-format off */
	return json_pack("{s:o, s:o, s:o, s:I, s:o, s:o, s:I, s:I, s:I, s:I, s:o, s:o}",
			 "name", json_text(info->name),
			 "description", json_text(info->description),
			 "firmware", json_text(info->firmware),
			 "protocol", clamp(info->protocol),
			 "library", json_text(accel_version()),
			 "capabilities", names,
			 "threads", clamp(info->threads),
			 "memory_limit", clamp(memory->limit),
			 "scratch_size", clamp(memory->scratch_size),
			 "spin_ns", clamp(info->spin_ns),
			 "io", json_text(info->io),
			 "io_reason", json_text(info->io_reason));
	/* clang-format on */
}

static json_t *describe_target(const accel_target_info *target)
{
	/* clang-format off */
	return json_pack("{s:o, s:o, s:o, s:o, s:o}",
			 "name", json_text(target->name),
			 "kind", json_text(target->kind),
			 "summary", json_text(target->summary),
			 "signature", json_text(target->signature),
			 "attributes", json_text(target->attributes));
	/* clang-format on */
}

static int report_json(const char *path, const accel_device_info *info,
		       const accel_memory_info *memory, const accel_module *module, json_t *nodes)
{
	accel_target_info target = { .struct_size = sizeof(target) };
	json_t *targets = json_array();

	for (size_t i = 0; i < accel_module_target_count(module); i++) {
		if (accel_module_get_target(module, i, &target)) {
			json_decref(targets);
			return print_library_error();
		}
		json_append(&targets, describe_target(&target));
	}
	return print_json(stdout,
			  json_pack("{s:o, s:o, s:o, s:O}", "device", describe_device(info, memory),
				    "module", path ? json_text(path) : json_null(), "targets",
				    targets, "drm", nodes));
}

static int show_info(const struct options *options)
{
	accel_device_info info = { .struct_size = sizeof(info) };
	accel_memory_info memory = { .struct_size = sizeof(memory) };
	accel_module *module = NULL;
	json_t *nodes = NULL;
	accel_device *device;
	int status;

	if (accel_device_open(options->device, NULL, &device))
		return print_library_error();
	if (accel_device_get_info(device, &info) || accel_device_get_memory(device, &memory) ||
	    accel_module_load(device, options->module, &module))
		status = print_library_error();
	else if (nodes_gather(&nodes))
		status = EXIT_FAILURE;
	else if (options->json)
		status = report_json(options->module, &info, &memory, module, nodes);
	else
		status = report_text(options->module, &info, &memory, module, nodes);
	json_decref(nodes);
	accel_module_destroy(module);
	accel_device_close(device);
	return status;
}

const struct command info_command = {
	.name = "info",
	.summary = "describe a device, or a module's targets",
	.details = "Opens a device and describes it and its built-in targets.\n"
		   "With --module, lists that module's targets instead.\n",
	.examples = "  accelctl info\n"
		    "  accelctl info --module ./scale.so\n"
		    "  accelctl -d soft info --json | jq .device.threads\n",
	.options = OPTION(DEVICE) | OPTION(MODULE) | OPTION(JSON),
	.run = show_info,
};
