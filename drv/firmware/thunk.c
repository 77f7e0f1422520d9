/* SPDX-License-Identifier: MIT */
/* Creating a thunk: all the work of a call that can be done once. */
#include "firmware/frame.h"

#include <accel/wire_attrs.h>

#define MAX_TARGET_SIZE 4096u

/* A thunk in the making. */
struct draft {
	struct fw_frame frame;
	struct fw_thunk *thunk;
	accel_shape shapes[]; /* a private copy of the request's */
};

static accel_status check_sizes(const struct accel_request *request, char *message)
{
	uint64_t operands = (uint64_t)request->thunk.arg_count + request->thunk.result_count;
	uint64_t before_target = operands * sizeof(accel_shape) + request->thunk.config_size;

	if (operands > ACCEL_MAX_OPERANDS || request->thunk.config_size > ACCEL_MAX_ATTRS_SIZE ||
	    request->thunk.config_size % 8 || request->data.size <= before_target ||
	    request->data.size - before_target > MAX_TARGET_SIZE ||
	    request->thunk.api_version > ACCEL_API_TYPED ||
	    request->thunk.flags &
		    ~(uint32_t)(ACCEL_THUNK_INFER_RESULTS | ACCEL_THUNK_TUPLE_RESULT))
		return fw_fail(message, ACCEL_INVALID_ARGUMENT, "the thunk request is malformed");
	return ACCEL_OK;
}

/* Describes operands [first, end) from the draft's shapes. */
static accel_status set_operands(struct draft *draft, uint32_t first, uint32_t end)
{
	struct fw_thunk *thunk = draft->thunk;

	for (uint32_t i = first; i < end; i++) {
		const accel_shape *shape = &draft->shapes[i];
		bool valid = shape->rank <= ACCEL_MAX_RANK && accel_dtype_name(shape->dtype);
		bool symbolic = false;
		uint64_t size = 0;

		for (uint32_t j = 0; valid && j < shape->rank; j++) {
			valid = shape->dims[j] >= ACCEL_DIM(ACCEL_MAX_DIMS - 1);
			symbolic |= shape->dims[j] < 0;
			if (valid && -shape->dims[j] > thunk->dim_count)
				thunk->dim_count = (uint32_t)-shape->dims[j];
		}
		if (valid && !symbolic)
			valid = accel_array_size(shape->dtype, shape->rank, shape->dims, &size);
		if (!valid)
			return fw_fail(draft->frame.message, ACCEL_INVALID_ARGUMENT,
				       "the shape of operand %u is malformed or too large", i);
		if (fw_check_size(i, size, draft->frame.message))
			return ACCEL_OUT_OF_RANGE;
		thunk->operands[i] = (accel_tensor){
			.dims = shape->dims,
			.count = (size_t)size / (accel_dtype_size(shape->dtype) ?: 1),
			.dtype = shape->dtype,
			.rank = shape->rank,
		};
	}
	return ACCEL_OK;
}

/* Moves the operands' dimensions out of the draft. */
static accel_status keep_dims(struct draft *draft)
{
	struct fw_thunk *thunk = draft->thunk;
	int64_t *dims;

	for (uint32_t i = 0; i < thunk->operand_count; i++)
		thunk->total_rank += thunk->operands[i].rank;
	dims = port_alloc(thunk->total_rank * sizeof(*dims));
	if (!dims)
		return fw_no_memory(draft->frame.message);
	thunk->dims = dims;
	for (uint32_t i = 0; i < thunk->operand_count; i++) {
		accel_tensor *operand = &thunk->operands[i];

		__builtin_memcpy(dims, operand->dims, operand->rank * sizeof(*dims));
		operand->dims = dims;
		dims += operand->rank;
	}
	return ACCEL_OK;
}

static accel_status settle_shapes(struct draft *draft, bool infer)
{
	struct fw_thunk *thunk = draft->thunk;
	struct fw_frame *frame = &draft->frame;
	accel_shape *results = draft->shapes + thunk->arg_count;
	accel_call args_only = frame->call;
	accel_status status = set_operands(draft, 0, thunk->arg_count);

	/* The rule may count on the signature, so that much of it is checked first. */
	args_only.results = NULL;
	if (!status)
		status = fw_check_declared(&thunk->kernel, &args_only, frame->message);
	if (!status && infer)
		status = fw_frame_apply_rule(frame, &thunk->kernel, results);
	if (status)
		return status;
	if (infer && frame->call.result_count && !results[0].dtype)
		return fw_fail(frame->message, ACCEL_INVALID_ARGUMENT,
			       "it has no shape rule and no argument: give the results' shapes");

	status = set_operands(draft, thunk->arg_count, thunk->operand_count) ?: keep_dims(draft);
	if (!status && !infer)
		status = fw_frame_apply_rule(frame, &thunk->kernel, results)
				 ?: fw_frame_check_results(frame, results);
	return status ?: fw_check_declared(&thunk->kernel, &frame->call, frame->message);
}

static accel_status instantiate(struct draft *draft)
{
	struct fw_thunk *thunk = draft->thunk;
	accel_status status;

	if (!thunk->kernel.instantiate)
		return ACCEL_OK;
	port_set_running(thunk->kernel.name, 0, 0);
	status = thunk->kernel.instantiate(&draft->frame.call, &thunk->state);
	port_set_running(NULL, 0, 0);
	return status;
}

/* A kernel of the module's table, or else one of its functions, which comes with a state. */
static accel_status find_target(struct fw *fw, struct draft *draft,
				const struct accel_request *request)
{
	const struct fw_module *module =
		fw_table_find(&fw->tables[FW_MODULE], request->thunk.module);
	struct fw_thunk *thunk = draft->thunk;
	const char *target = (const char *)thunk->config + request->thunk.config_size;
	uint32_t version = request->thunk.api_version ?: ACCEL_API_TYPED;
	const accel_kernel *kernel = module ? fw_module_find(module, target) : NULL;
	char *message = draft->frame.message;

	if (!module)
		return fw_fail(message, ACCEL_NOT_FOUND, "no target '%s'", target);
	if (!kernel)
		return port_module_adapt(module->code, target, version,
					 request->thunk.flags & ACCEL_THUNK_TUPLE_RESULT,
					 &thunk->kernel, &thunk->state, message);
	if (version != ACCEL_API_TYPED)
		return fw_fail(message, ACCEL_INVALID_ARGUMENT,
			       "'%s' is a typed kernel, not a function of API version %u: "
			       "leave out api_version (accelctl: --api-version)",
			       target, version);
	thunk->kernel = *kernel;
	return ACCEL_OK;
}

static accel_status prepare(struct fw *fw, struct draft *draft, const struct accel_request *request)
{
	struct fw_thunk *thunk = draft->thunk;
	char *message = draft->frame.message;
	void *adapted;
	accel_status status =
		fw_attrs_decode(thunk->config, request->thunk.config_size, &thunk->attrs, message)
			?: find_target(fw, draft, request);

	if (status)
		return status;
	adapted = thunk->state;
	fw_frame_enter(&draft->frame, thunk, thunk->operands);
	status = settle_shapes(draft, request->thunk.flags & ACCEL_THUNK_INFER_RESULTS)
			 ?: instantiate(draft);
	if (status && adapted)
		thunk->kernel.destroy(adapted);
	return status ? fw_frame_blame(&draft->frame, status) : ACCEL_OK;
}

static void thunk_free(struct fw_thunk *thunk)
{
	if (!thunk)
		return;
	port_free(thunk->attrs);
	port_free(thunk->config);
	port_free(thunk->dims);
	port_free(thunk);
}

accel_status fw_thunk_create(struct fw *fw, const struct accel_request *request,
			     struct accel_reply *reply, void **object)
{
	uint32_t count = request->thunk.arg_count + request->thunk.result_count;
	size_t shapes_size = count * sizeof(accel_shape);
	size_t config_size = (size_t)request->data.size - shapes_size;
	struct fw_thunk *thunk;
	struct draft *draft;
	void *data;
	accel_status status = check_sizes(request, reply->message)
				      ?: fw_request_data(fw, request, &data, reply->message);

	if (status)
		return status;
	draft = port_alloc(sizeof(*draft) + shapes_size);
	thunk = port_alloc(sizeof(*thunk) + count * sizeof(accel_tensor));
	if (thunk)
		thunk->config = port_alloc(config_size + 1);
	if (!draft || !thunk || !thunk->config) {
		status = fw_no_memory(reply->message);
		goto out;
	}
	__builtin_memcpy(draft->shapes, data, shapes_size);
	__builtin_memcpy(thunk->config, (char *)data + shapes_size, config_size);
	thunk->arg_count = request->thunk.arg_count;
	thunk->operand_count = count;
	thunk->id = request->id;
	thunk->label = request->thunk.label;
	draft->thunk = thunk;

	fw_frame_init(&draft->frame, fw, NULL);
	status = prepare(fw, draft, request);
	fw_frame_release(&draft->frame);
	if (status) {
		fw_say(reply->message, "%s", draft->frame.message);
		goto out;
	}
	__builtin_memcpy(data, draft->shapes, shapes_size);
	*object = thunk;
	thunk = NULL;
out:
	thunk_free(thunk);
	port_free(draft);
	return status;
}

void fw_thunk_destroy(void *object)
{
	struct fw_thunk *thunk = object;

	if (thunk->kernel.instantiate && thunk->kernel.destroy) {
		port_set_running(thunk->kernel.name, 0, 0);
		thunk->kernel.destroy(thunk->state);
		port_set_running(NULL, 0, 0);
	}
	thunk_free(thunk);
}
