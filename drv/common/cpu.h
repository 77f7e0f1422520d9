/* SPDX-License-Identifier: MIT */
/* How long a thread of either side spins, and how it keeps out of the other's way. */
#ifndef COMMON_CPU_H
#define COMMON_CPU_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#define POLLS_PER_CLOCK_READ 32
#define MIN_SPIN_NS 2000u

/* How long to spin next: longer if that would have avoided the sleep that just ended, else less. */
static inline uint32_t next_spin_ns(uint32_t spin_ns, uint32_t limit, uint64_t waited)
{
	if (waited < 2 * (uint64_t)limit)
		return limit;
	return spin_ns / 2 >= MIN_SPIN_NS ? spin_ns / 2 : spin_ns;
}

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
