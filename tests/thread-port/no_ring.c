/* SPDX-License-Identifier: MIT */
/* TSan sees that a send comes before its receive only if both are plain system calls. */
#include <errno.h>
#include <liburing.h>

int io_uring_queue_init(unsigned entries, struct io_uring *ring, unsigned flags)
{
	return -ENOSYS;
}
