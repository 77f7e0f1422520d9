/* SPDX-License-Identifier: MIT */
/*
 * Attributes as they travel to the device: one blob with no addresses in it.
 *
 * It starts with a table of entries, breadth first. Entry 0 is the outermost dictionary and has
 * the name "". Each dictionary's entries are consecutive, sorted by name, and follow those of
 * the dictionaries before it. Names and values come after the table.
 */
#ifndef ACCEL_WIRE_ATTRS_H
#define ACCEL_WIRE_ATTRS_H

#include <accel/types.h>

#define ACCEL_MAX_ATTRS_SIZE (256u << 20)

/* A legacy call has one attribute: its opaque bytes, as a string of this name. */
#define ACCEL_OPAQUE_ATTR "opaque"

struct accel_wire_attr {
	uint16_t kind;	/* ACCEL_ATTR_* */
	uint16_t dtype; /* of a scalar or an array, else 0 */
	uint32_t name;	/* offset of a NUL-terminated name */
	uint32_t data;	/* offset, a multiple of 8; a string is followed by a NUL */
	uint32_t count; /* as in accel_attr */
};
ACCEL_ASSERT_SIZE(struct accel_wire_attr, 16);

#endif
