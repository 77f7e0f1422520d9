/* SPDX-License-Identifier: MIT */
#include "thunk/module.h"

#include "core/desc.h"
#include "core/text.h"
#include "transport/memfd.h"

#include <stdlib.h>
#include <string.h>

#define MAX_LISTING (UINT64_C(64) << 20)
#define FIELDS_PER_TARGET 5

static void module_detach(struct object *object)
{
	heap_free(container_of(object, accel_module, object)->list_data);
}

static void module_free(struct object *object)
{
	accel_module *module = container_of(object, accel_module, object);

	fd_close(&module->code);
	free(module->targets);
	free(module->listing);
	free(module->path);
	free(module);
}

static const struct object_type module_type = {
	OBJECT_MODULE, "modules",   ACCEL_INDEX_LIMIT, ACCEL_REQUEST_MODULE_UNLOAD,
	module_detach, module_free,
};

static const char *take_field(const char **listing)
{
	const char *field = *listing;

	*listing += strlen(field) + 1;
	return field;
}

/* Works on a private copy, and takes only whole entries from it. */
static accel_status keep_listing(accel_module *module, const void *shared, size_t size)
{
	const char *next;
	size_t fields = 0;

	module->listing = malloc(size);
	if (!module->listing)
		return fail_no_memory();
	next = memcpy(module->listing, shared, size);
	for (size_t i = 0; i < size; i++)
		fields += !next[i];

	module->targets = calloc(fields / FIELDS_PER_TARGET + 1, sizeof(*module->targets));
	if (!module->targets)
		return fail_no_memory();
	while (module->target_count < fields / FIELDS_PER_TARGET) {
		accel_target_info *target = &module->targets[module->target_count++];

		target->name = take_field(&next);
		target->signature = take_field(&next);
		target->attributes = take_field(&next);
		target->summary = take_field(&next);
		target->kind = take_field(&next);
	}
	return ACCEL_OK;
}

static accel_status list_targets(accel_module *module, uint64_t size)
{
	accel_device *device = module->object.device;
	accel_status status;

	if (!size)
		return ACCEL_OK;
	if (size > MAX_LISTING)
		return fail(ACCEL_RESOURCE_EXHAUSTED, "its list of targets is larger than 64 MiB");
	module->list.message.request.op = ACCEL_REQUEST_MODULE_LIST;
	module->list.message.request.id = module->object.id;
	status = request_alloc_data(device, &module->list, size, &module->list_data)
			 ?: request_call(device, &module->list, NULL);
	if (status)
		return status;
	status = keep_listing(module, block_data(module->list_data), size);
	device_lock(device);
	heap_free(module->list_data);
	module->list_data = NULL;
	device_unlock(device);
	return status;
}

static accel_status upload(accel_module *module)
{
	struct message message = { .request.op = ACCEL_REQUEST_MODULE_LOAD, .handle_count = 1 };
	char absolute[PATH_MAX];
	struct accel_reply reply;
	const char *origin;
	void *data;
	accel_status status = memfd_snapshot(module->path, &module->code);

	if (status)
		return status;
	/* The device's working directory need not be ours. */
	origin = realpath(module->path, absolute) ?: "/";
	status = object_describe(&module->object, strlen(origin) + 1, &data);
	if (status)
		return status;
	memcpy(data, origin, strlen(origin) + 1);
	message.handles[0] = module->code;
	return object_create(&module->object, &message, &reply)
		       ?: list_targets(module, reply.listing_size);
}

static accel_status load(accel_device *device, const char *path, accel_module **module)
{
	NO_CANCELLING;
	accel_module *made = calloc(1, sizeof(*made));
	accel_status status;

	if (!made)
		return fail_no_memory();
	made->holds = 1;
	made->code = -1;
	made->path = strdup(path);
	status = made->path ? object_init(&made->object, device, &module_type) : fail_no_memory();
	if (status) {
		module_free(&made->object);
		return status;
	}
	status = upload(made);
	if (status) {
		object_release(&made->object);
		return fail(status, "module '%s': %s", path, error_message());
	}
	*module = made;
	return ACCEL_OK;
}

void module_drop(accel_module *module)
{
	if (module && !--module->holds)
		object_release_locked(&module->object);
}

/* Threads that race here each load it, so that none has to wait for another under a lock. */
static accel_status load_builtin(accel_device *device, accel_module **held)
{
	accel_module *loaded;
	accel_status status = load(device, device->transport->builtin_module, &loaded);

	if (status)
		return status;
	loaded->is_builtin = true;
	device_lock(device);
	if (!device->builtin && !device->ended) {
		device->builtin = loaded;
		loaded->holds++;
	}
	device_unlock(device);
	*held = loaded;
	return ACCEL_OK;
}

accel_status module_hold(accel_device *device, accel_module *module, accel_module **held)
{
	device_lock(device);
	*held = module ?: device->builtin;
	if (*held)
		(*held)->holds++;
	device_unlock(device);
	return *held ? ACCEL_OK : load_builtin(device, held);
}

static const accel_target_info *find_target(const accel_module *module, const char *name)
{
	for (size_t i = 0; i < module->target_count; i++) {
		if (!strcmp(name, module->targets[i].name))
			return &module->targets[i];
	}
	return NULL;
}

static accel_status no_target(const accel_module *module, const char *name)
{
	struct guess guess = { name };

	for (size_t i = 0; i < module->target_count; i++)
		guess_consider(&guess, module->targets[i].name);
	if (!guess.best)
		return fail(ACCEL_NOT_FOUND,
			    "module '%s' has no target '%s', nor any: it lacks ACCEL_MODULE() and "
			    "exports no function",
			    module->path, name);
	if (module->is_builtin)
		return fail(ACCEL_NOT_FOUND, "no built-in target '%s'; the nearest is '%s'", name,
			    guess.best);
	return fail(ACCEL_NOT_FOUND, "module '%s' has no target '%s'; the nearest is '%s'",
		    module->path, name, guess.best);
}

accel_status module_find(const accel_module *module, const char *target, bool *is_function)
{
	const accel_target_info *found = find_target(module, target);
	accel_status status;
	char *name;

	if (found) {
		*is_function = !strcmp(found->kind, "function");
		return ACCEL_OK;
	}
	/* A function's name may be followed by the rest of its bundle, which the device reads. */
	name = strndup(target, strcspn(target, ","));
	if (!name)
		return fail_no_memory();
	found = find_target(module, name);
	*is_function = found && !strcmp(found->kind, "function");
	status = *is_function ? ACCEL_OK : no_target(module, found ? target : name);
	free(name);
	return status;
}

accel_status accel_module_load(accel_device *device, const char *path, accel_module **module)
{
	accel_status status;

	if (!module)
		return fail_null("module");
	*module = NULL;
	status = device_check(device);
	if (status)
		return status;
	return path ? load(device, path, module) : module_hold(device, NULL, module);
}

void accel_module_destroy(accel_module *module)
{
	accel_device *device = module ? module->object.device : NULL;

	if (!device || device_inherited(device))
		return;
	device_lock(device);
	module_drop(module);
	device_unlock(device);
}

size_t accel_module_target_count(const accel_module *module)
{
	return module ? module->target_count : 0;
}

accel_status accel_module_get_target(const accel_module *module, size_t index,
				     accel_target_info *info)
{
	if (!module)
		return fail_null("module");
	if (index >= module->target_count)
		return fail(ACCEL_NOT_FOUND, "module '%s' has %zu targets, so none is number %zu",
			    module->path, module->target_count, index);
	return desc_write(info, &module->targets[index], sizeof(*info), "accel_target_info");
}
