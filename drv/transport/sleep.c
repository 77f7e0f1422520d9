/* SPDX-License-Identifier: MIT */
/*
 * Ctrl-C should end a call and a profiler's timer should not, but EINTR does not tell them apart.
 * So from its first sleep on, a call blocks SIGINT and SIGTERM and ignores EINTR, and lets those
 * two in only through sleep_interruptibly(), where nothing else can be the cause.
 *
 * An interpreter only notes a signal, on whichever thread gets it and perhaps before the call. So
 * if one listens, it is asked before and after each slow sleep, and its answer alone counts.
 */
#include "transport/sleep.h"

#include "transport/clock.h"
#include "transport/fd.h"
#include "transport/interpreter.h"
#include "transport/io.h"

#include <linux/futex.h>
#include <poll.h>
#include <sys/signalfd.h>

#define MS UINT64_C(1000000)

/* A call sleeps the quick way for this long. After that a few more system calls do not matter. */
#define QUICK_SLEEP_NS (10 * MS)

/* How often a thread that sleeps without an fd looks for signals. */
#define SIGNAL_CHECK_NS (50 * MS)

/* How often an interpreter is asked. */
#define INTERPRETER_CHECK_NS (25 * MS)

/* Each is an fd until its thread exits. Threads beyond these get by without. */
#define MAX_RINGS 64

unsigned fork_generation;

static __thread struct io thread_io;
static __thread bool tried_ring;
static atomic_uint ring_count;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool have_exit_key;

static void close_ring(void *unused)
{
	io_close(&thread_io);
	tried_ring = false;
	atomic_fetch_sub(&ring_count, 1);
}

/* The ring is still the parent's. */
static void in_forked_child(void)
{
	fork_generation++;
	close_ring(NULL);
	ring_count = 0;
	if (have_exit_key)
		pthread_setspecific(exit_key, NULL);
}

static void set_up_process(void)
{
	have_exit_key = !pthread_key_create(&exit_key, close_ring);
	pthread_atfork(NULL, NULL, in_forked_child);
}

unsigned fork_watch(void)
{
	pthread_once(&once, set_up_process);
	return fork_generation;
}

static struct io *ring_of_thread(void)
{
	if (tried_ring)
		return &thread_io;
	if (atomic_fetch_add(&ring_count, 1) < MAX_RINGS && have_exit_key &&
	    !pthread_setspecific(exit_key, &thread_io)) {
		tried_ring = true;
		io_use_ring(&thread_io);
	} else {
		atomic_fetch_sub(&ring_count, 1);
	}
	return &thread_io;
}

static void block_signals(struct sleep *sleep)
{
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGINT);
	sigaddset(&stop, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &stop, &sleep->mask);
}

/* Returns the end of the call's quick sleeping, or 0 if that is past. */
static uint64_t begin(struct sleep *sleep, uint64_t now)
{
	if (!sleep->began) {
		sleep->began = now;
		sleep->cancel_state = cancel_disable();
		block_signals(sleep);
	}
	return now - sleep->began < QUICK_SLEEP_NS
		       ? earlier(sleep->deadline, sleep->began + QUICK_SLEEP_NS)
		       : 0;
}

void sleep_end(struct sleep *sleep)
{
	if (!sleep->began)
		return;
	if (sleep->event)
		close(sleep->event);
	pthread_sigmask(SIG_SETMASK, &sleep->mask, NULL);
	cancel_restore(&sleep->cancel_state);
}

/*
 * ppoll() blocks all other signals, and a signalfd ends it the moment that one is pending, whose
 * handler then runs as usual. It is not a ring because io_uring_enter() also gives EINTR when the
 * process is merely stopped and continued. True if SIGINT or SIGTERM was handled.
 */
static bool poll_for_signal(const struct sleep *sleep, struct pollfd *watched, uint64_t deadline)
{
	struct pollfd fds[2] = { *watched, { -1, POLLIN } };
	struct timespec left;
	sigset_t others;
	sigset_t mask;
	bool interrupted;

	sigemptyset(&others);
	for (int signal = 1; signal < NSIG; signal++) {
		if (signal != SIGINT && signal != SIGTERM && !sigismember(&sleep->mask, signal))
			sigaddset(&others, signal);
	}
	sigorset(&mask, &sleep->mask, &others);
	if (watched->fd >= 0)
		fds[1].fd = fd_above_stdio(signalfd(-1, &others, SFD_CLOEXEC));
	if (fds[1].fd < 0)
		deadline = earlier(deadline, now_ns() + MS);

	interrupted = ppoll(fds, 2, time_left(deadline, &left), &mask) < 0 && errno == EINTR;
	*watched = fds[0];
	fd_close(&fds[1].fd);
	return interrupted;
}

/* Its handlers run under the caller's mask, which they may change, or pass on to a child. */
static accel_status ask_interpreter(struct sleep *sleep)
{
	unsigned generation = fork_generation;
	bool raised;

	pthread_sigmask(SIG_SETMASK, &sleep->mask, NULL);
	raised = interpreter_check() == ACCEL_INTERRUPTED;
	block_signals(sleep);
	/* Nothing would wake a child that a handler has forked. */
	return raised || generation != fork_generation ? ACCEL_INTERRUPTED : ACCEL_OK;
}

/* The latest that a slow sleep may end. The first only leads to the interpreter's first check. */
static uint64_t slow_deadline(const struct sleep *sleep, uint64_t now)
{
	if (!interpreter_listens())
		return sleep->deadline;
	return sleep->asked ? earlier(sleep->deadline, now + INTERPRETER_CHECK_NS) : now;
}

static accel_status judge_signals(struct sleep *sleep, bool handled)
{
	if (!interpreter_listens())
		return handled ? ACCEL_INTERRUPTED : ACCEL_OK;
	sleep->asked = true;
	return ask_interpreter(sleep);
}

/* With an event of -1 it only looks. */
static accel_status sleep_interruptibly(struct sleep *sleep, int event, uint64_t deadline)
{
	struct pollfd watched = { event, POLLIN };
	bool handled = poll_for_signal(sleep, &watched, event < 0 ? 0 : deadline);

	if (watched.revents)
		event_clear(event);
	return judge_signals(sleep, handled);
}

accel_status sleep_on_fd(struct sleep *sleep, int fd, short events)
{
	struct pollfd watched = { fd, events };
	uint64_t now = now_ns();

	if (now >= sleep->deadline)
		return ACCEL_DEADLINE_EXCEEDED;
	begin(sleep, now);
	return judge_signals(sleep, poll_for_signal(sleep, &watched, slow_deadline(sleep, now)));
}

accel_status sleep_on_line(struct sleep *sleep, struct transport *transport, struct line line,
			   bool use_ring)
{
	uint64_t now = now_ns();
	uint64_t quick_until;

	if (now >= sleep->deadline)
		return ACCEL_DEADLINE_EXCEEDED;
	quick_until = begin(sleep, now);
	if (!quick_until)
		return sleep_interruptibly(sleep, line.event, slow_deadline(sleep, now));
	transport->ops->wait(transport, line, use_ring ? ring_of_thread() : &(struct io){ 0 },
			     quick_until);
	return ACCEL_OK;
}

/* Pairs with the exchange in sleep_wake(). */
static bool take_wake_up(struct sleep *sleep)
{
	return atomic_exchange(&sleep->woken, 0);
}

static void futex_sleep(struct sleep *sleep, uint64_t deadline)
{
	struct timespec left;

	syscall(SYS_futex, &sleep->woken, FUTEX_WAIT_PRIVATE, 0, time_left(deadline, &left));
	take_wake_up(sleep);
}

/*
 * A futex, since any number of threads may be here and fds are scarce. Only the main thread gets
 * an event: the kernel offers it signals first, and would give one that it has blocked to another.
 */
accel_status sleep_until_woken(struct sleep *sleep)
{
	uint64_t now = now_ns();
	uint64_t quick_until;
	uint64_t until;

	if (now >= sleep->deadline)
		return ACCEL_DEADLINE_EXCEEDED;
	quick_until = begin(sleep, now);
	if (quick_until) {
		futex_sleep(sleep, quick_until);
		return ACCEL_OK;
	}
	if (!sleep->event && gettid() == getpid()) {
		int event = event_create();

		sleep->event = event < 0 ? 0 : event;
	}
	if (take_wake_up(sleep))
		return ACCEL_OK;
	until = slow_deadline(sleep, now);
	if (sleep->event)
		return sleep_interruptibly(sleep, sleep->event, until);
	futex_sleep(sleep, earlier(until, now + SIGNAL_CHECK_NS));
	return sleep_interruptibly(sleep, -1, 0);
}

void sleep_wake(struct sleep *sleep)
{
	if (atomic_exchange(&sleep->woken, 1))
		return;
	if (sleep->event)
		event_raise(sleep->event);
	else
		syscall(SYS_futex, &sleep->woken, FUTEX_WAKE_PRIVATE, 1);
}
