/* SPDX-License-Identifier: MIT */
/* The two floors: a cache line each way, and a byte each way over a Unix socket. */
#include "bench/bench.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define STOP UINT64_MAX

struct lines {
	_Alignas(128) _Atomic uint64_t ping;
	_Alignas(128) _Atomic uint64_t pong;
};

static void echo_lines(struct lines *lines)
{
	uint64_t seen = 0;

	use_cpus(1, 1);
	while (seen != STOP) {
		uint64_t ping = atomic_load_explicit(&lines->ping, memory_order_acquire);

		if (ping != seen)
			atomic_store_explicit(&lines->pong, ping, memory_order_release);
		seen = ping;
	}
	use_cpus(0, 2);
}

static void echo_main(int socket, struct lines *lines)
{
	char byte;

	while (read(socket, &byte, 1) == 1) {
		if (byte == 'f')
			echo_lines(lines);
		if (write(socket, &byte, 1) != 1)
			break;
	}
	_exit(0);
}

void echo_start(struct echo *echo)
{
	int pair[2];

	echo->lines = mmap(NULL, sizeof(*echo->lines), PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (echo->lines == MAP_FAILED || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair)) {
		must("cannot set up the floors");
		return;
	}
	echo->pid = fork();
	must(echo->pid < 0 ? "cannot fork" : NULL);
	if (!echo->pid) {
		close(pair[0]);
		echo_main(pair[1], echo->lines);
	}
	close(pair[1]);
	echo->socket = pair[0];
}

void echo_stop(struct echo *echo)
{
	close(echo->socket);
	waitpid(echo->pid, NULL, 0);
	munmap(echo->lines, sizeof(*echo->lines));
}

const char *socket_trip(void *context)
{
	const struct echo *echo = context;
	char byte = 'e';

	if (write(echo->socket, &byte, 1) != 1 || read(echo->socket, &byte, 1) != 1)
		return "the socket's peer has gone";
	return NULL;
}

/* Each side gets a CPU of its own and polls without a pause, which is the floor at its best. */
void floor_begin(struct echo *echo)
{
	echo->count = 0;
	echo->lines->ping = 0;
	echo->lines->pong = 0;
	use_cpus(0, 1);
	must(write(echo->socket, "f", 1) == 1 ? NULL : "the floor's peer has gone");
}

const char *floor_trip(void *context)
{
	struct echo *echo = context;

	atomic_store_explicit(&echo->lines->ping, ++echo->count, memory_order_release);
	while (atomic_load_explicit(&echo->lines->pong, memory_order_acquire) != echo->count)
		continue;
	return NULL;
}

void floor_end(struct echo *echo)
{
	char byte;

	echo->lines->ping = STOP;
	must(read(echo->socket, &byte, 1) == 1 ? NULL : "the floor's peer has gone");
	use_cpus(0, 2);
}
