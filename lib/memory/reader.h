/* SPDX-License-Identifier: MIT */
/* Reads a range of a file into a slice, several pieces at a time. */
#ifndef MEMORY_READER_H
#define MEMORY_READER_H

#include "memory/buffer.h"

struct read_job {
	accel_slice slice;
	uint64_t offset; /* in the file */
	int fd;
	int direct_fd; /* the same file with O_DIRECT, to be tried first; or -1 */
	/* After each piece, with the bytes so far. A failure ends the job. */
	accel_status (*advance)(struct read_job *job, uint64_t done);
};

/*
 * Only for a thread of the library's that ends afterwards: the kernel interrupts a thread whose
 * ring has been closed, and keeps its workers for as long as it lives. Nothing is under way on
 * return.
 */
accel_status read_in_pieces(struct read_job *job);

#endif
