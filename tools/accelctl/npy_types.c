/* SPDX-License-Identifier: MIT */
/* NumPy's type strings, and the header that names one. */
#include "npy.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define HOST_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>')
#define OTHER_ORDER (HOST_ORDER == '<' ? '>' : '<')

/* The magic, two bytes of version and two of length. */
#define PREFIX_SIZE (NPY_MAGIC_SIZE + 4)
#define DATA_ALIGNMENT 64

/* NumPy leaves room for the first dimension to grow to this many digits. */
#define GROWTH_DIGITS 21

static const struct {
	const char *code;
	const char *name;
} types[ACCEL_DTYPE_LIMIT] = {
	[ACCEL_PRED] = { "b1", "bool" },     [ACCEL_S8] = { "i1", "int8" },
	[ACCEL_S16] = { "i2", "int16" },     [ACCEL_S32] = { "i4", "int32" },
	[ACCEL_S64] = { "i8", "int64" },     [ACCEL_U8] = { "u1", "uint8" },
	[ACCEL_U16] = { "u2", "uint16" },    [ACCEL_U32] = { "u4", "uint32" },
	[ACCEL_U64] = { "u8", "uint64" },    [ACCEL_F16] = { "f2", "float16" },
	[ACCEL_F32] = { "f4", "float32" },   [ACCEL_F64] = { "f8", "float64" },
	[ACCEL_C64] = { "c8", "complex64" }, [ACCEL_C128] = { "c16", "complex128" },
};

/* By the start of the code. */
static const struct {
	const char *code;
	const char *contents;
} refusals[] = {
	{ "O", "pickled Python objects, not numbers" },
	{ "S", "strings, not numbers" },
	{ "U", "strings, not numbers" },
	{ "M8", "datetimes; save them with .astype('int64')" },
	{ "m8", "timedeltas; save them with .astype('int64')" },
	{ "V",
	  "opaque bytes, as NumPy saves bfloat16 and float8; save them with .astype('float32'), "
	  "or for a program's bf16 with .view('uint16')" },
	{ "f12", "long doubles; save them with .astype('float64')" },
	{ "f16", "long doubles; save them with .astype('float64')" },
	{ "c24", "complex long doubles; save them with .astype('complex128')" },
	{ "c32", "complex long doubles; save them with .astype('complex128')" },
	{ NULL, NULL },
};

const char *npy_dtype_name(accel_dtype dtype)
{
	return dtype < ACCEL_DTYPE_LIMIT ? types[dtype].name : NULL;
}

bool npy_parse_descr(struct npy_reader *reader, const char *descr)
{
	const char *code = descr + (*descr && strchr("<>|=", *descr));

	for (accel_dtype dtype = 0; dtype < ACCEL_DTYPE_LIMIT; dtype++) {
		if (types[dtype].code && !strcmp(code, types[dtype].code)) {
			reader->shape.dtype = dtype;
			reader->swapped = *descr == OTHER_ORDER && accel_dtype_size(dtype) > 1;
			return true;
		}
	}
	for (size_t i = 0; refusals[i].code; i++) {
		if (!strncmp(code, refusals[i].code, strlen(refusals[i].code)))
			return npy_fail(reader, "its dtype '%s' holds %s", descr,
					refusals[i].contents);
	}
	return npy_fail(reader, "unknown dtype '%s'", descr);
}

size_t npy_format_header(const accel_shape *shape, char header[NPY_HEADER_ROOM])
{
	char *end = header + PREFIX_SIZE;
	size_t growth = 0;
	size_t size;

	if (!npy_dtype_name(shape->dtype))
		return 0;
	end += sprintf(end, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
		       accel_dtype_size(shape->dtype) > 1 ? HOST_ORDER : '|',
		       types[shape->dtype].code);
	for (uint32_t i = 0; i < shape->rank; i++) {
		int length = sprintf(end, "%s%" PRId64, i ? ", " : "", shape->dims[i]);

		growth = i ? growth : (size_t)(GROWTH_DIGITS - length);
		end += length;
	}
	end = stpcpy(end, shape->rank == 1 ? ",), }" : "), }");

	/* NumPy pads with at least one space, so an exact fit takes a whole further block. */
	size = (size_t)(end - header) + growth + 1;
	size += DATA_ALIGNMENT - size % DATA_ALIGNMENT;
	memset(end, ' ', (size_t)(header + size - end));
	header[size - 1] = '\n';

	end = mempcpy(header, NPY_MAGIC "\1\0", NPY_MAGIC_SIZE + 2);
	end[0] = (char)((size - PREFIX_SIZE) & 0xff);
	end[1] = (char)((size - PREFIX_SIZE) >> 8);
	return size;
}
