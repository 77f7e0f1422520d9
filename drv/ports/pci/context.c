/* SPDX-License-Identifier: MIT */
/* A context's life, which is that of its process. */
#include "ports/pci/silicon.h"

#include <accel/drm.h>
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* As a shell says that it could not run a program. */
#define NOT_STARTED 127

uint32_t context_event(const struct context *context, uint32_t kind, uint32_t queue)
{
	return ACCEL_PCI_EVENT(kind, (uint32_t)(context - context->supervisor->contexts), queue);
}

static void become_context(const struct supervisor *supervisor, int socket)
{
	const struct board *board = supervisor->board;
	int fds[2 + MAX_RAM_FILES] = { socket, supervisor->guest_fd };
	int count = 2;
	char owner[16];

	for (unsigned i = 0; i < board->ram.count; i++)
		fds[count++] = board->ram.files[i].fd;
	/* Out of the way first, since one may have the number that another is to get. */
	for (int i = 0; i < count; i++)
		fds[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, ACCEL_CONTROL_FD + count);
	for (int i = 0; i < count; i++) {
		if (dup2(fds[i], ACCEL_CONTROL_FD + i) < 0)
			return;
	}
	snprintf(owner, sizeof(owner), "%d", getppid());
	execl(board->context_program, board->context_program, owner, NULL);
}

static bool spawn(struct context *context)
{
	int pair[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
		return false;
	context->socket = pair[0];
	pid = fork();
	if (!pid) {
		become_context(context->supervisor, pair[1]);
		warn("cannot start %s", context->supervisor->board->context_program);
		_exit(NOT_STARTED);
	}
	close(pair[1]);
	if (pid < 0)
		return false;
	context->pid = pid;
	context->pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	return true;
}

/* Only when no process is left that has the context's memory. */
static void report_end(struct context *context, uint32_t end, uint32_t code)
{
	struct supervisor *supervisor = context->supervisor;

	context->pid = 0;
	relay_close(context);
	unwatch_and_close(supervisor, &context->pidfd);
	unwatch_and_close(supervisor, &context->socket);
	unwatch_and_close(supervisor, &context->service_line);
	context->registers->end = end;
	context->registers->code = code;
	post_event(supervisor, context_event(context, ACCEL_PCI_EVENT_ENDED, 0));
}

static void start(struct context *context)
{
	struct supervisor *supervisor = context->supervisor;

	context->requests = 0;
	context->pidfd = -1;
	context->socket = -1;
	context->service_line = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (watch(supervisor, context->service_line,
		  context_event(context, ACCEL_PCI_EVENT_SERVICE, 0)) &&
	    spawn(context) &&
	    watch(supervisor, context->socket, context_event(context, ACCEL_PCI_EVENT_REPLY, 0)) &&
	    watch(supervisor, context->pidfd, context_event(context, ACCEL_PCI_EVENT_ENDED, 0)))
		return;

	warn("cannot start a context");
	if (context->pid) {
		kill(context->pid, SIGKILL);
		waitpid(context->pid, NULL, 0);
	}
	report_end(context, DRM_ACCEL_END_EXITED, NOT_STARTED);
}

void context_scan(struct context *context)
{
	struct accel_pci_context *registers = context->registers;
	/* Pairs with the driver's write, after it has cleared the other registers. */
	uint32_t starts = accel_acquire(&registers->starts);

	if (!context->pid && starts != context->starts) {
		context->starts = starts;
		start(context);
	}
	if (!context->pid)
		return;
	if (accel_read_once(&registers->stops) == context->starts) {
		kill(context->pid, SIGKILL);
		return;
	}
	relay_request(context);
	relay_doorbells(context);
}

void context_account(struct context *context)
{
	struct timespec used;
	clockid_t clock;

	if (context->pid && !clock_getcpuclockid(context->pid, &clock) &&
	    !clock_gettime(clock, &used))
		accel_write_once(&context->registers->busy_ns,
				 (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec);
}

static void reap(struct context *context)
{
	siginfo_t end = { 0 };

	context_account(context);
	if (waitid(P_PID, (id_t)context->pid, &end, WEXITED | WNOHANG) || !end.si_pid)
		return;
	report_end(context,
		   end.si_code == CLD_EXITED ? DRM_ACCEL_END_EXITED : DRM_ACCEL_END_CRASHED,
		   (uint32_t)end.si_status);
}

/* The event may be left over from the slot's previous context, and then it finds nothing. */
void context_attend(struct context *context, uint32_t event)
{
	if (!context->pid)
		return;
	if (ACCEL_PCI_EVENT_KIND(event) == ACCEL_PCI_EVENT_REPLY)
		relay_reply(context);
	else if (ACCEL_PCI_EVENT_KIND(event) == ACCEL_PCI_EVENT_ENDED)
		reap(context);
	else
		post_event(context->supervisor, event);
}
