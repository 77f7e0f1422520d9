/* SPDX-License-Identifier: MIT */
#include "thunk/attrs_dict.h"

#include "transport/error.h"

#include <stdlib.h>
#include <string.h>

accel_status attrs_charge(size_t *used, uint64_t count, size_t each, size_t extra)
{
	size_t size;

	if (__builtin_mul_overflow(count, each, &size) || size > ACCEL_MAX_ATTRS_SIZE ||
	    *used + attrs_padded(size + extra) > ACCEL_MAX_ATTRS_SIZE)
		return fail(ACCEL_RESOURCE_EXHAUSTED,
			    "attributes are limited to %u MiB in all; pass large data in a buffer",
			    ACCEL_MAX_ATTRS_SIZE >> 20);
	*used += attrs_padded(size + extra);
	return ACCEL_OK;
}

size_t attr_data_size(const struct attr *attr)
{
	if (attr->kind == ACCEL_ATTR_STRING)
		return attr->count + 1;
	return attr->count * accel_dtype_size(attr->dtype);
}

accel_status attr_create(size_t name_length, size_t *used, struct attr **attr)
{
	accel_status status =
		attrs_charge(used, name_length, 1, 1 + sizeof(struct accel_wire_attr));

	*attr = NULL;
	if (status)
		return status;
	*attr = calloc(1, sizeof(**attr) + name_length + 1);
	return *attr ? ACCEL_OK : fail_no_memory();
}

accel_status attr_allocate(struct attr *attr, unsigned kind, accel_dtype dtype, uint64_t count,
			   size_t *used)
{
	bool string = kind == ACCEL_ATTR_STRING;
	accel_status status =
		attrs_charge(used, count, string ? 1 : accel_dtype_size(dtype), string);

	if (status)
		return status;
	attr->kind = (uint16_t)kind;
	attr->dtype = (uint16_t)dtype;
	attr->count = (size_t)count;
	if (kind == ACCEL_ATTR_DICT)
		return accel_attrs_create(&attr->dict);
	attr->data = calloc(attr_data_size(attr) ?: 1, 1);
	return attr->data ? ACCEL_OK : fail_no_memory();
}

void attr_destroy(struct attr *attr)
{
	if (!attr)
		return;
	attr_destroy(attr->left);
	attr_destroy(attr->right);
	accel_attrs_destroy(attr->dict);
	free(attr->data);
	free(attr);
}

accel_status accel_attrs_create(accel_attrs **attrs)
{
	if (!attrs)
		return fail(ACCEL_INVALID_ARGUMENT, "accel_attrs_create: attrs is NULL");
	*attrs = calloc(1, sizeof(**attrs));
	if (!*attrs)
		return fail_no_memory();
	(*attrs)->depth = 1;
	return ACCEL_OK;
}

void accel_attrs_destroy(accel_attrs *attrs)
{
	if (attrs)
		attr_destroy(attrs->root);
	free(attrs);
}

bool attrs_contains(const accel_attrs *attrs, const char *name)
{
	for (const struct attr *node = attrs->root; node;) {
		int order = strcmp(name, node->name);

		if (!order)
			return true;
		node = order < 0 ? node->left : node->right;
	}
	return false;
}

/* A left child may not share its parent's level. */
static struct attr *skew(struct attr *node)
{
	struct attr *left = node->left;

	if (!left || left->level != node->level)
		return node;
	node->left = left->right;
	left->right = node;
	return left;
}

/* A right child may, but not a right grandchild. */
static struct attr *split(struct attr *node)
{
	struct attr *right = node->right;

	if (!right || !right->right || right->right->level != node->level)
		return node;
	node->right = right->left;
	right->left = node;
	right->level++;
	return right;
}

static struct attr *insert(struct attr *node, struct attr *attr)
{
	if (!node)
		return attr;
	if (strcmp(attr->name, node->name) < 0)
		node->left = insert(node->left, attr);
	else
		node->right = insert(node->right, attr);
	return split(skew(node));
}

void attrs_insert(accel_attrs *attrs, struct attr *attr)
{
	attrs->count++;
	attrs->size += sizeof(struct accel_wire_attr) + attrs_padded(strlen(attr->name) + 1) +
		       attrs_padded(attr_data_size(attr));
	if (attr->dict) {
		attrs->size += attr->dict->size;
		if (attrs->depth <= attr->dict->depth)
			attrs->depth = attr->dict->depth + 1;
	}
	attrs->root = insert(attrs->root, attr);
}
