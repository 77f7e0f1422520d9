/* SPDX-License-Identifier: MIT */
/* Between a context's registers and its process, for which the supervisor plays the library. */
#include "ports/pci/silicon.h"

#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#define SAME(a, b) _Static_assert((uint64_t)(a) == (uint64_t)(b), #a)
SAME(ACCEL_PCI_HELLO, ACCEL_REQUEST_HELLO);
SAME(ACCEL_PCI_ARENA_MAP, ACCEL_REQUEST_ARENA_MAP);
SAME(ACCEL_PCI_ARENA_UNMAP, ACCEL_REQUEST_ARENA_UNMAP);
SAME(ACCEL_PCI_QUEUE_CREATE, ACCEL_REQUEST_QUEUE_CREATE);
SAME(ACCEL_PCI_QUEUE_DESTROY, ACCEL_REQUEST_QUEUE_DESTROY);
SAME(ACCEL_PCI_MODULE_LOAD, ACCEL_REQUEST_MODULE_LOAD);
SAME(ACCEL_PCI_ARENA_READ_ONLY, ACCEL_ARENA_READ_ONLY);
SAME(ACCEL_PCI_ARENA_PRIVATE, ACCEL_ARENA_PRIVATE);
SAME(ACCEL_PCI_INDEX_MASK, ACCEL_INDEX_LIMIT - 1);
SAME(ACCEL_PCI_QUEUES, ACCEL_MAX_QUEUES);
SAME(sizeof(struct accel_pci_request), sizeof(struct accel_request));
SAME(sizeof(struct accel_pci_reply), sizeof(struct accel_reply));
SAME(offsetof(struct accel_pci_request, id), offsetof(struct accel_request, id));
SAME(offsetof(struct accel_pci_request, arena_kind), offsetof(struct accel_request, arena.kind));
SAME(offsetof(struct accel_pci_reply, status), offsetof(struct accel_reply, status));

static void disconnect(struct context *context, struct wires *wires)
{
	for (int i = 0; wires->connected && i < 3; i++)
		unwatch_and_close(context->supervisor, &wires->fds[i]);
	wires->connected = false;
}

static bool offer_wires(struct context *context, uint32_t index)
{
	struct supervisor *supervisor = context->supervisor;
	int *fds = context->offered.fds;

	for (int i = 0; i < 3; i++)
		fds[i] = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	context->offered.connected = true;
	return fds[0] >= 0 &&
	       watch(supervisor, fds[1], context_event(context, ACCEL_PCI_EVENT_WAITER, index)) &&
	       watch(supervisor, fds[2], context_event(context, ACCEL_PCI_EVENT_POLL, index));
}

/* A context that takes no request is of no more use. */
static void deliver(struct context *context, const int *handles, size_t count)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(ACCEL_MAX_HANDLES * sizeof(int))] = { 0 };
	struct iovec data = { &context->request, sizeof(context->request) };
	struct msghdr message = { .msg_iov = &data, .msg_iovlen = 1 };
	struct cmsghdr *rights = (struct cmsghdr *)control;

	if (count) {
		message.msg_control = control;
		message.msg_controllen = CMSG_SPACE(count * sizeof(int));
		rights->cmsg_len = CMSG_LEN(count * sizeof(int));
		rights->cmsg_level = SOL_SOCKET;
		rights->cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(rights), handles, count * sizeof(int));
	}
	if (sendmsg(context->socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
		kill(context->pid, SIGKILL);
}

/* If a handle cannot be made the request goes without, and the context refuses it. */
static void deliver_with_memory(struct context *context, const struct accel_pci_memory *memory)
{
	const struct ram *ram = &context->supervisor->board->ram;
	uint32_t op = context->request.op;
	int fd = op == ACCEL_REQUEST_MODULE_LOAD ? ram_copy(ram, memory)
						 : ram_page_table(ram, memory);
	int handles[] = { fd, context->service_line };

	if (fd < 0) {
		deliver(context, NULL, 0);
		return;
	}
	deliver(context, handles, op == ACCEL_REQUEST_HELLO ? 2 : 1);
	close(fd);
}

void relay_request(struct context *context)
{
	/* Pairs with the driver's write, after the request and its memory. */
	uint32_t requests = accel_acquire(&context->registers->requests);
	struct accel_pci_memory memory;
	uint32_t index;

	if (requests == context->requests)
		return;
	context->requests = requests;
	memcpy(&context->request, &context->registers->request, sizeof(context->request));
	memory = context->registers->memory;
	index = ACCEL_ID_INDEX(context->request.id);

	if (memory.size)
		deliver_with_memory(context, &memory);
	else if (context->request.op == ACCEL_REQUEST_QUEUE_CREATE && index < ACCEL_PCI_QUEUES &&
		 offer_wires(context, index))
		deliver(context, context->offered.fds, 3);
	else
		deliver(context, NULL, 0);
}

void relay_reply(struct context *context)
{
	uint32_t index = ACCEL_ID_INDEX(context->request.id);
	uint32_t op = context->request.op;
	struct accel_reply reply;

	if (recv(context->socket, &reply, sizeof(reply), MSG_DONTWAIT) != sizeof(reply))
		return;
	if (!reply.status && index < ACCEL_PCI_QUEUES &&
	    (op == ACCEL_REQUEST_QUEUE_CREATE || op == ACCEL_REQUEST_QUEUE_DESTROY)) {
		disconnect(context, &context->queues[index]);
		context->queues[index] = context->offered;
		context->offered.connected = false;
	}
	disconnect(context, &context->offered);
	memcpy(&context->registers->reply, &reply, sizeof(reply));
	post_event(context->supervisor, context_event(context, ACCEL_PCI_EVENT_REPLY, 0));
}

/* The exchanges pair with the driver's writes, and so cannot clear a ring that goes unheard. */
void relay_doorbells(struct context *context)
{
	struct accel_pci_context *registers = context->registers;

	if (!__atomic_exchange_n(&registers->rung, 0, __ATOMIC_SEQ_CST))
		return;
	for (int i = 0; i < ACCEL_PCI_QUEUES; i++) {
		if (accel_check(&registers->doorbells[i]) &&
		    __atomic_exchange_n(&registers->doorbells[i], 0, __ATOMIC_SEQ_CST) &&
		    context->queues[i].connected)
			eventfd_write(context->queues[i].fds[0], 1);
	}
}

void relay_close(struct context *context)
{
	disconnect(context, &context->offered);
	for (int i = 0; i < ACCEL_PCI_QUEUES; i++)
		disconnect(context, &context->queues[i]);
}
