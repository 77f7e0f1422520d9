/* SPDX-License-Identifier: MIT */
/* Turns the attribute blob of <accel/wire_attrs.h> into the tree that kernels read. */
#include "firmware/firmware.h"
#include "firmware/text.h"

#include <accel/wire_attrs.h>

struct decoder {
	const char *blob;
	uint32_t size;
	uint32_t total; /* entries */
	uint32_t next;	/* the first entry that no dictionary has claimed */
	accel_attr *attrs;
};

/* How many entries the table has, or 0 if its dictionaries run past the blob or nest too deep. */
static uint32_t count_entries(const struct accel_wire_attr *table, uint32_t room)
{
	uint32_t total = 1;
	uint32_t level_end = 1;
	uint32_t depth = 1;

	if (!room || table[0].kind != ACCEL_ATTR_DICT)
		return 0;
	for (uint32_t i = 0; i < total; i++) {
		if (i == level_end) {
			level_end = total;
			depth++;
		}
		if (table[i].kind != ACCEL_ATTR_DICT)
			continue;
		if (depth > ACCEL_MAX_ATTR_DEPTH || table[i].count > room - total)
			return 0;
		total += table[i].count;
	}
	return total;
}

static bool is_terminated(const struct decoder *d, uint32_t offset)
{
	while (offset < d->size && d->blob[offset])
		offset++;
	return offset < d->size;
}

static bool decode_entry(struct decoder *d, const struct accel_wire_attr *wire, accel_attr *attr)
{
	uint32_t width = accel_dtype_size(wire->dtype);

	if (!is_terminated(d, wire->name))
		return false;
	attr->name = d->blob + wire->name;
	attr->kind = wire->kind;
	attr->dtype = wire->dtype;
	attr->count = wire->count;

	if (wire->kind == ACCEL_ATTR_DICT) {
		attr->data = &d->attrs[d->next];
		d->next += wire->count;
		return true;
	}
	if (wire->data > d->size || wire->data % 8)
		return false;
	attr->data = d->blob + wire->data;

	switch (wire->kind) {
	case ACCEL_ATTR_STRING:
		return wire->count < d->size - wire->data && !d->blob[wire->data + wire->count];
	case ACCEL_ATTR_SCALAR:
		return wire->count == 1 && width && width <= d->size - wire->data;
	case ACCEL_ATTR_ARRAY:
		return width && wire->count <= (d->size - wire->data) / width;
	default:
		return false;
	}
}

static bool is_sorted(const accel_attr *dict)
{
	const accel_attr *entries = dict->data;

	for (size_t i = 1; i < dict->count; i++) {
		if (text_compare(entries[i - 1].name, entries[i].name) >= 0)
			return false;
	}
	return true;
}

accel_status fw_attrs_decode(const void *blob, uint32_t size, accel_attr **attrs, char *message)
{
	const struct accel_wire_attr *table = blob;
	struct decoder d = { blob, size, count_entries(table, size / sizeof(*table)), 1 };
	bool valid = d.total;

	d.attrs = port_alloc(d.total * sizeof(*d.attrs));
	if (!d.attrs)
		return fw_no_memory(message);
	for (uint32_t i = 0; valid && i < d.total; i++)
		valid = decode_entry(&d, &table[i], &d.attrs[i]);
	for (uint32_t i = 0; valid && i < d.total; i++)
		valid = d.attrs[i].kind != ACCEL_ATTR_DICT || is_sorted(&d.attrs[i]);
	if (!valid) {
		port_free(d.attrs);
		return fw_fail(message, ACCEL_INVALID_ARGUMENT, "the attribute blob is malformed");
	}
	*attrs = d.attrs;
	return ACCEL_OK;
}

const accel_attr *fw_attrs_find(const accel_attr *dict, const char *name)
{
	size_t low = 0;
	size_t high = dict && dict->kind == ACCEL_ATTR_DICT ? dict->count : 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const accel_attr *entry = (const accel_attr *)dict->data + middle;
		int order = text_compare(name, entry->name);

		if (!order)
			return entry;
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	return NULL;
}
