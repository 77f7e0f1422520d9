/* SPDX-License-Identifier: MIT */
/* The host is the guest, whose clock, CPUs and nodes are not this process's. */
#include "ports/linux/linux.h"

#include "ports/pci/shared.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static const struct guest *guest;

__attribute__((constructor)) static void attach(void)
{
	guest = mmap(NULL, sizeof(*guest), PROT_READ, MAP_SHARED, GUEST_FD, 0);
	if (guest == MAP_FAILED) {
		fputs("This is a context of libaccel's PCI device. accel-pci starts it.\n", stderr);
		_exit(2);
	}
	for (int fd = GUEST_FD; fd < FIRST_RAM_FD + MAX_RAM_FILES; fd++)
		fcntl(fd, F_SETFD, FD_CLOEXEC);
}

uint64_t port_clock_ns(void)
{
	static __thread uint64_t latest;
	struct guest_clock clock;
	unsigned version;
	uint64_t now;

	/* Pairs with the supervisor's two increments. */
	do {
		version = guest->version;
		clock = (struct guest_clock){ guest->own_ns, guest->guest_ns, guest->drift };
	} while (version % 2 || version != guest->version);

	/* A correction may set the clock back, and no span may end before it began. */
	now = guest_time(&clock, own_clock_ns());
	if (now > latest)
		latest = now;
	return latest;
}

uint32_t port_cpu(void)
{
	return ACCEL_NO_CPU;
}

int port_node(void)
{
	return guest->node;
}

void describe_device(const struct port *port, char *text, size_t size)
{
	snprintf(text, size, "the reference PCI device, emulated");
}
