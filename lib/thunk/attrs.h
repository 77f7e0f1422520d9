/* SPDX-License-Identifier: MIT */
#ifndef THUNK_ATTRS_H
#define THUNK_ATTRS_H

#include <accel/attrs.h>

/* Bytes in the blob of <accel/wire_attrs.h>, a multiple of 8. NULL is an empty dictionary. */
size_t attrs_encoded_size(const accel_attrs *attrs);

/* Fills all of blob, which is aligned to 8. */
accel_status attrs_encode(const accel_attrs *attrs, void *blob);

#endif
