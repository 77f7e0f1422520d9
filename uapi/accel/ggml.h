/* SPDX-License-Identifier: MIT */
/*
 * A ggml graph, as libggml-accel.so describes it to the kernel "ggml_graph".
 *
 * The kernel's operands are all u8. The first is the description: a header, and then its tensors.
 * The others are the buffers that the tensors lie in. The attributes "cpu" and, optionally, "blas"
 * are the paths of the ggml libraries that are to do the work.
 */
#ifndef ACCEL_GGML_H
#define ACCEL_GGML_H

#include <accel/types.h>

/* Types, operations and their parameters are numbered as in this ggml, and in no other. */
#define ACCEL_GGML_VERSION "0.12.0"
#define ACCEL_GGML_KERNEL "ggml_graph"

struct accel_ggml_header {
	uint64_t serial; /* not 0. While it stays the same, so do the tensors */
	uint32_t tensor_count;
	uint32_t threads;
};
ACCEL_ASSERT_SIZE(struct accel_ggml_header, 16);

/* Nodes come in the order of execution. A tensor with no operation is only read. */
struct accel_ggml_tensor {
	int64_t counts[4];
	uint64_t strides[4];
	uint64_t offset;
	uint64_t view_offset;
	uint32_t operand; /* arguments count first. 0 for a tensor with no data */
	uint32_t type;
	uint32_t op;
	uint32_t flags;
	int32_t parameters[16];
	/* These are earlier tensors, counted from 1; 0 is none. A cast is its own source. */
	uint32_t sources[10];
	uint32_t viewed;
	uint32_t reserved;
};
ACCEL_ASSERT_SIZE(struct accel_ggml_tensor, 208);

#endif
