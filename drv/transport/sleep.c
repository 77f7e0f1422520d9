/* SPDX-License-Identifier: MIT */
#include "transport/sleep.h"

#include "transport/clock.h"
#include "transport/fd.h"
#include "transport/io.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/signalfd.h>

/* A call sleeps the quick way for this long. After that a few more system calls do not matter. */
#define QUICK_SLEEP_NS (10 * UINT64_C(1000000))
#define DOZE_NS UINT64_C(1000000)

unsigned fork_generation;

/* Made on first use, and closed when the thread exits. */
static __thread struct {
	struct io io;
	int event; /* never 0, so 0 is none */
	int ring_error;
} self;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool have_exit_key;

static void close_self(void *unused)
{
	io_close(&self.io);
	if (self.event)
		close(self.event);
	self.event = 0;
	self.ring_error = 0;
}

/* The ring and the event are still the parent's. */
static void in_forked_child(void)
{
	fork_generation++;
	close_self(NULL);
}

static void set_up_process(void)
{
	have_exit_key = !pthread_key_create(&exit_key, close_self);
	pthread_atfork(NULL, NULL, in_forked_child);
}

static bool close_at_exit(void)
{
	pthread_once(&once, set_up_process);
	return have_exit_key && !pthread_setspecific(exit_key, &self);
}

unsigned fork_watch(void)
{
	pthread_once(&once, set_up_process);
	return fork_generation;
}

int sleep_event(void)
{
	if (!self.event && close_at_exit()) {
		int event = event_create();

		self.event = event < 0 ? 0 : event;
	}
	return self.event ?: -1;
}

int sleep_probe_ring(void)
{
	if (!self.io.ring)
		self.ring_error = close_at_exit() ? io_use_ring(&self.io) : ENOMEM;
	return self.ring_error;
}

/* One system call on a ring, two without. Signals do not end it. */
static void sleep_quickly(int event, uint64_t deadline, bool use_ring)
{
	struct io_op op = { .kind = IO_EVENT, .fd = event, .deadline = deadline };
	struct io plain = { 0 };
	struct io *io = use_ring ? &self.io : &plain;

	if (use_ring && !self.ring_error)
		sleep_probe_ring();
	io_start(io, &op);
	io_wait(io);
}

/*
 * Ctrl-C should end a call, and a profiler's timer should not, but EINTR does not tell them apart.
 * So ppoll() blocks all but SIGINT and SIGTERM, and a signalfd ends it the moment that any other
 * is pending, whose handler then runs as usual. It is not a ring because io_uring_enter() also
 * gives EINTR when the process is merely stopped and continued.
 */
static accel_status sleep_interruptibly(int event, uint64_t deadline)
{
	struct pollfd fds[2] = { { event, POLLIN }, { -1, POLLIN } };
	struct timespec left;
	sigset_t others;
	sigset_t mask;
	bool interrupted;

	pthread_sigmask(SIG_BLOCK, NULL, &mask);
	sigemptyset(&others);
	for (int signal = 1; signal < NSIG; signal++) {
		if (signal != SIGINT && signal != SIGTERM && !sigismember(&mask, signal))
			sigaddset(&others, signal);
	}
	sigorset(&mask, &mask, &others);
	fds[1].fd = signalfd(-1, &others, SFD_CLOEXEC);
	if (fds[1].fd < 0)
		deadline = earlier(deadline, now_ns() + DOZE_NS);

	interrupted = ppoll(fds, 2, time_left(deadline, &left), &mask) < 0 && errno == EINTR;
	if (fds[0].revents)
		event_clear(event);
	fd_close(&fds[1].fd);
	return interrupted ? ACCEL_INTERRUPTED : ACCEL_OK;
}

accel_status sleep_on(struct sleep *sleep, int event)
{
	uint64_t now = now_ns();
	uint64_t deadline = event < 0 ? earlier(sleep->deadline, now + DOZE_NS) : sleep->deadline;

	if (now >= sleep->deadline)
		return ACCEL_DEADLINE_EXCEEDED;
	if (!sleep->began)
		sleep->began = now;
	if (event < 0 || now - sleep->began >= QUICK_SLEEP_NS)
		return sleep_interruptibly(event, deadline);
	sleep_quickly(event, earlier(deadline, sleep->began + QUICK_SLEEP_NS), sleep->use_ring);
	return ACCEL_OK;
}
