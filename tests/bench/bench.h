/* SPDX-License-Identifier: MIT */
/*
 * `make bench`. Each group measures libaccel and what it is held to in alternating rounds, and
 * reports the median of each side's rounds.
 */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "accelctl/measure.h"

#include <sched.h>
#include <sys/types.h>

#define ROUNDS 15
#define EMPTY_MODULE BUILD_DIR "/lib/accel/empty.so"

/* One figure's value in each round. */
struct series {
	double rounds[ROUNDS];
	size_t count;
};

void series_add(struct series *series, double value);
double series_median(struct series *series);

enum bound {
	NO_TARGET,
	AT_MOST,      /* ours / theirs */
	TIMES_FASTER, /* theirs / ours, of times */
	AT_LEAST,     /* ours / theirs, of rates */
};

void report(const char *key, double ours, const char *peer, double theirs, enum bound bound,
	    double target);

/* End the benchmark if a step failed. */
void must(const char *failure);
void must_work(accel_status status);

/* Confines this thread, and what it starts from now on, to `count` of the CPUs from `first` on. */
void use_cpus(int first, int count);

/* Another process, which answers a socket or, between floor_begin() and floor_end(), a line. */
struct echo {
	pid_t pid;
	int socket;
	struct lines *lines;
	uint64_t count;
};

void echo_start(struct echo *echo);
void echo_stop(struct echo *echo);
const char *socket_trip(void *context);
void floor_begin(struct echo *echo);
const char *floor_trip(void *context);
void floor_end(struct echo *echo);

/* PoCL's CPU device, with an empty kernel on three buffers. */
struct pocl *pocl_open(void);
const char *pocl_trip(void *context);
double pocl_pipelined(struct pocl *pocl);
/* A blocking clEnqueueWriteBuffer() to a buffer that is kept. Returns its nanoseconds. */
double pocl_write(struct pocl *pocl, const void *data, size_t size);
void pocl_read(struct pocl *pocl, void *data, size_t size);
/* Takes the one kernel of a file instead. Its parameters are that buffer, zeroed, and a number. */
void pocl_load(struct pocl *pocl, const char *path);
void pocl_bind(struct pocl *pocl, size_t size, int32_t number);
void pocl_chain(struct pocl *pocl, int count, size_t items);
void pocl_close(struct pocl *pocl);

void bench_dispatch(void);
void bench_one_cpu(void);
void bench_idle(void);
void bench_matmul(void);
void bench_graph(void);
void bench_graph_build(void);
void bench_program_branches(void);
void bench_program_load(void);
void bench_threads(void);
void bench_profiler(void);
void bench_watched(void);
void bench_staging(void);
void bench_huge_copy(void);
void bench_buffers(void);
void bench_load(void);
void bench_layout(void);
void bench_recovery(void);
void bench_opencl(void);

#endif
