/* SPDX-License-Identifier: MIT */
/* The programs in docs/examples. */
#include "harness/fixture.h"
#include "shell.h"

#include <errno.h>
#include <glob.h>
#include <linux/sockios.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define EXAMPLE(name) "'" BUILD_DIR "/examples/" name "'"

/* As in server.c. */
#define CLIENTS 64
#define RING_CALLS 32
#define WIDTH 16
#define MAX_ROWS 16384

struct server {
	pid_t pid;
	pid_t device;
};

static float matrix[MAX_ROWS * WIDTH];

/* The start of a file, or "". It lasts until the next call. */
static const char *text_of(const char *path)
{
	static char text[256];
	FILE *file = fopen(path, "re");

	text[file ? fread(text, 1, sizeof(text) - 1, file) : 0] = '\0';
	if (file)
		fclose(file);
	return text;
}

/* So that a failed test leaves no server behind. */
static void die_with_the_tests(void)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static struct server start_server(void)
{
	struct server server;
	accel_device *device;

	if (accel_device_open("soft:io=io_uring", NULL, &device) == ACCEL_UNAVAILABLE)
		test_skip(accel_error_message());
	accel_device_close(device);
	server.pid = shell_start("exec " EXAMPLE("server") " socket >log", die_with_the_tests);
	EVENTUALLY(strchr(text_of(test_path("log")), '\n'));
	server.device = (pid_t)strtol(strrchr(text_of(test_path("log")), ' '), NULL, 10);
	CHECK(server.device > 1);
	return server;
}

static void check_exit(struct server server, int status)
{
	CHECK_EQ(shell_wait(server.pid), status);
	if (strstr(shell_err, "Sanitizer") || (!status && *shell_err))
		FAIL("%s", shell_err);
	CHECK(access(test_path("socket"), F_OK));
}

static void stop_server(struct server server)
{
	CHECK_EQ(kill(server.pid, SIGTERM), 0);
	check_exit(server, 0);
}

static long most_in_flight(void)
{
	const char *report = strstr(text_of(test_path("log")), "at most ");

	CHECK(report);
	return strtol(report + strlen("at most "), NULL, 10);
}

static int dial(void)
{
	struct sockaddr_un address = { AF_UNIX };
	struct timeval patience = { PATIENCE / ACCEL_SECOND };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", test_path("socket"));
	CHECK_EQ(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)), 0);
	CHECK_EQ(connect(fd, (struct sockaddr *)&address, sizeof(address)), 0);
	return fd;
}

static void put(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t sent = TEMP_FAILURE_RETRY(
			send(fd, (const char *)data + done, size - done, MSG_NOSIGNAL));

		CHECK(sent > 0);
		done += (size_t)sent;
	}
}

static void get(int fd, void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(recv(fd, (char *)data + done, size - done, 0));

		CHECK(got > 0);
		done += (size_t)got;
	}
}

static bool hung_up(int fd)
{
	ssize_t got = TEMP_FAILURE_RETRY(recv(fd, &(char){ 0 }, 1, 0));

	return !got || (got < 0 && errno == ECONNRESET);
}

static bool all_read(int fd)
{
	int unread;

	return !ioctl(fd, SIOCOUTQ, &unread) && !unread;
}

/* Small whole numbers, so that the sums are exact. */
static float element(uint32_t seed, size_t index)
{
	return (float)(seed + index % 101);
}

static void ask(int fd, uint32_t rows, uint32_t columns, uint32_t seed)
{
	size_t count = (size_t)rows * columns;

	for (size_t i = 0; i < count; i++)
		matrix[i] = element(seed, i);
	put(fd, (uint32_t[]){ rows, columns }, 8);
	put(fd, matrix, count * sizeof(float));
}

static void expect_sums(int fd, uint32_t rows, uint32_t seed)
{
	uint32_t reply[2];
	float sum = 0;

	get(fd, reply, sizeof(reply));
	CHECK_EQ(reply[0], ACCEL_OK);
	CHECK_EQ(reply[1], rows * sizeof(float[WIDTH]));
	get(fd, matrix, reply[1]);
	for (size_t i = 0; i < (size_t)rows * WIDTH; i++) {
		sum = (i % WIDTH ? sum : 0) + element(seed, i);
		if (matrix[i] != sum)
			FAIL("element %zu of request %u is %g, want %g", i, seed, matrix[i], sum);
	}
}

static void expect_error(int fd, accel_status status, const char *part)
{
	char message[2048] = "";
	uint32_t reply[2];

	get(fd, reply, sizeof(reply));
	CHECK_EQ(reply[0], status);
	CHECK(reply[1] < sizeof(message));
	get(fd, message, reply[1]);
	CHECK_CONTAINS(message, part);
}

/* The server refuses this by itself, and so after it has dealt with all that it read before. */
static void synchronise(void)
{
	int fd = dial();

	put(fd, (uint32_t[]){ UINT32_MAX, UINT32_MAX }, 8);
	expect_error(fd, ACCEL_RESOURCE_EXHAUSTED, "at most 1 MiB");
	CHECK(hung_up(fd));
	close(fd);
}

static bool turned_away(void)
{
	int fd = dial();
	bool refused;

	send(fd, (uint32_t[]){ UINT32_MAX, UINT32_MAX }, 8, MSG_NOSIGNAL);
	refused = hung_up(fd);
	close(fd);
	return refused;
}

static bool all_stopped(pid_t pid)
{
	char pattern[64];
	glob_t threads;
	bool stopped = true;

	snprintf(pattern, sizeof(pattern), "/proc/%d/task/*/stat", pid);
	CHECK_EQ(glob(pattern, 0, NULL, &threads), 0);
	for (size_t i = 0; i < threads.gl_pathc; i++)
		stopped = stopped && strstr(text_of(threads.gl_pathv[i]), ") T ");
	globfree(&threads);
	return stopped;
}

/* Stops the device, and gives the server more requests than its ring holds. Each fifth is bad. */
#define PILE 50
#define IS_BAD(i) ((i) % 5 == 1)

static void pile_up(struct server server, int *fds)
{
	CHECK_EQ(kill(server.device, SIGSTOP), 0);
	EVENTUALLY(all_stopped(server.device));
	for (uint32_t i = 0; i < PILE; i++) {
		fds[i] = dial();
		ask(fds[i], i + 1, WIDTH - IS_BAD(i), i);
	}
	for (uint32_t i = 0; i < PILE; i++)
		EVENTUALLY(all_read(fds[i]));
	synchronise();
}

static void expect_pile(const int *fds, uint32_t first)
{
	for (uint32_t i = first; i < PILE; i++) {
		if (IS_BAD(i))
			expect_error(fds[i], ACCEL_INVALID_ARGUMENT, ",15] and f32[16,16]");
		else
			expect_sums(fds[i], i + 1, i);
		close(fds[i]);
	}
}

TEST(examples, graph)
{
	CHECK_RUNS(EXAMPLE("graph"));
	CHECK_CONTAINS(shell_out, "3 nodes, 2 deep: 0 1 0 -3 -8 -15\n");
}

TEST(examples, transfer)
{
	/* 1.5 and -4. */
	CHECK_RUNS("printf '\\0\\0\\300\\77\\0\\0\\200\\300' >x");
	CHECK_RUNS(EXAMPLE("transfer") " x");
	CHECK(!strcmp(shell_out, "3\n-8\n"));
	CHECK_RUNS("ACCEL_DEVICE=soft:memory=discrete " EXAMPLE("transfer") " x");
	CHECK(!strcmp(shell_out, "3\n-8\n"));
}

TEST(examples, program)
{
	CHECK_RUNS(EXAMPLE("program"));
	CHECK_CONTAINS(shell_out, "3 nodes, 1 on the host: 2 7 15 26\n");
}

TEST(examples, server_fills_its_ring_and_a_bad_request_fails_alone)
{
	struct server server = start_server();
	int fds[PILE];

	pile_up(server, fds);
	CHECK_EQ(kill(server.device, SIGCONT), 0);
	expect_pile(fds, 0);
	stop_server(server);
	CHECK(most_in_flight() >= RING_CALLS);
}

TEST(examples, server_answers_pipelined_requests_of_more_clients_than_it_holds)
{
	struct server server = start_server();
	uint32_t rows[2 * CLIENTS][8];
	int fds[2 * CLIENTS];

	for (uint32_t i = 0; i < ARRAY_SIZE(fds); i++) {
		fds[i] = dial();
		for (uint32_t j = 0; j < 8; j++) {
			rows[i][j] = test_random() % 20;
			ask(fds[i], rows[i][j], WIDTH, 8 * i + j);
		}
	}
	for (uint32_t i = 0; i < ARRAY_SIZE(fds); i++) {
		for (uint32_t j = 0; j < 8; j++)
			expect_sums(fds[i], rows[i][j], 8 * i + j);
		close(fds[i]);
	}
	stop_server(server);
}

TEST(examples, server_copes_with_partial_reads_and_writes)
{
	struct server server = start_server();
	struct {
		uint32_t shape[2];
		float row[WIDTH];
	} request = { { 1, WIDTH } };
	int slow = dial();
	int large = dial();

	/* More than a socket holds, and left unread while the other client is served. */
	ask(large, MAX_ROWS, WIDTH, 1);
	for (size_t i = 0; i < WIDTH; i++)
		request.row[i] = element(2, i);
	for (size_t i = 0; i < sizeof(request); i += 3) {
		put(slow, (char *)&request + i, 3);
		EVENTUALLY(all_read(slow));
	}
	expect_sums(slow, 1, 2);
	expect_sums(large, MAX_ROWS, 1);

	/* The submit refuses this one, whose result would not fit. */
	ask(slow, MAX_ROWS + 1, 0, 0);
	expect_error(slow, ACCEL_OUT_OF_RANGE, "result 0 of 'matmul'");
	ask(slow, 2, WIDTH, 3);
	expect_sums(slow, 2, 3);
	stop_server(server);
	close(slow);
	close(large);
}

TEST(examples, server_outlives_clients_that_vanish)
{
	struct server server = start_server();
	int fds[PILE];

	/* In a header, in a matrix and in a reply, each often enough to use up leaked clients. */
	for (int i = 0; i < 3 * CLIENTS; i++) {
		int fd = dial();

		if (i % 3 == 2) {
			ask(fd, MAX_ROWS / 2, WIDTH, 0);
			get(fd, &(char){ 0 }, 1);
		} else {
			put(fd, (uint32_t[]){ 1, WIDTH, 0 }, i % 3 ? 12 : 5);
		}
		close(fd);
	}
	/* And with a request on the device or waiting for room. */
	pile_up(server, fds);
	for (int i = 0; i < PILE - 5; i++)
		close(fds[i]);
	CHECK_EQ(kill(server.device, SIGCONT), 0);
	expect_pile(fds, PILE - 5);
	stop_server(server);
}

TEST(examples, server_answers_what_it_has_taken_after_sigterm)
{
	struct server server = start_server();
	int idle = dial();
	int fds[PILE];

	pile_up(server, fds);
	CHECK_EQ(kill(server.pid, SIGTERM), 0);
	/* Once it has seen the signal it turns new clients away. */
	EVENTUALLY(turned_away());
	CHECK_EQ(kill(server.device, SIGCONT), 0);
	expect_pile(fds, 0);
	check_exit(server, 0);
	close(idle);
}

TEST(examples, server_loses_only_the_requests_in_flight)
{
	struct server server = start_server();
	int lost = 0;
	int fds[PILE];

	pile_up(server, fds);
	CHECK_EQ(kill(server.device, SIGKILL), 0);
	for (int i = 0; i < PILE; i++) {
		accel_status status;

		CHECK_EQ(recv(fds[i], &status, sizeof(status), MSG_PEEK | MSG_WAITALL),
			 sizeof(status));
		lost += status == ACCEL_DEVICE_LOST;
		if (status == ACCEL_DEVICE_LOST)
			expect_error(fds[i], status, "SIGKILL");
		else if (IS_BAD(i))
			expect_error(fds[i], ACCEL_INVALID_ARGUMENT, "");
		else
			expect_sums(fds[i], (uint32_t)i + 1, (uint32_t)i);
		close(fds[i]);
	}
	CHECK_EQ(lost, RING_CALLS);
	stop_server(server);
	/* None of them ever ended, so they were all in the ring at once. */
	CHECK_EQ(most_in_flight(), RING_CALLS);
}
