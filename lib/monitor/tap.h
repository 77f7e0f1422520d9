/* SPDX-License-Identifier: MIT */
/* The profiler that runs while any visitor traces, and fills the page's stream for them all. */
#ifndef MONITOR_TAP_H
#define MONITOR_TAP_H

#include "monitor/page.h"

/* The monitor thread's. Set page, and expiry to NEVER. */
struct tap {
	struct page *page;
	uint64_t expiry;
	accel_profiler *profiler;
	uint64_t dropped; /* by earlier profilers */
	uint64_t head;	  /* the collector's, while there is a profiler */
};

/* Starts it or extends its lease, and returns when all that has ended is in the stream. */
void tap_renew(struct tap *tap);

/* Leaves the stream for visitors to finish. */
void tap_stop(struct tap *tap);

/* Nobody is reading: stops it, and gives the stream's memory back. */
void tap_expire(struct tap *tap);

#endif
