/* SPDX-License-Identifier: MIT */
/* How a thread of either side keeps out of the other's way. */
#ifndef COMMON_CPU_H
#define COMMON_CPU_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

/* If this thread is on that CPU, moves it to another. False if it may use no other. */
static inline bool leave_cpu(uint32_t cpu)
{
	cpu_set_t allowed;
	cpu_set_t others;

	if ((uint32_t)sched_getcpu() != cpu)
		return true;
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return false;
	others = allowed;
	CPU_CLR(cpu, &others);
	if (!CPU_COUNT(&others) || sched_setaffinity(0, sizeof(others), &others))
		return false;
	sched_setaffinity(0, sizeof(allowed), &allowed);
	return true;
}

#endif
