/* SPDX-License-Identifier: MIT */
/*
 * Finding the thunk for a kernel call. Equal calls share one, as each costs a trip to the device.
 */
#include "ports/host/host.h"
#include "program/lower.h"
#include "thunk/attrs.h"
#include "thunk/module.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <string.h>

struct target {
	struct {
		/* A call with an effect may keep it in its state, which XLA gives to each one. */
		const struct hlo_instr *owner;
		size_t config_size;
		uint32_t api_version;
		uint32_t flags;
		uint16_t arg_count;
		uint16_t count;
		uint16_t on_host;
		uint16_t is_custom;
	} key;
	const char *name;
	const char *config;
	const struct form *const *forms;
	void *thunk;
};

static int compare_targets(const void *a, const void *b)
{
	const struct target *x = a;
	const struct target *y = b;

	return memcmp(&x->key, &y->key, sizeof(x->key))
		       ?: memcmp(x->forms, y->forms, x->key.count * sizeof(struct form *))
		       ?: strcmp(x->name, y->name)
		       ?: memcmp(x->config, y->config, x->key.config_size);
}

/* NULL for the built-in kernels. */
static accel_module *find_module(const struct loader *loader, const struct target *target,
				 bool *is_function)
{
	for (size_t i = 0; target->key.is_custom && i < loader->desc->module_count; i++) {
		if (!module_find(loader->desc->modules[i], target->name, is_function))
			return loader->desc->modules[i];
	}
	*is_function = false;
	return NULL;
}

static accel_status create_on_device(struct loader *loader, struct target *target,
				     const accel_shape *shapes)
{
	bool is_function;
	accel_thunk_desc desc = {
		.struct_size = sizeof(desc),
		.module = find_module(loader, target, &is_function),
		.target = target->name,
		.args = shapes,
		.arg_count = target->key.arg_count,
		.results = shapes + target->key.arg_count,
		.result_count = target->key.count - target->key.arg_count,
		.config = target->key.config_size ? target->config : NULL,
		.config_size = target->key.config_size,
		.flags = target->key.flags,
	};
	accel_thunk *thunk;
	accel_status status;

	desc.api_version = target->key.api_version ?: is_function ? ACCEL_API_ORIGINAL : 0;
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): its items are pointers */
	if (!array_reserve(&loader->thunks, 1))
		return fail_no_memory();
	status = accel_thunk_create(loader->device, &desc, &thunk);
	/* A near name is more likely to be in the caller's own module. */
	if (status == ACCEL_NOT_FOUND && !desc.module && loader->desc->module_count)
		module_find(loader->desc->modules[0], target->name, &is_function);
	if (!status)
		target->thunk = *array_next(&loader->thunks) = thunk;
	return status;
}

static accel_status ask_host_port(struct loader *loader, struct target *target,
				  const accel_shape *shapes, const accel_attrs *attrs)
{
	size_t shapes_size = target->key.count * sizeof(*shapes);
	size_t attrs_size = attrs_encoded_size(attrs);
	struct accel_request request = {
		.data.size = shapes_size + attrs_size + strlen(target->name) + 1,
		.thunk = { .arg_count = target->key.arg_count,
			   .result_count = target->key.count - target->key.arg_count,
			   .config_size = (uint32_t)attrs_size,
			   .api_version = target->key.api_version },
	};
	char *data = malloc(request.data.size);
	char message[ACCEL_MESSAGE_SIZE];
	const struct fw_thunk *thunk = NULL;
	accel_status status = data ? attrs_encode(attrs, data + shapes_size) : fail_no_memory();

	if (!status) {
		memcpy(data, shapes, shapes_size);
		stpcpy(data + shapes_size + attrs_size, target->name);
		status = host_port_add_thunk(loader->program->port, request, data, target->name,
					     &thunk, message);
		if (status)
			error_set("%s", message);
	}
	target->thunk = (void *)thunk;
	free(data);
	return status;
}

static accel_status create_on_host(struct loader *loader, struct target *target,
				   const accel_shape *shapes)
{
	uint32_t version = target->key.api_version;
	accel_attrs *attrs = NULL;
	accel_status status;

	if (version && version != ACCEL_API_TYPED)
		return fail(ACCEL_UNIMPLEMENTED,
			    "a custom call in a host computation must use API_VERSION_TYPED_FFI");
	status = accel_attrs_parse(target->config, target->key.config_size, &attrs);
	if (status)
		return fail(status, "the config of '%s': %s", target->name, error_message());
	status = ask_host_port(loader, target, shapes, attrs);
	accel_attrs_destroy(attrs);
	return status;
}

static accel_status create(struct loader *loader, struct target *target)
{
	accel_shape *shapes = calloc(target->key.count + 1, sizeof(*shapes));
	accel_status status;

	if (!shapes)
		return fail_no_memory();
	for (size_t i = 0; i < target->key.count; i++)
		shapes[i] = target->forms[i]->shape;
	status = target->key.on_host ? create_on_host(loader, target, shapes)
				     : create_on_device(loader, target, shapes);
	free(shapes);
	return status;
}

static accel_status remember(struct loader *loader, const struct target *target)
{
	size_t forms_size = target->key.count * sizeof(struct form *);
	size_t config_size = target->key.config_size;
	struct target *kept =
		hlo_pool_alloc(loader->pool, 1,
			       sizeof(*kept) + forms_size + config_size + strlen(target->name) + 1);
	char *rest;

	if (!kept)
		return fail_no_memory();
	rest = (char *)(kept + 1);
	*kept = *target;
	kept->forms = memcpy(rest, target->forms, forms_size);
	kept->config = memcpy(rest + forms_size, target->config, config_size);
	kept->name = memcpy(rest + forms_size + config_size, target->name, strlen(target->name));
	return tsearch(kept, &loader->targets, compare_targets) ? ACCEL_OK : fail_no_memory();
}

accel_status add_kernel_call(const struct instr_site *site, const struct kernel_call *call)
{
	const struct form *forms[ACCEL_MAX_OPERANDS];
	struct op op = call->op;
	struct target target = {
		.key = { op.has_effect ? site->instr : NULL, call->config_size, call->api_version,
			 call->flags, op.arg_count, op.access_count, site->routine->on_host,
			 call->is_custom },
		.name = call->target,
		.config = call->config ?: "",
		.forms = forms,
	};
	const struct target *const *found;
	accel_status status = ACCEL_OK;

	for (size_t i = 0; i < op.access_count; i++)
		forms[i] = call->forms[i]->plain;
	found = tfind(&target, &site->loader->targets, compare_targets);
	if (!found)
		status = create(site->loader, &target) ?: remember(site->loader, &target);
	op.kind = OP_KERNEL;
	op.origin = site->instr;
	op.target = found ? (*found)->thunk : target.thunk;
	return blamed(site, status) ?: routine_add_op(site->routine, op, call->cells);
}

const char *dimensions_attr(char text[DIMENSIONS_TEXT_SIZE], const int64_t *values, size_t count)
{
	char *end = stpcpy(text, "dimensions = array<i64");

	for (size_t i = 0; i < count; i++)
		end += sprintf(end, "%c %" PRId64, i ? ',' : ':', values[i]);
	stpcpy(end, ">");
	return text;
}
