/* SPDX-License-Identifier: MIT */
/* The work size of a call of a user's kernel. */
#include "ports/opencl/module.h"

#include <string.h>

static accel_status read_sizes(const accel_call *call, const char *name, size_t sizes[3],
			       cl_uint *rank)
{
	const accel_attr *attr = accel_call_attr(call, call->attrs, name);

	if (!attr)
		return ACCEL_OK;
	if ((attr->dtype != ACCEL_S64 && attr->dtype != ACCEL_S32) || !attr->count ||
	    attr->count > 3 || (attr->kind != ACCEL_ATTR_ARRAY && attr->kind != ACCEL_ATTR_SCALAR))
		return refuse(call, "%s must be one to three integers, as in array<i64: 64, 4>",
			      name);
	for (size_t i = 0; i < attr->count; i++) {
		int64_t size = attr->dtype == ACCEL_S64 ? ((const int64_t *)attr->data)[i]
							: ((const int32_t *)attr->data)[i];

		if (size < 1 || size > UINT32_MAX)
			return refuse(call, "each entry of %s must be from 1 to %u", name,
				      UINT32_MAX);
		sizes[i] = (size_t)size;
	}
	if (attr->count > *rank)
		*rank = (cl_uint)attr->count;
	return ACCEL_OK;
}

static accel_status choose_group(const accel_call *call, const struct target *target,
				 struct grid *grid)
{
	const size_t *required = target->group;
	size_t *group = grid->group;
	accel_status status = read_sizes(call, "local_size", group, &grid->rank);

	grid->has_group = accel_call_attr(call, call->attrs, "local_size");
	if (status)
		return status;
	if (required[0] && grid->has_group && memcmp(group, required, sizeof(grid->group)) != 0)
		return refuse(call,
			      "local_size differs from its reqd_work_group_size(%zu, %zu, %zu)",
			      required[0], required[1], required[2]);
	if (required[0]) {
		memcpy(group, required, sizeof(grid->group));
		grid->has_group = true;
		grid->rank = 3;
	}
	for (size_t i = 0, room = target->kernel.max_group; i < 3; room /= group[i++]) {
		if (group[i] > room || group[i] > card.max_items[i])
			return refuse(
				call,
				"a work group of %zu x %zu x %zu is too large: the limits are "
				"%zu x %zu x %zu, and %zu in all",
				group[0], group[1], group[2], card.max_items[0], card.max_items[1],
				card.max_items[2], target->kernel.max_group);
	}
	return ACCEL_OK;
}

/* How many of an operand's elements its pointer takes at a time. */
static size_t lanes_of(const accel_call *call, const struct target *target, uint32_t operand)
{
	accel_dtype dtype = operand_of(call, operand)->dtype;
	const struct parameter *p = target->parameters;

	while (p->role > RESULT || p->operand != operand)
		p++;
	return dtype == ACCEL_C64 || dtype == ACCEL_C128 ? 1 : p->lanes;
}

/* A kernel that is told no size can only take each operand to have a value for each work item. */
static accel_status count_items(const accel_call *call, const struct target *target, size_t *items)
{
	uint32_t operand_count = call->arg_count + call->result_count;
	uint32_t first = call->result_count ? call->arg_count : 0;
	const accel_tensor *lead = operand_of(call, first);
	size_t lanes;

	if (!operand_count)
		return ACCEL_OK;
	lanes = lanes_of(call, target, first);
	*items = (lead->count + lanes - 1) / lanes;
	for (uint32_t i = 0; !target->knows_sizes && i < operand_count; i++) {
		const accel_tensor *other = operand_of(call, i);

		lanes = lanes_of(call, target, i);
		if (other->count % lanes)
			return refuse(call, "%s is not a whole number of its vectors of %zu",
				      accel_call_shape_text(call, other), lanes);
		if (other->count / lanes != *items && other->count != lanes)
			return refuse(call,
				      "the sizes of %s and %s differ: it needs global_size, or a "
				      "parameter such as NAME_count",
				      accel_call_shape_text(call, other),
				      accel_call_shape_text(call, lead));
	}
	return ACCEL_OK;
}

accel_status grid_plan(const accel_call *call, const struct target *target, struct grid *grid)
{
	accel_status status;

	*grid = (struct grid){ 1, { 1, 1, 1 }, { 1, 1, 1 } };
	status = read_sizes(call, "global_size", grid->items, &grid->rank)
			 ?: choose_group(call, target, grid);
	if (status || call_is_symbolic(call))
		return status;
	if (!accel_call_attr(call, call->attrs, "global_size"))
		status = count_items(call, target, &grid->items[0]);
	for (size_t i = 0; !status && i < 3; i++) {
		if (grid->items[i] % grid->group[i] && !target->knows_sizes)
			return refuse(
				call,
				"%zu work items are not a multiple of its group of %zu, and it "
				"has no parameter such as NAME_count to tell it where to stop",
				grid->items[i], grid->group[i]);
		grid->items[i] = round_up(grid->items[i], grid->group[i]);
	}
	return status;
}
