/* SPDX-License-Identifier: MIT */
/* The supervisor's loop: the doorbell comes in, and events go out. */
#include "ports/pci/silicon.h"

#include <err.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#define DOORBELL UINT32_MAX
#define BATCH 64

/* Edge-triggered, so that no eventfd has to be read. */
bool watch(struct supervisor *supervisor, int fd, uint32_t event)
{
	struct epoll_event watched = { EPOLLIN | EPOLLET, { .u32 = event } };

	return fd >= 0 && !epoll_ctl(supervisor->epoll, EPOLL_CTL_ADD, fd, &watched);
}

/* Closing alone would leave it in the set, for as long as a context has it too. */
void unwatch_and_close(struct supervisor *supervisor, int *fd)
{
	if (*fd < 0)
		return;
	epoll_ctl(supervisor->epoll, EPOLL_CTL_DEL, *fd, NULL);
	close(*fd);
	*fd = -1;
}

static void interrupt(struct supervisor *supervisor)
{
	eventfd_write(supervisor->board->interrupt, 1);
	supervisor->must_interrupt = false;
}

void post_event(struct supervisor *supervisor, uint32_t event)
{
	struct accel_pci_bar *bar = supervisor->board->bar;
	uint32_t head = bar->event_head;

	/* Pairs with the driver's write, once it has read the events. */
	while (head - accel_acquire(&bar->event_tail) >= ACCEL_PCI_EVENTS) {
		interrupt(supervisor);
		usleep(100);
	}
	bar->events[head % ACCEL_PCI_EVENTS] = event;
	accel_publish(&bar->event_head, head + 1);
	supervisor->must_interrupt = true;
}

static void answer_ping(struct supervisor *supervisor, uint32_t ping)
{
	struct accel_pci_bar *bar = supervisor->board->bar;

	clock_study(&supervisor->setter, bar);
	for (int i = 0; i < ACCEL_PCI_CONTEXTS; i++)
		context_account(&supervisor->contexts[i]);
	accel_publish(&bar->pong, ping);
}

static void answer_doorbell(struct supervisor *supervisor)
{
	struct accel_pci_bar *bar = supervisor->board->bar;
	uint32_t ping = accel_acquire(&bar->ping);

	/* Its contexts run on meanwhile, as a hung device's DMA may. */
	while (accel_read_once(&bar->hang))
		pause();
	clock_glance(&supervisor->setter, bar);
	if (ping != bar->pong)
		answer_ping(supervisor, ping);
	for (int i = 0; i < ACCEL_PCI_CONTEXTS; i++)
		context_scan(&supervisor->contexts[i]);
}

static void share_guest(struct supervisor *supervisor)
{
	struct guest *guest = MAP_FAILED;

	supervisor->guest_fd = memfd_create("accel-guest", MFD_CLOEXEC);
	if (supervisor->guest_fd >= 0 && !ftruncate(supervisor->guest_fd, sizeof(*guest)))
		guest = mmap(NULL, sizeof(*guest), PROT_READ | PROT_WRITE, MAP_SHARED,
			     supervisor->guest_fd, 0);
	if (guest == MAP_FAILED)
		err(1, "cannot make shared memory");
	guest->node = (int)supervisor->board->bar->node;
	supervisor->setter.guest = guest;
}

void supervise(const struct board *board)
{
	static struct supervisor supervisor;
	struct epoll_event ready[BATCH];

	supervisor.board = board;
	supervisor.epoll = epoll_create1(EPOLL_CLOEXEC);
	if (!watch(&supervisor, board->doorbells[ACCEL_PCI_RING_WORK], DOORBELL))
		err(1, "cannot watch the doorbell");
	share_guest(&supervisor);
	for (int i = 0; i < ACCEL_PCI_CONTEXTS; i++) {
		supervisor.contexts[i].supervisor = &supervisor;
		supervisor.contexts[i].registers = &board->bar->contexts[i];
	}

	for (;;) {
		int count = epoll_wait(supervisor.epoll, ready, BATCH, -1);

		for (int i = 0; i < count; i++) {
			uint32_t event = ready[i].data.u32;

			if (event == DOORBELL)
				answer_doorbell(&supervisor);
			else
				context_attend(&supervisor.contexts[ACCEL_PCI_EVENT_CONTEXT(event)],
					       event);
		}
		if (supervisor.must_interrupt)
			interrupt(&supervisor);
	}
}
