/* SPDX-License-Identifier: MIT */
/* Creating and destroying a thunk. */
#include "thunk/thunk.h"

#include "core/desc.h"
#include "profiler/label.h"
#include "thunk/attrs.h"
#include "thunk/module.h"
#include "thunk/shape.h"

#include <accel/wire_attrs.h>
#include <stdlib.h>
#include <string.h>

#define MAX_TARGET_LENGTH 1024

static accel_thunk *thunk_of(struct object *object)
{
	return container_of(object, accel_thunk, object);
}

static void thunk_detach(struct object *object)
{
	module_drop(thunk_of(object)->module);
}

static void thunk_free(struct object *object)
{
	accel_thunk *thunk = thunk_of(object);

	free(thunk->shapes);
	free(thunk->config);
	free(thunk->target);
	free(thunk);
}

static accel_status check_shapes(const char *role, const accel_shape *shapes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		accel_status status = shape_check(&shapes[i]);

		if (status)
			return fail(status, "%s %zu: %s", role, i, error_message());
	}
	return ACCEL_OK;
}

static void measure(accel_thunk *thunk)
{
	for (uint32_t i = 0; i < thunk->operand_count; i++) {
		const accel_shape *shape = &thunk->shapes[i];

		for (uint32_t j = 0; j < shape->rank; j++) {
			if (-shape->dims[j] > thunk->dim_count)
				thunk->dim_count = (uint32_t)-shape->dims[j];
		}
		accel_array_size(shape->dtype, shape->rank, shape->dims, &thunk->sizes[i]);
	}
}

/* Takes the results' shapes from the device if they were left open. They are then final. */
static accel_status thunk_created(struct object *object)
{
	accel_thunk *thunk = thunk_of(object);
	struct accel_request *request = &object->create.message.request;
	size_t size = request->thunk.result_count * sizeof(accel_shape);
	accel_shape *results = thunk->shapes + thunk->arg_count;
	accel_status status;

	if (request->thunk.flags & ACCEL_THUNK_INFER_RESULTS) {
		memcpy(results, (accel_shape *)block_data(object->data) + thunk->arg_count, size);
		memcpy((accel_shape *)object->description + thunk->arg_count, results, size);
		request->thunk.flags &= ~(uint32_t)ACCEL_THUNK_INFER_RESULTS;
	}
	status = check_shapes("result", results, request->thunk.result_count);
	if (status)
		return status;
	measure(thunk);
	if (thunk->watchdog_ns)
		watchdog_expect(&object->device->watchdog, thunk->watchdog_ns);
	return ACCEL_OK;
}

static const struct object *thunk_refused_part(const struct object *object)
{
	const struct object *module = &container_of(object, accel_thunk, object)->module->object;

	return module->refused ? module : NULL;
}

static const struct object_type thunk_type = {
	OBJECT_THUNK, "thunks",	  ACCEL_INDEX_LIMIT, ACCEL_REQUEST_THUNK_DESTROY,
	thunk_detach, thunk_free, thunk_created,     thunk_refused_part,
};

accel_thunk *thunk_find(const accel_device *device, uint32_t id)
{
	struct object *object = object_find(device, OBJECT_THUNK, id);

	return object ? thunk_of(object) : NULL;
}

static accel_status check_desc(const accel_device *device, const accel_thunk_desc *desc)
{
	if (desc->module && desc->module->object.device != device)
		return fail(ACCEL_INVALID_ARGUMENT, "its module belongs to another device");
	if (desc->arg_count > ACCEL_MAX_OPERANDS ||
	    desc->result_count > ACCEL_MAX_OPERANDS - desc->arg_count)
		return fail(ACCEL_RESOURCE_EXHAUSTED, "a call has at most %d arguments and results",
			    ACCEL_MAX_OPERANDS);
	if (desc->arg_count && !desc->args)
		return fail(ACCEL_INVALID_ARGUMENT, "args is NULL");
	if (desc->config_size && !desc->config)
		return fail(ACCEL_INVALID_ARGUMENT, "config is NULL");
	if (desc->config && desc->attrs)
		return fail(ACCEL_INVALID_ARGUMENT, "give config or attrs, not both");
	if (desc->api_version > ACCEL_API_TYPED)
		return fail(ACCEL_INVALID_ARGUMENT, "api_version is %u, but must be 0 to 4",
			    desc->api_version);
	if (desc->attrs && desc->api_version && desc->api_version != ACCEL_API_TYPED)
		return fail(ACCEL_INVALID_ARGUMENT,
			    "API version %u has no attributes: give opaque bytes as config",
			    desc->api_version);
	if (desc->flags & ~(uint32_t)ACCEL_THUNK_TUPLE_RESULT)
		return fail(ACCEL_INVALID_ARGUMENT, "unknown flags %#x", desc->flags);
	return check_shapes("argument", desc->args, desc->arg_count)
		       ?: check_shapes("result", desc->results,
				       desc->results ? desc->result_count : 0);
}

static accel_thunk *thunk_new(const accel_thunk_desc *desc)
{
	size_t count = desc->arg_count + desc->result_count;
	accel_thunk *thunk = calloc(1, sizeof(*thunk) + count * sizeof(thunk->sizes[0]));

	if (!thunk)
		return NULL;
	thunk->arg_count = (uint32_t)desc->arg_count;
	thunk->operand_count = (uint32_t)count;
	thunk->watchdog_ns = desc->watchdog_ns;
	thunk->api_version = desc->api_version ?: ACCEL_API_TYPED;
	thunk->flags = desc->flags | (desc->result_count == 1 ? 0 : ACCEL_THUNK_TUPLE_RESULT);
	thunk->config_size = desc->config_size ?: strlen(desc->config ?: "");
	thunk->target = strdup(desc->target);
	thunk->config = thunk->config_size < SIZE_MAX ? calloc(1, thunk->config_size + 1) : NULL;
	thunk->shapes = calloc(count ?: 1, sizeof(accel_shape));
	if (!thunk->target || !thunk->config || !thunk->shapes) {
		thunk_free(&thunk->object);
		return NULL;
	}
	memcpy(thunk->config, desc->config ?: "", thunk->config_size);

	for (size_t i = 0; i < count; i++) {
		if (i >= desc->arg_count && desc->results)
			thunk->shapes[i] = desc->results[i - desc->arg_count];
		else if (desc->arg_count)
			thunk->shapes[i] = desc->args[i < desc->arg_count ? i : 0];
	}
	return thunk;
}

static accel_status instantiate(accel_thunk *thunk, const accel_attrs *attrs, bool infer)
{
	size_t shapes_size = thunk->operand_count * sizeof(accel_shape);
	size_t attrs_size = attrs_encoded_size(attrs);
	size_t target_size = strlen(thunk->target) + 1;
	uint32_t result_count = thunk->operand_count - thunk->arg_count;
	struct message message = {
		.request.op = ACCEL_REQUEST_THUNK_CREATE,
		.request.thunk = { thunk->module->object.id,
				   thunk->flags | (infer ? ACCEL_THUNK_INFER_RESULTS : 0),
				   thunk->arg_count, result_count, (uint32_t)attrs_size,
				   thunk->api_version, label_of(thunk->target) },
	};
	void *data;
	accel_status status =
		object_describe(&thunk->object, shapes_size + attrs_size + target_size, &data);

	if (status)
		return status;
	memcpy(data, thunk->shapes, shapes_size);
	memcpy((char *)data + shapes_size + attrs_size, thunk->target, target_size);
	return attrs_encode(attrs, (char *)data + shapes_size)
		       ?: object_create(&thunk->object, &message, NULL);
}

/* Leaves *attrs NULL if the config says nothing. */
static accel_status read_config(const accel_thunk *thunk, bool is_function, accel_attrs **attrs)
{
	bool typed = thunk->api_version == ACCEL_API_TYPED;
	accel_status status = ACCEL_OK;

	if (!typed)
		status = accel_attrs_create(attrs)
				 ?: accel_attrs_add_string(*attrs, ACCEL_OPAQUE_ATTR, thunk->config,
							   thunk->config_size);
	else if (thunk->config_size)
		status = accel_attrs_parse(thunk->config, thunk->config_size, attrs);
	if (!status)
		return ACCEL_OK;
	return fail(status, "the config of '%s': %s%s", thunk->target, error_message(),
		    typed && is_function ? "; for a legacy function's opaque bytes, "
					   "give api_version (accelctl: --api-version)"
					 : "");
}

static accel_status prepare(accel_thunk *thunk, const accel_thunk_desc *desc)
{
	accel_attrs *parsed = NULL;
	bool is_function = false;
	accel_status status = module_hold(thunk->object.device, desc->module, &thunk->module);

	if (!status)
		status = object_check(&thunk->module->object)
				 ?: module_find(thunk->module, thunk->target, &is_function);
	if (!status)
		status = read_config(thunk, is_function, &parsed);
	if (!status)
		status = instantiate(thunk, parsed ?: desc->attrs, !desc->results);
	accel_attrs_destroy(parsed);
	return status;
}

accel_status accel_thunk_create(accel_device *device, const accel_thunk_desc *desc,
				accel_thunk **thunk)
{
	accel_thunk_desc known;
	accel_thunk *made;
	accel_status status;

	if (!thunk)
		return fail_null("thunk");
	*thunk = NULL;
	status = device_check(device) ?: DESC_READ(accel_thunk_desc, &known, desc);
	if (status)
		return status;
	if (!known.target || !known.target[0] || strlen(known.target) > MAX_TARGET_LENGTH)
		return fail(ACCEL_INVALID_ARGUMENT,
			    "a thunk needs a target's name, of 1 to %d bytes", MAX_TARGET_LENGTH);
	status = check_desc(device, &known);
	if (status)
		return fail(status, "a thunk for '%s': %s", known.target, error_message());

	made = thunk_new(&known);
	if (!made)
		return fail_no_memory();
	status = object_init(&made->object, device, &thunk_type);
	if (status) {
		thunk_free(&made->object);
		return status;
	}
	status = prepare(made, &known);
	if (status)
		object_release(&made->object);
	else
		*thunk = made;
	return status;
}

static void thunk_release(struct usage *usage)
{
	object_release_locked(&container_of(usage, accel_thunk, usage)->object);
}

void thunk_drop(accel_thunk *thunk)
{
	usage_retire(&thunk->usage, thunk->object.device, thunk_release);
}

void accel_thunk_destroy(accel_thunk *thunk)
{
	if (thunk)
		usage_destroy(&thunk->usage, thunk->object.device, thunk_release);
}

accel_status accel_thunk_get_info(const accel_thunk *thunk, accel_thunk_info *info)
{
	if (!thunk)
		return fail_null("thunk");
	return DESC_WRITE(accel_thunk_info, info, .target = thunk->target, .args = thunk->shapes,
			  .arg_count = thunk->arg_count,
			  .results = thunk->shapes + thunk->arg_count,
			  .result_count = thunk->operand_count - thunk->arg_count,
			  .dim_count = thunk->dim_count, .config = thunk->config,
			  .config_size = thunk->config_size, .api_version = thunk->api_version,
			  .flags = thunk->flags);
}
