/* SPDX-License-Identifier: MIT */
/* Modules and thunks. Shapes are text, such as "f32[4,3]", and so are attributes. */
#include "tvm/function.h"

#include <stdlib.h>
#include <string.h>

static void module_release(struct handle *handle)
{
	accel_module_destroy(((struct module *)handle)->module);
}

HANDLE_TYPE(module, "accel.Module")

FUNCTION(module_load, HANDLE("device", device), TEXT("path", .optional = true))
{
	struct device *device = args[0].handle;
	struct module *module = handle_new(&module_type, &device->handle, result);

	return module ? check(accel_module_load(device->device, args[1].text, &module->module))
		      : -1;
}

static int field(const void *texts, size_t index, TVMFFIAny *item)
{
	return result_text(((const char *const *)texts)[index], item);
}

static int target(const void *module, size_t index, TVMFFIAny *item)
{
	accel_target_info info = { sizeof(info) };

	if (check(accel_module_get_target(module, index, &info)))
		return -1;
	return result_list(field, (const char *[]){ info.name, info.signature }, 2, item);
}

FUNCTION(module_targets, HANDLE("module", module))
{
	const accel_module *module = ((struct module *)args[0].handle)->module;

	return result_list(target, module, accel_module_target_count(module), result);
}

static void thunk_release(struct handle *handle)
{
	accel_thunk_destroy(((struct thunk *)handle)->thunk);
}

HANDLE_TYPE(thunk, "accel.Thunk")

static int read_shape(const char *role, const TVMFFIAny *item, accel_shape *shape)
{
	char text[ACCEL_SHAPE_TEXT_SIZE] = "";
	TVMFFIByteArray bytes;

	if (!value_bytes(item, &bytes))
		return raise_error("TypeError", "thunk_create: each of %s must be a str", role);
	if (bytes.size >= sizeof(text) || memchr(bytes.data, 0, bytes.size))
		return raise_error("ValueError", "thunk_create: one of %s is no shape", role);
	memcpy(text, bytes.data, bytes.size);
	return check(accel_shape_parse(text, shape));
}

/* The caller frees *shapes, whatever this returns. */
static int read_shapes(const char *role, const TVMFFIAny *list, accel_shape **shapes, size_t *count)
{
	const TVMFFISeqCell *cell;

	if (!list || list->type_index != kTVMFFIArray)
		return raise_error("TypeError", "thunk_create: %s must be a list of shapes", role);
	cell = (const TVMFFISeqCell *)(list->v_obj + 1);
	*count = (size_t)cell->size;
	if (*count > ACCEL_MAX_OPERANDS)
		return raise_error("ValueError", "thunk_create: %s has more than %d shapes", role,
				   ACCEL_MAX_OPERANDS);
	*shapes = calloc(*count ?: 1, sizeof(**shapes));
	if (!*shapes)
		return raise_no_memory();
	for (size_t i = 0; i < *count; i++) {
		if (read_shape(role, (const TVMFFIAny *)cell->data + i, &(*shapes)[i]))
			return -1;
	}
	return 0;
}

/* A number leaves the shapes of that many to the target. */
static int read_results(const TVMFFIAny *results, accel_shape **shapes, size_t *count)
{
	if (results && results->type_index != kTVMFFIInt)
		return read_shapes("results", results, shapes, count);
	if (results && results->v_int64 < 0)
		return raise_error("ValueError", "thunk_create: results is negative");
	*count = results ? results->v_uint64 : 1;
	return 0;
}

FUNCTION(thunk_create, HANDLE("device", device), HANDLE("module", module, .optional = true),
	 TEXT("target"), ANY("args"), ANY("results"), BYTES("config", .optional = true),
	 NUMBER("api_version", .optional = true))
{
	struct device *device = args[0].handle;
	const struct module *module = args[1].handle;
	struct thunk *thunk = handle_new(&thunk_type, &device->handle, result);
	accel_thunk_desc desc = {
		sizeof(desc),
		.module = module ? module->module : NULL,
		.target = args[2].text,
		.config = args[5].bytes.size ? args[5].bytes.data : NULL,
		.config_size = args[5].bytes.size,
		.api_version = args[6].number > UINT32_MAX ? UINT32_MAX : (uint32_t)args[6].number,
	};
	accel_shape *arguments = NULL;
	accel_shape *results = NULL;
	int failed = -1;

	if (thunk && !read_shapes("args", args[3].any, &arguments, &desc.arg_count) &&
	    !read_results(args[4].any, &results, &desc.result_count)) {
		desc.args = arguments;
		desc.results = results;
		failed = check(accel_thunk_create(device->device, &desc, &thunk->thunk));
	}
	free(arguments);
	free(results);
	return failed;
}

static int shape_text(const void *shapes, size_t index, TVMFFIAny *item)
{
	char text[ACCEL_SHAPE_TEXT_SIZE];

	return result_text(
		accel_shape_format((const accel_shape *)shapes + index, text, sizeof(text)), item);
}

FUNCTION(thunk_results, HANDLE("thunk", thunk))
{
	accel_thunk_info info = { sizeof(info) };

	if (check(accel_thunk_get_info(((struct thunk *)args[0].handle)->thunk, &info)))
		return -1;
	return result_list(shape_text, info.results, info.result_count, result);
}

FUNCTION(submit, HANDLE("queue", queue), HANDLE("thunk", thunk),
	 HANDLE("each operand", buffer, .repeats = true))
{
	struct queue *queue = args[0].handle;
	const struct thunk *thunk = args[1].handle;
	struct fence *fence = handle_new(&fence_type, &queue->handle, result);
	accel_buffer *buffers[ACCEL_MAX_OPERANDS];

	if (!fence)
		return -1;
	for (size_t i = 2; i < count; i++)
		buffers[i - 2] = ((struct buffer *)args[i].handle)->whole.buffer;
	return check(accel_submit(queue->queue, thunk->thunk, buffers, count - 2, &fence->fence));
}
