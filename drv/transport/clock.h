/* SPDX-License-Identifier: MIT */
/* A deadline is a time on CLOCK_MONOTONIC, in nanoseconds. */
#ifndef TRANSPORT_CLOCK_H
#define TRANSPORT_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NEVER UINT64_MAX
#define NS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static inline uint64_t realtime_ns(void)
{
	return clock_ns(CLOCK_REALTIME);
}

static inline uint64_t deadline_after(uint64_t start, uint64_t timeout)
{
	return timeout < NEVER - start ? start + timeout : NEVER;
}

static inline uint64_t earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

/* The timeout argument of ppoll(). */
static inline struct timespec *time_left(uint64_t deadline, struct timespec *left)
{
	uint64_t ns;

	if (deadline == NEVER)
		return NULL;
	ns = deadline - earlier(deadline, now_ns());
	*left = (struct timespec){ (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };
	return left;
}

#endif
