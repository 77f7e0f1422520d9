/* SPDX-License-Identifier: MIT */
/* The host's clock, CPUs and nodes, which are this process's own. */
#include "ports/linux/linux.h"

#include <sched.h>
#include <stdio.h>
#include <time.h>

uint64_t port_clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint32_t port_cpu(void)
{
	return (uint32_t)sched_getcpu();
}

int port_node(void)
{
	unsigned node;

	return getcpu(NULL, &node) ? -1 : (int)node;
}

void describe_device(const struct port *port, char *text, size_t size)
{
	snprintf(text, size, "a process on %u of this machine's CPUs", port->cpus);
}
