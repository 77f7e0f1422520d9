/* SPDX-License-Identifier: MIT */
/* Kernels that go wrong, or look at the process around them. */
#include <accel/kernel.h>
#include <accel/ring.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *volatile wild = (char *)0x1234;

static accel_status segfault(const accel_call *call)
{
	*wild = 1;
	return ACCEL_OK;
}

static accel_status write_argument(const accel_call *call)
{
	*(char *)call->args[0].data = 1;
	return ACCEL_OK;
}

static accel_status segfault_early(const accel_call *call, void **state)
{
	return segfault(call);
}

static void segfault_range(void *context, size_t begin, size_t end)
{
	if (begin)
		segfault(context);
	pause();
}

static accel_status segfault_on_helper(const accel_call *call)
{
	accel_call_parallel_for(call, 2, 1, segfault_range, NULL);
	return ACCEL_OK;
}

static accel_status overflow_stack(const accel_call *call)
{
	volatile char frame[1024];

	frame[0] = 0;
	return wild ? overflow_stack(call) + frame[0] : ACCEL_OK;
}

static accel_status call_abort(const accel_call *call)
{
	abort();
}

static accel_status abort_soon(const accel_call *call)
{
	usleep(50000);
	abort();
}

static accel_status call_exit(const accel_call *call)
{
	exit(0);
}

static accel_status hang(const accel_call *call)
{
	while (wild)
		pause();
	return ACCEL_OK;
}

static accel_status hang_early(const accel_call *call, void **state)
{
	return hang(call);
}

/* The child holds the control socket open, for a while. */
static accel_status fork_and_die(const accel_call *call)
{
	pid_t child = fork();

	if (!child) {
		sleep(60);
		_exit(0);
	}
	*(int64_t *)call->results[0].data = child;
	return raise(SIGKILL);
}

static accel_status talk(const accel_call *call)
{
	printf("printed\n");
	accel_call_log(call, "logged %d\x1b[2J é\xc2\x9b\xff\n", 7);
	return ACCEL_OK;
}

/* The rings of the device's only queue. */
static struct accel_ring find_ring(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	void *start = NULL;
	char line[512];

	while (maps && fgets(line, sizeof(line), maps)) {
		if (strstr(line, "accel-rings") && sscanf(line, "%p", &start) == 1)
			break;
	}
	if (!start)
		abort();
	fclose(maps);
	return accel_ring_at(start, 1024);
}

/* Argument: [seed, done, completions]. Fills the completions with noise, and never returns. */
static accel_status scribble(const accel_call *call)
{
	const uint64_t *values = call->args[0].data;
	struct accel_ring ring = find_ring();
	unsigned seed = (unsigned)values[0];

	for (size_t i = 0; i < 8 * sizeof(*ring.completions); i++)
		((char *)ring.completions)[i] = (char)(rand_r(&seed) | 1);
	accel_publish(&ring.header->completions, values[2]);
	accel_publish(&ring.header->done, values[1]);
	return hang(call);
}

/* Argument: [seed, stores]. Overwrites random words of all that the device shares but buffers. */
static accel_status vandalise(const accel_call *call)
{
	const uint64_t *values = call->args[0].data;
	FILE *maps = fopen("/proc/self/maps", "re");
	unsigned seed = (unsigned)values[0];
	char line[512];

	while (maps && fgets(line, sizeof(line), maps)) {
		uint64_t *start;
		void *end;

		if (!strstr(line, "memfd:accel-") || !strstr(line, " rw-s ") ||
		    strstr(line, "accel-buffers") ||
		    sscanf(line, "%p-%p", (void **)&start, &end) != 2)
			continue;
		for (uint64_t i = 0; i < values[1]; i++) {
			/* Most of what matters lies near the start. */
			size_t words = (size_t)((uint64_t *)end - start) >> rand_r(&seed) % 12;
			uint64_t noise = (uint64_t)rand_r(&seed) << 33 ^ (uint64_t)rand_r(&seed);

			start[(size_t)rand_r(&seed) % words] = noise >> rand_r(&seed) % 64;
		}
	}
	if (maps)
		fclose(maps);
	return ACCEL_OK;
}

/* clang-format off */
ACCEL_MODULE(
	{ "segfault", segfault },
	{ "segfault_early", segfault, .instantiate = segfault_early },
	{ "segfault_on_helper", segfault_on_helper },
	{ "write_argument", write_argument },
	{ "overflow_stack", overflow_stack },
	{ "abort", call_abort },
	{ "abort_soon", abort_soon },
	{ "exit", call_exit },
	{ "hang", hang },
	{ "hang_early", hang, .instantiate = hang_early },
	{ "fork_and_die", fork_and_die },
	{ "talk", talk },
	{ "scribble", scribble },
	{ "vandalise", vandalise });
/* clang-format on */
