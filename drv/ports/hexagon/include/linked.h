/* SPDX-License-Identifier: MIT */
/*
 * How a module gets into the firmware. The compiler is given this before the module's source, with
 * LINKED_NAME as a string and accel_module_table defined as a name that no other source has.
 */
#ifndef HEXAGON_LINKED_H
#define HEXAGON_LINKED_H

#include <accel/kernel.h>

struct linked_module {
	const char *name;
	const accel_module_info *table; /* NULL for a source with no ACCEL_MODULE() */
};

#ifdef LINKED_NAME
extern const accel_module_info accel_module_table __attribute__((weak));

static const struct linked_module accel_linked_module
	__attribute__((used, retain, section("linked_modules"))) = { LINKED_NAME,
								     &accel_module_table };
#endif

#endif
