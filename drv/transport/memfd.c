/* SPDX-License-Identifier: MIT */
#include "transport/memfd.h"

#include "common/map.h"
#include "transport/error.h"
#include "transport/fd.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#define MAX_SNAPSHOT (UINT64_C(4) << 30)

/* From Linux 6.3, which some systems set up to insist on it. It does not affect dlopen(). */
#define NOEXEC_SEAL 0x8u
#define HUGE_2MB (MFD_HUGETLB | 21u << 26)

static int create(const char *name, unsigned flags, uint64_t size)
{
	struct rlimit limit;
	int fd;

	/* A memfd counts as a file, and going past the limit would raise SIGXFSZ. */
	if (!getrlimit(RLIMIT_FSIZE, &limit) && size > limit.rlim_cur) {
		errno = EFBIG;
		return -1;
	}
	flags |= MFD_CLOEXEC | MFD_ALLOW_SEALING;
	fd = memfd_create(name, flags | NOEXEC_SEAL);
	if (fd < 0 && errno == EINVAL)
		fd = memfd_create(name, flags);
	return fd_above_stdio(fd);
}

static const char *limit_hint(int error)
{
	return error == EFBIG ? " under RLIMIT_FSIZE" : "";
}

/* Returns an errno. */
static int create_mapped(const char *name, uint64_t size, unsigned flags, struct dma *dma)
{
	int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;
	int fd = create(name, flags & MEMFD_HUGE ? HUGE_2MB : 0, size);
	int error;

	if (fd < 0)
		return errno;
	if (flags & MEMFD_ONE_WRITER)
		seals |= F_SEAL_FUTURE_WRITE;
	/* Huge pages are taken now: past a cgroup's limit, touching one would be a SIGBUS. */
	error = flags & MEMFD_HUGE ? fallocate(fd, 0, 0, (off_t)size) : ftruncate(fd, (off_t)size);
	*dma = (struct dma){ error ? NULL : map_aligned(fd, size, true), size, fd };
	if (dma->base && !fcntl(fd, F_ADD_SEALS, seals))
		return 0;
	error = errno;
	if (dma->base)
		memfd_free(dma);
	else
		close(fd);
	return error;
}

accel_status memfd_alloc(const char *name, uint64_t size, unsigned flags, struct dma *dma)
{
	int error;

	size = dma_round(size);
	if (flags & MEMFD_HUGE && size % ACCEL_ARENA_ALIGNMENT == 0 &&
	    !create_mapped(name, size, flags, dma))
		return ACCEL_OK;
	error = create_mapped(name, size, flags & ~(unsigned)MEMFD_HUGE, dma);
	if (error)
		return fail_errno(error, "cannot make %llu bytes of shared memory%s",
				  (unsigned long long)size, limit_hint(error));
	return ACCEL_OK;
}

accel_status memfd_import(int fd, struct dma *dma)
{
	int seals = fd_seals(fd);
	struct stat info;
	int error;

	if (fstat(fd, &info))
		return errno == EBADF ? fail(ACCEL_INVALID_ARGUMENT, "it is not open")
				      : fail_errno(errno, "cannot examine it");
	/* Its owner could otherwise shrink it, and any access would be a SIGBUS. */
	if (seals < 0 || !(seals & F_SEAL_SHRINK))
		return fail(ACCEL_INVALID_ARGUMENT,
			    "it is neither a dma-buf nor a memfd with F_SEAL_SHRINK");
	if (!info.st_size)
		return fail(ACCEL_INVALID_ARGUMENT, "it is empty");
	*dma = (struct dma){
		.size = (uint64_t)info.st_size,
		.handle = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1),
		.frozen = seals & (F_SEAL_WRITE | F_SEAL_FUTURE_WRITE) ||
			  (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY,
	};
	if (dma->handle >= 0)
		dma->base = map_aligned(dma->handle, dma->size, !dma->frozen);
	if (dma->base) {
		dma->dmabuf = fd_is_dmabuf(fd) ? dma->handle : 0;
		return ACCEL_OK;
	}
	error = errno;
	fd_close(&dma->handle);
	return fail_errno(error, "cannot map it");
}

void memfd_free(struct dma *dma)
{
	if (!dma->base)
		return;
	munmap(dma->base, dma->size);
	close(dma->handle);
	if (dma->dmabuf && dma->dmabuf != dma->handle)
		close(dma->dmabuf);
	dma->base = NULL;
}

static accel_status copy_sealed(int from, uint64_t size, int *copy)
{
	int fd = create("accel-module", 0, size);
	ssize_t moved = 1;
	int error;

	if (fd < 0)
		return fail_errno(errno, "cannot copy it%s", limit_hint(errno));
	for (uint64_t left = size; left && moved > 0; left -= (uint64_t)moved)
		moved = TEMP_FAILURE_RETRY(sendfile(fd, from, NULL, left));
	if (moved > 0 &&
	    !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE | F_SEAL_SEAL)) {
		*copy = fd;
		return ACCEL_OK;
	}
	error = errno;
	close(fd);
	if (!moved)
		return fail(ACCEL_UNAVAILABLE, "it shrank while it was being read");
	return fail_errno(error, "cannot copy it");
}

accel_status memfd_snapshot(const char *path, int *fd)
{
	/* O_NONBLOCK, or a FIFO would block here. */
	int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	accel_status status;
	struct stat info;

	if (file < 0)
		return fail_errno(errno, "cannot open it");
	if (fstat(file, &info))
		status = fail_errno(errno, "cannot examine it");
	else if (!S_ISREG(info.st_mode))
		status = fail(ACCEL_INVALID_ARGUMENT, "it is not a regular file");
	else if (!info.st_size)
		status = fail(ACCEL_INVALID_ARGUMENT, "it is empty");
	else if ((uint64_t)info.st_size > MAX_SNAPSHOT)
		status = fail(ACCEL_RESOURCE_EXHAUSTED, "it is larger than the limit of 4 GiB");
	else
		status = copy_sealed(file, (uint64_t)info.st_size, fd);
	close(file);
	return status;
}

static uint64_t field_bytes(const char *line, const char *name)
{
	size_t length = strlen(name);

	return strncmp(line, name, length) ? 0 : strtoull(line + length, NULL, 10) << 10;
}

uint64_t mapping_page_size(const void *base)
{
	FILE *smaps = fopen("/proc/self/smaps", "re");
	uint64_t size = (uint64_t)sysconf(_SC_PAGESIZE);
	char line[PATH_MAX + 128];
	bool ours = false;

	if (!smaps)
		return size;
	while (fgets(line, sizeof(line), smaps)) {
		char *end;
		uintptr_t start = strtoul(line, &end, 16);

		if (*end == '-' && ours)
			break;
		if (*end == '-')
			ours = start == (uintptr_t)base;
		if (ours && field_bytes(line, "KernelPageSize:") > size)
			size = field_bytes(line, "KernelPageSize:");
		if (ours && field_bytes(line, "ShmemPmdMapped:"))
			size = ACCEL_ARENA_ALIGNMENT;
	}
	fclose(smaps);
	return size;
}
