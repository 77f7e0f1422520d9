/* SPDX-License-Identifier: MIT */
#include "scarcity/trial.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_SKIPPED 77

static unsigned my_half;
static size_t normal_fds;
static size_t normal_device_fds;
static size_t normal_mappings;

/* Threads take turns here, and waking one on another CPU would take most of the time. */
static void keep_to_one_cpu(void)
{
	cpu_set_t mask;
	int skip;

	CHECK(!sched_getaffinity(0, sizeof(mask), &mask));
	skip = (int)my_half % CPU_COUNT(&mask);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &mask) && skip--)
			CPU_CLR(cpu, &mask);
	}
	CHECK(!sched_setaffinity(0, sizeof(mask), &mask));
}

void trials_share(void (*half)(void))
{
	int statuses[2];

	for (my_half = 0; my_half < 2; my_half++) {
		pid_t pid = fork();

		CHECK(pid >= 0);
		if (pid)
			continue;
		CHECK(!prctl(PR_SET_PDEATHSIG, SIGKILL));
		keep_to_one_cpu();
		half();
		_exit(0);
	}
	CHECK(wait(&statuses[0]) > 0 && wait(&statuses[1]) > 0);
	if (statuses[0] == W_EXITCODE(EXIT_SKIPPED, 0))
		test_skip("see above");
	CHECK_EQ(statuses[0] | statuses[1], 0);
}

bool trial_is_mine(unsigned number)
{
	return number % 2 == my_half;
}

/* Those of the library's kinds: shared ones, and the address space that it reserves to align. */
static size_t count_its_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	size_t count = 0;
	char line[4096];

	CHECK(maps);
	while (fgets(line, sizeof(line), maps)) {
		char *rest;
		uint64_t start = strtoull(line, &rest, 16);
		uint64_t size = strtoull(rest + 1, &rest, 16) - start;

		count += rest[4] == 's' ||
			 (!strncmp(rest, " ---p", 5) && size >= 1 << 20 && size < 1 << 30);
	}
	fclose(maps);
	return count;
}

/* Buffers' records are kept for good, and reused once there are enough of them. */
static void stock_records(void)
{
	struct fixture f;

	fixture_open_named(&f, "soft", NULL);
	for (int i = 0; i < 128; i++)
		fixture_buffer(&f, NULL, 1);
	fixture_close(&f);
}

void trials_begin(const struct session *plan)
{
	/* Or each thread's heap would look like a reservation. */
	mallopt(M_ARENA_MAX, 1);
	stock_records();
	for (int i = 0; i < 3; i++) {
		struct session session = *plan;
		pthread_t thread;

		CHECK(!pthread_create(&thread, NULL, session_run, &session));
		CHECK(!pthread_join(thread, NULL));
		if (session.errors || *session.complaint)
			FAIL("with nothing failing: %d errors; %s", session.errors,
			     session.complaint);
		normal_device_fds = session.device_fds;
	}
	EVENTUALLY(count_entries("/proc/self/task") == 1);
	normal_fds = count_fds(getpid());
	normal_mappings = count_its_mappings();
	heap_watch(true);
}

static const char *find_leftover(void)
{
	static char text[512];
	Dl_info code;
	void *caller;

	if (count_entries("/proc/self/task") != 1)
		return "a thread";
	if (waitpid(-1, NULL, WNOHANG | __WALL) != -1 || errno != ECHILD)
		return "a process";
	if (count_fds(getpid()) > normal_fds)
		return "an fd";
	if (count_its_mappings() > normal_mappings)
		return "a mapping";
	caller = heap_find_leak();
	if (!caller)
		return NULL;
	CHECK(dladdr(caller, &code));
	snprintf(text, sizeof(text), "memory from %s+%#tx", code.dli_fname,
		 (char *)caller - (char *)code.dli_fbase);
	return text;
}

void trial_judge(const struct session *session, const char *what)
{
	uint64_t give_up = test_now() + PATIENCE / 10;
	const char *leftover;

	if (*session->complaint)
		FAIL("when %s fails: %s", what, session->complaint);
	if (session->device_fds > normal_device_fds)
		FAIL("when %s fails, the device leaks an fd", what);
	while ((leftover = find_leftover()) && test_now() < give_up)
		test_sleep(100000);
	if (leftover)
		FAIL("when %s fails, %s is left behind", what, leftover);
}
