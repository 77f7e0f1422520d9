/* SPDX-License-Identifier: MIT */
#include "transport/io.h"

#include "transport/clock.h"
#include "transport/fd.h"

#include <liburing.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>

/*
 * Without DEFER_TASKRUN (Linux 6.1) the kernel completes requests by interrupting the thread,
 * which the host's own system calls would see as EINTR.
 */
#define RING_FLAGS (IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN)

#define MAX_REPEATS 100
#define REPEAT_PAUSE_NS 1000000

int io_use_ring(struct io *io)
{
	struct io_uring *ring = malloc(sizeof(*ring));
	int result = ring ? io_uring_queue_init(2 * IO_MAX_OPS, ring, RING_FLAGS) : -ENOMEM;

	if (result) {
		free(ring);
		return -result;
	}
	ring->ring_fd = fd_above_stdio(ring->ring_fd);
	ring->enter_ring_fd = ring->ring_fd;
	io->ring = ring;

	/* A filter may allow setting a ring up, yet deny using it. */
	result = io_uring_get_events(ring);
	if (result < 0)
		io_close(io);
	return result < 0 ? -result : 0;
}

const char *io_explain(int error)
{
	switch (error) {
	case EPERM:
	case EACCES:
		return "io_uring is denied by seccomp, a security module or "
		       "kernel.io_uring_disabled";
	case ENOSYS:
		return "the kernel has no io_uring, or a seccomp filter hides it";
	case EINVAL:
		return "the kernel is older than 6.1";
	case ENOMEM:
		return "no memory for a ring; RLIMIT_MEMLOCK may be too small";
	default:
		return "a ring could not be set up";
	}
}

bool io_register(struct io *io, void *data, size_t size)
{
	return io->ring && !io_uring_register_buffers(io->ring, &(struct iovec){ data, size }, 1);
}

void io_close(struct io *io)
{
	if (!io->ring)
		return;
	io_uring_queue_exit(io->ring);
	free(io->ring);
	io->ring = NULL;
}

void io_start(struct io *io, struct io_op *op)
{
	struct io_op **place = io->ops;

	while (*place)
		place++;
	*place = op;
	op->busy = true;
	op->queued = false;
}

static struct io_op *end_op(struct io *io, struct io_op *op, int result)
{
	struct io_op **place = io->ops;

	while (*place != op)
		place++;
	*place = NULL;
	op->busy = false;
	op->result = result;
	return op;
}

static void prepare_read(struct io_uring_sqe *sqe, const struct io_op *op)
{
	if (op->read.registered)
		io_uring_prep_read_fixed(sqe, op->fd, op->read.data, op->read.size, op->read.offset,
					 0);
	else
		io_uring_prep_read(sqe, op->fd, op->read.data, op->read.size, op->read.offset);
	if (op->read.on_worker)
		sqe->flags |= IOSQE_ASYNC;
}

/* liburing 2.3 has no function for this. */
static void prepare_command(struct io_uring_sqe *sqe, const struct io_op *op)
{
	*sqe = (struct io_uring_sqe){
		.opcode = IORING_OP_URING_CMD,
		.fd = op->fd,
		.cmd_op = op->command.number,
		.addr3 = (uintptr_t)op->command.argument,
	};
}

/*
 * A deadline is a linked, absolute timeout, so a wait that a signal cuts short can simply be
 * repeated, and no request ever needs cancelling.
 */
static void queue_op(struct io *io, struct io_op *op)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(io->ring);

	if (op->kind == IO_EVENT)
		io_uring_prep_read(sqe, op->fd, &op->count, sizeof(op->count), 0);
	else if (op->kind == IO_POLL)
		io_uring_prep_poll_add(sqe, op->fd, POLLIN);
	else if (op->kind == IO_SEND)
		io_uring_prep_sendmsg(sqe, op->fd, op->message, MSG_NOSIGNAL);
	else if (op->kind == IO_READ)
		prepare_read(sqe, op);
	else if (op->kind == IO_COMMAND)
		prepare_command(sqe, op);
	else
		io_uring_prep_recvmsg(sqe, op->fd, op->message, 0);
	io_uring_sqe_set_data(sqe, op);
	op->queued = true;
	if (op->deadline == NEVER)
		return;

	sqe->flags |= IOSQE_IO_LINK;
	op->timespec[0] = (int64_t)(op->deadline / NS_PER_SECOND);
	op->timespec[1] = (int64_t)(op->deadline % NS_PER_SECOND);
	sqe = io_uring_get_sqe(io->ring);
	io_uring_prep_link_timeout(sqe, (struct __kernel_timespec *)op->timespec,
				   IORING_TIMEOUT_ABS);
	io_uring_sqe_set_data(sqe, NULL);
}

static struct io_op *reap(struct io *io)
{
	struct io_uring_cqe *cqe;

	while (io_uring_cq_ready(io->ring) && !io_uring_peek_cqe(io->ring, &cqe)) {
		struct io_op *op = io_uring_cqe_get_data(cqe);
		int result = cqe->res;

		io_uring_cqe_seen(io->ring, cqe);
		if (op)
			return end_op(io, op, result);
	}
	return NULL;
}

static void queue_new_ops(struct io *io)
{
	for (int i = 0; i < IO_MAX_OPS; i++) {
		if (io->ops[i] && !io->ops[i]->queued)
			queue_op(io, io->ops[i]);
	}
}

/* What fails to go stays in the ring, and the next wait sees to it. */
void io_flush(struct io *io)
{
	if (!io->ring)
		return;
	queue_new_ops(io);
	io_uring_submit(io->ring);
}

static struct io_op *wait_on_ring(struct io *io)
{
	struct io_op *op = reap(io);
	int result;

	if (op)
		return op;
	queue_new_ops(io);
	result = io_uring_submit_and_wait(io->ring, 1);
	/* The host may install a seccomp filter at any time. The busy ops carry on without. */
	if (result < 0 && result != -EINTR)
		io_close(io);
	return NULL;
}

static int perform(struct io_op *op)
{
	ssize_t result = 0;

	if (op->kind == IO_EVENT)
		result = read(op->fd, &op->count, sizeof(op->count));
	else if (op->kind == IO_SEND)
		result = sendmsg(op->fd, op->message, MSG_DONTWAIT | MSG_NOSIGNAL);
	else if (op->kind == IO_RECEIVE)
		result = recvmsg(op->fd, op->message, MSG_DONTWAIT);
	else if (op->kind == IO_READ)
		result = pread(op->fd, op->read.data, op->read.size, (off_t)op->read.offset);
	else if (op->kind == IO_COMMAND)
		result = ioctl(op->fd, op->command.number, op->command.argument);
	return result < 0 ? -errno : (int)result;
}

static struct io_op *wait_in_poll(struct io *io)
{
	struct pollfd fds[IO_MAX_OPS];
	struct io_op *ops[IO_MAX_OPS];
	uint64_t deadline = NEVER;
	struct timespec left;
	nfds_t count = 0;

	for (int i = 0; i < IO_MAX_OPS; i++) {
		struct io_op *op = io->ops[i];

		if (!op)
			continue;
		if (op->kind == IO_COMMAND && !op->command.polled)
			return end_op(io, op, perform(op));
		deadline = earlier(deadline, op->deadline);
		fds[count] = (struct pollfd){ op->fd, op->kind == IO_SEND ? POLLOUT : POLLIN };
		ops[count++] = op;
	}
	ppoll(fds, count, time_left(deadline, &left), NULL);

	for (nfds_t i = 0; i < count; i++) {
		int result = fds[i].revents ? perform(ops[i]) : -EAGAIN;

		if (result != -EAGAIN)
			return end_op(io, ops[i], result);
		if (ops[i]->deadline <= now_ns())
			return end_op(io, ops[i], -ECANCELED);
	}
	return NULL;
}

/* A message that the kernel had no memory for is still whole, and giving up would cost a device. */
static bool is_worth_repeating(const struct io_op *op)
{
	return (op->kind == IO_SEND || op->kind == IO_RECEIVE) &&
	       (op->result == -ENOMEM || op->result == -ENOBUFS);
}

struct io_op *io_wait(struct io *io)
{
	for (int repeats = 0;;) {
		struct io_op *op = io->ring ? wait_on_ring(io) : wait_in_poll(io);

		if (!op)
			continue;
		if (!is_worth_repeating(op) || repeats++ == MAX_REPEATS)
			return op;
		nanosleep(&(struct timespec){ .tv_nsec = REPEAT_PAUSE_NS }, NULL);
		io_start(io, op);
	}
}

void io_await_event(struct io *io, int event, uint64_t deadline)
{
	struct io_op op = { IO_EVENT, event, NULL, deadline };

	io_start(io, &op);
	io_wait(io);
}
