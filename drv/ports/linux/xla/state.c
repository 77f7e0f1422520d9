/* SPDX-License-Identifier: MIT */
/*
 * A thunk's state. These two calls have changed their arguments. After ctx come:
 *
 *   FFI    State_Set                    State_Get
 *   0.1    type_id, state, deleter      type_id, state
 *   0.2    type_id, state               type_id, state
 *   0.3    stage, type_id, state        stage, type_id, state
 */
#include "ffi.h"

#include <string.h>

#define STAGE_LIMIT 8

struct head {
	size_t struct_size;
	void *extension_start;
	XLA_FFI_ExecutionContext *ctx;
};

struct slot {
	XLA_FFI_TypeId *type_id;
	void *state;
};

/* A request in any of the layouts. */
struct request {
	struct context *context;
	unsigned stage;
	struct slot *slot;
	void (*deleter)(void *);
};

/*
 * The size cannot tell the first State_Set from the last, and code in C often claims 0.1 whatever
 * its headers are. The field after ctx can: a stage is a small number, and an address is not.
 */
static struct request read_request(void *args, bool is_set)
{
	struct head *head = args;
	void **rest = (void **)(head + 1);
	struct request request = { context_of(head->ctx), XLA_FFI_ExecutionStage_INSTANTIATE,
				   (struct slot *)rest };
	unsigned stage;

	if (head->struct_size <= sizeof(*head) + sizeof(struct slot))
		return request;
	memcpy(&stage, rest, sizeof(stage));
	if (is_set && stage >= STAGE_LIMIT) {
		memcpy(&request.deleter, request.slot + 1, sizeof(request.deleter));
	} else {
		request.stage = stage;
		request.slot = (struct slot *)(rest + 1);
	}
	return request;
}

static XLA_FFI_Error *wrong_stage(void)
{
	return error_new(ACCEL_UNIMPLEMENTED, "on a CPU only the instantiate stage has a state");
}

XLA_FFI_Error *state_set(XLA_FFI_State_Set_Args *args)
{
	struct request request = read_request(args, true);
	struct thunk *thunk = request.context->thunk;
	XLA_FFI_TypeId *type = request.slot->type_id;

	if (request.stage != XLA_FFI_ExecutionStage_INSTANTIATE ||
	    request.context->stage != XLA_FFI_ExecutionStage_INSTANTIATE)
		return wrong_stage();
	if (thunk->state)
		return error_new(ACCEL_FAILED_PRECONDITION, "the state is already set");
	if (!request.slot->state)
		return error_new(ACCEL_INVALID_ARGUMENT, "the state is NULL");
	thunk->deleter = request.deleter ?: type_deleter(thunk->scope, type->type_id);
	if (!thunk->deleter)
		return error_new(ACCEL_INVALID_ARGUMENT,
				 "its state has no deleter: name the type with type_id= and "
				 "type_info=");
	/* A state that brings its deleter needs only an id, which it can have now. */
	type_add(type, NULL);
	thunk->state_type = type->type_id;
	thunk->state = request.slot->state;
	return NULL;
}

XLA_FFI_Error *state_get(XLA_FFI_State_Get_Args *args)
{
	struct request request = read_request(args, false);
	const struct thunk *thunk = request.context->thunk;

	if (request.stage != XLA_FFI_ExecutionStage_INSTANTIATE)
		return wrong_stage();
	if (!thunk->state)
		return error_new(ACCEL_NOT_FOUND, "the state is not set%s",
				 thunk->instantiate ? ""
						    : ": name the handler that sets it, as in "
						      "'TARGET,instantiate=HANDLER'");
	if (request.slot->type_id->type_id != thunk->state_type)
		return error_new(ACCEL_INVALID_ARGUMENT, "the state has another type");
	request.slot->state = thunk->state;
	return NULL;
}
