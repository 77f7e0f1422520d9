/* SPDX-License-Identifier: MIT */
/*
 * A frame: where one call at a time is set up and run. Thunks hold nothing that changes from run
 * to run, so one thunk can be in many frames at once, and a frame is reused without allocating.
 */
#ifndef FIRMWARE_FRAME_H
#define FIRMWARE_FRAME_H

#include "firmware/firmware.h"
#include "firmware/text.h"

/* What fw_frame_run() returns for a deferred call. It is no status of the API. */
#define FW_PENDING (-1)

/* Memory that grows to the largest size asked of it. */
struct fw_block {
	void *memory;
	size_t size;
};

struct fw_frame {
	accel_call call; /* first, so that a service finds the frame */
	struct fw *fw;
	struct fw_queue *queue; /* NULL while a thunk is being created */

	bool deferred;
	uint32_t handoff;    /* who comes second, the queue or accel_call_finish() */
	accel_status status; /* given to accel_call_finish() */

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

/* Points the call at a thunk's name, attributes and state, and at these operands. */
void fw_frame_enter(struct fw_frame *frame, const struct fw_thunk *thunk,
		    const accel_tensor *operands);

/* Binds the words of an ACCEL_OP_CALL and executes. A failure leaves frame->message. */
accel_status fw_frame_run(struct fw_frame *frame, const struct fw_thunk *thunk,
			  const uint64_t *words, uint32_t word_count);

/* After FW_PENDING: the call's status, or FW_PENDING again and a promise to wake the queue. */
accel_status fw_frame_resume(struct fw_frame *frame);

/* The kernel's side of that. */
void fw_frame_finish(struct fw_frame *frame, accel_status status);

/* Runs the kernel's result_shapes hook, if it has one, on shapes[call.result_count]. */
accel_status fw_frame_apply_rule(struct fw_frame *frame, const accel_kernel *kernel,
				 accel_shape *shapes);

/* Fails unless the call's results have these shapes. */
accel_status fw_frame_check_results(struct fw_frame *frame, const accel_shape *shapes);

/* Makes what a hook returned fit for the host: a code that XLA has, and a message with a name. */
accel_status fw_frame_blame(struct fw_frame *frame, accel_status status);

void *fw_block_grow(struct fw_block *block, size_t size);

struct port_queue *fw_queue_port(const struct fw_queue *queue);
bool fw_queue_cancelled(const struct fw_queue *queue);

#endif
