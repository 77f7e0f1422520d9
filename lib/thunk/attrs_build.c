/* SPDX-License-Identifier: MIT */
/* The typed builder, for callers who have no text. */
#include "thunk/attrs_dict.h"
#include "thunk/excerpt.h"
#include "transport/error.h"

#include <string.h>

static accel_status copy_tree(accel_attrs *to, const struct attr *from, size_t *used);

/* Of value, only the kind, dtype, count, data and dict are read. */
static accel_status copy_entry(accel_attrs *to, const char *name, const struct attr *value,
			       size_t *used)
{
	size_t length = strlen(name);
	struct attr *attr;
	accel_status status = attr_create(length, used, &attr);

	if (status)
		return status;
	memcpy(attr->name, name, length + 1);
	status = attr_allocate(attr, value->kind, value->dtype, value->count, used);
	if (!status && value->dict)
		status = copy_tree(attr->dict, value->dict->root, used);
	if (status) {
		attr_destroy(attr);
		return status;
	}
	if (value->count)
		memcpy(attr->data, value->data,
		       value->count * (accel_dtype_size(value->dtype) ?: 1));
	attrs_insert(to, attr);
	return ACCEL_OK;
}

static accel_status copy_tree(accel_attrs *to, const struct attr *from, size_t *used)
{
	accel_status status = ACCEL_OK;

	for (; from && !status; from = from->right)
		status = copy_tree(to, from->left, used) ?: copy_entry(to, from->name, from, used);
	return status;
}

static accel_status check_dtype(unsigned kind, accel_dtype dtype)
{
	bool scalar = kind == ACCEL_ATTR_SCALAR;

	if (!accel_dtype_name(dtype))
		return fail(ACCEL_INVALID_ARGUMENT, "no element type has the number %u", dtype);
	if ((dtype >= ACCEL_S8 && dtype <= ACCEL_U64) || dtype == ACCEL_F32 || dtype == ACCEL_F64 ||
	    (dtype == ACCEL_PRED && scalar))
		return ACCEL_OK;
	return fail(ACCEL_INVALID_ARGUMENT, "%s cannot be %s; use %san integer type, f32 or f64",
		    scalar ? "a scalar" : "an array", accel_dtype_name(dtype),
		    scalar ? "pred, " : "");
}

static accel_status check_dict(const accel_attrs *dict, size_t used)
{
	if (!dict)
		return fail(ACCEL_INVALID_ARGUMENT, "the dictionary is NULL");
	if (dict->depth >= ACCEL_MAX_ATTR_DEPTH)
		return fail(ACCEL_RESOURCE_EXHAUSTED, "dictionaries may nest only %d deep",
			    ACCEL_MAX_ATTR_DEPTH);
	return attrs_charge(&used, dict->size, 1, 0);
}

static accel_status try_add(accel_attrs *attrs, const char *name, accel_dtype dtype,
			    struct attr *value)
{
	size_t used = attrs_encoded_size(attrs);
	accel_status status = ACCEL_OK;

	if (!attrs)
		return fail(ACCEL_INVALID_ARGUMENT, "attrs is NULL");
	if (value->count && !value->data)
		return fail(ACCEL_INVALID_ARGUMENT, "the value is NULL");
	if (value->kind == ACCEL_ATTR_DICT)
		status = check_dict(value->dict, used);
	else if (value->kind != ACCEL_ATTR_STRING)
		status = check_dtype(value->kind, dtype);
	if (status)
		return status;
	if (attrs_contains(attrs, name))
		return fail(ACCEL_ALREADY_EXISTS, "the name is taken");
	value->dtype = (uint16_t)dtype;
	return copy_entry(attrs, name, value, &used);
}

static accel_status add(accel_attrs *attrs, const char *name, unsigned kind, accel_dtype dtype,
			const void *data, size_t count)
{
	struct attr value = { .kind = (uint16_t)kind, .count = count };

	if (!name || !*name)
		return fail(ACCEL_INVALID_ARGUMENT, "an attribute's name is %s",
			    name ? "empty" : "NULL");
	if (kind == ACCEL_ATTR_DICT)
		value.dict = (accel_attrs *)data;
	else
		value.data = (void *)data;

	accel_status status = try_add(attrs, name, dtype, &value);

	if (status)
		error_set("attribute \"%s\": %s", EXCERPT(name, strlen(name)), error_message());
	return status;
}

accel_status accel_attrs_add_scalar(accel_attrs *attrs, const char *name, accel_dtype dtype,
				    const void *value)
{
	/* Kernels read a pred as a bool, which must be 0 or 1. */
	uint8_t truth;

	if (dtype == ACCEL_PRED && value) {
		truth = *(const uint8_t *)value != 0;
		value = &truth;
	}
	return add(attrs, name, ACCEL_ATTR_SCALAR, dtype, value, 1);
}

accel_status accel_attrs_add_array(accel_attrs *attrs, const char *name, accel_dtype dtype,
				   const void *values, size_t count)
{
	return add(attrs, name, ACCEL_ATTR_ARRAY, dtype, values, count);
}

accel_status accel_attrs_add_string(accel_attrs *attrs, const char *name, const char *bytes,
				    size_t size)
{
	return add(attrs, name, ACCEL_ATTR_STRING, 0, bytes, size);
}

accel_status accel_attrs_add_dict(accel_attrs *attrs, const char *name, const accel_attrs *dict)
{
	return add(attrs, name, ACCEL_ATTR_DICT, 0, dict, 0);
}
