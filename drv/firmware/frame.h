/* SPDX-License-Identifier: MIT */
/*
 * A frame: where one call at a time is set up and run. Thunks hold nothing that changes from run
 * to run, so one thunk can be in many frames at once, and a frame is reused without allocating.
 */
#ifndef FIRMWARE_FRAME_H
#define FIRMWARE_FRAME_H

#include "firmware/firmware.h"
#include "firmware/text.h"

/* Not statuses of the API: work has started, and will end soon, or not so soon. */
#define FW_PENDING (-1)
#define FW_PENDING_LONG (-2)

/* Memory that grows to the largest size asked of it. */
struct fw_block {
	void *memory;
	size_t size;
};

struct fw_frame {
	accel_call call; /* first, so that a service finds the frame */
	struct fw *fw;
	struct fw_queue *queue; /* NULL while a thunk is being created */

	uint32_t queue_id;
	uint32_t thunk_id;

	bool deferred;
	bool finished;	     /* publishes status */
	accel_status status; /* given to accel_call_finish() */

	uint64_t began; /* the graph node that it is running, if that is traced; else 0 */

	struct port_copies *copies; /* while a call runs between guards */

	struct fw_block scratch;
	struct fw_block shapes; /* the real dimensions of a call with ACCEL_DIM()s */
	uint32_t next_text;
	char texts[4][FW_SHAPE_TEXT_SIZE];
	char message[ACCEL_MESSAGE_SIZE];
	accel_tensor operands[ACCEL_MAX_OPERANDS];
};

extern const accel_services fw_services;

void fw_frame_init(struct fw_frame *frame, struct fw *fw, struct fw_queue *queue);
void fw_frame_release(struct fw_frame *frame);

/* Enters a thunk with the frame's own operands, which get their real shapes but no data. */
accel_status fw_frame_shape(struct fw_frame *frame, const struct fw_thunk *thunk,
			    const uint64_t *words, uint32_t word_count);

/* Runs the thunk that was entered. FW_PENDING for a deferred call; a failure leaves message. */
accel_status fw_frame_execute(struct fw_frame *frame, const struct fw_thunk *thunk);

/* Both, for the words of an ACCEL_OP_CALL. */
accel_status fw_frame_run(struct fw_frame *frame, const struct fw_thunk *thunk,
			  const uint64_t *words, uint32_t word_count);

/* After FW_PENDING: the call's status, or FW_PENDING again. Its end pokes the queue. */
accel_status fw_frame_resume(struct fw_frame *frame);

/* Runs the kernel's result_shapes hook, if it has one, on shapes[call.result_count]. */
accel_status fw_frame_apply_rule(struct fw_frame *frame, const accel_kernel *kernel,
				 accel_shape *shapes);

/* Fails unless the call's results have these shapes. */
accel_status fw_frame_check_results(struct fw_frame *frame, const accel_shape *shapes);

/* Makes what a hook returned fit for the host: a code that XLA has, and a message with a name. */
accel_status fw_frame_blame(struct fw_frame *frame, accel_status status);

void *fw_block_grow(struct fw_block *block, size_t size);

static inline void fw_frame_set_running(const struct fw_frame *frame)
{
	port_set_running(frame->call.target, frame->queue_id, frame->thunk_id);
}

/* Points the call at a thunk's name, attributes and state, and at these operands. */
static inline void fw_frame_enter(struct fw_frame *frame, const struct fw_thunk *thunk,
				  const accel_tensor *operands)
{
	accel_call *call = &frame->call;

	call->target = thunk->kernel.name;
	call->args = operands;
	call->results = operands + thunk->arg_count;
	call->arg_count = thunk->arg_count;
	call->result_count = thunk->operand_count - thunk->arg_count;
	call->attrs = thunk->attrs;
	call->state = thunk->state;
	frame->thunk_id = thunk->id;
	frame->message[0] = '\0';
}

/* What fw_frame_execute() does once the kernel has returned this. */
static inline accel_status fw_frame_leave(struct fw_frame *frame, accel_status status)
{
	port_set_running(NULL, 0, 0);
	if (frame->deferred)
		return fw_frame_resume(frame);
	return status ? fw_frame_blame(frame, status) : ACCEL_OK;
}

static inline uint64_t fw_tensor_size(const accel_tensor *tensor)
{
	return (uint64_t)tensor->count * accel_dtype_size(tensor->dtype);
}

/* Fails unless a size_t can hold an operand's size, as on a 32-bit device it may not. */
static inline accel_status fw_check_size(uint32_t operand, uint64_t size, char *message)
{
	if (size == (size_t)size)
		return ACCEL_OK;
	return fw_fail(message, ACCEL_OUT_OF_RANGE,
		       "operand %u has %llu bytes, more than the device can address", operand,
		       (unsigned long long)size);
}

static inline bool fw_tensor_aligned(const accel_tensor *tensor, uint64_t offset)
{
	return !(offset & ((accel_dtype_size(tensor->dtype) ?: 1) - 1));
}

#endif
