/* SPDX-License-Identifier: MIT */
/*
 * A pass is a function here and a row in pass.c. It rewrites a copy of the module, which is thrown
 * away if it fails, and it keeps each computation in an order that is a valid schedule.
 */
#ifndef PROGRAM_PASS_H
#define PROGRAM_PASS_H

#include "core/array.h"
#include "program/hlo_edit.h"

#define PASS_HOST_COMPUTE_TO_ASYNC "host-compute-to-async"
#define PASS_ELIDE_MOVE_TO_HOST "host-offloading-prepare-elide-move-to-host"
#define PASS_CONVERT_TO_CUSTOM_CALL "host-offloading-prepare-convert-to-custom-call"

struct pass {
	accel_hlo *hlo;
	const char *const *threads;
	size_t thread_count;
	bool changed;
	struct hlo_names names; /* of the computations, once one has needed a new name */
	ARRAY_OF(struct hlo_computation *) added; /* they join the module after the pass */
};

/* Whether the caller's filter lets the pass rewrite it. */
bool pass_covers(const struct pass *pass, const struct hlo_computation *computation);

/* These are false if memory runs out. */
bool pass_add(struct pass *pass, struct hlo_computation *computation);
bool pass_rename(struct pass *pass, struct hlo_computation *computation, const char *stem);

/* Takes the NULLs out of a computation's instrs, and numbers the rest. */
void pass_compact(struct hlo_computation *computation);

/* pass_prepare.c */

/* Whether it is an async start on the host thread that wraps a call. */
bool pass_is_host_call(const struct hlo_instr *instr);

accel_status pass_elide_move_to_host(struct pass *pass);
accel_status pass_convert_to_custom_call(struct pass *pass);

/* pass_async.c */

accel_status pass_host_compute_to_async(struct pass *pass);

/* pass_outline.c */

/* Whether JAX's compute_on has marked it for the host. */
bool pass_is_marked(const struct hlo_instr *instr);

/* Turns marked instructions other than calls into marked calls of computations that it adds. */
bool pass_outline(struct pass *pass, struct hlo_computation *computation);

#endif
