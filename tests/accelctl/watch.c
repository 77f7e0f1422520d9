/* SPDX-License-Identifier: MIT */
/* ps, top, metrics and trace. $PID is the process that they watch. */
#include "faults/server.h"
#include "harness/placed.h"
#include "shell.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void watch(pid_t pid)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", pid);
	setenv("PID", text, 1);
}

static json_t *only_device(void)
{
	json_t *device;

	CHECK(!json_unpack(shell_json(), "{s:[o!]}", "devices", &device));
	return device;
}

/* A queue that is in the kernel "gate", after one failure whose message could drive a terminal. */
static struct gate be_a_busy_server(struct fixture *f)
{
	accel_thunk *failing;

	fixture_open(f, MODULE_PATH("probe"));
	fixture_create(f, 3 << 20, ACCEL_SCOPE_DEVICE, 0);
	failing = fixture_thunk(f, "fail", "", "{code = 5, message = \"odd\\1B[2J\\FF\"}");
	CHECK_FAILS(fixture_run(f, failing, NULL, 0), ACCEL_NOT_FOUND, "odd");
	watch(getpid());
	return gate_close(f, f->queue, "gate");
}

TEST_IN_CHILD(watch, ps_shows_what_a_server_is_doing)
{
	struct fixture f;
	struct gate gate = be_a_busy_server(&f);
	const char *running;
	const char *message;
	json_int_t in_device;
	double rate;
	double busy;
	int depth;
	int pid;

	CHECK_RUNS("accelctl ps --pid $PID --seconds 0.01");
	CHECK_CONTAINS(shell_out, " soft   up              1     1        0/s ");
	CHECK_CONTAINS(shell_out, "3.0 MiB        0 gate\n\tmemory: shared ");
	CHECK_CONTAINS(shell_out, with("\tdevice's pid: %d\n", device_info(f.device).pid));
	CHECK_CONTAINS(shell_out, ": depth 1 of 1024, 0/s, ");
	CHECK_CONTAINS(strstr(shell_out, ": NOT_FOUND: "), "odd\\x1b[2J\xef\xbf\xbd\n");

	CHECK_RUNS("accelctl ps -p $PID --json");
	CHECK(!json_unpack(
		only_device(), "{s:i, s:f, s:f, s:{s:{s:I}}, s:[{s:i, s:s}!], s:[{s:s}!]}", "pid",
		&pid, "rate", &rate, "busy", &busy, "memory", "scopes", "device", &in_device,
		"queues", "depth", &depth, "running", &running, "errors", "message", &message));
	CHECK(pid == getpid() && rate == 0 && in_device == 3 << 20 && depth == 1);
	CHECK(busy > 0.5 && busy < 1.5 && !strcmp(running, "gate"));
	CHECK_CONTAINS(message, "odd\x1b[2J\xef\xbf\xbd");
	gate_open(gate);
	fixture_close(&f);
}

TEST_IN_CHILD(watch, ps_widens_its_columns_for_long_names)
{
	struct fixture f = { 0 };
	const char *row;

	fixture_open_named(&f, "soft:memory=discrete", NULL);
	watch(getpid());
	CHECK_RUNS("accelctl ps --pid $PID --seconds 0.01");
	row = strchr(shell_out, '\n') + 1;
	CHECK_EQ(strstr(row, " up ") - row, strstr(shell_out, " STATE ") - shell_out);
	fixture_close(&f);
}

static void list_all(void)
{
	struct server stopped;

	CHECK_RUNS("accelctl ps | wc -l; accelctl ps --json | tr -d ' \\n'");
	CHECK(!strcmp(shell_out, "1\n{\"devices\":[]}"));
	server_order(server_start(NULL), SERVER_WORK);
	stopped = server_start(NULL);
	server_suspend(stopped);
	CHECK_RUNS("accelctl ps --seconds 0.01");
	CHECK_CONTAINS(strstr(shell_out, " soft   up "), " soft   no answer ");
	CHECK_RUNS(
		"accelctl metrics | grep -e ^accel_responding -e ^accel_commands | cut -d' ' -f2");
	CHECK(!strcmp(shell_out, "1\n0\n10\n"));
	CHECK_FOLDER("");
}

TEST(watch, a_stopped_server_is_listed_among_the_others)
{
	among_own_processes(list_all);
}

TEST(watch, top_gives_the_rate_between_two_reports)
{
	struct server server = server_start(NULL);
	json_int_t executed[2];
	json_int_t taken_ns[2];
	double rate;
	pid_t top;

	watch(server.pid);
	top = shell_start(
		"accelctl top -p $PID --json --count 2 --seconds 0.05 >reports; mv reports done;"
		"echo \"[$(sed '0,/^}$/s//},/' done)]\"",
		NULL);
	EVENTUALLY(!server_order(server, SERVER_WORK) && !access(test_path("done"), F_OK));
	CHECK_EQ(shell_wait(top), 0);
	CHECK(!json_unpack(shell_json(), "[{s:[{s:I, s:I}]}, {s:[{s:I, s:I, s:f}]}!]", "devices",
			   "executed", &executed[0], "taken_ns", &taken_ns[0], "devices",
			   "executed", &executed[1], "taken_ns", &taken_ns[1], "rate", &rate));
	CHECK(executed[1] > 0);
	CHECK_EQ(rate * (double)(taken_ns[1] - taken_ns[0]) / 1e9 + 0.5, executed[1] - executed[0]);
	CHECK_EXITS("accelctl top -p $PID --seconds 0.01 | head -1", 1, "standard output");
	server_end(server);
}

TEST_IN_CHILD(watch, top_fits_a_terminal)
{
	int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
	struct fixture f;
	struct gate gate = be_a_busy_server(&f);
	char screen[1024] = "";
	size_t size = 0;

	CHECK(terminal >= 0 && !unlockpt(terminal));
	CHECK(!ioctl(terminal, TIOCSWINSZ, &(struct winsize){ .ws_row = 4, .ws_col = 20 }));
	setenv("TTY", ptsname(terminal), 1);
	CHECK_RUNS("TERM=xterm accelctl top -p $PID --count 1 --seconds 0.01 >$TTY");
	for (ssize_t more; (more = read(terminal, screen + size, sizeof(screen) - 1 - size)) > 0;)
		size += (size_t)more;
	CHECK(!strncmp(screen, "\033[H\033[J    PID USER ", 19) && strcspn(screen, "\r") == 6 + 20);
	CHECK(!strcmp(strchr(screen, '\t') ?: "", "\tmemory: shar\r\n"));
	gate_open(gate);
	fixture_close(&f);
}

static pid_t start_trace(struct server server, const char *command)
{
	pid_t pid;

	watch(server.pid);
	pid = shell_start(command, NULL);
	/* Its thread starts when the server has answered. */
	EVENTUALLY(strtol(status_field(pid, "Threads"), NULL, 10) > 1 &&
		   server_order(server, SERVER_TRACED));
	server_order(server, SERVER_WORK);
	return pid;
}

TEST(watch, trace_writes_its_file_on_ctrl_c)
{
	struct server server = server_start(NULL);
	pid_t trace = start_trace(server, "exec accelctl trace --pid $PID -o t.json");

	CHECK(!kill(trace, SIGINT));
	CHECK_EQ(shell_wait(trace), 0);
	CHECK_CONTAINS(shell_out, "t.json: 31 events in ");
	CHECK_RUNS("grep -c '\"name\":\"increment\"' t.json; grep \"\\\"pid\\\":$PID,\" t.json");
	CHECK(!strncmp(shell_out, "10\n", 3));
	CHECK_CONTAINS(shell_out, " (accelctl)");
	CHECK_RUNS("accelctl trace --pid $PID --seconds 0.01 -o t.xplane.pb; test -f t.xplane.pb");
	server_end(server);
}

TEST(watch, trace_ends_with_its_server)
{
	struct server server = server_start(NULL);
	pid_t trace =
		start_trace(server, "exec accelctl trace -p $PID --seconds 1e9 -o t.json --json");
	int events;
	int ended;

	server_order(server, SERVER_CLOSE);
	server_end(server);
	CHECK_EQ(shell_wait(trace), 0);
	CHECK_CONTAINS(shell_err, "ended, or closed its last device");
	CHECK(!json_unpack(shell_json(), "{s:i, s:b}", "events", &events, "process_ended", &ended));
	CHECK(events >= 3 * SERVER_CALLS && ended);
	CHECK_FOLDER("t.json");
}

TEST(watch, mistakes_are_named)
{
	CHECK_EXITS("accelctl trace -o t.json", 2, "needs --pid");
	CHECK_EXITS("accelctl trace --pid $$", 2, "needs one -o");
	CHECK_EXITS("accelctl trace --pid $$ -o t.txt", 1, "must end in .json");
	CHECK_EXITS("accelctl trace --pid $$ -o t.json", 1, "has no device open");
	CHECK_EXITS("accelctl ps --pid 0", 2, "--pid takes a process id, not '0'");
	CHECK_EXITS("accelctl ps --pid 2147483648", 2, "--pid takes a process id");
	CHECK_EXITS("accelctl metrics --pid 2147483647", 1, "/proc has no process 2147483647");
	CHECK_EXITS("accelctl top --seconds 0", 2, "--seconds takes a number of seconds above 0");
	CHECK_EXITS("accelctl top --count 0", 2, "--count takes a count");
	CHECK_FOLDER("");
}

TEST(watch, the_log_is_silent_unless_it_is_asked_for)
{
	CHECK_RUNS("accelctl run noop");
	CHECK_RUNS("ACCEL_LOG=warning accelctl -d soft:io=syscalls run noop");
	CHECK_EXITS("ACCEL_LOG=info accelctl run noop", 0, "]: info: opened device 1, 'soft'");
	CHECK_CONTAINS(shell_err, "]: info: closing device 1, 'soft'\n");
}

TEST_IN_CHILD(watch, the_log_says_why_io_uring_is_not_used)
{
	deny_syscall(SYS_io_uring_setup, EPERM);
	CHECK_EXITS("ACCEL_LOG=warning accelctl run noop", 0,
		    "warning: device 'soft' uses plain system calls: ");
}
