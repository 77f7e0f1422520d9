/* SPDX-License-Identifier: MIT */
/* How the host's own threads sleep. Every blocking call comes here. */
#ifndef TRANSPORT_SLEEP_H
#define TRANSPORT_SLEEP_H

#include <accel/status.h>
#include <stdbool.h>

/* One blocking call, which may sleep several times. Set the first two fields. */
struct sleep {
	uint64_t deadline;
	bool use_ring;
	uint64_t began;
};

/*
 * Sleeps until the event is raised, and perhaps for less: ACCEL_OK only means "look again".
 * Otherwise ACCEL_DEADLINE_EXCEEDED or ACCEL_INTERRUPTED, with no message set.
 */
accel_status sleep_on(struct sleep *sleep, int event);

/* This thread's own event. If there is no fd for it, -1, on which sleep_on() dozes briefly. */
int sleep_event(void);

/* 0 if this thread can use io_uring, else the errno. */
int sleep_probe_ring(void);

/* Returns fork_generation, which from then on is different in a forked child. */
unsigned fork_watch(void);
extern __attribute__((visibility("hidden"))) unsigned fork_generation;

#endif
