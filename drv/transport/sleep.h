/* SPDX-License-Identifier: MIT */
/* How the host's own threads sleep. Every blocking call comes here. */
#ifndef TRANSPORT_SLEEP_H
#define TRANSPORT_SLEEP_H

#include "transport/transport.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

/* One blocking call, which may sleep several times. Set deadline, and zero the rest. */
struct sleep {
	uint64_t deadline;
	uint64_t began;
	atomic_uint woken;
	atomic_int event; /* what sleep_wake() also raises; never 0, so 0 is none */
	int cancel_state;
	bool asked;    /* the interpreter, at least once */
	sigset_t mask; /* the caller's */
};

/*
 * Sleep until sleep_wake(), or until the device raises a line, and perhaps for less: ACCEL_OK only
 * means "look again". Otherwise ACCEL_DEADLINE_EXCEEDED or ACCEL_INTERRUPTED, with no message set.
 * They may run an interpreter's code, so hold no lock, and pass ACCEL_INTERRUPTED on if you can.
 */
accel_status sleep_until_woken(struct sleep *sleep);
accel_status sleep_on_line(struct sleep *sleep, struct transport *transport, struct line line,
			   bool use_ring);

/* The same until poll() would find one of these events, for waits that are rare. */
accel_status sleep_on_fd(struct sleep *sleep, int fd, short events);

/* From any thread. The caller must keep the sleeper from sleep_end() meanwhile, with a lock. */
void sleep_wake(struct sleep *sleep);

void sleep_end(struct sleep *sleep);

/* Returns fork_generation, which from then on is different in a forked child. */
unsigned fork_watch(void);
extern __attribute__((visibility("hidden"))) unsigned fork_generation;

static inline int cancel_disable(void)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	return state;
}

static inline void cancel_restore(const int *state)
{
	pthread_setcancelstate(*state, NULL);
}

/* No call is a cancellation point. This holds pthread_cancel() off to the end of the block. */
#define NO_CANCELLING \
	__attribute__((cleanup(cancel_restore), unused)) int cancel_state = cancel_disable()

#endif
