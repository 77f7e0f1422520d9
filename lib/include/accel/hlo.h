/* SPDX-License-Identifier: MIT */
/* Programs in XLA's HLO text, and the passes that rewrite them. See accel_hlo_parse(3). */
#ifndef ACCEL_HLO_H
#define ACCEL_HLO_H

#include <accel/base.h>

/* The most bytes of text, read or printed. */
#define ACCEL_MAX_HLO_SIZE (UINT64_C(1) << 30)

typedef struct accel_hlo accel_hlo;

/*
 * The text is UTF-8, UTF-16 or UTF-32. It needs no NUL, and is not kept. The message for a fault
 * at a place in it starts with "LINE:COLUMN: ".
 */
ACCEL_API accel_status accel_hlo_parse(const void *text, size_t size, accel_hlo **hlo);
ACCEL_API void accel_hlo_destroy(accel_hlo *hlo);

ACCEL_API accel_status accel_hlo_print(const accel_hlo *hlo, char **text, size_t *size);

/* The passes, in the order in which they are meant to run. NULL after the last. */
ACCEL_API const char *accel_hlo_pass_name(size_t index);

/*
 * Rewrites the computations of the named execution threads, or all of them if thread_count is 0.
 * A failure leaves the program as it was. changed may be NULL. No other call may be using hlo.
 */
ACCEL_API accel_status accel_hlo_run_pass(accel_hlo *hlo, const char *name,
					  const char *const *threads, size_t thread_count,
					  bool *changed);

#endif
