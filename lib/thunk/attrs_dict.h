/* SPDX-License-Identifier: MIT */
/*
 * A dictionary in host memory: an AA tree, so that no choice of names makes it slow and the
 * encoder finds it sorted.
 */
#ifndef THUNK_ATTRS_DICT_H
#define THUNK_ATTRS_DICT_H

#include "thunk/attrs.h"

#include <accel/wire_attrs.h>

struct attr {
	struct attr *left;
	struct attr *right;
	unsigned level;
	uint16_t kind;
	uint16_t dtype;
	size_t count; /* values or bytes; 0 for a dictionary */
	void *data;
	accel_attrs *dict;
	char name[];
};

struct accel_attrs {
	struct attr *root;
	size_t count;
	size_t size;	/* of its entries in the blob, those of inner dictionaries included */
	unsigned depth; /* 1 if it holds no dictionary */
};

/* Names and values each start at a multiple of 8. */
static inline size_t attrs_padded(size_t size)
{
	return (size + 7) & ~(size_t)7;
}

/* Adds count * each + extra bytes, padded, to the size of a blob, unless that passes the limit. */
accel_status attrs_charge(size_t *used, uint64_t count, size_t each, size_t extra);

/* Bytes at attr->data, a string's NUL included. */
size_t attr_data_size(const struct attr *attr);

/*
 * An entry is made in steps: create it and fill in its name, allocate its value and fill that in,
 * then insert or destroy it. *used is the size of the blob so far. The first two steps add to it,
 * and refuse before they allocate if it would pass the limit.
 */
accel_status attr_create(size_t name_length, size_t *used, struct attr **attr);
accel_status attr_allocate(struct attr *attr, unsigned kind, accel_dtype dtype, uint64_t count,
			   size_t *used);
void attr_destroy(struct attr *attr);

bool attrs_contains(const accel_attrs *attrs, const char *name);

/* Takes over attr, whose name must be new. */
void attrs_insert(accel_attrs *attrs, struct attr *attr);

#endif
