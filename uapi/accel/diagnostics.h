/* SPDX-License-Identifier: MIT */
/* The part of the device's page that is for finding faults, and for causing them. */
#ifndef ACCEL_DIAGNOSTICS_H
#define ACCEL_DIAGNOSTICS_H

#include <accel/ring.h>

/* The host sets it. The device counts `left` down, with compare-and-swap as both write that. */
struct accel_injection {
	uint64_t left; /* commands until it fires, that one included; 0 for never */
	uint64_t period;
	uint64_t fired;
};

#define ACCEL_INJECT_KINDS 7u

#define ACCEL_TEXT_LINES 64u

struct accel_text_line {
	uint64_t count; /* its index plus 1, written last; 0 while the rest changes */
	uint64_t time_ns;
	char text[240];
};
ACCEL_ASSERT_SIZE(struct accel_text_line, 256);

#define ACCEL_MAX_FRAMES 32u

/* Addresses are those of the file's own symbols, wherever it was loaded. */
struct accel_stack_frame {
	uint64_t address;     /* within the instruction that faulted, or that made the call */
	uint64_t function;    /* where that function starts, or 0 */
	uint64_t file_system; /* these two identify the file; for a module, the handle it came as */
	uint64_t inode;
	char path[480]; /* "" if the address is in no file */
};
ACCEL_ASSERT_SIZE(struct accel_stack_frame, 512);

struct accel_diagnostics {
	/* Read at each command. While it is 0 the device looks at no injection. */
	uint32_t injecting;
	uint8_t reserved0[124];
	struct accel_injection injections[10]; /* by ACCEL_INJECT_*, with room for more */
	uint8_t reserved1[16];

	/* The device's log. Line n lives at n % ACCEL_TEXT_LINES, so the oldest gives way. */
	uint64_t line_count;
	uint8_t reserved2[120];
	struct accel_text_line lines[ACCEL_TEXT_LINES];

	/*
	 * What a device can add to its crash record. The host empties both once it has read them.
	 */
	char crash_note[120]; /* what lies at the faulting address, or "" */
	uint64_t frame_count;
	struct accel_stack_frame frames[ACCEL_MAX_FRAMES]; /* the innermost first */
};
ACCEL_ASSERT_SIZE(struct accel_diagnostics, 640 + 256 * ACCEL_TEXT_LINES + 512 * ACCEL_MAX_FRAMES);

#endif
