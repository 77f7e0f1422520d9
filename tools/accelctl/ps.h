/* SPDX-License-Identifier: MIT */
/* What ps, top and metrics share. The text is printed from the JSON, so the two cannot differ. */
#ifndef ACCELCTL_PS_H
#define ACCELCTL_PS_H

#include "options.h"
#include "print.h"

/* Of --pid, or of all. What the library could not read is reported on standard error. */
int ps_take(const struct options *options, accel_stats **stats);

/* The rates are since `before`, an earlier result, which may be NULL. NULL if memory runs out. */
json_t *ps_describe(const accel_stats *stats, const json_t *before);

/* `in_full` adds every queue and every error. */
void ps_print(FILE *stream, const json_t *report, bool in_full);

#endif
