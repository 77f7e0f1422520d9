/* SPDX-License-Identifier: MIT */
/* The function table of <accel/kernel.h>. */
#include "firmware/queue.h"

static struct fw_frame *frame_of(const accel_call *call)
{
	return (struct fw_frame *)call;
}

char *fw_call_message(const accel_call *call)
{
	return frame_of(call)->message;
}

static void fail(const accel_call *call, const char *format, va_list args)
{
	port_format(frame_of(call)->message, ACCEL_MESSAGE_SIZE, format, args);
}

static void log_line(const accel_call *call, const char *format, va_list args)
{
	char line[ACCEL_MESSAGE_SIZE];

	port_format(line, sizeof(line), format, args);
	/* Habit ends a format with a newline, and the log ends each line itself. */
	for (char *at = line; *at; at++) {
		if (*at == '\n' && !at[1])
			*at = '\0';
	}
	fw_log(frame_of(call)->fw, "%s: %s", call->target, line);
	port_log(call->target, line);
}

static accel_status wrong_type(const accel_call *call, const accel_attr *attr, const char *wanted)
{
	static const char *const kinds[] = {
		[ACCEL_ATTR_ARRAY] = "an array",
		[ACCEL_ATTR_DICT] = "a dictionary",
		[ACCEL_ATTR_STRING] = "a string",
	};

	return fw_fail(frame_of(call)->message, ACCEL_INVALID_ARGUMENT,
		       "attribute '%s' is %s, but must be %s", attr->name,
		       kinds[attr->kind] ?: accel_dtype_name(attr->dtype), wanted);
}

static accel_status attr_int(const accel_call *call, const char *name, int64_t *value)
{
	const accel_attr *attr = fw_attrs_find(call->attrs, name);

	if (!attr)
		return ACCEL_OK;
	switch (attr->kind == ACCEL_ATTR_SCALAR ? attr->dtype : 0) {
	case ACCEL_S8:
		*value = (int64_t) * (const int8_t *)attr->data;
		return ACCEL_OK;
	case ACCEL_S16:
		*value = *(const int16_t *)attr->data;
		return ACCEL_OK;
	case ACCEL_S32:
		*value = *(const int32_t *)attr->data;
		return ACCEL_OK;
	case ACCEL_PRED:
	case ACCEL_U8:
		*value = *(const uint8_t *)attr->data;
		return ACCEL_OK;
	case ACCEL_U16:
		*value = *(const uint16_t *)attr->data;
		return ACCEL_OK;
	case ACCEL_U32:
		*value = *(const uint32_t *)attr->data;
		return ACCEL_OK;
	case ACCEL_S64:
	case ACCEL_U64:
		if (attr->dtype == ACCEL_U64 && *(const uint64_t *)attr->data > INT64_MAX)
			return wrong_type(call, attr, "below 2^63");
		*value = *(const int64_t *)attr->data;
		return ACCEL_OK;
	default:
		return wrong_type(call, attr, "an integer");
	}
}

static accel_status attr_float(const accel_call *call, const char *name, double *value)
{
	const accel_attr *attr = fw_attrs_find(call->attrs, name);

	if (!attr)
		return ACCEL_OK;
	switch (attr->kind == ACCEL_ATTR_SCALAR ? attr->dtype : 0) {
	case ACCEL_F32:
		*value = *(const float *)attr->data;
		return ACCEL_OK;
	case ACCEL_F64:
		*value = *(const double *)attr->data;
		return ACCEL_OK;
	default:
		return wrong_type(call, attr, "f32 or f64, written like 2.0");
	}
}

static const char *shape_text(const accel_call *call, const accel_tensor *tensor)
{
	struct fw_frame *frame = frame_of(call);

	return text_of_shape(frame->texts[frame->next_text++ % 4], FW_SHAPE_TEXT_SIZE,
			     tensor->dtype, tensor->rank, tensor->dims);
}

static void *scratch(const accel_call *call, size_t size)
{
	return fw_block_grow(&frame_of(call)->scratch, size);
}

struct range_job {
	const struct fw_frame *frame;
	accel_range_fn *fn;
	void *context;
};

/* So that a crash on a helper thread names the kernel too. */
static void run_range(void *context, size_t begin, size_t end)
{
	const struct range_job *job = context;

	fw_frame_set_running(job->frame);
	job->fn(job->context, begin, end);
}

static void parallel_for(const accel_call *call, size_t count, size_t grain, accel_range_fn *fn,
			 void *context)
{
	struct range_job job = { frame_of(call), fn, context };

	grain = grain ?: 1;
	if (count > grain && call->threads > 1)
		port_parallel_for(frame_of(call)->fw->port, count, grain, run_range, &job);
	else if (count)
		fn(context, 0, count);
}

static void defer(const accel_call *call)
{
	frame_of(call)->deferred = true;
}

static void finish(const accel_call *call, accel_status status)
{
	struct fw_frame *frame = frame_of(call);
	struct fw_queue *queue = frame->queue;

	/* Once it is published the frame may be reused, and only the lock keeps the queue there. */
	port_lock(&queue->lock);
	frame->status = status;
	accel_publish(&frame->finished, true);
	fw_queue_poke(queue);
	port_unlock(&queue->lock);
}

static bool cancelled(const accel_call *call)
{
	const struct fw_queue *queue = frame_of(call)->queue;

	return queue && fw_queue_cancelled(queue);
}

const accel_services fw_services = {
	.size = sizeof(accel_services),
	.fail = fail,
	.log = log_line,
	.attr = fw_attrs_find,
	.attr_int = attr_int,
	.attr_float = attr_float,
	.shape_text = shape_text,
	.scratch = scratch,
	.parallel_for = parallel_for,
	.defer = defer,
	.finish = finish,
	.cancelled = cancelled,
};
