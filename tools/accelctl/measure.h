/* SPDX-License-Identifier: MIT */
/*
 * How dispatch is timed. `accelctl bench` and `make bench` share this, and the latter times its
 * floors and peers with the same loops. A function that returns text returns why it failed, or
 * NULL.
 */
#ifndef ACCELCTL_MEASURE_H
#define ACCELCTL_MEASURE_H

#include <accel/accel.h>

/* Long enough for a device to stop polling, and for a socket's peer to be fast asleep. */
#define REST_NS 300000

/* Calls in one pipelined burst. */
#define BURST 100000

typedef const char *trip_fn(void *context);

uint64_t measure_now(void);
void measure_rest(uint64_t ns);

/* Sorts the samples. fraction is from 0 to 1. */
double measure_percentile(double *samples, size_t count, double fraction);

/* Times trips back to back. Each sample includes one read of the clock. */
const char *measure_trips(trip_fn *trip, void *context, double *samples, size_t count);

/* Times trips that each follow a rest. */
const char *measure_rested_trips(trip_fn *trip, void *context, double *samples, size_t count);

/* An empty kernel with three bound buffers, on a device with default settings. */
struct subject {
	accel_device *device;
	accel_queue *queue;
	accel_module *module;
	accel_thunk *thunk;
	accel_buffer *buffers[3];
	uint64_t calls; /* submitted so far */
};

/* The module has a target named "empty". Call subject_close() either way. */
const char *subject_open(struct subject *subject, const char *device, const char *module);
void subject_close(struct subject *subject);

/* Each also checks, by the device's own counters, that what it claims to time is what happened. */
const char *subject_round_trips(struct subject *subject, double *samples, size_t count);
const char *subject_wakes(struct subject *subject, double *samples, size_t count);
const char *subject_pipelined(struct subject *subject, double *ns_per_call);

/* From before the open to the first result. */
const char *measure_open(const char *device, const char *module, double *ms);

#endif
