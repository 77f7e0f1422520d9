/* SPDX-License-Identifier: MIT */
/*
 * Asynchronous I/O for one thread: through an io_uring, or with the same results through ppoll()
 * and plain system calls. The choice between the two is made here and nowhere else.
 */
#ifndef TRANSPORT_IO_H
#define TRANSPORT_IO_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

#define IO_MAX_OPS 8

enum io_kind {
	IO_EVENT, /* waits for an event, and clears it */
	IO_POLL,  /* waits for fd to be readable */
	IO_SEND,
	IO_RECEIVE,
	IO_READ,    /* from a file */
	IO_COMMAND, /* a driver's ioctl that is also a URING_CMD; it can have no deadline */
};

/* It must stay in place from io_start() until io_wait() returns it. */
struct io_op {
	enum io_kind kind;
	int fd;
	struct msghdr *message;
	uint64_t deadline; /* at which the result is -ECANCELED */
	int result;	   /* as the system call's, or a negative errno */
	bool busy;
	bool queued;	/* on the ring */
	uint64_t count; /* what IO_EVENT reads */
	int64_t timespec[2];
	struct {
		void *data;
		uint64_t offset;
		uint32_t size;
		bool registered; /* data lies in what io_register() was given */
		bool on_worker;	 /* beside others, even if it would not block */
	} read;
	struct {
		uint32_t number;
		void *argument;
		bool polled; /* it waits just while fd is not readable, so others can go on */
	} command;
};

/* All zeros is an io without a ring. */
struct io {
	struct io_uring *ring;
	struct io_op *ops[IO_MAX_OPS];
};

/* Gives it a ring, for the calling thread only. Returns an errno, and works without on failure. */
int io_use_ring(struct io *io);

/* Why io_use_ring() gave this errno, for people. */
const char *io_explain(int error);

/* Pins memory for the ring's life, so that reads need not. False if it cannot. */
bool io_register(struct io *io, void *data, size_t size);

void io_close(struct io *io);

void io_start(struct io *io, struct io_op *op);

/* Has the kernel begin what was started, which it would otherwise hear of at the next wait. */
void io_flush(struct io *io);

/* Returns the next op to end, whatever signals arrive. At least one must be busy. */
struct io_op *io_wait(struct io *io);

/* Waits for an event until the deadline, and clears it. No op may be busy. */
void io_await_event(struct io *io, int event, uint64_t deadline);

#endif
