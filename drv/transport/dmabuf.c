/* SPDX-License-Identifier: MIT */
#include "transport/dmabuf.h"

#include "transport/error.h"
#include "transport/fd.h"
#include "transport/sleep.h"

#include <linux/dma-buf.h>
#include <linux/udmabuf.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#define UDMABUF "/dev/udmabuf"

/* The kernel answers all of these with a bare EINVAL. */
static accel_status check_memfd(int memfd, uint64_t *size)
{
	long page = sysconf(_SC_PAGESIZE);
	struct stat info;

	if (fstat(memfd, &info))
		return fail_errno(errno, "cannot examine it");
	if (fcntl(memfd, F_GET_SEALS) & (F_SEAL_WRITE | F_SEAL_FUTURE_WRITE) ||
	    (fcntl(memfd, F_GETFL) & O_ACCMODE) != O_RDWR)
		return fail(ACCEL_FAILED_PRECONDITION,
			    "a read-only memfd cannot become a dma-buf, which would be writable");
	if (info.st_size % page)
		return fail(ACCEL_INVALID_ARGUMENT,
			    "a memfd can become a dma-buf only if it is whole pages of %ld bytes, "
			    "and this has %lld",
			    page, (long long)info.st_size);
	*size = (uint64_t)info.st_size;
	return ACCEL_OK;
}

accel_status dmabuf_from_memfd(int memfd, int *dmabuf)
{
	uint64_t size;
	accel_status status = check_memfd(memfd, &size);
	int maker;
	int made;
	int error;

	if (status)
		return status;
	maker = open(UDMABUF, O_RDWR | O_CLOEXEC);
	if (maker < 0)
		return fail_errno(errno, "cannot make a dma-buf of a memfd without " UDMABUF);
	made = fd_above_stdio(
		ioctl(maker, UDMABUF_CREATE,
		      &(struct udmabuf_create){ (uint32_t)memfd, UDMABUF_FLAGS_CLOEXEC, 0, size }));
	error = errno;
	close(maker);
	if (made >= 0) {
		*dmabuf = made;
		return ACCEL_OK;
	}
	if (error == EINVAL)
		return fail(ACCEL_RESOURCE_EXHAUSTED,
			    UDMABUF " refuses %llu bytes; its limit is udmabuf.size_limit_mb",
			    (unsigned long long)size);
	return fail_errno(error, UDMABUF " cannot make a dma-buf of it");
}

static accel_status synchronise(int dmabuf, uint64_t when, bool writes)
{
	struct dma_buf_sync sync = { when | (writes ? DMA_BUF_SYNC_RW : DMA_BUF_SYNC_READ) };

	while (ioctl(dmabuf, DMA_BUF_IOCTL_SYNC, &sync)) {
		if (errno != EINTR && errno != EAGAIN)
			return fail_errno(errno, "the dma-buf's exporter cannot synchronise it");
	}
	return ACCEL_OK;
}

/* The ioctl would wait too, but without a deadline. A reader waits only for writers. */
accel_status dmabuf_begin(int dmabuf, bool writes, uint64_t deadline)
{
	NO_CANCELLING;
	struct pollfd idle = { dmabuf, writes ? POLLOUT : POLLIN };
	struct sleep sleep = { deadline };
	accel_status status = ACCEL_OK;

	while (!status && poll(&idle, 1, 0) <= 0)
		status = sleep_on_fd(&sleep, dmabuf, idle.events);
	sleep_end(&sleep);
	if (status == ACCEL_INTERRUPTED)
		return fail(status, "interrupted while another driver works on the dma-buf");
	if (status)
		return fail(status, "another driver's work on the dma-buf did not end in time");
	return synchronise(dmabuf, DMA_BUF_SYNC_START, writes);
}

accel_status dmabuf_end(int dmabuf, bool writes)
{
	return synchronise(dmabuf, DMA_BUF_SYNC_END, writes);
}
