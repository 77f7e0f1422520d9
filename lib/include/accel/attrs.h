/* SPDX-License-Identifier: MIT */
/*
 * A dictionary of attributes for a thunk, from MLIR text or built by hand. Values are copied in.
 * Several threads may read one at once, but only while none changes it.
 */
#ifndef ACCEL_ATTRS_H
#define ACCEL_ATTRS_H

#include <accel/base.h>

ACCEL_API accel_status accel_attrs_create(accel_attrs **attrs);

/* Reads "{eps = 1.0e-5 : f32}". Blank text is an empty dictionary. Errors give the column. */
ACCEL_API accel_status accel_attrs_parse(const char *text, size_t size, accel_attrs **attrs);

ACCEL_API void accel_attrs_destroy(accel_attrs *attrs);

/*
 * Each adds one entry, or fails and changes nothing; ACCEL_ALREADY_EXISTS if the name is taken.
 * dtype is an integer type, ACCEL_F32 or ACCEL_F64; for a scalar, also ACCEL_PRED (a bool).
 */
ACCEL_API accel_status accel_attrs_add_scalar(accel_attrs *attrs, const char *name,
					      accel_dtype dtype, const void *value);
ACCEL_API accel_status accel_attrs_add_array(accel_attrs *attrs, const char *name,
					     accel_dtype dtype, const void *values, size_t count);
ACCEL_API accel_status accel_attrs_add_string(accel_attrs *attrs, const char *name,
					      const char *bytes, size_t size);
ACCEL_API accel_status accel_attrs_add_dict(accel_attrs *attrs, const char *name,
					    const accel_attrs *dict);

#endif
