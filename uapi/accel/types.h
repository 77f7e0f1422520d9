/* SPDX-License-Identifier: MIT */
/* Element types, shapes and limits, as the host, the device and kernels all see them. */
#ifndef ACCEL_TYPES_H
#define ACCEL_TYPES_H

#include <accel/status.h>
#include <stdbool.h>
#include <stddef.h>

/* Numbered as XLA's PrimitiveType. */
typedef uint32_t accel_dtype;

enum {
	ACCEL_PRED = 1,
	ACCEL_S8 = 2,
	ACCEL_S16 = 3,
	ACCEL_S32 = 4,
	ACCEL_S64 = 5,
	ACCEL_U8 = 6,
	ACCEL_U16 = 7,
	ACCEL_U32 = 8,
	ACCEL_U64 = 9,
	ACCEL_F16 = 10,
	ACCEL_F32 = 11,
	ACCEL_F64 = 12,
	ACCEL_C64 = 15,
	ACCEL_BF16 = 16,
	ACCEL_TOKEN = 17, /* holds no data */
	ACCEL_C128 = 18,
};

/* Every dtype of this version is below this number. */
#define ACCEL_DTYPE_LIMIT 19

#define ACCEL_MAX_RANK 32

/* Stands in a thunk's shapes for the kth of the dimensions that each submit supplies. */
#define ACCEL_DIM(k) (-1 - (int64_t)(k))
#define ACCEL_MAX_DIMS 16

/* The most arguments and results, together, of one call. */
#define ACCEL_MAX_OPERANDS 256

/* A dense array in row-major order. */
typedef struct accel_shape {
	accel_dtype dtype;
	uint32_t rank;
	int64_t dims[ACCEL_MAX_RANK];
} accel_shape;
ACCEL_ASSERT_SIZE(accel_shape, 264);

/* XLA's name for the type, or NULL if there is no such type. */
static inline const char *accel_dtype_name(accel_dtype dtype)
{
	static const char *const names[ACCEL_DTYPE_LIMIT] = {
		NULL,  "pred", "s8",  "s16", "s32", "s64", "u8",   "u16",   "u32",  "u64",
		"f16", "f32",  "f64", NULL,  NULL,  "c64", "bf16", "token", "c128",
	};

	return dtype < ACCEL_DTYPE_LIMIT ? names[dtype] : NULL;
}

/* Bytes in one element: 0 for a token, and if there is no such type. */
static inline uint32_t accel_dtype_size(accel_dtype dtype)
{
	static const uint8_t sizes[ACCEL_DTYPE_LIMIT] = {
		0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8, 0, 0, 8, 2, 0, 16,
	};

	return dtype < ACCEL_DTYPE_LIMIT ? sizes[dtype] : 0;
}

/* Bytes in an array. False if a dimension is negative or the size does not fit in 63 bits. */
static inline bool accel_array_size(accel_dtype dtype, uint32_t rank, const int64_t *dims,
				    uint64_t *size)
{
	uint64_t product = accel_dtype_size(dtype);
	bool empty = false;
	bool huge = false;

	for (uint32_t i = 0; i < rank; i++) {
		if (dims[i] < 0)
			return false;
		empty |= dims[i] == 0;
		huge |= __builtin_mul_overflow(product, (uint64_t)dims[i], &product);
	}
	*size = product;
	return empty || (!huge && product <= INT64_MAX);
}

/* What a device can do. */
enum {
	/* The device works on buffers in place, at the host's view of them. */
	ACCEL_CAP_SHARED_MEMORY = 1 << 0,
	/* A module is a shared object built for the host. */
	ACCEL_CAP_NATIVE_MODULES = 1 << 1,
	/* It has memory of its own for the device scope, which the host reaches only by copies. */
	ACCEL_CAP_DISCRETE_MEMORY = 1 << 2,
	/* Modules are linked into its firmware, and loading a file finds the one of that name. */
	ACCEL_CAP_LINKED_MODULES = 1 << 3,
	/* It has fewer addresses than memory, and the operands of one call must fit in those. */
	ACCEL_CAP_ADDRESS_WINDOW = 1 << 4,
	/* A module is a file of OpenCL C. */
	ACCEL_CAP_OPENCL_MODULES = 1 << 5,
};

/* The faults that can be injected: see accel_device_inject(3). */
enum {
	ACCEL_INJECT_FAIL = 1, /* a command fails with ACCEL_INTERNAL instead of running */
	ACCEL_INJECT_CRASH,    /* the device crashes as a command starts */
	ACCEL_INJECT_HANG,     /* a command neither runs nor ends */
	ACCEL_INJECT_FLIP,     /* a command succeeds, with one bit of its result wrong */
	ACCEL_INJECT_DROP,     /* a command runs, but its end is never reported */
	ACCEL_INJECT_ALLOC,    /* making a buffer fails with ACCEL_RESOURCE_EXHAUSTED */
};

/* What a device records for a profiler. */
enum {
	ACCEL_TRACE_KERNEL = 64,
	ACCEL_TRACE_COPY,
	ACCEL_TRACE_FILL,
	ACCEL_TRACE_GRAPH,  /* a whole launch, around its nodes */
	ACCEL_TRACE_PARKED, /* a queue waits for a fence or for the host */
};

/* XLA's custom-call API versions. The first three are the legacy ones, which have no types. */
enum {
	ACCEL_API_ORIGINAL = 1,
	ACCEL_API_STATUS_RETURNING = 2,
	ACCEL_API_STATUS_RETURNING_UNIFIED = 3,
	ACCEL_API_TYPED = 4,
};

/* A thunk's flags. Bit 0 belongs to <accel/control.h>. */
enum {
	/* A legacy function gets even a single result as a tuple. Any other count implies it. */
	ACCEL_THUNK_TUPLE_RESULT = 1 << 1,
};

/* What an attribute holds. Numbered as XLA's XLA_FFI_AttrType. */
enum {
	ACCEL_ATTR_ARRAY = 1,
	ACCEL_ATTR_DICT = 2,
	ACCEL_ATTR_SCALAR = 3,
	ACCEL_ATTR_STRING = 4,
};

/* How deep dictionaries may nest, the outermost included. */
#define ACCEL_MAX_ATTR_DEPTH 32

#endif
