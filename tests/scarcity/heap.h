/* SPDX-License-Identifier: MIT */
/* A malloc() that can fail on cue. It is linked into the test, and preloaded into its devices. */
#ifndef SCARCITY_HEAP_H
#define SCARCITY_HEAP_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Names a file with a struct cue, which a process that starts with it then follows. */
#define CUE_VARIABLE "TEST_HEAP_CUE"

struct cue {
	atomic_bool armed; /* nothing is counted without */
	atomic_uint seen;
	atomic_uint fail_at; /* from 1; 0 for none */
};

static inline bool cue_strikes(struct cue *cue)
{
	return cue && cue->armed && ++cue->seen == cue->fail_at;
}

void heap_follow(struct cue *cue);

/* Blocks that are allocated while this is on are watched until they are freed. */
void heap_watch(bool on);

/* The code that allocated a watched block, or NULL if all have been freed. */
void *heap_find_leak(void);
void heap_forget(void);

#endif
