/* SPDX-License-Identifier: MIT */
/* Loading a file as a step of a queue, and choosing whether to go past the page cache. */
#include "core/desc.h"
#include "core/step.h"
#include "memory/access.h"
#include "memory/reader.h"
#include "memory/transfer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* Below this, the kernel's own read-ahead does as well. */
#define MIN_DIRECT (UINT64_C(4) << 20)

#define CACHE_SAMPLES 32

struct load {
	struct step step;
	struct read_job job;
	accel_load_desc desc;
	accel_status status;
	char *message;
};

/* Judged by a few pages. For a file that it may not write, a process is told that all are. */
static bool mostly_cached(int fd, uint64_t offset, uint64_t size)
{
	uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
	char *map = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, (off_t)(offset - offset % page));
	int cached = 0;

	if (map == MAP_FAILED)
		return true;
	for (uint64_t i = 0; i < CACHE_SAMPLES; i++) {
		unsigned char resident = 1;

		mincore(map + size / CACHE_SAMPLES * i / page * page, page, &resident);
		cached += resident & 1;
	}
	munmap(map, size);
	return cached > CACHE_SAMPLES / 2;
}

/* A new description, since flags set on a duplicate would be set for the caller too. */
static int reopen(int fd, int flags)
{
	char path[48];

	snprintf(path, sizeof(path), "/proc/thread-self/fd/%d", fd);
	return fd_above_stdio(open(path, O_RDONLY | O_CLOEXEC | flags));
}

static accel_status advance(struct read_job *job, uint64_t done)
{
	const struct load *load = container_of(job, struct load, job);
	accel_status status =
		load->desc.progress ? load->desc.progress(load->desc.context, done, job->slice.size)
				    : ACCEL_OK;

	if (status)
		return fail(status, "the progress function ended the load after %" PRIu64 " bytes",
			    done);
	if (done < job->slice.size && step_is_unwanted(&load->step))
		return fail(ACCEL_CANCELLED, "the load was cancelled after %" PRIu64 " bytes",
			    done);
	return ACCEL_OK;
}

static void *load_main(void *arg)
{
	struct load *load = arg;
	struct read_job *job = &load->job;
	accel_status status;

	if (!(load->desc.flags & ACCEL_LOAD_BUFFERED) && job->slice.size >= MIN_DIRECT &&
	    !mostly_cached(job->fd, job->offset, job->slice.size))
		job->direct_fd = reopen(job->fd, O_DIRECT);
	status = access_begin(job->slice.buffer, true)
			 ?: access_end(job->slice.buffer, true, read_in_pieces(job));
	load->status = transfer_report(status, load->message);
	fd_close(&job->direct_fd);
	return NULL;
}

static accel_status run(struct step *step, uint32_t number, char *message)
{
	struct load *load = container_of(step, struct load, step);
	uint64_t began = trace_begin();
	pthread_t thread;

	load->message = message;
	/* What takes a single read takes no ring, and so no thread of its own. */
	if (load->job.slice.size <= CHUNK_SIZE)
		load_main(load);
	else if (!thread_spawn(&thread, "accel-load", load_main, load))
		pthread_join(thread, NULL);
	else
		return transfer_report(ACCEL_RESOURCE_EXHAUSTED, message);
	transfer_trace(began, 0, load->job.slice.size, load->status);
	return load->status;
}

static void finish(struct step *step)
{
	NO_CANCELLING;

	close(container_of(step, struct load, step)->job.fd);
}

/* The size is not checked, since earlier work may yet be writing the file. */
static accel_status own_file(const accel_load_desc *desc, uint64_t size, int *fd)
{
	int flags = fcntl(desc->fd, F_GETFL);
	struct stat info;

	if (desc->flags & ~(uint32_t)ACCEL_LOAD_BUFFERED)
		return fail(ACCEL_INVALID_ARGUMENT, "unknown load flags %#x", desc->flags);
	if (flags < 0 || flags & O_PATH || (flags & O_ACCMODE) == O_WRONLY ||
	    fstat(desc->fd, &info))
		return fail(ACCEL_INVALID_ARGUMENT, "fd %d is not open for reading", desc->fd);
	if (!S_ISREG(info.st_mode) && !S_ISBLK(info.st_mode))
		return fail(ACCEL_INVALID_ARGUMENT,
			    "fd %d is neither a regular file nor a block device; read it, and use "
			    "accel_submit_write()",
			    desc->fd);
	if (desc->offset > INT64_MAX - size)
		return fail(ACCEL_OUT_OF_RANGE, "no file has %" PRIu64 " bytes at offset %" PRIu64,
			    size, desc->offset);
	/* The ragged ends of a range need one without O_DIRECT. */
	*fd = flags & O_DIRECT ? reopen(desc->fd, 0)
			       : fcntl(desc->fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	return *fd < 0 ? fail_errno(errno, "cannot duplicate fd %d", desc->fd) : ACCEL_OK;
}

static accel_status prepare(accel_queue *queue, accel_slice to, const accel_load_desc *from,
			    struct load *load)
{
	accel_device *device = queue->object.device;
	accel_status status = from ? DESC_READ(accel_load_desc, &load->desc, from)
				   : fail(ACCEL_INVALID_ARGUMENT, "the load's desc is NULL");

	if (!status)
		status = transfer_check(device, to, ACCEL_TO_DEVICE);
	if (!status && !slice_data(&to))
		status = lanes_prepare(device);
	if (status)
		return status;
	load->step = (struct step){ run, finish, device, &load->job.slice, 0, 1 };
	load->job = (struct read_job){ to, load->desc.offset, -1, -1, advance };
	return own_file(&load->desc, to.size, &load->job.fd);
}

accel_status accel_submit_load(accel_queue *queue, accel_slice to, const accel_load_desc *from,
			       accel_fence *fence)
{
	NO_CANCELLING;
	accel_status status = queue_check(queue, fence);
	struct load *load;

	if (status)
		return status;
	load = malloc(sizeof(*load));
	status = load ? prepare(queue, to, from, load) : fail_no_memory();
	if (status) {
		free(load);
		return status;
	}
	usage_mark(&to.buffer->usage, queue->bit);
	queue_hold(queue);
	status = step_push(queue, &load->step, ACCEL_OP_HOST, NULL, NULL, 0, fence);
	return transfer_pushed(queue, status, ACCEL_TO_DEVICE, to.size);
}
