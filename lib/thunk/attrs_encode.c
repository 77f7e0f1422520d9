/* SPDX-License-Identifier: MIT */
/*
 * The blob's table is breadth first. A depth-first walk meets the entries of each depth in that
 * same order, so it needs no queue: only a cursor for each depth, which a first walk places.
 */
#include "thunk/attrs_dict.h"

#include <string.h>

struct encoder {
	char *blob;
	size_t end;
	size_t next[ACCEL_MAX_ATTR_DEPTH + 1]; /* the next free entry at each depth */
};

size_t attrs_encoded_size(const accel_attrs *attrs)
{
	return sizeof(struct accel_wire_attr) + attrs_padded(1) + (attrs ? attrs->size : 0);
}

static void count_entries(const struct attr *attr, size_t *counts)
{
	for (; attr; attr = attr->right) {
		count_entries(attr->left, counts);
		counts[0]++;
		if (attr->dict)
			count_entries(attr->dict->root, counts + 1);
	}
}

static uint32_t put_bytes(struct encoder *e, const void *bytes, size_t size)
{
	size_t offset = e->end;

	memcpy(e->blob + offset, bytes, size);
	memset(e->blob + offset + size, 0, attrs_padded(size) - size);
	e->end += attrs_padded(size);
	return (uint32_t)offset;
}

static void put_tree(struct encoder *e, const struct attr *attr, unsigned depth);

static void put_dict(struct encoder *e, struct accel_wire_attr *entry, const accel_attrs *dict,
		     unsigned depth)
{
	entry->data = (uint32_t)(e->next[depth] * sizeof(*entry));
	entry->count = (uint32_t)dict->count;
	put_tree(e, dict->root, depth);
}

static void put_tree(struct encoder *e, const struct attr *attr, unsigned depth)
{
	for (; attr; attr = attr->right) {
		put_tree(e, attr->left, depth);

		struct accel_wire_attr *entry =
			(struct accel_wire_attr *)e->blob + e->next[depth]++;

		entry->kind = attr->kind;
		entry->dtype = attr->dtype;
		entry->name = put_bytes(e, attr->name, strlen(attr->name) + 1);
		if (attr->dict) {
			put_dict(e, entry, attr->dict, depth + 1);
		} else {
			entry->data = put_bytes(e, attr->data, attr_data_size(attr));
			entry->count = (uint32_t)attr->count;
		}
	}
}

accel_status attrs_encode(const accel_attrs *attrs, void *blob)
{
	static const accel_attrs empty;
	size_t counts[ACCEL_MAX_ATTR_DEPTH + 1] = { 0 };
	struct encoder e = { .blob = blob };
	struct accel_wire_attr *root = blob;
	size_t entries = 1;

	attrs = attrs ?: &empty;
	count_entries(attrs->root, counts);
	for (unsigned depth = 0; depth <= ACCEL_MAX_ATTR_DEPTH; depth++) {
		e.next[depth] = entries;
		entries += counts[depth];
	}
	e.end = entries * sizeof(*root);
	*root = (struct accel_wire_attr){ .kind = ACCEL_ATTR_DICT, .name = put_bytes(&e, "", 1) };
	put_dict(&e, root, attrs, 0);
	return ACCEL_OK;
}
