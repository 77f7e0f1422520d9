/* SPDX-License-Identifier: MIT */
/* The log and threads, from the C library. */
#include "common/utf8.h"
#include "ports/linux/linux.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SIGNAL_STACK_SIZE 65536
#define MIN_STACK_SIZE (8 << 20)

/* A line may quote a user's data, which must not drive the terminal. */
void port_log(const char *target, const char *line)
{
	char plain[2 * ACCEL_MESSAGE_SIZE];
	char escaped[4 * sizeof(plain)] = "";
	char piece[UTF8_PIECE_SIZE];
	char *end = escaped;

	snprintf(plain, sizeof(plain), "%s: %s", target, line);
	for (const char *at = plain; *at;)
		end = stpcpy(end, utf8_take_escaped(&at, piece));
	fprintf(stderr, "accel: %s\n", escaped);
}

/* Never more than there are. */
static atomic_int own_threads = 1;

struct start {
	void *(*fn)(void *);
	void *arg;
};

void *thread_entry(void *arg)
{
	struct start start = *(struct start *)arg;
	stack_t stack = { .ss_sp = malloc(SIGNAL_STACK_SIZE), .ss_size = SIGNAL_STACK_SIZE };
	stack_t previous = { .ss_flags = SS_DISABLE };

	free(arg);
	if (stack.ss_sp)
		sigaltstack(&stack, &previous);
	start.fn(start.arg);
	own_threads--;
	sigaltstack(&previous, NULL);
	free(stack.ss_sp);
	return NULL;
}

int thread_start(pthread_t *thread, const char *name, void *(*fn)(void *), void *arg)
{
	struct start *start = malloc(sizeof(*start));
	pthread_attr_t attributes;
	size_t stack_size;
	int error;

	if (!start)
		return ENOMEM;
	*start = (struct start){ fn, arg };

	/* Under `ulimit -s unlimited` the default drops to 2 MiB. */
	pthread_attr_init(&attributes);
	pthread_attr_getstacksize(&attributes, &stack_size);
	if (stack_size < MIN_STACK_SIZE)
		pthread_attr_setstacksize(&attributes, MIN_STACK_SIZE);
	error = pthread_create(thread, &attributes, thread_entry, start);
	pthread_attr_destroy(&attributes);
	if (error)
		free(start);
	else
		pthread_setname_np(*thread, name);
	own_threads += !error;
	return error;
}

bool all_threads_are_ours(void)
{
	int ours = own_threads;
	struct stat tasks;

	/* A folder has two links, and one for each folder in it. */
	return !stat("/proc/self/task", &tasks) && tasks.st_nlink == 2 + (nlink_t)ours;
}
