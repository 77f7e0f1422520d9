/* SPDX-License-Identifier: MIT */
#ifndef TRANSPORT_FD_H
#define TRANSPORT_FD_H

#include <errno.h>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

/* In a host that has closed 1 or 2, an fd of ours with that number would receive its printf. */
static inline int fd_above_stdio(int fd)
{
	int moved;
	int error;

	if (fd < 0 || fd > STDERR_FILENO)
		return fd;
	moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	error = errno;
	close(fd);
	errno = error;
	return moved;
}

static inline void fd_close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* An event is an eventfd. Raising it wakes the one thread that sleeps on it, now or next time. */
static inline int event_create(void)
{
	return fd_above_stdio(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
}

static inline void event_raise(int event)
{
	/* Not eventfd_write(), which is a cancellation point. */
	syscall(SYS_write, event, &(eventfd_t){ 1 }, sizeof(eventfd_t));
}

static inline void event_clear(int event)
{
	eventfd_read(event, &(eventfd_t){ 0 });
}

#endif
