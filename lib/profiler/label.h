/* SPDX-License-Identifier: MIT */
/*
 * Numbers for the names of kernels, so that a record need not hold a name, and can outlast its
 * thunk. They last as long as the process. Neither call takes a lock.
 */
#ifndef PROFILER_LABEL_H
#define PROFILER_LABEL_H

#include <stdint.h>

/* 0 if there are too many, or there is no memory. */
uint32_t label_of(const char *name);

/* NULL for 0, and for a number that was never given. */
const char *label_text(uint32_t label);

#endif
