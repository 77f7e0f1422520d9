/* SPDX-License-Identifier: MIT */
/* What a node costs to run, against XLA's CPU runtime, and to record, at two sizes. */
#include "bench/bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHAIN 1000
#define LAUNCHES 200
#define BYTES 1024
#define NODE_LIMIT_NS 15

struct chain {
	struct subject subject;
	accel_thunk *thunk;
	accel_graph *graph;
};

/* Each node reads what the one before it wrote, in two parameters by turns. */
static void record_chain(struct chain *chain, const char *target)
{
	const accel_shape shape = { ACCEL_F32, 1, { BYTES / sizeof(float) } };
	accel_graph_info info = { sizeof(info) };
	accel_buffer *parameters[2];

	must_work(accel_thunk_create(
		chain->subject.device,
		ACCEL_DESC(accel_thunk_desc, chain->subject.module, target, &shape, 1, NULL, 1),
		&chain->thunk));
	must_work(accel_graph_create(chain->subject.device, &chain->graph));
	for (int i = 0; i < 2; i++)
		must_work(accel_graph_add_parameter(chain->graph, BYTES, &parameters[i]));
	for (int i = 0; i < CHAIN; i++) {
		accel_slice slices[] = { { parameters[i % 2], 0, BYTES },
					 { parameters[1 - i % 2], 0, BYTES } };

		must_work(accel_graph_add_call(chain->graph, chain->thunk,
					       ACCEL_DESC(accel_bindings, slices, 2)));
	}
	must_work(accel_graph_finish(chain->graph));
	must_work(accel_graph_get_info(chain->graph, &info));
	must(info.depth == CHAIN ? NULL : "the graph is no chain");
}

static const char *launch_chain(void *context)
{
	struct chain *chain = context;
	accel_slice slices[] = { { chain->subject.buffers[0], 0, BYTES },
				 { chain->subject.buffers[1], 0, BYTES } };
	accel_fence fence;

	must_work(accel_submit_graph(chain->subject.queue, chain->graph, slices, 2, &fence));
	must_work(accel_wait(fence, 30 * ACCEL_SECOND));
	return NULL;
}

static void check_every_node_runs(struct chain *chain)
{
	float *value = accel_buffer_data(chain->subject.buffers[0]);

	*value = 0;
	record_chain(chain, "count");
	launch_chain(chain);
	must(*value == CHAIN ? NULL : "not every node ran");
	accel_graph_destroy(chain->graph);
	accel_thunk_destroy(chain->thunk);
}

/* xla_chain.py answers each line with a line: first "ready", then the time of a call. */
static FILE *start_xla(pid_t *pid)
{
	const char *command = getenv("XLA_CHAIN_COMMAND");
	char line[64] = "";
	int pair[2] = { -1, -1 };
	FILE *answers;

	if (!command || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair))
		must("XLA_CHAIN_COMMAND is not set; use `make bench`");
	*pid = fork();
	if (!*pid) {
		dup2(pair[1], STDIN_FILENO);
		dup2(pair[1], STDOUT_FILENO);
		execl("/bin/sh", "sh", "-c", command, NULL);
		_exit(127);
	}
	close(pair[1]);
	answers = fdopen(pair[0], "r");
	if (!answers || !fgets(line, sizeof(line), answers) || strcmp(line, "ready\n"))
		must("XLA's chain did not start");
	return answers;
}

static double time_xla(FILE *answers)
{
	char line[64] = "";

	if (write(fileno(answers), "\n", 1) != 1 || !fgets(line, sizeof(line), answers))
		must("XLA's chain has gone");
	return strtod(line, NULL);
}

void bench_graph(void)
{
	struct series ours = { 0 };
	struct series xla = { 0 };
	double samples[LAUNCHES];
	struct chain chain;
	FILE *answers;
	pid_t pid;

	use_cpus(0, 2);
	answers = start_xla(&pid);
	must(subject_open(&chain.subject, NULL, EMPTY_MODULE));
	check_every_node_runs(&chain);
	record_chain(&chain, "empty");
	for (int round = 0; round < ROUNDS; round++) {
		must(measure_trips(launch_chain, &chain, samples, LAUNCHES));
		series_add(&ours, measure_percentile(samples, LAUNCHES, 0.5) / CHAIN);
		series_add(&xla, time_xla(answers));
		measure_rest(10 * ACCEL_MILLISECOND);
	}
	report("graph_node_ns", series_median(&ours), "XLA CPU, jitted chain", series_median(&xla),
	       TIMES_FASTER, 3);
	report("graph_node_ns", series_median(&ours), "limit", NODE_LIMIT_NS, AT_MOST, 1);
	fclose(answers);
	waitpid(pid, NULL, 0);
	accel_graph_destroy(chain.graph);
	accel_thunk_destroy(chain.thunk);
	subject_close(&chain.subject);
}

/* Copies between scattered ranges of one parameter, so that most nodes cut it in a new place. */
static double build_ms(accel_device *device, uint64_t nodes)
{
	uint64_t start = measure_now();
	accel_buffer *memory;
	accel_graph *graph;
	double ms;

	must_work(accel_graph_create(device, &graph));
	must_work(accel_graph_add_parameter(graph, 64 * nodes + 256, &memory));
	for (uint64_t i = 0; i < nodes; i++)
		must_work(accel_graph_add_copy(
			graph, (accel_slice){ memory, i * 2654435761u % (64 * nodes), 256 },
			(accel_slice){ memory, i * 40503u % (64 * nodes), 256 }));
	must_work(accel_graph_finish(graph));
	ms = (double)(measure_now() - start) / ACCEL_MILLISECOND;
	accel_graph_destroy(graph);
	measure_rest(50 * ACCEL_MILLISECOND);
	return ms;
}

void bench_graph_build(void)
{
	struct series small = { 0 };
	struct series large = { 0 };
	accel_device *device;

	must_work(accel_device_open(NULL, NULL, &device));
	for (int round = 0; round < 5; round++) {
		series_add(&small, build_ms(device, 10000));
		series_add(&large, build_ms(device, 100000));
	}
	accel_device_close(device);
	/* Linear would be 10, and quadratic 100. */
	report("graph_build_100k_ms", series_median(&large), "10,000 nodes", series_median(&small),
	       AT_MOST, 20);
}
