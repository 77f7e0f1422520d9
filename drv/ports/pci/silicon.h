/* SPDX-License-Identifier: MIT */
/*
 * The reference PCI device, behind QEMU's ivshmem-doorbell. It is three kinds of process:
 *
 * - The board is connected to QEMU, and owns the reset line.
 * - The supervisor, which each reset replaces, serves BAR 2 and runs no user's code.
 * - Each context is the Linux port, with the files of context/ in place of two of its own.
 *
 * The machine is little-endian, as the registers are.
 */
#ifndef PORTS_PCI_SILICON_H
#define PORTS_PCI_SILICON_H

#include "ports/pci/shared.h"

#include <accel/control.h>
#include <accel/pci.h>
#include <limits.h>
#include <sys/types.h>

struct ram_file {
	int fd;
	uint64_t size;
	const char *base;
};

/* The guest's physical memory, from address 0 on. */
struct ram {
	unsigned count;
	struct ram_file files[MAX_RAM_FILES];
};

struct board {
	struct ram ram;
	struct accel_pci_bar *bar;
	int doorbells[2]; /* by ACCEL_PCI_RING_* */
	int interrupt;
	char context_program[PATH_MAX];
};

/* The eventfds of a queue, in the order of a QUEUE_CREATE's handles. */
struct wires {
	bool connected;
	int fds[3];
};

struct context {
	struct supervisor *supervisor;
	struct accel_pci_context *registers;
	uint32_t starts; /* how many it has acted on, and likewise */
	uint32_t requests;
	pid_t pid; /* 0 when it has ended */
	int pidfd;
	int socket;
	int service_line;
	struct accel_request request; /* the latest */
	struct wires offered;	      /* with that request */
	struct wires queues[ACCEL_PCI_QUEUES];
};

struct clock_setter {
	struct guest *guest;
	struct guest_clock clock;
	struct guest_clock exact; /* the reading that the next drift is measured from */
};

struct supervisor {
	const struct board *board;
	int epoll;
	int guest_fd;
	bool must_interrupt;
	struct clock_setter setter;
	struct context contexts[ACCEL_PCI_CONTEXTS];
};

/* ram.c. Those that take memory return a handle for a request, or -1. */
void ram_add(struct ram *ram, const char *path);
int ram_page_table(const struct ram *ram, const struct accel_pci_memory *memory);
int ram_copy(const struct ram *ram, const struct accel_pci_memory *memory);

/* clock.c */
void clock_glance(struct clock_setter *setter, const struct accel_pci_bar *bar);
void clock_study(struct clock_setter *setter, const struct accel_pci_bar *bar);

/* supervisor.c */
__attribute__((noreturn)) void supervise(const struct board *board);
void post_event(struct supervisor *supervisor, uint32_t event);

/* Has context_attend() called with this event whenever fd is written to. */
bool watch(struct supervisor *supervisor, int fd, uint32_t event);
void unwatch_and_close(struct supervisor *supervisor, int *fd);

/* context.c */
void context_scan(struct context *context);
void context_attend(struct context *context, uint32_t event);
void context_account(struct context *context);
uint32_t context_event(const struct context *context, uint32_t kind, uint32_t queue);

/* relay.c */
void relay_request(struct context *context);
void relay_reply(struct context *context);
void relay_doorbells(struct context *context);
void relay_close(struct context *context);

#endif
