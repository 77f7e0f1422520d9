/* SPDX-License-Identifier: MIT */
/*
 * transpose, broadcast and relayout. Each shape rule checks the attributes against both operands,
 * and runs again whenever a submit gives dimensions, so the kernels can trust them.
 */
#include "../common/reorder.h"

#include "../common/layout.h"
#include "../common/scan.h"
#include "builtin.h"

#define refuse(call, ...) \
	(accel_call_fail(call, ACCEL_INVALID_ARGUMENT, __VA_ARGS__), ACCEL_INVALID_ARGUMENT)

struct list {
	uint32_t count;
	int64_t values[ACCEL_MAX_RANK];
};

static accel_status read_dimensions(const accel_call *call, struct list *list)
{
	const accel_attr *attr = accel_call_attr(call, call->attrs, "dimensions");

	/* A scalar's list is empty, and may be left out. */
	list->count = 0;
	if (!attr)
		return ACCEL_OK;
	if (attr->kind != ACCEL_ATTR_ARRAY ||
	    (attr->dtype != ACCEL_S64 && attr->dtype != ACCEL_S32))
		return refuse(call,
			      "dimensions must be an array of i64 or i32, as in array<i64: 1, 0>");
	if (attr->count > ACCEL_MAX_RANK)
		return refuse(call, "the limit is %d dimensions", ACCEL_MAX_RANK);
	list->count = (uint32_t)attr->count;
	for (uint32_t i = 0; i < list->count; i++)
		list->values[i] = attr->dtype == ACCEL_S64 ? ((const int64_t *)attr->data)[i]
							   : ((const int32_t *)attr->data)[i];
	return ACCEL_OK;
}

/* Reads a different dimension below `rank` for each dimension of the argument. */
static accel_status read_mapping(const accel_call *call, uint32_t rank, struct list *list)
{
	accel_status status = read_dimensions(call, list);
	uint64_t seen = 0;

	if (status)
		return status;
	if (list->count != call->args[0].rank)
		return refuse(call, "dimensions has %u entries, but the argument is %s",
			      list->count, accel_call_shape_text(call, &call->args[0]));
	for (uint32_t i = 0; i < list->count; i++) {
		int64_t value = list->values[i];

		if (value < 0 || value >= rank)
			return refuse(
				call,
				"entry %u of dimensions is out of range for a result of rank %u", i,
				rank);
		if (seen >> value & 1)
			return refuse(call, "dimensions lists %u twice", (uint32_t)value);
		seen |= UINT64_C(1) << value;
	}
	return ACCEL_OK;
}

static accel_tensor as_tensor(const accel_shape *shape)
{
	return (accel_tensor){ .dims = shape->dims, .dtype = shape->dtype, .rank = shape->rank };
}

static accel_status run(const accel_call *call, const struct reorder *r)
{
	if (tensors_overlap(&call->results[0], &call->args[0]))
		return refuse(call, "the result overlaps the argument; they must be apart");
	return r->packed.size ? run_reorder(call, r) : ACCEL_OK;
}

/* Fills the result from the argument, which moves by these strides along the result's axes. */
static accel_status gather(const accel_call *call, const int64_t *strides)
{
	const accel_tensor *result = &call->results[0];
	uint32_t width = accel_dtype_size(result->dtype);
	struct reorder r;

	r.flags = 0;
	indexing_packed(&r.packed, width, result->rank, result->dims, NULL);
	indexing_strided(&r.other, width, result->rank, result->dims, strides);
	return run(call, &r);
}

/* In row-major order, and 0 for a dimension of 1, which a broadcast may stretch. */
static int64_t stride_of(const accel_tensor *tensor, int64_t dimension)
{
	uint64_t stride = tensor->dims[dimension] != 1;

	while (++dimension < tensor->rank)
		stride *= (uint64_t)tensor->dims[dimension];
	return (int64_t)stride;
}

accel_status transpose_shapes(const accel_call *call, accel_shape *results)
{
	const accel_tensor *arg = &call->args[0];
	accel_shape want = { arg->dtype, arg->rank };
	accel_tensor tensor = as_tensor(&want);
	struct list order;
	accel_status status = read_mapping(call, arg->rank, &order);

	if (status)
		return status;
	for (uint32_t i = 0; i < order.count; i++)
		want.dims[i] = arg->dims[order.values[i]];
	set_result_shape(call, &results[0], &tensor);
	return ACCEL_OK;
}

accel_status builtin_transpose(const accel_call *call)
{
	int64_t strides[ACCEL_MAX_RANK];
	struct list order;
	accel_status status = read_dimensions(call, &order);

	for (uint32_t i = 0; i < order.count; i++)
		strides[i] = stride_of(&call->args[0], order.values[i]);
	return status ?: gather(call, strides);
}

accel_status broadcast_shapes(const accel_call *call, accel_shape *results)
{
	const accel_tensor *arg = &call->args[0];
	accel_tensor result = as_tensor(&results[0]);
	struct list places;
	accel_status status = read_mapping(call, result.rank, &places);

	if (status)
		return status;
	for (uint32_t i = 0; i < places.count; i++) {
		if (arg->dims[i] != 1 &&
		    !dims_may_match(arg->dims[i], result.dims[places.values[i]]))
			return refuse(call,
				      "dimension %u of %s is neither 1 nor dimension %u of %s", i,
				      accel_call_shape_text(call, arg), (uint32_t)places.values[i],
				      accel_call_shape_text(call, &result));
	}
	results[0].dtype = arg->dtype;
	return ACCEL_OK;
}

accel_status builtin_broadcast(const accel_call *call)
{
	int64_t strides[ACCEL_MAX_RANK] = { 0 };
	struct list places;
	accel_status status = read_dimensions(call, &places);

	for (uint32_t i = 0; i < places.count; i++)
		strides[places.values[i]] = stride_of(&call->args[0], i);
	return status ?: gather(call, strides);
}

static accel_status read_layout(const accel_call *call, const char *name, uint32_t rank,
				accel_layout *layout)
{
	const accel_attr *attr = accel_call_attr(call, call->attrs, name);

	*layout = (accel_layout){ 0 };
	if (!attr)
		return ACCEL_OK;
	if (attr->kind != ACCEL_ATTR_STRING)
		return refuse(call, "%s must be a string, as in \"{1,0:T(8,128)}\"", name);

	const char *at = attr->data;
	const char *fault = layout_read(&at, call->args[0].dtype, rank, layout);

	scan_space(&at);
	if (!fault && at != (const char *)attr->data + attr->count)
		fault = "there is text after the layout";
	return fault ? refuse(call, "%s, for %u dimensions: %s", name, rank, fault) : ACCEL_OK;
}

static accel_status plan_relayout(const accel_call *call, struct reorder *r)
{
	struct list dims;
	accel_layout from;
	accel_layout to;
	accel_status status = read_dimensions(call, &dims)
				      ?: read_layout(call, "from", dims.count, &from)
				      ?: read_layout(call, "to", dims.count, &to);

	if (status)
		return status;
	for (uint32_t i = 0; i < dims.count; i++) {
		if (dims.values[i] < 0)
			return refuse(call, "entry %u of dimensions is negative", i);
	}
	if (!reorder_layouts(r, accel_dtype_size(call->args[0].dtype), dims.count, dims.values, &to,
			     &from))
		return refuse(call, "too large: a padded size in bytes does not fit in 63 bits");
	return ACCEL_OK;
}

/* Only the size matters. One that depends on an ACCEL_DIM() is checked at the submit. */
static bool may_have_size(const accel_tensor *tensor, uint64_t want)
{
	uint64_t size;

	for (uint32_t i = 0; i < tensor->rank; i++) {
		if (tensor->dims[i] < 0)
			return true;
	}
	return accel_array_size(tensor->dtype, tensor->rank, tensor->dims, &size) && size == want;
}

accel_status relayout_shapes(const accel_call *call, accel_shape *results)
{
	const accel_tensor *arg = &call->args[0];
	accel_tensor result = as_tensor(&results[0]);
	uint32_t width = accel_dtype_size(arg->dtype) ?: 1;
	struct reorder r;
	accel_status status = plan_relayout(call, &r);

	if (status)
		return status;

	uint64_t from_size = r.flags & REORDER_UNPACK ? r.packed.size : r.other.size;
	uint64_t to_size = r.flags & REORDER_UNPACK ? r.other.size : r.packed.size;

	if (!may_have_size(arg, from_size))
		return refuse(
			call, "the argument is %s, but dimensions and from give %llu elements",
			accel_call_shape_text(call, arg), (unsigned long long)(from_size / width));
	if (result.dtype != arg->dtype || !may_have_size(&result, to_size))
		results[0] = (accel_shape){ arg->dtype, 1, { (int64_t)(to_size / width) } };
	return ACCEL_OK;
}

accel_status builtin_relayout(const accel_call *call)
{
	struct reorder r;

	return plan_relayout(call, &r) ?: run(call, &r);
}
