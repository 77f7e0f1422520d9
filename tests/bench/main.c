/* SPDX-License-Identifier: MIT */
#include "bench/bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
	const char *name;
	void (*run)(void);
} groups[] = {
	{ "dispatch", bench_dispatch },
	{ "one-cpu", bench_one_cpu },
	{ "idle", bench_idle },
	{ "matmul", bench_matmul },
	{ "graph", bench_graph },
	{ "graph-build", bench_graph_build },
	{ "threads", bench_threads },
	{ "profiler", bench_profiler },
	{ "watched", bench_watched },
	{ "program-branches", bench_program_branches },
	{ "program-load", bench_program_load },
	{ "staging", bench_staging },
	{ "huge-copy", bench_huge_copy },
	{ "buffers", bench_buffers },
	{ "load", bench_load },
	{ "layout", bench_layout },
	{ "recovery", bench_recovery },
	{ "opencl", bench_opencl },
};

static cpu_set_t all_cpus;
static int targets;
static int missed;

void must(const char *failure)
{
	if (!failure)
		return;
	fprintf(stderr, "bench: %s\n", failure);
	exit(2);
}

void must_work(accel_status status)
{
	must(status ? accel_error_message() : NULL);
}

void series_add(struct series *series, double value)
{
	must(series->count < ROUNDS ? NULL : "too many rounds");
	series->rounds[series->count++] = value;
}

double series_median(struct series *series)
{
	return measure_percentile(series->rounds, series->count, 0.5);
}

void report(const char *key, double ours, const char *peer, double theirs, enum bound bound,
	    double target)
{
	double ratio = bound == TIMES_FASTER ? theirs / ours : ours / theirs;
	bool met = bound == AT_MOST ? ratio <= target : ratio >= target;

	printf("%-26s %9.2f  %-22s %9.2f %7.2fx", key, ours, peer, theirs, ratio);
	if (bound != NO_TARGET) {
		printf("%-7s  %s %-4g %s", bound == TIMES_FASTER ? " faster" : "",
		       bound == AT_MOST ? "<=" : ">=", target, met ? "met" : "MISSED");
		targets++;
		missed += !met;
	}
	putchar('\n');
}

void use_cpus(int first, int count)
{
	cpu_set_t chosen;
	int seen = 0;

	CPU_ZERO(&chosen);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &all_cpus) && seen++ >= first && seen <= first + count)
			CPU_SET(cpu, &chosen);
	}
	must(sched_setaffinity(0, sizeof(chosen), &chosen) ? "it needs two CPUs" : NULL);
}

static bool selected(const char *name, int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], name))
			return true;
	}
	return argc == 1;
}

/* Usage: bench [GROUP...]. The exit status is 1 if a target was missed. */
int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	sched_getaffinity(0, sizeof(all_cpus), &all_cpus);
	must(CPU_COUNT(&all_cpus) < 2 ? "it needs two CPUs" : NULL);
	/* OpenBLAS's threads spin for a while after it is loaded. */
	measure_rest(300 * ACCEL_MILLISECOND);

	printf("%-26s %9s  %-22s %9s %8s%9s%s\n", "figure", "libaccel", "held to", "", "ratio", "",
	       "target");
	for (size_t i = 0; i < sizeof(groups) / sizeof(groups[0]); i++) {
		if (!selected(groups[i].name, argc, argv))
			continue;
		use_cpus(0, CPU_SETSIZE);
		groups[i].run();
	}
	must(targets ? NULL : "no such group");
	printf("%d of %d targets met\n", targets - missed, targets);
	return missed != 0;
}
