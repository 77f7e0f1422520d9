/* SPDX-License-Identifier: MIT */
/* Modules: checking a table of kernels, and looking in it. */
#include "firmware/firmware.h"
#include "firmware/text.h"

#define MAX_KERNELS 65536u
#define MAX_PATH 4096u

/* The first accel_kernel, which ended with summary. Later fields are zero where a module lacks
 * them. */
#define MIN_KERNEL_SIZE (offsetof(accel_kernel, summary) + sizeof(const char *))

const accel_kernel *fw_module_find(const struct fw_module *module, const char *name)
{
	for (uint32_t i = 0; i < module->kernel_count; i++) {
		if (!text_compare(module->kernels[i].name, name))
			return &module->kernels[i];
	}
	return NULL;
}

/* Adds an entry at out + size, if out is not NULL, and returns the new size. */
static size_t list_target(char *out, size_t size, const accel_kernel *kernel, const char *kind)
{
	const char *fields[] = { kernel->name, kernel->signature ?: "", kernel->attributes ?: "",
				 kernel->summary ?: "", kind };

	for (size_t i = 0; i < sizeof(fields) / sizeof(fields[0]); i++) {
		size_t length = text_length(fields[i]) + 1;

		if (out)
			__builtin_memcpy(out + size, fields[i], length);
		size += length;
	}
	return size;
}

/* Writes the listing if out is not NULL, and returns its size. */
static size_t listing(const struct fw_module *module, char *out)
{
	const char *name;
	size_t size = 0;

	for (uint32_t i = 0; i < module->kernel_count; i++)
		size = list_target(out, size, &module->kernels[i], "kernel");
	for (size_t i = 0; (name = port_module_function(module->code, i)); i++) {
		if (!fw_module_find(module, name))
			size = list_target(out, size, &(accel_kernel){ .name = name }, "function");
	}
	return size;
}

static accel_status check_table(const accel_module_info *table, char *message)
{
	if (table->abi != ACCEL_KERNEL_ABI)
		return fw_fail(message, ACCEL_FAILED_PRECONDITION,
			       "it was built for kernel ABI %u, but the device has ABI %u",
			       table->abi, ACCEL_KERNEL_ABI);
	if (table->kernel_count > MAX_KERNELS || table->kernel_size < MIN_KERNEL_SIZE)
		return fw_fail(message, ACCEL_INVALID_ARGUMENT,
			       "its table is malformed, or has more than %u kernels", MAX_KERNELS);
	return ACCEL_OK;
}

static accel_status add_kernel(struct fw_module *module, const accel_module_info *table,
			       char *message)
{
	uint32_t index = module->kernel_count;
	const char *entry = (const char *)table->kernels + (size_t)index * table->kernel_size;
	accel_kernel *kernel = &module->kernels[index];

	__builtin_memcpy(kernel, entry,
			 table->kernel_size < sizeof(*kernel) ? table->kernel_size
							      : sizeof(*kernel));
	if (!kernel->name || !kernel->name[0])
		return fw_fail(message, ACCEL_INVALID_ARGUMENT, "kernel %u has no name", index);
	if (!kernel->execute)
		return fw_fail(message, ACCEL_INVALID_ARGUMENT, "kernel '%s' has no execute hook",
			       kernel->name);
	if (fw_module_find(module, kernel->name))
		return fw_fail(message, ACCEL_INVALID_ARGUMENT, "two kernels are named '%s'",
			       kernel->name);
	for (size_t i = sizeof(*kernel); i < table->kernel_size; i++) {
		if (entry[i])
			return fw_fail(message, ACCEL_UNIMPLEMENTED,
				       "kernel '%s' uses a field that is newer than this device",
				       kernel->name);
	}
	module->kernel_count++;
	return ACCEL_OK;
}

static accel_status read_table(const accel_module_info *table, struct fw_module **read,
			       char *message)
{
	accel_status status = table ? check_table(table, message) : ACCEL_OK;
	uint32_t count = table ? table->kernel_count : 0;
	struct fw_module *module;

	if (status)
		return status;
	module = port_alloc(sizeof(*module) + count * sizeof(accel_kernel));
	if (!module)
		return fw_no_memory(message);
	while (!status && module->kernel_count < count)
		status = add_kernel(module, table, message);
	if (status)
		port_free(module);
	else
		*read = module;
	return status;
}

accel_status fw_module_create(struct fw *fw, const struct accel_request *request,
			      struct accel_reply *reply, void **object)
{
	const accel_module_info *table;
	struct port_module *code;
	struct fw_module *module;
	char path[MAX_PATH + 1] = "";
	void *data;
	accel_status status = fw_request_data(fw, request, &data, reply->message);

	if (status)
		return status;
	if (request->data.size > MAX_PATH)
		return fw_fail(reply->message, ACCEL_INVALID_ARGUMENT, "the path is too long");
	__builtin_memcpy(path, data, (size_t)request->data.size);

	status = port_module_open(fw->port, path, &code, &table, reply->message);
	if (status)
		return status;
	status = read_table(table, &module, reply->message);
	if (status) {
		port_module_close(code);
		return status;
	}
	module->code = code;
	reply->listing_size = listing(module, NULL);
	*object = module;
	return ACCEL_OK;
}

accel_status fw_module_list(struct fw *fw, const struct accel_request *request, char *message)
{
	const struct fw_module *module = fw_table_find(&fw->tables[FW_MODULE], request->id);
	void *data;
	accel_status status = fw_request_data(fw, request, &data, message);

	if (status)
		return status;
	if (!module || request->data.size != listing(module, NULL))
		return fw_fail(message, ACCEL_INVALID_ARGUMENT,
			       "no module %#x with a listing of that size", request->id);
	listing(module, data);
	return ACCEL_OK;
}

void fw_module_destroy(void *object)
{
	struct fw_module *module = object;

	port_module_close(module->code);
	port_free(module);
}
