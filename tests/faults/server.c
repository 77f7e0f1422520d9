/* SPDX-License-Identifier: MIT */
#include "faults/server.h"

#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void work(struct fixture *f)
{
	uint64_t began = accel_range_begin();

	for (int i = 0; i < SERVER_CALLS; i++)
		CHECK_OK(fixture_run(f, f->thunks[0], f->buffers, 1));
	accel_range_end(began, "batch");
}

static pid_t idle_in_child(pid_t pid)
{
	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;)
		pause();
}

static int obey(struct fixture *f, enum order order)
{
	switch (order) {
	case SERVER_WORK:
		work(f);
		return 0;
	case SERVER_CLOSE:
		fixture_close(f);
		return 0;
	case SERVER_FORK:
		return idle_in_child(fork());
	case SERVER_CLONE:
		return idle_in_child((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
	default:
		return accel_range_begin() != 0;
	}
}

static int server_socket;
static void (*server_prepare)(void);

static void serve(void)
{
	struct fixture f;
	enum order order;
	int answer = 0;

	fixture_open(&f, MODULE_PATH("probe"));
	fixture_thunk(&f, "increment", "-> s64[1]", NULL);
	fixture_values(&f, 1);
	if (server_prepare)
		server_prepare();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (write(server_socket, &answer, sizeof(answer)) > 0 &&
	       read(server_socket, &order, sizeof(order)) > 0)
		answer = obey(&f, order);
}

static int await_answer(struct server server)
{
	int answer;

	CHECK_EQ(read(server.socket, &answer, sizeof(answer)), sizeof(answer));
	return answer;
}

struct server server_start(void (*prepare)(void))
{
	struct server server;
	int pair[2];

	CHECK(!socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair));
	server_socket = pair[1];
	server_prepare = prepare;
	server = (struct server){ test_start_child(serve), pair[0] };
	close(pair[1]);
	await_answer(server);
	return server;
}

int server_order(struct server server, enum order order)
{
	CHECK_EQ(send(server.socket, &order, sizeof(order), MSG_NOSIGNAL), sizeof(order));
	return await_answer(server);
}

static void signal_and_await(struct server server, int signal, int state)
{
	CHECK(!kill(server.pid, signal));
	CHECK(!waitid(P_PID, (id_t)server.pid, &(siginfo_t){ 0 }, state | WNOWAIT));
}

void server_suspend(struct server server)
{
	signal_and_await(server, SIGSTOP, WSTOPPED);
}

void server_kill(struct server server)
{
	signal_and_await(server, SIGKILL, WEXITED);
}

void server_end(struct server server)
{
	server_kill(server);
	waitpid(server.pid, NULL, 0);
	close(server.socket);
}

static void (*isolated)(void);

static void as_first_process(void)
{
	if (mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL))
		test_skip("a /proc of its own cannot be mounted");
	isolated();
}

static void isolate(void)
{
	own_mounts();
	if (unshare(CLONE_NEWPID))
		test_skip("pid namespaces are not available");
	test_in_child(as_first_process);
}

void among_own_processes(void (*fn)(void))
{
	isolated = fn;
	test_in_child(isolate);
}
