/* SPDX-License-Identifier: MIT */
/* Element-by-element arithmetic in any real type, with XLA's answer in each edge case. */
#ifndef KERNELS_ARITHMETIC_H
#define KERNELS_ARITHMETIC_H

#include "convert.h"
#include "simd.h"

/* out may be exactly a or b. */
void arithmetic(enum simd_op op, accel_dtype dtype, void *out, const void *a, const void *b,
		size_t count);

#endif
