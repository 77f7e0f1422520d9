/* SPDX-License-Identifier: MIT */
/* A thunk's attributes in the FFI's form. Names and values stay where the firmware has them. */
#include "ffi.h"

#include <stdlib.h>
#include <string.h>

struct entry {
	XLA_FFI_ByteSpan name;
	union {
		XLA_FFI_Scalar scalar;
		XLA_FFI_Array array;
		XLA_FFI_ByteSpan string;
		XLA_FFI_Attrs dict;
	} value;
};

static bool convert_entry(const accel_attr *attr, struct entry *entry)
{
	XLA_FFI_DataType dtype = (XLA_FFI_DataType)attr->dtype;

	entry->name = (XLA_FFI_ByteSpan){ attr->name, strlen(attr->name) };
	switch (attr->kind) {
	case ACCEL_ATTR_SCALAR:
		entry->value.scalar = (XLA_FFI_Scalar){ dtype, (void *)attr->data };
		return true;
	case ACCEL_ATTR_ARRAY:
		entry->value.array = (XLA_FFI_Array){ dtype, attr->count, (void *)attr->data };
		return true;
	case ACCEL_ATTR_STRING:
		entry->value.string = (XLA_FFI_ByteSpan){ attr->data, attr->count };
		return true;
	default:
		return attrs_convert(attr, &entry->value.dict);
	}
}

/* One block holds a dictionary's value pointers, name pointers, entries and types. */
bool attrs_convert(const accel_attr *dict, XLA_FFI_Attrs *attrs)
{
	const accel_attr *from = dict->data;
	size_t count = dict->count;
	struct entry *entries;

	*attrs = (XLA_FFI_Attrs){ XLA_FFI_Attrs_STRUCT_SIZE };
	if (!count)
		return true;
	attrs->attrs = calloc(count, 2 * sizeof(void *) + sizeof(*entries) + sizeof(*attrs->types));
	if (!attrs->attrs)
		return false;
	attrs->names = (XLA_FFI_ByteSpan **)(attrs->attrs + count);
	entries = (struct entry *)(attrs->names + count);
	attrs->types = (XLA_FFI_AttrType *)(entries + count);

	for (size_t i = 0; i < count; i++) {
		attrs->types[i] = (XLA_FFI_AttrType)from[i].kind;
		attrs->names[i] = &entries[i].name;
		attrs->attrs[i] = &entries[i].value;
		attrs->size++;
		if (!convert_entry(&from[i], &entries[i]))
			return false;
	}
	return true;
}

void attrs_free(XLA_FFI_Attrs *attrs)
{
	for (int64_t i = 0; i < attrs->size; i++) {
		if (attrs->types[i] == XLA_FFI_AttrType_DICTIONARY)
			attrs_free(attrs->attrs[i]);
	}
	free(attrs->attrs);
}
