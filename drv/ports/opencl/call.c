/* SPDX-License-Identifier: MIT */
/* Calling a user's kernel. */
#include "ports/opencl/module.h"

#include <math.h>

/* The card is little-endian, so a narrower integer is the start of this one. */
union value {
	int64_t integer;
	float f32;
	double f64;
};

struct operands {
	struct port_stream *stream;
	char *message;
	uint32_t count;
	struct range ranges[ACCEL_MAX_OPERANDS];
	cl_mem stand_ins[ACCEL_MAX_OPERANDS];
};

static struct target *target_of(const accel_call *call)
{
	return (struct target *)(call->target - offsetof(struct target, name));
}

static bool fits(int64_t value, accel_dtype dtype)
{
	uint32_t bits = 8 * accel_dtype_size(dtype);

	if (dtype >= ACCEL_U8)
		return value >= 0 && (bits == 64 || !(value >> bits));
	return value >> (bits - 1) == 0 || value >> (bits - 1) == -1;
}

static accel_status read_size(const accel_call *call, const struct parameter *p, int64_t *size)
{
	const accel_tensor *operand = operand_of(call, p->operand);

	if (p->role == DIMENSION && p->axis >= operand->rank)
		return refuse(call, "parameter '%s' names a dimension that %s lacks", p->name,
			      accel_call_shape_text(call, operand));
	*size = p->role == COUNT ? (int64_t)operand->count : operand->dims[p->axis];
	if (*size < 0)
		*size = 0;
	return ACCEL_OK;
}

static accel_status read_value(const accel_call *call, const struct parameter *p,
			       union value *value)
{
	bool is_float = p->dtype == ACCEL_F32 || p->dtype == ACCEL_F64;
	int64_t integer = 0;
	double real = 0;
	accel_status status;

	if (p->role != ATTRIBUTE)
		status = read_size(call, p, &integer);
	else if (!accel_call_attr(call, call->attrs, p->name))
		status = refuse(call, "it needs the attribute '%s', of type %s", p->name,
				accel_dtype_name(p->dtype));
	else if (is_float)
		status = accel_call_attr_float(call, p->name, &real);
	else
		status = accel_call_attr_int(call, p->name, &integer);
	if (status)
		return status;

	if (!is_float && !fits(integer, p->dtype))
		return refuse(call, "'%s' is %lld, which does not fit its type, %s", p->name,
			      (long long)integer, accel_dtype_name(p->dtype));
	if (p->dtype == ACCEL_F32 && isfinite(real) && !isfinite((float)real))
		return refuse(call, "'%s' is %g, which does not fit its type, f32", p->name, real);
	if (p->role != ATTRIBUTE)
		real = (double)integer;
	if (p->dtype == ACCEL_F32)
		value->f32 = (float)real;
	else if (p->dtype == ACCEL_F64)
		value->f64 = real;
	else
		value->integer = integer;
	return ACCEL_OK;
}

accel_status target_instantiate(const accel_call *call, void **state)
{
	const struct target *target = target_of(call);
	accel_status status = ACCEL_OK;
	union value value;
	struct grid grid;

	if (target->refusal[0])
		return refuse(call, "%s", target->refusal);
	for (uint32_t i = 0; !status && i < target->parameter_count; i++) {
		if (target->parameters[i].role > RESULT)
			status = read_value(call, &target->parameters[i], &value);
	}
	return status ?: grid_plan(call, target, &grid);
}

/* An operand with the same bytes as this one, that comes before it; or else itself. */
static uint32_t first_alike(const struct operands *o, uint32_t index)
{
	const struct range *range = &o->ranges[index];
	uint32_t i = range->leader;

	while (o->ranges[i].data != range->data || o->ranges[i].size != range->size)
		i++;
	return i;
}

/* A kernel's pointer is the start of a buffer object, so any other operand is copied to one. */
static accel_status copy_in(struct operands *o, uint32_t index)
{
	const struct range *range = &o->ranges[index];
	uint32_t alike = first_alike(o, index);
	cl_mem *stand_in = &o->stand_ins[index];

	if (alike != index) {
		*stand_in = o->stand_ins[alike];
		return card_check(clRetainMemObject(*stand_in), "keep a buffer", o->message);
	}
	return temporary_create(range->size, stand_in, o->message)
		       ?: stream_copy_place(o->stream, (struct place){ *stand_in }, range->place,
					    range->size, o->message);
}

static accel_status set_parameter(const accel_call *call, const struct operands *o, cl_uint index)
{
	const struct target *target = target_of(call);
	const struct parameter *p = &target->parameters[index];
	cl_kernel handle = target->kernel.handle;
	accel_status status;
	union value value;
	cl_int error;

	if (p->role <= RESULT) {
		cl_mem memory = o->stand_ins[p->operand] ?: o->ranges[p->operand].place.memory;

		error = clSetKernelArg(handle, index, sizeof(cl_mem), memory ? &memory : NULL);
	} else {
		status = read_value(call, p, &value);
		if (status)
			return status;
		error = clSetKernelArg(handle, index, accel_dtype_size(p->dtype), &value);
	}
	return card_check(error, "set its arguments", o->message);
}

static accel_status launch(const accel_call *call, struct operands *o, const struct grid *grid)
{
	struct target *target = target_of(call);
	struct port_stream *stream = o->stream;
	accel_status status = ACCEL_OK;

	pthread_mutex_lock(&target->kernel.lock);
	for (uint32_t i = 0; !status && i < target->parameter_count; i++)
		status = set_parameter(call, o, i);
	if (!status) {
		cl_int error = clEnqueueNDRangeKernel(
			stream->queue, target->kernel.handle, grid->rank, NULL, grid->items,
			grid->has_group ? grid->group : NULL, 0, NULL, &stream->event);

		status = stream_add(stream, error, "launch it", o->message);
	}
	pthread_mutex_unlock(&target->kernel.lock);
	return status;
}

accel_status target_execute(const accel_call *call)
{
	struct operands o;
	struct grid grid;
	accel_status status = grid_plan(call, target_of(call), &grid);

	if (status || !grid.items[0])
		return status;
	o.stream = fw_call_stream(call);
	o.message = fw_call_message(call);
	o.count = call->arg_count + call->result_count;
	/* A kernel may read a result, or leave some of it as it was. */
	for (uint32_t i = 0; i < o.count; i++) {
		o.ranges[i] =
			range_of(operand_of(call, i), i < call->arg_count ? READS : READS | WRITES);
		o.stand_ins[i] = NULL;
	}
	status = views_bind(o.stream, o.ranges, o.count, o.message);
	for (uint32_t i = 0; !status && i < o.count; i++) {
		if (o.ranges[i].place.offset)
			status = copy_in(&o, i);
	}
	if (!status)
		status = launch(call, &o, &grid);
	for (uint32_t i = 0; i < o.count; i++) {
		if (!o.stand_ins[i])
			continue;
		if (!status && i >= call->arg_count)
			status = stream_copy_place(o.stream, o.ranges[i].place,
						   (struct place){ o.stand_ins[i] },
						   o.ranges[i].size, o.message);
		clReleaseMemObject(o.stand_ins[i]);
	}
	return status ?: views_publish(o.stream, o.ranges, o.count, o.message);
}
