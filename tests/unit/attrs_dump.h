/* SPDX-License-Identifier: MIT */
#ifndef UNIT_ATTRS_DUMP_H
#define UNIT_ATTRS_DUMP_H

#include "harness/test.h"

#include <string.h>

/*
 * Encodes attrs, checks every rule of <accel/wire_attrs.h>, and returns the blob as text that
 * lasts until the next call: {a=s32:-1,b=f32[3f800000],c="x\0A",d={}}. Floats are shown as bits.
 */
const char *attrs_dump(const accel_attrs *attrs);

#define CHECK_DUMP(attrs, want)                             \
	do {                                                \
		const char *got = attrs_dump(attrs);        \
		if (strcmp(got, want) != 0)                 \
			FAIL("got %s, want %s", got, want); \
	} while (0)

#endif
